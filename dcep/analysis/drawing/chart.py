"""A figure as data: a table, and which of its columns go where. Everything that is drawn is one of these."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import polars as pl

from dcep.analysis.drawing.looks import Look
from dcep.analysis.names import setting_label
from dcep.analysis.verdicts import ROUNDING

NOT_SIGNIFICANT = {"hollow": "not significant"}
LOG_SPAN = 30  # values further apart than this factor get a logarithmic axis

Mark = Literal["point", "bar", "stack", "steps", "band", "scatter", "map", "tile"]
Level = tuple[Any, ...]  # the values of some keys


class Scale(NamedTuple):
    """The axis of one measure."""

    label: str
    lower: float = 0
    upper: float = math.inf  # with both bounds, the axis spans them
    log: bool | None = None  # None leaves it to the values
    neutral: float | None = None  # a comparison's line of no effect

    @property
    def bounded(self) -> bool:
        return math.isfinite(self.upper - self.lower)

    def is_log(self, values: Sequence[float]) -> bool:
        positive = [value for value in values if value > 0]
        if not positive or min(values) < 0:
            return False
        if self.log is None:
            span = 4 if self.neutral else LOG_SPAN
            return not self.bounded and self.neutral != 0 and max(positive) > span * min(positive)
        return self.log


@dataclass(frozen=True)
class Chart:
    """`data` has the keys, a `measure`, the column `y` and mostly its `low` and `high`.

    It may also have: `underdelivers`, which is crossed; `hollow`; `ringed`; `published` or `asked`, which are
    dashes; `accepted_low` and `accepted_high`, a band; `x_low` and `x_high`; and in a stack, `part`.
    """

    mark: Mark
    data: pl.DataFrame
    scales: Mapping[str, Scale]  # by the values of `measure`, each of which has panels of its own
    x: Sequence[str]
    hue: Sequence[str] = ()
    row: Sequence[str] = ()
    col: Sequence[str] = ()
    caption: str = ""
    y: str = "mean"
    x_scale: Scale | None = None  # if x is measured, and no key
    flipped: bool = False  # x runs down the side
    free: bool = False  # each panel has axes of its own
    labels: Mapping[str, str] = field(default_factory=dict)  # of keys, values and columns, for the usual ones
    looks: Mapping[Any, Look] = field(default_factory=dict)  # of series or parts, likewise
    guides: pl.DataFrame | None = None  # lines and areas: the panel's keys, `path`, `x`, `y` and `filled`
    moments: pl.DataFrame | None = None  # marked along x: the keys, `moment` and the column x
    csv: pl.DataFrame | None = None  # if it is not `data`

    @property
    def hue_on_x(self) -> bool:
        """Whether the axis names the series, which then need neither a legend nor room beside each other."""
        return {*self.hue} <= {*self.x}

    def series_label(self, level: Level) -> str:
        pairs = [(key, value) for key, value in zip(self.hue, level, strict=True) if value is not None]
        return " / ".join(setting_label(*pair, self.labels) for pair in pairs or [(self.hue[0], None)])

    @property
    def table(self) -> pl.DataFrame:
        """What is written beside the figure."""
        return self.data.drop("hollow", "ringed", strict=False) if self.csv is None else self.csv


def not_significant(neutral: pl.Expr) -> pl.Expr:
    """For the column `hollow`: whether an interval holds the value of no effect."""
    return ~((pl.col("low") > neutral + ROUNDING) | (pl.col("high") < neutral - ROUNDING)).fill_null(False)


def on_front(x: pl.Expr, y: pl.Expr, competes: pl.Expr, panels: Sequence[str]) -> pl.Expr:
    """Whether no other point that competes in its panel has less of one, and no more of the other."""
    x, y = (pl.when(competes & x.is_not_null() & y.is_not_null()).then(each) for each in (x, y))
    least = (one == one.cum_min().over(panels, order_by=[other, one]) for one, other in ((x, y), (y, x)))
    return pl.all_horizontal(least).fill_null(False)


def front_line(data: pl.DataFrame, panels: Sequence[str]) -> pl.DataFrame:
    """`guides` through the points that are `on_front`."""
    front = data.filter("on_front").sort("x_mean")
    return front.select("measure", *dict.fromkeys(panels), path=0, x="x_mean", y="mean", filled=False)


def levels(data: pl.DataFrame, keys: Sequence[str]) -> list[Level]:
    """The combinations that occur: numbers ascending, and anything else as it first appears."""
    if not keys:
        return [()]
    columns = [data[key].unique(maintain_order=True) for key in keys]
    orders = [
        {
            value: rank
            for rank, value in enumerate(own.sort(nulls_last=True) if own.dtype.is_numeric() else own)
        }
        for own in columns
    ]
    distinct = data.select(*dict.fromkeys(keys)).unique()
    found = zip(*(distinct[key] for key in keys), strict=True)
    return sorted(found, key=lambda level: [order[value] for order, value in zip(orders, level, strict=True)])


def grouped(data: pl.DataFrame, keys: Sequence[str]) -> dict[Level, pl.DataFrame]:
    """In the order of `levels`. A key may be named twice."""
    unique = list(dict.fromkeys(keys))
    parts = data.partition_by(unique, as_dict=True) if unique else {(): data}
    return {level: parts[tuple(level[keys.index(key)] for key in unique)] for level in levels(data, keys)}
