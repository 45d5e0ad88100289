"""What became of a reading or an event on its way to one operator."""

from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from operator import attrgetter
from typing import NamedTuple

from dcep.analysis.explanation.graphs import APPLICATION, OperatorGraph
from dcep.analysis.explanation.lineage import Item, Lineage
from dcep.analysis.explanation.traces import MessageTrace, MessageTraces


class Reach(IntEnum):
    """How far it came."""

    UNTRACED = 0  # the log has nothing of it there: it was never sent, or its hops were not logged
    LOST_ON_THE_WAY = 1
    DROPPED = 2
    WAITING = 3  # when the run ended
    USED = 4  # in a match, or a notification
    LEFT_OVER = 5  # the matcher had it, and let it go, or did not ask for it


_REACHES = {
    **dict.fromkeys(
        ("filtered", "block_broken", "expired", "unmatched", "negated", "merged", "still_partial"),
        Reach.LEFT_OVER,
    ),
    "not_pulled": Reach.LEFT_OVER,
    "still_unasked": Reach.WAITING,
    **dict.fromkeys(
        ("still_buffered", "still_queued", "still_stored", "still_unclaimed", "still_migrating"),
        Reach.WAITING,
    ),
}
_REMEMBERED = 50_000
_furthest = attrgetter("reach", "time_ns", "item.id")
_OF_HELD = ("crashed", "state_lost", "unsubscribed", "shed_partial", "shed_buffer")
_SPARE_COPIES = ("duplicate", "replicated", "doubled", "handed_over")  # another copy went on


class DropPoint(NamedTuple):
    reach: Reach
    time_ns: int
    item: Item
    operator: int
    node: int
    discard: str | None = None  # its cause in the log
    outbox: int | None = None  # the node on which it still waited to be sent
    trace: MessageTrace | None = None
    crashed_ns: int | None = None  # of the trace's origin, which then no longer resent it
    match: Item | None = None
    held: bool = False  # dropped after its operator had kept it, and not as it arrived

    @property
    def order(self) -> tuple[int, int, int, int, int]:
        """Operators work in event time, so what went wrong first in it led to the rest."""
        depth = self.operator if self.operator != APPLICATION else 2**31
        return (self.match or self.item).end_ns, self.reach is Reach.USED, depth, self.time_ns, self.item.id


