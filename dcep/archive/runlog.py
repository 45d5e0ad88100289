"""Reads an archive's log run by run."""

import hashlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property, partial
from itertools import accumulate, groupby, islice, pairwise
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from dcep.archive.digest import canonical
from dcep.archive.reader import Archive, readable, scan_files
from dcep.archive.schema import RUN_TABLES, file_name
from dcep.archive.windows import LISTS, WINDOWS, Windows, fillings
from dcep.errors import InputError

BATCH_ROWS, SPELLED_ROWS = 131_072, 256  # that are read at a time
HELD_ROWS = 500_000  # a larger table is read anew for each pass
AHEAD = 2  # batches
FEW_ROWS = 8192  # take about as long to write as it takes to begin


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
        self._held = held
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
                self._tables[name] = (self._held or self._collect)(name)
        return self._tables[name]

    def batches(self, name: str) -> Iterator[pl.DataFrame]:
        """A table's rows, in at least one batch. Those of a large one are not kept."""
        if self._held or self.archive.rows(name) <= HELD_ROWS:
            yield self.table(name)
            return
        yield _empty(name)
        yield from self.scan(name).collect_batches(chunk_size=BATCH_ROWS)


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
            for _, count, text in pieces:
                digest.update(text)
                rows += count
            yield RunDigest(run_id, rows, digest.hexdigest())


def _pieces(
    archive: Archive, table: str, columns: Sequence[str] | None
) -> Iterator[tuple[str, int, memoryview]]:
    """Each has a run's id, and the count and text of some of its rows."""
    with ThreadPoolExecutor(AHEAD) as writers:  # so that no core waits while one text is hashed
        begun = (writers.submit(_pieces_of, frame) for frame in _frames(archive, table, columns))
        pending = deque(islice(begun, AHEAD))
        while pending:
            pending.extend(islice(begun, 1))
            yield from pending.popleft().result()


def _pieces_of(frame: pl.DataFrame) -> list[tuple[str, int, memoryview]]:
    counts, run_ids = frame["run_id"].rle().struct.unnest()
    return list(zip(run_ids, counts, _texts(frame.drop("run_id"), counts.to_list()), strict=True))


def _texts(rows: pl.DataFrame, counts: list[int]) -> list[memoryview]:
    """Of so many rows each. Many small pieces are cut from one text, unless a cell has a line break."""
    ends = list(accumulate(counts, initial=0))
    if len(counts) > 1 + rows.height // FEW_ROWS:
        text = canonical(rows)
        breaks = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n"))
        if len(breaks) == rows.height:
            cuts = [0, *(breaks[np.array(ends[1:]) - 1] + 1).tolist()]
            return [text[start:stop] for start, stop in pairwise(cuts)]
    return [canonical(rows[start:stop]) for start, stop in pairwise(ends)]


def _frames(archive: Archive, table: str, columns: Sequence[str] | None) -> Iterator[pl.DataFrame]:
    """Chosen columns have their windows spelled out, so that their digests are those of any version."""
    if columns and table in LISTS and archive.rows(WINDOWS):
        lists = fillings(archive.stored, table, to_digest=True)
        for batch in _frames(archive, table, None):
            for rows in batch.iter_slices(SPELLED_ROWS):
                yield rows.lazy().with_columns(lists).select("run_id", *columns).collect()
        return
    for path in archive.files(table):
        chosen = scan_files([path]).select(["run_id", *columns] if columns else pl.all())
        yield from chosen.collect_batches(chunk_size=BATCH_ROWS)
