"""Numbers, with whichever decimal mark and grouping people chose."""

import polars as pl

from dcep.core.movement import Floats
from dcep.traces.base import MAX_MAGNITUDE, SECONDS
from dcep.traces.tables.table import Table

# How programs write that there is no value. NaN is not among them: it may be the result of a fault.
_NOTHING = ["", "-", "--", "?", "na", "n/a", "#n/a", "<na>", "null", "none", "\\n"]
_EITHER_WAY = r"^\s*[-+−]?[1-9][0-9]{0,2}[.,][0-9]{3}\s*$"


def tidied(cells: pl.Series) -> pl.Series:
    """Text without its padding, and null where it says that there is no value."""
    text = cells.str.strip_chars()
    return text.set(text.str.to_lowercase().is_in(_NOTHING).fill_null(False), None)


def _parsed(text: pl.Series, mark: str) -> pl.Series:
    """Null for what is no number with this decimal mark."""
    swapped = {",": ".", ".": ","} if mark == "comma" else {}
    cell = pl.first().str.strip_chars().str.replace_many({"−": "-", **swapped})
    grouped = cell.str.contains(r"^[-+]?[1-9][0-9]{0,2}([,'’\s][0-9]{3})+(\.[0-9]*)?$")
    plain = pl.when(grouped).then(cell.str.replace_all(r"[,'’\s]", "")).otherwise(cell)
    return text.to_frame().select(plain.cast(pl.Float64, strict=False)).to_series()


def rough(cells: pl.Series) -> pl.Series:
    """Good enough to tell what a column holds. Null for what is no number."""
    values = (cells.clear(len(cells)) if cells.dtype.is_temporal() else cells).cast(pl.Float64, strict=False)
    if cells.dtype != pl.String or values.null_count() == cells.null_count():
        return values
    if not cells.str.contains(r"^\s*[-+−]?[0-9][0-9.,'’\s]*([eE][-+]?[0-9]+)?$").any():
        return values
    return values.fill_null(_parsed(cells, "comma")).fill_null(_parsed(cells, "point"))


def holds_numbers(cells: pl.Series) -> bool:
    """Whether it is meant to: a stray word among numbers is a fault, not a reason to pass the column over."""
    sample = cells.drop_nulls().gather_every(1 + cells.count() // 2000)
    found = rough(sample).count()
    return found > 0 and (len(sample) <= 2 * found or tidied(sample).count() <= 2 * found)


def numbers(table: Table, index: int, cells: pl.Series | None = None, small: bool = False) -> pl.Series:
    """Finite, or null for an empty cell. `cells` stand in for the column's; `small` rules out thousands."""
    cells = table[index] if cells is None else cells
    if cells.dtype.is_temporal():
        raise table.fault(f"column {table.title(index)}: expected numbers, found {cells.dtype}")
    values = cells.cast(pl.Float64, strict=False)
    if cells.dtype == pl.String:
        plain = values.null_count() == cells.null_count()
        has_commas = not plain and cells.str.contains(",", literal=True).any()
        clear = not has_commas and (small or not cells.head(1000).str.contains(_EITHER_WAY).any())
        mark = table.options.decimal or ("point" if clear else _decimal_mark(table, index, cells, small))
        if (mark == "comma" or not plain) and (values := _parsed(cells, mark)).has_nulls():
            wrong = values.is_null() & tidied(cells).is_not_null()
            table.refuse(wrong, index, f"a number with a decimal {mark}; see the options decimal and missing")
    table.refuse(~values.is_finite(), index, "a finite number; see the option missing")
    return values


def bounded(table: Table, index: int, most: float = MAX_MAGNITUDE) -> Floats:
    """Of a column that may have no empty cell."""
    values = numbers(table, index, small=most < 1000)
    table.refuse(~values.is_between(-most, most).fill_null(False), index, f"a number of at most {most:g}")
    return values.to_numpy()


def counted_seconds(table: Table, index: int) -> Floats:
    unit_s = SECONDS[table.options.time_unit or "s"]
    return bounded(table, index, MAX_MAGNITUDE / unit_s) * unit_s


def _decimal_mark(table: Table, index: int, cells: pl.Series, small: bool) -> str:
    """The one that some cell cannot be read without: in this column, or else in the table."""
    others = [each.head(100) for each in table.cells if each.dtype == pl.String]
    for sample in cells.head(1000), cells, pl.concat([cells.clear(), *others]):
        point, comma = (_parsed(sample, mark).is_not_null() for mark in ("point", "comma"))
        if (shows_point := (point & ~comma).any()) != (comma & ~point).any():
            return "point" if shows_point else "comma"
    commas = cells.str.contains(r"[0-9],[0-9]")
    # Only spreadsheets write 1.234 for 1234: with semicolons, or with tabs and beside numbers such as 950.
    spreadsheet = table.separator == ";" or (table.separator == "\t" and not cells.str.contains(r"\.").all())
    unclear = commas | (cells.str.contains(_EITHER_WAY) & spreadsheet)
    if not small:
        table.refuse(unclear, index, "a clear decimal mark; give the option decimal=comma or decimal=point")
    return "comma" if commas.any() else "point"
