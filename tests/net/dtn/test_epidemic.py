"""Epidemic routing over scripted contacts, whose answers are known."""

import math
import random
from itertools import combinations, pairwise

import pytest

from dcep.net.dtn.carrier import ENTRY_BYTES, HEADER_BYTES
from dcep.net.dtn.store import Bundle, Copy, Store
from dcep.net.network import Outcome
from tests.net.dtn.scenes import DISCOVERY_S, Scene


def test_a_ferry_carries_a_message_between_nodes_that_never_meet():
    scene = Scene([(0, 1, 10, 20), (1, 2, 100, 110)])
    scene.carry(1, 0, 2)
    scene.finish(200)
    assert 100 < scene.arrivals[0] < 100 + DISCOVERY_S + 0.1
    assert scene.transfers() == [(0, 0, 1), (0, 1, 2)] and scene.hops["hop"].tolist() == [0, 1]
    assert scene.released("DELIVERED") == [(0, 1)] and scene.released("STILL_HELD") == [(0, 0)]


def test_contacts_in_the_wrong_order_deliver_nothing():
    scene = Scene([(1, 2, 10, 20), (0, 1, 100, 110)])
    scene.carry(1, 0, 2)
    assert scene.finish(200).arrivals == {} and scene.released("STILL_HELD") == [(0, 0), (0, 1)]


def test_a_contact_between_two_hellos_goes_unnoticed():
    scene = Scene([(0, 1, 10.6, 11.9)])  # HELLOs leave within half a second of each even second
    scene.carry(1, 0, 1)
    assert scene.finish(50).arrivals == {} and len(scene.summaries) == 0


def test_a_meeting_costs_two_greetings_an_offer_and_a_request():
    scene = Scene([(0, 1, 10, 20)], nodes=3)
    scene.carry(1, 0, 2, times=5)
    vector = HEADER_BYTES + 5 * ENTRY_BYTES
    assert sorted(scene.finish(50).summaries["bytes"].tolist()) == [
        HEADER_BYTES,
        HEADER_BYTES,
        vector,
        vector,
    ]
    assert (scene.summaries["message_id"] < 0).all() and len(set(scene.summaries["message_id"])) == 4


def test_in_a_crowd_each_node_gets_each_message_once():
    scene = Scene(combinations(range(8), 2), nodes=9)
    for time_s in range(10, 30):
        scene.carry(time_s, time_s % 8, 8)
    got = [(id, receiver) for id, _, receiver in scene.finish(40).transfers()]
    assert len(got) == len(set(got)) == 20 * 7


def test_a_message_for_a_neighbour_is_not_spread():
    scene = Scene(combinations(range(5), 2))
    scene.carry(11, 0, 1)
    assert scene.finish(20).transfers() == [(0, 0, 1)] and scene.arrivals[0] < 11.01


def test_a_copy_is_dropped_when_its_destination_says_that_it_has_the_message():
    scene = Scene([(0, 1, 10, 20), (0, 2, 30, 40), (1, 2, 50, 60)])
    scene.carry(1, 0, 2)
    assert scene.finish(99).transfers() == [(0, 0, 1), (0, 0, 2)]
    assert scene.released("DELIVERED") == [(0, 0), (0, 1)]


def earliest_s(contacts, origin, start_s, delay_s):
    """By node. A hop takes `delay_s` of a contact, from when it is up and the message is there."""
    arrivals = {origin: start_s}
    for _ in contacts:
        for a, b, up_s, down_s in contacts:
            for here, there in (a, b), (b, a):
                if (time_s := max(arrivals.get(here, math.inf), up_s) + delay_s) < down_s:
                    arrivals[there] = min(arrivals.get(there, math.inf), time_s)
    return arrivals


@pytest.mark.parametrize("seed", range(16))
@pytest.mark.slow
def test_messages_arrive_by_the_earliest_path_in_time(seed):
    chance = random.Random(seed)
    starts = [chance.uniform(0, 600) for _ in range(70)]
    contacts = [(*chance.sample(range(10), 2), up_s, up_s + chance.uniform(1, 60)) for up_s in starts]
    scene = Scene(contacts, seed=seed, nodes=10)
    sent = [
        (time_s, *chance.sample(range(10), 2)) for time_s in sorted(chance.uniform(0, 500) for _ in range(30))
    ]
    for message in sent:
        scene.carry(*message)
    scene.finish(700)
    assert len(scene.arrivals) > 15
    for id, (time_s, origin, destination) in enumerate(sent):
        soonest, latest = (
            earliest_s(contacts, origin, time_s, delay_s).get(destination, math.inf)
            for delay_s in (0, DISCOVERY_S + 0.2)
        )
        assert soonest <= scene.arrivals.get(id, math.inf) <= latest


