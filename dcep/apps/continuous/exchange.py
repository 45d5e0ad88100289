"""Exchanges: inputs that have many senders, or whose groups run on several hosts.

An event goes straight to the host of its group. Watermarks from each sender to each host would be too many,
so senders tell one node, the tracker, of their progress and of how many events they have sent where. It
tells each host of the slowest one's progress, which counts there once those events have come.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from dcep.apps.continuous.outlets import Branch, Outlet, OwnOutlet, Post, idle_ns
from dcep.apps.runtime.channels import OutputChannel
from dcep.apps.runtime.messages import SINK, Counts, Delivery, Exchange, Port, Tally, Tap, Watermark
from dcep.apps.runtime.messenger import Agent, Messenger
from dcep.cep.buffer import NO_PROGRESS, Channel, StreamElement
from dcep.cep.events import DiscardCause
from dcep.core.units import NEVER
from dcep.net.scheduler import Timer
from dcep.net.transport.base import Seen

USUAL_LAG = 2  # marker intervals: progress that is no older than this has held nothing up


class Tracker(Agent):
    """It waits for a sender that it has never heard, or that falls silent, until its patience ends."""

    def __init__(
        self, messenger: Messenger, exchange: Exchange, post: Post, live: Callable[[], bool]
    ) -> None:
        super().__init__(messenger)
        self._exchange, self._post, self._is_live = exchange, post, live
        self._clock = clock = self._node.clock
        self._patience_ns = _patience_ns(messenger, exchange)
        self._idle_ns = idle_ns(self._deployment, exchange)
        self._given_up: set[int] = set()  # of senders that give signs of life
        self._progress_ns = self._told_ns = NO_PROGRESS
        self._of: dict[int, int] = {}  # by sender: its progress
        self._heard_ns: dict[int, int] = {}
        self._slowest: list[tuple[int, int]] = []  # a heap of those, with outdated entries
        self._listening_ns = clock.now  # since when
        self._unheard_ns = NO_PROGRESS  # the progress that it grants to those whom it has never heard
        self._counts: defaultdict[int, dict[int, int]] = defaultdict(dict)  # by host and sender
        self._untold: defaultdict[int, dict[int, int]] = defaultdict(dict)
        self._sequences = dict.fromkeys(exchange.hosts, 0)
        self._timer: Timer | None = None
        # For the log alone: the producers of whom it may not have heard, and whom it awaits since when.
        self._unheard = list(self._deployment.roles.producers.get(exchange.stream or "", ()))
        self._awaited, self._awaited_ns = self._unheard[-1] if self._unheard else None, clock.now
        self._wait(max(0, exchange.spec.from_ns - clock.now))

    def _wait(self, more_ns: int = 0) -> None:
        if self._patience_ns < NEVER or self._exchange.hosts != (self._node.id,):
            self._timer = self._clock.after(more_ns + self._deployment.watermark_ns, self._tick)

    def _listen(self) -> None:
        self._listening_ns = self._clock.now
        self._wait()

    def hear(self, sender: int, progress_ns: int, counts: Counts) -> None:
        for host, count in counts:
            if count > self._counts[host].get(sender, 0):
                self._counts[host][sender] = self._untold[host][sender] = count
        self._heard_ns[sender] = self._clock.now
        if progress_ns > (known_ns := self._of.get(sender, NO_PROGRESS)) or sender in self._given_up:
            self._given_up.discard(sender)
            self._of[sender] = max(progress_ns, known_ns)
            heapq.heappush(self._slowest, (self._of[sender], sender))
            self._advance()

    def _tick(self) -> None:
        if not self._is_live() or self._progress_ns == NEVER:
            return
        if self._node.down:  # perhaps for ever, so it sets no timer
            self._node.when_up(self._listen)
            return
        now = self._clock.now
        self._wait()
        if (since_ns := now - self._patience_ns) >= self._listening_ns:
            self._unheard_ns = NEVER if since_ns >= self._deployment.readings_end_ns else since_ns
            while (slowest := self._first()) and max(
                slowest[0], self._heard_ns[slowest[1]] + self._idle_ns
            ) <= since_ns:
                heapq.heappop(self._slowest)
                if self._idle_ns:
                    self._given_up.add(slowest[1])
                port = self._exchange.ports[0]
                operator = None if port.operator == SINK else port.operator
                self._node.log.row("silences", now, port.query, operator, self._node.id, *slowest[::-1])
        self._advance()
        self._tell(self._exchange.hosts)

    def _first(self) -> tuple[int, int] | None:
        heap = self._slowest
        while heap and heap[0][0] < self._of[heap[0][1]]:
            heapq.heappop(heap)
        return heap[0] if heap else None

    def _advance(self) -> None:
        first = self._first()
        progress_ns = first[0] if first else self._unheard_ns
        awaited = first[1] if first else self._awaited
        if len(self._of) < self._exchange.senders and self._unheard_ns <= progress_ns:
            progress_ns = self._unheard_ns
            while self._unheard and (awaited := self._unheard[-1]) in self._of:
                self._unheard.pop()
        if self._awaited is not None and (progress_ns > self._progress_ns or awaited != self._awaited):
            self.log_holdup(self._clock.now)
            self._awaited, self._awaited_ns = awaited, self._clock.now
        if progress_ns <= self._progress_ns or not self._is_live():
            return
        self._progress_ns = progress_ns
        if self._node.id in self._sequences:
            self._tell_host(self._node.id)
        if progress_ns == NEVER:
            self._tell(self._exchange.hosts)
            if self._timer:
                self._clock.stop_awaiting(self._timer)

    def log_holdup(self, end_ns: int | None) -> None:
        """Of the producer that it has been waiting for, if that has kept operators waiting."""
        now, progress_ns = self._clock.now, max(self._progress_ns, self._exchange.spec.from_ns - 1)
        # The progress of what is pulled stands still until it is asked for.
        late = now - progress_ns > USUAL_LAG * self._deployment.watermark_ns and not self._exchange.pull
        if late and self._awaited is not None and end_ns != self._awaited_ns and self._is_live():
            for operator in sorted({port.operator for port in self._exchange.ports} - {SINK}):
                what = self._exchange.spec.query, operator, self._node.id, self._awaited, progress_ns
                self._node.log.row("holdups", self._awaited_ns, end_ns, *what)

    def _tell(self, hosts: Sequence[int]) -> None:
        if self._told_ns < self._progress_ns:
            self._told_ns = self._progress_ns
            for host in hosts:
                if host != self._node.id:
                    self._tell_host(host)

    def _tell_host(self, host: int) -> None:
        counts = tuple(self._untold.pop(host, {}).items())
        element = StreamElement(self._sequences[host], None, self._progress_ns, numbered=bool(counts))
        self._sequences[host] += element.numbered
        self._post(host, Watermark(self._exchange, element, counts))


@dataclass(eq=False)
class _Promise:
    """A watermark that waits for the events that it counts."""

    element: StreamElement
    missing: int = 0  # of its senders
    timer: Timer | None = None


class Inlet(Agent):
    """A host's end. It makes one channel for each port."""

    def __init__(self, messenger: Messenger, exchange: Exchange, deliver: Callable[[Delivery], None]) -> None:
        super().__init__(messenger)
        self._deliver = deliver
        self._patience_ns = _patience_ns(messenger, exchange)
        # An event that one trigger has passed over may be pulled for the next, so far behind the progress.
        self._backfill_ns = exchange.pull.before_ns if exchange.pull and exchange.pull.is_tested else 0
        self._sequences = dict.fromkeys(exchange.ports, 0)
        self._seen: defaultdict[int, Seen] = defaultdict(Seen)  # by sender
        self._waiting: dict[int, list[tuple[int, _Promise]]] = {}  # by sender, each with a count
        self._watermarks = Channel()

    def take(self, sender: int, ports: Sequence[Port], element: StreamElement) -> None:
        event, seen = element.event, self._seen[sender]
        for port in ports if event else ():
            assert event
            if event.end_ns + self._backfill_ns <= self._watermarks.progress_ns and self._is_impatient(port):
                # Its sender was given up. What it would have matched may have expired, so it would mislead.
                what = port.query, port.operator, event.id, DiscardCause.LATE
                self._node.log.row("discards", self._node.clock.now, self._node.id, *what)
                continue
            # Senders cannot number simultaneous events among each other, so those carry their order.
            rank = 0 if port.operator == SINK else event.order or (event.id,)
            own = StreamElement(self._sequences[port], event, NO_PROGRESS, rank)
            self._sequences[port] += 1
            self._deliver(Delivery((Tap(port, 0),), own, False))
        seen.add(element.sequence)
        for count, promise in self._waiting.pop(sender, ()):
            if count > seen.below:
                self._waiting.setdefault(sender, []).append((count, promise))
            elif promise.missing:
                promise.missing -= 1
                if not promise.missing:
                    self._keep(promise)

    def _is_impatient(self, port: Port) -> bool:
        return self._patience_ns < NEVER and port.operator != SINK

    def hear(self, watermark: Watermark) -> None:
        promise = _Promise(watermark.element)
        for sender, count in watermark.counts:
            if count > self._seen[sender].below:
                promise.missing += 1
                self._waiting.setdefault(sender, []).append((count, promise))
        if not promise.missing:
            self._keep(promise)
        elif self._patience_ns < NEVER:  # the sender may have left with its last events
            self._wait_for(promise)

    def _wait_for(self, promise: _Promise) -> None:
        promise.timer = self._node.clock.after(self._patience_ns, self._lose_patience, promise)

    def _lose_patience(self, promise: _Promise) -> None:
        if promise.missing and self._node.down:
            self._node.when_up(self._wait_for, promise)
        elif promise.missing:
            promise.missing = 0
            self._keep(promise)

    def _keep(self, promise: _Promise) -> None:
        if promise.timer:
            self._node.clock.stop_awaiting(promise.timer)
        before_ns = self._watermarks.progress_ns
        self._watermarks.note(promise.element)
        if (progress_ns := self._watermarks.progress_ns) > before_ns:
            for port, sequence in self._sequences.items():
                element = StreamElement(sequence, None, progress_ns, numbered=False)
                self._deliver(Delivery((Tap(port, 0),), element, True))


