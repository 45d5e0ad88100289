"""Links that never lose a frame, with shortest paths on the true topology. `wired` adds queues to them."""

import heapq
import struct
from abc import abstractmethod
from array import array
from collections import deque
from collections.abc import Callable
from typing import Annotated

import numpy as np
from pydantic import Field

from dcep.core.settings import Number
from dcep.core.units import NEVER, nanoseconds
from dcep.net.network import (
    AIR_TOTAL,
    HOP,
    NOBODY,
    RECEPTION,
    REROUTED,
    Airtime,
    LinkStateRouting,
    Network,
    Outcome,
    Records,
    Topology,
)
from dcep.net.networks.base import NetworkModel
from dcep.scenario.links import Links

HEADER_BYTES = 28  # UDP and IPv4: there is no link layer
LOG_ROWS = 65_536
_DELIVERED = int(Outcome.DELIVERED)
_pack_hop = struct.Struct("=4q6i2b").pack  # as HOP; NumPy takes twice as long to convert tuples

Datagram = tuple[int, int, int, int, int]  # message id, tag, origin, destination, size


class Ideal(NetworkModel, kind="ideal"):
    """An oracle, for tests and bounds."""

    hop_delay_s: Annotated[Number, Field(ge=1e-9, le=60)] = 0.001  # whatever the size and the load

    def build(self, topology: Topology, seed: int, log_beacons: bool = False) -> Network:
        return IdealNetwork(topology.links, nanoseconds(self.hop_delay_s))


class _Search:
    """A breadth-first search from a destination, which goes only as far as it has been asked."""

    def __init__(self, destination: int) -> None:
        self.next_hops = {destination: destination}
        self.frontier = [destination]


class ShortestPaths(LinkStateRouting):
    """The live links at a time that only moves forward, and next hops over them."""

    def __init__(self, links: Links, now: Callable[[], int]) -> None:
        times = np.concatenate([links.up_ns, links.down_ns])
        order = np.argsort(times, kind="stable")[: np.count_nonzero(times < NEVER)]
        columns = times[order], np.tile(links.a, 2)[order], np.tile(links.b, 2)[order]
        self._changes = deque(zip(*(column.tolist() for column in columns), strict=True))
        self._neighbours: list[set[int]] = [set() for _ in range(links.nodes)]
        self._changed_ns: dict[tuple[int, int], int] = {}  # by pair
        self._switched_ns: dict[int, int] = {}  # by node
        self._searches: dict[int, _Search] = {}
        self._now = now
        self.off: set[int] = set()
        self.watchers: dict[int, None] = {}
        self.change_ns = NEVER  # the next that they wait for

    def _update(self) -> None:
        time_ns = self._now()
        while self._changes and self._changes[0][0] <= time_ns:
            changed_ns, a, b = self._changes.popleft()
            self._changed_ns[a, b] = changed_ns
            self._neighbours[a] ^= {b}
            self._neighbours[b] ^= {a}
            self._searches.clear()

    def watch_routes(self, node: int) -> None:
        self._update()
        self.watchers[node] = None
        self.change_ns = min(self.change_ns, self._changes[0][0] if self._changes else NEVER)

    def switch(self, node: int, on: bool) -> None:
        (self.off.discard if on else self.off.add)(node)
        self._switched_ns[node] = self._now()
        self._searches.clear()
        if self.watchers:
            self.change_ns = self._now()

    def neighbours(self, node: int) -> list[int]:
        self._update()
        return [] if node in self.off else sorted(self._neighbours[node] - self.off)

    def link_age_ns(self, node: int, neighbour: int) -> int | None:
        """As by a carrier signal: since the link came up, or either end restarted."""
        if neighbour not in self.neighbours(node):
            return None
        a, b = sorted((node, neighbour))
        return self._now() - max(self._changed_ns[a, b], *(self._switched_ns.get(end, 0) for end in (a, b)))

    def link_loss(self, node: int, neighbour: int) -> float | None:
        return 0.0 if neighbour in self.neighbours(node) else None

    def next_hop(self, node: int, destination: int) -> int:
        """Of equally good ones, the lowest; NOBODY if there is no path."""
        if self._changes and self._changes[0][0] <= self._now():
            self._update()
        if destination in self.off:
            return NOBODY
        if destination in self._neighbours[node] and node not in self.off:
            return destination
        search = self._searches.get(destination) or self._searches.setdefault(
            destination, _Search(destination)
        )
        found = search.next_hops
        while node not in found and search.frontier:
            outer: dict[int, int] = {}
            for inner in search.frontier:
                for neighbour in self._neighbours[inner]:
                    if neighbour not in found and neighbour not in self.off:
                        outer.setdefault(neighbour, inner)
            found |= outer
            search.frontier = sorted(outer)
        return found.get(node, NOBODY)

    def path(self, node: int, destination: int) -> list[int] | None:
        path = []
        while node != destination:
            node = self.next_hop(node, destination)
            if node == NOBODY:
                return None
            path.append(node)
        return path


