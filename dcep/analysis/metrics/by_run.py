"""Hands out tables one run at a time, so that a metric cannot mix runs, nor depend on the others."""

from functools import cached_property, partial

import polars as pl

from dcep.analysis.applications import Tables
from dcep.analysis.metrics.base import measures_in
from dcep.archive.schema import MESSAGES, RUN_TABLES, traffic_of
from dcep.archive.windows import LISTS, WINDOWS, spelled_out
from dcep.core.settings import choices

WINDOW_ROWS = 200_000  # of a table, that are held at once
HOP_TABLES = (MESSAGES, "contents", "bundles", "waits", "carried", "receptions", "broadcasts", "refusals")
_NAMES = (*RUN_TABLES, "metrics", "query_metrics")


class NoSuchTable(LookupError):
    pass


class Unmeasurable(Exception):
    """Says why a run has no value, as when a table is empty whatever happened in it."""


class ByRun:
    """A query of a file costs more than most metrics do, so the rows of the next runs are read with it."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._spans: dict[str, dict[str, tuple[int, int]]] = {}
        self._windows: dict[str, tuple[int, pl.DataFrame]] = {}  # with the row at which each begins
        self._runs = tables("runs").select("run_id", "config").collect()
        self.run_ids: list[str] = self._runs["run_id"].to_list()

    @cached_property
    def _totalled(self) -> set[str]:
        """The runs with log.level=metrics."""
        level = self._runs["config"].str.json_path_match("$.log.level")
        return set(self._runs["run_id"].filter(level == "metrics"))

    @cached_property
    def _has_windows(self) -> bool:
        return not self._tables(WINDOWS).head(1).collect().is_empty()

    def table(self, run_id: str, name: str) -> pl.LazyFrame:
        if name not in _NAMES:
            raise NoSuchTable(f"there is no table {name!r}; {choices(str(name), _NAMES)}")
        if name in HOP_TABLES and run_id in self._totalled:
            raise Unmeasurable(f"log.level=metrics leaves the table {name} empty")
        if name == "traffic" and run_id not in self._totalled:
            totals = traffic_of(self._rows(run_id, MESSAGES), "run_id")
            return totals.sort("query_id", "kind", "resent", "first_hop")
        if name in LISTS and self._has_windows:
            return spelled_out(partial(self._rows, run_id), name)
        return self._rows(run_id, name)

    def _whole(self, name: str) -> pl.LazyFrame:
        table = self._tables(name)
        if name in RUN_TABLES:
            return table
        columns = table.collect_schema().names()
        return table.with_columns(**{k: v for k, v in measures_in(columns).items() if k not in columns})

    def _rows(self, run_id: str, name: str) -> pl.LazyFrame:
        if len(self.run_ids) == 1:
            return self._whole(name)
        if name not in self._spans:
            numbered = self._tables(name).select("run_id").with_row_index("row")
            ends = numbered.group_by("run_id").agg(first=pl.col("row").min(), last=pl.col("row").max())
            rows = ends.collect(engine="streaming").iter_rows()
            self._spans[name] = {id: (first, last + 1 - first) for id, first, last in rows}
        first, length = self._spans[name].get(run_id, (None, 0))
        if length > WINDOW_ROWS:  # then only the columns that are used are read
            return self._whole(name).slice(first or 0, length).filter(run_id=run_id)
        start, window = self._windows.get(name, (0, None))
        first = start if first is None else first
        if window is None or not start <= first <= start + window.height - length:
            start, window = self._windows[name] = first, self._whole(name).slice(first, WINDOW_ROWS).collect()
        return window.slice(first - start, length).lazy().filter(run_id=run_id)
