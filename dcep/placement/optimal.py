"""An oracle, after Chatzimilioudis: the cheapest placement on the true topology, for the true rates."""

import heapq
import math
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import combinations

import numpy as np

from dcep.placement.planning import Peer, Planner
from dcep.placement.problem import Hops, Plan, Problem, Ways

MAX_SHARED_STREAMS = 8  # of which every subset is tried

Graph = Sequence[Sequence[int]]  # each node's neighbours
# From what an output costs on each maker, and on a hop: its least cost on each node, and its maker then.
Spread = Callable[[dict[int, float], float], list[tuple[float, int]]]


class Optimal(Planner, kind="optimal"):
    oracle = True

    async def plan(self, problem: Problem, plan: Plan, peer: Peer) -> Plan:
        if (ways := peer.true_ways()) is not None:
            return best_plan_across(problem, ways)
        return best_plan(problem, peer.true_neighbours())


def best_plan(problem: Problem, graph: Graph) -> Plan:
    hops = distances(graph)
    plan = _cheapest_of_all(problem, len(graph), partial(_spread, graph=graph), hops)
    if _is_tied_together(problem, plan, hops):
        from dcep.placement.solvers.programme import solved  # imported late: SciPy's solvers are slow to load

        return solved(problem, graph, hops)
    return plan


def best_plan_across(problem: Problem, ways: Ways) -> Plan:
    """Routes across a backhaul are no graph's shortest paths, so each pair has a distance of its own."""
    prices, nodes = problem.prices or (1, 1, 1), ways.shape[1]
    joined = ways.sum(axis=0) >= 0
    table = np.where(joined, np.tensordot(prices, ways, 1), nodes * max(1, *prices))
    plan = best_plan_among(problem, table)
    if _is_tied_together(problem, plan, table.item):
        from dcep.placement.solvers.programme import solved_across

        return solved_across(problem, table, joined)
    return plan


def best_plan_among(problem: Problem, table: np.ndarray) -> Plan:
    """By the distance of each pair. It leaves out what ties the parts together."""

    def spread(made: dict[int, float], hop_cost: float) -> list[tuple[float, int]]:
        makers = sorted(made, key=made.__getitem__)  # of equals, the one nearest to the inputs wins
        costs = np.array([made[node] for node in makers])[:, None] + hop_cost * table[makers]
        return list(
            zip(costs.min(axis=0).tolist(), np.array(makers)[costs.argmin(axis=0)].tolist(), strict=True)
        )

    return _cheapest_of_all(problem, len(table), spread, table.item)


def _cheapest_of_all(problem: Problem, nodes: int, spread: Spread, hops: Hops) -> Plan:
    plans = (cheapest(problem, nodes, spread, at_sink) for at_sink in _streams_to_share(problem))
    return min(plans, key=lambda plan: problem.cost(plan, hops))


def _is_tied_together(problem: Problem, plan: Plan, hops: Hops) -> bool:
    return bool(problem.breach(plan, hops)) or any(part.load_cost for part in problem.parts)


def _streams_to_share(problem: Problem) -> list[tuple[str, ...]]:
    """A stream that is sent to the sink for one leaf is there for the others too."""
    counts = Counter(part.stream for part in problem.parts if part.stream)
    shared = tuple(stream for stream, count in counts.items() if count > 1)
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


def _spread(made: dict[int, float], hop_cost: float, graph: Graph) -> list[tuple[float, int]]:
    """Dijkstra's search from all makers at once. Of equals, the one nearest to the inputs wins."""
    frontier = sorted((cost, cost, node, node) for node, cost in made.items())
    least, _, best, _ = frontier[0]
    arrivals = [(least + hop_cost * len(graph), best)] * len(graph)  # across a partition
    offered, settled = [math.inf] * len(graph), [False] * len(graph)
    while frontier:
        cost, making, maker, node = heapq.heappop(frontier)
        if settled[node] or cost > arrivals[node][0]:
            continue
        settled[node], arrivals[node] = True, (cost, maker)
        cost += hop_cost
        for neighbour in graph[node]:
            if cost < offered[neighbour]:
                offered[neighbour] = cost
                heapq.heappush(frontier, (cost, making, maker, neighbour))
    return arrivals


def distances(graph: Graph) -> Hops:
    """Nodes in different partitions are as many hops apart as there are nodes."""
    searched: dict[int, list[tuple[float, int]]] = {}

    def hops(start: int, end: int) -> float:
        if start != end and start not in searched:
            searched[start] = _spread({start: 0}, 1, graph)
        return 0 if start == end else searched[start][end][0]

    return hops
