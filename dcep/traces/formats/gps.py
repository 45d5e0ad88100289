"""The logs of GPS receivers, a file for each: GPX, GeoLife and Cabspotting."""

import re
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dcep.errors import InputError
from dcep.traces.base import Head, ReadOptions, Samples, TraceFile, TraceFormat, counted, node_name
from dcep.traces.coordinates import null_island
from dcep.traces.formats._xml import Attributes, XmlReader, check_degrees, number, root_of
from dcep.traces.formats.positions import read_positions
from dcep.traces.tables.evidence import mostly, values
from dcep.traces.tables.loading import bare_preview, load_bare
from dcep.traces.tables.numbers import bounded
from dcep.traces.tables.times import moment, seconds

# GPX 1.0 and 1.1. A file is one receiver, which is absent between its track segments.


class _GpxReader(XmlReader):
    root = "gpx"

    def __init__(self, day_first: bool | None) -> None:
        super().__init__()
        self.day_first = day_first
        self.segment = self.untimed = self.others = self.unfixed = 0
        self.fixed = True
        self.place = 0.0, 0.0
        self.time_s: float | None = None
        self.text: list[str] = []

    def opened(self, name: str, attributes: Attributes) -> None:
        if name == "trkpt":
            self.place, self.time_s = (number(attributes, "lon"), number(attributes, "lat")), None
            check_degrees(self.place[1], self.place[0])
            self.fixed = True
        elif name in ("time", "fix") and self.parents[-1] == "trkpt":
            self.text.clear()
            self.parser.CharacterDataHandler = self.text.append
        elif name in ("trk", "trkseg"):
            self.segment += 1
        elif name in ("wpt", "rtept"):
            self.others += 1

    def closed(self, name: str) -> None:
        if name == "time" and self.parents[-1] == "trkpt":
            self.parser.CharacterDataHandler = None
            if text := "".join(self.text).strip():
                self.time_s = _unix_seconds(text, self.day_first)
        elif name == "fix" and self.parents[-1] == "trkpt":
            self.parser.CharacterDataHandler = None
            self.fixed = "".join(self.text).strip().lower() != "none"
        elif name == "trkpt":
            if self.time_s is None:
                self.untimed += 1
            elif not self.fixed:
                self.unfixed += 1
            else:
                self.points.fromlist([self.segment, self.time_s, *self.place])


def _unix_seconds(text: str, day_first: bool | None) -> float:
    try:
        found: datetime | None = datetime.fromisoformat(text)  # as the standard has it
    except ValueError:
        found = moment(text, bool(day_first))
        if day_first is None and found != moment(text, day_first=True):
            raise ValueError(f"{text[:40]!r} may have the day or the month first; see day_first") from None
    if found is None or ":" not in text:  # a date alone is no time
        raise ValueError(f"expected a time such as 2024-05-31T14:30:00Z, found {text[:40]!r}")
    return found.replace(tzinfo=found.tzinfo or UTC).timestamp()


def _without_overlaps(segment: NDArray[np.integer], time_s: NDArray[np.float64]) -> NDArray[np.int64]:
    """The points to keep, earliest segment first. Receivers save copies of a track beside the original."""
    segments = np.split(np.arange(len(segment)), np.flatnonzero(np.diff(segment)) + 1)
    kept, covered_s = [], -np.inf
    for points in sorted(segments, key=lambda points: time_s[points].min()):
        times = time_s[points]
        kept.append(points if times.min() >= covered_s else points[times > covered_s])
        covered_s = max(covered_s, times.max())
    return np.concatenate(kept)


def _gpx_samples(path: Path, options: ReadOptions) -> Samples:
    reader = _GpxReader(options.day_first)
    segment, time_s, x, y = reader.parse(path)
    if not reader.points:
        raise InputError(
            f"{path}:1: no track point has a time and a fix; waypoints and routes are not movement"
        )
    fixed = ~null_island(x, y)
    segment, time_s, x, y = segment[fixed], time_s[fixed], x[fixed], y[fixed]
    kept = _without_overlaps(segment, time_s)
    counts = {
        "track points have no time, and were skipped": reader.untimed,
        "track points have no fix, and were skipped": reader.unfixed + int((~fixed).sum()),
        "waypoints and route points were skipped": reader.others,
        "track points fall in the time of an earlier segment, and were skipped": len(segment) - len(kept),
    }
    node, labels = np.zeros(len(kept), np.int32), [node_name(path)]
    return Samples(
        labels, node, time_s[kept], x[kept], y[kept], True, segment[kept], warnings=counted(counts)
    )


