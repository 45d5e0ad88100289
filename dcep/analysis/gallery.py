"""Which figures a study gets."""

from collections.abc import Sequence

import polars as pl
from matplotlib.figure import Figure

from dcep.analysis import summaries
from dcep.analysis.arranged import add_arranged
from dcep.analysis.benchmark.outputs import Standings
from dcep.analysis.claims import judge
from dcep.analysis.columns import DELAY_PARTS, ENERGY_PARTS, RESENT_KINDS, TIMED
from dcep.analysis.losses_figure import add_losses
from dcep.analysis.measures import MEASURES
from dcep.analysis.oracles import marked, named
from dcep.analysis.page import PUBLISHED
from dcep.analysis.panels import Scale, draw_panels, most_columns
from dcep.analysis.results import Results
from dcep.analysis.scenes import add_scenes
from dcep.analysis.spec import Published
from dcep.analysis.style import WIDTH_IN, Gallery, key_label
from dcep.archive.schema import FIGURES
from dcep.files import atomic

_SCALES = {measure.label: Scale(upper=measure.upper) for measure in MEASURES.values()} | {
    summaries.OVERHEAD_RATIO: Scale(neutral=1),
    summaries.DELIVERY_DIFFERENCE: Scale(neutral=0),
    summaries.DELAY_DIFFERENCE: Scale(neutral=0),
}
_OVERHEAD_PARTS = (
    *(f"first_{kind}_messages" for kind in RESENT_KINDS),
    "resent_messages",
    "summary_messages",
    "announcement_messages",
)
_DELAY_PARTS = tuple(f"delay_{part}_s" for part in DELAY_PARTS)
_ENERGY_PARTS = tuple(f"energy_{part}_j" for part in ENERGY_PARTS)
_RESOURCES = ("network_lifetime_s", "flat_nodes", "crashes", "deactivations", "switches")
_MISHAPS = ("false_positives", "duplicates", "late_events", "shed_events")
_OF_PLACES = {
    "dissemination": (
        ("cost_per_event", "proximity_delivery_ratio", "precision", "filtered_share"),
        "Broadcasts for each event; the share of due deliveries that were made, and of deliveries that were "
        "due; and the share of the events that reached a node which it kept from its applications.",
    ),
    "discovery": (
        ("discovery_cost", "coverage", "discovery_latency_s"),
        "Broadcasts for each announcement; nodes that know of a proximity over those in it; and the time "
        "from entering one to knowing of it.",
    ),
    "processing": (TIMED, "The service's own median time for an event, on the machine that ran it."),
    "answers": (
        ("recall", "precision", "answered_share", "first_result_s", "catch_up_s", "reused_share"),
        "Against each range's ground truth; and from a switch to its first true result, and to the last of "
        "those from before the switch, in the ranges that got so far.",
    ),
}


def write_figures(results: Results) -> None:
    with atomic(results.folder / FIGURES) as folder:
        gallery = Gallery(folder)
        _add_reductions(gallery, judge(results))
        if results.study.published:
            _add_published(gallery, results, results.study.published)
        if results.study.benchmark:
            Standings(results, results.study.benchmark).add_figures(gallery)
        add_scenes(gallery, results)
        for name in results.study.sweeps:
            if not add_arranged(gallery, results, name) and name not in results.study.benchmarked:
                _add_sweep(gallery, results, name)
        add_losses(gallery, results)
        gallery.close()


def _add_sweep(gallery: Gallery, results: Results, name: str) -> None:
    study, runs = results.study, results.runs(name)
    sweep = study.sweeps[name]
    series = results.series(name)
    keys = [key for key in results.swept(name) if key != series]
    groups = [*keys, series]
    plots = (_plots(runs, study.overhead) if runs["query"].count() else {}) | _plots_of_places(runs)
    figures = {
        plot: (summaries.means(runs, groups, measures), f"{caption} {summaries.INTERVALS}")
        for plot, (measures, caption) in plots.items()
        if measures
    }
    if runs["selectivity_asked"].is_not_null().any():
        figures["selectivity"] = (
            summaries.selectivity(runs, groups),
            f"Readings per expected complex event, which no placement changes. {summaries.INTERVALS}",
        )
    placements = runs["placement"].unique(maintain_order=True).to_list()
    if len(placements) > 1:
        reference = str(study.reference if study.reference in placements else placements[0])
        figures["paired"] = (
            summaries.paired(runs, keys, reference, study.overhead, results.delays),
            f"Each placement over, or minus, {named(reference, reference in results.oracles)} on the same "
            "seeds, with 95 % paired t intervals. Delay is compared on just the events that both delivered.",
        )
    prefix = f"{name}_" if len(study.sweeps) > 1 else ""
    for x in [sweep.x] if sweep.x in keys else keys or [series]:
        section = sweep.title or f"By {key_label(x)[0].lower()}{key_label(x)[1:]}"
        for plot, (data, caption) in figures.items():
            facets, shown = [key for key in keys if key != x], marked(data, results.oracles)
            file = f"{prefix}{plot}_by_{x.replace('.', '_')}"
            _add_pages(gallery, file, shown, x, facets, series, section, caption)


