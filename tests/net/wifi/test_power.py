"""802.11a and p, and the channel by received power, against answers worked out by hand."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import gamma

from dcep.core.movement import Movement
from dcep.core.units import SECOND
from dcep.net.network import Outcome
from dcep.net.networks.radio import Olsr, Radio
from dcep.net.phy import Dot11a, Dot11b, Dot11p
from dcep.net.wifi import ofdm
from dcep.scenario.faults import Fault
from tests.net.wifi.scenes import QUIET, US, Scene

MS = 1000 * US
NAN = math.nan


def line(phy, *places, faults=()):
    """Nodes at these x, or on these tracks, with a range of 100 m."""
    movement = Movement.from_tracks([x if isinstance(x, list) else [(0, x, 0)] for x in places])
    return replace(Olsr.option().connect(movement, 100, 100), phy=phy, faults=faults)


def broadcasts(topology, frames, mbps=6, size=1000, off=()):
    """Each frame is a time and a sender. Gives who decoded each, and the network."""
    scene = Scene(topology, model=Radio, broadcast_rate_mbps=mbps)
    for node in off:
        scene.network.switch(node, on=False)
    for id, (time_ns, sender) in enumerate(frames):
        scene.run(time_ns).network.broadcast(id, sender, sender, size, 0, 0)
    heard = scene.run(frames[-1][0] + SECOND).network.take_receptions()
    return [
        set(heard["receiver"][heard["message_id"] == id].tolist()) for id in range(len(frames))
    ], scene.network


POWER = Dot11a(channel="power")


@pytest.mark.parametrize("channel", ["disk", "power"])
@pytest.mark.parametrize(
    ("standard", "mbps", "difs_us", "data_us", "ack_us"),
    [
        # 264 bytes and 22 bits are 2,134 bits, and an ACK's are 134.
        (Dot11a, 6, 34, 20 + 89 * 4, 20 + 6 * 4),
        (Dot11a, 18, 34, 20 + 30 * 4, 20 + 3 * 4),  # acknowledged at 12
        (Dot11a, 54, 34, 20 + 10 * 4, 20 + 2 * 4),  # at 24
        (Dot11p, 4.5, 58, 40 + 60 * 8, 40 + 6 * 8),  # at 3
        (Dot11p, 27, 58, 40 + 10 * 8, 40 + 2 * 8),  # at 12
        (Dot11b, 11, 50, 384, 203),
    ],
)
def test_an_exchange_takes_the_standards_time(channel, standard, mbps, difs_us, data_us, ack_us):
    scene = Scene(
        line(standard(channel=channel), 0, 10), **standard.default_rates() | {"data_rate_mbps": mbps}
    )
    before = scene.run(QUIET).network.airtime(1).sent_ns
    scene.send(QUIET, 0, 1)
    assert scene.run(QUIET + 10 * MS).deliveries == [(QUIET + (difs_us + data_us) * US, 0)]
    assert scene.network.airtime(1).sent_ns - before == ack_us * US


@pytest.mark.parametrize(("width", "eifs_us"), [(20, 94), (10, 178)])
def test_eifs(width, eifs_us):
    timing = ofdm.timing(width)
    assert timing.difs_ns + timing.eifs_extra_ns == eifs_us * US


def test_without_fading_a_frame_reaches_exactly_the_range_and_costs_only_those_in_it():
    [heard], network = broadcasts(line(POWER, 0, 0, 100, -100.1, 300), [(0, 0)])
    assert heard == {1, 2}
    airtime_ns = network.airtime(0).sent_ns
    assert [network.airtime(node).heard_ns for node in range(5)] == [0, airtime_ns, airtime_ns, 0, 0]


@pytest.mark.parametrize("m", [0.5, 1, 3.5])
def test_fading_follows_the_gamma_law(m):
    places = [50, 90, 120, 200]
    phy = Dot11p(nakagami_m=m, path_loss_exponent=2.4)
    heard, _ = broadcasts(line(phy, 0, *places), [(i * MS, 0) for i in range(2000)], mbps=3, size=10)
    shares = [np.mean([node in each for each in heard]) for node in range(1, 5)]
    assert shares == pytest.approx([gamma.sf((x / 100) ** 2.4, m, scale=1 / m) for x in places], abs=0.03)


@pytest.mark.parametrize(
    ("mbps", "snr_db", "share"),
    [
        (6, 3.5, 0.70212),
        (9, 6, 0.31137),
        (12, 6.5, 0.69321),
        (18, 9.5, 0.78958),
        (24, 13, 0.70325),
        (36, 16, 0.62177),
        (48, 21, 0.80581),
        (54, 22, 0.64067),
    ],
)
def test_noise_destroys_frames_as_in_ns3(mbps, snr_db, share):
    """`share` is what ns-3.37's NistErrorRateModel gives for 8,000 bits."""
    damage = ofdm.damage_per_us(20, mbps, np.array([10 ** (snr_db / 10)]))[0]
    assert math.exp(-damage * 8000 / mbps) == pytest.approx(share, rel=1e-4)


