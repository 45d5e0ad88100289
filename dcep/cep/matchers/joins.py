"""The matchers of pairs and of `|`, and the store of partial matches that others use too."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator, Reversible, Sequence
from itertools import takewhile
from typing import Any

import numpy as np

from dcep.cep.conditions import Attribute, Comparison, Condition
from dcep.cep.connectives import Operand, QueryOperator
from dcep.cep.events import DiscardCause, Event, named_in
from dcep.cep.limits import MAX_PARTIAL
from dcep.cep.matchers.base import Matcher, Test
from dcep.cep.operators import Input
from dcep.cep.policies import Match
from dcep.core.parts import fault
from dcep.core.readings import Value
from dcep.core.units import NEVER

_TRUTH = bool | np.bool_

Key = tuple[Value | None, ...]


class Waiting:
    """One input's events, in order of event time.

    Where a condition equates one of their attributes with a partner's, they are also filed by it,
    so that `where a.id == b.id` need not look through those of other ids.
    """

    def __init__(self, conditions: Iterable[Condition], input: Input, others: frozenset[str]) -> None:
        own, self._backfilled = input.names, input.backfilled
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
        if self._backfilled:
            _sort_last(self.events)
            if key:
                _sort_last(self._filed[key])

    def remove(self, event: Event) -> None:
        """It need not be here."""
        if key := self.events.pop(event, ()):
            del self._filed[key][event]
            if not self._filed[key]:
                del self._filed[key]

    def for_partners(self, *partners: Event) -> Reversible[Event]:
        """At least those that fit."""
        return self._filed.get(_key(self._theirs, *partners), ()) if self._theirs else self.events


def leaf_order(event: Event) -> int:
    """A leaf makes at most one event of each reading, and their ids are in order."""
    return event.inputs[-1].id


def _sort_last(events: OrderedDict[Event, Any]) -> None:
    """Into its place among the others."""
    order = leaf_order(next(reversed(events)))
    for later in list(takewhile(lambda each: leaf_order(each) >= order, reversed(events)))[:0:-1]:
        events.move_to_end(later)


def _key(attributes: Sequence[tuple[Any, str]], *events: Event) -> Key:
    """Any one of a name's readings will do, as all must be equal to fit."""
    named = named_in(*events)
    key: Key = ()
    for name, attribute in attributes:
        key += (named[name][0].attributes.get(attribute) if name in named else None,)
    return key


class Joining(Matcher):
    joins = True
    waiting: list[Waiting]  # by side

    @property
    def part(self) -> QueryOperator:
        return self.operator.action  # type: ignore[return-value]

    def keep(self, side: int, event: Event) -> None:
        self.waiting[side].add(event)
        if len(self.waiting[side].events) > MAX_PARTIAL:
            self.budget.stop(f"holds more than {MAX_PARTIAL:,} partial matches")

    def expire(self, time_ns: int) -> None:
        """One that started early may linger behind an older one, but not past a window from its end."""
        if self.window_ns == NEVER and time_ns < NEVER:
            return
        earliest_ns = time_ns - self.window_ns
        for waiting in self.waiting:
            while waiting.events and (oldest := next(iter(waiting.events))).start_ns < earliest_ns:
                waiting.remove(oldest)
                self.discard(oldest, DiscardCause.EXPIRED)

    def due_ns(self) -> int:
        starts_ns = [next(iter(waiting.events)).start_ns for waiting in self.waiting if waiting.events]
        return min(starts_ns) + self.window_ns + 1 if starts_ns else NEVER

    def shed(self, side: int, event: Event) -> None:
        self.waiting[side].remove(event)

    def partial(self) -> Iterator[tuple[int, Event]]:
        return ((side, event) for side, waiting in enumerate(self.waiting) for event in waiting.events)

    def waits(self, side: int) -> bool:
        return bool(self.waiting[side].events)

    def partial_count(self) -> int:
        return sum(len(waiting.events) for waiting in self.waiting)


class Pair(Joining):
    """`A & B`, and any operator that `fits` two events"""

    def prepare(self) -> None:
        conditions, (left, right) = self.operator.conditions, self.operator.inputs
        self.waiting = [Waiting(conditions, left, right.names), Waiting(conditions, right, left.names)]
        self._test = Test(conditions, self.budget)
        self._fits, self._keys, self._asks = self.part.fits, self.part.attributes(), self.part.has("fits")

    def feed(self, side: int, event: Event) -> list[Match]:
        self.expire(event.end_ns)
        self.budget.earn()
        others = self.waiting[1 - side]
        matches: list[Match] = []
        new = Operand(event, self._keys, self.budget) if self._asks else None
        candidates = others.for_partners(event)
        for partner in self.selection.partners(candidates, lambda old: self._fit(side, event, new, old)):
            self.budget.match(2)
            matches.append((partner, event))
        for match in matches:
            if self.consumes(match, 0):
                others.remove(match[0])
        if not any(self.consumes(match, 1) for match in matches):
            self.keep(side, event)
        return matches

    def settles(self, side: int, event: Event) -> bool:
        """What is missing comes after the first partner, and has nothing to match that would come first."""
        rules = self.operator.rules
        if (rules.selection, rules.consumption) != ("first", "consume") or self.waits(side):
            return False
        self.budget.earn()
        new = Operand(event, self._keys, self.budget) if self._asks else None
        return any(self._fit(side, event, new, old) for old in self.waiting[1 - side].for_partners(event))

    def _fit(self, side: int, event: Event, new: Operand | None, partner: Event) -> bool:
        if event.end_ns - partner.start_ns <= self.window_ns and self._test(partner, event):
            if new is None:
                return True
            old = Operand(partner, self._keys, self.budget)
            answer: object = self._fits(old, new) if side else self._fits(new, old)
            if not isinstance(answer, _TRUTH):
                raise fault(self.part, "fits", f"expected True or False, found {answer!r:.60}")
            if answer:
                return True
        self.budget.try_one()
        return False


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

    def due_ns(self) -> int:
        return self._newest_ns + 1


class Unordered(Matcher):
    """`A | B` with no operator above that needs order. Whichever alternative comes first fires."""

    def prepare(self) -> None:
        self.fired: set[int] = set()  # times

    def feed(self, side: int, event: Event) -> list[Match]:
        if event.end_ns in self.fired:
            self.discard(event, DiscardCause.MERGED)
            return []
        self.fired.add(event.end_ns)
        return [(event,)]
