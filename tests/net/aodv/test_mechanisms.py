"""Worked examples on tiny topologies. The times and sizes follow from RFC 3561 and the defaults."""

import numpy as np
import pytest

from dcep.core.units import NEVER, SECOND
from dcep.net.network import NOBODY, REROUTED, Outcome
from dcep.net.networks.aodv import Aodv
from tests.net.wifi.scenes import Scene, chain, scripted

MS = SECOND // 1000
START = 2 * SECOND + 500 * MS  # all have met their neighbours, and the next HELLOs are far off
HELLO = REPLY = 20
REQUEST, REPLY_ACK = 24, 2


class Aired(Scene):
    def __init__(self, topology, **options):
        super().__init__(topology, log_beacons=True, model=Aodv, **options)
        self.routing, self._rows = self.network.routing, []

    def rows(self):
        self._rows.append(self.network.take_hops())
        return np.sort(np.concatenate(self._rows), order=["time_ns", "message_id"])

    def data(self):
        return self.rows()[self.rows()["message_id"] >= 0]

    def broadcasts(self, size, sender=None):
        rows = self.rows()
        rows = rows[(rows["message_id"] < 0) & (rows["bytes"] == size) & (rows["receiver"] == NOBODY)]
        return rows if sender is None else rows[rows["sender"] == sender]

    def unicasts(self, size):
        rows = self.rows()
        rows = rows[(rows["message_id"] < 0) & (rows["bytes"] == size) & (rows["receiver"] != NOBODY)]
        return rows[["sender", "receiver"]].tolist()


def jittered(times_ns, expected_ms, start_ns=START):
    late = np.asarray(times_ns) - start_ns - np.array(expected_ms) * MS
    return ((late >= 0) & (late <= 10 * MS)).all()


def alone(nodes=2, **options):
    return Aired(scripted([], nodes=nodes), **options)


def test_an_idle_node_sends_a_hello_each_second_and_knows_only_its_neighbours():
    scene = Aired(chain(4)).run(10 * SECOND)
    times = scene.broadcasts(HELLO, sender=1)["time_ns"]
    assert len(times) == 10 and times[0] <= 110 * MS
    assert 0 < np.ptp(times - np.arange(10) * SECOND) <= 10 * MS
    assert scene.network.totals()["aodv_bytes"] == scene.network.beacon_totals()["bytes"].sum() == 800
    assert [scene.routing.hops(1, node) for node in range(4)] == [1, 0, 1, None]
    assert scene.routing.neighbours(1) == [0, 2]


def test_only_the_destination_answers_for_a_distrusted_route():
    scene = Aired(chain(4))
    scene.send(START, 0, 3)
    scene.run(START + SECOND)
    before = len(scene.unicasts(REPLY))
    scene.routing.distrust(0, 3)
    assert scene.routing.next_hop(0, 3) == NOBODY and scene.routing.next_hop(1, 3) == 2
    scene.send(START + SECOND, 0, 3)
    scene.run(START + 2 * SECOND)
    assert scene.unicasts(REPLY)[before:] == [(3, 2), (2, 1), (1, 0)]
    assert scene.routing.hops(0, 3) == 3


def test_a_datagram_waits_while_the_ring_widens():
    scene = Aired(chain(6))
    assert scene.send(START, 0, 5) and scene.routing.next_hop(0, 5) == NOBODY
    scene.run(START + SECOND)
    # Radii 1, 3 and 5. Each waits 80 ms for each hop and two more. Node 4 knows node 5 by its HELLOs.
    assert jittered(scene.broadcasts(REQUEST, sender=0)["time_ns"], [0, 240, 640])
    assert scene.broadcasts(REQUEST)["sender"].tolist() == [0, 0, 1, 2, 0, 1, 2, 3]
    assert scene.unicasts(REPLY_ACK) == [(3, 4)]
    hops = scene.data()
    assert hops[["sender", "receiver", "outcome"]].tolist() == [(n, n + 1, 0) for n in range(5)]
    assert hops["time_ns"][0] == START and 640 * MS < hops["end_ns"][0] - START < 700 * MS
    assert (scene.routing.hops(0, 5), scene.routing.hops(5, 0)) == (5, 5)


@pytest.mark.parametrize(
    ("options", "replies"),
    [
        ({}, [(1, 0), (1, 2)]),
        ({"gratuitous_replies": False}, [(1, 0)]),
        ({"destination_only": True}, [(1, 0), (2, 1)]),
    ],
)
def test_who_replies(options, replies):
    scene = Aired(chain(3), **options)
    scene.send(START, 0, 2)
    assert sorted(scene.run(START + SECOND).unicasts(REPLY)) == replies
    assert scene.routing.hops(2, 0) == (2 if len(replies) == 2 else None)


