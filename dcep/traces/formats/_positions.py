"""Tables of positions, in delimited text or Parquet."""

from pathlib import Path

import numpy as np
import polars as pl

from dcep.traces.formats._labels import check_one_row_a_time, labelled, node_column
from dcep.traces.formats._loading import load
from dcep.traces.formats._numbers import numbers
from dcep.traces.formats._roles import DEGREES, METRES
from dcep.traces.formats._table import Table
from dcep.traces.formats._times import numbered_times, times_of
from dcep.traces.formats.base import MAX_MAGNITUDE, ReadOptions, Samples, node_name
from dcep.traces.movement import Floats, numbered
from dcep.units import MAX_NODES


def samples(path: Path, options: ReadOptions) -> Samples:
    table = load(path, options)
    for mark in table.spare():
        if table.columns[mark].name == "visible":  # Movebank's mark on outliers
            table.skip(table.text(mark).str.to_lowercase() == "false", "are marked not visible")
    x, y, geographic = _coordinates(table)
    time_s = _times(table)
    index = node_column(table, time_s)
    if index is not None:
        labels, (node,) = labelled(table, index)
    elif time_s is None:
        if len(x) > MAX_NODES:
            raise table.lacks("the time")
        labels, node = list(numbered(len(x))), np.arange(len(x))
    else:
        _check_is_one_node(table, time_s, x, y)
        check_one_row_a_time(table, time_s, x, y)
        labels, node = [node_name(path)], np.zeros(len(x), np.int64)
    if time_s is None:
        if len(labels) < len(node):
            raise table.lacks("the time, though nodes have several rows")
        if index is None and table.spare():
            table.warnings.append(
                f"{len(x):,} rows are fixed nodes, as no time was found; see the option columns"
            )
        return Samples(labels, node, np.zeros(len(x)), x, y, geographic, None, True, table.warnings)
    return Samples(labels, node, time_s, x, y, geographic, warnings=table.warnings, lone_nodes_stay=True)


def _times(table: Table) -> Floats | None:
    time_s = None if table.given("number") else times_of(table)
    if time_s is not None or (number := table.take("number")) is None:
        return time_s
    if table.options.period_s is None:
        raise table.fault(f"the rows have a {table.title(number)} but no time; give the option period_s")
    return numbered_times(table, number, table.options.period_s)


def _axes(table: Table) -> tuple[int, int, bool]:
    """The columns of east and north, and whether their names say degrees."""
    pairs = [("longitude", "latitude"), ("x", "y")]
    if table.options.coordinates == "metres":
        pairs.reverse()
    pairs = [pair for pair in pairs if any(map(table.given, pair))] or pairs
    for pair in pairs:
        if all(map(table.candidates, pair)):
            east, north = map(table.take, pair)
            if east is not None and north is not None and east != north:
                return east, north, pair[0] == "longitude" or "longitude" in table.columns[east].ranks
    half = [other for pair in pairs for one, other in (pair, pair[::-1]) if table.candidates(one)]
    raise table.lacks(
        " or ".join(half)
        or "positions (x and y, or latitude and longitude), contacts (a, b, start and end) "
        "or readings (time or node, and value)"
    )


def _coordinates(table: Table) -> tuple[Floats, Floats, bool]:
    """Skips the rows that have none."""
    east, north, geographic = _axes(table)
    units = {table.columns[east].unit, table.columns[north].unit}
    geographic |= units <= DEGREES.keys()
    if table.options.coordinates:
        geographic = table.options.coordinates == "degrees"
    if geographic:
        x, y = _degrees(table, east, "E", "W"), _degrees(table, north, "N", "S")
    else:
        x, y = _metres(table, east), _metres(table, north)
    table.refuse(x.is_null() & y.is_not_null(), east, "a number")
    table.refuse(y.is_null() & x.is_not_null(), north, "a number")
    absent = x.is_null()
    if geographic:
        absent |= (x == 181) & (y == 91)  # how AIS says so
        absent |= _no_fix(x, y)
        table.refuse(~absent & ~y.is_between(-90, 90), north, "a latitude from -90 to 90")
        table.refuse(~absent & ~x.is_between(-180, 360), east, "a longitude from -180 to 360")
    table.skip(absent, "have no position")
    if absent.any():
        x, y = x.filter(~absent), y.filter(~absent)
    if not (geographic or table.options.coordinates or units <= METRES.keys()) and _may_be_degrees(x, y):
        raise table.fault(
            f"{table.title(east)} and {table.title(north)} look like longitude and latitude; "
            "give the option coordinates=degrees or coordinates=metres"
        )
    return x.to_numpy(), y.to_numpy(), geographic


