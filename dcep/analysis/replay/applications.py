"""Where the operators are when, and the applications' scores."""

import polars as pl

from dcep.analysis.applications import (
    APPLICATION,
    PROXIMITY,
    TITLES,
    applications_of,
)
from dcep.analysis.replay.thinning import Limits, longest, spread
from dcep.archive.runlog import RunLog
from dcep.archive.schema import REPLICAS_PER_GENERATION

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
    spreads = log.table("spreads").select(
        *_INSTANCE[:2], "generation", on_producer=pl.col("attribute").is_null()
    )
    stays = stays.with_columns(generation=pl.col("replica") // REPLICAS_PER_GENERATION)
    stays = stays.join(spreads, [*_INSTANCE[:2], "generation"], "left", maintain_order="left").drop(
        "generation"
    )
    migrations = log.table("migrations").drop("state_events", "state_bytes", "downtime_ns")
    queries = log.table("queries").sort("query_id")
    return {
        "operators": log.table("operators"),
        "shares": log.table("shares")
        .drop("node")
        .join(queries.select("query_id", "end_ns"), "query_id", maintain_order="left"),
        "stays": longest(stays, limits.spans, "stays of operators on hosts", notes),
        "pauses": longest(pauses, limits.spans, "deactivations", notes),
        "migrations": longest(migrations, limits.spans, "migrations", notes),
    }


def _arrivals(log: RunLog, queries: pl.DataFrame) -> pl.DataFrame:
    """Each expected event's first notification or delivery, and each false one."""
    deliveries = log.table("deliveries").filter(pl.col("verdict").is_in(["true", "false"]))
    subscribers = log.table("subscriptions").select("subscription_id", "node")
    delivered = deliveries.join(subscribers, "subscription_id").select(
        "time_ns", "node", true=pl.col("verdict") == "true", application=pl.lit(PROXIMITY)
    )
    true = pl.col("expected_id").is_not_null()
    notifications = log.scan("notifications").select("time_ns", "query_id", "expected_id").sort("time_ns")
    first = notifications.filter(~true | pl.struct("query_id", "expected_id").is_first_distinct()).collect()
    notified = first.join(queries, "query_id").rename({"sink": "node"}).with_columns(true=true)
    notified = notified.select("time_ns", "node", "query_id", "true", APPLICATION)
    return pl.concat([notified, delivered], how="diagonal")


def _queries(log: RunLog) -> pl.DataFrame:
    owners = applications_of(log).queries.drop("run_id")
    return log.table("queries").select("query_id", "sink", "text").join(owners, "query_id").sort("query_id")


def _scores(log: RunLog, queries: pl.DataFrame, arrivals: pl.DataFrame) -> pl.DataFrame:
    """A row per application."""
    by_query = log.scan("expected").group_by("query_id").len().collect().join(queries, "query_id")
    rows = []
    for name in applications_of(log).members[APPLICATION].to_list() or [PROXIMITY]:
        due = log.table("due").height if name == PROXIMITY else by_query.filter(application=name)["len"].sum()
        true = arrivals.filter(application=name)["true"]
        rows.append((TITLES[name], due, true.sum(), (~true).sum()))
    return pl.DataFrame(rows, ["title", "expected", "detected", "false"], orient="row")


def scores(log: RunLog, limits: Limits, notes: list[str]) -> dict[str, pl.DataFrame]:
    queries = _queries(log)
    arrivals = _arrivals(log, queries)
    false = arrivals.remove("true").drop("true", APPLICATION).sort(pl.all()).with_columns(end_ns="time_ns")
    return {
        "queries": queries,
        "scores": _scores(log, queries, arrivals),
        "falsehoods": spread(false, limits.marks, "false notifications", notes),
    }
