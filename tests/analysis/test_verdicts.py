"""The rule, and that a wrong system fails each kind of claim."""

from functools import partial

import numpy as np
import polars as pl
import pytest

import dcep as package
from dcep.analysis.claims import cases, hypothesis, judge
from dcep.analysis.experiments import scalability
from dcep.analysis.experiments.spec import TimingClaim
from dcep.analysis.results import Results
from dcep.analysis.samples import domain_in
from dcep.analysis.spec import Study
from dcep.analysis.statistics import Estimate
from dcep.analysis.verdicts import VERDICTS, Statement, holm, tally, verdict
from dcep.core.settings import validated
from dcep.errors import InputError
from dcep.locations import ROOT
from dcep.study.plan import plan_study
from tests.analysis.studies import analysed, archived
from tests.support import metrics, tables

REFERENCE = ROOT / "results" / "reference"
REDUCTION = Statement(48, 10, direction="above")
RANGE = Statement(direction="above", neutral=1, accepted=(3, 20))
UP_TO = Statement(8, direction="above", neutral=1, accepted=(1, 8))


@pytest.mark.parametrize(
    ("statement", "estimate", "expected"),
    [
        (REDUCTION, (45, 38, 58), "reproduced"),
        (REDUCTION, (48, 30, 55), "inconclusive"),
        (REDUCTION, (48, None, None), "inconclusive"),
        (REDUCTION, (30, 20, 39), "inconclusive"),
        (REDUCTION, (20, 1, 35), "direction_only"),
        (REDUCTION, (90, 85, 95), "direction_only"),
        (REDUCTION, (5, -3, 12), "not_reproduced"),
        (REDUCTION, (-9, -15, -2), "not_reproduced"),
        (Statement(direction="below"), (-2, -3, -1), "reproduced"),
        (Statement(direction="below"), (-2, -5, 1), "inconclusive"),
        (Statement(direction="below"), (0, 0, 0), "not_reproduced"),
        (Statement(direction="not_below"), (0, 0, 0), "reproduced"),
        (Statement(direction="not_below"), (-1, -2, 0), "inconclusive"),
        (Statement(direction="above", neutral=1), (0.8, 0.7, 0.9), "not_reproduced"),
        (Statement(0.1, 0.1), (0.1, 0, 0.2), "reproduced"),
        (Statement(0, 0.1), (0.3, 0, 0.64), "inconclusive"),  # an end at the bound refutes nothing
        (Statement(0.1, 0.1), (0.7, 0.6, 0.8), "not_reproduced"),
        (Statement(1, 2, as_factor=True), (0.6, 0.5, 0.7), "reproduced"),
        (Statement(1, 2, as_factor=True), (0.5, 0.4, 0.6), "inconclusive"),
        (Statement(1, 2, as_factor=True), (0.4, 0.3, 0.49), "not_reproduced"),
        (RANGE, (4, 0.5, 30), "inconclusive"),
        (RANGE, (2, 1.5, 2.9), "direction_only"),
        (UP_TO, (2, 1.5, 4), "reproduced"),
        (UP_TO, (2, 1, 4), "inconclusive"),
        (UP_TO, (1, 1, 1), "not_reproduced"),
    ],
)
def test_the_whole_interval_decides(statement, estimate, expected):
    assert verdict(statement, Estimate(*estimate, 10)) == expected


def test_holm_is_the_textbooks():
    def outcome(p, family):
        return "reproduced" if p <= 0.05 / family else "inconclusive"

    # In order, these meet 0.05 / 5, 0.05 / 4, and then not 0.05 / 3, after which even 0.02 < 0.05 / 2 fails.
    survivals = holm([partial(outcome, p) for p in (0.02, 0.012, 0.3, 0.009, 0.018)])
    assert survivals == [False, True, None, True, False]


def test_a_claim_counts_once_for_all_networks_and_an_untestable_one_never():
    rows = [("a", "reproduced"), ("a", "inconclusive"), ("b", "reproduced"), ("b", "reproduced")]
    claims = [{"claim": str(n), "counted_as": own, "verdict": said} for n, (own, said) in enumerate(rows)]
    claims += [{"claim": "c", "verdict": "not_reproduced"}, {"claim": "d", "verdict": "untestable"}]
    assert list(tally(claims).values()) == [1, 0, 1, 1]