def _metres(table: Table, index: int) -> pl.Series:
    unit, values = table.columns[index].unit, numbers(table, index)
    if unit in METRES:
        values *= METRES[unit]
    elif unit:
        table.warnings.append(f"{len(values):,} values of {table.title(index)} are taken as metres")
    table.refuse(values.abs() > MAX_MAGNITUDE, index, "a smaller number")
    return values


def _degrees(table: Table, index: int, positive: str, negative: str) -> pl.Series:
    """Loggers give the hemisphere as a letter, beside the number or in a column such as N/S."""
    cells, scale = table[index], DEGREES.get(table.columns[index].unit, 1)
    letters, text = None, None
    if (
        cells.dtype == pl.String
        and cells.head(1000).str.contains(f"°|^ *[{positive}{negative}]|[NSEW] *$").any()
    ):
        letters = cells.str.extract(f"^ *([{positive}{negative}]) ?[0-9]").fill_null(
            cells.str.extract(f"[0-9°] ?([{positive}{negative}]) *$")
        )
        text = cells.str.replace(f"^ *[{positive}{negative}] ?([0-9])", "$1")
        text = text.str.replace(f"([0-9]) ?°? ?[{positive}{negative}]? *$", "$1")
    for other in table.spare():
        if table.columns[other].name.replace("_", "").upper() in (positive + negative, negative + positive):
            letters = table.text(other).str.strip_chars().str.head(1).str.to_uppercase()
    values = numbers(table, index, text, small=scale >= 1)
    if letters is not None:
        values = (-values.abs()).zip_with((letters == negative).fill_null(False), values)
    return values if scale == 1 else values * scale


def _no_fix(x: pl.Series, y: pl.Series) -> pl.Series:
    """Receivers write zeros until they have a fix. They are a place only if the track is near there."""
    zeros = (x == 0) & (y == 0)
    if not zeros.any():
        return zeros
    others = np.hypot(x.filter(~zeros).to_numpy(), y.filter(~zeros).to_numpy())
    return zeros & bool(len(others) > 1 and np.median(others) > 1)


def _may_be_degrees(x: pl.Series, y: pl.Series) -> bool:
    """As metres, all nodes would be within 2 m, away from the origin, and placed to under a millimetre."""
    points = np.column_stack([x.gather_every(1 + len(x) // 1000), y.gather_every(1 + len(y) // 1000)])
    return bool(
        2 < np.abs(points).max() <= 180
        and 0 < np.ptp(points, axis=0).max() < 2
        and np.abs(points - points.round(3)).max() > 1e-9
    )


def _check_is_one_node(table: Table, time_s: Floats, x: Floats, y: Floats) -> None:
    """Joining several nodes into one would misplace them all, so look for a column that tells them apart."""
    if table.given("node") is not None or not table.spare():
        return
    order = np.argsort(time_s, kind="stable")[:20_000]
    points = x[order] + 1j * y[order]
    usual_step = np.abs(np.diff(points)).sum() / len(order)
    for index in table.spare():
        cells = table[index].gather(order)
        if cells.null_count() or not 1 < cells.n_unique() <= len(order) / 2:
            continue
        groups = cells.to_physical().rank("dense").to_numpy()
        by_group = np.argsort(groups, kind="stable")
        steps = np.abs(np.diff(points[by_group]))[np.diff(groups[by_group]) == 0]
        # A column such as the speed groups the rows of one node's halts, but those follow each other.
        interleaved = np.count_nonzero(np.diff(groups)) > len(order) / 3
        if interleaved and steps.mean() < usual_step / 3:
            raise table.fault(
                f"the column {table.title(index)} seems to tell nodes apart; give the option columns, "
                f"as in {{node: {table.title(index)}}}, or {{node: []}} if the file is one node"
            )
