"""Whole runs with proximity events, set against brute force on their tables."""

import json
import math
from functools import cache

import numpy as np
import polars as pl
import pytest

from dcep.core.movement import Movement
from dcep.core.units import SECOND
from dcep.errors import InputError
from tests.support import config, metrics, tables, warnings_of

pytestmark = pytest.mark.slow

# The radio covers the whole area, so discovery is complete.
ROAMING = (
    "scenario=lm_hd_rwp",
    "scenario.speed=4",
    "scenario.range_m=120",
    "scenario.drain_s=1",
    "scenario.subscription_s=2",
    "network=ideal",
    "proximity=warning",
    "proximity.discovery_range_m=120",
    "proximity.radius_m=25",
)


def places(run):
    tracks = (
        run["trajectories"].with_columns(pl.col("time_ns") / SECOND).fill_null(math.nan).partition_by("node")
    )
    movement = Movement.from_tracks([track.drop("node").to_numpy() for track in tracks])
    return lambda node, time_ns: movement.position(node, time_ns / SECOND)


def inside(proximity, anchor, point):
    x, y = point[0] - anchor[0], point[1] - anchor[1]
    if proximity["radius_m"]:
        return math.hypot(x, y) <= proximity["radius_m"]
    x, y = x + proximity["reference_x_m"], y + proximity["reference_y_m"]
    return 0 <= x <= proximity["width_m"] and 0 <= y <= proximity["height_m"]


def anchor_of(proximity, at, time_ns):
    return (
        at(proximity["producer"], time_ns)
        if proximity["x_m"] is None
        else (proximity["x_m"], proximity["y_m"])
    )


def brute_force(run, passes):
    at, found = places(run), set()
    for event in run["publications"].to_dicts():
        time_ns, content = event["time_ns"], json.loads(event["content"])
        for proximity in run["proximities"].filter(producer=event["producer"]).to_dicts():
            anchor = anchor_of(proximity, at, time_ns)
            for each in run["subscriptions"].to_dicts():
                here, before = at(each["node"], time_ns), at(each["node"], time_ns - 10**6)
                if (
                    each["time_ns"] <= time_ns < (each["end_ns"] or math.inf)
                    and inside(proximity, anchor, here)
                    and inside(proximity, anchor, at(event["producer"], time_ns))
                    and passes(content["value"], *(math.dist(p, content["place"]) for p in (here, before)))
                ):
                    found.add((event["publication_id"], each["subscription_id"]))
    return found


@pytest.mark.parametrize(
    ("overrides", "passes"),
    [
        ((), lambda value, now, before: True),
        (("proximity.producers=[8,9,10]", "proximity.consumers=*"), lambda value, now, before: True),
        (
            (
                "proximity.producers=[1*]",
                "proximity.moving=true",
                "proximity.filter=value > 30 and place beyond 9",
            ),
            lambda value, now, before: value > 30 and now > 9,
        ),
        (
            (
                "proximity.shape=rectangle",
                "proximity.width_m=40",
                "proximity.height_m=30",
                "proximity.reference=[5,20]",
            ),
            lambda value, now, before: True,
        ),
        (
            (
                "proximity.filter=place decreases or value < 20",
                "proximity.consumers=[1?,2?]",
                "proximity.order=total",
            ),
            lambda value, now, before: now < before or value < 20,
        ),
        (("proximity.subscribe_s=3", "proximity.unsubscribe_s=7"), lambda value, now, before: True),
        (("proximity.others=[{at:[25,30]}]", "proximity.group_bits=0"), lambda value, now, before: True),
    ],
)
def test_on_the_ideal_network_deliveries_are_the_ground_truth(overrides, passes):
    run = tables(*ROAMING, *overrides)
    due = brute_force(run, passes)
    assert 10 < len(due) < run["publications"].height * run["subscriptions"].height
    assert set(run["due"].rows()) == due
    assert sorted(run["deliveries"].select("publication_id", "subscription_id").rows()) == sorted(due)
    found = metrics(run)
    assert (found["expected"], found["delivery_ratio"], found["precision"]) == (len(due), 1, 1)


