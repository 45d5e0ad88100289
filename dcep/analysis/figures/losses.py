"""Stacked bars of the share of events that each cause lost."""

from itertools import groupby
from textwrap import shorten

import polars as pl
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from dcep.analysis.drawing.gallery import Gallery
from dcep.analysis.drawing.style import WIDTH_IN, value_label
from dcep.analysis.explanation.causes import CAUSES, Cause
from dcep.analysis.losses import SECTION, Losses
from dcep.analysis.oracles import marked
from dcep.analysis.results import Results

PAGE_BARS = 42

_PANELS = {"cause": "Where it was lost", "root_cause": "What set that off"}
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
    Cause.WRONG_MATCH: ("#F0B942", ""),
    Cause.KNOCK_ON: ("#F0B942", "////"),
    Cause.SHED: ("#7F2704", ""),
    Cause.REPLICAS: ("#D55E00", "xxxx"),
    Cause.NOT_SUBSCRIBED: ("#009E73", ""),
    Cause.UNSUBSCRIBED: ("#009E73", "////"),
    Cause.UNDISCOVERED: ("#00573F", ""),
    Cause.OTHER_RANGE: ("#9BD9B8", ""),
    Cause.LOCATION: ("#9BD9B8", "xxxx"),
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
        if pages and len(_bars(pages[-1])) + len(_bars(data)) <= PAGE_BARS:
            pages[-1] = pl.concat([pages[-1], data])
        else:
            pages.append(data)
    titles = {name: sweep.title or name for name, sweep in results.study.sweeps.items()}
    gallery.add_pages(
        "losses_by_cause",
        pages,
        lambda page: (_draw(page, titles), _CAPTION),
        SECTION,
        _lost,
    )


def _lost(data: pl.DataFrame) -> pl.DataFrame:
    return data.filter(pl.col("share") > 0)


def _bars(data: pl.DataFrame) -> list[tuple[str, str]]:
    return data.select("sweep", "policy").unique(maintain_order=True).rows()


def _draw(data: pl.DataFrame, titles: dict[str, str]) -> Figure:
    places: dict[tuple[str, str | None], int] = {}  # a sweep's title takes a row
    for sweep, bars in groupby(_bars(data), key=lambda bar: bar[0]):
        for key in [(sweep, None)] * (len(titles) > 1) + list(bars):
            places[key] = len(places)
    causes = [cause for cause in _LOOKS if cause in data["cause"]]
    figure = Figure((WIDTH_IN, 0.85 + 0.17 * (len(places) + len(causes) / 3)), layout="constrained")
    for axes, (by, title) in zip(
        figure.subplots(1, 2, sharex=True, sharey=True), _PANELS.items(), strict=True
    ):
        ends = dict.fromkeys(places.values(), 0.0)
        for cause in causes:
            own = data.filter(by=by, cause=cause.value)
            rows, (colour, hatch) = [places[bar] for bar in _bars(own)], _LOOKS[cause]
            axes.barh(
                rows,
                own["share"],
                0.78,
                [ends[row] for row in rows],
                color=colour,
                hatch=hatch,
                ec="white",
                lw=0.3,
            )
            ends.update((row, ends[row] + share) for row, share in zip(rows, own["share"], strict=True))
        axes.set(
            title=title, xlabel="Missed, of expected events", ylim=(len(places) - 0.4, -0.6), axisbelow=True
        )
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(visible=False)
        axes.grid(visible=True, axis="x")
        axes.tick_params(axis="y", length=0)
    first = figure.axes[0]
    first.set_yticks(
        [row for (_, policy), row in places.items() if policy],
        [value_label(policy, 40) for _, policy in places if policy],
    )
    for (sweep, policy), row in places.items():
        if policy is None:
            figure.text(  # over both panels, if it is long
                0.01,
                row,
                shorten(titles[sweep], 90, placeholder="…"),
                transform=first.get_yaxis_transform(),
                va="center",
                size=7,
                weight="bold",
                bbox={"fc": "white", "ec": "none", "pad": 0.5},
                in_layout=False,
            )
    handles = [
        Patch(fc=_LOOKS[each][0], hatch=_LOOKS[each][1], ec="white", label=CAUSES[each]) for each in causes
    ]
    figure.legend(handles=handles, loc="outside lower center", ncols=3, frameon=False)
    return figure
