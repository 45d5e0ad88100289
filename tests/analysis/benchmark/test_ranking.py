"""A benchmark's statistics and rules, on runs whose answers are known."""

import math

import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy import stats

from dcep.analysis import headline, statistics
from dcep.analysis.benchmark import estimates
from dcep.analysis.benchmark.charts import leaderboard_chart
from dcep.analysis.benchmark.contests import Field
from dcep.analysis.benchmark.leaderboard import leaderboard
from dcep.analysis.benchmark.standings import standings
from dcep.analysis.benchmark.tradeoff import tradeoff
from dcep.analysis.benchmark.winners import win_among
from dcep.analysis.spec import Benchmark
from dcep.analysis.statistics import SHARE, Domain

EVENTS = {"run_id": pl.String, "query_id": pl.Int64, "expected_id": pl.Int64, "delay_ns": pl.Int64}


def runs(placement, overhead, delivery=1.0, delay=1.0, query="q", adaptation="none", seeds=3, **keys):
    """A list has a value for each seed."""
    values = {"overhead_bytes": overhead, "delivery_ratio": delivery, "delay_mean_s": delay}
    seeds = next((len(value) for value in values.values() if isinstance(value, list)), seeds)
    return [
        {"run_id": f"{placement} {query} {seed}", "placement": placement, "seed": seed, "query": query}
        | {
            "adaptation": adaptation,
            "oracle": placement == "optimal",
            "expected": 5,
            "true_positives": 5,
            **keys,
        }
        | {name: value[seed] if isinstance(value, list) else value for name, value in values.items()}
        for seed in range(seeds)
    ]


def field(*groups, swept=()):
    frame = pl.DataFrame([run for group in groups for run in group], infer_schema_length=None)
    return Field.of("s", frame, ["placement", "query", "adaptation", *swept], "adaptation", "overhead_bytes")


def board(field, events=(), reference="base", **rules):
    delays = pl.DataFrame(list(events), EVENTS, orient="row")
    return leaderboard(field, Benchmark(sweeps=["s"], **rules), reference, delays)


def row(data, placement, measure, **keys):
    (found,) = data.filter(placement=placement, measure=measure, **keys).to_dicts()
    return found


def ranking(data):
    return data.select("placement", "rank").unique(maintain_order=True).rows()


def outcome(*groups, margin=0.02):
    win = win_among(field(*groups).cells()[0].candidates, margin)
    return win.outcome, [each.name for each in win.best], [each.name for each in win.tied]


def test_a_heavy_query_weighs_no_more_than_a_light_one():
    data = board(
        field(
            runs("base", 10, query="light"),
            runs("base", 100_000, query="heavy"),
            runs("other", 80, query="light"),
            runs("other", 50_000, query="heavy"),
        )
    )
    assert row(data, "other", "overhead_ratio")["mean"] == approx(2)  # the root of 8 times 1/2
    assert row(data, "base", "overhead_bytes")["mean"] == approx(1000)
    assert ranking(data) == [("base", 1), ("other", 2)]


def test_a_ratios_interval_by_hand():
    # Without each seed in turn, the first cell's ratio is 5, 4 and 3, and the second's 3/4, 1 and 5/4.
    first = {("x",): {1: 10, 2: 20, 3: 30}, ("y",): {1: 1500, 2: 1000, 3: 500}}
    second = {("x",): dict.fromkeys((1, 2, 3), 5), ("y",): dict.fromkeys((1, 2, 3), 1000)}
    pseudo = -2 * np.log(np.sqrt([5 * 3 / 4, 4, 3 * 5 / 4]))
    centre, low, high, _ = statistics.mean(list(pseudo - pseudo.mean()), 3, Domain(reach=1))
    expected = (2, 2 * math.exp(low - centre), 2 * math.exp(high - centre), 3)
    assert estimates.geometric_ratio(first, second, family=3) == approx(expected)