@pytest.mark.parametrize("layout", "abcde")
def test_a_flood_reaches_all_of_a_layout_and_costs_one_message_more(layout):
    overrides = "scenario.nodes=181", "proximity.radius_m=500", "proximity.duration_s=2", "network=ideal"
    run = tables(f"scenario=layout_{layout}", *overrides)
    distances_m = np.hypot(run["trajectories"]["x_m"], run["trajectories"]["y_m"])
    consumers, found = (distances_m <= 500).sum() - 1, metrics(run)
    assert len(distances_m) == 181 and 650 < distances_m.max() <= 700
    assert found["true_positives"] == found["expected"] == 2 * consumers
    assert found["cost_per_event"] == found["discovery_cost"] == 1 + consumers
    assert found["coverage"] == found["relays_per_consumer"] == 1


@cache
def rough():
    return tables(
        *ROAMING[:-2],
        "network=radio",
        "network.edge_loss=0.9",
        "proximity.radius_m=25",
        "proximity.duration_s=60",
        "proximity.location={period_s:2,error_m:3}",
        "proximity.producers=[9,10]",
        "proximity.moving=true",
        "proximity.routing=multi_hop",
    )


def test_the_metrics_of_a_rough_run_follow_from_its_log():
    run, found = rough(), metrics(rough())
    due, made = set(run["due"].rows()), run["deliveries"].select("publication_id", "subscription_id").rows()
    true = run["deliveries"].filter(pl.Series([pair in due for pair in made]))
    assert 0.3 < found["delivery_ratio"] == true.height / len(due) < 0.95
    assert 0.5 < found["precision"] == true.height / len(made) < 0.95
    delays_s = (true["time_ns"] - run["publications"]["time_ns"].gather(true["publication_id"])) / SECOND
    assert found["delay_mean_s"] == pytest.approx(delays_s.mean())
    assert found["delay_p95_s"] == pytest.approx(np.percentile(delays_s, 95))
    assert found["delay_network_s"] is found["placement_s"] is found["ranges"] is None
    assert found["cost_per_event"] == run["broadcasts"]["publication_id"].count() / 120
    assert found["filtered_share"] == run["refusals"].height / (run["refusals"].height + len(made))
    heard = run["messages"].join(run["receptions"], on="message_id", how="semi")
    assert heard.equals(run["messages"].filter(outcome="delivered")) and heard["receiver"].count() == 0


