"""The matchers that read a stream: blocks and aggregates."""

from collections import deque
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from math import isfinite

from dcep.cep.conditions import COMPARATORS
from dcep.cep.events import DiscardCause, Event, Known, Taped, Window
from dcep.cep.functions import as_number, decimal
from dcep.cep.matchers.base import Matcher
from dcep.cep.patterns import Atom
from dcep.cep.policies import Match
from dcep.core.ids import LONG, Series, Span
from dcep.core.readings import PRODUCER, Reading
from dcep.core.units import NEVER


class Block(Matcher):
    """`A[filter]{n}`

    A lost reading breaks a block, if it is sure to belong in it: a producer's sequence has a gap since its
    last reading in the block. In a group, the gap may as well be another group's reading, unless the groups
    are the producers of a stream that has many.
    """

    def prepare(self) -> None:
        assert isinstance(self.operator.action, Atom)
        self._condition, self._count = self.operator.action.condition, self.operator.action.count
        self._waiting: deque[Event] = deque()
        self._latest: dict[int | None, Reading] = {}  # of those, by producer

    def feed(self, side: int, event: Event) -> list[Match]:
        reading, waiting = event.reading, self._waiting
        assert reading
        passes = self._condition is None or self._condition.holds(reading.attributes)
        if waiting:
            self.expire(event.end_ns)
            if not passes or self._follows_a_loss(reading):
                while waiting:
                    self._pop(DiscardCause.BLOCK_BROKEN)
        if not passes:
            self.discard(event, DiscardCause.FILTERED)
            return []
        if self._count == 1:
            return [(event,)]
        self._latest[reading.producer] = reading
        waiting.append(event)
        if len(waiting) < self._count:
            return []
        block = tuple(waiting)
        waiting.clear()
        self._latest.clear()
        return [block]

    def _follows_a_loss(self, reading: Reading) -> bool:
        latest, group = self._latest.get(reading.producer), self.operator.group
        if latest is None or reading.sequence == latest.sequence + 1:
            return False
        return not group or (group == (PRODUCER,) and reading.producer is not None)

    def _pop(self, cause: DiscardCause) -> None:
        event = self._waiting.popleft()
        assert event.reading
        if self._latest.get(event.reading.producer) is event.reading:
            del self._latest[event.reading.producer]
        self.discard(event, cause)

    def expire(self, time_ns: int) -> None:
        while self._waiting and time_ns - self._waiting[0].start_ns > self.window_ns:
            self._pop(DiscardCause.EXPIRED)

    def due_ns(self) -> int:
        return self._waiting[0].start_ns + self.window_ns + 1 if self._waiting else NEVER

    def partial(self) -> Iterator[tuple[int, Event]]:
        return ((0, event) for event in self._waiting)

    def partial_count(self) -> int:
        return len(self._waiting)


class _Tape:
    """The readings of a sliding window's matches, each once."""

    WINDOWS = 8  # it gives way to a new one at so many times a window's length, so that old readings go

    def __init__(self) -> None:
        self.events: list[Event] = []
        self._readings: list[Reading] = []
        self._series = Series([])
        self._known: Known = {}
        self._sorted_from = 0  # an engine that does not wait for order may feed older ones later

    def window(self, new: list[Event], length: int) -> Window:
        """Of its last readings, once it has the new ones."""
        events = self.events
        for event in new:
            assert event.reading
            if events and event.start_ns < events[-1].start_ns:
                self._sorted_from = len(events)
            events.append(event)
            self._readings.append(event.reading)
            self._series.ids.append(event.id)
        start = len(events) - length
        start_ns = min(each.start_ns for each in events[start : max(start, self._sorted_from) + 1])
        ids = Span(self._series, start, len(events))
        return Window(events, Taped(self._readings, self._known, ids), ids, start_ns)


class Aggregator(Matcher):
    """`avg(A.value, 60s) > 30`: a window that slides with each reading."""

    def prepare(self) -> None:
        atom = self.operator.action
        assert isinstance(atom, Atom) and atom.aggregate
        self._atom, self._over = atom, atom.aggregate
        self._bound, self._compare = decimal(self._over.bound), COMPARATORS[self._over.comparator]
        self._exact = self._over.function.exact
        self._window: deque[tuple[Event, Decimal | float]] = deque()
        self._running = self._over.function.running()
        self._spent_ns = -NEVER  # the time of the last reading that was used up
        self._tape: _Tape | None = None
        self._untaped = 0  # readings since its last

    def feed(self, side: int, event: Event) -> list[Match]:
        assert event.reading
        attributes, over, window = event.reading.attributes, self._over, self._window
        if window and over.span_ns is not None and event.end_ns - window[0][0].end_ns > over.span_ns:
            self.expire(event.end_ns)
        value, condition = over.value_in(attributes), self._atom.condition
        if value is None or not (condition is None or condition.holds(attributes)):
            self.discard(event, DiscardCause.FILTERED)
            return []
        number = decimal(value) if self._exact else value
        window.append((event, number))
        self._untaped += 1
        if self._running is not None:
            self._running.add(number)
        if over.span_ns is None and len(window) > self._atom.count:
            self._pop()
        if over.span_ns is None:
            ready = len(window) == self._atom.count
        else:
            ready = event.end_ns - self._spent_ns > over.span_ns
        if not ready or event.end_ns - window[0][0].start_ns > self.window_ns or not self._holds():
            return []
        consumed = self.consumes((event,), 0)
        if len(window) > LONG and not consumed:
            self.budget.match(1)
            return [self._taped()]
        self.budget.match(len(window))
        match = tuple([each for each, _ in window])
        if consumed:
            window.clear()
            self._running, self._spent_ns = over.function.running(), event.end_ns
        return [match]

    def _taped(self) -> Window:
        length, count = len(self._window), self._untaped
        if not self._tape or count >= length or len(self._tape.events) > _Tape.WINDOWS * length:
            self._tape, count = _Tape(), length
        self._untaped = 0
        return self._tape.window([each for each, _ in islice(reversed(self._window), count)][::-1], length)

    def derive(self, id: int, match: Match) -> Event:
        if type(match) is not Window:
            return super().derive(id, match)
        named = dict.fromkeys(self.operator.names, match.readings) or None
        return Event(id, match.start_ns, match[-1].end_ns, None, match, self.operator.signature, named)

    def _holds(self) -> bool:
        over = self._over
        if self._running is None:
            method, answer = "compute", over.function.compute([value for _, value in self._window])
        else:
            method, answer = "running", self._running.result()
        if type(answer) is float and type(over.bound) is float and isfinite(answer):
            return self._compare(
                answer, over.bound
            )  # floats are in the order of the decimals that spell them
        result = as_number(over.function, method, answer)
        return result.is_finite() and self._compare(result, self._bound)

    def _pop(self) -> None:
        event, value = self._window.popleft()
        if self._running is not None:
            self._running.remove(value)
        self.discard(event, DiscardCause.EXPIRED)

    def expire(self, time_ns: int) -> None:
        span_ns = self._over.span_ns
        while span_ns is not None and self._window and time_ns - self._window[0][0].end_ns > span_ns:
            self._pop()

    def due_ns(self) -> int:
        if self._over.span_ns is None:
            return NEVER
        return (self._window[0][0].end_ns if self._window else self._spent_ns) + self._over.span_ns + 1

    def partial(self) -> Iterator[tuple[int, Event]]:
        return ((0, event) for event, _ in self._window)

    def partial_count(self) -> int:
        return len(self._window)
