"""Numbers, with whichever decimal mark and grouping people chose."""

import polars as pl

from dcep.traces.formats._table import Table, tidied

_MARKS = {"point": r"\.", "comma": ","}
_LOOKS_NUMERIC = r"(?i)^[-+−]?(([0-9]+([.,'’\s][0-9]{3})*[.,]?|[.,][0-9])[0-9]*(e[-+]?[0-9]+)?|nan|inf)$"


def numbers(table: Table, index: int, text: pl.Series | None = None, small: bool = False) -> pl.Series:
    """Finite, or null for an empty cell. `text` stands in for the cells; `small` rules out thousands."""
    cells = table[index] if text is None else text
    if cells.dtype == pl.String:
        values = cells.cast(pl.Float64, strict=False)
        if values.null_count() > cells.null_count() or _points_may_group(table, cells, small):
            values = _spelled_otherwise(table, index, tidied(cells), small)
    elif cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        values = cells.cast(pl.Float64)
    else:
        raise table.fault(f"column {table.title(index)}: expected numbers, found {cells.dtype}")
    table.refuse(~values.is_finite(), index, "a finite number")
    return values


def holds_numbers(cells: pl.Series) -> bool:
    """Whether it is meant to: a stray word among numbers is a fault, not a reason to pass the column over."""
    if cells.dtype != pl.String:
        return (cells.dtype.is_numeric() or cells.dtype == pl.Boolean) and cells.null_count() < len(cells)
    sample = tidied(cells.drop_nulls().gather_every(1 + len(cells) // 5000)).drop_nulls()
    numeric = sample.str.contains(_LOOKS_NUMERIC)
    return len(sample) > 0 and 2 * numeric.sum() >= len(sample)


def holds_long_integers(cells: pl.Series) -> bool:
    """Such as the ids of tags, of which a float would keep only the first digits."""
    return bool(cells.cast(pl.String).str.contains(r"^\s*[-+]?[0-9]{16,}\s*$").any())


def words(table: Table, index: int) -> pl.Series:
    """The cells as text, with null for an empty one."""
    return table.text(index).str.strip_chars().replace("", None)


def _either_way(mark: str) -> str:
    """A number such as 1,234."""
    return rf"^[-+]?[1-9][0-9]{{0,2}}{_MARKS[mark]}[0-9]{{3}}$"


def _shown(text: pl.Series) -> set[str]:
    """The decimal marks that some of these cells cannot be read without."""
    shown = set()
    for mark, other in ("point", "comma"), ("comma", "point"):
        own, groups = _MARKS[mark], rf"[0-9]{{1,3}}({_MARKS[other]}[0-9]{{3}})"
        plain = text.str.contains(
            rf"^[-+]?([0-9]*|{groups}+){own}[0-9]+([eE][-+]?[0-9]+)?$|^[-+]?{groups}{{2,}}$"
        )
        if (plain & ~text.str.contains(_either_way(mark))).any():
            shown.add(mark)
    return shown


def _shown_by_table(table: Table) -> set[str]:
    first = [cells for cells in table.cells.head(1000) if cells.dtype == pl.String]
    return _shown(pl.concat(first).str.strip_chars()) if first else set()


def _points_may_group(table: Table, cells: pl.Series, small: bool) -> bool:
    """Among decimal commas, 1.234 is over a thousand."""
    if table.options.decimal:
        return table.options.decimal == "comma"
    if small or not cells.head(1000).str.contains(_either_way("point")).any():
        return False
    return _shown_by_table(table) == {"comma"}


def _spelled_otherwise(table: Table, index: int, text: pl.Series, small: bool) -> pl.Series:
    text = text.str.replace("−", "-", literal=True).str.replace_all(r"[\s'’]([0-9]{3})\b", "$1")
    marks = {table.options.decimal} if table.options.decimal else _shown(text)
    if not marks and small:
        marks = {"comma" if text.str.contains(",", literal=True).any() else "point"}
    marks = marks or _shown_by_table(table)
    if len(marks) != 1:
        commas = text.str.contains(r"^[-+]?[0-9.]*,[0-9]+")
        table.refuse(commas, index, "a clear decimal mark; give the option decimal=comma or decimal=point")
    mark, other = ("comma", "point") if marks == {"comma"} else ("point", "comma")
    grouped = rf"^[-+]?[1-9][0-9]{{0,2}}({_MARKS[other]}[0-9]{{3}})+({_MARKS[mark]}[0-9]*)?$"
    stray = text.str.contains(_MARKS[other]) & ~text.str.contains(grouped)
    table.refuse(stray, index, f"a number with a decimal {mark} (see the option decimal)")
    plain = text.str.replace_all(_MARKS[other], "").str.replace(",", ".", literal=True)
    values = plain.cast(pl.Float64, strict=False)
    table.refuse(values.is_null() & text.is_not_null(), index, "a number")
    return values
