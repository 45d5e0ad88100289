"""Gives a drop point its cause, its place and a sentence, and looks for what lay behind it."""

from dcep.analysis.explanation.causes import Cause, Loss, seconds
from dcep.analysis.explanation.delay_causes import DelayCauses
from dcep.analysis.explanation.delays import PARTS
from dcep.analysis.explanation.drops import DropPoint, Reach
from dcep.analysis.explanation.graphs import APPLICATION, OperatorGraph
from dcep.analysis.explanation.index import LogIndex
from dcep.analysis.explanation.traces import MessageTrace

_DISCARDS = {
    "late": (Cause.TOO_LATE, "{item} came to {place} after a newer one had been released."),
    "shed_queue": (Cause.SHED, "{item} was shed from the processor's queue, for {place}."),
    "shed_buffer": (Cause.SHED, "{item} was shed from the buffer of {place}."),
    "shed_partial": (Cause.SHED, "{item} was shed from the partial matches of {place}."),
    "out_of_memory": (Cause.SHED, "{item} found no memory at {place}."),
    "store_full": (Cause.SHED, "{item} found the data store full, at {place}."),
    "not_subscribed": (Cause.NOT_SUBSCRIBED, "{item} was made on {node} before {operator} was fed."),
    "unsubscribed": (Cause.UNSUBSCRIBED, "{item} was still at {place} when that left."),
    "superseded": (
        Cause.PLACED_ANEW,
        "{item} was left to an earlier placement of the query, which did not report it.",
    ),
    "source_down": (Cause.NODE_DOWN, "{item} was due while its source, {node}, was down."),
    "undelivered": (Cause.UNLOGGED, "{item} is a proximity event that never came to {node}."),
    "crashed": (Cause.CRASH, "{node} went down while it held {item}."),
    "state_lost": (Cause.MIGRATION, "{operator} moved without {item}, which it held on {node}."),
    "still_buffered": (Cause.UNDER_WAY, "{item} still waited for other inputs, at {place}."),
    "still_queued": (Cause.UNDER_WAY, "{item} still waited for the processor, at {place}."),
    "still_stored": (Cause.UNDER_WAY, "{item} was still stored for {place}, which was not active."),
    "still_unclaimed": (Cause.NOT_SUBSCRIBED, "{item} waited on {node} for {operator}, which never came."),
    "still_unasked": (Cause.UNDER_WAY, "{item} still waited on {node} for a request from {operator}."),
    "still_migrating": (
        Cause.UNDER_WAY,
        "{item} was still on {node}, as {operator} had not finished moving.",
    ),
}


