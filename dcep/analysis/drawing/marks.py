"""What goes into one panel: points, bars, curves or tiles, with their intervals and signs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, ScaledTranslation

from dcep.analysis import shortfall
from dcep.analysis.drawing.chart import Chart, Level, grouped
from dcep.analysis.drawing.looks import Look
from dcep.analysis.drawing.rulers import Categories, Ruler
from dcep.analysis.drawing.style import FONT_PT, width_in, wrapped
from dcep.analysis.names import value_label
from dcep.analysis.wording import counted

Style = dict[str, Any]

TILE_PT = 7.5


class Legend(NamedTuple):
    """Gathers what the panels drew, by label."""

    series: dict[str, Artist | tuple[Artist, ...]]
    signs: dict[str, Artist]


_SIGNS: dict[str, Style] = {  # over the marker of a row in which that column is true
    shortfall.COLUMN: {"marker": "x", "markersize": 6, "markeredgewidth": 0.5},
    "ringed": {"marker": "o", "markersize": 9, "fillstyle": "none", "markeredgewidth": 0.5},
}
_INK = {"color": "black", "linestyle": ""}
_HOLLOW = {"marker": "o", "markersize": 4, "fillstyle": "none"}
_ARROW = Path([(-0.55, -1), (0, 0), (0.55, -1), (0, 0), (0, -1)])  # open, unlike any marker
_MOMENTS = {"migration": ("v", 0.97), "reconfiguration": ("d", 0.91), "fault": ("1", 0.86)}
_SAID = {shortfall.COLUMN: f"Delivers < {100 * shortfall.ENOUGH:g} % of best", "beyond": "Interval goes on"}
BESIDE = ("published", "asked")  # columns that are drawn as dashes


def marker(look: Look, size: float = 4.6) -> Style:
    shape = {"marker": look.marker, "markersize": size * look.scale, "fillstyle": look.fill}
    shape["markeredgewidth"] = 0.25 if look.fill == "full" else 0.5  # a thick edge rounds every shape
    return {"color": look.colour, "markerfacecoloralt": "white", "linestyle": "", **shape}


def line(look: Look) -> Style:
    return marker(look, 4.2) | {"linestyle": (0, look.dashes) if look.dashes else "-"}


def tint(colour: str, strength: float) -> tuple[float, ...]:
    return tuple(1 - strength * (1 - part) for part in to_rgb(colour))


def fill(look: Look, strength: float) -> Style:
    edge = "0.2" if sum(tint(look.colour, strength)) > 1.2 else "white"
    return {
        "facecolor": tint(look.colour, strength),
        "hatch": look.hatch,
        "edgecolor": edge,
        "linewidth": 0.4,
    }


def _column(data: pl.DataFrame, name: str) -> np.ndarray:
    return data[name].cast(pl.Float64).to_numpy() if name in data else np.full(data.height, np.nan)


@dataclass
class Panel:
    chart: Chart
    axes: Axes
    width_in: float
    flipped: bool
    along: Any  # the Categories or the Ruler of x
    across: Any  # the Ruler of the measure; of tiles, the Categories of their rows
    looks: Mapping[Level, Look]  # of all the figure's series
    legend: Legend

    def plot(self, along: Any, across: Any, /, **style: Any) -> None:
        self.axes.add_line(Line2D(*(along, across)[:: -1 if self.flipped else 1], **style))

    def explain(self, name: str, **style: Any) -> None:
        said = self.chart.labels.get(name) or _SAID.get(name, name)
        self.legend.signs.setdefault(said[:1].upper() + said[1:], Line2D([], [], linestyle="none", **style))

    def each(self, data: pl.DataFrame) -> list[tuple[int, Level, Look, pl.DataFrame]]:
        found = grouped(data, self.chart.hue)
        return [
            (n, key, look, found[key]) for n, (key, look) in enumerate(self.looks.items()) if key in found
        ]

    def name(self, level: Level, *handles: Artist) -> None:
        if any(value is not None for value in level) and not self.chart.hue_on_x:
            self.legend.series.setdefault(self.chart.series_label(level), handles)

    def intervals(self, at: np.ndarray, ends: Any, ruler: Ruler, turned: bool = False, **style: Any) -> None:
        """One that passes the end of its axis has an arrowhead there."""
        order, lying = -1 if turned else 1, turned != self.flipped
        shown = np.clip(ends, ruler.low, ruler.high)
        gaps = np.full(len(at), np.nan)
        path = np.column_stack([at, at, gaps]).ravel(), np.column_stack([*shown, gaps]).ravel()
        self.plot(*path[::order], linewidth=0.6, marker="|" if lying else "_", markersize=2, **style)
        for beyond, end, head in (ends[0] < ruler.low, ruler.low, 0), (ends[1] > ruler.high, ruler.high, 1):
            if beyond.any():
                shape = _ARROW.transformed(Affine2D().rotate_deg(180 * (1 - head) - 90 * lying))
                arrow = {"marker": shape, "fillstyle": "none", "markersize": 7, "clip_on": False}
                self.plot(*(at[beyond], np.full(beyond.sum(), end))[::order], linestyle="", **arrow, **style)
                self.explain("beyond", color="0.2", **arrow)

    def estimates(self, data: pl.DataFrame, at: np.ndarray, look: Look, ink: str = "", **style: Any) -> None:
        """Markers with their intervals, and the signs on them."""
        values, ends = _column(data, self.chart.y), [_column(data, name) for name in ("low", "high")]
        self.intervals(at, ends, self.across, color=ink or look.colour, **style)
        self.plot(at, values, **marker(look), markeredgecolor=ink or None, zorder=3, **style)
        hollow = marker(look) | {"markerfacecolor": "white", "markeredgewidth": 0.6}
        for name, sign in ({"hollow": hollow} | _SIGNS).items():
            if (own := (_column(data, name) == 1) & np.isfinite(values)).any():
                self.plot(at[own], values[own], **_INK | sign, zorder=4, **style)
                self.explain(name, color="black", **_SIGNS.get(name, _HOLLOW))
        for name in (name for name in BESIDE if name in data):
            dash = {"marker": "|" if self.flipped else "_", "markersize": 6, "markeredgewidth": 1.2}
            self.plot(at, _column(data, name), linestyle="", color=look.colour, zorder=5, **dash, **style)
            self.explain(name, color="black", **dash)

    def shifts(self) -> tuple[np.ndarray, float]:
        """Of each series within a category, and the room that it has."""
        count = 1 if self.chart.hue_on_x else len(self.looks)
        pitch = 0.8 / max(count, 1.3 if self.chart.mark == "bar" else 3)
        return (np.arange(len(self.looks)) - (count - 1) / 2) * pitch * (count > 1), pitch


def points(panel: Panel, data: pl.DataFrame) -> None:
    """Joined if x is a number. The series are then set apart on the paper only, so that x stays true."""
    along: Categories = panel.along
    shifts, _ = panel.shifts()
    for number, level, look, own in panel.each(data):
        own = own[np.argsort(along.of(own))]
        at, style = along.of(own) + shifts[number] * (not along.continuous), Style()
        if along.continuous:
            shift_in = shifts[number] * min(0.14, panel.width_in / max(9, 2 * len(along.places)))
            apart = ScaledTranslation(shift_in, 0, panel.axes.figure.dpi_scale_trans)
            style = {"transform": panel.axes.transData + apart}
            panel.plot(at, _column(own, "mean"), **line(look) | {"marker": ""}, **style)
        if "accepted_low" in own:
            low, high = (_column(own, f"accepted_{end}") for end in ("low", "high"))
            _bars(panel, at, low, high.clip(max=panel.across.high) - low, 0.45, {"color": "0.8"})
            panel.legend.signs["Tolerance"] = Patch(color="0.8")
        panel.estimates(own, at, look, **style)
        panel.name(level, Line2D([], [], **(line if along.continuous else marker)(look)))


def bars(panel: Panel, data: pl.DataFrame) -> None:
    shifts, pitch = panel.shifts()
    for number, level, look, own in panel.each(data.drop_nulls("mean")):
        at = panel.along.of(own) + shifts[number]
        _bars(panel, at, np.zeros(len(at)), _column(own, "mean"), 0.9 * pitch, fill(look, 0.55))
        panel.estimates(own, at, look, ink="0.1")
        panel.name(level, Patch(**fill(look, 0.55)), Line2D([], [], **marker(look)))


def _bars(panel: Panel, at: Any, starts: Any, lengths: Any, width: float, style: Style) -> None:
    order = -1 if panel.flipped else 1
    for place, start, length in zip(at, starts, lengths, strict=True):
        x, y = (place - width / 2, start)[::order]
        panel.axes.add_artist(Rectangle((x, y), *(width, length)[::order], in_layout=False, **style))


def stacks(panel: Panel, data: pl.DataFrame) -> None:
    """A row without a `part` is the total."""
    tops = np.zeros(len(panel.along.places))
    for part, look in panel.chart.looks.items():
        own = data.filter(pl.col("mean") > 0, part=part)
        at, lengths = panel.along.of(own).astype(int), _column(own, "mean")
        _bars(panel, at, tops[at], lengths, 0.75, fill(look, 1))
        tops[at] += lengths
        panel.legend.series.setdefault(part, Patch(**fill(look, 1)))
    if "low" in data:
        for _, _, look, own in panel.each(data.filter(pl.col("part").is_null())):
            panel.estimates(own, panel.along.of(own), look, ink="0.1")


def curves(panel: Panel, data: pl.DataFrame) -> None:
    """Steps up from 0, or a line in its band. Markers stand now and then, and where a value is alone."""
    chart = panel.chart
    for number, level, look, own in panel.each(data):
        x, y, style = _column(own, chart.x[0]), _column(own, chart.y), line(look)
        turn = (number + 0.5) / len(panel.looks)
        if chart.mark == "steps":
            x, y = np.r_[x[0], x], np.r_[0, y]
            marked = np.searchsorted(y, (np.arange(4) + turn) / 4).clip(max=len(y) - 1)
            if own[shortfall.COLUMN].any():
                panel.plot(x[-1:], y[-1:], color="black", zorder=4, **_SIGNS[shortfall.COLUMN])
                panel.explain(shortfall.COLUMN, color="black", **_SIGNS[shortfall.COLUMN])
        else:
            known = np.r_[False, np.isfinite(y), False]
            alone = ~(known[:-2] | known[2:])  # where a band has no width
            marked = np.flatnonzero(alone | (np.arange(len(y)) % 8 == int(8 * turn)))
            ends = np.array([_column(own, end) for end in ("low", "high")])
            low, high = ends.clip(panel.across.low, panel.across.high)
            panel.axes.fill_between(x, low, high, color=look.colour, alpha=0.15, linewidth=0)
            panel.intervals(x[alone], ends[:, alone], panel.across, color=look.colour)
        panel.plot(
            x,
            y,
            drawstyle="steps-post" if chart.mark == "steps" else "default",
            markevery=list(marked),
            **style,
        )
        panel.name(level, Line2D([], [], **style))


def moments(panel: Panel, data: pl.DataFrame) -> None:
    """In their series' colours, with a line down where they are few."""
    for number, _, look, own in panel.each(data):
        for (name,), rows in grouped(own, ["moment"]).items():
            at, (shape, height) = np.unique(_column(rows, panel.chart.x[0])), _MOMENTS[name]
            sign, edge = (
                {"marker": shape, "markersize": 4.5, "fillstyle": "none"},
                panel.axes.get_xaxis_transform(),
            )
            height -= 0.05 * number / len(panel.looks)  # or one series would hide the others
            panel.plot(at, np.full(len(at), height), color=look.colour, linestyle="", transform=edge, **sign)
            if data.height <= 12:
                panel.axes.vlines(at, 0, height, look.colour, ":", linewidth=0.5, transform=edge)
            panel.explain(name, color="0.2", **sign)


