"""The backhaul on ideal radios, whose hops take 1 ms, so that every time can be worked out."""

import random
from dataclasses import replace
from functools import partial
from itertools import permutations

import numpy as np
import pytest

from dcep.core.movement import Movement
from dcep.core.records import LINKS
from dcep.core.units import NEVER, SECOND, nanoseconds
from dcep.net.backhaul.layer import BackhaulNetwork
from dcep.net.backhaul.settings import Backhaul
from dcep.net.network import NOBODY, REROUTED, Outcome
from dcep.net.networks.ideal import Ideal
from dcep.scenario.classes import INTERFACES
from dcep.scenario.faults import Fault, without_outages
from dcep.scenario.roles import Roles
from dcep.sim.infrastructure import of_radios
from dcep.sim.truth import TrueTopology

MS = SECOND // 1000
NOWHERE = [(0, np.nan, np.nan)]
CLASSES = {"car": "vehicle", "sen": "sensor", "rsu": "roadside_unit", "edg": "edge_server", "clo": "cloud"}
STREET = {"rsu0": [(0, 0, 0)], "rsu1": [(0, 1000, 0)], "edge": NOWHERE, "cloud": NOWHERE}


def at(x):
    return [(0, x, 0)]


class Net:
    """Nodes go by their labels, whose first letters give their classes. The range is 100 m."""

    def __init__(self, tracks, outages=(), unit=INTERFACES["roadside_unit"], **settings):
        self.labels, backhaul = tuple(tracks), Backhaul(**settings)
        names, self.id = [CLASSES[label[:3]] for label in tracks], self.labels.index
        classes = {name: tuple(n for n, each in enumerate(names) if each == name) for name in names}
        interfaces = {
            node: tuple((INTERFACES | {"roadside_unit": unit})[name]) for node, name in enumerate(names)
        }
        roles = Roles(self.labels, 0, {}, classes=classes, interfaces=interfaces)
        movement = Movement.from_tracks(list(tracks.values()), self.labels)
        topology = Ideal().connect(of_radios(movement, roles), 100, 1000)
        faults = [Fault(s * SECOND, None, "outage", self.id(a), self.id(b)) for s, a, b in outages]
        self.layout = backhaul.layout(roles, movement, lambda spot, key: spot, 1000)
        self.layout = self.layout.cut(partial(without_outages, faults=faults))
        self.truth = TrueTopology(replace(topology, movement=movement), self.layout)
        self.network = BackhaulNetwork(Ideal().build(topology, 1), backhaul, self.layout, topology, True)
        self.routing, self.arrivals, self.told, self.sent = self.network.routing, {}, [], 0

    def until(self, time_s):
        while (result := self.network.advance(nanoseconds(time_s)))[1] != NOBODY:
            if result[1] >= REROUTED:
                self.told.append((result[0], self.labels[result[1] - REROUTED]))
            else:
                self.arrivals[result[1]] = result[0]
        return self

    def send(self, origin, destination, size=100):
        self.sent += 1
        return self.network.send(self.sent - 1, self.id(origin), self.id(destination), size, 3)

    def trip(self, origin, destination):
        """The hops of a datagram that is sent now, as 'link>receiver', and the outcome of the last."""
        self.send(origin, destination)
        hops = self.until(self.network.now / SECOND + 0.3).network.take_hops()
        hops = hops[hops["message_id"] == self.sent - 1]
        assert hops["hop"].tolist() == list(range(len(hops)))
        assert set(hops[["origin", "destination"]].tolist()) == {(self.id(origin), self.id(destination))}
        steps = [f"{LINKS[k]}>{self.labels[to]}" for k, to in hops[["link", "receiver"]].tolist() if to >= 0]
        return " ".join([*steps, Outcome(hops["outcome"][-1]).name.lower()])

    def visits(self):
        return [(self.labels[u], s / SECOND, e / SECOND) for _, u, _, s, e in self.network.roaming.log]


