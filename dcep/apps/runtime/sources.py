"""A sensor's stream."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter

from dcep.apps.runtime.channels import OutputChannel, Outputs
from dcep.apps.runtime.deployment import Deployment
from dcep.apps.runtime.messages import Port, QuerySpec
from dcep.cep.events import DiscardCause, Event
from dcep.core.readings import Reading
from dcep.core.units import NEVER
from dcep.net.node import Node
from dcep.scenario.producers import Span

_time_of = attrgetter("time_ns")


class Source:
    def __init__(self, node: Node, outputs: Outputs, deployment: Deployment) -> None:
        self._node = node
        self._deployment = deployment
        self.tick_ns = deployment.watermark_ns if deployment.sends_watermarks else NEVER
        self._keeps = deployment.keeps_readings or deployment.history_ns > 0 or deployment.failure_ns < NEVER
        self._kept: list[Reading] = []
        self._unsent: dict[int, Event] = {}  # of those, by id; a late subscription may still ask for them
        self.outputs = outputs
        self._reads = False  # whether its clock is its progress

    def feed(
        self, consumer: int, ports: Sequence[Port], spec: QuerySpec, outlet: OutputChannel | None = None
    ) -> None:
        """A subscription that comes late, or a query that is placed anew, gets the readings it missed."""
        deployment, from_ns = self._deployment, spec.from_ns
        if not spec.generation:
            from_ns = max(from_ns, self._node.clock.now - deployment.history_ns + 1)
        backlog = list(map(Event.of_reading, self._kept[bisect_left(self._kept, from_ns, key=_time_of) :]))
        for event in backlog:
            self._unsent.pop(event.id, None)
        self.outputs.attach(consumer, ports, spec, backlog=backlog, outlet=outlet)

    def forget(self) -> None:
        self._kept.clear()

    def close(self) -> None:
        for event in self._unsent.values():
            self._discard(event, DiscardCause.NOT_SUBSCRIBED)

    def run(
        self, readings: Sequence[Reading], start_ns: int, end_ns: int, present: Sequence[Span] = ((0, NEVER),)
    ) -> Iterator[int]:
        """A process that reads from `start_ns` to `end_ns`. While it is silent, its clock is its progress.

        A producer that leaves has no word of farewell.
        """
        first, clock = 0, self._node.clock
        for came_ns, left_ns in (span for span in present if span[0] <= end_ns and start_ns < span[1]):
            yield max(start_ns, came_ns) - clock.now
            self._reads, last = True, bisect_left(readings, left_ns, key=_time_of)
            for time_ns, simultaneous in groupby(readings[first:last], key=_time_of):
                if clock.now + self.tick_ns < time_ns:
                    yield from self._tick_until(time_ns)
                yield time_ns - clock.now
                self.publish(list(map(Event.of_reading, simultaneous)), time_ns)
            first = last
            yield from self._tick_until(min(end_ns, left_ns))
            yield min(end_ns, left_ns) - clock.now
            self._reads = False
            if end_ns < left_ns:
                self.end()

    def tell(self) -> None:
        """Of its progress, ahead of its next tick. It waits for the readings of this instant."""
        self._node.clock.after(1, self._tell)

    def _tell(self) -> None:
        if self._reads and self._node.clock.now > self.outputs.progress_ns:
            self.publish([], self._node.clock.now - 1)

    def end(self) -> None:
        self._node.when_up(self.publish, [], NEVER)

    def _tick_until(self, time_ns: int) -> Iterator[int]:
        clock = self._node.clock
        while clock.now + self.tick_ns < time_ns:
            yield self.tick_ns
            self.publish([], clock.now)

    def publish(self, events: list[Event], progress_ns: int) -> None:
        if self._node.down:
            for event in events:
                self._discard(event, DiscardCause.SOURCE_DOWN)
            return
        self.outputs.publish(events, progress_ns)
        for event in events:
            if self._keeps and event.reading:
                self._kept.append(event.reading)
            if event.end_ns < self.outputs.from_ns:
                if self._deployment.history_ns:
                    self._unsent[event.id] = event
                else:
                    self._discard(event, DiscardCause.NOT_SUBSCRIBED)

    def _discard(self, event: Event, cause: DiscardCause) -> None:
        self._node.log.row("discards", event.end_ns, self._node.id, None, None, event.id, cause)
