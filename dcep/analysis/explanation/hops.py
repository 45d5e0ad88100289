"""Boils a run's hops down to each payload's way from end to end, and to the hops that failed."""

from typing import NamedTuple

import polars as pl

from dcep.archive.runlog import RunLog

_ADDRESS = "kind", "query_id", "destination"
_WORDS = pl.col("kind", "outcome").cast(pl.Categorical)


class Hops(NamedTuple):
    ways: pl.DataFrame  # with the columns of a MessageTrace, in the order in which they began
    failed: pl.DataFrame  # of any message; only a payload's have an original_id
    waits: pl.DataFrame  # of payloads, with that id


def payloads(log: RunLog) -> pl.DataFrame:
    """The rows of `contents` but acknowledgements, by message_id. A bundle has its first event."""
    first = log.table("bundles").group_by("original_id").agg(bundled=pl.col("event_id").min())
    own = (
        rows.filter(pl.col("acknowledged_id").is_null())
        .join(first, on="original_id", how="left")
        .select("message_id", "original_id", pl.coalesce("event_id", "bundled"), "operator_id")
        for rows in log.batches("contents")
    )
    return pl.concat(own).sort("message_id")


def with_originals(rows: pl.DataFrame, contents: pl.DataFrame) -> pl.DataFrame:
    """A left join, without a hash table of all payloads."""
    if contents.is_empty():
        return rows.with_columns(original_id=pl.lit(None, pl.Int64))
    ids = contents["message_id"]
    at = ids.search_sorted(rows["message_id"]).clip(upper_bound=len(ids) - 1)
    found = pl.when(ids.gather(at) == pl.col("message_id")).then(contents["original_id"].gather(at))
    return rows.with_columns(original_id=found)


def hops_of(log: RunLog) -> Hops:
    contents, parts = payloads(log), []
    for rows in log.batches("messages"):
        rows = with_originals(rows.filter(pl.col("message_id") >= 0).with_columns(_WORDS), contents)
        own, delivered = rows.lazy().drop_nulls("original_id"), pl.col("outcome") == "delivered"
        reduced = (
            own.filter(hop=0).select("message_id", "origin", "time_ns"),
            own.select("original_id", *_ADDRESS).unique("original_id"),
            own.filter(delivered, receiver=pl.col("destination")).select(
                "original_id", "message_id", "end_ns", "hop"
            ),
            own.filter(sender=pl.col("destination")).select("message_id", end_ns="time_ns"),
            rows.lazy()
            .filter(~delivered)
            .select(
                "original_id",
                "origin",
                "destination",
                "end_ns",
                "message_id",
                "sender",
                "receiver",
                "outcome",
            ),
        )
        parts.append(pl.collect_all(reduced, engine="in-memory"))
    starts, addresses, reached, onward, failed = (pl.concat(each) for each in zip(*parts, strict=True))
    if log.config.get("backhaul"):  # on the way to a roadside unit, its destination may relay it
        reached = reached.join(onward, on=["message_id", "end_ns"], how="anti")
    waits = with_originals(log.table("waits"), contents).drop_nulls("original_id")
    carried = log.table("carried").select("message_id", pl.col("node").alias("origin"), "time_ns")
    starts = _firsts(pl.concat([starts, carried]), "message_id", "time_ns")
    offered = pl.concat([waits.select("message_id", origin="node", time_ns="time_ns"), starts])
    offered = with_originals(_firsts(offered, "message_id", "time_ns"), contents).drop_nulls("original_id")
    first = _firsts(offered, "original_id", "message_id").join(contents.drop("original_id"), on="message_id")
    addresses = pl.concat(
        [addresses, waits.select("original_id", pl.col("kind").cast(pl.Categorical), *_ADDRESS[1:])]
    )
    arrivals = (
        _firsts(reached, "original_id", "end_ns", "message_id")
        .join(starts.select("message_id", resent_ns="time_ns"), on="message_id")
        .select(
            "original_id", "resent_ns", arrived_id="message_id", arrived_ns="end_ns", hops=pl.col("hop") + 1
        )
    )
    ways = (
        first.drop("message_id")
        .join(_firsts(addresses, "original_id"), on="original_id", how="left")
        .join(arrivals, on="original_id", how="left")
        .rename({"original_id": "id", "time_ns": "sent_ns"})
    )
    return Hops(ways.sort("sent_ns", "id"), failed, waits)


def _firsts(rows: pl.DataFrame, key: str, *order: str) -> pl.DataFrame:
    """The first row of each key. Sorting takes less memory than `unique`."""
    rows = rows.sort(key, *order, maintain_order=True)
    return rows.filter(pl.col(key).ne_missing(pl.col(key).shift()))
