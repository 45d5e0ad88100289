"""A contest's standings and challenge, on made-up runs whose ratios are known."""

import random

import polars as pl
import pytest

from dcep.analysis.benchmark.challenge import challenge
from dcep.analysis.benchmark.contests import Field
from dcep.analysis.benchmark.standings import standings
from dcep.analysis.spec import CLASS, CONTESTANT, WORKLOAD, Benchmark
from tests.analysis.studies import analysed
from tests.study.test_contests import STUDY

FAMILIES = {"a": "push", "b": "push", "lossy": "push", "pull": "push_pull", "ours": "ours"}
RULES = Benchmark(
    sweeps=["x", "y"],
    workloads={"light": [], "heavy": []},
    contestants={name: {"family": family} for name, family in FAMILIES.items()},
)
# By class and contestant, for the light workload and the heavy one.
COSTS = {
    "x": {"a": (8, 800), "b": (4, 3200), "lossy": (1, 1), "pull": (8, 200), "ours": (2, 200)},
    "y": {"a": (9, 900), "b": (4, 400), "lossy": (1, 1), "pull": (8, 800), "ours": (4, 400)},
}


def fields(noise=0.0, delays_s=(2, 2)):
    """Those of ours, by workload. The others' are 1 s."""
    lots = random.Random(1)
    for in_class, costs in COSTS.items():
        rows = [
            {CLASS: in_class, WORKLOAD: workload, CONTESTANT: name, "seed": seed, "expected": 10}
            | {"overhead_bytes": cost * seed * lots.lognormvariate(0, noise)}
            | {
                "delivery_ratio": 0.4 + seed / 100 if name == "lossy" else 1.0,
                "delay_mean_s": float(delays_s[workload == "heavy"] if name == "ours" else 1),
            }
            | {"air_bytes": 1, "run_s": 1}
            for name, own in costs.items()
            for workload, cost in zip(RULES.workloads, own, strict=True)
            for seed in range(1, 11)
        ]
        yield Field.of(in_class, pl.DataFrame(rows), [WORKLOAD, CONTESTANT], None, "overhead_bytes")


def test_ours_is_set_against_the_best_baseline_that_delivers():
    data = challenge(list(fields()), RULES)
    rows = data.filter(measure="overhead_bytes").select("against", "class", "workload", "rival", "mean")
    found = {row[:3]: row[3:] for row in rows.rows()}
    assert found["push", "x", "all"] == ("a", pytest.approx(1 / 4))
    assert found["push", "all", "all"] == ("a; b", pytest.approx(1 / 2))
    assert found["any", "x", "all"] == ("pull", pytest.approx(1 / 2))
    assert found["any", "all", "light"] == ("pull; b", pytest.approx(1 / 2))
    assert found["cell", "x", "all"] == ("b; pull", pytest.approx(0.5**0.5))
    assert data.filter(measure="delay_mean_s")["mean"].to_list() == pytest.approx([2] * 15)


def test_a_workload_without_delay_does_not_hide_a_slow_one():
    data = challenge(list(fields(delays_s=(1e-6, 4))), RULES).filter(measure="delay_mean_s", against="any")
    assert data.filter(workload="all")["mean"].to_list() == pytest.approx([2] * 3)
    assert data.filter(workload="heavy")["mean"].item() == pytest.approx(4)


def test_a_clear_win_is_significant_and_a_tie_says_how_tight_it_is():
    clear, close = standings(list(fields(noise=0.03)), RULES.margin).rows(named=True)
    assert (clear["winner"], clear["outcome"], clear["runner_up"]) == ("ours", "significant", "pull")
    assert clear["low"] < 2 < clear["high"]
    assert close["outcome"] == "tie" and {close["winner"], close["tied"]} == {"ours", "b"}
    assert 0 < close["regret"] < 0.1


@pytest.mark.slow
def test_targets_get_verdicts_and_the_report_has_the_ablation(tmp_path):
    target = {"claim": "Cheaper", "against": "push", "metric": "overhead_bytes", "limit": 1}
    targets = [target, target | {"claim": "Nearly free", "limit": 0.01, "each_class": True}]
    analysed(tmp_path, STUDY | {"benchmark": STUDY["benchmark"] | {"targets": targets}}, rendered=True)
    claims = pl.read_csv(tmp_path / "claims.csv")
    assert claims.select("verdict", "cell").rows() == [("reproduced", None), ("not_reproduced", "chain")]
    drawn = {path.stem for path in (tmp_path / "figures").glob("*.pdf")}
    assert drawn == {"ablation", "challenge_mine", "cost_and_delay", "leaderboard_chain", "winners"}
    assert "mine without rest" in (tmp_path / "report.html").read_text(encoding="utf-8")
