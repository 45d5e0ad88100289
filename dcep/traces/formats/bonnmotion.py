"""BonnMotion's movements: a line per node, of waypoints `t x y` or `t x y z`.

The numbers tell which. The .params file is not read: its `dim=3` stands beside 2D data too.
"""

from pathlib import Path

import numpy as np
import polars as pl

from dcep.core.movement import Floats
from dcep.core.units import MAX_NODES
from dcep.traces.base import (
    HEAD_LINES,
    ROW_OPTIONS,
    SECONDS,
    Head,
    ReadOptions,
    Samples,
    TraceFile,
    TraceFormat,
    counted,
)
from dcep.traces.coordinates import is_geographic
from dcep.traces.tables.evidence import mostly
from dcep.traces.tables.layout import COMMENT, layout_of, tidy
from dcep.traces.tables.loading import bare_preview
from dcep.traces.tables.numbers import bounded, rough
from dcep.traces.tables.roles import column
from dcep.traces.tables.table import Table
from dcep.traces.text import read_text

_WIDTHS = {None: (3, 4), 2: (3,), 3: (4,)}  # of a waypoint, by the option `dimensions`
_EITHER = "the numbers fit both 2D and 3D; set the option dimensions to 2 or 3"


def _in_time_order(values: Floats, width: int) -> bool:
    times = values[::width]
    return not (times[1:] < times[:-1]).any()


def _fault(values: Floats, width: int) -> str | None:
    if len(values) % width:
        return f"{len(values):,} values do not make waypoints of {width}"
    return None if _in_time_order(values, width) else f"in waypoints of {width} values, time runs backwards"


def _are_nodes(lines: list[Floats], width: int, whole_file: bool) -> bool:
    """Lines of one length are more often records, unless they start or end together as nodes do."""
    length = len(lines[0])
    if sum(len(line) > length for line in lines) or sum(len(line) < length for line in lines[:-1]):
        return 2 * sum(len(line) >= 2 * width for line in lines) >= len(lines) or _start_together(lines)
    if _start_together(lines):  # or they are node 0's contacts, at the top of a long list
        return whole_file or not all(line[1].is_integer() for line in lines[:-1])
    if length < 2 * width or (length == 6 and lines[0][4] == 1):  # Haggle's fifth column counts from 1
        return False
    return len(lines) < 5 or length > 12 or len({line[-width] for line in lines[:-1]}) == 1


def _start_together(lines: list[Floats]) -> bool:
    return not any(line[0] > 0 for line in lines)


def _values(path: Path, options: ReadOptions) -> Table:
    """A row for each number, as a line may have millions."""
    layout = layout_of(Head.of(path, options))
    lines = pl.Series("cell", [tidy(read_text(path), layout)]).str.split("\n")[0].alias("cell")
    rows = (
        lines.to_frame()
        .with_row_index("line", 1)
        .slice(layout.above)
        .filter(~pl.col("cell").str.contains(COMMENT))
    )
    cell = pl.col("cell").str.strip_chars(f"{layout.separator} \t")
    quoted = lines.str.contains('^ *"').any()
    cells = (
        cell.str.strip_chars('"').str.split(f'"{layout.separator}"')
        if quoted
        else cell.str.split(layout.separator)
    )
    rows = rows.filter(cell != "").with_columns(cells).explode("cell")
    table = Table(
        path, options, [column("waypoints")], rows.select("cell"), rows["line"], 0, layout.separator
    )
    if rows.is_empty():
        raise table.fault("no rows of data")
    table.warnings += counted({"lines above the data were skipped": layout.titles})
    return table


def _samples(path: Path, options: ReadOptions) -> Samples:
    table = _values(path, options)
    values, starts = bounded(table, 0), table.lines.arg_unique().to_numpy()
    one_a_line = len(starts) == len(values)
    samples = _disaster_area(table, values) if one_a_line else _nodes(table, values, starts.tolist())
    return samples._replace(
        time_s=samples.time_s * SECONDS[options.time_unit or "s"],
        geographic=is_geographic(path, samples.x, samples.y, options.coordinates),
        waypoints=True,
        warnings=table.warnings,
    )


