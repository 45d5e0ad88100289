"""Means over seeds and paired comparisons, with 95 % intervals. docs/statistics.md has method and coverage.

Those of a `family` of so many intervals all hold at once, with 95 % at least (Bonferroni).
A `domain` is that of a run's value. Of `Observed` events, their percentile takes the place of the mean.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple, TypeGuard

import numpy as np

from dcep.analysis.percentiles import Observed, Pool

_TAIL = 0.025
_HIDDEN = 2.5  # over the seeds, of five at least: a skewness that they may show no sign of
_DIGITS = 9  # to which values must agree to count as equal
_TRUSTED = 0.9  # of the correlation of two percentiles: in full, unequal arms could cancel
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


BySeed = Mapping[int, float]  # a seed with nothing to measure is absent
Ends = tuple[float | None, float | None]

WIDEST_FACTOR = 1e6  # beyond which a ratio's interval is given as endless


class AtLeast(float):
    """A censored value: the run ended before what it waits for."""


class Estimate(NamedTuple):
    """The value is None without seeds. So is the interval with one, or with zeros that give it no scale."""

    value: float | None
    low: float | None
    high: float | None
    seeds: int


def censored(values: Iterable[float]) -> bool:
    return any(isinstance(value, AtLeast) for value in values)


def observed(values: Sequence[float]) -> TypeGuard[Sequence[Observed]]:
    return bool(values) and isinstance(values[0], Observed)


def pooled(values: Sequence[float]) -> float:
    """Runs that share a seed are not independent, so they count as one: their mean, or all their events."""
    if observed(values):
        return Observed(np.concatenate([each.events for each in values]), values[0].percent)
    return AtLeast(fmean(values)) if censored(values) else fmean(values)


def value_of(values: Sequence[float]) -> float | None:
    """The value of their `mean`, which tells whether it is censored."""
    return mean(values).value if observed(values) or not values else pooled(values)


def mean(
    values: Sequence[float], family: int = 1, domain: Domain = ANY, near: Domain = ANY, alike: float = 0
) -> Estimate:
    """With censored values it is the restricted mean, which may be too low by any amount."""
    if not values:
        return Estimate(None, None, None, 0)
    if observed(values):
        return _percentile(values, family, domain.exact)[0]
    measurable = len(values) > 1 and (
        any(values) or domain.exact or domain.reach or math.isfinite(domain.upper)
    )
    low, high = ends(values, family, domain, near, alike) if measurable else (None, None)
    return _opened(Estimate(fmean(values), low, high, len(values)), False, censored(values), domain.lower)


def jackknife(value: float | None, without_each: Sequence[float | None], family: int = 1) -> Estimate:
    """For any statistic that is never negative, from its value on all seeds and on all but each one."""
    known = [other for other in without_each if other is not None]
    if value is None or len(known) < max(2, len(without_each)):
        return Estimate(value, None, None, len(without_each))
    centre = fmean(known)
    _, low, high, seeds = mean([value + (len(known) - 1) * (centre - other) for other in known], family)
    return Estimate(value, None if low is None else max(low, 0), high, seeds)


def paired(*groups: BySeed) -> list[list[float]]:
    """Each group's values on the seeds that all of them have."""
    seeds = sorted(set(groups[0]).intersection(*groups[1:]))
    return [[group[seed] for seed in seeds] for group in groups]


def difference(first: BySeed, second: BySeed, family: int = 1, domain: Domain = ANY) -> Estimate:
    """Of the means, seed by seed."""
    return contrast([first], [second], family, domain)


