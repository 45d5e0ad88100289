"""What the report of an odd sweep says and holds."""

import pytest

from dcep.analysis.explorer import views
from dcep.analysis.explorer.points import explorable
from dcep.analysis.results import Results
from tests.analysis.studies import analysed

pytestmark = pytest.mark.slow


def report(folder, *overrides):
    analysed(folder, {"title": "Odd", "overrides": ["workload.rounds=2", *overrides]})
    return (folder / "report.html").read_text(encoding="utf-8")


def test_without_events_it_says_why_no_policy_is_ranked(tmp_path):
    page = report(
        tmp_path, "network=ideal", "query.text=A -> A within 1ms", "placement=centralized,heuristic"
    )
    assert "No event was expected in any run, so no policy is ranked." in page


def test_it_names_the_policies_that_were_not_deployed(tmp_path):
    page = report(tmp_path, "scenario=lm_ld", "network=ideal", "query=ls_lc", "placement=centralized,mopa")
    assert "1 left an operator undeployed: 1 of MOPA." in page


def test_curves_are_left_out_past_their_limits(tmp_path, monkeypatch):
    def kinds():
        (sweep,) = explorable(Results(tmp_path), lambda log: [])["sweeps"]
        return {kind for measure in sweep["measures"] for kind in measure["views"]}

    report(tmp_path, "network=ideal")
    assert kinds() == {"line", "cdf", "time"}
    for limit in "MAX_CURVE_ROWS", "MAX_LOG_ROWS":
        monkeypatch.setattr(views, limit, 1)
        assert kinds() == {"line"}
        monkeypatch.undo()
