"""Triggers, damping and the cost of each strategy, on a network whose one change is known."""

import polars as pl
import pytest

from dcep.core.units import SECOND
from dcep.placement.triggers import Thesis
from tests.support import metrics, tables, warnings_of

pytestmark = pytest.mark.slow

#  sink 0 - 1 - 2 - 3 - 4 - 5, with the sources A (6) and B (7) beside 1 at first, and beside 5 from 130 s on.
LINE = [(node, node + 1) for node in range(5)]


@pytest.fixture
def jump(tmp_path):
    def overrides(times=(0, 130, 9000)):
        spans = [(a, b, 0, 9000) for a, b in LINE]
        for number in range(len(times) - 1):
            spans += [(5 if number % 2 else 1, source, *times[number : number + 2]) for source in (6, 7)]
        path = tmp_path / "jump.csv"
        path.write_text("a,b,start,end\n" + "".join(",".join(map(str, span)) + "\n" for span in spans))
        return (
            f"scenario.trace={path}",
            "scenario.sink=0",
            "scenario.sources={A:6,B:7}",
            "scenario.warmup_s=30",
            "scenario.subscription_s=60",
            "network=ideal",
            "query.text=A & B",
            "workload=periodic",
            "workload.staggered=false",
            "workload.duration_s=150",
            "buffer_s=inf",
            "placement=topology_tree",
        )

    return overrides


def moves(run):
    return run["migrations"].select(pl.col("time_ns") // SECOND, "origin", "destination").rows()


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        (["adaptation=none"], []),
        (["adaptation=periodic"], [(152, 1, 5)]),  # the hosts had reported by 32 s
        (["adaptation=periodic", "adaptation.min_gain=0.4"], []),  # 11 hops become 7
        (["adaptation=threshold"], [(132, 1, 5)]),
        (["adaptation=threshold", "adaptation.rise=2.7"], []),  # 3 hops had become 11
        (["adaptation=thesis"], [(130, 1, 5)]),
        (["adaptation=thesis", "adaptation.threshold_hops=5"], []),
        (["adaptation=thesis", "constraints.pinned={2:1}"], []),
        (["adaptation=violation", "constraints.delay_s=0.005"], [(132, 1, 5)]),
        (["adaptation=violation", "constraints.delay_s=0.006"], []),
    ],
)
def test_when_the_operator_follows_its_sources(jump, overrides, expected):
    run = tables(*jump(), *overrides)
    assert moves(run) == expected and metrics(run)["delivery_ratio"] == 1


def test_algorithm_3_needs_a_longer_route_and_a_common_way():
    thesis = Thesis.model_construct(threshold_hops=3)
    assert thesis.move([[1, 2, 3, 4], [1, 2, 3, 5, 6]], [4, 4]) == 3
    assert thesis.move([[1, 2, 3, 4], [1, 2, 3, 5, 6]], [4, 5]) is None
    assert thesis.move([[1, 2, 3, 4], [1, 2, 7, 4, 6]], [1, 1]) is None


@pytest.mark.parametrize("adaptation", ["threshold", "periodic"])
def test_holding_damps_oscillation(jump, adaptation):
    flapping = *jump([0, *range(100, 240, 7), 9000]), f"adaptation={adaptation}", "adaptation.report_s=0"
    flapping += ("adaptation.period_s=2",) * (adaptation == "periodic")
    eager, damped = (moves(tables(*flapping, f"adaptation.hold_s={hold_s}")) for hold_s in (0, 35))
    assert len(eager) >= 10 and 0 < len(damped) <= 4
    assert pl.Series([time_s for time_s, _, _ in damped]).diff().fill_null(35).min() >= 35


# At the move, & holds the 20 more readings that A has had than B. "#0 & #1" makes its subscription 87 bytes.
@pytest.mark.parametrize(
    ("migration", "state_bytes", "hop_bytes"),
    [
        ("drop", 87, 4 * 87),
        ("freeze", 87 + 5000 + 20 * 64, 4 * (87 + 5000 + 20 * 64)),
        ("side_by_side", 87 + 5000 + 20 * 64, 4 * (87 + 5000 + 20 * 64 + 40)),
        ("rebuild", 87 + 20 * 72, 4 * (87 + 20 * 8) + (40 + 20 * 4) + 20 * 64),
    ],
)
def test_what_each_strategy_costs(jump, migration, state_bytes, hop_bytes):
    uneven = "workload.period_s_by_stream={B:2}", "middleware.marker_interval_s=0.5"
    # No acknowledgement rides on the state, and no release is sent.
    bare = "transport=fixed_timer", *["migration.release_events=null"] * (migration == "rebuild")
    run = tables(
        *jump((0, 129, 9000)),
        *uneven,
        *bare,
        "adaptation=thesis",
        f"migration={migration}",
        "migration.state_bytes=5000",
    )
    measured, (move,) = metrics(run), run["migrations"].rows(named=True)
    assert (move["state_bytes"], measured["migration_bytes"]) == (state_bytes, hop_bytes)
    downtime_s = {"side_by_side": 0, "rebuild": 0.004 + 0.002 * 3}.get(migration, 0.004)
    assert measured["migration_downtime_s"] == downtime_s
    assert measured["migration_lost_events"] == 20 * (migration == "drop")
    assert (measured["delivery_ratio"] == 1) == (migration != "drop")


