"""Gathers what a reader meets, one record at a time, in packed arrays. Faults raise ValueError."""

import re
from array import array

import numpy as np

from dcep.traces.contacts import Contacts
from dcep.traces.formats._rows import Rows, is_number, rough_value
from dcep.traces.formats.base import Recording, Samples, natural_order
from dcep.units import MAX_NODES

_RESPELLED = re.compile(r"\d+[.,](?:0{1,2}|0{4,}|\d+e[+-]?\d{1,2})|\d+e\+\d{1,2}|[^\D0-9]+", re.IGNORECASE)
_MISSING = re.compile(r"|nan|[+-]?inf(?:inity)?|null|none|n/?a|#[a-z/0]+[!?]?|\?|-[\d.]*", re.IGNORECASE)
_NAME = re.compile(r"[^\W\d][\w.:#-]*|[0-9a-f]{2}(?:[:-][0-9a-f]{2}){5}|[0-9a-f]{6,}", re.IGNORECASE)


def is_pair(a: str, b: str) -> bool:
    """Whether two cells look like nodes: whole numbers, or names."""
    if is_number(a) and is_number(b):
        return all(value >= 0 and value.is_integer() for value in map(rough_value, (a, b)))
    return bool(_NAME.fullmatch(a) and _NAME.fullmatch(b))


def check_degrees(latitude: float, longitude: float) -> None:
    if abs(latitude) > 90 or not -180 <= longitude <= 360:
        raise ValueError(f"latitude {latitude:g} and longitude {longitude:g} are not on Earth")


class Nodes(dict[str, int]):
    """Numbers the cells that name nodes as they come. 7.0 is 7, as a spreadsheet may save it."""

    def __init__(self) -> None:
        self.labels: list[str] = []

    def __missing__(self, cell: str) -> int:
        if _MISSING.fullmatch(cell) or " " in cell:
            raise ValueError(f"expected a node, found {cell[:30]!r}")
        if _RESPELLED.fullmatch(cell) and (value := rough_value(cell)).is_integer() and value < 2**53:
            self[cell] = self[str(int(value))]
        elif len(self.labels) == MAX_NODES:
            raise ValueError(f"more than the limit of {MAX_NODES:,} nodes")
        else:
            self[cell] = len(self.labels)
            self.labels.append(cell)
        return self[cell]


class Points:
    def __init__(self, geographic: bool = False) -> None:
        self.geographic = geographic
        self._node, self._time_s, self._x, self._y = array("i"), array("d"), array("d"), array("d")

    def __len__(self) -> int:
        return len(self._node)

    def add(self, node: int, time_s: float, x: float, y: float) -> None:
        if self.geographic:
            check_degrees(y, x)
        self._node.append(node)
        self._time_s.append(time_s)
        self._x.append(x)
        self._y.append(y)

    def samples(self, labels: list[str]) -> Samples:
        node, time_s, x, y = map(np.asarray, (self._node, self._time_s, self._x, self._y))
        return Samples(labels, node, time_s, x, y, self.geographic)


class Intervals:
    def __init__(self) -> None:
        self.nodes = Nodes()
        self._a, self._b, self._start_s, self._end_s = array("i"), array("i"), array("d"), array("d")

    def add(self, a: int, b: int, start_s: float, end_s: float) -> None:
        self._a.append(a)
        self._b.append(b)
        self._start_s.append(start_s)
        self._end_s.append(end_s)

    def recording(self, rows: Rows, counts: dict[str, int]) -> Recording:
        labels = natural_order(self.nodes.labels)
        ranks = np.argsort([self.nodes[label] for label in labels])
        a, b, start_s, end_s = map(np.asarray, (self._a, self._b, self._start_s, self._end_s))
        kept = a != b
        if not kept.any():
            raise ValueError("no contacts between two nodes")
        contacts = Contacts.from_intervals(labels, ranks[a[kept]], ranks[b[kept]], start_s[kept], end_s[kept])
        warnings = rows.warnings(
            {"contacts of a node with itself were skipped": int(np.sum(~kept)), **counts}
        )
        return Recording(contacts, float(start_s.min()), float(end_s.max()), warnings)
