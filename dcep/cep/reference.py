"""Ground truth: a query evaluated in one place, on every reading, in order. An oracle."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, repeat

from dcep.cep.events import DiscardCause, Event, GroupKey
from dcep.cep.matchers import matcher_for
from dcep.cep.operators import Operator, Tree, blaming
from dcep.cep.policies import Match
from dcep.core.garbage import without_cycle_collection
from dcep.core.readings import Reading

CHUNK_READINGS = 2048

Readings = tuple[int, ...]
Moment = tuple[str, int, GroupKey | None]  # an operator's signature, a timestamp and a group
Observe = Callable[[Operator, list[Event]], None]  # is shown each operator's matches


class Evaluator:
    """Takes the readings a chunk at a time, so that it holds little but its operators' state."""

    def __init__(
        self,
        tree: Tree,
        readings: int,
        discard: Callable[[Operator, Event, DiscardCause], None] | None = None,
        observe: Observe | None = None,
    ) -> None:
        self._tree, self._observe = tree, observe
        self._matchers = [
            matcher_for(operator, partial(discard, operator) if discard else _ignore, readings)
            for operator in tree
        ]
        # Leaves that differ only in their names find the same, so the first does it for all.
        first: dict[object, int] = {}
        self._twins = [
            first.setdefault((each.action, each.rules, each.group), each.id) if each.stream else each.id
            for each in tree
        ]
        self.counts = [0] * len(tree)  # of each operator's matches so far

    def matches(self, readings: Iterable[Reading]) -> Iterator[Event]:
        """`readings` are in order of time."""
        by_stream: defaultdict[str, list[Event]] = defaultdict(list)
        count, time_ns = 0, None
        for reading in readings:
            if count >= CHUNK_READINGS and reading.time_ns != time_ns:  # simultaneous ones stay together
                yield from self._evaluate(by_stream)
                by_stream, count = defaultdict(list), 0
            count, time_ns = count + 1, reading.time_ns
            by_stream[reading.stream].append(Event(reading.id, time_ns, time_ns, reading))
        yield from self._evaluate(by_stream)

    def state(self) -> int:
        """How many events its operators hold."""
        return sum(matcher.partial_count() for matcher in self._matchers)

    def _evaluate(self, by_stream: defaultdict[str, list[Event]]) -> list[Event]:
        outputs: dict[int, list[Event]] = {}
        found: dict[int, list[Match]] = {}
        with without_cycle_collection(), blaming(self._tree):
            for matcher, twin in zip(self._matchers, self._twins, strict=True):
                operator, feed, derive = matcher.operator, matcher.feed, matcher.derive
                inputs = (
                    zip(repeat(0), by_stream[operator.stream])
                    if operator.stream
                    else _merged(map(outputs.pop, operator.children))
                )
                if twin == operator.id:
                    found[twin] = [match for side, event in inputs for match in feed(side, event)]
                outputs[operator.id] = [derive(-1, match) for match in found[twin]]
                self.counts[operator.id] += len(outputs[operator.id])
                if self._observe:
                    self._observe(operator, outputs[operator.id])
        return outputs[operator.id]


def _merged(inputs: Iterable[list[Event]]) -> list[tuple[int, Event]]:
    """With their sides, in order of time and then of side."""
    sided = chain.from_iterable(zip(repeat(side), events) for side, events in enumerate(inputs))
    return sorted(sided, key=lambda entry: entry[1].end_ns)


def _ignore(event: Event, cause: DiscardCause) -> None:
    pass


def _moment(event: Event) -> Moment:
    return event.signature, event.end_ns, event.group


class Reference:
    """The complex events that a query yields, and which of them a notification reports."""

    def __init__(self, tree: Tree, readings: Sequence[Reading], observe: Observe | None = None) -> None:
        # By the moment of a |: the alternatives that did not fire, and the one that did.
        self._merged: dict[Moment, list[Event]] = {}
        self._fired: dict[Moment, Event] = {}
        self.size = len(readings)
        self.events = list(Evaluator(tree, len(readings), self._note, observe).matches(readings))
        self.readings = [event.readings() for event in self.events]
        self._by_readings: defaultdict[Readings, list[int]] = defaultdict(list)
        for index, ids in enumerate(self.readings):
            self._by_readings[ids].append(index)
        for event in self._with_alternatives(*self.events):
            if _moment(event) in self._merged:
                self._fired[_moment(event)] = event

    def _note(self, operator: Operator, event: Event, cause: DiscardCause) -> None:
        if cause is DiscardCause.MERGED:
            moment = operator.signature, event.end_ns, operator.group_of(event)
            self._merged.setdefault(moment, []).append(event)

    def identify(self, notified: Event, readings: Readings) -> list[int]:
        """The indices of the expected events that `notified` could report: none for a false positive."""
        indices = self._by_readings.get(readings, [])
        return (
            self._by_readings.get(self._canonical(notified), []) if self._merged and not indices else indices
        )

    def _canonical(self, event: Event) -> Readings:
        """Its readings, with each alternative of | replaced by the one that fired in the reference."""
        if event.reading:
            return (event.id,)
        readings = tuple(sorted({id for input in event.inputs for id in self._canonical(input)}))
        key = _moment(event)
        if key in self._fired and any(other.readings() == readings for other in self._merged[key]):
            return self._fired[key].readings()
        return readings

    def stand_ins(self, index: int) -> Readings:
        """The other readings that a true notification of that expected event may hold."""
        found = {event.id for event in self._with_alternatives(self.events[index]) if event.reading}
        return tuple(sorted(found.difference(self.readings[index])))

    def _with_alternatives(self, *events: Event) -> Iterator[Event]:
        """All that is behind these events or may stand for it; nothing, if no alternatives were merged."""
        open_events = list(events) if self._merged else []
        while open_events:
            yield (event := open_events.pop())
            open_events += [*event.inputs, *self._merged.get(_moment(event), ())]
