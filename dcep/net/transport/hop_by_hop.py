"""Each relay takes custody of a message, so that a loss costs one hop and not the whole path.

A relay may crash with what it holds. So the ends still run `adaptive`, at the slow pace at which it treats
a carried network, and custody lies beneath that.
"""

from collections.abc import Callable, Collection, Hashable
from itertools import pairwise
from typing import NamedTuple

from dcep.core.settings import Period
from dcep.core.units import nanoseconds
from dcep.net.network import MAX_PAYLOAD_BYTES
from dcep.net.sockets import Label
from dcep.net.transport._connection import Connection, Numbering, Rules
from dcep.net.transport.adaptive import Adaptive, Connections
from dcep.net.transport.base import Deliver, Endpoint, Message, Segment, Transport

CUSTODY_BYTES = 8  # the two ends' addresses, and the hop's own sequence number
LONGEST_TIMEOUT = 16  # times `custody_timeout_s`


class HopByHop(Adaptive, kind="hop_by_hop"):
    custody_timeout_s: Period = 30.0  # the least time until an origin resends what a relay may have lost

    relays_keep = True

    def build(self, endpoint: Endpoint, deliver: Deliver) -> Transport:
        hop, timeout_ns = self.routed(endpoint), nanoseconds(self.custody_timeout_s)
        ends = hop._replace(
            stored=True, least_timeout_ns=timeout_ns, most_timeout_ns=LONGEST_TIMEOUT * timeout_ns
        )
        return _Ends(endpoint, deliver, hop, ends, self.carried(endpoint))


class _Charge(NamedTuple):
    """A segment from end to end, in a relay's custody."""

    segment: Segment
    size: int
    series: Hashable
    fleeting: bool
    followed_ns: int | None
    hop: int = 0
    passed: tuple[int, ...] = ()  # the nodes that would know it again


class _Ends(Connections):
    def __init__(self, endpoint: Endpoint, deliver: Deliver, hop: Rules, *rules: Rules) -> None:
        self._custody = _Custody(endpoint, hop, super().receive)
        super().__init__(endpoint, self._custody, deliver, *rules)

    def receive(self, segment: Segment) -> None:
        (super().receive if segment.carried else self._custody.receive)(segment)

    def crash(self) -> None:
        super().crash()
        self._custody.forget()

    def abandon(self, peers: Collection[int]) -> None:
        super().abandon(peers)
        self._custody.abandon(peers)

    def close(self) -> None:
        super().close()
        self._custody.log_waits(ended=False)


