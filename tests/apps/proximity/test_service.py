import math
from dataclasses import replace

import numpy as np
import pytest

from dcep.apps.proximity.events import EventType, Publication, group_of
from dcep.apps.proximity.flooding import WINDOW, Recent
from dcep.apps.proximity.ordering import Orderer
from dcep.core.movement import Movement
from dcep.core.shapes import Circle, Proximity, Rectangle
from dcep.core.units import NEVER, SECOND
from dcep.errors import InputError
from dcep.net.location import LocationSettings, Locator
from dcep.net.networks.radio import Radio
from tests.apps.proximity.scene import NEWS, Scene

SPORT = EventType("sport", {"n": "integer"})
DRIVE = [(0, -100, 0), (20, 100, 0)]  # at event n, x = 10 n - 95


def around(radius_m, x=0):
    return Proximity(Circle(radius_m), (x, 0))


def test_only_the_subject_that_was_subscribed_to_and_only_meanwhile():
    scene = Scene(0, 10)
    for type in NEWS, SPORT:
        scene.nodes[0].announce(type, around(50))
    news, first = scene.listen(1), scene.subscription
    later = []
    scene.at(2, scene.nodes[1].subscribe, NEWS, lambda event: later.append(event.content["n"]))
    scene.at(3, scene.nodes[1].unsubscribe, first)
    scene.count(0, range(4))
    scene.count(0, [4], SPORT)
    scene.run(6)
    assert (news, later, scene.fates[1][-1]) == ([0, 1, 2], [2, 3], "not_subscribed")
    assert scene.senders("subscription") == []


@pytest.mark.parametrize("content", [{}, {"n": 1.5}, {"n": True}, {"n": "1"}, {"n": 1, "m": 2}])
def test_an_event_is_checked_when_it_is_raised(content):
    scene = Scene(0, 10)
    scene.nodes[0].announce(NEWS, around(50))
    with pytest.raises(InputError, match=r"^news: "):
        scene.nodes[0].raise_event(NEWS, content)


def test_a_type_must_be_announced_and_its_announcements_expire():
    scene = Scene(0, 10, jitter_s=0)
    scene.nodes[0].announce(NEWS, around(50))
    scene.at(2.5, scene.nodes[0].unannounce, NEWS)
    scene.run(10)
    assert scene.senders("announcement") == [0, 0, 0] and scene.stretches["discoveries", 1] == [(0, 5)]
    with pytest.raises(InputError, match="must be announced"):
        scene.nodes[0].raise_event(NEWS, {"n": 1})


@pytest.mark.parametrize(
    ("range_m", "numbers", "known"),
    [(None, range(7, 14), (7, 14)), (72, range(6, 14), (3, 18)), (12, range(9, 14), (9, 14))],
)
def test_a_consumer_crosses_a_boundary(range_m, numbers, known):
    """It is inside from 6.2 to 13.8 s, and announcements come on the second."""
    scene = Scene(0, DRIVE, jitter_s=0)
    scene.nodes[0].announce(NEWS, around(38))
    scene.nodes[1].discover_within(range_m)
    got = scene.listen(1)
    scene.count(0, range(20))
    scene.run(21)
    assert got == list(numbers)
    assert scene.stretches["discoveries", 1] == [known]
    assert scene.stretches["memberships", 1] == [(max(6.5, known[0]), 14)]


def test_a_subscription_lasts_from_one_proximity_to_the_next():
    scene = Scene(-60, 60, DRIVE)
    for node, x in enumerate((-60, 60)):
        scene.nodes[node].announce(NEWS, around(20, x))
        scene.count(node, range(20))
    scene.nodes[2].discover_within(100)
    got = scene.listen(2)
    scene.run(21)
    assert got == [2, 3, 4, 5, 14, 15, 16, 17]


@pytest.mark.parametrize(
    ("shape", "numbers"),
    [(Circle(30), range(7, 13)), (Rectangle(50, 10, (10, 5)), range(6, 11)), (Rectangle(50, 2, (10, 2)), [])],
)
def test_a_proximity_moves_with_its_producer(shape, numbers):
    """The rectangle reaches 40 m ahead of it, and 10 m behind."""
    scene = Scene(DRIVE, (0, 1))
    scene.nodes[0].announce(NEWS, Proximity(shape))
    scene.nodes[1].discover_within(100)
    got = scene.listen(1)
    scene.count(0, range(20))
    scene.run(21)
    assert got == list(numbers)


def test_a_producer_outside_its_proximity_sends_nothing():
    scene = Scene(DRIVE, 0)
    scene.nodes[0].announce(NEWS, around(21))
    got = scene.listen(1)
    scene.count(0, range(20))
    scene.run(21)
    assert got == [8, 9, 10, 11] and scene.senders("event") == [0] * 4


