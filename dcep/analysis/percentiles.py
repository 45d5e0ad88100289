"""A percentile over the events of several seeds, and what each seed has to do with it."""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

BEYOND = 5  # events that a percentile needs above it


def least_events(percent: int) -> int:
    return math.ceil(100 * BEYOND / (100 - percent))


class Observed(float):
    """A run's events, where a metric has its value. It is NaN, so that no mean passes for a percentile."""

    events: NDArray[np.float64]
    percent: int

    def __new__(cls, events: NDArray[np.float64], percent: int) -> Self:
        own = super().__new__(cls, math.nan)
        own.events, own.percent = np.sort(events), percent
        return own

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Observed) and np.array_equal(self.events, other.events)


class Pool:
    """The events of some seeds. Percentiles are interpolated linearly, as by `numpy.percentile`."""

    def __init__(self, seeds: Sequence[Observed]) -> None:
        events = np.concatenate([seed.events for seed in seeds])
        order = np.argsort(events, kind="stable")
        ranks = np.empty_like(order)
        ranks[order] = np.arange(len(order))
        self._sorted = events[order]
        self._ranks = np.split(ranks, np.cumsum([len(seed.events) for seed in seeds[:-1]], dtype=int))
        self.share = seeds[0].percent / 100
        self.value = self.at(self.share)
        self.enough = len(events) >= least_events(seeds[0].percent)

    def at(self, share: float, without: int | None = None) -> float:
        """Of all seeds, or of all but one."""
        gone = np.empty(0, int) if without is None else self._ranks[without]
        rank = (len(self._sorted) - len(gone) - 1) * share
        kept = np.array([math.floor(rank), math.ceil(rank)])
        lower, upper = self._sorted[kept + np.searchsorted(gone - np.arange(len(gone)), kept, "right")]
        return float(lower + (upper - lower) * (rank % 1))

    def without_each(self) -> list[float]:
        return [self.at(self.share, seed) for seed in range(len(self._ranks))]

    def surpluses(self) -> list[float]:
        """By how much each seed has more than its share of the events below the percentile; 0 in the mean.

        Their standard error is that of the share of all events which lie below it.
        """
        count, seeds = len(self._sorted), len(self._ranks)
        first, last = self._sorted.searchsorted(self.value), self._sorted.searchsorted(self.value, "right")
        below = [
            (own.searchsorted(first) + own.searchsorted(last)) / 2 for own in self._ranks
        ]  # ties by half
        return [
            float(part - len(own) * sum(below) / count) * seeds / count
            for part, own in zip(below, self._ranks, strict=True)
        ]
