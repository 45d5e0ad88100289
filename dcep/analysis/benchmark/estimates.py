"""Estimates over several cells of a grid. Runs that share a seed count as one sample."""

import math
from collections import defaultdict
from collections.abc import Mapping
from statistics import fmean
from typing import Any

from dcep.analysis import statistics
from dcep.analysis.statistics import POSITIVE, BySeed, Estimate

Cell = tuple[Any, ...]  # the values of the keys that are combined
Samples = Mapping[Cell, BySeed]  # a cell with nothing to measure is absent


def _by_seed(samples: Samples) -> dict[int, float]:
    values = defaultdict(list)
    for own in samples.values():
        for seed, value in own.items():
            values[seed].append(value)
    return {seed: fmean(values[seed]) for seed in sorted(values)}


def mean(samples: Samples, exact: bool = False) -> Estimate:
    """Of each seed's mean over its cells."""
    return statistics.mean(list(_by_seed(samples).values()), domain=POSITIVE._replace(exact=exact))


def shared(first: Samples, second: Samples) -> Samples:
    """The first's runs of the cells and seeds that the second has too."""
    cells = {
        cell: {seed: value for seed, value in own.items() if seed in second.get(cell, {})}
        for cell, own in first.items()
    }
    return {cell: own for cell, own in cells.items() if own}


def sides(first: Samples, second: Samples) -> tuple[BySeed, BySeed]:
    """Each one's means by seed, over the runs that both have."""
    return _by_seed(shared(first, second)), _by_seed(shared(second, first))


def quotients(first: Samples, second: Samples) -> list[tuple[BySeed, BySeed]]:
    """The paired values of those cells that have a ratio with a logarithm: neither side is all 0."""
    tops, bottoms = positive(shared(first, second)), positive(shared(second, first))
    return [(own, bottoms[cell]) for cell, own in tops.items() if cell in bottoms]


def geometric_ratio(first: Samples, second: Samples, family: int = 1, exact: bool = False) -> Estimate:
    """The geometric mean of the cells' ratios of means, in which heavy and light cells weigh alike.

    Its interval is taken on the logarithm, as that of `statistics.ratio`.
    """
    if not (cells := quotients(first, second)):
        return Estimate(None, None, None, 0)
    seeds = sorted({seed for own, _ in cells for seed in own})
    logarithms, influences = [], dict.fromkeys(seeds, 0.0)
    for own, other in cells:
        tops, bottoms = statistics.paired(own, other)
        logarithms.append(math.log(math.fsum(tops) / math.fsum(bottoms)))
        for seed, a, b in zip(sorted(own), *map(statistics.influences, (tops, bottoms)), strict=True):
            influences[seed] += (a - b) * len(seeds) / len(own) / len(cells)
    value = math.exp(fmean(logarithms))
    return Estimate(
        value, *statistics.on_logarithm(value, list(influences.values()), family, exact), len(seeds)
    )


def positive(samples: Samples) -> Samples:
    return {cell: own for cell, own in samples.items() if any(own.values())}


def geometric_mean(samples: Samples, exact: bool = False) -> Estimate:
    """Of the cells' means, less those that are 0. It is 0 only if all are."""
    if not positive(samples):
        return mean(samples, exact)
    return geometric_ratio(
        samples, {cell: dict.fromkeys(own, 1.0) for cell, own in samples.items()}, 1, exact
    )
