"""A planner that uses only the nodes on which a query depends anyway."""

from itertools import combinations

import numpy as np

from dcep.placement.optimal import best_plan_among
from dcep.placement.planning import Peer, Planner, hops_if_known, measured
from dcep.placement.problem import Plan, Problem

RETRY_S = 2


class Endpoints(Planner, kind="endpoints"):
    """The cheapest hosts among the sink and the sources. A relay may be better now, but it can leave."""

    async def plan(self, problem: Problem, plan: Plan, peer: Peer) -> Plan:
        """It asks for missing distances for up to half of the time, as routes may just be forming."""
        if not problem.inner:
            return plan
        start, until_s = problem.start(), peer.left_s / 2
        ends = sorted(set(start), key=lambda node: node == peer.node)  # the sink knows its own distances
        table = np.where(np.eye(peer.nodes), 0.0, peer.far)
        while True:
            reached = [node for node in ends if hops_if_known(peer, node) is not None]
            pairs = [pair for pair in combinations(reached, 2) if table[pair] >= peer.far]
            hops = await measured(peer, pairs)
            for a, b in pairs:
                table[a, b] = table[b, a] = hops(a, b)
            if (table[np.ix_(ends, ends)] < peer.far).all() or peer.left_s <= until_s:
                break
            await peer.sleep(RETRY_S)
        usable = [node for node in ends if table[node, peer.node] < peer.far]
        best = best_plan_among(problem, table)
        return [node if node in usable else home for node, home in zip(best, start, strict=True)]
