"""Whole runs with node classes."""

import random

import polars as pl
import pytest

from dcep.core.units import SECOND
from dcep.errors import InputError
from dcep.sim.infrastructure import equipped
from tests.support import PLACEMENTS, TRANSPORTS, config, metrics, tables, warnings_of

CLASSES = "vehicle:{nodes:'car*'},roadside_unit:{at:[[0,0],[1000,0]]},edge_server:{count:1},cloud:{count:1}"
SHORT = "scenario.warmup_s=10", "scenario.subscription_s=20", "workload.rounds=4", "workload.period_s=10"


@pytest.fixture
def street(tmp_path):
    """From each car's (time, x), the overrides of a street with two roadside units and a range of 100 m."""

    def overrides(*tracks, network="ideal", classes=CLASSES, sink="cloud"):
        tracks = tracks or ([(0, 50), (999, 50)], [(0, 950), (999, 950)])
        rows = [f"{t},car{number},{x},0\n" for number, track in enumerate(tracks) for t, x in track]
        (file := tmp_path / f"{len(list(tmp_path.iterdir()))}.csv").write_text(
            "".join(["time,node,x,y\n", *rows])
        )
        return (
            *(f"scenario.trace={file}", "scenario.range_m=100", "scenario.max_gap_s=10000"),
            *(f"scenario.classes={{{classes}}}", f"scenario.sink={sink}", "scenario.sources=[car0,car1]"),
            *(f"network={network}", "query=ls_lc", *SHORT),
        )

    return overrides


def labels_of(run, nodes):
    return run["nodes"]["label"].gather(nodes).to_list()


def test_labels_win_over_patterns_and_those_over_classes(street):
    classes = CLASSES.replace("'car*'", "'car*',speed:2,battery_j:5").replace("cloud:{", "cloud:{speed:50,")
    own = config(
        *street(classes=classes),
        *("processing.speeds={car1:3,roadside_unit:4,rsu*:6,rsu1:7}", "resources.battery_j=9"),
        "constraints.capacities={vehicle:0}",
    )
    own = equipped(own, own.roles())
    assert own.processing.speeds == {"car0": 2, "car1": 3, "cloud": 50, "rsu0": 6, "rsu1": 7}
    assert own.resources.batteries == {"car0": 5, "car1": 5} | dict.fromkeys(
        ["cloud", "edge", "rsu0", "rsu1"]
    )
    assert own.constraints.capacities == {"car0": 0, "car1": 0}


@pytest.mark.parametrize(
    "added, meant",
    [
        ("roadside_units:{at:[5,5]}", "roadside_unit"),
        ("RSU:{at:[5,5]}", "roadside_unit"),
        ("clod:{count:1}", "cloud"),
        ("roadside_units:{at:[5,5],interfaces:[radio,wired]}", None),
        ("sensors:{at:[5,5]}", None),
        ("bus:{at:[5,5]},sensor:{count:0}", None),
    ],
)
def test_a_name_that_just_misses_a_known_class_and_so_its_defaults_is_warned_of(street, added, meant):
    slips = [each for each in warnings_of(*street(classes=f"{CLASSES},{added}")) if "of your own" in each]
    assert [f"none of {meant}'s" in each for each in slips] == [True] * bool(meant)


def test_only_runs_with_a_wired_class_store_a_backhaul(street):
    assert config(*street()).identity()["backhaul"]["cellular"]["delay_s"] == 0.04
    alone = street(classes="vehicle:{nodes:'car*'}", sink="car0")
    assert "backhaul" not in config(*alone).identity()
    assert any("no cellular link to use" in warning for warning in warnings_of(*alone))


