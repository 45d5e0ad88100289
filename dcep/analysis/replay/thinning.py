"""How much of a run a page holds. Whatever is left out is said, in `notes`."""

from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class Limits:
    """The most rows of one run."""

    traffic: int = 200_000  # hops, receptions and carried copies together, on average
    corners: int = 100_000
    spans: int = 50_000  # each of links, faults, operators' stays and so on
    marks: int = 5_000  # each of misses, detections, false notifications and changes
    readings: int = 50_000  # of the events that can be followed
    steps: int = 20_000  # of their stories


_GOLDEN, _WORD = 2_654_435_769, 2**32


def lot(number: pl.Expr) -> pl.Expr:
    """From 0 to below 1. Multiples of the golden ratio fall evenly, so no period is favoured."""
    return (number.cast(pl.Int64) % (_WORD // 2)) * _GOLDEN % _WORD / _WORD


def spread(
    rows: pl.DataFrame, limit: int, what: str, notes: list[str], by: str | None = None
) -> pl.DataFrame:
    """Every so many rows of each group `by`, so that a rare group stays."""
    if rows.height <= limit:
        return rows
    index = pl.int_range(pl.len())
    kept = rows.filter((index.over(by) if by else index) % -(-rows.height // limit) == 0)
    notes.append(f"{kept.height:,} of {rows.height:,} {what} are shown, spread over the run.")
    return kept


def longest(spans: pl.DataFrame, limit: int, what: str, notes: list[str]) -> pl.DataFrame:
    """Of rows from `time_ns` to `end_ns`, which is null for ever."""
    if spans.height <= limit:
        return spans
    notes.append(f"Only the {limit:,} longest of {spans.height:,} {what} are shown.")
    length = pl.col("end_ns") - pl.col("time_ns")
    return spans.sort(length, descending=True, nulls_last=False, maintain_order=True).head(limit)
