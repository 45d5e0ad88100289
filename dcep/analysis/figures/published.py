"""A paper's numbers beside ours."""

import re
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from dcep.analysis import shortfall
from dcep.analysis.claims import table_of
from dcep.analysis.drawing.chart import Chart, Scale
from dcep.analysis.drawing.gallery import Entry
from dcep.analysis.measures import plugged_in
from dcep.analysis.metrics.base import measures_in
from dcep.analysis.names import setting_label, value_label
from dcep.analysis.page import PUBLISHED
from dcep.analysis.plots.estimates import with_oracles
from dcep.analysis.plots.kinds import chart_of
from dcep.analysis.plots.layout import resolve
from dcep.analysis.plots.source import Source
from dcep.analysis.spec import Plot, Published

_CASE = re.compile(r"([\w.]+)=([\w.]+)|\b[a-z]+(?:_[a-z]+)+\b")  # as claims name their runs


def _readable(found: re.Match[str]) -> str:
    return setting_label(found[1], found[2]) if found[1] else value_label(found[0])


def beside_published(source: Source, published: Published) -> Iterator[Entry]:
    keys = [*(key for key in source.grids[published.sweep].swept if key != "placement"), "placement"]
    table = table_of(published)
    if len(keys) != 2 or not set(keys) <= set(table.columns):
        return  # overrides have changed what is swept, so the paper's rows no longer stand for ours
    own = [name for name in plugged_in(source.measures) if name in table]
    given = measures_in(table.columns) | {name: pl.col(name) for name in own}
    wanted = dict.fromkeys([source.study.overhead, "delivery_ratio", "delay_mean_s", *own])
    if not (measures := [name for name in wanted if name in given]):
        return
    caption = "The paper's tables (dashes) and our runs."
    plot = Plot(y=measures, kind="line", x=keys[0], hue=keys[1:], sweep=published.sweep, caption=caption)
    ours = chart_of(layout := resolve(source, plot))
    theirs = pl.concat(
        table.select(*keys, metric=pl.lit(name), published=given[name].cast(pl.Float64)) for name in measures
    )
    both = ours.data.join(
        with_oracles(layout, theirs), on=[*keys, "metric"], how="left", maintain_order="left"
    )
    yield Entry("published_against_measured", replace(ours, data=both), PUBLISHED)


def reductions(claims: pl.DataFrame) -> Iterator[Entry]:
    data = claims.filter(pl.col("published").is_not_null(), statistic="reduction")
    if data.is_empty():
        return
    caption = "The reductions that the paper gives in per cent, and ours with 95 % intervals."
    if data[shortfall.COLUMN].any():
        caption += f" Crossed: one side {shortfall.rule('what the other does')}."
    shown = data.with_columns(pl.col("accepted_high").clip(None, 100), mean="measured", measure=pl.lit(""))
    said = {text: _CASE.sub(_readable, text) for text in data["claim"]}
    scales = {"": Scale("Reduction (%)", neutral=0)}
    chart = Chart("point", shown, scales, ["claim"], caption=caption, flipped=True, labels=said, csv=data)
    yield Entry("claimed_reductions", chart, PUBLISHED)
