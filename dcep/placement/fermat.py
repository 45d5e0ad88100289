"""The Fermat node, after Chatzimilioudis et al.

An operator moves to the weighted 1-median of its neighbours' nodes. The search floods from the heaviest of
them, and a node passes it on only if one beyond it could beat the best cost so far.
"""

from dcep.core.settings import Period
from dcep.placement.planning import Peer, Planner, cost_here, descend
from dcep.placement.problem import ROUNDING, Plan, Problem

Best = tuple[float, int]  # a cost and its node


class Fermat(Planner, kind="fermat"):
    bounded: bool = True
    flood_s: Period = 1.0

    async def plan(self, problem: Problem, plan: Plan, peer: Peer) -> Plan:
        return await descend(problem, plan, peer, self._median)

    async def _median(self, peer: Peer, problem: Problem, plan: Plan, part: int) -> int:
        anchors = problem.anchors(problem.parts[part], plan)
        heaviest = max(anchors, key=anchors.__getitem__)
        only_distance_counts = not problem.hosting_cost(plan) and problem.capacity(heaviest) is None
        if (
            self.bounded
            and only_distance_counts
            and 2 * anchors[heaviest] * ROUNDING >= sum(anchors.values())
        ):
            return heaviest
        peer.memory["searches"] = number = peer.memory.get("searches", 0) + 1
        best = cost_here(peer, problem, plan, part), peer.node
        search = problem, plan, part, (peer.node, number), best, heaviest
        answers = await peer.ask([heaviest], self._flood, *search, wait_s=self.flood_s)
        return int(answers[heaviest][1]) if answers else peer.node

    async def _flood(
        self,
        peer: Peer,
        problem: Problem,
        plan: Plan,
        part: int,
        id: tuple[int, int],
        best: Best,
        sender: int,
    ) -> Best | None:
        seen = peer.memory.setdefault("seen", set())
        if id in seen:
            return None
        seen.add(id)
        if (own := cost_here(peer, problem, plan, part)) * ROUNDING < best[0]:
            best = own, peer.node
        if (
            self.bounded
            and _least_beyond(peer, problem.anchors(problem.parts[part], plan)) * ROUNDING >= best[0]
        ):
            return best
        others = [node for node in peer.neighbours() if node != sender]
        answers = await peer.ask(others, self._flood, problem, plan, part, id, best, peer.node)
        return min([best, *answers.values()], key=lambda answer: answer[0])


def _least_beyond(peer: Peer, anchors: dict[int, float]) -> float:
    """No node costs less whose shortest way from the heaviest anchor leads through this one.

    Each further hop is one away from that anchor, and at best one towards each of the others.
    """
    heaviest = max(anchors, key=anchors.__getitem__)
    hops = {anchor: peer.hops(anchor) for anchor in anchors}
    return min(
        sum(
            weight * (hops[anchor] + further if anchor == heaviest else max(0, hops[anchor] - further))
            for anchor, weight in anchors.items()
        )
        for further in {1, *filter(None, hops.values())}
    )
