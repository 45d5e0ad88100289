"""Whole runs in the partitioned scenarios."""

import numpy as np
import polars as pl
import pytest

from dcep.core.units import SECOND
from dcep.errors import InputError
from dcep.scenario.links import links_in_range
from tests.support import BRIEF, config, metrics, tables

pytestmark = pytest.mark.slow

PARTITIONED = ["hm_ld_ruins", "hm_ld_avalanche", "hm_hd_ruins", "hm_hd_avalanche", "lm_ld"]
FERRIED = PARTITIONED[:2]


@pytest.mark.parametrize("scenario", PARTITIONED)
def test_a_scenario_brings_its_network_unless_another_is_asked_for(scenario):
    assert config(f"scenario={scenario}").network.kind == "epidemic"
    assert config("network=olsr", f"scenario={scenario}").network.kind == "olsr"


@pytest.mark.parametrize(
    ("scenario", "nodes", "speed"),
    list(zip(PARTITIONED, [11, 11, 30, 15, 15], [2, 10, 2, 2, 0.25], strict=True)),
)
def test_density_and_speed(scenario, nodes, speed):
    for overrides, expected in ([], (nodes, speed)), (["scenario.nodes=20", "scenario.speed=3"], (20, 3)):
        movement = config(f"scenario={scenario}", *overrides).scenario.movement(1, 2000)
        node, seconds, metres = movement.legs()
        assert set(node) == set(range(7, expected[0])) and metres / seconds == pytest.approx(expected[1])


def test_slower_ferries_get_longer_to_place_a_query():
    lengths_s = [
        config("scenario=hm_ld_ruins", f"scenario.speed={v}").scenario.subscription_s for v in (2, 0.5, 0)
    ]
    assert lengths_s == [600, 2400, 60]
    assert config("scenario=hm_ld_ruins", "scenario.subscription_s=5").scenario.subscription_s == 5


@pytest.mark.parametrize("scenario", FERRIED)
def test_four_partitions_are_joined_only_by_ferries(scenario):
    model = config(f"scenario={scenario}").scenario
    links, roles = links_in_range(model.movement(1, 900), model.range_m, 900), model.roles(1)
    standing = links.b < 7
    assert list(zip(links.a[standing], links.b[standing], strict=True)) == [(0, 1), (3, 4), (5, 6)]
    assert (roles.ferries, roles.remote_areas) == ((7, 8, 9, 10), (("B",), ("C", "D"), ("E", "F")))
    for ferry in roles.ferries:
        visits_ns = links.up_ns[(links.a == 6) & (links.b == ferry) & (links.up_ns > 0)]
        assert np.diff(visits_ns) / SECOND == pytest.approx(300) and len(visits_ns) > 1


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["scenario.range_m=120"], "range_m reaches from one partition to another"),
        (["scenario.range_m=2"], "no stop is within range_m"),
        (["scenario.nodes=6"], "at least 7"),
        (["scenario.stops=[[0,30],[0,30],[100,30],[200,30],[300,30]]"], "twice in a row"),
        (["scenario.stops=[[0,30],[400,30]]"], "outside width_m"),
        (["placement=remote_areas", "placement.ferries=[70]"], "placement.ferries: there is no node '70'"),
        (["placement=remote_areas", "placement.areas=[[B],[G]]"], "placement.areas: there is no stream 'G'"),
        (["network.drop=newest"], "network.drop: there is no drop policy"),
        (["cep=slack", "buffer_s=inf"], "buffer_s: cep=slack"),
    ],
)
def test_what_is_impossible_is_refused(overrides, message):
    with pytest.raises(InputError, match=message):
        config("scenario=hm_ld_ruins", *overrides)


@pytest.mark.parametrize("scenario", FERRIED)
def test_remote_areas_detects_hs_hc_by_ferry(scenario):
    run = tables(f"scenario={scenario}", "placement=remote_areas", "query=hs_hc", BRIEF)
    found = metrics(run)
    assert (found["true_positives"], found["false_positives"], found["duplicates"]) == (5, 0, 3 * 5)
    assert found["placed_in_time"] and found["delay_mean_s"] > 130  # a ferry needs that long from F
    root = run["hosts"].filter(operator_id=10).sort("replica")
    assert root.select("replica", "node").rows() == [(0, 7), (1, 8), (2, 9), (3, 10)]


