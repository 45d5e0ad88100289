"""The steps of an event's story, and those of a message in it: hops, stays on carriers, and failures."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from operator import attrgetter
from typing import Literal, NamedTuple

import polars as pl

from dcep.analysis.explanation.causes import Cause, Loss
from dcep.analysis.explanation.lineage import grouped
from dcep.analysis.explanation.topology import Topology
from dcep.analysis.explanation.traces import Hop, MessageTrace, failure
from dcep.archive.runlog import RunLog

PAUSE_NS = 100_000_000  # a message that rests for longer on a node begins another leg

_OF_HOPS = (
    Cause.PARTITION,
    Cause.NO_ROUTE,
    Cause.MOVED_AWAY,
    Cause.COLLISIONS,
    Cause.CELLULAR,
    Cause.QUEUE_FULL,
    Cause.NODE_DOWN,
)
_ENDINGS = {
    "expired": "until it expires",
    "evicted": "until it has no room for it",
    "crashed": "until it goes down",
    "still_held": "until the run ends",
}
_WAITS = {"no_route": "for a route to {}", "window": "until earlier messages to {} are acknowledged"}


class Step(NamedTuple):
    """Its `way` has the nodes that it passes, or the one on which it happens."""

    time_ns: int
    end_ns: int
    kind: Literal[
        "made", "sent", "request", "carried", "wait", "moved", "delivered",
        "lost", "dropped",  # a hop, and an event
        "failed", "blocked", "missed",  # a miss's hop, or the hop that it lacked; and its loss
    ]  # fmt: skip
    way: tuple[int, ...]
    text: str


class Transfer(NamedTuple):
    """A row of `messages`."""

    time_ns: int
    end_ns: int
    message_id: int
    sender: int
    receiver: int | None
    outcome: str = "delivered"
    destination: int | None = None
    kind: str = "event"


class Stay(NamedTuple):
    """A row of `carried`."""

    time_ns: int
    end_ns: int
    message_id: int
    node: int
    cause: str


def capital(text: str) -> str:
    return text[0].upper() + text[1:]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _transfers(rows: pl.DataFrame) -> dict[int, list[Transfer]]:
    """By message, in order of completion."""
    ordered = rows.sort("end_ns", maintain_order=True).select(Transfer._fields)
    return grouped(map(Transfer._make, ordered.iter_rows()), attrgetter("message_id"))


class Narrator:
    """Words for nodes and hops."""

    def __init__(self, log: RunLog, ferries: Collection[int]) -> None:
        self.topology = Topology(log)
        self._ferries = set(ferries)

    def name(self, node: int) -> str:
        return f"{'ferry' if node in self._ferries else 'node'} {self.topology.label(node)}"

    def travel(self, hops: Sequence[Transfer], what: str, carriers: Collection[int] = ()) -> list[Step]:
        """A step for hops that follow each other at once, and one for each rest between them."""
        steps, legs = [], [list(hops[:1])]
        for hop in hops[1:]:
            if hop.time_ns - (since_ns := legs[-1][-1].end_ns) >= PAUSE_NS:
                steps.append(self.rest(since_ns, hop.time_ns, hop.sender, what, hop.sender in carriers))
                legs.append([])
            legs[-1].append(hop)
        for leg in filter(None, legs):
            way = (leg[0].sender, *(hop.receiver for hop in leg if hop.receiver is not None))
            by = f", by way of {', '.join(map(self.topology.label, way[1:-1]))}" * (len(way) > 2)
            text = f"{capital(what)} goes from {self.name(way[0])} to {self.name(way[-1])}{by}."
            kind: Literal["request", "sent"] = "request" if leg[0].kind == "request" else "sent"
            steps.append(Step(leg[0].time_ns, leg[-1].end_ns, kind, way, text))
        return steps

    def rest(self, time_ns: int, end_ns: int, node: int, what: str, carried: bool, why: str = "") -> Step:
        text = f"{capital(self.name(node))} {'carries' if carried else 'keeps'} {what}{' ' * bool(why)}{why}."
        return Step(time_ns, end_ns, "carried" if carried else "wait", (node,), text)

    def lost(self, hop: Transfer, opening: str, destination: int) -> Step:
        """One without a receiver never began, and has only its sender."""
        detail = failure(Hop(*hop[1:6]), destination, self.topology).detail
        way = (hop.sender,) if hop.receiver is None else (hop.sender, hop.receiver)
        return Step(hop.end_ns, hop.end_ns, "lost", way, f"{opening} {detail}")


class Routes:
    """The ways of the traces' first copies, and of the copies that arrived."""

    def __init__(self, log: RunLog, narrator: Narrator, traces: Sequence[MessageTrace]) -> None:
        self._log, self._narrator = log, narrator
        ids = [id for trace in traces for id in (trace.id, trace.arrived_id) if id is not None]
        self._shown = pl.col("message_id").is_in(ids)
        self._hops = _transfers(log.table("messages").filter(self._shown))
        stays = log.table("carried").filter(self._shown).sort("end_ns", "time_ns", "node")
        self._stays = grouped(
            map(Stay._make, stays.select(Stay._fields).iter_rows()), attrgetter("message_id")
        )

    @cached_property
    def _waits(self) -> dict[int, list[tuple[int, int | None, int, str]]]:
        rows = self._log.table("waits").filter(self._shown)
        return rows.select("message_id", "time_ns", "end_ns", "node", "cause").rows_by_key("message_id")

    @cached_property
    def _sizes(self) -> dict[int, int]:
        return dict(self._log.table("bundles").group_by("original_id").len().iter_rows())

    def of(self, trace: MessageTrace, what: str) -> list[Step]:
        """From when it was handed to the transport."""
        if (size := self._sizes.get(trace.id, 1)) > 1:
            what = f"a bundle of {size} events with {what}"
        narrator, steps = self._narrator, list(self._kept_back(trace, what))
        if trace.arrived_id != trace.id:
            steps += self._in_vain(trace, what)
        if trace.arrived_id is None or trace.destination is None:
            return steps
        if trace.arrived_id != trace.id and trace.resent_ns is not None:
            since_ns = max([trace.sent_ns, *(step.end_ns for step in steps if step.kind == "wait")])
            why = "and sends it again, until a copy gets through"
            steps.append(
                narrator.rest(min(since_ns, trace.resent_ns), trace.resent_ns, trace.origin, what, False, why)
            )
        return steps + self._to(trace.arrived_id, trace.destination, trace.until_ns, what)

    def _kept_back(self, trace: MessageTrace, what: str) -> Iterator[Step]:
        narrator = self._narrator
        to = "its destination" if trace.destination is None else narrator.name(trace.destination)
        for time_ns, end_ns, node, cause in self._waits.get(trace.id, ()):
            until_ns = narrator.topology.end_ns if end_ns is None else end_ns
            why = _WAITS.get(cause, "").format(to)
            yield narrator.rest(time_ns, until_ns, node, f"{what} back", False, why)

    def _to(self, id: int, node: int, by_ns: int, what: str) -> list[Step]:
        """Carried copies spread as a tree, so the way is found from its end."""
        chain: list[Transfer] = []
        for hop in reversed(self._hops.get(id, ())):
            if hop.receiver == node and hop.outcome == "delivered" and hop.end_ns <= by_ns:
                chain.insert(0, hop)
                node, by_ns = hop.sender, hop.time_ns
        stays = self._stays.get(id, ())
        steps = self._narrator.travel(chain, what, {stay.node for stay in stays})
        since_ns = min((stay.time_ns for stay in stays if stay.node == node), default=by_ns)
        if chain and by_ns - since_ns >= PAUSE_NS:
            steps.append(self._narrator.rest(since_ns, by_ns, node, what, True))
        return steps

    def _in_vain(self, trace: MessageTrace, what: str) -> list[Step]:
        """Its first copy, as far as it was last carried, or up to the hop that failed."""
        if stays := self._stays.get(trace.id):
            time_ns, end_ns, _, node, cause = stays[-1]
            others = len({stay.node for stay in stays}) - 1
            why = _ENDINGS.get(cause, "") + f" ({counted(others, 'other node')} had a copy)" * bool(others)
            carried = self._narrator.rest(time_ns, end_ns, node, what, True, why)
            return [*self._to(trace.id, node, time_ns, what), carried]
        for hop in self._hops.get(trace.id, ())[-1:]:
            if hop.outcome != "delivered" and hop.destination is not None:
                lost = self._narrator.lost(hop, f"{capital(what)} gets no further.", hop.destination)
                return [*self._to(trace.id, hop.sender, hop.time_ns, what), lost]
        return []


