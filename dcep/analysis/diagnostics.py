"""What a reader must know of some runs: why they delivered nothing, or what they waited for in vain."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from typing import Protocol

import polars as pl

from dcep.analysis.applications import CONTINUOUS, Applications, is_mixed
from dcep.analysis.measures import TIMEOUTS
from dcep.core.units import NEVER, SECOND

BATCH_RUNS = 200

NEVER_CONNECTED = "the network never connected a source with the sink, not even by way of nodes that move"
NEVER_AT_ONCE = (
    "the network never had a whole path from a source to the sink; "
    "nodes that move did link them, and network=epidemic would carry messages on them"
)
NEVER_PLACED = "placement never finished: the policy waited for a route, or a subscription did not arrive"

Contact = tuple[int, int, int, int]  # a, b, up_ns, down_ns


class Logged(Protocol):
    """An archive, or a run in memory."""

    @property
    def names(self) -> Collection[str]: ...
    def rows(self, name: str) -> int: ...
    def table(self, name: str) -> pl.LazyFrame: ...
    def summary(self, name: str) -> pl.DataFrame: ...


def reasons(archive: Logged, runs: pl.DataFrame) -> Counter[str]:
    """How many of these runs delivered nothing for each reason. `runs` has their metrics."""
    failed, counts = runs.filter(delivery_ratio=0), Counter[str]()
    if "unplaced" not in archive.names:
        return counts
    own = Applications(archive.table).rows_of(CONTINUOUS) if is_mixed(failed).any() else archive.table
    for batch in (
        failed.drop_nulls("placed_in_time")
        .select("run_id", "summary_messages", "placement_s")
        .iter_slices(BATCH_RUNS)
    ):
        mine = pl.col("run_id").is_in(batch["run_id"].to_list())
        links, readings, queries, unplaced = (
            frame.collect().partition_by("run_id", as_dict=True, include_key=False)
            for frame in (
                pl.concat(map(archive.table, ("links", "backhaul_links")), how="diagonal")
                .filter(mine)
                .fill_null(NEVER),
                own("readings")
                .filter(mine)
                .group_by("run_id", "stream", "node")
                .agg(pl.col("time_ns").min()),
                archive.table("queries").filter(mine, query_id=0).select("run_id", "sink"),
                archive.table("unplaced").filter(mine).select("run_id", "reason"),
            )
        )
        for run_id, summaries, placement_s in batch.iter_rows():
            key = (run_id,)
            contacts = links[key].select("a", "b", "up_ns", "down_ns").rows() if key in links else []
            streams = [dict(own) for own in readings[key].rows_by_key("stream").values()]
            cut_off = list(_cut_off(contacts, streams, queries[key].item(), summaries > 0))
            counts.update(cut_off)
            if key in unplaced:
                counts[f"placement was given up, as {unplaced[key].item(0, 0)}"] += 1
            elif placement_s is None and not cut_off:
                counts[NEVER_PLACED] += 1
    return counts


def _cut_off(
    contacts: list[Contact], streams: list[dict[int, int]], sink: int, carried: bool
) -> Iterator[str]:
    """Each stream has the time of its sources' first readings. It is cut off only if all of them are."""
    latest_ns = _latest_departures(contacts, sink)
    from_ns = min(time_ns for first_ns in streams for time_ns in first_ns.values())
    if any(all(latest_ns.get(node, 0) <= at_ns for node, at_ns in own.items()) for own in streams):
        yield NEVER_CONNECTED
    elif not carried and _never_joined(contacts, list(map(set, streams)), sink, from_ns):
        yield NEVER_AT_ONCE


def _latest_departures(contacts: list[Contact], sink: int) -> dict[int, int]:
    """By node: a message that is there before this time can still reach the sink."""
    around = defaultdict(list)
    for a, b, *span in contacts:
        around[a].append((b, *span))
        around[b].append((a, *span))
    latest_ns: dict[int, int] = {}
    frontier = [(-NEVER, sink)]
    while frontier:
        negated_ns, node = heapq.heappop(frontier)
        if node not in latest_ns:
            latest_ns[node] = -negated_ns
            for other, up_ns, down_ns in around[node]:
                if up_ns < -negated_ns and other not in latest_ns:
                    heapq.heappush(frontier, (max(negated_ns, -down_ns), other))
    return latest_ns


