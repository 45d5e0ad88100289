"""What each operator does with events that come in order of event time.

Each takes the oldest partner that fits and uses an event once (`select first consume`).
"""

from collections import deque
from collections.abc import Callable, Iterable
from typing import Protocol

from dcep.cep.events import Cause, Event
from dcep.cep.patterns import Atom, Connective
from dcep.cep.splitting import Operator

Match = tuple[Event, ...]
Discard = Callable[[Event, Cause], None]


class Matcher(Protocol):
    def feed(self, side: int, event: Event) -> list[Match]: ...

    def partial(self) -> Iterable[Event]:
        """The events that wait for the rest of a match."""


class _Windowed:
    """Holds waiting events, oldest first, until their window has passed."""

    def __init__(self, window_ns: int, discard: Discard) -> None:
        self._window_ns = window_ns
        self._discard = discard
        self._waiting: deque[Event] = deque()

    def partial(self) -> Iterable[Event]:
        return self._waiting

    def _expire(self, time_ns: int) -> None:
        while self._waiting and time_ns - self._waiting[0].start_ns > self._window_ns:
            self._discard(self._waiting.popleft(), Cause.EXPIRED)


class Block(_Windowed):
    """`A[filter]{n}`"""

    def __init__(self, atom: Atom, window_ns: int, discard: Discard) -> None:
        super().__init__(window_ns, discard)
        self._atom = atom
        self._next_sequence = 0

    def feed(self, side: int, event: Event) -> list[Match]:
        assert event.reading
        self._expire(event.end_ns)
        passes = self._atom.passes(event.reading.attributes)
        if not passes or event.reading.sequence != self._next_sequence:
            while self._waiting:
                self._discard(self._waiting.popleft(), Cause.BLOCK_BROKEN)
        self._next_sequence = event.reading.sequence + 1
        if not passes:
            self._discard(event, Cause.FILTERED)
            return []
        self._waiting.append(event)
        if len(self._waiting) < self._atom.count:
            return []
        block = tuple(self._waiting)
        self._waiting.clear()
        return [block]


class Both(_Windowed):
    """`A & B`. Whatever waits is from one side, as the other side would have matched it."""

    _waiting_side = 0

    def feed(self, side: int, event: Event) -> list[Match]:
        self._expire(event.end_ns)
        if self._waiting and side != self._waiting_side:
            return [(self._waiting.popleft(), event)]
        self._waiting.append(event)
        self._waiting_side = side
        return []


class Then(_Windowed):
    """`A -> B`. A later A ends too late for this B, so B never waits."""

    def feed(self, side: int, event: Event) -> list[Match]:
        self._expire(event.end_ns)
        if side == 0:
            self._waiting.append(event)
        elif self._waiting and self._waiting[0].end_ns < event.start_ns:
            return [(self._waiting.popleft(), event)]
        else:
            self._discard(event, Cause.UNMATCHED)
        return []


class Either:
    """`A | B`. It remembers only its newest timestamp, so a late event always fires."""

    def __init__(self, window_ns: int, discard: Discard) -> None:
        self._discard = discard
        self._newest_ns: int | None = None

    def feed(self, side: int, event: Event) -> list[Match]:
        if event.end_ns == self._newest_ns:
            self._discard(event, Cause.MERGED)
            return []
        if self._newest_ns is None or event.end_ns > self._newest_ns:
            self._newest_ns = event.end_ns
        return [(event,)]

    def partial(self) -> Iterable[Event]:
        return ()


_MATCHERS: dict[Connective, Callable[[int, Discard], Matcher]] = {
    Connective.AND: Both,
    Connective.THEN: Then,
    Connective.OR: Either,
}


def matcher_for(operator: Operator, discard: Discard) -> Matcher:
    if isinstance(operator.action, Atom):
        return Block(operator.action, operator.window_ns, discard)
    return _MATCHERS[operator.action](operator.window_ns, discard)
