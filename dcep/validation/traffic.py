"""A case's `traffic.csv`: UDP datagrams that are never resent."""

import re
from collections.abc import Iterable, Iterator
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from dcep.errors import InputError
from dcep.network.base import MAX_PAYLOAD_BYTES
from dcep.traces.formats.delimited import MAX_TITLE_LINES, SEPARATORS, column_names, split_cells
from dcep.traces.text import MAYBE_THOUSANDS, UNSIGNED_NUMBER, numbered_lines
from dcep.units import MAX_SECONDS, SECOND

COLUMNS = ("id", "time_s", "src", "dst", "bytes")
MAX_DATAGRAMS = 10_000_000

_PLAIN_ROW = re.compile(r"(\d{1,18}),(\d+\.?\d*),(\d{1,9}),(\d{1,9}),(\d{1,9})", re.ASCII)  # a fast path
_WHOLE = re.compile(r"\+?([0-9]{1,18})(?:[.,]0{1,2})?")  # not 1.000, which may mean a thousand

_Row = tuple[int, float, int, int, int]


class Datagram(NamedTuple):
    time_ns: int
    source: int
    destination: int
    size: int


def read_traffic(path: Path, nodes: int, duration_ns: int) -> list[Datagram]:
    """In time order; simultaneous datagrams keep the order of their rows."""
    lines = numbered_lines(path)
    separator, names = _find_header(path, lines)
    plain_header = (separator, *names) == (",", *COLUMNS)
    datagrams: dict[int, Datagram] = {}
    for number, line in lines:
        try:
            if plain_header and (plain := _PLAIN_ROW.fullmatch(line)):
                row = int(plain[1]), float(plain[2]), int(plain[3]), int(plain[4]), int(plain[5])
            elif not line.startswith("#") and any(cells := split_cells(line, separator)):
                row = _parse(cells, names, separator)
            else:
                continue
            if row[0] in datagrams:
                raise ValueError(f"id {row[0]} is used twice")
            if len(datagrams) == MAX_DATAGRAMS:
                raise ValueError(f"more than the limit of {MAX_DATAGRAMS:,} datagrams")
            datagrams[row[0]] = _checked(row, nodes, duration_ns)
        except ValueError as error:
            raise InputError(f"{path}:{number}: {error}") from None
    return sorted(datagrams.values(), key=attrgetter("time_ns"))


def write_traffic(path: Path, datagrams: Iterable[Datagram]) -> None:
    with path.open("w", newline="\n") as file:
        print(*COLUMNS, sep=",", file=file)
        for number, (time_ns, *rest) in enumerate(datagrams):
            seconds = f"{time_ns // SECOND}.{time_ns % SECOND:09}".removesuffix("000")
            print(number, seconds, *rest, sep=",", file=file)


def _find_header(path: Path, lines: Iterator[tuple[int, str]]) -> tuple[str, list[str]]:
    """The separator and column names of the first line that names every column."""
    nearest_line, missing = 1, list(COLUMNS)
    for number, line in lines:
        for separator in SEPARATORS:
            names = column_names(line, separator)
            absent = [column for column in COLUMNS if column not in names]
            if not absent:
                if any(names.count(column) > 1 for column in COLUMNS):
                    raise InputError(f"{path}:{number}: a column is named twice")
                return separator, names
            if len(absent) < len(missing):
                nearest_line, missing = number, absent
        if number > MAX_TITLE_LINES:
            break
    raise InputError(
        f"{path}:{nearest_line}: expected the header {','.join(COLUMNS)}; found no {', '.join(missing)}"
    )


def _parse(cells: list[str], names: list[str], separator: str) -> _Row:
    values = dict(zip(names, cells, strict=False))
    if not values.keys() >= set(COLUMNS) or any(cells[len(names) :]):
        raise ValueError(f"expected {len(names)} values, found {len(cells)}")
    identity, source, destination, size = (_whole(key, values[key]) for key in ("id", "src", "dst", "bytes"))
    return identity, _seconds(values["time_s"], separator), source, destination, size


def _checked(row: _Row, nodes: int, duration_ns: int) -> Datagram:
    _, time_s, source, destination, size = row
    if time_s > MAX_SECONDS or (time_ns := round(time_s * SECOND)) >= duration_ns:
        raise ValueError(f"time_s: expected less than the duration, {duration_ns / SECOND} s, found {time_s}")
    if source >= nodes or destination >= nodes:
        raise ValueError(f"src and dst: expected nodes 0 to {nodes - 1}, found {source} and {destination}")
    if source == destination:
        raise ValueError(f"src and dst: expected different nodes, found {source} twice")
    if size > MAX_PAYLOAD_BYTES:
        raise ValueError(f"bytes: expected at most {MAX_PAYLOAD_BYTES}, which fills a frame, found {size}")
    return Datagram(time_ns, source, destination, size)


def _whole(column: str, text: str) -> int:
    match = _WHOLE.fullmatch(text)
    if not match:
        raise ValueError(f"{column}: expected a whole number from 0, in plain digits, found {text[:30]!r}")
    return int(match[1])


def _seconds(text: str, separator: str) -> float:
    if not UNSIGNED_NUMBER.fullmatch(text):
        raise ValueError(f"time_s: expected seconds from 0, such as 40.25, found {text[:30]!r}")
    if separator != ";" and MAYBE_THOUSANDS.fullmatch(text):
        raise ValueError(f"time_s: the comma in {text!r} may mark decimals or thousands; use a decimal point")
    return float(text.replace(",", "."))
