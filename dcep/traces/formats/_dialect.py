"""From delimited text to cells."""

import csv
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from dcep.errors import InputError
from dcep.traces.formats._roles import Column
from dcep.traces.text import check_size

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
