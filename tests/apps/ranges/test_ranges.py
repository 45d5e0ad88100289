"""Whole runs of mobile queries: a scene with known answers, and brute force on the tables of larger ones."""

import math
from functools import cache

import numpy as np
import polars as pl
import pytest

from dcep.cep.reference import Reference
from dcep.core.readings import Reading
from dcep.core.units import SECOND
from dcep.errors import InputError
from tests.support import config, metrics, tables

pytestmark = pytest.mark.slow

SHORT = (
    "mobile_query=reactive",
    "network=ideal",
    "workload.duration_s=70",
    "mobile_query.start_s=30",
    "mobile_query.consumers=3",
)

EXACTLY_AHEAD = ("mobile_query=proactive", "mobile_query.reuse=true", "mobile_query.min_overlap=1")


@pytest.fixture
def drive(tmp_path):
    """A car at x = 10 t passes sensors at 0, 100 and 200 m, which read on every second second.

    Ranges of 30 m are taken at about 0, 100 and 200 m.
    """
    (tmp_path / "car.csv").write_text("time,node,x,y\n0,car,0,0\n60,car,600,0\n")
    return lambda *overrides: tables(
        "mobile_query=reactive",
        "network=ideal",
        f"scenario.trace={tmp_path}/car.csv",
        "scenario.max_gap_s=100",
        "scenario.sink_at=[100,50]",
        "scenario.sources_at={P:[0,0],Q:[100,0],R:[200,0]}",
        "scenario.warmup_s=0",
        "scenario.subscription_s=0",
        "workload=periodic",
        "workload.staggered=false",
        "workload.period_s=2",
        "workload.duration_s=25",
        "query.text=A -> A within 2s select each reuse",
        *(f"mobile_query.{key}" for key in ("consumers=1", "start_s=0.5", "range_m=30", "switch_m=99")),
        "mobile_query.lookback_s=5",
        "mobile_query.location.period_s=0.25",
        *overrides,
    )


def answers(run):
    """Each notification's range, sensors, and the second of its last reading."""
    readings, labels = run["readings"], run["nodes"]["label"]
    return [
        (
            range_id,
            "".join(labels[readings["node"][id]][-2] for id in ids),
            readings["time_ns"][ids[-1]] // SECOND,
        )
        for range_id, ids in run["notifications"].select("range_id", "readings").rows()
    ]


FIRST = [(0, "PP", second) for second in (2, 4, 6, 8, 10)]
WHOLE = (
    FIRST
    + [(1, "QQ", second) for second in range(8, 21, 2)]
    + [(2, "RR", second) for second in (18, 20, 22, 24)]
)


@pytest.mark.parametrize("history", ["sources", "brokers"])
def test_a_switch_brings_the_new_ranges_past_and_mixes_nothing(drive, history):
    run = drive(f"mobile_query.history={history}")
    assert run["ranges"]["x_m"].to_list() == pytest.approx([5, 105, 205], abs=3)
    assert answers(run) == WHOLE
    assert run["removals"].height == run["hosts"].height == 9
    found = metrics(run)
    assert found["recall"] == found["precision"] == found["closed_share"] == 1
    assert (found["first_result_s"] < 0.01) is (history == "sources")


def test_without_history_a_window_must_fill_first(drive):
    run = drive("mobile_query.history=none")
    assert answers(run) == [(0, "PP", s) for s in (4, 6, 8, 10)] + [
        (1, "QQ", s) for s in (14, 16, 18, 20)
    ] + [(2, "RR", 24)]
    switches_s = run["ranges"]["time_ns"][1:] / SECOND
    found = metrics(run)
    assert found["first_result_s"] == pytest.approx((14 + 24 - switches_s.sum()) / 2, abs=0.01)
    assert found["first_result_median_s"] == found["first_result_s"]
    assert (found["recall"], found["precision"]) == (9 / 16, 1)


def test_a_prepared_range_has_filled_its_window(drive):
    run = drive("mobile_query=proactive", "mobile_query.history=none", "mobile_query.min_overlap=1")
    assert answers(run) == WHOLE[1:]
    assert metrics(run)["prepared_share"] == 1 and metrics(run)["first_result_s"] < 0.01
    assert metrics(run)["catch_up_s"] < 0.01


def test_a_consumer_does_not_reuse_its_own_last_range(drive):
    run = drive("mobile_query.reuse=true", "mobile_query.range_m=99", "mobile_query.min_overlap=0.1")
    assert metrics(run)["reused_share"] == 0 and metrics(run)["precision"] == 1


