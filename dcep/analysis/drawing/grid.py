"""Draws a chart: its panels in rows and columns, with shared axes and one legend, at a width for print."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.lines import Line2D
from matplotlib.text import Text

from dcep.analysis.drawing import marks
from dcep.analysis.drawing.chart import Chart, Level, grouped, levels
from dcep.analysis.drawing.looks import Look, look, looks_of
from dcep.analysis.drawing.rulers import RANK, Categories, Ruler, Which
from dcep.analysis.drawing.style import (
    FONT_PT,
    LINE_IN,
    WIDTHS_IN,
    PrintFigure,
    height_in,
    themed,
    width_in,
    wrapped,
)
from dcep.analysis.names import key_label, setting_label
from dcep.analysis.spec import CONTESTANT
from dcep.errors import InputError

PAGE_IN = 8.0  # of panels, which shrink to fit in it as far as they stay legible
LEAST_IN = 0.62  # of a panel's width
FEW = 8  # series that lines can show

_COLUMN_IN, _WIDE_IN = WIDTHS_IN["acm"], WIDTHS_IN["acm-wide"]


class _Cell(NamedTuple):
    measure: str
    row: Level
    col: Level


def draw(chart: Chart, preset: str | None = None) -> PrintFigure:
    """Without a preset, it is as wide as one of ACM's columns if that is roomy enough, and else as two."""
    with themed():
        grid = _Grid(chart, WIDTHS_IN[preset or "acm"], chart.flipped)
        if not preset and not grid.roomy:
            grid = _Grid(chart, _WIDE_IN, chart.flipped)
        if grid.crowded:
            flipped = _Grid(chart, grid.width_in, flipped=True)
            grid = flipped if flipped.panel_in >= LEAST_IN else grid
        if preset and grid.panel_in < LEAST_IN:
            raise InputError(
                f"preset: {preset} is too narrow for {grid.columns} columns of panels; "
                f"{'' if 'wide' in preset else f'take {preset}-wide, or '}move a key from `col` to `row`"
            )
        return grid.figure()


def _looks(chart: Chart) -> dict[Level, Look]:
    if chart.mark == "tile":
        names = chart.data["winners"].list.first().drop_nulls()
        found: list[Level] = [(name,) for name in names.unique(maintain_order=True)]
    else:
        found = levels(chart.data, chart.hue)
    if chart.hue and chart.hue[0] in ("placement", CONTESTANT):
        usual = looks_of(str(level[0]) for level in found)
    else:
        usual = [
            look(number) if chart.hue else Look("0.15", "." if chart.mark == "scatter" else "o")
            for number in range(len(found))
        ]
    return {key: chart.looks.get(key[0], own) if key else own for key, own in zip(found, usual, strict=True)}


