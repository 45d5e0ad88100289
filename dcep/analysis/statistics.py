"""Means over seeds and paired comparisons, with 95 % intervals.

Those of a `family` of so many intervals all hold at once, with 95 % at least (Bonferroni).
"""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean, stdev
from typing import NamedTuple

from scipy.special import stdtrit

BySeed = Mapping[int, float]  # a seed with nothing to measure is absent


class Estimate(NamedTuple):
    """The interval is None with fewer than two seeds, and the value with none."""

    value: float | None
    low: float | None
    high: float | None
    seeds: int

    def clipped(self, lower: float, upper: float) -> "Estimate":
        if self.low is None or self.high is None:
            return self
        return self._replace(low=max(self.low, lower), high=min(self.high, upper))


def _half_width(values: Sequence[float], family: int = 1) -> float:
    return float(stdtrit(len(values) - 1, 1 - 0.025 / family)) * stdev(values) / math.sqrt(len(values))


def _paired(*groups: BySeed) -> list[list[float]]:
    """Each group's values on the seeds that all of them have."""
    seeds = sorted(set(groups[0]).intersection(*groups[1:]))
    return [[group[seed] for seed in seeds] for group in groups]


def mean(values: Sequence[float], family: int = 1) -> Estimate:
    """With Student's t interval."""
    if len(values) < 2:
        return Estimate(values[0] if values else None, None, None, len(values))
    centre, half = fmean(values), _half_width(values, family)
    return Estimate(centre, centre - half, centre + half, len(values))


def jackknife(value: float | None, without_each: Sequence[float | None]) -> Estimate:
    """For any statistic, from its value on all seeds and on all but each one, with Student's t."""
    known = [other for other in without_each if other is not None]
    if value is None or len(known) < max(2, len(without_each)):
        return Estimate(value, None, None, len(without_each))
    half = (len(known) - 1) * _half_width(known)
    return Estimate(value, value - half, value + half, len(known))


def differences(first: BySeed, second: BySeed) -> dict[int, float]:
    return {seed: first[seed] - second[seed] for seed in sorted(first) if seed in second}


def difference(first: BySeed, second: BySeed) -> Estimate:
    """With the paired t interval."""
    return mean(list(differences(first, second).values()))


def ratio(first: BySeed, second: BySeed) -> Estimate:
    """Of the means of non-negative values, with a paired t interval on its logarithm (the delta method)."""
    tops, bottoms = _paired(first, second)
    seeds = len(tops)
    if not any(bottoms):
        return Estimate(None, None, None, seeds)
    top, bottom = fmean(tops), fmean(bottoms)
    if seeds < 2:
        return Estimate(top / bottom, None, None, seeds)
    spread = _half_width([a / top - b / bottom for a, b in zip(tops, bottoms, strict=True)]) if top else 0
    return Estimate(top / bottom, top / bottom / math.exp(spread), top / bottom * math.exp(spread), seeds)


def reduction(first: BySeed, second: BySeed) -> Estimate:
    """By how many per cent the mean of `first` is below that of `second`."""
    quotient = ratio(first, second)
    value, high, low = (None if part is None else 100 * (1 - part) for part in quotient[:3])
    return Estimate(value, low, high, quotient.seeds)
