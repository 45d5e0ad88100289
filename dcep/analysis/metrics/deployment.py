"""The share of operators that ever ran. Each counts once, however many replicas or generations it had."""

import polars as pl

from dcep.analysis.metrics.quotients import Tables

GENERATION = 1000  # what each adds to `replica`

_OPERATOR = ["run_id", "query_id", "operator_id"]


def operators(tables: Tables) -> pl.LazyFrame:
    """Each with whether it `ran`: itself, or one that served for it."""
    hosts = tables("hosts").select(*_OPERATOR, generation=pl.col("replica") // GENERATION)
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
    return tables("operators").join(ran.lazy().with_columns(ran=True), on=_OPERATOR, how="left")
