"""An edge list: two nodes on each line and, under a header, a link's own rate and delay."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from dcep.errors import InputError
from dcep.traces.formats.delimited import MAX_TITLE_LINES, SEPARATORS, column_names, split_cells
from dcep.traces.text import MAYBE_THOUSANDS, UNSIGNED_NUMBER, file_digest, numbered_lines

MAX_EDGES = 1_000_000
RATE_MBPS = (1e-4, 1e6)
DELAY_S = (0, 60)

_ENDS = [("a", "b"), ("source", "target"), ("src", "dst"), ("from", "to"), ("u", "v"), ("node1", "node2")]
_BOUNDS = {"rate_mbps": RATE_MBPS, "delay_s": DELAY_S}
# A column that must be about a link's rate or delay, and so may not be passed over.
_PROPERTY = re.compile("rate|bandwidth|capacity|speed|bps|delay|latency|queue|weight|cost")
_COMMENT = re.compile(r"(?:^|\s)#(?![A-Z]+[/!?])")  # but #N/A and #DIV/0! are a spreadsheet's cells
_HINT = "to give more, or a title, start with the header a,b,rate_mbps,delay_s"

Lines = Iterator[tuple[int, str]]


class Edge(NamedTuple):
    a: int
    b: int
    rate_mbps: float | None = None
    delay_s: float | None = None


class _Header(NamedTuple):
    separator: str
    names: list[str]
    ends: tuple[str, str]


def read_edges(path: Path, labels: tuple[str, ...]) -> list[Edge]:
    """`labels` are the nodes that the file may name. A link may be listed in both directions."""
    return _read(path, file_digest(path), labels)


@lru_cache(maxsize=4)
def _read(path: Path, digest: str, labels: tuple[str, ...]) -> list[Edge]:
    nodes = {label: node for node, label in enumerate(labels)}
    header, lines = _find_header(path, numbered_lines(path))
    edges: dict[tuple[int, int], Edge] = {}
    for number, line in lines:
        line = _COMMENT.split(line)[0].strip()
        if not line.strip(SEPARATORS + '"'):
            continue
        try:
            edge = _edge(_cells(line, header), nodes, labels)
            if edges.setdefault(edge[:2], edge) != edge:
                raise ValueError("this link was listed before, with another rate or delay")
            if len(edges) > MAX_EDGES:
                raise ValueError(f"more than the limit of {MAX_EDGES:,} links")
        except ValueError as error:
            raise InputError(f"{path}:{number}: {error}") from None
    if not edges:
        raise InputError(f"{path}: no links; expected two nodes on each line")
    return list(edges.values())


def _find_header(path: Path, lines: Lines) -> tuple[_Header | None, Lines]:
    """The header, if there is one, and the lines after it."""
    head = list(islice(lines, MAX_TITLE_LINES))
    for index, (number, line) in enumerate(head):
        for separator in SEPARATORS:
            names = column_names(line, separator)
            ends = next((pair for pair in _ENDS if set(pair) <= set(names)), None)
            # A comment is a header only if it holds nothing else: it may be a sentence with "from" and "to".
            if ends is None or ((line[0] == "#" or separator == " ") and not set(names) <= {*ends, *_BOUNDS}):
                continue
            for name in filter(None, names):
                if names.count(name) > 1 or (_PROPERTY.search(name) and name not in _BOUNDS):
                    raise InputError(
                        f"{path}:{number}: column {name!r}: expected rate_mbps and delay_s, once each"
                    )
            return _Header(separator, names, ends), chain(head[index + 1 :], lines)
    return None, chain(head, lines)


def _cells(line: str, header: _Header | None) -> list[str]:
    """The two ends, the rate and the delay."""
    if header is None:
        line = line.removesuffix("{}").strip(SEPARATORS)  # networkx ends a line with its empty attributes
        cells = split_cells(line, next((separator for separator in SEPARATORS if separator in line), " "))
        if len(cells) != 2:
            raise ValueError(f"expected two nodes, found {line[:40]!r}; {_HINT}")
        return [*cells, "", ""]
    cells = split_cells(line, header.separator)
    if any(cells[len(header.names) :]):
        raise ValueError(f"expected {len(header.names)} values, found {len(cells)}")
    row = dict(zip(header.names, cells, strict=False))
    return [row.get(name, "") for name in (*header.ends, *_BOUNDS)]


def _edge(cells: list[str], nodes: dict[str, int], labels: tuple[str, ...]) -> Edge:
    ends = []
    for cell in cells[:2]:
        node = nodes.get(cell, nodes.get(re.sub(r"^0*([0-9]+?)(?:[.,]0{1,2})?$", r"\1", cell)))
        if node is None:
            known = f"the scenario's {len(labels)} run from {labels[0]} to {labels[-1]} (see scenario.nodes)"
            raise ValueError(f"there is no node {cell[:30]!r}; {known}")
        ends.append(node)
    if ends[0] == ends[1]:
        raise ValueError("a link needs two different nodes")
    return Edge(min(ends), max(ends), *map(_number, _BOUNDS, cells[2:]))


def _number(column: str, text: str) -> float | None:
    if not text:
        return None
    if MAYBE_THOUSANDS.fullmatch(text):
        raise ValueError(
            f"{column}: the comma in {text} may mark decimals or thousands; use a point or neither"
        )
    low, high = _BOUNDS[column]
    if not UNSIGNED_NUMBER.fullmatch(text) or not low <= (value := float(text.replace(",", "."))) <= high:
        raise ValueError(f"{column}: expected a number from {low:g} to {high:g}, found {text[:30]!r}")
    return value