def contrast(added: Sequence[BySeed], taken: Sequence[BySeed], family: int, domain: Domain) -> Estimate:
    """The means of some groups less those of as many others, seed by seed."""
    groups, count = paired(*added, *taken), len(added)
    if not groups[0]:
        return Estimate(None, None, None, 0)
    if observed(groups[0]):
        return _of_percentiles(groups, [1] * count + [-1] * count, family, domain.exact)
    plus, minus = (list(map(sum, zip(*own, strict=True))) for own in (groups[:count], groups[count:]))
    span, least = count * (domain.upper - domain.lower), count * domain.lower
    estimate = mean(
        [a - b for a, b in zip(plus, minus, strict=True)],
        family,
        Domain(-span, span, max(domain.reach, *map(abs, plus + minus)), domain.exact),
        near=Domain(least - max(minus), max(plus) - least),
        alike=saturated(groups, domain),
    )
    return _opened(estimate, any(map(censored, groups[count:])), any(map(censored, groups[:count])), -span)


def ratio(first: BySeed, second: BySeed, family: int = 1, domain: Domain = ANY) -> Estimate:
    """Of the means, seed by seed."""
    tops, bottoms = paired(first, second)
    if observed(tops):
        return _of_percentiles([tops, bottoms], [1, -1], family, domain.exact, as_ratio=True)
    if not tops or not (bottom := fmean(bottoms)):
        return Estimate(None, None, None, len(tops))
    value = fmean(tops) / bottom
    if _has_logarithm(tops) and _has_logarithm(bottoms):
        pairs = [pair for pair in zip(tops, bottoms, strict=True) if any(pair)]  # two zeros say nothing
        own, other = map(influences, zip(*pairs, strict=True))
        same = agreeing([abs(a) / (abs(a) + abs(b)) for a, b in pairs])
        alike = max(same, saturated(list(zip(*pairs, strict=True)), domain))
        gaps = [a - b for a, b in zip(own, other, strict=True)]
        low, high = on_logarithm(value, gaps, family, domain.exact, alike)
    else:
        domain = domain._replace(reach=domain.reach or abs(bottom))
        low, high = _divided(*(mean(side, 2 * family, domain) for side in (tops, bottoms)))
    return _opened(Estimate(value, low, high, len(tops)), censored(bottoms), censored(tops), 0)


def reduction(first: BySeed, second: BySeed, family: int = 1, domain: Domain = ANY) -> Estimate:
    """By how many per cent the mean of `first` is below that of `second`."""
    quotient = ratio(first, second, family, domain)
    value, high, low = (None if part is None else 100 * (1 - part) for part in quotient[:3])
    return Estimate(value, low, high, quotient.seeds)


def influences(values: Sequence[float]) -> list[float]:
    """How much each seed adds to the logarithm of the mean, by the jackknife; endless if it is all of it."""
    total, others = math.fsum(values), len(values) - 1
    rests = [1 - value / total if others else 0 for value in values]
    return [-others * math.log(rest * len(values) / others) if rest > 0 else math.inf for rest in rests]


def on_logarithm(value: float, by_seed: Sequence[float], family: int, exact: bool, alike: float = 0) -> Ends:
    """Of the interval of a product or a ratio of means, given the seeds' `influences` on it."""
    if len(by_seed) < 2:
        return None, None
    down = up = math.inf
    if all(map(math.isfinite, by_seed)):
        centre = fmean(by_seed)
        arms = ends(
            [round(each - centre, 12) for each in by_seed], family, Domain(reach=1, exact=exact), alike=alike
        )
        down, up = (math.exp(arm) if arm < math.log(WIDEST_FACTOR) else math.inf for arm in map(abs, arms))
    return min(value / down, value * up), max(value / down, value * up)


