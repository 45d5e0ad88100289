"""The copies that one node carries, and which of them gives way when there is no room."""

import heapq
from collections.abc import Callable

from dcep.net.dtn.bundles import Copy
from dcep.net.networks.base import Release

# The copy of the lowest rank is dropped; of equals, the oldest. A rank may only fall.
DROP_RANKS: dict[str, Callable[[Copy], int]] = {
    "oldest": lambda copy: copy.bundle.id,
    "first_stored": lambda copy: copy.stored_ns,
    "last_stored": lambda copy: -copy.stored_ns,
    "most_forwarded": lambda copy: -copy.forwards,
}


class Store:
    def __init__(self, capacity_bytes: int, drop: str, released: Callable[[Copy, Release], None]) -> None:
        self.copies: dict[int, Copy] = {}
        self.dropped: set[int] = set()
        self._capacity_bytes = self._free_bytes = capacity_bytes
        self._rank = DROP_RANKS[drop]
        self._released = released
        self._ranked: list[tuple[int, int]] = []  # a heap with stale entries, from when it was first full

    def add(self, copy: Copy) -> bool:
        """False if that copy itself had to go."""
        bundle = copy.bundle
        if bundle.size > self._capacity_bytes:
            self.dropped.add(bundle.id)
            self._released(copy, Release.EVICTED)
            return False
        self.copies[bundle.id] = copy
        self._free_bytes -= bundle.size
        self.rank_again(copy)
        while self._free_bytes < 0:
            if not 0 < len(self._ranked) <= 4 * len(self.copies):
                self._ranked = sorted((self._rank(each), id) for id, each in self.copies.items())
            self.release(heapq.heappop(self._ranked)[1], Release.EVICTED)
        return bundle.id in self.copies

    def rank_again(self, copy: Copy) -> None:
        if self._ranked:
            heapq.heappush(self._ranked, (self._rank(copy), copy.bundle.id))

    def release(self, id: int, cause: Release) -> None:
        if copy := self.copies.pop(id, None):
            self.dropped.add(id)
            self._free_bytes += copy.bundle.size
            self._released(copy, cause)

    def clear(self, cause: Release) -> None:
        """The store is not used again."""
        for copy in self.copies.values():
            self._released(copy, cause)
        self.copies.clear()
