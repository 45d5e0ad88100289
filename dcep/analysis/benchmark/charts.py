"""A benchmark's tables as charts: its leaderboards, tradeoffs and paired ratios."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from dcep.analysis.benchmark.contests import Field
from dcep.analysis.benchmark.leaderboard import COMMON_DELAY, DELAY, LEAD, RATIO
from dcep.analysis.drawing.chart import NOT_SIGNIFICANT, Chart, Scale, front_line, not_significant
from dcep.analysis.drawing.looks import Look
from dcep.analysis.measures import AIR, DELIVERY, MEASURES
from dcep.analysis.names import number, value_label
from dcep.analysis.oracles import MARK
from dcep.analysis.spec import MARGIN

RATIOS = {
    "overhead_bytes": Scale("Overhead ratio", log=True, neutral=1),
    DELIVERY: Scale("Delivery difference", neutral=0),
    "delay_mean_s": Scale("Delay ratio", log=True, neutral=1),
    AIR: Scale("Ratio on the air", log=True, neutral=1),
}

_OTHERS = "Other contestants"
_COMPARED = {
    RATIO: RATIOS["overhead_bytes"],
    LEAD: RATIOS[DELIVERY],
    DELAY: Scale("Delay difference (s)", neutral=0),
    COMMON_DELAY: Scale("Delay difference on common events (s)", neutral=0),
}


def _neutral(scales: Mapping[str, Scale]) -> pl.Expr:
    return pl.col("measure").replace_strict({name: float(own.neutral or 0) for name, own in scales.items()})


def _forest(
    data: pl.DataFrame, scales: Mapping[str, Scale], labels: Mapping[str, str], caption: str, **more: Any
) -> Chart:
    """Where all deliver about the same, a panel of that would show nothing but wide intervals around 0."""
    shown = data.filter(pl.col("measure").is_in(list(scales)))
    exact = pl.col("low").is_null() & (pl.col("mean") == _neutral(scales))  # as the reference is
    shown = shown.with_columns(hollow=pl.when(~exact).then(not_significant(_neutral(scales))))
    leads = shown.filter(pl.col("measure").is_in([DELIVERY, LEAD]))
    if leads["hollow"].all() and (most := max(leads["mean"].drop_nulls().abs(), default=0)) <= MARGIN:
        scales = {name: scale for name, scale in scales.items() if name not in (DELIVERY, LEAD)}
        shown = shown.filter(pl.col("measure").is_in(list(scales)))
        caption += f" Delivery is left out: no difference is significant, and the largest is {number(most)}."
    return Chart(
        "point", shown, scales, caption=caption, flipped=True, labels={**NOT_SIGNIFICANT, **labels}, **more
    )


def leaderboard_chart(data: pl.DataFrame, field: Field, caption: str) -> Chart:
    """The reference keeps its place, on the line of no effect."""
    unshown = DELAY if COMMON_DELAY in data["measure"] else COMMON_DELAY
    scales = {name: scale for name, scale in _COMPARED.items() if name != unshown}
    rows = data.with_row_index()
    base = rows.filter(measure="delivery_ratio", placement=pl.col("reference")).drop("low", "high")
    bases = (base.with_columns(measure=pl.lit(name)).with_columns(mean=_neutral(scales)) for name in scales)
    shown = pl.concat([rows, *bases], how="diagonal").sort("index")
    labels = {name: f"{value_label(name)} (reference)" for name in base["placement"]}
    keys = {"x": ["rank", "placement"], "hue": ["placement"], "row": field.board_keys}
    return _forest(shown, scales, labels, caption, **keys, csv=data)


def ratios_chart(
    data: pl.DataFrame, x: pl.Series, names: Mapping[str, str], caption: str, csv: pl.DataFrame
) -> Chart:
    """A line for each value of `x`, with a series for each `against`."""
    return _forest(data.with_columns(line=x), RATIOS, names, caption, x=["line"], hue=["against"], csv=csv)


def _scale(measure: str) -> Scale:
    return Scale(MEASURES[measure].label, MEASURES[measure].lower, MEASURES[measure].upper)


def tradeoff_chart(data: pl.DataFrame, field: Field, caption: str) -> Chart:
    scales = {name: _scale(name) for name in ("delivery_ratio", "delay_mean_s")}
    shown = pl.concat(
        data.with_columns(measure=pl.lit(name), mean=name, ringed="non_dominated") for name in scales
    )
    keys: dict[str, Any] = {"x": [field.overhead], "hue": ["placement"], "col": field.board_keys}
    labels = {"ringed": "non-dominated"}
    return Chart(
        "scatter",
        shown,
        scales,
        **keys,
        caption=caption,
        x_scale=_scale(field.overhead),
        labels=labels,
        csv=data,
    )


def cost_and_delay_chart(data: pl.DataFrame, cost: str, titles: Mapping[str, str], caption: str) -> Chart:
    """A panel for each class, of the contestants with `equal_delivery`."""
    name, equal = pl.col("placement"), pl.col("equal_delivery")
    named = pl.col("on_front").any().over(name) | name.str.ends_with(MARK)
    shown = data.filter(equal | ~equal.any().over("sweep")).with_columns(
        measure=pl.lit(cost),
        mean=pl.when(equal).then(cost),
        x_mean="delay_mean_s",
        placement=pl.when(named).then(name).otherwise(pl.lit(_OTHERS)),
    )
    return Chart(
        "scatter",
        shown,
        {cost: _scale(cost)._replace(log=True)},
        ["x_mean"],
        hue=["placement"],
        col=["sweep"],
        caption=caption,
        x_scale=_scale("delay_mean_s"),
        free=True,
        labels=titles,
        looks={_OTHERS: Look("0.6", ".")},
        guides=front_line(shown, ["sweep"]),
        csv=data,
    )