class Gpx(TraceFormat, kind="gpx"):
    honours = ("day_first",)

    def recognises(self, head: Head) -> float:
        return 2 * (root_of(head) == _GpxReader.root)

    def read(self, file: TraceFile) -> Samples:
        return _gpx_samples(file.path, file.options)


# GeoLife's .plt files: six lines of header, then the points of one person.


_DAY_S = 86_400
_DAYS_TO_1970 = 25_569  # from 1899-12-30
_HEADER = re.compile("geolife|oziexplorer|wgs ?84|altitude is in feet|reserved", re.IGNORECASE)


def _is_geolife(head: Head) -> int:
    if sum(bool(_HEADER.match(line.strip('",;'))) for line in head.lines[:20]) >= 3:
        return 3
    if (table := bare_preview(head, 7)) is None or len(table.columns) > 7:
        return 0
    numeric = np.isfinite([values(table, index) for index in (0, 1, 3, 4)]).all(axis=0)
    return int(mostly(table[6].str.contains(":") & pl.Series(numeric & np.isin(values(table, 2), (0, 1)))))


def _geolife_samples(path: Path, options: ReadOptions) -> Samples:
    table = load_bare(path, options, 7, "latitude,longitude,0,altitude,days,date,time", ragged=True)
    # The header ends in the track's colour and name, and a count of points that nobody fills in.
    begun = (table[6].str.contains(":") | table[0].str.contains("[.,][0-9]*[1-9]")).fill_null(False).cum_max()
    if not begun.any():
        raise table.fault("no points below the header", len(begun) - 1)
    table.keep(begun)
    y, x = bounded(table, 0, 90), bounded(table, 1, 360)
    counted_s = (bounded(table, 4, 1e6) - _DAYS_TO_1970) * _DAY_S
    clock_s = seconds(table, 6)
    table.warnings.clear()  # of the header, and of midnight
    # A spreadsheet rounds the count of days and respells the date, but the count still tells the day.
    is_iso = table[5].str.contains(r"^\s*\d{4}").all()
    time_s = clock_s + (seconds(table, 5) if is_iso else ((counted_s - clock_s) / _DAY_S).round() * _DAY_S)
    table.warn(
        pl.Series(abs(time_s - counted_s) > 1), "points have a count of days that differs from their time"
    )
    table.warn(pl.Series(unfixed := null_island(x, y)), "points have no fix, and were skipped")
    time_s, x, y = time_s[~unfixed], x[~unfixed], y[~unfixed]
    node, segment = np.zeros(len(x), int), np.cumsum(values(table, 2) == 1)[~unfixed]
    return Samples([node_name(path)], node, time_s, x, y, True, segment, warnings=table.warnings)


class GeoLife(TraceFormat, kind="geolife"):
    honours = ("decimal",)

    def recognises(self, head: Head) -> float:
        return _is_geolife(head)

    def read(self, file: TraceFile) -> Samples:
        return _geolife_samples(file.path, file.options)


# San Francisco's taxis, a file each: `latitude longitude occupancy unix-time`, newest first.


_COLUMNS = {"latitude": "1", "longitude": "2", "time": "4", "node": []}


def _is_cabs(head: Head) -> int:
    if (table := bare_preview(head, 4)) is None or len(table.columns) > 4:
        return 0
    latitude, longitude, occupied, time_s = (values(table, index) for index in range(4))
    rows = (abs(latitude) <= 90) & (abs(longitude) <= 180) & np.isin(occupied, (0, 1)) & (time_s > 1e8)
    # Only the name, or a longitude that cannot be a latitude, tells that the latitude comes first.
    in_this_order = head.path.name.startswith("new_") or mostly(abs(longitude) > 90)
    return 2 * bool(mostly(rows & (time_s < 1e10)) and (latitude != latitude.round()).any() and in_this_order)


def _cabs_samples(path: Path, options: ReadOptions) -> Samples:
    read = read_positions(path, options.model_copy(update={"columns": _COLUMNS, "coordinates": None}))
    oldest_first = slice(None, None, -1 if read.time_s[0] > read.time_s[-1] else 1)
    time_s, x, y = (each[oldest_first] for each in (read.time_s, read.x, read.y))
    return read._replace(time_s=time_s, x=x, y=y, lone_nodes_stay=False)


class Cabspotting(TraceFormat, kind="cabspotting"):
    honours = ("decimal", "missing")

    def recognises(self, head: Head) -> float:
        return _is_cabs(head)

    def read(self, file: TraceFile) -> Samples:
        return _cabs_samples(file.path, file.options)
