"""Faults, energy and batteries in whole runs."""

import math
import random
import statistics
from itertools import pairwise

import polars as pl
import pytest

from dcep.core.movement import numbered
from dcep.core.units import NEVER, SECOND
from dcep.errors import InputError
from dcep.scenario.faults import Fault, Faults, without_outages
from dcep.scenario.links import Links
from dcep.scenario.roles import Roles
from tests.support import BRIEF, TRANSPORTS, config, metrics, tables

pytestmark = pytest.mark.slow

CHAIN = ("scenario=lm_hd_chain", "query.text=C", "placement=topology_tree", BRIEF)  # C is node 4
READINGS_NS = 90 * SECOND


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("faults.scripted=[{kind:crash,node:99,at_s:1}]", "faults.scripted.0.node: there is no node '99'"),
        (
            "faults.scripted=[{kind:outage,node:1,other:x,at_s:1}]",
            "faults.scripted.0.other: there is no node 'x'",
        ),
        ("faults.scripted=[{kind:outage,node:1,other:1,at_s:1}]", "another node"),
        ("faults.scripted=[{kind:crash,node:1,other:2,at_s:1}]", "only an outage"),
        ("faults.scripted=[{kind:melt,node:1,at_s:1}]", "faults.scripted.0.kind: expected"),
        ("faults.scripted=[{kind:crash,node:1,at_s:-91}]", "at_s: .* from -90 to 800 s"),
        ("faults.scripted=[{kind:crash,node:1,at_s:800}]", "at_s: .* from -90 to 800 s"),
        ("faults={crash_every_s:0.001,crash_for_s:0.001}", "faults.crash_every_s: a run may have"),
        ("resources.batteries={30:1}", "resources.batteries: there is no node '30'"),
        ("resources.memories={30:1}", "resources.memories: there is no node '30'"),
    ],
)
def test_refused_before_the_run(override, message):
    with pytest.raises(InputError, match=message):
        config(override, BRIEF)


def test_outages_are_cut_out_of_the_links():
    for seed in range(100):
        chance = random.Random(seed)
        spans = [
            (start := chance.randrange(30), chance.choice([start + 3, start + 9, NEVER])) for _ in range(16)
        ]
        links = Links.from_contacts(3, [(*chance.sample(range(3), 2), *span) for span in spans[:10]])
        ends = [
            (node, chance.choice([other, None]))
            for node, other in (chance.sample(range(3), 2) for _ in range(6))
        ]
        faults = [
            Fault(start, None if end == NEVER else end, "outage", *pair)
            for (start, end), pair in zip(spans[10:], ends, strict=True)
        ]
        cut = without_outages(links, faults)
        for time in range(45):
            before, after = (
                {*zip(each.a[each.live(time)], each.b[each.live(time)], strict=True)} for each in (links, cut)
            )
            out = [{f.node, f.other} - {None} for f in faults if f.time_ns <= time < (f.end_ns or NEVER)]
            assert after == {pair for pair in before if not any(nodes <= set(pair) for nodes in out)}


def test_drawn_crashes_have_their_rate_and_spare_the_sink_and_sources():
    roles, links = Roles(numbered(12), 0, {"A": 1}), Links.from_contacts(12, [])
    faults = Faults(crash_every_s=100, crash_for_s=20).schedule(roles, links, 1, 0, 60_000 * SECOND)
    assert {fault.node for fault in faults} == set(range(2, 12))
    assert len(faults) == pytest.approx(10 * 60_000 / 120, rel=0.04)
    own = [fault for fault in faults if fault.node == 2]
    ups_s = [(after.time_ns - before.end_ns) / SECOND for before, after in pairwise(own)]
    assert statistics.stdev(ups_s) == pytest.approx(100, rel=0.2) and min(ups_s) >= 0


def test_faults_do_not_depend_on_the_policy():
    drawn = ("faults.crash_every_s=200", "faults.outage_every_s=200", "resources.battery_j=1000", BRIEF)
    first, second = (tables(*drawn, f"placement={each}") for each in ("centralized", "heuristic"))
    assert first["faults"].equals(second["faults"]) and first["links"].equals(second["links"])
    assert metrics(first)["crashes"] == first["faults"].filter(kind="crash").height > 20


