"""The sending ends of channels: they number a producer's events, and tell of its progress."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from dcep.cep.buffer import NO_PROGRESS, Parcel
from dcep.cep.events import Event
from dcep.middleware.context import LOOKS_PER_FAILURE, Context
from dcep.middleware.messages import APPLICATION, Delivery, Lane, Port, Replica, Tap, Terms
from dcep.units import NEVER, nanoseconds

Send = Callable[[Delivery], None]


class Position(NamedTuple):
    """How far a channel has come, so that it can go on from or to another node."""

    sequence: int = 0
    latest: tuple[int, int] = (NO_PROGRESS, 0)
    lane: Lane = ()

    def beside(self) -> "Position":
        """For a second instance of the producer, while the first goes on."""
        return Position(0, self.latest, (*self.lane, self.sequence))


class Outlet:
    """To ports on one node. Progress rides on events; what is left over goes in markers, one per interval."""

    def __init__(self, context: Context, send: Send, local: bool, urgent_ns: int = NEVER) -> None:
        """Progress that first reaches `urgent_ns` is told at once, as the end is."""
        self._urgent_ns = urgent_ns
        self.taps: tuple[Tap, ...] = ()
        self.from_ns = NEVER
        self._medium = context.medium
        self._send = send
        self._marks = context.marks
        self._numbers_markers = not context.parts.transport.replaces
        self._interval_ns = self._marker_ns = 0 if local else nanoseconds(context.settings.marker_interval_s)
        self._watched = context.failure_ns < NEVER  # by its sink, which needs only a sign of life
        self._heartbeat_ns = 0 if local else max(self._marker_ns, 2 * context.failure_ns // LOOKS_PER_FAILURE)
        self._starts_ns: dict[Port, int] = {}
        self._awaited = False
        self._sequence = 0
        self._progress_ns = self._told_ns = NO_PROGRESS
        self._quiet_until_ns = 0
        self._timer_set = False
        self._replica: Replica | None = None
        self._overlaps = context.parts.migration.overlaps
        self._lane: Lane | None = None
        self._ranks = False
        self._latest = (NO_PROGRESS, 0)  # the time and rank of its last event

    def attach(
        self, ports: Sequence[Port], terms: Terms, replica: Replica | None, position: Position
    ) -> None:
        self._replica = replica
        self._ranks = replica is not None or terms.mode is not None or terms.adapts or self._watched
        self._lane = position.lane if self._overlaps and terms.adapts and replica is None else None
        self._latest = max(self._latest, position.latest)
        self._starts_ns |= dict.fromkeys(ports, terms.from_ns)
        self._set_taps((*self.taps, *(Tap(port, self._sequence - position.sequence) for port in ports)))
        self._told_ns = self.from_ns - 1  # the newcomers have heard nothing, and need not before then

    def position(self, port: Port) -> Position:
        (first,) = (tap.first for tap in self.taps if tap.port == port)
        return Position(self._sequence - first, self._latest, self._lane or ())

    def begin_anew(self, since_ns: int) -> None:
        """A replica's next channel, which lacks the events until then."""
        if self._replica:
            self._replica = self._replica._replace(life=self._replica.life + 1, since_ns=since_ns)
            self._set_taps(tuple(Tap(port, self._sequence) for port, _ in self.taps))
            self._progress_ns, self._told_ns = NO_PROGRESS, self.from_ns - 1

    def detach(self, port: Port) -> None:
        del self._starts_ns[port]
        self._set_taps(tuple(tap for tap in self.taps if tap.port != port))

    def _set_taps(self, taps: tuple[Tap, ...]) -> None:
        self.taps, self.from_ns = taps, min(self._starts_ns.values(), default=NEVER)
        # A buffer of 0 does not wait for progress, and the application only watches it.
        feeds_operator = any(tap.port.operator != APPLICATION for tap in taps)
        self._awaited = self._marks and (feeds_operator or (self._watched and bool(taps)))
        self._interval_ns = self._marker_ns if feeds_operator else self._heartbeat_ns

    def publish(self, events: Sequence[Event], progress_ns: int) -> None:
        """`events` are in order of event time; no later one will be of `progress_ns` or earlier."""
        self._progress_ns = progress_ns
        for index, event in enumerate(events, start=1):
            if event.start_ns >= self.from_ns:
                last = index == len(events)
                self._post(event, progress_ns if last else min(progress_ns, events[index].end_ns - 1))
        if self._awaited:
            self._mark()

    def _post(self, event: Event | None, progress_ns: int) -> None:
        rank = 0
        if self._ranks and event:
            rank = self._latest[1] + 1 if event.end_ns == self._latest[0] else 0
            self._latest = event.end_ns, rank
        parcel = Parcel(self._sequence, event, progress_ns, rank, event is not None or self._numbers_markers)
        self._sequence += parcel.numbered
        self._told_ns = progress_ns
        self._quiet_until_ns = self._medium.now + self._interval_ns
        self._send(Delivery(self.taps, parcel, self._awaited, self._replica, self._lane))

    def _mark(self) -> None:
        if self._progress_ns <= self._told_ns:
            return
        wait_ns = self._quiet_until_ns - self._medium.now
        if wait_ns <= 0 or self._progress_ns == NEVER or self._told_ns < self._urgent_ns <= self._progress_ns:
            self._post(None, self._progress_ns)
        elif not self._timer_set:
            self._timer_set = True
            wait = self._medium.after if self._interval_ns == self._marker_ns else self._medium.meanwhile
            wait(wait_ns, self._wake)

    def _wake(self) -> None:
        self._timer_set = False
        if self._awaited:
            self._mark()


