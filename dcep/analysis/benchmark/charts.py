"""A benchmark's tables as charts: its leaderboards, tradeoffs, winners and paired ratios."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from dcep.analysis import shortfall
from dcep.analysis.benchmark.challenge import ALL
from dcep.analysis.benchmark.contests import Field
from dcep.analysis.benchmark.leaderboard import COMMON_DELAY, DELAY, DELIVERY, RATIO
from dcep.analysis.drawing.chart import NOT_SIGNIFICANT, Chart, Scale, front_line, not_significant
from dcep.analysis.measures import AIR, MEASURES
from dcep.analysis.names import value_label
from dcep.analysis.spec import WORKLOAD

MAX_TILES = 60, 12  # down and across
ABOUT_TILES = "A tile is pale unless its win is significant, and after ≈ stand those that tie."
RATIOS = {
    "overhead_bytes": Scale("Overhead ratio", log=True, neutral=1),
    "delivery_ratio": Scale("Delivery difference", neutral=0),
    "delay_mean_s": Scale("Delay ratio", log=True, neutral=1),
    AIR: Scale("Ratio on the air", log=True, neutral=1),
}

_COMPARED = {
    RATIO: RATIOS["overhead_bytes"],
    DELIVERY: RATIOS["delivery_ratio"],
    DELAY: Scale("Delay difference (s)", neutral=0),
    COMMON_DELAY: Scale("Delay difference on common events (s)", neutral=0),
}


def _neutral(scales: Mapping[str, Scale]) -> pl.Expr:
    return pl.col("measure").replace_strict({name: float(own.neutral or 0) for name, own in scales.items()})


def _forest(data: pl.DataFrame, scales: Mapping[str, Scale], labels: Mapping[str, str], **more: Any) -> Chart:
    shown = data.filter(pl.col("measure").is_in(list(scales)))
    shown = shown.with_columns(hollow=not_significant(_neutral(scales)))
    return Chart("point", shown, scales, flipped=True, labels={**NOT_SIGNIFICANT, **labels}, **more)


def leaderboard_chart(data: pl.DataFrame, field: Field, caption: str) -> Chart:
    """The reference keeps its place, on the line of no effect."""
    unshown = DELAY if COMMON_DELAY in data["measure"] else COMMON_DELAY
    scales = {name: scale for name, scale in _COMPARED.items() if name != unshown}
    rows = data.with_row_index()
    base = rows.filter(measure="delivery_ratio", placement=pl.col("reference")).drop("low", "high")
    bases = (base.with_columns(measure=pl.lit(name)).with_columns(mean=_neutral(scales)) for name in scales)
    shown = pl.concat([rows, *bases], how="diagonal").sort("index")
    labels = {name: f"{value_label(name)} (reference)" for name in base["placement"]}
    keys = {"x": ["placement"], "hue": ["placement"], "row": field.board_keys}
    return _forest(shown, scales, labels, **keys, caption=caption, csv=data)


def ratios_chart(data: pl.DataFrame, x: pl.Series, names: Mapping[str, str], **more: Any) -> Chart:
    """A line for each value of `x`, with a series for each `against`."""
    return _forest(data.with_columns(line=x), RATIOS, names, x=["line"], hue=["against"], **more)


def scope_of(in_class: str, workload: str) -> str:
    if workload != ALL:
        return f"Workload: {value_label(workload)}"
    return "All" if in_class == ALL else f"Class: {value_label(in_class)}"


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


def cost_and_delay_chart(data: pl.DataFrame, cost: str, caption: str) -> Chart:
    """A panel for each class, of the contestants with `equal_delivery`."""
    shown = data.with_columns(
        measure=pl.lit(cost), mean=pl.when("equal_delivery").then(cost), x_mean="delay_mean_s"
    )
    shown = shown.filter(pl.col("equal_delivery") | ~pl.col("equal_delivery").any().over("sweep"))
    return Chart(
        "scatter",
        shown,
        {cost: _scale(cost)},
        ["x_mean"],
        hue=["placement"],
        col=["sweep"],
        caption=caption,
        x_scale=_scale("delay_mean_s"),
        guides=front_line(shown, ["sweep"]),
        csv=data,
    )


def winners_chart(data: pl.DataFrame, caption: str) -> Chart:
    keys = data.columns[: data.columns.index("outcome")]
    across = [key for key in keys if key in ("query", "query.text", WORKLOAD)]
    down = [key for key in keys if key not in across and (key == "sweep" or data[key].n_unique() > 1)]
    shown = data
    for own, most in filter(all, zip((down, across), MAX_TILES, strict=True)):
        first = data.select(own).unique(maintain_order=True).head(most)
        shown = shown.join(first, on=own, how="semi", nulls_equal=True, maintain_order="left")
    caption += f" {ABOUT_TILES}" + " Only the first are drawn; the CSV has all." * (
        shown.height < data.height
    )
    shown = shown.with_columns(measure=pl.lit(""))
    return Chart("tile", shown, {"": Scale("")}, across, ["placement"], down, caption=caption, csv=flat(data))


def flat(data: pl.DataFrame) -> pl.DataFrame:
    """A name may have spaces, which else separate a list's items in a CSV file."""
    return data.with_columns(pl.col("winners", "tied", shortfall.COLUMN).list.join("; "))
