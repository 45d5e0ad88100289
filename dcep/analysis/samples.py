"""What a group of runs says of a measure: a value per seed, their mean, and the events behind it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import polars as pl

from dcep.analysis import statistics
from dcep.analysis.circumstances import DETERMINISTIC, OUTLIVED
from dcep.analysis.columns import TIMED
from dcep.analysis.intervals import Domain
from dcep.analysis.measures import DELAYS, domain_of
from dcep.analysis.statistics import AtLeast, Estimate

LIFETIME = "network_lifetime_s"
FEW_EVENTS = 20


class Events(NamedTuple):
    """Those that a mean delay is taken over, in all seeds, and those that were due."""

    notified: int
    expected: int

    @property
    def few(self) -> bool:
        return 0 < self.notified < max(FEW_EVENTS, self.expected / 2)

    def remark(self) -> str:
        return f" ({self.notified:,} of {self.expected:,} events)" * self.few


def or_censored(values: Iterable[float | None], ends: Iterable[float | None]) -> list[float | None]:
    """All are None if an end that is needed is unknown, as a mean of the others would be too short."""
    known = [
        AtLeast(end) if value is None and end is not None else value
        for value, end in zip(values, ends, strict=True)
    ]
    return [None] * len(known) if any(value and math.isnan(value) for value in known) else known


def values_of(runs: pl.DataFrame, measure: str) -> list[float | None]:
    return or_censored(runs[measure], runs[OUTLIVED]) if measure == LIFETIME else runs[measure].to_list()


def by_seed(runs: pl.DataFrame, measure: str) -> dict[int, float]:
    values = defaultdict(list)
    for seed, value in zip(runs["seed"], values_of(runs, measure), strict=True):
        if value is not None:
            values[seed].append(value)
    return {seed: statistics.pooled(values[seed]) for seed in sorted(values)}


def deterministic(groups: Sequence[pl.DataFrame]) -> bool:
    return all(DETERMINISTIC in runs and runs[DETERMINISTIC].all() for runs in groups)


def domain_in(groups: Sequence[pl.DataFrame], measure: str) -> Domain:
    domain = domain_of(measure, (due for runs in groups for due in runs["expected"]))
    return domain._replace(exact=deterministic(groups) and measure not in TIMED)


def mean_of(runs: pl.DataFrame, measure: str) -> Estimate:
    return statistics.mean(list(by_seed(runs, measure).values()), domain=domain_in([runs], measure))


def events_of(runs: pl.DataFrame, measure: str) -> Events | None:
    if measure not in DELAYS:
        return None
    return Events(int(runs["true_positives"].sum()), int(runs["expected"].sum()))
