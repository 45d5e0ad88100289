"""Finds a table's header and separator, below whatever people put above them."""

import codecs
import re
from functools import lru_cache
from typing import NamedTuple

from dcep.traces.formats._roles import Column, Kind, column, kind_of, known_unit, mapped, named
from dcep.traces.formats.base import PARQUET_MAGIC, Head, ReadOptions
from dcep.traces.formats.delimited import MAX_TITLE_LINES, SEPARATORS, split_cells
from dcep.traces.text import encoding_of, unpacked

HEAD_BYTES = 2**18

_WORD = re.compile(r"[^\W\d_]")
_NUMBER = re.compile(r"[-+]?[0-9.,]+(e[-+]?[0-9]+)?", re.IGNORECASE)
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")


class Header(NamedTuple):
    columns: list[Column]
    separator: str
    line: int  # the last that it takes up, from 1
    fits: bool  # whether the rows below it are as wide as it is
    first_row: list[str]


def as_utf8(data: bytes) -> bytes:
    """With lines that end in LF or CRLF. What is not Unicode is taken as Windows' superset of Latin-1."""
    encoding = encoding_of(data[:4])
    if encoding != "utf-8-sig":
        data = data.decode(encoding, "replace").encode()
    data = data.removeprefix(codecs.BOM_UTF8)
    if not data.isascii():
        try:
            codecs.getincrementaldecoder("utf-8")().decode(data)  # a head may end within a character
        except UnicodeDecodeError:
            data = data.decode("cp1252", "replace").encode()
    return re.sub(b"\r\r?\n?", b"\n", data) if re.search(b"\r[^\n]", data[:HEAD_BYTES]) else data


def find_header(data: bytes, options: ReadOptions) -> Header | None:
    """The likeliest of the first lines: a title may have a column's name in it, too."""
    titles = [title for titles in mapped(options).values() for title in titles]

    def likelihood(header: Header) -> tuple[int, ...]:
        return (
            sum(bool(named(header.columns, title)) for title in titles),
            kind_of(header.columns, options) in ("positions", "contacts") and header.separator != " ",
            header.fits,
            header.separator != " ",
            sum(bool(each.ranks) for each in header.columns),
            sum(bool(each.title) for each in header.columns),
        )

    return max(_candidates(data[:HEAD_BYTES]), key=likelihood, default=None)


@lru_cache(maxsize=2)  # each format of tables asks in turn
def _candidates(head: bytes) -> list[Header]:
    lines = head.decode(errors="replace").split("\n", MAX_TITLE_LINES + 10)[: MAX_TITLE_LINES + 10]
    filled = [(number, line) for number, line in enumerate(lines, 1) if line.strip(SEPARATORS + '"\r')]
    found: list[Header] = []
    for place, (number, line) in enumerate(filled[:MAX_TITLE_LINES]):
        below = [(at, text) for at, text in filled[place + 1 :] if not text.startswith("#")][:5]
        if line.lstrip().startswith(("<", "$", "{")):
            break  # markup or a script
        for separator in (each for each in SEPARATORS if each in line):
            titles = _cells(re.sub("^(#+|%|//) *(?=[^,;\t|])", "", line), separator)
            if header := _header(titles, separator, number, below):
                found.append(header)
        if sum(bool(_NUMBER.fullmatch(cell)) for cell in re.split(r'[\s,;|"]+', line[:500])) > 2 and (
            not _WORD.search(line) or any(h.fits and h.line < number and _is_sure(h) for h in found)
        ):
            break  # the rows have begun
    return found


def _is_sure(header: Header) -> bool:
    return sum(bool(each.ranks) for each in header.columns) > 2


def _header(titles: list[str], separator: str, line: int, below: list[tuple[int, str]]) -> Header | None:
    if separator == " ":  # a unit belongs to the word before it
        titles = re.split(r"\t(?![(\[])", "\t".join(titles))
    if len(titles) < 2:
        return None
    rows = [_cells(text, separator) for _, text in below]
    if len(rows) > 1 and _are_units(rows[0]):
        line, units = below[0][0], rows.pop(0) + [""] * len(titles)
        titles = [f"{t} ({u.strip('()[]')})" if u else t for t, u in zip(titles, units, strict=False)]
    dated_index = titles[0] in ("", "Unnamed: 0") and rows and rows[0] and _DATE.match(rows[0][0])
    if dated_index and not any(column(title).ranks.keys() & {"time", "date"} for title in titles):
        titles[0] = "time"  # pandas leaves its index nameless
    words = [title for title in titles if title]
    if not words or (words[0][0] in "+-0123456789" and not all(map(_WORD.search, words[1:]))):
        return None
    columns = [column(title) for title in titles]
    timed = any(each.ranks.keys() & {"time", "date", "number"} for each in columns)
    if not timed and any(map(_NUMBER.fullmatch, words)):  # only a wide table's sensors may be numbers
        return None
    least = len(titles) if separator == " " else max(2, len(words) // 2 + 1)
    fits = [len(row) >= least and not any(row[len(titles) :]) for row in rows]
    return Header(columns, separator, line, 2 * sum(fits) >= len(fits), rows[0] if rows else [])


def _cells(line: str, separator: str) -> list[str]:
    try:
        return split_cells(line.rstrip("\r") if separator != " " else line.strip(), separator)
    except ValueError:
        return []


def _are_units(row: list[str]) -> bool:
    """A row of data has a number somewhere, and a header has names."""
    if any(re.match(r"[-+.]?[0-9]|(?i:nan$|inf$)", cell) for cell in row):
        return False
    marked = any(known_unit(cell) or re.match(r"[(\[°%]|-$", cell) for cell in row)
    return marked and not any(column(cell).ranks for cell in row if len(cell) > 1 and not known_unit(cell))


def header_for(head: Head, kind: Kind | None) -> Header | None:
    """The file's header, if it is delimited text that holds this kind of trace."""
    if head.magic.startswith(PARQUET_MAGIC):
        return None
    with unpacked(head.path) as stream:
        header = find_header(as_utf8(stream.read(HEAD_BYTES)), head.options)
    if header is None or kind_of(header.columns, head.options, header.first_row) != kind:
        return None
    if header.separator == " ":  # any sentence has spaces, so it takes more to be a header
        is_header = header.fits and (header.columns[0].ranks or head.options.columns or _is_sure(header))
        return header if is_header else None
    return header if header.fits or kind in ("positions", "contacts") else None
