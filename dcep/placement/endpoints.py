"""A planner that uses only the nodes on which a query depends anyway."""

from itertools import combinations

import numpy as np

from dcep.placement.optimal import best_plan_among
from dcep.placement.planning import Peer, Planner, await_routes, hops_if_known, measured
from dcep.placement.problem import Plan, Problem


class Endpoints(Planner, kind="endpoints"):
    """The cheapest hosts among the sink and the sources. A relay may be better now, but it can leave."""

    async def plan(self, problem: Problem, plan: Plan, peer: Peer) -> Plan:
        if not problem.inner:
            return plan
        await await_routes(problem, peer)
        ends = sorted(set(problem.start()), key=lambda node: node == peer.node)  # the sink knows its own hops
        reached = [node for node in ends if hops_if_known(peer, node) is not None]
        hops = await measured(peer, combinations(reached, 2))
        table = np.full((peer.nodes, peer.nodes), float(peer.far))
        table[np.ix_(reached, reached)] = [[hops(a, b) for b in reached] for a in reached]
        np.fill_diagonal(table, 0)
        best = best_plan_among(problem, table)
        return [node if node in reached else home for node, home in zip(best, problem.start(), strict=True)]
