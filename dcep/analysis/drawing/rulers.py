"""The two sorts of axis: of what was measured, and of the values of keys."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, FuncFormatter, MaxNLocator, NullLocator

from dcep.analysis.drawing.chart import LOG_SPAN, Level, Mark, Scale, levels
from dcep.analysis.drawing.style import LINE_IN, height_in, width_in, wrapped
from dcep.analysis.names import value_label

Which = Literal["x", "y"]
RANK = "rank"  # a key that numbers the one after it

_PLAIN = FuncFormatter(lambda value, _: f"{value + 0:.6g}".replace("-", "−"))
_PREFIXED = FuncFormatter(lambda value, _: (EngFormatter(sep="") if abs(value) >= 1000 else _PLAIN)(value))
# How far an axis follows an interval beyond the means, lest one of them squeeze all the others.
_REACH, _LOG_REACH = 8, 100


def _finite(data: pl.DataFrame, names: Sequence[str]) -> list[float]:
    columns = (data[name].cast(pl.Float64) for name in names if name in data)
    return [value for column in columns for value in column.filter(column.is_finite()).unique().to_list()]


class Ruler:
    """One for all panels of a measure. If a logarithmic one must show 0, it is broken above that."""

    def __init__(
        self, scale: Scale, mark: Mark, data: pl.DataFrame, centres: Sequence[str], ends: Sequence[str]
    ) -> None:
        from_0 = mark in ("bar", "stack")
        self.scale, means, extremes = scale, _finite(data, centres), _finite(data, ends)
        self.broken_at = 0.0
        self.log = scale.is_log(means) and (bool(scale.log) or not from_0)
        means += [] if scale.neutral is None else [scale.neutral]
        if self.log:
            positive = [value for value in means if value > 0]
            floor, ceiling = min(positive) / _LOG_REACH, max(positive) * _LOG_REACH
            within = [value for value in means + extremes if floor <= value <= ceiling]
            margin = max(max(within) / min(within), 2) ** 0.06
            self.low, self.high = min(within) / margin, max(within) * margin
            if from_0 or min(means + extremes) < floor:
                self.broken_at = max(self.low, min(positive) / 10)
                self.low = 0 if from_0 else -0.3 * self.broken_at
            return
        # With 0 in view, a scatter's points would huddle in a corner.
        with_0 = from_0 or not means or (mark != "scatter" and scale.neutral is None)
        means += [scale.lower, scale.upper] if scale.bounded else [0] * with_0
        usual = np.median([abs(end - means[0]) for end in extremes] or 0)  # lest every interval run off
        reach = max(_REACH * (max(means) - min(means)), 3 * usual) or math.inf
        floor, ceiling = min(means) - reach, max(means) + reach
        within = [value for value in means + extremes if floor <= value <= ceiling]
        low, high = min(within), max(within)
        margin = 0.05 * ((high - low) or 1)
        self.low = low - margin * (low < 0 or not from_0)
        self.high = high + margin if high > low else high + 1

    def apply(self, axes: Axes, which: Which, length_in: float, headroom: float = 0) -> None:
        axis = getattr(axes, f"{which}axis")
        steps = int(np.clip(length_in / (0.24 if which == "y" else 0.4), 2, 6))
        formatter = _PREFIXED if max(self.high, -self.low) > 10_000 else _PLAIN
        set_scale, least = getattr(axes, f"set_{which}scale"), self.broken_at or self.low
        if self.broken_at:
            set_scale("symlog", linthresh=least, linscale=0.14 * math.log10(self.high / least))
        elif self.log:
            set_scale("log")
        high, low = self.high, self.low
        top = high * (high / least) ** headroom if self.log else high + headroom * (high - low)
        axes.set(**{f"{which}lim": (low, top)})
        if self.log:
            zero = [0] * bool(self.broken_at)
            axis.set_ticks(zero + _log_ticks(least, high, steps + 1 - len(zero)))
        elif self.scale.bounded:
            axis.set_ticks(np.linspace(self.scale.lower, self.scale.upper, {2: 3, 3: 3, 4: 5}.get(steps, 6)))
        else:
            ticks = MaxNLocator(steps + 1, steps=[1, 2, 5, 10]).tick_values(self.low, self.high)
            widest = max(width_in(formatter(tick)) for tick in ticks) + 0.08
            most = min(steps + 1, max(2, int(length_in / widest))) if which == "x" else steps + 1
            axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(formatter)
        axis.set_minor_locator(NullLocator())

    def decorate(self, axes: Axes, which: Which) -> None:
        axes.grid(axis=which)
        if self.scale.neutral is not None:
            (axes.axhline if which == "y" else axes.axvline)(
                self.scale.neutral, color="0.3", lw=0.6, zorder=1
            )
        if self.broken_at:
            x, y = (0, self.broken_at / 2)[:: 1 if which == "y" else -1]
            style: Any = {"ha": "center", "va": "center", "rotation": 90 * (which == "x"), "in_layout": False}
            gap = {"facecolor": "white", "linewidth": 0, "boxstyle": "square,pad=-0.3"}
            axes.text(x, y, "≈", transform=getattr(axes, f"get_{which}axis_transform")(), bbox=gap, **style)


def _log_ticks(low: float, high: float, most: int) -> list[float]:
    """The densest round ones that fit."""
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    patterns = [(1, (1, 2, 5)), (1, (1, 3)), *((stride, (1,)) for stride in range(1, len(decades) + 1))]
    for stride, digits in patterns:
        ticks = [digit * 10.0**power for power in decades if power % stride == 0 for digit in digits]
        if len(ticks := [tick for tick in ticks if low <= tick <= high]) <= most:
            break
    if high < 8 * low and len(ticks) < 3:
        return [
            tick
            for tick in MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(low, high)
            if low <= tick <= high
        ]
    return ticks


class Categories:
    """Numbers may stand at their value. Anything else, infinity too, stands side by side."""

    def __init__(
        self, data: pl.DataFrame, keys: Sequence[str], labels: Mapping[str, str], by_value: bool = False
    ) -> None:
        self.keys, found = keys, levels(data, keys)
        self.numeric = len(keys) == 1 and data[keys[0]].dtype.is_numeric() and len(found) > 1
        self.continuous = (
            by_value
            and self.numeric
            and all(value is not None and math.isfinite(value) for (value,) in found)
        )
        self.places = {level: level[0] if self.continuous else place for place, level in enumerate(found)}
        self.texts = [self._text(level, labels) for level in found]
        if self.numeric and any("," in text for text in self.texts):  # 8,000 beside 10,000
            self.texts = [re.sub(r"^(\d)(\d{3})$", r"\1,\2", text) for text in self.texts]

    def _text(self, level: Level, labels: Mapping[str, str]) -> str:
        known = (value_label(value, labels) for value in level if value is not None or len(level) == 1)
        return (". " if RANK in self.keys else " / ").join(known)

    def of(self, data: pl.DataFrame) -> np.ndarray:
        rows = data.select(self.keys).rows() if self.keys else [()] * data.height
        return np.array([self.places[level] for level in rows], float)

    def fitted(self, length_in: float) -> tuple[list[str], int]:
        """The labels along a horizontal axis, and their angle."""
        slot = length_in / len(self.texts)
        if self.numeric and not self.continuous and len(self.texts) > 12:  # only every so many
            step = math.ceil((max(map(width_in, self.texts)) + 0.06) / slot)
            return [text * (place % step == 0) for place, text in enumerate(self.texts)], 0
        upright = [wrapped(text, slot - 0.04, break_words=False) for text in self.texts]
        if self.continuous or all(width_in(text) < slot - 0.03 and height_in(text) < 0.6 for text in upright):
            return self.texts if self.continuous else upright, 0
        angle = 40 if slot > 1.6 * LINE_IN else 90
        lines = int(slot * math.sin(math.radians(angle)) / LINE_IN)
        halved = [wrapped(text, max(0.75, 0.62 * width_in(text))) for text in self.texts]
        return halved if max(map(height_in, halved)) <= lines * LINE_IN else self.texts, angle

    def along_x(self, axes: Axes, length_in: float) -> None:
        (texts, angle), places = self.fitted(length_in), list(self.places.values())
        if not self.continuous:
            axes.set_xlim(-0.5, len(places) - 0.5)
            style: Any = {"rotation": angle} | (
                {"ha": "right", "rotation_mode": "anchor"} if angle == 40 else {}
            )
            axes.set_xticks(places, texts, **style)
            return
        log = places[0] > 0 and places[-1] > max(LOG_SPAN * places[0], 4 * places[len(places) // 2])
        spots = np.log(places) if log else np.array(places, float)
        span = spots[-1] - spots[0]
        limits = spots[[0, -1]] + np.array([-span, span]) * (0.22 if len(places) == 2 else 0.1)
        axes.set(xscale="log" if log else "linear", xlim=np.exp(limits) if log else limits)
        axes.xaxis.set_minor_locator(NullLocator())
        right = -math.inf
        for index, centre in enumerate(length_in * (spots - limits[0]) / (limits[1] - limits[0])):
            if centre - (half := width_in(texts[index]) / 2) < right + 0.04:
                texts = [*texts[:index], "", *texts[index + 1 :]]  # it would touch the one before
            else:
                right = centre + half
        axes.set_xticks(places, texts)

    def along_y(self, axes: Axes, room_in: float) -> None:
        axes.set_ylim(len(self.texts) - 0.5, -0.5)
        axes.set_yticks(range(len(self.texts)), [wrapped(text, room_in) for text in self.texts])
