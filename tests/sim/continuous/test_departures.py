"""Whole runs on a trace in which producers come and go."""

from functools import partial

import pytest

from dcep.core.units import SECOND
from dcep.errors import InputError
from dcep.sim.ranges import checks
from tests.support import config, metrics, tables

pytestmark = pytest.mark.slow

# The readings are from 90 to 130 s, and the horizon is at 730 s.
PRESENT = {"base": (0, 900), "relay": (0, 900), "car1": (0, 900), "car2": (0, 100), "car3": (105, 120)}


@pytest.fixture
def words(tmp_path):
    rows = [
        f"{label},{time_s},{30 * number},0"
        for number, (label, span) in enumerate(PRESENT.items())
        for time_s in span
    ]
    (tmp_path / "cars.csv").write_text("\n".join(["node,time,x,y", *rows]))
    return (
        f"scenario.trace={tmp_path / 'cars.csv'}",
        *("scenario.max_gap_s=inf", "scenario.sink=base", "scenario.sources={A:car*}", "network=ideal"),
        *("workload=poisson", "workload.duration_s=40", "query.text='A[value > 50]{2} group by producer'"),
    )


@pytest.fixture
def run(words):
    return partial(tables, *words)


@pytest.mark.parametrize("transport", ["adaptive", "fixed_timer", "hop_by_hop"])
@pytest.mark.parametrize("more", ["buffer_s=2", "query.end_s=35"])
def test_messages_from_or_to_those_that_have_left_do_not_keep_a_run_going(run, transport, more):
    outage = "faults.scripted=[{kind:outage,node:car2,at_s:5}]"
    logged = run("placement=centralized", f"transport={transport}", more, outage)
    assert logged["phases"]["end_ns"].item() < 165 * SECOND


def test_nor_does_a_tracker_that_is_down_for_ever(run):
    crash = "faults.scripted=[{kind:crash,node:base,at_s:20}]"
    logged = run("placement=centralized", "scenario.sources={A:[base]}", "transport=fixed_timer", crash)
    assert logged["phases"]["end_ns"].item() < 165 * SECOND


def test_a_leaf_runs_on_its_producers_though_one_was_absent_at_the_subscription(run):
    logged = run("placement=heuristic")
    assert sorted(logged["hosts"]["node"]) == [1, 2, 3]  # the cars, in order of their labels
    assert metrics(logged)["delivery_ratio"] == 1 and metrics(logged)["delay_p95_s"] < 1


def test_the_default_patience_outlasts_the_gap_between_watermarks(run):
    logged = run(
        "placement=centralized",
        "scenario.sources={A:[car1]}",
        "middleware.marker_interval_s=35",
        "query.text=A[value > 100] -> A[value > 100]",
    )
    assert logged["silences"].is_empty()


def test_drawn_crashes_that_would_befall_nobody_are_refused(run):
    with pytest.raises(InputError, match="producers are no relays"):
        run("scenario.sources={A:[relay,car*]}", "faults.crash_every_s=10")


@pytest.mark.parametrize(
    ("more", "warns"), [("seed=1", True), ("buffer_s=2", False), ("scenario.sources={A:[car1]}", False)]
)
def test_range_queries_warn_of_sensors_that_leave(words, more, warns):
    ranges = "mobile_query=reactive", "mobile_query.consumers=[relay]", "mobile_query.start_s=10"
    found = checks.warnings(config(*words, *ranges, "query.text='count(A, 10s) > 3'", more))
    assert any("finite buffer_s" in each for each in found) == warns