class _Hops:
    """A lower layer that reaches only neighbours, and logs each hop as one of the segment that it carries."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint

    def transmit(self, segment: Segment, size: int, message: Message | None = None) -> bool:
        if message:
            self._endpoint.routes.use(message.payload.segment.destination)
        return self._endpoint.transmit(segment, size)

    def known_path(self, destination: int) -> list[int] | None:
        return [destination] if self._endpoint.routes.next_hop(destination) == destination else None

    def label(self, message: Message) -> Label:
        charge: _Charge = message.payload
        label = charge.segment.label
        return label._replace(copies=label.copies + message.copies, hop=charge.hop)


class _Custody:
    """The lower layer of the ends. It keeps a segment until the next hop has acknowledged it."""

    def __init__(self, endpoint: Endpoint, rules: Rules, arrive: Callable[[Segment], None]) -> None:
        self.known_path, self.label = endpoint.known_path, endpoint.label
        self._endpoint, self._clock = endpoint, endpoint.clock
        self._rules = rules
        self._arrive = arrive
        self._hops = _Hops(endpoint)
        self._connections: dict[int, Connection] = {}  # by neighbour
        self._parked: dict[Message, None] = {}  # for want of a route
        self._circling: dict[Message, None] = {}
        self._latest: dict[Hashable, Message] = {}  # by series

    def _connection(self, peer: int) -> Connection:
        if peer not in self._connections:
            self._connections[peer] = Connection(self._endpoint, self._hops, peer, self._rules, Numbering())
            self._connections[peer].when_stuck = self._divert
        return self._connections[peer]

    def transmit(self, segment: Segment, size: int, message: Message | None = None) -> bool:
        if segment.carried:  # the network's carriers have custody of it
            return self._endpoint.transmit(segment, size)
        ends, size = (segment.origin, segment.destination), min(size + CUSTODY_BYTES, MAX_PAYLOAD_BYTES)
        if message is None:  # an acknowledgement says all that the one before it did
            self._take(_Charge(segment, size, ends, True, None))
        else:
            series = None if message.series is None else (*ends, message.series)
            self._take(_Charge(segment, size, series, message.fleeting, message.followed_ns))
        return True

    def receive(self, hop: Segment) -> None:
        if self._connection(hop.origin).receive(hop):
            charge: _Charge = hop.payload
            self._endpoint.routes.use(charge.segment.origin)  # for what will answer it
            if charge.segment.destination == self._endpoint.node:
                self._arrive(charge.segment)
            else:
                self._take(charge._replace(hop=charge.hop + 1, passed=(*charge.passed, hop.origin)))

    def _take(self, charge: _Charge) -> None:
        node, now = self._endpoint.node, self._clock.now
        message = Message(
            node, charge, charge.size, now, False, None, None, charge.fleeting, charge.followed_ns
        )
        if charge.series is not None:
            latest = self._latest.setdefault(charge.series, message)
            if latest.payload.segment.sent_ns < charge.segment.sent_ns or not charge.segment.payload:
                self._latest[charge.series] = message
                if latest.fleeting and latest is not message:
                    self._drop(latest)
        if node in charge.passed:  # routes are in a loop: give them time, or it would circle at full speed
            if (node, self._next_hop(message)) in set(pairwise(charge.passed)):  # the same way again
                self._endpoint.routes.distrust(charge.segment.destination)
            message.payload, self._circling[message] = charge._replace(passed=()), None
            self._clock.after(self._endpoint.retry_delay_ns(), self._go_on, message)
        else:
            self._forward(message)

    def _go_on(self, message: Message) -> None:
        if message in self._circling:
            del self._circling[message]
            self._forward(message)

    def _drop(self, message: Message) -> None:
        self._parked.pop(message, None)
        self._circling.pop(message, None)
        if connection := self._connections.get(message.destination):
            connection.settle(message)
        message.destination, message.sequence = self._endpoint.node, None

    def _next_hop(self, message: Message) -> int | None:
        return self._endpoint.routes.next_hop(message.payload.segment.destination)

    def _forward(self, message: Message) -> None:
        if (next_hop := self._next_hop(message)) is None:
            self._parked[message] = None
            self._endpoint.routes.seek(message.payload.segment.destination)
            self._endpoint.routes.watch(self._unpark)
        else:
            message.destination = next_hop
            self._connection(next_hop).send(message)

    def _unpark(self) -> None:
        destinations = {message.payload.segment.destination for message in self._parked}
        routed = {node for node in destinations if self._endpoint.routes.next_hop(node) is not None}
        for message in [each for each in self._parked if each.payload.segment.destination in routed]:
            del self._parked[message]
            if not message.fleeting:
                self._endpoint.waited(self._hops.label(message), message.queued_ns, True, True)
            message.queued_ns = self._clock.now
            self._forward(message)
        for destination in sorted(destinations - routed):
            self._endpoint.routes.seek(destination)
        if self._parked:
            self._endpoint.routes.watch(self._unpark)

    def _divert(self, connection: Connection) -> None:
        """What has another next hop by now goes there. The ends drop it if it then comes twice."""
        for message in connection.messages():
            if self._next_hop(message) != connection.peer:
                self._drop(message)
                self._forward(message)

    def _held(self) -> list[Message]:
        sent = (message for connection in self._connections.values() for message in connection.messages())
        return [*self._parked, *self._circling, *sent]

    def forget(self) -> None:
        self.log_waits(ended=True)
        for message in self._held():
            self._drop(message)
        self._endpoint.routes.unwatch(self._unpark)
        for connection in self._connections.values():
            connection.restart()

    def abandon(self, peers: Collection[int]) -> None:
        for message in self._held():
            if message.payload.segment.destination in peers:
                self._log_wait(message, ended=False)
                self._drop(message)
        for connection in self._connections.values():
            if connection.peer in peers and not connection.messages():
                connection.abandon()
        if not self._parked:
            self._endpoint.routes.unwatch(self._unpark)

    def log_waits(self, ended: bool) -> None:
        for message in self._held():
            self._log_wait(message, ended)

    def _log_wait(self, message: Message, ended: bool) -> None:
        if (parked := message in self._parked) or not message.copies:
            self._endpoint.waited(self._hops.label(message), message.queued_ns, ended, parked)
