"""OLSR against worked examples, breadth-first search and RFC 3626's sizes and hold times."""

import numpy as np
import pytest
from scipy.sparse.csgraph import shortest_path

from dcep.core.units import NEVER, SECOND
from dcep.net.network import NOBODY, Outcome
from tests.net.wifi.scenes import QUIET, US, Scene, chain, scattered, scripted


def adjacency(topology):
    links = topology.links
    matrix = np.zeros((links.nodes, links.nodes), dtype=bool)
    matrix[links.a, links.b] = matrix[links.b, links.a] = True
    return matrix


@pytest.mark.parametrize(
    ("behind", "relays"),
    [
        ({1: [2], 2: []}, set()),  # no strict two-hop neighbour
        ({1: [4], 2: [5], 3: [4, 5]}, {3}),  # the widest reach
        ({1: [4, 5, 6], 2: [4, 5, 7], 3: [6, 8]}, {2, 3}),  # those two are needed, and leave nothing for 1
        ({1: [5, 6, 7], 2: [7, 8, 9], 3: [5, 8], 4: [6, 9]}, {1, 2}),  # reach counts only what is uncovered
    ],
)
def test_relays_of_worked_examples(behind, relays):
    links = [(0, neighbour) for neighbour in behind] + [(a, b) for a in behind for b in behind[a]]
    assert Scene(links).run(QUIET).relays(0) == relays


@pytest.mark.parametrize(("nodes", "seed"), [(12, 1), (30, 2), (64, 3), (65, 4), (150, 5)])
def test_settled_relays_cover_two_hops_and_routes_are_shortest(nodes, seed):
    topology = scattered(nodes, seed)
    linked = adjacency(topology)
    distance = shortest_path(linked, unweighted=True)
    # Beacons that are short and far apart seldom collide.
    scene = Scene(topology, broadcast_rate_mbps=11, hello_interval_s=100, tc_interval_s=500).run(
        2990 * SECOND
    )
    for node in range(nodes):
        assert linked[list(scene.relays(node))].any(axis=0)[distance[node] == 2].all()
        for destination in range(nodes):
            path = scene.network.routing.path(node, destination)
            assert (np.inf if path is None else len(path)) == distance[node, destination]
            if path:
                assert path[-1] == destination
                assert linked[[node, *path[:-1]], path].all()


def test_a_link_is_used_only_once_it_is_known_to_be_symmetric():
    scene = Scene(chain(2))
    assert not scene.send(2 * SECOND - 1, 0, 1)  # each has heard a HELLO, but not its own address in one
    assert scene.route(3 * SECOND, 0, 1) == [1]
    assert scene.hops()[["receiver", "attempts", "outcome"]].tolist() == [(NOBODY, 0, Outcome.NO_ROUTE)]


@pytest.mark.parametrize("hello_s", [2, 0.5])
def test_a_silent_neighbour_is_believed_for_three_intervals(hello_s):
    scene = Scene([(0, 1, 0, QUIET), (1, 2)], log_beacons=True, hello_interval_s=hello_s)
    heard = scene.run(QUIET).network.take_receptions()
    last_ns = heard["time_ns"][heard["receiver"] == 0].max()
    assert scene.route(last_ns + int(3 * hello_s * SECOND), 0, 2) == [1, 2]
    assert scene.route(last_ns + int(3 * hello_s * SECOND) + 1, 0, 2) is None


@pytest.mark.parametrize(("tc_s", "last_tc_s"), [(5, 25), (3, 27)])
def test_topology_is_believed_for_three_intervals(tc_s, last_tc_s):
    # Node 2 drops node 3 six seconds after its HELLO at 22 s. With no selector left, it sends no more TCs.
    scene = Scene([(0, 1), (1, 2), (2, 3, 0, QUIET)], tc_interval_s=tc_s)
    assert scene.route((last_tc_s + 3 * tc_s) * SECOND, 0, 3) == [1, 2, 3]
    assert scene.route((last_tc_s + 3 * tc_s + 4) * SECOND, 0, 3) is None


