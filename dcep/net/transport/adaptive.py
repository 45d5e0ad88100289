"""End to end, with timers that follow the round trip, few acknowledgements, and a window."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from typing import Annotated, NamedTuple

from pydantic import Field

from dcep.core.settings import Integer, Period, Seconds
from dcep.core.units import NEVER, nanoseconds
from dcep.net.network import MAX_PAYLOAD_BYTES
from dcep.net.scheduler import Action
from dcep.net.sockets import Label
from dcep.net.transport._connection import Connection, Numbering, Rules
from dcep.net.transport.base import Deliver, Endpoint, LowerLayer, Message, Segment, Transport, TransportModel

ADDRESS_BYTES = 4


class Adaptive(TransportModel, kind="adaptive"):
    ack_delay_s: Seconds = 2.0  # the longest that an acknowledgement waits, to cover more or to ride along
    max_timeout_s: Period = 16.0  # to which the time between resends backs off
    carried_timeout_s: Period = 300.0  # the least time to a resend, where messages are carried
    # Unacknowledged messages to one node; it opens further while nothing queues up.
    window: Annotated[Integer, Field(ge=1, le=1_000_000)] = 16

    def routed(self, endpoint: Endpoint) -> Rules:
        times_ns = endpoint.resend_ns, nanoseconds(self.max_timeout_s), nanoseconds(self.ack_delay_s)
        return Rules(False, False, *times_ns, self.window)

    def carried(self, endpoint: Endpoint) -> Rules:
        least_ns = min(nanoseconds(self.carried_timeout_s), endpoint.carries_ns)
        return Rules(True, True, least_ns, endpoint.carries_ns, nanoseconds(self.ack_delay_s), self.window)

    def build(self, endpoint: Endpoint, deliver: Deliver) -> Transport:
        rules = self.routed(endpoint), self.carried(endpoint)
        if endpoint.routes.on_demand:  # a route is fresh and leads both ways, and routing must see it used
            return Connections(endpoint, endpoint, deliver, *rules)
        return _Retraced(endpoint, deliver, *rules)


class Connections(Transport):
    def __init__(self, endpoint: Endpoint, lower: LowerLayer, deliver: Deliver, *rules: Rules) -> None:
        """`rules` are for what is routed, and for what is carried."""
        self._endpoint, self._clock = endpoint, endpoint.clock
        self._lower = lower
        self._deliver = deliver
        self._rules = rules
        self._numberings: defaultdict[int, Numbering] = defaultdict(Numbering)
        self._connections: dict[tuple[int, bool], Connection] = {}

    def connection(self, peer: int, carried: bool) -> Connection:
        if not (found := self._connections.get((peer, carried))):
            rules, numbering = self._rules[carried], self._numberings[peer]
            found = Connection(self._endpoint, self._lower, peer, rules, numbering)
            self._connections[peer, carried] = found
        return found

    def send(self, message: Message) -> None:
        self.connection(message.destination, message.carried).send(message)

    def receive(self, segment: Segment) -> None:
        new = self.connection(segment.origin, segment.carried).receive(segment)
        if segment.payload is not None:
            self._deliver(segment, new)

    def unsettled(self) -> Iterator[Message]:
        return (message for connection in self._connections.values() for message in connection.messages())

    def reroute(self, message: Message, carried: bool) -> None:
        self.connection(message.destination, message.carried).give_away(message)
        message.carried, message.series = carried, None  # it may be older than what has gone the new way
        self.send(message)

    def crash(self) -> None:
        for connection in self._connections.values():
            connection.crash()

    def restart(self) -> None:
        for connection in list(self._connections.values()):
            connection.restart()

    def abandon(self, peers: Collection[int]) -> None:
        for connection in self._connections.values():
            if connection.peer in peers:
                connection.abandon()

    def when_routes_change(self, action: Action, until_ns: int) -> None:
        endpoint, waiting = self._endpoint, True

        def wake() -> None:
            nonlocal waiting
            if waiting:
                waiting = False
                endpoint.routes.unwatch(wake)
                if timer is not None:
                    self._clock.stop_awaiting(timer)
                action()

        until_ns = min(until_ns, self._clock.now + endpoint.routes.fresh_ns)
        timer = self._clock.after(until_ns - self._clock.now, wake) if until_ns < NEVER else None
        endpoint.routes.watch(wake)

    def close(self) -> None:
        for connection in self._connections.values():
            connection.close()


class _Relayed(NamedTuple):
    segment: Segment
    size: int
    ahead: tuple[int, ...]  # its further path, if the origin has set one
    passed: tuple[int, ...] = ()


class _Retracing:
    """A probe records its route, and what answers it returns that way, as with IP's options (RFC 791).

    Where routes are stale, the two directions between two nodes seldom work at once. A sender that waits
    for an acknowledgement would then miss most of the moments in which its messages get through.
    Relays pass segments on at once, and keep nothing.
    """

    def __init__(self, endpoint: Endpoint, fresh_ns: int, arrive: Callable[[Segment], None]) -> None:
        self.label = endpoint.label
        self._endpoint, self._clock = endpoint, endpoint.clock
        self._fresh_ns = fresh_ns
        self._arrive = arrive
        self._ways_back: dict[int, tuple[int, tuple[int, ...]]] = {}  # by peer: until when, and the path

    def _way_back(self, peer: int) -> tuple[int, ...]:
        until_ns, path = self._ways_back.get(peer, (0, ()))
        return path if self._clock.now < until_ns and self._is_neighbour(path[0]) else ()

    def _is_neighbour(self, node: int) -> bool:
        return self._endpoint.routes.next_hop(node) == node

    def known_path(self, destination: int) -> list[int] | None:
        return list(self._way_back(destination)) or self._endpoint.known_path(destination)

    def transmit(self, segment: Segment, size: int, message: Message | None = None) -> bool:
        if not segment.carried and ((path := self._way_back(segment.destination)) or segment.probe):
            return self._pass_on(_Relayed(segment, size, path))
        return self._endpoint.transmit(segment, size)

    def receive(self, segment: Segment) -> None:
        relayed = segment.payload
        if not isinstance(relayed, _Relayed):
            self._arrive(segment)
        elif relayed.segment.destination != self._endpoint.node:
            self._pass_on(relayed)
        else:
            if relayed.segment.probe:
                until_ns = self._clock.now + self._fresh_ns
                self._ways_back[relayed.segment.origin] = until_ns, relayed.passed[::-1]
            self._arrive(relayed.segment)

    def _pass_on(self, relayed: _Relayed) -> bool:
        segment, size, ahead, passed = relayed
        node, destination = self._endpoint.node, segment.destination
        hop = None if node in passed else ahead[0] if ahead else self._endpoint.routes.next_hop(destination)
        if hop is not None and self._is_neighbour(hop):
            destination, relayed = hop, _Relayed(segment, size, ahead[1:], (*passed, node))
            size = min(size + ADDRESS_BYTES * (len(passed) + len(relayed.ahead)), MAX_PAYLOAD_BYTES)
        else:  # in a loop, or with no way on: it is left to the network
            relayed = _Relayed(replace(segment, probe=False), size, ())
        label = Label(*segment.label[:-1], len(passed))
        return self._endpoint.transmit(Segment(node, destination, label, False, relayed), size)


class _Retraced(Connections):
    def __init__(self, endpoint: Endpoint, deliver: Deliver, routed: Rules, carried: Rules) -> None:
        self._retracing = _Retracing(endpoint, routed.least_timeout_ns + routed.ack_delay_ns, super().receive)
        super().__init__(endpoint, self._retracing, deliver, routed, carried)
        self.receive = self._retracing.receive  # type: ignore[method-assign]
