"""What a table has in the place of a reading or a fix, and the option `missing` that names it."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dcep.core.movement import Floats
from dcep.traces.coordinates import null_island
from dcep.traces.tables.numbers import rough
from dcep.traces.tables.roles import named
from dcep.traces.tables.table import Table

_FLAGS = ("visible", "valid", "fix", "gps_fix", "fix_type", "fix_quality", "fix_status")
_FLAGGED = ("0", "false", "no", "none", "no fix", "nofix", "no_fix", "invalid", "v")
_FAR_DEGREES = 10


def _stated(table: Table, index: int) -> tuple[list[str], bool]:
    """A column's placeholders, and whether the user has said that it has no others."""
    missing = table.options.missing
    if not isinstance(missing, dict):
        return missing or [], missing == []
    for title in (title for title in missing if not named(table.columns, title)):
        raise table.fault(f"missing: no column is named {title!r}; {table.listing()}")
    own = [words for title, words in missing.items() if index in named(table.columns, title)]
    return (own[0], True) if own else ([], False)


def _is_stated(table: Table, index: int) -> pl.Series:
    words, cells = pl.Series(_stated(table, index)[0], dtype=pl.String), table[index]
    if words.is_empty():
        return pl.repeat(False, len(cells), eager=True)
    precision = pl.Float32 if cells.dtype == pl.Float32 else pl.Float64
    as_number = rough(cells).cast(precision).is_in(words.cast(precision, strict=False).drop_nulls().implode())
    as_word = table.text(index).str.strip_chars().str.to_lowercase().is_in(words.str.to_lowercase().implode())
    return (as_number | as_word).fill_null(False)


def blank_placeholders(table: Table, indices: Iterable[int]) -> None:
    """Empties the cells that the option names."""
    for index in indices if table.options.missing else ():
        stated = _is_stated(table, index)
        table.warn(stated, f"cells of {table.title(index)} are placeholders, and count as empty")
        table.cells = table.cells.with_columns(table[index].set(stated, None))


def check_readings(table: Table, values: dict[int, Floats], sensor: NDArray[Any] | None = None) -> None:
    """Stops at any other placeholder in these columns."""
    unsettled = (index for index in values if not _stated(table, index)[1])
    _refuse(table, values, {index: placeholders(values[index], sensor) for index in unsettled})


def _refuse(table: Table, values: dict[int, Floats], found: dict[int, list[float]]) -> None:
    for index in (index for index in found if found[index]):
        rows = np.flatnonzero(values[index] == found[index][0])
        stated = table.options.missing if isinstance(table.options.missing, list) else []
        digits = ".7g" if table[index].dtype == pl.Float32 else ".15g"
        every = dict.fromkeys(
            [*stated, *(format(value, digits) for each in found.values() for value in each)]
        )
        raise table.fault(
            f"column {table.title(index)}: {found[index][0]:{digits}}, in {len(rows):,} rows, lies far "
            f"from the other values. If it stands for no value, give the option missing=[{','.join(every)}]; "
            "missing=[] says that nothing does",
            int(rows[0]),
        )


