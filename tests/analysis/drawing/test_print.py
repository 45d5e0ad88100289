"""What a figure must be like to go into a paper."""

import re
from io import BytesIO

import matplotlib as mpl
import numpy as np
import polars as pl
import pytest

from dcep.analysis.drawing.chart import Chart, Scale, on_front
from dcep.analysis.drawing.grid import draw
from dcep.errors import InputError
from tests.analysis.drawing.labels import drawn_texts, faults
from tests.analysis.plots.made_up import AXES, charted, source

pytestmark = pytest.mark.slow


def test_rows_and_columns_follow_the_keys_and_share_their_axes():
    figure = draw(charted(), "acm")
    assert [axes.get_subplotspec().get_geometry()[:2] for axes in figure.axes] == [(2, 2)] * 4
    assert len({(axes.get_xlim(), axes.get_ylim()) for axes in figure.axes}) == 1
    assert [axes.get_title().split(",")[0] for axes in figure.axes] == ["Slow", "Fast", "", ""]
    assert faults(figure) == []


@pytest.mark.parametrize(
    "asked", [{"kind": "bar", "x": "query"}, {"kind": "winners"}, {"kind": "tradeoff", "hue": "query"}]
)
def test_long_names_fit_in_a_column(asked):
    queries = [
        "ls_lc_far",
        "mixed_hc",
        "A as a -> B as b where a.id == b.id within 10s $x$",
        "braking_chains",
    ]
    own = source({"query": queries, "placement": ["neighbor_exploration", "my_own_policy_with_a_long_name"]})
    assert faults(draw(charted(own, **asked), "acm")) == []


def test_winners_among_the_settings_of_a_policy():
    own = source({"placement": ["fermat"], "placement.bounded": [True, False]})
    figure = draw(charted(own, kind="winners", hue=["placement", "placement.bounded"]))
    assert "Fermat, bounded true" in [text for text, _ in drawn_texts(figure)]


def test_the_check_of_labels_can_fail():
    figure = draw(charted(source({"placement": ["heuristic"]})))
    for x in 0.5, 0.51, 0.99:
        figure.text(x, 0.5, "raw_name")
    assert {each.partition(":")[0] for each in faults(figure)} == {"raw", "clipped", "overlapping"}


def test_a_pdf_has_the_presets_width_and_embeds_truetype_wherever_it_is_saved():
    before = dict(mpl.rcParams)
    draw(charted(source({"placement": ["heuristic"]})), "ieee").savefig(pdf := BytesIO(), format="pdf")
    assert re.search(rb"/MediaBox \[ 0 0 252 ", pdf.getvalue())  # 3.5 in
    assert b"/FontFile2" in pdf.getvalue() and b"/Type3" not in pdf.getvalue()
    assert dict(mpl.rcParams) == before and before["pdf.fonttype"] == 3


def test_a_preset_that_is_too_narrow_is_refused():
    with pytest.raises(InputError, match="too narrow for 8 columns of panels; take acm-wide"):
        draw(charted(col=["scenario", "scenario.nodes", "buffer_s"], own=source(AXES)), "acm")


def test_a_logarithmic_axis_reaches_0_if_an_interval_or_a_mean_does():
    rows = [("", "a", 10, 0, 30), ("", "b", 1000, 900, float("inf")), ("", "c", 0, 0, 0)]
    data = pl.DataFrame(
        rows, {"measure": str, "x": str, "mean": float, "low": float, "high": float}, orient="row"
    )
    figure = draw(Chart("point", data, {"": Scale("Cost", log=True)}, ["x"]))
    (axes,) = figure.axes
    bottom, top = axes.get_ylim()
    assert axes.lines[0].get_ydata()[[0, 1, 3, 4]].tolist() == [0, 30, 900, top] and bottom < 0
    ten, hundred, thousand = axes.transData.transform([(0, 10), (0, 100), (0, 1000)])[:, 1]
    assert thousand - hundred == pytest.approx(hundred - ten)
    assert {"0", "≈", "Interval goes on"} <= {text for text, _ in drawn_texts(figure)}
    positive = draw(Chart("point", data.head(2).with_columns(low=5), {"": Scale("Cost")}, ["x"]))
    assert positive.axes[0].get_yscale() == "log"


def test_a_front_has_the_points_that_brute_force_finds_unbeaten():
    rows = [tuple(row) for row in np.random.default_rng(1).integers(0, 6, (80, 4)).tolist()]
    front = on_front(pl.col("x"), pl.col("y"), pl.col("plays") > 0, ["panel"])
    found = pl.DataFrame(rows, ["x", "y", "plays", "panel"], orient="row").select(front).to_series()
    assert found.to_list() == [
        plays > 0
        and not any(a <= x and b <= y and (a, b) != (x, y) and c and d == panel for a, b, c, d in rows)
        for x, y, plays, panel in rows
    ]


def test_a_bin_without_neighbours_keeps_its_interval():
    values = {"t": [1, 2, 3], "mean": [None, 5, None], "low": [None, 4, None], "high": [None, 7, None]}
    data = pl.DataFrame(values).with_columns(measure=pl.lit(""))
    (axes,) = draw(Chart("band", data, {"": Scale("Delay")}, ["t"], x_scale=Scale("Time"))).axes
    assert axes.lines[0].get_xydata()[:2].tolist() == [[2, 4], [2, 7]]
