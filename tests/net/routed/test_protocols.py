"""Protocols in Python on small networks, against answers worked out by hand or by the compiled OLSR."""

from dataclasses import replace
from itertools import pairwise

import pytest

from dcep import RoutingProtocol
from dcep.core.movement import Movement
from dcep.core.units import NEVER, SECOND
from dcep.net.location import LocationSettings
from dcep.net.network import NOBODY, REROUTED, Outcome, Topology
from dcep.scenario.links import links_in_range
from tests.net.wifi.scenes import QUIET, US, Scene, chain, scripted
from workflow.template.config.network.greedy import Greedy


class Along(RoutingProtocol):
    """Static routes on a chain."""

    def next_hop(self, node, destination):
        return node.id + (1 if destination > node.id else -1)


class Silent(Along):
    hello_interval_s: float | None = None

    def neighbours(self, node):
        return []


def having(base=Silent, **methods):
    return type("Mine", (base,), {"__module__": __name__, **methods})


def at(*points):
    movement = Movement.from_tracks([[(0, *point)] for point in points])
    return Topology(links_in_range(movement, 20, 100), movement, 20)


def fates(hops):
    return [
        (*row[:3], Outcome(row[3]).name) for row in hops[["hop", "sender", "receiver", "outcome"]].tolist()
    ]


def test_a_datagram_crosses_a_chain_in_the_time_of_its_frames():
    scene = Scene(chain(4), model=Silent)
    assert scene.send(QUIET, 0, 3)
    assert fates(scene.hops()) == [(hop, hop, hop + 1, "DELIVERED") for hop in range(3)]
    frame, ack = 192 + 264 * 8 // 11, 10 + 192 + 11  # with DIFS before each frame
    assert scene.deliveries == [(QUIET + (3 * (50 + frame) + 2 * ack) * US, 0)]


def test_under_contention_the_log_is_that_of_olsr():
    options = {"queue_packets": 6, "max_attempts": 2}
    olsr, own = Scene(chain(5), **options).run(QUIET), Scene(chain(5), model=Silent, **options).run(QUIET)
    own.network._radio.tables["streams"][:] = olsr.network.tables["streams"]  # which its beacons drew on
    for scene in olsr, own:
        for turn in range(60):
            scene.send(QUIET + turn * 700 * US, *((0, 4), (4, 1), (2, 0))[turn % 3], size=100 + turn)
    hops = own.hops()
    assert hops.tolist() == olsr.hops().tolist() and own.deliveries == olsr.deliveries
    assert {Outcome.DELIVERED, Outcome.QUEUE_FULL, Outcome.RETRY_LIMIT} == set(hops["outcome"])


@pytest.mark.parametrize(
    ("table", "options", "last"),
    [
        ({0: 1, 1: 2}, {}, (2, 2, NOBODY, "NO_ROUTE")),
        ({0: 1, 1: 0}, {}, (2, 0, NOBODY, "LOOP")),
        ({0: 1, 1: 0}, {"drop_returned": False}, (64, 0, NOBODY, "TTL_EXPIRED")),
        ({0: 1, 1: 2, 2: 1}, {"hop_limit": 5}, (5, 1, NOBODY, "TTL_EXPIRED")),
        ({0: 1, 1: 3}, {}, (1, 1, 3, "OUT_OF_RANGE")),
        ({}, {}, (0, 0, NOBODY, "NO_ROUTE")),
    ],
)
def test_a_loss_is_logged_where_it_happens(table, options, last):
    scene = Scene(chain(4), model=having(next_hop=lambda _, node, to: table.get(node.id)), **options)
    assert scene.send(QUIET, 0, 3) == bool(table)
    assert fates(scene.hops())[last[0] :] == [last] and not scene.deliveries


