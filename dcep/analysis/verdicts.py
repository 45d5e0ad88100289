"""From a paper's statement and our estimate to a verdict."""

from typing import Literal, NamedTuple

from dcep.analysis.statistics import Estimate

VERDICTS = ("reproduced", "direction_only", "inconclusive", "not_reproduced")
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


def verdict(statement: Statement, estimate: Estimate) -> str:
    value, low, high, _ = estimate
    band = statement.band()
    # A range that begins at no effect, as "up to 8 times" does, also needs the interval on its side.
    from_neutral = bool(
        statement.accepted and statement.direction and statement.neutral in statement.accepted
    )
    within = value is not None and band and band[0] - ROUNDING <= value <= band[1] + ROUNDING
    if within and not from_neutral:
        return "reproduced"
    if low is None or high is None:
        return "inconclusive"
    # A value without a direction has its two sides around itself.
    divide = statement.neutral if statement.direction or statement.published is None else statement.published
    sides = {"above": low > divide, "below": high < divide, "not_below": low >= divide}
    if statement.direction and sides[statement.direction]:
        return "direction_only" if band and not within else "reproduced"
    return "inconclusive" if low < divide < high else "not_reproduced"