def scatter(panel: Panel, data: pl.DataFrame) -> None:
    for _, level, look, own in panel.each(data):
        x, y = _column(own, panel.chart.x[0]), _column(own, panel.chart.y)
        if panel.chart.mark == "map":
            panel.axes.plot(x, y, **marker(look), zorder=3)
        else:
            ends = [_column(own, f"x_{end}") for end in ("low", "high")]
            panel.intervals(y, ends, panel.along, turned=True, color=look.colour)
            panel.estimates(own, x, look)
        panel.name(level, Line2D([], [], **marker(look)))


def guides(panel: Panel, data: pl.DataFrame) -> None:
    for own in data.partition_by("path"):
        x, y = _column(own, "x"), _column(own, "y")
        if own["filled"][0]:
            panel.axes.fill(x, y, facecolor=("#E69F00", 0.18), edgecolor="#E69F00", linewidth=0.6)
        else:
            panel.axes.plot(x, y, color="0.5", linewidth=0.7, zorder=1)


def tiles(panel: Panel, data: pl.DataFrame) -> None:
    """The winner's name, or its marker where names do not fit; and below that, who ties."""
    labels, room = panel.chart.labels, (panel.width_in / len(panel.along.places) - 0.06) * FONT_PT / TILE_PT
    names = {name: wrapped(value_label(name, labels), room, break_words=False) for (name,) in panel.looks}
    named = all(width_in(text) <= room and text.count("\n") < 2 for text in names.values())
    text: Style = {"ha": "center", "va": "center", "in_layout": False, "size": TILE_PT}
    for x, y, tile in zip(panel.along.of(data), panel.across.of(data), data.rows(named=True), strict=True):
        strong, (winner, *tied) = tile["outcome"] == "significant", (tile["winners"] or [None]) + tile["tied"]
        colour = tint(panel.looks[winner,].colour, 0.45 if strong else 0.1) if winner else "white"
        edge: Style = {"edgecolor": "0.1" if strong else "0.8", "linewidth": 0.6, "in_layout": False}
        panel.axes.add_artist(Rectangle((x - 0.48, y - 0.46), 0.96, 0.92, facecolor=colour, **edge))
        if not winner:
            panel.axes.text(x, y, "Nobody" if room > 0.45 else "–", color="0.35", **text)
            continue
        if named:
            panel.axes.text(x, y - 0.14 * bool(tied), names[winner], **text)
        else:
            style = marker(panel.looks[winner,], 6.5) | Style(markeredgecolor="black", markeredgewidth=0.5)
            panel.plot([x], [y - 0.14 * bool(tied)], **style)
            panel.legend.series.setdefault(value_label(winner, labels), Line2D([], [], **style))
        if tied:
            listed = ", ".join(value_label(name, labels) for name in tied)
            ties = f"≈ {listed}", f"≈ {counted(len(tied), 'other')}"
            shown = next((each for each in ties if width_in(each) <= room), f"≈{len(tied)}")
            panel.axes.text(x, y + 0.28, shown, color="0.25", style="italic", **text)
        said = "Significant" if strong else "Not significant (≈ ties)"
        panel.legend.signs[said] = Patch(facecolor="0.7" if strong else "0.95", **edge)


MARKS: dict[str, Callable[[Panel, pl.DataFrame], None]] = {
    "point": points,
    "bar": bars,
    "stack": stacks,
    **dict.fromkeys(("steps", "band"), curves),
    **dict.fromkeys(("scatter", "map"), scatter),
    "tile": tiles,
}
