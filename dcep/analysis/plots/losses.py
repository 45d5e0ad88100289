"""Stacked bars of the share of events that each cause lost."""

import polars as pl

from dcep.analysis.drawing.chart import Chart, Level, grouped
from dcep.analysis.drawing.looks import Look
from dcep.analysis.explanation.causes import Cause
from dcep.analysis.losses import Losses
from dcep.analysis.plots.estimates import stacked, table
from dcep.analysis.plots.layout import Layout

# Blue is the network's, orange the operators', green subscriptions', and purple faults' and moves'.
_COLOURS = {
    Cause.PARTITION: "#08306B",
    Cause.NO_ROUTE: "#2171B5",
    Cause.MOVED_AWAY: "#56B4E9",
    Cause.COLLISIONS: "#B7DDF5",
    Cause.QUEUE_FULL: "#56B4E9",
    Cause.UNLOGGED: "#6B8CAE",
    Cause.NOT_RELAYED: "#2171B5",
    Cause.TOO_LATE: "#D55E00",
    Cause.GIVEN_UP: "#D55E00",
    Cause.WRONG_MATCH: "#F0B942",
    Cause.KNOCK_ON: "#F0B942",
    Cause.SHED: "#7F2704",
    Cause.REPLICAS: "#D55E00",
    Cause.NOT_SUBSCRIBED: "#009E73",
    Cause.UNSUBSCRIBED: "#009E73",
    Cause.UNDISCOVERED: "#00573F",
    Cause.OTHER_RANGE: "#9BD9B8",
    Cause.LOCATION: "#9BD9B8",
    Cause.PRODUCER_LEFT: "#5E4FA2",
    Cause.PRODUCER_TO_COME: "#5E4FA2",
    Cause.PRODUCER_SILENT: "#5E4FA2",
    Cause.NODE_DOWN: "#882255",
    Cause.CRASH: "#882255",
    Cause.MIGRATION: "#CC79A7",
    Cause.PLACED_ANEW: "#CC79A7",
    Cause.UNDER_WAY: "#AAAAAA",
    Cause.UNKNOWN: "#000000",
}
_SAID = "The share of expected events that were missed, as a mean over the runs."
_ROOTS = " What set a loss off may lie further back: for a late event, it is what delayed it."


def losses(layout: Layout) -> Chart:
    """A row per point and cause. A point that missed nothing has one without a cause."""
    found, rows = Losses(layout.source.logged("causes of loss")), list[Level]()
    for by in layout.plot.y:
        for level, runs in grouped(layout.runs, layout.keys).items():
            if (shares := found.shares(runs, by)) is None:  # or it would seem to have missed nothing
                shares = {Cause.UNKNOWN: runs.select(1 - pl.mean("delivery_ratio")).item()}
            rows += [(by, *level, *share) for share in shares.items()] or [(by, *level, None, 0.0)]
    data, labels = table(layout, rows, {"cause": pl.String, "mean": pl.Float64}), layout.plot.labels
    causes = [each for each in _COLOURS if each in data["cause"]]
    names = {str(each): labels.get(each) or each.phrase[0].upper() + each.phrase[1:] for each in causes}
    data = data.with_columns(part=pl.col("cause").replace(names))
    # Hatching goes by the order in the figure, so that neighbours differ in grey too.
    looks = {names[each]: Look(_COLOURS[each], pattern=number) for number, each in enumerate(causes)}
    return stacked(layout, data, _SAID + _ROOTS * ("root_cause" in layout.plot.y), looks)
