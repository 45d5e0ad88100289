"""What kept an event, the inputs that it waited for, or a subscription from coming in time."""

from bisect import bisect_right
from collections import Counter
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from dcep.analysis.explanation.causes import Loss
from dcep.analysis.explanation.circuits import Circuit
from dcep.analysis.explanation.delays import PARTS
from dcep.analysis.explanation.evidence import Evidence
from dcep.analysis.explanation.journeys import Journey
from dcep.analysis.explanation.stops import Stop
from dcep.core.units import NEVER


class Age(NamedTuple):
    parts_ns: Counter[str]
    behind: Loss | None  # of its slowest message, if the longest part was the network's
    message_id: int | None  # the last on its way


class Holdups:
    def __init__(self, evidence: Evidence, circuit: Circuit) -> None:
        self._evidence = evidence
        self._topology = evidence.topology
        self._journeys = evidence.journeys
        self._circuit = circuit
        self._gap = cache(self._find_gap)
        self._subscriptions = cache(self._find_subscriptions)

    def age(self, stop: Stop) -> Age:
        legs = self._evidence.paths.to(stop.item, stop.node, stop.time_ns)
        parts_ns = Counter({part: sum(getattr(leg.step, part) for leg in legs) for part in PARTS})
        journeys = [journey for leg in legs for journey in leg.journeys]
        message_id = max(journeys, key=_arrival).arrived_id if journeys else None
        if not journeys or parts_ns.most_common(1)[0][0] not in ("resending_ns", "transit_ns"):
            return Age(parts_ns, None, message_id)
        slowest = max(journeys, key=lambda each: _arrival(each) - each.sent_ns)
        return Age(parts_ns, self._journeys.setback(slowest, slowest.destination or 0), message_id)

    def blockage(self, stop: Stop) -> Loss | None:
        """A buffer waits for a message that never arrives, or for a node that is down and sends none."""
        journey = self._gap(stop.operator) or self.lost_subscription(stop.time_ns)
        silence = self._silence(stop)
        if journey and journey.sent_ns <= (silence or stop).time_ns:
            return self._setback_of(journey, stop.node)
        return silence

    def _find_gap(self, operator: int) -> Journey | None:
        """The first message for its subtree that never arrived. Other operators may have the same hosts."""
        circuit, below = self._circuit, self._circuit.subtree(operator)
        queries = {None, *(query for id in below for query, _ in circuit.keys[id])}
        hosts = {node for id in below for node in circuit.hosts[id]}
        senders = hosts | {node for id in below for node in self._sources(id)}
        own = (
            each
            for each in self._journeys.first_lost(queries, hosts)
            if each.origin in senders or each.kind in ("subscription", "migration")
        )
        return min(own, key=_beginning, default=None)

    def _sources(self, operator: int) -> set[int]:
        stream = self._circuit.tree[operator].stream
        return self._evidence.lineage.sources.get(stream, set()) if stream else set()

    def _silence(self, stop: Stop) -> Loss | None:
        """Of the nodes below its other inputs that were down then, the first to go."""
        circuit, nodes = self._circuit, set[int]()
        for child in circuit.tree[stop.operator].children:
            for id in () if circuit.made(stop.item, child) else circuit.subtree(child):
                nodes.add(circuit.host(id, stop.time_ns))
                if circuit.range_id is None:  # a range's sources come and go
                    nodes |= self._sources(id)
        outages = (self._topology.outage(node, stop.time_ns) for node in sorted(nodes))
        return min(filter(None, outages), key=lambda loss: loss.time_ns, default=None)

    def subscription(self, stop: Stop) -> Loss | None:
        """Why a source was not sending yet."""
        for destination in stop.item.node, None:
            journey = self.lost_subscription(stop.time_ns, destination)
            if journey and (setback := self._setback_of(journey, stop.item.node)):
                return setback
        return self._topology.obstacle(self._circuit.sink, stop.item.node, stop.time_ns)

    def lost_subscription(self, time_ns: int, destination: int | None = None) -> Journey | None:
        """One that was still on its way then, to that node or to any."""
        sent_ns, slowest = self._subscriptions(destination)
        count = bisect_right(sent_ns, time_ns)
        return slowest[count - 1] if count and _arrival(slowest[count - 1]) > time_ns else None

    def _find_subscriptions(self, destination: int | None) -> tuple[list[int], list[Journey]]:
        """When each was sent, and which of those sent by then was the last to arrive."""
        queries = {query for keys in self._circuit.keys.values() for query, _ in keys}
        sent = sorted(
            (each for id in queries for each in self._journeys.subscriptions.get(id, ())), key=_beginning
        )
        own = [
            each
            for each in sent
            if each.sent_ns <= self._circuit.life_ns[1] and destination in (None, each.destination)
        ]
        return [each.sent_ns for each in own], list(accumulate(own, _slower))

    def _setback_of(self, journey: Journey, presumed: int) -> Loss | None:
        """A message that never left its origin has no logged kind or destination."""
        destination = presumed if journey.destination is None else journey.destination
        loss = self._journeys.setback(journey, destination)
        kind = f" of the kind {journey.kind}" if journey.kind else ""
        return loss and loss._replace(detail=f"A message{kind} was held up. {loss.detail}")


def _beginning(journey: Journey) -> tuple[int, int]:
    return journey.sent_ns, journey.id


def _slower(one: Journey, other: Journey) -> Journey:
    return max(one, other, key=_arrival)


def _arrival(journey: Journey) -> int:
    return NEVER if journey.arrived_ns is None else journey.arrived_ns
