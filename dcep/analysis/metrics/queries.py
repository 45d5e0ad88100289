"""The last step of a metric that is no count."""

from collections.abc import Callable

import polars as pl

Tables = Callable[[str], pl.LazyFrame]


def quotient(
    name: str, numerators: pl.Series, denominators: pl.Series | None = None, scale: int = 1
) -> pl.Series:
    """In Python, which rounds correctly: polars may multiply by a reciprocal. Null without data."""
    pairs = zip(numerators, [1] * len(numerators) if denominators is None else denominators, strict=True)
    return pl.Series(name, [None if n is None or not d else n / (d * scale) for n, d in pairs], pl.Float64)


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
