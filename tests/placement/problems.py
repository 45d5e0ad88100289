"""Small graphs and placement problems, and their answers by brute force."""

from itertools import product

from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path

from dcep.placement.problem import Part, Problem


def random_edges(chance, nodes, extra=None):
    """Of a connected graph."""
    edges = {(chance.randrange(max(0, node - 3), node), node) for node in range(1, nodes)}
    for _ in range(chance.randrange(nodes) if extra is None else extra):
        edges.add(tuple(sorted(chance.sample(range(nodes), 2))))
    return sorted(edges)


def graph_of(edges, nodes):
    return [sorted(a + b - node for a, b in edges if node in (a, b)) for node in range(nodes)]


def hops_of(edges, nodes):
    matrix = shortest_path(
        csr_array(([1] * len(edges), tuple(zip(*edges, strict=True))), (nodes, nodes)), directed=False
    )
    return lambda a, b: matrix[a, b]


def random_problem(chance, nodes, free, streams="ABCDEFGH", load=0, **limits):
    """`free` operators, each of which takes sources and earlier operators."""
    parts, open_ids, homes = [], [], {stream: chance.randrange(nodes) for stream in streams}
    rates = {stream: chance.uniform(0.5, 5) for stream in streams}
    unread = list(streams)
    for number in range(free):
        taken = open_ids if number == free - 1 else open_ids[: chance.randrange(len(open_ids) + 1)]
        inputs, open_ids = list(taken), open_ids[len(taken) :]
        while len(inputs) < 2:
            stream = unread.pop() if unread else chance.choice(streams)
            inputs.append(len(parts))
            parts.append(Part(len(parts), (), None, rates[stream], homes[stream], stream=stream))
        open_ids.append(len(parts))
        costs = chance.choice([0, 1.5]), load * chance.uniform(1, 5), chance.choice([0, 0.0015])
        parts.append(
            Part(len(parts), tuple(inputs), None, chance.uniform(0.1, 6), None, (number,), None, *costs)
        )
    parts.append(Part(len(parts), (len(parts) - 1,), None, 0, chance.randrange(nodes)))
    parents = {input: part.id for part in parts for input in part.inputs}
    speeds = [chance.choice([0.5, 1, 3]) for _ in range(nodes)]
    return Problem(
        tuple(part._replace(parent=parents.get(part.id)) for part in parts),
        speed=speeds.__getitem__,
        **limits,
    )


def all_plans(problem, nodes):
    return map(
        list, product(*([part.pin] if part.pin is not None else range(nodes) for part in problem.parts))
    )


def cost(problem, plan, hops):
    """From the definitions in docs/placement.md."""
    journeys = {
        part.stream if part.stream and plan[part.parent] == plan[-1] else part.id: part.hop_cost
        * hops(plan[part.id], plan[part.parent])
        for part in problem.parts[:-1]
    }
    work = sum(part.work_cost / problem.speed(plan[part.id]) for part in problem.parts)
    busiest = max(
        sum(part.load_cost for part in problem.parts if plan[part.id] == node) / problem.speed(node)
        for node in plan
    )
    return sum(journeys.values()) + work + busiest


def delay_s(problem, plan, hops):
    def to_sink(part):
        own = part.busy_s / problem.speed(plan[part.id])
        if part.parent is None:
            return own
        return (
            own + problem.hop_s * hops(plan[part.id], plan[part.parent]) + to_sink(problem.parts[part.parent])
        )

    return max(map(to_sink, problem.parts))


def is_feasible(problem, plan, hops):
    hosts = [plan[part.id] for part in problem.parts for _ in part.operators]
    roomy = all(
        problem.capacity(node) is None or hosts.count(node) <= problem.capacity(node) for node in hosts
    )
    return roomy and (problem.bound_s is None or delay_s(problem, plan, hops) <= problem.bound_s + 1e-12)
