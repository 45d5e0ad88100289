"""A sweep whose numbers are given by a formula, so that every figure's data can be worked out by hand."""

from itertools import product
from types import SimpleNamespace

import polars as pl

from dcep.analysis.measures import MEASURES
from dcep.analysis.plots.kinds import chart_of
from dcep.analysis.plots.layout import resolve
from dcep.analysis.plots.source import Grid, Source
from dcep.analysis.spec import Plot, Study

AXES = {
    "scenario": ["lm_hd_rwp", "hm_ld_ruins"],
    "scenario.nodes": [30, 15],
    "buffer_s": [0.0, float("inf")],
    "placement": ["centralized", "heuristic"],
}


def usual(run):
    """The heuristic halves the bytes and doubles the delay. Seeds scale the bytes by 0.99, 1 and 1.01."""
    half = run["placement"] == "heuristic"
    size = run.get("scenario.nodes", 1) * (1000 if run.get("scenario") == "hm_ld_ruins" else 100)
    return {"overhead_bytes": size * (0.98 + run["seed"] / 100) / (1 + half), "delay_mean_s": 1.0 + half}


def source(axes=AXES, metrics=usual, keep=lambda run: True, seeds=3):
    keys = [*axes, "seed"]
    points = (dict(zip(keys, each, strict=True)) for each in product(*axes.values(), range(1, seeds + 1)))
    plain = {"delivery_ratio": 1.0, "expected": 100, "true_positives": 100}
    rows = [
        {"run_id": str(number), **run, "oracle": run["placement"] == "optimal", **plain} | metrics(run)
        for number, run in enumerate(filter(keep, points))
    ]
    grid = Grid(pl.DataFrame(rows, infer_schema_length=None), list(axes), "placement")
    study = Study(title="Made up", overhead="overhead_bytes")
    return Source(SimpleNamespace(source="here"), study, MEASURES, keys, {"sweep": grid})


def charted(own=None, **asked):
    return chart_of(resolve(own or source(), Plot(**{"y": "overhead"} | asked)))