def test_an_event_in_two_proximities_is_delivered_once_and_to_its_own_node():
    scene = Scene(0, 5, 45)
    for x in -20, 20:
        scene.nodes[0].announce(NEWS, around(30, x))
    got = [scene.listen(node) for node in range(3)]
    scene.count(0, [1])
    scene.run(2)
    assert got == [[1], [1], [1]] and scene.fates[1] == ["delivered", "repeated"]


def test_groups_whose_ids_collide_stay_apart():
    """Node 1 is in the first proximity, and hears the second, which is of the same subject."""
    near, far = around(30), around(150, x=200)
    assert group_of(NEWS, near, 0, 24).id != group_of(NEWS, far, 2, 24).id < 2**24
    assert group_of(NEWS, near, 0, 0).id == group_of(NEWS, far, 2, 0).id == group_of(SPORT, near, 0, 0).id
    scene = Scene(0, 20, 100, group_bits=0)
    for node, type, proximity, n in (0, NEWS, near, 1), (2, NEWS, far, 2), (0, SPORT, near, 3):
        scene.nodes[node].announce(type, proximity)
        scene.count(node, [n], type)
    got = scene.listen(1)
    scene.run(5)
    assert got == [1] and scene.fates[1] == ["delivered", "collision", "not_subscribed"]
    assert scene.senders("event") == [0, 0, 2]


def test_another_type_of_the_same_subject_is_not_delivered():
    scene, other = Scene(0, 10), EventType("news", {"n": "text"})
    scene.nodes[0].announce(other, around(50))
    got = scene.listen(1)
    scene.at(1, scene.nodes[0].raise_event, other, {"n": "one"})
    scene.run(2)
    assert got == [] and scene.fates[1] == ["not_subscribed"]


@pytest.mark.parametrize("network", [None, Radio(kind="radio")])
@pytest.mark.parametrize(
    ("proximity", "routing", "reached", "senders"),
    [
        (around(100), "automatic", [1], [0]),
        (around(100, x=80), "automatic", [1, 2], [0, 1, 2]),
        (around(250), "automatic", [1, 2, 3], [0, 1, 2, 3]),
        (around(250), "single_hop", [1], [0]),
        (around(100), "multi_hop", [1], [0, 1]),
    ],
)
def test_one_hop_where_the_radio_covers_the_proximity(network, proximity, routing, reached, senders):
    scene, type = Scene(0, 80, 160, 240, 320, network=network), replace(NEWS, routing=routing)
    scene.nodes[0].announce(type, proximity)
    got = {node: scene.listen(node, type) for node in range(1, 5)}
    scene.count(0, [0], type)
    scene.run(0.9)
    assert [node for node in got if got[node]] == reached
    assert scene.senders("event") == scene.senders("announcement") == senders


def test_every_node_forwards_announcements_and_every_subscriber_events():
    scene = Scene(0, 80, 160, 240)
    scene.nodes[0].announce(NEWS, around(250))
    filtered, cut_off = scene.listen(1, filter="n > 5"), scene.listen(3)
    scene.count(0, [0])
    scene.run(0.9)
    assert filtered == cut_off == []
    assert (scene.senders("announcement"), scene.senders("event")) == ([0, 1, 2, 3], [0, 1])


@pytest.mark.parametrize("probability", [0, 0.3, 1])
def test_gossip_is_certain_near_the_producer(probability):
    scene = Scene(0, 80, 160, 240, gossip_probability=probability, gossip_distance_m=100)
    scene.nodes[0].announce(NEWS, around(250))
    got = [scene.listen(node) for node in (1, 2, 3)]
    scene.count(0, range(400))
    scene.run(401)
    assert len(got[1]) == 400
    assert len(got[2]) == pytest.approx(
        400 * probability, abs=3 * math.sqrt(400 * probability * (1 - probability))
    )


def test_an_event_expires_on_its_way():
    """A hop takes 1 ms."""
    scene = Scene(0, 80, 160, 240, jitter_s=0)
    scene.nodes[0].announce(NEWS, around(250))
    got = [scene.listen(node) for node in (1, 2, 3)]
    scene.count(0, [0], expiry_s=0.002)
    scene.run(1)
    assert got == [[0], [0], []] and scene.fates[3] == ["expired"]


