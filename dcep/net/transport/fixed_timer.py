"""Transports that acknowledge and resend each message on its own. The papers' does so on a fixed timer."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

from dcep.core.parts import fault
from dcep.core.settings import Period, SecondsOrInf
from dcep.net.scheduler import Action, Timer
from dcep.net.transport.base import Deliver, Endpoint, Message, Seen, Segment, Transport, TransportModel

SHORTEST_WAIT_NS = 100_000  # what resend_s and its jitter allow; less is another unit, and would never end


class Resending(TransportModel):
    """Each message is acknowledged on its own, and resent until then."""

    replaces = False

    @abstractmethod
    def wait_ns(self, message: Message, endpoint: Endpoint) -> int:
        """From the copy that has just left until the next."""

    def build(self, endpoint: Endpoint, deliver: Deliver) -> Transport:
        return _Resender(self, endpoint, deliver)


class FixedTimer(Resending, kind="fixed_timer"):
    # For how long a query with buffer_s=inf may stand still until it is placed anew; null waits for ever.
    failure_s: Period | None = None
    history_s: SecondsOrInf = 0.0  # for how long a source keeps its readings, for a late subscription

    def wait_ns(self, message: Message, endpoint: Endpoint) -> int:
        return endpoint.retry_delay_ns()


@dataclass(slots=True)
class _Pending:
    message: Message
    sequence: int
    settled: bool = False  # acknowledged, or replaced by another entry
    timer: Timer | None = None  # of a copy that is carried


class _Resender(Transport):
    def __init__(self, model: Resending, endpoint: Endpoint, deliver: Deliver) -> None:
        self._model, self._endpoint, self._clock = model, endpoint, endpoint.clock
        self._deliver, self._on_demand = deliver, endpoint.routes.on_demand
        self._sequences: defaultdict[int, int] = defaultdict(int)
        self._pending: dict[tuple[int, int | None], _Pending] = {}  # by destination and sequence number
        self._stranded: dict[int, list[_Pending]] = {}  # by destination, while there is no route to it
        self._lookouts: dict[int, Action] = {}  # likewise, where routes are found on demand
        self._seen: defaultdict[int, Seen] = defaultdict(Seen)

    def send(self, message: Message) -> None:
        destination = message.destination
        message.sequence = sequence = self._sequences[destination]
        self._sequences[destination] = sequence + 1
        self._pending[destination, sequence] = pending = _Pending(message, sequence)
        self._transmit(pending)

    def _transmit(self, pending: _Pending) -> None:
        if pending.settled or self._endpoint.down:
            return
        endpoint, message = self._endpoint, pending.message
        if self._on_demand and endpoint.routes.next_hop(message.destination) is None:
            self._strand(message.destination, [pending])  # its copies would fill the buffer of routing
            return
        label = endpoint.label(message)
        if self._on_demand and self._was_held(message):
            endpoint.waited(label, message.queued_ns, True, True)
        segment = Segment(
            endpoint.node, message.destination, label, message.carried, message.payload, pending.sequence
        )
        if not endpoint.transmit(segment, message.size):
            self._strand(message.destination, [pending])
            return
        message.copies += 1
        if message.carried:  # until this copy expires, another would only compete with it
            pending.timer = self._clock.after(endpoint.carries_ns, self._transmit, pending)
        else:
            wait_ns = self._model.wait_ns(message, endpoint)
            if not (isinstance(wait_ns, int) and wait_ns >= SHORTEST_WAIT_NS):
                expected = f"an integer of nanoseconds, at least {SHORTEST_WAIT_NS}"
                raise fault(self._model, "wait_ns", f"would wait for {wait_ns!r:.60}; expected {expected}")
            self._clock.after(wait_ns, self._transmit, pending)

    def _was_held(self, message: Message) -> bool:
        """Other routing logs a copy for which it has no route."""
        return self._on_demand and not message.copies and message.queued_ns < self._clock.now

    def _strand(self, destination: int, waiting: list[_Pending]) -> None:
        """One timer watches for a route, so that a long partition costs no more than its messages."""
        routes = self._endpoint.routes
        routes.seek(destination)
        if destination in self._stranded:
            self._stranded[destination] += waiting
            return
        self._stranded[destination] = waiting
        if routes.on_demand:
            routes.watch(self._lookouts.setdefault(destination, partial(self._look_for_route, destination)))
        else:
            self._clock.after(self._endpoint.retry_delay_ns(), self._look_for_route, destination)

    def _look_for_route(self, destination: int) -> None:
        waiting = self._stranded.pop(destination)
        if self._endpoint.routes.next_hop(destination) is not None:
            for pending in sorted(waiting, key=lambda pending: pending.sequence):
                self._transmit(pending)
        elif not all(pending.settled for pending in waiting):
            self._strand(destination, waiting)

    def _settle(self, pending: _Pending) -> None:
        pending.settled = True
        if pending.timer is not None:
            self._clock.stop_awaiting(pending.timer)
            pending.timer = None

    def _start_over(self, message: Message) -> _Pending:
        """In a new entry, so that the timers of the old one do nothing."""
        key = message.destination, message.sequence
        self._settle(old := self._pending[key])
        self._pending[key] = _Pending(message, old.sequence)
        return self._pending[key]

    def receive(self, segment: Segment) -> None:
        endpoint, origin, sequence = self._endpoint, segment.origin, segment.sequence
        if segment.payload is not None:
            label = endpoint.ack_label(segment.label, origin)
            endpoint.transmit(
                Segment(endpoint.node, origin, label, segment.carried, None, sequence), endpoint.ack_bytes
            )
            self._deliver(segment, self._seen[origin].add(sequence))
        elif pending := self._pending.pop((origin, sequence), None):
            self._settle(pending)
            message = pending.message
            del pending.message  # now, while it is in the processor's cache, and not when its timer rings
            if message.then:
                message.then()

    def unsettled(self) -> list[Message]:
        return [pending.message for pending in self._pending.values()]

    def reroute(self, message: Message, carried: bool) -> None:
        message.carried = carried
        self._transmit(self._start_over(message))

    def crash(self) -> None:
        for message in self.unsettled():
            self._start_over(message)

    def restart(self) -> None:
        for pending in list(self._pending.values()):
            self._transmit(pending)

    def abandon(self, peers: Collection[int]) -> None:
        for pending in self._pending.values():
            if pending.message.destination in peers:
                self._settle(pending)
        for peer in self._lookouts.keys() & peers:
            self._endpoint.routes.unwatch(self._lookouts[peer])

    def when_routes_change(self, action: Action, until_ns: int) -> None:
        """It polls."""
        self._clock.after(self._endpoint.retry_delay_ns(), action)

    def close(self) -> None:
        for message in filter(self._was_held, self.unsettled()):
            self._endpoint.waited(self._endpoint.label(message), message.queued_ns, False, True)
