"""Claims, figures and the report, on the static chain, where overhead can be counted by hand."""

import re

import polars as pl
import pytest

from dcep.analysis.claims import judge
from dcep.analysis.results import Results
from dcep.analysis.spec import Study
from dcep.core.settings import validated
from dcep.errors import InputError
from dcep.study.plan import plan_study
from tests.analysis.studies import analysed

pytestmark = pytest.mark.slow

COMPARISON = {
    "sweep": "grid",
    "metric": "event_messages",
    "of": {"placement": "heuristic"},
    "against": {"placement": "centralized"},
    "where": {"buffer_s": 0},
}
STUDY = {
    "title": "<script>alert(1)</script>",
    "overrides": ["scenario=lm_hd_chain", "network=ideal", "placement=centralized,heuristic", "seed=1,2"],
    "sweeps": {"grid": {"overrides": ["query=ls_lc,hs_lc", "buffer_s=0,inf"]}},
    "pins": ["workload.rounds=5", "transport=fixed_timer"],  # which acknowledges every message
    "variants": {"long": {"title": "Longer", "overrides": ["workload.rounds=10"]}},
    "claims": [
        {
            "claim": "=Saves",
            "statistic": "reduction",
            "direction": "above",
            "queries": {"hs_lc": 95, "ls_lc": 10},
        }
        | COMPARISON,
        {
            "claim": "Gains",
            "statistic": "difference",
            "direction": "above",
            "query": "hs_lc",
            "minus": {"query": "ls_lc"},
        }
        | COMPARISON,
    ],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return analysed(tmp_path_factory.mktemp("a [study] x=1"), STUDY, rendered=True)


def read(path):
    return pl.read_csv(path.read_bytes())


def test_claims(folder):
    # hs_lc: 100 readings go 1 + 4 hops; or 5 blocks go 3 hops to A's node, and 5 matches 1 hop on.
    # ls_lc: 10 readings go 1 + 2 hops; or 5 go 1 hop to A's node, and 5 matches 1 hop on.
    assert read(folder / "claims.csv").select("claim", pl.col("measured").round(2), "verdict").rows() == [
        ("'=Saves (hs_lc)", 96, "reproduced"),
        ("'=Saves (ls_lc)", 66.67, "direction_only"),
        ("Gains (hs_lc)", (20 - 500) - (10 - 30), "not_reproduced"),
    ]
    assert read(folder / "sensitivity.csv").filter(variant="long")["measured"][2] == -920


def test_a_few_usual_figures_are_drawn_with_their_data(folder):
    names = [f"{plot}_by_buffer_s" for plot in ("delay", "delivery", "overhead")]
    for suffix, magic in ("png", b"\x89PNG"), ("pdf", b"%PDF"), ("csv", b"meas"):
        files = sorted((folder / "figures").glob(f"*_by_[bq]*.{suffix}"))
        assert [(path.stem, path.read_bytes()[:4]) for path in files] == [(name, magic) for name in names]
    data = read(folder / "figures" / "overhead_by_buffer_s.csv").filter(measure="Overhead (messages)")
    assert data.height == 8 and set(data["seeds"]) == {
        2
    }  # neither another key nor the variant is averaged in
    # 500 hops of events and 5 of subscriptions, and as many of acknowledgements.
    assert data.filter(query="hs_lc", buffer_s=0, placement="centralized")["mean"].item() == 1010


def test_the_report_is_self_contained_and_opens_with_its_answer(folder):
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert re.findall('<h2 id="([a-z]+)', page)[:5] == ["best", "wrong", "verdicts", "figures", "explore"]
    page = page.partition("</main>")[0]
    assert "<script" not in page and "&lt;script&gt;" in page
    assert (
        page.count("<img")
        == page.count('src="data:image/png')
        == len(list((folder / "figures").glob("*.png")))
    )
    assert "oracle" in page


def test_a_claim_never_mixes_values_of_a_key_unless_it_says_so(folder):
    def judged(**changes):
        results = Results(folder)
        claim = {"claim": "Saves", "statistic": "difference", "direction": "below"} | COMPARISON | changes
        results.study = Study.model_validate_json(
            Study.model_validate(STUDY | {"claims": [claim]}).model_dump_json()
        )
        return judge(results).select("claim", "measured").rows()

    assert judged(where={"buffer_s": float("inf")}) == [
        ("Saves (query=ls_lc)", -20),
        ("Saves (query=hs_lc)", -480),
    ]
    assert judged(where={"buffer_s": "inf"}, over=["query"]) == [("Saves", -250)]


@pytest.mark.parametrize("where", [{"query": "hs_lx"}, {"bufer_s": 0}])
def test_a_claim_that_selects_no_run_is_refused(where):
    claim = (
        {"claim": "Saves", "statistic": "difference", "direction": "below"} | COMPARISON | {"where": where}
    )
    with pytest.raises(InputError, match="claims: 'Saves': no run of the sweep grid has"):
        plan_study(Study.model_validate(STUDY | {"claims": [claim]}))


def test_a_figure_of_a_key_that_no_run_has_is_refused():
    sweeps = {"grid": {"figures": {"mine": {"y": "delay", "col": "scenario.node"}}}}
    with pytest.raises(InputError, match=r"figures.mine: no run has the key 'scenario.node'"):
        plan_study(Study.model_validate(STUDY | {"sweeps": sweeps, "claims": []}))


def test_a_paper_need_not_have_published_every_measure(tmp_path):
    published = {
        "sweep": "sweep",
        "columns": ["placement", "query", "delivery_ratio"],
        "rows": [["heuristic", "ls_lc", 1]],
    }
    overrides = ["scenario=lm_hd_chain", "network=ideal", "query=ls_lc,hs_lc"]
    analysed(tmp_path, {"title": "Partial", "overrides": overrides, "published": published})
    drawn = read(tmp_path / "figures" / "published_against_measured.csv")
    assert drawn.select("measure", "published").rows() == [("Delivery ratio", 1), ("Delivery ratio", None)]


FIGURE = {"caption": "", "measures": {"overhead_bytes": "Bytes"}, "x": "query", "columns": {"seed": [1]}}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"published": {"sweep": "sweep", "columns": ["a", "b"], "rows": [[1]]}},
            "published: row 1 has 1 values",
        ),
        ({"published": {"sweep": "sweep", "columns": ["a", "a"], "rows": []}}, "published: .* twice"),
        (
            {"sweeps": {name: {"figures": {"same": FIGURE}} for name in "ab"}},
            "two sweeps have a figure 'same'",
        ),
    ],
)
def test_what_could_not_be_drawn_is_refused_before_any_run(changes, message):
    with pytest.raises(InputError, match=message):
        validated(Study, {"title": "Faulty"} | changes)