def test_in_one_cell_it_is_the_ratio_that_claims_use():
    first, second = {1: 0, 2: 7, 3: 9, 4: 5}, {1: 4, 2: 3, 3: 8, 5: 1}
    assert estimates.geometric_ratio({(): first}, {(): second}) == approx(statistics.ratio(first, second))


def test_two_seeds_in_a_large_family_give_an_endless_interval():
    assert estimates.geometric_ratio({(): {1: 0, 2: 8}}, {(): {1: 4, 2: 0}}, 132) == (2, 0, math.inf, 2)


def test_differences_are_paired_with_a_seeds_runs_as_one_sample():
    base, other = np.random.default_rng(1).uniform(0.5, 0.6, (2, 2, 8))
    data = board(
        field(
            *(
                runs(name, 1, list(values[index]), query=query, adaptation=adaptation)
                for name, values in (("base", base), ("other", other), ("third", base))
                for index, query in enumerate("xy")
                for adaptation in ("none", "threshold")
            )
        )
    )
    found = row(data, "other", "delivery_difference", adaptation="none")
    expected = statistics.difference(dict(enumerate(other.mean(0))), dict(enumerate(base.mean(0))), 16, SHARE)
    assert (found["low"], found["high"]) == approx(expected[1:3])
    students = stats.ttest_rel(other.mean(0), base.mean(0)).confidence_interval(1 - 0.05 / 16)
    assert found["low"] <= students.low and students.high <= found["high"]
    assert (found["seeds"], found["cells"], found["family"]) == (8, 2, 16)


def test_equal_policies_seldom_differ_anywhere_in_the_family():
    rng, trials, errors = np.random.default_rng(2), 400, {1: 0, 8: 0}
    for _ in range(trials):
        # A seed's luck is shared by all policies, and a policy's luck with a seed by its cells.
        noise = rng.normal(0, 0.5, 10) + rng.normal(0, 0.3, (5, 1, 10)) + rng.normal(0, 0.3, (5, 2, 10))
        (base, *others), (delivered, *theirs) = (
            [{(cell,): dict(enumerate(seeds)) for cell, seeds in enumerate(own)} for own in values.tolist()]
            for values in (np.exp(noise) * [[1], [1000]], rng.normal(0, 1, (5, 1, 10)).repeat(2, axis=1))
        )
        for family in errors:
            ratios = [estimates.geometric_ratio(own, base, family) for own in others]
            gaps = [statistics.difference(*estimates.sides(own, delivered), family) for own in theirs]
            held = [e.low < 1 < e.high for e in ratios] + [e.low < 0 < e.high for e in gaps]
            errors[family] += not all(held)
    assert 0 < errors[8] / trials < 0.05 and errors[1] / trials > 0.15


def test_common_delay_pairs_only_the_same_event_of_the_same_cell():
    seconds = {
        "base x 0": {0: 1, 1: 3, 2: 100},
        "other x 0": {0: 2, 1: 6},
        "base y 0": {0: 50},
        "other y 0": {0: 60, 2: 7},
    }
    events = [(run, 0, event, s * 10**9) for run, own in seconds.items() for event, s in own.items()]
    groups = (
        runs(*run.split()[:1], 1, delay=np.mean(list(own.values())), query=run.split()[1], seeds=1)
        for run, own in seconds.items()
    )
    data = board(field(*groups), events)
    assert row(data, "other", "common_delay_difference_s")["mean"] == approx((2 + 10) / 2)
    assert row(data, "other", "delay_difference_s")["mean"] == approx((4 - 104 / 3 + 33.5 - 50) / 2)


FIELD = (
    runs("optimal", 1, 1.0),
    runs("base", 100, 0.9),
    runs("near", 50, 0.88),
    runs("twin", 50, 0.88),
    runs("cheap", 10, 0.87),
    runs("silent", 0, 0.0, None),
)


