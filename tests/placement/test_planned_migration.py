"""Planned migration: its forecast, its shortest path, and the moves that a run makes."""

import math
import random
from functools import cache
from itertools import pairwise, product

import numpy as np
import pytest

from dcep.core.units import SECOND
from dcep.errors import InputError
from dcep.placement.forecast import Fix, Sighting, forecast, motion_of
from dcep.placement.itinerary import Future
from tests.placement.problems import all_plans, cost, random_problem
from tests.support import BRIEF, config, metrics, tables, warnings_of

PLANNED = "placement=planned_migration"


def random_future(seed, nodes, free, steps, changes=True):
    """With the cost of any itinerary and the least of all, from the definition."""
    chance = random.Random(seed)
    problem = random_problem(chance, nodes, free)
    # Squares, or else a source or the sink would nearly always be the best host.
    points = np.array([[chance.uniform(0, 3) for _ in range(nodes)] for _ in range(steps + 1)])
    table = (points[:, None] - points[:, :, None]) ** 2
    table = table if changes else table[[0] * (steps + 1)]
    hops = [each.item for each in table]
    sizes, toll = [chance.uniform(0, 1) for _ in problem.parts], chance.uniform(0, 0.3)
    present = chance.choice(list(all_plans(problem, nodes)))

    @cache
    def staying(step, plan):
        return (cost(problem, plan, hops[step]) + cost(problem, plan, hops[step + 1])) / 2

    def step_cost(step, before, plan):
        moves = zip(sizes, before, plan, strict=True)
        return (
            staying(step, plan) + sum(size * hops[step](a, b) + toll for size, a, b in moves if a != b)
        ) / steps

    def true_cost(itinerary):
        return sum(
            step_cost(step, *pair) for step, pair in enumerate(pairwise(map(tuple, [present, *itinerary])))
        )

    def least_cost():
        """Over all operators' hosts at once."""
        plans, costs = list(map(tuple, all_plans(problem, nodes))), {tuple(present): 0}
        for step in range(steps):
            costs = {
                to: min(so_far + step_cost(step, at, to) for at, so_far in costs.items()) for to in plans
            }
        return min(costs.values())

    return problem, table, Future(problem, present, table, sizes, toll), true_cost, least_cost


def test_one_operators_way_equals_enumeration():
    moving = 0
    for seed in range(12):
        problem, _, future, true_cost, _ = random_future(seed, nodes=5, free=1, steps=3)
        best = future.best()
        least = min(map(true_cost, product(all_plans(problem, 5), repeat=3)))
        assert future.cost(best) == pytest.approx(true_cost(best)) == pytest.approx(least), seed
        moving += best[0] != best[-1]
    assert moving > 3


@pytest.mark.slow
def test_several_operators_never_do_worse_than_staying_and_come_near_enumeration():
    gaps = []
    for seed in range(30):
        _, _, future, true_cost, least_cost = random_future(seed, nodes=4, free=3, steps=5)
        found = true_cost(future.best())
        assert found <= true_cost(future.best_fixed()) + 1e-9 <= true_cost(future.staying()) + 2e-9
        gaps.append(found / least_cost() - 1)
    assert sum(gap < 1e-9 for gap in gaps) >= 27 and max(gaps) < 0.03  # as docs/adaptation.md says


def test_the_first_hosts_on_a_static_graph_equal_enumeration():
    for seed in range(10):
        problem, table, *_ = random_future(seed, nodes=5, free=3, steps=2, changes=False)
        first = Future(problem, problem.start(), table, [0] * len(problem.parts)).best_fixed()[0]
        least = min(cost(problem, plan, table[0].item) for plan in all_plans(problem, 5))
        assert cost(problem, first, table[0].item) == pytest.approx(least), seed


def test_links_are_predicted_from_straight_lines():
    sightings = {
        0: Sighting((0, 0, 0, 0), [1], {}),
        1: Sighting((15, 0, 1, 0), [0, 2], {}),  # it leaves 0 after 5 s, and meets 3 after 25 s
        2: Sighting(None, [1, 3], {4: 0.5}),
        3: Sighting((60, 0, 0, 0), [2], {}),
    }
    found = forecast(sightings, 6, np.array([0, 4, 6, 26.0]), range_m=20)
    assert found[:, 0, 1].tolist() == [1, 1, math.inf, math.inf]
    assert found[:, 1, 3].tolist() == [2, 2, 2, 1]
    assert (found[:, 1, 4] == 1.5).all() and np.isinf(found[:, 5, :5]).all()


def test_gps_error_is_smoothed_and_a_turn_is_followed():
    chance, errors = random.Random(1), []
    for _ in range(100):
        fixes = [
            Fix(
                t,
                (t / 2 + chance.gauss(0, 3), chance.gauss(0, 3)),
                (chance.gauss(0.5, 4), chance.gauss(0, 4)),
            )
            for t in range(0, 45, 5)
        ]
        errors.append(math.dist(motion_of(fixes)[2:], (0.5, 0)))
    assert np.mean(errors) < 0.15  # least squares: 3 m / sqrt(1,500 s²) along each axis
    turned = [Fix(0, (0, 0), (1, 0)), Fix(5, (5, 0), (0, 1)), Fix(10, (5, 5), (0, 1))]
    assert motion_of(turned) == (5, 5, 0, 1)


