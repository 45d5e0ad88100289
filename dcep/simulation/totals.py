"""The log level `metrics`: totals in place of a row for each hop and datagram."""

from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from dcep.archive.runfile import Write
from dcep.archive.schema import MESSAGES, RUN_TABLES, traffic_of

_SUMS = ("messages", "bytes")


@contextmanager
def totalling(write: Write) -> Iterator[Write]:
    parts = []

    def write_totals(table: str, rows: pl.DataFrame) -> None:
        if table == MESSAGES:
            parts.append(traffic_of(rows.lazy()).collect())
        elif table not in ("contents", "waits", "carried", "receptions"):
            write(table, rows)

    yield write_totals
    if any(part.height for part in parts):
        keys = [name for name in RUN_TABLES["traffic"] if name not in _SUMS]
        write("traffic", pl.concat(parts).group_by(keys).agg(pl.col(_SUMS).sum()).sort(keys))
