"""From a paper's statement and our estimate to a verdict."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from dcep.analysis.statistics import Estimate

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
