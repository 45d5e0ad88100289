"""Contacts under a header: two nodes, a start, and an end or a duration."""

from pathlib import Path

import polars as pl

from dcep.core.movement import Floats
from dcep.traces.contacts import Contacts
from dcep.traces.formats._labels import labelled
from dcep.traces.formats._loading import load, preview
from dcep.traces.formats._table import Table
from dcep.traces.formats._times import seconds, times_of
from dcep.traces.formats.base import SECONDS, TABLE_OPTIONS, Format, ReadOptions, Recording
from dcep.traces.formats.evidence import kind_of


def read(path: Path, options: ReadOptions) -> Recording:
    table = load(path, options)
    one, other = table.take("a"), table.take("b")
    if one is None or other is None:
        raise table.lacks("a and b, the two nodes of a contact")
    return recording_of(table, one, other, *_intervals(table), warns_of_merging=True)


def recording_of(
    table: Table, one: int, other: int, start_s: Floats, end_s: Floats, warns_of_merging: bool = False
) -> Recording:
    """`one` and `other` are the columns of the nodes."""
    labels, (a, b) = labelled(table, one, other)
    kept = a != b
    table.skip(pl.Series(~kept), "join a node to itself")
    contacts = Contacts.from_intervals(labels, a[kept], b[kept], start_s[kept], end_s[kept])
    if (merged := kept.sum() - len(contacts.a)) and warns_of_merging:
        table.warnings.append(f"{merged:,} contacts overlap or touch another of their pair, and were merged")
    return Recording(contacts, float(start_s[kept].min()), float(end_s[kept].max()), tuple(table.warnings))


def _intervals(table: Table) -> tuple[Floats, Floats]:
    start = table.take("start")
    end = None if table.given.get("duration") else table.take("end")
    dates = table.candidates("date")
    start_s = times_of(table) if start is None else seconds(table, start, dates)
    if start_s is None:
        raise table.lacks("the start of a contact")
    guessed = any("time_unit" in warning for warning in table.warnings)
    is_duration = end is None
    if end is None and (end := table.take("duration")) is None:
        raise table.lacks("the end or the duration of a contact")
    units = {table.columns[index].unit for index in table.used} & SECONDS.keys()
    unclear = units - {"s"} or (guessed and is_duration)
    if unclear and not (table.columns[end].unit or table.options.time_unit):
        raise table.fault(f"cannot tell the unit of {table.title(end)}; give the option time_unit")
    end_s = start_s + seconds(table, end) if is_duration else seconds(table, end, dates)
    table.refuse(pl.Series(end_s < start_s), end, "an end that is not before the start")
    return start_s, end_s


FORMAT = Format("contacts", lambda head: 2 * (kind_of(preview(head)) == "contacts"), read, TABLE_OPTIONS)
