"""Puts counts, values, lists of them, and the first difference between two tables into words."""

from collections.abc import Sequence
from itertools import count
from typing import Any

import polars as pl


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def text_of(value: Any) -> str:
    """With all its digits: two configs may differ in the last."""
    if isinstance(value, bool):
        return str(value).lower()
    return "–" if value is None else str(value).removesuffix(".0" if isinstance(value, float) else "")


def listing(values: Sequence[Any], most: int = 6) -> str:
    rest = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(text_of(value) for value in values[:most]) + rest


WINDOW_ROWS = 500_000


def first_difference(
    stored: pl.LazyFrame, fresh: pl.LazyFrame, origin: str, tolerance: float = 0, kept: str = "stored"
) -> str | None:
    """Over the columns that both have. `kept` and `origin` name them; floats' `tolerance` is relative."""
    columns = [name for name in stored.collect_schema() if name in fresh.collect_schema()]
    for start in count(0, WINDOW_ROWS):
        old, new = (table.select(columns).slice(start, WINDOW_ROWS).collect() for table in (stored, fresh))
        common = min(old.height, new.height)
        unequal = pl.DataFrame([_unequal(old[n][:common], new[n][:common], tolerance) for n in columns])
        wrong = unequal.select(pl.any_horizontal(pl.all()).arg_true().first()).item() if common else None
        if wrong is not None or old.height != new.height:
            row = common if wrong is None else wrong
            names = [] if wrong is None else [name for name in columns if unequal[name][row]]
            shown = [name for name in columns if len(columns) < 20 or name in (columns[0], *names[:8])]
            lines = [f"row {start + row:,} differs" + (f" in {', '.join(names)}" if names else "")]
            for side, rows in (kept, old), (origin, new):
                values = rows.select(shown).row(row, named=True) if row < rows.height else None
                lines.append(f"  {side + ':':<12}{_line(values)}")
            return "\n".join(lines)
        if common < WINDOW_ROWS:
            break
    return None


def _unequal(old: pl.Series, new: pl.Series, tolerance: float) -> pl.Series:
    if old.dtype != new.dtype and not (old.dtype.is_numeric() and new.dtype.is_numeric()):
        return pl.Series(
            old.name, [a != b for a, b in zip(old.to_list(), new.to_list(), strict=True)], pl.Boolean
        )
    unequal = old.ne_missing(new)
    if tolerance and old.dtype.is_float():
        unequal &= ~old.is_close(new, rel_tol=tolerance, abs_tol=tolerance).fill_null(False)
    return unequal


def _line(values: dict[str, Any] | None) -> str:
    return (
        "no such row" if values is None else " ".join(f"{key}={value!r:.80}" for key, value in values.items())
    )
