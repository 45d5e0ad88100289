"""Gives a stop its cause, its place and a sentence, and looks for what lay behind it."""

from bisect import bisect_right
from collections import Counter
from functools import cached_property
from itertools import accumulate

from dcep.explanation.causes import Cause, Loss, seconds
from dcep.explanation.circuits import APPLICATION, Circuit
from dcep.explanation.delays import PARTS
from dcep.explanation.evidence import Evidence
from dcep.explanation.journeys import Journey
from dcep.explanation.stops import Reach, Stop
from dcep.units import NEVER

_DISCARDS = {
    "late": (Cause.TOO_LATE, "{item} came to {place} after a newer one had been released."),
    "shed_queue": (Cause.SHED, "{item} was shed from the processor's queue, for {place}."),
    "shed_buffer": (Cause.SHED, "{item} was shed from the buffer of {place}."),
    "shed_partial": (Cause.SHED, "{item} was shed from the partial matches of {place}."),
    "out_of_memory": (Cause.SHED, "{item} found no memory at {place}."),
    "store_full": (Cause.SHED, "{item} found the data store full, at {place}."),
    "not_subscribed": (Cause.NOT_SUBSCRIBED, "{item} was made on {node} before {operator} was fed."),
    "unsubscribed": (Cause.UNSUBSCRIBED, "{place} was removed before it was done with {item}."),
    "superseded": (
        Cause.PLACED_ANEW,
        "{item} was left to an earlier placement of the query, which did not report it.",
    ),
    "source_down": (Cause.NODE_DOWN, "{item} was due while its source, {node}, was down."),
    "undelivered": (Cause.UNLOGGED, "{item} is a proximity event that never came to {node}."),
    "crashed": (Cause.CRASH, "{node} crashed while it held {item}."),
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
        self._journeys = evidence.journeys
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
        loss = self._journeys.setback(journey, stop.node, stop.crashed_ns)
        if stop.crashed_ns is not None:
            crash = stop._replace(time_ns=stop.crashed_ns, node=journey.origin)
            return self.at(crash, *_DISCARDS["crashed"], loss)
        assert loss
        return self._never_reached(stop, loss)

    def _never_reached(self, stop: Stop, loss: Loss) -> Loss:
        opening = f"{str(stop.item).capitalize()} never reached {self._circuit.tree[stop.operator]}."
        return self._about(stop, loss._replace(detail=f"{opening} {loss.detail}"))

    def _discarded(self, stop: Stop) -> Loss:
        if stop.discard == "superseded" and self._circuit.range_id is not None:
            return self._late(
                stop, "{item} was held or came only after the consumer had given up on its range."
            )
        cause, text = _DISCARDS.get(str(stop.discard), (Cause.UNKNOWN, "{item} was discarded at {place}."))
        if stop.discard == "undelivered" and (loss := self._evidence.undelivered(stop.item)):
            return self._never_reached(stop, loss)
        if cause is Cause.TOO_LATE:
            return self._late(stop, text)
        if cause is Cause.NOT_SUBSCRIBED:
            return self.at(stop, cause, text, self._held_up_subscription(stop))
        if stop.discard == "still_stored" and self._topology.is_down(stop.node, stop.time_ns):
            return self.at(stop, Cause.NODE_DOWN, "{item} was stored for {place}, which stayed down.")
        if (
            cause is Cause.UNSUBSCRIBED
            and stop.time_ns < self._circuit.until_ns
            and self._circuit.range_id is None
        ):
            return self.at(stop, Cause.PLACED_ANEW, text)
        waits_for_others = stop.discard in ("still_buffered", "still_migrating")
        return self.at(stop, cause, text, self._blockage(stop) if waits_for_others else None)

    def _late(self, stop: Stop, text: str) -> Loss:
        """The longest part of its delay lies behind it, if that was the network's."""
        if not self._evidence.log.has_messages:
            return self.at(stop, Cause.TOO_LATE, text)
        legs = self._evidence.paths.to(stop.item, stop.node, stop.time_ns)
        parts_ns = Counter({part: sum(getattr(leg.step, part) for leg in legs) for part in PARTS})
        (part, part_ns), behind = parts_ns.most_common(1)[0], None
        journeys = [journey for leg in legs for journey in leg.journeys]
        if journeys and part in ("resending_ns", "transit_ns"):
            slowest = max(journeys, key=lambda each: (each.arrived_ns or 0) - each.sent_ns)
            behind = self._journeys.setback(slowest, slowest.destination or 0)
        text += f" It was {seconds(parts_ns.total())} old, {seconds(part_ns)} of them {PARTS[part]}."
        return self.at(stop, Cause.TOO_LATE, text, behind)

    def _blockage(self, stop: Stop) -> Loss | None:
        """One message that never arrives holds up all that follow it, if a buffer waits for ever."""
        circuit, below = self._circuit, self._circuit.subtree(stop.operator)
        queries = {None, *(query for id in below for query, _ in circuit.keys[id])}
        nodes = {node for id in below for node in circuit.hosts[id]}
        journey = self._journeys.first_lost(queries, nodes) or self._lost_subscription(self._topology.end_ns)
        return self._setback_of(journey) if journey else None

    def _setback_of(self, journey: Journey) -> Loss | None:
        destination = self._circuit.sink if journey.destination is None else journey.destination
        loss = self._journeys.setback(journey, destination)
        return loss and loss._replace(
            detail=f"A message of the kind {journey.kind} was held up. {loss.detail}"
        )

    @cached_property
    def _subscriptions(self) -> tuple[list[int], list[Journey]]:
        """When each was sent, and which of those sent by then was the last to arrive."""
        queries = {query for keys in self._circuit.keys.values() for query, _ in keys}
        own = [
            each for each in self._evidence.subscriptions(queries) if each.sent_ns <= self._circuit.life_ns[1]
        ]
        slowest = accumulate(own, _slower)
        return [each.sent_ns for each in own], list(slowest)

    def _lost_subscription(self, time_ns: int) -> Journey | None:
        """One that was still on its way then."""
        sent_ns, slowest = self._subscriptions
        count = bisect_right(sent_ns, time_ns)
        return slowest[count - 1] if count and _arrival(slowest[count - 1]) > time_ns else None

    def _held_up_subscription(self, stop: Stop) -> Loss | None:
        if journey := self._lost_subscription(stop.time_ns):
            return self._setback_of(journey)
        return self._topology.obstacle(self._circuit.sink, stop.item.node, stop.time_ns)

    def _untraced(self, stop: Stop) -> Loss:
        circuit, evidence, item = self._circuit, self._evidence, stop.item
        if circuit.range_id is not None:
            if loss := self._untraced_in_range(stop):
                return loss
        elif not item.inputs and item.time_ns < evidence.fed_ns(circuit.keys[stop.operator]):
            return self._discarded(stop._replace(discard="not_subscribed"))
        hosts = circuit.hosts[stop.operator] or {circuit.sink: 0}
        host = max(hosts, key=lambda node: (hosts[node] <= item.time_ns, hosts[node]))
        if not evidence.log.has_messages and host != item.node:
            middle_ns = (item.time_ns + self._topology.end_ns) // 2
            unlogged = Loss(Cause.UNLOGGED, item.time_ns, item.node, "Its hops were not logged.", host)
            return self._never_reached(stop, self._topology.obstacle(item.node, host, middle_ns) or unlogged)
        if circuit.range_id is not None:
            return self._unsent_in_range(stop)
        if item.time_ns >= circuit.until_ns:
            return self.at(stop, Cause.UNSUBSCRIBED, "{item} was made on {node} after its query had left.")
        if len(circuit.keys[stop.operator]) > 1 or any(
            len(circuit.keys[id]) > 1 for id in circuit.tree[stop.operator].children
        ):
            text = "{item} was made on {node} before this query had joined the one whose operator it shares."
            return self.at(stop, Cause.NOT_SUBSCRIBED, text, self._held_up_subscription(stop))
        if evidence.placed_anew_ns(circuit.query):
            return self.at(stop, Cause.PLACED_ANEW, "{item} was sent to neither placement of {operator}.")
        return self.at(stop, Cause.UNKNOWN, "The log has no trace of {item} after {node}.")

    def _untraced_in_range(self, stop: Stop) -> Loss | None:
        circuit, item = self._circuit, stop.item
        assert circuit.computed
        if item.inputs:
            elsewhere = stop.operator == APPLICATION and item.start_ns < circuit.asked_from_ns
        else:
            elsewhere = not self._evidence.circuits.holds(circuit.computed, item)
        if elsewhere:
            return self.at(
                stop, Cause.OTHER_RANGE, "{item} lies outside the nearby range that was computed instead."
            )
        installed_ns = min(circuit.hosts[stop.operator].values(), default=NEVER)
        if not item.inputs and (item.time_ns < installed_ns or self._lost_subscription(item.time_ns)):
            text = "{item} was made on {node} before the range was asked for there, and no history sent it."
            asked_ns = min(max(item.time_ns, installed_ns), self._topology.end_ns)
            return self.at(
                stop, Cause.NOT_SUBSCRIBED, text, self._held_up_subscription(stop._replace(time_ns=asked_ns))
            )
        return None

    def _unsent_in_range(self, stop: Stop) -> Loss:
        """Histories and consumers take a channel in order, and log nothing of what waits behind a gap."""
        item, hosts = stop.item, self._circuit.hosts[stop.operator]
        came = [
            each
            for each in self._journeys.of(item.id)
            if each.destination in hosts and each.arrived_ns is not None
        ]
        if came and (behind := self._blockage(stop)):
            waiting = stop._replace(time_ns=self._topology.end_ns, node=came[-1].destination or 0)
            return self.at(
                waiting, Cause.UNDER_WAY, "{item} still waited on {node} for an earlier message.", behind
            )
        if stop.operator == APPLICATION:
            return self.at(
                stop,
                Cause.UNSUBSCRIBED,
                "{node} did not serve the consumer when it had {item}.",
                self._topology.obstacle(item.node, self._circuit.sink, item.time_ns),
            )
        return self.at(
            stop,
            Cause.NOT_SUBSCRIBED,
            "{item} was made on {node} while it did not feed {operator}.",
            self._held_up_subscription(stop),
        )


def _slower(one: Journey, other: Journey) -> Journey:
    return max(one, other, key=_arrival)


def _arrival(journey: Journey) -> int:
    return NEVER if journey.arrived_ns is None else journey.arrived_ns