def _plots(runs: pl.DataFrame, overhead: str) -> dict[str, tuple[list[str], str]]:
    """Their measures and captions. Parts that are 0 in every run are left out."""

    def occurring(names: Sequence[str]) -> list[str]:
        return [name for name in names if name in runs and runs[name].sum()]

    limited = any(key.startswith("resources.") for key in runs.columns)

    return {
        "overhead": ([overhead], f"{MEASURES[overhead].label}, counted per hop."),
        "overhead_parts": (
            occurring(_OVERHEAD_PARTS),
            "Overhead in parts, per hop: first copies by kind, and all resent copies.",
        ),
        "delivery": (["delivery_ratio"], "The share of expected complex events that were notified."),
        "delay": (
            ["delay_mean_s"] * bool(runs["placement"].count()),
            "From an event's last reading to its notification, where there was one.",
        ),
        "delay_parts": (
            occurring(_DELAY_PARTS) if occurring(_DELAY_PARTS[1:]) else [],
            "The mean delay in parts, along the way of the input that completed each match.",
        ),
        "mishaps": (occurring(_MISHAPS), "Wrong notifications, and events that operators dropped, in a run."),
        "energy": (occurring(_ENERGY_PARTS) if limited else [], "The energy that all nodes used, in parts."),
        "resources": (
            occurring(_RESOURCES),
            "Until the first battery ran flat, where one did; and faults and the answers to them, in a run.",
        ),
    }


def _plots_of_places(runs: pl.DataFrame) -> dict[str, tuple[list[str], str]]:
    return {
        plot: ([name for name in measures if name in runs and runs[name].count()], caption)
        for plot, (measures, caption) in _OF_PLACES.items()
        if measures[0] in runs and runs[measures[0]].count()
    }


def _add_pages(
    gallery: Gallery,
    name: str,
    data: pl.DataFrame,
    x: str,
    facets: Sequence[str],
    series: str,
    section: str,
    caption: str,
) -> None:
    """Every combination of the other keys gets a panel of its own: none is averaged away."""
    cells = data.partition_by(facets, maintain_order=True) if facets else [data]
    across = most_columns(data, x, series)
    size = 4 * min(3, across) if data["measure"].n_unique() == 1 else min(4 if len(cells) == 4 else 3, across)
    pages = [pl.concat(cells[start : start + size]) for start in range(0, len(cells), size)]
    gallery.add_pages(
        name, pages, lambda page: (draw_panels(page, x, facets, _SCALES, series), caption), section
    )


def _add_published(gallery: Gallery, results: Results, published: Published) -> None:
    keys = [*(key for key in results.swept(published.sweep) if key != "placement"), "placement"]
    table = pl.DataFrame(published.rows, published.columns, orient="row", infer_schema_length=None)
    if len(keys) != 2 or not set(keys) <= set(table.columns):
        return  # overrides have changed what is swept, so the paper's rows no longer stand for ours
    measures = [results.study.overhead, "delivery_ratio", "delay_mean_s"]
    theirs = pl.concat(
        table.select(*keys, measure=pl.lit(MEASURES[name].label), published=MEASURES[name].of(pl.col) * 1.0)
        for name in measures
    )
    ours = summaries.means(results.runs(published.sweep), keys, measures)
    both = ours.join(theirs, on=[*keys, "measure"], how="left", maintain_order="left")
    data = marked(both, results.oracles)
    caption = f"The paper's tables (hollow) and our runs (solid). {summaries.INTERVALS}"
    gallery.add(
        "published_against_measured", draw_panels(data, keys[0], (), _SCALES), data, PUBLISHED, caption
    )


def _add_reductions(gallery: Gallery, claims: pl.DataFrame) -> None:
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
    axes.hlines(rows, column["low"], column["high"], "black", lw=1, zorder=4)
    axes.scatter(column["measured"], rows, 14, "black", zorder=4, label="measured, with 95 % interval")
    axes.set_yticks(rows, column["claim"])
    axes.set(xlabel="Reduction (%)", ylim=(data.height - 0.5, -0.5))
    axes.grid(visible=False)
    figure.legend(loc="outside upper right", ncols=3, frameon=False)
    gallery.add(
        "claimed_reductions", figure, data, PUBLISHED, "The reductions that the paper gives in per cent."
    )
