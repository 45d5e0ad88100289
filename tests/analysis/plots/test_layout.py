"""Where the keys go, and what is refused."""

import pytest

from dcep.analysis.plots.command import options
from dcep.analysis.plots.layout import resolve
from dcep.analysis.spec import Plot, Study
from dcep.core.settings import validated
from dcep.errors import InputError
from dcep.study.overrides import parse_override
from tests.analysis.plots.made_up import AXES, charted, source


def placed(own=None, **asked):
    plot = resolve(own or source(), Plot(y="overhead", **asked)).plot
    return plot.kind, plot.x, plot.hue, plot.row, plot.col


def test_only_the_measure_is_needed_and_every_key_gets_a_place():
    assert placed() == ("line", "scenario.nodes", ["placement"], ["buffer_s"], ["scenario"])
    assert placed(x="scenario", row="buffer_s")[3:] == (["buffer_s"], ["scenario.nodes"])
    assert placed(x="scenario", where={"buffer_s": "inf", "scenario.nodes": 15})[::3] == ("bar", [])
    assert placed(hue="scenario", over="buffer_s")[1:] == ("scenario.nodes", ["scenario"], [], ["placement"])


def test_a_key_is_averaged_only_if_asked_and_the_caption_says_so():
    apart, averaged = charted(), charted(over="scenario", where={"scenario.nodes": 15})
    assert apart.table.height == 16 and set(apart.table["seeds"]) == {3}
    assert averaged.table["mean"].to_list() == pytest.approx([8250, 4125] * 2)
    assert set(averaged.table["seeds"]) == {3}
    assert "Averaged over scenario" in averaged.caption and "Nodes: 15" in averaged.caption
    uneven = source(keep=lambda run: (run["scenario"], run["placement"]) != ("hm_ld_ruins", "heuristic"))
    assert "Not every point" in charted(uneven, over="scenario").caption


def test_a_setting_of_one_policy_goes_with_the_series():
    axes = {"placement": ["fermat", "heuristic"], "placement.bounded": [True, False, None]}
    own = source(
        axes, keep=lambda run: (run["placement"] == "fermat") == (run["placement.bounded"] is not None)
    )
    assert placed(own)[2:] == (list(axes), [], [])
    assert charted(own, against={"placement": "heuristic"}).table["mean"].to_list() == [2, 2]
    with pytest.raises(InputError, match=r"several values of placement\.bounded"):
        charted(own, against={"placement": "fermat"})


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"y": "overhead_byte"}, "did you mean overhead_bytes"),
        ({"x": "scenario.node"}, "did you mean scenario.nodes"),
        ({"where": {"scenario.nodes": [15, 20]}}, "no run has 20; there is 30, 15"),
        (
            {"x": "scenario.nodes", "row": "placement", "col": "scenario", "hue": "placement"},
            "buffer_s: is swept",
        ),
        ({"kind": "cdf", "x": "scenario"}, "has its own"),
        ({"kind": "traffic", "y": "delivery"}, "shows the parts of"),
        ({"kind": "winners", "where": {"placement": "heuristic"}, "hue": "placement"}, "several values"),
        ({"kind": "ratio", "where": {"placement": "centralized"}}, "all these runs are the baseline"),
        ({"sweep": "other"}, "expected one of sweep"),
    ],
)
def test_refusals(asked, message):
    with pytest.raises(InputError, match=message):
        charted(**asked)


def test_too_many_panels_are_refused_with_the_keys_to_fix():
    with pytest.raises(InputError, match=r"52 panels, and the limit is 48; fix some of .*query"):
        charted(source(AXES | {"query": list("abcdefghijklm")}, seeds=1))


def test_release_1s_words_mean_the_same():
    old = {"caption": "", "measures": {"duplicates": "ND"}, "logarithmic": ["duplicates"], "x": "query"}
    old |= {"columns": {"buffer_s": [0, float("inf")]}, "series": "network", "where": {"seed": 1}}
    study = validated(Study, {"title": "", "sweeps": {"one": {"figures": {"mine": old}}}})
    new = {"y": "duplicates", "labels": {"duplicates": "ND"}, "log": ["duplicates"], "x": "query"}
    new |= {"col": "buffer_s", "hue": "network", "where": {"seed": 1, "buffer_s": [0, "inf"]}}
    assert study.figures == Study.model_validate_json(study.model_dump_json()).figures == [Plot(**new)]


@pytest.mark.parametrize("key", ["query.text", "scenario.label"])
def test_a_command_gives_back_the_values_that_it_was_made_from(key):
    values = ['A -> B where x == "a,b"', "ends in \\", "true", "1e3", "$(ls) 'x'", "plain", 0.5, None, False]
    assert parse_override(options(Plot(y="delay", where={key: values[:-3]}))[-1]) == (key, values[:-3])
    assert parse_override(options(Plot(y="delay", where={"a": values[-3:]}))[-1]) == ("a", values[-3:])


def test_rows_and_columns_that_are_both_given_are_both_kept():
    chart = charted(x="scenario.nodes", row="buffer_s", col="scenario")
    assert (chart.row, chart.col, chart.data.height) == (["buffer_s"], ["scenario"], 16)