@pytest.mark.parametrize(("abandon_s", "removed"), [(4, 3), ("null", 0)])
def test_the_range_of_a_consumer_that_vanishes_is_ended(drive, tmp_path, abandon_s, removed):
    (tmp_path / "car.csv").write_text(
        "time,node,x,y\n0,car,0,0\n5,car,50,0\n5.01,car,50,900\n60,car,50,900\n"
    )
    removals = drive(f"mobile_query.abandon_s={abandon_s}")["removals"]
    assert removals.filter(pl.col("time_ns").is_between(8 * SECOND, 10 * SECOND)).height == removed


def test_a_wrong_prediction_is_dropped_or_costs_accuracy(drive, tmp_path):
    """Just before its switch, the car is set down 50 m to the side of Q."""
    (tmp_path / "car.csv").write_text(
        "time,node,x,y\n0,car,0,0\n10,car,100,0\n10.01,car,100,50\n60,car,100,50\n"
    )
    strict, lax = (
        drive("mobile_query=proactive", f"mobile_query.min_overlap={least}") for least in (0.8, 0.01)
    )
    assert answers(strict) == FIRST and metrics(strict)["prepared_share"] == 0
    assert answers(lax) == FIRST + [(1, "QQ", second) for second in range(8, 25, 2)]
    assert (metrics(lax)["recall"], metrics(lax)["precision"]) == (1, 5 / 14)


def test_two_consumers_side_by_side_share_their_computations(drive, tmp_path):
    (tmp_path / "car.csv").write_text("time,node,x,y\n0,car,0,0\n0,van,-10,1\n60,car,600,0\n60,van,590,1\n")
    apart, shared = (
        drive("mobile_query.consumers=2", "mobile_query.min_overlap=0.5", f"mobile_query.reuse={each}")
        for each in (False, True)
    )
    assert (apart["hosts"].height, shared["hosts"].height) == (18, 9)
    assert sorted(answers(shared)) == sorted(answers(apart)) == sorted(WHOLE * 2)
    assert (metrics(shared)["reused_share"], metrics(shared)["deployed"]) == (0.5, 1)
    assert metrics(shared)["overhead_messages"] < metrics(apart)["overhead_messages"]


def test_a_consumer_that_is_down_misses_the_results_of_its_ranges(drive):
    whole, run = drive(), drive("faults.scripted=[{kind:crash,node:car,at_s:7}]")
    assert run["expected"].equals(whole["expected"]) and answers(run) == FIRST[:3]
    assert (metrics(run)["recall"], metrics(run)["closed_share"]) == (3 / 16, 0)
    assert run["computations"].height == 1


@pytest.mark.parametrize("option", ["reactive", "proactive"])
def test_a_consumer_that_restarts_asks_anew(drive, option):
    """It is down at the switch to Q, and its restart at 12.1 s begins a range that looks back 5 s."""
    run = drive(f"mobile_query={option}", "faults.scripted=[{kind:crash,node:car,at_s:9,for_s:3.1}]")
    assert run["ranges"]["closed_ns"].is_null().to_list() == [False, True, False, False]
    assert answers(run)[:6] == [*FIRST, (2, "QQ", 10)] and metrics(run)["precision"] == 1


def own_readings(run):
    located = run["attributes"].pivot("name", index="reading_id", values="value")
    rows = run["readings"].join(located, on="reading_id", maintain_order="left").to_dicts()
    return [Reading(row["reading_id"], row["time_ns"], row["stream"], 0, row) for row in rows]


@pytest.mark.parametrize(
    "overrides",
    [
        (),
        ("scenario=sumo_grid", "mobile_query.history=brokers", "mobile_query.brokers=1"),
        ("mobile_query.sensors=[2?,7]", "query.text=A & B within 4s", "processing.event_s=0.01"),
        (
            "query.text=(A[value > 50] | B[value < 20]) -> !C -> avg(A.value, 5s) > 50",
            "mobile_query.brokers=5",
        ),
        (
            "workload=periodic",
            "workload.period_s=5",
            "workload.staggered=false",
            "query.text=A | B",
            "mobile_query.range_m=100",
        ),
        (
            "mobile_query.location={period_s:2,error_m:30}",
            "mobile_query.switch_m=20",
            "mobile_query.lookback_s=12",
        ),
        ("mobile_query=proactive", "mobile_query.reuse=true", "mobile_query.min_overlap=1"),
        (*EXACTLY_AHEAD, "query.text=A[value > 50] -> B[value > 50] within 30s"),
        (*EXACTLY_AHEAD, "query.text=avg(A.value, 20s) > 45", "mobile_query.lookback_s=3"),
    ],
)
def test_on_the_ideal_network_each_range_gets_its_ground_truth(overrides):
    run, tree = tables(*SHORT, *overrides), config(*SHORT, *overrides).query.tree
    readings, results = own_readings(run), 0
    for each in run["ranges"].to_dicts():
        inside = [
            reading
            for reading in readings
            if each["from_ns"] <= reading.time_ns < each["end_ns"]
            and math.dist((reading.attributes["x"], reading.attributes["y"]), (each["x_m"], each["y_m"]))
            <= each["radius_m"]
        ]
        notified = run["notifications"].filter(query_id=each["query_id"], range_id=each["range_id"])
        assert list(map(tuple, notified["readings"].to_list())) == Reference(tree, inside).readings
        results += notified.height
    found = metrics(run)
    assert results == found["expected"] == found["true_positives"] > 10 and found["ranges"] >= 6


