"""Puts finished runs together into an archive, in a folder where it replaces nothing of anybody's own."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from dcep.archive.schema import (
    ANALYSIS_FILES,
    FAILURES,
    FILES,
    MANIFEST,
    MESSAGES,
    PLUG_INS,
    SOURCES,
    STUDY,
    TIMINGS,
    file_name,
)
from dcep.archive.writer import ArchiveWriter
from dcep.core.files import remove, remove_leftovers, replace, scratch
from dcep.errors import InputError, warn
from dcep.study.batches import Failure
from dcep.study.cache import cached_run
from dcep.study.experiments.base import Experiment, Job
from dcep.study.metrics import summaries
from dcep.study.plan import Plan
from dcep.study.provenance import provenance

CLAIMED = ".study"  # a sweep leaves this before anything else


@contextmanager
def _replacing(folder: Path) -> Iterator[ArchiveWriter]:
    """Replaces the archive in `folder`; other files stay."""
    with scratch(folder) as staging:
        yield ArchiveWriter(staging)
        remove(folder / MANIFEST)  # a mix of old and new tables is no archive
        remove(folder / PLUG_INS)
        for path in sorted(staging.iterdir(), key=lambda path: path.name == MANIFEST):
            replace(path, folder / path.name)


def assemble(plan: Plan, cache: Path, folder: Path, failed: Mapping[str, Failure] | None = None) -> None:
    """The runs that `failed`, by id, are only listed."""
    failed = failed or {}
    finished = [run for run in plan.runs if run.id not in failed]
    paths = {run.id: cached_run(cache, run) for run in finished}
    keys = pl.DataFrame({"run_id": [run.id for run in plan.runs], **plan.columns}, strict=False)
    keys = keys.cast({pl.Null: pl.String})
    members = pl.DataFrame(plan.members, ["run_id", "sweep", "variant"], orient="row")
    done = pl.col("run_id").is_in(list(paths))
    with _replacing(folder) as archive:
        written = archive.write_runs(paths).values()
        runs = keys.filter(done).with_columns(
            config=pl.Series([run.config for run in finished]),
            digest=pl.Series([summary.digest for summary in written]),
        )
        archive.write_summaries({"runs": runs, "sweeps": members.filter(done)})
        if failed:
            # Without tracebacks, which would tell this machine's paths to whoever gets the archive.
            rows = [(id, failed[id].reason, command) for id, command in plan.commands(failed).items()]
            errors = pl.DataFrame(rows, ["run_id", "error", "command"], orient="row")
            places = keys.join(members, on="run_id", maintain_order="left_right")
            archive.write_summary(FAILURES, places.join(errors, on="run_id", maintain_order="left"))
        measured = summaries(archive.table, plan.metrics)
        archive.write_summaries(measured.tables)
        warn(measured.warnings)
        timings = [
            {"run_id": id, "cpu_s": run.cpu_s} | run.timings for id, run in zip(paths, written, strict=True)
        ]
        archive.write_timings(pl.DataFrame(timings, infer_schema_length=None))
        about = {"inputs": plan.inputs, "warnings": [*plan.warnings, *measured.warnings], "swept": plan.swept}
        archive.write_manifest(provenance() | about | measured.manifest, [*plan.sources, *measured.sources])


def assemble_experiment(experiment: Experiment, measured: list[tuple[Job, Path]], folder: Path) -> None:
    with _replacing(folder) as archive:
        inputs = experiment.collect(measured, archive)
        archive.write_manifest(provenance() | {"inputs": inputs})


def clear_study(folder: Path) -> None:
    """Before a study's archive is replaced, so that nothing of the old one passes for the new one's."""
    for name in (MANIFEST, *ANALYSIS_FILES, *FILES, SOURCES, PLUG_INS, file_name(FAILURES)):
        remove(folder / name)
    remove_leftovers(folder)


def holds_study(folder: Path) -> bool:
    """Finished or not."""
    return (folder / STUDY).exists() or (folder / CLAIMED).exists()


def check_free_for_study(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: expected a folder; move it, or use another name")
    if not holds_study(folder):
        for taken in (
            folder / file for file in (*FILES, *ANALYSIS_FILES, PLUG_INS) if (folder / file).exists()
        ):
            raise InputError(
                f"{taken}: no sweep made this, and one would replace it; move it, or use another name"
            )


def archive_files(experiment: bool) -> list[str]:
    """The manifest comes first, as Snakemake deletes old outputs in this order.

    The folder `messages` is named by its first part: Snakemake would put a file of its own in it.
    """
    if experiment:
        return [MANIFEST, TIMINGS, file_name("runs"), file_name("metrics")]
    return [f"{file}/part-00000.parquet" if file == MESSAGES else file for file in reversed(FILES)]
