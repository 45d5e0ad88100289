"""The rows of one run of an archive."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, cached_property, partial
from typing import Any

import polars as pl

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
        self._read = held or self._collect
        self._tables: dict[str, pl.DataFrame] = {}

    @cached_property
    def config(self) -> dict[str, Any]:
        return self.archive.config(self.row)

    @property
    def has_messages(self) -> bool:
        log = self.config.get("log")
        return not isinstance(log, dict) or log.get("level") != "metrics"

    def scan(self, name: str) -> pl.LazyFrame:
        table = log_table(self.archive, name)
        if self.archive.rows("runs") > 1:
            table = table.filter(run_id=self.run_id)
        return table.select(*RUN_TABLES[name])

    def _collect(self, name: str) -> pl.DataFrame:
        """A query costs a millisecond whatever it finds, and a short run is simulated in thirty."""
        table = self.scan(name)
        return table.collect() if self.archive.rows(name) else _empty(name)

    def table(self, name: str) -> pl.DataFrame:
        if name not in self._tables:
            with readable(self.archive.source / file_name(name)):
                self._tables[name] = self._read(name)
        return self._tables[name]


def run_logs(archive: Archive, batches: Iterable[pl.DataFrame]) -> Iterator[RunLog]:
    """Each batch has rows of `runs`, in their order. A table is read once for a batch, if it is asked for."""

    @cache
    def spans(name: str) -> dict[str, tuple[int, int]]:
        numbered = log_table(archive, name).select("run_id").with_row_index("row")
        ends = numbered.group_by("run_id").agg(first=pl.col("row").min(), last=pl.col("row").max())
        return {id: (first, last) for id, first, last in ends.collect(engine="streaming").iter_rows()}

    @cache
    def read(name: str) -> dict[tuple[Any, ...], pl.DataFrame]:
        first = min((spans(name)[id][0] for id in ids if id in spans(name)), default=0)
        last = max((spans(name)[id][1] for id in ids if id in spans(name)), default=-1)
        rows = log_table(archive, name).slice(first, last + 1 - first).filter(pl.col("run_id").is_in(ids))
        return (
            rows.select("run_id", *RUN_TABLES[name])
            .collect()
            .partition_by("run_id", as_dict=True, include_key=False)
        )

    def held(run_id: str, name: str) -> pl.DataFrame:
        return read(name).get((run_id,), _empty(name))

    for batch in batches:
        ids = batch["run_id"].to_list()
        read.cache_clear()
        yield from (RunLog(archive, row, partial(held, row["run_id"])) for row in batch.iter_rows(named=True))


@cache
def _empty(name: str) -> pl.DataFrame:
    return pl.DataFrame(schema=RUN_TABLES[name])
