"""GPX 1.0 and 1.1. A file is one receiver, which is absent between its track segments."""

from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dcep.errors import InputError
from dcep.traces.coordinates import null_island
from dcep.traces.formats._samples import sampled_format
from dcep.traces.formats._times import moment
from dcep.traces.formats._xml import Attributes, Points, XmlReader, check_degrees, number, root_of
from dcep.traces.formats.base import ReadOptions, Samples, counted, node_name


class _Reader(XmlReader):
    root = "gpx"

    def __init__(self, day_first: bool | None) -> None:
        super().__init__()
        self.day_first = day_first
        self.points = Points()  # numbered by segment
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
                self.points.add(self.segment, self.time_s, *self.place)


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


def _samples(path: Path, options: ReadOptions) -> Samples:
    reader = _Reader(options.day_first)
    reader.parse(path)
    if not reader.points:
        raise InputError(
            f"{path}:1: no track point has a time and a fix; waypoints and routes are not movement"
        )
    _, segment, time_s, x, y, *_ = reader.points.samples([])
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


FORMAT = sampled_format("gpx", lambda head: 2 * (root_of(head) == _Reader.root), _samples, "day_first")
