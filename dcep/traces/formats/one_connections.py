"""The ONE's standard events, of which `time CONN a b up` and `down` are the contacts."""

from pathlib import Path
from typing import SupportsInt

import numpy as np
import polars as pl

from dcep.traces.contacts import Contacts
from dcep.traces.formats._labels import labelled
from dcep.traces.formats._loading import bare_preview, load_bare
from dcep.traces.formats._numbers import counted_seconds
from dcep.traces.formats._table import Table
from dcep.traces.formats.base import ROW_OPTIONS, Format, Head, ReadOptions, Recording, counted
from dcep.traces.formats.evidence import mostly

_MESSAGE_ACTIONS = ["C", "S", "DE", "A", "DR", "R"]


def _word(table: Table, index: int) -> pl.Series:
    if index >= table.cells.width:
        return pl.repeat("", table.cells.height, eager=True)
    return table.text(index).str.strip_chars().str.to_uppercase().fill_null("")


def _recognises(head: Head) -> int:
    if (table := bare_preview(head, 4)) is None:
        return 0
    actions = _word(table, 1)
    if ((actions == "CONN") & _word(table, 4).is_in(["UP", "DOWN"])).any():
        return 2
    # An event of another table may be called A too, but no message's id is a number.
    return int(mostly(actions.is_in(_MESSAGE_ACTIONS) & _word(table, 2).str.contains("^[A-Z]+[0-9]+$")))


def _read(path: Path, options: ReadOptions) -> Recording:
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


FORMAT = Format("one-connections", _recognises, _read, ROW_OPTIONS)
