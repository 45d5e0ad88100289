"""Draws estimates with their intervals: a panel per measure and facet, a colour per series."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from dcep.analysis import shortfall, summaries
from dcep.analysis.drawing.style import (
    PART_COLOURS,
    WIDTH_IN,
    Look,
    add_legend,
    cross_entry,
    cross_style,
    key_label,
    legend_entry,
    look,
    looks_of,
    say_empty,
    set_ticks,
    value_label,
)
from dcep.analysis.measures import Measures
from dcep.analysis.samples import Events

LOG_SPAN = 30  # values further apart than this factor get a logarithmic axis
POINTS_ACROSS = 120  # that can be told apart, side by side on a page
FEW_SERIES = 6
HOLLOW = ("published", "asked")  # columns that are drawn beside the means


class Scale(NamedTuple):
    """How to show one measure."""

    neutral: float | None = None  # a comparison's line of no effect
    lower: float = 0
    upper: float = math.inf  # with both bounds, the axis spans them
    linear: bool = False  # these two hold whatever the span of its values
    log: bool = False

    @property
    def bounded(self) -> bool:
        return math.isfinite(self.upper - self.lower)


def scales_of(known: Measures) -> dict[str, Scale]:
    """By label."""
    return {
        summaries.OVERHEAD_RATIO: Scale(neutral=1),
        summaries.AIR_RATIO: Scale(neutral=1),
        summaries.DELIVERY_DIFFERENCE: Scale(neutral=0),
        summaries.DELAY_DIFFERENCE: Scale(neutral=0),
    } | {measure.label: Scale(lower=measure.lower, upper=measure.upper) for measure in known.values()}


class _XAxis:
    """Numbers stand at their value. Anything else (infinity too), or with many series, side by side."""

    def __init__(self, column: pl.Series, series: int, bars: bool = False) -> None:
        values = column.unique(maintain_order=True)
        self.values = (values.sort() if column.dtype.is_numeric() else values).to_list()
        numbers = not bars and len(self.values) > 1 and column.dtype.is_numeric() and not column.has_nulls()
        self.continuous = numbers and series <= FEW_SERIES and all(map(math.isfinite, self.values))
        self.places = list(self.values if self.continuous else range(len(self.values)))
        if self.continuous and self.values[0] > 0 and self.values[-1] > LOG_SPAN * self.values[0]:
            self.places = [math.log(value) for value in self.values]
        self._bars = bars
        self.span = self.places[-1] - self.places[0]

    def pitch(self, count: int) -> float:
        """Series are set slightly apart, so that their intervals can be told apart."""
        spread = self.span * 0.09 if self.continuous else 0.66 if count <= FEW_SERIES else 0.88
        return spread / max(count, 2 if self._bars else 3)

    def positions(self, values: pl.Series, series: int, count: int) -> list[float]:
        shift = (series - (count - 1) / 2) * self.pitch(count)
        return [self.places[self.values.index(value)] + shift for value in values]

    def _ticks(self, room: int) -> tuple[list[float], list[str], bool]:
        """Places, labels, and whether they must be tilted to fit in `room` characters."""
        step = math.ceil(len(self.values) / 8) if self.continuous else 1
        shown: list[int] = []
        for index in range(0, len(self.values), step):
            gap = self.places[index] - self.places[shown[-1]] if shown and self.continuous else math.inf
            if gap * room > 3 * self.span:  # or even tilted labels would touch
                shown.append(index)
        labels = [value_label(self.values[index]) for index in shown]
        return (
            [self.places[index] for index in shown],
            labels,
            sum(len(label.partition("\n")[0]) + 1 for label in labels) > room,
        )

    def labels_height_in(self, room: int) -> float:
        _, labels, tilted = self._ticks(room)
        lines = [label.splitlines() or [""] for label in labels]
        return max(0.12 * len(own) + (0.04 * max(map(len, own)) if tilted else 0) for own in lines)

    def label(self, axes: Axes, room: int, shown: bool) -> None:
        places, labels, tilted = self._ticks(room)
        style: Any = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if tilted else {}
        axes.set_xticks(places, labels, **style)
        axes.tick_params(labelbottom=shown)
        if not self.continuous:
            for place in self.places[1::2]:
                axes.axvspan(place - 0.5, place + 0.5, color="0.965", linewidth=0, zorder=0)
        margin = self.span * 0.1 if self.continuous else 0.5
        axes.set_xlim(self.places[0] - margin, self.places[-1] + margin)


def most_columns(data: pl.DataFrame, x: str, series: str = "placement") -> int:
    """How many panels fit side by side."""
    count = data[series].n_unique()
    if count <= FEW_SERIES:
        return 4
    return max(1, POINTS_ACROSS // (count * (4 if x == series else data[x].n_unique())))  # a name needs room


def across(cells: int, most: int) -> int:
    """How many cells stand side by side, where each has several measures."""
    return min(cells, most, 3 if cells % 4 else 4)


class _Panel(NamedTuple):
    row: int
    column: int
    measure: str
    cell: int
    titled: bool


def _arranged(measures: Sequence[str], cells: int, most: int, columns: int | None) -> list[_Panel]:
    """A cell's measures stand below each other. If there is just one of either, the others fill the rows."""
    if len(measures) > 1 and cells > 1:
        columns = columns or cells
        return [
            _Panel(cell // columns * len(measures) + row, cell % columns, measure, cell, row == 0)
            for row, measure in enumerate(measures)
            for cell in range(cells)
        ]
    count = len(measures) * cells
    columns = min(2 if count == 4 else 3, count, most)
    return [
        _Panel(*divmod(index, columns), measures[index // cells], index % cells, True)
        for index in range(count)
    ]


def draw_panels(
    data: pl.DataFrame,
    x: str,
    facets: Sequence[str] = (),
    scales: Mapping[str, Scale] | None = None,
    series: str = "placement",
    looks: Mapping[Any, Look] | None = None,
    columns: int | None = None,
    stacked: bool = False,
) -> Figure:
    """`data` has measure, mean, low and high beside the keys, and may have one of HOLLOW, and a shortfall.

    If `stacked`, the first measure is a total, and the others are its parts: a bar below its marker.
    """
    measures = data["measure"].unique(maintain_order=True).to_list()
    parts = dict(zip(measures[1:], PART_COLOURS, strict=False)) if stacked else {}
    cells = data.partition_by(facets, maintain_order=True) if facets else [data]
    panels = _arranged(
        measures[:1] if stacked else measures, len(cells), most_columns(data, x, series), columns
    )
    places = {panel[:2] for panel in panels}
    rows, columns = (max(own) + 1 for own in zip(*places, strict=True))
    names = data[series].unique(maintain_order=True).to_list()
    x_axis = _XAxis(data[x], len(names), stacked)
    wide = columns > 1 or len(x_axis.values) > 4 or len(names) > FEW_SERIES or stacked
    width = WIDTH_IN if wide else 0.6 * WIDTH_IN
    room = int(width * 13 / columns)
    titles = [
        "\n".join(_cell_label(key, cell.row(0, named=True)[key], room - 2) for key in facets)
        for cell in cells
    ]
    titled_rows = len({panel.row for panel in panels if panel.titled})
    titles_in = 0.14 * max(len(title.splitlines()) for title in titles) * titled_rows
    height = 0.55 + rows * (1.8 if rows == 1 else 1.4) + titles_in + x_axis.labels_height_in(room)
    figure = Figure((width, height), layout="constrained")
    if data[series].dtype == pl.String:
        looks = {name: (looks or {}).get(name, own) for name, own in looks_of(names).items()}
    else:
        looks = {name: look(number) for number, name in enumerate(names)}
    scales = {
        measure: Scale(linear=True) if stacked else (scales or {}).get(measure, Scale())
        for measure in measures
    }
    logs = {
        measure: _wants_log(data.filter(measure=measure), facets, scales[measure]) for measure in measures
    }
    grid = figure.add_gridspec(rows, columns)
    for row, column, measure, cell, titled in panels:
        axes = figure.add_subplot(grid[row, column])
        shown = cells[cell].filter(measure=measure)
        for number, name in enumerate(names):
            mine = pl.col(series).eq_missing(name)
            place = (0, 1) if x == series else (number, len(names))
            own = shown.filter(mine)
            _draw_series(axes, own, x_axis.positions(own[x], *place), looks[name], x_axis.continuous)
            if stacked:
                own = cells[cell].filter(mine, pl.col("measure") != measure).drop_nulls("mean")
                _draw_bars(axes, own, x_axis.positions(own[x], *place), x_axis.pitch(place[1]), parts)
        _scale_y(axes, shown, scales[measure], logs[measure])
        lowest = (row + 1, column) not in places
        x_axis.label(axes, room, shown=lowest)
        if column == 0 or len(cells) == 1:
            axes.set_ylabel(value_label(measure, width=22 if rows > 1 else 26))
        if lowest:
            axes.set_xlabel(textwrap.fill(key_label(x), room))
        if titled:
            axes.set_title(titles[cell])
        for axis in axes.xaxis, axes.yaxis:
            if not axis.get_label_text():
                axis.set_label_coords(0, 0)  # or each drawing measures its ticks, to place an empty label
    _add_legend(figure, data, series, looks, parts)
    return figure


def _add_legend(
    figure: Figure, data: pl.DataFrame, series: str, looks: Mapping[Any, Look], parts: Mapping[str, str]
) -> None:
    title = f"Against {data['reference'][0]}" if "reference" in data.columns else None
    if "." in series:
        title = key_label(series)
    labels = (name if isinstance(name, str) else value_label(name) for name in looks)
    entries = [
        *map(legend_entry, labels, looks.values()),
        *(legend_entry(f"hollow: {name}", Look("0.3", "o"), fillstyle="none") for name in _hollow(data)),
        *([cross_entry()] if any_short(data) else []),
        *(Patch(color=colour, label=label) for label, colour in parts.items()),
    ]
    add_legend(figure, entries, title)


def any_short(data: pl.DataFrame) -> bool:
    return shortfall.COLUMN in data and data[shortfall.COLUMN].any()


def about_marks(data: pl.DataFrame) -> str:
    """For the end of a caption."""
    said = shortfall.rule("the best in its panel")
    return (
        f" A crossed cost is no saving: its cell, or one side of its ratio, {said}." * any_short(data)
        + " A boxed number at a delay counts the events behind it, where they are few." * any(_few(data))
        + " An interval with an arrow has no end." * bool((data["high"] == math.inf).any())
    )


def _few(data: pl.DataFrame) -> list[bool]:
    rows = data.select("events", "expected", "mean").rows() if "expected" in data else [(None,)] * data.height
    return [None not in row and Events(*row[:2]).few for row in rows]


def _cell_label(key: str, value: Any, room: int) -> str:
    """Wrapped, as a title that is cut off at the figure's edge would show another value."""
    name = "" if key in ("query", "query.text") else f"{key_label(key)}: "
    return textwrap.fill(name + value_label(value).replace("\n", " "), room)


def _draw_series(axes: Axes, data: pl.DataFrame, positions: list[float], look: Look, joined: bool) -> None:
    data = data.with_columns(position=pl.Series(positions, dtype=pl.Float64)).sort("position")
    x, y, low, high = (data[name].to_numpy() for name in ("position", "mean", "low", "high"))
    below, above = (np.where(np.isinf(end), y, end) for end in (low, high))
    axes.vlines(x, below, above, color=look.colour, linewidth=1)
    for end, top in (low, 0), (high, 1):
        for place in zip(x[np.isinf(end)], y[np.isinf(end)], strict=True):
            arrow = {"arrowstyle": "->", "color": look.colour, "shrinkA": 0, "shrinkB": 0}
            axes.annotate("", (place[0], top), place, ("data", "axes fraction"), "data", arrow)
    for point in data.filter(pl.Series(_few(data), dtype=pl.Boolean)).iter_rows(named=True):
        place = point["position"], point["mean"]
        box = {"facecolor": "white", "edgecolor": look.colour, "linewidth": 0.4, "pad": 0.8}
        style: Any = {"size": 5.5, "rotation": 90, "ha": "center", "va": "bottom", "bbox": box, "zorder": 5}
        axes.annotate(str(point["events"]), place, (0, 5), "data", "offset points", **style)
    if joined:
        axes.plot(x, y, color=look.colour, linewidth=1)  # unlike seaborn's, this line breaks at a null
    axes.scatter(x, y, 18 * look.scale**2, color=look.colour, marker=look.marker, linewidth=0, zorder=3)
    for name in _hollow(data):
        hollow: Any = {"facecolor": "none", "edgecolor": look.colour, "linewidth": 0.8}
        axes.scatter(x, data[name].to_numpy(), 34 * look.scale**2, marker=look.marker, **hollow)
    if any_short(data):
        short = data.filter(shortfall.COLUMN)
        axes.plot(short["position"].to_numpy(), short["mean"].to_numpy(), **cross_style())


def _draw_bars(
    axes: Axes, data: pl.DataFrame, positions: list[float], pitch: float, colours: Mapping[str, str]
) -> None:
    """As one collection, which is drawn far sooner than a patch for each part."""
    tops, corners = dict.fromkeys(positions, 0.0), []
    for position, height in zip(positions, data["mean"], strict=True):
        left, right, bottom = position - 0.45 * pitch, position + 0.45 * pitch, tops[position]
        tops[position] = top = bottom + height
        corners.append([(left, bottom), (right, bottom), (right, top), (left, top)])
    fills = [colours[measure] for measure in data["measure"]]
    axes.add_collection(PolyCollection(corners, facecolors=fills, linewidths=0, zorder=1), autolim=False)


def _hollow(data: pl.DataFrame) -> list[str]:
    return [name for name in HOLLOW if name in data.columns]


def _numbers(data: pl.DataFrame, *columns: str) -> list[float]:
    values = (value for name in columns if name in data.columns for value in data[name].drop_nulls())
    return list(filter(math.isfinite, values))


def _wants_log(data: pl.DataFrame, facets: Sequence[str], scale: Scale) -> bool:
    """For all of a measure's panels at once, so that they can be read alike."""
    panels = [_numbers(cell, "mean", *HOLLOW) for cell in (data.partition_by(facets) if facets else [data])]
    if (
        scale.linear
        or scale.bounded
        or scale.neutral == 0
        or any(value <= 0 for panel in panels for value in panel)
    ):
        return False
    return scale.log or any(
        max(panel) > (4 if scale.neutral else LOG_SPAN) * min(panel) for panel in panels if panel
    )


def _scale_y(axes: Axes, data: pl.DataFrame, scale: Scale, log: bool) -> None:
    ends = _numbers(data, "mean", *HOLLOW, "low", "high")
    if not ends:
        say_empty(axes)
        axes.set_yticks([])
        return
    if scale.neutral is not None:
        axes.axhline(scale.neutral, color="0.35", linewidth=0.7, zorder=1)
    if scale.bounded:
        margin = 0.05 * (scale.upper - scale.lower)
        axes.set_ylim(scale.lower - margin, scale.upper + margin)
    elif log:
        axes.set_yscale("log")
        # An interval that reaches 0 runs off the bottom.
        floor = min(_numbers(data, "mean", *HOLLOW)) / 10
        bottom = min([end for end in ends if end > floor] + [scale.neutral or math.inf]) / 1.5
        axes.set_ylim(bottom, max(*ends, scale.neutral or 0) * 1.5)
    elif scale.neutral is None and min(ends) >= 0:
        axes.set_ylim(-0.04 * (max(ends) or 1), 1.06 * (max(ends) or 1))
    set_ticks(axes.yaxis, 5)
