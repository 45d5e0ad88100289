"""A case's `traffic.csv`: UDP datagrams that are never resent."""

import csv
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from dcep.errors import InputError
from dcep.network.base import MAX_PAYLOAD_BYTES
from dcep.traces.text import numbered_lines
from dcep.units import SECOND

COLUMNS = ("id", "time_s", "src", "dst", "bytes")
MAX_DATAGRAMS = 10_000_000
MAX_TITLE_LINES = 100

_SEPARATORS = ",;\t| "
_WHOLE = re.compile(r"\+?([0-9]{1,18})(?:[.,]0{1,2})?")  # not 1.000, which may mean a thousand
_TIME = re.compile(r"\+?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:e[+-]?[0-9]{1,3})?", re.IGNORECASE)
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2},[0-9]{3}")


class Datagram(NamedTuple):
    time_ns: int
    source: int
    destination: int
    size: int


def read_traffic(path: Path, nodes: int, duration_ns: int) -> list[Datagram]:
    """In time order; simultaneous datagrams keep the order of their rows."""
    lines = numbered_lines(path)
    separator, names = _find_header(path, lines)
    places = [names.index(column) for column in COLUMNS]
    datagrams: dict[int, Datagram] = {}
    for number, line in lines:
        try:
            cells = _split(line, separator)
            if not any(cells) or line.startswith("#"):
                continue
            if len(cells) <= max(places) or any(cells[len(names) :]):
                raise ValueError(f"expected {len(names)} values, found {len(cells)}")
            label, *values = (cells[place] for place in places)
            identity = _whole("id", label)
            if identity in datagrams:
                raise ValueError(f"id {identity} is used twice")
            if len(datagrams) == MAX_DATAGRAMS:
                raise ValueError(f"more than the limit of {MAX_DATAGRAMS:,} datagrams")
            datagrams[identity] = _datagram(values, separator, nodes, duration_ns)
        except (ValueError, csv.Error) as error:
            raise InputError(f"{path}:{number}: {error}") from None
    return sorted(datagrams.values(), key=lambda datagram: datagram.time_ns)


def write_traffic(path: Path, datagrams: Iterable[Datagram]) -> None:
    with path.open("w", newline="\n") as file:
        print(*COLUMNS, sep=",", file=file)
        for number, (time_ns, *rest) in enumerate(datagrams):
            seconds = f"{time_ns // SECOND}.{time_ns % SECOND:09}".removesuffix("000")
            print(number, seconds, *rest, sep=",", file=file)


def _split(line: str, separator: str) -> list[str]:
    if '"' not in line:
        return list(map(str.strip, line.split(None if separator == " " else separator)))
    return list(map(str.strip, next(csv.reader([line], delimiter=separator, skipinitialspace=True))))


def _find_header(path: Path, lines: Iterator[tuple[int, str]]) -> tuple[str, list[str]]:
    """The separator and column names of the first line that names every column."""
    nearest_line, missing = 1, list(COLUMNS)
    for number, line in lines:
        for separator in _SEPARATORS:
            try:
                cells = _split(line.lstrip("# "), separator)
            except csv.Error:
                continue
            names = ["_".join(re.findall("[a-z0-9]+", cell.lower())) for cell in cells]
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


def _datagram(values: list[str], separator: str, nodes: int, duration_ns: int) -> Datagram:
    time, source, destination, size = values
    datagram = Datagram(
        _time_ns(time, separator), _whole("src", source), _whole("dst", destination), _whole("bytes", size)
    )
    if datagram.time_ns >= duration_ns:
        raise ValueError(
            f"time_s: expected less than the duration, {duration_ns / SECOND:g} s, found {time[:30]}"
        )
    if max(datagram.source, datagram.destination) >= nodes:
        raise ValueError(f"src and dst: expected nodes 0 to {nodes - 1}, found {source} and {destination}")
    if datagram.source == datagram.destination:
        raise ValueError(f"src and dst: expected different nodes, found {source} twice")
    if datagram.size > MAX_PAYLOAD_BYTES:
        raise ValueError(f"bytes: expected at most {MAX_PAYLOAD_BYTES}, which fills a frame, found {size}")
    return datagram


def _whole(column: str, text: str) -> int:
    match = _WHOLE.fullmatch(text)
    if not match:
        raise ValueError(f"{column}: expected a whole number from 0, in plain digits, found {text[:30]!r}")
    return int(match[1])


def _time_ns(text: str, separator: str) -> int:
    if not _TIME.fullmatch(text):
        raise ValueError(f"time_s: expected seconds from 0, such as 40.25, found {text[:30]!r}")
    if separator != ";" and _THOUSANDS.fullmatch(text):
        raise ValueError(f"time_s: the comma in {text!r} may mark decimals or thousands; use a decimal point")
    return round(Decimal(text.replace(",", ".")) * SECOND)