class Outlets:
    """Those of one producer. Queries that share have one to each node between them."""

    def __init__(self, open_to: Callable[[int], Outlet]) -> None:
        self.from_ns = NEVER  # the earliest event that anyone wants
        self.latest_ns = NO_PROGRESS  # of the events that have gone
        self._open_to = open_to
        self._outlets: dict[tuple[int, Port | None], Outlet] = {}
        self._keys: dict[Port, list[tuple[int, Port | None]]] = {}  # a port is on each replica's host
        self._terms: dict[Port, Terms] = {}
        self._progress_ns = NO_PROGRESS

    def ports(self) -> list[Port]:
        return list(self._keys)

    def attach(
        self,
        node: int,
        ports: Sequence[Port],
        terms: Terms,
        replica: Replica | None = None,
        backlog: Sequence[Event] = (),
        position: Position = Position(),  # noqa: B008
    ) -> None:
        key = node, None if terms.shares and not backlog else ports[0]
        if key not in self._outlets:
            self._outlets[key] = self._open_to(node)
        for port in ports:
            self._keys.setdefault(port, []).append(key)
            self._terms[port] = terms
        self.from_ns = min(self.from_ns, terms.from_ns)
        self._outlets[key].attach(ports, terms, replica, position)
        self._outlets[key].publish(backlog, self._progress_ns)

    def position(self, port: Port) -> Position:
        (key,) = self._keys[port]
        return self._outlets[key].position(port)

    def redirect(self, port: Port, node: int) -> None:
        if port in self._keys:
            position = self.position(port)
            self.detach(port)
            self.attach(node, [port], self._terms[port], position=position)

    def detach(self, port: Port) -> None:
        for key in self._keys.pop(port, ()):
            self._outlets[key].detach(port)
            if not self._outlets[key].taps:
                del self._outlets[key]
        self.from_ns = min((outlet.from_ns for outlet in self._outlets.values()), default=NEVER)

    def begin_anew(self, since_ns: int) -> None:
        for outlet in self._outlets.values():
            outlet.begin_anew(since_ns)

    def publish(self, events: Sequence[Event], progress_ns: int) -> None:
        self._progress_ns = progress_ns
        if events:
            self.latest_ns = events[-1].end_ns
        for outlet in self._outlets.values():
            outlet.publish(events, progress_ns)