@pytest.mark.parametrize(
    ("persistence", "expiry_s", "cached"),
    [(0, None, []), (1, None, [6]), (3, None, [4, 5, 6]), (3, 2, [5, 6])],
)
def test_a_newcomer_gets_the_cached_events_once(persistence, expiry_s, cached):
    scene, type = Scene(0, DRIVE, 1), replace(NEWS, persistence=persistence)
    scene.nodes[0].announce(type, around(38))
    newcomer, resident = scene.listen(1, type), scene.listen(2, type)
    scene.count(0, range(10), type, expiry_s)
    scene.run(12)
    assert (newcomer, resident) == ([*cached, 7, 8, 9], list(range(10)))
    assert scene.senders("subscription") == [1] * bool(cached)


def test_what_a_partition_cost_is_recovered():
    relay = [(0, 80, 0), (2, 80, 0), (2, 80, 900), (4, 80, 900), (4, 80, 0)]
    scene, type = Scene(0, relay, 160), replace(NEWS, persistence=5)
    scene.nodes[0].announce(type, around(200))
    scene.listen(1, type)
    got = scene.listen(2, type)
    scene.count(0, range(6), type)
    scene.run(7)
    assert sorted(got) == list(range(6))


@pytest.mark.parametrize(("order", "agreed"), [("unordered", False), ("causal", True), ("total", True)])
def test_consumers_agree_on_the_order_of_two_producers(order, agreed):
    """Each is near one of them, and the two raise half a millisecond apart."""
    scene, type = Scene(0, 80, 160, 240, jitter_s=0), replace(NEWS, order=order)
    for node, time_s in (0, 1.5), (3, 1.5005):
        scene.nodes[node].announce(type, around(400))
        scene.at(time_s, scene.nodes[node].raise_event, type, {"n": node})
    got = [scene.listen(node, type) for node in (1, 2)]
    scene.run(3)
    assert got == [[0, 3], [0, 3] if agreed else [3, 0]]


@pytest.mark.parametrize(("order", "in_order"), [("unordered", False), ("fifo", True)])
def test_fifo_undoes_overtaking(order, in_order):
    scene, type = Scene(0, 80, 160, 240), replace(NEWS, order=order)
    scene.nodes[0].announce(type, around(400))
    got = [scene.listen(node, type) for node in (1, 2, 3)][-1]
    for n in range(20):
        scene.at(1.5 + n / 1000, scene.nodes[0].raise_event, type, {"n": n})
    scene.run(3)
    assert sorted(got) == list(range(20)) and (got == sorted(got)) is in_order


def test_fifo_waits_for_a_gap_only_so_long():
    scene, log = Scene(0, 1), []
    orderer = Orderer(scene.stack.clock, SECOND, one_producer=True)

    def arrive(n):
        event = Publication(n, NEWS, {}, 0, n * SECOND, (0, 0), NEVER, n - 1 if n else None)
        if not orderer.admit(event, lambda: log.append((n, scene.stack.clock.now / SECOND))):
            log.append((n, "dropped"))

    for time_s, n in (0, 0), (2.25, 2), (3.25, 3), (3.5, 1):
        scene.at(time_s, arrive, n)
    scene.run(5)
    assert log == [(0, 0), (2, 3), (3, 3.25), (1, "dropped")]


def test_a_fix_is_as_old_and_as_far_off_as_was_set():
    movement = Movement.from_tracks([[(0, 0, 0), (2000, 2000, 0)]])
    stale = Locator(LocationSettings(period_s=2), movement, 0, 1)
    ages_s = [time / 10 - stale.at(time * SECOND // 10)[0] for time in range(20, 2020)]
    assert 0 <= min(ages_s) < 0.1 and 1.9 <= max(ages_s) < 2
    assert stale.at(9 * SECOND)[0] - stale.before(9 * SECOND)[0] == pytest.approx(2)
    noisy = Locator(LocationSettings(period_s=1, error_m=5), movement, 0, 1)
    errors_m = [noisy.at(time * SECOND)[1] for time in range(2000)]
    assert np.std(errors_m) == pytest.approx(5, rel=0.05) and abs(np.mean(errors_m)) < 0.35
    assert noisy.at(7 * SECOND)[1] == errors_m[7]


def test_the_overlap_of_two_circles():
    x, y = np.meshgrid(*[np.linspace(-1, 1, 801)] * 2)
    circle = Circle(1)
    for apart in 0, 0.3, 1, 2.5:
        counted = (circle.contains(x, y) & circle.contains(x - apart, y)).sum() / circle.contains(x, y).sum()
        assert circle.overlap(apart) == pytest.approx(counted, abs=0.002)


def test_a_node_forgets_only_old_floods():
    recent = Recent()
    for key in range(3 * WINDOW + 5):
        recent.add(key)
        assert len(recent) <= 2 * WINDOW and max(0, key - WINDOW) in recent
    assert 0 not in recent
