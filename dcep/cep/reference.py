"""Ground truth: a query evaluated in one place, on every reading, in order. An oracle."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, repeat

from dcep.cep.events import DiscardCause, Event, GroupKey, Window
from dcep.cep.limits import PARTIAL_INPUTS, Limits
from dcep.cep.matchers import matcher_for
from dcep.cep.operators import Operator, Tree, blaming
from dcep.cep.policies import Match
from dcep.core.garbage import without_cycle_collection
from dcep.core.ids import LONG, Ids, IdSet, as_set, union
from dcep.core.readings import Reading

CHUNK_READINGS = 2048

Moment = tuple[str, int, GroupKey | None]  # an operator's signature, a timestamp and a group
Observe = Callable[[Operator, list[Event]], None]  # is shown each operator's matches


class Evaluator:
    """Takes the readings a chunk at a time, so that it holds little but its operators' state."""

    def __init__(
        self,
        tree: Tree,
        limits: Limits,
        discard: Callable[[Operator, Event, DiscardCause], None] | None = None,
        observe: Observe | None = None,
    ) -> None:
        self._tree, self._observe = tree, observe
        self._matchers = [
            matcher_for(operator, partial(discard, operator) if discard else _ignore, limits)
            for operator in tree
        ]
        # Leaves that differ only in their names find the same, so the first does it for all.
        first: dict[object, int] = {}
        self._twins = [
            first.setdefault((each.action, each.rules, each.group), each.id) if each.stream else each.id
            for each in tree
        ]
        self.counts = [0] * len(tree)  # of each operator's matches so far
        self.most_state = 0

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
        self.most_state = max(self.most_state, self.state())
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

    def __init__(
        self,
        tree: Tree,
        readings: Sequence[Reading],
        observe: Observe | None = None,
        limits: Limits | None = None,
    ) -> None:
        """`limits` are those of its run."""
        # By the moment of a |: the alternatives that did not fire, and the one that did.
        self._merged: dict[Moment, list[Event]] = {}
        self._fired: dict[Moment, Event] = {}
        self.size = len(readings)
        limits = limits or Limits(len(readings))
        before = limits.matches, limits.inputs
        evaluator = Evaluator(tree, limits, self._note, observe)
        self.events: list[Event] = []
        self.readings: list[Ids] = []
        for event in evaluator.matches(readings):
            self.events.append(event)
            self.readings.append(ids := event.readings())
            if (listed := len(ids.loose if isinstance(ids, IdSet) else ids)) > len(event.inputs):
                limits.charge(0, listed - len(event.inputs), "with their readings")
        limits.charge(0, PARTIAL_INPUTS * evaluator.most_state, "with those that wait for a match")
        self.cost = limits.matches - before[0], limits.inputs - before[1]
        self._by_readings: defaultdict[Ids, list[int]] = defaultdict(list)
        for index, ids in enumerate(self.readings):
            self._by_readings[ids].append(index)
        for event in self._with_alternatives(*self.events):
            if _moment(event) in self._merged:
                self._fired[_moment(event)] = event

    def _note(self, operator: Operator, event: Event, cause: DiscardCause) -> None:
        if cause is DiscardCause.MERGED:
            moment = operator.signature, event.end_ns, operator.group_of(event)
            self._merged.setdefault(moment, []).append(event)

    def identify(self, notified: Event, readings: Ids) -> list[int]:
        """The indices of the expected events that `notified` could report: none for a false positive."""
        indices = self._by_readings.get(readings, [])
        return (
            self._by_readings.get(self._canonical(notified), []) if self._merged and not indices else indices
        )

    def _canonical(self, event: Event) -> Ids:
        """Its readings, with each alternative of | replaced by the one that fired in the reference."""
        if event.reading or type(event.inputs) is Window:
            return event.readings()
        readings = union(map(self._canonical, event.inputs))
        key = _moment(event)
        if key in self._fired and any(other.readings() == readings for other in self._merged[key]):
            return self._fired[key].readings()
        return readings

    def stand_ins(self, index: int) -> Ids:
        """The other readings that a true notification of that expected event may hold.

        Long windows are named whole, so with those it has the event's own readings too.
        """
        if not self._merged:
            return ()
        ends = (each for each in self._with_alternatives(self.events[index]) if not _opened(each))
        found = union(each.readings() for each in ends)
        others = as_set(found) - as_set(self.readings[index])
        named = isinstance(found, IdSet) and found.spans and len(others) > LONG
        return found if named else tuple(sorted(others))

    def _with_alternatives(self, *events: Event) -> Iterator[Event]:
        """All that is behind these events or may stand for it; nothing, if no alternatives were merged."""
        open_events = list(events) if self._merged else []
        while open_events:
            yield (event := open_events.pop())
            open_events += [*_opened(event), *self._merged.get(_moment(event), ())]


def _opened(event: Event) -> Sequence[Event]:
    """Its inputs, unless they are a long window."""
    return () if type(event.inputs) is Window else event.inputs
