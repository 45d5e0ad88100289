"""Placement as a mixed-integer programme, for what ties the parts together: capacity, load and delay.

Each part has a choice for each node, and a unit of flow over the links from its node to its parent's. That
is as tight as Cardellini et al.'s variable for each edge and pair of nodes, and far smaller.
"""

import math
from collections.abc import Sequence
from functools import partial
from itertools import count
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from dcep.placement.base import Unplaceable
from dcep.placement.bookings import Room
from dcep.placement.problem import ROUNDING, Plan, Problem
from dcep.placement.terrain import Terrain

MAX_VARIABLES = 100_000
_SCALE = 1e3  # of costs, lest the solver's tolerance swallow what only breaks ties
_TIME_LIMIT, _INFEASIBLE = 1, 2

Limit = Literal["branches", "time"]


class Solution(NamedTuple):
    plans: list[Plan] | None  # by problem. Unless a limit was hit, None proves that there are none
    bound: float = 0  # that no plans' cost is below
    limit: Limit | None = None  # that was hit


class _Rows(NamedTuple):
    matrix: Any
    lower: Any
    upper: Any


class _Block(NamedTuple):
    """One problem's. Its first variables are choices, flows and the busiest node's load."""

    costs: np.ndarray
    upper: np.ndarray
    rows: list[_Rows]

    def extended(self, costs: Sequence[float], rows: Sequence[dict[int, float]]) -> "_Block":
        """By variables of those costs, and by rows that are at most 0."""
        width = len(self.costs) + len(costs)
        matrix = sparse.dok_array((len(rows), width))
        for index, row in enumerate(rows):
            for column, factor in row.items():
                matrix[index, column] = factor
        padded = [
            each._replace(
                matrix=sparse.hstack([each.matrix, sparse.csr_array((each.matrix.shape[0], len(costs)))])
            )
            for each in self.rows
        ]
        upper = np.append(self.upper, np.ones(len(costs)))
        return _Block(np.append(self.costs, costs), upper, [*padded, _Rows(matrix, -np.inf, 0)])


def solved(
    problems: Sequence[Problem],
    weights: Sequence[float],
    rooms: Sequence[Room],
    terrain: Terrain,
    *,
    policy: str,
    branches: int,
    seconds: float | None = None,
    refined: bool = True,
) -> Solution:
    """The least weighted sum of costs.

    Unless it is `refined`, leaves do not share a stream's journey, and tight capacities take far longer.
    """
    nodes, (arcs, routes) = terrain.nodes, terrain.arcs()
    if sum(len(problem.parts) for problem in problems) * (nodes + len(arcs)) > MAX_VARIABLES:
        raise Unplaceable(f"under constraints or load, {policy} takes at most {MAX_VARIABLES:,} variables")
    blocks = [_block(problem, terrain, arcs, routes) for problem in problems]
    for index, problem in enumerate(problems if refined else ()):
        blocks[index] = _with_shared_journeys(blocks[index], problem, terrain)
        blocks[index] = _with_crowding(blocks[index], problem, nodes, arcs)
        if routes is None:
            _keep_one_way(blocks[index], problem, terrain, arcs)
    starts = np.cumsum([0, *(len(block.costs) for block in blocks)])
    choices = [
        start + np.arange(len(problem.parts) * nodes).reshape(-1, nodes)
        for start, problem in zip(starts, problems, strict=False)
    ]
    own = [row for block in blocks for row in block.rows]
    matrix = sparse.block_diag([sparse.vstack([row.matrix for row in block.rows]) for block in blocks])
    lower, upper = (
        np.concatenate([np.broadcast_to(row[side], row.matrix.shape[0]) for row in own]) for side in (1, 2)
    )
    solve = partial(
        milp,
        np.concatenate([block.costs * weight for block, weight in zip(blocks, weights, strict=True)])
        * _SCALE,
        integrality=np.isin(np.arange(starts[-1]), np.concatenate(choices)),
        bounds=Bounds(0, np.concatenate([block.upper for block in blocks])),
        constraints=[
            LinearConstraint(matrix, lower, upper),
            *(_within(room, problems, choices, starts[-1]) for room in rooms if room.places),
        ],
    )
    options = {"node_limit": branches, "mip_rel_gap": 1e-7, "time_limit": seconds or math.inf}
    result = solve(options=dict(options))
    if refined and result.status == _INFEASIBLE:  # which presolve has been seen to claim wrongly
        result = solve(options=options | {"presolve": False})
    if result.status == _INFEASIBLE:
        return Solution(None)
    plans = None if result.x is None else [result.x[own].argmax(axis=1).tolist() for own in choices]
    bound = max(0, result.mip_dual_bound or 0) / _SCALE
    if result.success:
        return Solution(plans, bound)
    # SciPy has no status for the limit on branches.
    return Solution(plans, bound, "time" if result.status == _TIME_LIMIT else "branches")


def _within(
    room: Room, problems: Sequence[Problem], choices: Sequence[np.ndarray], variables: int
) -> LinearConstraint:
    matrix = sparse.lil_array((len(room.places), variables))
    for index in room.sharers:
        for part in (part for part in problems[index].parts if part.operators):
            matrix[range(len(room.places)), choices[index][part.id, list(room.places)]] = len(part.operators)
    return LinearConstraint(matrix, ub=list(room.places.values()))


def _block(problem: Problem, terrain: Terrain, arcs: np.ndarray, routes: np.ndarray | None) -> _Block:
    parts, nodes, lengths = problem.parts, terrain.nodes, np.ones(len(arcs)) if routes is None else routes
    slowness = np.array([1 / problem.speed(node) for node in range(nodes)])
    costs = np.concatenate(
        [
            np.outer([part.work_cost for part in parts], slowness).ravel(),
            np.outer([part.hop_cost for part in parts], lengths).ravel(),
            [1],
        ]
    )
    upper = np.full(len(costs), np.inf)
    upper[: len(parts) * nodes] = [problem.fits(part, node) for part in parts for node in range(nodes)]
    return _Block(costs, upper, _rows(problem, arcs, lengths, slowness, relays=routes is None))


