"""Neighbour exploration, after Bonfils and Bonnet.

The neighbours of an operator's node report what it would cost them, and it moves to one that is cheaper.
"""

from typing import Annotated

from pydantic import Field

from dcep.core.settings import Number, Period
from dcep.placement.planning import Peer, Planner, cost_here, descend
from dcep.placement.problem import ROUNDING, Plan, Problem


class NeighborExploration(Planner, kind="neighbor_exploration"):
    threshold: Annotated[Number, Field(ge=0, lt=1)] = 0.01
    probe_s: Period = 0.25

    async def plan(self, problem: Problem, plan: Plan, peer: Peer) -> Plan:
        return await descend(problem, plan, peer, self._explore)

    async def _explore(self, peer: Peer, problem: Problem, plan: Plan, part: int) -> int:
        to_beat = cost_here(peer, problem, plan, part) * (1 - self.threshold) / ROUNDING
        costs = await peer.ask(peer.neighbours(), cost_here, problem, plan, part, wait_s=self.probe_s)
        cheaper = [node for node, cost in costs.items() if cost < to_beat]
        return min(cheaper, key=costs.__getitem__, default=peer.node)