@pytest.mark.parametrize(
    "override, error",
    [
        ("network=epidemic", "network: the class cloud is wired, and epidemic takes no backhaul; use olsr"),
        (
            "backhaul.gateway=car0",
            "backhaul.gateway: node car0 has no wired interface; expected one of cloud,",
        ),
        ("backhaul.gateway=roadside_unit", "'roadside_unit' names 2 nodes, rsu0 to rsu1; choose one"),
        ("backhaul.cellular.los=1", r"backhaul.cellular.los: unknown key; did you mean loss\?"),
        ("scenario.classes.cloud.sped=1", r"cloud.sped: unknown key; did you mean speed\?"),
        ("scenario.classes.vehicles.speed=2", r"no node is of the class vehicles;.*did you mean vehicle\?"),
        ("scenario.classes.sensor.count=2", "sensor has a radio, which needs a position"),
        (
            "scenario.classes.sensor.at={latitude:1,longitude:2}",
            r"sensor.at: this scenario takes points as \[",
        ),
        (
            "faults.crashing=[bus]",
            "faults.crashing: there is no node 'bus'; .* classes are cloud, edge_server",
        ),
    ],
)
def test_bad_input(street, override, error):
    with pytest.raises(InputError, match=error):
        config(*(each for each in street() if each.split("=")[0] != override.split("=")[0]), override)


