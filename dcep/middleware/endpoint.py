"""A node's end of the network: makes messages of payloads, and is its transport's socket."""

from collections.abc import Callable
from dataclasses import dataclass

from dcep.cep.buffer import NO_PROGRESS, Parcel
from dcep.cep.events import DiscardCause
from dcep.middleware.context import Context
from dcep.middleware.messages import (
    APPLICATION,
    COPY,
    NO_QUERY,
    QUERY,
    Delivery,
    Kind,
    Mode,
    Payload,
    Piece,
    Report,
    Unacknowledged,
    tag,
)
from dcep.middleware.records import Content, Discard, Wait
from dcep.middleware.wire import content_of, describe
from dcep.randomness import Stream
from dcep.transport.base import Action, Label, Message, Segment
from dcep.units import NEVER, nanoseconds


@dataclass(slots=True, eq=False)
class _Outgoing(Message):
    tag: int = 0
    content: Content | None = None  # the row of its first copy


class Endpoint:
    """Where the network can carry messages it has them carried, unless a query's mode says otherwise."""

    def __init__(self, node: int, context: Context, handle: Callable[[Payload, int], None]) -> None:
        """`handle` is given each payload once, with its origin."""
        settings, medium = context.settings, context.medium
        self.node = node
        self.resend_ns, self.ack_bytes = nanoseconds(settings.resend_s), settings.ack_bytes
        self.carries_ns = medium.network.carries_ns
        self.after, self.stop_awaiting = medium.after, medium.stop_awaiting
        self._context = context
        self._medium = medium
        self._handle = handle
        self._random = Stream(context.seed, "resend", node)
        self._shortest_wait_ns = nanoseconds(settings.resend_s * (1 - settings.resend_jitter))
        self._jitter_ns = nanoseconds(2 * settings.resend_s * settings.resend_jitter)
        self._marker_ns = nanoseconds(settings.marker_interval_s)
        self._modes: dict[int, Mode] = {}  # by query
        self._transport = context.parts.transport.build(self, self._deliver)
        self.when_routes_change = self._transport.when_routes_change
        self.restart, self.close = self._transport.restart, self._transport.close

    @property
    def busy(self) -> bool:
        return any(self._transport.unsettled())

    def _carried(self, query: int) -> bool:
        return self.carries_ns > 0 and (query not in self._modes or self._modes[query].carry)

    def send(self, destination: int, payload: Payload, then: Action | None = None) -> None:
        label, size = describe(payload, self._context)
        carried = self._carried(payload.query)
        message = _Outgoing(destination, payload, size, self._medium.now, carried, then, tag=label)
        if isinstance(payload, Delivery) and not payload.epoch:  # what is forwarded comes in any order
            message.series = payload.taps, payload.replica, payload.lane
            message.fleeting = not payload.parcel.numbered
            ticks = payload.awaited and payload.taps[0].port.operator != APPLICATION
            if ticks and payload.parcel.progress_ns < NEVER:
                message.followed_ns = self._marker_ns
        self._transport.send(message)

    def send_once(self, destination: int, payload: Unacknowledged, copies: int = 0) -> bool:
        """False if there is no route. A protocol's messages are never carried: they would come too late."""
        own_tag, size = describe(payload, self._context)
        carried = isinstance(payload, Report) and self._carried(payload.query)
        label = Label(self._medium.new_id(), own_tag, copies, self.node, destination)
        self._context.log.record(content_of(payload, label.id))
        return self._medium.send(Segment(self.node, destination, label, carried, payload), size)

    def receive(self, segment: Segment) -> None:
        if not isinstance(segment.payload, Delivery) and isinstance(segment.payload, Unacknowledged):
            self._handle(segment.payload, segment.origin)
        else:
            self._transport.receive(segment)

    def _deliver(self, segment: Segment, new: bool) -> None:
        if new:
            self._handle(segment.payload, segment.origin)
        elif isinstance(segment.payload, Delivery):
            self._discard(segment.payload, DiscardCause.DUPLICATE)

    def adopt(self, query: int, mode: Mode) -> None:
        """If the mode is news, what has not been acknowledged yet is sent again in the new way."""
        if query in self._modes and self._modes[query].number >= mode.number:
            return
        self._modes[query] = mode
        carried = self._carried(query)
        for message in list(self._transport.unsettled()):
            if message.carried != carried and message.payload.query == query:
                self._transport.reroute(message, carried)

    def crash(self, loses_events: bool) -> None:
        self._transport.crash()
        for message in self._transport.unsettled() if loses_events else ():
            assert isinstance(message, _Outgoing)
            payload = message.payload
            if isinstance(payload, Piece):
                message.payload = payload._replace(intact=False)
            elif isinstance(payload, Delivery) and payload.parcel.event:
                self._discard(payload, DiscardCause.CRASHED)
                message.payload, message.content, message.copies = _emptied(payload), None, 0
                message.tag, message.size = describe(message.payload, self._context)

    def _discard(self, delivery: Delivery, cause: DiscardCause) -> None:
        if event := delivery.parcel.event:
            self._context.log.record(Discard(self.now, self.node, delivery.query, None, event.id, cause))

    # The rest is the transport's Socket.

    @property
    def now(self) -> int:
        return self._medium.now

    @property
    def down(self) -> bool:
        return self.node in self._context.power.down

    def retry_delay_ns(self) -> int:
        """Jittered, so that resends do not keep in step with periodic readings or with each other."""
        return self._shortest_wait_ns + self._random.below(self._jitter_ns)

    def route(self, destination: int) -> list[int] | None:
        return self._medium.network.route(self.node, destination)

    def await_routes(self, action: Action) -> None:
        self._medium.await_routes(self.node, action)

    def stop_awaiting_routes(self, action: Action) -> None:
        self._medium.stop_awaiting_routes(self.node, action)

    def label(self, message: Message) -> Label:
        assert isinstance(message, _Outgoing)
        id = self._medium.new_id()
        if message.content is None:
            message.content = content_of(message.payload, id)
            self._context.log.record(message.content)
        else:
            self._context.log.record(message.content._replace(message_id=id))
        return Label(id, message.tag, message.copies, self.node, message.destination)

    def ack_label(self, answered: Label, destination: int) -> Label:
        id = self._medium.new_id()
        self._context.log.record(Content(id, id, None, None, None, answered.id))
        return Label(id, tag(Kind.ACK, answered.tag // QUERY), 0, self.node, destination)

    def transmit(self, segment: Segment, size: int, message: Message | None = None) -> bool:
        return self._medium.send(segment, size)

    def waited(self, label: Label, since_ns: int, ended: bool, stranded: bool) -> None:
        query, kind = divmod(label.tag % COPY, QUERY)
        what = label.id, self.node, label.destination, Kind(kind).name.lower()
        span, cause = (since_ns, self.now if ended else None), "no_route" if stranded else "window"
        self._context.log.record(Wait(*what, None if query == NO_QUERY else query, *span, cause))


def _emptied(delivery: Delivery) -> Delivery:
    """A lost event leaves a marker, lest its channel stall. A replica's leaves a gap, for its siblings."""
    parcel = delivery.parcel
    if delivery.replica:
        return delivery._replace(parcel=Parcel(parcel.sequence, None, NO_PROGRESS, numbered=False))
    return delivery._replace(parcel=parcel._replace(event=None))
