"""Decides which runs a figure shows, and where each of their keys goes. None is averaged unasked."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import polars as pl

from dcep.analysis.drawing.chart import Scale, grouped
from dcep.analysis.measures import Measure, Measures, unknown_metric
from dcep.analysis.names import key_label, keys_label, sweep_labels
from dcep.analysis.oracles import oracle_runs
from dcep.analysis.plots.source import Grid, Source
from dcep.analysis.samples import by_seed
from dcep.analysis.spec import (
    ALIASES,
    CLASS,
    CONTESTANT,
    EVENT_DELAY,
    LOAD,
    LOSSES_BY,
    NODE,
    SWEEP,
    Kind,
    Plot,
    Selection,
    same_value,
)
from dcep.analysis.statistics import value_of
from dcep.analysis.wording import listing, text_of
from dcep.core.settings import choices
from dcep.errors import InputError

MAX_PANELS = 48
MAX_COLUMNS = 8
MAX_SERIES = 24
MAX_CATEGORIES = 120  # along x, or rows of tiles
MAX_POINTS = 1000
_ROOMY = 6  # rows or columns of panels

_GAINS = (  # beside the shares
    *("throughput_hz", "true_positives", "network_lifetime_s", "coverage", "proximity_deliveries"),
)
_OF_ONE_MEASURE = ("cdf", "traffic", "winners")
_OWN_X = ("cdf", "time", "tradeoff")  # kinds whose x is no key
_NAMED_X = ("traffic", "losses", "winners")  # which need none, and prefer names to numbers
# What a kind shows that is no metric of a run.
_OWN_MEASURES: dict[Kind | None, Measures] = {
    "cdf": {EVENT_DELAY: Measure("Delay (s)", {})},
    "losses": {by: Measure(f"Share missed, by {words}", {}) for by, words in LOSSES_BY.items()},
}
_USUAL_Y: dict[Kind | None, list[str]] = {
    "cdf": [EVENT_DELAY],
    "time": [EVENT_DELAY],
    "traffic": ["overhead_bytes"],
    "losses": ["cause"],
}


class TooLarge(InputError):
    """Fixing this key would make it smaller."""

    def __init__(self, what: str, keys: Sequence[str]) -> None:
        hint = f"; fix some of {', '.join(keys)} with `where`, or average with `over`" if keys else ""
        super().__init__(f"the figure would have {what}{hint}")
        self.key = keys[-1] if keys else None


class Layout(NamedTuple):
    source: Source
    plot: Plot  # with every choice made, and measures by their full names
    runs: pl.DataFrame  # with the baseline's
    notes: list[str]  # on the keys that are not drawn

    @property
    def x(self) -> list[str]:
        """The key along x, if it is one."""
        return [self.plot.x] if self.plot.x and self.plot.kind != "tradeoff" else []

    @property
    def panels(self) -> list[str]:
        return [*self.plot.row, *self.plot.col]

    @property
    def keys(self) -> list[str]:
        """Those that are drawn, each once."""
        return list(dict.fromkeys([*self.panels, *self.x, *self.plot.hue]))

    @property
    def policy_keys(self) -> list[str]:
        return [key for key in ("placement", CONTESTANT) if key in self.runs]

    @property
    def labels(self) -> dict[str, str]:
        """Of values. A sweep goes by its title, unless another key has a value of its name."""
        others = [key for key in self.keys if key not in (SWEEP, CLASS)]
        taken = {value for key in others for value in self.runs[key].unique()}
        titles = sweep_labels(self.source.study) if others != self.keys else {}
        return {name: title for name, title in titles.items() if name not in taken} | {**self.source.labels}

    def more_is_better(self, measure: str) -> bool:
        return measure in _GAINS or (self.source.measures[measure].upper == 1 and measure != "filtered_share")

    def label(self, measure: str) -> str:
        return self.plot.labels.get(measure) or self._known(measure).label

    def _known(self, measure: str) -> Measure:
        return _OWN_MEASURES.get(self.plot.kind, {}).get(measure) or self.source.measures[measure]

    def scale(self, measure: str) -> Scale:
        log, known = self.plot.log, self._known(measure)
        wanted = (measure in log or None) if isinstance(log, list) else log
        return Scale(self.label(measure), known.lower, known.upper, wanted)


def resolve(source: Source, plot: Plot) -> Layout:
    """Raises an InputError for what cannot be drawn."""
    source = source.for_application(plot.application).including([*plot.y, plot.x or ""])
    if NODE in (*plot.keys_used(), *plot.over) or (LOAD in plot.y and LOAD not in source.measures):
        source, pooled = source.by_node(), plot.kind == "cdf" and NODE not in (*plot.keys_used(), *plot.over)
        plot = plot.model_copy(update={"over": plot.over + [NODE] * pooled})
    plot = _with_measures(source, plot)
    for key in (key for key in (*plot.keys_used(), *plot.over) if key not in source.keys):
        raise InputError(f"{key}: the runs do not list this key; {choices(key, source.keys)}")
    sweep = _sweep(source, plot)
    grid = source.grids[sweep]
    runs = chosen(grid.runs, plot.where)
    for name in (name for name in plot.y if name not in (*runs.columns, *_OWN_MEASURES.get(plot.kind, ()))):
        raise InputError(f"y: {source.archive.source} has no values of {name}")
    if plot.kind == "ratio" and not plot.against:
        plot = plot.model_copy(update={"against": baseline(source, grid, runs, plot)})
    if plot.against:
        base = chosen(grid.runs, plot.where | plot.against)
        runs = pl.concat([runs, base]).unique(["run_id", "seed"], maintain_order=True)
    plot = _placed(source, plot.model_copy(update={"sweep": sweep}), grid, runs)
    _check_size(layout := Layout(source, plot, runs, []))
    if len(set(map(layout.label, plot.y))) < len(plot.y):
        raise InputError("labels: two measures have the same one")
    layout = layout._replace(plot=plot.model_copy(update={"kind": plot.kind or _kind(layout)}))
    return layout._replace(notes=list(_notes(layout, grid)))


def fitted(source: Source, plot: Plot) -> Layout:
    """Of a sweep too large for one figure, the first values of its last keys, as the caption says."""
    try:
        return resolve(source, plot)
    except TooLarge as error:
        if not error.key or error.key in plot.against:
            raise
        first = chosen(source.grids[plot.sweep].runs, plot.where)[error.key][0]
        return fitted(source, plot.model_copy(update={"where": plot.where | {error.key: first}}))


def _with_measures(source: Source, plot: Plot) -> Plot:
    """A tradeoff's x is one too."""
    overhead, own = source.study.overhead, _OWN_MEASURES.get(plot.kind, {})
    aliases = ALIASES | {"overhead": overhead}

    def full(name: str, option: str = "y") -> str:
        if plot.kind == "losses" and name not in own:
            raise InputError(f"y: the kind losses is by {' or '.join(own)}; found {name}")
        if name in own or name in source.measures:
            return name
        if aliases.get(name) in source.measures:
            return aliases[name]
        raise InputError(f"{option}: {unknown_metric(name, source.measures)}")

    y, x = list(dict.fromkeys(map(full, plot.y or _USUAL_Y.get(plot.kind, [overhead])))), plot.x
    if len(y) > 1 and plot.kind in _OF_ONE_MEASURE:
        raise InputError(f"y: the kind {plot.kind} takes one measure")
    if x and plot.kind in ("cdf", "time"):
        raise InputError(f"x: the kind {plot.kind} has its own; make {x} the `hue`, a `row` or a `col`")
    if plot.kind == "tradeoff":
        x = full(x or (overhead if y[0].startswith("delay_") else EVENT_DELAY), "x")
    log = list(map(full, plot.log)) if isinstance(plot.log, list) else plot.log
    labels = plot.labels | {full(name): plot.labels[name] for name in plot.y if name in plot.labels}
    return plot.model_copy(update={"y": y, "x": x, "log": log, "labels": labels})