def fixes(
    table: Table, east: int, north: int, geographic: bool, read: Callable[[Table, int, str], pl.Series]
) -> tuple[Floats, Floats]:
    """Skips the rows without a fix. `read` gives the coordinates in a column, given its hemispheres."""
    for flag in (index for index in table.spare() if table.columns[index].name in _FLAGS):
        if table[flag].n_unique() < min(10, table.cells.height):  # or it numbers the fixes
            flagged = table.text(flag).str.strip_chars().str.to_lowercase().is_in(_FLAGGED)
            table.skip(flagged, f"have no fix by the column {table.title(flag)}")
    for flag in (index for index in table.spare() if table.columns[index].name == "status"):
        if set((status := table.text(flag)).unique()) == {"A", "V"}:  # NMEA's active and void
            table.skip(status == "V", f"have no fix by the column {table.title(flag)}")
    if (unknown := table[east].cast(pl.Float64, strict=False).is_nan()).any():
        table.skip(unknown & table[north].cast(pl.Float64, strict=False).is_nan(), "have no position")
    if table.options.missing:  # one coordinate of 0 is a place
        stated = [_is_stated(table, index) for index in (east, north)]
        lone = [
            each & rough(table[index]).ne_missing(0)
            for each, index in zip(stated, (east, north), strict=True)
        ]
        table.skip((stated[0] & stated[1]) | lone[0] | lone[1], "have a placeholder for their position")
    x, y = read(table, east, "EW"), read(table, north, "NS")
    table.refuse(x.is_null() & y.is_not_null(), east, "a number")
    table.refuse(y.is_null() & x.is_not_null(), north, "a number")
    absent = x.is_null()
    if geographic:  # AIS has 181° 91° for no fix
        absent |= ((x == 181) & (y == 91)) | pl.Series(null_island(x.to_numpy(), y.to_numpy()))
        table.refuse(
            ~absent & ~y.is_between(-90, 90), north, "a latitude from -90 to 90; see the option missing"
        )
        table.refuse(
            ~absent & ~x.is_between(-180, 360), east, "a longitude from -180 to 360; see the option missing"
        )
    if absent.any():
        table.skip(absent, "have no position")
        x, y = x.filter(~absent), y.filter(~absent)
    return x.to_numpy(), y.to_numpy()


def check_fixes(table: Table, axes: dict[int, Floats], node: NDArray[Any] | None, geographic: bool) -> None:
    """Stops at a point such as (0, 0) or (-999, -999) that lies far from where its node is otherwise."""
    x, y = axes.values()
    if any(_stated(table, index)[1] for index in axes):
        return
    if geographic and node is not None and len(rows := _round_and_far(x, y, node)):
        _refuse(table, axes, {index: [values[rows[0]]] for index, values in axes.items()})
    if len(alike := x[x == y]):
        found = {index: set(placeholders(values, node, rare=1)) for index, values in axes.items()}
        _refuse(table, axes, {index: sorted(each.intersection(alike)) for index, each in found.items()})


def _round_and_far(x: Floats, y: Floats, node: NDArray[Any]) -> NDArray[np.intp]:
    """The rows in whole degrees, such as 90° 180°, that lie far from all their node's finer fixes."""
    whole = np.floor(x) == x
    if not whole.any() or not (whole := whole & (np.floor(y) == y)).any():
        return np.empty(0, np.intp)
    own = np.flatnonzero(np.isin(node, node[whole]))
    rows, far = pl.DataFrame({"node": node[own], "x": x[own], "y": y[own], "whole": whole[own]}), []
    for axis in pl.col("x"), pl.col("y"):
        fine = axis.filter(~pl.col("whole"))
        margin = fine.max() - fine.min() + _FAR_DEGREES
        far.append(~axis.is_between(fine.min() - margin, fine.max() + margin).over("node"))
    return own[np.flatnonzero(rows.select(pl.any_horizontal(far).fill_null(False)).to_series())]


_MOST = 4  # distinct values at each end that may lie outside the range
_TAIL = 5  # distinct values at an end of the range, whose spread tells how wide a gap is usual there
_CODES = 10  # fewer distinct values than this may be states or counts, which have no range
_LEAST_CODE = -50
_LIMITS = (-(2**31), -32768, -32767, 32767, 65535, 2**31 - 1, 2**32 - 1)  # of the integers in loggers
_RARE = 0.2  # a greater share of zeros is a lamp or a heater that is off


def placeholders(values: Floats, sensor: NDArray[Any] | None = None, rare: float = _RARE) -> list[float]:
    """Those that repeat far outside their sensor's range. NaN is no value."""
    rows = pl.DataFrame({"sensor": 0 if sensor is None else sensor, "value": values}).drop_nans()
    distinct = rows.group_by("sensor", "value").len().sort("sensor", "value")
    found = _outside(distinct, rare, plainly=False)
    if sensor is not None:  # a dead sensor has no range of its own, but another may measure something else
        pooled = distinct.group_by("value").agg(pl.sum("len")).sort("value").select(pl.all(), sensor=0)
        found |= {each for each in _outside(pooled, rare, plainly=True) if _is_no_code(np.array(each))}
    return sorted(found)


