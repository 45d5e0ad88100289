"""A paper's numbers beside ours."""

import polars as pl
from matplotlib.figure import Figure

from dcep.analysis import shortfall, summaries
from dcep.analysis.claims import table_of
from dcep.analysis.drawing.gallery import Gallery
from dcep.analysis.drawing.panels import SCALES, about_marks, draw_panels
from dcep.analysis.drawing.style import WIDTH_IN, cross_entry, cross_style
from dcep.analysis.measures import MEASURES
from dcep.analysis.oracles import marked
from dcep.analysis.page import PUBLISHED
from dcep.analysis.results import Results, measures_in
from dcep.analysis.spec import Published


def add_published(gallery: Gallery, results: Results, published: Published) -> None:
    keys = [*(key for key in results.swept(published.sweep) if key != "placement"), "placement"]
    table = table_of(published)
    if len(keys) != 2 or not set(keys) <= set(table.columns):
        return  # overrides have changed what is swept, so the paper's rows no longer stand for ours
    given = measures_in(table.columns)
    measures = [name for name in (results.study.overhead, "delivery_ratio", "delay_mean_s") if name in given]
    if not measures:
        return
    theirs = pl.concat(
        table.select(*keys, measure=pl.lit(MEASURES[name].label), published=given[name].cast(pl.Float64))
        for name in measures
    )
    runs = results.runs(published.sweep)
    ours = summaries.with_delivery(
        summaries.means(runs, keys, measures), summaries.deliveries(runs, keys), []
    )
    both = ours.join(theirs, on=[*keys, "measure"], how="left", maintain_order="left")
    data = marked(both, results.oracles)
    caption = f"The paper's tables (hollow) and our runs (solid). {summaries.INTERVALS}{about_marks(data)}"
    gallery.add(
        "published_against_measured", draw_panels(data, keys[0], (), SCALES), data, PUBLISHED, caption
    )


def add_reductions(gallery: Gallery, claims: pl.DataFrame) -> None:
    data = claims.filter(pl.col("published").is_not_null(), statistic="reduction")
    if data.is_empty():
        return
    figure = Figure((WIDTH_IN, 0.9 + 0.24 * data.height), layout="constrained")
    axes, rows = figure.add_subplot(), range(data.height)
    column = {name: data[name].to_numpy() for name in data.columns}
    axes.axvline(0, color="0.35", linewidth=0.7)
    axes.hlines(
        rows, column["accepted_low"], column["accepted_high"].clip(max=100), "0.88", lw=8, label="tolerance"
    )
    axes.scatter(column["published"], rows, 30, "white", edgecolors="0.2", zorder=3, label="published")
    left = min(0, *data["measured"].drop_nulls(), *data["published"]) - 50  # a wider interval runs off
    axes.hlines(rows, column["low"].clip(min=left), column["high"].clip(max=100), "black", lw=1, zorder=4)
    if (data["low"] < left).any():
        axes.set_xlim(left=left)
    axes.scatter(column["measured"], rows, 14, "black", zorder=4, label="measured, with 95 % interval")
    axes.set_yticks(rows, column["claim"])
    axes.set(xlabel="Reduction (%)", ylim=(data.height - 0.5, -0.5))
    axes.grid(visible=False)
    entries, _ = axes.get_legend_handles_labels()
    caption = "The reductions that the paper gives in per cent."
    if (short := data.with_row_index().filter(shortfall.COLUMN)).height:
        axes.plot(short["measured"], short["index"], **cross_style())
        entries.append(cross_entry())
        caption += f" Crossed: one side {shortfall.rule('what the other does')}."
    figure.legend(handles=entries, loc="outside upper right", ncols=4, frameon=False)
    gallery.add("claimed_reductions", figure, data, PUBLISHED, caption)
