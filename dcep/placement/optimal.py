"""An oracle, after Chatzimilioudis: the cheapest placement on the true topology, for the true rates."""

import heapq
import math
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import combinations

from dcep.placement.planning import Peer, Planner
from dcep.placement.problem import Hops, Plan, Problem

MAX_SHARED_STREAMS = 8  # of which every subset is tried

Graph = Sequence[Sequence[int]]  # each node's neighbours


class Optimal(Planner, kind="optimal"):
    oracle = True

    async def plan(self, problem: Problem, plan: Plan, peer: Peer) -> Plan:
        return best_plan(problem, peer.true_neighbours())


def best_plan(problem: Problem, graph: Graph) -> Plan:
    hops = distances(graph)
    plans = (cheapest(problem, graph, at_sink) for at_sink in _streams_to_share(problem))
    plan = min(plans, key=lambda plan: problem.cost(plan, hops))
    if problem.breach(plan, hops) or any(part.load_cost for part in problem.parts):
        from dcep.placement.solvers.programme import solved  # imported late: SciPy's solvers are slow to load

        return solved(problem, graph, hops)
    return plan


def _streams_to_share(problem: Problem) -> list[tuple[str, ...]]:
    """A stream that is sent to the sink for one leaf is there for the others too."""
    counts = Counter(part.stream for part in problem.parts if part.stream)
    shared = tuple(stream for stream, count in counts.items() if count > 1)
    if len(shared) > MAX_SHARED_STREAMS:
        return [(), shared]
    return [subset for size in range(len(shared) + 1) for subset in combinations(shared, size)]


def cheapest(problem: Problem, graph: Graph, at_sink: Collection[str] = ()) -> Plan:
    """Dynamic programming from the sources up: one shortest-path search for each part."""
    # By part and node: the cost of its output there, and its maker.
    arrivals: list[list[tuple[float, int]]] = []
    for part in problem.parts[:-1]:
        made = {
            node: part.work_cost / problem.speed(node) + sum(arrivals[i][node][0] for i in part.inputs)
            for node in (range(len(graph)) if part.pin is None else [part.pin])
            if part.pin is not None or problem.fits(part, node)
        }
        arrivals.append(_spread(made or {problem.sink: 0}, part.hop_cost, graph))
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
