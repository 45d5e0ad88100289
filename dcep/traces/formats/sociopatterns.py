"""SocioPatterns' contact lists: `t i j` says that i and j met during the period that ends at t."""

import math
import re
from itertools import pairwise
from pathlib import Path

from dcep.traces.formats._gather import Intervals, is_pair
from dcep.traces.formats._rows import Cells, Preview, Rows, is_number, mostly, rough_value
from dcep.traces.formats.base import ROW_OPTIONS, Format, Head, ReadOptions, Recording

PERIOD_S = 20.0

_NODE = "(?:id|node|person|user|tag)"
_COLUMNS = ["t|ts|(?:contact)?time(?:stamp|s)?", f"i|source|src|{_NODE}[1ai]", f"j|target|dst|{_NODE}[2bj]"]
_INTERVAL = re.compile("end|stop|last|dur", re.IGNORECASE)


def _named_columns(header: Cells) -> list[int] | None:
    names = [re.sub("[^a-z0-9]", "", cell.lower()) for cell in header]
    found = [[index for index, name in enumerate(names) if re.fullmatch(usual, name)] for usual in _COLUMNS]
    return [indexes[0] for indexes in found] if all(found) else None


def _is_meeting(cells: Cells) -> bool:
    return len(cells) >= 3 and is_number(cells[0]) and is_pair(cells[1], cells[2]) and cells[1] != cells[2]


def _steps(times: list[float]) -> list[float]:
    return [round(later - time, 6) for time, later in pairwise(sorted(set(filter(math.isfinite, times))))]


def _recognises(head: Head) -> int:
    preview = Preview.of(head)
    if _named_columns(preview.above):
        return 0 if any(map(_INTERVAL.match, preview.above)) else 2
    if preview.has_header or not mostly(map(_is_meeting, preview.rows)):
        return 0
    # Any three whole numbers look like a meeting, so the first must behave like a clock.
    rows = list(filter(_is_meeting, preview.rows))
    times = [rough_value(row[0]) for row in rows]
    steps = _steps(times)
    ticks = mostly(step % (head.options.period_s or 10) == 0 for step in steps)
    in_order = not any(later < time for time, later in pairwise(times))
    if any(is_number(cell) for row in rows for cell in row[3:4]):  # as in Haggle's rows, and BonnMotion's
        return int(ticks or (not steps and times[0] > 0 and times[0] % PERIOD_S == 0))
    same_people = len(rows) < 10 or not {row[1] for row in rows}.isdisjoint(row[2] for row in rows)
    return int(ticks or (in_order and same_people))


def _read(path: Path, options: ReadOptions) -> Recording:
    intervals, period_s, times = Intervals(), options.period_s or PERIOD_S, set()
    with Rows(path, options) as rows:
        t, i, j = 0, 1, 2
        if rows.titles and (columns := _named_columns(rows.titles[-1])):
            t, i, j = columns
            rows.titles.pop()
        for cells in rows.at_least(max(t, i, j) + 1, "t i j"):
            time_s = rows.seconds(cells[t])
            times.add(time_s)
            # Rounded, so that successive periods of 0.1 s touch.
            start_s, end_s = round(time_s - period_s, 6), round(time_s, 6)
            intervals.add(intervals.nodes[cells[i]], intervals.nodes[cells[j]], start_s, end_s)
        steps = _steps(list(times))
        hint = f"the period of {period_s:g} s; the option period_s sets it"
        counts = {
            f"steps between times are shorter than {hint}": sum(step < period_s for step in steps),
            f"steps between times are all longer than {hint}": (
                len(steps) if len(steps) >= 10 and min(steps) > period_s else 0
            ),
        }
        return intervals.recording(rows, counts)


FORMAT = Format("sociopatterns", _recognises, _read, (*ROW_OPTIONS, "period_s"))
