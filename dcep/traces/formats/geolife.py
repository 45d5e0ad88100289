"""GeoLife's .plt files: six lines of header, then the points of one person."""

import re
from pathlib import Path

import numpy as np
import polars as pl

from dcep.traces.coordinates import null_island
from dcep.traces.formats._loading import bare_preview, load_bare
from dcep.traces.formats._numbers import bounded
from dcep.traces.formats._samples import sampled_format
from dcep.traces.formats._times import seconds
from dcep.traces.formats.base import Head, ReadOptions, Samples, node_name
from dcep.traces.formats.evidence import mostly, values

_DAY_S = 86_400
_DAYS_TO_1970 = 25_569  # from 1899-12-30
_HEADER = re.compile("geolife|oziexplorer|wgs ?84|altitude is in feet|reserved", re.IGNORECASE)


def _recognises(head: Head) -> int:
    if sum(bool(_HEADER.match(line.strip('",;'))) for line in head.lines[:20]) >= 3:
        return 3
    if (table := bare_preview(head, 7)) is None or len(table.columns) > 7:
        return 0
    numeric = np.isfinite([values(table, index) for index in (0, 1, 3, 4)]).all(axis=0)
    return int(mostly(table[6].str.contains(":") & pl.Series(numeric & np.isin(values(table, 2), (0, 1)))))


def _samples(path: Path, options: ReadOptions) -> Samples:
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


FORMAT = sampled_format("geolife", _recognises, _samples, "decimal")
