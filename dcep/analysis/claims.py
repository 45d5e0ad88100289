"""Measures a study's claims in its runs."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import polars as pl

from dcep.analysis import shortfall, statistics
from dcep.analysis.benchmark.challenge import targets
from dcep.analysis.measures import DELAYS, MEASURES, Measure, Measures, deadlines, domain_of
from dcep.analysis.metrics.base import measures_in
from dcep.analysis.oracles import oracles_in
from dcep.analysis.results import Results, remembered, select
from dcep.analysis.samples import by_seed, domain_in, mean_of
from dcep.analysis.spec import BASELINE, TABLE, Claim, Published, Selection
from dcep.analysis.statistics import BySeed, Domain, Estimate
from dcep.analysis.tables import write_csv
from dcep.analysis.verdicts import Cell, Hypothesis, Statement, judged
from dcep.archive.schema import CLAIMS, SENSITIVITY

_STATISTICS: dict[str, Callable[[Sequence[BySeed], int, Domain], Estimate]] = {
    "mean": lambda own, *how: statistics.mean(list(own[0].values()), *how),
    "difference": lambda own, *how: statistics.contrast(own[::3], own[1:3], *how),  # a - b - (c - d)
    "ratio": lambda own, *how: statistics.ratio(own[0], own[1], *how),
    "reduction": lambda own, *how: statistics.reduction(own[0], own[1], *how),
}
_OF_EVENTS = DELAYS | {"delivery_ratio", "proximity_delivery_ratio"}
_OURS = "network"  # which model of it is our choice and not the paper's, so it makes no further claim


class Case(NamedTuple):
    """A row of claims.csv, before it is judged."""

    text: str
    counted_as: str | None
    published: float | None
    cells: dict[str, list[pl.DataFrame]]  # by the values of the claim's `each`: its groups of runs


def cases(results: Results, claim: Claim, variant: str) -> Iterator[Case]:
    """One for each value of a swept key that the claim leaves open.

    A seed on which any of a cell's runs failed is in none of its groups.
    """
    runs, selections = results.finished(claim.sweep, variant), claim.selections()
    failed = results.failed.filter(sweep=claim.sweep, variant=variant)
    free = [key for key in results.swept(claim.sweep) if any(key not in each for each in selections)]

    tried = pl.concat(
        [own.select(*free, "seed") for own in (runs, failed) if own.height] or [runs], how="vertical_relaxed"
    )

    def groups(keys: Selection) -> list[pl.DataFrame]:
        lost = [seed for selection in selections for seed in select(failed, keys | selection)["seed"]]
        kept = runs.filter(~pl.col("seed").is_in(lost)) if lost else runs
        return [select(kept, keys | each) for each in selections]

    for keys in _values(runs, [key for key in free if key not in (*claim.over, *claim.each)]):
        cells = {}
        for cell in _values(tried, [key for key in free if key in claim.each]):
            own = groups(keys | cell)
            # Overrides may have left runs out. A cell whose runs failed stays, and leaves the claim open.
            if _whole(own) or (
                cell and any(select(failed, keys | cell | each).height for each in selections)
            ):
                cells[", ".join(_labels(cell))] = own
        if claim.metric in _OF_EVENTS or deadlines([claim.metric]):  # where none was due, none was missed
            due = {label: own for label, own in cells.items() if not _whole(own) or own[0]["expected"].sum()}
            cells = due or cells
        published = claim.published
        if published == TABLE:
            published = _cell_of(results.study.published, claim.metric, keys | selections[0])
        if any(map(_whole, cells.values())) and (published is not None or claim.published is None):
            oracles = oracles_in(pl.concat(group for own in cells.values() for group in own))
            text = _text(claim, [*_labels(keys), *(f"oracle: {policy}" for policy in oracles)])
            shared = _text(claim, _labels({key: value for key, value in keys.items() if key != _OURS}))
            yield Case(text, shared if _OURS in keys else None, published, cells)


def _whole(groups: list[pl.DataFrame]) -> bool:
    return all(group.height for group in groups)


def _values(runs: pl.DataFrame, keys: list[str]) -> list[Selection]:
    return runs.select(keys).unique(maintain_order=True).to_dicts() if keys else [{}]


def _labels(keys: Selection) -> list[str]:
    return [f"{key}={value}" for key, value in keys.items()]


def _text(claim: Claim, details: list[str]) -> str:
    details = [*filter(None, [claim.query]), *details]
    return claim.claim + (f" ({', '.join(details)})" if details else "")


def table_of(published: Published) -> pl.DataFrame:
    return pl.DataFrame(published.rows, published.columns, orient="row", infer_schema_length=None)


def _cell_of(published: Published | None, metric: str, keys: Selection) -> Any:
    """None unless just one of the table's rows has these keys, and a value."""
    if not published:
        return None
    measure = pl.col(metric) if metric in published.columns else measures_in(published.columns).get(metric)
    if measure is None:
        return None
    rows = select(
        table_of(published), {key: value for key, value in keys.items() if key in published.columns}
    )
    return rows.select(measure).item() if rows.height == 1 else None