def _sweep(source: Source, plot: Plot) -> str | None:
    """Unless it is named, the first of those that have the runs, and vary most of the keys that are drawn."""
    if plot.sweep is not None:
        if plot.sweep not in source.grids:
            names = [name for name in source.grids if name]
            raise InputError(f"sweep: there is no {plot.sweep!r}; {choices(plot.sweep, names)}")
        return plot.sweep
    if SWEEP in plot.keys_used() and None in source.grids:
        return None
    if not source.grids:
        raise InputError(f"{source.archive.source}: has no finished runs")

    def fit(name: str | None) -> int:
        with suppress(InputError):
            runs = chosen(source.grids[name].runs, plot.where)
            chosen(source.grids[name].runs, plot.against)
            return sum(runs[key].n_unique() > 1 for key in {*plot.keys_used(), *plot.over})
        return -1

    return max(source.grids, key=fit)


def chosen(runs: pl.DataFrame, selection: Selection) -> pl.DataFrame:
    """In the order of any list of values. One that no run has is refused."""
    whole = runs
    for key, given in selection.items():
        found, ranks = whole[key].unique(maintain_order=True).to_list(), dict[Any, int]()
        for wanted in given if isinstance(given, list) else [given]:
            if not (fitting := [value for value in found if _is(value, wanted)]):
                raise InputError(f"{key}: no run has {text_of(wanted):.80}; there is {listing(found, 30)}")
            ranks.setdefault(fitting[0], len(ranks))
        rank = pl.Series([ranks.get(value) for value in runs[key]], dtype=pl.Int64)
        runs = runs.filter(rank.is_not_null()).sort(rank.drop_nulls(), maintain_order=True)
    if runs.is_empty():
        raise InputError(f"no run has these values of {', '.join(selection)} together")
    return runs