def test_a_large_state_crosses_the_radio_without_overflowing_it():
    run = tables(
        "query=ls_lc_far",
        "workload.rounds=150",
        "adaptation=periodic",
        "migration.state_bytes=1000000",
        "placement=optimal",
    )
    assert run["migrations"]["end_ns"].count() and not run["messages"].filter(outcome="queue_full").height


def test_a_failed_host_is_replaced_on_the_radio():
    case = (
        "scenario.speed=0",
        "seed=3",
        "query=ls_lc_far",
        "workload.rounds=60",
        "buffer_s=inf",
        "scenario.drain_s=60",
    )
    host = (
        tables(*case, "constraints.capacity=1", "placement=optimal")["hosts"]
        .filter(operator_id=2)["node"]
        .item()
    )
    crash = (
        *case,
        "constraints.capacity=1",
        "placement=optimal",
        f"faults.scripted=[{{kind:crash,node:{host},at_s:20}}]",
    )
    assert metrics(tables(*crash, "transport.failure_s=null"))["delivery_ratio"] < 0.2
    for watch in [], ["adaptation=violation"], ["adaptation=violation", "transport.failure_s=null"]:
        measured = metrics(tables(*crash, *watch))
        assert (measured["delivery_ratio"], measured["duplicates"], measured["recoveries"]) == (1, 0, 1)


def test_settings_without_effect_get_a_warning():
    assert "changes no plan" in " ".join(warnings_of("objective.rates=measured"))
    assert "only answers failed hosts" in " ".join(warnings_of("adaptation=violation"))
    assert not warnings_of("adaptation=periodic", "objective.rates=measured")


RESTLESS = ("network=ideal", "scenario.speed=0", "placement=random", "seed=2", "buffer_s=inf")
RESTLESS += ("adaptation=periodic", "adaptation.min_gain=0", "adaptation.period_s=20")


def crashing(node, at_s):
    return f"faults.scripted=[{{kind:crash,node:{node},at_s:{at_s}}}]"


def test_a_rebuild_outlives_the_node_that_made_its_events():
    case = *RESTLESS, "scenario.nodes=40", "query.text=(D & E) -> F within 200s select each reuse"
    case += "workload=periodic", "workload.period_s=10", "workload.duration_s=300", "migration=rebuild"
    first = tables(*case)["migrations"].filter(pl.col("state_events") > 0, operator_id=2).row(0, named=True)
    measured = metrics(tables(*case, crashing(first["origin"], first["end_ns"] / SECOND - 89)))
    assert (measured["delivery_ratio"], measured["recoveries"]) == (1, 1)


def test_downtime_ends_when_a_recovery_replaces_the_operator():
    case = *RESTLESS, "query=ls_lc_far", "workload.rounds=150"
    move = tables(*case)["migrations"].filter(pl.col("time_ns") > 90 * SECOND).row(0, named=True)
    run = tables(*case, crashing(move["destination"], move["time_ns"] / SECOND - 90))
    assert run["migrations"]["end_ns"].null_count() == 1
    assert 30 < metrics(run)["migration_downtime_s"] < 35 and metrics(run)["delivery_ratio"] == 1


def test_a_request_that_is_infeasible_at_first_is_tried_again(jump):
    far_then_near = *jump((0, 1, 60, 9000)), "constraints.delay_s=0.003"
    assert metrics(tables(*far_then_near))["delivery_ratio"] == 0
    measured = metrics(tables(*far_then_near, "adaptation=violation"))
    assert (measured["delivery_ratio"], measured["infeasible_plans"], measured["recoveries"]) == (1, 2, 0)


def test_a_recovery_heeds_capacities():
    case = "scenario.speed=0", "network=ideal", "query=mixed_hc", "placement=fermat", "adaptation=violation"
    case += "constraints.capacity=1", "constraints.capacities={0:0}", "workload.rounds=40"
    root = tables(*case)["hosts"].filter(operator_id=6)["node"].item()
    anew = tables(*case, crashing(root, 10))["hosts"].filter(replica=1000).unique("operator_id", keep="first")
    assert anew["node"].n_unique() == 7 and not {0, root} & set(anew["node"])
