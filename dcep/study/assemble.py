"""Puts finished runs together into an archive."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from dcep.analysis.metrics import summary_tables
from dcep.archive.schema import ANALYSIS_FILES, FAILURES, FILES, MANIFEST, REPORT, SOURCES, STUDY, file_name
from dcep.archive.writer import ArchiveWriter
from dcep.core.files import remove, remove_leftovers, replace, scratch, write_text
from dcep.core.settings import Settings
from dcep.study.batches import Fault
from dcep.study.cache import cached_run
from dcep.study.failures import repeating_command
from dcep.study.plan import Plan
from dcep.study.provenance import provenance

if TYPE_CHECKING:
    from dcep.study.experiments.base import Experiment, Job


@contextmanager
def _replacing(folder: Path) -> Iterator[ArchiveWriter]:
    """Replaces the archive in `folder`; other files stay."""
    with scratch(folder) as staging:
        yield ArchiveWriter(staging)
        remove(folder / MANIFEST)  # a mix of old and new tables is no archive
        for path in sorted(staging.iterdir(), key=lambda path: path.name == MANIFEST):
            replace(path, folder / path.name)


def assemble(plan: Plan, cache: Path, folder: Path, failed: Mapping[str, Fault] | None = None) -> None:
    """The runs that `failed`, by id, are only listed."""
    failed = failed or {}
    finished = [run for run in plan.runs if run.id not in failed]
    paths = {run.id: cached_run(cache, run) for run in finished}
    keys = pl.DataFrame({"run_id": [run.id for run in plan.runs], **plan.columns}, strict=False)
    keys = keys.cast({pl.Null: pl.String})
    members = pl.DataFrame(plan.members, ["run_id", "sweep", "variant"], orient="row")
    done = pl.col("run_id").is_in(list(paths))
    with _replacing(folder) as archive:
        summaries = archive.write_runs(paths).values()
        runs = keys.filter(done).with_columns(
            config=pl.Series([run.config for run in finished]),
            digest=pl.Series([summary.digest for summary in summaries]),
        )
        archive.write_summary("runs", runs)
        archive.write_summary("sweeps", members.filter(done))
        if failed:
            places = keys.join(members, on="run_id", maintain_order="left_right")
            archive.write_summary(
                FAILURES, places.join(_errors(plan, failed), on="run_id", maintain_order="left")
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


def _errors(plan: Plan, failed: Mapping[str, Fault]) -> pl.DataFrame:
    """Without tracebacks, which would tell this machine's paths to whoever gets the archive."""
    rows = [
        (run.id, failed[run.id].reason, repeating_command(run.id, point))
        for run, point in zip(plan.runs, plan.points, strict=True)
        if run.id in failed
    ]
    return pl.DataFrame(rows, ["run_id", "error", "command"], orient="row")


def assemble_experiment(experiment: "Experiment", measured: list[tuple["Job", Path]], folder: Path) -> None:
    with _replacing(folder) as archive:
        inputs = experiment.collect(measured, archive)
        archive.write_manifest(provenance() | {"inputs": inputs})


def clear_study(folder: Path) -> None:
    """Before a study's archive is replaced, so that nothing of the old one passes for the new one's."""
    for name in (MANIFEST, *ANALYSIS_FILES, *FILES, SOURCES, file_name(FAILURES)):
        remove(folder / name)
    remove_leftovers(folder)


def describe(study: Settings, folder: Path) -> None:
    """The first step of an analysis."""
    remove(folder / REPORT)
    write_text(folder / STUDY, study.model_dump_json(indent=1) + "\n")
