"""Against 802.11b's timing: slot 20 us, SIFS 10, DIFS 50; 200 bytes take 384 us and an ACK 203."""

import math

import numpy as np
import pytest

from dcep.core.units import NEVER
from dcep.net.network import Outcome
from dcep.net.phy import Dot11b
from dcep.net.wifi.medium import error_rates
from tests.net.wifi.scenes import QUIET, US, Scene, chain

TRIANGLE = [(0, 1), (1, 2), (0, 2)]
SEEDS = range(200)


@pytest.mark.parametrize(
    ("mbps", "size", "airtime_us"),
    [(11, 200, 384), (11, 0, 239), (11, 2268, 1888), (5.5, 200, 576), (2, 200, 1248), (1, 200, 2304)],
)
def test_an_idle_medium_costs_difs_and_airtime(mbps, size, airtime_us):
    scene = Scene(chain(2), data_rate_mbps=mbps)
    assert scene.send(QUIET, 0, 1, size)
    [hop] = scene.hops()
    arrival = QUIET + (50 + airtime_us) * US
    assert scene.deliveries == [(arrival, 0)]
    assert hop.item() == (QUIET, arrival, 0, 0, 0, 1, 0, 1, size, 0, 1, Outcome.DELIVERED)


def test_a_relay_sends_difs_after_its_ack():
    scene = Scene(chain(4))
    scene.send(QUIET, 0, 3)
    assert np.diff(scene.hops()["end_ns"]).tolist() == [(10 + 203 + 50 + 384) * US] * 2


def test_frames_in_a_row_are_parted_by_a_backoff_of_0_to_31_slots():
    scene = Scene(chain(2))
    for _ in range(400):
        scene.send(QUIET, 0, 1)
    slots = (np.diff(scene.hops()["end_ns"]) / US - (10 + 203 + 50 + 384)) / 20
    assert set(slots) == set(range(32))


@pytest.mark.parametrize(
    ("links", "lag_ns", "collide"),
    [
        (TRIANGLE, 0, True),
        (TRIANGLE, 4 * US - 1, True),  # too soon to have noticed the other
        (TRIANGLE, 4 * US, False),
        (TRIANGLE, 300 * US, False),
        (chain(3), 300 * US, True),  # hidden from each other
        (chain(3), 600 * US, False),  # hears the ACK
    ],
)
def test_two_senders_collide_unless_the_later_senses_the_earlier(links, lag_ns, collide):
    scene = Scene(links)
    scene.send(QUIET, 0, 1)
    scene.send(QUIET + lag_ns, 2, 1)
    hops = scene.hops()
    assert (hops["attempts"] > 1).tolist() == [collide, collide]
    assert (hops["outcome"] == Outcome.DELIVERED).all()


def test_a_collision_in_range_is_not_blamed_on_movement():
    scene = Scene(chain(3), max_attempts=1)
    scene.send(QUIET, 0, 1)
    scene.send(QUIET, 2, 1)
    assert scene.hops()["outcome"].tolist() == [Outcome.RETRY_LIMIT] * 2


def test_the_nav_protects_an_ack_that_a_neighbour_cannot_hear():
    def start_us(seed):
        scene = Scene(chain(4), seed)
        scene.send(QUIET, 1, 0)
        scene.send(QUIET + 100 * US, 2, 3)
        return (scene.hops()["end_ns"][1] - QUIET) / US - 384

    assert min(map(start_us, SEEDS)) == 50 + 384 + 10 + 203 + 50


def test_a_damaged_frame_is_followed_by_eifs():
    def start_us(seed):
        scene = Scene(chain(5), seed)  # node 2 overhears both 1 and 3
        scene.send(QUIET, 1, 0, size=1000)  # 966 us
        scene.send(QUIET + 300 * US, 3, 4)
        scene.send(QUIET + 400 * US, 2, 1)
        return (scene.hops()["end_ns"][2] - QUIET) / US - 384

    assert min(map(start_us, SEEDS)) == 50 + 966 + 364


@pytest.mark.parametrize("attempts", [1, 4, 7])
def test_retries_double_the_window_up_to_the_limit(attempts):
    def wait_us(seed):
        scene = Scene([(0, 1, 0, QUIET)], seed, max_attempts=attempts)
        scene.send(QUIET, 0, 1)
        [hop] = scene.hops()
        assert (hop["attempts"], hop["outcome"]) == (attempts, Outcome.OUT_OF_RANGE)
        return (hop["end_ns"] - QUIET) / US

    backoff_us = 20 * sum([63, 127, 255, 511, 1023, 1023][: attempts - 1]) / 2
    assert np.mean(list(map(wait_us, SEEDS))) == pytest.approx(
        attempts * (50 + 384 + 222) + backoff_us, rel=0.06
    )


