"""An oracle, after Chatzimilioudis: the cheapest placement on the true topology, for the true rates."""

from collections import Counter
from collections.abc import Collection
from functools import partial
from itertools import combinations

import numpy as np

from dcep.placement.base import NoRoute, Unplaceable
from dcep.placement.planning import Peer, Planner
from dcep.placement.problem import Plan, Problem
from dcep.placement.terrain import Spread, Terrain, across, on_graph, spread_by

MAX_SHARED_STREAMS = 8  # of which every subset is tried
BRANCHES = 2_000  # a limit on time would make runs differ between machines
INFEASIBLE = "no plan meets the constraints"


class Optimal(Planner, kind="optimal"):
    oracle = True

    async def plan(self, problem: Problem, plan: Plan, peer: Peer) -> Plan:
        return best_plan(problem, terrain_of(peer, problem))


def terrain_of(peer: Peer, problem: Problem) -> Terrain:
    ways = peer.true_ways()
    return on_graph(peer.true_neighbours()) if ways is None else across(ways, problem.prices)


def best_plan(problem: Problem, terrain: Terrain) -> Plan:
    plan = min(
        untied_plans(problem, terrain.nodes, terrain.spread), key=partial(problem.cost, hops=terrain.hops)
    )
    if not problem.breach(plan, terrain.hops) and not _has_load(problem):
        return plan
    if not terrain.connects(problem):
        raise NoRoute
    from dcep.placement.solvers.programme import solved  # imported late: SciPy's solvers are slow to load

    plans, _, limit = solved([problem], [1], [], terrain, policy="optimal", branches=BRANCHES, refined=False)
    if limit or not plans:
        raise Unplaceable(
            f"optimal found no proven optimum in {BRANCHES:,} branches" if limit else INFEASIBLE
        )
    return plans[0]


def best_plan_among(problem: Problem, table: np.ndarray) -> Plan:
    """By the distance of each pair. It leaves out what ties the parts together."""
    plans = untied_plans(problem, len(table), partial(spread_by, table=table))
    return min(plans, key=partial(problem.cost, hops=table.item))


def untied_plans(problem: Problem, nodes: int, spread: Spread) -> list[Plan]:
    """The best for each choice of streams to share, without what ties the parts: capacity, load and delay."""
    return [cheapest(problem, nodes, spread, at_sink) for at_sink in _streams_to_share(problem)]


def is_separable(problem: Problem) -> bool:
    """Whether no plan's cost is below that of all the untied ones."""
    return not _has_load(problem) and len(_shared_streams(problem)) <= MAX_SHARED_STREAMS


def _has_load(problem: Problem) -> bool:
    return any(part.load_cost for part in problem.parts)


def _shared_streams(problem: Problem) -> tuple[str, ...]:
    counts = Counter(part.stream for part in problem.parts if part.stream)
    return tuple(stream for stream, count in counts.items() if count > 1)


def _streams_to_share(problem: Problem) -> list[tuple[str, ...]]:
    """A stream that is sent to the sink for one leaf is there for the others too."""
    shared = _shared_streams(problem)
    if len(shared) > MAX_SHARED_STREAMS:
        return [(), shared]
    return [subset for size in range(len(shared) + 1) for subset in combinations(shared, size)]


def cheapest(problem: Problem, nodes: int, spread: Spread, at_sink: Collection[str] = ()) -> Plan:
    """Dynamic programming from the sources up: one shortest-path search for each part."""
    # By part and node: the cost of its output there, and its maker.
    arrivals: list[list[tuple[float, int]]] = []
    for part in problem.parts[:-1]:
        made = {
            node: part.work_cost / problem.speed(node) + sum(arrivals[i][node][0] for i in part.inputs)
            for node in (range(nodes) if part.pin is None else [part.pin])
            if part.pin is not None or problem.fits(part, node)
        }
        arrivals.append(spread(made or {problem.sink: 0}, part.hop_cost))
        if part.stream in at_sink:
            arrivals[-1][problem.sink] = 0, arrivals[-1][problem.sink][1]
    plan = [problem.sink] * len(problem.parts)
    for part in reversed(problem.parts):
        for input in part.inputs:
            plan[input] = arrivals[input][plan[part.id]][1]
    return plan