class Attribution:
    def __init__(self, index: LogIndex, graph: OperatorGraph) -> None:
        self._index = index
        self._topology = index.topology
        self._delay_causes = DelayCauses(index, graph)
        self._graph = graph
        self._known: dict[tuple[int, int, int], Loss] = {}

    def of(self, point: DropPoint) -> Loss:
        """Of one that never came to the matcher, or was taken from it."""
        key = point.item.id, point.operator, point.node
        if key not in self._known:
            if point.trace:
                loss = self._on_the_way(point, point.trace)
            elif point.outbox is not None:
                loss = self._in_outbox(point, point.outbox)
            elif point.reach is Reach.UNTRACED:
                loss = self._untraced(point)
            else:
                loss = self._discarded(point)
            self._known[key] = loss
        return self._known[key]

    def at(self, point: DropPoint, cause: Cause, text: str, behind: Loss | None = None) -> Loss:
        operator, node = self._graph.tree[point.operator], self._topology.name(point.node)
        gated = self._index.traces.holds_back and point.node not in self._graph.hosts[point.operator]
        place = f"the gate to {operator} on {node}" if gated and point.held else f"{operator} on {node}"
        detail = text.format(item=point.item, operator=operator, node=node, place=place)
        return self._about(
            point, Loss(cause, point.time_ns, point.node, detail[0].upper() + detail[1:], behind=behind)
        )

    def _about(self, point: DropPoint, loss: Loss) -> Loss:
        return loss._replace(
            operator_id=None if point.operator == APPLICATION else point.operator, event_id=point.item.id
        )

    def _on_the_way(self, point: DropPoint, trace: MessageTrace) -> Loss:
        loss = self._index.traces.main_cause(trace, point.node, point.crashed_ns)
        if point.crashed_ns is not None:
            crash = point._replace(time_ns=point.crashed_ns, node=trace.origin)
            return self.at(crash, *_DISCARDS["crashed"], loss)
        assert loss
        return self._never_reached(point, loss)

    def _in_outbox(self, point: DropPoint, origin: int) -> Loss:
        kept = f"It stayed in the outbox of {self._topology.name(origin)}."
        loss = self._delay_causes.full_outbox(point, origin)
        loss = loss and loss._replace(detail=f"{kept} {loss.detail}")
        return self._never_reached(
            point, loss or Loss(Cause.UNDER_WAY, point.time_ns, origin, kept, point.node)
        )

    def _never_reached(self, point: DropPoint, loss: Loss) -> Loss:
        opening = f"{str(point.item).capitalize()} never reached {self._graph.tree[point.operator]}."
        return self._about(point, loss._replace(detail=f"{opening} {loss.detail}"))

    def _discarded(self, point: DropPoint) -> Loss:
        cause, text = _DISCARDS.get(str(point.discard), (Cause.UNKNOWN, "{item} was discarded at {place}."))
        if point.discard == "undelivered" and (loss := self._index.undelivered(point.item)):
            return self._never_reached(point, loss)
        if cause is Cause.TOO_LATE:
            return self._late(point, text)
        if cause is Cause.UNSUBSCRIBED:
            return self._removed(
                point, text if point.held else "{item} came to {node} after {operator} had left."
            )
        if cause is Cause.NOT_SUBSCRIBED:
            return self.at(point, cause, text, self._delay_causes.subscription(point))
        if point.discard == "still_stored" and self._topology.is_down(point.node, point.time_ns):
            return self.at(point, Cause.NODE_DOWN, "{item} was stored for {place}, which stayed down.")
        waits_for_others = point.discard in ("still_buffered", "still_migrating", "still_unasked")
        return self.at(point, cause, text, self._delay_causes.blockage(point) if waits_for_others else None)

    def _late(self, point: DropPoint, text: str) -> Loss:
        if not self._index.log.has_messages:
            return self.at(point, Cause.TOO_LATE, text)
        parts_ns, behind, message_id = self._delay_causes.age(point)
        part, part_ns = parts_ns.most_common(1)[0]
        text += f" It was {seconds(parts_ns.total())} old, {seconds(part_ns)} of them {PARTS[part]}."
        return self.at(point, Cause.TOO_LATE, text, behind)._replace(message_id=message_id)

    def _removed(self, point: DropPoint, text: str) -> Loss:
        if point.time_ns < self._graph.until_ns:
            return self.at(point, Cause.PLACED_ANEW, text)
        return self.at(point, Cause.UNSUBSCRIBED, text, self._behind_removal(point))

    def _behind_removal(self, point: DropPoint) -> Loss | None:
        """Why it came after its operator had gone, or was still in its buffer."""
        if not point.held:
            return self._delay_causes.age(point).behind
        traces = self._index.traces
        return self._delay_causes.blockage(point) if traces.has_markers or traces.holds_back else None

    def _untraced(self, point: DropPoint) -> Loss:
        graph, item = self._graph, point.item
        if not item.inputs and item.time_ns < self._index.fed_ns(graph.keys[point.operator], item.node):
            return self._discarded(point._replace(discard="not_subscribed"))
        if loss := self._unlogged(point):
            return loss
        if item.time_ns >= graph.until_ns:
            return self.at(point, Cause.UNSUBSCRIBED, "{item} was made on {node} after its query had left.")
        if any(len(graph.keys[id]) > 1 for id in (point.operator, *graph.tree[point.operator].children)):
            text = "{item} was made on {node} before this query had joined the one whose operator it shares."
            return self.at(point, Cause.NOT_SUBSCRIBED, text, self._delay_causes.subscription(point))
        if self._index.placed_anew_ns(graph.query):
            return self.at(point, Cause.PLACED_ANEW, "{item} was sent to neither placement of {operator}.")
        return self.at(point, Cause.UNKNOWN, "The log has no trace of {item} after {node}.")

    def _unlogged(self, point: DropPoint) -> Loss | None:
        item, host = point.item, self._graph.host(point.operator, point.item.time_ns)
        if self._index.log.has_messages or host == item.node:
            return None
        obstacle = self._topology.obstacle(item.node, host, (item.time_ns + self._topology.end_ns) // 2)
        unlogged = Loss(Cause.UNLOGGED, item.time_ns, item.node, "Its hops were not logged.", host)
        return self._never_reached(point, obstacle or unlogged)
