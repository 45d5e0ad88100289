"""End-to-end reliability: every payload is resent until it is acknowledged, and handed over once."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from dcep.cep.events import DiscardCause
from dcep.middleware.context import Context
from dcep.middleware.medium import Timer
from dcep.middleware.messages import (
    COPY,
    Ack,
    Delivery,
    Envelope,
    Kind,
    Mode,
    Payload,
    Piece,
    Report,
    Unacknowledged,
    tag,
)
from dcep.middleware.records import Content, Discard
from dcep.middleware.wire import content_of, describe
from dcep.randomness import Stream
from dcep.units import nanoseconds


@dataclass(slots=True)
class _Pending:
    envelope: Envelope
    tag: int
    size: int
    content: Content | None = None  # the row of its first copy
    copies: int = 0  # how many have left this node
    settled: bool = False  # acknowledged, or replaced by another entry
    timer: Timer | None = None  # of a copy that is carried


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
    """Where the network can carry messages it has them carried, unless a query's mode says otherwise."""

    def __init__(self, node: int, context: Context) -> None:
        self._node = node
        self._context = context
        self._medium = context.medium
        self._down = context.power.down
        self._carries_ns = context.medium.network.carries_ns
        self._random = Stream(context.seed, "resend", node)
        settings = context.settings
        self._shortest_wait_ns = nanoseconds(settings.resend_s * (1 - settings.resend_jitter))
        self._jitter_ns = nanoseconds(2 * settings.resend_s * settings.resend_jitter)
        self._sequences: Counter[int] = Counter()
        self._pending: dict[tuple[int, int], _Pending] = {}
        self._when_acknowledged: dict[tuple[int, int], Callable[[], None]] = {}
        self._stranded: dict[int, list[_Pending]] = {}  # by destination, while there is no route to it
        self._seen: defaultdict[int, _Seen] = defaultdict(_Seen)
        self._modes: dict[int, Mode] = {}  # by query

    def retry_delay_ns(self) -> int:
        """Jittered, so that resends do not keep in step with periodic readings or with each other."""
        return self._shortest_wait_ns + self._random.below(self._jitter_ns)

    @property
    def busy(self) -> bool:
        return bool(self._pending)

    def _carried(self, query: int) -> bool:
        return self._carries_ns > 0 and (query not in self._modes or self._modes[query].carry)

    def send(self, destination: int, payload: Payload, then: Callable[[], None] | None = None) -> None:
        sequence = self._sequences[destination]
        if then:
            self._when_acknowledged[destination, sequence] = then
        self._sequences[destination] += 1
        envelope = Envelope(self._node, destination, sequence, payload, self._carried(payload.query))
        pending = _Pending(envelope, *describe(payload, self._context))
        self._pending[destination, sequence] = pending
        self._transmit(pending)

    def send_once(self, destination: int, payload: Unacknowledged, copies: int = 0) -> bool:
        """False if there is no route. A protocol's messages are never carried: they would come too late."""
        label, size = describe(payload, self._context)
        carried = isinstance(payload, Report) and self._carried(payload.query)
        self._context.log.record(content_of(payload, self._medium.next_id))
        return self._medium.send(
            Envelope(self._node, destination, 0, payload, carried), size, label + copies * COPY
        )

    def _transmit(self, pending: _Pending) -> None:
        if pending.settled or self._node in self._down:
            return
        content, id = pending.content, self._medium.next_id
        if content is None:
            content = pending.content = content_of(pending.envelope.content, id)
        self._context.log.record(content if content.message_id == id else content._replace(message_id=id))
        if not self._medium.send(pending.envelope, pending.size, pending.tag + pending.copies * COPY):
            self._strand(pending.envelope.destination, [pending])
            return
        pending.copies += 1
        if pending.envelope.carried:  # until this copy expires, another would only compete with it
            pending.timer = self._medium.after(self._carries_ns, self._transmit, pending)
        else:
            self._medium.after(self.retry_delay_ns(), self._transmit, pending)

    def _strand(self, destination: int, waiting: list[_Pending]) -> None:
        """One timer watches for a route, so that a long partition costs no more than its messages."""
        if destination in self._stranded:
            self._stranded[destination] += waiting
        else:
            self._stranded[destination] = waiting
            self._medium.after(self.retry_delay_ns(), self._look_for_route, destination)

    def _look_for_route(self, destination: int) -> None:
        waiting = self._stranded.pop(destination)
        if self._medium.network.route(self._node, destination) is not None:
            for pending in sorted(waiting, key=lambda pending: pending.envelope.sequence):
                self._transmit(pending)
        elif not all(pending.settled for pending in waiting):
            self._strand(destination, waiting)

    def _settle(self, pending: _Pending) -> None:
        pending.settled = True
        if pending.timer:
            self._medium.stop_awaiting(pending.timer)
            pending.timer = None

    def _start_over(self, key: tuple[int, int], envelope: Envelope) -> _Pending:
        """In a new entry, so that the timers of the old one do nothing."""
        old = self._pending[key]
        self._settle(old)
        self._pending[key] = _Pending(envelope, old.tag, old.size, old.content, old.copies)
        return self._pending[key]

    def adopt(self, query: int, mode: Mode) -> None:
        """If the mode is news, what has not been acknowledged yet is sent again in the new way."""
        if query in self._modes and self._modes[query].number >= mode.number:
            return
        self._modes[query] = mode
        carried = self._carried(query)
        for key, pending in list(self._pending.items()):
            envelope = pending.envelope
            if envelope.carried != carried and envelope.content.query == query:
                self._transmit(self._start_over(key, envelope._replace(carried=carried)))

    def crash(self, loses_events: bool) -> None:
        """An event that is lost leaves a marker in its place, lest its channel stall."""
        for key, pending in list(self._pending.items()):
            envelope = pending.envelope
            payload = envelope.content
            if loses_events and isinstance(payload, Piece):
                envelope = envelope._replace(content=payload._replace(intact=False))
            self._start_over(key, envelope)
            if loses_events and isinstance(payload, Delivery) and payload.parcel.event:
                self._discard(payload, DiscardCause.CRASHED)
                marker = payload._replace(parcel=payload.parcel._replace(event=None))
                self._pending[key] = _Pending(
                    envelope._replace(content=marker), *describe(marker, self._context)
                )

    def restart(self) -> None:
        for pending in list(self._pending.values()):
            self._transmit(pending)

    def receive(self, message_id: int, envelope: Envelope) -> Payload | None:
        """The payload, if this is its first arrival."""
        origin, _, sequence, content, carried = envelope
        if isinstance(content, Ack):
            if pending := self._pending.pop((origin, sequence), None):
                self._settle(pending)
                if self._when_acknowledged and (
                    then := self._when_acknowledged.pop((origin, sequence), None)
                ):
                    then()
            return None
        if not isinstance(content, Delivery) and isinstance(content, Unacknowledged):
            return content
        id = self._medium.next_id
        self._context.log.record(Content(id, id, None, None, None, message_id))
        ack = Envelope(self._node, origin, sequence, Ack(content.query), carried)
        self._medium.send(ack, self._context.settings.ack_bytes, tag(Kind.ACK, content.query))
        if self._seen[origin].add(sequence):
            return content
        if isinstance(content, Delivery):
            self._discard(content, DiscardCause.DUPLICATE)
        return None

    def _discard(self, delivery: Delivery, cause: DiscardCause) -> None:
        if event := delivery.parcel.event:
            self._context.log.record(
                Discard(self._medium.now, self._node, delivery.query, None, event.id, cause)
            )
