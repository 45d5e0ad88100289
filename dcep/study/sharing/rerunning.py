"""Simulates runs again, and sets their rows beside the stored ones."""

import random
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from dcep.archive.reader import Archive
from dcep.archive.schema import RUN_TABLES, file_name
from dcep.archive.writer import ArchiveWriter
from dcep.errors import InputError
from dcep.study.provenance import provenance
from dcep.study.sharing.conditions import CONDITIONS, conditions
from dcep.study.sharing.differences import first_difference
from dcep.study.sharing.findings import Finding, by_this_simulator
from dcep.study.sharing.integrity import Tables
from dcep.study.sharing.recipes import Recipe, Run
from dcep.study.sharing.wording import counted

# The last digit of a projected position, and so of the time of a link, depends on the code that projects it.
_PROJECTED = {"trajectories": 1e-8, "links": 1e-8}


def sample(tables: Tables, recipe: Recipe, count: int, named: Sequence[str]) -> list[Run]:
    """The named runs and `count` more, drawn afresh each time: a forger must not know which.

    Those that lack a plug-in are left to `check_plug_ins`.
    """
    runs = {run["run_id"]: run for run in tables.runs.iter_rows(named=True) if recipe.repeatable(run)}
    for run_id in (run_id for run_id in named if run_id not in runs):
        raise InputError(f"--run: {tables.archive.source} has no run {run_id} that dcep can simulate")
    if count and not runs:
        raise InputError(f"--rerun: {tables.archive.source} has no run that dcep can simulate")
    others = [run_id for run_id, run in runs.items() if run_id not in named and not recipe.lacks(run)]
    drawn = random.SystemRandom().sample(others, min(count, len(others)))
    return [runs[run_id] for run_id in (*dict.fromkeys(named), *drawn) if not recipe.lacks(runs[run_id])]


def check_plug_ins(tables: Tables, recipe: Recipe) -> Iterator[Finding]:
    lacks = Counter(lack for run in tables.runs.iter_rows(named=True) for lack in recipe.lacks(run))
    for lack, runs in lacks.items():
        yield Finding("unchecked", "plug-ins", f"{counted(runs, 'run')} cannot be repeated without {lack}")


def check_rerun(tables: Tables, recipe: Recipe, run: Run) -> Iterator[Finding]:
    archive, run_id = tables.archive, run["run_id"]
    with tempfile.TemporaryDirectory() as scratch:
        writer = ArchiveWriter(Path(scratch, "archive"))
        try:
            recipe.repeat(run, Path(scratch), writer)
        except InputError as error:
            raise InputError(f"run {run_id} cannot be simulated here: {error}") from None
        writer.write_manifest(provenance() | {"inputs": {}})
        fresh = Archive(Path(scratch, "archive"))
        for name, rows in _comparable(tables, fresh):
            stored, rerun = tables.of_runs(name, [run_id]), rows.filter(run_id=run_id)
            if tolerance := 0 if by_this_simulator(archive) else _PROJECTED.get(name, 0):
                stored, rerun = (each.cast({pl.Int64: pl.Float64}) for each in (stored, rerun))
            if difference := first_difference(stored, rerun, "rerun", tolerance):
                yield Finding("failed", "rerun", f"run {run_id}, {file_name(name)}: {difference}")
                return
    yield Finding("ok", "rerun", f"run {run_id} gives the same {'metrics' if archive.left_out else 'rows'}")


def _comparable(tables: Tables, fresh: Archive) -> Iterator[tuple[str, pl.LazyFrame]]:
    """The log first, as it shows where a difference begins."""
    archive = tables.archive
    for name in sorted(fresh.names, key=lambda name: (name not in RUN_TABLES, name == "runs")):
        if name in archive.names and name not in tables.unreadable:
            # A run's digest covers all its tables and columns, of which another version may have others.
            other = name == "runs" and not by_this_simulator(archive)
            yield name, fresh.table(name).drop(["digest"] if other else [], strict=False)
    if CONDITIONS in archive.names and CONDITIONS not in tables.unreadable:
        yield CONDITIONS, conditions(fresh).lazy()
