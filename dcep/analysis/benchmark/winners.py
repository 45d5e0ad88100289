"""Which policy wins in each cell, and which others the seeds cannot tell from it."""

import math
from collections.abc import Sequence
from typing import Any

import polars as pl

from dcep.analysis import shortfall, statistics
from dcep.analysis.benchmark import estimates
from dcep.analysis.benchmark.contests import Candidate, Field, complete, ranks, underdelivering
from dcep.analysis.measures import AIR
from dcep.analysis.samples import deterministic, domain_in
from dcep.analysis.spec import CONTESTANT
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
        | {key: _only_value(cell.candidates, key) for key in keys}
        | outcome(cell.candidates, margin)
        for field in fields
        for cell in field.cells()
    ]
    return pl.DataFrame(rows, {"sweep": pl.String, **keys, **_OUTCOME})


def _only_value(candidates: Sequence[Candidate], key: str) -> Any:
    values = {value for each in candidates for value in each.runs[key]}
    return values.pop() if len(values) == 1 else None


def outcome(candidates: Sequence[Candidate], margin: float) -> dict[str, Any]:
    best = [each for each, rank in ranks(candidates, margin).items() if rank == 1]
    short = underdelivering(candidates)
    marks = {shortfall.COLUMN: [each.name for each in candidates if each in short]}
    if not best:
        return {"outcome": "nobody", "winners": [], "tied": [], **marks}
    winner, rivals = best[0], complete(candidates)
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
    family = family_of(rivals)
    tied = [each.name for each in unbeaten(best, rivals, margin, family)]
    return row | {"outcome": "tie" if tied or best[1:] else "significant", "tied": tied, "family": family}


def family_of(rivals: Sequence[Candidate]) -> int:
    """The data chose the winner, so every pair counts: once for overhead, and once for delivery.

    A contest has too many for that. A wrong winner must have seemed to beat the true one, on one side of one
    of two intervals, so there only the comparisons with that one count.
    """
    return (len(rivals) - 1) * (1 if CONTESTANT in rivals[0].runs else len(rivals))


def unbeaten(
    best: Sequence[Candidate], rivals: Sequence[Candidate], margin: float, family: int
) -> list[Candidate]:
    """The other rivals that the seeds cannot tell from the winner."""
    # Where little is delivered, the share that a winner must reach is the narrower limit.
    margin = min(margin, (1 - shortfall.ENOUGH) * max(each.mean_delivery for each in rivals))
    others = [each for each in rivals if each not in best and each.mean_delivery]
    return [each for each in others if not _beaten(each, best[0], rivals, margin, family)]


def _beaten(
    rival: Candidate, winner: Candidate, field: Sequence[Candidate], margin: float, family: int
) -> bool:
    """It surely cannot win, and does not put the winner outside the margin."""

    def least_lead(one: Candidate) -> float:
        domain = domain_in([one.runs, rival.runs], "delivery_ratio")
        low = statistics.difference(*estimates.sides(one.delivery, rival.delivery), family, domain).low
        return -math.inf if low is None else low

    # It takes hundreds of seeds to show that two equal deliveries are within a margin of each other.
    ahead = [
        b - a
        for a, b in zip(*statistics.paired(*estimates.sides(winner.delivery, rival.delivery)), strict=True)
    ]
    if min(max(ahead, default=math.inf), -least_lead(winner)) > margin + ROUNDING:
        return False
    exact = deterministic([rival.runs, winner.runs])
    dearer = (
        estimates.geometric_ratio(rival.overhead, winner.overhead, family, exact).low or 0
    ) > 1 + ROUNDING
    return dearer or any(least_lead(each) > margin + ROUNDING for each in field)
