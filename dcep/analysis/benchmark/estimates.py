"""Estimates over several cells of a grid. Runs that share a seed count as one sample."""

import math
from collections import defaultdict
from collections.abc import Mapping
from statistics import fmean
from typing import Any

from dcep.analysis import statistics
from dcep.analysis.statistics import BySeed, Estimate

Cell = tuple[Any, ...]  # the values of the keys that are combined
Samples = Mapping[Cell, BySeed]  # a cell with nothing to measure is absent

WIDEST_FACTOR = 1e6  # beyond which a ratio's interval is given as endless


def differences(first: Samples, second: Samples) -> Samples:
    """Between runs of the same cell and seed."""
    paired = {cell: statistics.differences(own, second.get(cell, {})) for cell, own in first.items()}
    return {cell: own for cell, own in paired.items() if own}


def mean(samples: Samples, family: int = 1) -> Estimate:
    """Of each seed's mean over its cells."""
    values = defaultdict(list)
    for own in samples.values():
        for seed, value in own.items():
            values[seed].append(value)
    return statistics.mean([fmean(values[seed]) for seed in sorted(values)], family)


def quotients(first: Samples, second: Samples) -> dict[Cell, dict[int, tuple[float, float]]]:
    """The paired values of those cells that have a ratio with a logarithm: neither side is all 0."""
    paired = {
        cell: {seed: (value, second[cell][seed]) for seed, value in own.items() if seed in second[cell]}
        for cell, own in first.items()
        if cell in second
    }
    return {
        cell: own for cell, own in paired.items() if own and all(map(any, zip(*own.values(), strict=True)))
    }


def geometric_ratio(first: Samples, second: Samples, family: int = 1) -> Estimate:
    """The geometric mean of the cells' ratios of means, in which heavy and light cells weigh alike.

    Its interval is a paired t interval on the logarithm (the delta method), as that of `statistics.ratio`.
    """
    cells = list(quotients(first, second).values())
    if not cells:
        return Estimate(None, None, None, 0)
    logarithms, influences = [], defaultdict[int, float](float)
    for pairs in cells:
        top, bottom = map(math.fsum, zip(*pairs.values(), strict=True))
        logarithms.append(math.log(top / bottom))
        for seed, (a, b) in pairs.items():
            influences[seed] += (a / top - b / bottom) / len(cells)
    value, seeds = math.exp(fmean(logarithms)), len(influences)
    spread = statistics.mean([seeds * influence for influence in influences.values()], family)
    if spread.low is None or spread.high is None:
        return Estimate(value, None, None, seeds)
    half = (spread.high - spread.low) / 2
    factor = math.exp(half) if half < math.log(WIDEST_FACTOR) else math.inf
    return Estimate(value, value / factor, value * factor, seeds)


def positive(samples: Samples) -> Samples:
    return {cell: own for cell, own in samples.items() if any(own.values())}


def geometric_mean(samples: Samples) -> Estimate:
    """Of the cells' means, less those that are 0. It is 0 only if all are."""
    if not positive(samples):
        return mean(samples)
    return geometric_ratio(samples, {cell: dict.fromkeys(own, 1.0) for cell, own in samples.items()})