def endings(log: RunLog, narrator: Narrator, losses: Mapping[str, Loss]) -> dict[str, list[Step]]:
    """For each miss: the hop that failed, if any, be it far behind the loss; and the loss."""
    blamed = pl.col("message_id").is_in(
        [each.message_id for loss in losses.values() for each in loss.chain if each.message_id is not None]
    )
    failed = pl.col("outcome").is_in(["delivered", "in_flight", "unheard"]).not_()
    hops = _transfers(log.scan("messages").filter(blamed, failed).collect(engine="streaming"))
    carried = set(log.scan("carried").filter(blamed).select("message_id").collect().to_series())

    def culprit(chain: list[Loss]) -> Iterator[Step]:
        for loss in chain:
            own = hops.get(loss.message_id, []) if loss.message_id is not None else []
            # A carried message outlives a failed transfer.
            last = own[-1:] * (loss.message_id not in carried)
            for hop in [hop for hop in own if hop.end_ns == loss.time_ns] or last:
                to = next(node for node in (hop.destination, loss.other, hop.sender) if node is not None)
                step = narrator.lost(hop, f"The hop that failed ({hop.kind}):", to)
                yield (
                    step._replace(kind="failed")
                    if step.way[1:]
                    else step._replace(kind="blocked", way=(hop.sender, to))
                )
        for loss in reversed(chain):
            if loss.cause in _OF_HOPS and loss.node is not None and loss.other is not None:
                text = f"No hop got through: {loss.detail}"
                yield Step(loss.time_ns, loss.time_ns, "blocked", (loss.node, loss.other), text)

    found = {}
    for key, loss in losses.items():
        way = () if loss.node is None else (loss.node,)
        text = f"Lost{''.join(f' on {narrator.name(node)}' for node in way)}: {loss.cause.phrase}."
        found[key] = [*islice(culprit(loss.chain), 1), Step(loss.time_ns, loss.time_ns, "missed", way, text)]
    return found
