"""Messages that go from neighbour to neighbour, to trace a path or to learn who is there."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import NamedTuple

from dcep.core.randomness import Stream
from dcep.core.records import NO_QUERY, Kind, tag
from dcep.core.units import SECOND
from dcep.net.network import MAX_PAYLOAD_BYTES, NOBODY
from dcep.net.packing import NUMBER_BYTES
from dcep.net.routes import Routes
from dcep.net.scheduler import Action
from dcep.net.sockets import Label, Socket, Sockets

HEADER_BYTES = 3 * NUMBER_BYTES  # a type with a number, and two addresses
TRACE_NS, TRACES = SECOND, 3  # the wait for a trace to return, and how often it is tried
JITTER_NS = SECOND // 100  # before a call is passed on, or all who heard it would collide
GATHER_NS = SECOND // 10  # for which a node collects answers, to pass them on together
QUIET_NS = SECOND // 2  # without an answer, after which a roll call is over
_MOST_ANSWERS = (MAX_PAYLOAD_BYTES - HEADER_BYTES) // (2 * NUMBER_BYTES)
_TAG = tag(Kind.PLACEMENT, NO_QUERY)

Path = tuple[int, ...]
Find = Callable[[int, Action], None]  # calls the action once it has seen to a route, if that can be


class _Trace(NamedTuple):
    number: int
    destination: int
    passed: Path  # from its origin on
    returning: bool = False


class _Call(NamedTuple):
    origin: int
    number: int
    sender: int


class _Present(NamedTuple):
    origin: int
    number: int
    nodes: tuple[tuple[int, int], ...]  # each with the one from which it heard the call


@dataclass
class _Roll:
    """A node's part in a roll call."""

    call: _Call  # as it first came
    heard: set[int]  # neighbours that have it
    present: dict[int, int] = field(default_factory=dict)  # not yet passed on


class Scout:
    def __init__(
        self, node: int, sockets: Sockets, routes: Routes, find: Find, random: Callable[[], Stream]
    ) -> None:
        self.down = False
        self._node, self._clock, self._log = node, sockets.clock, sockets.log
        self._socket = Socket(node, sockets.scouts, sockets)
        self._routes = routes
        self._find = find
        self._random = random
        self._numbers = count()
        self._traces: dict[int, Callable[[Path | None], None]] = {}  # by number
        self._rolls: dict[int, _Roll] = {}  # the latest of each origin
        sockets.scouts[node] = self

    def receive(self, message: _Trace | _Call | _Present) -> None:
        if isinstance(message, _Call):
            self._hear_call(message)
        elif isinstance(message, _Present):
            self._hear_present(message)
        elif message.returning:
            self._return(message)
        elif self._node not in message.passed:  # or else routes are in a loop
            trace = message._replace(passed=(*message.passed, self._node))
            if trace.destination == self._node:
                self._return(trace._replace(returning=True))
            else:
                self._find(trace.destination, partial(self._pass_on, trace))

    def _send(self, to: int, message: _Trace | _Call | _Present, addresses: int = 0) -> None:
        """To NOBODY is to all who hear it."""
        if self.down:
            return
        socket, size = self._socket, min(HEADER_BYTES + addresses * NUMBER_BYTES, MAX_PAYLOAD_BYTES)
        if to == NOBODY:
            id = socket.broadcast(message, self._node, size, _TAG, 0)
        else:
            socket.send(message, to, size, Label(id := socket.new_id(), _TAG, 0, self._node, to), False)
        self._log.row("contents", id, id, None, None, None, None)

    def trace(self, destination: int, then: Callable[[Path | None], None]) -> None:
        """It follows each node's next hop, records them, and returns the same way."""
        self._traces[number := next(self._numbers)] = then
        self._try(_Trace(number, destination, (self._node,)), TRACES)

    def _try(self, trace: _Trace, tries: int) -> None:
        def start() -> None:
            if self._routes.next_hop(trace.destination) is None:
                self._try(trace, 0)
            else:
                self._pass_on(trace)
                self._clock.daemon(TRACE_NS, self._try, trace, tries - 1)

        if trace.number in self._traces and tries:
            self._find(trace.destination, start)
        elif trace.number in self._traces:
            self._traces.pop(trace.number)(None)

    def _pass_on(self, trace: _Trace) -> None:
        if (hop := self._routes.next_hop(trace.destination)) is not None:
            self._routes.use(trace.destination)
            self._send(hop, trace, len(trace.passed))

    def _return(self, trace: _Trace) -> None:
        if place := trace.passed.index(self._node):
            self._send(trace.passed[place - 1], trace, len(trace.passed))
        elif then := self._traces.pop(trace.number, None):
            then(trace.passed[1:])

    def call_roll(self, then: Callable[[dict[int, Path]], None]) -> None:
        """Floods a call, whose answers come back the way that it took. Gives that way to each node."""
        self._hear_call(_Call(self._node, next(self._numbers), self._node))
        self._clock.daemon(QUIET_NS, self._close_roll, self._rolls[self._node].present, 0, then)

    def _close_roll(
        self, present: dict[int, int], before: int, then: Callable[[dict[int, Path]], None]
    ) -> None:
        if len(present) > before:
            self._clock.daemon(QUIET_NS, self._close_roll, present, len(present), then)
            return
        paths: dict[int, Path] = {node: (node,) for node in self._routes.neighbours()}
        for node in present.keys() - paths.keys():
            path = [node]
            while path[-1] in present and present[path[-1]] != self._node:
                path.append(present[path[-1]])
            paths[node] = (
                tuple(reversed(path)) if path[-1] in present else ()
            )  # an answer on its way was lost
        then(paths)

    def _hear_call(self, call: _Call) -> None:
        roll = self._rolls.get(call.origin)
        if roll and roll.call.number >= call.number:
            roll.heard.add(call.sender)
            return
        self._rolls[call.origin] = roll = _Roll(call, {call.sender})
        own = call._replace(sender=self._node)
        self._clock.daemon(self._random().below(JITTER_NS), self._send, NOBODY, own)
        self._clock.daemon(GATHER_NS, self._call_the_silent, roll, own)
        if call.origin != self._node:
            self._hear_present(_Present(call.origin, call.number, ((self._node, call.sender),)))

    def _call_the_silent(self, roll: _Roll, call: _Call) -> None:
        """A broadcast is not repeated, and one collision could hide all nodes behind it."""
        for neighbour in self._routes.neighbours():
            if neighbour not in roll.heard:
                self._send(neighbour, call)

    def _hear_present(self, answer: _Present) -> None:
        roll = self._rolls.get(answer.origin)
        if roll and roll.call.number == answer.number:
            if not roll.present and answer.origin != self._node:
                self._clock.daemon(GATHER_NS + self._random().below(JITTER_NS), self._answer, roll)
            roll.present.update(answer.nodes)

    def _answer(self, roll: _Roll) -> None:
        (origin, number, caller), nodes = roll.call, tuple(roll.present.items())
        roll.present.clear()
        for start in range(0, len(nodes), _MOST_ANSWERS):
            some = nodes[start : start + _MOST_ANSWERS]
            self._send(caller, _Present(origin, number, some), 2 * len(some))