def _statement(claim: Claim, published: float | None, measure: Measure) -> Statement:
    """The default tolerance is 10 points for a percentage, 0.1 for a probability, and else a factor of 2."""
    if claim.statistic == "reduction":
        default, as_factor = 10.0, False
    elif claim.statistic != "ratio" and (measure.lower, measure.upper) == (0, 1):
        default, as_factor = 0.1, False
    else:
        default, as_factor = 2.0, True
    neutral = 1 if claim.statistic == "ratio" else 0
    return Statement(
        published, claim.tolerance or default, as_factor, claim.direction, neutral, claim.accepted
    )


def _cell(claim: Claim, label: str, groups: list[pl.DataFrame], known: Measures) -> Cell:
    values = [by_seed(group, claim.metric) for group in groups]
    domain = domain_in(groups, claim.metric, known)
    domain = domain._replace(exact=domain.exact or bool(claim.exact))
    statistic = _STATISTICS[claim.statistic]
    about: dict[str, Any] = {"cell": label or None}
    if known[claim.metric].cost:
        about[shortfall.COLUMN] = any(underdelivering(groups))
    if claim.metric in DELAYS:
        seeds = list(set(values[0]).intersection(*values))
        about["events"] = min(
            own.filter(pl.col("seed").is_in(seeds))["true_positives"].sum() for own in groups
        )
    return Cell(lambda family: statistic(values, family, domain), about)


def _why_untestable(claim: Claim, statement: Statement, known: Measures) -> str | None:
    band, (lower, upper, *_) = statement.band(), domain_of(claim.metric, known)
    if claim.statistic == "difference":
        upper = (upper - lower) * (2 if claim.minus else 1)
        lower = -upper
    if claim.statistic in ("mean", "difference") and band and band[0] <= lower and upper <= band[1]:
        return "every possible value is within its tolerance"
    return claim.untestable


def hypothesis(claim: Claim, case: Case, known: Measures = MEASURES) -> Hypothesis:
    statement = _statement(claim, case.published, known[claim.metric])
    untestable = _why_untestable(claim, statement, known)
    about = claim.model_dump(include={"statistic", "metric", "section"})
    about |= {"note": untestable or claim.exact, "counted_as": case.counted_as}
    cells = [_cell(claim, *cell, known) for cell in case.cells.items()]
    return Hypothesis(case.text, statement, cells, about, testable=not untestable)


def underdelivering(groups: list[pl.DataFrame]) -> list[bool]:
    """For each of the groups of runs that a claim sets against each other."""
    return shortfall.among([mean_of(group, "delivery_ratio").value for group in groups])


@remembered
def every_case(results: Results, variant: str) -> list[tuple[Claim, list[Case]]]:
    return [(claim, list(cases(results, claim, variant))) for claim in results.study.claims]


def unjudged(results: Results) -> int:
    """How many claims have no runs."""
    return sum(not own for _, own in every_case(results, BASELINE))


def judge(results: Results, variant: str = BASELINE) -> pl.DataFrame:
    """The study's claims, and then its contest's targets."""
    return _judged(results, variant)


@remembered
def _judged(results: Results, variant: str) -> pl.DataFrame:
    own = (
        hypothesis(claim, case, results.measures)
        for claim, found in every_case(results, variant)
        for case in found
    )
    return judged([*own, *(targets(results) if variant == BASELINE else ())])


def sensitivity(results: Results) -> pl.DataFrame:
    """The claims under each set of assumptions."""
    variants = (BASELINE, *results.study.variants)
    return pl.concat(
        judge(results, name).select(pl.lit(name).alias("variant"), pl.all()) for name in variants
    )


def write_claims(results: Results) -> None:
    write_csv(results.folder / CLAIMS, judge(results))
    write_csv(results.folder / SENSITIVITY, sensitivity(results))
