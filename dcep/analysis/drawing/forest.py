"""Forest plots: a line per case, on which its estimates lie with their intervals."""

import textwrap
from collections.abc import Mapping

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dcep.analysis import shortfall
from dcep.analysis.drawing.style import (
    WIDTH_IN,
    Look,
    add_legend,
    cross_style,
    legend_entry,
    marker_style,
    set_ticks,
)
from dcep.analysis.verdicts import ROUNDING


def draw_forest(
    data: pl.DataFrame, looks: Mapping[str, Look], log: bool = False, neutral: float | None = None
) -> Figure:
    """A panel per `measure`. `data` also has each `line`'s `label`, and the `series` that `looks` names."""
    labels = data.unique("line").sort("line")["label"].to_list()
    panels, line_in = data.partition_by("measure"), 0.07 + 0.11 * max(len(own.split("\n")) for own in labels)
    figure = Figure((WIDTH_IN, 1.2 + line_in * len(labels)), layout="constrained")
    grid = figure.subplots(1, len(panels), sharey=True, squeeze=False, gridspec_kw={"wspace": 0.08})[0]
    for axes, panel in zip(grid, panels, strict=True):
        for number, (name, look) in enumerate(looks.items()):
            shifted = pl.col("line") + 0.34 * (number - (len(looks) - 1) / 2)
            draw_estimates(axes, panel.filter(series=name).with_columns(shifted), look, neutral)
        if log and (positive := [value for value in panel["mean"] if value]):
            axes.set(xscale="log", xlim=(min(positive) / 2, max(positive) * 2))
        else:
            axes.axvline(0, color="0.35", linewidth=0.7)
            axes.margins(x=0.1)
        draw_lines(axes, len(labels))
        set_ticks(axes.xaxis, max(2, 9 // len(panels)))
        axes.grid(visible=True, axis="x")
        axes.set_title(textwrap.fill(panel["measure"][0], 70 // len(panels) + 3))
    grid[0].set_yticks(range(len(labels)), labels)
    add_legend(figure, list(map(legend_entry, looks, looks.values())))
    return figure


def draw_lines(axes: Axes, count: int) -> None:
    """From the top down, with every other one shaded."""
    axes.set_ylim(count - 0.5, -0.5)
    axes.grid(visible=False)
    axes.tick_params(left=False)
    axes.spines["left"].set_visible(False)
    for line in range(0, count, 2):
        axes.axhspan(line - 0.5, line + 0.5, color="0.955", linewidth=0, zorder=0)


def draw_estimates(axes: Axes, data: pl.DataFrame, look: Look, neutral: float | None = None) -> None:
    """With a `neutral` value, a marker is solid only if its interval excludes that."""
    line, mean, low, high = data.select("line", "mean", "low", "high").cast(pl.Float64).to_numpy().T
    axes.hlines(line, low, high, look.colour, linewidth=1, zorder=3)
    solid = np.isfinite(mean) if neutral is None else (low > neutral + ROUNDING) | (high < neutral - ROUNDING)
    for own, fill in (solid, look.colour), (~solid, "white"):
        axes.plot(mean[own], line[own], **marker_style(look, 3.8, markerfacecolor=fill, zorder=4))
    if shortfall.COLUMN in data:
        axes.plot(*data.filter(shortfall.COLUMN).select("mean", "line"), **cross_style(6.5))
