"""A paper's numbers beside ours."""

import polars as pl
from matplotlib.figure import Figure

from dcep.analysis import shortfall, summaries
from dcep.analysis.claims import table_of
from dcep.analysis.drawing.forest import draw_estimates, draw_lines
from dcep.analysis.drawing.gallery import Gallery
from dcep.analysis.drawing.panels import about_marks, any_short, draw_panels, scales_of
from dcep.analysis.drawing.style import WIDTH_IN, Look, add_legend, cross_entry, legend_entry
from dcep.analysis.measures import plugged_in
from dcep.analysis.metrics.base import measures_in
from dcep.analysis.oracles import marked
from dcep.analysis.page import PUBLISHED
from dcep.analysis.results import Results
from dcep.analysis.spec import Published

_MEASURED = Look("black", "o")


def add_published(gallery: Gallery, results: Results, published: Published) -> None:
    keys = [*(key for key in results.swept(published.sweep) if key != "placement"), "placement"]
    table = table_of(published)
    if len(keys) != 2 or not set(keys) <= set(table.columns):
        return  # overrides have changed what is swept, so the paper's rows no longer stand for ours
    known, given = results.measures, measures_in(table.columns)
    own = [name for name in plugged_in(known) if name in table]
    given |= {name: pl.col(name) for name in own}
    wanted = dict.fromkeys([results.study.overhead, "delivery_ratio", "delay_mean_s", *own])
    measures = [name for name in wanted if name in given]
    if not measures:
        return
    theirs = pl.concat(
        table.select(*keys, measure=pl.lit(known[name].label), published=given[name].cast(pl.Float64))
        for name in measures
    )
    runs = results.runs(published.sweep)
    ours = summaries.with_delivery(
        summaries.means(runs, keys, measures, known), summaries.deliveries(runs, keys), [], known
    )
    both = ours.join(theirs, on=[*keys, "measure"], how="left", maintain_order="left")
    data = marked(both, results.oracles)
    caption = f"The paper's tables (hollow) and our runs (solid). {summaries.INTERVALS}{about_marks(data)}"
    gallery.add(
        "published_against_measured",
        draw_panels(data, keys[0], (), scales_of(known)),
        data,
        PUBLISHED,
        caption,
    )


def add_reductions(gallery: Gallery, claims: pl.DataFrame) -> None:
    data = claims.filter(pl.col("published").is_not_null(), statistic="reduction")
    if data.is_empty():
        return
    figure = Figure((WIDTH_IN, 0.9 + 0.24 * data.height), layout="constrained")
    axes, lines = figure.add_subplot(), range(data.height)
    left = min(0, *data["measured"].drop_nulls(), *data["published"]) - 50  # a wider interval runs off
    shown = data.with_row_index("line").with_columns(
        pl.col("low").clip(left), pl.col("high", "accepted_high").clip(None, 100), mean="measured"
    )
    axes.axvline(0, color="0.35", linewidth=0.7)
    axes.hlines(lines, shown["accepted_low"], shown["accepted_high"], "0.85", lw=8, label="tolerance")
    axes.scatter(shown["published"], lines, 30, "white", edgecolors="0.2", zorder=3, label="published")
    draw_estimates(axes, shown, _MEASURED)
    draw_lines(axes, data.height)
    if (data["low"] < left).any():
        axes.set_xlim(left=left)
    axes.set_yticks(lines, data["claim"].to_list())
    axes.set_xlabel("Reduction (%)")
    entries = [*axes.get_legend_handles_labels()[0], legend_entry("measured, with 95 % interval", _MEASURED)]
    caption = "The reductions that the paper gives in per cent."
    if any_short(data):
        entries.append(cross_entry())
        caption += f" Crossed: one side {shortfall.rule('what the other does')}."
    add_legend(figure, entries)
    gallery.add("claimed_reductions", figure, data, PUBLISHED, caption)
