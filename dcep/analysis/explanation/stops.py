"""What became of a reading or an event on its way to one operator."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from dcep.analysis.explanation.circuits import APPLICATION, Circuit
from dcep.analysis.explanation.journeys import Journey, Journeys
from dcep.analysis.explanation.lineage import Item, Lineage


class Reach(IntEnum):
    """How far it came."""

    UNTRACED = 0  # the log has nothing of it there: it was never sent, or its hops were not logged
    LOST_ON_THE_WAY = 1
    DROPPED = 2
    WAITING = 3  # when the run ended
    USED = 4  # in a match, or a notification
    LEFT_OVER = 5  # the matcher had it, and let it go


_REACHES = {
    **dict.fromkeys(
        ("filtered", "block_broken", "expired", "unmatched", "negated", "merged", "still_partial"),
        Reach.LEFT_OVER,
    ),
    **dict.fromkeys(
        ("still_buffered", "still_queued", "still_stored", "still_unclaimed", "still_migrating"),
        Reach.WAITING,
    ),
}
_OF_HELD = ("crashed", "state_lost", "unsubscribed", "shed_partial", "shed_buffer")
_SPARE_COPIES = ("duplicate", "replicated", "doubled", "handed_over")  # another copy went on


class Stop(NamedTuple):
    reach: Reach
    time_ns: int
    item: Item
    operator: int
    node: int
    discard: str | None = None  # its cause in the log
    journey: Journey | None = None
    crashed_ns: int | None = None  # of the journey's origin, which then no longer resent it
    match: Item | None = None
    held: bool = False  # dropped after its operator had kept it, and not as it arrived

    @property
    def order(self) -> tuple[int, int, int, int, int]:
        """Operators work in event time, so what went wrong first in it led to the rest."""
        depth = self.operator if self.operator != APPLICATION else 2**31
        return (self.match or self.item).end_ns, self.reach is Reach.USED, depth, self.time_ns, self.item.id


class Stops:
    def __init__(
        self, circuit: Circuit, lineage: Lineage, journeys: Journeys, notified_ns: dict[int, int]
    ) -> None:
        self._circuit = circuit
        self._lineage = lineage
        self._journeys = journeys
        self._notified_ns = notified_ns  # by event
        self._known: dict[tuple[int, int], list[Stop]] = {}

    def of(self, copies: Sequence[Item], operator: int) -> list[Stop]:
        """For each host of the operator, the stop of the copy that came furthest. The furthest is last."""
        stops = [stop for item in copies for stop in self.each(item, operator)]
        if len(stops) > 1:
            stops.sort(key=_furthest)
            stops = sorted({stop.node: stop for stop in stops}.values(), key=_furthest)
        return stops or [Stop(Reach.UNTRACED, copies[-1].time_ns, copies[-1], operator, copies[-1].node)]

    def each(self, item: Item, operator: int) -> list[Stop]:
        if (item.id, operator) not in self._known:
            stops = [*_last_words(list(self._at_operator(item, operator))), *self._on_the_way(item, operator)]
            self._known[item.id, operator] = stops or list(self._before_leaving(item, operator))
        return self._known[item.id, operator]

    def _at_operator(self, item: Item, operator: int) -> Iterator[Stop]:
        circuit, (first_ns, last_ns) = self._circuit, self._circuit.life_ns
        if operator == APPLICATION:
            last_ns = 2**63
            if item.id in self._notified_ns:
                yield Stop(Reach.USED, self._notified_ns[item.id], item, operator, circuit.sink, match=item)
        for time_ns, node, query, id, _, cause in self._lineage.discards.get(item.id, ()):
            if id is None and node == circuit.sink:
                id = APPLICATION
            if (
                (query, id) in circuit.keys[operator]
                and cause not in _SPARE_COPIES
                and first_ns <= time_ns <= last_ns
            ):
                held = cause in _OF_HELD and not self._arrived(item, node, time_ns)
                yield Stop(
                    _REACHES.get(cause, Reach.DROPPED), time_ns, item, operator, node, cause, held=held
                )
        matches = {
            each.node: each for each in self._lineage.uses.get(item.id, ()) if circuit.made(each, operator)
        }
        for node, match in matches.items():
            yield Stop(Reach.USED, match.time_ns, item, operator, node, match=match)

    def _arrived(self, item: Item, node: int, time_ns: int) -> bool:
        return any(
            (each.destination, each.arrived_ns) == (node, time_ns) for each in self._journeys.of(item.id)
        )

    def _on_the_way(self, item: Item, operator: int) -> Iterator[Stop]:
        circuit = self._circuit
        hosts, queries = circuit.hosts[operator], {query for query, _ in circuit.keys[operator]}
        for journey in self._journeys.of(item.id):
            if journey.arrived_ns is not None:
                continue
            # One message to a sink serves all the queries that share it, and is charged to one.
            pushed = not item.inputs and journey.destination == circuit.sink
            if circuit.range_id is not None and journey.query_id is not None:
                if (
                    journey.query_id not in queries
                    or not circuit.life_ns[0] <= journey.sent_ns <= circuit.life_ns[1]
                ):
                    continue
            elif not hosts and not pushed and journey.query_id not in (None, *queries):
                continue
            node = journey.destination
            if node is None:
                node = next((host for host in reversed(hosts) if host != journey.origin), circuit.sink)
            if node in hosts or not hosts:
                yield Stop(
                    Reach.LOST_ON_THE_WAY,
                    journey.sent_ns,
                    item,
                    operator,
                    node,
                    journey=journey,
                    crashed_ns=self._crashed_ns(item, journey),
                )

    def _crashed_ns(self, item: Item, journey: Journey) -> int | None:
        """When its sender lost it, unacknowledged."""
        discards = self._lineage.discards.get(item.id, ())
        own = (
            each
            for each in discards
            if (each.cause, each.operator_id, each.node) == ("crashed", None, journey.origin)
        )
        return next((each.time_ns for each in own if each.time_ns >= journey.sent_ns), None)

    def _before_leaving(self, item: Item, operator: int) -> Iterator[Stop]:
        """Such a discard names no operator."""
        for time_ns, node, _, id, _, cause in self._lineage.discards.get(item.id, ()):
            if id is None and cause not in _SPARE_COPIES and (not item.inputs or cause == "crashed"):
                yield Stop(Reach.DROPPED, time_ns, item, operator, node, cause)


def _last_words(stops: list[Stop]) -> list[Stop]:
    """With `reuse`, or on two inputs, an event may be used and yet be dropped before its next use."""
    dropped = {stop.node for stop in stops if stop.held and stop.discard != "unsubscribed"}
    return [stop for stop in stops if stop.node not in dropped or stop.reach < Reach.USED]


def _furthest(stop: Stop) -> tuple[int, int, int]:
    return stop.reach, stop.time_ns, stop.item.id
