"""What became of the messages of an own application, and what it logged."""

from collections.abc import Iterator

import polars as pl

from dcep.analysis.tables import printable
from dcep.archive.runlog import RunLog

MAX_NAMES = 20


def account_of(log: RunLog) -> Iterator[str]:
    name = log.table("applications").item(0, "name")
    yield printable(f"dcep has no ground truth for application={name}, so nothing counts as missed.")
    if log.has_messages:
        hops = log.scan("messages").filter(kind="application")
        yield from _tally("Hops, by how they ended", hops, "outcome")
    yield from _tally("Records", log.scan("records"), "name")


def _tally(title: str, rows: pl.LazyFrame, column: str) -> Iterator[str]:
    counts = rows.group_by(column).len().sort("len", column, descending=[True, False]).collect()
    yield ""
    yield f"{title}: {counts['len'].sum():,}"
    yield from (printable(f"{count:>8,}  {name}") for name, count in counts.head(MAX_NAMES).iter_rows())
