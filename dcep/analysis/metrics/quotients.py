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
