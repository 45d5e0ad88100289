"""A row of metrics per run, from the logged tables alone. Integers are summed, and divided last."""

from collections.abc import Callable

import polars as pl

from dcep.analysis.columns import COUNTS, KINDS
from dcep.archive.schema import traffic_of
from dcep.units import SECOND

Tables = Callable[[str], pl.LazyFrame]


def summary_tables(tables: Tables) -> dict[str, pl.DataFrame]:
    """Those that follow from the log, by name."""
    return {"metrics": compute_metrics(tables)}


def compute_metrics(tables: Tables) -> pl.DataFrame:
    parts = [
        _count(tables("expected"), "expected"),
        _count(tables("readings"), "readings"),
        _count(tables("discards").filter(pl.col("cause") == "late"), "late_events"),
        _notified(tables("notifications")),
        _delays(event_delays(tables)),
        _overhead(tables),
        tables("beacons").group_by("run_id").agg(pl.col("messages", "bytes").sum().name.prefix("beacon_")),
        _placement(tables),
    ]
    joined = tables("runs").select("run_id")
    for part in parts:
        joined = joined.join(part, on="run_id", how="left", maintain_order="left")
    sums = joined.with_columns(pl.col(COUNTS).fill_null(0).cast(pl.Int64)).collect(engine="streaming")
    return sums.select(
        "run_id",
        *COUNTS[:4],
        _quotient("delivery_ratio", sums["true_positives"], sums["expected"]),
        _quotient("delay_mean_s", sums["delay_sum_ns"], sums["true_positives"], SECOND),
        _quotient(
            "delay_p95_s", sums["delay_p95_twentieths"], pl.repeat(20, sums.height, eager=True), SECOND
        ),
        *COUNTS[4:],
        _quotient("placement_s", sums["placement_ns"], pl.repeat(1, sums.height, eager=True), SECOND),
        "placed_in_time",
    )


def event_delays(tables: Tables) -> pl.LazyFrame:
    """Per notified expected event: from its last reading to its first notification."""
    event = ["run_id", "query_id", "expected_id"]
    first = tables("notifications").group_by(event).agg(pl.col("time_ns").min())
    return first.join(tables("expected"), on=event).select(
        *event, delay_ns=pl.col("time_ns") - pl.col("end_ns")
    )


def _count(table: pl.LazyFrame, name: str) -> pl.LazyFrame:
    return table.group_by("run_id").len(name)


def _notified(notifications: pl.LazyFrame) -> pl.LazyFrame:
    per_event = notifications.group_by("run_id", "query_id", "expected_id").len()
    true = pl.col("expected_id").is_not_null()
    return per_event.group_by("run_id").agg(
        true_positives=true.sum(),
        false_positives=pl.col("len").filter(~true).sum(),
        duplicates=(pl.col("len") - 1).filter(true).sum(),
    )


def _delays(delays: pl.LazyFrame) -> pl.LazyFrame:
    """The 95th percentile interpolates between the two nearest ranks, in twentieths of a nanosecond."""
    ordered = pl.col("delay_ns").sort()
    rank = (pl.len().cast(pl.Int64) - 1) * 19
    lower, upper = ordered.get(rank // 20), ordered.get((rank + 19) // 20)
    return delays.group_by("run_id").agg(
        delay_sum_ns=pl.col("delay_ns").cast(pl.Int128).sum(),
        delay_p95_twentieths=lower * 20 + (upper - lower) * (rank % 20),
    )


def _overhead(tables: Tables) -> pl.LazyFrame:
    """A run logs either its hops or their totals."""
    groups = pl.concat([traffic_of(tables("messages"), "run_id"), tables("traffic")], how="diagonal")
    hops, resent = pl.col("messages"), pl.col("resent")
    return groups.group_by("run_id").agg(
        pl.col("messages", "bytes").sum().name.prefix("overhead_"),
        hops.filter(resent & pl.col("first_hop")).sum().alias("retransmissions"),
        *(pl.col("messages", "bytes").filter(kind=kind).sum().name.prefix(f"{kind}_") for kind in KINDS),
        *(hops.filter(resent, kind=kind).sum().alias(f"resent_{kind}_messages") for kind in KINDS),
    )


def _placement(tables: Tables) -> pl.LazyFrame:
    """From the subscription until every operator has a host, and every leaf its readings; null if never."""
    operator = ["run_id", "query_id", "operator_id"]
    needs = {"hosts": tables("operators"), "feeds": tables("operators").filter(kind="leaf")}
    met = pl.concat(
        operators.select(operator).join(
            tables(table).group_by(operator).agg(pl.col("time_ns").min()), operator, "left"
        )
        for table, operators in needs.items()
    )
    last = met.group_by("run_id").agg(
        placed_ns=pl.when(pl.col("time_ns").null_count() == 0).then(pl.col("time_ns").max())
    )
    return last.join(tables("phases"), on="run_id").select(
        "run_id",
        placement_ns=pl.col("placed_ns") - pl.col("subscription_ns"),
        placed_in_time=(pl.col("placed_ns") <= pl.col("readings_ns")).fill_null(False),
    )


def _quotient(name: str, numerators: pl.Series, denominators: pl.Series, scale: int = 1) -> pl.Series:
    """In Python, which rounds correctly: polars may multiply by a reciprocal. Null without data."""
    pairs = zip(numerators, denominators, strict=True)
    return pl.Series(name, [None if n is None or not d else n / (d * scale) for n, d in pairs], pl.Float64)
