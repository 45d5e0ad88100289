"""What a table has in the place of a reading or a fix, and the option `missing` that names it."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dcep.core.movement import Floats
from dcep.traces.coordinates import null_island
from dcep.traces.formats._numbers import rough
from dcep.traces.formats._roles import named
from dcep.traces.formats._table import Table
from dcep.traces.placeholders import placeholders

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
