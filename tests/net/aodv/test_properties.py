"""What holds on any movement and under any load."""

import numpy as np
import pytest
from pydantic import ValidationError

from dcep.core.units import SECOND
from dcep.errors import InputError
from dcep.net.aodv import GROW_FLOODS
from dcep.net.aodv.state import AodvState
from dcep.net.network import NOBODY, REROUTED, Outcome
from dcep.net.networks.aodv import Aodv
from dcep.net.wifi import engine
from dcep.net.wifi.compiler import members
from tests.net.wifi.interpreted import interpreted  # noqa: F401 (a fixture)
from tests.net.wifi.scenes import Scene, chain, scattered, scripted

NODES = 25


def busy_run(datagrams=2000, seconds=20, nodes=NODES, meddle=False, **options):
    """Fast movement, overload and crashes. Meddling asks for all that may be asked, and grows the tables."""
    scene = Scene(scattered(nodes, seed=7, duration_s=40), model=Aodv, queue_lifetime_s=0.1, **options)
    network, routing = scene.network, scene.network.routing
    traffic, whims = np.random.default_rng(0), np.random.default_rng(1)
    shortages = list(range(engine.GROW_ROUTING - GROW_FLOODS, engine.PAUSED)) * 2
    for count, time_ns in enumerate(np.sort(traffic.integers(0, seconds * SECOND, datagrams)).tolist()):
        scene.send(time_ns, *traffic.choice(nodes, 2, replace=False).tolist(), size=1000)
        if count % 50 == 0:
            network.switch(count // 100 % nodes, on=count % 100 > 0)
        if meddle:
            node, other = whims.integers(nodes, size=2).tolist()
            neighbours, hops = routing.neighbours(node), routing.hops(node, other)
            assert (other in neighbours) == (hops == 1) == (routing.link_age_ns(node, other) is not None)
            assert 0 <= (routing.link_loss(node, other) or 0) <= 1
            routing.watch_routes(node)
            if count % 100 == 0 and shortages:
                network.grow(shortages.pop())
    return scene, scene.hops(seconds * SECOND)


@pytest.mark.parametrize(
    "options", [{}, {"link_feedback": False}, {"edge_loss": 0.5}, {"buffer_packets": 2, "requests_per_s": 1}]
)
def test_every_datagram_is_one_unbroken_chain_of_hops_with_one_end(options):
    scene, hops = busy_run(**options)
    first = hops["hop"] == 0
    assert hops["message_id"][first].tolist() == list(range(2000))
    before, after = hops[:-1][~first[1:]], hops[1:][~first[1:]]
    assert (before["outcome"] == Outcome.DELIVERED).all()
    assert before[["receiver", "end_ns"]].tolist() == after[["sender", "time_ns"]].tolist()
    last = hops[np.roll(first, -1)]
    arrived = last[last["outcome"] == Outcome.DELIVERED]
    assert (arrived["receiver"] == arrived["destination"]).all()
    assert sorted(arrived[["end_ns", "message_id"]].tolist()) == sorted(scene.deliveries)
    assert len(set(last["outcome"])) >= 6


@pytest.mark.slow
def test_asking_logging_and_growing_change_nothing():
    (plain, plain_hops), (watched, hops) = busy_run(), busy_run(meddle=True, log_beacons=True)
    assert np.array_equal(plain_hops, hops[hops["message_id"] >= 0])
    assert plain.deliveries == [each for each in watched.deliveries if each[1] < REROUTED]
    beacons, totals = hops[hops["message_id"] < 0], plain.network.beacon_totals()
    assert sorted(-beacons["message_id"]) == list(range(1, len(beacons) + 1))
    aired = np.bincount(beacons["sender"], beacons["bytes"] * beacons["attempts"])
    assert np.array_equal(totals["bytes"], aired)


def test_nodes_that_are_off_give_back_all_that_they_held():
    network = Scene(scattered(NODES, seed=1, duration_s=40), model=Aodv).network
    for node in range(1, NODES):
        network.advance(node * SECOND // 2)
        network.routing.discover(node, node // 2)
    for node in range(NODES):
        network.switch(node, on=False)
    network.advance(15 * SECOND)
    usage = network.tables.read("usage")
    assert (usage["messages"], usage["entries"], network.tables["run"]["packets"]) == (0, 0, 0)
    network.advance(20 * SECOND)
    events = network.totals()["events"]
    network.advance(1000 * SECOND)
    assert network.totals()["events"] == events


def revisits(hops):
    """The datagrams that came to some node twice."""
    visits, counts = np.unique(hops[["message_id", "sender"]], return_counts=True)
    return len(set(visits["message_id"][counts > 1]))


@pytest.mark.parametrize("duration_s", [0, 100])
@pytest.mark.parametrize(("destination_only", "most"), [(True, 0), (False, 20)])
def test_loops_come_only_of_replies_for_others_and_are_rare(duration_s, destination_only, most):
    """As in ns-3, losing a route raises no sequence number, so a stale reply can close a loop."""
    looped = 0
    for seed in range(5):
        scene = Scene(scattered(NODES, seed, duration_s), model=Aodv, destination_only=destination_only)
        traffic = np.random.default_rng(seed)
        for count in range(400):
            scene.send(count * SECOND // 4, *traffic.choice(NODES, 2, replace=False).tolist())
        looped += revisits(scene.hops(100 * SECOND))
        assert len(scene.deliveries) > 250
    assert looped <= most  # of 2,000


def table_bytes(scene):
    return sum(scene.network.tables[name].nbytes for name in members(AodvState) if name != "log")


@pytest.mark.slow
def test_memory_is_flat_in_simulated_time():
    scene, traffic, sizes = Scene(scattered(40, 1, 1000), model=Aodv), np.random.default_rng(0), []
    for second in range(1, 1001):
        scene.send(second * SECOND, *traffic.choice(40, 2, replace=False).tolist())
        if second % 200 == 0:
            sizes.append(table_bytes(scene))
    assert sizes[-1] < 1.5 * sizes[0]


def test_memory_is_linear_in_the_nodes():
    small, large = (table_bytes(Scene(chain(nodes), model=Aodv).run(2 * SECOND)) for nodes in (300, 3000))
    assert large < 10 * small


def test_an_error_lists_at_most_255_destinations():
    """Node 0 reaches 300 leaves by way of nodes 1 and 2, and then node 1 loses node 2."""
    links = [(0, 1), (1, 2, 0, 40 * SECOND), *((2, leaf) for leaf in range(3, 303))]
    options = {"hello_interval_s": 1000, "active_route_timeout_s": 100, "ttl_start": 3, "ttl_threshold": 3}
    scene = Scene(scripted(links), model=Aodv, log_beacons=True, **options)
    routing = scene.network.routing
    for leaf in range(3, 303):
        scene.run(leaf * SECOND // 9).network.routing.discover(leaf, 0)
    scene.send(40 * SECOND, 1, 2)
    known = [leaf for leaf in range(3, 303) if routing.next_hop(0, leaf) == 1]
    hops = scene.hops(41 * SECOND)
    errors = hops[(hops["message_id"] < 0) & (hops["sender"] == 1) & (hops["time_ns"] > 40 * SECOND)]
    assert sorted(errors["bytes"]) == [4 + 8 * (301 - 255), 4 + 8 * 255]
    assert {routing.next_hop(0, leaf) for leaf in known} == {NOBODY}


@pytest.mark.slow
def test_the_interpreted_kernel_gives_the_same_rows(request):
    small = {"datagrams": 20, "seconds": 2, "nodes": 14, "log_beacons": True}
    _, compiled = busy_run(**small)
    request.getfixturevalue("interpreted")
    assert np.array_equal(busy_run(**small)[1], compiled)


@pytest.mark.parametrize(
    ("key", "value"), [("net_diameter", 256), ("request_retries", 0), ("tc_interval_s", 5)]
)
def test_settings_out_of_range_are_refused(key, value):
    with pytest.raises(ValidationError, match=key):
        Aodv(kind="aodv", **{key: value})


def test_its_limits():
    model = Aodv(kind="aodv")
    model.check([""] * 10_000, 300)
    for nodes, duration_s in (20_001, 1), (10_000, 10_001):
        with pytest.raises(InputError, match=r"scenario\.nodes"):
            model.check([""] * nodes, duration_s)