def test_control_packets_and_headers_are_charged_by_size():
    heard, arrived = [], []

    class Mine(Silent):
        def start(self, node):
            if node.id == 1:
                node.after(1, node.broadcast, ("abc", 1, [2.5, True]))  # 3 + 4 + 4 + 4 bytes
                node.after(2, node.send, 2, {1: 2}, 100)

        def receive(self, node, sender, content):
            heard.append((node.id, sender, content))

        def forward(self, node, packet):
            packet.header = [*(packet.header or ()), node.id]
            return self.next_hop(node, packet.destination)

        def arrive(self, node, packet):
            arrived.append((packet.origin, packet.size, packet.hops, packet.previous, packet.header))

    scene = Scene(chain(3), model=Mine, log_beacons=True)
    scene.send(QUIET, 0, 2)
    hops, network = scene.hops(), scene.network
    assert sorted(heard[:2]) == [(node, 1, ("abc", 1, [2.5, True])) for node in (0, 2)]
    assert heard[0][2][2] is not heard[1][2][2] and heard[2:] == [(2, 1, {1: 2})]
    assert arrived == [(0, 200, 2, 1, [0, 1])]
    rows = hops[["message_id", "tag", "destination", "receiver", "bytes"]].tolist()
    assert rows == [
        (-2, 0, NOBODY, 2, 104),
        (-1, 0, NOBODY, NOBODY, 19),
        (0, 0, 2, 1, 204),
        (0, 0, 2, 2, 208),
    ]
    assert network.beacon_totals().tolist() == [(0, 0), (2, 123), (0, 0)]
    assert network.air_totals().tolist() == [(1, 268), (4, 83 + 168 + 14 + 272), (2, 28)]
    assert network.airtime(1).beacons_sent_ns == (192 + 83 * 8 + 192 + 123) * US
    assert network.airtime(0).beacons_heard_ns == network.airtime(1).beacons_sent_ns
    assert sorted(network.take_receptions()[["message_id", "receiver"]].tolist()) == [(-1, 0), (-1, 2)]


def test_a_failed_link_is_reported_once_and_forgotten_with_feedback():
    failed = []
    model = having(
        Along, link_failed=lambda _, node, other: failed.append((node.id, other, [*node.neighbours]))
    )
    for feedback in False, True:
        scene = Scene([(0, 1, 0, QUIET)], model=model, link_feedback=feedback)
        scene.send(QUIET, 0, 1)
        assert scene.hops()["attempts"].tolist() == [7]
    assert failed == [(0, 1, [1]), (0, 1, [])]


def test_a_crash_takes_state_timers_and_neighbours():
    rung, starts = [], []

    class Mine(Along):
        def start(self, node):
            if node.id == 1:
                starts.append((node.now_s, dict(vars(node.state)), node.neighbours, node.random.uniform()))
                node.state.old = True
                node.after(15, lambda: rung.append(node.now_s))

    scene = Scene(chain(3), model=Mine).run(11 * SECOND)
    routing = scene.network.routing
    scene.network.switch(1, False)
    assert routing.next_hop(1, 2) == NOBODY and routing.neighbours(1) == [] and scene.send(11 * SECOND, 0, 2)
    scene.run(13 * SECOND).network.switch(1, True)
    scene.send(QUIET, 0, 2)
    assert routing.neighbours(1) == [0, 2]
    assert [fate[3] for fate in fates(scene.hops(30 * SECOND))] == ["RECEIVER_DOWN", "DELIVERED", "DELIVERED"]
    assert [start[:3] for start in starts] == [(0, {}, {}), (13, {}, {})] and starts[0][3] != starts[1][3]
    assert rung == [28] and scene.network.beacon_totals()["messages"].tolist() == [15, 14, 15]


