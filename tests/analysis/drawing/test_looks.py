import polars as pl

from dcep.analysis.drawing.panels import draw_panels
from dcep.analysis.drawing.style import apply_theme, look, looks_of

NAMED = [
    *("centralized", "topology_tree", "heuristic", "remote_areas", "one_hop_neighbors", "automatic"),
    *("producer_consumer", "random", "optimal", "bellman_ford", "relaxation", "mopa"),
    *("neighbor_exploration", "fermat"),
]


def test_no_policy_shares_a_colour_or_a_marker_with_a_named_one():
    own = [look(f"mine_{number}") for number in range(100)]
    for named, others in zip(zip(*map(look, NAMED), strict=True), zip(*own, strict=True), strict=True):
        assert len(set(named)) == 14 and set(named).isdisjoint(others)


def test_a_figure_tells_users_policies_apart_and_keeps_an_oracles_look():
    looks = looks_of([*(f"mine_{number}" for number in range(20)), "optimal (oracle)"])
    assert len(set(looks.values())) == 21 and looks["optimal (oracle)"] == look("optimal")


def test_many_series_keep_clear_of_each_other():
    rows = [("Cost", name, x, cell, 1.0, 0.9, 1.1) for name in NAMED for x in (10, 20, 40) for cell in "abc"]
    data = pl.DataFrame(rows, ["measure", "placement", "x", "cell", "mean", "low", "high"], orient="row")
    apply_theme()
    figure = draw_panels(data, "x", ["cell"])
    figure.draw_without_rendering()
    axes = figure.axes[0]
    points = [point for each in axes.collections[1::2] for point in each.get_offsets()]
    across_pt = pl.Series(axes.transData.transform(points)[:, 0] * 72 / figure.dpi).sort()
    assert len(across_pt) == 42 and across_pt.diff().min() > 3.5
