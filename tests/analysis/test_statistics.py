import math

import numpy as np
import polars as pl
import pytest
import scipy.stats
from hypothesis import given, settings, strategies as st
from pytest import approx

from dcep.analysis import statistics
from dcep.analysis.samples import by_seed, mean_of
from dcep.analysis.statistics import POSITIVE, SHARE, AtLeast, Domain
from dcep.analysis.summaries import common_delay
from dcep.study.stopping import HalfWidths, Until
from tests.analysis.coverage import COUNT, KINDS, coverage


def seeded(*values):
    return dict(enumerate(values))


def test_even_values_get_students_interval_and_an_allowance_that_fades_with_the_seeds():
    values = [-3.5, -1, 0, 1, 3.5]
    # Their standard error is √1.325, and t is 2.776445.
    arm = math.sqrt(1.325) * (2.776445 + 0.5 * (2.776445**2 + 0.5) / math.sqrt(5))
    assert statistics.mean(values)[1:3] == approx((-arm, arm))
    many = list(range(-500, 501))
    assert statistics.mean(many)[1:3] == approx(scipy.stats.ttest_1samp(many, 0).confidence_interval(), 1e-3)
    # Pairing is by seed, whatever the order, and leaves out a seed that one side lacks.
    first = {seed: 100 * seed + value for seed, value in enumerate(values)} | {99: 1e6}
    paired = statistics.difference(first, {seed: 100 * seed for seed in reversed(range(5))})
    assert paired == approx(statistics.mean(values))


def test_a_long_tail_by_hand():
    # The mean is 4, the deviation √12.5 and the skewness 45 / 12.5^1.5.
    t, deviation = scipy.stats.t.ppf(0.975, 3), math.sqrt(12.5)
    arm = t + (45 / deviation**3 + deviation / 4) * (t * t + 0.5) / 2
    assert statistics.mean([1, 2, 3, 10], domain=POSITIVE) == approx(
        (4, 0, 4 + arm * deviation / math.sqrt(3), 4)
    )


@pytest.mark.parametrize(("hits", "seeds"), [(10, 10), (0, 5), (3, 10), (39, 40)])
def test_zeros_and_ones_get_clopper_and_pearsons_interval(hits, seeds):
    found = statistics.mean([1] * hits + [0] * (seeds - hits), domain=SHARE)
    assert found[1:3] == approx(tuple(scipy.stats.binomtest(hits, seeds).proportion_ci()))


def test_seeds_that_agree_are_certain_only_where_chance_has_no_part():
    unseen, same = 1 - 0.025**0.1, seeded(*[8] * 10)
    assert statistics.mean([8] * 10, domain=COUNT) == approx((8, 8 - 8 * unseen, 8 + 8 * unseen, 10))
    assert statistics.mean([0] * 10, domain=COUNT) == approx((0, 0, unseen, 10))
    assert statistics.difference(*[seeded(*[1] * 10)] * 2, 1, SHARE) == approx((0, -unseen, unseen, 10))
    assert statistics.ratio(same, same) == approx((1, math.exp(-unseen), math.exp(unseen), 10))
    assert statistics.mean([1] * 9 + [0.97], domain=SHARE).low < 0.75
    nearly = seeded(1, 0.999, 0.998, 0.997, 0.996)
    assert (
        statistics.mean(list(nearly.values()), domain=SHARE).low < statistics.mean([1] * 5, domain=SHARE).low
    )
    assert statistics.difference(nearly, seeded(0.99, 0.98, 1, 0.97, 0.96), 1, SHARE).low < -0.4
    exact = COUNT._replace(exact=True)
    assert statistics.mean([8, 8], 1, exact) == (8, 8, 8, 2)
    assert statistics.reduction(seeded(2, 4), seeded(8, 16), 1, exact) == (75, 75, 75, 2)
    assert statistics.mean([8, 8, 9], 1, exact) == statistics.mean([8, 8, 9], 1, COUNT)


@pytest.mark.parametrize("data", ["normal", "10 + log-normal", "share, 0.9"])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.slow
def test_intervals_cover_the_truth(kind, data):
    assert coverage(kind, data, seeds=10, trials=1000) >= 93


@pytest.mark.parametrize("kind", ["mean", "difference", "ratio, reduction", "`until`, tight"])
def test_and_where_seeds_lose_a_little_or_rarely_all(kind):
    assert coverage(kind, "near 1, or 0", seeds=10, trials=500) >= 93