def test_a_search_fails_after_two_requests_to_the_whole_net():
    scene = alone()
    scene.send(START, 0, 1)
    scene.send(START + SECOND, 0, 1)
    scene.routing.watch_routes(0)
    end_ns = START + (240 + 400 + 560 + 720 + 2800 + 5600) * MS
    assert scene.run(20 * SECOND).deliveries == [(end_ns, REROUTED)]
    assert jittered(scene.broadcasts(REQUEST)["time_ns"], [0, 240, 640, 1200, 1920, 4720])
    assert scene.data()[["end_ns", "receiver", "outcome"]].tolist() == [(end_ns, -1, Outcome.NO_ROUTE)] * 2


def test_a_request_stands_for_a_hello():
    scene = alone()
    scene.send(START, 0, 1)
    times = scene.run(START + 4 * SECOND).broadcasts(HELLO, sender=0)["time_ns"]
    assert jittered(times[times > START], [2920, 3920])  # after the request at 1,920 ms


def test_requests_beyond_ten_a_second_wait_for_the_next():
    scene = alone(nodes=13)
    for node in [*range(1, 13), 12, 12]:
        scene.run(START).routing.discover(0, node)
    times = scene.run(4 * SECOND - 1).broadcasts(REQUEST)["time_ns"]
    assert jittered(times, [0] * 10 + [500.1] * 10)


def test_the_buffer_pushes_out_the_oldest_and_keeps_the_order():
    scene = Aired(chain(5), queue_lifetime_s=0.2)  # which counts from the end of the search
    for _ in range(70):
        scene.send(START, 0, 4, size=20)
    hops = scene.run(START + SECOND).data()
    first = hops[hops["hop"] == 0]
    assert first["outcome"].tolist() == [Outcome.QUEUE_FULL] * 6 + [Outcome.DELIVERED] * 64
    assert (first["end_ns"][:6] == START).all() and (np.diff(first["end_ns"][6:]) > 0).all()


def test_a_held_datagram_expires_or_is_logged_at_the_end():
    scene = alone(buffer_lifetime_s=2)
    for second in range(3):
        scene.send(second * SECOND, 0, 1)
    assert scene.hops(3500 * MS)[["end_ns", "outcome"]].tolist()[-3:] == [
        (2 * SECOND, Outcome.QUEUE_EXPIRED),
        (3 * SECOND, Outcome.QUEUE_EXPIRED),
        (3500 * MS, Outcome.IN_FLIGHT),
    ]


def test_use_keeps_a_route_and_the_next_search_starts_from_its_length():
    scene = Aired(chain(5))
    for second in range(0, 21, 2):
        scene.send(START + second * SECOND, 0, 4)
    last_ns = START + 20 * SECOND
    assert scene.run(last_ns + 3 * SECOND).routing.hops(0, 4) == 4
    assert scene.run(last_ns + 3 * SECOND + 1).routing.hops(0, 4) is None
    scene.send(last_ns + 5 * SECOND, 0, 4)
    scene.run(last_ns + 5 * SECOND + 100 * MS)
    assert jittered(scene.broadcasts(REQUEST, sender=0)["time_ns"], [0, 240, 25_000])
    assert len(scene.deliveries) == 12


def test_discover_finds_a_route_once_and_tells_a_watcher():
    scene = Aired(chain(4), destination_only=True).run(START)
    scene.routing.watch_routes(0)
    for destination in 0, 1, 3, 3:
        scene.routing.discover(0, destination)
    while not scene.deliveries:
        scene.deliveries.append(scene.network.advance(START + SECOND))
    [(found_ns, notice)] = scene.deliveries
    assert notice == REROUTED and scene.routing.hops(0, 3) == 3
    assert scene.run(found_ns + 11_200 * MS).routing.next_hop(0, 3) == 1  # the lifetime of a reply
    assert scene.run(found_ns + 11_201 * MS).routing.next_hop(0, 3) == NOBODY
    assert len(scene.broadcasts(REQUEST, sender=0)) == 2


BREAK = 4 * SECOND + 300 * MS


def broken_chain(*others, **options):
    """Node 3 loses node 4, to which node 0 has a route."""
    scene = Aired([*chain(4), (3, 4, 0, BREAK), *others], destination_only=True, **options)
    scene.send(START, 0, 4)
    return scene


def test_a_failed_frame_sends_an_error_along_the_precursors():
    scene = broken_chain()
    scene.send(BREAK, 0, 4)
    scene.run(BREAK + 150 * MS)
    assert scene.data()[-1][["sender", "attempts", "outcome"]].item() == (3, 7, Outcome.OUT_OF_RANGE)
    assert scene.unicasts(4 + 8) == [(3, 2), (2, 1), (1, 0)]
    assert [scene.routing.hops(node, 4) for node in range(4)] == [None] * 4


def test_an_error_for_several_precursors_is_broadcast():
    scene = Aired([(0, 2), (1, 2), (2, 3, 0, BREAK)])
    scene.send(START, 0, 3)
    scene.send(START + 100 * MS, 1, 3)
    scene.send(BREAK, 0, 3)
    scene.run(BREAK + 150 * MS)
    assert scene.broadcasts(4 + 8)["sender"].tolist() == [2]
    assert scene.routing.hops(1, 3) is None


