"""Hop-by-hop forwarding along shortest paths, for networks whose links never lose a frame."""

import heapq
from abc import abstractmethod
from array import array
from collections import deque

import numpy as np

from dcep.core.units import NEVER
from dcep.net.networks.base import (
    AIR_TOTAL,
    HOP,
    NOBODY,
    RECEPTION,
    REROUTED,
    Airtime,
    Network,
    Outcome,
    Records,
)
from dcep.scenario.links import Links

_LOG_ROWS = 65_536
_DELIVERED = int(Outcome.DELIVERED)

Datagram = tuple[int, int, int, int, int]  # message id, tag, origin, destination, size


class _Search:
    """A breadth-first search from a destination, which goes only as far as it has been asked."""

    def __init__(self, destination: int) -> None:
        self.next_hops = {destination: destination}
        self.frontier = [destination]


class Topology:
    """The live links at a time that only moves forward, and next hops over them."""

    def __init__(self, links: Links) -> None:
        times = np.concatenate([links.up_ns, links.down_ns])
        order = np.argsort(times, kind="stable")
        columns = times[order], np.tile(links.a, 2)[order], np.tile(links.b, 2)[order]
        self._changes = deque(zip(*(column.tolist() for column in columns), strict=True))
        self._neighbours: list[set[int]] = [set() for _ in range(links.nodes)]
        self._searches: dict[int, _Search] = {}
        self.off: set[int] = set()

    def _update(self, time_ns: int) -> None:
        while self._changes and self._changes[0][0] <= time_ns:
            _, a, b = self._changes.popleft()
            self._neighbours[a] ^= {b}
            self._neighbours[b] ^= {a}
            self._searches.clear()

    def next_change_ns(self, time_ns: int) -> int:
        self._update(time_ns)
        return self._changes[0][0] if self._changes else NEVER

    def switch(self, node: int, on: bool) -> None:
        (self.off.discard if on else self.off.add)(node)
        self._searches.clear()

    def neighbours(self, node: int, time_ns: int) -> list[int]:
        self._update(time_ns)
        return [] if node in self.off else sorted(self._neighbours[node] - self.off)

    def next_hop(self, node: int, destination: int, time_ns: int) -> int:
        """Of equally good ones, the lowest; NOBODY if there is no path."""
        if self._changes:
            self._update(time_ns)
        if destination in self.off:
            return NOBODY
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


