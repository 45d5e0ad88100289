"""Sends an application's payloads, and hands each that arrives to the part that handles its type."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from dcep.apps.runtime.deployment import Deployment
from dcep.apps.runtime.messages import Delivery, Mode, Payload, Piece, Tally
from dcep.apps.runtime.outbox import Bundle, Element, Outbox
from dcep.cep.events import DiscardCause, Event
from dcep.core.units import NEVER, SECOND
from dcep.net.network import NOBODY
from dcep.net.node import Node
from dcep.net.scheduler import Action
from dcep.net.sockets import Label, Socket
from dcep.net.transport.base import Endpoint, Message, Segment

ROUTING_NS = 3 * SECOND  # longer than an acknowledgement waits

P = TypeVar("P", bound=Payload)


class Messenger:
    """Where the network can carry messages it has them carried, unless a query's mode says otherwise."""

    def __init__(self, node: Node, socket: Socket, deployment: Deployment) -> None:
        self.endpoint = Endpoint(node, socket, deployment.parts.transport, deployment.settings, self._arrive)
        self.transport = self.endpoint.transport
        self.modes: dict[int, Mode] = {}  # by query
        self.node, self.deployment = node, deployment
        self._socket, self._carries = socket, self.endpoint.carries_ns > 0
        self._handlers: dict[type, Callable[[Any, int], None]] = {Bundle: self._unpack}
        self._journey_ns = 0  # of what has been carried here, smoothed
        # What waits could be late for a finite buffer.
        self._bundles = deployment.thrift.bundles and deployment.buffer_ns == NEVER
        self._outboxes: dict[tuple[int, int], Outbox] = {}  # by destination and query
        self._routed: set[Message] | None = None  # that it found unacknowledged at its last look, if it looks

    def on(self, type: type[P], handle: Callable[[P, int], None]) -> None:
        """`handle` is given each payload of that type once, with its origin."""
        self._handlers[type] = handle

    def handle(self, payload: Payload, origin: int) -> None:
        self._handlers[type(payload)](payload, origin)

    def _arrive(self, segment: Segment, new: bool) -> None:
        if segment.carried and segment.sent_ns:  # which only some transports say
            age_ns = self.node.clock.now - segment.sent_ns
            self._journey_ns = (3 * self._journey_ns + age_ns) // 4 if self._journey_ns else age_ns
        if new:
            self._handlers[type(segment.payload)](segment.payload, segment.origin)
        else:
            self._discard(segment.payload, DiscardCause.DUPLICATE)

    def _unpack(self, bundle: Bundle, origin: int) -> None:
        for element in bundle.elements:
            self.handle(element, origin)

    def carried(self, query: int) -> bool:
        return self._carries and (query not in self.modes or self.modes[query].carry)

    def send(self, to: int, payload: Payload, then: Action | None = None) -> None:
        """`then` follows its acknowledgement."""
        if self._bundles and isinstance(payload, Element):
            self._outbox(to, payload.query).put(payload)
            return
        may_carry = self._carries and self.carried(payload.query)
        carried = may_carry and self._is_carried(to, payload.query)
        self.endpoint.send(to, payload, payload.header(self.deployment), carried, then)
        if may_carry and not carried and self._routed is None:
            self._routed = set()
            self._look()

    def _is_carried(self, to: int, query: int) -> bool:
        routed = self.deployment.thrift.routes_first and self.node.routes.next_hop(to) is not None
        return not routed and self.carried(query)

    def _look(self) -> None:
        """What was routed first is carried once it has gone unacknowledged from one look to the next."""
        routed = [m for m in self.transport.unsettled() if not m.carried and self.carried(m.payload.query)]
        for message in (each for each in routed if each in (self._routed or ())):
            self.transport.reroute(message, True)
        self._routed = {each for each in routed if not each.carried} or None
        if self._routed:
            self.node.after(ROUTING_NS, self._look)

    def _outbox(self, to: int, query: int) -> Outbox:
        if (to, query) not in self._outboxes:
            self._outboxes[to, query] = Outbox(
                self.node,
                self.deployment,
                partial(self.send, to),
                lambda: self._journey_ns if self._is_carried(to, query) else None,
            )
        return self._outboxes[to, query]

    def post(self, to: int, payload: Payload, then: Action | None = None) -> None:
        """The same, to any node: this one too."""
        if to != self.node.id:
            self.send(to, payload, then)
            return
        self.node.after(0, self.handle, payload, to)
        if then:
            self.node.after(0, then)

    def send_once(self, to: int, payload: Payload, copies: int = 0, carried: bool = False) -> bool:
        """Unacknowledged. False if there is no route."""
        return self.endpoint.send_once(to, payload, payload.header(self.deployment), carried, copies)

    def broadcast(self, payload: Payload) -> None:
        """Once, to whoever hears it. Cables have no common medium, so each gets a copy."""
        node, header = self.node, payload.header(self.deployment)
        shares_medium = self.deployment.broadcasts and self.deployment.roles.has(node.id, "radio")
        for neighbour in node.routes.line_neighbours() if shares_medium else node.routes.neighbours():
            self.send_once(neighbour, payload)
        if not shares_medium:
            return
        label = Label(NOBODY, header.tag, 0, node.id, NOBODY)
        segment = Segment(node.id, NOBODY, label, False, payload, reliable=False)
        id = self._socket.broadcast(segment, node.id, header.size, header.tag, 0)
        node.log.row("contents", id, id, *header.about, None)

    def adopt(self, query: int, mode: Mode | None) -> None:
        """If the mode is news, what has not been acknowledged yet is sent again in the new way."""
        if not mode or (query in self.modes and self.modes[query].number >= mode.number):
            return
        self.modes[query] = mode
        carried = self.carried(query)
        for message in list(self.transport.unsettled()):
            if message.carried != carried and message.payload.query == query:
                self.transport.reroute(message, carried)

    def crash(self, loses_events: bool) -> None:
        self.transport.crash()
        if not loses_events:
            return
        for message in self.transport.unsettled():
            payload = message.payload
            if isinstance(payload, Piece):
                message.payload = payload._replace(intact=False)
            elif _events_in(payload):
                emptied = self._emptied(payload)
                self.endpoint.replace(message, emptied, emptied.header(self.deployment))
        for outbox in self._outboxes.values():
            outbox.waiting = list(map(self._emptied, outbox.waiting))

    def _emptied(self, payload: Any) -> Any:
        if isinstance(payload, Bundle):
            return Bundle(tuple(map(self._emptied, payload.elements)))
        self._discard(payload, DiscardCause.CRASHED)
        return payload.emptied() if _events_in(payload) else payload

    def _discard(self, payload: Payload, cause: DiscardCause) -> None:
        for event in _events_in(payload):
            self.node.log.row(
                "discards", self.node.clock.now, self.node.id, payload.query, None, event.id, cause
            )

    def close(self) -> None:
        """Logs what has never left."""
        for outbox in self._outboxes.values():
            self._discard(Bundle(tuple(outbox.waiting)), DiscardCause.STILL_UNSENT)
        self.transport.close()


def _events_in(payload: Payload) -> list[Event]:
    elements = payload.elements if isinstance(payload, Bundle) else (payload,)
    return [
        event for each in elements if isinstance(each, Delivery | Tally) and (event := each.element.event)
    ]


class Agent:
    """A part of an application on one node. It reaches the other nodes through their common messenger."""

    def __init__(self, messenger: Messenger) -> None:
        self._messenger, self._node, self._deployment = messenger, messenger.node, messenger.deployment
