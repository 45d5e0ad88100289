"""What a node knows of itself and of its links, against the run's own tables."""

import math

import numpy as np
import polars as pl
import pytest

from dcep.core.movement import Movement
from dcep.net.location import GpsSettings, LocationSettings, Locator
from tests.placement.probes import CHAIN, AtSink, crash, run, ticking, watched

SECOND = 10**9
MOVING = ("scenario.nodes=12", "scenario.speed=2", "query.text=A", "scenario.drain_s=5")


def true_position(found, node, time_s):
    track = found["trajectories"].filter(node=node)
    return np.array([np.interp(time_s, track["time_ns"] / SECOND, track[axis]) for axis in ("x_m", "y_m")])


def test_position_and_velocity_are_those_of_the_trajectory():
    seen, found = watched(lambda view: (view.position, view.velocity, view.speed), *MOVING, "network=ideal")
    for time_s, node, (position, velocity, speed) in seen[::5]:
        now, before = (true_position(found, node, at) for at in (time_s, time_s - 1e-3))
        assert position == pytest.approx(now) and velocity == pytest.approx((now - before) * 1e3, abs=1e-4)
        assert speed == math.hypot(*velocity)
    assert max(speed for _, _, (_, _, speed) in seen) == pytest.approx(2)


def test_gps_errors_have_their_spread_and_velocity_has_that_of_two_fixes():
    gps = "gps={period_s:0.5,error_m:3}"
    seen, _ = watched(lambda view: (*view.position, *view.velocity), *CHAIN, "scenario.nodes=20", gps)
    errors = np.array([(x - 15 * node, *rest) for _, node, (x, *rest) in seen])
    spreads = [3, 3, 3 * math.sqrt(2) / 0.5, 3 * math.sqrt(2) / 0.5]
    assert errors.std(axis=0) == pytest.approx(spreads, rel=0.1) and abs(errors[:, :2].mean()) < 0.3