@pytest.mark.parametrize("placement", ["centralized", "remote_areas"])
def test_olsr_delivers_nothing_from_the_far_partitions(placement):
    run = tables("scenario=hm_ld_ruins", "network=olsr", f"placement={placement}", "query=hs_hc", BRIEF)
    assert (metrics(run)["delivery_ratio"], metrics(run)["delay_mean_s"]) == (0, None)
    arrived = run["messages"].filter(outcome="delivered", receiver=0)
    assert not set(arrived["origin"]) & {2, 3, 4, 5, 6} and not arrived.is_empty()


@pytest.mark.parametrize("network", ["epidemic", "spray_and_wait", "prophet"])
def test_the_invariant_holds_when_messages_are_carried(network):
    query = "query.text=(A[value > 30]{2} | D[value > 60]) -> (E & F[value < 50] within 1s) within 6s"
    run = tables(
        *("scenario=hm_ld_ruins", f"network={network}", "placement=one_hop_neighbors", query, "buffer_s=inf"),
        *("workload=periodic", "workload.duration_s=60"),
    )
    assert {*map(tuple, run["notifications"]["readings"])} == {*map(tuple, run["expected"]["readings"])}
    assert run["expected"].height > 5 and metrics(run)["false_positives"] == 0


def test_summaries_are_overhead_of_no_query():
    case = "scenario=hm_ld_ruins", "placement=centralized", "query=ls_hc", BRIEF
    run = tables(*case, "log.beacons=true")
    summaries, found = run["messages"].filter(pl.col("attempts") > 0, kind="summary"), metrics(run)
    assert summaries["bytes"].sum() == found["summary_bytes"] > 0 and summaries["query_id"].is_null().all()
    kinds = "subscription", "event", "marker", "ack", "summary"
    assert found["overhead_bytes"] == sum(found[f"{kind}_bytes"] for kind in kinds)
    assert run["messages"].filter(pl.col("message_id") < 0)["message_id"].is_unique().all()
    assert metrics(tables(*case, "log.level=metrics")) == found


def test_a_message_that_expires_is_sent_anew():
    run = tables("scenario=hm_ld_ruins", "placement=centralized", "query=ls_lc_far", "network.lifetime_s=200")
    assert metrics(run)["delivery_ratio"] == 1 and metrics(run)["retransmissions"] > 0
    assert "expired" in run["carried"]["cause"]


def test_a_run_may_end_soon_after_its_last_detection():
    run = tables("scenario=hm_ld_ruins", "placement=centralized", "query=ls_hc", BRIEF, "linger_s=3")
    assert run["phases"]["end_ns"].item() == run["notifications"]["time_ns"].max() + 3 * SECOND
    early = tables("placement=one_hop_neighbors", "query=ls_lc", "linger_s=0")["phases"]
    assert early["end_ns"].item() == early["drain_ns"].item()


def test_operators_stay_where_they_are_when_a_policys_patience_ends():
    run = tables("scenario=hm_ld_ruins", "placement=topology_tree", BRIEF)
    assert run["hosts"]["node"].to_list() == [0, 0, 0] and run["unplaced"].is_empty()
    assert run["plans"].select("end_ns", "outcome").rows() == [(80 * SECOND, "stayed")]
    assert metrics(run)["delivery_ratio"] == 1


def test_a_policy_may_give_up_instead():
    run = tables("scenario=hm_ld_ruins", "placement=topology_tree", "middleware.without_route=give_up", BRIEF)
    assert run["hosts"].is_empty() and run["unplaced"]["operator_id"].to_list() == [0, 1, 2]
    assert 80 * SECOND <= run["unplaced"]["time_ns"][0] < 82 * SECOND


def test_events_are_carried_through_an_office(public_traces):
    office = (
        f"scenario.trace={public_traces / 'sociopatterns' / 'tij_InVS.dat'}",
        *("scenario.pick_over_s=40000", "scenario.drain_s=40000", "placement=centralized", "query.text=B"),
    )
    assert metrics(tables(*office, "network=epidemic", "network.lifetime_s=40000"))["delivery_ratio"] == 1
