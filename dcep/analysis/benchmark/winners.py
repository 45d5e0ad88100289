"""Which policy wins in each cell, and which others the seeds cannot tell from it."""

import math
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from dcep.analysis import shortfall, statistics
from dcep.analysis.benchmark import estimates
from dcep.analysis.benchmark.contests import Candidate, Field, complete, ranks, underdelivering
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
    shortened,
    value_label,
)
from dcep.analysis.measures import AIR
from dcep.analysis.samples import deterministic, domain_in
from dcep.analysis.verdicts import ROUNDING

_OUTCOME: dict[str, Any] = {
    "outcome": pl.String,
    **dict.fromkeys(("winners", "tied", shortfall.COLUMN), pl.List(pl.String)),
    **dict.fromkeys(("delivery_ratio", "overhead", AIR), pl.Float64),
    **dict.fromkeys(("seeds", "family"), pl.Int64),
}


def winners(fields: Sequence[Field], margin: float) -> pl.DataFrame:
    """A row per sweep, cell and board. Several `winners` have equal means."""
    keys = {key: field.runs.schema[key] for field in fields for key in (*field.cell_keys, *field.board_keys)}
    # A key that only another sweep varies still has its value here.
    rows = [
        {"sweep": field.sweep}
        | {key: _only_value(cell.candidates, key) for key in keys}
        | _outcome(cell.candidates, margin)
        for field in fields
        for cell in field.cells()
    ]
    return pl.DataFrame(rows, {"sweep": pl.String, **keys, **_OUTCOME})


def _only_value(candidates: Sequence[Candidate], key: str) -> Any:
    values = {value for each in candidates for value in each.runs[key]}
    return values.pop() if len(values) == 1 else None


def _outcome(candidates: Sequence[Candidate], margin: float) -> dict[str, Any]:
    best = [each for each, rank in ranks(candidates, margin).items() if rank == 1]
    short = underdelivering(candidates)
    marks = {shortfall.COLUMN: [each.name for each in candidates if each in short]}
    if not best:
        return {"outcome": "nobody", "winners": [], "tied": [], **marks}
    winner, rivals = best[0], complete(candidates)
    seeds = estimates.mean(winner.delivery).seeds
    row = {
        "winners": [each.name for each in best],
        "tied": [],
        "delivery_ratio": winner.mean_delivery,
        "overhead": estimates.mean(winner.overhead).value,
        AIR: estimates.mean(winner.samples(AIR)).value if AIR in winner.costs else None,
        "seeds": seeds,
        **marks,
    }
    if len(rivals) == 1 or seeds == 1:
        return row | {"outcome": "unopposed" if len(rivals) == 1 else "untested"}
    # The data chose the winner, so every pair counts: once for overhead, and once for delivery.
    family = len(rivals) * (len(rivals) - 1)
    # Where little is delivered, the share that a winner must reach is the narrower limit.
    margin = min(margin, (1 - shortfall.ENOUGH) * max(each.mean_delivery for each in rivals))
    others = [each for each in rivals if each not in best and each.mean_delivery]
    tied = [each.name for each in others if not _beaten(each, winner, rivals, margin, family)]
    return row | {"outcome": "tie" if tied or best[1:] else "significant", "tied": tied, "family": family}


def _beaten(
    rival: Candidate, winner: Candidate, field: Sequence[Candidate], margin: float, family: int
) -> bool:
    """It surely cannot win, and does not put the winner outside the margin."""

    def least_lead(one: Candidate) -> float:
        domain = domain_in([one.runs, rival.runs], "delivery_ratio")
        low = statistics.difference(*estimates.sides(one.delivery, rival.delivery), family, domain).low
        return -math.inf if low is None else low

    # It takes hundreds of seeds to show that two equal deliveries are within a margin of each other.
    ahead = [
        b - a
        for a, b in zip(*statistics.paired(*estimates.sides(winner.delivery, rival.delivery)), strict=True)
    ]
    if min(max(ahead, default=math.inf), -least_lead(winner)) > margin + ROUNDING:
        return False
    exact = deterministic([rival.runs, winner.runs])
    dearer = (
        estimates.geometric_ratio(rival.overhead, winner.overhead, family, exact).low or 0
    ) > 1 + ROUNDING
    return dearer or any(least_lead(each) > margin + ROUNDING for each in field)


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
