"""What each transport sends, and when. A datagram takes 10 ms unless a test says otherwise."""

from itertools import pairwise

import pytest
from pytest import approx

from dcep.core.units import NEVER, SECOND
from dcep.net.transport._connection import RoundTrip
from tests.net.transport.bench import Line, losing


def gaps(times):
    return [later - earlier for earlier, later in pairwise(times)]


def test_the_timeout_is_that_of_rfc_6298():
    trip = RoundTrip(SECOND, 60 * SECOND)
    assert trip.timeout_ns == SECOND
    trip.measure(2 * SECOND)  # SRTT 2, RTTVAR 1
    assert trip.timeout_ns == 6 * SECOND
    trip.measure(4 * SECOND)  # RTTVAR 3/4 + 2/4, SRTT 14/8 + 4/8
    assert trip.timeout_ns == 7.25 * SECOND
    assert [trip.back_off() / SECOND for _ in range(4)] == [14.5, 29, 58, 60]
    for _ in range(100):
        trip.measure(SECOND // 100)
    assert (trip.timeout_ns, trip.backoffs) == (SECOND, 0)


def test_the_fixed_timer_resends_every_second_and_acknowledges_each_copy():
    line = Line("fixed_timer", lambda segment: [1.7])
    line.nodes[0].send(1, "a")
    assert line.run() and line.times_of("a") == [0, 1, 2, 3] and len(line.acks()) == 4


def test_resends_back_off_to_a_limit():
    line = Line("adaptive", losing(*"a" * 7), max_timeout_s=16)
    line.nodes[0].send(1, "a")
    assert line.run() and gaps(line.times_of("a"))[1:] == approx([2, 4, 8, 16, 16, 16])


def test_a_slow_path_is_learned():
    line = Line("adaptive", lambda segment: [3])
    for payload in range(1, 11):
        line.at(20 * payload, line.nodes[0].send, 1, payload)
    assert line.run() and len(line.times_of(1)) > 1
    assert [len(line.times_of(payload)) for payload in range(2, 11)] == [1] * 9


def test_one_acknowledgement_covers_many_and_only_the_lost_one_is_resent():
    line = Line("adaptive", losing(3))
    for payload in range(1, 7):
        line.nodes[0].send(1, payload)
    assert line.run() and line.nodes[1].got == [1, 2, 4, 5, 6, 3]
    assert [(each.segment.ack.below, each.segment.ack.ranges) for each in line.acks()] == [
        (2, (range(3, 6),)),
        (6, ()),
    ]
    assert len(line.sent) == 6 + 1 + 2 and line.times_of(3)[1] < 0.1


def test_an_acknowledgement_rides_on_a_reply_and_is_paid_for():
    line = Line("adaptive")
    line.nodes[0].send(1, "question")
    line.at(0.1, line.nodes[1].send, 0, "answer")
    line.run(0.15)
    assert line.nodes[0].acknowledged == ["question"] and [each.size for each in line.sent] == [100, 112]


def test_a_replaced_marker_is_never_resent():
    line = Line("adaptive", losing("old", "new"))
    line.nodes[0].send(1, "old", series=1, fleeting=True)
    line.at(1, lambda: line.nodes[0].send(1, "new", series=1, fleeting=True))
    assert line.run() and line.nodes[1].got == ["new"]
    assert line.times_of("old") == [0] and len(line.times_of("new")) == 2


def test_a_burst_leaves_a_window_at_a_time():
    line = Line("adaptive", lambda segment: [0.3], window=4)
    for payload in range(1, 101):
        line.nodes[0].send(1, payload)
    assert len(line.sent) == 4
    assert line.run() and line.nodes[1].got == [*range(1, 101)]
    assert line.nodes[0].waits == [(0, True, False)] * 96


@pytest.mark.parametrize("kind", ["adaptive", "hop_by_hop"])
def test_without_a_route_it_sleeps_until_one_appears(kind):
    line = Line(kind)
    line.cut(0, 0, 25)
    line.at(1, line.nodes[0].send, 1, "a")
    line.run(24)
    assert not line.sent and line.rings == 4  # the cut, the news of it on two nodes, and the message
    assert line.run() and line.sent[0].time_s == 25 and line.nodes[1].got == ["a"]


@pytest.mark.parametrize(("until_ns", "woken_s"), [(NEVER, 40), (30 * SECOND, 30)])
def test_who_waits_for_a_route_is_woken_once(until_ns, woken_s):
    line, woken = Line("adaptive"), []
    line.nodes[0].transport.when_routes_change(lambda: woken.append(line.now / SECOND), until_ns)
    line.cut(0, 40, 50)
    assert line.run() and woken == [woken_s]


def test_what_is_carried_for_minutes_is_sent_once():
    line = Line("adaptive", lambda segment: [120])
    for payload in range(1, 101):
        line.at(payload, lambda payload=payload: line.nodes[0].send(1, payload, carried=True))
    assert line.run() and [each.time_s for each in line.sent if each.segment.payload] == [*range(1, 101)]
    assert len(line.acks()) < 50


def test_the_age_of_a_carried_message_paces_the_markers_that_answer_it():
    line = Line("adaptive", lambda segment: [200])
    line.nodes[0].send(1, "subscription", carried=True)
    for time_s in range(300, 410, 10):
        line.at(time_s, lambda: line.nodes[1].send(0, "marker", carried=True, series=1, fleeting=True))
    assert line.run() and line.times_of("marker") == [300, 350, 400]  # eight in 400 s


@pytest.mark.parametrize(("kind", "hops"), [("adaptive", 4 + 4), ("hop_by_hop", 4 + 1)])
def test_a_loss_on_the_last_of_four_hops_costs_the_path_or_one_hop(kind, hops):
    lost = []

    def fate(segment):
        return [0.01] if lost or segment.destination != 4 else lost.append(segment) or []

    line = Line(kind, fate, nodes=5)
    line.nodes[0].send(4, "a")
    assert line.run() and line.nodes[4].got == ["a"]
    assert sum(each.hops for each in line.sent if each.segment.payload == "a") == hops


def test_a_probe_is_answered_along_its_own_route_which_both_pay_for():
    def fate(segment):  # node 3 believes in a route to node 0 that does not work
        return [] if (segment.origin, segment.destination) == (3, 0) else [0.01]

    line = Line("adaptive", fate, nodes=4)
    line.nodes[0].send(3, "a")
    assert line.run() and line.nodes[0].acknowledged == ["a"]
    assert [each.size for each in line.sent] == [100, 20, 100, 104, 108, 28, 28, 28]


def test_the_origin_makes_up_for_a_relay_that_crashed_with_its_charge():
    line = Line("hop_by_hop", lambda segment: [0.01] * (segment.destination != 2 or line.now > 9 * SECOND), 3)
    line.nodes[0].send(2, "a")
    line.crash(1, 5, 6)
    line.run(29)
    assert not line.nodes[2].got
    assert line.run() and line.nodes[2].got == line.nodes[0].acknowledged == ["a"]
