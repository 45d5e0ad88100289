"""The movement and connection files of the ONE simulator."""

from pathlib import Path
from typing import SupportsInt

import numpy as np
import polars as pl

from dcep.traces.base import (
    ROW_OPTIONS,
    Head,
    ReadOptions,
    Recording,
    Samples,
    TraceFile,
    TraceFormat,
    counted,
)
from dcep.traces.contacts import Contacts
from dcep.traces.coordinates import is_geographic
from dcep.traces.tables.evidence import mostly
from dcep.traces.tables.labels import labelled
from dcep.traces.tables.loading import bare_preview, load_bare
from dcep.traces.tables.numbers import bounded, counted_seconds, rough
from dcep.traces.tables.table import Table

# The ONE's external movement: a line of bounds, then `time id x y`.


def _widths(table: Table) -> pl.Series:
    return table.cells.select(pl.sum_horizontal(pl.all().is_not_null())).to_series()


def _bounds(table: Table) -> int:
    """How many the first row has: of time, x, y, and perhaps z. Real files do not keep to them."""
    cells = pl.Series(table.cells.row(0), dtype=pl.String).drop_nulls()
    return len(cells) if len(cells) in (6, 8) and not rough(cells).has_nulls() else 0


def _is_movement(head: Head) -> int:
    if (table := bare_preview(head, 6)) is None or not (bounds := _bounds(table)):
        return 0
    rows = _widths(table).is_in([4, 1 + bounds // 2]) & rough(table[0]).is_not_null()
    return mostly(rows[1:]) * (2 if bounds == 6 else 1)  # eight values, then fours, may be BonnMotion's in 3D


def _movement_samples(path: Path, options: ReadOptions) -> Samples:
    table = load_bare(path, options, 4, "time id x y", ragged=True)
    if bounds := _bounds(table):
        if table.cells.height == 1:
            raise table.fault("no positions below the line of bounds", 0)
        table.keep(table.lines > table.lines[0])
    if (wrong := ~_widths(table).is_in([4, 1 + bounds // 2])).any():
        raise table.fault("expected 'time id x y'", wrong.arg_true()[0])
    (labels, (node,)), x, y = labelled(table, 1), bounded(table, 2), bounded(table, 3)
    geographic = is_geographic(path, x, y, options.coordinates)
    return Samples(labels, node, counted_seconds(table, 0), x, y, geographic, None, True, table.warnings)


class OneMovement(TraceFormat, kind="one-movement"):
    honours = (*ROW_OPTIONS, "coordinates")

    def recognises(self, head: Head) -> float:
        return _is_movement(head)

    def read(self, file: TraceFile) -> Samples:
        return _movement_samples(file.path, file.options)


# The ONE's standard events, of which `time CONN a b up` and `down` are the contacts.


_MESSAGE_ACTIONS = ["C", "S", "DE", "A", "DR", "R"]


def _word(table: Table, index: int) -> pl.Series:
    if index >= table.cells.width:
        return pl.repeat("", table.cells.height, eager=True)
    return table.text(index).str.strip_chars().str.to_uppercase().fill_null("")


def _read_connections(path: Path, options: ReadOptions) -> Recording:
    table = load_bare(path, options, 4, "time CONN a b up|down", ragged=True)
    actions = _word(table, 1)
    messages = actions.is_in(_MESSAGE_ACTIONS)
    table.refuse(~messages & (actions != "CONN"), 1, "CONN, or the action on a message")
    if messages.all():
        raise table.fault("no contacts between two nodes", len(messages) - 1)
    table.keep(~messages)
    if not (known := (states := _word(table, 4)).is_in(["UP", "DOWN"])).all():
        raise table.fault("expected 'time CONN a b up|down'", (~known).arg_true()[0])
    time_s, (labels, (a, b)) = counted_seconds(table, 0), labelled(table, 2, 3)
    link = {"a": np.minimum(a, b), "b": np.maximum(a, b), "interface": _word(table, 5)}
    events = pl.DataFrame(link | {"start": time_s, "up": states == "UP"}).sort(
        *link, "start", maintain_order=True
    )
    same_link = pl.all_horizontal(pl.col(*link) == pl.col(*link).shift())
    changes = events.filter(pl.col("up") != (pl.col("up").shift() & same_link).fill_null(False))
    ups = changes.with_columns(end=pl.when(same_link).then("start").shift(-1)).filter("up")
    kept = ups.filter(pl.col("a") != pl.col("b")).select(
        "a", "b", "start", pl.col("end").fill_null(time_s.max())
    )
    if kept.is_empty():
        raise table.fault("no contacts between two nodes")
    counts: dict[str, SupportsInt] = {
        "contacts of a node with itself were skipped": ups.height - kept.height,
        "message events were skipped": int(messages.sum()),
        "events were out of time order, and were sorted": np.count_nonzero(np.diff(time_s) < 0),
        "events found their link already up or down, and were skipped": events.height - changes.height,
        "links were still up, and end at the last event": ups["end"].null_count(),
    }
    contacts = Contacts.from_intervals(labels, *kept)
    return Recording(contacts, float(time_s.min()), float(time_s.max()), (*table.warnings, *counted(counts)))


class OneConnections(TraceFormat, kind="one-connections"):
    honours = ROW_OPTIONS

    def recognises(self, head: Head) -> float:
        if (table := bare_preview(head, 4)) is None:
            return 0
        actions = _word(table, 1)
        if ((actions == "CONN") & _word(table, 4).is_in(["UP", "DOWN"])).any():
            return 2
        # An event of another table may be called A too, but no message's id is a number.
        return int(mostly(actions.is_in(_MESSAGE_ACTIONS) & _word(table, 2).str.contains("^[A-Z]+[0-9]+$")))

    def read(self, file: TraceFile) -> Recording:
        return _read_connections(file.path, file.options)
