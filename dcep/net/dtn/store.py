"""The bundles that a node carries: which gives way when there is no room, and which it passes on."""

import heapq
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from operator import attrgetter
from typing import Protocol

from dcep.net.network import Release

Note = Mapping[int, float]  # a number for each of some nodes


class Forgetful(Protocol):
    def expire(self, id: int) -> None: ...


@dataclass(slots=True, eq=False)
class Bundle:
    """A datagram that is carried."""

    id: int  # rises with the time of creation
    origin: int
    destination: int
    size: int
    tag: int
    seen_by: list[Forgetful]
    delivered: bool = False
    expired: bool = False


@dataclass(slots=True, eq=False)
class Copy:
    """Of a bundle, on one node. Its protocol may read all of this but `bundle`, which all copies share."""

    bundle: Bundle
    stored_ns: int
    hops: int
    tokens: int  # the router's: how many copies this one stands for
    forwards: int = 0

    id = property(attrgetter("bundle.id"))
    origin = property(attrgetter("bundle.origin"))
    destination = property(attrgetter("bundle.destination"))
    size = property(attrgetter("bundle.size"))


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
        self._capacity_bytes = self._free_bytes = capacity_bytes
        self._rank = DROP_RANKS[drop]
        self._released = released
        self._ranked: list[tuple[int, int]] = []  # a heap with stale entries, from when it was first full

    def add(self, copy: Copy) -> bool:
        """False if that copy itself had to go."""
        bundle = copy.bundle
        if bundle.size > self._capacity_bytes:
            self._released(copy, Release.EVICTED)
            return False
        self.copies[bundle.id] = copy
        self._free_bytes -= bundle.size
        if self._ranked:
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
            self._free_bytes += copy.bundle.size
            self._released(copy, cause)

    def clear(self, cause: Release) -> None:
        """The store is not used again."""
        for copy in self.copies.values():
            self._released(copy, cause)
        self.copies.clear()


class Router(Protocol):
    """One node's side of a `CarryingProtocol`, which describes these."""

    greet_every_ns: int  # or 0
    idle_greetings: bool  # whether it greets even if it holds nothing

    def tokens(self) -> int: ...

    def note(self) -> Note: ...

    def meet(self, neighbour: int, note: Note) -> None: ...

    def worth_offering(self, ids: set[int], store: Store, neighbour: int) -> set[int]: ...

    def split(self, tokens: int) -> tuple[int, int]: ...
