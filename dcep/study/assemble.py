"""Puts finished runs together into an archive."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from dcep.analysis.metrics import summary_tables
from dcep.archive.schema import ANALYSIS_FILES, FILES, MANIFEST, REPORT, SOURCES, STUDY
from dcep.archive.writer import ArchiveWriter
from dcep.files import remove, remove_leftovers, replace, scratch, write_text
from dcep.settings import Settings
from dcep.study.cache import cached_run
from dcep.study.plan import Plan
from dcep.study.provenance import provenance

if TYPE_CHECKING:
    from dcep.experiments.base import Experiment, Job


@contextmanager
def _replacing(folder: Path) -> Iterator[ArchiveWriter]:
    """Replaces the archive in `folder`; other files stay."""
    with scratch(folder) as staging:
        yield ArchiveWriter(staging)
        remove(folder / MANIFEST)  # a mix of old and new tables is no archive
        for path in sorted(staging.iterdir(), key=lambda path: path.name == MANIFEST):
            replace(path, folder / path.name)


def assemble(plan: Plan, cache: Path, folder: Path) -> None:
    paths = {run.id: cached_run(cache, run) for run in plan.runs}
    with _replacing(folder) as archive:
        summaries = archive.write_runs(paths).values()
        runs = {
            "run_id": list(paths),
            **plan.columns,
            "config": [run.config for run in plan.runs],
            "digest": [summary.digest for summary in summaries],
        }
        archive.write_summary("runs", pl.DataFrame(runs, strict=False).cast({pl.Null: pl.String}))
        archive.write_summary(
            "sweeps", pl.DataFrame(plan.members, ["run_id", "sweep", "variant"], orient="row")
        )
        for name, table in summary_tables(archive.table).items():
            archive.write_summary(name, table)
        timings = [
            {"run_id": id, "cpu_s": run.cpu_s} | run.timings for id, run in zip(paths, summaries, strict=True)
        ]
        archive.write_timings(pl.DataFrame(timings, infer_schema_length=None))
        archive.write_manifest(
            provenance() | {"inputs": plan.inputs, "warnings": plan.warnings, "swept": plan.swept}
        )


def assemble_experiment(experiment: "Experiment", measured: list[tuple["Job", Path]], folder: Path) -> None:
    with _replacing(folder) as archive:
        inputs = experiment.collect(measured, archive)
        archive.write_manifest(provenance() | {"inputs": inputs})


def clear_study(folder: Path) -> None:
    """Before a study's archive is replaced, so that nothing of the old one passes for the new one's."""
    for name in (MANIFEST, *ANALYSIS_FILES, *FILES, SOURCES):
        remove(folder / name)
    remove_leftovers(folder)


def describe(study: Settings, folder: Path) -> None:
    """The first step of an analysis."""
    remove(folder / REPORT)
    write_text(folder / STUDY, study.model_dump_json(indent=1) + "\n")
