"""Stacked bars of the share of events that each cause lost."""

from textwrap import shorten
from typing import Any

import polars as pl
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from dcep.analysis.drawing.forest import draw_lines
from dcep.analysis.drawing.gallery import Gallery
from dcep.analysis.drawing.style import WIDTH_IN, add_legend, value_label
from dcep.analysis.explanation.causes import Cause
from dcep.analysis.losses import SECTION, Losses
from dcep.analysis.oracles import marked
from dcep.analysis.results import Results

PAGE_BARS = 42

_PANELS = {"cause": "where it was lost", "root_cause": "what set that off"}
# Blue is the network's, orange the operators', green subscriptions', and purple faults' and moves'.
_LOOKS = {
    Cause.PARTITION: ("#08306B", ""),
    Cause.NO_ROUTE: ("#2171B5", "////"),
    Cause.MOVED_AWAY: ("#56B4E9", ""),
    Cause.COLLISIONS: ("#B7DDF5", ""),
    Cause.QUEUE_FULL: ("#56B4E9", "xxxx"),
    Cause.UNLOGGED: ("#6B8CAE", "...."),
    Cause.NOT_RELAYED: ("#2171B5", "...."),
    Cause.TOO_LATE: ("#D55E00", ""),
    Cause.GIVEN_UP: ("#D55E00", "...."),
    Cause.WRONG_MATCH: ("#F0B942", ""),
    Cause.KNOCK_ON: ("#F0B942", "////"),
    Cause.SHED: ("#7F2704", ""),
    Cause.REPLICAS: ("#D55E00", "xxxx"),
    Cause.NOT_SUBSCRIBED: ("#009E73", ""),
    Cause.UNSUBSCRIBED: ("#009E73", "////"),
    Cause.UNDISCOVERED: ("#00573F", ""),
    Cause.OTHER_RANGE: ("#9BD9B8", ""),
    Cause.LOCATION: ("#9BD9B8", "xxxx"),
    Cause.PRODUCER_LEFT: ("#5E4FA2", ""),
    Cause.PRODUCER_TO_COME: ("#5E4FA2", "////"),
    Cause.PRODUCER_SILENT: ("#5E4FA2", "...."),
    Cause.NODE_DOWN: ("#882255", ""),
    Cause.CRASH: ("#882255", "////"),
    Cause.MIGRATION: ("#CC79A7", ""),
    Cause.PLACED_ANEW: ("#CC79A7", "xxxx"),
    Cause.UNDER_WAY: ("#AAAAAA", ""),
    Cause.UNKNOWN: ("#000000", ""),
}
_NOTHING_LOST = "", 0.0  # a policy keeps its row
_CAPTION = (
    "The share of expected events that were missed, by cause: the mean over all of a policy's runs in a "
    "sweep. An event that came too late, say, is on the right with what delayed it."
)


def add_losses(gallery: Gallery, results: Results) -> None:
    losses, pages = Losses(results), list[pl.DataFrame]()
    for sweep in results.study.sweeps:
        views = results.by_application(sweep) or [results]
        if not any(losses.shares(view.runs(sweep), "cause") for view in views):
            continue
        rows = [
            (sweep, view.titled(policy), by, *share)
            for view in views
            for (policy,), own in marked(view.runs(sweep), view.oracles).group_by(
                view.series(sweep), maintain_order=True
            )
            for by in _PANELS
            for share in [*(losses.shares(own, by) or {}).items()] or [_NOTHING_LOST]
        ]
        data = pl.DataFrame(rows, ["sweep", "policy", "by", "cause", "share"], orient="row")
        if pages and pl.concat([pages[-1], data]).n_unique(["sweep", "policy"]) <= PAGE_BARS:
            pages[-1] = pl.concat([pages[-1], data])
        else:
            pages.append(data)
    titles = {name: sweep.title or name for name, sweep in results.study.sweeps.items()}
    gallery.add_pages("losses_by_cause", pages, lambda page: (_draw(page, titles), _CAPTION), SECTION, _lost)


def _lost(data: pl.DataFrame) -> pl.DataFrame:
    return data.filter(pl.col("share") > 0)


def _draw(data: pl.DataFrame, titles: dict[str, str]) -> Figure:
    """A row of panels for each sweep."""
    causes, sweeps = [cause for cause in _LOOKS if cause in data["cause"]], data.partition_by("sweep")
    heights = [0.17 * sweep["policy"].n_unique() for sweep in sweeps]
    figure = Figure((WIDTH_IN, 0.8 + sum(heights) + 0.25 * len(sweeps)), layout="constrained")
    grid = figure.subplots(len(sweeps), 2, sharex=True, sharey="row", squeeze=False, height_ratios=heights)
    for row, sweep in zip(grid, sweeps, strict=True):
        policies = sweep["policy"].unique(maintain_order=True).to_list()
        for axes, (by, title) in zip(row, _PANELS.items(), strict=True):
            bars = sweep.filter(by=by).sort(pl.col("cause").cast(pl.Enum(["", *map(str, causes)])))
            bars = _lost(bars).with_columns(left=pl.col("share").cum_sum().over("policy") - pl.col("share"))
            for policy, cause, share, left in bars.select("policy", "cause", "share", "left").rows():
                axes.barh(policies.index(policy), share, 0.78, left, **_style(cause))
            draw_lines(axes, len(policies))
            axes.xaxis.set_major_formatter(PercentFormatter(1))
            axes.grid(visible=True, axis="x")
            axes.set_xlabel(f"Missed, of expected events: {title}" if sweep is sweeps[-1] else "")
        row[0].set_yticks(range(len(policies)), [value_label(policy, 40) for policy in policies])
        if len(titles) > 1:
            title = shorten(titles[sweep["sweep"][0]], 80, placeholder="…")
            row[0].set_title(title, loc="left", size=7, weight="bold", pad=3)
    add_legend(figure, [Patch(label=cause.phrase, **_style(cause)) for cause in causes])
    return figure


def _style(cause: Cause) -> dict[str, Any]:
    colour, hatch = _LOOKS[cause]
    return {"facecolor": colour, "hatch": hatch, "edgecolor": "white", "linewidth": 0.3}
