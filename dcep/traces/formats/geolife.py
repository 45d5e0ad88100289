"""GeoLife's .plt files: six lines of header, then the points of one person."""

import re
from array import array
from datetime import date
from functools import lru_cache
from pathlib import Path

import numpy as np

from dcep.traces.formats._gather import Points
from dcep.traces.formats._rows import Cells, Preview, Rows, is_number, mostly, rough_value, unexpected
from dcep.traces.formats._samples import sampled_format
from dcep.traces.formats.base import Head, ReadOptions, Samples, node_name

_DAY_S = 86_400
_DAYS_TO_1970 = 25_569  # from 1899-12-30
_HEADER = re.compile("geolife|oziexplorer|wgs ?84|altitude is in feet|reserved", re.IGNORECASE)
_DATE = re.compile(r"([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})")
_CLOCK = re.compile(r"([01]?[0-9]|2[0-3]):([0-5][0-9]):([0-5][0-9](?:\.[0-9]+)?) ?([ap]m)?", re.IGNORECASE)


def _is_point(cells: Cells) -> bool:
    return (
        len(cells) == 7
        and all(map(is_number, cells[:5]))
        and rough_value(cells[2]) in (0, 1)
        and ":" in cells[6]
    )


def _is_header(cells: Cells) -> bool:
    """The last two lines: the track's colour and name, and a count of points that nobody fills in."""
    return (len(cells) == 1 and is_number(cells[0])) or (len(cells) >= 8 and ":" not in "".join(cells[5:7]))


def _recognises(head: Head) -> int:
    if sum(bool(_HEADER.match(line.strip('",;'))) for line in head.lines[:20]) >= 3:
        return 2
    return int(mostly(map(_is_point, Preview.of(head).rows)))


@lru_cache(maxsize=16)
def _midnight_s(text: str) -> float | None:
    parts = _DATE.fullmatch(text)
    return (date(*map(int, parts.groups())) - date(1970, 1, 1)).total_seconds() if parts else None


def _unix_seconds(counted_s: float, day: str, time: str) -> float:
    """A spreadsheet rounds the count of days and respells the date, but the count still tells the day."""
    clock = _CLOCK.fullmatch(time)
    if not clock:
        raise ValueError(f"expected a time such as 14:30:00, found {time[:30]!r}")
    hour = int(clock[1]) % 12 + 12 * (clock[4].lower() == "pm") if clock[4] else int(clock[1])
    clock_s = 3600 * hour + 60 * int(clock[2]) + float(clock[3])
    midnight_s = _midnight_s(day)
    return clock_s + (round((counted_s - clock_s) / _DAY_S) * _DAY_S if midnight_s is None else midnight_s)


def _samples(path: Path, options: ReadOptions) -> Samples:
    points, breaks, disagreeing = Points(geographic=True), array("b"), 0
    with Rows(path, options) as rows:
        for cells in rows:
            if not points and _is_header(cells):
                continue
            if len(cells) < 7:
                raise unexpected("latitude,longitude,0,altitude,days,date,time", cells)
            counted_s = (rows.number(cells[4]) - _DAYS_TO_1970) * _DAY_S
            time_s = _unix_seconds(counted_s, cells[5], cells[6])
            disagreeing += abs(time_s - counted_s) > 1
            points.add(0, time_s, rows.number(cells[1]), rows.number(cells[0]))
            breaks.append(rough_value(cells[2]) == 1)
        if not points:
            raise ValueError("no points below the header")
    rows.titles = [title for title in rows.titles if not _HEADER.match(" ".join(title))]
    warnings = rows.warnings(
        {"points have a count of days that differs from their date and time": disagreeing}
    )
    return points.samples([node_name(path)])._replace(segment=np.cumsum(breaks), warnings=warnings)


FORMAT = sampled_format("geolife", _recognises, _samples, "decimal")
