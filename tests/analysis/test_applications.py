"""A run with several applications gives each its own metrics and its own causes."""

import json
from functools import cache

import polars as pl
import pytest

from dcep.analysis.applications import TITLES
from dcep.analysis.comparison import _common_delays
from dcep.analysis.explanation.misses import explain
from dcep.analysis.measures import OF_PROXIMITIES, OF_RANGES, SHARED, TRAFFIC
from dcep.archive.reader import Archive
from dcep.study.single import run_once
from tests.analysis.explanation.logs import faults, log_of, metrics_of
from tests.analysis.studies import analysed
from tests.support import metrics, tables

pytestmark = pytest.mark.slow

WORLD = (
    *("scenario=road_grid", "network=ideal", "scenario.subscription_s=5"),
    "faults.scripted=[{kind:crash,node:20,at_s:4,for_s:9},{kind:crash,node:0,at_s:18,for_s:1}]",
)
QUERIES = (
    *("workload=roadside", "workload.duration_s=40", "buffer_s=inf", "middleware.marker_interval_s=2"),
    "placement=centralized",
)
RANGES = (
    *("mobile_query=reactive", "mobile_query.start_s=20", "mobile_query.consumers=2"),
    "mobile_query.history=brokers",
)
PROXIMITY = "proximity=warning", "proximity.duration_s=40", "proximity.jitter_s=0"
# Both queries read A, and the continuous one's readings have positions too.
ALONE = {
    "continuous": (*QUERIES, "query.text=A[x > -1] | T[x > -1]"),
    "ranges": (*QUERIES, *RANGES, "query.text=A[value > 50]"),
    "proximity": PROXIMITY,
}
ALL = *ALONE["continuous"], *RANGES, *PROXIMITY, "continuous=true", "mobile_query.text=A[value > 50]"


@cache
def run(*overrides):
    return tables(*WORLD, *overrides)


def without(row, *names):
    return {name: value for name, value in row.items() if name not in names}


@pytest.mark.parametrize("name", ALONE)
def test_each_has_the_metrics_that_it_has_alone(name):
    own, alone = metrics_of(run(*ALL), name), metrics(run(*ALONE[name]))
    assert without(own, *SHARED) == without(alone, *SHARED)
    assert 0 < own["true_positives"] < own["expected"] and all(own[each] is None for each in SHARED)


@pytest.mark.parametrize("name", ALONE)
def test_each_has_the_causes_that_it_has_alone(name):
    own, alone = (explain(log_of(run(*each), *WORLD, *each))[name] for each in (ALL, ALONE[name]))
    columns = "due_ns", "cause", "root_cause", "time_ns", "node"
    assert own.missed.select(columns).equals(alone.missed.select(columns))
    assert not faults(metrics_of(run(*ALL), name), own)


def test_the_runs_row_has_all_traffic_and_no_pooled_outcome():
    whole, own = metrics(run(*ALL)), {name: metrics_of(run(*ALL), name) for name in ALONE}
    for column in *TRAFFIC, "readings":
        assert whole[column] == sum(each[column] for each in own.values())
    owners = dict.fromkeys(OF_RANGES, "ranges") | dict.fromkeys(OF_PROXIMITIES, "proximity")
    for column, value in without(whole, *TRAFFIC, *SHARED, "readings").items():
        assert value == own[owners.get(column, "continuous")][column], column


def test_a_consumer_without_any_range_is_no_continuous_query(monkeypatch):
    monkeypatch.setattr("dcep.apps.ranges.consumer.Consumer.follow", lambda *_: None)  # as if it were absent
    mixed = run(*ALL, "mobile_query.consumers=[30]")
    assert mixed["ranges"].is_empty() and metrics_of(mixed, "ranges")["deployed"] == 0
    assert (metrics(mixed)["deployed"], metrics(mixed)["placed_in_time"]) == (1, True)


def test_totals_of_hops_give_the_same_costs_or_none():
    at_sources = *ALL, "mobile_query.history=sources"
    for name in ALONE:
        assert metrics_of(run(*at_sources, "log.level=metrics"), name) == metrics_of(run(*at_sources), name)
    totalled = metrics(run(*ALL, "log.level=metrics"))
    assert totalled == metrics(run(*ALL)) | {"cost_per_event": None, "relays_per_consumer": None}


def test_the_commands_show_each_application(dcep, tmp_path):
    own = {name: metrics_of(run(*ALL), name) for name in ALONE}
    done, out, err = dcep("run", *WORLD, *ALL, "--out", tmp_path)
    assert done and "--application" in err
    assert ["expected", *(str(each["expected"]) for each in own.values()), "–"] in map(
        str.split, out.splitlines()
    )
    missed = pl.DataFrame(
        json.loads(dcep("explain", tmp_path, "--json")[1])["missed"], infer_schema_length=None
    )
    text = dcep("explain", tmp_path)[1]
    for name, each in own.items():
        assert missed.filter(application=name).height == each["expected"] - each["true_positives"]
        assert f"{TITLES[name]} ==\n{each['true_positives']:,} of {each['expected']:,}" in text
        table = dcep("table", tmp_path, "--application", name, "--metric", "expected", "--format", "csv")[1]
        assert pl.read_csv(table.encode())["mean"].item() == each["expected"]
    assert "there is no 'range'" in dcep("table", tmp_path, "--application", "range")[2]
    assert dcep("verify", tmp_path)[0] and dcep("view", tmp_path, "--out", tmp_path / "view.html")[0]


def test_a_report_has_each_applications_losses_and_figures(tmp_path):
    folder = analysed(tmp_path / "study", {"title": "All", "overrides": [*WORLD, *ALL]})
    assert Archive(folder).rows("runs") == 1
    for name in sorted(TITLES.keys() - {"own"}):
        own, path = metrics_of(run(*ALL), name), folder / "figures" / f"{name}_losses_by_cause.csv"
        lost = pl.read_csv(path).filter(metric="cause")["mean"].sum() if path.exists() else 0
        assert lost + own["delivery_ratio"] == pytest.approx(1)
        overhead = pl.read_csv(folder / "figures" / f"{name}_overhead_by_placement.csv")
        assert overhead["mean"].item() == own["overhead_messages"]


def test_a_comparison_takes_the_common_delay_of_the_first_application(tmp_path):
    delay_s = run_once([*WORLD, *ALL], tmp_path)["delay_mean_s"]
    archive = Archive(tmp_path)
    (id,) = archive.summary("runs")["run_id"]
    assert _common_delays(archive, archive, [(id, id)], None)[id, id][0] == pytest.approx(delay_s)