@cache
def lossy(*overrides):
    return tables(
        *SHORT,
        "network=olsr",
        "network.edge_loss=0.3",
        "mobile_query=proactive",
        "mobile_query.reuse=true",
        "mobile_query.min_overlap=0.6",
        *overrides,
    )


@pytest.mark.parametrize("overrides", [(), ("buffer_s=0",), ("mobile_query.patience_s=null",)])
def test_whatever_is_lost_or_late_ranges_come_one_after_another(overrides):
    run = lossy(*overrides)
    assert metrics(run)["retransmissions"] > 100 and metrics(run)["duplicates"] == 0
    for _, notified in run["notifications"].group_by("query_id"):
        assert notified["time_ns"].is_sorted() and notified["range_id"].is_sorted()
    spans = run["notifications"].join(run["ranges"], on=["query_id", "range_id"], suffix="_range")
    spans = spans.join(run["events"].select("event_id", "start_ns", last_ns="end_ns"), on="event_id")
    assert spans.height > 10
    assert (
        spans.select(
            (pl.col("from_ns") <= pl.col("start_ns"))
            & (pl.col("last_ns") < pl.col("end_ns"))
            & (pl.col("time_ns") >= pl.col("time_ns_range"))
        )
        .to_series()
        .all()
    )


def test_the_metrics_of_a_lossy_run_follow_from_its_log():
    run, found = lossy(), metrics(lossy())
    true, waits_s, answerable = run["notifications"].drop_nulls("expected_id"), [], 0
    for query, id, time_ns in (
        run["ranges"].filter(pl.col("range_id") > 0).select("query_id", "range_id", "time_ns").rows()
    ):
        answerable += run["expected"].filter(query_id=query, range_id=id).height > 0
        waits_s += [
            (each - time_ns) / SECOND for each in true.filter(query_id=query, range_id=id)["time_ns"][:1]
        ]
    assert found["first_result_s"] == pytest.approx(np.mean(waits_s))
    assert found["first_result_median_s"] == pytest.approx(np.median(waits_s))
    assert found["answered_share"] == len(waits_s) / answerable
    assert found["recall"] == true.height / run["expected"].height < 1
    assert found["precision"] == true.height / run["notifications"].height < 1
    assert found["placed_in_time"] is found["delay_network_s"] is found["cost_per_event"] is None


def test_ranges_and_their_truth_are_the_same_however_they_are_answered():
    plain, span = tables(*SHORT), ["query_id", "range_id", "x_m", "y_m", "from_ns", "end_ns"]
    assert plain["expected"].equals(lossy()["expected"]) and plain["ranges"][span].equals(
        lossy()["ranges"][span]
    )


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("mobile_query.range_m=0", "the shape is empty"),
        ("mobile_query.consumers=17", "expected at most 16"),
        ("mobile_query.brokers=[99]", "mobile_query.brokers: there is no node '99'"),
        ("mobile_query.start_s=500", "the readings last only 180 s"),
        ("mobile_query.location.period_s=0", "must be above 0"),
        ("query.text=A{3}", "counts along one source"),
        ("query.text=A[speed > 3]", "no attribute 'speed'"),
        ("query.sink=0", "query.sink: does not apply"),
        ("workload=rounds", "need periodic, poisson or bursty"),
        ("network=radio", "only broadcasts"),
    ],
)
def test_bad_input(override, message):
    with pytest.raises(InputError, match=message):
        config("mobile_query=reactive", override)


def test_the_shipped_trace_is_found_from_any_folder(tmp_path, monkeypatch):
    here = config("mobile_query=reactive", "scenario=sumo_grid").run_id()
    monkeypatch.chdir(tmp_path)
    assert config("mobile_query=reactive", "scenario=sumo_grid").run_id() == here