@pytest.mark.parametrize("fault", ["kind:crash,node:2", "kind:outage,node:2", "kind:outage,node:3,other:2"])
@pytest.mark.parametrize("network", ["olsr", "epidemic", "ideal", "wired"])
def test_events_wait_for_a_relay_to_come_back(network, fault):
    run = tables(
        *CHAIN, f"network={network}", f"faults.scripted=[{{{fault},at_s:3,for_s:40}}]", "log.beacons=true"
    )
    times_s = ((run["notifications"]["time_ns"] - READINGS_NS) / SECOND).to_list()
    assert [time_s < 3 for time_s in times_s] == [True, True, False, False, False]
    assert 43 <= times_s[2] <= times_s[4] < 63
    if "crash" in fault:
        down = pl.col("time_ns").is_between(
            READINGS_NS + 3.01 * SECOND, READINGS_NS + 43 * SECOND, closed="left"
        )
        assert run["messages"].filter(down, pl.col("attempts") > 0, sender=2).is_empty()
        assert run["receptions"].filter(down, receiver=2).is_empty()


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_a_restarted_node_has_forgotten_its_routes(transport):
    run = tables(
        *CHAIN, f"transport={transport}", "faults.scripted=[{kind:crash,node:4,at_s:1.9,for_s:0.05}]"
    )
    sent, kept = (run[name].filter(time_ns=READINGS_NS + 2 * SECOND) for name in ("messages", "waits"))
    expected = (["no_route"], []) if transport == "fixed_timer" else ([], ["no_route"])
    assert (sent["outcome"].to_list(), kept["cause"].to_list()) == expected


@pytest.mark.parametrize(
    "overrides",
    [
        "network=olsr",
        "network=wired scenario=lm_hd_chain",
        "network=ideal",
        "scenario=hm_ld_ruins placement=remote_areas network.buffer_bytes=3000 network.lifetime_s=250",
        "scenario=hm_hd_ruins network=spray_and_wait placement=one_hop_neighbors data_store=persistent",
        "scenario=changing placement=automatic scenario.speed=2 resources.battery_j=15",
        "scenario=hm_hd_ruins placement=mobility_aware",
        "network=ideal scenario.speed=2 placement=mobility_aware",
    ],
)
def test_every_message_and_event_is_accounted_for_under_crashes(overrides):
    faults = "faults={crash_every_s:60,crash_for_s:5,crashing:all,outage_every_s:100}"
    rest = ("query=mixed_hc", "workload.rounds=60", "buffer_s=5", "scenario.drain_s=150")
    run = tables(*overrides.split(), faults, *rest)
    hops, stays, contents = run["messages"].filter(pl.col("message_id") >= 0), run["carried"], run["contents"]
    through = hops.filter(outcome="delivered")
    delivered = set(through.filter(pl.col("receiver") == pl.col("destination"))["message_id"])
    carried = set(stays["message_id"])
    lost = set(hops.filter(pl.col("outcome") != "delivered")["message_id"]) - carried
    # A wait that a crash or a change of way ends has an id of its own: the message goes on under another.
    unsent = run["waits"].filter(~pl.col("message_id").is_in(delivered | lost | carried))
    assert set(contents["message_id"]) == delivered | lost | carried | set(unsent["message_id"])
    assert not delivered & lost and delivered
    contents = contents.join(unsent.drop_nulls("end_ns"), "message_id", "anti")

    # A copy is released as delivered only if it was, and every node that was handed one accounts for it.
    assert set(stays.filter(cause="delivered")["message_id"]) <= delivered
    handed = through.filter(pl.col("receiver") != pl.col("destination"), pl.col("message_id").is_in(carried))
    assert {*handed.select("message_id", "receiver").rows()} <= {*stays.select("message_id", "node").rows()}
    assert not carried or {"crashed", "delivered", "still_held"} <= set(stays["cause"])

    made = {*run["readings"]["reading_id"], *run["events"]["event_id"]}
    used = {id for inputs in run["events"]["inputs"].to_list() for id in inputs}
    discarded = set(run["discards"].filter(pl.col("cause") != "duplicate")["event_id"])
    undelivered = contents.filter(~pl.col("message_id").is_in(delivered))
    bundled = run["bundles"].join(undelivered, "original_id", "semi")
    under_way = {*undelivered["event_id"].drop_nulls(), *bundled["event_id"]}
    assert made == used | discarded | set(run["notifications"]["event_id"]) | under_way
    assert "source_down" in run["discards"]["cause"]


