"""`dcep sweep`"""

import json
import os
import sys
from typing import Annotated

import typer

from dcep.cli._options import Overrides
from dcep.locations import SNAKEFILE

# A container or a cluster job may have fewer than the machine.
_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def sweep(
    name: Annotated[str, typer.Argument(metavar="NAME", help="Results go to results/NAME.")],
    overrides: Overrides = None,
    cores: Annotated[int, typer.Option(min=1, metavar="N", help="How many cores to use.")] = _CORES,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", "-n", help="Count the runs, and estimate their time and disk space.")
    ] = False,
    profile: Annotated[
        str | None, typer.Option(metavar="NAME", help="A Snakemake profile in profiles/, such as slurm.")
    ] = None,
) -> None:
    """Run a grid, such as placement=centralized,heuristic seed=1,2,3, through the Snakemake workflow."""
    if dry_run:
        from dcep.study.forecast import forecast

        for line in forecast(name, overrides or [], cores):
            print(line, flush=True)
        return
    config = [f"name={_yaml(name)}", f"overrides={_yaml(overrides or [])}"]
    arguments = ["--snakefile", str(SNAKEFILE), "--cores", str(cores), "--config", *config]
    if profile:
        from dcep.study.profiles import usable_profile

        arguments += ["--profile", str(usable_profile(profile).absolute())]
    # In this process's place, so that a signal meant for the sweep reaches Snakemake.
    os.execv(sys.executable, [sys.executable, "-P", "-m", "snakemake", *arguments])


def _yaml(value: object) -> str:
    """For `--config`, which strips quotes from a value's ends and then guesses its type."""
    return f" {json.dumps(value, ensure_ascii=False)} "
