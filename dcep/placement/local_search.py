"""Planners that move one operator at a time to a cheaper node."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import Field

from dcep.core.settings import Number, Period
from dcep.placement.base import NoRoute
from dcep.placement.planning import Peer, Planner, await_routes
from dcep.placement.problem import ROUNDING, Plan, Problem, moved


class NeighborExploration(Planner, kind="neighbor_exploration"):
    """Neighbour exploration, after Bonfils and Bonnet.

    The neighbours of an operator's node report what it would cost them, and it moves to one that is cheaper.
    """

    threshold: Annotated[Number, Field(ge=0, lt=1)] = 0.01  # the share of its cost that a hop must save
    probe_s: Period = 0.25  # the wait for neighbours to answer
    broadcast: bool = True  # false asks each neighbour by a unicast

    async def plan(self, problem: Problem, plan: Plan, peer: Peer) -> Plan:
        return await descend(problem, plan, peer, self._explore)

    async def _explore(self, peer: Peer, problem: Problem, plan: Plan, part: int) -> int:
        to_beat = cost_here(peer, problem, plan, part) * (1 - self.threshold) / ROUNDING
        probe, costs = (problem, plan, part), {}
        if self.broadcast and peer.neighbours() and peer.fits_frame(*probe):
            costs = await peer.ask_neighbours(cost_here, *probe, wait_s=self.probe_s)
        if all(cost >= to_beat for cost in costs.values()):  # it stays only once the silent have been asked
            silent = [node for node in peer.neighbours() if node not in costs]
            costs |= await peer.ask(silent, cost_here, *probe, wait_s=self.probe_s)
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
SearchId = tuple[int, int]  # the node that searches, and its count
ECHO_SHARE = 0.125  # of flood_s, for which a node listens to its neighbours


@dataclass
class _Flood:
    """What a node has overheard of one."""

    best: Best
    heard: set[int] = field(default_factory=set)


class Fermat(Planner, kind="fermat"):
    """The Fermat node, after Chatzimilioudis et al.

    An operator moves to the weighted 1-median of its neighbours' nodes. The search floods from the heaviest
    of them, and a node passes it on only if one beyond it could beat the best cost so far.

    Each node that the flood reaches broadcasts once: the search, or only that it stops here. That serves as
    the acknowledgement, and a neighbour that was not overheard is asked by unicast whether it has missed it.
    """

    bounded: bool = True  # false floods the whole network for every search
    flood_s: Period = 1.0  # the wait for a flood to echo
    broadcast: bool = True  # false passes the search to each neighbour by a unicast, which it answers

    async def plan(self, problem: Problem, plan: Plan, peer: Peer) -> Plan:
        return await descend(problem, plan, peer, self._median)

    def _is_bounded(self, problem: Problem) -> bool:
        """Its bounds hold only where all hops cost the same."""
        return self.bounded and not problem.prices

    async def _median(self, peer: Peer, problem: Problem, plan: Plan, part: int) -> int:
        anchors = problem.anchors(problem.parts[part], plan)
        heaviest = _heaviest(anchors)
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
        step = self._lead if self.broadcast and peer.fits_frame(*search) else self._echo
        answers = await peer.ask([heaviest], step, *search, wait_s=self.flood_s)
        return int(answers[heaviest][1]) if answers else peer.node

    def _tried(self, peer: Peer, problem: Problem, plan: Plan, part: int, best: Best) -> tuple[Best, bool]:
        """The best with this node, and whether the search goes on from here."""
        if (own := cost_here(peer, problem, plan, part)) * ROUNDING < best[0]:
            best = own, peer.node
        anchors = problem.anchors(problem.parts[part], plan)
        return best, not self._is_bounded(problem) or _least_beyond(peer, anchors) * ROUNDING < best[0]

    async def _lead(
        self, peer: Peer, problem: Problem, plan: Plan, part: int, id: SearchId, best: Best, sender: int
    ) -> Best:
        """Starts the flood, and waits while reports come in. It keeps a quarter of its time for answering."""
        flood, before, kept_s = _overhear(peer, id, best, sender), None, peer.left_s / 4
        peer.tell([peer.node], self._flood, problem, plan, part, id, best, sender)
        while flood.best != before and peer.left_s > kept_s:
            before = flood.best
            await peer.sleep(min(self.flood_s, peer.left_s - kept_s))
        return flood.best

    async def _flood(
        self, peer: Peer, problem: Problem, plan: Plan, part: int, id: SearchId, best: Best, sender: int
    ) -> None:
        flood = _overhear(peer, id, best, sender)
        if not _is_news(peer, id):
            return
        try:
            best, goes_on = self._tried(peer, problem, plan, part, flood.best)
        except NoRoute:
            goes_on = False
        _overhear(peer, id, best, peer.node)
        if goes_on:
            peer.broadcast(self._flood, problem, plan, part, id, flood.best, peer.node)
        else:
            peer.broadcast(_overhear, id, flood.best, peer.node)
        await peer.sleep(ECHO_SHARE * self.flood_s)
        if flood.best[1] == peer.node != id[0]:  # it beats the present host, and all that it has overheard
            leader = _heaviest(problem.anchors(problem.parts[part], plan))
            peer.tell([leader], _overhear, id, flood.best, peer.node)
        if goes_on:
            silent = [node for node in peer.neighbours() if node not in flood.heard]
            missed = await peer.ask(silent, _has_missed, id, wait_s=ECHO_SHARE * self.flood_s)
            peer.tell(missed, self._flood, problem, plan, part, id, flood.best, peer.node)

    async def _echo(
        self, peer: Peer, problem: Problem, plan: Plan, part: int, id: SearchId, best: Best, sender: int
    ) -> Best | None:
        """The flood by unicast. The best comes back along its way."""
        if not _is_news(peer, id):
            return None
        best, goes_on = self._tried(peer, problem, plan, part, best)
        if not goes_on:
            return best
        others = [node for node in peer.neighbours() if node != sender]
        answers = await peer.ask(others, self._echo, problem, plan, part, id, best, peer.node)
        return min([best, *answers.values()], key=lambda answer: answer[0])


def _is_news(peer: Peer, id: SearchId) -> bool:
    """Only the first time."""
    if news := bool(_has_missed(peer, id)):
        peer.memory["seen"].add(id)
    return news


def _has_missed(peer: Peer, id: SearchId) -> bool | None:
    return id not in peer.memory.setdefault("seen", set()) or None


def _overhear(peer: Peer, id: SearchId, best: Best, sender: int) -> _Flood:
    flood: _Flood = peer.memory.setdefault("floods", {}).setdefault(id, _Flood(best))
    if best[0] * ROUNDING < flood.best[0]:
        flood.best = best
    flood.heard.add(sender)
    return flood


def _heaviest(anchors: dict[int, float]) -> int:
    return max(anchors, key=anchors.__getitem__)


def _least_beyond(peer: Peer, anchors: dict[int, float]) -> float:
    """No node costs less whose shortest way from the heaviest anchor leads through this one.

    Each further hop is one away from that anchor, and at best one towards each of the others.
    """
    heaviest = _heaviest(anchors)
    hops = {anchor: peer.hops(anchor) for anchor in anchors}
    return min(
        sum(
            weight * (hops[anchor] + further if anchor == heaviest else max(0, hops[anchor] - further))
            for anchor, weight in anchors.items()
        )
        for further in {1, *filter(None, hops.values())}
    )
