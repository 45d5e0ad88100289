"""Lossless links and shortest paths on the true topology: an oracle, for tests and bounds."""

import heapq
from collections import deque
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from dcep.network.base import HOP, NOBODY, Network, NetworkModel, Outcome, Records, Terrain
from dcep.settings import Number
from dcep.traces.links import Links
from dcep.units import nanoseconds

_LOG_ROWS = 65_536


class Ideal(NetworkModel):
    hop_delay_s: Annotated[Number, Field(ge=1e-9, le=60)] = 0.001

    def build(self, terrain: Terrain, seed: int, log_beacons: bool = False) -> Network:
        return IdealNetwork(terrain.links, nanoseconds(self.hop_delay_s))


class _Datagram(NamedTuple):
    message_id: int
    tag: int
    origin: int
    destination: int
    size: int


class _Topology:
    """The live links at a time that only moves forward, and next hops over them."""

    def __init__(self, links: Links) -> None:
        times = np.concatenate([links.up_ns, links.down_ns])
        order = np.argsort(times, kind="stable")
        columns = times[order], np.tile(links.a, 2)[order], np.tile(links.b, 2)[order]
        self._changes = deque(zip(*(column.tolist() for column in columns), strict=True))
        self._neighbours: list[set[int]] = [set() for _ in range(links.nodes)]
        self._next_hops: dict[int, dict[int, int]] = {}

    def next_hops(self, destination: int, time_ns: int) -> dict[int, int]:
        """Each connected node's next hop; of equally near ones, the lowest."""
        while self._changes and self._changes[0][0] <= time_ns:
            _, a, b = self._changes.popleft()
            self._neighbours[a] ^= {b}
            self._neighbours[b] ^= {a}
            self._next_hops.clear()
        if destination not in self._next_hops:
            found, level = {destination: destination}, [destination]
            while level:
                outer: dict[int, int] = {}
                for node in level:
                    for neighbour in self._neighbours[node]:
                        if neighbour not in found:
                            outer.setdefault(neighbour, node)
                found |= outer
                level = sorted(outer)
            self._next_hops[destination] = found
        return self._next_hops[destination]


class IdealNetwork(Network):
    """A hop that starts on a live link arrives. Only a partition stops a datagram."""

    def __init__(self, links: Links, hop_delay_ns: int) -> None:
        self._topology = _Topology(links)
        self._hop_delay_ns = hop_delay_ns
        self._now = 0
        # Arrival, message id, hop, sender, receiver, datagram: the id orders simultaneous arrivals.
        self._under_way: list[tuple[int, int, int, int, int, _Datagram]] = []
        self._hops: list[tuple[int, ...]] = []

    def send(self, message_id: int, origin: int, destination: int, size: int, tag: int = 0) -> bool:
        return self._forward(_Datagram(message_id, tag, origin, destination, size), origin, hop=0)

    def _forward(self, datagram: _Datagram, sender: int, hop: int) -> bool:
        receiver = self._topology.next_hops(datagram.destination, self._now).get(sender)
        if receiver is None:
            self._log(datagram, self._now, hop, sender, NOBODY, Outcome.NO_ROUTE)
            return False
        arrival = self._now + self._hop_delay_ns
        heapq.heappush(self._under_way, (arrival, datagram.message_id, hop, sender, receiver, datagram))
        return True

    def advance(self, until_ns: int) -> tuple[int, int]:
        while self._under_way and self._under_way[0][0] <= until_ns:
            self._now, message_id, hop, sender, receiver, datagram = heapq.heappop(self._under_way)
            self._log(datagram, self._now - self._hop_delay_ns, hop, sender, receiver, Outcome.DELIVERED)
            if receiver == datagram.destination:
                return self._now, message_id
            self._forward(datagram, receiver, hop + 1)
        self._now = until_ns
        return until_ns, NOBODY

    def route(self, node: int, destination: int) -> list[int] | None:
        next_hops = self._topology.next_hops(destination, self._now)
        if node not in next_hops:
            return None
        path = []
        while node != destination:
            node = next_hops[node]
            path.append(node)
        return path

    def _log(
        self, datagram: _Datagram, start: int, hop: int, sender: int, receiver: int, how: Outcome
    ) -> None:
        *identity, size = datagram
        self._hops.append((start, self._now, *identity, sender, receiver, size, hop, receiver != NOBODY, how))

    @property
    def log_due(self) -> bool:
        return len(self._hops) >= _LOG_ROWS

    def take_hops(self) -> Records:
        hops, self._hops = self._hops, []
        return np.array(hops, dtype=HOP)

    def finish(self) -> None:
        while self._under_way:
            arrival, _, hop, sender, receiver, datagram = heapq.heappop(self._under_way)
            self._log(datagram, arrival - self._hop_delay_ns, hop, sender, receiver, Outcome.IN_FLIGHT)
