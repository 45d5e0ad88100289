"""The ONE's external movement: a line of bounds, then `time id x y`."""

from pathlib import Path

import polars as pl

from dcep.traces.coordinates import is_geographic
from dcep.traces.formats._labels import labelled
from dcep.traces.formats._loading import bare_preview, load_bare
from dcep.traces.formats._numbers import bounded, counted_seconds, rough
from dcep.traces.formats._samples import sampled_format
from dcep.traces.formats._table import Table
from dcep.traces.formats.base import ROW_OPTIONS, Head, ReadOptions, Samples
from dcep.traces.formats.evidence import mostly


def _widths(table: Table) -> pl.Series:
    return table.cells.select(pl.sum_horizontal(pl.all().is_not_null())).to_series()


def _bounds(table: Table) -> int:
    """How many the first row has: of time, x, y, and perhaps z. Real files do not keep to them."""
    cells = pl.Series(table.cells.row(0), dtype=pl.String).drop_nulls()
    return len(cells) if len(cells) in (6, 8) and not rough(cells).has_nulls() else 0


def _recognises(head: Head) -> int:
    if (table := bare_preview(head, 6)) is None or not (bounds := _bounds(table)):
        return 0
    rows = _widths(table).is_in([4, 1 + bounds // 2]) & rough(table[0]).is_not_null()
    return mostly(rows[1:]) * (2 if bounds == 6 else 1)  # eight values, then fours, may be BonnMotion's in 3D


def _samples(path: Path, options: ReadOptions) -> Samples:
    table = load_bare(path, options, 4, "time id x y", ragged=True)
    if bounds := _bounds(table):
        if table.cells.height == 1:
            raise table.fault("no positions below the line of bounds", 0)
        table.keep(table.lines > table.lines[0])
    if (wrong := ~_widths(table).is_in([4, 1 + bounds // 2])).any():
        raise table.fault("expected 'time id x y'", wrong.arg_true()[0])
    (labels, (node,)), x, y = labelled(table, 1), bounded(table, 2), bounded(table, 3)
    geographic = is_geographic(path, x, y, options.coordinates)
    return Samples(labels, node, counted_seconds(table, 0), x, y, geographic, None, True, table.warnings)


FORMAT = sampled_format("one-movement", _recognises, _samples, *ROW_OPTIONS, "coordinates")
