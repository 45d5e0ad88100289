"""Measures a study's claims in its runs, and judges them."""

from collections.abc import Callable, Iterator
from typing import Any

import polars as pl

from dcep.analysis import shortfall, statistics
from dcep.analysis.measures import COSTS, MEASURES
from dcep.analysis.oracles import oracles_in
from dcep.analysis.results import Results, by_seed, mean_of, select
from dcep.analysis.spec import BASELINE, Claim
from dcep.analysis.statistics import BySeed, Estimate
from dcep.analysis.tables import write_csv
from dcep.analysis.verdicts import Statement, verdict
from dcep.archive.schema import CLAIMS, SENSITIVITY

_COMPARISONS: dict[str, Callable[[BySeed, BySeed], Estimate]] = {
    "difference": statistics.difference,
    "ratio": statistics.ratio,
    "reduction": statistics.reduction,
}
_TEXT, _NUMBER = pl.String, pl.Float64
SCHEMA: dict[str, Any] = {
    "claim": _TEXT,
    **dict.fromkeys(("published", "measured", "low", "high"), _NUMBER),
    **dict.fromkeys(("verdict", "direction"), _TEXT),
    **dict.fromkeys(("neutral", "accepted_low", "accepted_high"), _NUMBER),
    "seeds": pl.Int64,
    **dict.fromkeys(("statistic", "metric", "section"), _TEXT),
    shortfall.COLUMN: pl.Boolean,  # null unless the claim is about a cost
}


def judgement(text: str, statement: Statement, estimate: Estimate, **about: str) -> dict[str, Any]:
    """A row of claims.csv. `about` gives its statistic, metric and section."""
    neutral = statement.neutral if statement.direction else None
    accepted = statement.band() or (None, None)
    outcome = (verdict(statement, estimate), statement.direction, neutral, *accepted, estimate.seeds)
    return dict(zip(SCHEMA, (text, statement.published, *estimate[:3], *outcome), strict=False)) | about


def _statement(claim: Claim) -> Statement:
    """The default tolerance is 10 points for a percentage, 0.1 for a probability, and else a factor of 2."""
    if claim.statistic == "reduction":
        default, as_factor = 10.0, False
    elif claim.statistic != "ratio" and MEASURES[claim.metric].upper == 1:
        default, as_factor = 0.1, False
    else:
        default, as_factor = 2.0, True
    neutral = 1 if claim.statistic == "ratio" else 0
    return Statement(
        claim.published, claim.tolerance or default, as_factor, claim.direction, neutral, claim.accepted
    )


def _measure(claim: Claim, groups: list[pl.DataFrame]) -> Estimate:
    if claim.statistic == "mean":
        return mean_of(groups[0], claim.metric)
    values: list[BySeed] = [by_seed(group, claim.metric) for group in groups]
    if claim.minus:
        values = [statistics.differences(*values[:2]), statistics.differences(*values[2:])]
    return _COMPARISONS[claim.statistic](*values)


def cases(results: Results, claim: Claim, variant: str) -> Iterator[tuple[str, list[pl.DataFrame]]]:
    """The claim's text and groups of runs: once for each value of a swept key that it leaves open.

    A seed on which any of its runs failed is in none of the groups.
    """
    runs, selections = results.finished(claim.sweep, variant), claim.selections()
    failed = results.failed.filter(sweep=claim.sweep, variant=variant)
    open_keys = [
        key
        for key in results.swept(claim.sweep)
        if key not in claim.over and any(key not in selection for selection in selections)
    ]
    for cell in runs.select(open_keys).unique(maintain_order=True).to_dicts() if open_keys else [{}]:
        lost = [seed for selection in selections for seed in select(failed, cell | selection)["seed"]]
        groups = [select(runs, cell | each).filter(~pl.col("seed").is_in(lost)) for each in selections]
        if all(group.height for group in groups):  # else overrides or failures have left its runs out
            details = [*filter(None, [claim.query]), *(f"{key}={value}" for key, value in cell.items())]
            details += [f"oracle: {policy}" for policy in oracles_in(pl.concat(groups))]
            yield claim.claim + (f" ({', '.join(details)})" if details else ""), groups


def _judgements(results: Results, variant: str) -> Iterator[dict[str, Any]]:
    for claim in results.study.claims:
        about = {"statistic": claim.statistic, "metric": claim.metric, "section": claim.section}
        for text, groups in cases(results, claim, variant):
            short = any(underdelivering(groups)) if claim.metric in COSTS else None
            row = judgement(text, _statement(claim), _measure(claim, groups), **about)
            yield row | {shortfall.COLUMN: short}


def underdelivering(groups: list[pl.DataFrame]) -> list[bool]:
    """For each of the groups of runs that a claim sets against each other."""
    return shortfall.among([mean_of(group, "delivery_ratio").value for group in groups])


def unjudged(results: Results) -> int:
    """How many claims have no runs."""
    return sum(not any(cases(results, claim, BASELINE)) for claim in results.study.claims)


def judge(results: Results, variant: str = BASELINE) -> pl.DataFrame:
    return pl.DataFrame(list(_judgements(results, variant)), SCHEMA)


def sensitivity(results: Results) -> pl.DataFrame:
    """The claims under each set of assumptions."""
    variants = (BASELINE, *results.study.variants)
    return pl.concat(
        judge(results, name).insert_column(0, pl.lit(name).alias("variant")) for name in variants
    )


def write_claims(results: Results) -> None:
    write_csv(results.folder / CLAIMS, judge(results))
    write_csv(results.folder / SENSITIVITY, sensitivity(results))
