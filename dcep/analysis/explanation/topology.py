"""Who could truly reach whom, and when."""

from bisect import bisect_right
from collections import defaultdict
from functools import cache, cached_property, lru_cache
from itertools import pairwise
from operator import itemgetter

import polars as pl

from dcep.analysis.explanation.causes import Cause, Loss
from dcep.archive.runlog import RunLog
from dcep.core.records import FAR_HOPS
from dcep.core.units import NEVER

BLOCK_CHANGES = 256  # the links that exist during so many changes are looked up together

Graph = dict[int, list[int]]  # neighbours, by node


def _reached(around: Graph, starts: set[int], hops: int = NEVER, goal: int | None = None) -> set[int]:
    reached, frontier = set(starts), starts
    while frontier and hops and goal not in reached:
        frontier = {other for node in frontier for other in around.get(node, ())} - reached
        reached, hops = reached | frontier, hops - 1
    return reached


class Topology:
    def __init__(self, log: RunLog) -> None:
        self._log = log
        self._block = lru_cache(64)(self._links_in_block)
        self._around = lru_cache(256)(self._neighbours_after)
        self._missing_relay = cache(self._find_missing_relay)
        self._partitions: dict[tuple[int, int, int], bool] = {}

    @cached_property
    def end_ns(self) -> int:
        return int(self._log.table("phases").item(0, "end_ns"))

    @cached_property
    def _labels(self) -> dict[int, str]:
        return dict(self._log.table("nodes").select("node", "label").iter_rows())

    def label(self, node: int) -> str:
        return self._labels.get(node, str(node))

    def name(self, node: int, capital: bool = False) -> str:
        return f"{'Node' if capital else 'node'} {self.label(node)}"

    @cached_property
    def _downtimes(self) -> dict[int, list[tuple[int, int]]]:
        """By node: in order, and merged where they overlap."""
        spans = defaultdict[int, list[tuple[int, int]]](list)
        faults = self._log.table("faults").filter(pl.col("kind").is_in(["crash", "flat"])).sort("time_ns")
        for time_ns, end_ns, node in faults.select(
            "time_ns", pl.col("end_ns").fill_null(NEVER), "node"
        ).rows():
            own = spans[node]
            if own and time_ns <= own[-1][1]:
                own[-1] = own[-1][0], max(own[-1][1], end_ns)
            else:
                own.append((time_ns, end_ns))
        return dict(spans)

    @cached_property
    def _links(self) -> pl.DataFrame:
        radios = self._log.table("links").with_columns(by_radio=True)
        lines = self._log.table("backhaul_links").drop("link").with_columns(by_radio=False)
        return pl.concat([radios, lines]).fill_null(NEVER)

    @cached_property
    def _changes_ns(self) -> list[int]:
        faults = (time_ns for spans in self._downtimes.values() for span in spans for time_ns in span)
        return sorted({-NEVER, *self._links["up_ns"].to_list(), *self._links["down_ns"].to_list(), *faults})

    def _links_in_block(self, block: int) -> list[tuple[int, int, int, int, bool]]:
        times_ns = self._changes_ns[block * BLOCK_CHANGES : (block + 1) * BLOCK_CHANGES]
        return self._links.filter(pl.col("up_ns") <= times_ns[-1], pl.col("down_ns") > times_ns[0]).rows()

    def _neighbours_after(self, change: int, all_up: bool = False, by_radio: bool = True) -> Graph:
        time_ns, around = self._changes_ns[change], defaultdict(list)
        down = {node for node in self._downtimes if not all_up and self.is_down(node, time_ns)}
        for a, b, up_ns, down_ns, is_radio in self._block(change // BLOCK_CHANGES):
            if up_ns <= time_ns < down_ns and is_radio == by_radio and a not in down and b not in down:
                around[a].append(b)
                around[b].append(a)
        return around

    def _change(self, time_ns: int) -> int:
        return bisect_right(self._changes_ns, time_ns) - 1

    def _down_since_ns(self, node: int, time_ns: int) -> int | None:
        spans = self._downtimes.get(node, [])
        count = bisect_right(spans, (time_ns, NEVER))
        return spans[count - 1][0] if count and time_ns < spans[count - 1][1] else None

    def is_down(self, node: int, time_ns: int) -> bool:
        return self._down_since_ns(node, time_ns) is not None

    @cached_property
    def _corners(self) -> dict[int, list[tuple[int, bool]]]:
        """By node that comes or goes: when, and whether it is absent from then on."""
        absent = pl.col("x_m").is_null()
        # One with a single corner is always there, if without a position.
        corners = self._log.table("trajectories").filter((absent.any() & (pl.len() > 1)).over("node"))
        changes = corners.filter((absent != absent.shift()).over("node").fill_null(True))
        by_node = changes.select("node", "time_ns", absent).rows_by_key("node")
        return dict(by_node)

    def is_absent(self, node: int, time_ns: int) -> bool:
        corners = self._corners.get(node, [(0, False)])
        return corners[max(bisect_right(corners, time_ns, key=itemgetter(0)) - 1, 0)][1]

    def absences(self, node: int) -> list[tuple[int, int]]:
        """In order. One before it has first come begins at -NEVER."""
        changes = self._corners.get(node, [(0, False)])
        edges_ns = [-NEVER, *(time_ns for time_ns, _ in changes[1:]), NEVER]
        return [span for span, (_, absent) in zip(pairwise(edges_ns), changes, strict=True) if absent]

    def has_left(self, node: int, time_ns: int) -> bool:
        """Of one whose interfaces were off: whether that was no crash."""
        return node not in self._downtimes or (
            self.is_absent(node, time_ns) and not self.is_down(node, time_ns)
        )

    def outage(self, node: int, time_ns: int) -> Loss | None:
        """Of a node that is down then."""
        if (since_ns := self._down_since_ns(node, time_ns)) is None:
            return None
        return Loss(Cause.NODE_DOWN, since_ns, node, f"{self.name(node, True)} went down.")

    def downtimes(self, node: int, from_ns: int, until_ns: int) -> list[tuple[int, int]]:
        """Those that overlap that time."""
        return [span for span in self._downtimes.get(node, ()) if span[0] <= until_ns and from_ns < span[1]]

    def neighbours(self, node: int, time_ns: int) -> list[int]:
        return self._around(self._change(time_ns), False).get(node, [])

    def apart(self, a: int, b: int, time_ns: int) -> bool:
        key = self._change(time_ns), a, b
        if key not in self._partitions:
            self._partitions[key] = not self._joined(*key)
        return self._partitions[key]

    def _joined(self, change: int, a: int, b: int, all_up: bool = False) -> bool:
        """By radio alone, or else through a backhaul, to which no node relays another's but by radio."""
        radios = self._around(change, all_up)
        if b in _reached(radios, {a}, goal=b):
            return True
        if not self._log.config.get("backhaul"):
            return False
        lines = self._around(change, all_up, by_radio=False)
        near, far = ({node, *self._wired & _reached(radios, {node}, self._reach(node))} for node in (a, b))
        return not _reached(lines, near).isdisjoint(far)

    @cached_property
    def _classes(self) -> pl.DataFrame:
        return self._log.table("classes")

    @cached_property
    def _wired(self) -> set[int]:
        """With the units that have a cellular link in a wire's place."""
        by_cell = (pl.col("name") == "roadside_unit") & pl.col("radio") & pl.col("cellular")
        return set(self._classes.filter(pl.col("wired") | by_cell)["node"])

    @cached_property
    def _cellular(self) -> set[int]:
        return set(self._classes.filter("cellular")["node"])

    def _reach(self, node: int) -> int:
        """The most radio hops to its roadside unit."""
        most: int | None = self._log.config["backhaul"]["attach_hops"]
        return 0 if node in self._wired else most or (1 if node in self._cellular else FAR_HOPS)

    def is_cellular(self, a: int, b: int, time_ns: int) -> bool:
        """Whether a hop between the two was."""
        return (min(a, b), max(a, b)) in self._cells and b not in self.neighbours(a, time_ns)

    @cached_property
    def _cells(self) -> set[tuple[int, int]]:
        return set(self._log.table("backhaul_links").filter(link="cellular").select("a", "b").rows())

    def obstacle(self, origin: int, destination: int, time_ns: int) -> Loss | None:
        """What no routing could have overcome at that time."""
        if not self.apart(origin, destination, time_ns):
            return None
        for node in origin, destination:
            if self.is_down(node, time_ns):
                return Loss(Cause.NODE_DOWN, time_ns, node, f"{self.name(node, True)} was down.")
        detail = f"No path led from {self.name(origin)} to {self.name(destination)}."
        for node in (origin, destination) if self._classes.height else ():
            detail += f" {self.name(node, True)} was absent." * self.is_absent(node, time_ns)
        relay = self._missing_relay(self._change(time_ns), origin, destination) if self._downtimes else None
        behind = None if relay is None else self.outage(relay, time_ns)
        return Loss(Cause.PARTITION, time_ns, origin, detail, destination, behind=behind)

    def _find_missing_relay(self, change: int, origin: int, destination: int) -> int | None:
        """The first node that is down on a shortest path, if there would be one with all nodes up."""
        if not self._joined(change, origin, destination, all_up=True):
            return None
        time_ns, graphs = (
            self._changes_ns[change],
            [self._around(change, True, each) for each in (True, False)],
        )
        first_down: dict[int, int | None] = {origin: None}  # on the way to each node
        for node in (reached := [origin]):
            blame = node if first_down[node] is None and self.is_down(node, time_ns) else first_down[node]
            around = (each for graph in graphs for each in graph.get(node, ()))
            new = dict.fromkeys((each for each in around if each not in first_down), blame)
            first_down |= new
            reached += new
        return first_down.get(destination)
