"""Puts finished runs together into an archive."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from dcep.analysis.metrics import compute_metrics
from dcep.archive.schema import ANALYSIS_FILES, FILES, MANIFEST, SOURCES, STUDY
from dcep.archive.writer import ArchiveWriter
from dcep.files import remove, replace, scratch, write_text
from dcep.study.cache import cached_run
from dcep.study.plan import Plan
from dcep.study.provenance import provenance

if TYPE_CHECKING:
    from dcep.experiments.base import Experiment, Job


@contextmanager
def _replacing(folder: Path) -> Iterator[ArchiveWriter]:
    """Replaces the archive in `folder`, and drops its analysis; other files stay."""
    with scratch(folder) as staging:
        yield ArchiveWriter(staging)
        # Neither a mix of old and new tables, nor an old analysis, may pass for the new archive's.
        for name in (MANIFEST, *FILES, *((SOURCES, *ANALYSIS_FILES) if (folder / STUDY).exists() else ())):
            remove(folder / name)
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
        archive.write_summary("metrics", compute_metrics(archive.table))
        archive.write_timings(
            pl.DataFrame({"run_id": list(paths), "cpu_s": [run.cpu_s for run in summaries]})
        )
        archive.write_manifest(
            provenance() | {"inputs": plan.inputs, "warnings": plan.warnings, "swept": plan.swept}
        )


def assemble_experiment(experiment: "Experiment", measured: list[tuple["Job", Path]], folder: Path) -> None:
    write_text(folder / STUDY, experiment.model_dump_json(indent=1) + "\n")
    with _replacing(folder) as archive:
        inputs = experiment.collect(measured, archive)
        archive.write_manifest(provenance() | {"inputs": inputs})
