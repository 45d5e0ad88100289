"""Marks the costs of runs that delivered too little to be compared: doing less is always cheaper."""

from collections.abc import Sequence

import polars as pl

ENOUGH = 0.9  # of the best delivery ratio
COLUMN = "underdelivers"
DAGGER = " †"

_ROUNDING = 1e-9  # exactly 90 % is enough


def rule(best: str) -> str:
    return f"delivers nothing, or under {100 * ENOUGH:g} % of {best}"


def table_note(series: str) -> str:
    best = f"the best row that differs in {series} and at most one other key"
    return f"{DAGGER.strip()} {rule(best)}, so its cost is no saving."


def enough(best: float | None) -> float:
    return ENOUGH * (best or 0) - _ROUNDING


def falls_short(delivery: float | None, best: float | None) -> bool:
    """Without a delivery ratio nothing was due, and so nothing was missed."""
    return delivery is not None and (delivery == 0 or delivery < enough(best))


def among(deliveries: Sequence[float | None]) -> list[bool]:
    best = max((each or 0 for each in deliveries), default=0)
    return [falls_short(each, best) for each in deliveries]


def in_panels(cells: pl.DataFrame, facets: Sequence[str]) -> list[bool]:
    """For each row of keys and `delivery_ratio`. Those that agree in `facets` share a panel."""
    delivery = pl.col("delivery_ratio")
    best = delivery.max().over(list(map(pl.selectors.by_name, facets))) if facets else delivery.max()
    return [falls_short(*row) for row in cells.select(delivery, best.alias("best")).iter_rows()]


def in_any_panel(cells: pl.DataFrame, keys: Sequence[str]) -> list[bool]:
    """A table has no panels, so it marks what a figure over any of `keys` would. The series is no key."""
    figures = [in_panels(cells, [key for key in keys if key != x]) for x in keys] or [in_panels(cells, [])]
    return [any(marks) for marks in zip(*figures, strict=True)]
