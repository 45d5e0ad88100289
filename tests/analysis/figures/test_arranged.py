"""A study with figures of its own, in release 1's words, across partitions."""

import polars as pl
import pytest

from dcep.study.definition import Request, load_study
from dcep.study.plan import plan_study
from tests.analysis.studies import analysed

pytestmark = pytest.mark.slow

FIGURE = {
    "caption": "Mine",
    "measures": {"true_positives": "NTP", "middleware_bytes": "OV"},
    "logarithmic": ["middleware_bytes"],
    "x": "query",
    "columns": {"network": ["olsr", "epidemic"]},
}
STUDY = {
    "title": "Ferries",
    "overrides": ["scenario=hm_ld_ruins", "scenario.drain_s=400", "query=ls_lc_far", "seed=1,2"],
    "sweeps": {
        "grid": {
            "overrides": ["placement=centralized,remote_areas", "network=olsr,epidemic"],
            "figures": {"means": FIGURE, "ratios": FIGURE | {"against": {"placement": "centralized"}}},
        }
    },
    "claims": [
        {
            "claim": "Replicas cost",
            "sweep": "grid",
            "metric": "middleware_bytes",
            "statistic": "ratio",
            "direction": "above",
            "accepted": [1.1, 20],
            "where": {"network": "epidemic"},
            "of": {"placement": "remote_areas"},
            "against": {"placement": "centralized"},
        }
    ],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return analysed(tmp_path_factory.mktemp("ferries"), STUDY, rendered=True)


def test_its_figures_replace_the_usual_ones(folder):
    drawn = sorted(path.stem for path in (folder / "figures").glob("*.png"))
    assert drawn == ["losses_by_cause", "means", "ratios"]
    means, ratios = (pl.read_csv(folder / "figures" / f"{name}.csv") for name in ("means", "ratios"))
    assert means.filter(measure="NTP")["mean"].to_list() == [0, 0, 30, 30]
    centralized, remote_areas = means.filter(measure="OV", network="epidemic")["mean"]
    expected = [pytest.approx(remote_areas / centralized)]
    assert ratios.filter(measure="OV", network="epidemic")["mean"].to_list() == expected


def test_the_report_says_why_nothing_was_delivered_and_what_became_of_copies(folder):
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert "In 4 of the runs that delivered nothing, the network never had a whole path" in page
    assert "still_held" in page and "1.1 to 20 ×" in page


def test_the_reconfiguration_study_has_the_papers_runs():
    study = load_study(Request("reconfiguration", "reconfiguration")).model_copy(update={"variants": {}})
    plan = plan_study(study)
    assert sum(sweep == "paper" for _, sweep, _ in plan.members) == 1440
    assert plan.swept == {
        "paper": ["scenario", "placement", "query", "buffer_s"],
        "changing": ["placement", "network", "query"],
    }
