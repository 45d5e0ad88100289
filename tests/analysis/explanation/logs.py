"""Runs' logs in memory, and what holds for every explanation."""

from pathlib import Path
from types import SimpleNamespace

import polars as pl

from dcep.analysis.explanation.causes import CAUSES
from dcep.analysis.explanation.delays import PARTS
from dcep.analysis.explanation.misses import explain
from dcep.analysis.metrics import application_metrics
from dcep.archive.runlog import RunLog
from tests.support import config, metrics, tables


def log_of(run, *overrides):
    plain = config(*overrides).model_dump(mode="json")
    archive = SimpleNamespace(source=Path("memory"), config=lambda row: plain)
    return RunLog(archive, {"run_id": "run"}, run.__getitem__)


def explained_apart(*overrides):
    """A run's explanations by application, once each is seen to account for its metrics."""
    run = tables(*overrides)
    explanations = explain(log_of(run, *overrides))
    for name, explanation in explanations.items():
        assert not faults(metrics_of(run, name) if len(explanations) > 1 else metrics(run), explanation), name
    return explanations


def explained(*overrides):
    """That of its first application."""
    return next(iter(explained_apart(*overrides).values()))


def metrics_of(run, application):
    frames = {**run, "runs": pl.DataFrame({"seed": [1]})}
    own = application_metrics(
        lambda name: frames[name].lazy().with_columns(run_id=pl.lit("run")), application
    )
    return own.row(0, named=True)


def faults(counts, explanation):
    missed, false, duplicates, delays = explanation
    causes = {cause for rows in explanation[:3] for cause in (*rows["cause"], *rows["root_cause"])}
    parts = [part for part in PARTS if part in delays]
    mean_s = delays["delay_ns"].mean() / 1e9 if delays.height else 0
    checks = {
        "a row for each miss": missed.height == counts["expected"] - counts["true_positives"],
        "only one": not missed.height or missed[:, :2].is_unique().all(),
        "a row for each false positive": false.height == counts["false_positives"],
        "a row for each duplicate": duplicates.height == counts["duplicates"],
        "a row for each delay": delays.height == counts["true_positives"],
        "known causes": causes <= CAUSES.keys() - {"unknown"},
        "the metrics' delay": abs(mean_s - (counts["delay_mean_s"] or 0)) < 1e-6,
        "parts that add up": delays.select((pl.sum_horizontal(parts) == pl.col("delay_ns")).all()).item(),
        "no negative part": not delays.filter(pl.min_horizontal(parts) < 0).height,
    }
    for part in ("buffering", "queueing", "processing"):
        if (logged_s := counts[f"delay_{part}_s"]) is not None:  # which the middleware counts by itself
            checks[part] = abs(delays[f"{part}_ns"].mean() / 1e9 - logged_s) < 1e-6
    return [name for name, holds in checks.items() if not holds]