class _Grid:
    """Sizes are estimates, by which labels are wrapped. matplotlib then lays out what there is."""

    def __init__(self, chart: Chart, width: float, flipped: bool) -> None:
        self.chart, self.width_in, self.flipped, self.looks = chart, width, flipped, _looks(chart)
        data, self.tiles = chart.data, chart.mark == "tile"
        self.row = () if self.tiles else chart.row  # the rows of tiles share a panel
        self.categorical = chart.mark in ("point", "bar", "stack", "tile")
        self.data = grouped(data, ["measure", *self.row, *chart.col])
        by_value = chart.mark == "point" and not flipped and len(self.looks) <= FEW
        self.x = Categories(data, chart.x if self.categorical else (), chart.labels, by_value)
        # Down the side, each row of panels lists only its own.
        down = chart.row if self.tiles else chart.x
        by_row = grouped(data, self.row) if flipped or self.tiles else {}
        self.sides = {row: Categories(own, down, chart.labels) for row, own in by_row.items()}
        texts = [text for side in self.sides.values() for text in side.texts]
        longest_in = max(map(width_in, texts), default=0.34)
        self.side_in = min(longest_in, 0.42 * width, max(1, longest_in / 2) if self.tiles else width)
        self.cells = self._arranged()
        self.rows, self.columns = len(self.cells), len(self.cells[0])
        self.own_y = chart.free or (len({cell.measure for cell in self.cells[0]}) > 1 and not flipped)
        taken = (self.side_in + 0.22) * (self.columns if self.own_y else 1)
        taken += (0.9 if flipped else LINE_IN * len(self.row) + 0.05) * bool(self.row)
        self.panel_in = (width - taken) / self.columns - 0.09
        self.heights = [self._height(row[0]) for row in self.cells]

    def _arranged(self) -> list[list[_Cell]]:
        """Measures stand below each other, or side by side if flipped. A lone row or column wraps."""
        chart, wide = self.chart, self.width_in > 1.5 * _COLUMN_IN
        measures = [name for name in chart.scales if name in chart.data["measure"]]
        rows, cols = levels(chart.data, self.row), levels(chart.data, chart.col)
        if self.flipped:
            cells = [[_Cell(name, row, col) for name in measures for col in cols] for row in rows]
        else:
            cells = [[_Cell(name, row, col) for col in cols] for name in measures for row in rows]
        if rows[1:] or (cols[1:] and (measures[1:] or chart.col[1:])):
            return cells
        line = [cell for row in cells for cell in row]
        most = (3 if measures[1:] and not self.flipped else 4) if wide else (1 if measures[1:] else 3)
        most = min(most, 3) if chart.mark == "map" else most
        needed_in = self._needed_in() + 0.5 * chart.free  # for its own ticks
        while most > 1 and needed_in > (self.width_in - self.side_in) / most:
            most -= 1
        across = math.ceil(len(line) / math.ceil(len(line) / most))
        return [line[start : start + across] for start in range(0, len(line), across)]

    def _needed_in(self) -> float:
        """The width that a panel's marks take."""
        if self.flipped or self.x.continuous or not self.categorical:
            return 0.9
        series = 1 if self.chart.hue_on_x else len(self.looks)
        return len(self.x.texts) * (min(1.1, 0.28 * len(self.looks)) if self.tiles else 0.07 * series + 0.06)

    @property
    def roomy(self) -> bool:
        count = len(levels(self.chart.data, self.chart.col)) if self.chart.col or self.row else len(self.data)
        if self.flipped or self.tiles:
            alone = len({(cell.measure, cell.col) for row in self.cells for cell in row}) == 1
            return (
                alone and self.panel_in >= max(1.2, self._needed_in()) and self.side_in < 0.4 * self.width_in
            )
        fits = self.panel_in >= self._needed_in() and not self.x.fitted(self.panel_in)[1]
        return fits and count <= (1 if self.chart.mark == "map" else 2) and len(self.looks) <= FEW

    @property
    def crowded(self) -> bool:
        """Whether the names along x would be tilted, which takes the panels' room."""
        return (
            not self.flipped and self.chart.mark in ("point", "bar") and self.x.fitted(self.panel_in)[1] > 0
        )

    def _height(self, cell: _Cell) -> float:
        if side := self.sides.get(cell.row):
            series = 1 if self.chart.hue_on_x or self.tiles else len(self.looks)
            lines = max(height_in(wrapped(text, self.side_in)) for text in side.texts)
            pitch = max(0.42 if self.tiles else 0.05 + 0.06 * series, lines + 0.02)
            return max(pitch * len(side.texts), height_in(self._title(self.row, cell.row, 0.85)), 0.3)
        if self.chart.mark == "map":
            return self.panel_in
        return max(
            0.85,
            min(
                float(np.clip(0.7 * self.panel_in, 1.05, 1.7 if self.rows < 3 else 1.15)),
                PAGE_IN / self.rows - 0.15,
            ),
        )

    def _title(self, keys: Sequence[str], level: Level, room_in: float) -> str:
        pairs = zip(keys, level, strict=True)
        lines = (setting_label(key, value, self.chart.labels) for key, value in pairs if value is not None)
        return wrapped("\n".join(lines), room_in)

    def figure(self) -> PrintFigure:
        chart = self.chart
        figure = PrintFigure((self.width_in, 1), layout="constrained")
        FigureCanvasAgg(figure)
        figure.data, figure.caption = chart.table, chart.caption
        figure.set_layout_engine("constrained", w_pad=0.035, h_pad=0.035, wspace=0, hspace=0)
        places = figure.add_gridspec(self.rows, self.columns, height_ratios=self.heights)
        self._rulers, self._firsts = dict[Any, Ruler](), dict[Any, Axes]()
        self._legend, extra_in = marks.Legend({}, {}), np.zeros((self.rows, 2))
        if neutral := chart.labels.get("neutral"):
            self._legend.signs[f"{neutral} = 1"] = Line2D([], [], color="0.3", linewidth=0.6)
        for row, cells in enumerate(self.cells):
            for column, cell in enumerate(cells):
                axes = self._panel(figure, places[row, column], cell, self.heights[row])
                extra_in[row] = np.maximum(extra_in[row], self._label(axes, cell, row, column))
        # In the series' own order, whichever the first panel had.
        series, signs = self._legend
        names = [chart.series_label(level) for level in self.looks if level and not self.tiles]
        legend_in = _add_legend(figure, {n: series[n] for n in names if n in series} | series | signs)
        margins_in = extra_in.sum() + 0.08 * self.rows + legend_in + self._name_axes(figure)
        figure.set_figheight(sum(self.heights) + margins_in)
        for text in figure.findobj(Text):
            if "\n" in text.get_text():
                text.set_linespacing(1.15)  # the font's own is loose
        return figure

    def _ruler(self, cell: _Cell, measure: str | None) -> Ruler:
        """Of a measure, or of x. All panels have the same one, unless they are free."""
        chart, key = self.chart, (measure, self.chart.free and cell)
        if key in self._rulers:
            return self._rulers[key]
        data = self.data[cell.measure, *cell.row, *cell.col] if chart.free else chart.data
        if measure is None:
            assert chart.x_scale
            ruler = Ruler(chart.x_scale, chart.mark, data, chart.x, ["x_low", "x_high"])
        else:
            data = data.filter(measure=measure)
            if chart.mark == "stack":
                bars = data.drop_nulls("part").group_by(*{*self.row, *chart.col, *chart.x})
                data = pl.concat([data, bars.agg(pl.sum("mean"))], how="diagonal")
            centres = [chart.y, *marks.BESIDE, *(() if self.categorical or chart.x_scale else chart.x)]
            ends = ["low", "high", "accepted_low", "accepted_high"]
            ruler = Ruler(chart.scales[measure], chart.mark, data, centres, ends)
        return self._rulers.setdefault(key, ruler)

    def _axes(self, figure: PrintFigure, place: Any, x: Any, y: Any, height: float) -> Axes:
        """Panels with the same Ruler or Categories share that axis. A map has its own."""
        shared: dict[Which, Any] = {} if self.chart.mark == "map" else {"x": x, "y": y}
        firsts = {f"share{which}": self._firsts.get((own, which)) for which, own in shared.items()}
        axes, marked = figure.add_subplot(place, **firsts), self.chart.moments
        headroom = 0.25 * (marked is not None and marked.height > 0)
        for which, own in shared.items():
            first = self._firsts.setdefault((own, which), axes) is axes
            if isinstance(own, Ruler):
                if first:
                    own.apply(axes, which, *((self.panel_in, 0) if which == "x" else (height, headroom)))
                own.decorate(axes, which)
            else:
                own.along_x(axes, self.panel_in) if which == "x" else own.along_y(axes, self.side_in)
        return axes

    def _panel(self, figure: PrintFigure, place: Any, cell: _Cell, height: float) -> Axes:
        chart, side = self.chart, self.sides.get(cell.row)
        across = side if self.tiles else self._ruler(cell, cell.measure)
        along = side if self.flipped else self.x if self.categorical else across
        along = self._ruler(cell, None) if chart.x_scale else along
        x, y = (across, along) if self.flipped else (along, across)
        axes = self._axes(figure, place, x, y, height)
        panel = marks.Panel(chart, axes, self.panel_in, self.flipped, along, across, self.looks, self._legend)
        data = self.data.get((cell.measure, *cell.row, *cell.col))
        if data is not None:
            marks.MARKS[chart.mark](panel, data)
        if data is None or not (self.tiles or data[chart.y].count()):
            said = "No runs" if data is None else "No value"
            axes.text(0.5, 0.5, said, transform=axes.transAxes, ha="center", va="center", color="0.4")
        at = dict(zip(["measure", *self.row, *chart.col], (cell.measure, *cell.row, *cell.col), strict=True))
        for rows, add in (chart.guides, marks.guides), (chart.moments, marks.moments):
            if rows is not None:
                add(panel, rows.filter(True, *(pl.col(k).eq_missing(v) for k, v in at.items() if k in rows)))
        if chart.mark == "map":
            axes.set_aspect("equal", adjustable="datalim")
        if self.tiles:
            axes.spines[:].set_visible(False)
            axes.tick_params(length=0)
        return axes

    def _label(self, axes: Axes, cell: _Cell, row: int, column: int) -> tuple[float, float]:
        """Only where no neighbour says the same. Gives the room that this takes above and below it."""
        chart, scale = self.chart, self.chart.scales[cell.measure]
        above, below = (
            self.cells[n][column : column + 1] if 0 <= n < self.rows else [] for n in (row - 1, row + 1)
        )
        own_x = self.flipped or (not self.categorical and not chart.x_scale)
        bottom = not below or (own_x and below[0].measure != cell.measure) or chart.free
        left = column == 0 or self.own_y
        axes.tick_params(labelbottom=bottom, labelleft=left)
        repeated = above and above[0].col == cell.col
        axes.set_title(title := "" if repeated else self._title(chart.col, cell.col, self.panel_in))
        if self.row and column == self.columns - 1:
            beside = self._title(self.row, cell.row, 0.85 if self.flipped else self.heights[row])
            style: Any = {"va": "center", "rotation": 0 if self.flipped else -90}
            axes.annotate(beside, (1, 0.5), (4, 0), "axes fraction", "offset points", **style)
        if len(chart.scales) > 1 and self.flipped and bottom:
            axes.set_xlabel(wrapped(scale.label, self.panel_in))
        if len(chart.scales) > 1 and not self.flipped and left:
            axes.set_ylabel(wrapped(scale.label, self.heights[row] + 0.05))
        for axis in (axis for axis in (axes.xaxis, axes.yaxis) if not axis.get_label_text()):
            if self.rows * self.columns > 1:
                axis.set_label_coords(0.5, 0.5)  # or each drawing measures its ticks, to place an empty label
        texts, angle = self.x.fitted(self.panel_in) if not self.flipped else ([], 0)
        sine, cosine = math.sin(math.radians(angle)), math.cos(math.radians(angle))
        ticks_in = max([LINE_IN, *(sine * width_in(text) + cosine * height_in(text) for text in texts)])
        return height_in(title), bottom * (ticks_in + height_in(axes.get_xlabel()) + 0.05)

    def _name_axes(self, figure: PrintFigure) -> float:
        """Once for all panels. Gives the room that this takes below them."""
        chart, (scale, *others) = self.chart, self.chart.scales.values()
        measure = "" if others else scale.label
        x = chart.x_scale.label if chart.x_scale else self._keys_label(chart.x)
        x, y = (measure, x) if self.flipped else (x, measure)
        if self.tiles:
            x, y = "\n".join(filter(None, [x, measure])), self._keys_label(chart.row, down=True)
        elif self.flipped:
            y = self._keys_label(chart.x, down=True)
        single, tall_in = self.rows * self.columns == 1, sum(self.heights) + 0.1 * self.rows
        x, y = wrapped(x, self.panel_in if single else self.width_in - 0.1), wrapped(y, max(tall_in, 0.7))
        if single:
            figure.axes[0].set(xlabel=x, ylabel=y)
        if x and not single:
            figure.supxlabel(x)
        if y and not single:
            figure.supylabel(y, multialignment="center")
        return height_in(x) + 0.07

    def _keys_label(self, keys: Sequence[str], down: bool = False) -> str:
        """Names down the side speak for themselves."""
        if down and all(self.chart.data[key].dtype == pl.String or key == RANK for key in keys):
            return ""
        return " / ".join(self.chart.labels.get(key) or key_label(key) for key in keys)


def _add_legend(figure: PrintFigure, entries: dict[str, Any]) -> float:
    """In as few rows as fit. Gives their height."""
    if not entries:
        return 0
    room, handle_in = figure.get_figwidth() - 0.1, 3.4 * FONT_PT / 72  # a handle, and the gaps around it
    texts = [wrapped(text, room - handle_in) for text in entries]
    for rows in range(1, len(texts) + 1):
        columns = np.array_split(np.array(texts, object), math.ceil(len(texts) / rows))
        if sum(handle_in + max(map(width_in, column)) for column in columns) - 0.13 <= room:
            break
    figure.legend(entries.values(), texts, loc="outside upper center", ncols=len(columns), handlelength=1.8)
    return max(sum(height_in(text) + 0.01 for text in column) for column in columns) + 0.06
