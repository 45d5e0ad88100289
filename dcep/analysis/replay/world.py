"""What goes on whatever the middleware does: nodes, their movement and links, faults, and areas."""

import polars as pl

from dcep.analysis.replay.thinning import Limits, longest
from dcep.archive.runlog import RunLog


def nodes(log: RunLog) -> pl.DataFrame:
    """With their parts in the run."""
    streams = log.scan("readings").select("node", "stream").unique().sort("stream").collect()
    node = pl.col("node")
    return (
        log.table("nodes")
        .join(streams.group_by("node").agg(streams=pl.col("stream").str.join(" ")), "node", "left")
        .with_columns(
            sink=node.is_in(log.table("queries")["sink"].implode()),
            producer=node.is_in(log.table("proximities")["producer"].implode()),
        )
        .sort("node")
    )


def links_until(log: RunLog, end_ns: int) -> pl.DataFrame:
    down = pl.col("down_ns")
    links = log.table("links").filter(pl.col("up_ns") <= end_ns)
    return links.select("a", "b", time_ns="up_ns", end_ns=pl.when(down <= end_ns).then(down))


def surroundings(log: RunLog, end_ns: int, limits: Limits, notes: list[str]) -> dict[str, pl.DataFrame]:
    ranges = log.table("ranges").select("time_ns", "end_ns", "query_id", "x_m", "y_m", "radius_m")
    faults = log.table("faults").filter(pl.col("other").is_null())  # a pair's outage is cut out of its links
    spans = {
        "links": links_until(log, end_ns),
        "faults": faults.drop("other"),
        "proximities": log.table("proximities").drop("proximity_id", "group_id"),
        "ranges": ranges,
    }
    return {name: longest(rows, limits.spans, name, notes) for name, rows in spans.items()}
