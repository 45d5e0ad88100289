"""`dcep pack`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from dcep.cli._options import ArchivePath, InputFolders


def pack(
    archive: ArchivePath,
    out: Annotated[Path, typer.Option(metavar="FILE.zip", help="Any other name gives a folder.")],
    no_inputs: Annotated[bool, typer.Option("--no-inputs", help="Give only the traces' digests.")] = False,
    no_figures: Annotated[bool, typer.Option("--no-figures", help="Leave out figures and report.")] = False,
    summary: Annotated[
        bool, typer.Option("--summary", help="Only configs, metrics and claims: no log, traces or figures.")
    ] = False,
    input_folders: InputFolders = None,
) -> None:
    """Put an archive and its input traces into one file, for a peer to verify and compare."""
    from dcep.archive.reader import Archive
    from dcep.core.files import size
    from dcep.study.sharing import packing

    packing.pack(
        Archive(archive),
        out,
        logs=not summary,
        figures=not (summary or no_figures),
        inputs=not (summary or no_inputs),
        input_folders=input_folders or [],
    )
    print(f"{out}: {size(out) / 1e6:,.2f} MB", file=sys.stderr)
