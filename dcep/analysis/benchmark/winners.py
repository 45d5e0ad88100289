"""Which policy wins in each cell, and which others the seeds cannot tell from it."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from dcep.analysis import shortfall
from dcep.analysis.benchmark import estimates
from dcep.analysis.benchmark.contests import Entrant, Field, complete, ranks, underdelivering
from dcep.analysis.columns import AIR
from dcep.analysis.statistics import Estimate
from dcep.analysis.verdicts import ROUNDING

_OUTCOME: dict[str, Any] = {
    "outcome": pl.String,
    **dict.fromkeys(("winners", "tied", shortfall.COLUMN), pl.List(pl.String)),
    **dict.fromkeys(("delivery_ratio", "overhead", AIR), pl.Float64),
    **dict.fromkeys(("seeds", "family"), pl.Int64),
}


def winners(fields: Sequence[Field], margin: float) -> pl.DataFrame:
    """A row per sweep, cell and board. Several `winners` have equal means."""
    keys = {key: field.runs.schema[key] for field in fields for key in (*field.cell_keys, *field.board_keys)}
    # A key that only another sweep varies still has its value here.
    rows = [
        {"sweep": field.sweep}
        | {key: _only_value(cell.entrants, key) for key in keys}
        | _outcome(cell.entrants, margin)
        for field in fields
        for cell in field.cells()
    ]
    return pl.DataFrame(rows, {"sweep": pl.String, **keys, **_OUTCOME})


def _only_value(entrants: Sequence[Entrant], key: str) -> Any:
    values = {value for each in entrants for value in each.runs[key]}
    return values.pop() if len(values) == 1 else None


def _outcome(entrants: Sequence[Entrant], margin: float) -> dict[str, Any]:
    best = [each for each, rank in ranks(entrants, margin).items() if rank == 1]
    short = underdelivering(entrants)
    marks = {shortfall.COLUMN: [each.name for each in entrants if each in short]}
    if not best:
        return {"outcome": "nobody", "winners": [], "tied": [], **marks}
    winner, rivals = best[0], complete(entrants)
    seeds = estimates.mean(winner.delivery).seeds
    row = {
        "winners": [each.name for each in best],
        "tied": [],
        "delivery_ratio": winner.mean_delivery,
        "overhead": estimates.mean(winner.overhead).value,
        AIR: estimates.mean(winner.samples(AIR)).value if AIR in winner.costs else None,
        "seeds": seeds,
        **marks,
    }
    if len(rivals) == 1 or seeds == 1:
        return row | {"outcome": "unopposed" if len(rivals) == 1 else "untested"}
    # The data chose the winner, so every pair counts: once for overhead, and once for delivery.
    family = len(rivals) * (len(rivals) - 1)
    # Where little is delivered, the share that a winner must reach is the narrower limit.
    margin = min(margin, (1 - shortfall.ENOUGH) * max(each.mean_delivery for each in rivals))
    tied = [
        each.name for each in rivals if each not in best and not _beaten(each, winner, rivals, margin, family)
    ]
    return row | {"outcome": "tie" if tied or best[1:] else "significant", "tied": tied, "family": family}


def _beaten(rival: Entrant, winner: Entrant, field: Sequence[Entrant], margin: float, family: int) -> bool:
    """It surely cannot win, and surely does not put the winner outside the margin."""

    def lead(one: Entrant) -> Estimate:
        return estimates.mean(estimates.differences(one.delivery, rival.delivery), family)

    least_lead = lead(winner).low
    if least_lead is None or least_lead < -margin - ROUNDING:
        return False
    dearer = (estimates.geometric_ratio(rival.overhead, winner.overhead, family).low or 0) > 1 + ROUNDING
    return dearer or any((lead(each).low or 0) > margin + ROUNDING for each in field)