def _never_joined(contacts: list[Contact], streams: list[set[int]], sink: int, from_ns: int) -> bool:
    """Whether some stream has at no instant a source in the sink's partition."""
    changes = sorted(
        (max(time_ns, from_ns), up, a, b)
        for a, b, up_ns, down_ns in contacts
        if down_ns > from_ns
        for time_ns, up in ((up_ns, True), (down_ns, False))
    )
    neighbours: defaultdict[int, set[int]] = defaultdict(set)
    partition, apart = {sink}, [sources for sources in streams if sink not in sources]
    for _, up, a, b in changes:
        neighbours[a] ^= {b}
        neighbours[b] ^= {a}
        if not up and a in partition:
            partition, frontier = {sink}, {sink}
        else:
            frontier = partition & {a, b}
        while frontier:
            frontier = {other for node in frontier for other in neighbours[node]} - partition
            partition |= frontier
        if not (apart := list(filter(partition.isdisjoint, apart))):
            return False
    return bool(apart)


STAYED = "found no route in time, so operators stayed on the node that they had reached"

_OPERATOR = ["run_id", "query_id", "operator_id"]


def stalls(archive: Logged, runs: pl.DataFrame) -> dict[str, str]:
    """By run, given their metrics. Silence spreads downstream, so it names where that began."""
    if "stalls" not in archive.names or not archive.rows("stalls"):
        return {}
    rows = archive.table("stalls").filter(pl.col("run_id").is_in(runs["run_id"].implode()))
    texts = archive.table("operators").select(*_OPERATOR, "text")
    held = rows.unique([*_OPERATOR, "replica", "node"]).group_by("run_id").agg(held=pl.col("events").sum())
    awaited = (
        archive.table("holdups")
        .filter(pl.col("end_ns").is_null())
        .join(archive.table("nodes").select("run_id", "label", producer="node"), ["run_id", "producer"])
        .sort("progress_ns", "producer")
        .unique(_OPERATOR, keep="first")
        .select(*_OPERATOR, "label")
    )
    on_producers = archive.table("spreads").filter(pl.col("attribute").is_null()).select(_OPERATOR).unique()
    copies = on_producers.join(archive.table("nodes").select("run_id", "node", copy="label"), "run_id")
    why = "progress_ns", "label", "unasked", "copy"
    first = (
        _with_gates(archive, rows, runs)
        .sort("innocent", "progress_ns", *_OPERATOR, "replica", "node", "input_id")
        .unique("run_id", keep="first")
        .join(held, "run_id")
        .join(texts, _OPERATOR)
        .join(texts.rename({"operator_id": "input_id"}), [*_OPERATOR[:2], "input_id"], "left")
        .join(awaited, _OPERATOR, "left")
        .join(copies, [*_OPERATOR, "node"], "left")
        .sort("run_id")
        .select("run_id", "held", "operator_id", "text", "input_id", "text_right", *why)
    )
    return {run_id: _worded(*rest) for run_id, *rest in first.collect().iter_rows()}


def _with_gates(archive: Logged, stalls: pl.LazyFrame, runs: pl.DataFrame) -> pl.LazyFrame:
    """An input that speaks only when asked has old progress, even if it is just waiting for another.

    Such a one is `innocent`. `unasked` counts the events at its gate.
    """
    asking = runs.filter(pl.col("request_messages") > 0)["run_id"].implode()
    input = [*_OPERATOR[:2], "input_id"]
    waiting = archive.table("discards").filter(cause="still_unasked").select("run_id", "event_id").collect()
    makers = archive.table("events").filter(pl.col("run_id").is_in(waiting["run_id"].unique().implode()))
    gates = makers.join(waiting.lazy(), ["run_id", "event_id"], "semi").group_by(_OPERATOR).len("unasked")
    gates = gates.rename({"operator_id": "input_id"})
    stalled = stalls.select(*_OPERATOR[:2], input_id="operator_id", stalled=True).unique()
    rows = stalls.join(gates, input, "left").join(stalled, input, "left")
    relays = pl.col("stalled").is_not_null() & pl.col("run_id").is_in(asking)
    return rows.with_columns(innocent=2 * relays + pl.col("unasked").is_not_null())


