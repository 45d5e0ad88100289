"""What differs where a stream has many producers, or an operator has an instance for some of its groups."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain

from dcep.analysis.explanation.attribution import Attribution
from dcep.analysis.explanation.causes import Cause, Loss, seconds
from dcep.analysis.explanation.drops import DropPoint, DropPoints, Reach
from dcep.analysis.explanation.graphs import OperatorGraph
from dcep.analysis.explanation.index import LogIndex
from dcep.analysis.explanation.lineage import Group, Item
from dcep.analysis.explanation.traces import MessageTrace
from dcep.core.units import SECOND


class ExchangeDrops(DropPoints):
    """Leaves share a reading's messages, and only one instance is due each. No other must be blamed."""

    def __init__(self, index: LogIndex, graph: OperatorGraph, notified_ns: dict[int, int]) -> None:
        super().__init__(graph, index.lineage, index.traces, notified_ns)
        self._many = index.producers.streams
        self._instances = cache(self._find_instances)

    def hosts(self, item: Item, operator: int) -> list[int]:
        """Those that it was due to. Empty if its group came to no instance in the whole run."""
        if operator not in self._graph.spreads or self._graph.is_fanned(item, operator):
            return list(self._graph.hosts[operator])
        if (attribute := self._graph.spreads[operator]) is None:
            return [item.node]
        return sorted(self._instances(operator, attribute).get(self._lineage.group(item, (attribute,)), ()))

    def for_match(self, copies: Sequence[Item], operator: int, readings: Iterable[int]) -> list[DropPoint]:
        """All copies of an operator get an event, and only that on the partner's producer could match it."""
        graph, lineage, item, points = self._graph, self._lineage, copies[-1], self.of(copies, operator)
        if not graph.is_fanned(item, operator):
            return points
        local = {graph.tree[id].stream for id in graph.subtree(operator) if graph.is_on_producers(id)}
        node = max((lineage.items[id].node for id in readings if lineage.streams[id] in local), default=None)
        if node is None:
            return points
        own = [point for point in points if point.node == node and point.reach is not Reach.UNTRACED]
        unaddressed = (
            self._lost(item, operator, trace, node)
            for trace in self._traces.of(item.id)
            if trace.destination is None
        )
        unsent = (point._replace(node=node) for point in points if point.outbox is not None)
        untraced = DropPoint(Reach.UNTRACED, item.time_ns, item, operator, node)
        return own or [next(chain(unaddressed, unsent), untraced)]

    def _find_instances(self, operator: int, attribute: str) -> dict[Group, set[int]]:
        """By value: where the operator has made or discarded events of it."""
        lineage, keys, found = self._lineage, self._graph.keys[operator], dict[Group, set[int]]()
        seen = [(event, event.node) for key in keys for event in lineage.made.get(key, ())]
        seen += [
            (lineage.items[id], at)
            for _, at, *key, id, cause in lineage.discards
            if tuple(key) in keys and cause != "filtered"
        ]
        for item, node in seen:
            found.setdefault(lineage.group(item, (attribute,)), set()).add(node)
        return found

    def _on_the_way(self, item: Item, operator: int) -> Iterator[DropPoint]:
        graph = self._graph
        spread = operator in graph.spreads
        if not spread and graph.tree[operator].stream not in self._many:
            yield from super()._on_the_way(item, operator)
            return
        lost = [
            each
            for each in self._traces.of(item.id)
            if each.arrived_ns is None and each.query_id in (None, *graph.queries)
        ]
        if graph.is_fanned(item, operator):
            for trace in lost:
                if trace.destination is not None and trace.destination in graph.hosts[operator]:
                    yield self._lost(item, operator, trace, trace.destination)
            return
        if not lost or any(
            spread or each.discard == "filtered" for each in self._at_operator(item, operator)
        ):
            return
        hosts = self.hosts(item, operator)
        for trace in lost:
            # A message that nobody took has no logged destination.
            node = trace.destination
            if node is None:
                node = next((each for each in hosts if each != trace.origin), None if hosts else graph.sink)
            if node is not None and (node in hosts or not hosts):
                yield self._lost(item, operator, trace, node)


