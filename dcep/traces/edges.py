"""An edge list: two nodes on each line and, under a header, a link's own rate and delay."""

import re
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from dcep.traces.text import file_digest

if TYPE_CHECKING:
    from dcep.traces.tables.table import Table

MAX_EDGES = 1_000_000
RATE_MBPS = (1e-4, 1e6)
DELAY_S = (0, 60)

_ENDS = [("a", "b"), ("source", "target"), ("src", "dst"), ("from", "to"), ("u", "v"), ("node1", "node2")]
_BOUNDS = {"rate_mbps": RATE_MBPS, "delay_s": DELAY_S}
# A column that must be about a link's rate or delay, and so may not be passed over.
_PROPERTY = re.compile("rate|bandwidth|capacity|speed|bps|delay|latency|queue|weight|cost")
_HINT = "to give more, or a title, start with the header a,b,rate_mbps,delay_s"


class Edge(NamedTuple):
    a: int
    b: int
    rate_mbps: float | None = None
    delay_s: float | None = None


def read_edges(path: Path, labels: tuple[str, ...]) -> list[Edge]:
    """`labels` are the nodes that the file may name. A link may be listed in both directions."""
    return _read(path, file_digest(path), labels)


@lru_cache(maxsize=4)
def _read(path: Path, digest: str, labels: tuple[str, ...]) -> list[Edge]:
    from dcep.traces.base import ReadOptions
    from dcep.traces.tables.loading import load

    table = load(path, ReadOptions(), ragged=True)
    if table.cells.height > 2 * MAX_EDGES:
        raise table.fault(f"more than the limit of {MAX_EDGES:,} links")
    names = ["_".join(re.findall("[a-z0-9]+", each.title.lower())) for each in table.columns]
    a, b = (_nodes(table, index, labels) for index in _ends(table, names))
    rates, delays = (_property(table, names, name) for name in _BOUNDS)
    edges: dict[tuple[int, int], Edge] = {}
    for row, edge in enumerate(map(Edge, map(min, a, b), map(max, a, b), rates, delays)):
        if edge.a == edge.b:
            raise table.fault("a link needs two different nodes", row)
        if edges.setdefault(edge[:2], edge) != edge:
            raise table.fault("this link was listed before, with another rate or delay", row)
        if len(edges) > MAX_EDGES:
            raise table.fault(f"more than the limit of {MAX_EDGES:,} links", row)
    return list(edges.values())


def _ends(table: "Table", names: list[str]) -> list[int]:
    for name in filter(None, names):
        if names.count(name) > 1 or (_PROPERTY.search(name) and name not in _BOUNDS):
            raise table.fault(f"column {name!r}: expected rate_mbps and delay_s, once each")
    for pair in (pair for pair in _ENDS if set(pair) <= set(names)):
        table.refuse(table[len(names) - 1].str.strip_chars() != "", len(names) - 1, "no more values")
        return list(map(names.index, pair))
    # What seems a title may be a link, and networkx ends a line with its empty attributes.
    if table.header_line or len(names) < 3 or any("above" in warning for warning in table.warnings):
        raise table.fault(f"expected two nodes; {_HINT}")
    for index in range(2, len(names)):
        table.refuse(table[index] != "{}", index, f"two nodes and no more; {_HINT}")
    return [0, 1]


def _nodes(table: "Table", index: int, labels: tuple[str, ...]) -> list[int]:
    cells, known = table[index].str.strip_chars(), {label: node for node, label in enumerate(labels)}
    whole = cells.str.replace(r"^0*([0-9]+?)(?:[.,]0{1,2})?$", "$1")
    nodes = cells.replace_strict(known, default=None).fill_null(whole.replace_strict(known, default=None))
    expected = (
        f"a node: the scenario's {len(labels)} run from {labels[0]} to {labels[-1]} (see scenario.nodes)"
    )
    table.refuse(nodes.is_null(), index, expected)
    return nodes.to_list()


def _property(table: "Table", names: list[str], name: str) -> list[float | None]:
    from dcep.traces.tables.numbers import numbers

    if name not in names:
        return [None] * table.cells.height
    index, (low, high) = names.index(name), _BOUNDS[name]
    values = numbers(table, index)
    wrong = ~values.is_between(low, high).fill_null(table[index].str.strip_chars().fill_null("") == "")
    table.refuse(wrong, index, f"a number from {low:g} to {high:g}")
    return values.to_list()