def test_visits_coverage_and_latency_agree_with_sampling():
    run, found, at = rough(), metrics(rough()), places(rough())
    (first_ns, last_ns), visits, known = (
        run["phases"].row(0)[1:3],
        run["visits"].rows(),
        run["discoveries"].rows(),
    )
    inside_count = known_count = 0
    for time_ns in range(first_ns + 12_345, last_ns, SECOND // 4):
        for proximity in run["proximities"].to_dicts():
            id, anchor = proximity["proximity_id"], anchor_of(proximity, at, time_ns)
            nodes = [
                n
                for n in range(30)
                if n != proximity["producer"] and inside(proximity, anchor, at(n, time_ns))
            ]
            assert nodes == [node for p, node, start, end in visits if p == id and start <= time_ns < end]
            inside_count += len(nodes)
        known_count += sum(start <= time_ns < end for _, _, start, end in known)
    assert found["coverage"] == pytest.approx(known_count / inside_count, abs=0.01)
    waits_ns = [
        [
            max(0, since - start)
            for *same, since, until in known
            if same == key and since < end and until > start
        ]
        for *key, start, end in visits
    ]
    assert found["discovery_latency_s"] == pytest.approx(
        np.mean([min(each) for each in waits_ns if each]) / SECOND
    )


def test_the_log_level_and_the_clock_change_no_metric():
    overrides = "scenario=layout_c", "proximity.radius_m=400", "proximity.duration_s=2"
    assert metrics(tables(*overrides)) == metrics(
        tables(*overrides, "log.level=metrics", "proximity.timed=true")
    )


def test_the_service_and_the_network_change_neither_the_events_nor_what_is_due():
    other = tables(*ROAMING, "network=olsr", "proximity.gossip_probability=0.5", "proximity.announce_s=3")
    plain = tables(*ROAMING)
    assert all(plain[name].equals(other[name]) for name in ("publications", "due", "visits"))


def test_a_cached_event_is_true_only_if_it_was_due():
    found = metrics(tables(*ROAMING, "proximity.persistence=3"))
    assert found["cached_deliveries"] > 0 and found["delivery_ratio"] == found["precision"] == 1


def test_a_consumer_that_is_down_misses_what_is_due():
    scene = "scenario=layout_e", "network=ideal"
    found = metrics(tables(*scene, "faults.scripted=[{kind:crash,node:1,at_s:0,for_s:2}]"))
    assert found["expected"] - found["true_positives"] == 2


@pytest.mark.parametrize(
    "override", ["scenario.speed=20", "faults.scripted=[{kind:crash,node:0,at_s:5}]"], ids=["left", "down"]
)
def test_events_that_were_never_sent_are_told_of_and_lower_no_cost(dcep, tmp_path, override):
    scene = "scenario=layout_b", "proximity=warning", "network=ideal", "proximity.radius_m=160"
    done, out, err = dcep("run", *scene, override, "--out", tmp_path, "--json")
    found = json.loads(out)
    assert done and 0 < found["sent_events"] < found["publications"] == 10
    assert found["cost_per_event"] >= 1 and f"{10 - found['sent_events']} events were never sent" in err


@pytest.mark.parametrize(
    ("overrides", "warning"),
    [
        (["proximity.period_s=20"], "no event is raised"),
        (["proximity.width_m=20"], "only to shape=rectangle"),
        (["proximity.order=total", "proximity.hold_s=2"], "held past"),
    ],
)
def test_what_would_surprise_is_warned_of(overrides, warning):
    assert [warning in each for each in warnings_of("scenario=layout_d", *overrides)] == [True]


def test_a_day_at_the_crossing_has_the_counted_vehicles_and_they_pass_on_green():
    day = config("scenario=crossing")
    movement, trips = day.scenario.movement(1, day.duration_s), {}
    for node, label in enumerate(movement.labels[1:], start=1):
        times_s = movement.track(node)[:, 0]
        assert (np.diff(times_s) >= 0).all()
        phases = ((times_s[2::4] + times_s[3::4]) / 2 - 30) % 120 / 120
        assert ((phases < 0.45) == label.startswith("approach1")).all()
        trips[label[:15]] = trips.get(label[:15], 0) + len(phases)
    assert list(trips.values()) == [6652, 3320, 3728, 3038, 1383, 2802, 1135]
    assert day.proximity.duration_s // day.proximity.period_s == 84_373


@pytest.mark.parametrize(
    ("option", "share"), [("subject", 1), ("content", 0.25), ("proximity", 0.2), ("both", 0.05)]
)
def test_the_crossings_filters_pass_what_geometry_says(option, share):
    """Two events every 1.024 s, while a vehicle drives 400 m at 25 mph."""
    exact = "proximity.location.period_s=0", "proximity.duration_s=600", "network=ideal"
    run = tables("scenario=crossing", f"proximity=light_{option}", *exact)
    trips = run["trajectories"]["x_m"].count() // 2
    assert run["due"].height == pytest.approx(share * trips * 2 / 1.024 * 400 / 11.176, rel=0.05)
    assert metrics(run)["precision"] == 1


FED = (
    *ROAMING,
    "workload=proximity",
    "proximity.duration_s=30",
    "scenario.drain_s=5",
    "buffer_s=inf",
    "proximity.radius_m=60",
    "proximity.others=[{subject:siren,producers:[12],moving:true,radius_m:40}]",
    "workload.subjects={A:warning,C:siren}",
    "query.text=A[value > 50]{2} -> C within 3s",
)


@pytest.mark.parametrize("placement", ["centralized", "heuristic"])
@pytest.mark.parametrize("nodes", ["{}", "{A:20,C:20}"])
def test_proximity_events_are_the_streams_of_a_query(placement, nodes):
    run = tables(*FED, f"placement={placement}", f"workload.nodes={nodes}")
    found = metrics(run)
    assert found["expected"] > 1 and found["delivery_ratio"] == found["precision"] == 1
    assert found["proximity_delivery_ratio"] == 1 and found["delay_mean_s"] > 0.5
    fed = run["deliveries"].join(run["subscriptions"].drop_nulls("stream"), on="subscription_id")
    fed = fed.join(run["publications"], on="publication_id", suffix="_raised")
    raised = fed.select(
        "time_ns_raised", "node", "stream", pl.col("content").str.json_path_match("$.value").cast(float)
    )
    assert sorted(raised.rows()) == run["readings"].select("time_ns", "node", "stream", "value").rows()


@pytest.mark.parametrize(
    ("override", "cause"),
    [("proximity.discovery_range_m=1", "undelivered"), ("workload.wait_s=0.001", "late")],
)
def test_a_query_is_held_to_the_events_that_were_due(override, cause):
    run = tables(*FED, override)
    assert run["discards"]["cause"].to_list() == [cause] * run["readings"].height
    assert metrics(run)["delivery_ratio"] == 0


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["proximity.radius_m=0"], "proximity: the shape is empty"),
        (["proximity.radius_m=-5"], "proximity: the shape is empty"),
        (["proximity.shape=rectangle", "proximity.height_m=0"], "the shape is empty"),
        (["proximity.others=[{radius_m:0}]"], "proximity.others.0: the shape is empty"),
        (["proximity.shape=rectangle", "proximity.reference=[500,0]"], "must lie in the rectangle"),
        (["proximity.filter=speed > 3"], "filter: warning has no attribute 'speed'"),
        (["proximity.content={value:null}", "proximity.filter=value > 3"], "no attribute 'value'"),
        (["proximity.others=[{order:fifo}]"], "warning has two types"),
        (["proximity.others=[{announce_s:2}]"], "an entry has no key 'announce_s'"),
        (["proximity.radius=3"], "did you mean radius_m"),
        (["proximity.producers=[bus*]"], r"proximity.producers: there is no node 'bus\*'"),
        (["proximity.location.error_m=3"], "needs a period_s"),
        (["proximity.period_s=0.001", "proximity.duration_s=5000"], "1,000,000 events"),
        (["network=wired"], "which wired cannot do"),
        (["placement=heuristic"], "does not apply to proximity events; .* workload=proximity"),
        (["buffer_s=3"], "buffer_s: does not apply"),
        (["continuous=true"], "radio only broadcasts"),
        (["workload=proximity", "network=ideal"], "workload.subjects.A: there is no subject 'A'"),
        (["workload=proximity", "network=ideal", "query.text=warning[speed > 1]"], "no attribute 'speed'"),
    ],
)
def test_bad_input(overrides, message):
    with pytest.raises(InputError, match=message):
        config("scenario=layout_d", *overrides)


@pytest.mark.parametrize("choice", ["proximity=warning", "mobile_query=reactive"])
def test_a_contact_trace_is_refused(tmp_path, choice):
    (tmp_path / "met.txt").write_text("0 CONN 0 1 up\n900 CONN 0 1 down\n")
    with pytest.raises(InputError, match="need positions, which a contact trace does not have"):
        config(f"scenario.trace={tmp_path}/met.txt", choice)
