"""How often the intervals of pooled percentiles cover a known truth. Run as a module, it prints the table."""

import sys
from functools import cache

import numpy as np

from dcep.analysis import statistics
from dcep.analysis.percentiles import Observed


def _two_modes(rng, luck):
    """A share of the events waits for a route, which differs by seed."""
    waits = rng.random(200) < 0.04 * luck
    return np.where(waits, rng.uniform(2, 10, 200), rng.uniform(0.01, 0.05, 200))


# A run's delays, given its seed's luck, which is log-normal.
DATA = {
    "seeds alike": lambda rng, luck: rng.lognormal(0, 1, 200),
    "seeds differ": lambda rng, luck: luck * rng.lognormal(0, 1, 200),
    "seeds differ most": lambda rng, luck: luck * rng.uniform(1, 2, 200),
    "slow seeds deliver less": lambda rng, luck: luck * rng.exponential(1, 100 + rng.poisson(100 / luck)),
    "two modes": _two_modes,
    "whole hops": lambda rng, luck: 0.01 * (1 + rng.poisson(2 * luck, 200)),
}


@cache
def _truth(data, percent):
    rng = np.random.default_rng(0)
    runs = [DATA[data](rng, luck) for luck in rng.lognormal(0, 0.5, 10_000)]
    return np.percentile(np.concatenate(runs), percent)


def coverage(kind, data, percent, seeds, trials):
    """In per cent. The two sides of a comparison share each seed's luck."""
    rng, truth, hits = np.random.default_rng(1), _truth(data, percent), 0
    for _ in range(trials):
        lucks = rng.lognormal(0, 0.5, seeds)
        first, second = (
            {seed: Observed(factor * DATA[data](rng, luck), percent) for seed, luck in enumerate(lucks)}
            for factor in (2, 1)
        )
        if kind == "percentile":
            found = statistics.mean(list(second.values()))
        else:
            found = getattr(statistics, kind)(first, second)
        hits += found.low - 1e-12 <= (2 if kind == "ratio" else truth) <= found.high + 1e-12
    return 100 * hits / trials


if __name__ == "__main__":
    trials = int(sys.argv[1]) if sys.argv[1:] else 1000
    print(f"interval,percent,seeds,{','.join(DATA)}")
    for kind in "percentile", "difference", "ratio":
        for percent in 50, 95, 99:
            for seeds in 5, 10, 20:
                cells = (f"{coverage(kind, data, percent, seeds, trials):.1f}" for data in DATA)
                print(f"{kind},{percent},{seeds},{','.join(cells)}", flush=True)