def test_a_datagram_takes_the_sum_of_its_links_times():
    net = Net({"car": at(50), **STREET}, wired={"rate_mbps": 8}).until(5)
    net.send("car", "cloud", 970)  # 1,000 bytes with headers, and so 1 ms on each wire
    assert net.until(6).arrivals == {0: 5 * SECOND + (1 + 1 + 2 + 1 + 20) * MS}


def test_cellular_links_queue_at_their_own_rates_and_drop_the_tail():
    cellular = {"up_mbps": 1, "down_mbps": 4, "delay_s": 0.03, "queue_packets": 1}
    net = Net({"car": at(500), **STREET}, cellular=cellular).until(5)
    for ends in [("car", "cloud")] * 3 + [("cloud", "car")]:
        assert net.send(*ends, 972)
    assert net.until(6).arrivals == {id: 5 * SECOND + ms * MS for id, ms in ((0, 38), (1, 46), (3, 32))}
    hops = net.network.take_hops()
    assert hops["outcome"][hops["message_id"] == 2].tolist() == [Outcome.QUEUE_FULL]
    assert net.network.airtime(net.id("car"))[:2] == (16 * MS, 2 * MS)


def test_cellular_links_lose_their_share():
    net = Net({"car": at(500), **STREET}, cellular={"loss": 0.2, "queue_packets": 5000}).until(1)
    for _ in range(4000):
        net.send("car", "cloud")
    assert len(net.until(3).arrivals) == pytest.approx(3200, abs=3 * 25.3)  # binomial


def test_there_is_a_cellular_link_only_in_coverage_and_a_watcher_hears_of_it():
    coverage = [{"at": (400, 0), "radius_m": 50}]
    net = Net({"car": [(0, 300, 0), (20, 500, 0)], **STREET}, cellular={"coverage": coverage}).until(1)
    assert not net.send("car", "cloud") and not net.send("cloud", "car")
    net.routing.watch_routes(net.id("car"))
    assert net.until(14.6).told == [(5 * SECOND, "car")]
    assert net.trip("car", "edge") == "cellular>cloud wired>edge delivered"
    assert net.until(15).trip("car", "edge") == "no_route"


@pytest.mark.parametrize(
    "ends, way",
    [
        ("car0 car1", "radio>car1"),
        ("car0 car2", "radio>rsu0 wired>edge wired>rsu1 radio>car2"),
        ("car0 car3", "radio>rsu0 wired>edge wired>cloud cellular>car3"),
        ("car3 car0", "cellular>cloud wired>edge wired>rsu0 radio>car0"),
        ("car1 rsu0", "cellular>cloud wired>edge wired>rsu0"),
        ("sensor cloud", "radio>car1 radio>car0 radio>rsu0 wired>edge wired>cloud"),
        ("car2 sensor", "radio>rsu1 wired>edge wired>rsu0 radio>car0 radio>car1 radio>sensor"),
        ("rsu0 rsu1", "wired>edge wired>rsu1"),
    ],
)
def test_ways(ends, way):
    cars = {"car0": at(90), "car1": at(180), "car2": at(950), "car3": at(600), "sensor": at(270)}
    net = Net({**cars, **STREET}).until(3)
    origin, destination = map(net.id, ends.split())
    assert net.trip(*ends.split()) == f"{way} delivered"
    assert net.routing.next_hop(origin, destination) == net.id(way.split()[0].partition(">")[2])
    assert net.routing.next_hop(origin, destination) in net.routing.neighbours(origin)


def test_a_node_reckons_only_with_what_it_was_told():
    net = Net({"car0": at(90), "car1": at(950), "sensor": at(180), **STREET}).until(3)

    def by_link(*ends):
        lines = net.routing.line_hops(*map(net.id, ends))
        return [net.routing.hops(*map(net.id, ends)) - sum(lines), *lines]

    assert by_link("sensor", "cloud") == by_link("cloud", "sensor") == [2, 2, 0]
    assert by_link("edge", "car1") == [1, 1, 0]
    assert by_link("rsu0", "car1") == [0, 2, 1]  # as no registration of car1 has passed it
    path = net.routing.path(net.id("cloud"), net.id("sensor"))
    assert [net.labels[node] for node in path] == ["edge", "rsu0", "sensor"]


