"""Draws a benchmark's leaderboards, its trade-offs, and its winners as tiles."""

import math
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle
from typing import Any

import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from dcep.analysis import shortfall
from dcep.analysis.benchmark.contests import Field
from dcep.analysis.benchmark.leaderboard import COMMON_DELAY, DELAY, DELIVERY, RATIO
from dcep.analysis.drawing.forest import draw_estimates, draw_lines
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
    short_number,
    shortened,
    value_label,
)
from dcep.analysis.measures import AIR, MEASURES
from dcep.analysis.spec import CONTESTANT, WORKLOAD

LINE_IN = 0.155
COLUMN_PT = 34  # of a list of means

_FILLS = ("none", "full", "left", "bottom", "right", "top")
_RING: dict[str, Any] = {"look": Look("0.15", "o"), "size": 10.5, "fillstyle": "none", "markeredgewidth": 0.5}

PAGE_ROWS, PAGE_COLUMNS = 20, 3
MOST_TIES = 12  # that fit in a tile
ROW_IN = 0.36

_NOTES = {"significant": "significant", "untested": "one seed: not tested", "unopposed": "no rival"}


def draw_leaderboard(data: pl.DataFrame, field: Field) -> Figure:
    boards = data.partition_by(field.board_keys) if field.board_keys else [data]
    heights = [0.3 + LINE_IN * board["placement"].n_unique() for board in boards]
    figure = Figure((WIDTH_IN, 0.5 + sum(heights) + 0.3 * len(boards)), layout="constrained")
    grid = figure.subplots(len(boards), 3, sharex="col", squeeze=False, height_ratios=heights)
    looks = looks_of(data["placement"])
    panels = {
        RATIO: (field.overhead, "Ratio"),
        DELIVERY: ("delivery_ratio", "Difference"),
    }
    if CONTESTANT in field.runs:
        panels[DELAY] = "delay_mean_s", "Difference"
    else:
        panels[COMMON_DELAY] = "delay_mean_s", "Difference on common events"
    for row, board in zip(grid, boards, strict=True):
        for axes, (comparison, (measure, label)) in zip(row, panels.items(), strict=True):
            _scale_comparison(axes, data.filter(measure=comparison), log=comparison == RATIO)
            _draw_comparison(axes, board, comparison, looks)
            _list_means(axes, board.filter(measure=measure), data["cells"].max(), "mean", 0)
            if comparison == RATIO and measure != AIR and AIR in board["measure"]:
                _list_means(axes, board.filter(measure=AIR), data["cells"].max(), "bytes\non air", COLUMN_PT)
            axes.set_title(value_label(MEASURES[measure].label, width=20), pad=4)
            axes.set_xlabel(label if board is boards[-1] else "")
            axes.tick_params(labelbottom=True)
        names = board.unique("placement", maintain_order=True).select("placement", "rank").rows()
        labels = [f"{shortened(name, 15, 20)}  {rank or '–':\u2007>2}" for name, rank in names]
        row[0].set_yticks(range(len(names)), labels)
        title = keys_label({key: board[key][0] for key in field.board_keys})
        heading = "\n".join(filter(None, [title, f"against {shortened(board['reference'][0], 15, 20)}"]))
        row[0].annotate(
            heading, (0, 1), (-4, 4), "axes fraction", "offset points", ha="right", weight="bold", size=7
        )
    return figure


def _scale_comparison(axes: Axes, data: pl.DataFrame, log: bool) -> None:
    """One wide interval must not squeeze all the means together, so it may run off the edge."""

    def places(*columns: str) -> list[float]:
        values = [value for name in columns for value in data[name].drop_nulls()]
        return [0.0, *((math.log(value) if value else -math.inf) if log else value for value in values)]

    centres, ends = places("mean"), places("mean", "low", "high")
    span = max(max(centres) - min(centres), 0.5 if log else 0) or 0.1
    low, high = max(min(ends), min(centres) - span), min(max(ends), max(centres) + span)
    limits = (low - 0.08 * span, high + 0.08 * span)
    if log:
        axes.set_xscale("log")
        limits = (math.exp(limits[0]), math.exp(limits[1]))
    axes.set_xlim(limits)
    set_ticks(axes.xaxis, 3 if log else 4)
    if data["mean"].is_null().all():
        axes.set_xticks([])


def _draw_comparison(axes: Axes, board: pl.DataFrame, comparison: str, looks: Mapping[str, Look]) -> None:
    names, neutral = board["placement"].unique(maintain_order=True), int(comparison == RATIO)
    compared = board.filter(measure=comparison).with_columns(pl.col("low", "high").clip(*axes.get_xlim()))
    axes.set_yticks([])
    draw_lines(axes, len(names))
    if compared["mean"].count():
        axes.axvline(neutral, color="0.35", linewidth=0.7)
    else:
        say_empty(axes, "nothing to compare")
    for line, name in enumerate(names):
        draw_estimates(axes, compared.filter(placement=name).with_columns(line=line), looks[name], neutral)


def _list_means(axes: Axes, means: pl.DataFrame, cells: Any, heading: str, offset_pt: float) -> None:
    texts = [
        short_number(mean) + "*" * (0 < own < cells) + shortfall.DAGGER * bool(short)
        for mean, own, short in means.select("mean", "cells", shortfall.COLUMN).iter_rows()
    ]
    axes.annotate(
        heading, (1, 1), (3.5 + offset_pt, 4), "axes fraction", "offset points", size=7, color="0.25"
    )
    beside = axes.secondary_yaxis("right")
    beside.set_yticks(range(len(texts)), texts)
    beside.tick_params(length=0, pad=3.5 + offset_pt, labelcolor="0.25")
    beside.spines["right"].set_visible(False)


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
        _scale_means(axes, "x", points[cost].drop_nulls().to_list())
        if measure == "delay_mean_s":
            _scale_means(axes, "y", shown["y"].to_list())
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


