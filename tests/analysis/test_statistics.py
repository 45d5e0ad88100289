import numpy as np
import polars as pl
import pytest
import scipy.stats

from dcep.analysis import statistics
from dcep.analysis.results import by_seed, mean_of
from dcep.analysis.statistics import Estimate
from dcep.analysis.summaries import common_delay_difference
from dcep.analysis.verdicts import Statement, verdict


def test_intervals_equal_scipys():
    first, second = np.random.default_rng(1).normal(5, 2, (2, 9))
    assert statistics.mean(list(first))[1:3] == pytest.approx(
        scipy.stats.ttest_1samp(first, 0).confidence_interval()
    )
    # Pairing is by seed, whatever the order, and leaves out a seed that one side lacks.
    paired = statistics.difference(
        dict(enumerate(first)) | {99: 1e6}, dict(reversed(list(enumerate(second))))
    )
    assert paired[1:3] == pytest.approx(scipy.stats.ttest_rel(first, second).confidence_interval())
    assert paired.seeds == 9


def test_a_reductions_interval_covers_the_truth_95_times_in_100():
    random, covered = np.random.default_rng(2), 0
    for _ in range(1000):
        load = random.gamma(6, 50, 20)
        _, low, high, _ = statistics.reduction(
            *(dict(enumerate(load * k * random.gamma(20, 1, 20))) for k in (0.6, 1))
        )
        covered += low <= 40 <= high
    assert 925 <= covered <= 970


def test_too_little_data_gives_nulls():
    assert statistics.mean([]) == (None, None, None, 0)
    assert statistics.mean([3]) == (3, None, None, 1)
    assert statistics.ratio({1: 2, 2: 3}, {1: 0, 2: 0}) == (None, None, None, 2)
    assert statistics.reduction({1: 0, 2: 0}, {1: 2, 2: 3}) == (100, 100, 100, 2)


def test_runs_of_one_seed_count_once_and_intervals_stay_possible():
    runs = pl.DataFrame({"seed": [1, 1, 2, 3], "delivery_ratio": [1, 0.5, 1, None]}, strict=False)
    assert by_seed(runs, "delivery_ratio") == {1: 0.75, 2: 1}
    assert mean_of(runs, "delivery_ratio") == (0.875, 0, 1, 2)


def test_delay_is_compared_on_the_events_that_both_delivered():
    delays = pl.DataFrame(
        [("a", 0, 0, 3 * 10**9), ("a", 0, 1, 99 * 10**9), ("b", 0, 0, 10**9), ("b", 0, 2, 0)],
        ["run_id", "query_id", "expected_id", "delay_ns"],
        orient="row",
    )
    first, second = (pl.DataFrame({"run_id": [id], "seed": [1]}) for id in "ab")
    assert common_delay_difference(first, second, delays).value == 2


REDUCTION = Statement(48, 10, direction="above")


@pytest.mark.parametrize(
    ("statement", "estimate", "expected"),
    [
        (REDUCTION, (38, 30, 45), "reproduced"),
        (REDUCTION, (20, 1, 35), "direction_only"),
        (REDUCTION, (90, 85, 95), "direction_only"),
        (REDUCTION, (5, -3, 12), "inconclusive"),
        (REDUCTION, (-9, -15, -2), "not_reproduced"),
        (REDUCTION, (None, None, None), "inconclusive"),
        (Statement(direction="below"), (-2, -3, -1), "reproduced"),
        (Statement(direction="below"), (-2, None, None), "inconclusive"),
        (Statement(direction="below"), (0, 0, 0), "not_reproduced"),
        (Statement(direction="not_below"), (0, 0, 0), "reproduced"),
        (Statement(direction="above", neutral=1), (0.8, 0.7, 0.9), "not_reproduced"),
        (Statement(0.1, 0.1), (0.2, 0.1, 0.3), "reproduced"),
        (Statement(0.1, 0.1), (0.3, 0.05, 0.55), "inconclusive"),
        (Statement(0.1, 0.1), (0.7, 0.6, 0.8), "not_reproduced"),
        (Statement(1, 2, as_factor=True), (0.5, 0.4, 0.6), "reproduced"),
        (Statement(1, 2, as_factor=True), (0.4, 0.3, 0.5), "not_reproduced"),
        (Statement(direction="above", neutral=1, accepted=(3, 20)), (4, 0.5, 30), "reproduced"),
        (Statement(direction="above", neutral=1, accepted=(3, 20)), (2, 1.5, 4), "direction_only"),
        (Statement(8, direction="above", neutral=1, accepted=(1, 8)), (2, 1.5, 4), "reproduced"),
        (Statement(8, direction="above", neutral=1, accepted=(1, 8)), (2, 0.5, 4), "inconclusive"),
        (Statement(8, direction="above", neutral=1, accepted=(1, 8)), (1, 1, 1), "not_reproduced"),
    ],
)
def test_verdicts(statement, estimate, expected):
    assert verdict(statement, Estimate(*estimate, 10)) == expected
