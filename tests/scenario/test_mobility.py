"""Each model against a statistical property that follows from its definition."""

import math
from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from dcep.scenario.links import links_in_range
from dcep.study.overrides import options
from dcep.traces.formats.ns2 import read_ns2, write_ns2
from tests.support import BRIEF, config, metrics, tables

SAME_MODELS = ("hm_ld_avalanche", "hm_hd_ruins", "hm_hd_avalanche", "lm_ld", "road_grid")
OTHERS = (
    "trace",
    "sumo_grid",
    "vehicular",
    "lm_hd_chain",
    "crossing",
    *(f"layout_{letter}" for letter in "abcde"),
)
MODELS = [option for option in options("scenario") if option not in (*OTHERS, *SAME_MODELS)]
PINNED = 7
HUGE = ("scenario.width_m=1e7", "scenario.height_m=1e7")  # so that no wall interferes


def movement(*overrides, nodes=300, seconds=2000):
    scenario = config(
        *overrides,
        f"scenario.nodes={nodes + PINNED}",
        "scenario.connected_start=false",
        "scenario.neighbour_at_start=false",
    ).scenario
    return scenario.movement(seed=1, duration_s=seconds).subset(range(PINNED, nodes + PINNED))


def tracks(moves):
    return [moves.track(node) for node in range(moves.nodes)]


def positions(moves, time):
    return np.array([moves.position(node, time) for node in range(moves.nodes)])


def alike(sample, other):
    return stats.kstest(sample, other).pvalue > 0.001


@pytest.mark.slow
@pytest.mark.parametrize("model", [model for model in MODELS if model != "changing"])
def test_nodes_stay_inside_and_keep_to_the_speed(model):
    moves = movement(f"scenario={model}", "scenario.speed=2", nodes=60)
    area = (300 if model == "hm_ld_ruins" else 100, 60)
    assert (moves.corners[:, 1:] >= 0).all() and (moves.corners[:, 1:] <= area).all()
    assert all(
        track[0, 0] == 0 and track[-1, 0] >= 2000 and (np.diff(track[:, 0]) >= 0).all()
        for track in tracks(moves)
    )
    _, seconds, metres = moves.legs()
    assert metres.sum() / seconds[metres > 0].sum() == pytest.approx(2, rel=0.06)
    assert len(movement(f"scenario={model}", "scenario.speed=0", nodes=5).corners) == 5


def test_stages_change_the_speed_and_who_is_there():
    moves = movement("scenario=changing", nodes=23, seconds=3000)
    for stage, (speed, present) in enumerate([(0.25, 23), (2, 3), (2, 23), (0.25, 23)]):
        node, seconds, metres = moves.window(90 + 600 * stage + 0.001, 599.998).legs()
        assert len(set(node)) == present and metres / seconds == pytest.approx(speed)
        assert seconds.sum() == pytest.approx(present * 600, rel=1e-4)
    assert moves.position(20, 690) == pytest.approx(moves.position(20, 1290))


@pytest.mark.parametrize("model", MODELS)
def test_more_nodes_or_time_only_add_to_the_movement(model):
    short, long = (
        movement(f"scenario={model}", nodes=nodes, seconds=seconds)
        for nodes, seconds in [(9, 300), (14, 900)]
    )
    assert (positions(short, 290) == positions(long, 290)[:9]).all()


@pytest.mark.slow
@pytest.mark.parametrize("model", MODELS)
def test_a_query_runs_on_it(model):
    dense = f"scenario={model}", "scenario.speed=1", "scenario.nodes=40"
    found = metrics(tables(*dense, "network=ideal", "buffer_s=inf", BRIEF))
    assert found["delivery_ratio"] == 1


@pytest.mark.parametrize("model", [*MODELS, "lm_hd_chain"])
def test_ns2_gives_back_the_same_links(model, tmp_path):
    faster = [] if model == "lm_hd_chain" else ["scenario.speed=1.5"]
    written = config(f"scenario={model}", *faster).scenario.movement(seed=2, duration_s=400)
    write_ns2(written, tmp_path / "model.ns2")
    before, after = (links_in_range(moves, 20, 400) for moves in (written, read_ns2(tmp_path / "model.ns2")))
    rows = [
        np.array(sorted(zip(links.a, links.b, links.up_ns, links.down_ns, strict=True)))
        for links in (before, after)
    ]
    assert len(rows[0]) >= 19 and (rows[0][:, :2] == rows[1][:, :2]).all()
    assert abs(rows[0] - rows[1]).max() <= 10  # nanoseconds


@pytest.mark.slow
@pytest.mark.parametrize("pause_s", [0, 100])
def test_random_waypoint_can_start_in_its_steady_state(pause_s):
    def from_centre(steady, time):
        moves = movement(
            f"scenario.steady_state={steady}", f"scenario.pause_s={pause_s}", nodes=3000, seconds=time + 1
        )
        resting = (positions(moves, time) == positions(moves, time + 0.001)).all(axis=1).mean()
        return np.hypot(*(positions(moves, time) - (50, 30)).T), resting

    (steady, resting), (uniform, _), (settled, _) = (
        from_centre(True, 0),
        from_centre(False, 0),
        from_centre(False, 3000),
    )
    assert alike(steady, settled) and not alike(uniform, settled)
    assert resting == pytest.approx(pause_s / (pause_s + 42.39 / 0.25), abs=0.03)  # the mean leg is 42.39 m


