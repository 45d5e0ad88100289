"""The metrics of queries, continuous or over ranges: detections, delays, deployment and adaptation."""

import polars as pl

from dcep.analysis.applications import Tables
from dcep.analysis.measures import BOUNDS, COUNTS, DELAY_PARTS, PERCENTILES, THROUGHPUT
from dcep.analysis.metrics.held import Sums, are_empty, of_rows_in
from dcep.analysis.percentiles import least_events
from dcep.archive.schema import REPLICAS_PER_GENERATION
from dcep.core.units import SECOND

_PARTS = [f"{part}_ns" for part in DELAY_PARTS]
_USAGES = [f"{name}_bytes" for name in ("usage", *BOUNDS)]
_RUN, _QUERY = ["run_id"], ["run_id", "query_id"]
_OPERATOR = [*_QUERY, "operator_id"]


def quotient(
    name: str, numerators: pl.Series, denominators: pl.Series | None = None, scale: int = 1
) -> pl.Series:
    """In Python, which rounds correctly: polars may multiply by a reciprocal. Null without data."""
    below = [1] * len(numerators) if denominators is None else denominators.to_list()
    pairs = zip(numerators.to_list(), below, strict=True)
    return pl.Series(name, [None if n is None or not d else n / (d * scale) for n, d in pairs], pl.Float64)


def spans(tables: Tables) -> pl.LazyFrame:
    """For how long each run had readings, or raised events."""
    return tables("phases").select(*_RUN, span_ns=pl.col("drain_ns") - pl.col("readings_ns"))


def throughput(delivered: pl.Series, span_ns: pl.Series) -> pl.Series:
    return quotient(THROUGHPUT, delivered.cast(pl.Int64) * SECOND, span_ns)


def operators(tables: Tables) -> pl.LazyFrame:
    """Each once, whatever its replicas or generations, with whether it `ran`: itself, or one in its place."""
    ran = tables("hosts").select(_OPERATOR).unique()
    if not are_empty(tables, "computations", "shares"):
        ran = _running_or_served(tables).lazy()
    return tables("operators").join(ran.with_columns(ran=True), on=_OPERATOR, how="left")