class ExchangeAttribution(Attribution):
    def __init__(self, index: LogIndex, graph: OperatorGraph, points: ExchangeDrops) -> None:
        super().__init__(index, graph)
        self._producers = index.producers
        self._points = points
        self._buffer_ns = float(index.log.config["buffer_s"]) * SECOND

    def _on_the_way(self, point: DropPoint, trace: MessageTrace) -> Loss:
        if point.crashed_ns is not None:
            return super()._on_the_way(point, trace)
        loss = self._producers.held_up(trace, point.node)
        assert loss
        if loss.cause is Cause.PRODUCER_LEFT and loss.node == trace.origin:
            loss = loss._replace(detail=f"{self._topology.name(trace.origin, True)} left with it.")
        return self._reaching(point, loss, known=trace.destination is not None)

    def _reaching(self, point: DropPoint, loss: Loss, known: bool = False) -> Loss:
        """Where the log does not tell which instance it was for, none is named."""
        if not known and not self._points.hosts(point.item, point.operator):
            loss = _without(loss, point.node, self._topology.name(point.node))
        return self._never_reached(point, loss)

    def _late(self, point: DropPoint, text: str) -> Loss:
        """If no buffer's wait can have ended, then the stream's patience had."""
        reading = self._index.lineage.last_reading(point.item)
        many = self._index.lineage.streams[reading.id] in self._producers.streams
        if not many or point.time_ns - reading.time_ns >= self._buffer_ns:
            return super()._late(point, text + f" It came from {self._name(reading)}." * many)
        at_ns = self._producers.given_up_ns(reading, self._graph.queries, point.time_ns)
        when = "" if at_ns is None else f" at {seconds(at_ns)}"
        text = f"{{item}} came to {{place}} after the stream had given up on {self._name(reading)}{when}."
        return super()._late(point, text)._replace(cause=Cause.GIVEN_UP)

    def _name(self, reading: Item) -> str:
        """For a text that is yet to be filled in."""
        return self._topology.name(reading.node).replace("{", "{{").replace("}", "}}")

    def _untraced(self, point: DropPoint) -> Loss:
        if not self._index.log.has_messages or not self._graph.is_fanned(point.item, point.operator):
            return super()._untraced(point)
        behind = self._delay_causes.copy_subscription(point)
        return self.at(point, Cause.NOT_SUBSCRIBED, "{item} was not sent to the copy of {place}.", behind)

    def _unlogged(self, point: DropPoint) -> Loss | None:
        item, graph, end_ns = point.item, self._graph, self._topology.end_ns
        if self._index.log.has_messages:
            return None
        hosts = self._points.hosts(item, point.operator) if point.operator in graph.spreads else None
        hosts = [point.node] if graph.is_fanned(item, point.operator) else hosts
        host = graph.host(point.operator, item.time_ns) if hosts is None else (hosts or [graph.sink])[-1]
        if hosts != [] and host == item.node:
            return None
        left = self._producers.away(item.node, item.time_ns, end_ns)
        until_ns = max(item.time_ns, left.time_ns) if left else end_ns
        loss = self._topology.obstacle(item.node, host, (item.time_ns + until_ns) // 2)
        loss = left._replace(behind=loss) if left else loss
        unlogged = Loss(Cause.UNLOGGED, item.time_ns, item.node, "Its hops were not logged.", host)
        return self._reaching(point._replace(node=host), loss or unlogged)


def _without(loss: Loss, node: int, name: str) -> Loss:
    """That node only stood in for the host."""
    detail = loss.detail.replace(f" to {name}.", " to its host.")
    behind = loss.behind and _without(loss.behind, node, name)
    return loss._replace(detail=detail, other=None if loss.other == node else loss.other, behind=behind)
