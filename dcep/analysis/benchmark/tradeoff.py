"""Each policy's overhead, delivery and delay, and whether another is better in all three."""

import math
from typing import Any

import polars as pl

from dcep.analysis import shortfall, statistics
from dcep.analysis.benchmark import estimates
from dcep.analysis.benchmark.contests import Candidate, Field, complete, underdelivering
from dcep.analysis.benchmark.leaderboard import means
from dcep.analysis.drawing.chart import on_front
from dcep.analysis.verdicts import ROUNDING


def tradeoff(field: Field) -> pl.DataFrame:
    """A row per board and policy. All boards compete together; `non_dominated` is null for who cannot."""
    boards = {candidate: board.keys for board in field.boards() for candidate in board.candidates}
    values = {each: {measure: estimate.value for measure, estimate, _ in means(each)} for each in boards}
    delays = {each: own["delay_mean_s"] or 0.0 for each, own in values.items()}
    short = underdelivering(list(boards))
    rivals = [each for each in complete(list(boards)) if each.mean_delivery > 0 and each not in short]

    def dominates(one: Candidate, other: Candidate) -> bool:
        gains = (_saving(one, other), one.mean_delivery - other.mean_delivery, delays[other] - delays[one])
        return min(gains) >= -ROUNDING and max(gains) > ROUNDING

    front = {each: not any(dominates(rival, each) for rival in rivals) for each in rivals}
    rows = [
        {"sweep": field.sweep, **keys, "placement": each.label, **values[each]}
        | {"overhead_cells": len(estimates.positive(each.overhead)), "non_dominated": front.get(each)}
        | {shortfall.COLUMN: each in short}
        for each, keys in boards.items()
    ]
    numbers: dict[str, Any] = {measure: pl.Float64 for own in values.values() for measure in own}
    return pl.DataFrame(
        rows, schema_overrides=numbers | {"non_dominated": pl.Boolean}, infer_schema_length=None
    )


def at_equal_delivery(field: Field, margin: float) -> pl.DataFrame:
    """Also who delivers within `margin` of the best, and who of those is unbeaten in overhead and delay."""
    data, delivery = tradeoff(field), pl.col("delivery_ratio")
    competes = pl.col("non_dominated").is_not_null()
    near = delivery >= delivery.filter(competes).max() - margin - ROUNDING
    data = data.with_columns(equal_delivery=(near & ~pl.col(shortfall.COLUMN)).fill_null(value=False))
    delay_s, counts = pl.col("delay_mean_s").fill_null(0), competes & pl.col("equal_delivery")
    return data.with_columns(on_front=on_front(pl.col(field.overhead), delay_s, counts, ["sweep"]))


def _saving(one: Candidate, other: Candidate) -> float:
    """Positive if `one` has less overhead, in the cells in which both have any."""
    if ratio := estimates.geometric_ratio(other.overhead, one.overhead).value:
        return math.log(ratio)
    return statistics.difference(*estimates.sides(other.overhead, one.overhead)).value or 0.0