def stays(archive: Logged, runs: pl.DataFrame) -> dict[str, int]:
    """By policy: the runs in which it did not decide, and operators stayed where they were."""
    if "plans" not in archive.names or not archive.rows("plans"):
        return {}
    stayed = archive.table("plans").filter(outcome="stayed").select("run_id").collect()
    return dict(runs.join(stayed, "run_id", "semi").group_by("placement").len().sort("placement").iter_rows())


def _worded(
    held: int,
    id: int,
    text: str,
    input: int | None,
    silent: str | None,
    progress_ns: int | None,
    producer: str | None,
    unasked: int | None,
    copy: str | None,
) -> str:
    what = "its source" if silent is None else f"its input #{input}, `{silent}`"
    what = what if producer is None else f"the producer {producer}"
    since = "never spoke" if progress_ns is None else f"is silent from {progress_ns / SECOND:.1f} s on"
    if unasked and producer is None:
        since = f"keeps {unasked:,} event{'s' * (unasked > 1)} until a request reaches it"
    who = f"#{id}, `{text}`" + ("" if copy is None else f", on the producer {copy}")
    return f"{held:,} event{'s' * (held > 1)} still held: {who}, waits for {what}, which {since}"


_NOTEWORTHY = {
    "placement was unfinished at the first reading": ("placed_in_time", False),
    "no message was ever sent: the sink and the sources had no route, or shared a node": (
        "overhead_messages",
        0,
    ),
    "the query or the filters matched nothing, so there is no delivery ratio": ("expected", 0),
    "no expected event was notified, so there is no delay": ("delivery_ratio", 0),
    "the network is the oracle 'ideal': lossless, and routed on the true topology": ("network", "ideal"),
    "the placement is an oracle: it peeks at the truth, which no node could": ("oracle", True),
}


def notes_on(runs: pl.DataFrame) -> Iterator[str]:
    """What a reader must know of these runs, given their keys and metrics."""
    for text, (column, value) in _NOTEWORTHY.items():
        if column in runs and (count := runs[column].to_list().count(value)):
            yield f"In {count:,} of {runs.height:,} runs {text}."
    yield from notes_on_timeouts(runs)
    yield from notes_on_applications(runs)


def timed_out(metrics: pl.DataFrame) -> pl.DataFrame:
    return metrics.filter(pl.col(TIMEOUTS) > 0) if TIMEOUTS in metrics else metrics.clear()


def notes_on_timeouts(runs: pl.DataFrame) -> Iterator[str]:
    if count := timed_out(runs).height:
        yield (
            f"In {count:,} of {runs.height:,} runs placement.time_limit_s stopped the solver. Such a run "
            "depends on the machine's speed, and is not repeatable. placement.branches is a limit that is."
        )


def notes_on_applications(runs: pl.DataFrame) -> Iterator[str]:
    if "sent_events" in runs and (unsent := (runs["publications"] - runs["sent_events"]).sum()):
        yield (
            f"{unsent:,} events were never sent: their producer was down, or outside its own proximity. "
            "In the second case they are due to nobody."
        )
    if "ranges" in runs and runs["ranges"].count():
        yield "A mobile query's delay includes the age of results from before a switch: see first_result_s."
    if is_mixed(runs).any():
        yield (
            "Where a run has several applications, its overhead is that of all, and its delivery and delay "
            "are the first's: continuous queries, or else ranges. See `dcep table --application`."
        )
        if runs.filter(pl.col("sent_events") > 0)["cost_per_event"].has_nulls():
            yield (
                "log.level=metrics does not tell proximity events from readings on their way to brokers, so "
                "the cost of each is null."
            )
