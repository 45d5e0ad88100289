"""Events that wait for the rest of a match, and the matchers that keep some for each input."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator, Reversible, Sequence
from typing import Any

from dcep.cep.conditions import Attribute, Comparison, Condition
from dcep.cep.events import DiscardCause, Event, Value, named_in
from dcep.cep.limits import MAX_PARTIAL
from dcep.cep.matchers.base import Matcher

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