@pytest.mark.slow
def test_wires_from_a_file_and_bytes_by_kind_of_link(street, tmp_path):
    (file := tmp_path / "wires.csv").write_text("a,b,delay_s\nrsu0,rsu1,0.1\nrsu1,edge,\n")
    drive = (
        *street([(0, 50), (999, 50)], [(0, 500), (999, 500)]),
        f"backhaul.edges={file}",
        "placement=centralized",
    )
    with pytest.raises(InputError, match=r"no wires of .* lead from edge to the gateway, cloud"):
        config(*drive)
    file.write_text(f"{file.read_text()}edge,cloud,\n")
    run = tables(*drive)
    hops = run["messages"].join(run["hop_links"], ["message_id", "hop", "time_ns", "sender"])
    way = hops.filter(kind="event", origin=0).head(4)
    assert way["link"].to_list() == ["radio", "wired", "wired", "wired"]
    assert ((way["end_ns"] - way["time_ns"]) // 1_000_000).to_list() == [1, 100, 2, 20]
    sums = {f"{link}_bytes": total for link, total in hops.group_by("link").agg(pl.col("bytes").sum()).rows()}
    for measured in metrics(run), metrics(tables(*drive, "log.level=metrics")):
        assert {name: measured[name] for name in sums} == sums and len(sums) == 3
        assert sum(sums.values()) == measured["overhead_bytes"] and measured["handovers"] == 0


@pytest.mark.slow
def test_an_absent_vehicle_is_silent_and_a_server_is_not_absent(street):
    cars = [(0, 50), (999, 50)], [(0, 950), (999, 950)], [(20.25, 500), (41.25, 500)]
    run = tables(*street(*cars, network="olsr"), "resources.idle_w=1", "log.beacons=true")
    sent = run["messages"].filter(pl.col("attempts") > 0, sender=2)["time_ns"]
    assert sent.min() >= 20.25 * SECOND and sent.max() < 41.25 * SECOND and len(sent) >= 10
    assert run["energy"]["idle_nj"][2:4].to_list() == [21 * SECOND, run["phases"]["end_ns"].item()]
    assert run["backhaul_links"].filter(a=2)["up_ns", "down_ns"].rows() == [(20.25 * SECOND, 41.25 * SECOND)]
    assert run["beacons"]["messages"][3] == 0  # the cloud


@pytest.mark.slow
def test_faults_befall_classes_and_spare_servers_at_random(street):
    outage = "faults.scripted=[{kind:outage,node:roadside_unit,other:edge,at_s:5,for_s:10}]"
    run = tables(*street(), outage, "faults.crash_every_s=20", "faults.crash_for_s=1")
    assert set(labels_of(run, run["faults"]["node"])) == {"rsu0", "rsu1"}
    cut = run["backhaul_links"].drop_nulls().filter(link="wired")
    assert cut["down_ns"].to_list() == [35 * SECOND] * 2
    assert metrics(run)["delivery_ratio"] == 1


@pytest.mark.slow
@pytest.mark.parametrize("placement", ["optimal", "bellman_ford", "fermat", "neighbor_exploration"])
def test_planners_go_by_prices(street, placement):
    """Each source is a cellular hop from the cloud, and the sink is a wire from there.

    Work costs least on the sink. There, the root takes two streams over the wire, and on the cloud it sends
    less than one. So it moves to the cloud unless the wire is cheap.
    """
    cars = [(0, 400), (999, 400)], [(0, 600), (999, 600)]
    work = "processing.event_s=0.001", "processing.speeds={edge:2}", "objective.energy=0.1"
    for prices, host in ("{wired:0.001}", "edge"), ("{wired:1}", "cloud"):
        run = tables(
            *street(*cars, sink="edge"), *work, f"placement={placement}", f"objective.prices={prices}"
        )
        assert labels_of(run, run["hosts"].filter(operator_id=2)["node"]) == [host]


@pytest.mark.slow
def test_aodv_floods_for_no_wired_node(street):
    """A HELLO has 20 bytes, and a route request 24."""
    cars = [(0, 50), (999, 50)], [(0, 500), (999, 500)]
    run = tables(*street(*cars, network="aodv", sink="rsu1"), "placement=centralized", "log.beacons=true")
    of_aodv = run["messages"].filter(pl.col("message_id").is_between(-(2**39), -1))
    assert set(of_aodv["bytes"]) == {20} and metrics(run)["delivery_ratio"] == 1


def drive(chance):
    """From a place that has a link, to and fro, and at last into the coverage."""
    start, turns = chance.choice([0, 500, 1000]), [(t, round(chance.uniform(-150, 1150))) for t in (60, 90)]
    return [(0, start), (30, start), *turns, (120, 500), (999, 500)]


@pytest.mark.slow
@pytest.mark.parametrize("network", ["ideal", "olsr", "aodv"])
def test_the_invariant_holds_across_a_backhaul(street, network):
    """Under handovers, holes in the coverage, lossy cells and cut wires, with sinks of every class."""
    handovers = 0
    for seed in range(6):
        chance = random.Random(f"{network} {seed}")
        cars = [drive(chance) for _ in range(4)]
        run = tables(
            *street(*cars, network=network, sink=chance.choice(["cloud", "edge", "rsu1", "car2"])),
            f"placement={chance.choice([*PLACEMENTS, 'random', 'producer_consumer', 'optimal'])}",
            *(f"transport={TRANSPORTS[seed % 3]}", f"seed={seed}", "log.beacons=true"),
            *(
                f"backhaul.prefer={chance.choice(['radio', 'cellular'])}",
                f"backhaul.attach_hops={1 + seed % 2}",
            ),
            *("backhaul.cellular.loss=0.1", "backhaul.cellular.coverage=[{at:[500,0],radius_m:420}]"),
            "faults.scripted=[{kind:outage,node:edge,at_s:10,for_s:8}]",
        )
        found = metrics(run)
        assert found["placed_in_time"], seed
        assert (found["true_positives"], found["false_positives"], found["duplicates"]) == (4, 0, 0), seed
        handovers += found["handovers"]
        if seed % 3 != 1:  # relays that take custody send a hop again
            hops = run["messages"].sort("time_ns", "hop").group_by("message_id").agg("hop")["hop"].to_list()
            assert all(each == list(range(len(each))) for each in hops), seed
    assert handovers > 3


@pytest.mark.slow
def test_a_hop_of_custody_may_pass_its_own_end_on_the_way_to_a_unit():
    """Under fading, AODV often loses the route to a neighbour and keeps one through it."""
    run = tables(
        *("seed=234", "scenario.nodes=16", "scenario.speed=1", "scenario.sink=cloud", "scenario.drain_s=40"),
        "scenario.classes={vehicle:{nodes:'1*'},roadside_unit:{at:[[25,25],[75,45]]},cloud:{count:1}}",
        "scenario.classes.edge_server.at=[50,30]",
        *("network=aodv", "phy=80211a", "phy.nakagami_m=1", "transport=hop_by_hop"),
        *("placement=automatic", "query=ls_lc", "workload.rounds=2"),
    )
    assert metrics(run)["delivery_ratio"] == 1
    assert run["messages"]["message_id"].is_in(run["contents"]["message_id"].implode()).all()
