"""Planners that move one operator at a time to a cheaper node."""

from collections.abc import Callable
from typing import Annotated, Any

from pydantic import Field

from dcep.core.settings import Number, Period
from dcep.placement.planning import Peer, Planner, await_routes
from dcep.placement.problem import ROUNDING, Plan, Problem, moved


class NeighborExploration(Planner, kind="neighbor_exploration"):
    """Neighbour exploration, after Bonfils and Bonnet.

    The neighbours of an operator's node report what it would cost them, and it moves to one that is cheaper.
    """

    threshold: Annotated[Number, Field(ge=0, lt=1)] = 0.01  # the share of its cost that a hop must save
    probe_s: Period = 0.25  # the wait for neighbours to answer

    async def plan(self, problem: Problem, plan: Plan, peer: Peer) -> Plan:
        return await descend(problem, plan, peer, self._explore)

    async def _explore(self, peer: Peer, problem: Problem, plan: Plan, part: int) -> int:
        to_beat = cost_here(peer, problem, plan, part) * (1 - self.threshold) / ROUNDING
        costs = await peer.ask(peer.neighbours(), cost_here, problem, plan, part, wait_s=self.probe_s)
        cheaper = [node for node, cost in costs.items() if cost < to_beat]
        return min(cheaper, key=costs.__getitem__, default=peer.node)


async def descend(
    problem: Problem, plan: Plan, peer: Peer, better_node: Callable[[Peer, Problem, Plan, int], Any]
) -> Plan:
    """Has each part's node look for a better one, in turn, as neighbours that move at once can both lose."""
    due = {part.id for part in problem.inner}
    free, tried = frozenset(due), {tuple(plan)}
    await await_routes(problem, peer)
    while due and peer.left_s:
        part = problem.parts[min(due)]
        here = plan[part.id]
        node = (await peer.ask([here], better_node, problem, plan, part.id)).get(here, here)
        if tuple(moved(plan, part, node)) in tried:  # it stays, or ties and stale routes lead in a circle
            due.remove(part.id)
        else:
            plan = moved(plan, part, node)
            tried.add(tuple(plan))
            due |= free.intersection((*part.inputs, part.parent))
    return plan


def cost_here(peer: Peer, problem: Problem, plan: Plan, part: int) -> float:
    """By this node's own routes."""
    return problem.local_cost(problem.parts[part], plan, peer.node, peer.distance)


Best = tuple[float, int]  # a cost and its node


class Fermat(Planner, kind="fermat"):
    """The Fermat node, after Chatzimilioudis et al.

    An operator moves to the weighted 1-median of its neighbours' nodes. The search floods from the heaviest
    of them, and a node passes it on only if one beyond it could beat the best cost so far.
    """

    bounded: bool = True  # false floods the whole network for every search
    flood_s: Period = 1.0  # the wait for a flood to echo

    async def plan(self, problem: Problem, plan: Plan, peer: Peer) -> Plan:
        return await descend(problem, plan, peer, self._median)

    def _is_bounded(self, problem: Problem) -> bool:
        """Its bounds hold only where all hops cost the same."""
        return self.bounded and not problem.prices

    async def _median(self, peer: Peer, problem: Problem, plan: Plan, part: int) -> int:
        anchors = problem.anchors(problem.parts[part], plan)
        heaviest = max(anchors, key=anchors.__getitem__)
        only_distance_counts = not problem.hosting_cost(plan) and problem.capacity(heaviest) is None
        if (
            self._is_bounded(problem)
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
            self._is_bounded(problem)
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