def test_ranks_repeat_the_winners_rule():
    unranked = [("silent", None), ("optimal (oracle)", None)]
    assert ranking(board(field(*FIELD))) == [("near", 1), ("twin", 1), ("base", 3), ("cheap", 4), *unranked]
    assert ranking(board(field(*FIELD), margin=1))[:2] == [("cheap", 1), ("near", 2)]


def test_a_policy_that_skips_a_cell_has_no_rank():
    data = board(field(runs("base", 10), runs("base", 1000, query="hard"), runs("other", 20)))
    assert ranking(data) == [("base", 1), ("other", None)]
    assert [row(data, "other", "overhead_ratio")[key] for key in ("mean", "cells")] == [approx(2), 1]


def test_sending_nothing_in_a_hopeless_cell_gains_no_rank():
    hopeless = {"delivery": 0.0, "delay": None, "query": "hopeless"}
    both = field(
        runs("base", 10), runs("base", 1000, **hopeless), runs("mute", 20), runs("mute", 0, **hopeless)
    )
    assert ranking(board(both)) == [("base", 1), ("mute", 2)]
    assert tradeoff(both)["non_dominated"].to_list() == [True, False]


def test_who_delivers_too_little_wins_nothing_whatever_the_margin():
    policies = ("base", 100, 0.1), ("enough", 50, 0.09), ("cheap", 1, 0.089)
    groups = [runs(*policy, deterministic=True) for policy in policies]
    data = board(field(*groups), margin=1)
    assert ranking(data) == [("enough", 1), ("base", 2), ("cheap", 3)]
    marked = data.filter("underdelivers").select("placement", "measure").rows()
    assert marked == [("cheap", "overhead_bytes"), ("cheap", "overhead_ratio")]
    assert tradeoff(field(*groups)).select("non_dominated", "underdelivers").rows() == [
        (True, False),
        (True, False),
        (None, True),
    ]
    assert outcome(*groups, margin=1) == ("significant", ["enough"], [])


@pytest.mark.parametrize(("seeds", "expected"), [(2, ("tie", "no")), (20, ("significant", "yes"))])
def test_figure_standings_and_headline_agree_where_only_the_winner_delivers(seeds, expected):
    groups = runs("base", 10, 1.0, seeds=seeds), runs("idle", 1, 0.0, seeds=seeds)
    own = field(*groups)
    assert (outcome(*groups)[0], headline.outcome(own.cells()[0], 0.02, 1).significant) == expected
    assert standings([own], 0.02).select("outcome", "runner_up").row(0) == (expected[0], "idle")


def test_one_cell_that_falls_short_is_enough():
    # Its mean delivery is within the margin, and its saving is all from the cell in which it fails.
    easy = [runs(name, 10) for name in ("base", "cheap")]
    hard = runs("base", 100, 0.02, query="hard"), runs("cheap", 1, 0.01, query="hard")
    assert ranking(board(field(*easy, *hard))) == [("base", 1), ("cheap", 2)]


def test_nobody_ranks_if_each_falls_short_somewhere():
    groups = runs("a", 1), runs("b", 1, 0.5), runs("a", 1, 0.5, query="x"), runs("b", 1, query="x")
    assert ranking(board(field(*groups))) == [("a", None), ("b", None)]


def test_an_oracle_sets_no_bar():
    data = board(field(runs("optimal", 1), runs("base", 10, 0.5)))
    assert ranking(data)[0] == ("base", 1) and not data["underdelivers"].any()


def test_the_air_is_combined_like_overhead():
    cells = field(runs("base", 1, air_bytes=10), runs("base", 1, air_bytes=1000, query="heavy"))
    assert row(board(cells), "base", "air_bytes")["mean"] == approx(100)
    assert tradeoff(cells)["air_bytes"].item() == approx(100)
    assert "air_bytes" not in board(field(runs("base", 1, air_bytes=None)))["measure"]


