"""Boils a run's hops down to each payload's way from end to end, and to the hops that failed."""

from typing import NamedTuple

import polars as pl

from dcep.archive.runlog import RunLog

_COPY = "original_id", "message_id", "time_ns"
_ADDRESS = "original_id", "kind", "query_id", "destination"
_FAILURE = "original_id", "origin", "destination", "end_ns", "message_id", "sender", "receiver", "outcome"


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
    contents = payloads(log)
    parts = [_reduced(rows, contents) for rows in log.batches("messages")]
    starts, offers, addresses, reached, onward, failed = map(pl.concat, zip(*parts, strict=True))
    waits = with_originals(log.table("waits"), contents).drop_nulls("original_id")
    carried = with_originals(log.table("carried"), contents).drop_nulls("original_id")

    kept, stored = (each.select(*_COPY, origin="node") for each in (waits, carried))
    first = _firsts(pl.concat([kept, offers, stored]), *_COPY)
    about = contents.select("event_id", "operator_id")[
        contents["message_id"].search_sorted(first["message_id"])
    ]
    addresses = pl.concat([addresses, waits.select(_ADDRESS).cast({"kind": pl.Categorical})])

    if log.config.get("backhaul"):  # on the way to a roadside unit, its destination may relay it
        reached = reached.join(onward, on=["message_id", "end_ns"], how="anti")
    reached = _firsts(reached, "original_id", "end_ns", "message_id")
    starts = pl.concat([starts, carried.select(starts.columns)])
    starts = starts.filter(pl.col("message_id").is_in(reached["message_id"].implode()))
    arrivals = reached.join(_firsts(starts, "message_id", "time_ns"), on="message_id").select(
        "original_id",
        resent_ns="time_ns",
        arrived_id="message_id",
        arrived_ns="end_ns",
        hops=pl.col("hop") + 1,
    )
    ways = (
        first.drop("message_id")
        .hstack(about)
        .join(_firsts(addresses, "original_id"), on="original_id", how="left")
        .join(arrivals, on="original_id", how="left")
        .rename({"original_id": "id", "time_ns": "sent_ns"})
    )
    return Hops(ways.sort("sent_ns", "id"), failed, waits)


def _reduced(hops: pl.DataFrame, contents: pl.DataFrame) -> list[pl.DataFrame]:
    """When copies set out, each payload's first copy and its address, arrivals, relays and failures."""
    hops = hops.filter(pl.col("message_id") >= 0).cast({"kind": pl.Categorical, "outcome": pl.Categorical})
    hops, delivered = with_originals(hops, contents), pl.col("outcome") == "delivered"
    own, destination = hops.drop_nulls("original_id"), pl.col("destination")
    starts = own.select(*_COPY, "origin").filter(own["hop"] == 0)
    return [
        starts.select("message_id", "time_ns"),
        _firsts(starts, *_COPY),
        own.select(_ADDRESS).unique("original_id"),
        own.filter(delivered, receiver=destination).select("original_id", "message_id", "end_ns", "hop"),
        own.filter(sender=destination).select("message_id", end_ns="time_ns"),
        hops.filter(~delivered).select(_FAILURE),
    ]


def _firsts(rows: pl.DataFrame, key: str, *order: str) -> pl.DataFrame:
    """The first row of each key. Sorting takes less memory than `unique`."""
    rows = rows.sort(key, *order, maintain_order=True)
    return rows.filter(pl.col(key).ne_missing(pl.col(key).shift()))
