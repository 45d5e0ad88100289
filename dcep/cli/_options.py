"""Arguments that the commands for archives share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Format(StrEnum):
    text = "text"
    csv = "csv"
    markdown = "markdown"
    latex = "latex"


ArchivePath = Annotated[Path, typer.Argument(metavar="ARCHIVE", help="An archive's folder or zip.")]
InputFolders = Annotated[
    list[Path] | None, typer.Option("--inputs", metavar="DIR", help="A further folder to look for traces in.")
]
Where = Annotated[
    list[str] | None, typer.Option(metavar="KEY=VALUE,...", help="Take only such runs. May be repeated.")
]
Metrics = Annotated[
    list[str] | None,
    typer.Option("--metric", metavar="NAME", help="In place of the main ones; or all. May be repeated."),
]
QueryId = Annotated[
    int | None, typer.Option(metavar="N", help="The metrics of this query of each run, not of all together.")
]
TableFormat = Annotated[Format, typer.Option("--format", help="Of the table.")]
