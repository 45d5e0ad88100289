"""Which figures a study gets: those that it asks for, or a few usual ones. `dcep plot` draws any other."""

from collections.abc import Iterator
from contextlib import suppress

import polars as pl

from dcep.analysis.applications import FIRST, OWN, PROXIMITY, TITLES, is_mixed
from dcep.analysis.benchmark.contests import fields_of
from dcep.analysis.benchmark.outputs import benchmark_of
from dcep.analysis.benchmark.standings import standings
from dcep.analysis.claims import judge
from dcep.analysis.drawing.gallery import Entry, new_gallery
from dcep.analysis.figures.published import beside_published, reductions
from dcep.analysis.figures.scenes import scenes
from dcep.analysis.losses import SECTION as WRONG, Losses
from dcep.analysis.measures import plugged_in
from dcep.analysis.metrics.stored import has_log
from dcep.analysis.plots.kinds import entry_of
from dcep.analysis.plots.layout import chosen, count, fitted
from dcep.analysis.plots.source import Source
from dcep.analysis.results import Results, costs_in
from dcep.analysis.spec import CONTESTANT, LOSSES_BY, SWEEP, WORKLOAD, Benchmark, Plot
from dcep.errors import InputError, warn

FEW_CELLS = 12  # beside whose overhead there is room for the bytes on the air
WINNERS = "Which policy wins where"
SECTION = "Figures"  # of a sweep without a title

_OF_QUERIES = {
    "delivery": Plot(
        y=["delivery_ratio"], caption="The share of expected complex events that were notified."
    ),
    "delay": Plot(y=["delay_mean_s"], caption="From an event's last reading to its notification."),
}
_OF_APPLICATIONS = {
    "dissemination": Plot(
        y=["cost_per_event", "proximity_delivery_ratio"],
        caption="Broadcasts for each event, and the share of due deliveries that were made.",
    ),
    "answers": Plot(
        y=["recall", "first_result_s"],
        caption="Against each range's ground truth; and from a switch to its first true result, if any came.",
    ),
}


def write_figures(results: Results) -> None:
    alone = set(results.runs()["run_id"]) <= set(results.summary("runs")["run_id"])
    with new_gallery(results.folder) as gallery:
        for entry in figures_of(results):
            # `dcep plot` cannot see the runs of another archive beside this one.
            gallery.add(*entry if alone else entry._replace(options=()))
        if rules := results.study.contest:
            gallery.add_data("standings", standings(fields_of(results, rules), rules.margin))


def figures_of(results: Results) -> Iterator[Entry]:
    study, source = results.study, Source.of(results)
    if any(claim.statistic == "reduction" for claim in study.claims):
        yield from reductions(judge(results))
    if study.published:
        yield from beside_published(source, study.published)
    if study.benchmark:
        yield entry_of("winners", fitted(source, _winners(results, study.benchmark)), WINNERS)
        yield from benchmark_of(results).figures()
    yield from scenes(results)
    for name in (sweeps := [name for name in study.sweeps if name in source.grids]):
        yield from (own := list(_own(source, name)))
        if not len(own) == len(study.sweeps[name].figures) > 0 and name not in study.contested:
            yield from _usual_entries(results, source, name)
    for name in sweeps if has_log(results) else ():
        yield from _losses(results, source, name)


def _winners(results: Results, rules: Benchmark) -> Plot:
    """Workloads run across, and all other keys down."""
    fields = fields_of(results, rules)
    keys = dict.fromkeys(key for field in fields for key in (*field.cell_keys, *field.board_keys))
    own = dict.fromkeys(key for field in fields for key in field.own_keys)
    runs = pl.concat(field.runs for field in fields)
    x = next((key for key in (WORKLOAD, "query", "query.text") if key in keys), SWEEP)
    row = [key for key in (SWEEP, *keys) if key != x and (key == SWEEP or count(runs, [key]) > 1)]
    return Plot(kind="winners", x=x, row=row, hue=[CONTESTANT if rules.contestants else "placement", *own])


def _own(source: Source, name: str) -> Iterator[Entry]:
    """Less those that overrides have left without runs."""
    sweep = source.study.sweeps[name]
    for file, plot in sweep.figures.items():
        where = {key: _left(source.grids[name].runs, key, values) for key, values in plot.where.items()}
        try:
            layout = fitted(source, plot.model_copy(update={"sweep": name, "where": where}))
            yield entry_of(file, layout, sweep.title or name)
        except InputError as error:
            warn([f"The figure {file} is not drawn: {error}"])


def _left(runs: pl.DataFrame, key: str, values: object) -> object:
    """Those of a list that overrides have left."""
    left = []
    for value in values if isinstance(values, list) and key in runs else ():
        with suppress(InputError):
            chosen(runs, {key: [value]})
            left.append(value)
    return left or values


def _usual_entries(results: Results, source: Source, sweep: str) -> Iterator[Entry]:
    """Of runs with several applications it draws what they share, and then each one's own."""
    prefix, taken = f"{sweep}_" * (len(results.study.sweeps) > 1), set()
    for view in results, *results.by_application(sweep):
        for name, plot in _usual(view, sweep):
            layout = fitted(source, plot.model_copy(update={"sweep": sweep, "application": view.application}))
            own = f"{view.application}_" * (name in taken)
            taken.add(name)
            file = f"{prefix}{own}{name}_by_{str(layout.plot.x).replace('.', '_')}"
            yield entry_of(file, layout, view.titled(results.study.sweeps[sweep].title or SECTION))


def _losses(results: Results, source: Source, sweep: str) -> Iterator[Entry]:
    """A bar for each policy, of each application that missed something."""
    losses, prefix = Losses(results), f"{sweep}_" * (len(results.study.sweeps) > 1)
    for view in results.by_application(sweep) or [results]:
        if losses.shares(view.runs(sweep), "cause"):
            *others, series = view.keys(sweep)
            caption = f"{TITLES[view.application]}." if view.application else ""
            asked = {"sweep": sweep, "application": view.application, "caption": caption}
            plot = Plot(y=list(LOSSES_BY), kind="losses", hue=[series], over=others).model_copy(update=asked)
            own = f"{view.application}_" * bool(view.application)
            yield entry_of(f"{prefix}{own}losses_by_cause", fitted(source, plot), WRONG)


def _usual(results: Results, sweep: str) -> Iterator[tuple[str, Plot]]:
    runs, known = results.runs(sweep), results.measures
    costs = costs_in(runs, results.study.overhead)[
        : 2 if count(runs, results.keys(sweep)[:-1]) <= FEW_CELLS else 1
    ]
    caption = "Counted per hop." * (costs[0] not in plugged_in(known))
    caption += " On the air is all that was sent, with headers, retries and routing traffic." * bool(
        costs[1:]
    )
    yield "overhead", Plot(y=costs, caption=caption.strip())
    plots: dict[str, Plot] = {}
    if results.application or not is_mixed(runs).any():
        plots |= {} if set(runs[FIRST]) <= {PROXIMITY, OWN} else _OF_QUERIES
        plots |= _OF_APPLICATIONS
        if not runs["placement"].count():
            plots.pop("delay", None)
    for name in (name for name in plugged_in(known) if name in runs):
        lacking = runs[name].null_count()
        left_out = f" It is null in {lacking:,} of {runs.height:,} runs, which are left out." * bool(lacking)
        plots[f"metric_{name}"] = Plot(y=[name], caption=f"From the plug-in {name}.{left_out}")
    yield from ((name, plot) for name, plot in plots.items() if plot.y[0] in runs and runs[plot.y[0]].count())
