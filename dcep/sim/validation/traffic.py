"""A case's `traffic.csv`: UDP datagrams that are never resent."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import polars as pl

from dcep.core.units import SECOND
from dcep.net.networks.base import MAX_PAYLOAD_BYTES
from dcep.traces.base import ReadOptions
from dcep.traces.tables.loading import load
from dcep.traces.tables.numbers import bounded, numbers

COLUMNS = ("id", "time_s", "src", "dst", "bytes")
MAX_DATAGRAMS = 10_000_000

_WHOLE = ("id", "src", "dst", "bytes")


class Datagram(NamedTuple):
    time_ns: int
    source: int
    destination: int
    size: int


def read_traffic(path: Path, nodes: int, duration_ns: int) -> list[Datagram]:
    """In time order; simultaneous datagrams keep the order of their rows."""
    table = load(path, ReadOptions(), empty=True)
    names = ["_".join(re.findall("[a-z0-9]+", each.title.lower())) for each in table.columns]
    if wrong := [name for name in COLUMNS if names.count(name) != 1]:
        raise table.fault(f"expected the header {','.join(COLUMNS)}; {wrong[0]} is missing or named twice")
    if table.cells.height > MAX_DATAGRAMS:
        raise table.fault(f"more than the limit of {MAX_DATAGRAMS:,} datagrams")

    def require(name: str, holds: pl.Series, expected: str) -> None:
        table.refuse(~holds.fill_null(False), names.index(name), expected)

    for name in _WHOLE:
        plain = table[names.index(name)].str.contains(r"^\s*\+?[0-9]+([.,]0{1,2})?\s*$")  # 1.000 may be 1000
        require(name, plain, "a whole number from 0, in plain digits")
    rows = pl.DataFrame({name: bounded(table, names.index(name), 2**53) for name in _WHOLE})
    time_ns = (numbers(table, names.index("time_s"), small=table.separator == ";") * SECOND).round()
    require("id", rows["id"].is_first_distinct(), "an id that is not used twice")
    require(
        "time_s",
        time_ns.is_between(0, duration_ns, "left"),
        f"less than the duration, {duration_ns / SECOND} s",
    )
    for name in "src", "dst":
        require(name, rows[name] < nodes, f"nodes 0 to {nodes - 1}")
    require("dst", rows["src"] != rows["dst"], "different nodes")
    require("bytes", rows["bytes"] <= MAX_PAYLOAD_BYTES, f"at most {MAX_PAYLOAD_BYTES}, which fills a frame")
    datagrams = (
        rows.select(time_ns.alias("time"), *_WHOLE[1:]).cast(pl.Int64).sort("time", maintain_order=True)
    )
    return list(map(Datagram._make, datagrams.iter_rows()))


def write_traffic(path: Path, datagrams: Iterable[Datagram]) -> None:
    with path.open("w", newline="\n") as file:
        print(*COLUMNS, sep=",", file=file)
        for number, (time_ns, *rest) in enumerate(datagrams):
            seconds = f"{time_ns // SECOND}.{time_ns % SECOND:09}".removesuffix("000")
            print(number, seconds, *rest, sep=",", file=file)
