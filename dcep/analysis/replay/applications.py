"""Where the operators are when, and what the applications got and missed."""

import polars as pl

from dcep.analysis.explanation.causes import CAUSES
from dcep.analysis.explanation.misses import missed
from dcep.analysis.replay.thinning import Limits, longest, spread
from dcep.archive.runlog import RunLog

_INSTANCE = ("query_id", "operator_id", "replica", "node")


def _stays(begins: pl.DataFrame, ends: pl.DataFrame) -> pl.DataFrame:
    """The two alternate for an instance on a node, so they pair by turn even within one instant."""
    turn = pl.int_range(pl.len()).over(_INSTANCE)
    begins, ends = (
        rows.select("time_ns", *_INSTANCE).sort("time_ns").with_columns(turn=turn) for rows in (begins, ends)
    )
    paired = begins.join(ends.rename({"time_ns": "end_ns"}), [*_INSTANCE, "turn"], "left")
    return paired.drop("turn").sort("time_ns", *_INSTANCE)


def _pauses(activations: pl.DataFrame, removals: pl.DataFrame) -> pl.DataFrame:
    """Each lasts until whatever next happens to its instance."""
    changes = pl.concat([activations, removals.with_columns(active=True)]).sort(
        "time_ns", maintain_order=True
    )
    spans = changes.with_columns(end_ns=pl.col("time_ns").shift(-1).over(_INSTANCE))
    return spans.filter(~pl.col("active")).drop("active")


def operators(log: RunLog, limits: Limits, notes: list[str]) -> dict[str, pl.DataFrame]:
    removals = log.table("removals")
    stays, pauses = _stays(log.table("hosts"), removals), _pauses(log.table("activations"), removals)
    migrations = log.table("migrations").drop("state_events", "state_bytes", "downtime_ns")
    queries = log.table("queries").sort("query_id")
    return {
        "queries": queries.select("query_id", "sink", "text"),
        "operators": log.table("operators"),
        "shares": log.table("shares")
        .drop("node")
        .join(queries.select("query_id", "end_ns"), "query_id", maintain_order="left"),
        "stays": longest(stays, limits.spans, "stays of operators on hosts", notes),
        "pauses": longest(pauses, limits.spans, "deactivations", notes),
        "migrations": longest(migrations, limits.spans, "migrations", notes),
    }


def _arrivals(log: RunLog) -> pl.DataFrame:
    """Each expected event's first notification, and each false one. Without a query, deliveries stand in."""
    queries = log.table("queries")
    if queries.is_empty():
        deliveries = log.table("deliveries").filter(pl.col("verdict").is_in(["true", "false"]))
        subscribers = log.table("subscriptions").select("subscription_id", "node")
        return deliveries.join(subscribers, "subscription_id").select(
            "time_ns", "node", query_id=pl.lit(None, pl.Int32), true=pl.col("verdict") == "true"
        )
    true = pl.col("expected_id").is_not_null()
    notifications = log.scan("notifications").select("time_ns", "query_id", "expected_id").sort("time_ns")
    first = notifications.filter(~true | pl.struct("query_id", "expected_id").is_first_distinct()).collect()
    return first.join(queries, "query_id").select("time_ns", node="sink", query_id="query_id", true=true)


def outcomes(log: RunLog, limits: Limits, notes: list[str]) -> dict[str, pl.DataFrame]:
    arrivals = _arrivals(log).sort(pl.all()).with_columns(end_ns="time_ns")
    detections, false = arrivals.filter("true").drop("true"), arrivals.remove("true").drop("true")
    misses = missed(log).sort("due_ns", maintain_order=True)
    causes = misses.group_by("cause").len("misses").sort("misses", "cause", descending=[True, False])
    expected = log.scan("expected" if log.table("queries").height else "due").select(expected=pl.len())
    return {
        "score": expected.collect().with_columns(
            detected=detections.height, missed=misses.height, false=false.height
        ),
        "causes": causes.with_columns(
            phrase=pl.col("cause").replace({str(cause): phrase for cause, phrase in CAUSES.items()})
        ),
        "detections": spread(detections, limits.marks, "detections", notes),
        "falsehoods": spread(false, limits.marks, "false notifications", notes),
        "misses": spread(misses, limits.marks, "misses", notes, by="cause"),
    }