def test_without_feedback_only_silence_breaks_a_link():
    scene = broken_chain(link_feedback=False)
    scene.send(BREAK, 0, 4)  # which keeps the link for 3 s. Links are checked once a second.
    assert scene.run(BREAK + 3 * SECOND).routing.hops(0, 4) == 4
    assert scene.run(BREAK + 4100 * MS).routing.hops(0, 4) is None


def test_the_origin_finds_another_way_after_a_break():
    scene = broken_chain((3, 5, BREAK, NEVER), (4, 5, BREAK, NEVER))
    scene.send(BREAK, 0, 4)
    scene.send(BREAK + 200 * MS, 0, 4)
    assert [id for _, id in scene.run(BREAK + 400 * MS).deliveries] == [0, 2]
    assert scene.routing.hops(0, 4) == 5


def test_a_frame_that_expires_in_the_queue_breaks_its_link():
    scene = Aired(chain(2), queue_lifetime_s=0.01)
    for _ in range(50):
        scene.send(START, 0, 1, size=1000)
    assert scene.run(START + 9 * MS).routing.neighbours(0) == [1]
    assert scene.run(START + 20 * MS).routing.neighbours(0) == []


def test_a_crash_loses_the_buffer_and_the_routes_and_silences_the_node():
    scene = Aired(scripted(chain(3), nodes=4))
    scene.send(START, 0, 3)
    scene.run(START + 100 * MS).network.switch(0, on=False)
    assert scene.routing.neighbours(0) == [] and not scene.send(START + SECOND, 0, 1)
    scene.routing.discover(0, 2)
    assert scene.run(9 * SECOND).routing.neighbours(1) == [2]
    assert scene.data()[["end_ns", "outcome"]].tolist() == [
        (START + 100 * MS, Outcome.SENDER_DOWN),
        (START + SECOND, Outcome.NO_ROUTE),
    ]
    assert scene.network.beacon_totals()["messages"][0] == 3 + 1  # HELLOs, and the first request
    scene.network.switch(0, on=True)
    assert scene.run(9 * SECOND + 112 * MS).routing.neighbours(1) == [0, 2]
    scene.send(9500 * MS, 0, 2)
    assert [id for _, id in scene.run(10 * SECOND).deliveries] == [2]


def test_a_relay_that_has_lost_its_routes_refuses_a_datagram_with_an_error():
    scene = Aired(chain(4), destination_only=True)
    scene.send(START, 0, 3)
    for on in False, True:
        scene.run(BREAK).network.switch(1, on)
    scene.send(BREAK, 0, 3)
    assert scene.run(BREAK + 20 * MS).data()[-1][["sender", "outcome"]].item() == (1, Outcome.NO_ROUTE)
    assert len(scene.broadcasts(4 + 8, sender=1)) == 1 and scene.routing.hops(0, 3) is None


@pytest.mark.parametrize(("newer", "hops"), [(False, 3), (True, None)])
def test_a_reply_must_be_as_fresh_as_what_the_origin_has_known(newer, hops):
    """Node 3 moves from node 2 to node 0 and away. Node 1 keeps its route, with the old sequence number."""
    links = [(1, 2), (2, 3, 0, 2600 * MS), (0, 3, 2700 * MS, 5400 * MS), (0, 1, 5500 * MS, NEVER)]
    scene = Aired(scripted(links, nodes=5), allowed_hello_loss=10, ttl_start=35, gratuitous_replies=False)
    scene.run(START).routing.discover(1, 3)
    if newer:  # a search raises a node's number, which its HELLOs then tell
        scene.run(2650 * MS).routing.discover(3, 4)
    scene.send(5600 * MS, 0, 3)  # fails, which breaks the link
    scene.run(5800 * MS).routing.discover(0, 3)
    assert scene.run(6 * SECOND).routing.hops(0, 3) == hops


def test_a_link_has_an_age_and_a_share_of_lost_hellos():
    gaps = [(0, 1, 0, 5500 * MS), (0, 1, 6500 * MS, 11_500 * MS), (0, 1, 14_500 * MS, NEVER)]
    scene = Aired(scripted(gaps, nodes=3)).run(11_400 * MS)
    routing = scene.routing
    assert routing.link_age_ns(0, 1) == 11_400 * MS - scene.broadcasts(HELLO, sender=1)["end_ns"][0]
    assert (routing.link_loss(0, 1), routing.link_loss(0, 2), routing.link_age_ns(0, 2)) == (0.1, None, None)
    scene.run(15_900 * MS)  # those of seconds 6, 12, 13 and 14 were lost
    assert routing.link_age_ns(0, 1) < SECOND and routing.link_loss(0, 1) == 0.4