def test_fixes_are_never_from_the_future_and_none_while_absent():
    nan = math.nan
    track = [(0, 0, 0), (10, 10, 0), (10, 50, 0), (20, 50, 20), (20, nan, nan), (30, nan, nan), (30, 0, 0)]
    movement = Movement.from_tracks([track])
    exact = Locator(LocationSettings(), movement, 0, 1)
    velocities = [exact.velocity(at * SECOND) for at in (0, 5, 10, 11, 20, 25, 30, 31)]
    assert velocities == [None, (1, 0), (1, 0), (0, 2), None, None, None, (0, 0)]
    assert exact.position(10 * SECOND) == (50, 0) and exact.position(25 * SECOND) is None
    fixes = Locator(GpsSettings(period_s=2), movement, 0, 1)
    for tenths in range(100):
        time_s, velocity = tenths / 10, fixes.velocity(tenths * SECOND // 10)
        x, _ = fixes.position(tenths * SECOND // 10)
        assert time_s - 2 <= x <= time_s and velocity == (pytest.approx((1, 0)) if x >= 2 else None)
    assert Locator(GpsSettings(), Movement.nowhere("a"), 0, 1).velocity(9 * SECOND) is None


def test_a_contact_trace_has_links_but_no_motion(tmp_path):
    (tmp_path / "contacts.csv").write_text("a,b,start,end\n0,1,0,100\n1,2,7,100\n")
    trace = "scenario=trace", f"scenario.trace={tmp_path / 'contacts.csv'}", "query.text=A", "network=ideal"
    seen, _ = watched(lambda view: (view.position, view.velocity, view.speed, view.link_age_s(2)), *trace)
    assert [each for time_s, node, each in seen if (round(time_s), node) == (10, 1)] == [
        (None, None, None, pytest.approx(3))
    ]


def test_battery_and_load():
    only_idling = [f"resources.{use}_w=0" for use in ("sending", "receiving")] + ["resources.idle_w=1"]
    batteries = "resources.batteries={1:200}", "scenario.drain_s=1"
    seen, found = watched(
        lambda view: (view.battery, view.battery_j, view.load), *CHAIN, *only_idling, *batteries
    )
    for time_s, node, (share, joules, load) in seen:
        assert (share, joules) == (
            pytest.approx((1 - time_s / 200, 200 - time_s)) if node == 1 else (1, None)
        )
        assert load == found["hosts"].filter(pl.col("time_ns") < time_s * SECOND, node=node).height
    assert any(load for _, _, (_, _, load) in seen)


def links_of(view):
    return {other: (view.link_age_s(other), view.link_loss(other)) for other in view.neighbours()}


@pytest.mark.parametrize("network", ["ideal", "olsr", "epidemic"])
def test_a_links_age_is_that_of_its_contact(network):
    overrides = *MOVING, "scenario.nodes=20", f"network={network}", "log.beacons=true"
    seen, found = watched(links_of, *overrides, value=lambda view: [0] * 64)  # by which HELLOs stand out
    contacts = found["links"].sort("up_ns").partition_by("a", "b", as_dict=True)
    hellos = found["messages"].filter(pl.col("bytes") > 256, kind="beacon").select("message_id", "sender")
    heard = found["receptions"].join(hellos, "message_id").partition_by("receiver", "sender", as_dict=True)
    lags = []
    for time_s, node, links in seen:
        for other, (age_s, _) in links.items():
            ups_s = contacts[min(node, other), max(node, other)]["up_ns"].to_numpy() / SECOND
            lags.append(time_s - ups_s[ups_s <= time_s][-1] - age_s)
            if network != "ideal" and time_s - age_s > 8:
                times_s = np.sort(heard[node, other]["time_ns"].to_numpy()) / SECOND
                after_silence = times_s[(np.diff(times_s, prepend=-6) > 6) & (times_s <= time_s)]
                assert time_s - age_s == pytest.approx(after_silence[-1])
    assert len(lags) > 500
    # Most first HELLOs come within an interval and its jitter. Some collide, and short breaks go unseen.
    assert max(map(abs, lags)) < 1e-9 if network == "ideal" else 0 < np.median(lags) < 2.5


@pytest.mark.parametrize(("network", "lag_s"), [("wired", 0), ("olsr", 2.51)])
def test_a_link_begins_anew_after_a_crash(network, lag_s):
    seen, _ = watched(links_of, *CHAIN, f"network={network}", crash(2, 10, 9))
    ages = {node: links for time_s, node, links in seen if round(time_s) == 40}
    for node, other, since_s in (1, 0, 0), (1, 2, 19), (2, 1, 19), (2, 3, 19):
        assert 0 <= 40 - since_s - ages[node][other][0] <= lag_s + 1e-6 and ages[node][other][1] == 0
    seen, _ = watched(lambda view: (view.link_age_s(4), view.link_loss(4)), *CHAIN, f"network={network}")
    assert {each for _, node, each in seen if node != 3} == {(None, None)}


def test_a_links_loss_is_that_of_the_channel_and_of_the_logged_hellos():
    edge = "scenario.nodes=2", "scenario.spacing_m=20", "network.edge_loss=0.2", "log.beacons=true"
    seen, found = watched(links_of, *CHAIN, *edge, "scenario.warmup_s=3000")
    assert np.mean([links[1][1] for _, _, links in seen[20:] if 1 in links]) == pytest.approx(0.2, abs=0.03)
    heard = found["messages"].filter(kind="beacon", sender=1, outcome="delivered")  # two nodes send no TCs
    rounds = set(heard["time_ns"] // (2 * SECOND))
    for time_s, _, links in (each for each in seen[40:] if each[2].get(1, (0,))[0] > 22):
        latest = int(time_s // 2)
        assert links[1][1] == len(set(range(latest - 9, latest + 1)) - rounds) / 10


@pytest.mark.slow
@pytest.mark.parametrize("network", ["ideal", "olsr", "prophet"])
def test_looking_changes_no_row(network):
    def look(view):
        return view.position, view.speed, view.battery, view.load, view.reachable(), links_of(view)

    overrides = *MOVING, f"network={network}", "gps={error_m:2}", "log.beacons=true"
    plain = run(AtSink(kind="plain"), *overrides)
    for looking in (
        watched(lambda view: (look(view), view.beacons()), *overrides)[1],
        run(ticking(look), *overrides),
    ):
        assert [name for name in plain if not plain[name].equals(looking[name])] == []
