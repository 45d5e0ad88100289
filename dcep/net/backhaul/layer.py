"""One network of radios, wires and cellular links. What stays on the radios passes through untouched."""

import heapq
from collections.abc import Callable
from functools import cache
from itertools import count
from typing import Any

import numpy as np

from dcep.core.randomness import Stream
from dcep.core.records import CELLULAR, RADIO, WIRED, Kind
from dcep.core.units import NEVER, nanoseconds
from dcep.net.backhaul.hops import FIRST_LEG, UNKNOWN, Datagram, HopLog, Leg
from dcep.net.backhaul.roaming import Handler, Roaming
from dcep.net.backhaul.routes import NO_WAY, BackhaulPaths, BackhaulRouting
from dcep.net.backhaul.settings import Backhaul, Layout
from dcep.net.network import (
    NOBODY,
    REROUTED,
    Airtime,
    LinkStateRouting,
    Network,
    Outcome,
    Records,
    Topology,
)
from dcep.net.networks import ideal, wired
from dcep.net.networks.wired import Line

SIGNAL_BYTES = 24  # of UDP payload, as Mobile IP's registration request
_DELIVERED = int(Outcome.DELIVERED)


class BackhaulNetwork(Network):
    """At one instant, the radios' events come first, and then its own in the order in which they were set."""

    routing: BackhaulRouting

    def __init__(
        self, radio: Network, settings: Backhaul, layout: Layout, topology: Topology, log_beacons: bool
    ) -> None:
        nodes, below = len(layout.radio), radio.routing
        self.now = 0
        self.log = HopLog(nodes, log_beacons)
        if isinstance(below, LinkStateRouting):
            self.routing = BackhaulPaths(below, layout, lambda: self.now)
        else:
            self.routing = BackhaulRouting(below, layout, lambda: self.now)
        self._radio, self._layout, self._loss = radio, layout, settings.cellular.loss
        self._lines = _lines(settings, layout)
        self._timers: list[tuple[int, int, Callable[..., int | None], tuple[Any, ...]]] = []
        self._order, self._ids = count(), count(FIRST_LEG)
        self._sent_ns, self._heard_ns, self._off_ns = [0] * nodes, [0] * nodes, [-1] * nodes
        self._covered_until_ns = [0] * nodes
        self._losses = cache(lambda node: Stream(topology.seed, "cellular loss", node))
        self.roaming = Roaming(
            self,
            self.routing,
            nanoseconds(settings.advertise_s),
            lambda node: topology.locator(node).position(self.now),
            topology.seed,
        )
        for node in range(nodes):
            if not layout.radio[node]:
                radio.switch(node, on=False)
        for a, b, up_ns, down_ns in layout.coverage.rows():
            node = a + b - layout.gateway
            self.after(up_ns, self._cover, node, down_ns)
            self.after(down_ns, self._refresh_cover, node)
        for time_ns in sorted({time_ns for row in layout.trunks.rows() for time_ns in row[2:]}):
            self.after(time_ns, self._wake_all)

    def after(self, delay_ns: int, action: Callable[..., int | None], *arguments: Any) -> None:
        heapq.heappush(self._timers, (self.now + delay_ns, next(self._order), action, arguments))

    def advance(self, until_ns: int) -> tuple[int, int]:
        timers, radio, rerouted = self._timers, self._radio, self.routing.rerouted
        while not rerouted:
            due_ns = timers[0][0] if timers else NEVER
            self.now, id = radio.advance(due_ns if due_ns < until_ns else until_ns)
            if id != NOBODY:
                given = self._end_leg(id) if FIRST_LEG <= id < REROUTED else id
            elif self.now < due_ns or len(self.log.rows) >= ideal.LOG_ROWS:
                return self.now, NOBODY
            else:
                _, _, action, arguments = heapq.heappop(timers)
                given = action(*arguments)
            if given is not None:
                return self.now, given
        return self.now, REROUTED + rerouted.popleft()

    def _wake_all(self) -> None:
        for node in sorted(self.routing.watching):
            self.routing.wake(node)

    # Links that come and go.

    def _cover(self, node: int, until_ns: int) -> None:
        self._covered_until_ns[node] = until_ns
        self._refresh_cover(node)

    def _refresh_cover(self, node: int) -> None:
        routing, gateway = self.routing, self._layout.gateway
        was = routing.covered[node]
        routing.covered[node] = self.now < self._covered_until_ns[node] and not routing.off & {node, gateway}
        if routing.covered[node] != was:
            routing.wake(node)
            routing.wake(gateway)
            if not was:
                self.roaming.cover(node)

    def switch(self, node: int, on: bool) -> None:
        layout = self._layout
        if layout.radio[node]:
            self._radio.switch(node, on)
        self.routing.wires.switch(node, on)
        if not on:
            self._off_ns[node] = self.now
            self.roaming.forget(node)
            for lines in self._lines[node]:
                for line in lines.values():
                    line.clear()
        for each in range(len(layout.radio)) if node == layout.gateway else (node,):
            self._refresh_cover(each)
        if layout.wired[node]:
            self._wake_all()

    # Datagrams.

    def send(self, message_id: int, origin: int, destination: int, size: int, tag: int = 0) -> bool:
        link, end, unit = self.routing.way(origin, destination)
        if link == RADIO and end == destination:
            return self._radio.send(message_id, origin, destination, size, tag)
        return self._pass(Datagram(message_id, tag, origin, destination, size, None, unit), origin, link, end)

    def signal(self, link: int, node: int, to: int, handler: Handler, *content: Any) -> None:
        if node in self.routing.off:
            return
        id = next(self._ids)
        datagram = Datagram(-id, Kind.BEACON, node, to, SIGNAL_BYTES, (handler, content))
        if to == NOBODY:
            self.log.legs[id] = Leg(datagram, NOBODY, True)
            self._radio.broadcast(id, node, node, SIGNAL_BYTES, Kind.BEACON, 0)
        elif link == NOBODY:
            self._forward(datagram, node)
        else:
            self._pass(datagram, node, link, to)

    def _forward(self, datagram: Datagram, node: int) -> None:
        routing, unit = self.routing, datagram.unit
        if unit == NOBODY:
            link, end, datagram.unit = routing.way(node, datagram.destination)
            if link == NOBODY and not datagram.signal:
                self.roaming.refuse(node, datagram.origin, datagram.destination)
        elif unit == node:  # if the binding was stale, it must not go round again
            link, end, _ = way if (way := routing.way(node, datagram.destination))[0] == RADIO else NO_WAY
        else:
            link, end = WIRED, routing.wires.next_hop(node, unit)
        self._pass(datagram, node, link, end)

    def _pass(self, datagram: Datagram, node: int, link: int, end: int) -> bool:
        """False if there is no route."""
        if end == NOBODY:
            self._note(datagram, self.now, node, NOBODY, 0, Outcome.NO_ROUTE, NOBODY)
            return False
        if link == RADIO:
            id, first = next(self._ids), not (datagram.hops or datagram.radio_hops)
            self.log.legs[id] = Leg(datagram, end, first)
            if first:
                datagram.radio_hops = UNKNOWN
            return self._radio.send(id, node, end, datagram.size, datagram.tag)
        if self._layout.by_cell[node] or self._layout.by_cell[end]:
            link = CELLULAR
        now, line = self.now, self._lines[node][link][end]
        if (times := line.take(now, datagram.size)) is None:
            self._note(datagram, now, node, end, 0, Outcome.QUEUE_FULL, link)
            return True
        start_ns, finish_ns = times
        if link == CELLULAR and start_ns >= self._covered_until_ns[node + end - self._layout.gateway]:
            start_ns = NEVER  # the link will be gone by its turn
        hop = datagram, node, end, link, now, start_ns, finish_ns
        heapq.heappush(self._timers, (finish_ns + line.delay_ns, next(self._order), self._end_hop, hop))
        return True

    def _end_hop(
        self, datagram: Datagram, sender: int, receiver: int, link: int, queued: int, start: int, finish: int
    ) -> int | None:
        """A hop that starts on a live link arrives, if its receiver is up and no loss is drawn."""
        if start == NEVER or queued <= self._off_ns[sender] < start:
            loss = Outcome.OUT_OF_RANGE if start == NEVER else Outcome.SENDER_DOWN
            self._note(datagram, queued, sender, receiver, 0, loss, link)
            return None
        self._sent_ns[sender] += finish - start
        if receiver in self.routing.off:
            self._note(datagram, queued, sender, receiver, 1, Outcome.RECEIVER_DOWN, link)
            return None
        if link == CELLULAR and self._loss and self._losses(f"{sender} {receiver}").uniform() < self._loss:
            self._note(datagram, queued, sender, receiver, 1, Outcome.RETRY_LIMIT, link)
            return None
        self._heard_ns[receiver] += finish - start
        self._note(datagram, queued, sender, receiver, 1, _DELIVERED, link)
        datagram.hops += 1
        return self._arrive(datagram, receiver)

    def _end_leg(self, id: int) -> int | None:
        datagram, end = (leg := self.log.legs[id]).datagram, leg.end
        if end != NOBODY:
            return self._arrive(datagram, end)
        assert datagram.signal
        handler, content = datagram.signal
        for node in self._radio.audience(id, datagram.origin):
            handler(node, *content)
        return None

    def _arrive(self, datagram: Datagram, node: int) -> int | None:
        """Its id, if it is for the caller."""
        if node != datagram.destination:
            self._forward(datagram, node)
        elif datagram.signal:
            datagram.signal[0](node, *datagram.signal[1])
        else:
            return datagram.id
        return None

    def _note(
        self, d: Datagram, queued: int, sender: int, receiver: int, tries: int, outcome: int, link: int
    ) -> None:
        log, now = self.log, self.now
        id, tag, origin, to, size, hop = d.id, d.tag, d.origin, d.destination, d.size, d.hops
        log.rows.append((queued, now, id, tag, origin, to, sender, receiver, size, hop, tries, outcome, link))
        log.datagrams.append(d)

    def broadcast(self, message_id: int, origin: int, sender: int, size: int, tag: int, hop: int) -> None:
        """Only radios have a common medium."""
        if self._layout.radio[sender]:
            self._radio.broadcast(message_id, origin, sender, size, tag, hop)
        else:
            datagram = Datagram(message_id, tag, origin, NOBODY, size, hops=hop)
            self._note(datagram, self.now, sender, NOBODY, 0, Outcome.UNHEARD, NOBODY)

    def finish(self) -> None:
        self._radio.finish()
        for _, _, action, hop in sorted(self._timers):
            if action == self._end_hop:
                datagram, sender, receiver, link, queued, start, _ = hop
                self._note(datagram, queued, sender, receiver, start <= self.now, Outcome.IN_FLIGHT, link)

    # The radios', with its own part added.

    def audience(self, message_id: int, sender: int) -> list[int]:
        return self._radio.audience(message_id, sender)

    def airtime(self, node: int) -> Airtime:
        sent_ns, heard_ns, *beacons = self._radio.airtime(node)
        return Airtime(sent_ns + self._sent_ns[node], heard_ns + self._heard_ns[node], *beacons)

    @property
    def log_due(self) -> bool:
        return len(self.log.rows) >= ideal.LOG_ROWS or self._radio.log_due

    def take_hops(self) -> Records:
        return self.log.take(self._radio.take_hops())

    def take_receptions(self) -> Records:
        return self.log.receptions(self._radio.take_receptions())

    def beacon_totals(self) -> Records:
        totals = self.log.signals.copy()
        if len(of_radios := self._radio.beacon_totals()):
            for column in "messages", "bytes":
                totals[column] = np.add(totals[column], of_radios[column])
        return totals

    def air_totals(self) -> Records:
        return self._radio.air_totals()


def _lines(settings: Backhaul, layout: Layout) -> list[list[dict[int, Line]]]:
    """By sender, kind of link and receiver."""
    lines: list[list[dict[int, Line]]] = [[{}, {}, {}] for _ in layout.radio]
    for a, b, rate_mbps, delay_s in layout.edges:
        assert rate_mbps and delay_s is not None
        for sender, receiver in (a, b), (b, a):
            line = Line(rate_mbps, delay_s, settings.wired.queue_packets, wired.HEADER_BYTES)
            lines[sender][WIRED][receiver] = line
    cell, gateway = settings.cellular, layout.gateway
    for node in np.flatnonzero(layout.cellular).tolist():
        for sender, receiver, mbps in (node, gateway, cell.up_mbps), (gateway, node, cell.down_mbps):
            lines[sender][CELLULAR][receiver] = Line(
                mbps, cell.delay_s, cell.queue_packets, ideal.HEADER_BYTES
            )
    return lines
