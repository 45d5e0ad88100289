"""How often intervals cover a known truth. `python -m tests.analysis.coverage` prints the table."""

import math

import numpy as np

from dcep.analysis import statistics
from dcep.analysis.benchmark import estimates
from dcep.analysis.statistics import POSITIVE, SHARE, Domain
from dcep.study.stopping import HalfWidths, Until

COUNT = Domain(0, reach=1)
# How to draw, the mean, the standard deviation and the domain.
DATA = {
    "normal": (lambda rng, n: rng.normal(10, 1, n), 10, 1, POSITIVE),
    "exponential": (lambda rng, n: rng.exponential(1, n), 1, 1, POSITIVE),
    "log-normal": (lambda rng, n: rng.lognormal(0, 1, n), math.exp(0.5), 2.16, POSITIVE),
    "10 + log-normal": (lambda rng, n: 10 + rng.lognormal(0, 1, n), 10 + math.exp(0.5), 2.16, POSITIVE),
    "near 1, or 0": (lambda rng, n: rng.uniform(0.94, 1, n) * rng.binomial(1, 0.9, n), 0.873, 0.29, SHARE),
    "share, 0.5": (lambda rng, n: rng.binomial(1, 0.5, n), 0.5, 0.5, SHARE),
    "share, 0.9": (lambda rng, n: rng.binomial(1, 0.9, n), 0.9, 0.3, SHARE),
    "count, 0.1": (lambda rng, n: rng.binomial(1, 0.1, n), 0.1, 0.3, COUNT),
}


def _mean(draw, mean, deviation, domain):
    return statistics.mean(list(draw().values()), 1, domain), mean


def _difference(draw, mean, deviation, domain):
    return statistics.difference(draw(), draw(0.95), 1, domain), mean / 20


def _ratio(draw, mean, deviation, domain):
    return statistics.ratio(draw(0.5), draw(), 1, domain), 0.5


def _negative_ratio(draw, mean, deviation, domain):
    shifted = {seed: value - mean / 2 for seed, value in draw().items()}
    negative = {seed: -value for seed, value in draw().items()}
    return statistics.ratio(shifted, negative, 1, Domain(reach=domain.reach)), -0.5


def _geometric_ratio(draw, mean, deviation, domain):
    return estimates.geometric_ratio({0: draw(2), 1: draw(800)}, {0: draw(), 1: draw(100)}), 4


def _jackknife(draw, mean, deviation, domain):
    values = np.array(list(draw().values()))
    without_each = (values.sum() - values) / (len(values) - 1)
    return statistics.jackknife(values.mean(), without_each.tolist()), mean


def _until(needed):
    """With a half-width that about so many seeds would reach."""

    def estimate(draw, mean, deviation, domain):
        values = list(draw().values())
        rule = Until(metric="duplicates", half_width=2.3 * deviation / math.sqrt(needed), max_seeds=160)
        for seeds in rule.looks(len(values)):
            while len(values) < seeds:
                values += draw().values()
            if rule.met(HalfWidths.of(values[:seeds], domain)):
                break
        return statistics.mean(values[:seeds], 1, domain), mean

    return estimate


KINDS = {
    "mean": _mean,
    "difference": _difference,
    "ratio, reduction": _ratio,
    "ratio of signed values": _negative_ratio,
    "geometric ratio": _geometric_ratio,
    "jackknife": _jackknife,
    "`until`, loose": _until(5),
    "`until`, tight": _until(30),
}


def coverage(kind, data, seeds, trials):
    """In per cent of the trials that gave an interval."""
    rng, (sample, *known) = np.random.default_rng(1), DATA[data]

    def draw(factor=1):
        return dict(enumerate((sample(rng, seeds) * float(factor)).tolist()))

    found = (KINDS[kind](draw, *known) for _ in range(trials))
    return 100 * np.mean([own.low <= truth <= own.high for own, truth in found if own.low is not None])


if __name__ == "__main__":
    print(f"| Interval | {' | '.join(DATA)} |\n| --- |{' ---: |' * len(DATA)}")
    for kind in KINDS:
        cells = (min(coverage(kind, data, seeds, 4000) for seeds in (5, 10, 20)) for data in DATA)
        print(f"| {kind} | {' | '.join(f'{cell:.1f}' for cell in cells)} |", flush=True)
