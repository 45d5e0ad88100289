"""Lists of contacts: any table with a header, Haggle's and SocioPatterns'."""

import re
from pathlib import Path

import numpy as np
import polars as pl

from dcep.core.movement import Floats
from dcep.traces.base import (
    ROW_OPTIONS,
    SECONDS,
    TABLE_OPTIONS,
    Head,
    ReadOptions,
    Recording,
    TraceFile,
    TraceFormat,
    counted,
)
from dcep.traces.contacts import Contacts
from dcep.traces.tables.evidence import FEW_ROWS, SOME_ROWS, are_meetings, are_pairs, kind_of, mostly, values
from dcep.traces.tables.labels import labelled
from dcep.traces.tables.loading import bare_preview, load, load_bare, preview
from dcep.traces.tables.numbers import counted_seconds
from dcep.traces.tables.table import Table
from dcep.traces.tables.times import seconds, times_of

# Contacts under a header: two nodes, a start, and an end or a duration.


def _read_table(path: Path, options: ReadOptions) -> Recording:
    table = load(path, options)
    one, other = table.take("a"), table.take("b")
    if one is None or other is None:
        raise table.lacks("a and b, the two nodes of a contact")
    return _contacts(table, one, other, *_intervals(table), warns_of_merging=True)


def _contacts(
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


class ContactTable(TraceFormat, kind="contacts"):
    honours = TABLE_OPTIONS

    def recognises(self, head: Head) -> float:
        return 2 * (kind_of(preview(head)) == "contacts")

    def read(self, file: TraceFile) -> Recording:
        return _read_table(file.path, file.options)


# Contact intervals as Haggle and other CRAWDAD data sets list them: `a b first last`.


def _behave_as_contacts(rows: pl.DataFrame) -> bool:
    """Unlike a station, a day and its lowest and highest temperature."""
    first, last = rows["first"].to_numpy(), rows["last"].to_numpy()
    earlier_end = pl.col("last").shift().over("a", "b")
    in_turn = rows.sort("first").select(pl.col("first") >= earlier_end).to_series().drop_nulls()
    is_grid = not len(in_turn) and rows.height > 0.8 * rows["a"].n_unique() * rows["b"].n_unique()
    in_order = (rows["first"].is_sorted() or rows["last"].is_sorted()) and np.ptp(first) > 0
    brief = np.median(last - first) <= (last.max() - first.min()) / 2
    return bool(brief and (in_order or (not is_grid and 2 * (in_turn.sum() + 1) >= len(in_turn))))


def _read_haggle(path: Path, options: ReadOptions) -> Recording:
    table = load_bare(path, options, 4, "a b first last")
    first_s, last_s = counted_seconds(table, 2), counted_seconds(table, 3)
    table.refuse(pl.Series(last_s < first_s), 3, "an end that is not before the start")
    return _contacts(table, 0, 1, first_s, last_s)


class Haggle(TraceFormat, kind="haggle"):
    honours = ROW_OPTIONS

    def recognises(self, head: Head) -> float:
        if (table := bare_preview(head, 4)) is None or not are_pairs(table, 0, 1):
            return 0
        first, last = values(table, 2), values(table, 3)
        if not mostly((first >= 0) & (first <= last)):
            return 0
        rows = pl.DataFrame({"a": table[0], "b": table[1], "first": first, "last": last}).drop_nans()
        if rows.height < FEW_ROWS:  # lowest and highest values all overlap, as few contacts do
            return int(rows.height <= SOME_ROWS or np.nanmax(first) >= np.nanmin(last))
        return int(_behave_as_contacts(rows))

    def read(self, file: TraceFile) -> Recording:
        return _read_haggle(file.path, file.options)


# SocioPatterns' contact lists: `t i j` says that i and j met during the period that ends at t.


PERIOD_S = 20.0

_NODE = "(?:id|node|person|user|tag)"
_COLUMNS = ["t|ts|(?:contact)?time(?:stamp|s)?", f"i|source|src|{_NODE}[1ai]", f"j|target|dst|{_NODE}[2bj]"]


def _named_columns(table: Table) -> list[int] | None:
    names = [re.sub("[^a-z0-9]", "", each.title.lower()) for each in table.columns]
    found = [[index for index, name in enumerate(names) if re.fullmatch(usual, name)] for usual in _COLUMNS]
    return [indices[0] for indices in found] if all(found) else None


def _steps(times: Floats) -> Floats:
    return np.diff(np.unique(times[np.isfinite(times)])).round(6)


def _read_sociopatterns(path: Path, options: ReadOptions) -> Recording:
    table, period_s = load_bare(path, options, 3, "t i j"), options.period_s or PERIOD_S
    t, i, j = _named_columns(table) or range(3)
    steps = _steps(time_s := counted_seconds(table, t))
    hint = f"the period of {period_s:g} s; the option period_s sets it"
    table.warnings += counted(
        {
            f"steps between times are shorter than {hint}": np.count_nonzero(steps < period_s),
            f"steps between times are all longer than {hint}": (
                len(steps) if len(steps) >= 10 and steps.min() > period_s else 0
            ),
        }
    )
    # Rounded, so that successive periods of 0.1 s touch.
    return _contacts(table, i, j, (time_s - period_s).round(6), time_s.round(6))


class SocioPatterns(TraceFormat, kind="sociopatterns"):
    honours = (*ROW_OPTIONS, "period_s")

    def recognises(self, head: Head) -> float:
        if not head.is_parquet and (named := _named_columns(preview(head))):
            kind = kind_of(preview(head))  # time,node1,node2 may be either, and then the user has to say
            return 2 * (kind is None or (kind == "sensor" and are_meetings(preview(head), *named[1:])))
        table = bare_preview(head, 3)
        if table is None or not are_meetings(table, 1, 2):
            return 0
        # Any three whole numbers look like a meeting, so the first must behave like a clock.
        if not mostly(np.isfinite(times := values(table, 0))):
            return 0
        steps = _steps(times)
        ticks = mostly(steps % (head.options.period_s or 10) == 0)
        if (
            len(table.columns) > 3 and np.isfinite(values(table, 3)).any()
        ):  # as in Haggle's rows, and BonnMotion's
            one_tick = not len(steps) and times[0] > 0 and times[0] % PERIOD_S == 0
            return int(ticks or (one_tick and not (values(table, 3) % 1 > 0).any()))
        both = table.cells.height < FEW_ROWS or 4 * table[1].is_in(table[2].implode()).sum() > len(times)
        return int(ticks or (both and not (np.diff(times) < 0).any()))

    def read(self, file: TraceFile) -> Recording:
        return _read_sociopatterns(file.path, file.options)
