"""The ONE's standard events, of which `time CONN a b up` and `down` are the contacts."""

from dataclasses import replace
from itertools import pairwise
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from dcep.traces.formats._gather import Intervals
from dcep.traces.formats._rows import Cells, Preview, Rows, is_number, mostly, unexpected
from dcep.traces.formats.base import ROW_OPTIONS, Format, Head, ReadOptions, Recording

_MESSAGE_ACTIONS = {"C", "S", "DE", "A", "DR", "R"}


class _Event(NamedTuple):
    time_s: float
    link: tuple[int, int, str]  # two nodes, and their interface if the file names it
    up: bool


def _is_connection(cells: Cells) -> bool:
    return len(cells) >= 5 and cells[1].upper() == "CONN" and cells[4].lower() in ("up", "down")


def _is_message(cells: Cells) -> bool:
    return len(cells) >= 4 and cells[1].upper() in _MESSAGE_ACTIONS and is_number(cells[0])


def _recognises(head: Head) -> int:
    rows = Preview.of(head).rows
    return 2 if any(map(_is_connection, rows)) else int(mostly(map(_is_message, rows)))


def _read(path: Path, options: ReadOptions) -> Recording:
    intervals, events, messages = Intervals(), [], 0
    with Rows(path, options) as rows:
        for cells in rows:
            if _is_connection(cells):
                a, b = intervals.nodes[cells[2]], intervals.nodes[cells[3]]
                link = min(a, b), max(a, b), "".join(cells[5:6])
                events.append(_Event(rows.seconds(cells[0]), link, cells[4].lower() == "up"))
            elif _is_message(cells):
                messages += 1
            else:
                raise unexpected("time CONN a b up|down", cells)
        unsorted = sum(later.time_s < event.time_s for event, later in pairwise(events))
        events.sort(key=attrgetter("time_s"))
        idle, unclosed = _pair_up(events, intervals)
        counts = {
            "message events were skipped": messages,
            "events were out of time order, and were sorted": unsorted,
            "events found their link already up or down, and were skipped": idle,
            "links were still up, and end at the last event": unclosed,
        }
        return replace(intervals.recording(rows, counts), start_s=events[0].time_s, end_s=events[-1].time_s)


def _pair_up(events: list[_Event], intervals: Intervals) -> tuple[int, int]:
    """Adds the contacts. Returns how many events changed nothing, and how many links never went down."""
    up_since: dict[tuple[int, int, str], float] = {}
    idle = 0
    for time_s, link, up in events:
        if up == (link in up_since):
            idle += 1
        elif up:
            up_since[link] = time_s
        else:
            intervals.add(link[0], link[1], up_since.pop(link), time_s)
    for (a, b, _), start_s in up_since.items():
        intervals.add(a, b, start_s, events[-1].time_s)
    return idle, len(up_since)


FORMAT = Format("one-connections", _recognises, _read, ROW_OPTIONS)
