"""Who could truly reach whom, and when."""

from bisect import bisect_right
from collections import defaultdict
from functools import cached_property, lru_cache

import polars as pl

from dcep.archive.runlog import RunLog
from dcep.explanation.causes import Cause, Loss
from dcep.units import NEVER

BLOCK_CHANGES = 256  # the links that exist during so many changes are looked up together


class Topology:
    def __init__(self, log: RunLog) -> None:
        self._log = log
        self._block = lru_cache(64)(self._links_in_block)
        self._around = lru_cache(256)(self._neighbours_after)
        self._partitions: dict[tuple[int, int, int], bool] = {}

    @cached_property
    def end_ns(self) -> int:
        return int(self._log.table("phases").item(0, "end_ns"))

    @cached_property
    def _labels(self) -> dict[int, str]:
        return dict(self._log.table("nodes").select("node", "label").iter_rows())

    def name(self, node: int, capital: bool = False) -> str:
        return f"{'Node' if capital else 'node'} {self._labels.get(node, node)}"

    @cached_property
    def _downtimes(self) -> dict[int, list[tuple[int, int]]]:
        spans = defaultdict(list)
        for time_ns, end_ns, kind, node, _ in self._log.table("faults").iter_rows():
            if kind in ("crash", "flat"):
                spans[node].append((time_ns, NEVER if end_ns is None else end_ns))
        return dict(spans)

    @cached_property
    def _links(self) -> pl.DataFrame:
        return self._log.table("links").fill_null(NEVER)

    @cached_property
    def _changes_ns(self) -> list[int]:
        faults = (time_ns for spans in self._downtimes.values() for span in spans for time_ns in span)
        return sorted({-NEVER, *self._links["up_ns"].to_list(), *self._links["down_ns"].to_list(), *faults})

    def _links_in_block(self, block: int) -> list[tuple[int, int, int, int]]:
        times_ns = self._changes_ns[block * BLOCK_CHANGES : (block + 1) * BLOCK_CHANGES]
        return self._links.filter(pl.col("up_ns") <= times_ns[-1], pl.col("down_ns") > times_ns[0]).rows()

    def _neighbours_after(self, change: int) -> dict[int, list[int]]:
        time_ns, around = self._changes_ns[change], defaultdict(list)
        down = {node for node in self._downtimes if self.is_down(node, time_ns)}
        for a, b, up_ns, down_ns in self._block(change // BLOCK_CHANGES):
            if up_ns <= time_ns < down_ns and a not in down and b not in down:
                around[a].append(b)
                around[b].append(a)
        return around

    def _change(self, time_ns: int) -> int:
        return bisect_right(self._changes_ns, time_ns) - 1

    def is_down(self, node: int, time_ns: int) -> bool:
        return any(start_ns <= time_ns < end_ns for start_ns, end_ns in self._downtimes.get(node, ()))

    def neighbours(self, node: int, time_ns: int) -> list[int]:
        return self._around(self._change(time_ns)).get(node, [])

    def apart(self, a: int, b: int, time_ns: int) -> bool:
        key = self._change(time_ns), a, b
        if key not in self._partitions:
            around, reached, frontier = self._around(key[0]), {a}, {a}
            while frontier and b not in reached:
                frontier = {other for node in frontier for other in around.get(node, ())} - reached
                reached |= frontier
            self._partitions[key] = b not in reached
        return self._partitions[key]

    def obstacle(self, origin: int, destination: int, time_ns: int) -> Loss | None:
        """What no routing could have overcome at that time."""
        if not self.apart(origin, destination, time_ns):
            return None
        for node in origin, destination:
            if self.is_down(node, time_ns):
                return Loss(Cause.NODE_DOWN, time_ns, node, f"{self.name(node, True)} was down.")
        detail = f"No path led from {self.name(origin)} to {self.name(destination)}."
        return Loss(Cause.PARTITION, time_ns, origin, detail, destination)
