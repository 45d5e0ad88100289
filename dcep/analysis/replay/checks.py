"""Refuses a run whose tables the page could not draw."""

import polars as pl

from dcep.archive.runlog import RunLog
from dcep.errors import InputError

_NODES = (
    "node",
    "a",
    "b",
    "sender",
    "receiver",
    "origin",
    "destination",
    "sink",
    "producer",
    "other",
    "unit",
    "way",
)
_NEEDED = ("time_ns", "up_ns", "a", "b", "node", "sender", "producer", "kind", "unit")
# Columns that are needed in this table only, or in all but this one.
_EXCEPTIONS = {("receptions", "receiver"), ("carried", "kind")}


def _damaged(log: RunLog, problem: str) -> InputError:
    return InputError(
        f"{log.archive.source}: run {log.run_id} is damaged, or not as dcep writes it: {problem}"
    )


def check_rows(log: RunLog, name: str, rows: pl.DataFrame) -> None:
    nodes = log.table("nodes").height
    for column in rows:
        if column.has_nulls() and (column.name in _NEEDED) != ((name, column.name) in _EXCEPTIONS):
            raise _damaged(log, f"{column.name} is missing from its {name}")
        named = column.explode() if column.name == "way" else column
        if column.name in _NODES and named.dtype.is_integer() and not named.is_between(0, nodes - 1).all():
            raise _damaged(log, f"its {name} name a node that it does not have")


def check_world(log: RunLog) -> None:
    """The tables that all else is drawn on."""
    phases, numbers = log.table("phases"), log.table("nodes")["node"].sort().to_list()
    if phases.drop_nulls().height != 1 or phases.height != 1 or phases["end_ns"].item() < 0:
        raise _damaged(log, "expected one whole row of phases")
    if not numbers or numbers != list(range(len(numbers))):
        raise _damaged(log, "expected nodes that are numbered from 0")
    for name in "trajectories", "links", "hosts":
        check_rows(log, name, log.table(name))
    x, y = pl.col("x_m"), pl.col("y_m")
    whole = (x.is_null() & y.is_null()) | (x.is_finite() & y.is_finite()).fill_null(False)
    if not log.table("trajectories").select(whole.all()).item():
        raise _damaged(log, "expected two finite coordinates, or none, for each corner of its trajectories")
