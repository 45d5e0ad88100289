"""Which metrics a table shows, and their values by run."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from dcep.analysis.measures import DELAYS
from dcep.analysis.results import lacking, measures_in
from dcep.analysis.samples import LIFETIME, OUTLIVED, Events, or_censored
from dcep.archive.reader import Archive
from dcep.archive.schema import file_name
from dcep.core.settings import choices
from dcep.errors import InputError

# Shown unless others are asked for, as far as an archive has them. The last two are the ns-3 study's.
MAIN = (
    "delivery_ratio",
    "delay_mean_s",
    "overhead_messages",
    "overhead_bytes",
    "air_bytes",
    "delay_p90_s",
    "olsr_bytes",
)
LARGEST = 1e100

Values = dict[str, dict[str, Any]]  # by column and run id; None where there was nothing to measure


def metrics_of(archive: Archive, query_id: int | None = None) -> Values:
    """Those of each run or of one of its queries, and the sums of them that claims may name."""
    name = "metrics" if query_id is None else "query_metrics"
    table, runs = archive.summary(name), archive.summary("runs").select("run_id")
    if query_id is not None:
        own = table.filter(pl.col("query_id").cast(pl.String) == str(query_id)).drop("query_id")
        if own.is_empty():
            raise InputError(
                f"query_id: no run of {archive.source} has a query {query_id}; they count from 0"
            )
        table = runs.join(own, on="run_id", how="left", maintain_order="left")
    numbers = table.select(pl.selectors.numeric() | pl.selectors.boolean()).cast(pl.Float64)
    sane = all((column.abs() < LARGEST).all() for column in numbers)
    if not sane or not table["run_id"].equals(runs["run_id"]):
        raise InputError(f"{archive.source / file_name(name)}: expected a row of finite numbers per run")
    return by_run(numbers.with_columns(runs["run_id"], **measures_in(numbers.columns)))


def observed(values: Values, about: Values, metric: str, run_ids: Sequence[str]) -> list[float | None]:
    """With lifetimes censored, by what `about` says of the runs' `covariates`."""
    own = list(map(values.get(metric, {}).get, run_ids))
    return or_censored(own, map(about[OUTLIVED].get, run_ids)) if metric == LIFETIME else own


def events_in(values: Values, metric: str, run_ids: Sequence[str]) -> Events | None:
    """The ns-3 validation's delays are of packets."""
    if metric not in DELAYS or "expected" not in values:
        return None
    return Events(
        *(int(sum(values[name][id] or 0 for id in run_ids)) for name in ("true_positives", "expected"))
    )


def unmeasured(archive: Archive, query_id: int | None) -> list[str]:
    """The metrics that are newer than it is. If they are asked for, they are null."""
    name = "metrics" if query_id is None else "query_metrics"
    return lacking(name, archive.summary(name).columns)


def by_run(table: pl.DataFrame) -> Values:
    ids = table["run_id"].to_list()
    return {column.name: dict(zip(ids, column, strict=True)) for column in table.drop("run_id")}


def chosen(wanted: Sequence[str], available: Sequence[str], null: Sequence[str] = ()) -> list[str]:
    for name in (name for name in wanted if name not in ("all", *available, *null)):
        raise InputError(f"metric: unknown metric {name!r}; {choices(name, available)}")
    if "all" in wanted:
        return list(available)
    return list(dict.fromkeys(wanted)) or [name for name in MAIN if name in available] or list(available)
