"""Who wins each class, whether the seeds decide that, and else how much the choice can cost."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from dcep.analysis.benchmark import estimates
from dcep.analysis.benchmark.contests import Candidate, Field, complete, ranks
from dcep.analysis.benchmark.winners import family_of, unbeaten
from dcep.analysis.samples import deterministic
from dcep.analysis.statistics import Estimate

_SCHEMA: dict[str, Any] = {
    **dict.fromkeys(("class", "winner", "outcome", "runner_up"), pl.String),
    **dict.fromkeys(("ratio", "low", "high", "regret"), pl.Float64),
    "tied": pl.String,
    **dict.fromkeys(("seeds", "family"), pl.Int64),
}


def standings(fields: Sequence[Field], margin: float) -> pl.DataFrame:
    """A row per class. `ratio` is the runner-up's overhead over the winner's.

    `regret` is the share by which the winner may yet be dearer than any that tie.
    """
    rows = [{"class": field.sweep} | _standing(field.boards()[0].candidates, margin) for field in fields]
    return pl.DataFrame(rows, _SCHEMA)


def _standing(candidates: Sequence[Candidate], margin: float) -> dict[str, Any]:
    if not (ranked := ranks(candidates, margin)):
        return {"outcome": "nobody"}
    (winner, *others), rivals = ranked, complete(candidates)
    row = {"winner": winner.name, "seeds": winner.runs["seed"].n_unique()}
    if not others:
        return row | {"outcome": "unopposed"}
    family = family_of(rivals)

    def over_winner(rival: Candidate) -> Estimate:
        exact = deterministic([rival.runs, winner.runs])
        return estimates.geometric_ratio(rival.overhead, winner.overhead, family, exact)

    lead = over_winner(others[0])
    row |= {"runner_up": others[0].name, "ratio": lead.value, "low": lead.low, "high": lead.high}
    if row["seeds"] == 1:
        return row | {"outcome": "untested"}
    if not (tied := unbeaten([winner], rivals, margin, family)):
        return row | {"outcome": "significant", "family": family}
    lows = [over_winner(each).low or 0 for each in tied]
    return row | {
        "outcome": "tie",
        "regret": max(0, 1 / min(lows) - 1) if all(lows) else None,
        "tied": "; ".join(each.name for each in ranked if each in tied),
        "family": family,
    }
