"""The explorer's data: each sweep's keys, measures and points, and the runs behind each point.

A point's runs differ only in their seed, so no choice of axes or filter changes its estimate.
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
from dcep.analysis.drawing.chart import levels
from dcep.analysis.drawing.looks import Look, look, looks_of
from dcep.analysis.explanation.causes import CAUSES
from dcep.analysis.explorer.views import Allowance, View, Views
from dcep.analysis.losses import Losses
from dcep.analysis.measures import DELIVERY, PERCENTILES, plugged_in
from dcep.analysis.names import key_label, setting_label, value_label
from dcep.analysis.plots import layout as limits
from dcep.analysis.plots.command import written
from dcep.analysis.plots.estimates import with_oracles
from dcep.analysis.plots.layout import fitted
from dcep.analysis.results import Results
from dcep.analysis.selection import MAIN_METRICS
from dcep.analysis.spec import EVENT_DELAY, Plot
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
    estimates: int  # for so many measures, of which one with ratios takes two
    run_values: int  # likewise
    curves: Allowance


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
    room = _Room(
        MAX_ESTIMATES // max(points, 1), MAX_RUN_VALUES // max(runs, 1), Allowance(results, len(sweeps))
    )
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


class _Sweep(Views):
    def data(self, room: _Room, losses: Losses, repeat: Callable[[str], dict[str, Any]]) -> dict[str, Any]:
        results, (main, others) = self.results, self._measures()
        base = self._baseline() if 2 * len(main) <= room.estimates else {}
        kept = others[: max(0, room.estimates - len(main) * (2 if base else 1))]
        cdf, (series_over_time, moments) = self.cdf(room.curves), self.over_time(room.curves)
        views: dict[str, dict[str, Any]] = {
            "line": self.of(kind="line", y=[*main, *kept]),
            "ratio": self.of(kind="ratio", y=main, against=base) if base else {},
            "time": series_over_time,
        }
        measures = list(self._estimated([*main, *kept], room.run_values, views))
        values = {key: [value for (value,) in levels(self.runs, [key])] for key in self.keys}
        numbers = {key: {value: rank for rank, value in enumerate(own)} for key, own in values.items()}
        series = self.keys[-1]
        return {
            "name": self.sweep,
            "title": results.titled(results.study.sweeps[self.sweep].title or self.sweep),
            "options": [
                *(["--sweep", self.sweep] if len(results.study.sweeps) > 1 else ()),
                *(["--application", results.application] if results.application else ()),
            ],
            "keys": [self._key(key, own) for key, own in values.items()],
            "places": self._places(main[0]),
            "base": numbers[series][base[series]] if base else None,
            "measures": measures + ([_of_events(cdf)] if cdf else []),
            "moments": moments,
            "main": len(main),
            "omitted": len(others) - len(kept),
            "points": [
                {"at": [numbers[key][value] for key, value in zip(self.keys, level, strict=True)]}
                | repeat(own["run_id"][0])
                | _delivery(own)
                | {"runs": list(_runs(own, losses))}
                for level, own in self.points.items()
            ],
        }

    def _measures(self) -> tuple[list[str], list[str]]:
        """The main ones and the others, less those of which no run has any."""
        runs, known = self.runs, self.results.measures
        main = [self.results.study.overhead, *MAIN_METRICS, *plugged_in(known)]
        names = dict.fromkeys([*main, *self.results.study.metrics, *_USUAL, *known])
        present = [name for name in names if name in runs and runs[name].count()]
        others = [name for name in present if name not in main and _occurs(runs[name])]
        return [name for name in present if name in main] or main[:1], others

    def _baseline(self) -> dict[str, Any]:
        """As `dcep plot` chooses it. There is none where it might have several settings."""
        *others, series = self.keys
        if self.runs[series].has_nulls() or any(key.startswith(f"{series}.") for key in others):
            return {}
        if self.runs[series].n_unique() == 1:
            return {}
        return limits.baseline(self.source, self.source.grids[self.sweep], self.runs, Plot(kind="ratio"))

    def _places(self, measure: str) -> dict[str, Any]:
        """Of the first view. One that is too large to draw starts with the first value of some keys."""
        try:
            plot = fitted(self.source, Plot(y=[measure], sweep=self.sweep)).plot
        except InputError:
            return {"x": self.keys[-1], "hue": [], "row": [], "fixed": self.keys[:-1]}
        return {"x": plot.x, "hue": plot.hue, "row": plot.row, "fixed": list(plot.where)}

    def _key(self, key: str, values: list[Any]) -> dict[str, Any]:
        layout = self.layout(kind="line")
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
        self, names: list[str], listed: int, views: dict[str, dict[str, Any]]
    ) -> Iterator[dict[str, Any]]:
        """With their `views`, by kind. The first few are `listed` run by run, but no percentile is."""
        ordered = pl.concat(self.points.values())
        for name in names:
            measure = self.results.measures[name]
            own = ordered[name] if name in names[:listed] and not measure.percent else None
            yield {
                "name": name,
                "label": measure.label,
                "cost": measure.cost,
                "pooled": bool(measure.percent),
                "views": {kind: found[name] for kind, found in views.items() if name in found},
                "runs": None if own is None else own.cast(pl.Float64).round_sig_figs(4).to_list(),
            }


def _of_events(cdf: View) -> dict[str, Any]:
    """The measure of single delays. Its curves are crossed as costs are."""
    return {"name": EVENT_DELAY, "label": cdf["across"], "cost": True, "views": {"cdf": cdf}}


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
    columns = map(runs.get_column, ("run_id", "seed", FIRST, "expected", "true_positives", "deployed"))
    for id, seed, application, due, notified, deployed in zip(*columns, strict=True):
        causes = [[row["cause"], row["root_cause"], row["missed"]] for row in losses.of(id, application)]
        yield [id, str(seed), due, None if due is None else due - (notified or 0), deployed, causes]


def _look(own: Look) -> dict[str, Any]:
    """Its marker as polygons, of about the unit size."""
    marker = MarkerStyle(own.marker)
    outlines = marker.get_path().to_polygons(marker.get_transform() + Affine2D().scale(100))
    shape = [np.round(own.scale * np.asarray(each) / 100, 3).tolist() for each in outlines]
    return {"colour": own.colour, "dashes": own.dashes, "shape": shape}