def _is(value: Any, wanted: Any) -> bool:
    if isinstance(wanted, list | dict):  # which the runs list as JSON
        return str(value).replace(" ", "") == json.dumps(wanted, default=str).replace(" ", "")
    return same_value(value, wanted) or text_of(value) == text_of(wanted)


def baseline(source: Source, grid: Grid, runs: pl.DataFrame, plot: Plot) -> Selection:
    """The study's reference, or else the first series that is no oracle."""
    key = plot.hue[0] if plot.hue else grid.series
    if source.study.reference in grid.runs[key].to_list():
        return {key: source.study.reference}
    honest = runs.join(oracle_runs(runs), on="run_id", how="anti", maintain_order="left")
    return {key: (honest if honest.height else runs)[key][0]}


def count(runs: pl.DataFrame, keys: Sequence[str]) -> int:
    """Of the combinations that occur."""
    return runs.select(*dict.fromkeys(keys)).n_unique() if keys else 1


def _placed(source: Source, plot: Plot, grid: Grid, runs: pl.DataFrame) -> Plot:
    """The series gets the hue, a numeric key the x axis, and every other key panels."""
    x = [plot.x] if plot.x and plot.kind != "tradeoff" else []
    hue, row, col = list(plot.hue), list(plot.row), list(plot.col)
    taken = [*row, *col, *plot.over]
    if not hue and grid.series not in taken and count(runs, [grid.series]) > 1:
        hue = [grid.series]
    for group in hue[:1]:  # a setting that only some of the series have goes with them
        own = (key for key in grid.swept if key.startswith(f"{group}.") and runs[key].has_nulls())
        hue += [key for key in own if key not in (*x, *hue, *taken) and count(runs, [key]) > 1]

    free: list[str] = []
    for key in grid.swept:
        if count(runs, [*x, *hue, *taken, *free, key]) > count(runs, [*x, *hue, *taken, *free]):
            free.append(key)

    def take(order: Any) -> list[str]:
        return [free.pop(free.index(min(free, key=order)))] if free else []

    def size(key: str) -> int:
        return count(runs, [key])

    if not x and plot.kind not in _OWN_X:
        own_x = source.study.sweeps[plot.sweep].x if plot.sweep in source.study.sweeps else None
        numeric = plot.kind not in _NAMED_X
        x = take(
            lambda key: (
                key not in (own_x, NODE),
                runs[key].dtype.is_numeric() != numeric,
                -size(key) * numeric,
            )
        )
    if not hue and free and min(map(size, free)) <= _ROOMY:
        hue = take(size)
    if not hue and grid.series not in plot.over and runs[grid.series].count():
        hue = [grid.series]
    if not x and plot.kind not in (*_OWN_X, *_NAMED_X):
        x = hue[:1] or [next(key for key in source.keys if count(runs, [key]) == 1)]

    if free and plot.row and plot.col:
        raise InputError(
            f"{free[0]}: is swept ({listing(runs[free[0]].unique(maintain_order=True).to_list())}), and "
            "neither drawn nor fixed; add it to `row` or `col`, fix it with `where`, or average with `over`"
        )
    if plot.row:
        col, free = col + free, []
    elif not col and plot.kind != "winners":
        col = take(lambda key: (size(key) > MAX_COLUMNS, -size(key)))
        while free[1:] and len(plot.y) * count(runs, free) > _ROOMY >= count(runs, [*col, free[0]]):
            col.append(free.pop(0))
    return plot.model_copy(update={"x": x[0] if x else plot.x, "hue": hue, "row": row + free, "col": col})


