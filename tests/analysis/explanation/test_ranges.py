"""Range queries under planted faults."""

import pytest

from dcep.core.units import SECOND
from tests.analysis.explanation.logs import explained

# The coordinator 0 is between the sensor 1 and the consumer 2. The broker 3 is next to 0 and 1.
PLACES = {0: (0, 0), 1: (200, 0), 2: (-200, 0), 3: (100, 50)}
START_S = 40
# Readings are at 0, 4 ... 36 s. The one range begins at 22 s, and looks back over them all.
HISTORY = 6
BROKERS = "mobile_query.history=brokers"


@pytest.fixture
def run(tmp_path):
    (tmp_path / "nodes.csv").write_text(
        "\n".join(["node,time,x,y", *(f"{node},0,{x},{y}" for node, (x, y) in PLACES.items())])
    )

    def run(faults, *overrides):
        scripted = ",".join(f"{{kind:{k},node:{n},at_s:{at},for_s:{length}}}" for k, n, at, length in faults)
        return explained(
            *("mobile_query=reactive", "scenario=trace", f"scenario.trace={tmp_path}/nodes.csv"),
            *("scenario.always_present=true", "scenario.sink=0", "scenario.sources={A:1}", "network=ideal"),
            *("scenario.warmup_s=30", "scenario.subscription_s=10", "scenario.drain_s=30"),
            *("workload=periodic", "workload.period_s=4", "workload.duration_s=40", "query.text=A"),
            *("mobile_query.consumers=[2]", "mobile_query.brokers=[0,3]", "mobile_query.start_s=22"),
            *("mobile_query.range_m=500", f"faults.scripted=[{scripted}]", *overrides),
        )

    return run


def losses(explanation):
    """How many had each cause and root, on which node."""
    counts = explanation.missed.group_by("cause", "root_cause", "node").len()
    return {tuple(key): count for *key, count in counts.rows()}


def lost_on(node):
    return "state_lost_in_crash", "state_lost_in_crash", node


@pytest.mark.parametrize("placement", [(), ("placement=centralized",), ("placement=topology_tree",)])
@pytest.mark.parametrize(("history", "store"), [((), 1), ((BROKERS,), 0)])
def test_a_crash_takes_a_volatile_history(run, placement, history, store):
    crash = [("crash", store, 20.5, 0.5)]
    found = run(crash, *history, *placement)
    assert losses(found) == {lost_on(store): HISTORY}
    assert set(found.missed["time_ns"]) == {(START_S + 20.5) * SECOND}
    assert not losses(run(crash, *history, *placement, "data_store=persistent"))


def test_a_crash_is_not_blamed_for_what_no_history_would_have_kept(run):
    found = run([("crash", 1, 20.5, 0.5)], "mobile_query.history=none")
    assert losses(found) == {("not_subscribed", "not_subscribed", 1): HISTORY}


def test_a_sensor_that_stays_down(run):
    assert losses(run([("crash", 1, 21, "null")])) == {
        ("not_subscribed", "node_down", 1): HISTORY,
        ("node_down", "node_down", 1): 4,
    }


def test_a_flat_battery_is_a_node_that_stays_down(run):
    found = run([], "resources.batteries={1:0.021}", "resources.idle_w=0.001")
    assert set(found.missed["root_cause"]) == {"node_down"} and found.missed.height > HISTORY


@pytest.mark.parametrize("placement", [(), ("placement=topology_tree",)])
def test_a_sensor_crashes_before_its_readings_reach_the_broker(run, placement):
    found = run([("outage", 1, 10, 8), ("crash", 1, 17, 0.5)], BROKERS, *placement)
    assert losses(found) == {("state_lost_in_crash", "partition", 1): 2}


def test_a_crash_takes_an_operators_window(run):
    found = run([("crash", 0, 26, 0.5)], "query.text=A -> A within 5s select each reuse")
    assert losses(found) == {lost_on(0): 1}


def test_a_coordinator_that_is_down_until_the_consumer_gives_up(run):
    found = run([("crash", 0, 30, 20)], "data_store=persistent")
    assert losses(found) == {("too_late", "node_down", 2): 2}


def test_a_consumer_that_is_cut_off_is_abandoned(run):
    found = run([("outage", 2, 23, "null")], "mobile_query.abandon_s=3")
    assert set(found.missed["root_cause"]) == {"partition"} and found.missed.height == 4


def test_a_consumer_that_is_down_misses_the_rest_of_its_range(run):
    found = run([("crash", 2, 25.5, "null")])
    assert found.missed["root_cause"].to_list() == ["node_down"] * 3 and found.delays.height == HISTORY + 1


def test_a_consumer_that_is_down_asks_for_no_range(run):
    assert losses(run([("crash", 2, 21, "null")])) == {("not_subscribed", "node_down", 1): 10}


def test_a_crash_takes_the_results_that_a_consumer_held(run):
    """After its first crash it has a second range, whose results wait for the first one's end."""
    faults = [("crash", 1, 25, 20), ("crash", 2, 25.5, 1), ("crash", 2, 29.5, 0.2)]
    assert losses(run(faults, BROKERS, "mobile_query.patience_s=null"))[lost_on(2)] == HISTORY + 1


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(1, 7))
def test_on_a_lossless_network_every_miss_goes_back_to_a_fault(seed):
    found = explained(
        *("mobile_query=reactive", "network=ideal", "workload.duration_s=60", "mobile_query.start_s=20"),
        *("mobile_query.consumers=2", "query.text=A[value > 50] -> T within 10s", f"seed={seed}"),
        "faults={crash_every_s:60,crash_for_s:8,crashing:all}",
        *[BROKERS] * (seed % 2),
        *["placement=heuristic"] * (seed > 3),
    )
    assert found.missed.height
    assert set(found.missed["root_cause"]) <= {"node_down", "state_lost_in_crash", "partition"}


def test_a_broker_that_is_back_soon_after_a_copy_failed_was_still_the_reason(run):
    """The reading of 20 s finds no route, and its sensor crashes before the next copy is due."""
    faults = [("crash", 0, 19.9, 1.2), ("crash", 1, 23.5, 0.05)]
    found = run(faults, BROKERS, "transport=fixed_timer", "middleware.resend_s=5")
    assert losses(found) == {lost_on(0): HISTORY - 1, ("state_lost_in_crash", "node_down", 1): 1}
