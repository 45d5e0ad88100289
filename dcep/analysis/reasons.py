"""Why runs delivered nothing, from their links and their placement."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator

import polars as pl

from dcep.archive.reader import Archive
from dcep.core.units import NEVER

BATCH_RUNS = 200

NEVER_CONNECTED = "the network never connected a source with the sink, not even by way of nodes that move"
NEVER_AT_ONCE = (
    "the network never had a whole path from a source to the sink; "
    "nodes that move did link them, and network=epidemic would carry messages on them"
)
NEVER_PLACED = "placement never finished: the policy waited for a route, or a subscription did not arrive"

Contact = tuple[int, int, int, int]  # a, b, up_ns, down_ns


def reasons(archive: Archive, runs: pl.DataFrame) -> Counter[str]:
    """How many of these runs delivered nothing for each reason. `runs` has their metrics."""
    failed, counts = runs.filter(delivery_ratio=0), Counter[str]()
    if "unplaced" not in archive.names:
        return counts
    for batch in (
        failed.drop_nulls("placed_in_time")
        .select("run_id", "summary_messages", "placement_s")
        .iter_slices(BATCH_RUNS)
    ):
        mine = pl.col("run_id").is_in(batch["run_id"].to_list())
        links, readings, queries, unplaced = (
            frame.collect().partition_by("run_id", as_dict=True, include_key=False)
            for frame in (
                archive.table("links").filter(mine).fill_null(NEVER),
                archive.table("readings")
                .filter(mine)
                .group_by("run_id", "node")
                .agg(pl.col("time_ns").min()),
                archive.table("queries").filter(mine, query_id=0).select("run_id", "sink"),
                archive.table("unplaced").filter(mine).select("run_id", "reason"),
            )
        )
        for run_id, summaries, placement_s in batch.iter_rows():
            key = (run_id,)
            contacts = links[key].select("a", "b", "up_ns", "down_ns").rows() if key in links else []
            cut_off = list(_cut_off(contacts, dict(readings[key].rows()), queries[key].item(), summaries > 0))
            counts.update(cut_off)
            if key in unplaced:
                counts[f"placement was given up, as {unplaced[key].item(0, 0)}"] += 1
            elif placement_s is None and not cut_off:
                counts[NEVER_PLACED] += 1
    return counts


def _cut_off(contacts: list[Contact], first_ns: dict[int, int], sink: int, carried: bool) -> Iterator[str]:
    """`first_ns` is the time of each source's first reading."""
    latest_ns = _latest_departures(contacts, sink)
    if any(latest_ns.get(source, 0) <= time_ns for source, time_ns in first_ns.items()):
        yield NEVER_CONNECTED
    elif not carried and _never_joined(contacts, set(first_ns), sink, min(first_ns.values())):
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


def _never_joined(contacts: list[Contact], sources: set[int], sink: int, from_ns: int) -> bool:
    """Whether a source is at no instant in the sink's partition."""
    changes = sorted(
        (max(time_ns, from_ns), up, a, b)
        for a, b, up_ns, down_ns in contacts
        if down_ns > from_ns
        for time_ns, up in ((up_ns, True), (down_ns, False))
    )
    neighbours: defaultdict[int, set[int]] = defaultdict(set)
    partition, apart = {sink}, sources - {sink}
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
        if not (apart := apart - partition):
            return False
    return bool(apart)