class ForwardingNetwork(Network):
    """A hop that starts on a live link arrives. Simultaneous arrivals are in the order of their ids."""

    def __init__(self, links: Links, header_bytes: int) -> None:
        self._header_bytes = header_bytes
        self._frames, self._bytes = [0] * links.nodes, [0] * links.nodes
        self._topology = Topology(links)
        self._next_hop = self._topology.next_hop
        self._sent_ns, self._heard_ns = [0] * links.nodes, [0] * links.nodes
        self._now = 0
        # Arrival, then the hop's record: datagram, hop, sender, receiver, when it was queued and sent.
        self._under_way: list[tuple[int, Datagram, int, int, int, int, int]] = []
        self._hops: list[tuple[int, ...]] = []
        self._audiences: dict[int, list[int]] = {}  # by broadcast
        self._heard = array("q")  # of each broadcast: its time, its id, and the size of its audience
        self._receivers = array("i")
        self._watchers: dict[int, None] = {}
        self._rerouted: deque[int] = deque()  # those that are still to be told
        self._change_ns = NEVER  # the next that they wait for

    @abstractmethod
    def _transmit(self, sender: int, receiver: int, size: int) -> tuple[int, int] | None:
        """When a datagram that is queued now will leave and arrive; None if the queue is full."""

    @abstractmethod
    def _busy_ns(self, sender: int, receiver: int, size: int) -> int:
        """For how long a datagram occupies the interfaces at both ends."""

    def send(self, message_id: int, origin: int, destination: int, size: int, tag: int = 0) -> bool:
        return self._forward((message_id, tag, origin, destination, size), origin, 0)

    def broadcast(self, message_id: int, origin: int, sender: int, size: int, tag: int, hop: int) -> None:
        now, datagram = self._now, (message_id, tag, origin, NOBODY, size)
        if sender in self._topology.off:
            self._log(datagram, now, hop, sender, NOBODY, 0, Outcome.SENDER_DOWN)
            return
        self._audiences[message_id] = self._topology.neighbours(sender, now)
        end_ns = now + self._busy_ns(sender, NOBODY, size)
        heapq.heappush(self._under_way, (end_ns, datagram, hop, sender, NOBODY, now, now))

    def audience(self, message_id: int, sender: int) -> list[int]:
        return self._audiences.pop(message_id)

    def _end_broadcast(self, datagram: Datagram, queued: int, hop: int, sender: int, busy_ns: int) -> bool:
        """Whether anyone heard it."""
        id, off, heard_ns = datagram[0], self._topology.off, self._heard_ns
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
        receiver = self._next_hop(sender, datagram[3], now)
        times = None if receiver == NOBODY else self._transmit(sender, receiver, datagram[4])
        if times:
            heapq.heappush(self._under_way, (times[1], datagram, hop, sender, receiver, now, times[0]))
        else:
            outcome = Outcome.NO_ROUTE if receiver == NOBODY else Outcome.QUEUE_FULL
            self._log(datagram, now, hop, sender, receiver, 0, outcome)
        return receiver != NOBODY

    def watch_routes(self, node: int) -> None:
        self._watchers[node] = None
        self._change_ns = min(self._change_ns, self._topology.next_change_ns(self._now))

    def advance(self, until_ns: int) -> tuple[int, int]:
        if self._rerouted:
            return self._now, REROUTED + self._rerouted.popleft()
        if until_ns < self._change_ns:
            return self._advance(until_ns)
        result = self._advance(self._change_ns)
        if result != (self._change_ns, NOBODY):
            return result
        self._rerouted += self._watchers
        self._watchers, self._change_ns = {}, NEVER
        return self.advance(until_ns)

    def _advance(self, until_ns: int) -> tuple[int, int]:
        under_way = self._under_way
        while under_way and under_way[0][0] <= until_ns:
            self._now, datagram, hop, sender, receiver, queued, _ = heapq.heappop(under_way)
            busy_ns = self._busy_ns(sender, receiver, datagram[4])
            self._sent_ns[sender] += busy_ns
            if receiver == NOBODY:
                if self._end_broadcast(datagram, queued, hop, sender, busy_ns):
                    return self._now, datagram[0]
                continue
            if receiver in self._topology.off:
                self._log(datagram, queued, hop, sender, receiver, 1, Outcome.RECEIVER_DOWN)
                continue
            self._heard_ns[receiver] += busy_ns
            self._log(datagram, queued, hop, sender, receiver, 1, _DELIVERED)
            if receiver == datagram[3]:
                return self._now, datagram[0]
            self._forward(datagram, receiver, hop + 1)
            if len(self._hops) >= _LOG_ROWS:
                return self._now, NOBODY
        self._now = until_ns
        return until_ns, NOBODY

    def route(self, node: int, destination: int) -> list[int] | None:
        path = []
        while node != destination:
            node = self._next_hop(node, destination, self._now)
            if node == NOBODY:
                return None
            path.append(node)
        return path

    def neighbours(self, node: int) -> list[int]:
        return self._topology.neighbours(node, self._now)

    def switch(self, node: int, on: bool) -> None:
        self._topology.switch(node, on)
        if self._watchers:
            self._change_ns = self._now
        staying = []
        for entry in sorted(self._under_way):
            _, datagram, hop, sender, receiver, queued, sent = entry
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
            (queued, self._now, id, tag, origin, destination, sender, receiver, size, hop, attempts, outcome)
        )

    @property
    def log_due(self) -> bool:
        return len(self._hops) >= _LOG_ROWS or len(self._receivers) >= _LOG_ROWS

    def take_receptions(self) -> Records:
        times_ns, ids, counts = np.array(self._heard).reshape(-1, 3).T
        rows = np.empty(len(self._receivers), RECEPTION)
        rows["time_ns"], rows["message_id"] = times_ns.repeat(counts), ids.repeat(counts)
        rows["receiver"] = self._receivers
        self._heard, self._receivers = array("q"), array("i")
        return rows

    def take_hops(self) -> Records:
        hops, self._hops = self._hops, []
        return np.array(hops, dtype=HOP)

    def finish(self) -> None:
        while self._under_way:
            _, datagram, hop, sender, receiver, queued, sent = heapq.heappop(self._under_way)
            self._log(datagram, queued, hop, sender, receiver, int(sent <= self._now), Outcome.IN_FLIGHT)
