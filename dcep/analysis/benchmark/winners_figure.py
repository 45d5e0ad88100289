"""Draws who wins where: a tile per cell, with a column per query."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from dcep.analysis import shortfall
from dcep.analysis.benchmark.wording import board_label
from dcep.analysis.drawing.labels import value_label
from dcep.analysis.drawing.legends import add_legend, cross_entry, cross_style, legend_entry, marker_style
from dcep.analysis.drawing.style import WIDTH_IN, Look, looks_of

PAGE_ROWS, PAGE_COLUMNS = 20, 3
MOST_TIES = 12  # that fit in a tile
ROW_IN = 0.36

_NOTES = {"significant": "significant", "untested": "one seed: not tested", "unopposed": "no rival"}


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
    across = [key for key in keys if key in ("query", "query.text")]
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
            row = rows.setdefault(board_label({key: tile[key] for key in down}), len(rows))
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
    name = winner if len(winner) <= 20 else f"{winner[:8]}…{winner[-11:]}"
    write(0.115, 0.3, name, size=7, weight="bold" if significant else "normal")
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
