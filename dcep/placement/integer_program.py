"""An oracle, after Cardellini et al.: all queries at once, at the least cost that the constraints allow."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Annotated, NamedTuple, Protocol, cast

from pydantic import Field

from dcep.core.settings import Integer, Period
from dcep.placement.base import NoRoute, Unplaceable
from dcep.placement.bookings import Bookings, Room
from dcep.placement.optimal import INFEASIBLE, is_separable, terrain_of, untied_plans
from dcep.placement.planning import Peer, Planner
from dcep.placement.problem import Plan, Problem
from dcep.placement.terrain import Terrain

if TYPE_CHECKING:
    from dcep.placement.solvers.programme import Limit

DIGITS = 9  # of a logged figure; those after them may differ between machines


class Verdict(NamedTuple):
    """Of the queries that were planned together. The end of a row of the table `solutions`."""

    queries: int
    limit: "Limit | None" = None  # that was hit
    cost: float | None = None
    bound: float | None = None
    gap: float | None = None


class Sink(Peer, Protocol):
    @property
    def query(self) -> int: ...

    @property
    def now_ns(self) -> int: ...

    def true_bookings(self) -> Bookings: ...

    def log_solution(self, verdict: Verdict) -> None: ...


@dataclass
class _Schedule:
    """What is kept for the queries to come, while the links stay the same."""

    links: object
    plans: dict[int, Plan | None]  # by query; None if it is refused
    verdict: Verdict


class IntegerProgram(Planner, kind="integer_program"):
    # the most that the solver explores; unlike time, this gives the same plan on any machine
    branches: Annotated[Integer, Field(ge=1, le=10**9)] = 100
    time_limit_s: Period | None = None  # of the wall clock, for each program; a run that hits it is marked

    oracle = True

    async def plan(self, problem: Problem, plan: Plan, peer: Peer) -> Plan:
        sink = cast(Sink, peer)
        bookings, terrain = sink.true_bookings(), terrain_of(peer, problem)
        if len(bookings.requests) > 1:
            found, verdict = self._among_others(problem, sink, bookings, terrain)
        else:
            plans, verdict = self.solve([problem], [1], [], terrain)
            found = plans[0] if plans else None
        sink.log_solution(verdict if found else Verdict(verdict.queries, verdict.limit))
        if found is None:
            limit = f"integer_program found no plan within its limit on {verdict.limit}"
            raise Unplaceable(limit if verdict.limit else INFEASIBLE)
        # At once, as another sink may plan before this one has deployed.
        bookings.book(sink.query, problem.operators_on(found))
        return found

    def _among_others(
        self, problem: Problem, sink: Sink, bookings: Bookings, terrain: Terrain
    ) -> tuple[Plan | None, Verdict]:
        ways = sink.true_ways()
        links = sink.true_neighbours() if ways is None else ways.tobytes()
        kept: _Schedule | None = bookings.memory.get("schedule")
        if kept and kept.links == links and sink.query in kept.plans:
            plan = kept.plans.pop(sink.query)
            if plan is None or not problem.excess(plan):
                return plan, kept.verdict
        if refusal := bookings.memory.get("too large"):  # or the first would be refused, and the last placed
            raise Unplaceable(refusal)
        try:
            plans, verdict = self._admitted(bookings, sink.query, sink.now_ns, terrain)
        except Unplaceable as error:
            bookings.memory["too large"] = str(error)
            raise
        bookings.memory["schedule"] = _Schedule(links, plans, verdict)
        return plans.pop(sink.query), verdict

    def _admitted(
        self, bookings: Bookings, query: int, now_ns: int, terrain: Terrain
    ) -> tuple[dict[int, Plan | None], Verdict]:
        """All that wait. If they do not all fit, each that fits beside those before it."""
        requests, limits = bookings.requests, set["Limit | None"]()

        def solve(queries: list[int]) -> tuple[dict[int, Plan], Verdict]:
            problems, weights = (
                [requests[id].problem for id in queries],
                [requests[id].weight for id in queries],
            )
            plans, verdict = self.solve(problems, weights, bookings.rooms(queries, now_ns), terrain)
            limits.add(verdict.limit)
            return dict(zip(queries, plans, strict=True)) if plans else {}, verdict

        # One that is cut off now is planned in its own turn.
        waiting = bookings.waiting(query, now_ns)
        waiting = [id for id in waiting if id == query or terrain.connects(requests[id].problem)]
        plans, verdict = solve(waiting)
        for id in waiting if not plans and waiting[1:] else ():
            if len(plans) + 1 < len(waiting) and (more := solve([*plans, id]))[0]:
                plans, verdict = more
        # A limit that ended any of these may have decided who was admitted.
        limit = max(limits, key=[None, "branches", "time"].index)
        return {id: plans.get(id) for id in waiting}, verdict._replace(limit=limit)

    def solve(
        self, problems: Sequence[Problem], weights: Sequence[float], rooms: Sequence[Room], terrain: Terrain
    ) -> tuple[list[Plan] | None, Verdict]:
        # Without the charge for exceeding a capacity, which is no part of a bound.
        costs = [
            partial(replace(each, capacity=lambda node: None).cost, hops=terrain.hops) for each in problems
        ]

        def cost_of(plans: Sequence[Plan]) -> float:
            return sum(weight * cost(plan) for weight, cost, plan in zip(weights, costs, plans, strict=True))

        def is_feasible(plans: Sequence[Plan]) -> bool:
            breaches = (p.breach(plan, terrain.hops) for p, plan in zip(problems, plans, strict=True))
            return not any(breaches) and all(room.holds(problems, plans) for room in rooms)

        # Each query's own optimum is a bound, and the answer if it breaks nothing.
        untied = [
            min(untied_plans(problem, terrain.nodes, terrain.spread), key=cost)
            for problem, cost in zip(problems, costs, strict=True)
        ]
        separable = all(map(is_separable, problems))
        if separable and is_feasible(untied):
            return untied, _verdict(len(problems), None, cost_of(untied), 0)
        if not all(map(terrain.connects, problems)):
            raise NoRoute
        from dcep.placement.solvers.programme import solved  # imported late: SciPy's solvers are slow to load

        plans, bound, limit = solved(
            problems,
            weights,
            rooms,
            terrain,
            policy=self.KIND,
            branches=self.branches,
            seconds=self.time_limit_s,
        )
        if limit:
            options = plans, _first_fit(problems, untied, rooms, terrain)
            plans = min(filter(is_feasible, filter(None, options)), key=cost_of, default=None)
            bound = max(bound, cost_of(untied) if separable else 0)
        if plans is None:
            return None, Verdict(len(problems), limit)
        return plans, _verdict(len(problems), limit, cost_of(plans), bound)


def _verdict(queries: int, limit: "Limit | None", cost: float, bound: float) -> Verdict:
    bound = min(bound, cost) if limit else cost
    figures = cost, bound, 1 - bound / cost if cost else 0
    return Verdict(queries, limit, *(float(round(figure, DIGITS)) for figure in figures))


def _first_fit(
    problems: Sequence[Problem], untied: Sequence[Plan], rooms: Sequence[Room], terrain: Terrain
) -> list[Plan] | None:
    """Each part in turn on the cheapest node with room, for a solver that was stopped too soon."""
    plans = [[-1 if part.pin is None else part.pin for part in problem.parts] for problem in problems]
    for problem, plan, wanted in zip(problems, plans, untied, strict=True):
        nodes = [node for node in range(terrain.nodes) if terrain.joins(node, problem.sink)]
        for part in (part for part in problem.parts if part.pin is None):
            taken, so_far = problem.operators_on(plan), [*plan[: part.id], *wanted[part.id :]]
            anchors = problem.anchors(part, so_far).items()
            costs = {node: sum(weight * terrain.hops(at, node) for at, weight in anchors) for node in nodes}
            for plan[part.id] in sorted(nodes, key=costs.__getitem__):
                fits = problem.fits(part, plan[part.id], taken[plan[part.id]])
                if fits and all(room.holds(problems, plans) for room in rooms):
                    break
            else:
                return None
    return plans
