"""Finds the values that stand in for readings, such as -9999, by how far they lie from the others."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dcep.core.movement import Floats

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
