"""Queries, their operators, and where those are when."""

import polars as pl

from dcep.analysis.replay.thinning import Limits, longest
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
