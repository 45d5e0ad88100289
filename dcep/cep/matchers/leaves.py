"""The matchers that read a stream: blocks and aggregates."""

from collections import deque
from collections.abc import Iterator
from decimal import Decimal

from dcep.cep.conditions import COMPARATORS, DECIMALS, decimal
from dcep.cep.events import DiscardCause, Event
from dcep.cep.matchers.base import Matcher
from dcep.cep.patterns import Atom
from dcep.cep.policies import Match
from dcep.core.units import NEVER


class Block(Matcher):
    """`A[filter]{n}`"""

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


class Aggregator(Matcher):
    """`avg(A.value, 60s) > 30`: a window that slides with each reading.

    Its sums are exact, so they neither drift nor depend on the readings that have left.
    """

    def prepare(self) -> None:
        atom = self.operator.action
        assert isinstance(atom, Atom) and atom.aggregate
        self._atom, self._over = atom, atom.aggregate
        self._bound = decimal(atom.aggregate.bound)
        self._window: deque[tuple[Event, Decimal]] = deque()
        self._sum = Decimal(0)
        self._extremes: deque[tuple[Event, Decimal]] = deque()  # each outdoes all later ones in the window
        self._spent_ns = -NEVER  # the time of the last reading that was used up

    def feed(self, side: int, event: Event) -> list[Match]:
        assert event.reading
        attributes, over, window = event.reading.attributes, self._over, self._window
        self.expire(event.end_ns)
        value = attributes.get(over.key) if over.key else 1
        if over.function == "count" and value is not None:
            value = 1
        if value is None or isinstance(value, str) or not self._atom.passes(attributes):
            self.discard(event, DiscardCause.FILTERED)
            return []
        self._push(event, decimal(value))
        if over.span_ns is None and len(window) > self._atom.count:
            self._pop()
        if over.span_ns is None:
            ready = len(window) == self._atom.count
        else:
            ready = event.end_ns - self._spent_ns > over.span_ns
        if not ready or event.end_ns - window[0][0].start_ns > self.window_ns or not self._holds():
            return []
        self.budget.match(len(window))
        match = tuple([each for each, _ in window])
        if self.consumes(match, len(match) - 1):
            window.clear()
            self._extremes.clear()
            self._sum, self._spent_ns = Decimal(0), event.end_ns
        return [match]

    def _holds(self) -> bool:
        function, compare = self._over.function, COMPARATORS[self._over.comparator]
        if function == "avg":
            return compare(self._sum, DECIMALS.multiply(self._bound, len(self._window)))
        return compare(self._extremes[0][1] if function in ("min", "max") else self._sum, self._bound)

    def _push(self, event: Event, value: Decimal) -> None:
        self._window.append((event, value))
        self._sum = DECIMALS.add(self._sum, value)
        outdoes = COMPARATORS["<=" if self._over.function == "min" else ">="]
        while self._extremes and outdoes(value, self._extremes[-1][1]):
            self._extremes.pop()
        self._extremes.append((event, value))

    def _pop(self) -> None:
        event, value = self._window.popleft()
        self._sum = DECIMALS.subtract(self._sum, value)
        if self._extremes[0][0] is event:
            self._extremes.popleft()
        self.discard(event, DiscardCause.EXPIRED)

    def expire(self, time_ns: int) -> None:
        span_ns = self._over.span_ns
        while span_ns is not None and self._window and time_ns - self._window[0][0].end_ns > span_ns:
            self._pop()

    def partial(self) -> Iterator[tuple[int, Event]]:
        return ((0, event) for event, _ in self._window)

    def partial_count(self) -> int:
        return len(self._window)
