"""Each policy's overhead, delivery and delay, and whether another is better in all three."""

import math
from itertools import cycle
from typing import Any

import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dcep.analysis import shortfall, statistics
from dcep.analysis.benchmark import estimates
from dcep.analysis.benchmark.contests import Candidate, Field, complete, underdelivering
from dcep.analysis.benchmark.leaderboard import means
from dcep.analysis.drawing.style import (
    WIDTH_IN,
    Look,
    add_legend,
    cross_entry,
    cross_style,
    keys_label,
    legend_entry,
    looks_of,
    marker_style,
    say_empty,
    set_ticks,
)
from dcep.analysis.measures import AIR, MEASURES
from dcep.analysis.verdicts import ROUNDING


def tradeoff(field: Field) -> pl.DataFrame:
    """A row per board and policy. All boards compete together; `non_dominated` is null for who cannot."""
    boards = {candidate: board.keys for board in field.boards() for candidate in board.candidates}
    values = {each: {measure: estimate.value for measure, estimate, _ in means(each)} for each in boards}
    delays = {each: own["delay_mean_s"] or 0.0 for each, own in values.items()}
    short = underdelivering(list(boards))
    rivals = [each for each in complete(list(boards)) if each.mean_delivery > 0 and each not in short]

    def dominates(one: Candidate, other: Candidate) -> bool:
        gains = (_saving(one, other), one.mean_delivery - other.mean_delivery, delays[other] - delays[one])
        return min(gains) >= -ROUNDING and max(gains) > ROUNDING

    front = {each: not any(dominates(rival, each) for rival in rivals) for each in rivals}
    rows = [
        {"sweep": field.sweep, **keys, "placement": each.label, **values[each]}
        | {"overhead_cells": len(estimates.positive(each.overhead)), "non_dominated": front.get(each)}
        | {shortfall.COLUMN: each in short}
        for each, keys in boards.items()
    ]
    numbers: dict[str, Any] = {measure: pl.Float64 for own in values.values() for measure in own}
    return pl.DataFrame(
        rows, schema_overrides=numbers | {"non_dominated": pl.Boolean}, infer_schema_length=None
    )


def _saving(one: Candidate, other: Candidate) -> float:
    """Positive if `one` has less overhead, in the cells in which both have any."""
    if ratio := estimates.geometric_ratio(other.overhead, one.overhead).value:
        return math.log(ratio)
    return statistics.difference(*estimates.sides(other.overhead, one.overhead)).value or 0.0


_FILLS = ("none", "full", "left", "bottom", "right", "top")
_RING: dict[str, Any] = {"look": Look("0.15", "o"), "size": 10.5, "fillstyle": "none", "markeredgewidth": 0.5}


def draw_tradeoff(data: pl.DataFrame, field: Field) -> Figure:
    figure = Figure((WIDTH_IN, 3.1), layout="constrained")
    boards = [keys_label({key: row[key] for key in field.board_keys}) for row in data.iter_rows(named=True)]
    fills = dict(
        zip(dict.fromkeys(boards), cycle(_FILLS if len(set(boards)) > 1 else ["full"]), strict=False)
    )
    points = data.with_columns(fill=pl.Series(boards).replace(fills))
    points = points.filter(pl.col("delivery_ratio") > 0)  # the others would squeeze these into a corner
    looks = looks_of(points["placement"])
    on_air = [(AIR, "delivery_ratio")] * (AIR in data and field.overhead != AIR)
    panels = [*on_air, (field.overhead, "delivery_ratio"), (field.overhead, "delay_mean_s")]
    for axes, (cost, measure) in zip(figure.subplots(1, len(panels)), panels, strict=True):
        shown = points.with_columns(x=cost, y=measure).drop_nulls(["x", "y"])
        for name, look in looks.items():
            own = shown.filter(placement=name)
            axes.plot(own["x"], own["y"], color=look.colour, linewidth=0.7, alpha=0.7)
            for x, y, fill in own.select("x", "y", "fill").iter_rows():
                axes.plot(x, y, **marker_style(look, 4.5, fillstyle=fill, zorder=3))
        front = shown.filter("non_dominated")
        axes.plot(front["x"], front["y"], **marker_style(**_RING))
        short = shown.filter(shortfall.COLUMN)
        axes.plot(short["x"], short["y"], **cross_style())
        axes.set(xlabel=MEASURES[cost].label, ylabel=MEASURES[measure].label)
        axes.grid(visible=True, axis="both")
        axes.margins(0.07)
        _scale(axes, "x", points[cost].drop_nulls().to_list())
        if measure == "delay_mean_s":
            _scale(axes, "y", shown["y"].to_list())
        elif shown["y"].n_unique() < 2:
            axes.set_ylim(-0.05, 1.05)
        else:
            bottom, top = axes.get_ylim()
            axes.set_yticks(
                [tick for tick in axes.get_yticks() if max(bottom, 0) <= tick <= min(top, 1.0001)]
            )
        if shown.is_empty():
            say_empty(axes)
            axes.tick_params(left=False, labelleft=False)
    keys = [legend_entry(board, Look("0.3", "o"), fillstyle=fill) for board, fill in fills.items() if board]
    keys += [cross_entry()] * points[shortfall.COLUMN].any()
    add_legend(
        figure, [*map(legend_entry, looks, looks.values()), *keys, legend_entry("non-dominated", **_RING)]
    )
    return figure


def _scale(axes: Axes, which: str, values: list[float]) -> None:
    """Logarithmic if the values are far apart, with a linear stretch down to 0 if any is."""
    axis, positive = getattr(axes, f"{which}axis"), [value for value in values if value > 0]
    if positive and max(positive) > 5 * min(positive):
        set_scale = getattr(axes, f"set_{which}scale")
        if len(positive) < len(values):
            set_scale("symlog", linthresh=10 ** int(f"{min(positive):e}".partition("e")[2]), linscale=0.25)
        else:
            set_scale("log")
    set_ticks(axis, 4 if which == "x" else 5)
