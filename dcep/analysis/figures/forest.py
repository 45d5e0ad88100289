"""Draws a comparison: a line per case, and a panel per metric."""

import textwrap
from collections.abc import Iterator

import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from dcep.analysis.drawing.style import SHORT_NUMBERS, WIDTH_IN, apply_theme, cross_style, key_label, look
from dcep.analysis.measures import MEASURES


def draw_differences(data: pl.DataFrame) -> Figure:
    """`data` has row, label, metric, difference, low and high; and a_short and b_short, for the crosses."""
    figure = _figure(data)
    for axes, own in _panels(figure, data, "B − A"):
        rows, difference, low, high = (own[name].to_numpy() for name in ("row", "difference", "low", "high"))
        axes.axvline(0, color="0.35", linewidth=0.7)
        axes.hlines(rows, low, high, "black", linewidth=1)
        fills = ["black" if clear else "white" for clear in (low > 0) | (high < 0)]
        axes.scatter(difference, rows, 16, fills, edgecolors="black", linewidths=0.8, zorder=3)
        short = (own["a_short"] | own["b_short"]).to_numpy()
        axes.plot(difference[short], rows[short], **cross_style())
    return figure


def draw_sides(data: pl.DataFrame) -> Figure:
    """`data` has row, label, metric, a and b; and a_short and b_short."""
    figure = _figure(data)
    for axes, own in _panels(figure, data, "mean"):
        rows, a, b = (own[name].to_numpy() for name in ("row", "a", "b"))
        axes.axvline(0, color="0.8", linewidth=0.7)
        axes.hlines(rows, a, b, "0.7", linewidth=1)
        axes.scatter(a, rows, 30, "white", marker="s", edgecolors=look(0).colour, zorder=3, label="A")
        axes.scatter(b, rows, 12, look(1).colour, zorder=4, label="B")
        for means, short in (a, own["a_short"].to_numpy()), (b, own["b_short"].to_numpy()):
            axes.plot(means[short], rows[short], **cross_style())
    figure.legend(
        *figure.axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=2, frameon=False
    )
    return figure


def _figure(data: pl.DataFrame) -> Figure:
    apply_theme()
    lines = max(label.count("\n") + 1 for label in data["label"])
    width = min(WIDTH_IN, 2.5 + 1.5 * data["metric"].n_unique())
    return Figure((width, 1.2 + (0.1 + 0.11 * lines) * data["row"].n_unique()), layout="constrained")


def _panels(figure: Figure, data: pl.DataFrame, quantity: str) -> Iterator[tuple[Axes, pl.DataFrame]]:
    metrics = data.partition_by("metric")
    for axes, own in zip(
        figure.subplots(1, len(metrics), sharey=True, squeeze=False)[0], metrics, strict=True
    ):
        yield axes, own
        metric, rows = own["metric"][0], own["row"].to_list()
        label = MEASURES[metric].label if metric in MEASURES else key_label(metric).replace("_", " ")
        axes.set(title=textwrap.fill(label, 14), xlabel=quantity)
        axes.set_yticks(rows, own["label"].to_list())
        axes.set_ylim(rows[-1] + 0.6, rows[0] - 0.6)
        axes.margins(x=0.1)
        axes.xaxis.set_major_locator(MaxNLocator(2, steps=[1, 2, 5, 10]))
        axes.xaxis.set_major_formatter(SHORT_NUMBERS)