@pytest.mark.slow
def test_a_random_walk_diffuses_and_fills_the_area_evenly():
    free = movement("scenario=random_walk", *HUGE, nodes=2000)
    assert ((positions(free, 2000) - positions(free, 0)) ** 2).sum(axis=1).mean() == pytest.approx(
        100 * 5**2, rel=0.08
    )
    x, y = positions(movement("scenario=random_walk", "scenario.speed=2", nodes=1500, seconds=400), 400).T
    assert alike(x / 100, "uniform") and alike(y / 60, "uniform")


def test_random_direction_turns_at_walls_only_and_leaves_at_a_uniform_angle():
    paths = [track[1:, 1:] for track in tracks(movement("scenario=random_direction", "scenario.speed=2"))]
    starts, steps = (
        np.concatenate([path[:-1] for path in paths]),
        np.concatenate([np.diff(path, axis=0) for path in paths]),
    )
    assert (np.isin(starts[:, 0], (0, 100)) | np.isin(starts[:, 1], (0, 60))).all()
    dx, dy = steps[starts[:, 1] == 0].T
    assert alike(np.arctan2(dy, dx) / math.pi, "uniform")


@pytest.mark.parametrize("memory", [0, 0.75])
def test_gauss_markov_speed_is_a_stationary_first_order_process(memory):
    moves = movement(
        "scenario=gauss_markov", f"scenario.memory={memory}", "scenario.speed=2", *HUGE, nodes=100
    )
    speeds = moves.legs()[2].reshape(100, -1) / 5
    assert (speeds.mean(), speeds.std()) == pytest.approx((2, 0.4), rel=0.03)
    for lag in 1, 3:
        correlation = np.corrcoef(speeds[:, lag:].ravel(), speeds[:, :-lag].ravel())[0, 1]
        assert correlation == pytest.approx(memory**lag, abs=0.03)


def test_a_group_keeps_together():
    moves = movement("scenario=reference_point_group", "scenario.speed=2")
    gaps = []
    for group in range(100):
        for one, other in combinations(tracks(moves)[3 * group : 3 * group + 3], 2):
            gaps += np.hypot(*(one - other)[:, 1:].T).tolist()
    assert max(gaps) <= 20
    assert np.mean(gaps) == pytest.approx(128 * 10 / (45 * math.pi), rel=0.02)  # of two points in a disk
    assert np.hypot(*(positions(moves, 500)[:-3] - positions(moves, 500)[3:]).T).mean() > 20


def test_manhattan_keeps_to_its_streets_and_turns_as_told():
    turns = []
    for track in tracks(movement("scenario=manhattan", "scenario.speed=2", "scenario.turn_probability=0.4")):
        assert (track[1:, 1:] % 20 == 0).all() and (track[0, 1:] % 20 == 0).any()
        steps = np.sign(np.diff(track[:, 1:], axis=0))
        assert (abs(steps).sum(axis=1) == 1).all() and (
            (steps[1:] * steps[:-1]).sum(axis=1) >= 0
        ).all()  # no U-turn
        inner = ((track[1:-1, 1:] > 0) & (track[1:-1, 1:] < (100, 60))).all(axis=1)
        turns += (steps[:-1, 0] * steps[1:, 1] - steps[:-1, 1] * steps[1:, 0])[inner].tolist()
    assert [np.mean(np.equal(turns, side)) for side in (-1, 0, 1)] == pytest.approx(
        [0.2, 0.6, 0.2], abs=0.015
    )


def test_disaster_teams_keep_to_their_zones_and_shuttle_between_them():
    visits, cycles = [], []
    for track in tracks(movement("scenario=disaster_area", "scenario.speed=2", nodes=90, seconds=9000)):
        stops = track[1::2]  # each is followed by the end of its pause
        zones = "".join(
            "c" if x <= 30 else "t" if 35 <= x <= 60 else "i" if x >= 68 else "?" for x in stops[:, 1]
        )
        visits.append("".join(sorted(set(zones))))
        if visits[-1] == "it":
            assert "ii" not in zones and "tt" not in zones
            cycles += np.diff(stops[::2, 0]).tolist()
    assert {zones: visits.count(zones) for zones in visits} == {"c": 10, "t": 20, "i": 20, "it": 30, "ct": 10}
    random = np.random.default_rng(1)
    apart = np.hypot(
        *(random.uniform((35, 10), (60, 50), (10**5, 2)) - random.uniform((68, 8), (96, 52), (10**5, 2))).T
    )
    assert np.mean(cycles) == pytest.approx(2 * (apart.mean() / 2 + 20), rel=0.02)


@pytest.mark.parametrize(("layout", "moving", "reach_m"), [("a", 120, 700), ("b", 1, 200)])
def test_on_a_layouts_road_the_movers_keep_their_speed_and_turn_at_the_ends(layout, moving, reach_m):
    played = config(f"scenario=layout_{layout}", "scenario.speed=20").scenario.movement(1, 300)
    nodes, seconds, metres = played.legs()
    assert len(set(nodes)) == moving and metres / seconds == pytest.approx(20)
    assert max(abs(played.track(node)[:, 1]).max() for node in set(nodes)) == pytest.approx(reach_m, abs=0.01)


def test_the_uniform_layout_is_even_over_its_disc():
    _, x, y = config("scenario=layout_d", "scenario.nodes=2001").scenario.movement(1, 1).corners[1:].T
    assert stats.kstest((x * x + y * y) / 700**2, "uniform").pvalue > 0.01
    assert stats.kstest(np.arctan2(y, x) / math.tau + 0.5, "uniform").pvalue > 0.01