# On the chain A is one hop from the sink, and C four. The wrong system is cut between them for good.
CHAIN = ["scenario=lm_hd_chain", "scenario.drain_s=5", "workload.rounds=2", "buffer_s=0", "seed=1,2"]
SYSTEMS = {
    "title": "Right and wrong",
    "overrides": [*CHAIN, "network=ideal,wired", "query=ls_lc,hs_lc", "placement=centralized"],
    "variants": {"wrong": {"title": "Cut", "overrides": ["faults.scripted=[{kind:crash,node:3,at_s:0}]"]}},
    "published": {
        "sweep": "sweep",
        "columns": ["query", "delivery_ratio"],
        "rows": [["hs_lc", 0.95], ["ls_lc", None]],
    },
}
MEAN = {"metric": "delivery_ratio", "statistic": "mean"}
PAIR = {"metric": "delivery_ratio", "of": {"query": "hs_lc"}, "against": {"query": "ls_lc"}}
FALLIBLE = {
    "value": MEAN | {"query": "hs_lc", "published": 1},
    "range": MEAN | {"query": "hs_lc", "published": 1, "accepted": [0.98, 1]},
    "table": MEAN | {"published": "table"},
    "each": MEAN | {"each": ["query"], "published": 1, "tolerance": 0.6},
    "not below": PAIR | {"statistic": "difference", "direction": "not_below"},
    "difference": PAIR | {"statistic": "difference", "published": 0},
    "ratio": PAIR | {"statistic": "ratio", "published": 1},
    "reduction": PAIR | {"statistic": "reduction", "published": 0},
}
OTHERS = {
    "pooled": MEAN | {"over": ["query"], "published": 1, "tolerance": 0.6},
    "declared": MEAN | {"query": "ls_lc", "published": 1, "untestable": "A alone satisfies it"},
    "wide": PAIR | {"statistic": "difference", "published": 0, "tolerance": 1},
    "boundless": MEAN | {"query": "hs_lc", "published": 0.5, "tolerance": 0.5},
}


@pytest.fixture(scope="module")
def systems(tmp_path_factory):
    claims = [{"claim": name, "sweep": "sweep"} | claim for name, claim in (FALLIBLE | OTHERS).items()]
    results = Results(archived(tmp_path_factory.mktemp("systems"), SYSTEMS | {"claims": claims}))
    return judge(results), judge(results, "wrong")


def verdicts(claims, name):
    return claims.filter(pl.col("claim").str.starts_with(f"{name} ("))["verdict"].to_list()


@pytest.mark.parametrize("name", FALLIBLE)
@pytest.mark.slow
def test_a_right_system_passes_and_a_wrong_one_fails(systems, name):
    assert [verdicts(own, name) for own in systems] == [["reproduced"] * 2, ["not_reproduced"] * 2]


def test_a_mean_hides_the_cell_that_each_names(systems):
    right, wrong = systems
    assert verdicts(wrong, "pooled") == ["reproduced"] * 2
    assert wrong.filter(counted_as="each").select("cell", "measured").unique().rows() == [("query=hs_lc", 0)]
    assert (
        verdicts(wrong, "declared")
        == verdicts(wrong, "boundless")
        == verdicts(wrong, "wide")
        == ["untestable"] * 2
    )
    assert tally(right.to_dicts()) == dict.fromkeys(VERDICTS, 0) | {"reproduced": len(FALLIBLE) + 1}


