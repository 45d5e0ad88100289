"""`dcep init`, `dcep sweep`, `dcep prune` and `dcep conform`"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from dcep.cli._options import Overrides
from dcep.errors import InputError, warn
from dcep.study.launch import CORES, become_snakemake, sweep_arguments


def init(folder: Annotated[Path, typer.Argument(metavar="DIR", help="It is made if need be.")]) -> None:
    """Start a project of your own: a Snakefile, a notebook, and an example of each part. Replaces no file."""
    from dcep.study.project import create_project

    written, kept = create_project(folder)
    warn([f"{path} exists, and stays as it is" for path in kept])
    for path in written:
        print(f"wrote {path}")
    print(f"\nTo run the example study:\n  cd {shlex.quote(str(folder))}\n  snakemake --cores all")


def sweep(
    name: Annotated[str, typer.Argument(metavar="NAME", help="Results go to results/NAME.")],
    overrides: Overrides = None,
    cores: Annotated[int, typer.Option(min=1, metavar="N", help="How many cores to use.")] = CORES,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", "-n", help="Count the runs, and estimate their time and disk space.")
    ] = False,
    profile: Annotated[
        str | None, typer.Option(metavar="NAME", help="A Snakemake profile in profiles/, such as slurm.")
    ] = None,
) -> None:
    """Run a grid, such as placement=centralized,heuristic seed=1,2,3, through the Snakemake workflow."""
    if dry_run:
        from dcep.study.dry_run import estimate_cost

        for line in estimate_cost(name, overrides or [], cores):
            print(line, flush=True)
        return
    become_snakemake(sweep_arguments(name, overrides or [], cores, profile))


def prune(
    dry_run: Annotated[bool, typer.Option("--dry-run", "-n", help="Only say how much would go.")] = False,
) -> None:
    """Delete the cached runs of other versions of the simulator. Archives stay."""
    from rich.filesize import decimal

    from dcep.study.cache import prune_cache

    print(f"{'would free' if dry_run else 'freed'} {decimal(prune_cache(dry_run))}")


def conform(
    part: Annotated[
        str | None,
        typer.Argument(metavar="[GROUP=NAME]", help="Or just its name. Without it, every plug-in is tested."),
    ] = None,
    overrides: Annotated[
        list[str] | None,
        typer.Argument(metavar="[OVERRIDE ...]", help="For every run, such as the part's settings."),
    ] = None,
) -> None:
    """Test that a part is deterministic, and keeps the invariant of its kind."""
    from dcep.study import conformance

    failures = []
    if not (parts := [part] if part else conformance.plug_ins()):
        raise InputError("this folder has no config/GROUP/NAME.py; name a part, or start with `dcep init`")
    for each in parts:
        try:
            print(f"{each} conforms: {conformance.conform(each, *overrides or [])}", flush=True)
        except AssertionError as error:
            failures.append(str(error))
    if failures:
        raise InputError("\n".join(failures))
