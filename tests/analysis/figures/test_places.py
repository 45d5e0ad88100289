"""What sweeps of proximity events and of mobile queries give."""

import json

import polars as pl
import pytest

from dcep.analysis.drawing.gallery import Gallery
from dcep.analysis.spec import Study
from dcep.errors import InputError
from dcep.study.plan import plan_study
from tests.analysis.studies import analysed
from tests.archives import findings

pytestmark = pytest.mark.slow


@pytest.fixture
def figures(monkeypatch):
    """Their data by name. Saving them takes seconds."""
    drawn = {}
    monkeypatch.setattr(Gallery, "add", lambda self, name, chart, *_: drawn.update({name: chart.table}))
    return drawn


def test_a_sweep_of_radius_and_gossip(tmp_path, figures):
    overrides = [
        "scenario=layout_e",
        "network=ideal",
        "proximity.duration_s=2",
        "proximity.timed=true",
        "seed=1,2",
    ]
    claim = {
        "claim": "Takes time",
        "sweep": "sweep",
        "metric": "raise_us",
        "statistic": "mean",
        "published": 1,
    }
    swept = ["proximity.radius_m", "proximity.gossip_probability"]
    overrides += [f"{swept[0]}=200,400", f"{swept[1]}=0,1"]
    analysed(tmp_path, {"title": "Radii", "overrides": overrides, "claims": [claim | {"over": swept}]})
    assert set(figures) == {"scenes", "overhead_by_proximity_radius_m", "dissemination_by_proximity_radius_m"}
    costs = figures["dissemination_by_proximity_radius_m"].filter(measure="Messages per event")
    # The grid has 12 nodes within 200 m, and 32 within 400 m.
    assert sorted(costs.select(*swept, "mean").rows()) == [
        (200, 0, 1),
        (200, 1, 1),
        (400, 0, 13),
        (400, 1, 33),
    ]
    assert figures["scenes"]["role"].value_counts(sort=True)["count"].to_list() == [88, 32, 1]
    measured = pl.read_csv(tmp_path / "claims.csv")["measured"].item()
    assert measured == pytest.approx(pl.read_csv(tmp_path / "timings.csv")["raise_us"].mean())
    runs = pl.read_parquet(tmp_path / "runs.parquet")
    assert runs.select("query", "placement", "proximity").row(0) == (None, None, "warning")
    assert "placement" not in json.loads(runs["config"][0])
    assert findings(tmp_path, "failed", run_ids=[runs["run_id"][-1]]) == {}


def test_a_sweep_of_the_ranges_size(tmp_path, figures):
    short = ["network=ideal", "workload.duration_s=40", "mobile_query.start_s=10", "mobile_query.consumers=2"]
    analysed(
        tmp_path,
        {
            "title": "Ranges",
            "overrides": ["mobile_query=reactive,proactive", *short, "mobile_query.range_m=150,300"],
        },
    )
    recall = figures["answers_by_mobile_query_range_m"].filter(measure="Recall", mobile_query="reactive")
    assert recall["mean"].to_list() == [1, 1] and "delay_by_mobile_query_range_m" not in figures
    roles = dict(figures["scenes"]["role"].value_counts().rows())
    assert (roles["Broker"], roles["Consumer"]) == (3, 2)
    page = (tmp_path / "report.html").read_text()
    assert "Time to first result" in page and "placement was unfinished" not in page


def test_a_sweep_has_one_sort_of_run():
    with pytest.raises(InputError, match="one sweep cannot mix runs of"):
        plan_study(Study(title="Mixed", overrides=["scenario=layout_a,lm_hd_chain"]))


def test_a_key_of_a_group_that_was_not_chosen_says_what_to_choose():
    with pytest.raises(InputError, match="first choose an option, as in proximity=warning"):
        plan_study(Study(title="Lost", overrides=["proximity.radius_m=100,200"]))
