"""The numbers behind the report's explorer: every point that `dcep plot` would draw, and its runs.

A point is a group of runs that differ only in their seed, so no choice of axes or filter changes its
estimate. templates/explorer.js only arranges the points.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from matplotlib.markers import MarkerStyle
from matplotlib.transforms import Affine2D

from dcep.analysis import shortfall
from dcep.analysis.applications import FIRST
from dcep.analysis.drawing.chart import grouped, levels
from dcep.analysis.drawing.looks import Look, look, looks_of
from dcep.analysis.explanation.causes import CAUSES
from dcep.analysis.losses import Losses
from dcep.analysis.measures import PERCENTILES, plugged_in
from dcep.analysis.names import key_label, setting_label, value_label
from dcep.analysis.plots import layout as limits
from dcep.analysis.plots.command import written
from dcep.analysis.plots.estimates import DELIVERY, estimates, with_oracles
from dcep.analysis.plots.layout import Layout, fitted
from dcep.analysis.plots.source import Source
from dcep.analysis.results import Results
from dcep.analysis.selection import MAIN_METRICS
from dcep.analysis.spec import Plot
from dcep.analysis.tables import csv_text
from dcep.archive.runlog import RunLog
from dcep.archive.schema import MESSAGES
from dcep.errors import InputError

# What a page may hold beside the main measures, which it always has.
MAX_ESTIMATES = 20_000
MAX_RUN_VALUES = 300_000

_USUAL = (*PERCENTILES, "throughput_hz", "precision", "deployed")


Overrides = Callable[[RunLog], list[str]]  # those of `dcep run` that repeat a run, which `dcep.study` knows


class _Room(NamedTuple):
    """For so many measures."""

    estimates: int  # of which one with ratios takes two
    run_values: int


def explorable(results: Results, repeating: Overrides) -> dict[str, Any]:
    if not set(results.runs()["run_id"]) <= set(results.summary("runs")["run_id"]):
        results = Results(results.source)  # `dcep plot` cannot see the runs of another archive beside it
    with suppress(InputError):  # a summary has no events to take them from
        results = results.including(PERCENTILES)
    sweeps = [
        _Sweep(own, name)
        for name in results.study.sweeps
        if results.runs(name).height
        for own in (results, *results.by_application(name))
    ]
    points, runs = sum(len(each.points) for each in sweeps), sum(each.runs.height for each in sweeps)
    room = _Room(MAX_ESTIMATES // max(points, 1), MAX_RUN_VALUES // max(runs, 1))
    losses, stored = Losses(results), results.summary("runs").rows_by_key("run_id", named=True, unique=True)

    def repeat(run_id: str) -> dict[str, Any]:
        log = RunLog(results, {"run_id": run_id, **stored[run_id]})
        overrides = [word for word in repeating(log) if not word.startswith("seed=")]
        return {"overrides": overrides, "logged": log.has_messages and MESSAGES not in results.left_out}

    return {
        "sweeps": [each.data(room, losses, repeat) for each in sweeps],
        "causes": CAUSES,
        "looks": [_look(look(number)) for number in range(limits.MAX_SERIES)],
        "limits": {
            "panels": limits.MAX_PANELS,
            "columns": limits.MAX_COLUMNS,
            "series": limits.MAX_SERIES,
            "values along x": limits.MAX_CATEGORIES,
            "points in a column": limits.MAX_POINTS,
        },
    }


class _Sweep:
    def __init__(self, results: Results, name: str) -> None:
        self._results, self._name, self._source = results, name, Source.of(results)
        self._keys, self.runs = results.keys(name), results.runs(name)
        self.points = grouped(self.runs, self._keys)

    def _layout(self, **choices: Any) -> Layout:
        """With every key in one panel, and so past the limits of a drawing."""
        plot = Plot(hue=self._keys, sweep=self._name, **choices)
        return Layout(self._source, plot, self.runs, [])

    def data(self, room: _Room, losses: Losses, repeat: Callable[[str], dict[str, Any]]) -> dict[str, Any]:
        results, (main, others) = self._results, self._measures()
        base = self._baseline() if 2 * len(main) <= room.estimates else {}
        kept = others[: max(0, room.estimates - len(main) * (2 if base else 1))]
        values = {key: [value for (value,) in levels(self.runs, [key])] for key in self._keys}
        numbers = {key: {value: rank for rank, value in enumerate(own)} for key, own in values.items()}
        series = self._keys[-1]
        return {
            "name": self._name,
            "title": results.titled(results.study.sweeps[self._name].title or self._name),
            "options": [
                *(["--sweep", self._name] if len(results.study.sweeps) > 1 else ()),
                *(["--application", results.application] if results.application else ()),
            ],
            "keys": [self._key(key, own) for key, own in values.items()],
            "places": self._places(main[0]),
            "base": numbers[series][base[series]] if base else None,
            "measures": list(self._estimated([*main, *kept], main, base, room.run_values)),
            "main": len(main),
            "omitted": len(others) - len(kept),
            "points": [
                {"at": [numbers[key][value] for key, value in zip(self._keys, level, strict=True)]}
                | repeat(own["run_id"][0])
                | _delivery(own)
                | {"runs": list(_runs(own, losses))}
                for level, own in self.points.items()
            ],
        }

    def _measures(self) -> tuple[list[str], list[str]]:
        """The main ones and the others, less those of which no run has any."""
        runs, known = self.runs, self._results.measures
        main = [self._results.study.overhead, *MAIN_METRICS, *plugged_in(known)]
        names = dict.fromkeys([*main, *self._results.study.metrics, *_USUAL, *known])
        present = [name for name in names if name in runs and runs[name].count()]
        others = [name for name in present if name not in main and _occurs(runs[name])]
        return [name for name in present if name in main] or main[:1], others

    def _baseline(self) -> dict[str, Any]:
        """As `dcep plot` chooses it. There is none where it might have several settings."""
        *others, series = self._keys
        if self.runs[series].has_nulls() or any(key.startswith(f"{series}.") for key in others):
            return {}
        if self.runs[series].n_unique() == 1:
            return {}
        return limits.baseline(self._source, self._source.grids[self._name], self.runs, Plot(kind="ratio"))

    def _places(self, measure: str) -> dict[str, Any]:
        """Of the first view. One that is too large to draw starts with the first value of some keys."""
        try:
            plot = fitted(self._source, Plot(y=[measure], sweep=self._name)).plot
        except InputError:
            return {"x": self._keys[-1], "hue": [], "row": [], "fixed": self._keys[:-1]}
        return {"x": plot.x, "hue": plot.hue, "row": plot.row, "fixed": list(plot.where)}

    def _key(self, key: str, values: list[Any]) -> dict[str, Any]:
        layout = self._layout(kind="line")
        shown = with_oracles(layout, pl.DataFrame({key: values}, {key: self.runs.schema[key]}))[key]
        numeric = shown.dtype.is_numeric() and not shown.has_nulls() and shown.is_finite().all()
        return {
            "name": key,
            "label": key_label(key),
            "numbers": shown.to_list() if numeric else None,
            "labels": [value_label(value) for value in shown],
            "titles": [setting_label(key, value) for value in shown],
            "words": list(map(written, values)),
            "csv": [_csv_field(shown[row : row + 1]) for row in range(len(values))],
            "looks": list(map(_look, looks_of(map(str, values)))) if key in layout.policy_keys else None,
        }

    def _estimated(
        self, names: list[str], main: list[str], base: dict[str, Any], listed: int
    ) -> Iterator[dict[str, Any]]:
        """The first few are `listed` run by run; but no percentile, as one run has too few events for it."""
        means = self._views(self._layout(kind="line", y=names))
        ratios = self._views(self._layout(kind="ratio", y=main, against=base)) if base else {}
        ordered = pl.concat(self.points.values())
        for name in names:
            measure = self._results.measures[name]
            own = ordered[name] if name in names[:listed] and not measure.percent else None
            yield {
                "name": name,
                "label": measure.label,
                "cost": measure.cost,
                "mean": means[name],
                "ratio": ratios.get(name),
                "runs": None if own is None else own.cast(pl.Float64).round_sig_figs(4).to_list(),
            }

    def _views(self, layout: Layout) -> dict[str, dict[str, Any]]:
        """Each point's row of the figure's CSV, less its keys; null for a baseline."""
        chart, views = estimates(layout), {}
        keys, schema = pl.selectors.by_name(self._keys), {key: self.runs.schema[key] for key in self._keys}
        marked = with_oracles(layout, pl.DataFrame(list(self.points), schema, orient="row")).rows()
        for (name,), own in chart.data.partition_by("metric", as_dict=True).items():
            numbers = own.drop("measure", "metric", keys)
            header, *lines = csv_text(numbers).splitlines()
            rows, scale = (
                dict(zip(own.select(keys).rows(), lines, strict=True)),
                chart.scales[own["measure"][0]],
            )
            views[name] = {
                "columns": header.split(","),
                "rows": [rows.get(level) for level in marked],
                "csv": csv_text(own.select("measure", "metric").head(1), header=False).rstrip("\n"),
                "label": scale.label,
                "span": [scale.lower, scale.upper] if scale.bounded else None,
            }
        return views


def _occurs(column: pl.Series) -> bool:
    return not column.dtype.is_numeric() or bool((column != 0).any())


def _csv_field(value: pl.Series) -> str:
    return csv_text(pl.DataFrame([value]), header=False).removesuffix("\n")


def _delivery(runs: pl.DataFrame) -> dict[str, float | None]:
    """A cost is marked if its point's `delivery` is 0, or under what another in its panel makes `enough`."""
    values = runs[DELIVERY].drop_nulls().to_list()
    mean = math.fsum(values) / len(values) if values else None
    return {"delivery": mean, "enough": shortfall.enough(mean)}


def _runs(runs: pl.DataFrame, losses: Losses) -> Iterator[list[Any]]:
    columns = runs.select("run_id", "seed", FIRST, "expected", "true_positives", "deployed")
    for id, seed, application, due, notified, deployed in columns.iter_rows():
        causes = [[row["cause"], row["root_cause"], row["missed"]] for row in losses.of(id, application)]
        yield [id, str(seed), due, None if due is None else due - (notified or 0), deployed, causes]


def _look(own: Look) -> dict[str, Any]:
    """Its marker as polygons, of about the unit size."""
    marker = MarkerStyle(own.marker)
    outlines = marker.get_path().to_polygons(marker.get_transform() + Affine2D().scale(100))
    shape = [np.round(own.scale * np.asarray(each) / 100, 3).tolist() for each in outlines]
    return {"colour": own.colour, "dashes": own.dashes, "shape": shape}
