"""Stacked bars of the share of events that each cause lost."""

import polars as pl

from dcep.analysis.drawing.chart import Chart, Scale
from dcep.analysis.drawing.gallery import Gallery
from dcep.analysis.drawing.looks import Look
from dcep.analysis.explanation.causes import Cause
from dcep.analysis.losses import SECTION, Losses
from dcep.analysis.oracles import marked
from dcep.analysis.results import Results

MAX_BARS = 48

_PANELS = {"cause": "where it was lost", "root_cause": "what set that off"}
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
_NOTHING_LOST = "", 0.0  # a policy keeps its row
_CAPTION = (
    "The share of expected events that were missed, by cause: the mean over all of a policy's runs in a "
    "sweep, whatever their other keys. A late event, say, is on the right with what delayed it."
)


def add_losses(gallery: Gallery, results: Results) -> None:
    losses, rows = Losses(results), []
    for sweep in results.study.sweeps:
        views = results.by_application(sweep) or [results]
        if any(losses.shares(view.runs(sweep), "cause") for view in views):
            rows += [
                (sweep, view.titled(policy), by, *share)
                for view in views
                for (policy,), own in marked(view.runs(sweep), view.oracles).group_by(
                    view.series(sweep), maintain_order=True
                )
                for by in _PANELS
                for share in [*(losses.shares(own, by) or {}).items()] or [_NOTHING_LOST]
            ]
    if not rows:
        return
    data = pl.DataFrame(rows, ["sweep", "policy", "by", "cause", "share"], orient="row")
    bars = data.select("sweep", "policy").unique(maintain_order=True).head(MAX_BARS)
    shown = data.join(bars, on=bars.columns, how="semi", maintain_order="left")
    causes = {
        str(each): each.phrase[0].upper() + each.phrase[1:] for each in _LOOKS if each in shown["cause"]
    }
    part = pl.col("cause").replace_strict(causes, default=None, return_dtype=pl.String)
    cut = f" Only the first {MAX_BARS} bars are drawn; the CSV has all." * (shown.height < data.height)
    chart = Chart(
        "stack",
        shown.with_columns(measure="by", mean="share", part=part),
        {by: Scale(f"Share missed, by {title}", log=False) for by, title in _PANELS.items()},
        ["policy"],
        row=["sweep"] * (len(results.study.sweeps) > 1),
        caption=_CAPTION + cut,
        flipped=True,
        looks={causes[cause]: look for cause, look in _LOOKS.items() if cause in causes},
        csv=data.filter(pl.col("share") > 0),
    )
    gallery.add("losses_by_cause", chart, SECTION)