class DropPoints:
    def __init__(
        self, graph: OperatorGraph, lineage: Lineage, traces: MessageTraces, notified_ns: dict[int, int]
    ) -> None:
        self._graph = graph
        self._lineage = lineage
        self._traces = traces
        self._notified_ns = notified_ns  # by event
        self._known: dict[tuple[int, int], list[DropPoint]] = {}  # of late

    def of(self, copies: Sequence[Item], operator: int) -> list[DropPoint]:
        """For each host of the operator, the point of the copy that came furthest. The furthest is last."""
        points = [point for item in copies for point in self.each(item, operator)]
        if len(points) > 1:
            points.sort(key=_furthest)
            points = sorted({point.node: point for point in points}.values(), key=_furthest)
        return points or [
            DropPoint(Reach.UNTRACED, copies[-1].time_ns, copies[-1], operator, copies[-1].node)
        ]

    def for_match(self, copies: Sequence[Item], operator: int, readings: Iterable[int]) -> list[DropPoint]:
        """Those of them that matter to the match with these readings."""
        return self.of(copies, operator)

    def each(self, item: Item, operator: int) -> list[DropPoint]:
        if (item.id, operator) not in self._known:
            if len(self._known) >= _REMEMBERED:
                self._known.clear()
            points = [
                *_final_fates(list(self._at_operator(item, operator))),
                *self._on_the_way(item, operator),
            ]
            points += self._unsent(item, operator, {point.node for point in points})
            self._known[item.id, operator] = points or list(self._before_leaving(item, operator))
        return self._known[item.id, operator]

    def _at_operator(self, item: Item, operator: int) -> Iterator[DropPoint]:
        graph, (first_ns, last_ns) = self._graph, self._graph.life_ns
        if operator == APPLICATION:
            last_ns = 2**63
            if item.id in self._notified_ns:
                yield DropPoint(
                    Reach.USED, self._notified_ns[item.id], item, operator, graph.sink, match=item
                )
        for time_ns, node, query, id, _, cause in self._lineage.discards.of(item.id):
            if id is None and node == graph.sink and cause != "still_unsent":
                id = APPLICATION
            if (
                (query, id) in graph.keys[operator]
                and cause not in _SPARE_COPIES
                and first_ns <= time_ns <= last_ns
                and (graph.range_id is None or node in graph.hosts[operator])  # or it is another range's
            ):
                held = cause in _OF_HELD and not self._arrived(item, node, time_ns)
                yield DropPoint(
                    _REACHES.get(cause, Reach.DROPPED), time_ns, item, operator, node, cause, held=held
                )
        matches = {each.node: each for each in self._lineage.uses.of(item.id) if graph.made(each, operator)}
        for node, match in matches.items():
            yield DropPoint(Reach.USED, match.time_ns, item, operator, node, match=match)

    def _arrived(self, item: Item, node: int, time_ns: int) -> bool:
        return any(
            (each.destination, each.arrived_ns) == (node, time_ns) for each in self._traces.of(item.id)
        )

    def _on_the_way(self, item: Item, operator: int) -> Iterator[DropPoint]:
        graph = self._graph
        hosts, queries = graph.hosts[operator], {query for query, _ in graph.keys[operator]}
        for trace in self._traces.of(item.id):
            if trace.arrived_ns is not None:
                continue
            # One message to a sink serves all the queries that share it, and is charged to one.
            pushed = not item.inputs and trace.destination == graph.sink
            if graph.range_id is not None and trace.query_id is not None:
                if (
                    not hosts
                    or trace.query_id not in queries
                    or not graph.life_ns[0] <= trace.sent_ns <= graph.life_ns[1]
                ):
                    continue
            elif not hosts and not pushed and trace.query_id not in (None, *queries):
                continue
            node = trace.destination
            if node is None:
                node = next((host for host in reversed(hosts) if host != trace.origin), graph.sink)
            if node in hosts or not hosts:
                yield self._lost(item, operator, trace, node)

    def _lost(self, item: Item, operator: int, trace: MessageTrace, node: int) -> DropPoint:
        way = Reach.LOST_ON_THE_WAY, trace.sent_ns, item, operator, node
        crashed_ns = self._lineage.lost_by_sender_ns(item, trace.origin, trace.sent_ns)
        return DropPoint(*way, trace=trace, crashed_ns=crashed_ns)

    def hosts(self, item: Item, operator: int) -> list[int]:
        """Those that it may have been due to."""
        return list(self._graph.hosts[operator])

    def _unsent(self, item: Item, operator: int, reached: set[int]) -> list[DropPoint]:
        """An outbox does not log whom it was for, so that is a host with no other trace of it.

        Of several, it is one to which an earlier message was lost, and then the newest.
        """
        graph, points = self._graph, []
        for time_ns, node, query, _, _, cause in self._lineage.discards.of(item.id):
            if cause == "still_unsent" and query in graph.queries:
                hosts = self.hosts(item, operator) or [graph.sink]
                newest, lost = graph.host(operator, item.time_ns), self._traces.first_lost([query], hosts)
                stuck = {each.destination for each in lost if each.origin == node}
                others = [host for host in hosts if host != node and host not in reached]
                for host in sorted(others, key=lambda host: (host not in stuck, host != newest))[:1]:
                    reached.add(host)
                    points.append(
                        DropPoint(Reach.LOST_ON_THE_WAY, time_ns, item, operator, host, cause, node)
                    )
        return points

    def _before_leaving(self, item: Item, operator: int) -> Iterator[DropPoint]:
        """Such a discard names no operator."""
        for time_ns, node, _, id, _, cause in self._lineage.discards.of(item.id):
            if self._graph.range_id is not None and cause == "crashed":
                continue  # it may have been on its way to another range
            if id is None and cause not in _SPARE_COPIES and (not item.inputs or cause == "crashed"):
                yield DropPoint(Reach.DROPPED, time_ns, item, operator, node, cause)


def _final_fates(points: list[DropPoint]) -> list[DropPoint]:
    """With `reuse`, or on two inputs, an event may be used and yet be dropped before its next use."""
    dropped = {point.node for point in points if point.held and point.discard != "unsubscribed"}
    return [point for point in points if point.node not in dropped or point.reach < Reach.USED]
