"""`A[filter]{n}`"""

from collections import deque
from collections.abc import Iterator

from dcep.cep.events import DiscardCause, Event
from dcep.cep.matchers.base import Matcher
from dcep.cep.patterns import Atom
from dcep.cep.policies import Match


class Block(Matcher):
    def prepare(self) -> None:
        assert isinstance(self.operator.action, Atom)
        self._condition, self._count = self.operator.action.condition, self.operator.action.count
        self._waiting: deque[Event] = deque()
        self._next_sequence = 0

    def feed(self, side: int, event: Event) -> list[Match]:
        reading, waiting = event.reading, self._waiting
        assert reading
        passes = self._condition is None or self._condition.holds(reading.attributes)
        if waiting:
            self.expire(event.end_ns)
            while waiting and (not passes or reading.sequence != self._next_sequence):
                self.discard(waiting.popleft(), DiscardCause.BLOCK_BROKEN)
        if not passes:
            self.discard(event, DiscardCause.FILTERED)
            return []
        if self._count == 1:
            return [(event,)]
        self._next_sequence = reading.sequence + 1
        waiting.append(event)
        if len(waiting) < self._count:
            return []
        block = tuple(waiting)
        waiting.clear()
        return [block]

    def expire(self, time_ns: int) -> None:
        while self._waiting and time_ns - self._waiting[0].start_ns > self.window_ns:
            self.discard(self._waiting.popleft(), DiscardCause.EXPIRED)

    def partial(self) -> Iterator[tuple[int, Event]]:
        return ((0, event) for event in self._waiting)

    def partial_count(self) -> int:
        return len(self._waiting)
