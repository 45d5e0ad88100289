"""Turns what the models emit into rows of the archive's tables, a bounded number at a time."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any

import numpy as np
import polars as pl

from dcep.archive.runfile import Write
from dcep.archive.schema import RUN_TABLES
from dcep.cep.events import Event
from dcep.cep.reference import Readings, Reference
from dcep.middleware import records
from dcep.middleware.messages import COPY, NO_QUERY, QUERY, Kind
from dcep.network.base import NOBODY, Network, Outcome, Records, Release

CHUNK_ROWS = 16_384

_TABLES = {
    records.Content: "contents",
    records.Wait: "waits",
    records.Stall: "stalls",
    records.Hosting: "hosts",
    records.Removal: "removals",
    records.Unplaced: "unplaced",
    records.Activity: "activations",
    records.Sharing: "shares",
    records.Feed: "feeds",
    records.Derivation: "events",
    records.Discard: "discards",
    records.Reconfiguration: "reconfigurations",
    records.Planning: "plans",
    records.Move: "migrations",
    records.Fault: "faults",
    records.Energy: "energy",
}


def _names(members: type[Enum], codes: Records) -> pl.Series:
    return pl.Series([member.name.lower() for member in members]).gather(codes)


def nullable(values: Records, none: int) -> pl.Series:
    series, nulls = pl.Series(np.ascontiguousarray(values)), np.flatnonzero(values == none)
    return series.scatter(nulls, None) if len(nulls) else series


class Identifier:
    """Tells which of a reference's events each notification reports."""

    def __init__(self, reference: Reference) -> None:
        self._reference = reference
        self._reported: Counter[int] = Counter()

    def of(self, event: Event, readings: Readings) -> int | None:
        indices = self._reference.identify(event, readings)
        if len(indices) < 2:
            return indices[0] if indices else None
        self._reported[indices[0]] += 1  # they have the same readings, and each takes one notification first
        return indices[min(self._reported[indices[0]], len(indices)) - 1]


class Recorder:
    """The middleware's log."""

    def __init__(self, write: Write, references: Sequence[Reference]) -> None:
        self.tenures: list[records.Hosting] = []
        self._write = write
        self._references = references  # by query
        self._identifiers = list(map(Identifier, references))
        self._rows: defaultdict[str, list[tuple[Any, ...]]] = defaultdict(list)
        self._missing: set[tuple[int, int]] = set()  # expected events, while anyone waits for them
        self._all_notified: Callable[[], None] = lambda: None

    def when_all_are_notified(self, action: Callable[[], None]) -> None:
        self._missing = {
            (query, id) for query, each in enumerate(self._references) for id in range(len(each.events))
        }
        self._all_notified = action
        if not self._missing:
            action()

    def record(self, record: records.Record) -> None:
        kind = type(record)
        if kind is records.Hosting:
            self.tenures.append(record)  # type: ignore[arg-type]
        self.row(_TABLES[kind], record)

    def notify(self, time_ns: int, query: int, event: Event) -> None:
        readings = event.readings()
        expected = self._identifiers[query].of(event, readings)
        if expected is not None and (query, expected) in self._missing:
            self._missing.remove((query, expected))
            if not self._missing:
                self._all_notified()
        network_ns = time_ns - event.end_ns - sum(event.spent)
        self.row(
            "notifications", (time_ns, query, event.id, expected, readings, network_ns, *event.spent, None)
        )

    def hops(self, hops: Records, receptions: Records) -> None:
        tags = np.ascontiguousarray(hops["tag"])
        self.array(
            "messages",
            hops,
            kind=_names(Kind, tags % QUERY),
            resend=tags // COPY,
            query_id=nullable(np.where(tags > Kind.SUMMARY, tags % COPY // QUERY, NO_QUERY), NO_QUERY),
            destination=nullable(hops["destination"], NOBODY),
            receiver=nullable(hops["receiver"], NOBODY),
            outcome=_names(Outcome, hops["outcome"]),
        )
        self.array("receptions", receptions)

    def stays(self, stays: Records) -> None:
        for start in range(0, len(stays), CHUNK_ROWS):
            chunk = stays[start : start + CHUNK_ROWS]
            self.array("carried", chunk, cause=_names(Release, chunk["cause"]))

    def network_totals(self, network: Network) -> None:
        for table, totals in ("beacons", network.beacon_totals()), ("air", network.air_totals()):
            self.array(table, totals, node=np.arange(len(totals)))

    def row(self, table: str, row: tuple[Any, ...]) -> None:
        """`row` holds the table's columns in order."""
        rows = self._rows[table]
        rows.append(row)
        if len(rows) >= CHUNK_ROWS:
            self._flush(table)

    def array(self, table: str, rows: Records, **columns: Any) -> None:
        self.columns(table, **{name: rows[name] for name in rows.dtype.names or ()} | columns)

    def columns(self, table: str, **columns: Sequence[Any] | Records | pl.Series) -> None:
        if len(next(iter(columns.values()))):
            self._write(
                table, pl.DataFrame([_series(n, columns[n], t) for n, t in RUN_TABLES[table].items()])
            )

    def flush(self) -> None:
        for table in list(self._rows):
            self._flush(table)

    def _flush(self, table: str) -> None:
        self.columns(
            table, **dict(zip(RUN_TABLES[table], zip(*self._rows.pop(table), strict=True), strict=True))
        )


def _series(name: str, values: Any, dtype: pl.DataType) -> pl.Series:
    if isinstance(dtype, pl.List):
        return _lists(name, values)
    return pl.Series(name, np.ascontiguousarray(values) if isinstance(values, np.ndarray) else values, dtype)


def _lists(name: str, lists: Sequence[Sequence[int]]) -> pl.Series:
    """Through JSON, as polars would build a Series for each list and take twenty times as long."""
    return pl.Series(name, [str(list(ids)) for ids in lists]).str.json_decode(pl.List(pl.Int64))
