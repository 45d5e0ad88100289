"""Stacked bars of the share of events that each cause lost."""

import polars as pl

from dcep.analysis.drawing.chart import Chart, grouped
from dcep.analysis.drawing.looks import Look
from dcep.analysis.explanation.causes import Cause
from dcep.analysis.losses import Losses
from dcep.analysis.plots.estimates import stacked, table
from dcep.analysis.plots.layout import Layout

# Blue is the network's, orange the operators', green subscriptions', and purple faults' and moves'.
_LOOKS = {
    Cause.PARTITION: Look("#08306B"),
    Cause.NO_ROUTE: Look("#2171B5", pattern=1),
    Cause.MOVED_AWAY: Look("#56B4E9"),
    Cause.COLLISIONS: Look("#B7DDF5"),
    Cause.QUEUE_FULL: Look("#56B4E9", pattern=4),
    Cause.UNLOGGED: Look("#6B8CAE", pattern=2),
    Cause.NOT_RELAYED: Look("#2171B5", pattern=2),
    Cause.TOO_LATE: Look("#D55E00"),
    Cause.GIVEN_UP: Look("#D55E00", pattern=2),
    Cause.WRONG_MATCH: Look("#F0B942"),
    Cause.KNOCK_ON: Look("#F0B942", pattern=1),
    Cause.SHED: Look("#7F2704"),
    Cause.REPLICAS: Look("#D55E00", pattern=4),
    Cause.NOT_SUBSCRIBED: Look("#009E73"),
    Cause.UNSUBSCRIBED: Look("#009E73", pattern=1),
    Cause.UNDISCOVERED: Look("#00573F"),
    Cause.OTHER_RANGE: Look("#9BD9B8"),
    Cause.LOCATION: Look("#9BD9B8", pattern=4),
    Cause.PRODUCER_LEFT: Look("#5E4FA2"),
    Cause.PRODUCER_TO_COME: Look("#5E4FA2", pattern=1),
    Cause.PRODUCER_SILENT: Look("#5E4FA2", pattern=2),
    Cause.NODE_DOWN: Look("#882255"),
    Cause.CRASH: Look("#882255", pattern=1),
    Cause.MIGRATION: Look("#CC79A7"),
    Cause.PLACED_ANEW: Look("#CC79A7", pattern=4),
    Cause.UNDER_WAY: Look("#AAAAAA"),
    Cause.UNKNOWN: Look("#000000"),
}
_SAID = "The share of expected events that were missed, as a mean over the runs."
_ROOTS = " What set a loss off may lie further back: for a late event, it is what delayed it."


def losses(layout: Layout) -> Chart:
    """A row per point and cause. A point that missed nothing has one without a cause."""
    found, rows = Losses(layout.source.logged("causes of loss")), []
    for by in layout.plot.y:
        for level, runs in grouped(layout.runs, layout.keys).items():
            if (shares := found.shares(runs, by)) is None:  # or it would seem to have missed nothing
                shares = {Cause.UNKNOWN: runs.select(1 - pl.mean("delivery_ratio")).item()}
            rows += [(by, *level, *share) for share in [*shares.items()] or [(None, 0.0)]]
    data, labels = table(layout, rows, {"cause": pl.String, "mean": pl.Float64}), layout.plot.labels
    names = {
        str(each): labels.get(each) or each.phrase[0].upper() + each.phrase[1:]
        for each in _LOOKS
        if each in data["cause"]
    }
    data = data.with_columns(part=pl.col("cause").replace(names))
    looks = {name: _LOOKS[Cause(cause)] for cause, name in names.items()}
    return stacked(layout, data, _SAID + _ROOTS * ("root_cause" in layout.plot.y), looks)
