"""End-to-end reliability: every payload is resent until it is acknowledged, and handed over once."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from dcep.cep.events import Cause
from dcep.middleware.context import Context
from dcep.middleware.messages import (
    APPLICATION,
    COPY,
    Ack,
    Delivery,
    Envelope,
    FeedRequest,
    Kind,
    Payload,
    Subscription,
    tag,
)
from dcep.middleware.records import Content, Discard
from dcep.network.base import MAX_PAYLOAD_BYTES
from dcep.randomness import Stream
from dcep.units import nanoseconds


@dataclass(slots=True)
class _Pending:
    envelope: Envelope
    tag: int
    size: int
    content: Content
    copies: int = 0  # how many have left this node
    acknowledged: bool = False


class _Seen:
    """A set of sequence numbers that stays small while they come roughly in order."""

    def __init__(self) -> None:
        self._below = 0
        self._above: set[int] = set()

    def add(self, number: int) -> bool:
        """False if it was there already."""
        if number == self._below and not self._above:
            self._below += 1
            return True
        if number < self._below or number in self._above:
            return False
        self._above.add(number)
        while self._below in self._above:
            self._above.remove(self._below)
            self._below += 1
        return True


class Transport:
    def __init__(self, node: int, context: Context) -> None:
        self._node = node
        self._context = context
        self._medium = context.medium
        self._random = Stream(context.seed, "resend", node)
        settings = context.settings
        self._shortest_wait_ns = nanoseconds(settings.resend_s * (1 - settings.resend_jitter))
        self._jitter_ns = nanoseconds(2 * settings.resend_s * settings.resend_jitter)
        self._sequences: Counter[int] = Counter()
        self._pending: dict[tuple[int, int], _Pending] = {}
        self._stranded: dict[int, list[_Pending]] = {}  # by destination, while there is no route to it
        self._seen: defaultdict[int, _Seen] = defaultdict(_Seen)

    def retry_delay_ns(self) -> int:
        """Jittered, so that resends do not keep in step with periodic readings or with each other."""
        return self._shortest_wait_ns + self._random.below(self._jitter_ns)

    def send(self, destination: int, payload: Payload) -> None:
        sequence = self._sequences[destination]
        self._sequences[destination] += 1
        pending = _Pending(Envelope(self._node, destination, sequence, payload), *self._describe(payload))
        self._pending[destination, sequence] = pending
        self._transmit(pending)

    def _describe(self, payload: Payload) -> tuple[int, int, Content]:
        """Its tag, its size and its row in the log."""
        settings, id = self._context.settings, self._medium.next_id
        if isinstance(payload, Delivery):
            _, event, progress_ns = payload.parcel
            progress = progress_ns if payload.awaited and progress_ns >= 0 else None
            if not event:
                return tag(Kind.MARKER, payload.query), settings.marker_bytes, Content(id, id, None, progress)
            size, payloads = settings.event_bytes, self._context.payload_bytes
            if payloads:
                size += max(payloads.get(reading.stream, 0) for reading in event.behind())
            return tag(Kind.EVENT, payload.query), size, Content(id, id, event.id, progress)
        if isinstance(payload, Subscription):
            kind, text, operator = Kind.SUBSCRIPTION, str(payload.operator), payload.operator.id
        elif isinstance(payload, FeedRequest):
            kind, text, operator = Kind.SUBSCRIPTION, payload.stream, payload.ports[0].operator
        else:
            kind, text, operator = Kind.UNSUBSCRIPTION, "", payload.port.operator
        size = min(settings.subscription_bytes + len(text.encode()), MAX_PAYLOAD_BYTES)
        content = Content(id, id, operator_id=None if operator == APPLICATION else operator)
        return tag(kind, payload.query), size, content

    def _transmit(self, pending: _Pending) -> None:
        if pending.acknowledged:
            return
        content, id = pending.content, self._medium.next_id
        self._context.log.record(content if content.message_id == id else content._replace(message_id=id))
        if self._medium.send(pending.envelope, pending.size, pending.tag + pending.copies * COPY):
            pending.copies += 1
            self._medium.after(self.retry_delay_ns(), self._transmit, pending)
        else:
            self._strand(pending.envelope.destination, [pending])

    def _strand(self, destination: int, waiting: list[_Pending]) -> None:
        """One timer watches for a route, so that a long partition costs no more than its messages."""
        if destination in self._stranded:
            self._stranded[destination] += waiting
        else:
            self._stranded[destination] = waiting
            self._medium.after(self.retry_delay_ns(), self._look_for_route, destination)

    def _look_for_route(self, destination: int) -> None:
        waiting = self._stranded.pop(destination)
        if self._medium.route(self._node, destination) is not None:
            for pending in sorted(waiting, key=lambda pending: pending.envelope.sequence):
                self._transmit(pending)
        elif not all(pending.acknowledged for pending in waiting):
            self._strand(destination, waiting)

    def receive(self, message_id: int, envelope: Envelope) -> Payload | None:
        """The payload, if this is its first arrival."""
        origin, _, sequence, content = envelope
        if isinstance(content, Ack):
            if pending := self._pending.pop((origin, sequence), None):
                pending.acknowledged = True
            return None
        log, id = self._context.log, self._medium.next_id
        log.record(Content(id, id, None, None, None, message_id))
        ack = Envelope(self._node, origin, sequence, Ack(message_id))
        self._medium.send(ack, self._context.settings.ack_bytes, tag(Kind.ACK, content.query))
        if self._seen[origin].add(sequence):
            return content
        if isinstance(content, Delivery) and content.parcel.event:
            log.record(
                Discard(
                    self._medium.now,
                    self._node,
                    content.query,
                    None,
                    content.parcel.event.id,
                    Cause.DUPLICATE,
                )
            )
        return None