def _with_shared_journeys(block: _Block, problem: Problem, terrain: Terrain) -> _Block:
    """A stream's journey is saved if its leaf is on the sink, and so is an earlier leaf of that stream."""
    savings, rows = list[float](), []
    for part in (part for part in problem.parts if part.stream):
        if earlier := [other for other in problem.parts[: part.id] if other.stream == part.stream]:
            for sources in [part], earlier:
                on_sink = {(each.parent or 0) * terrain.nodes + problem.sink: -1.0 for each in sources}
                rows.append({len(block.costs) + len(savings): 1.0} | on_sink)
            savings.append(-part.hop_cost * terrain.hops(part.pin or 0, problem.sink))
    return block.extended(savings, rows)


def _with_crowding(block: _Block, problem: Problem, nodes: int, arcs: np.ndarray) -> _Block:
    """Cuts that exclude no plan: only so many parts fit beside one, and the others' streams must travel.

    Without them, the relaxation spreads a whole query thinly over all nodes and sends nothing between parts.
    """
    parts, rows, columns = problem.parts, list[dict[int, float]](), count(len(block.costs))
    edges = [(part, parts[part.parent]) for part in parts if part.parent is not None]
    edges = [edge for edge in edges if all(end.operators for end in edge)]
    for node in range(nodes):
        if (capacity := problem.capacity(node)) in (None, 0) or capacity >= sum(
            len(p.operators) for p in parts
        ):
            continue
        beside = {part.id: {part.id * nodes + node: float(len(part.operators) - capacity)} for part in parts}
        # Those here form trees of at most `capacity` parts, each with an edge fewer.
        forest = {part.id * nodes + node: 1 / capacity - 1 for part in parts if part.operators}
        for part, parent in edges:
            together, flows = next(columns), len(parts) * nodes + part.id * len(arcs)
            leaving = dict.fromkeys((flows + np.flatnonzero(arcs[:, 0] == node)).tolist(), -1.0)
            rows.append({part.id * nodes + node: 1.0, together: -1.0} | leaving)
            beside[part.id][together], beside[parent.id][together] = (
                len(parent.operators),
                len(part.operators),
            )
            forest[together] = 1
        rows += [forest, *(row for row in beside.values() if len(row) > 1)]
    return block.extended([0] * (next(columns) - len(block.costs)), rows)


def _keep_one_way(block: _Block, problem: Problem, terrain: Terrain, arcs: np.ndarray) -> None:
    """A flow from a pinned part, or to one, needs only a tree of shortest paths."""
    parts = problem.parts
    flows = block.upper[len(parts) * terrain.nodes :][: len(parts) * len(arcs)].reshape(len(parts), len(arcs))
    flows[:] = 1
    for part in parts[:-1]:
        pin, pairs = (
            (part.pin, arcs) if part.pin is not None else (parts[part.parent or 0].pin, arcs[:, ::-1])
        )
        if pin is not None:
            hops = [terrain.hops(pin, node) for node in range(terrain.nodes)]
            tree = {far: arc for arc, (near, far) in enumerate(pairs.tolist()) if hops[far] == hops[near] + 1}
            flows[part.id] = np.isin(np.arange(len(arcs)), list(tree.values()))


def _rows(
    problem: Problem, arcs: np.ndarray, lengths: np.ndarray, slowness: np.ndarray, relays: bool
) -> list[_Rows]:
    parts, nodes, found = problem.parts, len(slowness), list[_Rows]()
    each_node, each_part = sparse.eye_array(nodes).tocsr(), sparse.eye_array(len(parts)).tocsr()

    def add(choices: Any, flows: Any = None, peak: int = 0, lower: float = -np.inf, upper: Any = 0) -> None:
        height = choices.shape[0]
        flows = sparse.csr_array((height, len(parts) * len(arcs))) if flows is None else flows
        rest = sparse.csr_array(np.full((height, 1), peak))
        found.append(_Rows(sparse.hstack([choices, flows, rest]), lower, upper))

    add(sparse.kron(each_part, np.ones((1, nodes))), lower=1, upper=1)

    senders = each_part[: len(parts) - 1]
    to_parent = each_part[[part.parent for part in parts[:-1]]] - senders
    outflow = (each_node[arcs[:, 0]] - each_node[arcs[:, 1]]).T
    add(sparse.kron(to_parent, each_node), sparse.kron(senders, outflow), lower=0)
    if not relays:  # a flow leaves only its part's node
        add(-sparse.kron(senders, each_node), sparse.kron(senders, each_node[arcs[:, 0]].T))

    capacities = [np.inf if (limit := problem.capacity(node)) is None else limit for node in range(nodes)]
    add(sparse.kron([[len(part.operators) for part in parts]], each_node), upper=capacities)

    add(sparse.kron([[part.load_cost for part in parts]], sparse.diags_array(slowness)), peak=-1)

    if problem.bound_s is not None:
        on_way = np.eye(len(parts))  # from each part to the sink
        for part in reversed(parts[:-1]):
            on_way[part.id] += on_way[part.parent]
        ways = on_way[[part.id for part in parts if not part.inputs]]
        busy = sparse.kron(ways * [part.busy_s / problem.hop_s for part in parts], [slowness])
        add(busy, sparse.kron(ways, lengths[None]), upper=problem.bound_s * ROUNDING / problem.hop_s)
    return found
