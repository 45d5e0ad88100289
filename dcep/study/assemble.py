"""Puts a plan's runs together into an archive."""

from functools import partial
from pathlib import Path

import polars as pl

from dcep.analysis.metrics import compute_metrics
from dcep.archive.reader import scan
from dcep.archive.schema import ANALYSIS_FILES, FILES, MANIFEST, STUDY
from dcep.archive.writer import ArchiveWriter
from dcep.files import remove, replace, scratch
from dcep.study.cache import cached_run
from dcep.study.plan import Plan
from dcep.study.provenance import provenance


def assemble(plan: Plan, cache: Path, folder: Path) -> None:
    """Replaces the archive in `folder` and drops its analysis; other files stay."""
    paths = {run.id: cached_run(cache, run) for run in plan.runs}
    with scratch(folder) as staging:
        writer = ArchiveWriter(staging)
        summaries = writer.write_runs(paths)
        runs = {
            "run_id": list(paths),
            **plan.columns,
            "config": [run.config for run in plan.runs],
            "digest": [summary.digest for summary in summaries.values()],
        }
        writer.write_summary("runs", pl.DataFrame(runs, strict=False).cast({pl.Null: pl.String}))
        writer.write_summary(
            "sweeps", pl.DataFrame(plan.members, ["run_id", "sweep", "variant"], orient="row")
        )
        writer.write_summary("metrics", compute_metrics(partial(scan, staging)))
        writer.write_manifest(provenance() | {"inputs": plan.inputs, "swept": plan.swept})
        # Neither a mix of old and new tables, nor an old analysis, may pass for the new archive's.
        for name in (*ANALYSIS_FILES, MANIFEST) if (folder / STUDY).exists() else (MANIFEST,):
            remove(folder / name)
        for name in FILES:
            replace(staging / name, folder / name)