def _running_or_served(tables: Tables) -> pl.DataFrame:
    hosts = tables("hosts").select(*_OPERATOR, generation=pl.col("replica") // REPLICAS_PER_GENERATION)
    reused = tables("computations").join(
        hosts,
        left_on=["run_id", "serving_query_id", "serving_generation"],
        right_on=["run_id", "query_id", "generation"],
    )
    ran = pl.concat(each.select(_OPERATOR) for each in (hosts, reused)).unique().collect()
    waiting, serving = tables("shares").collect(), ["run_id", "serving_query_id", "serving_operator_id"]
    # An operator that serves may itself be served by another, or may never have been placed.
    while waiting.height and (served := waiting.join(ran, left_on=serving, right_on=_OPERATOR)).height:
        ran = pl.concat([ran, served.select(_OPERATOR)]).unique()
        waiting = waiting.join(ran, on=_OPERATOR, how="anti")
    return ran


def event_delays(tables: Tables) -> pl.LazyFrame:
    """Per notified expected event: from its last reading to its first notification, and the parts of that."""
    event, in_order = [*_QUERY, "expected_id"], ["time_ns", "event_id"]
    true = tables("notifications").select(*event, *in_order, *_PARTS).drop_nulls("expected_id")
    first = true.sort(in_order).unique(event, keep="first")
    return first.join(tables("expected").select(*event, "end_ns"), on=event).select(
        *event, *_PARTS, delay_ns=pl.col("time_ns") - pl.col("end_ns")
    )


def sums(
    tables: Tables,
    keys: list[str],
    discards: pl.LazyFrame,
    delays: pl.LazyFrame,
    operators: pl.LazyFrame,
) -> list[Sums]:
    dropped, cause, parts = pl.col("len"), pl.col("cause"), pl.col(_PARTS)
    return [
        tables("expected").group_by(keys).len("expected"),
        operators.group_by(keys).agg(operators=pl.len(), ran=pl.col("ran").count()),
        discards.group_by(keys).agg(
            late_events=dropped.filter(cause == "late").sum(),
            shed_events=dropped.filter(cause.str.starts_with("shed_")).sum(),
            migration_lost_events=dropped.filter(cause == "state_lost").sum(),
            migration_doubled_events=dropped.filter(cause == "doubled").sum(),
        ),
        *_adaptation(tables, keys),
        _usage(tables, keys),
        _notified(tables("notifications"), keys),
        delay_sums(delays.select(*keys, "delay_ns", len=1), keys),
        delays.group_by(keys).agg(pl.when(parts.count() > 0).then(parts.cast(pl.Int128).sum())),
    ]


def finished(sums: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    delivered = sums["true_positives"]
    columns: list[str | pl.Series] = [
        *keys,
        *COUNTS[:4],
        quotient("delivery_ratio", delivered, sums["expected"]),
        quotient("deployed", sums["ran"], sums["operators"]),
        quotient("delay_mean_s", sums["delay_ns"], delivered, SECOND),
        *(quotient(name, sums[f"{name}_hundredths"], scale=100 * SECOND) for name in PERCENTILES),
        throughput(delivered, sums["span_ns"]),
        *(quotient(f"delay_{part}_s", sums[f"{part}_ns"], delivered, SECOND) for part in DELAY_PARTS),
        *(name for name in COUNTS[4:] if name in sums),
        "selectivity_asked",
        quotient("selectivity_achieved", sums["inputs"], sums["expected"]),
        quotient("migration_downtime_s", sums["downtime_ns"].fill_null(0), scale=SECOND),
        *_USAGES,
        *(
            quotient(f"{name}_gap", sums["usage_bytes"] - sums[f"{name}_bytes"], sums[f"{name}_bytes"])
            for name in BOUNDS
        ),
        quotient("precision", delivered, delivered + sums["false_positives"]),
    ]
    return pl.DataFrame([sums[each] if isinstance(each, str) else each for each in columns])


@of_rows_in("plans", "migrations")
def _adaptation(tables: Tables, keys: list[str]) -> list[Sums]:
    failure = pl.col("trigger") == "failure"
    return [
        tables("plans")
        .group_by(keys)
        .agg(
            plans=(~failure & (pl.col("outcome") != "stayed")).sum(),
            infeasible_plans=(pl.col("outcome") == "infeasible").sum(),
            recoveries=failure.sum(),
        ),
        _moves(tables).group_by(keys).agg(pl.col("downtime_ns").sum(), migrations=pl.len()),
    ]


def _usage(tables: Tables, keys: list[str]) -> pl.LazyFrame:
    """A run has a usage, or a bound, only if each of its queries has."""
    usages = pl.col(_USAGES)
    return tables("usage").group_by(keys).agg(pl.when(usages.null_count() == 0).then(usages.sum()))


def _moves(tables: Tables) -> pl.LazyFrame:
    """A move's downtime ends early if a later generation hosts its operator, or its query leaves."""
    operator, move = [*_QUERY, "operator_id"], [*_QUERY, "operator_id", "replica", "time_ns", "origin"]
    moves = tables("migrations")
    anew = (
        tables("hosts")
        .filter(pl.col("replica") >= REPLICAS_PER_GENERATION)
        .select(*operator, later="replica", hosted_ns="time_ns")
    )
    replaced = moves.join(anew, on=operator).filter(
        pl.col("later") >= pl.col("replica") + REPLICAS_PER_GENERATION
    )
    moves = moves.join(replaced.group_by(move).agg(pl.col("hosted_ns").min()), on=move, how="left")
    moves = moves.join(tables("queries").select(*_QUERY, left_ns="end_ns"), on=_QUERY)
    longest_ns = (pl.min_horizontal("hosted_ns", "left_ns") - pl.col("time_ns")).clip(0)
    return moves.with_columns(downtime_ns=pl.min_horizontal("downtime_ns", longest_ns))


def _notified(notifications: pl.LazyFrame, keys: list[str]) -> pl.LazyFrame:
    per_event = notifications.group_by(*_QUERY, "expected_id").len()
    true = pl.col("expected_id").is_not_null()
    return per_event.group_by(keys).agg(
        true_positives=true.sum(),
        false_positives=pl.col("len").filter(~true).sum(),
        duplicates=(pl.col("len") - 1).filter(true).sum(),
    )


def delay_sums(counts: pl.LazyFrame, keys: list[str]) -> pl.LazyFrame:
    """From how often (`len`) each delay occurs: a day at a crossing has millions of them.

    A percentile interpolates between the two nearest ranks, in hundredths of a nanosecond.
    """
    delay, count = pl.col("delay_ns"), pl.col("len").cast(pl.Int64)
    # Beside each row, as a group's total within an aggregation would be copied for every use.
    total, so_far = pl.col("total"), pl.col("so_far")
    rows = counts.sort("delay_ns").with_columns(
        total=count.sum().over(keys), so_far=count.cum_sum().over(keys)
    )
    nearest, sums = dict[str, pl.Expr](), dict[str, pl.Expr]()
    for name, percent in PERCENTILES.items():
        rank, lower, upper = (total - 1) * percent, pl.col(f"{name}_0"), pl.col(f"{name}_99")
        nearest |= {f"{name}_{up}": pl.when(so_far > (rank + up) // 100).then(delay).min() for up in (0, 99)}
        least = 1 if name == "delay_p95_s" else least_events(percent)  # as stored archives have it
        hundredths = lower.cast(pl.Int128) * 100 + (upper - lower) * (rank % 100)
        sums[f"{name}_hundredths"] = pl.when(total >= least).then(hundredths)
    groups = rows.group_by(keys).agg((delay.cast(pl.Int128) * count).sum(), total.first(), **nearest)
    return groups.select(*keys, "delay_ns", **sums)


def _whole_hosts(tables: Tables) -> pl.LazyFrame:
    """An operator whose groups were dealt to several hosts runs once the last of them has it."""
    if are_empty(tables, "spreads"):
        return tables("hosts")
    placed, instances = [*_OPERATOR, "generation"], pl.col("instances")
    hosts = tables("hosts").with_columns(generation=pl.col("replica") // REPLICAS_PER_GENERATION)
    hosts = hosts.join(tables("spreads").select(*placed, instances), on=placed, how="left")
    return hosts.filter(pl.col("time_ns").rank("ordinal").over(placed) >= instances.fill_null(0))


def placement(tables: Tables) -> pl.LazyFrame:
    """The longest from a subscription until all its operators run, and its leaves are fed; null if never."""
    operator = [*_QUERY, "operator_id"]

    def met(operators: pl.LazyFrame, rows: pl.LazyFrame) -> pl.LazyFrame:
        times = pl.concat(each.select(*operator, "time_ns") for each in (rows, tables("shares")))
        return operators.select(operator).join(times.group_by(operator).min(), operator, "left")

    needs = pl.concat(
        [
            met(tables("operators"), _whole_hosts(tables)),
            met(tables("operators").drop_nulls("stream"), tables("feeds")),
        ]
    )
    time = pl.col("time_ns")
    return (
        needs.join(tables("queries").select(*_QUERY, "subscribed_ns", "start_ns"), on=_QUERY)
        .join(tables("ranges"), on=_RUN, how="anti")  # whose operators come and go
        .group_by(_RUN)
        .agg(
            placement_ns=pl.when(time.null_count() == 0).then((time - pl.col("subscribed_ns")).max()),
            placed_in_time=(time <= pl.col("start_ns")).fill_null(False).all(),
        )
    )