def _scale_means(axes: Axes, which: str, values: list[float]) -> None:
    """Logarithmic if the values are far apart, with a linear stretch down to 0 if any is."""
    axis, positive = getattr(axes, f"{which}axis"), [value for value in values if value > 0]
    if positive and max(positive) > 5 * min(positive):
        set_scale = getattr(axes, f"set_{which}scale")
        if len(positive) < len(values):
            set_scale("symlog", linthresh=10 ** int(f"{min(positive):e}".partition("e")[2]), linscale=0.25)
        else:
            set_scale("log")
    set_ticks(axis, 4 if which == "x" else 5)


def pages(data: pl.DataFrame) -> Iterator[pl.DataFrame]:
    across, down = _keys(data)

    def page(keys: Sequence[str], size: int) -> pl.Series:
        rows = [tuple(row[key] for key in keys) for row in data.iter_rows(named=True)]
        numbers = {row: index // size for index, row in enumerate(dict.fromkeys(rows))}
        return pl.Series([numbers[row] for row in rows])

    numbered = data.with_columns(_down=page(["sweep", *down], PAGE_ROWS), _across=page(across, PAGE_COLUMNS))
    yield from numbered.partition_by("_down", "_across", include_key=False)


def _keys(data: pl.DataFrame) -> tuple[list[str], list[str]]:
    """Those of the columns, and of the rows."""
    keys = data.columns[1 : data.columns.index("outcome")]
    across = [key for key in keys if key in ("query", "query.text", WORKLOAD)]
    return across, [key for key in keys if key not in across]


def draw_winners(data: pl.DataFrame, titles: Mapping[str, str]) -> Figure:
    across, down = _keys(data)
    tiles = data.rows(named=True)
    columns = list(dict.fromkeys(tuple(tile[key] for key in across) for tile in tiles))
    looks = looks_of(name for tile in tiles for name in (*tile["winners"], *tile["tied"]))
    sweeps = data.partition_by("sweep")
    heights = [ROW_IN * own.n_unique(["sweep", *down]) for own in sweeps]
    figure = Figure((WIDTH_IN, 0.6 + sum(heights) + 0.25 * len(sweeps)), layout="constrained")
    for axes, own in zip(
        figure.subplots(len(sweeps), squeeze=False, height_ratios=heights)[:, 0], sweeps, strict=True
    ):
        rows: dict[str, int] = {}
        for tile in own.iter_rows(named=True):
            row = rows.setdefault(keys_label({key: tile[key] for key in down}), len(rows))
            column = columns.index(tuple(tile[key] for key in across))
            _draw_tile(axes, column, row, tile, looks)
        axes.set(xlim=(0, len(columns)), ylim=(len(rows), 0))
        axes.set_yticks([row + 0.5 for row in rows.values()], [_wrapped(label) for label in rows])
        headings = [", ".join(value_label(value, 26) for value in column) for column in columns]
        axes.set_xticks([column + 0.5 for column in range(len(columns))], headings, size=8)
        axes.tick_params(length=0, labelbottom=False, labeltop=own is sweeps[0])
        title, pad = textwrap.fill(titles[own["sweep"][0]], 80), 15 if own is sweeps[0] else 3
        axes.set_title(title, loc="left", weight="bold", y=1, pad=pad)
        axes.grid(visible=False)
        axes.spines[:].set_visible(False)
    crossed = any(set(tile["tied"]) & set(tile[shortfall.COLUMN]) for tile in tiles)
    add_legend(
        figure, [legend_entry(name, looks[name]) for name in sorted(looks)] + [cross_entry()] * crossed
    )
    return figure


def _wrapped(label: str) -> str:
    return label.replace(", ", "\n") if label.count(", ") < 3 else textwrap.fill(label, 40)


def _draw_tile(axes: Axes, x: int, y: int, tile: Mapping[str, Any], looks: Mapping[str, Look]) -> None:
    def write(across: float, down: float, text: str, size: float = 6.5, **style: Any) -> None:
        axes.text(x + across, y + down, text, va="center", in_layout=False, size=size, **style)

    def fill(colour: str, alpha: float) -> None:
        axes.add_patch(Rectangle((x + 0.01, y + 0.04), 0.98, 0.92, color=colour, alpha=alpha, linewidth=0))

    if tile["outcome"] == "nobody":
        fill("0.96", 1)
        write(0.5, 0.5, "nobody", ha="center", color="0.4")
        return
    (winner, *equals), significant = tile["winners"], tile["outcome"] == "significant"
    fill(looks[winner].colour, 0.4 if significant else 0.1)
    axes.plot(x + 0.06, y + 0.3, **marker_style(looks[winner], 4.2))
    write(0.115, 0.3, shortened(winner, 8, 11), size=7, weight="bold" if significant else "normal")
    write(0.975, 0.3, f"{tile['delivery_ratio']:.3f}", ha="right", color="0.25")
    if tile["outcome"] in _NOTES and not equals:
        write(0.115, 0.72, _NOTES[tile["outcome"]], color="0.25")
        return
    others = [*["="] * bool(equals), *equals, *["≈"] * bool(tile["tied"]), *tile["tied"]]
    shown = others if len(others) <= MOST_TIES + 1 else [*others[:MOST_TIES], "…"]
    for index, other in enumerate(shown):
        if other in looks:
            axes.plot(x + 0.06 + 0.072 * index, y + 0.72, **marker_style(looks[other], 3.6))
            if other in tile[shortfall.COLUMN]:
                axes.plot(x + 0.06 + 0.072 * index, y + 0.72, **cross_style(6))
        else:
            write(0.06 + 0.072 * index, 0.72, other, ha="center")
