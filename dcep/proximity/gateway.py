"""Turns the events that a node is delivered into a stream of readings, for queries."""

import heapq
from collections.abc import Callable

from dcep.cep.events import Event, Reading
from dcep.middleware.hosting.source import Source
from dcep.middleware.medium import Medium


class Gateway:
    """A reading's time is when its event was raised. It is held until `wait_ns` later, to be put in order."""

    def __init__(self, medium: Medium, source: Source, wait_ns: int, note: Callable[[Reading], None]) -> None:
        self._medium = medium
        self._source = source
        self._wait_ns = wait_ns
        self._note = note  # is shown each reading, as it is numbered
        self._held: list[Reading] = []  # a heap
        self._sequence = 0

    def open(self, start_ns: int, end_ns: int) -> None:
        self._medium.after(start_ns + self._wait_ns, self._tick, end_ns + self._wait_ns)

    def take(self, reading: Reading) -> bool:
        """False if it comes too late."""
        left_ns = reading.time_ns + self._wait_ns - self._medium.now
        if left_ns > 0:
            heapq.heappush(self._held, reading)
            self._medium.after(left_ns, self._release)
        return left_ns > 0

    def _tick(self, end_ns: int) -> None:
        self._release()
        if self._medium.now < end_ns:
            self._medium.after(min(self._source.tick_ns, end_ns - self._medium.now), self._tick, end_ns)
        else:
            self._source.end()

    def _release(self) -> None:
        progress_ns, events = self._medium.now - self._wait_ns, []
        while self._held and self._held[0].time_ns <= progress_ns:
            reading = heapq.heappop(self._held)._replace(sequence=self._sequence)
            self._sequence += 1
            self._note(reading)
            events.append(Event.of_reading(reading))
        self._source.publish(events, progress_ns)
