"""The metrics of proximity events."""

import polars as pl

from dcep.analysis.applications import Tables
from dcep.analysis.measures import PERCENTILES
from dcep.analysis.metrics.held import Sums, of_rows_in
from dcep.analysis.metrics.queries import delay_sums, quotient
from dcep.archive.schema import PROXIMITY_TABLES
from dcep.core.units import SECOND

_RUN, _NODE = ["run_id"], ["run_id", "proximity_id", "node"]
_STANDING_IN = (
    "expected",
    "true_positives",
    "false_positives",
    "duplicates",
    "delay_ns",
    *(f"{name}_hundredths" for name in PERCENTILES),
)


def sums(tables: Tables, traffic: pl.LazyFrame) -> list[Sums]:
    hops, first_hop, kind = pl.col("messages"), pl.col("first_hop"), pl.col("kind")
    broadcasts = (
        traffic.filter(pl.col("query_id").is_null())
        .group_by(_RUN)
        .agg(
            event_broadcasts=hops.filter(kind == "event").sum(),
            relays=hops.filter(kind == "event", ~first_hop).sum(),
            rounds=hops.filter(kind == "announcement", first_hop).sum(),
        )
    )
    return [broadcasts, *_of_events(tables)]


@of_rows_in(*PROXIMITY_TABLES)
def _of_events(tables: Tables) -> list[Sums]:
    verdict, rows, events = pl.col("verdict"), pl.col("len"), pl.col("events")
    delivered = tables("deliveries").group_by(*_RUN, "verdict", "delay_ns").len().cast({"len": pl.Int64})
    delivered = delivered.collect(engine="streaming").lazy()
    verdicts = {
        "true": "true_positives",
        "false": "false_positives",
        "duplicate": "duplicates",
        "cached": "cached",
    }
    return [
        tables("proximities").group_by(_RUN).len("proximities"),
        tables("publications").group_by(_RUN).agg(publications=pl.len(), sent_events=pl.col("sent").sum()),
        tables("due").group_by(_RUN).len("proximity_expected"),
        delivered.group_by(_RUN).agg(
            *(
                rows.filter(verdict == name).sum().alias(f"proximity_{column}")
                for name, column in verdicts.items()
            ),
            proximity_deliveries=rows.sum(),
        ),
        delay_sums(delivered.filter(verdict == "true"), _RUN).rename(
            {name: f"proximity_{name}" for name in _STANDING_IN[4:]}
        ),
        tables("fates")
        .filter(pl.col("fate") != "repeated")
        .group_by(_RUN)
        .agg(heard=events.sum(), refused=events.filter(pl.col("fate") != "delivered").sum()),
        *(_seconds(tables, table) for table in ("visits", "discoveries")),
        _latencies(tables),
    ]


def _seconds(tables: Tables, table: str) -> pl.LazyFrame:
    """Summed over nodes, while events are raised and the proximity is announced."""
    announced = tables("proximities").select(*_NODE[:2], until_ns="end_ns")
    stretches = (
        tables(table)
        .join(tables("phases").select(*_RUN, "readings_ns"), on=_RUN)
        .join(announced, on=_NODE[:2])
    )
    length_ns = (pl.min_horizontal("end_ns", "until_ns") - pl.max_horizontal("time_ns", "readings_ns")).clip(
        0
    )
    return stretches.group_by(_RUN).agg(length_ns.cast(pl.Int128).sum().alias(f"{table}_ns"))


def _latencies(tables: Tables) -> pl.LazyFrame:
    """From the start of a visit until the node knows of the proximity, in the visits in which it comes to."""
    known = (
        tables("discoveries").select(*_NODE, known_ns="time_ns", forgotten_ns="end_ns").sort("forgotten_ns")
    )
    paired = (
        tables("visits")
        .sort("time_ns")
        .join_asof(
            known,
            left_on="time_ns",
            right_on="forgotten_ns",
            by=_NODE,
            strategy="forward",
            allow_exact_matches=False,
            check_sortedness=False,
        )
    )
    latency_ns = (pl.col("known_ns") - pl.col("time_ns")).clip(0).cast(pl.Int128)
    return (
        paired.filter(pl.col("known_ns") < pl.col("end_ns"))
        .group_by(_RUN)
        .agg(latency_ns=latency_ns.sum(), discovered=pl.len())
    )


def standing_in(sums: pl.DataFrame) -> pl.DataFrame:
    """In a run without queries, deliveries take the place of notifications."""
    if not sums["proximities"].count():
        return sums
    counts = ["publications", "sent_events", "event_broadcasts", "relays", "discoveries_ns"]
    counts += [f"proximity_{name}" for name in (*_STANDING_IN[:4], "deliveries", "cached")]
    has_some = pl.col("proximities").is_not_null()
    sums = sums.with_columns(pl.when(has_some).then(pl.col(name).fill_null(0)) for name in counts)
    alone = has_some & pl.col("inputs").is_null()
    return sums.with_columns(
        pl.when(alone).then(f"proximity_{name}").otherwise(name).alias(name) for name in _STANDING_IN
    )


def finished(sums: pl.DataFrame) -> list[pl.Series]:
    return [
        *sums.select("publications", "sent_events", "proximity_expected", "proximity_deliveries").cast(
            pl.Int64
        ),
        quotient("proximity_delivery_ratio", sums["proximity_true_positives"], sums["proximity_expected"]),
        sums["proximity_cached"].alias("cached_deliveries"),
        quotient("cost_per_event", sums["event_broadcasts"], sums["sent_events"]),
        quotient("relays_per_consumer", sums["relays"], sums["proximity_expected"]),
        quotient("filtered_share", sums["refused"], sums["heard"]),
        quotient("discovery_cost", sums["announcement_messages"], sums["rounds"]),
        quotient("coverage", sums["discoveries_ns"], sums["visits_ns"]),
        quotient("discovery_latency_s", sums["latency_ns"], sums["discovered"], SECOND),
    ]
