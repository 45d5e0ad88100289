"""What each node had to do, and how evenly that was spread."""

import polars as pl

from dcep.analysis.applications import Tables
from dcep.analysis.measures import ENERGY_PARTS
from dcep.analysis.metrics.queries import quotient
from dcep.archive.schema import MESSAGES

_RUN, _NODE = ["run_id"], ["run_id", "node"]


def sums(tables: Tables) -> pl.LazyFrame:
    sent = pl.col("bytes")
    return (
        tables("air")
        .group_by(_RUN)
        .agg(
            air_bytes=sent.sum(),
            load_max_bytes=sent.max(),
            load_squares=(sent.cast(pl.Int128) * sent).sum() * pl.len(),
        )
    )


def finished(sums: pl.DataFrame) -> list[pl.Series]:
    squared = sums.select(pl.col("air_bytes").cast(pl.Int128) * pl.col("air_bytes")).to_series()
    return [sums["load_max_bytes"], quotient("load_fairness", squared, sums["load_squares"])]  # Jain's


def by_node(tables: Tables) -> pl.LazyFrame:
    """A row per run and node. What a run did not log is null."""
    hops = (
        tables(MESSAGES).filter(pl.col("attempts") > 0, pl.col("kind") != "beacon").rename({"sender": "node"})
    )
    hosted = tables("hosts").unique([*_NODE, "query_id", "operator_id"])
    energy_nj = pl.sum_horizontal(f"{part}_nj" for part in ENERGY_PARTS)
    rows = tables("nodes")
    for part in (
        tables("air").select(*_NODE, air_bytes="bytes"),
        hops.group_by(_NODE).agg(overhead_messages=pl.len(), overhead_bytes=pl.col("bytes").sum()),
        hosted.group_by(_NODE).len("operators"),
        tables("events").group_by(_NODE).len("events"),
        tables("energy").select(*_NODE, energy_j=energy_nj / 1e9),
    ):
        rows = rows.join(part, on=_NODE, how="left", maintain_order="left")
    totalled = tables("traffic").select(_RUN).unique().with_columns(totalled=True)
    rows = rows.join(totalled, on=_RUN, how="left", maintain_order="left")
    overhead = pl.col("overhead_messages", "overhead_bytes").cast(pl.Int64).fill_null(0)
    return rows.with_columns(
        pl.when(pl.col("totalled").is_null()).then(overhead),
        pl.col("operators", "events").cast(pl.Int64).fill_null(0),
    ).drop("totalled")