def _patience_ns(messenger: Messenger, exchange: Exchange) -> int:
    """Only producers come and go. Those that feed a sink tell of their progress less often."""
    deployment = messenger.deployment
    if exchange.stream not in deployment.roles.producers:
        return NEVER
    slower_ns = deployment.heartbeat_ns if exchange.ports[0].operator == SINK else 0
    return min(NEVER, deployment.patience_ns + slower_ns)


class Exchanges(Agent):
    """The ends and trackers that one node has."""

    def __init__(
        self, messenger: Messenger, deliver: Callable[[Delivery], None], live: Callable[[Exchange], bool]
    ) -> None:
        super().__init__(messenger)
        self._deliver, self._is_live = deliver, live
        self._outlets: dict[Exchange, Outlet] = {}
        self._inlets: dict[Exchange, Inlet] = {}
        self._trackers: dict[Exchange, Tracker] = {}
        messenger.on(Tally, self._receive)
        messenger.on(Watermark, self._receive)

    def outlet(self, exchange: Exchange) -> OutputChannel:
        """For a source, or for one of the operators here that send into it."""
        if exchange.leaves and not exchange.stream:
            return OwnOutlet(self._messenger, exchange, self._deliver)
        if exchange.leaves or len(exchange.ports) == 1:
            return Outlet(self._messenger, exchange, self._post)
        if exchange not in self._outlets:
            self._outlets[exchange] = Outlet(self._messenger, exchange, self._post)
            self._outlets[exchange].add_branches()
        return Branch(self._messenger, self._outlets[exchange])

    def tracker(self, exchange: Exchange) -> Tracker:
        if exchange not in self._trackers:
            live = partial(self._is_live, exchange)
            self._trackers[exchange] = Tracker(self._messenger, exchange, self._post, live)
        return self._trackers[exchange]

    def close(self) -> None:
        for tracker in self._trackers.values():
            tracker.log_holdup(None)

    def _inlet(self, exchange: Exchange) -> Inlet:
        if exchange not in self._inlets:
            self._inlets[exchange] = Inlet(self._messenger, exchange, self._deliver)
        return self._inlets[exchange]

    def _post(self, to: int, message: Tally | Watermark) -> None:
        if to == self._node.id:
            self._receive(message, to)
        else:
            self._messenger.send(to, message)

    def _receive(self, message: Tally | Watermark, sender: int) -> None:
        if isinstance(message, Watermark):
            self._inlet(message.exchange).hear(message)
            return
        exchange, ports, element, counts = message
        if ports:
            self._inlet(exchange).take(sender, ports, element)
        if counts is not None:
            self.tracker(exchange).hear(sender, element.progress_ns, counts)
