"""Tables of positions, in delimited text or Parquet."""

from pathlib import Path

import numpy as np
import polars as pl

from dcep.core.movement import Floats, numbered
from dcep.traces.base import (
    LAST_RESORT,
    MAX_MAGNITUDE,
    READING_OPTIONS,
    Head,
    ReadOptions,
    Samples,
    TraceFile,
    TraceFormat,
    node_name,
)
from dcep.traces.coordinates import look_like_degrees, units_in_doubt
from dcep.traces.tables.evidence import check_is_one_track, is_one_paced_node, kind_of
from dcep.traces.tables.labels import check_one_row_a_time, labelled, node_column
from dcep.traces.tables.loading import load, preview
from dcep.traces.tables.missing import check_fixes, fixes
from dcep.traces.tables.numbers import numbers
from dcep.traces.tables.roles import DEGREES, METRES
from dcep.traces.tables.sumo import as_sumo_has_it, stack_movers
from dcep.traces.tables.table import Table
from dcep.traces.tables.times import periodic_times, times_of


def read_positions(path: Path, options: ReadOptions) -> Samples:
    table = load(path, options)
    stack_movers(table)
    east, north = _axes(table)
    x, y, geographic = _coordinates(table, east, north)
    time_s = None if table.given.get("number") else times_of(table)
    if time_s is None and ((number := table.take("number")) is not None or is_one_paced_node(table)):
        time_s = periodic_times(table, number, np.zeros(len(x)))
    if (index := node_column(table, time_s)) is not None:
        labels, (node,) = labelled(table, index)
    elif time_s is None:
        labels, node = list(numbered(len(x))), np.arange(len(x))
        if table.spare():
            table.warnings.append(f"{len(x):,} rows are fixed nodes, as no time was found; see columns")
    else:
        check_is_one_track(table, time_s, x, y)
        check_one_row_a_time(table, time_s, x, y)
        labels, node = [node_name(path)], np.zeros(len(x), np.int64)
    check_fixes(table, {east: x, north: y}, None if time_s is None else node, geographic)
    if time_s is not None:
        timed = Samples(labels, node, time_s, x, y, geographic, warnings=table.warnings, lone_nodes_stay=True)
        return as_sumo_has_it(table, timed)
    if len(labels) < len(node):
        raise table.lacks("the time, though nodes have several rows")
    return Samples(labels, node, np.zeros(len(x)), x, y, geographic, None, True, table.warnings)


def _axes(table: Table) -> tuple[int, int]:
    """The columns of east and north."""
    pairs = [("longitude", "latitude"), ("x", "y")][:: -1 if table.options.coordinates == "metres" else 1]
    for pair in [pair for pair in pairs if any(map(table.given.get, pair))] or pairs:
        if all(map(table.candidates, pair)):
            east, north = map(table.take, pair)
            if east is not None and north is not None and east != north:
                return east, north
    half = [other for pair in pairs for one, other in (pair, pair[::-1]) if table.candidates(one)]
    kinds = "positions (x and y, or lat and lon), contacts (a, b, start, end) or a time (or give period_s)"
    raise table.lacks(" or ".join(half) or kinds)


def _coordinates(table: Table, east: int, north: int) -> tuple[Floats, Floats, bool]:
    """Skips the rows that have none."""
    stated = table.options.coordinates
    units = {table.columns[east].unit, table.columns[north].unit}
    named = "longitude" in table.given or "longitude" in table.columns[east].ranks or units <= DEGREES.keys()
    geographic = stated == "degrees" if stated else named
    x, y = fixes(table, east, north, geographic, _degrees if geographic else _metres)
    if not (geographic or stated or units <= METRES.keys()) and look_like_degrees(x, y):
        raise units_in_doubt(table.path)
    return x, y, geographic


def _metres(table: Table, index: int, letters: str) -> pl.Series:
    unit, values = table.columns[index].unit, numbers(table, index)
    if unit and unit not in METRES:
        table.warnings.append(f"{len(values):,} values of {table.title(index)} are taken as metres")
    table.refuse(values.abs() * METRES.get(unit, 1) > MAX_MAGNITUDE, index, "a smaller number")
    return values * METRES[unit] if unit in METRES else values


def _degrees(table: Table, index: int, letters: str) -> pl.Series:
    """Loggers give the hemisphere as one of two letters, beside the number or in a column such as N/S."""
    cells, scale, sides = table[index], DEGREES.get(table.columns[index].unit, 1), None
    if (
        cells.dtype == pl.String
        and cells.head(1000).str.contains(f"°|^ *[{letters}] ?[0-9]|[0-9] ?[{letters}] *$").any()
    ):
        sides, cells = cells.str.extract(f"([{letters}])"), cells.str.strip_chars(f"{letters}° ")
    for other in table.spare():
        if table.columns[other].name.replace("_", "").upper() in (letters, letters[::-1]):
            sides = table.text(other).str.strip_chars().str.head(1).str.to_uppercase()
    values = numbers(table, index, cells, small=scale >= 1)
    if sides is not None:
        values = (-values.abs()).zip_with((sides == letters[1]).fill_null(False), values)
    return values if scale == 1 else values * scale


class Csv(TraceFormat, kind="csv"):
    honours = (*READING_OPTIONS, "coordinates")

    def recognises(self, head: Head) -> float:
        """Also a header that no other format claims, so that reading it says which columns it lacks."""
        if head.is_parquet:
            return 0
        kind = kind_of(preview(head))
        return LAST_RESORT if kind is None and preview(head).header_line else 2 * (kind == "positions")

    def read(self, file: TraceFile) -> Samples:
        return read_positions(file.path, file.options)


class Parquet(Csv, kind="parquet"):
    def recognises(self, head: Head) -> float:
        """Also a table of no known kind, for the same reason."""
        return 2 * (head.is_parquet and kind_of(preview(head)) in ("positions", None))
