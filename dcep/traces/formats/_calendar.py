"""Dates and times of day, however they are spelled, as Unix seconds."""

import re
from contextlib import suppress

import numpy as np
import polars as pl

from dcep.traces.formats._table import Table
from dcep.traces.movement import Floats

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAY_AND_MONTH = r"^(?:[A-Za-z]+,? )?([0-9]{1,2})[-/.] ?([0-9]{1,2})[-/.]"
# Each turns a part of one cell into its strptime format. {0} and {1} are the day and month, in some order.
_SPELLINGS = [
    (r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*", "%A"),
    (r"^\d{8}([T _]?)\d{6}(?!\d)", r"%Y%m%d\1%H%M%S"),
    (r"^\d{8}([T _]?)\d{4}(?!\d)", r"%Y%m%d\1%H%M"),
    (r"^\d{8}(?!\d)", "%Y%m%d"),
    (r"\d{4}([-/.:])\d\d?\1\d\d?(?!\d)", r"%Y\1%m\1%d"),
    (r"(?<![\d:])\d\d?:\d\d(?!\d)(?=.*[AP]M)", "%I:%M"),
    (r"(?<![\d:+-])\d\d?:\d\d(?!\d)", "%H:%M"),
    (r"(?<=%M):\d\d(?!\d)", ":%S"),
    (r"(?<=%S)\.\d{3}(?!\d)", "%.3f"),
    (r"(?<=%S)\.\d{6}(?!\d)", "%.6f"),
    (r"(?<=%S)\.\d+", "%.f"),
    (r"[AP]M\b", "%p"),
    (r"(%[MSp]|f)( ?(?:UTC|GMT)?)[-+]\d\d(?::?\d\d)?(?!\d)", r"\1\2%#z"),
    (r"(?<!\d)\d\d?([-/.] ?)\d\d?\1(?=\d\d)", r"%{0}\1%{1}\1"),
    (rf"^\d{{4}}([- /]){_MONTH}\1\d\d?", r"%Y\1%B\1%d"),
    (rf"(?<!\d)\d\d?(\.?[- /]?){_MONTH}", r"%d\1%B"),
    (rf"{_MONTH}(\.? +)\d\d?(?!\d)", r"%B\1%d"),
    (r"(?<!\d)\d{4}(?!\d)", "%Y"),
    (r"((?:%[Bdm]|})[-/., ]*)\d\d(?!\d)", r"\1%y"),
]


def calendar_seconds(table: Table, index: int, text: pl.Series, peers: list[pl.Series]) -> Floats:
    """`text` has no nulls. `peers` are other columns of dates, which may show whether days come first.

    Each round takes its format from the first cell that is left, so one column may mix spellings.
    """
    micros, left, rows = pl.Series(dtype=pl.Int64), text, None
    order, zoned, short_years = "", 0, 0
    while len(left):
        pattern = _format_of(left[0])
        if "{" in pattern:
            order = order or ("dm" if _day_first(table, index, text, peers) else "md")
            pattern = pattern.format(*order)
        parsed = _parsed(left, pattern)
        if parsed[0] is None:
            at = pl.int_range(len(text), eager=True) == (0 if rows is None else rows[0])
            table.refuse(at, index, "a time, such as 12.5, 2024-01-31 18:30:00 or 2024-01-31T18:30:00+01:00")
        missed, count = parsed.is_null(), parsed.count()
        zoned += count * bool(re.search("%#z|Z|UTC|GMT", pattern))
        short_years += count * ("%y" in pattern)
        micros = parsed if rows is None else micros.scatter(rows, parsed)
        left, rows = left.filter(missed), missed.arg_true() if rows is None else rows.filter(missed)
    if 0 < zoned < len(text):
        table.warnings.append(
            f"{len(text) - zoned:,} times have no zone, unlike the rest, and are taken as UTC"
        )
    if short_years:
        table.warnings.append(f"{short_years:,} dates are taken to end in a year of two digits")
    offset = re.search(r"(?:UTC|GMT) ?([-+])(\d\d?):?(\d\d)?", table.columns[index].title, re.IGNORECASE)
    if offset and not zoned:
        micros -= int(f"{offset[1]}1") * (60 * int(offset[2]) + int(offset[3] or 0)) * 60_000_000
    elif not zoned and re.search(r"(?i:local)|\b(?!GMT)[A-Z]{2,3}T\b", table.columns[index].title):
        table.warnings.append(f"{len(text):,} times in {table.title(index)} are taken as UTC")
    return np.asarray(micros.to_numpy() / 1e6)  # polars would multiply by an inexact millionth


def _format_of(cell: str) -> str:
    """Empty if there is none."""
    if len(cell) > 60 or re.search("[%{}]", cell):
        return ""
    for part, pattern in _SPELLINGS:
        cell = re.sub(part, pattern, cell, count=1, flags=re.IGNORECASE | re.ASCII)
    plain = cell.format(*"dm")
    whole = all(re.search(part, plain) for part in ("%[Yy]", "%[mB]", "%d"))
    return cell if whole and re.fullmatch(r"(?i)(%(\.\d?f|#z|\w)|UTC|GMT|at|[-TZ_/.,: ])*", plain) else ""


def _parsing(text: pl.Expr, pattern: str, example: str) -> pl.Expr:
    """strptime would take a cut-off 18:30:4, or 24 as a year, so sizes must match and years pass 1000."""
    times = text.str.to_datetime(pattern, time_unit="us", strict=False, cache=False)
    return pl.when(text.str.len_bytes() == len(example.encode()), times.to_physical() > -3e16).then(times)


def iso_parsing(text: pl.Expr, example: str) -> pl.Expr | None:
    """Gives the times that are spelled just like an example in ISO 8601, and null for others."""
    pattern = _format_of(example)
    return _parsing(text, pattern, example) if pattern.startswith("%Y-%m-%d") else None


def _parsed(text: pl.Series, pattern: str) -> pl.Series:
    """Microseconds, or null."""
    with suppress(pl.exceptions.PolarsError):
        if pattern:
            micros = _parsing(pl.first(), pattern, text[0]).to_physical()
            return text.to_frame().lazy().select(micros).collect().to_series()
    return pl.repeat(None, len(text), dtype=pl.Int64, eager=True)


def _day_first(table: Table, index: int, text: pl.Series, peers: list[pl.Series]) -> bool:
    if table.options.day_first is not None:
        return table.options.day_first
    if stated := re.search("dd?.mm?.yy|mm?.dd?.yy", table.columns[index].title.lower()):
        return stated[0].startswith("d")
    parts = pl.concat([text, *peers]).str.extract_groups(_DAY_AND_MONTH).struct.unnest()
    first, second = parts.cast(pl.Int8)
    if (first > 12).any() or (second > 12).any():
        return bool((first > 12).sum() >= (second > 12).sum())  # those that disagree will fail to parse
    table.refuse(
        (first != second).head(len(text)),
        index,
        "a date that shows whether the day or the month comes first; give the option day_first=true or false",
    )
    return True
