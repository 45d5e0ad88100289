"""What the applications got, and what they missed."""

import polars as pl

from dcep.analysis.explanation.causes import CAUSES
from dcep.analysis.explanation.misses import missed
from dcep.analysis.replay.thinning import Limits, spread
from dcep.archive.runlog import RunLog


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
