"""The tuple buffer: puts an operator's inputs back into order of event time."""

import heapq
from collections import deque
from operator import attrgetter
from typing import Any, NamedTuple

from dcep.cep.events import Event
from dcep.core.ids import Ids
from dcep.core.units import NEVER

NO_PROGRESS = -NEVER

Identity = tuple[int, int, Ids]


class StreamElement(NamedTuple):
    """One item on the channel from a producer to an operator's input; without an event, a watermark."""

    sequence: int  # counts the channel's elements from 0
    event: Event | None
    progress_ns: int  # no later element holds an event of this time or earlier
    rank: Any = 0  # among the producer's simultaneous events; kept only where producers must be compared
    numbered: bool = True  # or else a watermark that may be lost: it has the next element's sequence number

    @property
    def time_ns(self) -> int:
        return self.event.end_ns if self.event else self.progress_ns

    def identity(self) -> Identity:
        """Equal for the same event from another replica."""
        assert self.event
        return self.event.end_ns, self.rank, self.event.readings()


class Sightings(set[Identity]):
    """The events that have come from any of an input's producers."""

    def is_new(self, element: StreamElement) -> bool:
        known = len(self)
        self.add(element.identity())
        return len(self) > known


class Channel:
    """An element's progress counts only once every element before it has arrived."""

    def __init__(self) -> None:
        self.progress_ns = NO_PROGRESS
        self.next = 0  # the first sequence number that is missing
        self._ahead: set[int] = set()
        self._promised: dict[int, int] = {}  # progress, by the number of elements that it waits for

    def note(self, element: StreamElement) -> None:
        sequence, _, progress_ns, _, numbered = element
        if sequence > self.next:
            if numbered:
                self._ahead.add(sequence)
            needed = sequence + numbered
            self._promised[needed] = max(progress_ns, self._promised.get(needed, NO_PROGRESS))
            return
        if numbered:
            self.next += 1
            while self._promised:
                progress_ns = max(progress_ns, self._promised.pop(self.next, NO_PROGRESS))
                if self.next not in self._ahead:
                    break
                self._ahead.remove(self.next)
                self.next += 1
        if progress_ns > self.progress_ns:
            self.progress_ns = progress_ns


class OrderedChannel(Channel):
    """Its events, too, count only once every element before them has arrived."""

    def __init__(self, progress_ns: int = NO_PROGRESS) -> None:
        super().__init__()
        self.progress_ns = progress_ns
        self._events: dict[int, Event | None] = {}

    def take(self, element: StreamElement) -> list[Event]:
        """The events that no longer wait."""
        first = self.next
        if element.numbered:
            self._events[element.sequence] = element.event
        self.note(element)
        return [event for sequence in range(first, self.next) if (event := self._events.pop(sequence))]

    def lose_events(self) -> list[Event]:
        """Gives those that were waiting."""
        lost, self._events = self._events, dict.fromkeys(self._events)
        return list(filter(None, lost.values()))


_progress_of = attrgetter("progress_ns")


class Held(NamedTuple):
    """Sorts in the order of release: by event time, then input, then rank and sequence number."""

    end_ns: int
    side: int
    rank: Any
    sequence: int
    event: Event
    arrived_ns: int


class TupleBuffer:
    """Releases an event when all inputs have progressed past it, or it has waited `wait_ns`."""

    def __init__(self, inputs: int, wait_ns: int, takes_late: bool = False) -> None:
        self.held: list[Held] = []  # a heap
        # No event of this time or earlier will be released from now on, late ones aside.
        self.progress_ns = NO_PROGRESS
        self._inputs = [Channel() for _ in range(inputs)]
        self._wait_ns = wait_ns
        self._takes_late = takes_late
        self._waits: deque[Held] = deque()  # in order of arrival
        self._released_ns = NO_PROGRESS

    def admit(self, side: int, element: StreamElement, now_ns: int) -> bool:
        """False if the element's event is refused as late: older than one that was released."""
        sequence, event, _, rank, _ = element
        self._inputs[side].note(element)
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
        held = Held(event.end_ns, side, rank, sequence, event, now_ns)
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

    def awaits(self, side: int, element: StreamElement) -> bool:
        """Whether that is the next element of an input that holds the others back."""
        input = self._inputs[side]
        return element.sequence <= input.next and input.progress_ns == min(map(_progress_of, self._inputs))

    def laggards(self) -> list[tuple[int, int]]:
        """The inputs that hold its oldest event back, each with its progress."""
        oldest_ns = self.held[0].end_ns if self.held else NO_PROGRESS
        return [
            (side, each.progress_ns) for side, each in enumerate(self._inputs) if each.progress_ns < oldest_ns
        ]

    @property
    def released_ns(self) -> int:
        """It has released what came of this time or earlier, once `release` has been called."""
        return max(self.progress_ns, self._released_ns)

    def skip_to(self, time_ns: int) -> list[Held]:
        """Gives up the events until then."""
        skipped = [heapq.heappop(self.held) for each in list(self.held) if each.end_ns <= time_ns]
        self._waits = deque(each for each in self._waits if each.end_ns > time_ns)
        self.progress_ns = max(self.progress_ns, time_ns)
        return skipped

    def clear(self) -> None:
        self.held.clear()
        self._waits.clear()

    def drop(self, victim: Held) -> None:
        self.held.remove(victim)
        heapq.heapify(self.held)
        if victim in self._waits:
            self._waits.remove(victim)

    @property
    def deadline_ns(self) -> int:
        """When `release` is next due if nothing more arrives."""
        return self._waits[0].arrived_ns + self._wait_ns if self._waits else NEVER


class WatchedBuffer(TupleBuffer):
    """An endless one, for an operator that asks for what it lacks, and may take events out of turn."""

    def __init__(self, inputs: int, takes_late: bool) -> None:
        super().__init__(inputs, NEVER, takes_late)
        self.counts = [0] * inputs  # of what it holds, by side

    def progress_of(self, side: int) -> int:
        return self._inputs[side].progress_ns

    def admit(self, side: int, element: StreamElement, now_ns: int) -> bool:
        admitted = super().admit(side, element, now_ns)
        self.counts[side] += admitted and element.event is not None
        return admitted

    def release(self, now_ns: int) -> list[Held]:
        return self._without(super().release(now_ns))

    def skip_to(self, time_ns: int) -> list[Held]:
        return self._without(super().skip_to(time_ns))

    def clear(self) -> None:
        self._without(self.held)
        super().clear()

    def drop(self, victim: Held) -> None:
        super().drop(victim)
        self._without([victim])

    def _without(self, gone: list[Held]) -> list[Held]:
        for each in gone:
            self.counts[each.side] -= 1
        return gone

    def is_next(self, held: Held) -> bool:
        """Whether all before it on its channel have come."""
        return held.sequence < self._inputs[held.side].next

    def pop(self) -> Held:
        return self._without([heapq.heappop(self.held)])[0]
