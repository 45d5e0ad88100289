"""The true topology of one instant, in the forms that an oracle's algorithms need."""

import heapq
import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from dcep.placement.problem import Hops, Problem, Ways

Graph = Sequence[Sequence[int]]  # each node's neighbours
# From what an output costs on each maker, and on a hop: its least cost on each node, and its maker then.
Spread = Callable[[dict[int, float], float], list[tuple[float, int]]]


class Terrain(NamedTuple):
    nodes: int
    hops: Hops
    spread: Spread
    joins: Callable[[int, int], bool]  # whether a node has a way to a sink
    # Pairs of nodes; and their lengths, if they stand for whole routes, of which a flow takes only one.
    arcs: Callable[[], tuple[np.ndarray, np.ndarray | None]]

    def connects(self, problem: Problem) -> bool:
        return all(part.pin is None or self.joins(part.pin, problem.sink) for part in problem.parts)


def on_graph(graph: Graph) -> Terrain:
    hops = distances(graph)

    def arcs() -> tuple[np.ndarray, None]:
        pairs = [(node, other) for node, others in enumerate(graph) for other in others]
        return np.array(pairs, int).reshape(-1, 2), None

    spread = partial(_spread, graph=graph)
    return Terrain(len(graph), hops, spread, lambda node, sink: hops(sink, node) < len(graph), arcs)


def across(ways: Ways, prices: tuple[float, float, float] | None) -> Terrain:
    """Routes across a backhaul are no graph's shortest paths, so each pair has a distance of its own."""
    prices, nodes = prices or (1, 1, 1), ways.shape[1]
    joined = ways.sum(axis=0) >= 0
    table = np.where(joined, np.tensordot(prices, ways, 1), nodes * max(1, *prices))

    def arcs() -> tuple[np.ndarray, np.ndarray]:
        pairs = joined & ~np.eye(nodes, dtype=bool)
        return np.argwhere(pairs), table[pairs]

    return Terrain(nodes, table.item, partial(spread_by, table=table), joined.item, arcs)


def spread_by(made: dict[int, float], hop_cost: float, table: np.ndarray) -> list[tuple[float, int]]:
    """A table of distances."""
    makers = sorted(made, key=made.__getitem__)  # of equals, the one nearest to the inputs wins
    costs = np.array([made[node] for node in makers])[:, None] + hop_cost * table[makers]
    return list(zip(costs.min(axis=0).tolist(), np.array(makers)[costs.argmin(axis=0)].tolist(), strict=True))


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
