"""The tuple buffer: puts an operator's inputs back into order of event time."""

import heapq
from collections import deque
from operator import attrgetter
from typing import NamedTuple

from dcep.cep.events import Event
from dcep.units import NEVER

NO_PROGRESS = -NEVER


class Parcel(NamedTuple):
    """One item on the channel from a producer to an operator's input; without an event, a marker."""

    sequence: int  # counts the channel's parcels from 0
    event: Event | None
    progress_ns: int  # no later parcel holds an event of this time or earlier


class _Input:
    """A parcel's progress counts only once every parcel before it has arrived."""

    def __init__(self) -> None:
        self.progress_ns = NO_PROGRESS
        self._next = 0
        self._ahead: dict[int, int] = {}

    def note(self, sequence: int, progress_ns: int) -> None:
        if sequence != self._next:
            self._ahead[sequence] = progress_ns
            return
        self._next += 1
        while self._next in self._ahead:
            progress_ns = max(progress_ns, self._ahead.pop(self._next))
            self._next += 1
        if progress_ns > self.progress_ns:
            self.progress_ns = progress_ns


_progress_of = attrgetter("progress_ns")


class Held(NamedTuple):
    """Sorts in the order of release: by event time, then input, then sequence number."""

    end_ns: int
    side: int
    sequence: int
    event: Event
    arrived_ns: int


class TupleBuffer:
    """Releases an event when all inputs have progressed past it, or it has waited `wait_ns`."""

    def __init__(self, inputs: int, wait_ns: int, takes_late: bool = False) -> None:
        self.held: list[Held] = []  # a heap
        # No event of this time or earlier will be released from now on, late ones aside.
        self.progress_ns = NO_PROGRESS
        self._inputs = [_Input() for _ in range(inputs)]
        self._wait_ns = wait_ns
        self._takes_late = takes_late
        self._waits: deque[Held] = deque()  # in order of arrival
        self._released_ns = NO_PROGRESS

    def admit(self, side: int, parcel: Parcel, now_ns: int) -> bool:
        """False if the parcel's event is refused as late: older than one that was released."""
        sequence, event, progress_ns = parcel
        self._inputs[side].note(sequence, progress_ns)
        for input in self._inputs:  # the slowest sets the pace
            if input.progress_ns <= self.progress_ns:
                break
        else:
            self.progress_ns = min(map(_progress_of, self._inputs))
        if event is None:
            return True
        late = event.end_ns < self._released_ns
        if late and not self._takes_late:
            return False
        held = Held(event.end_ns, side, sequence, event, now_ns)
        heapq.heappush(self.held, held)
        if self._wait_ns < NEVER and not late:
            self._waits.append(held)
        return True

    def release(self, now_ns: int) -> list[Held]:
        """Those that are due; one whose wait is over takes all older ones along."""
        due_ns, waits, held = self.progress_ns, self._waits, self.held
        while waits and waits[0].arrived_ns + self._wait_ns <= now_ns:
            due_ns = max(due_ns, waits.popleft().end_ns)
        released = []
        while held and held[0].end_ns <= due_ns:
            released.append(heapq.heappop(held))
        if released and released[-1].end_ns >= self._released_ns:
            self._released_ns = released[-1].end_ns
            if self._released_ns - 1 > self.progress_ns:
                self.progress_ns = self._released_ns - 1
            # Forget the waits of events that have left, lest they cut short a simultaneous one's.
            while waits and waits[0].end_ns <= self._released_ns:
                waits.popleft()
        return released

    def drop(self, victim: Held) -> None:
        self.held.remove(victim)
        heapq.heapify(self.held)
        if victim in self._waits:
            self._waits.remove(victim)

    @property
    def deadline_ns(self) -> int:
        """When `release` is next due if nothing more arrives."""
        return self._waits[0].arrived_ns + self._wait_ns if self._waits else NEVER
