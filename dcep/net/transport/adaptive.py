"""End to end, with timers that follow the round trip, few acknowledgements, and a window."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from dcep.core.settings import Integer, Period, Seconds
from dcep.core.units import NEVER, nanoseconds
from dcep.net.transport._connection import Connection, Numbering, Rules
from dcep.net.transport._retracing import Retracing
from dcep.net.transport.base import Action, Deliver, Message, Segment, Socket, Transport, TransportModel, Wire


class Adaptive(TransportModel, kind="adaptive"):
    ack_delay_s: Seconds = 2.0
    max_timeout_s: Period = 16.0
    carried_timeout_s: Period = 300.0
    window: Annotated[Integer, Field(ge=1, le=1_000_000)] = 16

    def routed(self, socket: Socket) -> Rules:
        times_ns = socket.resend_ns, nanoseconds(self.max_timeout_s), nanoseconds(self.ack_delay_s)
        return Rules(False, False, *times_ns, self.window)

    def carried(self, socket: Socket) -> Rules:
        least_ns = min(nanoseconds(self.carried_timeout_s), socket.carries_ns)
        return Rules(True, True, least_ns, socket.carries_ns, nanoseconds(self.ack_delay_s), self.window)

    def build(self, socket: Socket, deliver: Deliver) -> Transport:
        return _Retraced(socket, deliver, self.routed(socket), self.carried(socket))


class Connections(Transport):
    def __init__(self, socket: Socket, wire: Wire, deliver: Deliver, *rules: Rules) -> None:
        """`rules` are for what is routed, and for what is carried."""
        self._socket = socket
        self._wire = wire
        self._deliver = deliver
        self._rules = rules
        self._numberings: defaultdict[int, Numbering] = defaultdict(Numbering)
        self._connections: dict[tuple[int, bool], Connection] = {}

    def connection(self, peer: int, carried: bool) -> Connection:
        if (peer, carried) not in self._connections:
            rules, numbering = self._rules[carried], self._numberings[peer]
            self._connections[peer, carried] = Connection(self._socket, self._wire, peer, rules, numbering)
        return self._connections[peer, carried]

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

    def when_routes_change(self, action: Action, until_ns: int) -> None:
        socket, waiting = self._socket, True

        def wake() -> None:
            nonlocal waiting
            if waiting:
                waiting = False
                socket.stop_awaiting_routes(wake)
                if timer is not None:
                    socket.stop_awaiting(timer)
                action()

        timer = socket.after(until_ns - socket.now, wake) if until_ns < NEVER else None
        socket.await_routes(wake)

    def close(self) -> None:
        for connection in self._connections.values():
            connection.close()


class _Retraced(Connections):
    def __init__(self, socket: Socket, deliver: Deliver, routed: Rules, carried: Rules) -> None:
        self._retracing = Retracing(socket, routed.least_timeout_ns + routed.ack_delay_ns, super().receive)
        super().__init__(socket, self._retracing, deliver, routed, carried)

    def receive(self, segment: Segment) -> None:
        self._retracing.receive(segment)
