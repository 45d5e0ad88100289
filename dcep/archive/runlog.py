"""The rows of one run of an archive."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import polars as pl

from dcep.archive.manifest import json_object
from dcep.archive.reader import Archive, readable
from dcep.archive.schema import RUN_TABLES, file_name
from dcep.errors import InputError


def log_table(archive: Archive, name: str) -> pl.LazyFrame:
    """A table of the log, of all runs, if it has the columns that dcep writes."""
    table, shown = archive.table(name), archive.source / file_name(name)
    with readable(shown):
        found = table.collect_schema()
    for column, dtype in {"run_id": pl.String(), **RUN_TABLES[name]}.items():
        if found.get(column) != dtype:
            raise InputError(f"{shown}: expected a column {column}, of {dtype}")
    return table


class RunLog:
    """Its tables lack `run_id`. `held` gives those that were read for many runs at once."""

    def __init__(
        self, archive: Archive, row: Mapping[str, Any], held: Callable[[str], pl.DataFrame] | None = None
    ) -> None:
        self.archive = archive
        self.row = row  # of the table runs
        self.run_id: str = row["run_id"]
        self._read = held or (lambda name: self.scan(name).collect())
        self._tables: dict[str, pl.DataFrame] = {}

    @cached_property
    def config(self) -> dict[str, Any]:
        text = self.row.get("config")
        shown = f"{self.archive.source / file_name('runs')}: the config of run {self.run_id}"
        return json_object(text if isinstance(text, str) else None, shown)

    @property
    def has_messages(self) -> bool:
        log = self.config.get("log")
        return not isinstance(log, dict) or log.get("level") != "metrics"

    def scan(self, name: str) -> pl.LazyFrame:
        return log_table(self.archive, name).filter(run_id=self.run_id).select(*RUN_TABLES[name])

    def table(self, name: str) -> pl.DataFrame:
        if name not in self._tables:
            with readable(self.archive.source / file_name(name)):
                self._tables[name] = self._read(name)
        return self._tables[name]
