"""The mean delay of just the events that both runs of a pair delivered.

A policy that loses its slow events would else look fast.
"""

import polars as pl

from dcep.archive.reader import Archive
from dcep.core.units import SECOND
from dcep.study.sharing.matching import Pair

COMMON_DELAY = "common_delay_mean_s"

_EVENT = ["query_id", "expected_id"]


def common_delays(
    first: Archive, second: Archive, pairs: list[Pair], query_id: int | None
) -> dict[Pair, tuple[float, float, int]]:
    """With their number, for the pairs that have events in common. Their runs must expect the same ones."""
    wanted = pl.LazyFrame(pairs, {"a": pl.String, "b": pl.String}, orient="row")
    both = wanted.join(_delays(first, "a"), on="a").join(_delays(second, "b"), on=["b", *_EVENT])
    if query_id is not None:
        both = both.filter(query_id=query_id)
    sums = both.group_by("a", "b").agg(pl.col("a_ns", "b_ns").cast(pl.Int128).sum(), pl.len())
    return {
        (i, j): (a_ns / (events * SECOND), b_ns / (events * SECOND), events)
        for i, j, a_ns, b_ns, events in sums.collect(engine="streaming").iter_rows()
    }


def _delays(archive: Archive, side: str) -> pl.LazyFrame:
    """From no more columns than every version has, whatever the metrics come to need."""
    keys = ["run_id", *_EVENT]
    first = archive.table("notifications").group_by(keys).agg(pl.col("time_ns").min())
    return first.join(archive.table("expected").select(*keys, "end_ns"), on=keys).select(
        *_EVENT, pl.col("run_id").alias(side), (pl.col("time_ns") - pl.col("end_ns")).alias(f"{side}_ns")
    )
