"""What `dcep plot` writes as CSV, cut into the rows of each point. A view is any choice of those points."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import polars as pl

from dcep.analysis.drawing.chart import Chart, grouped
from dcep.analysis.measures import DELIVERY
from dcep.analysis.plots.distributions import MAX_STEPS
from dcep.analysis.plots.estimates import with_oracles
from dcep.analysis.plots.kinds import chart_of
from dcep.analysis.plots.layout import Layout
from dcep.analysis.plots.over_time import MOST_BINS, bin_width_ns
from dcep.analysis.plots.source import Source
from dcep.analysis.results import Results
from dcep.analysis.spec import EVENT_DELAY, Plot
from dcep.analysis.tables import csv_text
from dcep.archive.schema import MESSAGES
from dcep.errors import InputError

MAX_CURVE_ROWS = 50_000  # of all CDFs and time series in a page
MAX_LOG_ROWS = 10_000_000  # of a table, counted once for each sweep that would read it
MAX_CDF_EVENTS = 1_000_000  # of one sweep

View = dict[str, Any]


class Allowance:
    """For curves, which are given out in the order of the sweeps."""

    def __init__(self, results: Results, sweeps: int) -> None:
        self._results, self._sweeps, self._rows = results, sweeps, MAX_CURVE_ROWS

    def grants(self, rows: int, table: str) -> bool:
        """So many rows, made from that table of the log."""
        if fits := rows <= self._rows and 0 < self._results.rows(table) * self._sweeps <= MAX_LOG_ROWS:
            self._rows -= rows
        return fits


class Views:
    """Of one sweep. A point is a group of runs that differ only in their seed."""

    def __init__(self, results: Results, sweep: str) -> None:
        self.results, self.sweep, self.source = results, sweep, Source.of(results)
        self.keys, self.runs = results.keys(sweep), results.runs(sweep)
        self.points = grouped(self.runs, self.keys)

    def layout(self, **choices: Any) -> Layout:
        """With every key in one panel, and so past the limits of a drawing."""
        return Layout(self.source, Plot(hue=self.keys, sweep=self.sweep, **choices), self.runs, [])

    def of(self, **choices: Any) -> dict[str, View]:
        """By measure."""
        return self._cut(chart_of(self.layout(**choices)))

    def _cut(self, chart: Chart) -> dict[str, View]:
        views, table = {}, chart.data if chart.csv is None else chart.csv
        for (name,), own in table.drop_nulls("metric").partition_by("metric", as_dict=True).items():
            scale = chart.scales[own["measure"][0]]
            views[name] = self._by_point(own) | {
                "csv": csv_text(own.select("measure", "metric").head(1), header=False).rstrip("\n"),
                "label": scale.label,
                "across": chart.x_scale and chart.x_scale.label,
                "span": [scale.lower, scale.upper] if scale.bounded else None,
            }
        return views

    def _by_point(self, rows: pl.DataFrame) -> View:
        """Each point's lines, less its keys. A baseline has none."""
        keys, lines = pl.selectors.by_name(self.keys), defaultdict(list)
        header, *texts = csv_text(rows.drop("measure", "metric", keys)).splitlines()
        for level, text in zip(rows.select(self.keys).iter_rows(), texts, strict=True):
            lines[level].append(text)
        levels = pl.DataFrame(list(self.points), self.runs.select(self.keys).schema, orient="row")
        marked = with_oracles(self.layout(kind="line"), levels)
        return {"columns": header.split(","), "rows": [lines[level] for level in marked.iter_rows()]}

    def cdf(self, allowance: Allowance) -> View | None:
        steps = sum(min(MAX_STEPS, int(own["true_positives"].sum())) for own in self.points.values())
        table = max("notifications", "deliveries", key=self.results.rows)
        if 0 < self.runs["true_positives"].sum() <= MAX_CDF_EVENTS and allowance.grants(steps, table):
            return self.of(kind="cdf", y=[EVENT_DELAY])[EVENT_DELAY]
        return None

    def over_time(self, allowance: Allowance) -> tuple[dict[str, list[View]], View | None]:
        """By measure, a view for each width of bins; and the migrations, reconfigurations and faults.

        The longest run that is drawn sets that width, so each view has the points that need no wider bins.
        """
        found, moments, layouts = {}, None, list(self._by_bin_width())
        changes = sum(map(self.results.rows, ("migrations", "reconfigurations", "faults")))
        rows = sum(MOST_BINS * each.runs.n_unique(self.keys) for each in layouts)
        events = max("expected", "due", key=self.results.rows)
        tables = dict.fromkeys(("delay_mean_s", DELIVERY, "throughput_hz"), events)
        for name, table in {self.results.study.overhead: MESSAGES, **tables}.items():
            if self.runs[name].count() and allowance.grants(rows + changes * (not moments), table):
                with suppress(InputError):  # not every measure has times, and not at every level of the log
                    plot = self.layout(kind="time", y=[name]).plot
                    charts = [chart_of(each._replace(plot=plot)) for each in layouts]
                    found[name] = [self._cut(chart)[name] for chart in charts]
                    moments = self._by_point(charts[-1].table.filter(pl.col("metric").is_null()))
        return found, moments

    def _by_bin_width(self) -> Iterator[Layout]:
        """The narrowest first."""
        ends = dict(self.results.table("phases").select("run_id", "end_ns").collect().iter_rows())
        points = self.points.values()
        widths = [bin_width_ns(max(ends[id] for id in own["run_id"])) for own in points]
        for most in sorted(set(widths)):
            runs = pl.concat(own for own, width in zip(points, widths, strict=True) if width <= most)
            yield self.layout(kind="time")._replace(runs=runs)