def test_a_contact_has_a_capacity_and_its_last_transfer_breaks():
    scene = Scene([(0, 1, 10, 14), (0, 1, 50, 70)])
    scene.carry(1, 0, 1, size=2000, times=2400)
    scene.finish(80)
    first = [time_s for time_s in scene.arrivals.values() if time_s < 50]
    # DIFS, the mean backoff, a preamble and 2,064 bytes at 11 Mb/s, SIFS, and the ACK with its preamble.
    exchange_s = (50 + 310 + 192 + 1502 + 10 + 192 + 11) * 1e-6
    assert len(first) == pytest.approx((14 - min(first)) / exchange_s, rel=0.02)
    assert scene.hops["outcome"].tolist().count(Outcome.OUT_OF_RANGE) == 1
    assert list(scene.arrivals) == list(range(2400))


def test_another_neighbour_is_asked_for_what_a_broken_contact_still_owes():
    scene = Scene([(0, 1, 0, 30), (0, 2, 40, 41), (1, 2, 40.55, 99)])
    scene.carry(1, 0, 2, size=2000, times=2000)
    assert len(scene.finish(60).arrivals) == 2000
    assert {sender for _, sender, receiver in scene.transfers() if receiver == 2} == {0, 1}


def test_a_message_dies_everywhere_at_the_end_of_its_lifetime():
    scene = Scene([(0, 1, 10, 20), (1, 2, 100, 110)], lifetime_s=95)
    scene.carry(1, 0, 2)
    scene.carry(9, 0, 2)
    assert list(scene.finish(200).arrivals) == [1]
    assert scene.released("EXPIRED") == [(0, 0), (0, 1), (1, 0)]
    assert set(scene.stays[scene.stays["message_id"] == 0]["end_ns"]) == {96 * 10**9}


@pytest.mark.parametrize(
    ("drop", "evicted"),
    {"oldest": [0, 1], "first_stored": [1, 2], "last_stored": [3, 4], "most_forwarded": [2, 3]}.items(),
)
def test_drop_policies(drop, evicted):
    dropped = []
    store = Store(300, drop, lambda copy, cause: dropped.append(copy.bundle.id))
    for stored_ns, id in enumerate([1, 2, 0, 3, 4]):
        store.add(copy := Copy(Bundle(id, 0, 9, 100, 0, []), stored_ns, 0, 1))
        copy.forwards = {2: 5, 3: 4}.get(id, 1)
        store.rank_again(copy)
    assert dropped == evicted


def test_a_full_buffer_drops_a_message_and_does_not_take_it_again():
    scene = Scene([(0, 1, 10, 20), (0, 1, 40, 50), (0, 2, 70, 80)], buffer_bytes=250)
    scene.carry(1, 1, 2)
    scene.carry(30, 0, 2, times=2)
    assert list(scene.finish(99).arrivals) == [1, 2] and scene.released("EVICTED") == [(0, 0), (0, 1)]
    assert scene.transfers().count((0, 1, 0)) == 1


def test_a_message_larger_than_the_buffer_displaces_nothing():
    scene = Scene([(0, 1, 10, 20)], buffer_bytes=150)
    scene.carry(1, 0, 1, size=100)
    scene.carry(2, 0, 1, size=151)
    assert list(scene.finish(30).arrivals) == [0] and scene.released("EVICTED") == [(1, 0)]


def test_a_crash_empties_the_buffer_and_a_restarted_node_is_served_again():
    scene = Scene([(0, 1, 0, 60), (1, 2, 100, 110)])
    scene.carry(1, 0, 2)
    scene.run(20).dtn.switch(1, on=False)
    scene.carry(21, 0, 2)
    scene.run(23).dtn.switch(1, on=True)
    assert list(scene.finish(200).arrivals) == [0, 1] and scene.released("CRASHED") == [(0, 1)]
    assert scene.summaries["outcome"].tolist().count(Outcome.RECEIVER_DOWN) == 1


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.slow
def test_under_load_crashes_and_broken_links_everything_arrives_in_the_end(seed):
    """Hidden terminals make transfers fail on links that are up. Nodes 0 and 1 never crash."""
    chance = random.Random(seed)
    brief = [
        (*chance.sample(range(8), 2), up := chance.uniform(0, 40), up + chance.uniform(0, 5))
        for _ in range(60)
    ]
    ring = [0, 2, 3, 4, 1, 5, 6, 7, 0]
    scene = Scene([*brief, *((*pair, 45, 999) for pair in pairwise(ring))], seed=seed, max_attempts=2)
    for time_s in range(50):
        last = scene.carry(time_s, time_s % 2, 1 - time_s % 2, size=1500, times=20)
        scene.run(time_s + chance.uniform(0, 0.2)).dtn.switch(node := chance.randrange(2, 8), on=False)
        scene.run(time_s + chance.choice([0.2, 0.9])).dtn.switch(node, on=True)
    assert sorted(scene.finish(150).arrivals) == list(range(last + 1))
    assert Outcome.RETRY_LIMIT in scene.hops["outcome"]