@pytest.mark.slow
def test_a_cell_whose_runs_failed_leaves_the_claim_open(tmp_path):
    claims = [{"claim": "Same", "sweep": "sweep"} | FALLIBLE[name] for name in ("each", "value")]
    study = {
        "title": "Failing",
        "overrides": [*CHAIN, "network=ideal", "query=ls_lc,hs_lc"],
        "claims": claims,
    }
    study["claims"][1] |= {"query": None, "where": {"query": "hs_lc"}}
    folder = analysed(tmp_path, study, lambda point: point["query"] == "ls_lc")
    found = package.read(folder, "claims").collect()
    assert found.select("verdict", "cell").rows() == [("inconclusive", "query=ls_lc"), ("reproduced", None)]
    assert sum(tally(found.to_dicts()).values()) == 2


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        (PAIR | {"statistic": "ratio", "published": "table"}, "needs the statistic `mean`"),
        (MEAN | {"published": 1, "each": ["qery"]}, "each: the sweep sweep does not vary 'qery'"),
        (MEAN | {"published": 1, "each": ["query"], "over": ["query"]}, "in both"),
    ],
)
def test_a_claim_that_would_be_misjudged_is_refused(claim, message):
    with pytest.raises(InputError, match=message):
        plan_study(validated(Study, SYSTEMS | {"claims": [{"claim": "Bad", "sweep": "sweep"} | claim]}))


@pytest.mark.parametrize(
    "study", [path.parent for path in sorted(REFERENCE.glob("*/sensitivity.csv"))], ids=lambda path: path.name
)
@pytest.mark.slow
def test_each_claim_of_the_papers_fails_on_a_system_that_is_wrong_enough(study):
    results, random = Results(study), np.random.default_rng(1)

    def system(runs, claim, size):
        values = min(size, 0.98 * domain_in([runs], claim.metric).upper) * random.uniform(
            0.99, 1, runs.height
        )
        return runs.with_columns(pl.Series(claim.metric, values))

    def fails(claim, case):
        # Five seeds at opposite bounds are no more than a sign test, so there are milder systems too.
        for low, high in (1e-6, 1e6), (1e6, 1e-6), (0.1, 0.7), (0.7, 0.1), (3.5, 1):
            sizes = low, high, high, low
            cells = {
                label: [system(runs, claim, size) for runs, size in zip(groups, sizes, strict=False)]
                for label, groups in case.cells.items()
            }
            yield hypothesis(claim, case._replace(cells=cells)).verdict(1) == "not_reproduced"

    cases_ = [(claim, case) for claim in results.study.claims for case in cases(results, claim, "baseline")]
    assert [case.text for claim, case in cases_ if not any(fails(claim, case))] == []


def test_no_verdict_of_the_thesis_rests_on_source_a_alone():
    others = "[" + ",".join(f"{{kind:crash,node:{node},at_s:0}}" for node in range(2, 20)) + "]"
    for query in "ls_lc", "ls_hc":
        alone = tables(*CHAIN[:-1], "network=ideal", f"query={query}", f"faults.scripted={others}")
        assert metrics(alone)["delivery_ratio"] == 1
    claims = package.read(REFERENCE / "distributed_placement", "claims").collect()
    on_a = claims.filter(pl.col("claim").str.contains(r"\(ls_[lh]c[,)]"), metric="delivery_ratio")
    assert on_a.height == 11 and set(on_a["verdict"]) == {"untestable"}
    cells = claims.filter(pl.col("section").str.starts_with("Tables"))
    assert sorted(cells["metric"].value_counts()["count"]) == [17, 18, 18]  # one has no delay


@pytest.mark.parametrize(
    ("claim", "wrong"),
    [
        ({"quantity": "exponent", "published": 1, "tolerance": 0.1}, lambda n: n * n),
        ({"quantity": "added_percent", "published": 20, "direction": "above"}, lambda n: 0.5 * n),
        ({"quantity": "cpu_s", "against": "plain", "direction": "above"}, lambda n: 0.5 * n),
    ],
)
def test_claims_on_time_can_fail(claim, wrong):
    random = np.random.default_rng(1)

    def timings(seconds):
        rows = [(n, r, seconds(n) * random.uniform(1, 1.01), n) for n in (10, 20, 40) for r in range(5)]
        return pl.DataFrame(rows, ["size", "repeat", "cep", "plain"], orient="row")

    timed = TimingClaim(claim="Time", sweep="own", **claim)
    found = [
        scalability.hypothesis(timed, {"own": timings(seconds), "plain": timings(float)}).verdict(1)
        for seconds in (lambda n: 1.2 * n, wrong)
    ]
    assert found == ["reproduced", "not_reproduced"]
