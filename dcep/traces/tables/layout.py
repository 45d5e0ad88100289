"""From delimited text to cells: its separator, its header, and its first row below any titles."""

import csv
import re
from contextlib import suppress
from functools import lru_cache
from itertools import zip_longest
from pathlib import Path
from statistics import median_low
from typing import Any, NamedTuple

import polars as pl

from dcep.errors import InputError
from dcep.traces.base import Head
from dcep.traces.tables.roles import Column, column, mapped
from dcep.traces.text import MAX_TITLE_LINES, check_size

COMMENT = r"^\s*(#(\s|[^A-Z]|[A-Z]+([^A-Z/!?]|$)|$)|%|//|```)"  # but #N/A is a spreadsheet's cell
_REMARK = r"(?m)(^|[ \t])# .*"
_SPACED_NUMBERS = re.compile(r"( *-?\d+(,\d+)?( |$)){3,}")  # whose commas mark decimals


class Layout(NamedTuple):
    separator: str  # a space stands for any run of blanks
    columns: list[Column]
    header_line: int = 0  # none
    above: int = 0  # how many lines stand above the rows
    titles: int = 0  # those of them that are no header, comment or blank


def separator_of(lines: list[str]) -> str:
    """The sniffer wants rows of one width, so it is shown a usual one, and the first that are like it."""
    lines = [re.sub(f"""{_REMARK}|"[^"]*"|'""", "", line[:2000]) for line in lines]  # quotes mislead it
    usual = sorted(lines[len(lines) // 2 :], key=len)[len(lines) // 4]
    sniffer = csv.Sniffer()
    sniffer.preferred = marks = list("\t;|" if _SPACED_NUMBERS.fullmatch(usual) else "\t;|,")
    alike = [line for line in lines if any(line.count(mark) == usual.count(mark) > 0 for mark in marks)]
    with suppress(csv.Error):
        if not all("\t\t" in line for line in lines):  # or they align the columns
            return sniffer.sniff("\n".join([*alike[:2], usual]), "".join(marks)).delimiter
    return " "


def tidy(text: str, layout: Layout) -> str:
    """Without the blanks that polars would take for cells or trip over, and a bare table's remarks."""
    if not layout.header_line and "# " in text:
        text = re.sub(_REMARK, "", text)
    if layout.separator == " ":
        text = re.sub("  +", " ", text.replace("\t", " "))
        return text.replace(" \n", "\n").replace("\n ", "\n").strip(" ")
    if '"' in text and (' "' in text or '" ' in text):
        text = re.sub(rf'(?m)(^|[{layout.separator}]) +"', r'\1"', text)
        return re.sub(rf'(?m)" +(?=[{layout.separator}]|$)', '"', text)
    return text


def scan(source: Path | bytes, layout: Layout, schema: dict[str, Any], **settings: Any) -> pl.LazyFrame:
    settings |= {"separator": layout.separator, "skip_lines": layout.above, "missing_columns": "insert"}
    return pl.scan_csv(source, glob=False, has_header=False, schema=schema, **settings)


def parsed(path: Path, text: str, layout: Layout) -> pl.DataFrame:
    """A row for each line, blank or not, with a last column for what it has too much."""
    source = b"\n" + tidy(text, layout).encode()  # or polars would unpack what starts like zlib
    check_size(path, 4 * len(layout.columns) * source.count(b"\n"))  # even empty cells take memory
    schema = {str(index): pl.String for index in range(len(layout.columns) + 1)}
    quote = '"' if b'\n"' in source or f'{layout.separator}"'.encode() in source else None
    settings = {"quote_char": quote, "truncate_ragged_lines": True, "extra_columns": "ignore"}
    try:
        return scan(source, layout._replace(above=layout.above + 1), schema, **settings).collect()
    except pl.exceptions.PolarsError:
        line = (pl.read_lines(source).to_series().str.count_matches('"') % 2).arg_max() or 1
        raise InputError(f"{path}:{line}: a quote is out of place, or the row is cut off") from None


Rows = dict[int, list[str]]  # by line, from 0

_VALUE = re.compile(r"[-+−.,]?[0-9]|(?i:[-+]?(nan|inf))$")


def layout_of(head: Head) -> Layout:
    names = frozenset(title for titles in mapped(head.options).values() for title in titles)
    return _layout(head.path, shortened(head.text[: MAX_TITLE_LINES + 20]), names)


def shortened(lines: list[str]) -> str:
    """BonnMotion's lines may have a million numbers, and the head of a file may end within quotes."""
    lines = [line[: 2**13] if line[:1].isdecimal() else line for line in lines]
    return "\n".join(line.replace('"', "'") if line.count('"') % 2 else line for line in lines)


@lru_cache(maxsize=1)
def _layout(path: Path, text: str, names: frozenset[str]) -> Layout:
    lines = text.split("\n")
    data = [at for at, line in enumerate(lines) if line.strip(' \t,;|"') and not re.match(COMMENT, line)]
    mark = separator_of([lines[at] for at in data] or [""])
    widest = max(len(line.split() if mark == " " else line.split(mark)) for line in lines)
    uncommented = re.sub(r"(?m)^(#+|%|//) *(?=\w)", "", text)  # a header may be a comment
    cells = parsed(path, uncommented, Layout(mark, [column("")] * widest, 1)).fill_null("")
    rows = {at: row for at, each in enumerate(cells.rows()) if (row := _trimmed(each, mark))}
    if not (data := [at for at in data if at in rows]):
        return Layout(mark, [column("1")])
    usual = _values(rows[data[-2] if len(data) > 3 else data[-1]])
    faults = {at: sum(a != b for a, b in zip_longest(_values(rows[at]), usual)) for at in data}
    begun = next(at for at in data if not faults[at]) if any(usual) else len(lines)
    if (top := _header(rows, data, begun, names, mark)) is None:  # a first row with one fault is no title
        top = next(at for at in data if faults[at] < 2 or (usual[0] and _values(rows[at])[0]))
        positions = map(str, range(1, 1 + max(len(rows[at]) for at in data if at >= top)))
        return Layout(mark, [Column(each, each, "", {}) for each in positions], 0, top, data.index(top))
    titles, last, below = rows[top], top, next((at for at in data if at > top), top)
    if any(usual) and not any(_values(rows[below])):  # a row of units
        last, units = below, (unit.strip("()[]") for unit in rows[below] + [""] * len(titles))
        titles = [f"{title} ({unit})" if unit else title for title, unit in zip(titles, units, strict=False)]
    return Layout(mark, list(map(column, titles)), top + 1, last + 1, sum(at < top for at in data))


def _header(rows: Rows, data: list[int], begun: int, names: frozenset[str], separator: str) -> int | None:
    """The row with most of the names that we know. One with few must stand right where a header would."""
    widths, scores = [len(rows[at]) for at in data[len(data) // 2 :]], {}
    for at, row in (each for each in rows.items() if not _VALUE.match(each[1][0])):
        below = _values(rows[next((later for later in data if later > at), at)])
        roles = column(row[0]).ranks.keys()
        timed = not row[0] or roles & {"time", "date", "number"}
        if any(_values(row)) and not (timed and below[0]):  # only a wide table's sensors may be numbers
            continue
        known = sum(bool(column(title).ranks) + 2 * (title in names) for title in row)
        placed = at in data and at < begun and any(below) and len(row) >= median_low(widths)
        if separator == " ":  # as any sentence has, so it takes more
            known, placed = known * (len(row) in widths), placed and len(row) in widths and bool(roles)
        if known > 1 or placed:
            scores[at] = known and len(row) in widths, known, at in data, sum(map(bool, row))
    return max(scores, key=scores.__getitem__, default=None)


def _values(row: list[str]) -> list[bool]:
    return [bool(_VALUE.match(cell)) for cell in row[:50]]


def _trimmed(row: tuple[str, ...], separator: str) -> list[str]:
    """Between spaces, a unit belongs to the word before it."""
    joined = "\n".join(map(str.strip, row)).rstrip()
    return re.split(r"\n(?![(\[])" if separator == " " else "\n", joined) if joined else []