def _percentile(seeds: Sequence[Observed], family: int, exact: bool) -> tuple[Estimate, list[float]]:
    """With each seed's influence on it. The events of one seed are not independent, so only seeds count.

    Each end is the farther of two. The jackknife sees a seed that has the whole tail, and Woodruff's
    interval a gap in the distribution close to the percentile.
    """
    pool, count = Pool(seeds), len(seeds)
    if not pool.enough:
        return Estimate(None, None, None, 0), []
    if count < 2:
        return Estimate(pool.value, None, None, count), []
    value, others = pool.value, pool.without_each()
    if exact and all(each == seeds[0] for each in seeds):
        return Estimate(value, value, value, count), [0] * count
    if min(value, *others) > 0:
        by_seed = [(count - 1) * math.log(value / other) for other in others]
        low, high = on_logarithm(value, by_seed, family, exact=False)
    else:
        by_seed = [(count - 1) * (value - other) for other in others]
        _, low, high, _ = jackknife(value, others, family)
    if low is None or high is None:
        return Estimate(value, None, None, count), []
    fewer, more = ends(pool.surpluses(), family, ANY)
    share = pool.share  # on the logit scale, so that no end passes 0 or 1
    shifts = (math.exp(min(each / share / (1 - share), 700)) for each in (more, fewer))
    lower, upper = (pool.at(share / (share + (1 - share) * shift)) for shift in shifts)
    return Estimate(value, min(low, lower), max(high, upper), count), by_seed


def _of_percentiles(
    groups: Sequence[Sequence[float]], signs: list[int], family: int, exact: bool, as_ratio: bool = False
) -> Estimate:
    """A sum of percentiles, or of their logarithms. Their intervals are combined as Zou and Donner do."""
    found = [_percentile(group, family, exact) for group in groups if observed(group)]
    parts = np.array([estimate[:3] for estimate, _ in found], float)  # None becomes NaN
    if np.isnan(parts[:, 0]).any() or (as_ratio and not parts[1, 0]):
        return Estimate(None, None, None, 0)
    seeds = len(groups[0])
    value = float(parts[0, 0] / parts[1, 0] if as_ratio else parts[:, 0] @ signs)
    if np.isnan(parts).any():
        return Estimate(value, None, None, seeds)
    if exact and all(group == groups[0] for group in groups):
        return Estimate(value, value, value, seeds)
    if as_ratio and not parts.all():
        return Estimate(value, *_divided(*(estimate for estimate, _ in found)), seeds)
    parts = (np.log(parts) if as_ratio else parts) * np.array(signs)[:, None]
    influences = np.array([by_seed for _, by_seed in found]) * np.array(signs)[:, None]
    with np.errstate(all="ignore"):  # a percentile that no seed moves is correlated with none
        correlations = np.nan_to_num(np.corrcoef(influences)) * _TRUSTED
    np.fill_diagonal(correlations, 1)
    down, up = (
        math.sqrt(max(0, arms @ correlations @ arms)) if np.isfinite(arms).all() else math.inf
        for arms in (parts[:, 0] - parts[:, 1:].min(axis=1), parts[:, 1:].max(axis=1) - parts[:, 0])
    )
    if as_ratio:
        return Estimate(value, value / math.exp(down), value * math.exp(up), seeds)
    return Estimate(value, value - down, value + up, seeds)


def _has_logarithm(values: Sequence[float]) -> bool:
    """Whether the size of their mean has one, whichever seed is left out."""
    if min(values) < 0 and (max(values) > 0 or agreeing(values) > max(1, len(values) / 2)):
        return False  # where most agree, a rare seed may still have the other sign
    return sum(map(bool, values)) > 1


def _divided(top: Estimate, bottom: Estimate) -> Ends:
    if top.low is None or top.high is None or bottom.low is None or bottom.high is None:
        return None, None
    if bottom.low <= 0 <= bottom.high:
        return 0 if min(top.low, bottom.low) >= 0 else -math.inf, math.inf
    corners = [a / b for a in (top.low, top.high) for b in (bottom.low, bottom.high) if math.isfinite(b)]
    return min(corners), max(corners)


def _opened(estimate: Estimate, below: bool, above: bool, least: float) -> Estimate:
    """Censored values leave no limit on the side that they hide."""
    if not (below or above):
        return estimate
    return estimate._replace(
        low=least if below or estimate.low is None else estimate.low,
        high=math.inf if above or estimate.high is None else estimate.high,
    )
