"""BonnMotion's movements: a line per node, of waypoints `t x y` or `t x y z`.

The numbers tell which. The .params file is not read: its `dim=3` stands beside 2D data too.
"""

from array import array
from collections.abc import Iterable, Sequence
from itertools import chain, pairwise
from pathlib import Path

import numpy as np

from dcep.traces.coordinates import look_like_degrees, units_in_doubt
from dcep.traces.formats import _disaster_area
from dcep.traces.formats._gather import check_degrees
from dcep.traces.formats._rows import Preview, Rows, is_number, mostly, rough_value
from dcep.traces.formats._samples import sampled_format
from dcep.traces.formats.base import ROW_OPTIONS, Head, ReadOptions, Samples
from dcep.units import MAX_NODES

MAX_LINE_CHARACTERS = 2**27

_WIDTHS = {None: (3, 4), 2: (3,), 3: (4,)}  # of a waypoint, by the option `dimensions`


def _in_time_order(values: Sequence[float], width: int) -> bool:
    return not any(later < time for time, later in pairwise(values[::width]))


def _fault(values: Sequence[float], width: int) -> str | None:
    if len(values) % width:
        return f"{len(values):,} values do not make waypoints of {width}"
    return None if _in_time_order(values, width) else f"in waypoints of {width} values, time runs backwards"


def _recognises(head: Head) -> int:
    preview = Preview.of(head)
    rows = [row[:60] for row in preview.rows]  # whole waypoints of either width, even of a shortened line
    if len(rows) >= 8 and all(len(row) == 1 for row in rows):
        values = np.nan_to_num([rough_value(row[0]) for row in rows])
        return int(any(_disaster_area.fits(values, width + 1) for width in _WIDTHS[None]))
    if preview.has_header or not mostly(len(row) >= 3 and sum(map(is_number, row[:4])) >= 3 for row in rows):
        return 0
    lines = [list(map(rough_value, row)) for row in rows]
    for width in _WIDTHS[None]:
        fits = [_fault(line, width) is None for line in lines]
        fits[-1] = _in_time_order(lines[-1], width)  # it may be cut off
        if mostly(fits) and _are_nodes(lines, width, whole_file=len(head.lines) < 1000):
            return 1 + (not preview.above and all(fits) and max(map(len, lines)) >= 3 * width)
    return 0


def _are_nodes(lines: list[list[float]], width: int, whole_file: bool) -> bool:
    """Lines of one length are more often records, unless they start or end together as nodes do."""
    length = len(lines[0])
    if sum(len(line) > length for line in lines) or sum(len(line) < length for line in lines[:-1]):
        return 2 * sum(len(line) >= 2 * width for line in lines) >= len(lines) or _start_together(lines)
    if _start_together(lines):  # or they are node 0's contacts, at the top of a long list
        return whole_file or not all(line[1].is_integer() for line in lines[:-1])
    if length < 2 * width or (length == 6 and lines[0][4] == 1):  # Haggle's fifth column counts from 1
        return False
    return len(lines) < 5 or length > 12 or len({line[-width] for line in lines[:-1]}) == 1


def _start_together(lines: list[list[float]]) -> bool:
    return not any(line[0] > 0 for line in lines)


def _samples(path: Path, options: ReadOptions) -> Samples:
    with Rows(path, options, MAX_LINE_CHARACTERS) as rows:
        lines = (array("d", map(rows.number, cells)) for cells in rows)
        first = next(lines)
        if len(first) == 1:
            values = np.fromiter(chain(first, chain.from_iterable(lines)), float)
            samples, heights = _disaster_area.samples(values, options.dimensions), 0
        else:
            samples, heights = _nodes(chain([first], lines), options.dimensions)
        if options.coordinates == "degrees":
            check_degrees(np.abs(samples.y).max(), np.abs(samples.x).max())
    if not options.coordinates and look_like_degrees(samples.x, samples.y):
        raise units_in_doubt(path)
    return samples._replace(
        time_s=samples.time_s * rows.unit_s,
        geographic=options.coordinates == "degrees",
        waypoints=True,
        warnings=rows.warnings({"heights were ignored": heights}),
    )


def _nodes(lines: Iterable[Sequence[float]], dimensions: int | None) -> tuple[Samples, int]:
    """Also counts the heights that are not 0."""
    widths, tracks = list(_WIDTHS[dimensions]), []
    for values in lines:
        faults = {width: _fault(values, width) for width in widths}
        widths = [width for width in widths if not faults[width]]
        if not widths:
            raise ValueError("; ".join(filter(None, faults.values())))
        tracks.append(values)
        if len(tracks) > MAX_NODES:
            raise ValueError(f"more than the limit of {MAX_NODES:,} nodes")
    if len(widths) > 1:
        raise ValueError("the numbers fit both 2D and 3D; set the option dimensions to 2 or 3")
    time_s, x, y, *z = np.concatenate(tracks).reshape(-1, widths[0]).T
    node = np.repeat(np.arange(len(tracks)), [len(track) // widths[0] for track in tracks])
    labels = list(map(str, range(len(tracks))))
    return Samples(labels, node, time_s, x, y, always_present=True), int(np.count_nonzero(z))


FORMAT = sampled_format("bonnmotion", _recognises, _samples, *ROW_OPTIONS, "coordinates", "dimensions")
