"""Multi-operator placement, after Rizou et al.

Each operator settles at the weighted geometric median of its neighbours in the plane of coordinates, and
takes the nearest node. Under a delay bound, operators on the slowest way then move until it holds.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import combinations

from dcep.placement.coordinates import InCoordinates
from dcep.placement.planning import Peer, measured
from dcep.placement.problem import ROUNDING, Hops, Part, Plan, Problem, moved

SMOOTHING_HOPS = 0.1  # without it, operators that have met could never leave together


class Mopa(InCoordinates, kind="mopa"):
    def centre(self, pulls: Sequence[tuple[complex, float]], point: complex) -> complex:
        """A step of Weiszfeld's iteration."""
        shares = [(other, weight / (abs(other - point) + SMOOTHING_HOPS)) for other, weight in pulls]
        return sum(other * share for other, share in shares) / sum(share for _, share in shares)

    def choose(self, loads: Mapping[int, int]) -> int:
        return next(iter(loads))

    async def plan(self, problem: Problem, plan: Plan, peer: Peer) -> Plan:
        if not problem.inner:
            return plan
        new, candidates = await self.assigned(problem, plan, peer)
        if problem.bound_s is None:
            return new
        nodes = sorted(candidates.union(new))
        return hastened(problem, new, nodes, await measured(peer, combinations(nodes, 2)))


def hastened(problem: Problem, plan: Plan, nodes: Collection[int], hops: Hops) -> Plan:
    """Moves parts of the slowest way, best gain in delay per added cost first, while the bound is broken."""
    tried = {tuple(plan)}
    while problem.is_too_slow(plan, hops):
        way = [part for part in problem.slowest(plan, hops)[1] if part in problem.inner]
        moves = sorted(_hastening(problem, plan, way, nodes, hops), key=lambda move: move[0])
        # Where no single move helps, one to the parent's node does no harm, and may open the way.
        steps = [moved(plan, part, plan[part.parent]) for part in reversed(way) if part.parent is not None]
        options = [*(option for _, option in moves), *steps]
        option = next((o for o in options if tuple(o) not in tried and not problem.excess(o)), None)
        if option is None:
            break
        plan = option
        tried.add(tuple(plan))
    return plan


def _hastening(
    problem: Problem, plan: Plan, way: Sequence[Part], nodes: Collection[int], hops: Hops
) -> Iterator[tuple[float, Plan]]:
    """The moves that shorten the longest delay, each with what it adds to the cost per second gained."""
    delay_s, cost = problem.slowest(plan, hops)[0], problem.cost(plan, hops)
    for option in (moved(plan, part, node) for part in way for node in nodes):
        if (faster_s := problem.slowest(option, hops)[0]) * ROUNDING < delay_s:
            yield (problem.cost(option, hops) - cost) / (delay_s - faster_s), option
