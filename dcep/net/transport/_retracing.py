"""A probe records its route, and what answers it returns that way, as with IP's options (RFC 791).

Where routes are stale, the two directions between two nodes seldom work at once. A sender that waits
for an acknowledgement would then miss most of the moments in which its messages get through.
"""

from collections.abc import Callable
from typing import NamedTuple

from dcep.net.networks.base import MAX_PAYLOAD_BYTES
from dcep.net.transport.base import Message, Segment, Socket

ADDRESS_BYTES = 4


class _Relayed(NamedTuple):
    segment: Segment
    size: int
    ahead: tuple[int, ...]  # its further path, if the origin has set one
    passed: tuple[int, ...] = ()


class Retracing:
    """A wire. Relays pass segments on at once, and keep nothing."""

    def __init__(self, socket: Socket, fresh_ns: int, arrive: Callable[[Segment], None]) -> None:
        self.label = socket.label
        self._socket = socket
        self._fresh_ns = fresh_ns
        self._arrive = arrive
        self._ways_back: dict[int, tuple[int, tuple[int, ...]]] = {}  # by peer: until when, and the path

    def _way_back(self, peer: int) -> tuple[int, ...]:
        until_ns, path = self._ways_back.get(peer, (0, ()))
        return path if self._socket.now < until_ns and self._is_neighbour(path[0]) else ()

    def _is_neighbour(self, node: int) -> bool:
        return self._socket.route(node) == [node]

    def route(self, destination: int) -> list[int] | None:
        return list(self._way_back(destination)) or self._socket.route(destination)

    def transmit(self, segment: Segment, size: int, message: Message | None = None) -> bool:
        if not segment.carried and ((path := self._way_back(segment.destination)) or segment.probe):
            return self._pass_on(_Relayed(segment, size, path))
        return self._socket.transmit(segment, size)

    def receive(self, segment: Segment) -> None:
        relayed = segment.payload
        if not isinstance(relayed, _Relayed):
            self._arrive(segment)
        elif relayed.segment.destination != self._socket.node:
            self._pass_on(relayed)
        else:
            if relayed.segment.probe:
                until_ns = self._socket.now + self._fresh_ns
                self._ways_back[relayed.segment.origin] = until_ns, relayed.passed[::-1]
            self._arrive(relayed.segment)

    def _pass_on(self, relayed: _Relayed) -> bool:
        segment, size, ahead, passed = relayed
        node, destination = self._socket.node, segment.destination
        path = None if node in passed else ahead or self._socket.route(destination)
        if path and self._is_neighbour(path[0]):
            destination, relayed = path[0], _Relayed(segment, size, ahead[1:], (*passed, node))
            size = min(size + ADDRESS_BYTES * (len(passed) + len(relayed.ahead)), MAX_PAYLOAD_BYTES)
        else:  # in a loop, or with no way on: it is left to the network
            relayed = _Relayed(segment._replace(probe=False), size, ())
        label = segment.label._replace(hop=len(passed))
        return self._socket.transmit(Segment(node, destination, label, False, relayed), size)
