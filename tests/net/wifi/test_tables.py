"""Storage, randomness and compilation."""

import random
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import dcep
from dcep.core.units import SECOND
from dcep.errors import InputError
from dcep.net.network import NOBODY, Outcome
from dcep.net.networks.aodv import Aodv
from dcep.net.networks.radio import Olsr
from dcep.net.olsr import GROW_ENTRIES
from dcep.net.olsr.state import OlsrState
from dcep.net.olsr.topology import HELLO, TC
from dcep.net.phy import Dot11a, Dot11b, Dot11p
from dcep.net.wifi import compiler, engine, events
from dcep.net.wifi.compiler import members
from dcep.net.wifi.events import uniform
from dcep.net.wifi.mac import SLOT_BITS
from dcep.net.wifi.medium import medium_tables
from tests.net.wifi.interpreted import interpreted  # noqa: F401
from tests.net.wifi.scenes import QUIET, Scene, chain, scattered, scripted


def table_bytes(scene):
    return sum(scene.network.tables[name].nbytes for name in members(OlsrState) if name != "log")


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


def test_a_table_grows_no_further_than_its_limit(monkeypatch):
    monkeypatch.setattr(compiler, "MAX_TABLE_BYTES", 200_000)
    scene = Scene(chain(2), queue_packets=5000, queue_lifetime_s=100)
    with pytest.raises(InputError, match=r"scenario\.nodes: the routes or packets of 2 nodes outgrow"):
        for _ in range(5000):
            scene.send(QUIET, 0, 1)


@pytest.mark.parametrize("model", [Olsr, Aodv])
def test_a_script_leaves_the_log_of_the_same_sends(model):
    rng, topology = np.random.default_rng(1), scattered(12, seed=4, duration_s=40)
    times_ns = np.sort(rng.integers(40, size=300)) * SECOND  # many at once, and with HELLOs
    sources = rng.integers(12, size=300)
    script = np.column_stack([times_ns, sources, (sources + rng.integers(1, 12, 300)) % 12, sources * 99])
    by_hand, played = (Scene(topology, model=model, log_beacons=True) for _ in range(2))
    for row in script.tolist():
        by_hand.send(*row)
    played.network.script(script)
    assert np.array_equal(played.hops(41 * SECOND), by_hand.hops(41 * SECOND))
    assert played.network.totals() == by_hand.network.totals()
    assert by_hand.deliveries and not played.deliveries


@pytest.mark.parametrize("row", [(9, 0, 2, 1), (9, 1, 1, 1), (9, -1, 1, 1), (9, 0, 1, 2269), (4, 0, 1, 1)])
def test_a_script_is_checked(row):
    with pytest.raises(ValueError, match="script"):
        Scene(chain(2)).network.script(np.array([(5, 0, 1, 1), row]))


def test_the_tables_have_room_for_the_most_neighbours_at_one_time():
    contacts = [(0, 1, 0, 5), (1, 2, 0, 9), (1, 3, 5, 9), (1, 4, 8, 20), (1, 5, 9, 20), (0, 1, 9, 20), (6, 7)]
    assert Scene(contacts).network.tables["in_range"].shape == (8, 3)


@pytest.mark.parametrize("phy", [Dot11b, Dot11a, Dot11p])
def test_the_reciprocal_of_a_slot_divides_exactly(phy):
    tables = medium_tables(replace(scripted([(0, 1)]), phy=phy.option()), phy.RATES[0], phy.RATES[0])
    slot_ns = tables["phy"]["slot_ns"].item()
    times_ns = np.arange(1, 1025)[:, None] * slot_ns + [-1, 0]
    assert np.array_equal(times_ns * tables["derived"]["per_slot"] >> SLOT_BITS, times_ns // slot_ns)


@pytest.mark.usefixtures("interpreted")
def test_timers_ring_in_order_however_they_are_moved():
    k, rng = Scene(chain(9)).network.tables, random.Random(1)
    due = {(kind, 0): 0 for kind in (TC, HELLO)}
    for _ in range(500):
        first = min(due, key=lambda timer: (due[timer], timer))
        assert (events.pop_timer(k), k.run.now_ns) == (first, due.pop(first))
        for _ in range(rng.randint(not due, 3)):
            timer = rng.randrange(events.SCRIPT), rng.randrange(9)
            due[timer] = k.run.now_ns + rng.randrange(6)
            events.set_timer(k, *timer, due[timer])
        events.mend_heap(k)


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