def _outside(distinct: pl.DataFrame, rare: float, plainly: bool) -> set[float]:
    """Tries each sensor's range without 0 to `_MOST` of its lowest values and of its highest.

    `plainly` is for a mix of quantities, where only a value that nothing measures can count.
    """
    if distinct.is_empty():
        return set()
    sensor, value, count = (distinct[name].to_numpy() for name in ("sensor", "value", "len"))
    first = np.flatnonzero(np.append(True, sensor[1:] != sensor[:-1]))
    last, rows = np.append(first[1:], len(value)) - 1, np.add.reduceat(count, first)
    below, above, own = np.indices((_MOST + 1, _MOST + 1, len(first))).reshape(3, -1)
    tried = (first[own] + below <= last[own] - above) & (below + above > 0)
    below, above, own = below[tried], above[tried], own[tried]
    low, high = first[own] + below, last[own] - above
    fractions = np.append(0, np.cumsum(value % 1 != 0))
    countable = (fractions[high + 1] == fractions[low]) | (value[low] == 0)
    coded = high - low + 1 < np.where(countable, _CODES, 3)
    span = value[high] - value[low]

    def is_far(at: NDArray[np.intp], edge: NDArray[np.intp], inner: NDArray[np.intp]) -> Any:
        odd, near = value[at], value[edge]
        gap, usual = abs(odd - near), abs(near - value[inner])
        outward = (abs(odd) > abs(near)) & ((gap > 10 * span) | (gap > np.maximum(span, abs(near))))
        inward = (gap > 10 * span) & (count[at] < rare * rows[own])
        only_negative = (odd < 0) & (near >= 0) & (gap > span / 10) & (gap > 2 * usual)
        marked = _is_mark(odd) & (abs(odd) > abs(near)) & (gap > span / 4)
        by_range = ((outward | inward | marked) & (gap > _TAIL * usual)) | only_negative
        plain_sign = only_negative & (odd < _LEAST_CODE)
        if plainly:
            return plain_sign | (outward & (gap > _TAIL * usual) & _is_no_code(odd))
        no_code = _is_no_code(odd) | ((span > 0) & (gap > 1000 * span))
        by_code = plain_sign | (no_code & (gap > 5 * np.maximum(span, 10)))
        # 99 may be a state beside 0, 1 and 2, but not beside 21 and 22; and 99.9 is none.
        by_code |= marked & (gap > _TAIL * span) & ((odd % 1 != 0) | (near % 1 != 0) | (value[low] >= _CODES))
        return np.where(coded, by_code, by_range)

    with np.errstate(over="ignore", invalid="ignore"):
        apart = (below == 0) | is_far(low - (below > 0), low, np.minimum(low + _TAIL, high))
        apart &= (above == 0) | is_far(high + (above > 0), high, np.maximum(high - _TAIL, low))
    outside = [first[own[apart & (below > n)]] + n for n in range(_MOST)]
    outside += [last[own[apart & (above > n)]] - n for n in range(_MOST)]
    constant = first[(first == last) & (_nines(value[first]) | (value[first] <= -99))]
    at = np.concatenate([*outside, constant])
    # A value that comes once is an event, unless it is -999 or the like.
    plain = _is_mark(value[at]) & ((value[at] < -99) | (value[at] >= 9999))
    return set(value[at[(count[at] > 1) | plain]].tolist())


def _is_no_code(values: Floats) -> NDArray[np.bool_]:
    return (values < _LEAST_CODE) | _nines(values)


def _is_mark(values: Floats) -> NDArray[np.bool_]:
    """One that is so usual that it need not lie as far out. Single precision is near enough."""
    short = np.isin(abs(values).round(4), (99, 99.9, 99.99)) | np.isin(values.round(4), (-9.9, -9.99))
    return _nines(values) | short | np.isin(values, _LIMITS)


def _nines(values: Floats) -> NDArray[np.bool_]:
    """As 999.9 and -9999 are: the most that a field of that width can hold."""
    return np.isin(np.floor(abs(values)), 10.0 ** np.arange(3, 13) - 1)
