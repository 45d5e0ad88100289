"""The cheapest hosts for each step of time, if a move costs an operator's size times its distance."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from dcep.placement.forecast import Floats
from dcep.placement.optimal import best_plan_among
from dcep.placement.problem import ROUNDING, Part, Plan, Problem, moved

MAX_SWEEPS = 8

Itinerary = list[Plan]  # by step


class Future:
    """`distances` are at the start and the end of each step, and `move_costs` of a hop, by part.

    Each move also costs a `toll`. Costs are means over the steps. A node that is cut off counts one hop more
    than the longest way, as in the bounds, but nothing moves to it or from it.
    """

    def __init__(
        self, problem: Problem, present: Plan, distances: Floats, move_costs: Sequence[float], toll: float = 0
    ) -> None:
        self._problem, self._present, self._move_costs = problem, present, move_costs
        self._tolls = toll * (1 - np.eye(distances.shape[1]))
        self._joined = np.isfinite(distances)
        longest = np.where(self._joined, distances, 0).max(axis=(1, 2), keepdims=True)
        self._starts = np.where(self._joined, distances, longest + max(problem.prices or (1,)))
        self._means = (self._starts[:-1] + self._starts[1:]) / 2
        self._steps, self._nodes = self._means.shape[:2]
        self._hosting = cache(self._hosting_costs)
        self._only_distance_counts = not any(
            part.work_cost or part.load_cost for part in problem.parts
        ) and all(problem.capacity(node) is None for node in range(self._nodes))

    def cost(self, itinerary: Itinerary) -> float:
        total = 0.0
        for step, (before, plan) in enumerate(pairwise([self._present, *itinerary])):
            total += self._problem.cost(plan, self._means[step].item)
            for part, (origin, node) in enumerate(zip(before, plan, strict=True)):
                total += self._moves(part, step)[origin, node] if origin != node else 0
        return float(total / self._steps)

    def staying(self) -> Itinerary:
        return [self._present] * self._steps

    def best_fixed(self) -> Itinerary:
        """With moves only at the start."""
        plan = self._best_plan(means := self._means.mean(axis=0))
        if not self._only_distance_counts:  # the parts may be in each other's way, so they take turns
            one_step = np.array([np.where(self._joined[0], means, np.inf)] * 2)
            (plan,) = Future(self._problem, plan, one_step, [0] * len(plan)).best()
        return self._cheapest([self.staying(), [plan] * self._steps])

    def best(self) -> Itinerary:
        """Exact for one free part. Several take turns, from three starts, and may end in a local optimum."""
        fixed = [self._best_plan(self._means.mean(axis=0))] * self._steps
        starts = [self.staying(), fixed, [self._best_plan(means) for means in self._means]]
        return self._cheapest(
            [self._improved(each) for at, each in enumerate(starts) if each not in starts[:at]]
        )

    def _cheapest(self, itineraries: list[Itinerary]) -> Itinerary:
        """Of equals, the first."""
        costs = list(map(self.cost, itineraries))
        return next(
            each for each, cost in zip(itineraries, costs, strict=True) if cost <= min(costs) * ROUNDING
        )

    def _best_plan(self, distances: Floats) -> Plan:
        """A part stays if it cannot get to its best host."""
        best = best_plan_among(self._problem, distances)
        return [to if self._joined[0, at, to] else at for at, to in zip(self._present, best, strict=True)]

    def _improved(self, itinerary: Itinerary) -> Itinerary:
        cost = self.cost(itinerary)
        for _ in range(MAX_SWEEPS):
            before = itinerary
            for part in (part for part in self._problem.parts if part.pin is None):
                other = self._replanned(itinerary, part)
                if other != itinerary and (other_cost := self.cost(other)) * ROUNDING < cost:
                    itinerary, cost = other, other_cost
            if itinerary is before:
                break
        return itinerary

    def _replanned(self, itinerary: Itinerary, part: Part) -> Itinerary:
        """The shortest path over hosts and steps for one part, while the others keep to theirs."""
        nodes, origins = np.arange(self._nodes), []
        costs = np.where(nodes == self._present[part.id], 0, np.inf)
        for step, plan in enumerate(itinerary):
            ways = costs[:, None] + self._moves(part.id, step)
            least = ways.min(axis=0)
            origins.append(
                np.where(costs <= least * ROUNDING, nodes, ways.argmin(axis=0))
            )  # of equals, it stays
            anchors = self._problem.anchors(part, plan).items()
            costs = least + sum(weight * self._means[step, anchor] for anchor, weight in anchors)
            if not self._only_distance_counts:
                costs += self._hosting(tuple(plan), part)
        hosts = [int(costs.argmin())]
        for origin in origins[:0:-1]:
            hosts.append(int(origin[hosts[-1]]))
        return [moved(plan, part, host) for plan, host in zip(itinerary, reversed(hosts), strict=True)]

    def _moves(self, part: int, step: int) -> Floats:
        return np.where(self._joined[step], self._move_costs[part] * self._starts[step] + self._tolls, np.inf)

    def _hosting_costs(self, plan: tuple[int, ...], part: Part) -> list[float]:
        return [self._problem.hosting_cost(moved(plan, part, node)) for node in range(self._nodes)]
