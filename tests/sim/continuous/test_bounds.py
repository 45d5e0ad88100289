"""The bounds against enumeration of all plans over time, and runs against the bounds."""

import random
from itertools import product

import numpy as np
import pytest

from dcep.placement.solvers.bounds import Demand, distances, least_usages
from dcep.sim.continuous import usage
from tests.placement.problems import hops_of, random_edges
from tests.support import BRIEF, metrics, summaries, tables

pytestmark = pytest.mark.slow


def case(chance, parents, nodes, steps):
    graphs = [hops_of(random_edges(chance, nodes, extra=0), nodes) for _ in range(steps)]
    orders = [chance.sample(range(nodes), nodes) for _ in range(steps)]
    hops = np.array(
        [[[graph(a, b) for b in order] for a in order] for graph, order in zip(graphs, orders, strict=True)],
        np.int16,
    )
    sent = np.array([[chance.randrange(9) for _ in range(steps)] for _ in parents])
    own = np.zeros((len(parents), steps, nodes), np.int64)
    for operator in range(len(parents)):
        for source in chance.sample(range(nodes), 2):
            own[operator] += np.array([[chance.randrange(12)] for _ in range(steps)]) * hops[:, source]
    sizes = np.array([chance.randint(1, 6) for _ in parents])
    return Demand(np.array(parents), sent, own, sizes, np.ones(len(parents), bool)), hops


def enumerated(demand, hops):
    """Each plan's usage without its moves, and what they cost."""
    operators, (steps, nodes, _) = range(len(demand.parents)), hops.shape
    for plan in product(product(range(nodes), repeat=steps), repeat=len(operators)):
        staying = moving = 0
        for operator, step in product(operators, range(steps)):
            node, parent = plan[operator][step], demand.parents[operator]
            staying += demand.own[operator, step, node]
            staying += (
                demand.sent[operator, step] * hops[step, node, plan[parent][step]] if parent >= 0 else 0
            )
            moving += demand.sizes[operator] * hops[step, plan[operator][max(0, step - 1)], node]
        yield staying, moving


@pytest.mark.parametrize(("parents", "nodes", "steps"), [([-1], 4, 4), ([1, -1], 3, 3), ([2, 2, -1], 3, 2)])
def test_against_enumeration(parents, nodes, steps):
    gains = 0
    for seed in range(30):
        demand, hops = case(random.Random(seed), parents, nodes, steps)
        plans = list(enumerated(demand, hops))
        static, clairvoyant, floor = least_usages(demand, hops)
        assert static == min(staying for staying, moving in plans if not moving)
        assert floor == min(staying for staying, _ in plans)
        assert clairvoyant in set(map(sum, plans)) and clairvoyant <= static
        assert clairvoyant == min(map(sum, plans)) or len(parents) > 1
        gains += floor < clairvoyant < static
    assert gains > 2


def test_distances():
    a, b = np.array([0, 1, 0]), np.array([1, 2, 2])
    found = distances(4, a, b, np.array([[True, True, False], [True, False, True]]))
    assert found[:, 0].tolist() == [[0, 1, 2, -1], [0, 1, 1, -1]] and found[1, 1, 2] == 2


def test_a_worked_example():
    # B and D are 2 and 8 hops out. Each reads twice a round, and one reading passes.
    case = "scenario=lm_hd_chain", "network=ideal", "query.text=B[value > 30] | D[value > 30] within 1s"
    measured = metrics(tables(*case, "placement=centralized", "workload.payload_bytes=36", BRIEF))
    assert measured["usage_bytes"] == 5 * 100 * 2 * (2 + 8)
    assert (
        measured["static_bytes"]
        == measured["clairvoyant_bytes"]
        == measured["floor_bytes"]
        == 5 * 100 * (6 + 2)
    )
    assert measured["static_gap"] == 1.5


@pytest.mark.parametrize("adaptation", ["none", "periodic"])
def test_no_run_beats_what_bounds_it(adaptation):
    bounds, moves = set(), 0
    for placement in "heuristic", "random", "optimal", "fermat", "one_hop_neighbors":
        overrides = "network=ideal", "scenario.speed=0.5", "query=mixed_hc", "workload.rounds=80"
        measured = metrics(tables(*overrides, f"placement={placement}", f"adaptation={adaptation}"))
        assert measured["floor_gap"] >= 0 and (measured["static_gap"] >= 0 or adaptation != "none")
        bounds.add(tuple(measured[f"{name}_bytes"] for name in ("floor", "clairvoyant", "static")))
        moves += measured["migrations"]
    ((floor, clairvoyant, static),) = bounds  # the policy changes none of them
    assert floor < clairvoyant < static and bool(moves) == (adaptation != "none")


def test_there_is_no_usage_without_hosts_and_no_bound_without_a_path():
    unplaced = metrics(tables("scenario=lm_hd_chain", "network=ideal", "constraints.delay_s=0.0001"))
    assert unplaced["usage_bytes"] is unplaced["static_gap"] is None and unplaced["static_bytes"] > 0
    run = tables("scenario=hm_ld_ruins", "query=ls_hc", "placement=centralized", "linger_s=1", BRIEF)
    assert run["usage"]["connected_steps"].item() == 0 and metrics(run)["static_bytes"] is None


def test_a_run_has_the_sum_of_its_queries():
    found = summaries(
        tables("scenario=lm_hd_chain", "network=ideal", "query.text=B", "queries.others=[{text:D}]", BRIEF)
    )
    assert found["query_metrics"]["static_bytes"].to_list() == [5 * 64 * 2, 5 * 64 * 8]
    assert found["metrics"]["static_bytes"].item() == 5 * 64 * 10


def test_large_runs_get_fewer_steps_and_then_none(monkeypatch):
    monkeypatch.setattr(usage, "MAX_WORK", 3 * 20 * 20 * 8)
    assert tables("scenario=lm_hd_chain", "network=ideal")["usage"]["steps"].item() == 3
    assert (
        metrics(tables("scenario=lm_hd_chain", "network=ideal", "scenario.nodes=40", BRIEF))["static_bytes"]
        is None
    )