# A is the sink's neighbour, and B overhears it. No frame collides.
NEIGHBOURS = ("scenario=lm_hd_chain", "scenario.nodes=3", "query.text=A", "placement=centralized", BRIEF)


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_every_frame_of_a_transport_costs_its_airtime(transport):
    run = tables(*NEIGHBOURS, f"transport={transport}")
    assert (run["messages"]["attempts"] == 1).all() and {"subscription", "ack"} < set(run["messages"]["kind"])
    on_air_ns = [0, 0, 0]
    for sender, receiver, size, end_ns in (
        run["messages"].select("sender", "receiver", "bytes", "end_ns").rows()
    ):
        on_air_ns[sender] += 1000 * (192 + math.ceil(8 * (size + 64) / 11))
        if end_ns < run["phases"]["end_ns"].item():  # or the run ends before the link's acknowledgement
            on_air_ns[receiver] += 1000 * (192 + 11)
    from_sink_ns, from_a_ns, _ = on_air_ns
    assert run["energy"]["sending_nj"].to_list() == [round(1.14 * ns) for ns in on_air_ns]
    assert run["energy"]["receiving_nj"].to_list() == [
        round(0.939 * ns) for ns in (from_a_ns, from_sink_ns, from_a_ns)
    ]


def test_energy_follows_from_the_airtime_of_frames():
    only_events = "transport=fixed_timer", "buffer_s=0", "placement.subscribe=false"
    run = tables(*NEIGHBOURS, *only_events, "processing.event_s=0.01")
    event_us, ack_us, link_ack_us = 192 + 94, 192 + 67, 192 + 11  # 128, 92 and 14 bytes at 11 Mb/s
    from_a_ns, from_sink_ns = (5 * 1000 * (us + link_ack_us) for us in (event_us, ack_us))
    assert (run["messages"]["attempts"] == 1).all() and run["messages"].height == 10
    assert run["energy"]["sending_nj"].to_list() == [round(1.14 * ns) for ns in (from_sink_ns, from_a_ns, 0)]
    assert run["energy"]["receiving_nj"].to_list() == [
        round(0.939 * ns) for ns in (from_a_ns, from_sink_ns, from_a_ns)
    ]
    assert run["energy"]["processing_nj"].to_list() == [5 * 10**7, 0, 0]
    sent = run["beacons"].select(ns=pl.col("messages") * (192 + 8 * 64) * 1000 + pl.col("bytes") * 8000)["ns"]
    assert run["energy"]["beacon_nj"][0] == pytest.approx(1.14 * sent[0] + 0.939 * sent[1], rel=0.02)
    found = metrics(run)
    assert found["energy_j"] == pytest.approx(sum(sum(row[1:]) for row in run["energy"].rows()) / 1e9)
    assert (found["network_lifetime_s"], found["flat_nodes"]) == (None, 0)


def test_a_battery_lasts_its_joules_over_its_watts():
    resources = "resources={idle_w:0.5,battery_j:200,batteries:{0:null,2:47.25}}"
    faults = "faults.scripted=[{kind:crash,node:19,at_s:0,for_s:50},{kind:crash,node:2,at_s:100,for_s:1}]"
    run = tables(*CHAIN, "network=ideal", resources, faults)
    flat_s = {
        node: ns / SECOND for node, ns in run["faults"].filter(kind="flat").select("node", "time_ns").rows()
    }
    assert flat_s[19] == pytest.approx(450, abs=0.011) and flat_s[10] == pytest.approx(400, abs=0.011)
    found = metrics(run)
    assert found["network_lifetime_s"] == flat_s[2] == pytest.approx(94.5, abs=0.05)
    assert (found["flat_nodes"], found["true_positives"]) == (19, 3)
    assert sum(run["energy"].row(2)[1:]) == pytest.approx(47.25e9, rel=0.001)  # it never comes back


def test_operators_stop_on_a_low_battery():
    """A tenth is left at 94.5 s, and the source's next marker comes at 95."""
    run = tables(*CHAIN, "network=ideal", "resources={idle_w:1,batteries:{4:105}}")
    assert run["activations"].select(pl.col("time_ns") // SECOND, "node", "active").rows() == [(95, 4, False)]
    assert metrics(run)["true_positives"] == 3 and metrics(run)["deactivations"] == 1


def test_rationing_resumes_as_time_passes():
    """Each event costs a joule. The ration is 0.02 J a second, so 1.8 J are due at the first reading."""
    rationing = (
        "resource_manager=rationing",
        "resource_manager.mission_s=1000",
        "resource_manager.advance=0",
    )
    run = tables(*CHAIN, "network=ideal", *rationing, "resources.batteries={4:20}", "processing.event_s=1")
    assert metrics(run)["delivery_ratio"] == 1 and run["activations"]["active"][:2].to_list() == [False, True]
    assert (run["notifications"]["time_ns"] / SECOND).to_list() == pytest.approx(
        [91, 93, 101, 151, 201], abs=1.1
    )