def test_settings_limit_the_hops_and_choose_the_way_in():
    tracks = {"car": at(90), "sensor0": at(180), "sensor1": at(270), **STREET}
    net = Net(tracks, attach_hops=2, prefer="cellular").until(3)
    assert net.trip("car", "edge") == "cellular>cloud wired>edge delivered"
    assert net.trip("edge", "car") == "wired>cloud cellular>car delivered"
    assert net.trip("sensor0", "edge") == "radio>car radio>rsu0 wired>edge delivered"
    assert net.trip("sensor1", "edge") == "no_route"
    # The gateway has not heard of it, and says so. The unit then uses its radio's route.
    assert net.trip("rsu0", "sensor1") == "wired>edge wired>cloud no_route"
    assert net.trip("rsu0", "sensor1") == "radio>car radio>sensor0 radio>sensor1 delivered"


def test_a_drive_past_two_units():
    """At 20 m/s, it leaves the first at 5 s and meets the second at 45 s. Adverts are up to 0.1 s late."""
    net = Net({"car": [(0, 0, 0), (50, 1000, 0)], **STREET})
    assert net.until(4.5).trip("cloud", "car") == "wired>edge wired>rsu0 radio>car delivered"
    assert net.until(5.5).trip("cloud", "car") == "wired>edge wired>rsu0 no_route"  # a stale binding
    assert net.until(6.8).trip("cloud", "car") == "cellular>car delivered"
    assert net.trip("edge", "car") == "wired>cloud cellular>car delivered"
    assert net.until(45.2).trip("cloud", "car") == "wired>edge wired>rsu1 radio>car delivered"
    late = partial(pytest.approx, abs=0.0625)
    assert net.visits() == [("rsu0", late(0.062), late(6.55)), ("rsu1", late(45.062), NEVER / SECOND)]


def test_where_ranges_overlap_it_hands_over_to_the_nearer_unit_without_a_gap():
    """The second is nearer by a tenth from 78.9 m on, which is at 7.89 s."""
    net = Net({"car": [(0, 0, 0), (15, 150, 0)], **STREET, "rsu1": at(150)}).until(8.3)
    (first, _, left_s), (second, joined_s, _) = net.visits()
    assert (first, second, left_s) == ("rsu0", "rsu1", joined_s) and 8 < joined_s < 8.125
    assert not net.routing.binding(net.id("rsu0"), net.id("car"))  # the server has revoked it


def test_signalling_is_counted_as_beacons():
    """In 7 s: 7 adverts from each unit; 2 registrations, each with its answer and two wires."""
    net = Net({"car": at(50), **STREET}).until(6.9)
    hops = net.network.take_hops()
    assert net.network.beacon_totals().tolist() == [(n, 24 * n) for n in (2, 7 + 2 + 2, 7, 2, 0)]
    assert len(hops) == 22 and (hops["message_id"] < 0).all() and not hops["tag"].any()
    assert net.network.log.totals["messages"].tolist() == [[0, 18], [0, 4], [0, 0]]


def test_a_cut_wire_leaves_the_cellular_link():
    net = Net({"car": at(50), **STREET}, outages=[(3, "edge", "cloud")]).until(3)
    assert net.trip("cloud", "car") == "cellular>car delivered"
    assert net.trip("car", "cloud") == "radio>rsu0 no_route"
    assert net.trip("car", "cloud") == "cellular>cloud delivered"
    assert net.trip("car", "edge") == "radio>rsu0 wired>edge delivered"


