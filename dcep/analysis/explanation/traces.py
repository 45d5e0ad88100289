"""Each payload's way from end to end, over all its copies, and what held it up."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cache, cached_property
from itertools import pairwise, product
from typing import Any, NamedTuple, TypeVar

import polars as pl

from dcep.analysis.explanation.causes import Cause, Loss
from dcep.analysis.explanation.hops import Hops, hops_of, payloads, with_originals
from dcep.analysis.explanation.records import Records
from dcep.analysis.explanation.topology import Topology
from dcep.archive.runlog import RunLog
from dcep.core.units import NEVER, SECOND

_AWAITED = ("event", "marker", "subscription", "migration", None)  # the kinds that an operator can wait for
_RECENT_NS = 20 * SECOND  # a lost probe stalls a window for this long, at the default timers

_FAILURES = {
    "no_route": (Cause.NO_ROUTE, "{sender} had no route to {destination}."),
    "search": (Cause.NO_ROUTE, "{sender} kept it back while it searched for a route to {destination}."),
    "window": (
        Cause.QUEUE_FULL,
        "{sender} kept it back until earlier messages to {destination} were acknowledged.",
    ),
    "loop": (Cause.NO_ROUTE, "Stale routes led it in a circle, back to {sender}."),
    "ttl_expired": (Cause.NO_ROUTE, "It ran out of hops at {sender}."),
    "out_of_range": (Cause.MOVED_AWAY, "{sender} sent it to {receiver}, which was no longer in range."),
    "retry_limit": (
        Cause.COLLISIONS,
        "Every attempt from {sender} to {receiver} failed, though they were in range.",
    ),
    "queue_full": (Cause.QUEUE_FULL, "The queue of {sender} was full."),
    "queue_expired": (Cause.QUEUE_FULL, "It waited too long in the queue of {sender}."),
    "sender_down": (Cause.NODE_DOWN, "{sender} went down with it."),
    "receiver_down": (Cause.NODE_DOWN, "{sender} sent it to {receiver}, which was down."),
    "in_flight": (Cause.UNDER_WAY, "{sender} was still sending it when the run ended."),
}
_LEFT = {
    "sender_down": "{sender} left the scenario with it.",
    "receiver_down": "{sender} sent it to {receiver}, which had left the scenario.",
}


class MessageTrace(NamedTuple):
    id: int  # of its first copy
    event_id: int | None  # of a bundle, the first
    operator_id: int | None  # that it subscribes, or whose input it asks
    origin: int
    sent_ns: int
    # A message that its origin carried and never passed on has no hop to tell these.
    kind: str | None
    query_id: int | None
    destination: int | None
    # Of the first copy that arrived.
    arrived_id: int | None
    resent_ns: int | None
    arrived_ns: int | None
    hops: int | None

    @property
    def until_ns(self) -> int:
        return NEVER if self.arrived_ns is None else self.arrived_ns


class Hop(NamedTuple):
    end_ns: int
    message_id: int
    sender: int
    receiver: int | None
    outcome: str

    def fault(self) -> tuple[Cause, str]:
        return _FAILURES.get(self.outcome, (Cause.UNKNOWN, "It failed."))


class Custody(NamedTuple):
    end_ns: int
    message_id: int
    node: int
    cause: str


R = TypeVar("R", Hop, Custody)


def records_by(rows: pl.DataFrame, key: str, record: type[R]) -> dict[int, list[R]]:
    groups = rows.select(key, *record._fields).rows_by_key(key)
    return {id: [record(*row) for row in own] for id, own in groups.items()}


class MessageTraces:
    def __init__(self, log: RunLog, topology: Topology) -> None:
        self._log = log
        self._topology = topology
        self._causes: dict[tuple[int, int | None], Loss | None] = {}
        self._of_query, self._lost_hops = cache(self._find_of_query), cache(self._find_lost_hops)

    @cached_property
    def holds_back(self) -> bool:
        """Whether events and watermarks may wait before they are messages: at a gate, or in an outbox."""
        config = self._log.config
        thrifty = (config.get("placement") or {}).get("kind") == "mobility_aware"
        return bool(thrifty or config.get("communication") or self._log.table("bundles").height)

    @cached_property
    def _hops(self) -> Hops:
        return hops_of(self._log)

    @cached_property
    def _transport(self) -> str:
        return str(self._log.config.get("transport", {}).get("kind", "fixed_timer"))

    def _where(self, *conditions: pl.Expr) -> Iterator[MessageTrace]:
        """In the order in which they began."""
        rows = self._hops.ways.filter(*conditions).select(MessageTrace._fields)
        return map(MessageTrace._make, rows.iter_rows())

    @cached_property
    def all(self) -> list[MessageTrace]:
        return list(self._where(pl.lit(True)))

    @cached_property
    def _by_event(self) -> Records[MessageTrace]:
        bundled = self._log.table("bundles").unique().select(id="original_id", of="event_id")
        ways = self._hops.ways.join(bundled, on="id", how="left", maintain_order="left")
        return Records.by("of", ways.with_columns(pl.coalesce("of", "event_id")), MessageTrace)

    def of(self, event_id: int) -> list[MessageTrace]:
        return self._by_event.of(event_id)

    def _find_of_query(self, query: int | None) -> Records[MessageTrace]:
        own = self._hops.ways.filter(pl.col("query_id").eq_missing(query))
        return Records(own["sent_ns"], own.select(MessageTrace._fields), MessageTrace._make)

    def sent(self, query: int | None, from_ns: int = 0, until_ns: int = NEVER) -> Iterator[MessageTrace]:
        """Those of a query that began in that time, in order."""
        return self._of_query(query).between(from_ns, until_ns)

    @cached_property
    def has_markers(self) -> bool:
        """They are sent only to buffers that wait."""
        return (self._hops.ways["kind"] == "marker").any()

    @cached_property
    def _first_lost(self) -> dict[tuple[int | None, int | None], dict[tuple[int, str | None], MessageTrace]]:
        found: dict[tuple[int | None, int | None], dict[tuple[int, str | None], MessageTrace]] = defaultdict(
            dict
        )
        for each in self._where(pl.col("arrived_ns").is_null()):
            if each.kind in _AWAITED and not self._is_replaced(each):
                found[each.query_id, each.destination].setdefault((each.origin, each.kind), each)
        return found

    @cached_property
    def _last_through_ns(self) -> dict[tuple[int | None, int, int | None], int]:
        """When the last event or marker that arrived was sent, by query, origin and destination."""
        arrived = self._hops.ways.filter(pl.col("arrived_ns") > 0, pl.col("kind").is_in(["event", "marker"]))
        lasts = arrived.group_by("query_id", "origin", "destination").agg(pl.max("sent_ns"))
        return {(query, origin, to): sent_ns for query, origin, to, sent_ns in lasts.iter_rows()}

    def _is_replaced(self, trace: MessageTrace) -> bool:
        """A marker that nobody misses."""
        later_ns = self._last_through_ns.get((trace.query_id, trace.origin, trace.destination), -1)
        return trace.kind == "marker" and self._transport != "fixed_timer" and trace.sent_ns < later_ns

    def first_lost(
        self, queries: Collection[int | None], destinations: Iterable[int]
    ) -> Iterator[MessageTrace]:
        """The first of each origin and kind that never arrived, also among those with no logged address."""
        for key in product(queries, (None, *destinations)):
            yield from self._first_lost.get(key, {}).values()

    @cached_property
    def lost_requests(self) -> list[MessageTrace]:
        return list(self._where(pl.col("kind") == "request", pl.col("arrived_ns").is_null()))

    def _find_lost_hops(self, origin: int, destination: int) -> Records[Hop]:
        own = self._lost.get((origin, destination), self._hops.failed.clear())
        return Records(own["end_ns"], own.select(Hop._fields), Hop._make)

    @cached_property
    def _lost(self) -> dict[tuple[Any, ...], pl.DataFrame]:
        """By origin and destination, acknowledgements included. Waiting for a route counts until it ends."""
        ends = ["origin", "destination"]
        waits = self._hops.waits.filter(cause="no_route").with_columns(
            pl.col("end_ns").fill_null(self._topology.end_ns),
            origin="node",
            sender="node",
            receiver=None,
            outcome=pl.col("cause").cast(pl.Categorical),
        )
        own = (each.select(*ends, *Hop._fields) for each in (self._hops.failed, waits))
        both = pl.concat(own, how="vertical_relaxed").sort("end_ns", "message_id")
        return both.partition_by(ends, as_dict=True, include_key=False)

    def trouble(self, origin: int, destination: int, from_ns: int, until_ns: int) -> Loss | None:
        """What kept two nodes from hearing each other in that time, though no message need have been lost."""
        if obstacle := self._topology.obstacle(origin, destination, (from_ns + until_ns) // 2):
            return self._since(obstacle, origin, destination, from_ns)
        lost = []
        for ends in (origin, destination), (destination, origin):
            if (last := self._lost_hops(*ends).last(until_ns)) and last.end_ns >= from_ns - _RECENT_NS:
                lost.append((last, ends))
        if not lost:
            return self._topology.obstacle(origin, destination, from_ns)
        hop, ends = max(lost)
        return self._topology.obstacle(*ends, hop.end_ns - 1) or failure(hop, ends[1], self._topology)

    @cached_property
    def _failures(self) -> Records[Hop]:
        """By payload. Being kept back is one too, from when it begins."""
        columns = "original_id", *Hop._fields
        failed = [self._hops.failed.select(columns).drop_nulls("original_id")]
        if self._hops.waits.height:
            failed.insert(0, self._kept_back().select(columns))
        both = pl.concat(failed, how="vertical_relaxed").sort(*columns[:3], maintain_order=True)
        return Records(both["original_id"], both.select(Hop._fields), Hop._make)

    def _kept_back(self) -> pl.DataFrame:
        """A window that is full of lost messages, or of unanswered ones, has the fault of the last loss."""
        waits = self._hops.waits.with_columns(until_ns=pl.col("end_ns").fill_null(self._topology.end_ns))
        ends = ("sender", "receiver") if self._transport == "hop_by_hop" else ("origin", "destination")
        ahead = pl.concat(
            self._hops.failed.select("sender", "receiver", "outcome", lost_ns="end_ns", node=near, peer=far)
            for near, far in (ends, ends[::-1])
        )
        by = ["node"] if self._transport == "hop_by_hop" else ["node", "peer"]  # a relay's peer is not logged
        waits = waits.with_columns(peer="destination").sort("until_ns")
        waits = waits.join_asof(
            ahead.sort("lost_ns"), left_on="until_ns", right_on="lost_ns", by=by, check_sortedness=False
        )
        blamed = (pl.col("cause") == "window") & (pl.col("lost_ns") >= pl.col("time_ns") - _RECENT_NS)
        searches = isinstance(network := self._log.config.get("network"), dict) and network["kind"] == "aodv"
        cause = pl.col("cause").replace({"no_route": "search"} if searches else {}).cast(pl.Categorical)
        return waits.with_columns(
            end_ns="time_ns",
            sender=pl.when(blamed).then("sender").otherwise("node"),
            receiver=pl.when(blamed).then("receiver"),
            outcome=pl.when(blamed).then("outcome").otherwise(cause),
        )

    @cached_property
    def _custodies(self) -> dict[int, list[Custody]]:
        stays = self._log.table("carried")
        if stays.is_empty():
            return {}
        stays = with_originals(stays, payloads(self._log)).drop_nulls("original_id")
        stays = stays.filter(pl.col("cause") != "handed_over")  # its taker's stay tells what became of it
        return records_by(stays.sort("end_ns", "message_id", "time_ns", "node"), "original_id", Custody)

    def stayed_with_origin(self, trace: MessageTrace) -> bool:
        """Or else another node took it over, and needed its origin no more."""
        if trace.id in self._custodies:
            return all(stay.node == trace.origin for stay in self._custodies[trace.id])
        failures = self._failures.of(trace.id) if self._transport == "hop_by_hop" else ()
        return not failures or failures[-1].sender == trace.origin

    def main_cause(self, trace: MessageTrace, destination: int, until_ns: int | None = None) -> Loss | None:
        """What cost it the most time, until then. One that never arrived has one by the run's end."""
        if (key := (trace.id, until_ns)) not in self._causes:
            if trace.id in self._custodies:
                ended_ns = until_ns or trace.arrived_ns
                self._causes[key] = self._of_carried(trace, destination, ended_ns) or self._of_routed_first(
                    trace, destination, ended_ns
                )
            else:
                # Relays that take custody resend the very copy that arrives.
                ended_ns = trace.arrived_ns if self._transport == "hop_by_hop" else trace.resent_ns
                self._causes[key] = self._of_routed(trace, destination, until_ns or ended_ns)
        return self._causes[key]

    def _of_routed(self, trace: MessageTrace, destination: int, ended_ns: int | None) -> Loss | None:
        """A copy that failed answers for the time until the next one ended."""
        topology = self._topology
        until_ns = topology.end_ns if ended_ns is None else ended_ns
        failures = [hop for hop in self._failures.of(trace.id) if hop.end_ns <= until_ns]
        spans = pairwise([*(hop.end_ns for hop in failures), until_ns])
        blamed_ns, first = Counter[Cause](), dict[Cause, tuple[Hop, Loss | None]]()
        for hop, (start_ns, end_ns) in zip(failures, spans, strict=True):
            obstacle = topology.obstacle(trace.origin, destination, (start_ns + end_ns) // 2)
            if not obstacle and hop.outcome in ("no_route", "search"):  # a node may have restarted since
                then = topology.obstacle(trace.origin, destination, start_ns)
                obstacle = then if then and then.root.cause is Cause.NODE_DOWN else None
            cause = obstacle.cause if obstacle else hop.fault()[0]
            blamed_ns[cause] += end_ns - start_ns
            first.setdefault(cause, (hop, obstacle))
        if not failures:
            return None if ended_ns is not None else self._still_with(trace.origin, trace.id)
        hop, obstacle = first[blamed_ns.most_common(1)[0][0]]
        if not obstacle:
            return failure(hop, destination, topology)
        since = self._since(obstacle, trace.origin, destination, hop.end_ns)
        return since._replace(message_id=hop.message_id)

    def _of_routed_first(self, trace: MessageTrace, destination: int, ended_ns: int | None) -> Loss | None:
        """It was carried only once a route had failed it."""
        carried = {stay.message_id for stay in self._custodies[trace.id]}
        routed = (hop for hop in self._failures.of(trace.id) if hop.message_id not in carried)
        hop = next(routed, None) if self.holds_back else None
        return (
            failure(hop, destination, self._topology) if hop and hop.end_ns <= (ended_ns or NEVER) else None
        )

    def _since(self, obstacle: Loss, origin: int, destination: int, time_ns: int) -> Loss:
        """Dated back to that time, unless it came later: the replay should show it."""
        earlier = self._topology.obstacle(origin, destination, time_ns)
        same = earlier and (earlier.cause, earlier.root.cause) == (obstacle.cause, obstacle.root.cause)
        return earlier if earlier and same else obstacle

    def _of_carried(self, trace: MessageTrace, destination: int, ended_ns: int | None) -> Loss | None:
        topology, stays, origin = self._topology, self._custodies[trace.id], trace.origin
        if ended_ns is not None:
            obstacle = topology.obstacle(origin, destination, (trace.sent_ns + ended_ns) // 2)
            if obstacle:
                return self._since(obstacle, origin, destination, trace.sent_ns)
            return topology.obstacle(origin, destination, trace.sent_ns)
        end_ns, message_id, node, cause = stays[-1]
        name = topology.name(node, capital=True)
        if cause == "evicted":
            return Loss(
                Cause.QUEUE_FULL, end_ns, node, f"{name} had no room for its last copy.", None, message_id
            )
        if cause == "crashed":
            return Loss(Cause.CRASH, end_ns, node, f"{name} went down with its last copy.", None, message_id)
        holders = (stay.node for stay in reversed(stays) if stay.end_ns == end_ns)
        near = next((each for each in holders if not topology.apart(each, destination, end_ns)), None)
        if near is None:
            obstacle = topology.obstacle(node, destination, end_ns)
            assert obstacle
            return self._since(obstacle, origin, destination, trace.sent_ns)._replace(message_id=message_id)
        if cause == "still_held":
            return self._still_with(near, message_id)
        detail = f"Its last copy expired, and nobody had passed it to {topology.name(destination)}."
        return Loss(Cause.NO_ROUTE, end_ns, near, detail, destination, message_id)

    def _still_with(self, node: int, message_id: int) -> Loss:
        detail = f"{self._topology.name(node, capital=True)} still had it when the run ended."
        return Loss(Cause.UNDER_WAY, self._topology.end_ns, node, detail, message_id=message_id)


def failure(hop: Hop, destination: int, topology: Topology) -> Loss:
    cause, text = hop.fault()
    other = destination if hop.receiver is None else hop.receiver
    off = {"sender_down": hop.sender, "receiver_down": other}.get(hop.outcome)
    if off is not None and topology.has_left(off, hop.end_ns):
        cause, text = Cause.MOVED_AWAY, _LEFT[hop.outcome]
    elif hop.outcome == "retry_limit" and topology.is_cellular(hop.sender, other, hop.end_ns):
        cause, text = Cause.CELLULAR, "The cellular link from {sender} to {receiver} lost it."
    names = {"sender": hop.sender, "receiver": other, "destination": destination}
    detail = text.format_map({role: topology.name(node) for role, node in names.items()})
    return Loss(cause, hop.end_ns, hop.sender, detail[0].upper() + detail[1:], other, hop.message_id)
