"""Ground truth: a query evaluated in one place, on every reading, in order. An oracle."""

import heapq
from collections import defaultdict
from collections.abc import Iterable

from dcep.cep.events import Event, Reading
from dcep.cep.matchers import matcher_for
from dcep.cep.patterns import Connective
from dcep.cep.splitting import Operator, Tree

Readings = tuple[int, ...]


class Reference:
    """The complex events that a query yields, and which of them a notification reports."""

    def __init__(self, tree: Tree, readings: Iterable[Reading]) -> None:
        """`readings` are in order of time."""
        by_stream = defaultdict(list)
        for reading in readings:
            by_stream[reading.stream].append(Event.of_reading(reading))
        # Per | operator and timestamp, the simultaneous alternatives; the first is the one that fires.
        self._alternatives: dict[tuple[int | None, int], list[Event]] = {}
        outputs: dict[int, list[Event]] = {}
        for operator in tree:
            inputs = [by_stream[operator.stream]] if operator.stream else map(outputs.pop, operator.children)
            outputs[operator.id] = self._evaluate(operator, inputs)
        self.events = outputs[tree[-1].id]
        self._unreported: defaultdict[Readings, list[int]] = defaultdict(list)
        for index, event in enumerate(self.events):
            self._unreported[event.readings()].append(index)

    def _evaluate(self, operator: Operator, inputs: Iterable[list[Event]]) -> list[Event]:
        matcher = matcher_for(operator, lambda event, cause: None)
        sides = [[(side, event) for event in events] for side, events in enumerate(inputs)]
        output = []
        for side, event in heapq.merge(*sides, key=lambda entry: entry[1].end_ns):
            if operator.action is Connective.OR:
                self._alternatives.setdefault((operator.id, event.end_ns), []).append(event)
            output += [Event.of_match(-1, operator.id, match) for match in matcher.feed(side, event)]
        return output

    def identify(self, notified: Event) -> int | None:
        """The index of the expected event that `notified` reports, or None for a false positive."""
        indices = self._unreported.get(notified.readings()) or self._unreported.get(self._canonical(notified))
        if not indices:
            return None
        # Should two expected events have the same readings, each takes one notification first.
        return indices.pop(0) if len(indices) > 1 else indices[0]

    def _canonical(self, event: Event) -> Readings:
        """Its readings, with each alternative of | replaced by the one that fired in the reference."""
        if event.reading:
            return (event.id,)
        readings = tuple(sorted({id for input in event.inputs for id in self._canonical(input)}))
        alternatives = self._alternatives.get((event.operator, event.end_ns), [])
        if any(alternative.readings() == readings for alternative in alternatives):
            return alternatives[0].readings()
        return readings

    def stand_ins(self, expected: Event) -> Readings:
        """The other readings that a true notification of `expected` may hold."""
        found, open_events = set(), [expected]
        while open_events:
            event = open_events.pop()
            open_events += self._alternatives.get((event.operator, event.end_ns), event.inputs)
            if event.reading:
                found.add(event.id)
        return tuple(sorted(found.difference(expected.readings())))