def test_each_setting_of_a_policy_enters_apart():
    groups = (
        runs(name, cost, **{"placement.k": k})
        for name, k, cost in [("base", None, 4), ("m", 1, 8), ("m", 2, 2)]
    )
    data = board(field(*groups, swept=["placement.k"]))
    assert ranking(data) == [("m k=2", 1), ("base", 2), ("m k=1", 3)]
    assert row(data, "m k=2", "overhead_ratio")["mean"] == approx(0.5)


def test_a_missing_reference_gives_way_to_a_policy_that_is_no_oracle():
    assert set(board(field(*FIELD), reference="gone")["reference"]) == {"base"}


NOISY = [90, 100, 110, 95, 105]


@pytest.mark.parametrize(
    ("groups", "expected"),
    [
        ([[run | {"deterministic": True} for run in own] for own in FIELD], ("tie", ["near", "twin"], [])),
        # Three seeds that agree could be luck.
        ([runs("a", 100), runs("b", 120)], ("tie", ["a"], ["b"])),
        ([runs(*own, deterministic=True) for own in (("a", 100), ("b", 120))], ("significant", ["a"], [])),
        ([runs("a", NOISY), runs("b", [2 * n + 1 for n in NOISY])], ("significant", ["a"], [])),
        ([runs("a", NOISY), runs("b", [n + 1 for n in NOISY[::-1]])], ("tie", ["a"], ["b"])),
        ([runs("a", 100), runs("b", 1, [0.5, 0.51, 0.52])], ("significant", ["a"], [])),
        ([runs("a", 100), runs("b", 1, [0.5, 1.0, 1.0])], ("tie", ["a"], ["b"])),
        # The dearer one may deliver far more.
        ([runs("a", 1, [0.5, 0.7, 0.9]), runs("b", 100, [0.9, 0.7, 0.5])], ("tie", ["a"], ["b"])),
        ([runs("a", 1, seeds=1), runs("b", 100, seeds=1)], ("untested", ["a"], [])),
        ([runs("a", 100), runs("optimal", 1)], ("unopposed", ["a"], [])),
        # That it alone delivers a little could be luck, too.
        ([runs("a", 100, 0.01), runs("b", 0, 0.0)], ("tie", ["a"], ["b"])),
        ([runs("a", 100, 0.0), runs("b", 0, 0.0), runs("optimal", 1)], ("nobody", [], [])),
    ],
)
def test_who_wins(groups, expected):
    assert outcome(*groups) == expected


def test_a_win_must_survive_the_correction():
    dearer = [109, 111, 114, 116, 120]
    pair = runs("a", 100, seeds=5), runs("b", dearer)
    assert outcome(*pair) == ("significant", ["a"], [])
    assert outcome(*pair, *(runs(name, 1000, seeds=5) for name in "cdef")) == ("tie", ["a"], ["b"])


def test_who_is_non_dominated():
    points = {"cheap": (1, 0.9, 5.0), "sure": (9, 1.0, 5.0), "fast": (9, 0.9, 1.0), "worse": (9, 0.95, 5.0)}
    others = {"optimal": (1, 1.0, 0.1), "silent": (0, 0.0, None)}
    groups = [runs(name, *values) for name, values in (points | others).items()]
    assert tradeoff(field(*groups))["non_dominated"].to_list() == [True, True, True, False, None, None]
    adapted = tradeoff(field(runs("a", 2), runs("a", 1, adaptation="threshold")))
    assert adapted.select("adaptation", "non_dominated").rows() == [("none", False), ("threshold", True)]


@pytest.mark.parametrize(("delivery", "shown"), [(0.99, False), (0.95, True)])
def test_a_leaderboard_has_a_panel_for_delivery_only_if_that_differs(delivery, shown):
    own = field(runs("base", 10), runs("other", 5, delivery))
    chart = leaderboard_chart(board(own), own, "")
    assert ("delivery_difference" in chart.scales) == shown != ("the largest is 0.01" in chart.caption)
    assert not chart.data.filter(placement="base")["hollow"].any()
