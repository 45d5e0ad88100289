"""Spring relaxation, after Pietzuch et al.

Each operator settles at the rate-weighted centroid of its neighbours in the plane of coordinates, and takes
the least loaded of the nearest few nodes.
"""

from collections.abc import Mapping, Sequence

from dcep.placement.coordinates import InCoordinates
from dcep.placement.planning import Peer
from dcep.placement.problem import Plan, Problem


class Relaxation(InCoordinates, kind="relaxation"):
    def centre(self, pulls: Sequence[tuple[complex, float]], point: complex) -> complex:
        return sum(point * weight for point, weight in pulls) / sum(weight for _, weight in pulls)

    def choose(self, loads: Mapping[int, int]) -> int:
        return min(loads, key=loads.__getitem__)

    async def plan(self, problem: Problem, plan: Plan, peer: Peer) -> Plan:
        return (await self.assigned(problem, plan, peer))[0] if problem.inner else plan
