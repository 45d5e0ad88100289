"""Where an operator's inputs differed from the lossless ones. Only that can make it match otherwise."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from operator import itemgetter

from dcep.analysis.explanation.causes import Cause, Loss
from dcep.analysis.explanation.circuits import APPLICATION, Circuit
from dcep.analysis.explanation.evidence import Evidence
from dcep.analysis.explanation.lineage import Item, Lineage
from dcep.analysis.explanation.losses import Losses
from dcep.analysis.explanation.stops import Reach, Stop, Stops
from dcep.core.units import NEVER

Upset = tuple[int, Callable[[], Loss]]  # in event time; few are ever put into words


def equal_events(
    lineage: Lineage, items: Iterable[Item]
) -> dict[tuple[int | None, frozenset[int]], list[Item]]:
    """By operator and readings."""
    groups: dict[tuple[int | None, frozenset[int]], list[Item]] = {}
    for item in items:
        groups.setdefault((item.operator_id, lineage.readings(item)), []).append(item)
    return groups


class Upsets:
    def __init__(self, evidence: Evidence, circuit: Circuit, stops: Stops, losses: Losses) -> None:
        self._evidence = evidence
        self._circuit = circuit
        self._stops = stops
        self._losses = losses
        self._below = cache(self._find_below)
        self._outputs = cache(self._find_outputs)
        self._at = cache(lambda operator: list(self._find_at(operator)))

    def last(self, operator: int, end_ns: int) -> Loss | None:
        """At or below the operator, up to that event time."""
        if operator == APPLICATION:
            operator = self._circuit.tree[APPLICATION].children[0]
        upsets = self._below(operator)
        if count := bisect_right(upsets, end_ns, key=itemgetter(0)):
            return upsets[count - 1][1]()
        if upsets and upsets[0][0] == end_ns + 1:  # it fell between two events of that time
            return upsets[0][1]()
        # A placement takes over from a time before its first operator has a host.
        return next((make() for _, make in self._new_placements()), None)

    def before_false(self, event: Item) -> Loss | None:
        """Of a notified event. A | at the top passes on one alternative, whatever became of the others."""
        circuit, end_ns = self._circuit, event.end_ns
        operator = circuit.tree[circuit.tree[APPLICATION].children[0]]
        while operator.kind == "or":
            event = self._evidence.lineage.inputs(event)[-1]
            child = next((id for id in operator.children if circuit.made(event, id)), None)
            if child is None:
                break
            operator = circuit.tree[child]
        return self.last(operator.id, end_ns) or self.last(APPLICATION, end_ns)

    def _find_below(self, operator: int) -> list[Upset]:
        upsets = [upset for id in self._circuit.subtree(operator) for upset in self._at(id)]
        return sorted([*upsets, *self._new_placements()], key=itemgetter(0))

    def _new_placements(self) -> Iterator[Upset]:
        circuit = self._circuit
        detail = "The query was placed anew, and its operators began without their state."
        for time_ns in self._evidence.placed_anew_ns(circuit.query) if circuit.range_id is None else ():
            yield time_ns, partial(Loss, Cause.PLACED_ANEW, time_ns, circuit.sink, detail)

    def _events_of(self, operator: int) -> list[Item]:
        circuit, made = self._circuit, self._evidence.lineage.made
        events = (event for key in sorted(circuit.keys[operator]) for event in made.get(key, ()))
        if circuit.generation is not None:
            return [event for event in events if event.generation == circuit.generation]
        return [event for event in events if circuit.from_ns <= event.start_ns]

    def _find_at(self, id: int) -> Iterator[Upset]:
        circuit, evidence, losses = self._circuit, self._evidence, self._losses
        operator = circuit.tree[id]
        inputs: Iterable[list[Item]]
        if operator.stream:
            inputs = ([reading] for reading in evidence.circuits.readings(circuit, operator.stream))
        else:
            events = (event for child in operator.children for event in self._events_of(child))
            inputs = equal_events(evidence.lineage, events).values()
        for copies in inputs:
            item = copies[0]
            if operator.stream and operator.rejects(evidence.lineage.values[item.id]):
                continue  # it changes nothing whether it came
            stops = self._stops.of(copies, id)
            if operator.stream and circuit.wanted and not evidence.circuits.holds(circuit.wanted, item):
                text = "{item} lies outside the range, and inside the nearby one that was computed instead."
                yield item.end_ns, partial(losses.at, stops[-1], Cause.OTHER_RANGE, text)
                continue
            for stop in stops:
                if stop.reach <= Reach.WAITING:
                    yield self._felt_ns(stop), partial(losses.of, stop)
            if len(copies) > 1 and (twice := self._taken_twice(copies, id)):
                yield (
                    item.end_ns,
                    partial(losses.at, twice, Cause.REPLICAS, "{place} took {item} from two replicas."),
                )
        yield from self._disorder(id)

    def _felt_ns(self, stop: Stop) -> int:
        """In event time. To drop what it held changes nothing that an operator has made already."""
        if not stop.held:
            return stop.item.end_ns
        times_ns, ends_ns = self._outputs(stop.operator, stop.node)
        count = bisect_left(times_ns, stop.time_ns)
        return max(stop.item.end_ns, ends_ns[count - 1] + 1) if count else stop.item.end_ns

    def _find_outputs(self, operator: int, node: int) -> tuple[list[int], list[int]]:
        """When each was made, and its event time."""
        made = sorted((each.time_ns, each.end_ns) for each in self._events_of(operator) if each.node == node)
        return [time_ns for time_ns, _ in made], [end_ns for _, end_ns in made]

    def _taken_twice(self, copies: list[Item], operator: int) -> Stop | None:
        takers: dict[tuple[int, int], int] = {}
        for item in copies:
            for stop in self._stops.each(item, operator):
                if (
                    stop.reach >= Reach.USED
                    and takers.setdefault((stop.node, item.generation), item.replica) != item.replica
                ):
                    return stop
        return None

    def _disorder(self, operator: int) -> Iterator[Upset]:
        """A | drops nothing as late."""
        newest_ns: dict[int, int] = {}  # by replica
        for event in self._events_of(operator) if self._circuit.tree[operator].kind == "or" else ():
            if event.end_ns < newest_ns.setdefault(event.replica, -NEVER):
                yield event.end_ns, partial(self.late_alternative, event)
            else:
                newest_ns[event.replica] = event.end_ns

    def late_alternative(self, event: Item) -> Loss:
        late = self._evidence.lineage.inputs(event)[-1]
        stop = Stop(Reach.DROPPED, event.arrived_ns, late, event.operator_id or 0, event.node, "late")
        return self._losses.of(stop)
