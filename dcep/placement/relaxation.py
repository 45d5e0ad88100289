"""Spring relaxation, after Pietzuch et al.

Each operator settles at the rate-weighted centroid of its neighbours in the plane of coordinates, and takes
the least loaded of the nearest few nodes.
"""

from collections.abc import Sequence

from dcep.placement._coordinates import InCoordinates, unplaced
from dcep.placement._planning import Peer
from dcep.placement._problem import Plan, Problem


class Relaxation(InCoordinates):
    def centre(self, pulls: Sequence[tuple[complex, float]], point: complex) -> complex:
        return sum(point * weight for point, weight in pulls) / sum(weight for _, weight in pulls)

    async def plan(self, problem: Problem, plan: Plan, peer: Peer) -> Plan:
        if not problem.inner:
            return plan
        directory = await self.directory(problem, peer)
        points = self.settled(problem, plan, directory)
        new = unplaced(plan, points)
        for id, point in points.items():
            own = problem.operators_on(new)
            loads = {
                node: directory[node].load + own[node]
                for node in self.nearest(problem, new, problem.parts[id], point, directory)
            }
            new[id] = min(loads, key=loads.__getitem__, default=plan[id])
        return new
