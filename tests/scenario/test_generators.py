import numpy as np
import pytest

from dcep.core.randomness import Stream
from dcep.core.units import SECOND
from dcep.scenario.links import links_in_range
from tests.support import config


def test_random_streams_are_pinned_and_apart():
    stream = Stream(1, "waypoints 0", 7)
    assert [stream.uniform(), stream.below(1000)] == [0.4965297805724219, 530]
    assert (
        len({Stream(*name).uniform() for name in [(1, "a", 0), (2, "a", 0), (1, "b", 0), (1, "a", 1)]}) == 4
    )


@pytest.mark.slow
def test_random_waypoint_keeps_its_speed_area_and_pins():
    scenario = config("scenario.speed=2", "scenario.nodes=200").scenario
    movement = scenario.movement(seed=1, duration_s=2000)
    assert movement.track(0).tolist() == [[0, 12, 30]]
    assert movement.track(scenario.roles(1).sources["E"]).tolist() == [[0, 84, 16]]
    steps = np.concatenate([np.diff(movement.track(node), axis=0) for node in range(7, 200)])
    lengths = np.hypot(steps[:, 1], steps[:, 2])
    assert lengths / steps[:, 0] == pytest.approx(2)
    assert lengths.mean() == pytest.approx(42.39, rel=0.02)  # of two uniform points in 100 x 60 m
    assert (movement.corners[:, 1:] >= 0).all() and (movement.corners[:, 1:] <= (100, 60)).all()
    assert min(movement.track(node)[-1, 0] for node in range(7, 200)) >= 2000


def test_speed_and_density_sweeps_share_their_waypoints():
    few = config("scenario.connected_start=false").scenario.movement(3, 900)
    many = config(
        "scenario.connected_start=false", "scenario.nodes=50", "scenario.speed=1"
    ).scenario.movement(3, 900)
    assert few.track(20)[:3, 1:].tolist() == many.track(20)[:3, 1:].tolist()


def test_a_connected_start():
    def connected(*overrides):
        scenario = config("scenario.nodes=22", *overrides).scenario
        every = [links_in_range(scenario.movement(seed, 99), 20, 99) for seed in range(20)]
        return [links.reachable(0, links.live(30 * SECOND)) >= set(range(7)) for links in every]

    assert all(connected())
    assert not all(connected("scenario.connected_start=false"))


def test_the_chain():
    scenario = config("scenario=lm_hd_chain").scenario
    links = links_in_range(scenario.movement(1, 99), scenario.range_m, 99)
    assert (links.a.tolist(), links.b.tolist()) == (list(range(19)), list(range(1, 20)))
    assert scenario.roles(1).sources == {"A": 1, "B": 2, "C": 4, "D": 8, "E": 12, "F": 19}
