"""CDFs: of the delays of single events, or of a measure over the runs."""

from typing import Any

import numpy as np
import polars as pl

from dcep.analysis import shortfall
from dcep.analysis.drawing.chart import Chart, Scale, grouped
from dcep.analysis.plots.estimates import chart, deliveries, table
from dcep.analysis.plots.layout import Layout
from dcep.analysis.spec import EVENT_DELAY, NODE
from dcep.errors import InputError

MAX_STEPS = 1000  # of one curve

_NO_STEP: list[Any] = [(None, None, None)]  # a curve without values keeps its panel
_COLUMNS: dict[str, Any] = {
    **dict.fromkeys(("value", "share", "share_of_expected"), pl.Float64),
    "count": pl.Int64,
    shortfall.COLUMN: pl.Boolean,
}


def cdf(layout: Layout) -> Chart:
    """A row per step: the `share` of the `count` values that are at most `value`."""
    (name,), runs = layout.plot.y, layout.runs
    if of_events := name == EVENT_DELAY:
        values = layout.source.logged("delays of single events").delays_in(runs)
        values = values.with_columns(pl.col("delay_s").round(9))  # so that equal ones share a step
    elif runs[name].dtype == pl.Binary:
        raise InputError(f"y: {name} is a point of the CDF of `delay`; ask for that")
    else:
        values = runs.select("run_id", value=pl.col(name).cast(pl.Float64)).drop_nulls()
    by_run, delivered, rows = values.rows_by_key("run_id"), deliveries(layout, runs), []
    for level, own in grouped(runs, layout.keys).items():
        found = [value for id in own["run_id"].unique() for (value,) in by_run.get(id, ())]
        due = int(own["expected"].sum()) if of_events else 0
        short = delivered[level][1] and (of_events or layout.source.measures[name].cost)
        steps = [(value, rank / len(found), rank / due if due else None) for value, rank in _steps(found)]
        rows += [(name, *level, *step, len(found), short) for step in steps or _NO_STEP]
    data, unit = (
        table(layout, rows, _COLUMNS),
        "delivered events" if of_events else "nodes" if NODE in runs else "runs",
    )
    said = f"The share of {unit} up to each value, pooled over seeds."
    if lacking := 0 if of_events else runs[name].null_count():
        said += f" Of {runs.height:,} {unit}, {lacking:,} had no value to show."
    said += f" A crossed curve {shortfall.rule('the best in its panel')}." * data[shortfall.COLUMN].any()
    scales = {layout.label(name): Scale(f"Share of {unit}", 0, 1)}
    return chart(
        layout, data, said, mark="steps", x=["value"], y="share", x_scale=layout.scale(name), scales=scales
    )


def _steps(values: list[float]) -> list[tuple[float, int]]:
    """Each distinct value, and how many are at most that. Of too many, those at evenly spaced ranks."""
    distinct, counts = np.unique(values, return_counts=True)
    ranks = np.cumsum(counts)
    if len(distinct) > MAX_STEPS:
        kept = np.unique(np.searchsorted(ranks, np.linspace(1, len(values), MAX_STEPS)))
        distinct, ranks = distinct[kept], ranks[kept]
    return list(zip(distinct.tolist(), ranks.tolist(), strict=True))
