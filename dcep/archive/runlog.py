"""Reads an archive's log run by run."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property, partial
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from dcep.archive.digest import canonical, to_arrow
from dcep.archive.reader import Archive, readable
from dcep.archive.schema import RUN_TABLES, file_name
from dcep.archive.windows import LISTS, WINDOWS, Windows
from dcep.errors import InputError


def log_table(archive: Archive, name: str) -> pl.LazyFrame:
    """A table of the log, of all runs, if it has the columns that dcep writes."""
    table, shown = archive.stored(name), archive.source / file_name(name)
    with readable(shown):
        found = table.collect_schema()
    for column, dtype in {"run_id": pl.String(), **RUN_TABLES[name]}.items():
        if found.get(column) != dtype:
            raise InputError(f"{shown}: expected a column {column}, of {dtype}")
    return table


class RunLog:
    """Its tables are as stored, less `run_id`. `held` gives those that were read for many runs at once."""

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

    @cached_property
    def windows(self) -> Windows:
        return Windows(self.table)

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


BATCH_ROWS, SPELLED_ROWS = 65_536, 1024


class RunDigest(NamedTuple):
    """Of consecutive rows of one run."""

    run_id: str
    rows: int
    digest: str


def run_digests(archive: Archive, table: str, columns: Sequence[str] | None = None) -> Iterator[RunDigest]:
    """In bounded memory. Digests cover `columns`, or all but `run_id`."""
    with readable(archive.source / file_name(table)):
        for run_id, pieces in groupby(_pieces(archive, table, columns), key=itemgetter(0)):
            digest, rows = hashlib.sha256(), 0
            for _, piece in pieces:
                digest.update(canonical(piece))
                rows += len(piece)
            yield RunDigest(run_id, rows, digest.hexdigest())


def _pieces(archive: Archive, table: str, columns: Sequence[str] | None) -> Iterator[tuple[str, pa.Table]]:
    for frame in _frames(archive, table, columns):
        rows, start = to_arrow(frame.drop("run_id")), 0
        for count, run_id in frame["run_id"].rle().struct.unnest().iter_rows():
            yield run_id, rows.slice(start, count)
            start += count


def _frames(archive: Archive, table: str, columns: Sequence[str] | None) -> Iterator[pl.DataFrame]:
    """Chosen columns have their windows spelled out, so that their digests are those of any version."""
    if columns and table in LISTS and archive.rows(WINDOWS):
        rows = archive.table(table).select("run_id", *columns)
        yield from (
            rows.slice(at, SPELLED_ROWS).collect() for at in range(0, archive.rows(table), SPELLED_ROWS)
        )
        return
    for path in archive.files(table):
        with pq.ParquetFile(path, pre_buffer=False, buffer_size=2**20) as file:
            yield from map(
                pl.DataFrame, file.iter_batches(BATCH_ROWS, columns=columns and ["run_id", *columns])
            )
