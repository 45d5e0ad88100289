"""Arguments that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class TableFormat(StrEnum):
    text = "text"
    csv = "csv"
    markdown = "markdown"
    latex = "latex"


Overrides = Annotated[
    list[str] | None,
    typer.Argument(metavar="[OVERRIDE ...]", help="Hydra overrides, such as query=hs_hc seed=3."),
]
QueryText = Annotated[
    str,
    typer.Argument(
        metavar="QUERY",
        help="A query's text, such as 'A -> B within 10s', or its name.",
        callback=lambda text: text.removeprefix("query=").removeprefix("query.text="),  # as in a sweep
    ),
]
ArchivePath = Annotated[Path, typer.Argument(metavar="ARCHIVE", help="An archive's folder or zip.")]
InputFolders = Annotated[
    list[Path] | None, typer.Option("--inputs", metavar="DIR", help="A further folder to look for traces in.")
]
Where = Annotated[
    list[str] | None, typer.Option(metavar="KEY=VALUE,...", help="Take only such runs. May be repeated.")
]
Metrics = Annotated[
    list[str] | None,
    typer.Option(
        "--metric",
        metavar="NAME",
        help="Such as delay_p99_s or delivered_within_2s; or all. May be repeated.",
    ),
]
QueryId = Annotated[
    int | None, typer.Option(metavar="N", help="The metrics of this query of each run, not of all together.")
]
FormatOption = Annotated[TableFormat, typer.Option("--format", help="Of the table.")]
