"""`dcep init`"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from dcep.errors import warn
from dcep.study.project import create_project


def init(folder: Annotated[Path, typer.Argument(metavar="DIR", help="It is made if need be.")]) -> None:
    """Start a project of your own: a Snakefile, profiles, an example study and policy. Replaces no file."""
    written, kept = create_project(folder)
    warn([f"{path} exists, and stays as it is" for path in kept])
    for path in written:
        print(f"wrote {path}")
    print(f"\nTo run the example study:\n  cd {shlex.quote(str(folder))}\n  snakemake --cores all")
