"""The data of each kind, against numbers that are worked out by hand."""

import pytest

from tests.analysis.plots.made_up import charted, source, usual

FOUR = {"placement": ["centralized", "heuristic", "random", "optimal"]}
# Bytes, delay and delivery. `random` is cheap and quick only because it loses half.
POINTS = {
    "centralized": (100, 1, 1),
    "heuristic": (50, 2, 1),
    "random": (10, 0.5, 0.5),
    "optimal": (5, 0.1, 1),
}


def four(points=POINTS):
    def metrics(run):
        size, delay_s, delivery = points[run["placement"]]
        noise = 1 + (run["seed"] - 5.5) * len(run["placement"]) / 10_000
        return {
            "overhead_bytes": size * noise,
            "delay_mean_s": delay_s * noise,
            "delivery_ratio": float(delivery),
        }

    return source(FOUR, metrics, seeds=10)


def test_a_ratio_is_to_the_baseline_of_the_same_cell():
    for asked in (
        {"kind": "ratio"},
        {"against": {"placement": "centralized"}, "where": {"placement": "heuristic"}},
    ):
        data = charted(**asked).table
        assert data["mean"].to_list() == [0.5] * 8 and set(data["placement"]) == {"heuristic"}
    assert charted(against={"scenario.nodes": 15}).table["mean"].to_list() == pytest.approx([2] * 8)


def test_a_ratio_over_a_key_leaves_out_what_one_side_lacks():
    uneven = source(
        metrics=usual, keep=lambda run: run["placement"] == "heuristic" or run["scenario.nodes"] == 15
    )
    assert set(
        charted(uneven, kind="ratio", over="scenario.nodes", against={"placement": "centralized"}).table[
            "mean"
        ]
    ) == {0.5}


def test_a_tradeoffs_front_has_neither_oracles_nor_those_that_deliver_too_little():
    data = charted(four(), kind="tradeoff").table
    assert data["x_mean"].to_list() == pytest.approx([1, 2, 0.5, 0.1])
    assert data.select("placement", "on_front", "underdelivers").rows() == [
        ("centralized", True, False),
        ("heuristic", True, False),
        ("random", False, True),
        ("optimal (oracle)", False, False),
    ]
    worse = charted(four(POINTS | {"heuristic": (150, 2, 1)}), kind="tradeoff").table
    assert worse["on_front"].to_list() == [True, False, False, False]


@pytest.mark.parametrize(
    ("y", "winners", "outcome"),
    [
        ("overhead", "heuristic", "significant"),
        ("delay", "centralized", "significant"),
        ("delivery", "centralized; heuristic", "tie"),
    ],
)
def test_winners(y, winners, outcome):
    own = four(POINTS | {"random": (10, 5, 0.1)})
    assert charted(own, kind="winners", y=y).table.select("winners", "outcome").rows() == [(winners, outcome)]


def test_losing_the_slow_events_wins_nothing():
    assert charted(four(), kind="winners", y="delay").table["winners"].item() == "centralized"


def test_a_cdf_over_runs_says_how_many_it_leaves_out():
    own = source(
        {"placement": ["heuristic"]}, lambda run: {"placement_s": run["seed"] if run["seed"] > 1 else None}
    )
    chart = charted(own, kind="cdf", y="placement_s")
    assert chart.table["share"].to_list() == [0.5, 1] and "Of 3 runs, 1 had no value" in chart.caption