def test_hellos_tell_a_links_age_and_loss_and_carry_attachments():
    scene = Scene([(0, 1, 0, 9 * SECOND), (0, 1, 11 * SECOND, 31 * SECOND)], model=Along)
    routing = scene.run(17 * SECOND).network.routing
    routing.attach(1, "mine", 10)
    scene.run(21 * SECOND)
    assert 20.5 * SECOND <= routing.link_age_ns(0, 1) <= 21 * SECOND
    assert routing.link_loss(0, 1) == 1 / 10  # that of 10 s
    ((sender, (content, heard_ns)),) = routing.attachments(0).items()
    assert (sender, content, heard_ns // SECOND) == (1, "mine", 20) and not routing.attachments(1)
    assert scene.network.beacon_totals()["bytes"].tolist() == [11 * 4, 11 * 4 + 2 * 10]
    scene.run(37 * SECOND)
    assert (routing.link_age_ns(0, 1), routing.link_loss(0, 1), routing.attachments(0)) == (None, None, {})


def test_a_links_age_starts_anew_after_a_break():
    scene = Scene([(0, 1, 0, 9 * SECOND), (0, 1, 19 * SECOND, NEVER)], model=Along)
    routing = scene.run(7 * SECOND).network.routing
    assert 6.5 * SECOND <= routing.link_age_ns(0, 1) < 7 * SECOND
    assert 2.5 * SECOND <= scene.run(QUIET).network.routing.link_age_ns(0, 1) < 3 * SECOND


def test_a_search_on_demand_wakes_whoever_waits():
    class OnDemand(Silent):
        def start(self, node):
            node.state.via = {}

        def next_hop(self, node, destination):
            if destination not in node.state.via:
                node.broadcast(("?", node.id, destination))
            return node.state.via.get(destination)

        def receive(self, node, sender, content):
            what, origin, target = content
            if origin != node.id and node.state.via.setdefault(origin, sender) == sender:
                if what == "?" and target == node.id:
                    node.send(sender, ("!", node.id, origin))
                elif what == "?":
                    node.broadcast(content)
                elif target != node.id:
                    node.send(node.state.via[target], content)

    scene = Scene(chain(4), model=OnDemand)
    assert not scene.send(SECOND, 0, 3)
    scene.run(SECOND + 2500 * US).network.routing.watch_routes(0)  # after it has overheard its own search
    assert [id for _, id in scene.run(2 * SECOND).deliveries] == [REROUTED + 0]
    assert scene.send(2 * SECOND, 0, 3) and scene.run(3 * SECOND).deliveries[-1][1] == 1
    assert scene.network.beacon_totals()["messages"].tolist() == [1, 2, 2, 1]


def test_a_protocol_may_know_the_length_of_a_path_and_no_more():
    routing = Scene(chain(4), model=Silent).network.routing
    assert not routing.knows_hops and not routing.knows_paths
    routing = Scene(chain(4), model=having(hops=lambda _, node, to: abs(to - node.id))).network.routing
    assert routing.knows_hops and routing.hops(0, 3) == 3 and not routing.knows_paths


def test_shared_routes_take_time_and_bytes():
    scene = Scene(chain(4), model=Along, share_routes=True, log_beacons=True)
    assert scene.route(0, 0, 3) is None and scene.route(9 * SECOND, 0, 3) == [1, 2, 3]
    assert scene.network.routing.hops(3, 1) == 2
    hops = scene.hops(11 * SECOND)
    last = hops[(hops["sender"] == 0) & (hops["time_ns"] >= 10 * SECOND)]
    assert sorted(last["bytes"]) == [4, 4 + 4 + 4 * (1 + 2 + 3)]


def test_shared_routes_that_overflow_a_frame_take_several():
    scene = Scene(chain(36), model=Along, share_routes=True, hello_interval_s=1)
    assert scene.route(45 * SECOND, 0, 35) == list(range(1, 36))


def test_greedy_takes_the_longest_steps_and_believes_so():
    scene = Scene(at(*((9 * node, 0) for node in range(8))), model=Greedy)
    assert scene.route(0, 0, 7) is None and scene.route(QUIET, 0, 7) == [2, 4, 6, 7]
    scene.send(QUIET, 0, 7)
    assert scene.hops()[["sender", "receiver"]].tolist() == list(pairwise([0, 2, 4, 6, 7]))


def test_greedy_stops_at_a_void_that_olsr_goes_round():
    layout = at((-15, 0), (0, 0), (-2, 18), (13, 28), (29, 19), (30, 0))
    greedy, olsr = Scene(layout, model=Greedy), Scene(layout)
    assert greedy.send(QUIET, 0, 5) and olsr.send(QUIET, 0, 5)
    assert fates(greedy.hops()) == [(0, 0, 1, "DELIVERED"), (1, 1, NOBODY, "NO_ROUTE")]
    assert olsr.hops()["receiver"].tolist() == [1, 2, 3, 4, 5]


def test_a_node_has_its_own_fixes_and_none_on_a_contact_trace():
    told = {}
    model = having(start=lambda _, node: node.after(5, lambda: told.update({node.id: node.position})))
    layout = replace(at((0, 0), (10, 0)), gps=LocationSettings(period_s=1, error_m=3))
    Scene(layout, model=model).run(5 * SECOND)
    assert told[1] == layout.locator(1).position(5 * SECOND) != (10, 0)
    with pytest.raises(ValueError, match="needs positions"):
        Scene(replace(scripted(chain(2)), movement=Movement.nowhere("ab")), model=model).run(5 * SECOND)
