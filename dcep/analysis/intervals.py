"""How far the truth may lie from a mean of few seeds. docs/statistics.md gives method and coverage."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

_TAIL = 0.025
_HIDDEN = 2.5  # over the seeds, of five at least: a skewness that they may show no sign of
_DIGITS = 9  # to which values must agree to count as equal
_NEAR = 0.1  # of the range: so close to a bound, a value is saturated. Twice as far, it no longer is at all


class Domain(NamedTuple):
    """The values that a quantity can take."""

    lower: float = -math.inf
    upper: float = math.inf
    reach: float = 0  # towards no bound, an unseen seed may differ by the values' size, and by this at least
    exact: bool = False  # whether seeds that all agree settle it, as chance has no part in it

    def mirrored(self) -> "Domain":
        return self._replace(lower=-self.upper, upper=-self.lower)


ANY, POSITIVE, SHARE = Domain(), Domain(0), Domain(0, 1)


def agreeing(values: Sequence[float]) -> int:
    """How many have the commonest value."""
    size = max(map(abs, values)) or 1
    return max(Counter(round(value / size, _DIGITS) for value in values).values())


def saturated(groups: Sequence[Sequence[float]], domain: Domain) -> float:
    """In how many seeds all groups are near the same bound, which is as good as agreeing."""
    span = domain.upper - domain.lower
    if math.isinf(span):
        return 0
    return max(
        sum(
            min(1, max(0, 2 - max(abs(value - bound) for value in seed) / span / _NEAR))
            for seed in zip(*groups, strict=True)
        )
        for bound in (domain.lower, domain.upper)
    )


def ends(
    values: Sequence[float], family: int, domain: Domain, near: Domain = ANY, alike: float = 0
) -> tuple[float, float]:
    """Of two values or more. They seem to keep within `near`, and at least so many are `alike`."""
    if domain.exact and agreeing(values) == len(values):
        return fmean(values), fmean(values)
    tail, alike = _TAIL / family, max(alike, agreeing(values), saturated([values], domain))
    low = 0 - _high([-value for value in values], tail, domain.mirrored(), -near.upper, alike)  # never -0.0
    return low, _high(values, tail, domain, near.lower, alike)


def _high(values: Sequence[float], tail: float, domain: Domain, floor: float, alike: float) -> float:
    from scipy.special import betaincinv, stdtrit  # planning needs only the domains

    lower, upper, reach, _ = domain
    seeds = len(values)
    high = centre = fmean(values)
    if spread := math.sqrt(fmean([(value - centre) ** 2 for value in values])):
        # Few seeds understate a long tail. A second sign of one is a floor close below them.
        floor = max(floor, lower, 0 if min(values) >= 0 else -math.inf)
        skew = max(0, fmean([((value - centre) / spread) ** 3 for value in values]))
        skew += max(spread / max(centre - floor, spread / seeds), _HIDDEN / max(seeds, 5))
        t = float(stdtrit(seeds - 1, 1 - tail))
        high += spread / math.sqrt(seeds - 1) * (t + skew * (t * t + 0.5) / math.sqrt(seeds))

    # Where most seeds agree, their spread says nothing of a rare one that does not.
    if (weight := 2 * alike / seeds - 1) > 0:
        room = upper - centre if math.isfinite(upper) else max(reach, *map(abs, values))
        high += room * float(betaincinv(weight, seeds, 1 - tail))

    if math.isinf(upper - lower):
        return min(high, upper)
    # Nothing varies more than values at the bounds, whose interval is Clopper and Pearson's.
    hits = seeds * max(0, (centre - lower) / (upper - lower))
    share = float(betaincinv(hits + 1, seeds - hits, 1 - tail)) if hits < seeds else 1
    widest = lower + share * (upper - lower)
    return widest if {*values} <= {lower, upper} else min(high, widest)
