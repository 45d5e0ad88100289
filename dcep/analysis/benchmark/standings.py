"""Who wins each class, whether the seeds decide that, and else how much the choice can cost."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from dcep.analysis.benchmark.contests import Candidate, Field
from dcep.analysis.benchmark.winners import overhead_ratio, win_among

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
    win = win_among(candidates, margin)
    row: dict[str, Any] = {"outcome": win.outcome, "family": win.family if win.tested else None}
    for winner in win.best[:1]:
        row |= {"winner": winner.name, "seeds": winner.runs["seed"].n_unique()}
    for rival in win.others[:1]:
        row["ratio"], row["low"], row["high"], _ = overhead_ratio(rival, winner, win.family)
        row["runner_up"] = rival.name
    if tied := [*win.best[1:], *win.tied]:
        lows = [overhead_ratio(each, winner, win.family).low or 0 for each in tied]
        row["regret"] = max(0, 1 / min(lows) - 1) if all(lows) else None
        row["tied"] = "; ".join(each.name for each in tied)
    return row
