"""SocioPatterns' contact lists: `t i j` says that i and j met during the period that ends at t."""

import re
from pathlib import Path

import numpy as np

from dcep.core.movement import Floats
from dcep.traces.formats._loading import bare_preview, load_bare, preview
from dcep.traces.formats._numbers import counted_seconds
from dcep.traces.formats._table import Table
from dcep.traces.formats.base import ROW_OPTIONS, Format, Head, ReadOptions, Recording, counted
from dcep.traces.formats.contact_table import recording_of
from dcep.traces.formats.evidence import FEW_ROWS, are_meetings, kind_of, mostly, values

PERIOD_S = 20.0

_NODE = "(?:id|node|person|user|tag)"
_COLUMNS = ["t|ts|(?:contact)?time(?:stamp|s)?", f"i|source|src|{_NODE}[1ai]", f"j|target|dst|{_NODE}[2bj]"]


def _named_columns(table: Table) -> list[int] | None:
    names = [re.sub("[^a-z0-9]", "", each.title.lower()) for each in table.columns]
    found = [[index for index, name in enumerate(names) if re.fullmatch(usual, name)] for usual in _COLUMNS]
    return [indices[0] for indices in found] if all(found) else None


def _steps(times: Floats) -> Floats:
    return np.diff(np.unique(times[np.isfinite(times)])).round(6)


def _recognises(head: Head) -> int:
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


def _read(path: Path, options: ReadOptions) -> Recording:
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
    return recording_of(table, i, j, (time_s - period_s).round(6), time_s.round(6))


FORMAT = Format("sociopatterns", _recognises, _read, (*ROW_OPTIONS, "period_s"))
