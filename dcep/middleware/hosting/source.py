"""A sensor's stream, as a SimPy process on its node."""

from bisect import bisect_left
from collections.abc import Generator, Sequence
from itertools import groupby

import simpy

from dcep.cep.events import DiscardCause, Event, Reading
from dcep.middleware.context import Context
from dcep.middleware.hosting.outlet import Outlets
from dcep.middleware.messages import Port, Terms
from dcep.middleware.records import Discard
from dcep.units import NEVER, nanoseconds


class Source:
    def __init__(self, node: int, outlets: Outlets, context: Context) -> None:
        self._node = node
        self._context = context
        self.tick_ns = nanoseconds(context.settings.marker_interval_s) if context.marks else NEVER
        self._keeps = context.keeps_readings or context.history_ns > 0 or context.failure_ns < NEVER
        self._kept: list[Event] = []
        self._unsent: dict[int, Event] = {}  # of those, by id; a late subscription may still ask for them
        self.outlets = outlets

    def feed(self, consumer: int, ports: Sequence[Port], terms: Terms) -> None:
        """A subscription that comes late, or a query that is placed anew, gets the readings it missed."""
        context, from_ns = self._context, terms.from_ns
        if not terms.generation:
            from_ns = max(from_ns, context.medium.now - context.history_ns + 1)
        backlog = self._kept[bisect_left(self._kept, from_ns, key=lambda event: event.end_ns) :]
        for event in backlog:
            self._unsent.pop(event.id, None)
        self.outlets.attach(consumer, ports, terms, backlog=backlog)

    def forget(self) -> None:
        self._kept.clear()

    def close(self) -> None:
        for event in self._unsent.values():
            self._discard(event, DiscardCause.NOT_SUBSCRIBED)

    def run(
        self, readings: Sequence[Reading], start_ns: int, end_ns: int
    ) -> Generator[simpy.Event, None, None]:
        """Reads from `start_ns` to `end_ns`. While it is silent, its clock is its progress."""
        medium = self._context.medium
        yield medium.env.timeout(start_ns)
        for time_ns, simultaneous in groupby(readings, key=lambda reading: reading.time_ns):
            yield from self._idle_until(time_ns)
            self.publish([Event.of_reading(reading) for reading in simultaneous], time_ns)
        yield from self._idle_until(end_ns)
        self.end()

    def end(self) -> None:
        self._context.power.when_up(self._node, self.publish, [], NEVER)

    def _idle_until(self, time_ns: int) -> Generator[simpy.Event, None, None]:
        medium = self._context.medium
        while medium.now + self.tick_ns < time_ns:
            yield medium.env.timeout(self.tick_ns)
            self.publish([], medium.now)
        yield medium.env.timeout(time_ns - medium.now)

    def publish(self, events: list[Event], progress_ns: int) -> None:
        if self._node in self._context.power.down:
            for event in events:
                self._discard(event, DiscardCause.SOURCE_DOWN)
            return
        self.outlets.publish(events, progress_ns)
        if self._keeps:
            self._kept += events
        for event in events:
            if event.end_ns < self.outlets.from_ns:
                if self._context.history_ns:
                    self._unsent[event.id] = event
                else:
                    self._discard(event, DiscardCause.NOT_SUBSCRIBED)

    def _discard(self, event: Event, cause: DiscardCause) -> None:
        self._context.log.record(Discard(event.end_ns, self._node, None, None, event.id, cause))