def _nodes(table: Table, values: Floats, starts: list[int]) -> Samples:
    """`starts` are the places of the lines' first values."""
    if len(starts) > MAX_NODES:
        raise table.fault(f"more than the limit of {MAX_NODES:,} nodes", starts[MAX_NODES])
    widths, tracks = list(_WIDTHS[table.options.dimensions]), np.split(values, starts[1:])
    for start, track in zip(starts, tracks, strict=True):
        faults = {width: _fault(track, width) for width in widths}
        if not (widths := [width for width in widths if not faults[width]]):
            raise table.fault("; ".join(filter(None, faults.values())), start)
    if len(widths) > 1:
        raise table.fault(_EITHER)
    time_s, x, y, *z = values.reshape(-1, widths[0]).T
    table.warnings += counted({"heights were ignored": int(np.count_nonzero(z))})
    node = np.repeat(np.arange(len(tracks)), [len(track) // widths[0] for track in tracks])
    return Samples(list(map(str, range(len(tracks)))), node, time_s, x, y, always_present=True)


# BonnMotion's DisasterArea model has a layout of its own: a value per line, and `t x y [z] status`.


_UNCHANGED, _ON, _OFF = 0, 1, 2  # the node's radio


def _fits_disaster_area(values: Floats, width: int) -> bool:
    """Each node's waypoints start at time 0. The last waypoint may be incomplete."""
    times, statuses = values[::width], values[width - 1 :: width]
    in_order = (np.diff(times) >= 0) | (times[1:] == 0)
    return bool(times[0] == 0 and in_order.all() and np.isin(statuses, (_UNCHANGED, _ON, _OFF)).all())


def _disaster_area(table: Table, values: Floats) -> Samples:
    """A node is absent while its radio is off."""
    widths = [width + 1 for width in _WIDTHS[table.options.dimensions]]
    widths = [width for width in widths if len(values) % width == 0 and _fits_disaster_area(values, width)]
    if len(widths) != 1:
        expected = "expected DisasterArea's waypoints 't x y [z] status', each node's from 0 s"
        raise table.fault(_EITHER if widths else expected, len(values) - 1)
    time_s, x, y, *_, status = values.reshape(-1, widths[0]).T
    first = (time_s == 0) & (np.diff(time_s, prepend=1) != 0)
    last_change = np.maximum.accumulate(np.where(first | (status != _UNCHANGED), np.arange(len(status)), 0))
    off = status[last_change] == _OFF
    kept = first | ~off | ~np.roll(off, 1)  # a node is still there at the waypoint where it switches off
    node, segment = np.cumsum(first) - 1, np.cumsum(np.roll(off, 1))
    labels = list(map(str, range(node[-1] + 1)))
    return Samples(labels, node[kept], time_s[kept], x[kept], y[kept], segment=segment[kept])


class BonnMotion(TraceFormat, kind="bonnmotion"):
    honours = (*ROW_OPTIONS, "coordinates", "dimensions")

    def recognises(self, head: Head) -> float:
        if (table := bare_preview(head, 1)) is None:
            return 0
        cells = table.cells[:, :60]  # whole waypoints of either width, even of a shortened line
        numbers = rough(pl.concat(cells.get_columns())).to_numpy().reshape(cells.width, -1).T
        if len(table.columns) == 1:
            values = np.nan_to_num(numbers[:, 0])
            return int(
                len(values) >= 8 and any(_fits_disaster_area(values, width + 1) for width in _WIDTHS[None])
            )
        if not mostly(np.isfinite(numbers[:, :4]).sum(axis=1) >= 3):
            return 0
        lengths = cells.select(pl.sum_horizontal(pl.all().is_not_null())).to_series()
        lines = [row[:length] for row, length in zip(numbers, lengths, strict=True)]
        for width in _WIDTHS[None]:
            fits = [_fault(line, width) is None for line in lines]
            fits[-1] = _in_time_order(lines[-1], width)  # it may be cut off
            if mostly(fits) and _are_nodes(lines, width, whole_file=len(head.text) < HEAD_LINES):
                return 1 + (not table.warnings and all(fits) and max(map(len, lines)) >= 3 * width)
        return 0

    def read(self, file: TraceFile) -> Samples:
        return _samples(file.path, file.options)
