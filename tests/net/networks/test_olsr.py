"""`network=olsr` as its callers see it."""

import hashlib
import os
import subprocess
import sys

import numpy as np
import pytest
from pydantic import ValidationError

from dcep.core.movement import Movement
from dcep.core.units import SECOND
from dcep.locations import ROOT
from dcep.net.network import NOBODY, Outcome, Topology
from dcep.net.networks.radio import Olsr
from dcep.scenario.links import links_in_range
from tests.net.wifi.scenes import QUIET, Scene, chain, scattered

NODES, DATAGRAMS, END = 25, 3000, 40 * SECOND


def busy_run(seed=1, meddle=False, **options):
    """Fast movement and overload. Meddling slices time finely, and looks at routes and logs on the way."""
    scene = Scene(
        scattered(NODES, seed=7, duration_s=40), seed, queue_packets=8, queue_lifetime_s=0.1, **options
    )
    traffic, whims, taken = np.random.default_rng(0), np.random.default_rng(1), []
    now = 0
    for time_ns in np.sort(traffic.integers(END - 5 * SECOND, END, DATAGRAMS)).tolist():
        if meddle:
            scene.route(int(whims.integers(now, time_ns + 1)), *whims.integers(NODES, size=2).tolist())
            taken.append(scene.network.take_hops())
        scene.send(now := time_ns, *traffic.choice(NODES, 2, replace=False).tolist(), size=1000)
    scene.run(END).network.finish()
    return scene, np.concatenate([*taken, scene.network.take_hops()])


def digest():
    return hashlib.sha256(busy_run(edge_loss=0.3)[1].tobytes()).hexdigest()


@pytest.mark.parametrize("options", [{}, {"link_feedback": True}, {"edge_loss": 0.5}, {"data_rate_mbps": 1}])
def test_every_datagram_is_one_unbroken_chain_of_hops_with_one_end(options):
    scene, hops = busy_run(**options)
    hops = np.sort(hops, order=["message_id", "hop"])
    first = hops["hop"] == 0
    assert hops["message_id"][first].tolist() == list(range(DATAGRAMS))
    assert (hops["sender"] == hops["origin"])[first].all()
    before, after = hops[:-1][~first[1:]], hops[1:][~first[1:]]
    assert (before["outcome"] == Outcome.DELIVERED).all()
    assert before[["receiver", "end_ns"]].tolist() == after[["sender", "time_ns"]].tolist()
    assert (before["hop"] + 1 == after["hop"]).all()
    last = hops[np.roll(first, -1)]
    arrived = last[last["outcome"] == Outcome.DELIVERED]
    assert (arrived["receiver"] == arrived["destination"]).all()
    assert sorted(arrived[["end_ns", "message_id"]].tolist()) == sorted(scene.deliveries)
    assert len(set(last["outcome"])) >= 6


@pytest.mark.parametrize("options", [{}, {"link_feedback": True, "edge_loss": 0.3}])
def test_slicing_looking_and_logging_change_nothing(options):
    plain, plain_hops = busy_run(**options)
    watched, watched_hops = busy_run(meddle=True, log_beacons=True, **options)
    assert np.array_equal(plain_hops, watched_hops[watched_hops["message_id"] >= 0])
    assert plain.deliveries == watched.deliveries
    assert np.array_equal(plain.network.beacon_totals(), watched.network.beacon_totals())


@pytest.mark.slow
def test_rows_depend_on_the_seed_and_not_on_the_process():
    code = "from tests.net.networks.test_olsr import digest; print(digest())"
    environment = os.environ | {"PYTHONHASHSEED": "5"}
    other = subprocess.run(
        [sys.executable, "-c", code], cwd=ROOT, env=environment, capture_output=True, text=True
    )
    assert other.stdout.strip() == digest()
    assert not np.array_equal(busy_run(seed=1)[1][:100], busy_run(seed=2)[1][:100])


def test_logged_beacons_add_up_to_the_totals():
    scene, hops = busy_run(log_beacons=True)
    beacons, heard = hops[hops["message_id"] < 0], scene.network.take_receptions()
    assert sorted(-beacons["message_id"]) == list(range(1, len(beacons) + 1))
    assert set(beacons[["destination", "receiver"]].tolist()) == {(NOBODY, NOBODY)}
    assert set(heard["message_id"]) == set(beacons["message_id"][beacons["outcome"] == Outcome.DELIVERED])
    aired, totals = beacons[beacons["attempts"] > 0], scene.network.beacon_totals()
    assert len(aired) < len(beacons)
    assert np.array_equal(totals["messages"], np.bincount(aired["sender"]))
    assert np.array_equal(totals["bytes"], np.bincount(aired["sender"], aired["bytes"]))


@pytest.mark.parametrize(("distance", "exponent", "heard"), [(20, 3, 0.4), (10, 3, 0.892), (10, 1, 0.632)])
def test_fading_follows_distance(distance, exponent, heard):
    movement = Movement.from_tracks([[(0, 0, 0)], [(0, 0, 1), (1, 0, distance)]])
    topology = Topology(links_in_range(movement, 20, 10), movement, 20)
    scene = Scene(topology, log_beacons=True, edge_loss=0.6, path_loss_exponent=exponent)
    assert np.mean(scene.hops(5000 * SECOND)["outcome"] == Outcome.DELIVERED) == pytest.approx(
        heard, abs=0.025
    )


@pytest.mark.slow
def test_validating_settings_does_not_import_numba():
    code = "import sys, dcep.net.networks.dtn as m; m.Epidemic.option(); print('numba' in sys.modules)"
    assert (
        subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True).stdout.strip() == b"False"
    )


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("broadcast_rate_mbps", True),
        ("queue_packets", 0),
        ("queue_lifetime_s", 0),
        ("max_attempts", 128),
        ("hop_limit", 256),
        ("hello_interval_s", 0),
        ("tc_interval_s", float("inf")),
        ("link_feedback", "sometimes"),
        ("edge_loss", 1),
        ("path_loss_exponent", float("nan")),
    ],
)
def test_settings_out_of_range_are_refused(key, value):
    with pytest.raises(ValidationError, match=key):
        Olsr(kind="olsr", **{key: value})


@pytest.mark.parametrize(
    "datagram", [(0, 0, 2, 1), (0, -1, 1, 1), (0, 1, 1, 1), (0, 0, 1, 2269), (-1, 0, 1, 1)]
)
def test_impossible_datagrams_are_refused(datagram):
    with pytest.raises(ValueError, match="cannot send"):
        Scene(chain(2)).network.send(*datagram)


def test_a_lone_node_has_a_route_only_to_itself():
    scene = Scene(scattered(1, seed=1))
    assert scene.route(QUIET, 0, 0) == []
    with pytest.raises(ValueError, match="no such nodes"):
        scene.network.routing.path(0, 1)
