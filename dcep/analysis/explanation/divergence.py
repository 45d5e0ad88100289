"""Where an operator's inputs differed from the lossless ones. Only that can make it match otherwise."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Set
from functools import cache, partial
from math import inf
from operator import itemgetter

from dcep.analysis.explanation.attribution import Attribution
from dcep.analysis.explanation.causes import Cause, Loss
from dcep.analysis.explanation.drops import DropPoint, DropPoints, Reach
from dcep.analysis.explanation.graphs import APPLICATION, OperatorGraph
from dcep.analysis.explanation.index import LogIndex
from dcep.analysis.explanation.lineage import Group, Item, Lineage, grouped
from dcep.core.units import NEVER

Divergence = tuple[int, Callable[[], Loss], Item | None]  # in event time; few are ever put into words


def equal_events(lineage: Lineage, items: Iterable[Item]) -> dict[tuple[int | None, Set[int]], list[Item]]:
    """By operator and readings."""
    return grouped(items, lambda item: (item.operator_id, lineage.readings(item)))


class InputDivergence:
    def __init__(
        self, index: LogIndex, graph: OperatorGraph, points: DropPoints, attribution: Attribution
    ) -> None:
        self._index = index
        self._graph = graph
        self._points = points
        self._attribution = attribution
        self._below = cache(self._find_below)
        self._outputs = cache(self._find_outputs)
        self._at = cache(lambda operator: list(self._find_at(operator)))

    def last(self, operator: int, end_ns: int, item: Item) -> Loss | None:
        """At or below the operator, up to that event time, in the group that the item has there."""
        if operator == APPLICATION:
            operator = self._graph.tree[APPLICATION].children[0]
        by_group = self._below(operator)
        group = self._index.lineage.group(item, self._graph.tree[operator].group)
        divergences = by_group.get(group) or list(self._new_placements())
        if count := bisect_right(divergences, end_ns, key=itemgetter(0)):
            return divergences[count - 1][1]()
        if divergences and divergences[0][0] == end_ns + 1:  # it fell between two events of that time
            return divergences[0][1]()
        # A placement takes over from a time before its first operator has a host.
        return next((make() for _, make, _ in self._new_placements()), None)

    def before_false(self, event: Item) -> Loss | None:
        """Of a notified event. A | at the top passes on one alternative, whatever became of the others."""
        graph, end_ns = self._graph, event.end_ns
        operator = graph.tree[graph.tree[APPLICATION].children[0]]
        while operator.kind == "or":
            event = self._index.lineage.last_input(event)
            child = next((id for id in operator.children if graph.made(event, id)), None)
            if child is None:
                break
            operator = graph.tree[child]
        return self.last(operator.id, end_ns, event) or self.last(APPLICATION, end_ns, event)

    def _find_below(self, operator: int) -> dict[Group, list[Divergence]]:
        group = partial(self._index.lineage.group, attributes=self._graph.tree[operator].group)
        divergences = (divergence for id in self._graph.subtree(operator) for divergence in self._at(id))
        return {
            key: sorted([*own, *self._new_placements()], key=itemgetter(0))
            for key, own in grouped(divergences, lambda each: group(each[2]) if each[2] else ()).items()
        }

    def _new_placements(self) -> Iterator[Divergence]:
        graph = self._graph
        detail = "The query was placed anew, and its operators began without their state."
        for time_ns in self._index.placed_anew_ns(graph.query) if graph.range_id is None else ():
            yield time_ns, partial(Loss, Cause.PLACED_ANEW, time_ns, graph.sink, detail), None

    def _events_of(self, operator: int) -> list[Item]:
        graph, made = self._graph, self._index.lineage.made
        events = (event for key in sorted(graph.keys[operator]) for event in made.get(key, ()))
        if graph.generation is not None:
            return [event for event in events if event.generation == graph.generation]
        return [event for event in events if graph.from_ns <= event.start_ns]

    def _find_at(self, id: int) -> Iterator[Divergence]:
        graph, index, attribution = self._graph, self._index, self._attribution
        operator = graph.tree[id]
        inputs: Iterable[list[Item]]
        if operator.stream:
            inputs = ([reading] for reading in index.graphs.readings(graph, operator.stream))
        else:
            events = (event for child in operator.children for event in self._events_of(child))
            inputs = equal_events(index.lineage, events).values()
        for copies in inputs:
            item = copies[0]
            if operator.stream and operator.rejects(item, index.lineage):
                continue  # it changes nothing whether it came
            points = self._points.of(copies, id)
            if operator.stream and graph.wanted and not index.graphs.holds(graph.wanted, item):
                text = "{item} lies outside the range, and inside the nearby one that was computed instead."
                yield item.end_ns, partial(attribution.at, points[-1], Cause.OTHER_RANGE, text), item
                continue
            for point in points:
                if point.reach <= Reach.WAITING and point.discard != "still_unasked":  # so none was missed
                    yield self._felt_ns(point), partial(attribution.of, point), item
            if len(copies) > 1 and (twice := self._taken_twice(copies, id)):
                yield (
                    item.end_ns,
                    partial(attribution.at, twice, Cause.REPLICAS, "{place} took {item} from two replicas."),
                    item,
                )
        yield from self._disorder(id)

    def _felt_ns(self, point: DropPoint) -> int:
        """In event time. To drop what it held changes nothing that an operator has made already."""
        if not point.held:
            return point.item.end_ns
        times_ns, ends_ns = self._outputs(point.operator, point.node)
        count = bisect_left(times_ns, point.time_ns)
        return max(point.item.end_ns, ends_ns[count - 1] + 1) if count else point.item.end_ns

    def _find_outputs(self, operator: int, node: int) -> tuple[list[int], list[int]]:
        """When each was made, and its event time."""
        made = sorted((each.time_ns, each.end_ns) for each in self._events_of(operator) if each.node == node)
        return [time_ns for time_ns, _ in made], [end_ns for _, end_ns in made]

    def _taken_twice(self, copies: list[Item], operator: int) -> DropPoint | None:
        takers: dict[tuple[int, int], int] = {}
        for item in copies:
            for point in self._points.each(item, operator):
                if (
                    point.reach >= Reach.USED
                    and takers.setdefault((point.node, item.generation), item.replica) != item.replica
                ):
                    return point
        return None

    def _disorder(self, operator: int) -> Iterator[Divergence]:
        """A | drops nothing as late. With only others above it, it need not even wait for order."""
        if self._index.traces.holds_back and self._graph.is_alternative(operator):
            return
        newest_ns: dict[tuple[int, int | None], int] = {}  # by replica or instance
        for event in self._events_of(operator) if self._graph.tree[operator].kind == "or" else ():
            key = event.replica, event.node if operator in self._graph.spreads else None
            if event.end_ns < newest_ns.setdefault(key, -NEVER):
                yield event.end_ns, partial(self.late_alternative, event), event
            else:
                newest_ns[key] = event.end_ns

    def second_alternative(self, first: Item, again: Item) -> Loss:
        """A | that does not wait for order must remember which times have fired."""
        topology, node, operator = self._index.topology, again.node, again.operator_id
        if self._index.traces.holds_back and float(self._index.log.config["buffer_s"]) == inf:
            forgot = f"Operator {operator} forgot that an alternative had fired, as "
            about = partial(Loss, node=node, operator_id=operator, event_id=again.id)
            if first.node != node:
                return about(Cause.MIGRATION, again.time_ns, detail=f"{forgot}it moved without its state.")
            for down_ns, _ in topology.downtimes(node, first.time_ns, again.time_ns)[:1]:
                return about(Cause.CRASH, down_ns, detail=f"{forgot}{topology.name(node)} went down.")
        return self.late_alternative(again)

    def late_alternative(self, event: Item) -> Loss:
        late = self._index.lineage.last_input(event)
        point = DropPoint(Reach.DROPPED, event.arrived_ns, late, event.operator_id or 0, event.node, "late")
        return self._attribution.of(point)