class ForwardingNetwork(Network):
    """A hop that starts on a live link arrives. Simultaneous arrivals are in the order of their ids."""

    routing: ShortestPaths

    def __init__(self, links: Links, header_bytes: int) -> None:
        self._header_bytes = header_bytes
        self._frames, self._bytes = [0] * links.nodes, [0] * links.nodes
        self.routing = ShortestPaths(links, lambda: self._now)
        self._sent_ns, self._heard_ns = [0] * links.nodes, [0] * links.nodes
        self._now = 0
        # Arrival, datagram, hop, sender, receiver, when it was queued and sent, and for how long.
        self._under_way: list[tuple[int, Datagram, int, int, int, int, int, int]] = []
        self._hops: list[bytes] = []
        self._audiences: dict[int, list[int]] = {}  # by broadcast
        self._heard = array("q")  # of each broadcast: its time, its id, and the size of its audience
        self._receivers = array("i")
        self._rerouted: deque[int] = deque()  # the watchers that are still to be told

    @abstractmethod
    def _transmit(self, sender: int, receiver: int, size: int) -> tuple[int, int, int] | None:
        """When a datagram that is queued now will leave and arrive; None if the queue is full.

        Last is for how long it occupies the interfaces at both ends.
        """

    def send(self, message_id: int, origin: int, destination: int, size: int, tag: int = 0) -> bool:
        return self._forward((message_id, tag, origin, destination, size), origin, 0)

    def broadcast(self, message_id: int, origin: int, sender: int, size: int, tag: int, hop: int) -> None:
        now, datagram = self._now, (message_id, tag, origin, NOBODY, size)
        if sender in self.routing.off:
            self._log(datagram, now, hop, sender, NOBODY, 0, Outcome.SENDER_DOWN)
            return
        self._audiences[message_id] = self.routing.neighbours(sender)
        times = self._transmit(sender, NOBODY, size)
        assert times
        heapq.heappush(self._under_way, (times[1], datagram, hop, sender, NOBODY, now, now, times[2]))

    def audience(self, message_id: int, sender: int) -> list[int]:
        return self._audiences.pop(message_id)

    def _end_broadcast(self, datagram: Datagram, queued: int, hop: int, sender: int, busy_ns: int) -> bool:
        """Whether anyone heard it."""
        id, off, heard_ns = datagram[0], self.routing.off, self._heard_ns
        audience = self._audiences.pop(id)
        audience = [node for node in audience if node not in off] if off else audience
        self._log(datagram, queued, hop, sender, NOBODY, 1, _DELIVERED if audience else Outcome.UNHEARD)
        if audience:
            for node in audience:
                heard_ns[node] += busy_ns
            self._audiences[id] = audience
            self._heard.extend((self._now, id, len(audience)))
            self._receivers.extend(audience)
        return bool(audience)

    def _forward(self, datagram: Datagram, sender: int, hop: int) -> bool:
        now = self._now
        receiver = self.routing.next_hop(sender, datagram[3])
        times = None if receiver == NOBODY else self._transmit(sender, receiver, datagram[4])
        if times:
            heapq.heappush(
                self._under_way, (times[1], datagram, hop, sender, receiver, now, times[0], times[2])
            )
        else:
            outcome = Outcome.NO_ROUTE if receiver == NOBODY else Outcome.QUEUE_FULL
            self._log(datagram, now, hop, sender, receiver, 0, outcome)
        return receiver != NOBODY

    def advance(self, until_ns: int) -> tuple[int, int]:
        if self._rerouted:
            return self._now, REROUTED + self._rerouted.popleft()
        if until_ns < self.routing.change_ns:
            return self._advance(until_ns)
        result = self._advance(self.routing.change_ns)
        if result != (self.routing.change_ns, NOBODY):
            return result
        self._rerouted += self.routing.watchers
        self.routing.watchers, self.routing.change_ns = {}, NEVER
        return self.advance(until_ns)

    def _advance(self, until_ns: int) -> tuple[int, int]:
        under_way = self._under_way
        while under_way and under_way[0][0] <= until_ns:
            self._now, datagram, hop, sender, receiver, queued, _, busy_ns = heapq.heappop(under_way)
            self._sent_ns[sender] += busy_ns
            if receiver == NOBODY:
                if self._end_broadcast(datagram, queued, hop, sender, busy_ns):
                    return self._now, datagram[0]
                continue
            if receiver in self.routing.off:
                self._log(datagram, queued, hop, sender, receiver, 1, Outcome.RECEIVER_DOWN)
                continue
            self._heard_ns[receiver] += busy_ns
            self._log(datagram, queued, hop, sender, receiver, 1, _DELIVERED)
            if receiver == datagram[3]:
                return self._now, datagram[0]
            self._forward(datagram, receiver, hop + 1)
            if len(self._hops) >= LOG_ROWS:
                return self._now, NOBODY
        self._now = until_ns
        return until_ns, NOBODY

    def switch(self, node: int, on: bool) -> None:
        self.routing.switch(node, on)
        staying = []
        for entry in sorted(self._under_way):
            _, datagram, hop, sender, receiver, queued, sent, _ = entry
            if sender == node and sent > self._now:
                self._log(datagram, queued, hop, sender, receiver, 0, Outcome.SENDER_DOWN)
            else:
                staying.append(entry)
        self._under_way[:] = staying

    def airtime(self, node: int) -> Airtime:
        return Airtime(self._sent_ns[node], self._heard_ns[node])

    def air_totals(self) -> Records:
        return np.array(list(zip(self._frames, self._bytes, strict=True)), AIR_TOTAL)

    def _log(
        self,
        datagram: Datagram,
        queued: int,
        hop: int,
        sender: int,
        receiver: int,
        attempts: int,
        outcome: int,
    ) -> None:
        id, tag, origin, destination, size = datagram
        if attempts:
            self._frames[sender] += 1
            self._bytes[sender] += size + self._header_bytes
        self._hops.append(
            _pack_hop(
                queued,
                self._now,
                id,
                tag,
                origin,
                destination,
                sender,
                receiver,
                size,
                hop,
                attempts,
                outcome,
            )
        )

    @property
    def log_due(self) -> bool:
        return len(self._hops) >= LOG_ROWS or len(self._receivers) >= LOG_ROWS

    def take_receptions(self) -> Records:
        times_ns, ids, counts = np.array(self._heard).reshape(-1, 3).T
        rows = np.empty(len(self._receivers), RECEPTION)
        rows["time_ns"], rows["message_id"] = times_ns.repeat(counts), ids.repeat(counts)
        rows["receiver"] = self._receivers
        self._heard, self._receivers = array("q"), array("i")
        return rows

    def take_hops(self) -> Records:
        hops, self._hops = self._hops, []
        return np.frombuffer(bytearray().join(hops), HOP)

    def finish(self) -> None:
        while self._under_way:
            _, datagram, hop, sender, receiver, queued, sent, _ = heapq.heappop(self._under_way)
            self._log(datagram, queued, hop, sender, receiver, int(sent <= self._now), Outcome.IN_FLIGHT)


class IdealNetwork(ForwardingNetwork):
    def __init__(self, links: Links, hop_delay_ns: int) -> None:
        super().__init__(links, HEADER_BYTES)
        self._hop_delay_ns = hop_delay_ns

    def _transmit(self, sender: int, receiver: int, size: int) -> tuple[int, int, int]:
        return self._now, self._now + self._hop_delay_ns, self._hop_delay_ns
