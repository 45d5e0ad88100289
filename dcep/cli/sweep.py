"""`dcep sweep`"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from dcep.cli.run import Overrides
from dcep.locations import SNAKEFILE


def sweep(
    name: Annotated[str, typer.Argument(metavar="NAME", help="Results go to results/NAME.")],
    overrides: Overrides = None,
    cores: Annotated[int, typer.Option(min=1, metavar="N", help="How many cores to use.")] = os.cpu_count()
    or 1,
) -> None:
    """Run a grid, such as placement=centralized,heuristic seed=1,2,3, through the Snakemake workflow."""
    with tempfile.TemporaryDirectory() as folder:
        # A file, since Snakemake would read `--config` values as YAML.
        config = Path(folder, "sweep.json")
        config.write_text(json.dumps({"name": name, "overrides": overrides or []}))
        arguments = ["--snakefile", str(SNAKEFILE), "--configfile", str(config), "--cores", str(cores)]
        raise typer.Exit(subprocess.call([sys.executable, "-m", "snakemake", *arguments]))
