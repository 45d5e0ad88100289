"""Which figures a study gets: those that it arranges itself, or the usual measures by each swept key."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import polars as pl
from matplotlib.figure import Figure

from dcep.analysis import shortfall, statistics, summaries
from dcep.analysis.applications import FIRST, OWN, PROXIMITY, is_mixed
from dcep.analysis.benchmark.outputs import BenchmarkResults
from dcep.analysis.claims import judge
from dcep.analysis.drawing.gallery import Gallery, new_gallery
from dcep.analysis.drawing.panels import Scale, about_marks, across, draw_panels, most_columns, scales_of
from dcep.analysis.drawing.style import key_label
from dcep.analysis.figures.losses import add_losses
from dcep.analysis.figures.published import add_published, add_reductions
from dcep.analysis.figures.scenes import add_scenes
from dcep.analysis.measures import PARTS, TIMED, Measures, plugged_in
from dcep.analysis.oracles import marked, named, oracles_in
from dcep.analysis.results import Results, costs_in, select
from dcep.analysis.samples import LIFETIME, OUTLIVED, by_seed, domain_in, events_of, mean_of
from dcep.analysis.spec import Arrangement

PAGE_ROWS = 4
# Every figure holds all cells, so with more keys than this, only the main ones are drawn over each.
FEW_KEYS = 2
_MAIN = ("overhead", "delivery", "delay", "dissemination", "answers")

_OF_NODES = ("energy", "resources")  # plots that no application has to itself
_STACKED = "The marker is the total, and the bar's parts add up to it."
_RESOURCES = ("flat_nodes", "crashes", "deactivations", "switches")
_DETECTION_ERRORS = ("false_positives", "duplicates", "late_events", "shed_events")
_OF_APPLICATIONS = {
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


class Plot(NamedTuple):
    measures: list[str]
    caption: str
    stacked: bool = False  # the first measure is the sum of the others


def add_sweep(gallery: Gallery, results: Results, name: str, taken: Collection[str]) -> Collection[str]:
    """Gives the names of its plots. Those that were `taken` get the application's name in front.

    Of runs with several applications it draws only what they share, and each one's view has the rest.
    """
    study, runs, known = results.study, results.runs(name), results.measures
    sweep = study.sweeps[name]
    *keys, series = groups = results.keys(name)
    costs = costs_in(runs, study.overhead)
    plots = _plots(runs, costs, known) | _plots_of_applications(runs)
    if whole := not results.application and is_mixed(runs).any():
        plots = {plot: plots[plot] for plot in ("overhead", "overhead_parts", *_OF_NODES)}
    elif results.application:
        plots = {name: plot for name, plot in plots.items() if name not in _OF_NODES}
    plots |= (plugged := _plots_of_plug_ins(runs, known))
    figures = {
        plot: (summaries.means(runs, groups, measures, known), f"{caption} {summaries.INTERVALS}")
        for plot, (measures, caption, _) in plots.items()
        if measures
    }
    if runs["selectivity_asked"].count() and not whole:
        figures["selectivity"] = (
            summaries.selectivity(runs, groups),
            f"Readings per expected complex event, which no placement changes. {summaries.INTERVALS}",
        )
    placements = runs["placement"].unique(maintain_order=True).to_list()
    if len(placements) > 1 and not whole and results.application not in (PROXIMITY, OWN):
        reference = str(study.reference if study.reference in placements else placements[0])
        figures["paired"] = (
            summaries.paired(runs, keys, reference, costs, results.delays, known),
            f"Each placement over, or minus, {named(reference, reference in results.oracles)} on the same "
            "seeds, with 95 % paired intervals. Delay is compared on just the events that both delivered.",
        )
    cells = summaries.deliveries(runs, groups)
    prefix = f"{name}_" if len(study.sweeps) > 1 else ""
    drawn = list(figures)
    for number, x in enumerate([sweep.x] if sweep.x in keys else keys or [series]):
        if number and len(keys) > FEW_KEYS:
            figures = {plot: figure for plot, figure in figures.items() if plot in (*_MAIN, *plugged)}
        section = results.titled(sweep.title or f"By {key_label(x)[0].lower()}{key_label(x)[1:]}")
        facets = [key for key in keys if key != x]
        for plot, (data, caption) in figures.items():
            shown = marked(summaries.with_delivery(data, cells, facets, known), results.oracles)
            own = f"{results.application}_" * (plot in taken)
            file, stacked = (
                f"{prefix}{own}{plot}_by_{x.replace('.', '_')}",
                plot in plots and plots[plot].stacked,
            )
            _add_pages(gallery, file, shown, x, facets, series, section, caption, stacked, known)
    return drawn


def _plots(runs: pl.DataFrame, costs: list[str], known: Measures) -> dict[str, Plot]:
    """Parts and detection errors that are 0 in every run are left out."""

    def occurring(names: Sequence[str]) -> list[str]:
        return [name for name in names if name in runs and runs[name].sum()]

    def in_parts(total: str, caption: str, wanted: bool = True) -> Plot:
        parts = occurring(PARTS[total])
        return Plot([total, *parts] if wanted and parts else [], f"{caption} {_STACKED}", stacked=True)

    caption = known[costs[0]].label + ("." if costs[0] in plugged_in(known) else ", counted per hop.")
    if costs[1:]:
        caption += " On the air is all that was sent, with headers, link-layer retries and routing traffic."
    overhead = {"overhead": Plot(costs, caption)}
    if set(runs[FIRST]) <= {PROXIMITY, OWN} or not runs["query"].count():
        return overhead

    total = (
        costs[0] if costs[0] in PARTS and costs[0].endswith(("_messages", "_bytes")) else "overhead_messages"
    )
    resends = (
        "A resent copy counts on each of its hops, and not with its kind."
        if total.endswith("_messages")
        else "Each kind includes its resent copies."
    )
    return overhead | {
        "overhead_parts": in_parts(total, f"Overhead in parts, per hop. {resends}"),
        "delivery": Plot(["delivery_ratio"], "The share of expected complex events that were notified."),
        "delay": Plot(
            ["delay_mean_s"] * bool(runs["placement"].count()),
            "From an event's last reading to its notification, where there was one.",
        ),
        "delay_parts": in_parts(
            "delay_mean_s",
            "The mean delay in parts, along the way of the input that completed each match.",
            wanted=bool(occurring(PARTS["delay_mean_s"][1:])),
        ),
        "mishaps": Plot(
            occurring(_DETECTION_ERRORS), "Wrong notifications, and events that operators dropped, in a run."
        ),
        "energy": in_parts(
            "energy_j",
            "The energy that all nodes used, in parts.",
            wanted=any(key.startswith("resources.") for key in runs.columns),
        ),
        "resources": Plot(
            [LIFETIME] * bool(runs[OUTLIVED].count()) + occurring(_RESOURCES),
            "Until the first battery ran flat, or at least until the run's end; "
            "and faults and the answers to them, in a run.",
        ),
    }


def _plots_of_applications(runs: pl.DataFrame) -> dict[str, Plot]:
    return {
        plot: Plot([name for name in measures if name in runs and runs[name].count()], caption)
        for plot, (measures, caption) in _OF_APPLICATIONS.items()
        if measures[0] in runs and runs[measures[0]].count()
    }


def _plots_of_plug_ins(runs: pl.DataFrame, known: Measures) -> dict[str, Plot]:
    """One for each that these runs have a value of."""
    plots = {}
    for name in (name for name in plugged_in(known) if name in runs and runs[name].count()):
        lacking = runs[name].null_count()
        left_out = f" It is null in {lacking:,} of {runs.height:,} runs, which are left out." * bool(lacking)
        plots[f"metric_{name}"] = Plot([name], f"{known[name].label}, from the plug-in {name}.{left_out}")
    return plots


def _add_pages(
    gallery: Gallery,
    name: str,
    data: pl.DataFrame,
    x: str,
    facets: Sequence[str],
    series: str,
    section: str,
    caption: str,
    stacked: bool,
    known: Measures,
) -> None:
    """Every combination of the other keys gets a panel of its own: none is averaged away."""
    cells = data.partition_by(facets, maintain_order=True) if facets else [data]
    most, measures = most_columns(data, x, series), 1 if stacked else data["measure"].n_unique()
    columns = min(3, most) if measures == 1 else across(len(cells), most)
    size = columns * max(1, PAGE_ROWS // measures)
    pages = [pl.concat(cells[start : start + size]) for start in range(0, len(cells), size)]

    def draw(page: pl.DataFrame) -> tuple[Figure, str]:
        figure = draw_panels(page, x, facets, scales_of(known), series, columns=columns, stacked=stacked)
        return figure, caption + about_marks(page)

    gallery.add_pages(name, pages, draw, section)


def add_arranged(gallery: Gallery, results: Results, sweep: str) -> bool:
    """False if it has none, or overrides have left one without runs or with keys that it would average."""
    runs, swept, own = results.runs(sweep), results.swept(sweep), results.study.sweeps[sweep]
    known = results.measures
    tables = {name: _arranged_table(runs, swept, figure, known) for name, figure in own.figures.items()}
    for name, data in tables.items():
        if data is None:
            continue
        figure, data = own.figures[name], marked(data, results.oracles)
        scales = {
            label: Scale(neutral=1)
            if figure.against
            else Scale(
                lower=known[measure].lower, upper=known[measure].upper, log=measure in figure.logarithmic
            )
            for measure, label in figure.measures.items()
        }
        logarithmic = pl.col("measure").is_in([figure.measures[measure] for measure in figure.logarithmic])
        drawn = data.with_columns(
            pl.when(~logarithmic | (pl.col("mean") > 0)).then(pl.col("mean", "low", "high"))
        )
        how = "Ratios of means, with 95 % paired intervals." if figure.against else summaries.INTERVALS
        caption = f"{figure.caption} {how} What is missing was null, or 0 on a logarithmic axis."
        if "placement" in figure.against and (oracles := oracles_in(select(runs, figure.against))):
            caption += f" The ratios are to an oracle: {', '.join(oracles)}."
        gallery.add(
            name,
            draw_panels(drawn, figure.x, list(figure.columns), scales, figure.series),
            data,
            own.title or sweep,
            caption + about_marks(data),
        )
    return bool(tables) and all(data is not None for data in tables.values())


def _arranged_table(
    runs: pl.DataFrame, swept: list[str], figure: Arrangement, known: Measures
) -> pl.DataFrame | None:
    ((key, values),) = figure.columns.items()
    keys = list(dict.fromkeys([key, figure.x, figure.series]))
    if not {*keys, *figure.where, *figure.over}.issuperset(swept):
        return None
    rows, delivered, short = [], [], []
    for value in values:
        column = select(runs, figure.where | {key: value})
        base = select(column, figure.against)
        groups = column.partition_by(keys, maintain_order=True, as_dict=True)
        ratios = [mean_of(group, "delivery_ratio").value for group in groups.values()]
        best = max(filter(None, ratios), default=0)
        base_short = bool(figure.against) and shortfall.falls_short(
            mean_of(base, "delivery_ratio").value, best
        )
        for (cell, group), ratio in zip(groups.items(), ratios, strict=True):
            for measure, label in figure.measures.items():
                if figure.against:
                    estimate = statistics.ratio(
                        by_seed(group, measure),
                        by_seed(base, measure),
                        domain=domain_in([group, base], measure, known),
                    )
                else:
                    estimate = mean_of(group, measure, known)
                events = [events_of(own, measure) for own in ([group, base] if figure.against else [group])]
                rows.append(summaries.row((label, *cell), estimate, min(filter(None, events), default=None)))
                cost = known[measure].cost
                delivered.append(ratio if cost else None)
                short.append((base_short or shortfall.falls_short(ratio, best)) if cost else None)
    if not rows:
        return None
    return summaries.frame(rows, runs, keys).with_columns(
        pl.Series("delivery_ratio", delivered, pl.Float64), pl.Series(shortfall.COLUMN, short, pl.Boolean)
    )


def write_figures(results: Results) -> None:
    with new_gallery(results.folder) as gallery:
        add_reductions(gallery, judge(results))
        if results.study.published:
            add_published(gallery, results, results.study.published)
        if results.study.benchmark:
            BenchmarkResults(results, results.study.benchmark).add_figures(gallery)
        add_scenes(gallery, results)
        for name in results.study.sweeps:
            if not add_arranged(gallery, results, name) and name not in results.study.contested:
                taken: list[str] = []
                for own in results, *results.by_application(name):
                    taken += add_sweep(gallery, own, name, taken)
        add_losses(gallery, results)
