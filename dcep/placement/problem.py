"""A query as an optimisation problem: a tree of parts, each of which needs a node."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

EXCESS_COST = 1e6  # of an operator beyond a node's capacity: more than any detour
ROUNDING = 1 + 1e-9

Plan = list[int]  # a node for each part
Hops = Callable[[int, int], float]  # each at its price, if there are prices
Ways = NDArray[np.int16]  # hops by kind of link and two nodes; they add up to -1 where there is no way


class Part(NamedTuple):
    """Operators that are placed as one. A leaf's source and the sink are pinned parts without any."""

    id: int  # inputs come before their parent, and the sink is last
    inputs: tuple[int, ...]
    parent: int | None
    hop_cost: float  # of each hop that its output travels
    pin: int | None = None
    operators: tuple[int, ...] = ()
    stream: str | None = None  # of a source
    work_cost: float = 0  # these three on a node of speed 1
    load_cost: float = 0
    busy_s: float = 0  # that it adds to an event's delay
    size: int = 0  # the bytes that a move of it sends, beside the events that it holds


@dataclass(frozen=True)
class Problem:
    parts: tuple[Part, ...]
    hop_s: float = 0.001
    bound_s: float | None = None
    capacity: Callable[[int], int | None] = lambda node: None
    speed: Callable[[int], float] = lambda node: 1.0
    prices: tuple[float, float, float] | None = None  # of a hop by radio, by wire and by cellular link
    byte_cost: float = 0  # of each hop that a byte a second of a moving operator's state travels

    @property
    def sink(self) -> int:
        assert self.parts[-1].pin is not None
        return self.parts[-1].pin

    @cached_property
    def inner(self) -> tuple[Part, ...]:
        """The free parts that do more than filter one source, inputs first."""
        return tuple(part for part in self.parts if part.pin is None and not self._is_leaf(part))

    def _is_leaf(self, part: Part) -> bool:
        return len(part.inputs) == 1 and self.parts[part.inputs[0]].stream is not None

    def start(self) -> Plan:
        """Leaves on their sources, and the rest on the sink."""
        plan: Plan = []
        for part in self.parts:
            unpinned = plan[part.inputs[0]] if self._is_leaf(part) else self.sink
            plan.append(unpinned if part.pin is None else part.pin)
        return plan

    def anchors(self, part: Part, plan: Plan) -> dict[int, float]:
        """The nodes of its inputs and its parent, each with the cost of a hop towards it."""
        assert part.parent is not None
        weights = {plan[part.parent]: part.hop_cost}
        for input in part.inputs:
            weights[plan[input]] = weights.get(plan[input], 0) + self.parts[input].hop_cost
        return weights

    def fits(self, part: Part, node: int, beside: int = 0) -> bool:
        """Whether it may run there, beside so many operators."""
        capacity = self.capacity(node)
        room = capacity is None or len(part.operators) + beside <= capacity
        return part.pin in (None, node) and room

    def hosting_cost(self, plan: Plan) -> float:
        """What does not depend on distances: processing, the busiest node's load, and excess operators."""
        loads: dict[int, float] = {}
        work = 0.0
        for part, node in zip(self.parts, plan, strict=True):
            if part.work_cost or part.load_cost:
                work += part.work_cost / self.speed(node)
                loads[node] = loads.get(node, 0) + part.load_cost / self.speed(node)
        return work + max(loads.values(), default=0) + EXCESS_COST * sum(self.excess(plan).values())

    def excess(self, plan: Plan) -> dict[int, int]:
        counts = self.operators_on(plan)
        limits = {node: limit for node in counts if (limit := self.capacity(node)) is not None}
        return {node: counts[node] - limit for node, limit in limits.items() if counts[node] > limit}

    def operators_on(self, plan: Plan) -> Counter[int]:
        return Counter(node for part, node in zip(self.parts, plan, strict=True) for _ in part.operators)

    def local_cost(self, part: Part, plan: Plan, node: int, hops_to: Callable[[int], float]) -> float:
        """The terms of the cost that change if only this part moves, to `node`."""
        travel = sum(weight * hops_to(anchor) for anchor, weight in self.anchors(part, plan).items())
        return travel + self.hosting_cost(moved(plan, part, node))

    def cost(self, plan: Plan, hops: Hops) -> float:
        """Leaves on the sink share their stream's journey."""
        total, at_sink = self.hosting_cost(plan), set[str]()
        for part, (start, end) in zip(self.parts, self.edges(plan), strict=False):
            if part.stream and end == self.sink:
                if part.stream in at_sink:
                    continue
                at_sink.add(part.stream)
            total += part.hop_cost * hops(start, end)
        return total

    def edges(self, plan: Plan) -> list[tuple[int, int]]:
        """From each part's node to its parent's."""
        return [(plan[part.id], plan[part.parent]) for part in self.parts if part.parent is not None]

    def slowest(self, plan: Plan, hops: Hops) -> tuple[float, tuple[Part, ...]]:
        """The longest delay from a source to the sink, and the parts on that way."""
        ways: list[tuple[float, tuple[Part, ...]]] = []
        for part, node in zip(self.parts, plan, strict=True):
            arrivals = ((ways[i][0] + self.hop_s * hops(plan[i], node), ways[i][1]) for i in part.inputs)
            delay_s, way = max(arrivals, key=lambda arrival: arrival[0], default=(0.0, ()))
            ways.append((delay_s + part.busy_s / self.speed(node), (*way, part)))
        return ways[-1]

    def is_too_slow(self, plan: Plan, hops: Hops) -> bool:
        return self.bound_s is not None and self.slowest(plan, hops)[0] > self.bound_s * ROUNDING

    def breach(self, plan: Plan, hops: Hops) -> str | None:
        """The constraint that a plan breaks."""
        if self.excess(plan):
            return "its plan exceeds a node's capacity"
        return "its plan exceeds the delay bound" if self.is_too_slow(plan, hops) else None


def moved(plan: Sequence[int], part: Part, node: int) -> Plan:
    return [*plan[: part.id], node, *plan[part.id + 1 :]]
