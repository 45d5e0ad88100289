"""The operators that were to find a query's events: its own, those that it shared, or a range's."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from operator import ge, gt, le, lt
from typing import NamedTuple

import polars as pl

from dcep.analysis.explanation.lineage import Item, Key, Lineage
from dcep.archive.runlog import RunLog
from dcep.archive.schema import REPLICAS_PER_GENERATION
from dcep.core.units import NEVER

APPLICATION = -1  # in place of an operator, above the root
_ROUNDING_M = 1e-9
# Of a leaf or an aggregate. What fails the filter of a block is not without effect.
_FILTER = re.compile(r"(?:\w+\()?\w+\[([^]()\"']*)\](?!\{)")
_THRESHOLD = re.compile(r"(\w+) ([<>]=?) (-?\d+(?:\.\d+)?)")
_GROUP = re.compile(r" group by (\w+(?:, \w+)*)$")
_COMPARISONS = {"<": lt, "<=": le, ">": gt, ">=": ge}


@dataclass(eq=False)
class Operator:
    id: int
    parent: int
    kind: str
    stream: str | None = None
    children: list[int] = field(default_factory=list)
    negated: bool = False  # it, or one above it
    repeated: bool = False  # likewise
    streams: list[str] = field(default_factory=list)  # of the leaves in its subtree that are not negated
    text: str = ""

    @cached_property
    def group(self) -> tuple[str, ...]:
        """The attributes that it is grouped by."""
        return tuple(found[1].split(", ")) if (found := _GROUP.search(self.text)) else ()

    @cached_property
    def _thresholds(self) -> list[re.Match[str]]:
        found = _FILTER.match(self.text)
        terms = found[1].split(" and ") if found and " or " not in found[1] else []
        return list(filter(None, map(_THRESHOLD.fullmatch, terms)))

    def rejects(self, reading: Item, lineage: Lineage) -> bool:
        """Whether a leaf is known to filter it out. Only thresholds, and `and`, are understood."""
        for name, sign, bound in (each.groups() for each in self._thresholds):
            value = lineage.attribute(name).get(reading.id)
            if isinstance(value, float) and not _COMPARISONS[sign](value, float(bound)):
                return True
        return False

    def __str__(self) -> str:
        return "the application" if self.id == APPLICATION else f"operator {self.id}"


def _tree(rows: list[tuple[int, int | None, str, str | None, str]]) -> dict[int, Operator]:
    """Children come before their parents. A parent's text has the roles, as in `#0 -> !#1 -> #2+`."""
    tree = {APPLICATION: Operator(APPLICATION, APPLICATION, "application")}
    for id, parent_id, kind, stream, text in sorted(rows, reverse=True):
        parent = tree[APPLICATION if parent_id is None else parent_id]
        role = re.search(rf"(!?)#{id}\b(\+?)", parent.text) or ("", "", "")
        negated, repeated = parent.negated or bool(role[1]), parent.repeated or bool(role[2])
        tree[id] = Operator(id, parent.id, kind, stream, negated=negated, repeated=repeated, text=text)
        parent.children.append(id)
    tree = dict(reversed(tree.items()))
    for operator in tree.values():
        if operator.stream and not operator.negated:
            operator.streams.append(operator.stream)
        if operator.id != APPLICATION:
            tree[operator.parent].streams += operator.streams
    return tree


class Area(NamedTuple):
    x_m: float
    y_m: float
    radius_m: float
    from_ns: int

    def holds(self, x_m: float, y_m: float, time_ns: int) -> bool:
        inside = math.hypot(x_m - self.x_m, y_m - self.y_m) <= self.radius_m + _ROUNDING_M
        return inside and time_ns >= self.from_ns


@dataclass(eq=False)
class OperatorGraph:
    query: int
    sink: int
    tree: dict[int, Operator]
    keys: dict[int, set[Key]]  # by operator: those in the log that did its work
    hosts: dict[int, dict[int, int]]  # by operator and node: since when
    from_ns: int  # its readings
    until_ns: int
    # Of a range query's range.
    range_id: int | None = None
    generation: int | None = None
    wanted: Area | None = None
    computed: Area | None = None
    asked_from_ns: int = 0
    switch_ns: int = 0
    answered_ns: int = NEVER  # when the coordinator took up the request
    life_ns: tuple[int, int] = (-NEVER, NEVER)  # of its operators
    # By operator whose hosts have instances, and no replicas: the attribute that deals its groups, or None
    # where each producer has its own.
    spreads: dict[int, str | None] = field(default_factory=dict)

    @cached_property
    def queries(self) -> list[int]:
        """Itself, and those whose operators served it."""
        return sorted({query for keys in self.keys.values() for query, _ in keys})

    def made(self, event: Item, operator: int) -> bool:
        mine = (event.query_id, event.operator_id) in self.keys[operator]
        return mine and self.generation in (None, event.generation)

    def is_on_producers(self, operator: int) -> bool:
        return self.spreads.get(operator, "") is None

    def fans(self, operator: int) -> list[int]:
        """Its children whose events go to each copy of it, if it has one on every producer."""
        children = self.tree[operator].children if self.is_on_producers(operator) else ()
        return [id for id in children if not self.is_on_producers(id)]

    def is_fanned(self, item: Item, operator: int) -> bool:
        return any(self.made(item, child) for child in self.fans(operator))

    def above(self, operator: int) -> list[int]:
        """Itself first, and the root last."""
        return [] if operator == APPLICATION else [operator, *self.above(self.tree[operator].parent)]

    def is_alternative(self, operator: int) -> bool:
        return all(self.tree[id].kind == "or" for id in self.above(operator))

    def host(self, operator: int, time_ns: int) -> int:
        """The newest by then."""
        hosts = self.hosts[operator] or {self.sink: 0}
        return max(hosts, key=lambda node: (hosts[node] <= time_ns, hosts[node]))

    def subtree(self, operator: int) -> list[int]:
        ids = [operator]
        for id in ids:
            ids += self.tree[id].children
        return ids

    def keys_below(self, operator: int) -> list[Key]:
        """And its own."""
        return [key for id in self.subtree(operator) for key in sorted(self.keys[id])]


