"""From a paper's statement and our estimate to a verdict, and the table of them, claims.csv."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import polars as pl

from dcep.analysis import shortfall
from dcep.analysis.statistics import Estimate
from dcep.archive.migration import had_point_verdicts
from dcep.archive.reader import Archive
from dcep.archive.schema import CLAIMS

VERDICTS = ("reproduced", "direction_only", "inconclusive", "not_reproduced")  # from the best
UNTESTABLE = "untestable"
EXPLAINED = VERDICTS[1:]  # a report has evidence on these
ROUNDING = 1e-9

Direction = Literal["above", "below", "not_below"]


class Statement(NamedTuple):
    """A published value, a side of `neutral`, or both."""

    published: float | None = None
    tolerance: float = 0
    as_factor: bool = False  # whether the tolerance multiplies rather than adds
    direction: Direction | None = None
    neutral: float = 0
    accepted: tuple[float, float] | None = None

    def band(self) -> tuple[float, float] | None:
        """The values that count as the published one."""
        if self.accepted or self.published is None:
            return self.accepted
        if self.as_factor:
            low, high = sorted((self.published / self.tolerance, self.published * self.tolerance))
            return low, high
        return self.published - self.tolerance, self.published + self.tolerance

    def excess(self, value: float | None) -> float:
        """The greater, the worse for the statement."""
        if value is None:
            return -math.inf
        if band := self.band():
            return max(band[0] - value, value - band[1])
        return value if self.direction == "below" else -value


def verdict(statement: Statement, estimate: Estimate) -> str:
    """The whole interval decides, and the value has no say."""
    _, low, high, _ = estimate
    if low is None or high is None:
        return "inconclusive"
    neutral, direction = statement.neutral, statement.direction
    ahead, behind = {
        "above": (low > neutral + ROUNDING, high <= neutral + ROUNDING),
        "below": (high < neutral - ROUNDING, low >= neutral - ROUNDING),
        "not_below": (low >= neutral - ROUNDING, high < neutral - ROUNDING),
        None: (False, False),
    }[direction]
    if (band := statement.band()) is None:
        return "reproduced" if ahead else "not_reproduced" if behind else "inconclusive"
    least, most = band[0] - ROUNDING, band[1] + ROUNDING
    # A range that begins at no effect, as "up to 8 times" does, leaves that end out.
    from_neutral = bool(direction and neutral in (statement.accepted or ()))
    if least <= low and high <= most and (ahead or not from_neutral):
        return "reproduced"
    if high < least or most < low or (from_neutral and behind):
        return "direction_only" if ahead else "not_reproduced"
    return "inconclusive"


def worst(verdicts: Iterable[str]) -> str:
    return max(verdicts, key=VERDICTS.index)


def holm(verdicts: Sequence[Callable[[int], str]]) -> list[bool | None]:
    """Which survive Holm's correction, given each one's verdict in a family of any size; None if undecided.

    Those that hold in the family of all leave it, and the rest are tried in the smaller one.
    """
    plain = [verdict(1) for verdict in verdicts]
    rest = set(range(len(verdicts)))
    decided = {index for index in rest if plain[index] != "inconclusive"}
    while holding := {index for index in rest & decided if verdicts[index](len(rest)) == plain[index]}:
        rest -= holding
    return [index not in rest if index in decided else None for index in range(len(verdicts))]


def tally(claims: Iterable[Mapping[str, Any]]) -> dict[str, int]:
    """Of rows of claims.csv. Those that are `counted_as` one have the worst of their verdicts."""
    own = defaultdict(list)
    for number, row in enumerate(claims):
        if row["verdict"] in VERDICTS:
            own[row.get("counted_as") or number].append(row["verdict"])
    counts = Counter(map(worst, own.values()))
    return {verdict: counts[verdict] for verdict in VERDICTS}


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
    if not had_point_verdicts(archive.version) or not archive.path(CLAIMS).exists():
        return False
    claims = archive.csv(CLAIMS, infer_schema=False)
    return "holm" not in claims and not claims.is_empty()