def _kind(layout: Layout) -> Kind:
    """Bars stand on 0, and so suit neither a logarithmic axis nor values that are far apart."""
    plot, runs = layout.plot, layout.runs
    if plot.against:
        return "ratio"
    points = grouped(runs, layout.keys).values()
    values = {name: [value_of([*by_seed(own, name).values()]) or 0 for own in points] for name in plot.y}
    log = any(layout.scale(name).is_log(own) for name, own in values.items())
    if layout.x == [NODE]:  # whose numbers are only names
        return "bar"
    numeric = runs[layout.x[0]].dtype.is_numeric()
    return "line" if numeric or log or count(runs, [*layout.x, *plot.hue]) > MAX_SERIES else "bar"


def _check_size(layout: Layout) -> None:
    plot, runs = layout.plot, layout.runs
    tiles = plot.kind == "winners"
    rows, columns = count(runs, plot.row), count(runs, plot.col)
    wraps = len(plot.col) == 1 and len(plot.y) * rows == 1
    points = [*plot.hue * (not tiles), *layout.x, *plot.row]
    limits = (
        ("panels", len(plot.y) * columns * (1 if tiles else rows), MAX_PANELS, [*plot.col, *plot.row]),
        ("columns", 1 if wraps else columns, MAX_COLUMNS, plot.col),
        ("series", count(runs, plot.hue), MAX_CATEGORIES if plot.kind in _NAMED_X else MAX_SERIES, plot.hue),
        ("values along x", count(runs, layout.x), MAX_SERIES if tiles else MAX_CATEGORIES, layout.x),
        ("rows", rows, MAX_CATEGORIES, plot.row),
        ("points in a column", count(runs, points), MAX_POINTS, points),
    )
    for what, number, limit, keys in limits:
        if number > limit:
            varied = [key for key in keys if count(runs, [key]) > 1]
            raise TooLarge(f"{number:,} {what}, and the limit is {limit}", varied)


def _notes(layout: Layout, grid: Grid) -> Iterator[str]:
    plot, runs = layout.plot, layout.runs
    if plot.sweep and len(layout.source.grids.keys() - {None}) > 1:
        yield f"Of the sweep {plot.sweep}."
    placed = {*layout.keys, *plot.over, *plot.against}
    placed |= {SWEEP, CLASS} if placed & {SWEEP, CLASS} else set()  # a contest's sweeps are its classes
    hidden = [key for key in grid.swept if key not in placed]
    if fixed := {key: runs[key][0] for key in hidden if count(runs, [key]) == 1 < count(grid.runs, [key])}:
        yield f"{keys_label(fixed, plot.labels)}."
    if following := [key for key in hidden if count(runs, [key]) > 1]:
        yield f"Varied together with the keys that are drawn: {', '.join(map(key_label, following)).lower()}."
    if plot.over:
        over = " and ".join(key_label(key).lower() for key in plot.over)
        within = ", within each seed" * (plot.kind != "losses")
        yield f"Pooled over {over}." if plot.kind == "cdf" else f"Averaged over {over}{within}."
        if count(runs, [*layout.keys, *plot.over]) < count(runs, layout.keys) * count(runs, plot.over):
            yield "Not every point has runs with all of those values."
