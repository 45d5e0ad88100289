"""The tuple buffer: puts an operator's inputs back into order of event time."""

import heapq
from collections import deque
from collections.abc import Iterator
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

    def note(self, parcel: Parcel) -> None:
        self._ahead[parcel.sequence] = parcel.progress_ns
        while self._next in self._ahead:
            self.progress_ns = max(self.progress_ns, self._ahead.pop(self._next))
            self._next += 1


class TupleBuffer:
    """Releases an event when all inputs have progressed past it, or it has waited `wait_ns`.

    Simultaneous events leave in the order of their inputs, then of their sequence numbers.
    """

    def __init__(self, inputs: int, wait_ns: int) -> None:
        self._inputs = [_Input() for _ in range(inputs)]
        self._wait_ns = wait_ns
        self._held: list[tuple[int, int, int, Event]] = []
        self._deadlines: deque[tuple[int, int]] = deque()  # (when, event time), in order of arrival
        self._released_ns = NO_PROGRESS
        self._promised_ns = NO_PROGRESS  # the progress of the slowest input

    def admit(self, side: int, parcel: Parcel, now_ns: int) -> bool:
        """False if the parcel's event is late: older than one that was released."""
        self._inputs[side].note(parcel)
        self._promised_ns = min([input.progress_ns for input in self._inputs])
        event = parcel.event
        if event is None:
            return True
        if event.end_ns < self._released_ns:
            return False
        heapq.heappush(self._held, (event.end_ns, side, parcel.sequence, event))
        if self._wait_ns < NEVER:
            self._deadlines.append((now_ns + self._wait_ns, event.end_ns))
        return True

    def release(self, now_ns: int) -> list[tuple[int, Event]]:
        """The (side, event) pairs that are due; one whose wait is over takes all older ones along."""
        due_ns = self._promised_ns
        while self._deadlines and self._deadlines[0][0] <= now_ns:
            due_ns = max(due_ns, self._deadlines.popleft()[1])
        released = []
        while self._held and self._held[0][0] <= due_ns:
            self._released_ns, side, _, event = heapq.heappop(self._held)
            released.append((side, event))
        # Forget the deadlines of events that have left, lest they cut short a simultaneous one's wait.
        while released and self._deadlines and self._deadlines[0][1] <= self._released_ns:
            self._deadlines.popleft()
        return released

    @property
    def deadline_ns(self) -> int:
        """When `release` is next due if nothing more arrives."""
        return self._deadlines[0][0] if self._deadlines else NEVER

    @property
    def progress_ns(self) -> int:
        """No event of this time or earlier will be released from now on."""
        return max(self._promised_ns, self._released_ns - 1)

    def held(self) -> Iterator[Event]:
        return (entry[3] for entry in sorted(self._held))
