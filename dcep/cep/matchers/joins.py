"""The matchers of `&`, `<>` and `|`, and the store of partial matches that `->` uses too."""

import math
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Reversible, Sequence
from typing import Any

from dcep.cep.conditions import Attribute, Comparison, Condition
from dcep.cep.events import DiscardCause, Event, named_in
from dcep.cep.limits import MAX_PARTIAL
from dcep.cep.matchers.base import Matcher, Test
from dcep.cep.policies import Match
from dcep.core.readings import RADIUS, Value, X, Y
from dcep.core.units import NEVER

Key = tuple[Value | None, ...]


class Waiting:
    """One input's events, in order of event time.

    Where a condition equates one of their attributes with a partner's, they are also filed by it,
    so that `where a.id == b.id` need not look through those of other ids.
    """

    def __init__(self, conditions: Iterable[Condition], own: frozenset[str], others: frozenset[str]) -> None:
        pairs = [
            ((mine.owner, mine.key), (theirs.owner, theirs.key))
            for condition in conditions
            if isinstance(condition, Comparison) and condition.comparator == "=="
            for mine, theirs in (condition.parts, condition.parts[::-1])
            if isinstance(mine, Attribute) and mine.owner in own
            if isinstance(theirs, Attribute) and theirs.owner in others - own
        ]
        self._mine, self._theirs = [mine for mine, _ in pairs], [theirs for _, theirs in pairs]
        self.events: OrderedDict[Event, Key] = OrderedDict()
        self._filed: dict[Key, OrderedDict[Event, None]] = {}

    def add(self, event: Event) -> None:
        key = self.events[event] = _key(self._mine, event) if self._mine else ()
        if key:
            self._filed.setdefault(key, OrderedDict())[event] = None

    def remove(self, event: Event) -> None:
        """It need not be here."""
        if key := self.events.pop(event, ()):
            del self._filed[key][event]
            if not self._filed[key]:
                del self._filed[key]

    def for_partners(self, *partners: Event) -> Reversible[Event]:
        """At least those that fit."""
        return self._filed.get(_key(self._theirs, *partners), ()) if self._theirs else self.events


def _key(attributes: Sequence[tuple[Any, str]], *events: Event) -> Key:
    """Any one of a name's readings will do, as all must be equal to fit."""
    named = named_in(*events)
    key: Key = ()
    for name, attribute in attributes:
        key += (named[name][0].attributes.get(attribute) if name in named else None,)
    return key


class Joining(Matcher):
    waiting: list[Waiting]  # by side

    def keep(self, side: int, event: Event) -> None:
        self.waiting[side].add(event)
        if len(self.waiting[side].events) > MAX_PARTIAL:
            self.budget.stop(f"holds more than {MAX_PARTIAL:,} partial matches")

    def expire(self, time_ns: int) -> None:
        """One that started early may linger behind an older one, but not past a window from its end."""
        earliest_ns = time_ns - self.window_ns
        for waiting in self.waiting:
            while waiting.events and (oldest := next(iter(waiting.events))).start_ns < earliest_ns:
                waiting.remove(oldest)
                self.discard(oldest, DiscardCause.EXPIRED)

    def partial(self) -> Iterator[tuple[int, Event]]:
        return ((side, event) for side, waiting in enumerate(self.waiting) for event in waiting.events)

    def partial_count(self) -> int:
        return sum(len(waiting.events) for waiting in self.waiting)


_ROUNDING_M = 1e-9  # so that discs which touch on paper do in floats


class Pair(Joining):
    """`A & B`"""

    def prepare(self) -> None:
        conditions, (left, right) = self.operator.conditions, (each.names for each in self.operator.inputs)
        self.waiting = [Waiting(conditions, left, right), Waiting(conditions, right, left)]
        self._test = Test(conditions, self.budget)

    def feed(self, side: int, event: Event) -> list[Match]:
        self.expire(event.end_ns)
        self.budget.earn()
        others = self.waiting[1 - side]
        matches: list[Match] = []
        for partner in self.selection.partners(others.for_partners(event), lambda e: self.fit(e, event)):
            self.budget.match(2)
            matches.append((partner, event))
        for match in matches:
            if self.consumes(match, 0):
                others.remove(match[0])
        if not any(self.consumes(match, 1) for match in matches):
            self.keep(side, event)
        return matches

    def fit(self, partner: Event, event: Event) -> bool:
        if event.end_ns - partner.start_ns <= self.window_ns and self._test(partner, event):
            return True
        self.budget.try_one()
        return False


class Overlap(Pair):
    """`A <> B`. A reading's location is a disc, and a match's is the union of its readings'."""

    def fit(self, partner: Event, event: Event) -> bool:
        if not super().fit(partner, event):
            return False
        discs = set(_discs(event))
        for x, y, radius in set(_discs(partner)):
            for other_x, other_y, other_radius in discs:
                if math.hypot(x - other_x, y - other_y) <= radius + other_radius + _ROUNDING_M:
                    return True
                self.budget.try_one()
        return False


def _discs(event: Event) -> Iterator[tuple[float, float, float]]:
    for reading in event.behind():
        attributes = reading.attributes
        if X in attributes and Y in attributes:
            yield float(attributes[X]), float(attributes[Y]), float(attributes.get(RADIUS, 0))


class Either(Matcher):
    """`A | B`

    It remembers only its newest timestamp, so a late event always fires.
    """

    def prepare(self) -> None:
        self._test = Test(self.operator.conditions, self.budget) if self.operator.conditions else None
        self._newest_ns = -NEVER

    def feed(self, side: int, event: Event) -> list[Match]:
        if self._test:
            self.budget.earn()
            if not self._test(event):
                self.discard(event, DiscardCause.FILTERED)
                return []
        if event.end_ns == self._newest_ns:
            self.discard(event, DiscardCause.MERGED)
            return []
        self._newest_ns = max(self._newest_ns, event.end_ns)
        return [(event,)]
