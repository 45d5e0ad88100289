"""What kept an event, the inputs that it waited for, or a subscription from coming in time."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from functools import cache, partial
from itertools import accumulate, chain
from operator import attrgetter
from typing import NamedTuple

from dcep.analysis.explanation.causes import Cause, Loss
from dcep.analysis.explanation.delays import PARTS, Leg, longest_wait
from dcep.analysis.explanation.drops import DropPoint, Reach
from dcep.analysis.explanation.graphs import APPLICATION, OperatorGraph
from dcep.analysis.explanation.index import LogIndex
from dcep.analysis.explanation.lineage import Item
from dcep.analysis.explanation.traces import MessageTrace
from dcep.core.units import NEVER

_arrival, _beginning = attrgetter("until_ns"), attrgetter("sent_ns", "id")


class Age(NamedTuple):
    parts_ns: Counter[str]
    behind: Loss | None  # of the longest part, if that was the network's or a producer's
    message_id: int | None  # the last on its way


class DelayCauses:
    def __init__(self, index: LogIndex, graph: OperatorGraph) -> None:
        self._index = index
        self._topology = index.topology
        self._traces = index.traces
        self._graph = graph
        self._producers = index.producers
        self._gap = cache(self._find_gap)
        self._cut = cache(self._find_cut)
        self._lost_request = cache(self._find_lost_request)
        self._subscriptions = cache(self._find_subscriptions)

    def age(self, point: DropPoint) -> Age:
        legs = self._index.paths.to(point.item, point.node, point.time_ns)
        parts_ns = Counter({part: sum(getattr(leg.step, part) for leg in legs) for part in PARTS})
        traces = [trace for leg in legs for trace in leg.traces]
        message_id = max(traces, key=_arrival).arrived_id if traces else None
        part, part_ns = parts_ns.most_common(1)[0]
        if part == "buffering_ns" and (wait := longest_wait(legs)) and 2 * wait.duration_ns > part_ns:
            return Age(parts_ns, self._producers.cause_of(wait.last), message_id)
        if (
            part == "stored_ns"
            and 2 * legs[0].step.stored_ns > part_ns
            and (loss := self._fed_late(point.item))
        ):
            return Age(parts_ns, loss, message_id)
        if part == "stored_ns" and self._traces.holds_back:
            return Age(parts_ns, self._held_back(max(legs, key=attrgetter("step.stored_ns"))), message_id)
        if not traces or part not in ("resending_ns", "transit_ns"):
            return Age(parts_ns, None, message_id)
        slowest = max(traces, key=lambda each: _arrival(each) - each.sent_ns)
        return Age(parts_ns, self._producers.held_up(slowest, slowest.destination or 0), message_id)

    def _held_back(self, leg: Leg) -> Loss | None:
        """It waited for a request or an acknowledgement from the node that it then went to."""
        if not leg.traces or (first := leg.traces[-1]).destination is None:
            return None
        since_ns = first.sent_ns - leg.step.stored_ns
        return self._traces.trouble(first.origin, first.destination, since_ns, first.sent_ns)

    def full_outbox(self, point: DropPoint, origin: int) -> Loss | None:
        """It waits for the acknowledgement of an earlier message."""
        lost = self._traces.first_lost(self._graph.queries, [point.node])
        ahead = (each for each in lost if each.origin == origin and each.kind in ("event", "marker"))
        if trace := min(ahead, key=_beginning, default=None):
            return self.of_message(trace, point.node)
        return self._traces.trouble(origin, point.node, point.item.time_ns, point.time_ns)

    def _is_of_many(self, item: Item) -> bool:
        return self._index.lineage.streams.get(item.id) in self._producers.streams

    def _fed_late(self, item: Item) -> Loss | None:
        """If a source kept its last reading for a subscription."""
        reading, queries = self._index.lineage.last_reading(item), self._graph.queries
        fed_ns = self._producers.fed_ns(reading.node, queries)
        kept = self._is_of_many(reading) or (self._graph.range_id is None and fed_ns < NEVER)
        if not kept or fed_ns <= reading.time_ns:
            return None
        detail = f"The subscription reached {self._topology.name(reading.node)} only then."
        behind = self.subscription(
            DropPoint(Reach.WAITING, reading.time_ns, reading, APPLICATION, reading.node)
        )
        return Loss(Cause.NOT_SUBSCRIBED, fed_ns, reading.node, detail, behind=behind)

    def blockage(self, point: DropPoint) -> Loss | None:
        """An input that waits to be asked may be kept waiting by whatever holds up an operator above it."""
        graph, time_ns = self._graph, point.time_ns
        if not self._traces.holds_back or point.operator == APPLICATION:
            return self._blockage(point)
        if point.discard == "still_unasked" and (request := self._lost_request(point.operator, point.node)):
            return self.of_message(request, point.node)
        points = [
            point._replace(operator=id, node=point.node if point.node in graph.hosts[id] else host)
            for id in graph.above(point.operator)
            for host in [graph.host(id, time_ns)]
        ]
        cuts = (self._cut(each.operator, time_ns, point.node) for each in points)
        return next(filter(None, chain(map(self._blockage, points), cuts)), None)

    def _find_cut(self, operator: int, time_ns: int, near: int) -> Loss | None:
        """A watermark that stays in an outbox leaves no trace. The ways of the node `near` come first."""
        edges = sorted(self._edges(operator, time_ns), key=lambda edge: near not in edge)
        return next(filter(None, (self._traces.trouble(*edge, time_ns, time_ns) for edge in edges)), None)

    def _find_lost_request(self, operator: int, node: int) -> MessageTrace | None:
        """To a gate, from that operator or one above it."""
        keys = {key for id in self._graph.above(operator) for key in self._graph.keys[id]}
        lost = (each for each in self._traces.lost_requests if (each.query_id, each.operator_id) in keys)
        return next((each for each in lost if each.destination == node), None)

    def _edges(self, operator: int, time_ns: int) -> Iterator[tuple[int, int]]:
        """Of its subtree: who sends to whom. Of many producers, only those that are there count."""
        graph = self._graph

        def hosts(id: int) -> set[int]:
            if graph.is_on_producers(id):
                return {node for node in graph.hosts[id] if not self._topology.is_absent(node, time_ns)}
            return {graph.host(id, time_ns)}

        for id in graph.subtree(operator):
            senders = self._sources(id).union(*map(hosts, graph.tree[id].children))
            yield from ((sender, host) for host in sorted(hosts(id)) for sender in sorted(senders - {host}))

    def _blockage(self, point: DropPoint) -> Loss | None:
        """A buffer waits for a message that never arrives, or for a node that is down and sends none."""
        graph, below = self._graph, self._graph.keys_below(point.operator)
        if wait := self._producers.wait(below, point.item.end_ns, point.time_ns - 1, point.time_ns):
            loss = self._producers.cause_of(wait.last)
            if loss.cause is Cause.PRODUCER_SILENT and not loss.behind:
                return loss._replace(behind=self._starved(point._replace(node=wait.last.producer)))
            return loss
        if graph.is_on_producers(point.operator) and (starved := self._starved(point)):
            return starved
        trace = self._gap(point.operator) or self.lost_subscription(point.time_ns)
        silence = self._silence(point)
        if trace and trace.sent_ns <= (silence or point).time_ns:
            return self.of_message(trace, self._addressee(trace, point))
        return silence

    def _starved(self, point: DropPoint) -> Loss | None:
        """What the copies on that producer, at or below the operator, have waited for in vain."""
        graph, node, time_ns = self._graph, point.node, point.time_ns
        for fan in (child for id in graph.subtree(point.operator) for child in graph.fans(id)):
            host = graph.host(fan, time_ns)
            ways = ((host, node, ("event", "marker")), (node, host, ("subscription",)))
            lost = (
                each
                for origin, destination, kinds in ways
                for each in self._traces.first_lost(graph.queries, [destination])
                if each.origin == origin and each.kind in kinds
            )
            if trace := min(lost, key=_beginning, default=None):
                return self.of_message(trace, node)
            cut = self._topology.obstacle(host, node, time_ns)
            if loss := cut or self._blockage(point._replace(operator=fan, node=host)):
                return loss
        return None

    def copy_subscription(self, point: DropPoint) -> Loss | None:
        """Why a copy had not asked an input for its events."""
        if point.node in self._graph.hosts[point.operator]:
            return self._starved(point._replace(time_ns=self._topology.end_ns))
        return self._producers.unsubscribed(point.node, self._graph.queries, point.time_ns)

    def _addressee(self, trace: MessageTrace, point: DropPoint) -> int:
        """For one that never left. What the operator's own host sends goes down, as a request does."""
        if not self._traces.holds_back or trace.destination is not None:
            return point.node
        edges = self._edges(point.operator, point.time_ns)
        peers = [b if a == trace.origin else a for a, b in edges if trace.origin in (a, b)]
        apart = (peer for peer in peers if self._topology.apart(trace.origin, peer, point.time_ns))
        return next(chain(apart, peers), point.node)

    def _find_gap(self, operator: int) -> MessageTrace | None:
        """The first message for its subtree that never arrived. Other operators may have the same hosts."""
        graph, below = self._graph, self._graph.subtree(operator)
        queries = {None, *(query for id in below for query, _ in graph.keys[id])}
        hosts = {node for id in below if not graph.is_on_producers(id) for node in graph.hosts[id]}
        senders = hosts | {node for id in below for node in self._sources(id)}
        own = (
            each
            for each in self._traces.first_lost(queries, hosts)
            if (each.origin in senders or each.kind in ("subscription", "migration"))
            and (graph.range_id is None or not self.emptied_ns(each))
        )
        # A request follows the way of a subscription, which may lead through other nodes.
        keys = set(graph.keys_below(operator))
        requests = (each for each in self._traces.lost_requests if (each.query_id, each.operator_id) in keys)
        return min(chain(own, requests), key=_beginning, default=None)

    def emptied_ns(self, trace: MessageTrace) -> int | None:
        """When its sender crashed, and put an empty message in its place, which leaves no gap."""
        lineage = self._index.lineage
        if trace.event_id is None or trace.arrived_ns is not None:
            return None
        return lineage.lost_by_sender_ns(lineage.items[trace.event_id], trace.origin, trace.sent_ns)

    def _sources(self, operator: int) -> set[int]:
        """Not those of a stream with many, whose holdups are logged."""
        stream = self._graph.tree[operator].stream
        single = stream and stream not in self._producers.streams
        return self._index.lineage.sources.get(stream or "", set()) if single else set()

    def _silence(self, point: DropPoint) -> Loss | None:
        """Of the nodes below its other inputs that were down then, the first to go."""
        graph, nodes = self._graph, set[int]()
        for child in graph.tree[point.operator].children:
            for id in () if graph.made(point.item, child) else graph.subtree(child):
                if id not in graph.spreads:
                    nodes.add(graph.host(id, point.time_ns))
                elif not graph.is_on_producers(id):  # its parent waits for every instance
                    nodes.update(graph.hosts[id])
                if graph.range_id is None:  # a range's sources come and go
                    nodes |= self._sources(id)
        outages = (self._topology.outage(node, point.time_ns) for node in sorted(nodes))
        return min(filter(None, outages), key=lambda loss: loss.time_ns, default=None)

    def subscription(self, point: DropPoint) -> Loss | None:
        """Why a source was not sending yet."""
        if self._is_of_many(point.item):
            return self._producers.unsubscribed(point.item.node, self._graph.queries, point.time_ns)
        for destination in point.item.node, None:
            trace = self.lost_subscription(point.time_ns, destination)
            if trace and (loss := self.of_message(trace, point.item.node)):
                return loss
        return self._topology.obstacle(self._graph.sink, point.item.node, point.time_ns)

    def lost_subscription(self, time_ns: int, destination: int | None = None) -> MessageTrace | None:
        """One that was still on its way then, to that node or to any."""
        sent_ns, slowest = self._subscriptions(destination)
        count = bisect_right(sent_ns, time_ns)
        return slowest[count - 1] if count and _arrival(slowest[count - 1]) > time_ns else None

    def _find_subscriptions(self, destination: int | None) -> tuple[list[int], list[MessageTrace]]:
        """When each was sent, and which of those sent by then was the last to arrive."""
        graph = self._graph
        sent = (each for id in graph.queries for each in self._traces.sent(id, until_ns=graph.life_ns[1]))
        if destination is None:  # nobody waits for ever for one of many producers
            hosts = (node for id in graph.tree if not graph.is_on_producers(id) for node in graph.hosts[id])
            passed = self._producers.nodes.difference(hosts)
            sent = (each for each in sent if each.destination not in passed)
        asking = (
            each for each in sent if each.kind == "subscription" and destination in (None, each.destination)
        )
        own = sorted(asking, key=_beginning)
        return [each.sent_ns for each in own], list(accumulate(own, partial(max, key=_arrival)))

    def of_message(self, trace: MessageTrace, presumed: int) -> Loss | None:
        """A message that never left its origin has no logged kind or destination."""
        destination = presumed if trace.destination is None else trace.destination
        loss = self._producers.held_up(trace, destination)
        kind = f" of the kind {trace.kind}" if trace.kind else ""
        return loss and loss._replace(detail=f"A message{kind} was held up. {loss.detail}")
