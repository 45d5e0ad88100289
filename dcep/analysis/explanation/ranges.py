"""The losses of a range, whose stores and consumer log less than operators do."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial

from dcep.analysis.explanation.attribution import Attribution
from dcep.analysis.explanation.causes import Cause, Loss
from dcep.analysis.explanation.drops import DropPoint
from dcep.analysis.explanation.graphs import APPLICATION, OperatorGraph
from dcep.analysis.explanation.index import LogIndex
from dcep.analysis.explanation.lineage import Item
from dcep.analysis.explanation.traces import MessageTrace
from dcep.core.units import NEVER, nanoseconds

_DELAYED = (Cause.TOO_LATE, Cause.UNSUBSCRIBED, Cause.UNDER_WAY, Cause.NOT_SUBSCRIBED)


class RangeAttribution(Attribution):
    """A reading passes through a store, and a result through the coordinator's. Neither logs its drops."""

    def __init__(self, index: LogIndex, graph: OperatorGraph) -> None:
        super().__init__(index, graph)
        self._settings = index.log.config["mobile_query"]
        self._longest: dict[tuple[int, int], Loss | None] = {}

    def of(self, point: DropPoint) -> Loss:
        loss = super().of(point)
        if loss.behind or loss.cause not in _DELAYED or self._index.log.table("faults").is_empty():
            return loss
        if not point.item.inputs and not self._is_kept(point.item, self._graph.switch_ns):
            return loss  # no fault was needed to miss it
        return loss._replace(behind=self._longest_fault(point, loss.time_ns))

    def _discarded(self, point: DropPoint) -> Loss:
        if point.discard == "superseded":
            text = "{item} was held or came only after the consumer had given up on its range."
            return self._late(point, text)
        return super()._discarded(point)

    def _removed(self, point: DropPoint, text: str) -> Loss:
        return self.at(point, Cause.UNSUBSCRIBED, text, self._behind_removal(point))

    def _untraced(self, point: DropPoint) -> Loss:
        return (
            self._outside(point)
            or self._in_store(point)
            or self._with_sender(point, point.item.node)
            or self._not_asked_for(point)
            or self._unlogged(point)
            or self._unsent(point)
        )

    def _outside(self, point: DropPoint) -> Loss | None:
        graph, item = self._graph, point.item
        assert graph.computed
        if item.inputs:
            outside = point.operator == APPLICATION and item.start_ns < graph.asked_from_ns
        else:
            outside = not self._index.graphs.holds(graph.computed, item)
        text = "{item} lies outside the nearby range that was computed instead."
        return self.at(point, Cause.OTHER_RANGE, text) if outside else None

    def _not_asked_for(self, point: DropPoint) -> Loss | None:
        item, installed_ns = point.item, min(self._graph.hosts[point.operator].values(), default=NEVER)
        if item.inputs or (
            item.time_ns >= installed_ns and not self._delay_causes.lost_subscription(item.time_ns)
        ):
            return None
        text = "{item} was made on {node} before the range was asked for there, and no history sent it."
        asked = point._replace(time_ns=min(max(item.time_ns, installed_ns), self._topology.end_ns))
        return self.at(point, Cause.NOT_SUBSCRIBED, text, self._delay_causes.subscription(asked))

    def _unsent(self, point: DropPoint) -> Loss:
        """Histories and consumers take a channel in order, and log nothing of what waits behind a gap."""
        item, hosts = point.item, self._graph.hosts[point.operator]
        came = [
            each.destination
            for each in self._index.traces.of(item.id)
            if each.destination in hosts and each.arrived_ns is not None
        ]
        if came:
            waiting = point._replace(time_ns=self._topology.end_ns, node=came[-1] or 0)
            if behind := self._delay_causes.blockage(waiting):
                text = "{item} still waited on {node} for an earlier message."
                return self.at(waiting, Cause.UNDER_WAY, text, behind)
        if point.operator == APPLICATION:
            text = "{node} did not serve the consumer when it had {item}."
            obstacle = self._topology.obstacle(item.node, self._graph.sink, item.time_ns)
            return self.at(point, Cause.UNSUBSCRIBED, text, obstacle)
        text = "{item} was made on {node} while it did not feed {operator}."
        return self.at(point, Cause.NOT_SUBSCRIBED, text, self._delay_causes.subscription(point))

    @cached_property
    def _coordinator(self) -> int:
        """It hosts the root, unless a policy places that. Then it is where the first request went."""
        graph, log = self._graph, self._index.log
        root = graph.hosts[graph.tree[APPLICATION].children[0]]
        if root and not log.config.get("placement"):
            return next(iter(root))
        if isinstance(brokers := self._settings["brokers"], list):
            return int(log.table("nodes").filter(label=brokers[0])["node"][0])
        requests = (each for each in self._index.traces.sent(graph.query) if each.origin == graph.sink)
        return next(
            (each.destination for each in requests if each.destination is not None),
            next(iter(root), graph.sink),
        )

    def _is_kept(self, item: Item, time_ns: int) -> bool:
        """Whether a request at that time gets it, if its store has lost nothing."""
        keeps = bool(item.inputs) or self._settings["history"] != "none"
        return time_ns <= item.time_ns or time_ns < item.end_ns + keeps * nanoseconds(
            self._settings["history_s"]
        )

    def _store_of(self, point: DropPoint) -> tuple[int, MessageTrace | None]:
        """Its node, and the message that took it there."""
        item, traces = point.item, self._index.traces.of(point.item.id)
        if item.inputs:
            node = self._coordinator
            return node, next((each for each in traces if each.destination == node), None)
        if self._settings["history"] != "brokers":
            return item.node, None
        if not self._index.log.has_messages:
            return self._graph.host(point.operator, item.time_ns), None
        pushed = next((each for each in traces if each.query_id is None), None)
        return item.node if not pushed or pushed.destination is None else pushed.destination, pushed

    def _asked_ns(self, point: DropPoint, store: int) -> int:
        """When the range's request came to the store."""
        if point.item.inputs:
            return self._graph.answered_ns
        ((query, _),) = self._graph.keys[point.operator]
        for host, installed_ns in self._graph.hosts[point.operator].items():
            if host == store or not self._index.log.has_messages:
                return installed_ns
            for each in self._index.traces.sent(query, installed_ns):
                if (each.kind, each.origin, each.destination) == ("subscription", host, store):
                    return each.until_ns
        return NEVER

    def _in_store(self, point: DropPoint) -> Loss | None:
        """Lost on its way to its store, in it, or as it was to leave."""
        item = point.item
        if item.inputs and point.operator != APPLICATION:
            return None
        store, inbound = self._store_of(point)
        if inbound and inbound.arrived_ns is None:
            crashed_ns = self._index.lineage.lost_by_sender_ns(item, inbound.origin, inbound.sent_ns)
            return self._on_the_way(point._replace(node=store, crashed_ns=crashed_ns), inbound)
        volatile = self._index.log.config.get("data_store", {}).get("kind") != "persistent"
        crashes = self._topology.downtimes(store, inbound.until_ns if inbound else item.time_ns, NEVER)
        if volatile and crashes:
            (crash_ns, _), asked_ns = crashes[0], self._asked_ns(point, store)
            waited = crash_ns <= asked_ns or (inbound and self._overtook(inbound, crash_ns))
            if waited and self._is_kept(item, asked_ns):
                text = "{node} went down, and lost {item} from its history before the range had it."
                return self.at(point._replace(time_ns=crash_ns, node=store), Cause.CRASH, text)
        return self._with_sender(point, store)

    def _with_sender(self, point: DropPoint, node: int) -> Loss | None:
        """Lost in a crash before its first hop. A reading may have waited there for another range."""
        item, lineage = point.item, self._index.lineage
        if item.inputs:
            lost_ns = lineage.lost_by_sender_ns(item, node, 0, self._graph.queries)
        elif self._settings["history"] == "brokers" and node == item.node and not self._store_of(point)[1]:
            lost_ns = lineage.lost_by_sender_ns(item, node, 0)
        else:
            lost_ns = lineage.lost_by_sender_ns(item, node, self._asked_ns(point, node), self._graph.queries)
        return (
            self._discarded(point._replace(time_ns=lost_ns, node=node, discard="crashed"))
            if lost_ns
            else None
        )

    def _overtook(self, inbound: MessageTrace, time_ns: int) -> bool:
        """Whether it then still waited for an earlier event of its channel."""
        earlier = self._index.traces.sent(inbound.query_id, until_ns=inbound.sent_ns)
        channel = inbound.origin, inbound.destination, "event"
        return any(
            (each.origin, each.destination, each.kind) == channel and each.until_ns > time_ns
            for each in earlier
        )

    @cached_property
    def _sensors(self) -> set[int]:
        streams = {each.stream for each in self._graph.tree.values() if each.stream}
        return {each.node for stream in streams for each in self._index.graphs.readings(self._graph, stream)}

    def _longest_fault(self, point: DropPoint, lost_ns: int) -> Loss | None:
        """What held the range up for longest, from when it could have had the item."""
        graph, item = self._graph, point.item
        from_ns = max(item.end_ns, graph.switch_ns) if item.inputs else graph.switch_ns
        # A reading that nobody asked for is dated by its making, and the operator may have come later.
        until_ns = max(lost_ns, min([graph.until_ns, *graph.hosts[point.operator].values()]))
        if (from_ns, until_ns) not in self._longest:
            spans = self._spans(from_ns, until_ns)
            longest = sorted(spans, key=lambda each: max(each[0], from_ns) - min(each[1], until_ns))
            self._longest[from_ns, until_ns] = next(filter(None, (why() for _, _, why in longest)), None)
        return self._longest[from_ns, until_ns]

    def _spans(self, from_ns: int, until_ns: int) -> Iterator[tuple[int, int, Callable[[], Loss | None]]]:
        """The downtimes of the range's nodes, and the times that its messages were under way."""
        graph, traces, topology = self._graph, self._index.traces, self._topology
        nodes = {self._coordinator, *self._sensors, *(node for own in graph.hosts.values() for node in own)}
        for node in sorted(nodes):
            for span in topology.downtimes(node, from_ns, until_ns):
                yield *span, partial(topology.outage, node, span[0])
        begun_ns = min(graph.switch_ns, graph.answered_ns)
        messages = [each for query in self._graph.queries for each in traces.sent(query, begun_ns, until_ns)]
        messages += (each for each in traces.sent(None, graph.from_ns, until_ns) if each.origin in nodes)
        for each in messages:
            end_ns = self._delay_causes.emptied_ns(each) or each.until_ns
            if end_ns > from_ns and (each.arrived_ns or each.kind != "marker"):  # a later one replaces it
                yield each.sent_ns, end_ns, partial(self._delay_causes.of_message, each, graph.sink)