def test_of_two_ways_to_a_two_hop_neighbour_the_newer_is_taken():
    for old, new in (1, 2), (2, 1):
        scene = Scene([(0, 1), (0, 2), (old, 3), (new, 3, 10 * SECOND, NEVER)])
        assert scene.route(9 * SECOND, 0, 3) == [old, 3]
        assert scene.route(QUIET, 0, 3) == [new, 3]


@pytest.mark.parametrize(("feedback", "second"), [(False, Outcome.OUT_OF_RANGE), (True, Outcome.DELIVERED)])
def test_link_feedback_reroutes_after_one_loss(feedback, second):
    scene = Scene([(0, 1, 0, QUIET), (0, 2), (1, 2)], link_feedback=feedback)
    scene.send(QUIET, 0, 1)
    scene.send(QUIET + SECOND // 2, 0, 1)
    hops = scene.hops()
    assert (hops["outcome"][0], hops["outcome"][-1]) == (Outcome.OUT_OF_RANGE, second)


def test_a_link_that_feedback_broke_comes_back():
    scene = Scene([(0, 1, 0, QUIET), (0, 1, QUIET + SECOND // 2, NEVER)], link_feedback=True)
    scene.send(QUIET, 0, 1)
    assert scene.route(QUIET + SECOND // 2, 0, 1) is None
    assert scene.route(QUIET + 6 * SECOND, 0, 1) == [1]


def test_a_datagram_that_returns_to_its_origin_is_dropped():
    # Once both have lost node 2 by feedback, each still believes that the other reaches it.
    scene = Scene([(0, 1), (0, 2, 0, QUIET), (1, 2, 0, QUIET)], link_feedback=True)
    for tenths, origin in enumerate([0, 1, 0]):
        scene.send(QUIET + tenths * SECOND // 10, origin, 2)
    assert scene.hops()[["sender", "receiver", "outcome"]][2:].tolist() == [
        (0, 1, Outcome.DELIVERED),
        (1, 0, Outcome.DELIVERED),
        (0, NOBODY, Outcome.LOOP),
    ]


@pytest.mark.parametrize(("limit", "last"), [(3, (2, Outcome.DELIVERED)), (2, (2, Outcome.TTL_EXPIRED))])
def test_the_hop_limit(limit, last):
    scene = Scene(chain(4), hop_limit=limit)
    scene.send(QUIET, 0, 3)
    assert scene.hops()[["sender", "outcome"]].tolist()[-1] == last


def test_a_tc_travels_255_hops():
    scene = Scene(chain(260), hello_interval_s=50, tc_interval_s=1000).run(6000 * SECOND)
    assert len(scene.network.routing.path(0, 256)) == 256
    assert scene.network.routing.path(0, 257) is None


@pytest.mark.parametrize("mbps", [1, 2])
def test_sizes_and_airtime_of_beacons(mbps):
    scene = Scene(scripted(chain(3), nodes=4), log_beacons=True, broadcast_rate_mbps=mbps)
    beacons = scene.hops(QUIET + 3 * SECOND - 1)[::-1]
    late = beacons[beacons["time_ns"] > 22 * SECOND]
    sizes = [late["bytes"][late["sender"] == node].tolist() for node in range(4)]
    # 4 bytes of packet header and 16 per message; 8 per address in a HELLO and 4 in the TC at 25 s.
    assert sizes == [[28, 28], [36, 36, 28], [28, 28], [20, 20]]
    assert ((late["outcome"] == Outcome.UNHEARD) == (late["sender"] == 3)).all()
    alone = late[late["sender"] == 3]
    assert set(alone["end_ns"] - alone["time_ns"]) == {(50 + 192 + 8 * (20 + 64) // mbps) * US}


def test_only_relays_forward_a_tc_and_only_once():
    totals = Scene(chain(6)).run(QUIET + SECOND).network.totals()
    later = Scene(chain(6)).run(QUIET + 11 * SECOND).network.totals()
    added = {key: later[key] - totals[key] for key in ("hellos", "tcs_originated", "tcs_forwarded")}
    assert added == {"hellos": 6 * 5, "tcs_originated": 4 * 2, "tcs_forwarded": 4 * 3 * 2}