@pytest.fixture
def passing(tmp_path):
    """A and B each reach the sink S by a relay. P comes from afar, and joins all three from 200 to 303 s.

    Hosting `A & B` costs 4 hops of a stream on S, and 3 on P in that time.
    """
    still = {"S": (24, 0), "A": (0, 14), "B": (0, -14), "R": (18, 18), "Q": (18, -18)}
    rows = [f"{node},{time},{x},{y}" for node, (x, y) in still.items() for time in (0, 600)]
    (file := tmp_path / "passing.csv").write_text(
        "\n".join(["node,time,x,y", *rows, "P,0,34.3,0", "P,600,-25.7,0"])
    )
    return (
        *(f"scenario.trace={file}", "scenario.range_m=20", "scenario.max_gap_s=1000", "scenario.sink=S"),
        *("scenario.sources={A:A,B:B}", "scenario.drain_s=10", "network=ideal", "query.text=A & B within 5s"),
        *(
            "workload=periodic",
            "workload.duration_s=300",
            "workload.period_s=1",
            "workload.payload_bytes=1000",
        ),
        *(PLANNED, "placement.horizon_s=300", "adaptation.period_s=1000", "adaptation.min_gain=0"),
    )


@pytest.mark.slow
def test_it_moves_to_a_passing_node_and_leaves_in_time_unless_the_state_is_large(passing):
    light, heavy = tables(*passing), tables(*passing, "migration.state_bytes=100000")
    label = dict(light["nodes"]["node", "label"].rows())
    on, off = light["migrations"].rows(named=True)
    assert [label[on["origin"]], label[on["destination"]], label[off["origin"]]] == ["S", "P", "P"]
    assert 190 <= on["time_ns"] / SECOND <= 212 and 290 <= off["time_ns"] / SECOND < 303
    assert light["plans"]["time_ns"].max() < 100 * SECOND  # both were planned before P had come
    assert heavy["migrations"].is_empty()
    saved = metrics(heavy)["usage_bytes"] - metrics(light)["usage_bytes"]
    assert saved == pytest.approx(100 * 1064, rel=0.15)
    assert metrics(light)["delivery_ratio"] == 1


@pytest.mark.slow
def test_held_events_count_as_state(passing):
    """B reads more slowly than it is declared to, so that A's events pile up."""
    piling = (
        "query.text=A & B within 200s",
        "workload.period_s_by_stream={B:10}",
        "objective.declared_hz={B:1}",
    )
    piling += ("adaptation.period_s=120",)
    kept, dropped = (tables(*passing, *piling, f"migration={each}") for each in ("freeze", "drop"))
    assert kept["migrations"].is_empty() and not dropped["migrations"].is_empty()


@pytest.mark.slow
@pytest.mark.parametrize(
    "setting",
    [
        "network=aodv",
        "network=wired",
        "gps.error_m=10",
        "adaptation=threshold",
        "adaptation=thesis",
        "constraints.capacity=1",
        "scenario=hm_ld_ruins middleware.marker_interval_s=10",
    ],
)
def test_it_delivers_everything(setting):
    fast = ["scenario.speed=1", "scenario.nodes=25"] * ("scenario=" not in setting)
    heavy = "query=ls_hc", "workload.rounds=20", "workload.payload_bytes=500", "linger_s=1"
    measured = metrics(tables(PLANNED, *fast, *heavy, *setting.split()))
    assert (measured["delivery_ratio"], measured["false_positives"], measured["duplicates"]) == (1, 0, 0)
    assert measured["migrations"] == 0 or setting != "network=wired"


@pytest.mark.slow
def test_without_positions_it_finds_the_best_hosts_of_the_present_links(tmp_path):
    links = [(0, 1), (1, 2), (2, 3), (2, 4)]
    events = [f"{time} CONN {a} {b} {how}" for time, how in ((0, "up"), (300, "down")) for a, b in links]
    (file := tmp_path / "contacts.txt").write_text("\n".join(events))
    roles = "scenario.sink=0", "scenario.sources={A:3,B:4}", "scenario.drain_s=10"
    run = tables(
        PLANNED, f"scenario.trace={file}", *roles, "query.text=A & B", "objective.passing=0.2", BRIEF
    )
    assert run["hosts"].filter(operator_id=2)["node"].to_list() == [2]
    assert metrics(run)["placement_bytes"] > 0


def test_settings_are_checked():
    assert config(PLANNED).adaptation.kind == "periodic"
    assert any("plans no moves" in each for each in warnings_of(PLANNED, "adaptation=thesis"))
    with pytest.raises(InputError, match="at most 200 times step_s"):
        config(PLANNED, "placement.step_s=0.1")
