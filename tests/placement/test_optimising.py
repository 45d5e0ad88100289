"""The algorithms alone, against brute force and geometry."""

import random
from collections import Counter

import numpy as np
import pytest

from dcep.placement.base import Unplaceable
from dcep.placement.coordinates import Entry, Mopa, Relaxation, hastened
from dcep.placement.optimal import best_plan
from dcep.placement.problem import Part, Problem
from dcep.placement.terrain import across, on_graph
from tests.placement.problems import (
    all_plans,
    cost,
    delay_s,
    graph_of,
    hops_of,
    is_feasible,
    random_edges,
    random_problem,
)


@pytest.mark.parametrize("streams", ["ABCDEFGH", "AB"])
def test_optimal_equals_enumeration(streams):
    for seed in range(150):
        chance = random.Random(seed)
        edges = random_edges(chance, nodes := chance.randint(2, 7))
        problem, hops = random_problem(chance, nodes, chance.randint(1, 3), streams), hops_of(edges, nodes)
        least = min(cost(problem, plan, hops) for plan in all_plans(problem, nodes))
        assert cost(problem, best_plan(problem, on_graph(graph_of(edges, nodes))), hops) == pytest.approx(
            least
        ), seed


@pytest.mark.slow
def test_optimal_equals_enumeration_under_constraints_and_load():
    outcomes = Counter()
    for seed in range(150):
        chance = random.Random(seed)
        edges = random_edges(chance, nodes := chance.randint(2, 6))
        capacities = [chance.choice([0, 1, 1, None]) for _ in range(nodes)]
        limits = {"capacity": capacities.__getitem__, "bound_s": chance.choice([None, 0.003, 0.005, 0.007])}
        problem = random_problem(chance, nodes, chance.randint(1, 3), load=chance.choice([0, 3]), **limits)
        hops = hops_of(edges, nodes)
        costs = {tuple(plan): cost(problem, plan, hops) for plan in all_plans(problem, nodes)}
        feasible = [each for plan, each in costs.items() if is_feasible(problem, plan, hops)]
        if feasible:
            plan = best_plan(problem, on_graph(graph_of(edges, nodes)))
            assert is_feasible(problem, plan, hops) and costs[tuple(plan)] == pytest.approx(min(feasible)), (
                seed
            )
        else:
            with pytest.raises(Unplaceable, match="no plan meets"):
                best_plan(problem, on_graph(graph_of(edges, nodes)))
        outcomes["none" if not feasible else "bound" if min(feasible) > min(costs.values()) else "free"] += 1
    assert min(outcomes[each] for each in ("none", "bound", "free")) > 15


@pytest.mark.slow
def test_optimal_equals_enumeration_across_a_backhaul_with_prices():
    """The ways are drawn, so a detour by a third node is often cheaper than the route."""
    for seed in range(60):
        chance, nodes = random.Random(seed), 3 + seed % 4
        ways = np.triu(np.random.default_rng(seed).integers(0, 3, (3, nodes, nodes), np.int16), 1)
        ways += ways.transpose(0, 2, 1)
        prices = tuple(chance.choice([0, 0.1, 1, 10]) for _ in range(3))
        limits = {"capacity": lambda node: 1, "load": 3} if seed % 3 == 0 else {}
        problem = random_problem(chance, nodes, chance.randint(1, 3), prices=prices, **limits)

        def hops(a, b, prices=prices, ways=ways):
            return sum(price * ways[link, a, b] for link, price in enumerate(prices))

        feasible = (plan for plan in all_plans(problem, nodes) if is_feasible(problem, plan, hops))
        least = min(cost(problem, plan, hops) for plan in feasible)
        assert cost(problem, best_plan(problem, across(ways, prices)), hops) == pytest.approx(least), seed


def test_optimal_keeps_an_operator_with_its_inputs_across_a_partition():
    parts = (
        Part(0, (), 2, 1, 2, stream="A"),
        Part(1, (), 2, 1, 3, stream="B"),
        Part(2, (0, 1), 3, 1, None, (0,)),
    )
    assert best_plan(Problem((*parts, Part(3, (2,), None, 0, 0))), on_graph(graph_of([(0, 1), (2, 3)], 4)))[
        2
    ] in (2, 3)


def star(weights, points):
    """An operator between sources and, at the last point, the sink."""
    count = len(points) - 1
    sources = [Part(id, (), count, weights[id], id, stream=f"S{id}") for id in range(count)]
    operator = Part(count, tuple(range(count)), count + 1, weights[-1], None, (0,))
    problem = Problem((*sources, operator, Part(count + 1, (count,), None, 0, count)))
    return problem, problem.start(), {node: Entry(point, 0) for node, point in enumerate(points)}


def test_relaxation_settles_at_the_centroid_of_a_star():
    settled = Relaxation.option().settled(*star([1, 2, 3, 4], [10, 10j, -10, -10j]))
    assert settled == {3: pytest.approx(-2 - 2j)}


def test_mopa_settles_at_the_geometric_median():
    # Equal weights meet at 120 degrees; a weight that outdoes the others together takes the operator.
    (point,) = Mopa.option().settled(*star([1, 1, 1], [-30, 30, 90j])).values()
    assert abs(point - 30j / 3**0.5) < 0.2
    (point,) = Mopa.option().settled(*star([5, 1, 1], [-30, 30, 90j])).values()
    assert abs(point + 30) < 0.2


@pytest.mark.slow
def test_mopa_meets_any_delay_bound_that_the_sink_alone_would():
    repaired = 0
    for seed in range(300):
        chance = random.Random(seed)
        edges = random_edges(chance, 12, extra=2)
        free, hops = random_problem(chance, 12, 4), hops_of(edges, 12)
        parts = tuple(part._replace(busy_s=0) for part in free.parts)
        bound_s = delay_s(Problem(parts), free.start(), hops) + chance.choice([0, 0.001, 0.002])
        problem = Problem(parts, bound_s=bound_s)
        plan = [chance.randrange(12) if part.pin is None else part.pin for part in parts]
        assert is_feasible(problem, hastened(problem, plan, chance.sample(range(12), 3), hops), hops), seed
        repaired += not is_feasible(problem, plan, hops)
    assert repaired > 200
