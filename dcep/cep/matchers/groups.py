"""`group by`: an operator that is evaluated on its own for each value."""

from collections.abc import Iterator
from dataclasses import dataclass
from heapq import heapify, heappop, heappush

from dcep.cep.events import DiscardCause, Event, GroupKey
from dcep.cep.limits import MAX_GROUPS, MAX_PARTIAL, Budget
from dcep.cep.matchers.base import Discard, Matcher
from dcep.cep.operators import Operator
from dcep.cep.policies import Match
from dcep.core.units import NEVER


@dataclass(slots=True)
class _Group:
    key: GroupKey
    matcher: Matcher
    held: int = 0  # its matcher's partial count
    alarm_ns: int = NEVER  # no later than its matcher is due


class Grouped(Matcher):
    """Has a matcher for each group with state. A group costs nothing until it is fed or something expires."""

    def __init__(self, operator: Operator, discard: Discard, budget: Budget, kind: type[Matcher]) -> None:
        self._kind, self.joins = kind, kind.joins
        self._groups: dict[GroupKey, _Group] = {}
        self._blank = kind(operator, discard, budget)  # for the next new group; many never come to hold state
        super().__init__(operator, discard, budget)

    def prepare(self) -> None:
        self._alarms: list[tuple[int, int, GroupKey]] = []  # a heap; the count in the middle breaks ties
        self._alarms_set = self._held = 0
        self._most_held = MAX_PARTIAL * len(self.operator.inputs) if self.joins else NEVER

    @property
    def discard(self) -> Discard:
        return self._blank.discard

    @discard.setter
    def discard(self, discard: Discard) -> None:
        for matcher in self._blank, *(group.matcher for group in self._groups.values()):
            matcher.discard = discard

    def feed(self, side: int, event: Event) -> list[Match]:
        if self._alarms and self._alarms[0][0] <= event.end_ns:
            self.expire(event.end_ns)
        if (key := self.operator.group_of(event)) is None:
            self.discard(event, DiscardCause.FILTERED)
            return []
        if group := self._groups.get(key):
            matches = group.matcher.feed(side, event)
        else:
            matches = self._blank.feed(side, event)
            if self._blank.is_blank(event.end_ns):
                return matches
            group = self._open(key)
        self._settle(group, event.end_ns)
        if self._held > self._most_held:
            self.budget.stop(f"holds more than {self._most_held:,} partial matches")
        return matches

    def _open(self, key: GroupKey) -> _Group:
        if len(self._groups) == MAX_GROUPS:
            self.budget.stop(
                f"has more than {MAX_GROUPS:,} groups at once",
                "Group by an attribute with fewer values, or give it a window of time",
            )
        group = self._groups[key] = _Group(key, self._blank)
        self._blank = self._kind(self.operator, self.discard, self.budget)
        return group

    def _settle(self, group: _Group, time_ns: int) -> None:
        """After its matcher's state has changed."""
        matcher = group.matcher
        held = matcher.partial_count()
        self._held += held - group.held
        group.held = held
        if not held and matcher.is_blank(time_ns):
            del self._groups[group.key]
        elif (due_ns := matcher.due_ns()) < group.alarm_ns:
            group.alarm_ns = due_ns
            self._alarms_set += 1
            heappush(self._alarms, (due_ns, self._alarms_set, group.key))
            if len(self._alarms) > 2 * len(self._groups) + 16:
                self._forget_stale_alarms()

    def _forget_stale_alarms(self) -> None:
        live = {
            key: (alarm_ns, count, key)
            for alarm_ns, count, key in self._alarms
            if key in self._groups and self._groups[key].alarm_ns == alarm_ns
        }
        self._alarms[:] = live.values()
        heapify(self._alarms)

    def expire(self, time_ns: int) -> None:
        alarms = self._alarms
        while alarms and alarms[0][0] <= time_ns:
            alarm_ns, _, key = heappop(alarms)
            if (group := self._groups.get(key)) and group.alarm_ns == alarm_ns:
                group.alarm_ns = NEVER
                group.matcher.expire(time_ns)
                self._settle(group, time_ns)

    def shed(self, side: int, event: Event) -> None:
        group = self._groups[self.operator.group_of(event) or ()]
        group.matcher.shed(side, event)
        self._settle(group, event.end_ns)

    def partial(self) -> Iterator[tuple[int, Event]]:
        return (each for group in self._groups.values() for each in group.matcher.partial())

    def waits(self, side: int) -> bool:
        return any(group.matcher.waits(side) for group in self._groups.values())

    def partial_count(self) -> int:
        return self._held

    def derive(self, id: int, match: Match) -> Event:
        event = self._blank.derive(id, match)
        event.group = self.operator.group_of(match[-1]) or ()
        return event
