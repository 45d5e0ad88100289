"""Means that rest on little say so: batteries that outlast their runs, and delays of few events."""

import json
import math

import polars as pl
import pytest

import dcep as package
from dcep.analysis.samples import covariates
from dcep.archive import pack as packing
from dcep.archive.pack import pack
from dcep.archive.reader import Archive
from dcep.archive.schema import RUN_TABLES
from tests.analysis.studies import analysed, archived

pytestmark = pytest.mark.slow

LIFETIME = "network_lifetime_s"
IDLE = ["resources.sending_w=0", "resources.receiving_w=0", "resources.idle_w=1"]
BRIEF = ["network=ideal", "query=ls_lc", "workload.rounds=2", "scenario.drain_s=6"]  # 100 s
LASTS = {"claim": "Lasts", "sweep": "sweep", "metric": LIFETIME, "statistic": "mean", "published": 100}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The sink idles at 1 W, so its battery lasts as many seconds as it has joules."""
    batteries = "resources.batteries={0:95},{0:97},{0:500},{}"
    study = {
        "title": "Batteries",
        "overrides": ["scenario=lm_hd_chain", *BRIEF, *IDLE, batteries, "seed=1,2"],
        "claims": [LASTS, LASTS | {"claim": "Pooled", "over": ["resources.batteries"]}],
    }
    return analysed(tmp_path_factory.mktemp("batteries"), study)


def test_a_battery_that_outlasts_its_run_is_censored_and_none_at_all_is_null(folder, tmp_path):
    pack(Archive(folder), tmp_path / "summary", logs=False)
    for source in folder, tmp_path / "summary":
        means = package.summarise(source, [LIFETIME])
        assert means["mean"].round(1).to_list() == [95, 97, 100, None]
        assert means["high"].to_list()[2:] == [math.inf, None]
    assert package.summarise(folder, [LIFETIME], wide=True)[LIFETIME][2].startswith("≥ 100 [")


def test_a_summary_without_the_runs_lengths_gives_no_lifetime_that_needs_them(
    folder, tmp_path, monkeypatch, dcep
):
    monkeypatch.setattr(packing, "_LOG", RUN_TABLES)  # as release 1 packed
    pack(Archive(folder), tmp_path / "summary", logs=False)
    assert package.summarise(tmp_path / "summary", [LIFETIME])["mean"].round(1).to_list() == [
        95,
        97,
        None,
        None,
    ]
    assert "lacks the runs' lengths" in dcep("table", tmp_path / "summary")[2]


def test_a_mean_lifetime_keeps_its_censored_runs(folder):
    claims = package.read(folder, "claims").collect()
    assert claims["verdict"].to_list() == ["reproduced", "reproduced", *["inconclusive"] * 3]
    assert claims.select("measured", "high").row(-1) == (
        pytest.approx((95 + 97 + 100) / 3, abs=0.1),
        math.inf,
    )
    assert "An interval with an arrow has no end" in package.plot(folder, "network_lifetime_s").caption


def test_comparing_with_a_censored_side(folder, dcep):
    words = "compare", folder, "--across", "resources.batteries.0=95,500", "--metric", LIFETIME
    (result,) = json.loads(dcep(*words, "--json")[1], parse_constant=pytest.fail)["results"]
    assert (round(result["low"]), result["high"], result["seeds"]) == (5, None, 2)
    assert "100 or more" in dcep(*words)[1]


def test_a_delay_of_few_events_shows_how_few(folder):
    means = package.summarise(folder, ["delay_mean_s", "delivery_ratio"]).tail(5)
    assert means.select("events", "expected").rows()[:2] == [(4, 4), (None, None)]
    assert package.summarise(folder, ["delay_mean_s"], wide=True)["delay_mean_s"][-1].endswith(
        "(4 of 4 events)"
    )
    assert pl.read_csv(folder / "figures" / "delay_by_resources_batteries.csv")["events"][-1] == 4
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert "(4 of 4 events)" in page and "A hollow delay rests on" in page


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("network=wired", True),
        ("network=olsr", False),
        ("scenario=lm_hd_rwp", False),
        ("faults.crash_every_s=1e6", False),
        ("placement=random", False),
        ("workload=poisson", False),
        ("query=hs_hc", True),
        ('query.text="A as a -> B as b where a.value < b.value"', False),
        ('query.text="A[2 * value > 61]"', False),
    ],
)
def test_only_a_run_without_chance_is_deterministic(tmp_path, change, expected):
    overrides = ["scenario=lm_hd_chain", "network=ideal", "query=ls_lc", change]
    archive = Archive(archived(tmp_path, {"title": "One", "overrides": overrides}))
    assert covariates(archive)["deterministic"].item() is expected
