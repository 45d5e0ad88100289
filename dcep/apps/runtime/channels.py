"""The sending ends of channels: they number a producer's events, and tell of its progress."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from dcep.apps.runtime.deployment import Deployment
from dcep.apps.runtime.messages import SINK, Delivery, Lane, Port, QuerySpec, Replica, Tap
from dcep.cep.buffer import NO_PROGRESS, StreamElement
from dcep.cep.events import Event
from dcep.core.units import NEVER
from dcep.net.node import Node

Send = Callable[[Delivery], None]


class Position(NamedTuple):
    """How far a channel has come, so that it can go on from or to another node."""

    sequence: int = 0
    latest: tuple[int, int] = (NO_PROGRESS, 0)
    lane: Lane = ()

    def beside(self) -> "Position":
        """For a second instance of the producer, while the first goes on."""
        return Position(0, self.latest, (*self.lane, self.sequence))


class OutputChannel:
    """To ports on one node. Progress rides on events; the rest goes in watermarks, one per interval."""

    def __init__(
        self, node: Node, deployment: Deployment, send: Send, local: bool, urgent_ns: int = NEVER
    ) -> None:
        """Progress that first reaches `urgent_ns` is told at once, as the end is."""
        self._urgent_ns = urgent_ns
        self._local = local
        self._wanted_ns = NO_PROGRESS, NEVER  # the progress from and until which watermarks are
        self.taps: tuple[Tap, ...] = ()
        self.from_ns = NEVER
        self._clock = node.clock
        self._send = send
        self._awaits_progress = deployment.awaits_progress
        self._numbers_watermarks = not deployment.parts.transport.replaces
        self._interval_ns = self._watermark_ns = 0 if local else deployment.watermark_ns
        self._watched = deployment.failure_ns < NEVER  # by its sink
        self._heartbeat_ns = 0 if local else deployment.heartbeat_ns
        self._starts_ns: dict[Port, int] = {}
        self._awaited = False
        self._sequence = 0
        self._progress_ns = self._told_ns = NO_PROGRESS
        self._quiet_until_ns = 0
        self._timer_set = False
        self._replica: Replica | None = None
        self._overlaps = deployment.parts.migration.overlaps
        self._lane: Lane | None = None
        self._ranks = False
        self._latest = (NO_PROGRESS, 0)  # the time and rank of its last event

    def attach(
        self, ports: Sequence[Port], spec: QuerySpec, replica: Replica | None, position: Position
    ) -> None:
        self._replica = replica
        self._ranks = replica is not None or spec.mode is not None or spec.adapts or self._watched
        self._lane = position.lane if self.has_lanes(spec) and replica is None else None
        self._latest = max(self._latest, position.latest)
        self._starts_ns |= dict.fromkeys(ports, spec.from_ns)
        self._set_taps((*self.taps, *(Tap(port, self._sequence - position.sequence) for port in ports)))
        self._told_ns = self.from_ns - 1  # the newcomers have heard nothing, and need not before then

    def has_lanes(self, spec: QuerySpec) -> bool:
        return self._overlaps and spec.adapts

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
        feeds_operator = any(tap.port.operator != SINK for tap in taps)
        self._awaited = bool(taps) and self._awaits_progress(feeds_operator)
        self._interval_ns = self._watermark_ns if feeds_operator else self._heartbeat_ns

    def publish(self, events: Sequence[Event], progress_ns: int) -> None:
        """`events` are in order of event time; no later one will be of `progress_ns` or earlier."""
        self._progress_ns = progress_ns
        for index, event in enumerate(events, 1) if events else ():
            if event.start_ns >= self.from_ns:
                last = index == len(events)
                self._post(event, progress_ns if last else min(progress_ns, events[index].end_ns - 1))
        if self._awaited and self._progress_ns > self._told_ns:
            self._mark()

    def _post(self, event: Event | None, progress_ns: int) -> None:
        rank = 0
        if self._ranks and event:
            rank = self._latest[1] + 1 if event.end_ns == self._latest[0] else 0
            self._latest = event.end_ns, rank
        element = StreamElement(
            self._sequence, event, progress_ns, rank, event is not None or self._numbers_watermarks
        )
        self._sequence += element.numbered
        self._told_ns = progress_ns
        self._quiet_until_ns = self._clock.now + self._interval_ns
        self._send(Delivery(self.taps, element, self._awaited, self._replica, self._lane))

    def ask(self, due_ns: int, lease_ns: int) -> None:
        """From now on, watermarks are wanted only from the one progress to the other, and at the end."""
        if not self._local:
            self._urgent_ns, self._wanted_ns = due_ns, (due_ns, lease_ns)

    def _mark(self) -> None:
        progress_ns, (from_ns, until_ns) = self._progress_ns, self._wanted_ns
        if (
            progress_ns <= self._told_ns
            or progress_ns < from_ns
            or until_ns <= self._told_ns < progress_ns < NEVER
        ):
            return
        wait_ns = self._quiet_until_ns - self._clock.now
        if wait_ns <= 0 or self._progress_ns == NEVER or self._told_ns < self._urgent_ns <= self._progress_ns:
            self._post(None, self._progress_ns)
        elif not self._timer_set:
            self._timer_set = True
            wait = self._clock.after if self._interval_ns == self._watermark_ns else self._clock.daemon
            wait(wait_ns, self._wake)

    def _wake(self) -> None:
        self._timer_set = False
        if self._awaited:
            self._mark()


class Outputs:
    """Those of one producer. Queries that share have one to each node between them."""

    def __init__(self, open_to: Callable[[int], OutputChannel]) -> None:
        self.from_ns = NEVER  # the earliest event that anyone wants
        self.latest_ns = NO_PROGRESS  # of the events that have gone
        self._open_to = open_to
        self._channels: dict[tuple[int, Port | None], OutputChannel] = {}
        self._keys: dict[Port, list[tuple[int, Port | None]]] = {}  # a port is on each replica's host
        self._specs: dict[Port, QuerySpec] = {}
        self.progress_ns = NO_PROGRESS
        self._asked: tuple[int, int] | None = None

    def ask(self, due_ns: int, lease_ns: int) -> None:
        self._asked = due_ns, lease_ns
        for channel in self._channels.values():
            channel.ask(due_ns, lease_ns)

    def spec(self, port: Port) -> QuerySpec:
        return self._specs[port]

    def ports(self) -> list[Port]:
        return list(self._keys)

    def attach(
        self,
        node: int,
        ports: Sequence[Port],
        spec: QuerySpec,
        replica: Replica | None = None,
        backlog: Sequence[Event] = (),
        position: Position = Position(),  # noqa: B008
        outlet: OutputChannel | None = None,
    ) -> None:
        """An exchange brings its own channel, and its first host stands for all."""
        channel = outlet or self._open_to(node)
        key = node, None if spec.shares and not (backlog or outlet or channel.has_lanes(spec)) else ports[0]
        channel = self._channels.setdefault(key, channel)
        for port in ports:
            self._keys.setdefault(port, []).append(key)
            self._specs[port] = spec
        self.from_ns = min(self.from_ns, spec.from_ns)
        channel.attach(ports, spec, replica, position)
        if self._asked:
            channel.ask(*self._asked)
        channel.publish(backlog, self.progress_ns)

    def position(self, port: Port) -> Position:
        (key,) = self._keys[port]
        return self._channels[key].position(port)

    def redirect(self, port: Port, node: int) -> None:
        if port in self._keys:
            position = self.position(port)
            self.detach(port)
            self.attach(node, [port], self._specs[port], position=position)

    def detach(self, port: Port) -> None:
        for key in self._keys.pop(port, ()):
            self._channels[key].detach(port)
            if not self._channels[key].taps:
                del self._channels[key]
        self.from_ns = min((channel.from_ns for channel in self._channels.values()), default=NEVER)

    def begin_anew(self, since_ns: int) -> None:
        for channel in self._channels.values():
            channel.begin_anew(since_ns)

    def publish(self, events: Sequence[Event], progress_ns: int) -> None:
        self.progress_ns = progress_ns
        if events:
            self.latest_ns = events[-1].end_ns
        for channel in self._channels.values():
            channel.publish(events, progress_ns)
