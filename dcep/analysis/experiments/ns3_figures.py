"""dcep beside ns-3, case by case."""

import math
from collections.abc import Sequence
from pathlib import Path

import polars as pl
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from dcep.analysis import statistics
from dcep.analysis.drawing.gallery import new_gallery
from dcep.analysis.drawing.style import PLAIN_NUMBERS, WIDTH_IN, look
from dcep.analysis.intervals import POSITIVE, SHARE
from dcep.analysis.summaries import ESTIMATE

OURS, THEIRS = "dcep", "ns-3"

_SECTION = "dcep beside ns-3"
_LOOKS = {OURS: look(3), THEIRS: look(6)}
_INTERVALS = "Means over runs, with 95 % intervals."


def write_figures(folder: Path, runs: pl.DataFrame, sources: pl.DataFrame) -> None:
    delays = {f"delay_p{percent}_s": f"Delay, {percent}th percentile (s)" for percent in (50, 90, 99)}
    routing = {
        "olsr_bytes": "OLSR bytes",
        "olsr_packets": "OLSR packets",
        "tcs_forwarded": "TC messages forwarded",
    }
    losses = {
        name: name.removeprefix("lost_").replace("_", " ").capitalize().replace("Ttl", "TTL")
        for name in runs.columns
        if name.startswith("lost_") and runs[name].sum()
    }
    with new_gallery(folder) as gallery:
        data = _means(runs, {"delivery_ratio": "Delivery ratio"})
        gallery.add(
            "delivery", _by_case(data, log=False), data, _SECTION, f"Datagrams delivered. {_INTERVALS}"
        )
        data = _means(sources, {"delivery_ratio": "Delivery ratio of a source"}, "node")
        gallery.add(
            "delivery_by_source", _scatter(data, log=False), data, _SECTION, "A point per source and case."
        )
        data = _means(runs, delays)
        gallery.add(
            "delay", _by_case(data, log=True), data, _SECTION, f"Of delivered datagrams. {_INTERVALS}"
        )
        if losses:
            data = _means(runs, losses)
            caption = "Datagrams lost in a run, by cause: a point per case. The axes are linear up to 1."
            gallery.add("losses", _scatter(data, log=True), data, _SECTION, caption)
        data = _means(runs, routing)
        gallery.add(
            "routing", _by_case(data, log=True), data, _SECTION, f"Routing traffic in a run. {_INTERVALS}"
        )


def _means(rows: pl.DataFrame, labels: dict[str, str], *keys: str) -> pl.DataFrame:
    keys = ("case", *keys, "simulator")
    groups = list(rows.sort(*keys, "seed").group_by(keys, maintain_order=True))
    found = []
    for column, label in labels.items():
        domain = SHARE if column == "delivery_ratio" else POSITIVE
        for values, group in groups:
            found.append((label, *values, *statistics.mean(group[column].drop_nulls().to_list(), 1, domain)))
    return pl.DataFrame(
        found, {"measure": pl.String, **{key: rows.schema[key] for key in keys}, **ESTIMATE}, orient="row"
    )


def _by_case(data: pl.DataFrame, log: bool) -> Figure:
    """A row per case, and a panel per measure."""
    cases, panels = data["case"].unique(maintain_order=True).to_list(), data.partition_by("measure")
    figure = Figure((WIDTH_IN, 1 + 0.17 * len(cases)), layout="constrained")
    row: Sequence[Axes] = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0].tolist()
    for axes, panel in zip(row, panels, strict=True):
        for shift, (simulator, (colour, marker)) in zip((-0.17, 0.17), _LOOKS.items(), strict=True):
            own = panel.filter(simulator=simulator)
            y = [cases.index(case) + shift for case in own["case"]]
            axes.hlines(y, own["low"].to_numpy(), own["high"].to_numpy(), colour, linewidth=0.8)
            label = simulator if axes is row[0] else None
            axes.plot(own["mean"].to_numpy(), y, marker, color=colour, markersize=3, label=label)
        for index in range(1, len(cases), 2):
            axes.axhspan(index - 0.5, index + 0.5, color="0.965", linewidth=0, zorder=0)
        positive = [value for value in panel["mean"] if value]
        if log and positive:
            axes.set(xscale="log", xlim=(min(positive) / 2, max(positive) * 2))
            axes.xaxis.set_minor_formatter(NullFormatter())
        axes.xaxis.set_major_formatter(PLAIN_NUMBERS)
        axes.set(xlabel=panel["measure"][0], ylim=(len(cases) - 0.5, -0.5))
        axes.grid(visible=False, axis="y")
        axes.grid(visible=True, axis="x")
    row[0].set_yticks(range(len(cases)), cases)
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return figure


def _scatter(data: pl.DataFrame, log: bool) -> Figure:
    """dcep's mean over ns-3's: they agree on the diagonal."""
    panels = data.drop("low", "high", "seeds").pivot("simulator", values="mean").partition_by("measure")
    columns = min(3, len(panels))
    rows, side = math.ceil(len(panels) / columns), 3.2 if len(panels) == 1 else WIDTH_IN / 3
    figure = Figure((side * columns, side * rows), layout="constrained")
    for index, panel in enumerate(panels, start=1):
        axes = figure.add_subplot(rows, columns, index)
        top = max(1, *panel[OURS], *panel[THEIRS]) * (2 if log else 1.03)
        axes.plot([0, top], [0, top], color="0.6", linewidth=0.7)
        x, y = panel[THEIRS].to_numpy(), panel[OURS].to_numpy()
        sns.scatterplot(
            x=x, y=y, color=_LOOKS[THEIRS].colour, s=10, linewidth=0, alpha=0.7, zorder=3, ax=axes
        )
        if log:
            axes.set_xscale("symlog", linthresh=1, linscale=0.5)
            axes.set_yscale("symlog", linthresh=1, linscale=0.5)
        limits = (-0.3 if log else -0.03, top)
        axes.set(title=panel["measure"][0], xlabel=THEIRS, ylabel=OURS, xlim=limits, ylim=limits)
        axes.xaxis.set_major_formatter(PLAIN_NUMBERS)
        axes.yaxis.set_major_formatter(PLAIN_NUMBERS)
    return figure
