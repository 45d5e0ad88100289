"""What an archive did not store, worked out from its log: newer metrics, and those that need each event."""

from collections import defaultdict
from collections.abc import Collection, Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dcep.analysis.measures import (
    COUNTS,
    FROM_THE_LOG,
    OF_BACKHAUL,
    OF_LOAD,
    OF_REQUESTS,
    SINCE_FORMAT_2,
    THROUGHPUT,
    TIMEOUTS,
    Measures,
)
from dcep.analysis.metrics import queries
from dcep.analysis.metrics.tables import delivered, query_metrics, summary_tables
from dcep.archive.reader import Archive
from dcep.archive.schema import MESSAGES
from dcep.core.units import SECOND
from dcep.errors import InputError

_WHOLE = (*COUNTS, *OF_BACKHAUL, TIMEOUTS, "load_max_bytes")


def has_log(archive: Archive) -> bool:
    return "notifications" in archive.names


def without_log(archive: Archive, names: Collection[str]) -> str:
    """Why it cannot give these."""
    why = (
        "was packed as a summary, without its log" if archive.left_out else "this kind of study keeps no log"
    )
    return f"{archive.source}: {why}, so it has no {', '.join(names)}"


def check_log(archive: Archive, names: Collection[str]) -> None:
    if names and not has_log(archive):
        raise InputError(without_log(archive, names))


def lacking(table: str, columns: Collection[str]) -> list[str]:
    """What an earlier archive did not measure. The ns-3 validation has other metrics altogether."""
    added = SINCE_FORMAT_2.get(table, ()) if "overhead_bytes" in columns else ()
    return [name for name in added if name not in columns]


def updated(archive: Archive, table: str, rows: pl.LazyFrame) -> pl.LazyFrame:
    """All of the table's stored rows, with those of today's columns that can still be had."""
    columns = rows.collect_schema().names()
    if table in SINCE_FORMAT_2 and "marker_bytes" in columns:  # 0, so that sums over kinds stay whole
        rows = rows.with_columns(
            (pl.col("marker_bytes") * 0).alias(name) for name in OF_REQUESTS if name not in columns
        )
    due = [name for name in lacking(table, columns) if name in FROM_THE_LOG]
    due = [name for name in due if name not in OF_LOAD or "air" in archive.names]
    keys = [key for key in ("run_id", "query_id") if key in columns]
    if due and has_log(archive):

        def tables(name: str) -> pl.LazyFrame:
            """Without the largest, on which none of these depends."""
            return archive.table(name).clear() if name in (MESSAGES, "discards") else archive.table(name)

        fresh = summary_tables(tables)[table] if table == "metrics" else query_metrics(tables)
        return rows.join(fresh.select(*keys, *due).lazy(), on=keys, how="left", maintain_order="left")
    if THROUGHPUT in due and "phases" in archive.names:
        sums = rows.join(queries.spans(archive.table), on="run_id", how="left", maintain_order="left")
        return rows.with_columns(queries.throughput(*sums.select("true_positives", "span_ns").collect()))
    return rows


def completed(archive: Archive, table: str) -> pl.LazyFrame:
    """With nulls for what is still `lacking`."""
    rows = updated(archive, table, archive.table(table))
    return rows.with_columns(
        pl.lit(None, pl.Int64 if name in _WHOLE else pl.Float64).alias(name)
        for name in lacking(table, rows.collect_schema().names())
    )


def with_events(
    runs: pl.DataFrame,
    archive: Archive,
    measures: Measures,
    application: str | None = None,
    query_id: int | None = None,
) -> pl.DataFrame:
    """Adds measures that need the log, to rows with `run_id` and `expected`. Without one they are null.

    A percentile's column has each run's delays in seconds, for `samples.by_seed` to pool. They are an array's
    bytes, which all such columns and all frames made of them share, where polars would copy a list.
    """
    if not measures:
        return runs
    deadlines_ns = {name: own.deadline_ns or 0 for name, own in measures.items() if not own.percent}
    packed, timely = dict[str, bytes](), {name: dict[str, int]() for name in deadlines_ns}
    for id, delays_ns in _delays_ns(runs, archive, application, query_id):
        if len(deadlines_ns) < len(measures):
            packed[id] = (np.sort(delays_ns) * (1 / SECOND)).tobytes()  # as polars divides
        for name, deadline_ns in deadlines_ns.items():
            timely[name][id] = int((delays_ns <= deadline_ns).sum())
    ids = runs["run_id"]
    delays = pl.Series([packed.get(id) for id in ids], dtype=pl.Binary)
    logged = ids.is_in(archive.summary("runs")["run_id"].implode()) & has_log(archive)
    due = runs.select(pl.when(logged).then("expected")).to_series()
    return runs.with_columns(
        queries.quotient(name, pl.Series([timely[name].get(id, 0) for id in ids]), due)
        if name in timely
        else delays.alias(name)
        for name in measures
    )


def _delays_ns(
    runs: pl.DataFrame, archive: Archive, application: str | None, query_id: int | None
) -> Iterator[tuple[str, NDArray[np.int64]]]:
    """Of each run that has any. In batches, as a table of them all, with ids, is many times larger."""
    pieces = defaultdict[str, list[NDArray[np.int64]]](list)
    if has_log(archive):
        events = delivered(archive.table, application, query_id).select("run_id", "delay_ns")
        for batch in events.join(runs.lazy().select("run_id"), on="run_id", how="semi").collect_batches():
            for id, own in zip(*batch.group_by("run_id").agg("delay_ns"), strict=True):
                pieces[id].append(own.to_numpy())
    while pieces:
        id, arrays = pieces.popitem()
        yield id, np.concatenate(arrays)
