"""Sends an application's payloads, and hands each that arrives to the part that handles its type."""

from collections.abc import Callable
from typing import Any, TypeVar

from dcep.apps.runtime.deployment import Deployment
from dcep.apps.runtime.messages import Delivery, Mode, Payload, Piece, Tally
from dcep.cep.events import DiscardCause
from dcep.net.network import NOBODY
from dcep.net.node import Node
from dcep.net.scheduler import Action
from dcep.net.sockets import Label, Socket
from dcep.net.transport.base import Endpoint, Segment

P = TypeVar("P", bound=Payload)


class Messenger:
    """Where the network can carry messages it has them carried, unless a query's mode says otherwise."""

    def __init__(self, node: Node, socket: Socket, deployment: Deployment) -> None:
        self.endpoint = Endpoint(node, socket, deployment.parts.transport, deployment.settings, self._arrive)
        self.transport = self.endpoint.transport
        self.modes: dict[int, Mode] = {}  # by query
        self.node, self.deployment = node, deployment
        self._socket = socket
        self._handlers: dict[type, Callable[[Any, int], None]] = {}

    def on(self, type: type[P], handle: Callable[[P, int], None]) -> None:
        """`handle` is given each payload of that type once, with its origin."""
        self._handlers[type] = handle

    def handle(self, payload: Payload, origin: int) -> None:
        self._handlers[type(payload)](payload, origin)

    def _arrive(self, segment: Segment, new: bool) -> None:
        if new:
            self._handlers[type(segment.payload)](segment.payload, segment.origin)
        elif isinstance(segment.payload, Delivery | Tally):
            self._discard(segment.payload, DiscardCause.DUPLICATE)

    def carried(self, query: int) -> bool:
        return self.endpoint.carries_ns > 0 and (query not in self.modes or self.modes[query].carry)

    def send(self, to: int, payload: Payload, then: Action | None = None) -> None:
        """`then` follows its acknowledgement."""
        self.endpoint.send(to, payload, payload.header(self.deployment), self.carried(payload.query), then)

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
        for message in self.transport.unsettled() if loses_events else ():
            payload = message.payload
            if isinstance(payload, Piece):
                message.payload = payload._replace(intact=False)
            elif isinstance(payload, Delivery | Tally) and payload.element.event:
                self._discard(payload, DiscardCause.CRASHED)
                self.endpoint.replace(message, emptied := payload.emptied(), emptied.header(self.deployment))

    def _discard(self, delivery: Delivery | Tally, cause: DiscardCause) -> None:
        if event := delivery.element.event:
            node = self.node
            node.log.row("discards", node.clock.now, node.id, delivery.query, None, event.id, cause)


class Agent:
    """A part of an application on one node. It reaches the other nodes through their common messenger."""

    def __init__(self, messenger: Messenger) -> None:
        self._messenger, self._node, self._deployment = messenger, messenger.node, messenger.deployment
