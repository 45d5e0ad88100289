"""How the time of `optimal` grows with operators, edges and nodes. Exits with 1 on a miss."""

import math
import random
import sys
import time

from scipy.spatial import KDTree

from dcep.placement.optimal import best_plan
from dcep.placement.problem import Part, Problem
from dcep.placement.terrain import on_graph

# Nodes, their mean degree, and operators. The first is the base.
CASES = [
    (125, 8, 7),
    (125, 8, 30),
    (250, 8, 30),
    (500, 8, 30),
    (1000, 8, 7),
    (1000, 8, 30),
    (1000, 32, 30),
    (4000, 8, 30),
]
REPEATS = 7
NOISE = 1.25  # by which a case may pass the base's time per unit of work


def graph_of(nodes, degree, chance):
    """Random points in a square, and a unit disk around each."""
    side = math.sqrt(nodes * math.pi / degree)
    points = [(chance.uniform(0, side), chance.uniform(0, side)) for _ in range(nodes)]
    near = KDTree(points).query_ball_point(points, 1)
    return [[other for other in others if other != node] for node, others in enumerate(near)]


def problem_of(nodes, operators, chance):
    """Half of the operators are leaves, and the others join two, or at last one."""
    parts, unjoined = [], []

    def add(inputs, **more):
        parts.append(Part(len(parts), tuple(inputs), None, chance.uniform(0.1, 1), **more))
        return len(parts) - 1

    for number in range(operators):
        if number < (operators + 1) // 2:
            inputs = [add([], pin=chance.randrange(nodes), stream=f"S{number}")]
        else:
            inputs, unjoined = unjoined[:2], unjoined[2:]
        unjoined.append(add(inputs, operators=(number,)))
    add(unjoined, pin=0)
    parents = {input: part.id for part in parts for input in part.inputs}
    return Problem(tuple(part._replace(parent=parents.get(part.id)) for part in parts))


def cpu_s(problem, graph):
    started = time.process_time()
    best_plan(problem, on_graph(graph))
    return time.process_time() - started


def main():
    chance = random.Random(1)
    cases = [
        (problem_of(nodes, count, chance), graph_of(nodes, degree, chance)) for nodes, degree, count in CASES
    ]
    # In turns, so that a slow spell of the machine hits all cases.
    times_s = [
        min(each) for each in zip(*([cpu_s(*case) for case in cases] for _ in range(REPEATS)), strict=True)
    ]
    print(
        "| Nodes | Edges | Operators | CPU, ms | ns per operator x edge x log2 nodes |\n"
        + "| ---: " * 5
        + "|"
    )
    units_ns = []
    for (nodes, _, operators), (_, graph), seconds in zip(CASES, cases, times_s, strict=True):
        edges = sum(map(len, graph)) // 2
        units_ns.append(1e9 * seconds / (operators * edges * math.log2(nodes)))
        print(f"| {nodes:,} | {edges:,} | {operators} | {1000 * seconds:.0f} | {units_ns[-1]:.0f} |")
    return max(units_ns) > NOISE * units_ns[0]


if __name__ == "__main__":
    sys.exit(main())
