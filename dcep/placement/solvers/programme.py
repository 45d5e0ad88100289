"""Placement as a mixed-integer programme, for what ties the parts together: capacity, load and delay.

Each part has a choice for each node, and a unit of flow over the links from its node to its parent's.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from dcep.placement.base import NoRoute, Unplaceable
from dcep.placement.problem import ROUNDING, Hops, Plan, Problem

MAX_VARIABLES = 100_000
MAX_BRANCHES = 2_000  # a limit on time would make runs differ between machines
_INFEASIBLE = 2


def solved(problem: Problem, graph: Sequence[Sequence[int]], hops: Hops) -> Plan:
    nodes = len(graph)
    if any(part.pin is not None and hops(problem.sink, part.pin) >= nodes for part in problem.parts):
        raise NoRoute
    arcs = np.array([(node, other) for node, others in enumerate(graph) for other in others], int)
    return _solved(problem, nodes, arcs.reshape(-1, 2), None)


def solved_across(problem: Problem, distances: np.ndarray, joined: np.ndarray) -> Plan:
    """Each pair that has a route is a link, and a flow takes only one."""
    if any(part.pin is not None and not joined[part.pin, problem.sink] for part in problem.parts):
        raise NoRoute
    pairs = joined & ~np.eye(len(joined), dtype=bool)
    return _solved(problem, len(joined), np.argwhere(pairs), distances[pairs])


def _solved(problem: Problem, nodes: int, arcs: np.ndarray, routes: np.ndarray | None) -> Plan:
    """`routes` has the lengths of arcs that stand for whole routes."""
    parts, lengths = problem.parts, np.ones(len(arcs)) if routes is None else routes
    if len(parts) * (nodes + len(arcs)) > MAX_VARIABLES:
        raise Unplaceable(f"under constraints or load, optimal takes at most {MAX_VARIABLES:,} variables")
    slowness = np.array([1 / problem.speed(node) for node in range(nodes)])
    choices = len(parts) * nodes
    costs = np.concatenate(
        [
            np.outer([part.work_cost for part in parts], slowness).ravel(),
            np.outer([part.hop_cost for part in parts], lengths).ravel(),
            [1],  # the busiest node's load
        ]
    )
    upper = np.full(len(costs), np.inf)
    upper[:choices] = [problem.fits(part, node) for part in parts for node in range(nodes)]
    result = milp(
        costs * 1e3,  # lest the solver's tolerance swallow what only breaks ties
        integrality=np.arange(len(costs)) < choices,
        bounds=Bounds(0, upper),
        constraints=list(_constraints(problem, arcs, lengths, slowness, relays=routes is None)),
        options={"node_limit": MAX_BRANCHES, "mip_rel_gap": 1e-7},
    )
    if result.status == _INFEASIBLE:
        raise Unplaceable("no plan meets the constraints")
    if not result.success:
        raise Unplaceable(f"optimal found no proven optimum in {MAX_BRANCHES:,} branches")
    return list(result.x[:choices].reshape(len(parts), nodes).argmax(axis=1).tolist())


def _constraints(
    problem: Problem, arcs: np.ndarray, lengths: np.ndarray, slowness: np.ndarray, relays: bool
) -> Iterator[LinearConstraint]:
    parts, nodes = problem.parts, len(slowness)
    each_node, each_part = sparse.eye_array(nodes).tocsr(), sparse.eye_array(len(parts)).tocsr()

    def rows(choices: sparse.sparray, flows: sparse.sparray | None = None, peak: int = 0) -> sparse.sparray:
        count = choices.shape[0]
        flows = sparse.csr_array((count, len(parts) * len(arcs))) if flows is None else flows
        return sparse.hstack([choices, flows, sparse.csr_array(np.full((count, 1), peak))])

    yield LinearConstraint(rows(sparse.kron(each_part, np.ones((1, nodes)))), 1, 1)

    senders = each_part[: len(parts) - 1]
    to_parent = each_part[[part.parent for part in parts[:-1]]] - senders
    outflow = (each_node[arcs[:, 0]] - each_node[arcs[:, 1]]).T
    yield LinearConstraint(rows(sparse.kron(to_parent, each_node), sparse.kron(senders, outflow)), 0, 0)
    if not relays:  # a flow leaves only its part's node
        leaving = sparse.kron(senders, each_node[arcs[:, 0]].T)
        yield LinearConstraint(rows(-sparse.kron(senders, each_node), leaving), ub=0)

    capacities = [np.inf if (limit := problem.capacity(node)) is None else limit for node in range(nodes)]
    yield LinearConstraint(rows(sparse.kron([[len(p.operators) for p in parts]], each_node)), ub=capacities)

    loads = sparse.kron([[part.load_cost for part in parts]], sparse.diags_array(slowness))
    yield LinearConstraint(rows(loads, peak=-1), ub=0)

    if problem.bound_s is not None:
        on_way = np.eye(len(parts))  # from each part to the sink
        for part in reversed(parts[:-1]):
            on_way[part.id] += on_way[part.parent]
        ways = on_way[[part.id for part in parts if not part.inputs]]
        busy = sparse.kron(ways * [part.busy_s / problem.hop_s for part in parts], [slowness])
        travel = sparse.kron(ways, lengths[None])
        yield LinearConstraint(rows(busy, travel), ub=problem.bound_s * ROUNDING / problem.hop_s)
