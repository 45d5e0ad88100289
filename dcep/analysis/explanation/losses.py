"""Gives a stop its cause, its place and a sentence, and looks for what lay behind it."""

from dcep.analysis.explanation.causes import Cause, Loss, seconds
from dcep.analysis.explanation.circuits import APPLICATION, Circuit
from dcep.analysis.explanation.delays import PARTS
from dcep.analysis.explanation.evidence import Evidence
from dcep.analysis.explanation.holdups import Holdups
from dcep.analysis.explanation.journeys import Journey
from dcep.analysis.explanation.stops import Reach, Stop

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
    "still_migrating": (
        Cause.UNDER_WAY,
        "{item} was still on {node}, as {operator} had not finished moving.",
    ),
}


class Losses:
    def __init__(self, evidence: Evidence, circuit: Circuit) -> None:
        self._evidence = evidence
        self._topology = evidence.topology
        self._holdups = Holdups(evidence, circuit)
        self._circuit = circuit
        self._known: dict[tuple[int, int, int], Loss] = {}

    def of(self, stop: Stop) -> Loss:
        """Of one that never came to the matcher, or was taken from it."""
        key = stop.item.id, stop.operator, stop.node
        if key not in self._known:
            if stop.journey:
                loss = self._on_the_way(stop, stop.journey)
            elif stop.reach is Reach.UNTRACED:
                loss = self._untraced(stop)
            else:
                loss = self._discarded(stop)
            self._known[key] = loss
        return self._known[key]

    def at(self, stop: Stop, cause: Cause, text: str, behind: Loss | None = None) -> Loss:
        operator, node = self._circuit.tree[stop.operator], self._topology.name(stop.node)
        detail = text.format(item=stop.item, operator=operator, node=node, place=f"{operator} on {node}")
        return self._about(
            stop, Loss(cause, stop.time_ns, stop.node, detail[0].upper() + detail[1:], behind=behind)
        )

    def _about(self, stop: Stop, loss: Loss) -> Loss:
        return loss._replace(
            operator_id=None if stop.operator == APPLICATION else stop.operator, event_id=stop.item.id
        )

    def _on_the_way(self, stop: Stop, journey: Journey) -> Loss:
        loss = self._evidence.journeys.setback(journey, stop.node, stop.crashed_ns)
        if stop.crashed_ns is not None:
            crash = stop._replace(time_ns=stop.crashed_ns, node=journey.origin)
            return self.at(crash, *_DISCARDS["crashed"], loss)
        assert loss
        return self._never_reached(stop, loss)

    def _never_reached(self, stop: Stop, loss: Loss) -> Loss:
        opening = f"{str(stop.item).capitalize()} never reached {self._circuit.tree[stop.operator]}."
        return self._about(stop, loss._replace(detail=f"{opening} {loss.detail}"))

    def _discarded(self, stop: Stop) -> Loss:
        cause, text = _DISCARDS.get(str(stop.discard), (Cause.UNKNOWN, "{item} was discarded at {place}."))
        if stop.discard == "undelivered" and (loss := self._evidence.undelivered(stop.item)):
            return self._never_reached(stop, loss)
        if cause is Cause.TOO_LATE:
            return self._late(stop, text)
        if cause is Cause.UNSUBSCRIBED:
            return self._removed(
                stop, text if stop.held else "{item} came to {node} after {operator} had left."
            )
        if cause is Cause.NOT_SUBSCRIBED:
            return self.at(stop, cause, text, self._holdups.subscription(stop))
        if stop.discard == "still_stored" and self._topology.is_down(stop.node, stop.time_ns):
            return self.at(stop, Cause.NODE_DOWN, "{item} was stored for {place}, which stayed down.")
        waits_for_others = stop.discard in ("still_buffered", "still_migrating")
        return self.at(stop, cause, text, self._holdups.blockage(stop) if waits_for_others else None)

    def _late(self, stop: Stop, text: str) -> Loss:
        if not self._evidence.log.has_messages:
            return self.at(stop, Cause.TOO_LATE, text)
        parts_ns, behind, message_id = self._holdups.age(stop)
        part, part_ns = parts_ns.most_common(1)[0]
        text += f" It was {seconds(parts_ns.total())} old, {seconds(part_ns)} of them {PARTS[part]}."
        return self.at(stop, Cause.TOO_LATE, text, behind)._replace(message_id=message_id)

    def _removed(self, stop: Stop, text: str) -> Loss:
        if stop.time_ns < self._circuit.until_ns:
            return self.at(stop, Cause.PLACED_ANEW, text)
        return self.at(stop, Cause.UNSUBSCRIBED, text, self._behind_removal(stop))

    def _behind_removal(self, stop: Stop) -> Loss | None:
        """Why it came after its operator had gone, or was still in its buffer."""
        if not stop.held:
            return self._holdups.age(stop).behind
        return self._holdups.blockage(stop) if self._evidence.journeys.has_markers else None

    def _untraced(self, stop: Stop) -> Loss:
        circuit, item = self._circuit, stop.item
        if not item.inputs and item.time_ns < self._evidence.fed_ns(circuit.keys[stop.operator]):
            return self._discarded(stop._replace(discard="not_subscribed"))
        if loss := self._unlogged(stop):
            return loss
        if item.time_ns >= circuit.until_ns:
            return self.at(stop, Cause.UNSUBSCRIBED, "{item} was made on {node} after its query had left.")
        if any(len(circuit.keys[id]) > 1 for id in (stop.operator, *circuit.tree[stop.operator].children)):
            text = "{item} was made on {node} before this query had joined the one whose operator it shares."
            return self.at(stop, Cause.NOT_SUBSCRIBED, text, self._holdups.subscription(stop))
        if self._evidence.placed_anew_ns(circuit.query):
            return self.at(stop, Cause.PLACED_ANEW, "{item} was sent to neither placement of {operator}.")
        return self.at(stop, Cause.UNKNOWN, "The log has no trace of {item} after {node}.")

    def _unlogged(self, stop: Stop) -> Loss | None:
        item, host = stop.item, self._circuit.host(stop.operator, stop.item.time_ns)
        if self._evidence.log.has_messages or host == item.node:
            return None
        obstacle = self._topology.obstacle(item.node, host, (item.time_ns + self._topology.end_ns) // 2)
        unlogged = Loss(Cause.UNLOGGED, item.time_ns, item.node, "Its hops were not logged.", host)
        return self._never_reached(stop, obstacle or unlogged)
