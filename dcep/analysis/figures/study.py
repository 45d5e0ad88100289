"""Which figures a study gets: those that it asks for, or a few usual ones. `dcep plot` draws any other."""

from collections.abc import Iterator
from contextlib import suppress

import polars as pl

from dcep.analysis.applications import FIRST, OWN, PROXIMITY, is_mixed
from dcep.analysis.benchmark.outputs import BenchmarkResults
from dcep.analysis.claims import judge
from dcep.analysis.drawing.gallery import Gallery, new_gallery
from dcep.analysis.figures.losses import add_losses
from dcep.analysis.figures.published import add_published, add_reductions
from dcep.analysis.figures.scenes import add_scenes
from dcep.analysis.measures import plugged_in
from dcep.analysis.plots.command import options
from dcep.analysis.plots.kinds import chart_of
from dcep.analysis.plots.layout import Layout, chosen, count, fitted
from dcep.analysis.plots.source import Source
from dcep.analysis.results import Results, costs_in
from dcep.analysis.spec import Plot
from dcep.errors import InputError, warn

FEW_CELLS = 12  # beside whose overhead there is room for the bytes on the air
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
    study, source = results.study, Source.of(results)
    with new_gallery(results.folder) as gallery:
        add_reductions(gallery, judge(results))
        if study.published:
            add_published(gallery, source, study.published)
        if study.benchmark:
            BenchmarkResults(results, study.benchmark).add_figures(gallery)
        add_scenes(gallery, results)
        for name in filter(source.grids.__contains__, study.sweeps):
            if not _add_own(gallery, source, name) and name not in study.contested:
                _add_usual(gallery, results, source, name)
        add_losses(gallery, results)


def _add(gallery: Gallery, name: str, layout: Layout, section: str) -> None:
    gallery.add(name, chart_of(layout), section, layout.plot.preset, options(layout.plot))


def _add_own(gallery: Gallery, source: Source, name: str) -> bool:
    """False if it has none, or overrides have left one without runs."""
    sweep, drawn = source.study.sweeps[name], 0
    for file, plot in sweep.figures.items():
        where = {key: _left(source.grids[name].runs, key, values) for key, values in plot.where.items()}
        try:
            layout = fitted(source, plot.model_copy(update={"sweep": name, "where": where}))
            _add(gallery, file, layout, sweep.title or name)
            drawn += 1
        except InputError as error:
            warn([f"The figure {file} is not drawn: {error}"])
    return drawn == len(sweep.figures) > 0


def _left(runs: pl.DataFrame, key: str, values: object) -> object:
    """Those of a list that overrides have left."""
    left = []
    for value in values if isinstance(values, list) and key in runs else ():
        with suppress(InputError):
            chosen(runs, {key: [value]})
            left.append(value)
    return left or values


def _add_usual(gallery: Gallery, results: Results, source: Source, sweep: str) -> None:
    """Of runs with several applications it draws what they share, and then each one's own."""
    prefix, taken = f"{sweep}_" * (len(results.study.sweeps) > 1), set()
    for view in results, *results.by_application(sweep):
        for name, plot in _usual(view, sweep):
            layout = fitted(source, plot.model_copy(update={"sweep": sweep, "application": view.application}))
            own = f"{view.application}_" * (name in taken)
            taken.add(name)
            file = f"{prefix}{own}{name}_by_{str(layout.plot.x).replace('.', '_')}"
            _add(gallery, file, layout, view.titled(results.study.sweeps[sweep].title or SECTION))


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
