"""The metrics of range queries. A consumer's first range follows no switch, and is left out of the times."""

import polars as pl

from dcep.analysis.applications import Tables
from dcep.analysis.metrics.held import Sums, of_rows_in
from dcep.analysis.metrics.queries import quotient
from dcep.core.units import SECOND

_RANGE, _REQUEST = ["run_id", "query_id", "range_id"], ["run_id", "query_id", "generation"]


@of_rows_in("ranges")
def sums(tables: Tables, keys: list[str]) -> list[Sums]:
    true = tables("notifications").drop_nulls(["range_id", "expected_id"])
    own = (pl.col("serving_query_id") == pl.col("query_id")) & (
        pl.col("serving_generation") == pl.col("generation")
    )
    ranges = (
        tables("ranges")
        .join(true.group_by(_RANGE).agg(first_ns=pl.col("time_ns").min()), on=_RANGE, how="left")
        .join(
            tables("expected").drop_nulls("range_id").group_by(_RANGE).len("results"), on=_RANGE, how="left"
        )
        .join(tables("computations").select(*_REQUEST, reused=~own), on=_REQUEST, how="left")
    )
    switch = pl.col("range_id") > 0
    first, caught_up = (
        (pl.col(name) - pl.col("time_ns")).filter(switch) for name in ("first_ns", "caught_up_ns")
    )
    totals = ranges.group_by(keys).agg(
        ranges=pl.len().cast(pl.Int64),
        switched=switch.sum(),
        first_ns=first.cast(pl.Int128).sum(),
        first_halves=(first.median() * 2).cast(pl.Int64),
        answered=first.count(),
        answerable=pl.col("results").filter(switch).count(),
        catch_up_ns=caught_up.cast(pl.Int128).sum(),
        caught_up=caught_up.count(),
        closed=pl.col("closed_ns").count(),
        prepared=pl.col("prepared").filter(switch).sum(),
        reused=pl.col("reused").sum(),
    )
    return [totals]


def finished(sums: pl.DataFrame) -> list[pl.Series]:
    true_positives = sums.select(pl.when(pl.col("ranges") > 0).then("true_positives")).to_series()
    return [
        sums["ranges"],
        quotient("recall", true_positives, sums["expected"]),
        quotient("first_result_s", sums["first_ns"], sums["answered"], SECOND),
        quotient("first_result_median_s", sums["first_halves"], scale=2 * SECOND),
        quotient("answered_share", sums["answered"], sums["answerable"]),
        quotient("catch_up_s", sums["catch_up_ns"], sums["caught_up"], SECOND),
        quotient("closed_share", sums["closed"], sums["ranges"]),
        quotient("prepared_share", sums["prepared"], sums["switched"]),
        quotient("reused_share", sums["reused"], sums["ranges"]),
    ]
