"""Turns what the models emit into rows of the archive's tables, a bounded number at a time."""

from collections import defaultdict
from collections.abc import Sequence
from enum import Enum
from typing import Any

import numpy as np
import polars as pl

from dcep.archive.runfile import Write
from dcep.archive.schema import RUN_TABLES
from dcep.cep.events import Event
from dcep.cep.reference import Reference
from dcep.middleware.messages import KIND_BITS, Kind
from dcep.middleware.records import Content, Derivation, Discard, Feed, Hosting, Record
from dcep.network.base import NOBODY, Outcome, Records

CHUNK_ROWS = 16_384

_TABLES = {Content: "contents", Hosting: "hosts", Feed: "feeds", Derivation: "events", Discard: "discards"}
_SINGLE_QUERY = {"query_id": 0, "replica": 0}  # a run has one query, and one replica of each operator


def _names(members: type[Enum], codes: Records) -> pl.Series:
    return pl.Series([member.name.lower() for member in members]).gather(codes)


def nullable(values: Records, none: int) -> pl.Series:
    series, nulls = pl.Series(np.ascontiguousarray(values)), np.flatnonzero(values == none)
    return series.scatter(nulls, None) if len(nulls) else series


class Recorder:
    """The middleware's log."""

    def __init__(self, write: Write, reference: Reference) -> None:
        self._write = write
        self._reference = reference
        self._rows: defaultdict[str, list[tuple[Any, ...]]] = defaultdict(list)

    def record(self, record: Record) -> None:
        self.row(_TABLES[type(record)], record)

    def notify(self, time_ns: int, event: Event) -> None:
        self.row("notifications", (time_ns, event.id, self._reference.identify(event), event.readings()))

    def hops(self, hops: Records, receptions: Records) -> None:
        self.records(
            "messages",
            hops,
            kind=_names(Kind, hops["tag"] & (1 << KIND_BITS) - 1),
            resend=hops["tag"] >> KIND_BITS,
            destination=nullable(hops["destination"], NOBODY),
            receiver=nullable(hops["receiver"], NOBODY),
            outcome=_names(Outcome, hops["outcome"]),
        )
        self.records("receptions", receptions)

    def beacons(self, totals: Records) -> None:
        self.records("beacons", totals, node=np.arange(len(totals)))

    def row(self, table: str, row: tuple[Any, ...]) -> None:
        """`row` holds the table's columns in order, less `query_id` and `replica`."""
        rows = self._rows[table]
        rows.append(row)
        if len(rows) >= CHUNK_ROWS:
            self._flush(table)

    def records(self, table: str, records: Records, **columns: Any) -> None:
        self.columns(table, **{name: records[name] for name in records.dtype.names or ()} | columns)

    def columns(self, table: str, **columns: Sequence[Any] | Records | pl.Series) -> None:
        count = len(next(iter(columns.values())))
        if count:
            values = {name: np.full(count, value) for name, value in _SINGLE_QUERY.items()} | columns
            self._write(table, pl.DataFrame([_series(n, values[n], t) for n, t in RUN_TABLES[table].items()]))

    def flush(self) -> None:
        for table in list(self._rows):
            self._flush(table)

    def _flush(self, table: str) -> None:
        names = [name for name in RUN_TABLES[table] if name not in _SINGLE_QUERY]
        self.columns(table, **dict(zip(names, zip(*self._rows.pop(table), strict=True), strict=True)))


def _series(name: str, values: Any, dtype: pl.DataType) -> pl.Series:
    if isinstance(dtype, pl.List):
        return _lists(name, values)
    return pl.Series(name, np.ascontiguousarray(values) if isinstance(values, np.ndarray) else values, dtype)


def _lists(name: str, lists: Sequence[Sequence[int]]) -> pl.Series:
    """Through JSON, as polars would build a Series for each list and take twenty times as long."""
    return pl.Series(name, [str(list(ids)) for ids in lists]).str.json_decode(pl.List(pl.Int64))
