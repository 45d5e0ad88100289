"""Draws what a contest adds to a benchmark: paired ratios, and cost against delay in every class."""

import math
from collections.abc import Mapping, Sequence

import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dcep.analysis.benchmark.challenge import ALL, DELIVERY
from dcep.analysis.drawing.forest import draw_estimates, draw_lines
from dcep.analysis.drawing.style import (
    WIDTH_IN,
    add_legend,
    legend_entry,
    look,
    looks_of,
    marker_style,
    say_empty,
    set_ticks,
)
from dcep.analysis.measures import AIR, MEASURES

LABELS = {
    "overhead_bytes": "Overhead ratio",
    DELIVERY: "Delivery difference",
    "delay_mean_s": "Delay ratio",
    AIR: "Ratio on the air",
}
COLUMNS = 4


def scope_of(in_class: str, workload: str) -> str:
    return f"workload {workload}" if workload != ALL else "all" if in_class == ALL else f"class {in_class}"


def draw_ratios(data: pl.DataFrame, labels: Sequence[str], names: Mapping[str, str]) -> Figure:
    """A panel for each measure. Rows with the same label share a line, with a series for each `against`."""
    lines = {label: line for line, label in enumerate(dict.fromkeys(labels))}
    data = data.with_columns(line=pl.Series([lines[label] for label in labels]))
    looks = {name: look(number) for number, name in enumerate(names)}
    figure = Figure((WIDTH_IN, 0.8 + len(lines) * (0.16 + 0.05 * len(looks))), layout="constrained")
    grid = figure.subplots(1, len(LABELS), sharey=True, width_ratios=[3, 2, 2, 2])
    for axes, (measure, label) in zip(grid, LABELS.items(), strict=True):
        panel, neutral = data.filter(measure=measure), int(measure != DELIVERY)
        _scale(axes, panel["mean"].drop_nulls().to_list(), log=bool(neutral))
        panel = panel.with_columns(pl.col("low", "high").clip(*axes.get_xlim()))
        for number, (name, own) in enumerate(looks.items()):
            shifted = pl.col("line") + 0.8 * ((number + 0.5) / len(looks) - 0.5)
            draw_estimates(axes, panel.filter(against=name).with_columns(shifted), own, neutral)
        draw_lines(axes, len(lines))
        axes.axvline(neutral, color="0.35", linewidth=0.7)
        axes.set_title(label)
    grid[0].set_yticks(range(len(lines)), list(lines))
    add_legend(figure, [legend_entry(names[name], own) for name, own in looks.items()])
    return figure


def _scale(axes: Axes, means: list[float], log: bool) -> None:
    """By the means, so that a wide interval runs off the edge and squeezes no other."""
    places = [0.0, *(map(math.log, means) if log else means)]
    room = max(0.25 * (max(places) - min(places)), 0.15 if log else 0.03)
    low, high = min(places) - room, max(places) + room
    axes.set(xscale="log" if log else "linear", xlim=(math.exp(low), math.exp(high)) if log else (low, high))
    set_ticks(axes.xaxis, 3)


def draw_cost_and_delay(data: pl.DataFrame, cost: str) -> Figure:
    """A panel for each class, of the contestants with `equal_delivery`."""
    classes = data.partition_by("sweep")
    columns = min(COLUMNS, len(classes))
    rows = math.ceil(len(classes) / columns)
    figure = Figure((WIDTH_IN, 0.6 + (2.1 if columns > 2 else 3) * rows), layout="constrained")
    shown = pl.col("equal_delivery") & (pl.col(cost) > 0) & pl.col("delay_mean_s").is_not_null()
    looks = looks_of(data.filter(shown)["placement"])
    for number, own in enumerate(classes, start=1):
        axes, points = figure.add_subplot(rows, columns, number), own.filter(shown)
        front = points.filter("on_front").sort("delay_mean_s")
        axes.plot(front["delay_mean_s"], front[cost], color="0.5", linewidth=0.7, drawstyle="steps-post")
        for name, delay_s, value in points.select("placement", "delay_mean_s", cost).iter_rows():
            axes.plot(delay_s, value, **marker_style(looks[name], 4.2, zorder=3))
        axes.set_title(own["sweep"][0])
        if points.is_empty():
            say_empty(axes)
            continue
        axes.set_yscale("log")
        axes.margins(0.08)
        axes.grid(visible=True, axis="both")
        set_ticks(axes.xaxis, 4)
        set_ticks(axes.yaxis, 5)
    figure.supxlabel(MEASURES["delay_mean_s"].label)
    figure.supylabel(MEASURES[cost].label)
    add_legend(figure, list(map(legend_entry, looks, looks.values())))
    return figure
