"""The tables `metrics` and `query_metrics`, and their columns that every sort of run has."""

import polars as pl

from dcep.analysis.measures import BOUNDS, COUNTS, DELAY_PARTS, ENERGY_PARTS, KINDS, RESENT_KINDS
from dcep.analysis.metrics import proximity as proximities
from dcep.analysis.metrics import queries as deployment
from dcep.analysis.metrics import ranges
from dcep.analysis.metrics.queries import GENERATION, Tables, quotient
from dcep.archive.schema import traffic_of
from dcep.core.units import SECOND

_RUN, _QUERY = ["run_id"], ["run_id", "query_id"]
_PARTS = [f"{part}_ns" for part in DELAY_PARTS]
_USAGES = [f"{name}_bytes" for name in ("usage", *BOUNDS)]
_JOULE = 10**9  # nanojoules


def summary_tables(tables: Tables) -> dict[str, pl.DataFrame]:
    """Those that follow from the log, by name."""
    # A run logs either its hops or their totals. Each large table is read once, and leaves little.
    traffic = pl.concat([traffic_of(tables("messages"), "run_id"), tables("traffic")], how="diagonal")
    discards = tables("discards").group_by(*_QUERY, "cause").len()
    totals = [frame.collect(engine="streaming").lazy() for frame in (traffic, discards, event_delays(tables))]
    totals.append(deployment.operators(tables))
    queries = tables("queries").select(*_QUERY, "selectivity_asked", inputs="readings")

    runs = tables("runs").select(_RUN).collect()
    of_runs = [
        tables("readings").group_by(_RUN).len("readings"),
        tables("beacons").group_by(_RUN).agg(pl.col("messages", "bytes").sum().name.prefix("beacon_")),
        tables("air").group_by(_RUN).agg(air_bytes=pl.col("bytes").sum()),
        queries.group_by(_RUN).agg(
            pl.col("inputs").sum(), pl.col("selectivity_asked").filter(query_id=0).first()
        ),
        _placement(tables),
        *_upkeep(tables),
        tables("phases").select(*_RUN, "horizon_ns"),
        tables("links").group_by(_RUN).agg(changes=(pl.col("up_ns") > 0).sum() + pl.col("down_ns").count()),
    ]
    of_runs += proximities.sums(tables, totals[0])
    per_run = proximities.standing_in(_sums(runs, _RUN, [*of_runs, *_shared_parts(tables, _RUN, *totals)]))
    listed = runs.join(queries.with_columns(readings="inputs").collect(), _RUN, maintain_order="left_right")
    per_query = _sums(listed, _QUERY, _shared_parts(tables, _QUERY, *totals))
    of_runs_only = [
        quotient("placement_s", per_run["placement_ns"], scale=SECOND),
        per_run["placed_in_time"],
        quotient("energy_j", per_run["energy_nj"], scale=_JOULE),
        *(quotient(f"energy_{part}_j", per_run[f"{part}_nj"], scale=_JOULE) for part in ENERGY_PARTS),
        quotient("network_lifetime_s", per_run["lifetime_ns"], scale=SECOND),
        quotient("link_change_interval_s", per_run["horizon_ns"], per_run["changes"], SECOND),
        *proximities.finished(per_run),
    ]
    return {
        "metrics": _finished(per_run, _RUN).with_columns(of_runs_only),
        "query_metrics": _finished(per_query, _QUERY),
    }


def event_delays(tables: Tables) -> pl.LazyFrame:
    """Per notified expected event: from its last reading to its first notification, and the parts of that."""
    event, in_order = [*_QUERY, "expected_id"], ["time_ns", "event_id"]
    true = tables("notifications").drop_nulls("expected_id")
    first = true.group_by(event).agg(pl.col("time_ns").min(), pl.col(_PARTS).sort_by(in_order).first())
    return first.join(tables("expected").select(*event, "end_ns"), on=event).select(
        *event, *_PARTS, delay_ns=pl.col("time_ns") - pl.col("end_ns")
    )


def _shared_parts(
    tables: Tables,
    keys: list[str],
    traffic: pl.LazyFrame,
    discards: pl.LazyFrame,
    delays: pl.LazyFrame,
    operators: pl.LazyFrame,
) -> list[pl.LazyFrame]:
    dropped, cause = pl.col("len"), pl.col("cause")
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
        _notified(tables("notifications"), keys),
        _delays(delays, keys),
        _overhead(traffic, keys),
        ranges.sums(tables, keys),
    ]


def _sums(rows: pl.DataFrame, keys: list[str], parts: list[pl.LazyFrame]) -> pl.DataFrame:
    joined = rows.lazy()
    for part in parts:
        joined = joined.join(part, on=keys, how="left", maintain_order="left")
    counts = pl.selectors.by_name(COUNTS, require_all=False).exclude("air_bytes")  # a log may lack it
    joined = joined.with_columns(counts.fill_null(0).cast(pl.Int64))
    # What is left of a single run fits in memory, and streaming takes twice as long to set up.
    return joined.collect(engine="streaming" if rows["run_id"].n_unique() > 1 else "in-memory")


