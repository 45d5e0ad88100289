"""Storage, randomness and compilation."""

import shutil
from pathlib import Path

import numpy as np

import dcep
from dcep.core.units import SECOND
from dcep.net.network import NOBODY, Outcome
from dcep.net.olsr import GROW_ENTRIES
from dcep.net.olsr.state import OlsrState
from dcep.net.wifi import compiler, engine
from dcep.net.wifi.compiler import members
from dcep.net.wifi.events import uniform
from tests.net.wifi.scenes import QUIET, Scene, chain, scattered


def table_bytes(scene):
    return sum(scene.network.tables[name].nbytes for name in members(OlsrState))


def test_memory_is_flat_in_simulated_time():
    scene = Scene(scattered(30, seed=1, duration_s=2000)).run(200 * SECOND)
    early = table_bytes(scene)
    assert table_bytes(scene.run(2000 * SECOND)) < 1.5 * early


def test_growing_a_table_changes_no_result():
    def hops(grow):
        scene = Scene(scattered(20, seed=2, duration_s=60), log_beacons=True)
        for step, shortage in enumerate(list(range(engine.GROW_ROUTING - GROW_ENTRIES, engine.PAUSED)) * 2):
            for origin in range(1, 20):
                scene.send(20 * SECOND + step * SECOND * 2_100 // 1000, origin, 0)
            if grow:
                scene.network.grow(shortage)
        return scene.hops(60 * SECOND)

    assert np.array_equal(hops(grow=True), hops(grow=False))


def test_a_queue_holds_as_much_as_it_is_allowed():
    scene = Scene(chain(2), queue_packets=5000, queue_lifetime_s=100)
    for _ in range(5000):
        scene.send(QUIET, 0, 1)
    assert (scene.hops(40 * SECOND)["outcome"] == Outcome.DELIVERED).all()
    assert [message for _, message in scene.deliveries] == list(range(5000))


def test_a_node_may_have_hundreds_of_neighbours():
    scene = Scene([(0, leaf) for leaf in range(1, 301)], hello_interval_s=100, tc_interval_s=100)
    assert scene.route(590 * SECOND, 1, 300) == [0, 300]


def test_advance_stops_when_the_log_is_due_and_goes_on_if_it_is_left():
    network = Scene(scattered(30, seed=3), log_beacons=True).network
    time_ns, message = network.advance(10_000 * SECOND)
    assert (time_ns < 10_000 * SECOND, message, network.log_due) == (True, NOBODY, True)
    assert network.advance(10_000 * SECOND)[0] > time_ns
    assert len(network.take_receptions()) >= engine.LOG_DUE_ROWS
    assert not network.log_due


def test_draws_are_splitmix64():
    class Streams:
        streams = np.array([[1234567]], dtype=np.uint64)

    with np.errstate(over="ignore"):
        draws = [uniform(Streams, 0, 0) for _ in range(2)]
    assert draws == [(bits >> 11) / 2**53 for bits in (6457827717110365317, 3203168211198807973)]


def test_the_cache_key_covers_the_kernel_and_the_protocol(tmp_path, monkeypatch):
    shutil.copytree(
        Path(dcep.net.__file__).parent, tmp_path / "net", ignore=shutil.ignore_patterns("__pycache__")
    )
    monkeypatch.setattr(compiler, "__file__", str(tmp_path / "net/wifi/compiler.py"))
    monkeypatch.setattr(dcep.net.olsr.state, "__file__", str(tmp_path / "net/olsr/state.py"))
    taken_in = compiler.sources(OlsrState)
    assert {tmp_path / "net/wifi/mac.py", tmp_path / "net/olsr/topology.py"} <= set(taken_in)
