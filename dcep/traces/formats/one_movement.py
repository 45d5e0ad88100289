"""The ONE's external movement: a line of bounds, then `time id x y`."""

from pathlib import Path

from dcep.traces.coordinates import look_like_degrees, units_in_doubt
from dcep.traces.formats._gather import Nodes, Points
from dcep.traces.formats._rows import Cells, Preview, Rows, is_number, mostly, unexpected
from dcep.traces.formats._samples import sampled_format
from dcep.traces.formats.base import ROW_OPTIONS, Head, ReadOptions, Samples


def _is_bounds(cells: Cells) -> bool:
    """The least and greatest time, x, y, and perhaps z. Real files do not keep to them."""
    return len(cells) in (6, 8) and all(map(is_number, cells))


def _recognises(head: Head) -> int:
    bounds, *rows = Preview.of(head).rows or [[]]
    widths = (4,) if len(bounds) == 6 else (4, 5)
    if not _is_bounds(bounds) or not mostly(len(row) in widths and is_number(row[0]) for row in rows):
        return 0
    return 2 if len(bounds) == 6 else 1  # eight values, then fours, may be BonnMotion's in 3D


def _samples(path: Path, options: ReadOptions) -> Samples:
    points, nodes, widths = Points(geographic=options.coordinates == "degrees"), Nodes(), [4]
    with Rows(path, options) as rows:
        for index, cells in enumerate(rows):
            if index == 0 and _is_bounds(cells):
                widths.append(1 + len([rows.number(cell) for cell in cells]) // 2)
            elif len(cells) in widths:
                points.add(
                    nodes[cells[1]], rows.seconds(cells[0]), rows.number(cells[2]), rows.number(cells[3])
                )
            else:
                raise unexpected("time id x y", cells)
        if not points:
            raise ValueError("no positions below the line of bounds")
    samples = points.samples(nodes.labels)
    if not options.coordinates and look_like_degrees(samples.x, samples.y):
        raise units_in_doubt(path)
    return samples._replace(always_present=True, warnings=rows.warnings({}))


FORMAT = sampled_format("one-movement", _recognises, _samples, *ROW_OPTIONS, "coordinates")
