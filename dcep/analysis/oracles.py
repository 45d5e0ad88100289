"""Marks the policies that peek at the truth, wherever a policy is named."""

from collections.abc import Collection

import polars as pl

MARK = " (oracle)"


def oracle_runs(runs: pl.DataFrame) -> pl.DataFrame:
    """An archive without the column has none."""
    return runs.filter("oracle") if "oracle" in runs else runs.clear()


def has_oracle(runs: pl.DataFrame) -> bool:
    return (marks := runs.get_column("oracle", default=None)) is not None and marks.any()


def oracles_in(runs: pl.DataFrame) -> list[str]:
    return sorted(set(oracle_runs(runs)["placement"])) if has_oracle(runs) else []


def named(policy: str, oracle: bool) -> str:
    return policy + MARK * oracle


def marked(data: pl.DataFrame, oracles: Collection[str]) -> pl.DataFrame:
    """For showing only, as runs can no longer be selected by their policy's name."""
    names = {policy: policy + MARK for policy in oracles}
    return data.with_columns(pl.col(key).replace(names) for key in ("placement", "reference") if key in data)