def _finished(sums: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    delivered = sums["true_positives"]
    return sums.select(
        *keys,
        *COUNTS[:4],
        quotient("delivery_ratio", delivered, sums["expected"]),
        quotient("deployed", sums["ran"], sums["operators"]),
        quotient("delay_mean_s", sums["delay_ns"], delivered, SECOND),
        quotient("delay_p95_s", sums["delay_p95_twentieths"], scale=20 * SECOND),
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
        *ranges.finished(sums),
    )


def _adaptation(tables: Tables, keys: list[str]) -> list[pl.LazyFrame]:
    """A run has a usage, or a bound, only if each of its queries has."""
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
        tables("usage")
        .group_by(keys)
        .agg(pl.when(pl.col(name).null_count() == 0).then(pl.col(name).sum()) for name in _USAGES),
    ]


def _moves(tables: Tables) -> pl.LazyFrame:
    """A move's downtime ends early if a later generation hosts its operator, or its query leaves."""
    operator, move = [*_QUERY, "operator_id"], [*_QUERY, "operator_id", "replica", "time_ns", "origin"]
    moves = tables("migrations")
    anew = (
        tables("hosts")
        .filter(pl.col("replica") >= GENERATION)
        .select(*operator, later="replica", hosted_ns="time_ns")
    )
    replaced = moves.join(anew, on=operator).filter(pl.col("later") >= pl.col("replica") + GENERATION)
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


def _delays(delays: pl.LazyFrame, keys: list[str]) -> pl.LazyFrame:
    """The 95th percentile interpolates between the two nearest ranks, in twentieths of a nanosecond."""
    ordered = pl.col("delay_ns").sort()
    rank = (pl.len().cast(pl.Int64) - 1) * 19
    lower, upper = ordered.get(rank // 20), ordered.get((rank + 19) // 20)
    return delays.group_by(keys).agg(
        pl.col("delay_ns").cast(pl.Int128).sum(),
        *(pl.when(pl.col(part).count() > 0).then(pl.col(part).cast(pl.Int128).sum()) for part in _PARTS),
        delay_p95_twentieths=lower * 20 + (upper - lower) * (rank % 20),
    )


def _overhead(traffic: pl.LazyFrame, keys: list[str]) -> pl.LazyFrame:
    hops, resent = pl.col("messages"), pl.col("resent")
    return traffic.group_by(keys).agg(
        pl.col("messages", "bytes").sum().name.prefix("overhead_"),
        hops.filter(resent & pl.col("first_hop")).sum().alias("retransmissions"),
        *(pl.col("messages", "bytes").filter(kind=kind).sum().name.prefix(f"{kind}_") for kind in KINDS),
        *(hops.filter(resent, kind=kind).sum().alias(f"resent_{kind}_messages") for kind in RESENT_KINDS),
    )


def _placement(tables: Tables) -> pl.LazyFrame:
    """The longest from a subscription until all its operators run, and its leaves are fed; null if never."""
    operator = [*_QUERY, "operator_id"]

    def met(operators: pl.LazyFrame, table: str) -> pl.LazyFrame:
        times = pl.concat(tables(name).select(*operator, "time_ns") for name in (table, "shares"))
        return operators.select(operator).join(times.group_by(operator).min(), operator, "left")

    needs = pl.concat(
        [met(tables("operators"), "hosts"), met(tables("operators").drop_nulls("stream"), "feeds")]
    )
    time = pl.col("time_ns")
    return (
        needs.join(tables("queries").select(*_QUERY, "subscribed_ns", "start_ns"), on=_QUERY)
        .join(tables("ranges"), on=_RUN, how="anti")  # their hosts are given
        .group_by(_RUN)
        .agg(
            placement_ns=pl.when(time.null_count() == 0).then((time - pl.col("subscribed_ns")).max()),
            placed_in_time=(time <= pl.col("start_ns")).fill_null(False).all(),
        )
    )


def _upkeep(tables: Tables) -> list[pl.LazyFrame]:
    """Energy, faults, and what the middleware did about them."""
    parts, kind = pl.col(f"{part}_nj" for part in ENERGY_PARTS).cast(pl.Int128), pl.col("kind")
    setup = pl.struct("generation", "carry")
    return [
        tables("energy").group_by(_RUN).agg(parts.sum(), energy_nj=pl.sum_horizontal(parts).sum()),
        tables("faults")
        .group_by(_RUN)
        .agg(
            crashes=(kind == "crash").sum(),
            flat_nodes=(kind == "flat").sum(),
            lifetime_ns=pl.col("time_ns").filter(kind == "flat").min(),
        ),
        tables("activations").filter(~pl.col("active")).group_by(_RUN).len("deactivations"),
        tables("reconfigurations")
        .group_by(_QUERY)
        .agg(switches=setup.sort_by("time_ns").rle_id().max())
        .group_by(_RUN)
        .agg(pl.col("switches").sum()),
    ]
