"""A benchmark from its runs to its report, on the static chain, where overhead can be counted by hand."""

import json

import polars as pl
import pytest

from dcep.analysis.spec import Study
from dcep.core.settings import validated
from dcep.errors import InputError
from dcep.study import definition
from dcep.study.plan import plan_study
from tests.analysis.studies import analysed

pytestmark = pytest.mark.slow

STUDY = {
    "title": "Who wins",
    "overhead": "event_messages",
    "reference": "centralized",
    "overrides": ["scenario=lm_hd_chain", "network=ideal", "log.level=metrics"],
    "sweeps": {
        "chain": {
            "title": "<b>Chain",
            "overrides": ["placement=heuristic,centralized", "query=ls_lc,hs_lc", "buffer_s=0,1", "seed=1,2"],
        }
    },
    "benchmark": {"sweeps": ["chain"], "by": "buffer_s", "measures": ["placement_s"]},
}
APART = ["scenario=lm_hd_rwp", "scenario.range_m=1"]


def read(folder, name):
    return pl.read_csv(folder / "figures" / f"{name}.csv")


def test_its_figures_and_tables_replace_the_usual_ones(tmp_path, dcep):
    analysed(tmp_path, STUDY, rendered=True)
    drawn = sorted(path.stem for path in (tmp_path / "figures").glob("*.pdf"))
    assert drawn == ["leaderboard_chain", "tradeoff_chain", "winners"]
    # The heuristic's events take 10 hops for 30 with ls_lc, and 20 for 500 with hs_lc.
    ratio = read(tmp_path, "leaderboard_chain").filter(measure="overhead_ratio", buffer_s=0)
    assert ratio.select("placement", "rank", "mean").row(0) == (
        "heuristic",
        1,
        pytest.approx((1 / 75) ** 0.5),
    )
    assert read(tmp_path, "winners").select("winners", "outcome").rows() == [("heuristic", "significant")] * 4
    for each in json.loads((tmp_path / "figures" / "captions.json").read_text()):
        assert dcep("plot", tmp_path, *each["options"], "--out", tmp_path / "again.svg")[0]
        assert pl.read_csv(tmp_path / "again.csv").equals(read(tmp_path, each["name"]))
        (tmp_path / "again.csv").unlink()
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.count("<th>Placement time (s)</th>") == page.count("<th>Overhead ratio</th>") == 2
    assert page.count("<table>") == 5 and ">0.115\n[0.115, 0.115]<" in page
    assert "8 comparisons" in page and "<b>Chain" not in page and "&lt;b&gt;Chain" in page


def test_the_winners_of_several_sweeps_stand_side_by_side(tmp_path):
    sweeps = {
        "sizes": {"overrides": ["placement=heuristic,centralized", "query=ls_lc,hs_lc"]},
        "tied": {
            "overrides": ["placement=heuristic,centralized", "query=ls_lc,hs_lc", "zip=[placement,query]"]
        },
    }
    analysed(tmp_path, STUDY | {"sweeps": sweeps, "benchmark": {"sweeps": list(sweeps)}})
    tiles = read(tmp_path, "winners").select("sweep", "query", "outcome").rows()
    assert tiles == [
        ("sizes", "ls_lc", "untested"),
        ("sizes", "hs_lc", "untested"),
        ("tied", None, "untested"),
    ]


@pytest.mark.parametrize(
    ("overrides", "outcome", "said"),
    [
        (["placement=heuristic", "seed=1,2"], "unopposed", "nothing is compared"),
        (["placement=heuristic,topology_tree"], "untested", "too few seeds"),
        (["placement=heuristic,centralized", *APART, "seed=1,2"], "nobody", "No win is tested"),
    ],
)
def test_a_narrowed_benchmark_says_what_it_cannot_show(tmp_path, overrides, outcome, said):
    analysed(
        tmp_path,
        STUDY
        | {"sweeps": {"chain": {"overrides": overrides}}, "benchmark": {"sweeps": ["chain"]}}
        | {"reference": None},
    )
    assert read(tmp_path, "winners")["outcome"].item() == outcome
    assert said in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sweeps": ["chian"]}, "there is no sweep 'chian'"),
        ({"sweeps": ["chain", "chain"]}, "lists a sweep twice"),
        ({"margin": 2}, "benchmark.margin: expected less than or equal to 1"),
        ({"by": "seed"}, "other than the placement and the seed"),
        ({"by": "bufer_s"}, "benchmark.by: no sweep sets 'bufer_s'"),
    ],
)
def test_a_faulty_section_is_refused(changes, message):
    with pytest.raises(InputError, match=message):
        plan_study(validated(Study, STUDY | {"benchmark": STUDY["benchmark"] | changes}))


def test_the_reference_may_be_left_out_by_overrides_but_not_misspelt():
    assert len(plan_study(validated(Study, STUDY), ["placement=heuristic"]).runs) == 8
    with pytest.raises(InputError, match="reference: no run has the placement 'central'"):
        plan_study(validated(Study, STUDY | {"reference": "central"}))


def test_an_unknown_measure_is_refused(monkeypatch):
    plain = STUDY | {"benchmark": {"sweeps": ["chain"], "measures": ["energy"]}}
    monkeypatch.setattr(definition, "_read", lambda path: plain)
    with pytest.raises(InputError, match="unknown metric 'energy'; did you mean energy_j"):
        definition.load_study(definition.Request("mine", "reconfiguration"))
