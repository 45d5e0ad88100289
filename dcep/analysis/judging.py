"""The table of a study's verdicts, which is claims.csv."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import polars as pl

from dcep.analysis import shortfall
from dcep.analysis.statistics import Estimate
from dcep.analysis.verdicts import UNTESTABLE, VERDICTS, Statement, holm, verdict
from dcep.archive.reader import Archive
from dcep.archive.schema import CLAIMS

_TEXT, _NUMBER = pl.String, pl.Float64
SCHEMA: dict[str, Any] = {
    "claim": _TEXT,
    **dict.fromkeys(("published", "measured", "low", "high"), _NUMBER),
    **dict.fromkeys(("verdict", "direction"), _TEXT),
    **dict.fromkeys(("neutral", "accepted_low", "accepted_high"), _NUMBER),
    "seeds": pl.Int64,
    **dict.fromkeys(("statistic", "metric", "section"), _TEXT),
    shortfall.COLUMN: pl.Boolean,  # null unless the claim is about a cost
    "holm": pl.Boolean,
    "events": pl.Int64,
    **dict.fromkeys(("cell", "note", "counted_as"), _TEXT),
}


class Cell(NamedTuple):
    """A place where a statement must hold."""

    estimate: Callable[[int], Estimate]  # in a family of so many
    about: Mapping[str, Any] = {}  # columns of the row that shows it


class Hypothesis(NamedTuple):
    text: str
    statement: Statement
    cells: list[Cell]
    about: Mapping[str, Any]
    testable: bool = True

    def worst(self, family: int = 1) -> tuple[str, Estimate, Cell]:
        """The cell that fares worst. The cells' intervals hold at once, as the data choose it."""
        estimates = [(cell.estimate(family * len(self.cells)), cell) for cell in self.cells]
        return max(
            ((verdict(self.statement, estimate), estimate, cell) for estimate, cell in estimates),
            key=lambda own: (VERDICTS.index(own[0]), self.statement.excess(own[1].value)),
        )

    def verdict(self, family: int) -> str:
        return self.worst(family)[0]


def judged(hypotheses: Iterable[Hypothesis]) -> pl.DataFrame:
    """They are one family, less those that could not fail."""
    every = list(hypotheses)
    survivals = iter(holm([each.verdict for each in every if each.testable]))
    return pl.DataFrame([_row(each, next(survivals) if each.testable else None) for each in every], SCHEMA)


def _row(hypothesis: Hypothesis, survives: bool | None) -> dict[str, Any]:
    statement, (outcome, estimate, cell) = hypothesis.statement, hypothesis.worst()
    values = (
        *(hypothesis.text, statement.published, *estimate[:3]),
        outcome if hypothesis.testable else UNTESTABLE,
        *(statement.direction, statement.neutral if statement.direction else None),
        *(statement.band() or (None, None)),
        estimate.seeds,
    )
    return {**dict(zip(SCHEMA, values, strict=False)), "holm": survives, **hypothesis.about, **cell.about}


def by_point_estimates(archive: Archive) -> bool:
    """Whether its verdicts are release 1's, which took a value within tolerance for reproduced."""
    if archive.version > 1 or not archive.path(CLAIMS).exists():
        return False
    claims = archive.csv(CLAIMS, infer_schema=False)
    return "holm" not in claims and not claims.is_empty()