def test_a_unit_may_have_a_cellular_link_in_place_of_a_wire():
    net = Net({"sensor0": at(50), "sensor1": at(950), **STREET}, unit=["radio", "cellular"]).until(3)
    assert net.trip("sensor0", "edge") == "radio>rsu0 cellular>cloud wired>edge delivered"
    assert net.trip("sensor1", "sensor0") == "radio>rsu1 cellular>cloud cellular>rsu0 radio>sensor0 delivered"
    assert net.routing.line_hops(net.id("sensor0"), net.id("edge")) == (1, 1)
    assert net.routing.line_hops(net.id("cloud"), net.id("sensor0")) == (0, 1)


def test_a_crash_takes_a_nodes_queue_and_what_it_knew():
    net = Net({"car": at(50), **STREET}, wired={"rate_mbps": 0.008}).until(3)
    net.send("edge", "cloud", 970), net.send("edge", "cloud", 970)  # a second each
    net.until(3.5).network.switch(net.id("edge"), on=False)
    net.until(3.6).network.switch(net.id("edge"), on=True)
    assert net.routing.next_hop(net.id("edge"), net.id("car")) == net.id("cloud")
    hops = net.until(10).network.take_hops()
    assert hops["outcome"][hops["message_id"] >= 0].tolist() == [Outcome.DELIVERED, Outcome.SENDER_DOWN]
    assert net.routing.next_hop(net.id("edge"), net.id("car")) == net.id("rsu0")


def test_units_are_wired_to_their_nearest_server_or_share_them_out():
    def wires(tracks):
        net = Net(tracks)
        return {f"{net.labels[a]}-{net.labels[b]}": delay_s for a, b, _, delay_s in net.layout.edges}

    units = {f"rsu{number}": at(100 * number) for number in range(4)}
    assert wires(units) == dict.fromkeys(["rsu0-rsu1", "rsu1-rsu2", "rsu2-rsu3"], 0.002)
    assert wires(units | {"cloud": NOWHERE}) == {f"{unit}-cloud": 0.02 for unit in units}
    for places, servers in ((NOWHERE, NOWHERE), "0011"), ((at(290), at(200)), "1110"):
        found = wires(units | dict(zip(["edge0", "edge1"], places, strict=True)) | {"cloud": NOWHERE})
        below = {f"{unit}-edge{server}": 0.002 for unit, server in zip(units, servers, strict=True)}
        assert found == below | {"edge0-cloud": 0.02, "edge1-cloud": 0.02}


@pytest.mark.slow
def test_the_oracles_ways_are_those_that_datagrams_take():
    seen = set()
    for seed in range(12):
        chance = random.Random(seed)
        names = [f"{kind}{number}" for kind in ("car", "sensor", "rsu") for number in range(3)]
        tracks = {name: [(0, chance.uniform(0, 600), chance.uniform(0, 60))] for name in names}
        coverage = [{"at": (0, 0), "radius_m": 450}]
        prefer, hops = chance.choice(["radio", "cellular"]), chance.choice([None, 2])
        net = Net(
            tracks | {"edge0": NOWHERE, "edge1": NOWHERE, "cloud": NOWHERE},
            cellular={"coverage": coverage},
            unit=["radio", "wired" if seed % 4 else "cellular"],
            prefer=prefer,
            attach_hops=hops,
        ).until(6)
        ways = net.truth.ways(net.network.now)
        # Between two units that are as many hops away, the first advert may decide.
        away = [
            sorted(net.routing.radio.hops(node, u) or 99 + u for u in net.layout.units) for node in range(12)
        ]
        decided = [
            label for label, (first, second, _) in zip(net.labels, away, strict=True) if first < second
        ]
        for ends in chance.sample(list(permutations(decided, 2)), 30):
            trip = net.trip(*ends)
            trip = trip if trip.endswith("delivered") else net.trip(*ends)  # after a refusal
            taken = [trip.count(link) for link in LINKS] if trip.endswith("delivered") else [-1, 0, 0]
            assert ways[:, net.id(ends[0]), net.id(ends[1])].tolist() == taken, (seed, ends, trip)
            seen.add(tuple(np.sign(taken)))
    assert len(seen) >= 7