def test_they_are_not_half_wider_than_students_on_ten_normal_values():
    samples = np.random.default_rng(3).normal(10, 1, (200, 10))
    ours = [high - low for _, low, high, _ in (statistics.mean(list(own), 1, POSITIVE) for own in samples)]
    assert np.mean(ours) < 1.5 * np.mean(2 * 2.262 * scipy.stats.sem(samples, axis=1))


def test_a_sweep_stops_neither_on_ten_ones_nor_on_a_lucky_half():
    rule = Until(metric="delivery_ratio", half_width=0.05, max_seeds=200)
    assert [rule.met(HalfWidths.of([1] * seeds, SHARE)) for seeds in (10, 160)] == [False, True]
    assert HalfWidths.of([0] * 10, POSITIVE) is None
    calm = [0.5 + seed / 1e4 for seed in range(100)]
    lucky = HalfWidths.of([0.1, 0.9, 0.2, 0.8, 0.15, 0.85, *calm[:74]], SHARE)
    assert lucky.measured < 0.05 and not rule.met(lucky) and rule.met(HalfWidths.of(calm, SHARE))


SIGNED = st.integers(-(10**9), 10**9).map(lambda n: n / 1000) | st.sampled_from([0, 1, -1, 1e-9])


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.tuples(SIGNED, SIGNED), min_size=2, max_size=6), st.sampled_from([1, 500]))
@pytest.mark.slow
def test_a_comparison_of_any_values_lies_in_its_interval(pairs, family):
    first, second = (seeded(*side) for side in zip(*pairs, strict=True))
    for compare in statistics.ratio, statistics.reduction, statistics.difference:
        value, low, high, _ = compare(first, second, family)
        assert low is None or low - 1e-9 * abs(value) <= value <= high + 1e-9 * abs(value)


def test_the_sign_of_a_side_only_mirrors_a_ratio():
    value, low, high, _ = statistics.ratio(seeded(2, 3, 5), seeded(4, 7, 8))
    assert statistics.ratio(seeded(-2, -3, -5), seeded(-4, -7, -8))[:3] == approx((value, low, high))
    assert statistics.ratio(seeded(-2, -3, -5), seeded(4, 7, 8))[:3] == approx((-value, -high, -low))
    assert statistics.ratio(seeded(2, 3, 5), seeded(-4, 7, -2))[1:3] == (-math.inf, math.inf)


def test_censored_values_leave_an_interval_open_on_their_side():
    short, long = seeded(10, 11, 12, 13), seeded(50, 51, AtLeast(52), AtLeast(52))
    value, low, high, seeds = statistics.mean(list(long.values()), domain=POSITIVE)
    assert (value, high, seeds) == (51.25, math.inf, 4) and 45 < low < 51
    assert statistics.difference(long, short).low > 0 and statistics.difference(long, short).high == math.inf
    assert statistics.difference(short, long).low == -math.inf and statistics.ratio(short, long).low == 0
    assert statistics.ratio(long, long)[1:3] == (0, math.inf)


def test_too_little_data_gives_nulls():
    assert statistics.mean([]) == (None, None, None, 0)
    assert statistics.mean([3]) == (3, None, None, 1)
    assert statistics.mean([0, 0], domain=Domain(0)) == (0, None, None, 2)
    assert statistics.ratio({1: 2, 2: 3}, {1: 0, 2: 0}) == (None, None, None, 2)
    assert statistics.ratio({1: 2}, {1: 4}) == (0.5, None, None, 1)


def test_runs_of_one_seed_count_once():
    runs = pl.DataFrame({"seed": [1, 1, 2, 3], "delivery_ratio": [1, 0.5, 1, None]}, strict=False)
    assert by_seed(runs, "delivery_ratio") == {1: 0.75, 2: 1}
    assert mean_of(runs, "delivery_ratio") == statistics.mean([0.75, 1], domain=SHARE)


def test_delay_is_compared_on_the_events_that_both_delivered():
    delays = pl.DataFrame(
        [("a", 0, 0, 3 * 10**9), ("a", 0, 1, 99 * 10**9), ("b", 0, 0, 10**9), ("b", 0, 2, 0)],
        ["run_id", "query_id", "expected_id", "delay_ns"],
        orient="row",
    )
    first, second = (pl.DataFrame({"run_id": [id], "seed": [1], "expected": [3]}) for id in "ab")
    estimate, events = common_delay(first, second, delays)
    assert (estimate.value, events) == (2, (1, 3))