class OperatorGraphs:
    def __init__(self, log: RunLog, lineage: Lineage) -> None:
        self._log = log
        self._lineage = lineage
        self._queries = {row["query_id"]: row for row in log.table("queries").iter_rows(named=True)}
        self._operators = defaultdict(list)
        for query, *operator in log.table("operators").iter_rows():
            self._operators[query].append(tuple(operator))
        self._hosts: defaultdict[Key, list[tuple[int, int, int]]] = defaultdict(list)
        for time_ns, query, id, replica, node in log.table("hosts").iter_rows():
            self._hosts[query, id].append((replica // REPLICAS_PER_GENERATION, node, time_ns))
        for time_ns, _, query, id, replica, _, node, *_ in log.table("migrations").iter_rows():
            self._hosts[query, id].append((replica // REPLICAS_PER_GENERATION, node, time_ns))
        self._spreads: dict[int, dict[int, str | None]] = {}
        for _, query, id, _, attribute, _ in log.table("spreads").iter_rows():
            self._spreads.setdefault(query, {})[id] = attribute
        self._serving = defaultdict(list)
        for _, query, id, _, *serving in log.table("shares").iter_rows():
            self._serving[query, id].append(tuple(serving))

    def of(self, query: int, range_id: int | None) -> OperatorGraph:
        row, tree = self._queries[query], _tree(self._operators[query])
        if range_id is not None:
            return self._of_range(query, row["sink"], tree, range_id)
        keys = {id: set(self._with_serving((query, id))) for id in tree}
        hosts = self._hosts_of(keys, None) | {APPLICATION: {row["sink"]: 0}}
        until_ns = NEVER if row["end_ns"] is None else row["end_ns"]
        spreads = self._spreads.get(query, {})
        return OperatorGraph(
            query, row["sink"], tree, keys, hosts, row["start_ns"], until_ns, spreads=spreads
        )

    def _with_serving(self, key: Key) -> list[Key]:
        keys = [key]
        for each in keys:
            keys += [serving for serving in self._serving.get(each, ()) if serving not in keys]
        return keys

    def _hosts_of(self, keys: dict[int, set[Key]], generation: int | None) -> dict[int, dict[int, int]]:
        return {
            id: {
                node: time_ns
                for key in sorted(own)
                for of, node, time_ns in reversed(self._hosts[key])
                if generation in (None, of)
            }
            for id, own in keys.items()
        }

    def _of_range(self, query: int, sink: int, tree: dict[int, Operator], range_id: int) -> OperatorGraph:
        range = self._ranges[query, range_id]
        wanted = Area(range["x_m"], range["y_m"], range["radius_m"], range["from_ns"])
        asked = self._computations.get((query, range["generation"]))
        serving = query, range["generation"]
        if asked:
            serving = asked["serving_query_id"], asked["serving_generation"]
        keys = {id: {(query if id == APPLICATION else serving[0], id)} for id in tree}
        hosts = self._hosts_of(keys, serving[1]) | {APPLICATION: {sink: 0}}
        graph = OperatorGraph(query, sink, tree, keys, hosts, wanted.from_ns, range["end_ns"], range_id)
        graph.generation, graph.switch_ns = serving[1], range["time_ns"]
        graph.wanted = graph.computed = wanted
        if asked:
            started = self._computations[serving]
            graph.computed = Area(started["x_m"], started["y_m"], wanted.radius_m, started["from_ns"])
            graph.asked_from_ns, graph.answered_ns = asked["from_ns"], asked["time_ns"]
            graph.from_ns = min(wanted.from_ns, started["from_ns"])
            graph.life_ns = started["time_ns"], self._ends_ns.get(serving, NEVER)
        return graph

    @cached_property
    def _ranges(self) -> dict[Key, dict[str, int]]:
        return self._log.table("ranges").rows_by_key(["query_id", "range_id"], named=True, unique=True)

    @cached_property
    def _computations(self) -> dict[Key, dict[str, int]]:
        return self._log.table("computations").rows_by_key(
            ["query_id", "generation"], named=True, unique=True
        )

    @cached_property
    def _ends_ns(self) -> dict[Key, int]:
        """By computation: when the last of its operators was removed, if all were."""
        ends = (
            self._log.table("removals").group_by("query_id", "replica").agg(pl.col("time_ns").max(), pl.len())
        )
        return {
            (query, replica // REPLICAS_PER_GENERATION): time_ns
            for query, replica, time_ns, count in ends.iter_rows()
            if count == len(self._operators[query])
        }

    @cached_property
    def _positions(self) -> dict[tuple[int, str], float]:
        located = self._log.table("attributes").filter(pl.col("name").is_in(["x", "y"]))
        return {(id, name): value for id, name, value, _ in located.iter_rows()}

    def holds(self, area: Area, reading: Item) -> bool:
        return area.holds(self._positions[reading.id, "x"], self._positions[reading.id, "y"], reading.end_ns)

    def readings(self, graph: OperatorGraph, stream: str) -> Iterator[Item]:
        """Those that it should have had, or was given."""
        areas = {graph.wanted, graph.computed} - {None}
        for reading in self._lineage.of_stream(stream).between(graph.from_ns, graph.until_ns - 1):
            if not areas or any(area and self.holds(area, reading) for area in areas):
                yield reading