def test_a_high_rate_needs_more_than_the_sensitivity():
    # 12 dB above the noise at 100 m, 21 dB at 50 m, and 27.7 dB at 30 m
    assert broadcasts(line(POWER, 0, 30, 50, 100), [(0, 0)], mbps=54)[0] == [{1}]


@pytest.mark.parametrize(
    ("places", "later_ns", "heard"),
    [
        ((-20, 95), 0, [True, False]),  # at once: the far stronger one wins,
        ((-95, 20), 2 * US, [False, True]),  # also if it is a little late,
        ((-80, 90), 0, [False, False]),  # and neither if they are within 4 dB
        ((-20, 95), 100 * US, [True, False]),
        ((-95, 20), 100 * US, [False, False]),  # a later frame is not captured
        ((-95, 101), 100 * US, [False, False]),  # one too weak to decode still destroys,
        ((-95, 200), 100 * US, [True, False]),  # until it is weak enough
    ],
)
def test_hidden_senders(places, later_ns, heard):
    got, _ = broadcasts(line(POWER, *places, 0), [(0, 0), (later_ns, 1)])
    assert [2 in each for each in got] == heard


def waits(phy, others, mbps=6):
    """Whether node 0 defers to the frames of others, which began at once."""
    frames = [*((0, node + 1) for node in range(len(others))), (200 * US, 0)]
    hops = broadcasts(line(phy, 0, *others), frames, mbps)[1].take_hops()
    took_ns = (hops["end_ns"] - hops["time_ns"])[np.argsort(hops["message_id"])]
    return took_ns[-1] > took_ns[0]


def test_the_carrier_is_the_sum_of_all_signals():
    assert waits(POWER, [99]) and not waits(POWER, [110])
    assert waits(POWER, [120, -120]) and not waits(POWER, [130, -130])  # half the power is at 126 m
    narrow = Dot11p(channel="power")
    assert waits(narrow, [125]) and not waits(narrow, [127])


def test_an_outage_stops_even_what_fading_carries_beyond_the_range():
    phy, frames = Dot11a(nakagami_m=1), [(i * 10 * MS, 0) for i in range(100)]
    faults = [Fault(0, 500 * MS, "outage", 0, 1), Fault(0, None, "outage", 2, None)]
    heard, _ = broadcasts(line(phy, 0, 105, 10, faults=faults), frames)
    assert set().union(*heard[:50]) == set() and set().union(*heard[50:]) == {1}


def test_absent_and_crashed_nodes_hear_nothing():
    visitor = [(0, NAN, NAN), (1, NAN, NAN), (1, 10, 0), (2, 10, 0), (2, NAN, NAN)]
    frames = [(SECOND // 2, 0), (3 * SECOND // 4, 1), (3 * SECOND // 2, 0), (3 * SECOND, 0)]
    heard, network = broadcasts(line(Dot11a(nakagami_m=3), 0, visitor, NAN, 5), frames, off=[3])
    assert heard == [set(), set(), {1}, set()]
    assert [network.airtime(node).heard_ns > 0 for node in range(4)] == [False, True, False, False]


@pytest.mark.parametrize(("x", "outcome"), [(90, Outcome.RETRY_LIMIT), (110, Outcome.OUT_OF_RANGE)])
def test_a_loss_is_blamed_on_movement_only_beyond_the_range(x, outcome):
    topology = line(POWER, 0, [(22.9, 10, 0), (22.9, x, 0)])
    scene = Scene(topology, data_rate_mbps=54, broadcast_rate_mbps=6)
    scene.send(QUIET, 0, 1)
    assert scene.hops()["outcome"].tolist() == [outcome]


def test_frames_follow_winding_tracks_as_the_exact_links_do():
    """At an exponent of 10, signals pass little beyond the range."""
    random = np.random.default_rng(1)
    times = np.sort(random.uniform(0, 60, (8, 100)))
    tracks = [np.column_stack([own, random.uniform(0, 400, (100, 2))]).tolist() for own in times]
    topology = line(Dot11a(path_loss_exponent=10), *tracks)
    frames = [(i * 61 * MS, i % 8) for i in range(1000)]
    expected = [set(topology.links.neighbours(time_ns + 34 * US)[node]) for time_ns, node in frames]
    heard = broadcasts(topology, frames)[0]
    assert sum(map(len, expected)) > 1000
    assert all(own <= got for own, got in zip(expected, heard, strict=True))
    assert sum(map(len, heard)) <= sum(map(len, expected)) + 2  # a curve is a little above its formula
