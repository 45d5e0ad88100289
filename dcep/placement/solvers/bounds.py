"""The least usage that placements can have, given all future movement and events. An oracle.

Time is in steps. A plan has a host for each operator and step. Its usage is the bytes of each edge of the
tree times the hops between its ends, and for each move the operator's size times the hops that it travels.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dcep.core.compiling import entry, inner

MAX_SWEEPS = 8

Integers = NDArray[np.int64]
Distances = NDArray[np.int16]  # by step and two nodes


class Demand(NamedTuple):
    parents: Integers  # by operator; the root's is -1
    sent: Integers  # bytes by operator and step
    own: Integers  # by operator, step and host: the usage of its edges to a source and to the sink
    sizes: Integers  # bytes that a move of each operator costs
    inner: NDArray[np.bool_]  # which operators are no leaves


@entry("bounds on usage")
def distances(nodes: int, a: Integers, b: Integers, live: NDArray[np.bool_]) -> Distances:
    """`live` says which links there are in each step. Nodes that are cut off are -1 apart."""
    found = np.full((len(live), nodes, nodes), -1, np.int16)
    neighbours, queue = np.empty((nodes, nodes), np.int16), np.empty(nodes, np.int64)
    for step in range(len(live)):
        degrees = np.zeros(nodes, np.int64)
        for link in np.flatnonzero(live[step]):
            for node, other in (a[link], b[link]), (b[link], a[link]):
                neighbours[node, degrees[node]] = other
                degrees[node] += 1
        for start in range(nodes):
            hops, queue[0], done, queued = found[step, start], start, 0, 1
            hops[start] = 0
            while done < queued < nodes:
                node, done = queue[done], done + 1
                for index in range(degrees[node]):
                    other = neighbours[node, index]
                    if hops[other] < 0:
                        hops[other], queue[queued], queued = hops[node] + 1, other, queued + 1
    return found


@inner
def _best_fixed(demand: Demand, hops: Distances, first: int, end: int) -> Integers:
    """The best hosts that do not move from step `first` to before `end`, by dynamic programming."""
    parents, sent, own, _, _ = demand
    operators, nodes = len(parents), hops.shape[1]
    costs, choices = np.zeros((operators, nodes), np.int64), np.zeros((operators, nodes), np.int64)
    travel = np.empty((nodes, nodes), np.int64)
    for operator in range(operators):
        travel.fill(0)
        for step in range(first, end):
            for above in range(nodes):
                costs[operator, above] += own[operator, step, above]
                for node in range(nodes if sent[operator, step] else 0):
                    travel[above, node] += sent[operator, step] * hops[step, above, node]
        for above in range(nodes if parents[operator] >= 0 else 0):
            best, least = above, costs[operator, above]
            for node in range(nodes):
                if costs[operator, node] + travel[above, node] < least:
                    best, least = node, costs[operator, node] + travel[above, node]
            choices[operator, above] = best
            costs[parents[operator], above] += least
    hosts = np.full(operators, np.argmin(costs[-1]))
    for operator in range(operators - 2, -1, -1):
        hosts[operator] = choices[operator, hosts[parents[operator]]]
    return hosts


@inner
def _usage(demand: Demand, hops: Distances, plan: Integers, moves_count: bool) -> int:
    parents, sent, own, sizes, _ = demand
    total = 0
    for operator in range(len(plan)):
        for step in range(len(hops)):
            node = plan[operator, step]
            total += own[operator, step, node]
            if parents[operator] >= 0:
                total += sent[operator, step] * hops[step, node, plan[parents[operator], step]]
            if step and moves_count:
                total += sizes[operator] * hops[step, plan[operator, step - 1], node]
    return total


@inner
def _replan(demand: Demand, hops: Distances, plan: Integers, operator: int) -> None:
    """The shortest path over hosts and steps for one operator, while the others keep to their plans."""
    parents, sent, own, sizes, _ = demand
    steps, nodes, size = len(hops), hops.shape[1], sizes[operator]
    costs = np.zeros((steps + 1, nodes), np.int64)  # of being on a node, by the number of steps behind it
    for step in range(steps):
        for node in range(nodes):
            least = costs[step, node]
            for origin in range(nodes):
                least = min(least, costs[step, origin] + size * hops[step, node, origin])
            costs[step + 1, node] = least + own[operator, step, node]
        for other in range(len(plan)):
            if other == parents[operator] or parents[other] == operator:
                for node in range(nodes):
                    costs[step + 1, node] += (
                        sent[min(operator, other), step] * hops[step, plan[other, step], node]
                    )
    plan[operator, -1] = np.argmin(costs[-1])
    for step in range(steps - 1, 0, -1):
        plan[operator, step - 1] = np.argmin(costs[step] + size * hops[step, plan[operator, step]])


@inner
def _improved(demand: Demand, hops: Distances, plan: Integers) -> int:
    usage: int = _usage(demand, hops, plan, True)
    for sweep in range(MAX_SWEEPS):
        for operator in range(len(plan)):
            if demand.inner[operator] or not sweep:
                _replan(demand, hops, plan, operator)
        before, usage = usage, _usage(demand, hops, plan, True)
        if usage == before:
            break
    return usage


@entry("bounds on usage")
def least_usages(demand: Demand, hops: Distances) -> tuple[int, int, int]:
    """Of the best static plan; of a clairvoyant one, after MigCEP; and the floor, where moves are free."""
    shape = len(demand.parents), len(hops)
    static, restless = np.empty(shape, np.int64), np.empty(shape, np.int64)
    hosts = _best_fixed(demand, hops, 0, len(hops))
    for step in range(len(hops)):
        best = _best_fixed(demand, hops, step, step + 1) if demand.own[:, step].any() else hosts
        for operator in range(len(hosts)):
            static[operator, step], restless[operator, step] = hosts[operator], best[operator]
    fixed, floor = _usage(demand, hops, static, False), _usage(demand, hops, restless, False)
    if fixed == floor:
        return fixed, fixed, floor
    return fixed, min(_improved(demand, hops, static), _improved(demand, hops, restless)), floor


def load_bounds() -> None:
    """Compiles them, if need be."""
    one = np.ones((1, 1, 1), np.int64)
    hops = distances(1, one[0, 0], one[0, 0], np.zeros((1, 1), np.bool_))
    least_usages(Demand(-one[0, 0], one[0], one, one[0, 0], np.ones(1, np.bool_)), hops)