@pytest.mark.parametrize(("back_ns", "attempts"), [(QUIET + 500 * US, 2), (NEVER, 7)])
def test_a_lost_ack_costs_attempts_but_the_datagram_arrives_once(back_ns, attempts):
    scene = Scene([(0, 1, 0, QUIET + 100 * US), (0, 1, back_ns, NEVER)])
    scene.send(QUIET, 0, 1)
    [hop] = scene.hops()
    assert scene.deliveries == [(QUIET + 434 * US, 0)]
    assert (hop["end_ns"], hop["attempts"], hop["outcome"]) == (QUIET + 434 * US, attempts, Outcome.DELIVERED)


@pytest.mark.parametrize(
    ("down_ns", "outcome"), [(50 * US, Outcome.OUT_OF_RANGE), (50 * US + 1, Outcome.DELIVERED)]
)
def test_a_link_change_precedes_a_frame_that_starts_at_its_instant(down_ns, outcome):
    scene = Scene([(0, 1, 0, QUIET + down_ns)])
    scene.send(QUIET, 0, 1)
    assert scene.hops()["outcome"].tolist() == [outcome]


def test_simultaneous_deliveries_come_in_the_order_of_their_senders():
    scene = Scene([(0, 1), (2, 3)])
    scene.send(QUIET, 2, 3)
    scene.send(QUIET, 0, 1)
    assert scene.run(QUIET + 434 * US).deliveries == [(QUIET + 434 * US, 1), (QUIET + 434 * US, 0)]


def test_a_full_queue_refuses_the_newest():
    scene = Scene(chain(2), queue_packets=3)
    assert all(scene.send(QUIET, 0, 1) for _ in range(5))
    hops = scene.hops()
    assert hops["outcome"].tolist() == [Outcome.DELIVERED] * 3 + [Outcome.QUEUE_FULL] * 2
    assert hops["attempts"].tolist() == [1, 1, 1, 0, 0]


def test_waiting_packets_expire_but_not_the_one_on_the_air():
    scene = Scene(chain(2), queue_lifetime_s=0.001)
    for time_ns in QUIET, QUIET, QUIET, QUIET + 1500 * US:
        scene.send(time_ns, 0, 1, size=2268)  # each is on the air for 1,888 us
    scene.send(QUIET + 2100 * US, 0, 1)
    outcomes = scene.hops()["outcome"].tolist()
    assert outcomes[:3] == [Outcome.DELIVERED, Outcome.QUEUE_EXPIRED, Outcome.QUEUE_EXPIRED]
    assert len(outcomes) == 5


def test_finishing_records_what_is_under_way():
    scene = Scene(chain(3))
    scene.send(QUIET, 0, 2)
    scene.send(QUIET, 0, 2)
    hops = scene.hops(QUIET + 500 * US)  # the first hop has arrived, and its ACK is on the air
    assert hops[["message_id", "hop", "attempts", "outcome"]].tolist() == [
        (0, 0, 1, Outcome.DELIVERED),
        (0, 1, 0, Outcome.IN_FLIGHT),
        (1, 0, 0, Outcome.IN_FLIGHT),
    ]


def test_one_interferer_spares_a_slow_frame_and_destroys_a_fast_one():
    survival = {mbps: math.exp(-error_rates(Dot11b, mbps)[1] * 200 * US) for mbps in (1, 2, 5.5, 11)}
    assert survival[1] > 0.9999 > survival[2] > 0.9 > survival[5.5] > survival[11]
    assert survival[11] < 1e-20
    assert all(sorted(error_rates(Dot11b, mbps)) == list(error_rates(Dot11b, mbps)) for mbps in survival)


@pytest.mark.parametrize(
    ("down_ns", "sent"), [(NEVER, [(1, 264), (1, 14)]), (QUIET - 1, [(7, 7 * 264), (0, 0)])]
)
def test_the_air_counts_each_attempt_and_ack_on_its_sender(down_ns, sent):
    scene = Scene([(0, 1, 0, down_ns)])
    before = scene.run(QUIET).network.air_totals()
    scene.send(QUIET, 0, 1, 200)
    scene.hops()
    assert (np.array(scene.network.air_totals().tolist()) - before.tolist()).tolist() == [*map(list, sent)]
