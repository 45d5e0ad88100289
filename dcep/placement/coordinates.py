"""A plane in which distance stands for hops, after Vivaldi (Dabek et al.). A point is a complex number."""

import cmath
from abc import abstractmethod
from collections import deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import combinations
from typing import Annotated, NamedTuple

from pydantic import Field

from dcep.core.settings import Integer, Period
from dcep.placement.planning import Peer, Planner, await_routes, distance_if_known, hops_if_known, measured
from dcep.placement.problem import ROUNDING, Hops, Part, Plan, Problem, moved

KEPT_SAMPLES = 8
PULL = 0.25  # the share of a sample's error by which a node moves
MAX_SWEEPS = 500
SETTLED_HOPS = 1e-4

Probes = Annotated[Integer, Field(ge=1, le=1000)]


class Entry(NamedTuple):
    point: complex
    load: int


Directory = Mapping[int, Entry]


class InCoordinates(Planner):
    probes: Probes = 24  # by each node, for the first plan
    later_probes: Probes = 6  # by each node, for each further plan
    probe_s: Period = 0.25  # between a node's probes
    # how many of the nodes nearest to an operator's point are considered
    candidates: Annotated[Integer, Field(ge=1, le=1000)] = 3

    @abstractmethod
    def centre(self, pulls: Sequence[tuple[complex, float]], point: complex) -> complex:
        """Where a part at `point` goes next, given its neighbours' points and weights."""

    @abstractmethod
    def choose(self, loads: Mapping[int, int]) -> int:
        """One of the nodes near a part's point, given their loads, nearest first."""

    async def directory(self, problem: Problem, peer: Peer) -> Directory:
        """Has every node in reach learn its point, and collects them."""
        await await_routes(problem, peer)
        nodes, probes = peer.reachable(), self.later_probes if "point" in peer.memory else self.probes
        peer.tell(nodes, self._learn, peer.node, probes)
        await peer.sleep((probes + 1) * self.probe_s)
        return {node: Entry(*entry) for node, entry in (await peer.ask(nodes, _entry)).items()}

    async def _learn(self, peer: Peer, sink: int, probes: int) -> None:
        """Every other probe is to a neighbour, and the rest to any node."""
        memory, random = peer.memory, peer.random
        if "point" not in memory:
            memory["point"] = complex(peer.distance(sink), random.uniform(-1, 1))
            memory["samples"] = deque(maxlen=KEPT_SAMPLES)
        await peer.sleep(random.uniform(0, self.probe_s))
        for number in range(probes):
            others, next_s = peer.neighbours() if number % 2 else range(peer.nodes), peer.now_s + self.probe_s
            other = others[random.below(len(others))] if others else peer.node
            if hops_if_known(peer, other):
                answers = await peer.ask([other], _sample, peer.node, memory["point"], wait_s=self.probe_s)
                if answers:
                    _sample(peer, other, answers[other])
            await peer.sleep(max(0, next_s - peer.now_s))

    def settled(self, problem: Problem, plan: Plan, directory: Directory) -> dict[int, complex]:
        """The points of the inner parts. A neighbour whose node has no point does not pull."""
        points = {id: directory[node].point for id, node in enumerate(plan) if node in directory}
        for _ in range(MAX_SWEEPS):
            shift = 0.0
            for part in problem.inner:
                edges = [(i, problem.parts[i].hop_cost) for i in part.inputs] + [(part.parent, part.hop_cost)]
                if pulls := [(points[id], weight) for id, weight in edges if id in points]:
                    before = points.get(part.id, pulls[0][0])
                    points[part.id] = self.centre(pulls, before)
                    shift = max(shift, abs(points[part.id] - before))
            if shift < SETTLED_HOPS:
                break
        return {part.id: points[part.id] for part in problem.inner if part.id in points}

    async def assigned(self, problem: Problem, plan: Plan, peer: Peer) -> tuple[Plan, set[int]]:
        """Each inner part on one of the few nearest nodes with room for it; and all those nodes."""
        directory = await self.directory(problem, peer)
        points, considered = self.settled(problem, plan, directory), set[int]()
        # Parts whose turn has not come take up no room.
        new = [-1 if id in points else node for id, node in enumerate(plan)]
        for id, point in points.items():
            taken = problem.operators_on(new)
            roomy = [node for node in directory if problem.fits(problem.parts[id], node, taken[node])]
            nearest = sorted(roomy, key=lambda node: abs(directory[node].point - point))[: self.candidates]
            loads = {node: directory[node].load + taken[node] for node in nearest}
            new[id] = self.choose(loads) if loads else plan[id]
            considered.update(nearest)
        return new, considered


def _sample(peer: Peer, other: int, its_point: complex) -> complex | None:
    """Both ends of a probe learn from it. Gives this node's new point, if it has one."""
    memory = peer.memory
    if "point" in memory and other != peer.node and (hops := distance_if_known(peer, other)) is not None:
        memory["samples"].append((its_point, hops))
        for point, distance in memory["samples"]:
            length, angle = cmath.polar(memory["point"] - point)
            memory["point"] += cmath.rect(PULL * (distance - length), angle)
    return memory.get("point")


def _entry(peer: Peer) -> tuple[complex, int] | None:
    return (peer.memory["point"], peer.load) if "point" in peer.memory else None


class Relaxation(InCoordinates, kind="relaxation"):
    """Spring relaxation, after Pietzuch et al.

    Each operator settles at the rate-weighted centroid of its neighbours in the plane of coordinates, and
    takes the least loaded of the nearest few nodes.
    """

    def centre(self, pulls: Sequence[tuple[complex, float]], point: complex) -> complex:
        return sum(point * weight for point, weight in pulls) / sum(weight for _, weight in pulls)

    def choose(self, loads: Mapping[int, int]) -> int:
        return min(loads, key=loads.__getitem__)

    async def plan(self, problem: Problem, plan: Plan, peer: Peer) -> Plan:
        return (await self.assigned(problem, plan, peer))[0] if problem.inner else plan


SMOOTHING_HOPS = 0.1  # without it, operators that have met could never leave together


class Mopa(InCoordinates, kind="mopa"):
    """Multi-operator placement, after Rizou et al.

    Each operator settles at the weighted geometric median of its neighbours in the plane of coordinates, and
    takes the nearest node. Under a delay bound, operators on the slowest way then move until it holds.
    """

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
