"""The capacity that all of a run's queries share, and who has taken it. No node could know this."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from dcep.placement.goals import tighter
from dcep.placement.problem import Plan, Problem


class Request(NamedTuple):
    """A query takes room from its subscription until it leaves."""

    problem: Problem
    weight: float  # of its cost, in the sum over all queries
    from_ns: int
    until_ns: int


class Room(NamedTuple):
    """What is left at one instant, for the problems that run then."""

    sharers: Sequence[int]  # by their place among those that are planned together
    places: Mapping[int, int]  # for operators, on each node that has a limit

    def holds(self, problems: Sequence[Problem], plans: Sequence[Plan]) -> bool:
        counts = sum((problems[each].operators_on(plans[each]) for each in self.sharers), Counter[int]())
        return all(count <= self.places.get(node, count) for node, count in counts.items())


@dataclass
class Bookings:
    capacities: Mapping[int, int] = field(default_factory=dict)  # of the nodes that have one
    requests: Sequence[Request] = ()  # by query; none unless there are capacities
    taken: dict[int, Counter[int]] = field(default_factory=dict)  # by query and node; empty if it was refused
    memory: dict[str, Any] = field(default_factory=dict)  # an oracle's, for all sinks

    def left(self, time_ns: int, beside: Sequence[int]) -> dict[int, int]:
        """At that time, for the queries `beside`, whose own operators do not count."""
        left = dict(self.capacities)
        for query, counts in self.taken.items():
            if query not in beside and time_ns < self.requests[query].until_ns:
                left |= {node: left[node] - count for node, count in counts.items() if node in left}
        return left

    def admits(self, query: int, counts: Counter[int], now_ns: int) -> bool:
        left = self.left(now_ns, [query])
        return all(count <= left.get(node, count) for node, count in counts.items())

    def book(self, query: int, counts: Counter[int]) -> None:
        if self.requests:
            self.taken[query] = counts

    def narrowed(self, problem: Problem, query: int, now_ns: int) -> Problem:
        """To the room that other queries have left."""
        left = self.left(now_ns, [query])
        if not left:
            return problem
        return replace(problem, capacity=lambda node: tighter(problem.capacity(node), left.get(node)))

    def waiting(self, query: int, now_ns: int) -> list[int]:
        """That query, and then all that have yet to be placed, in the order of their subscriptions."""
        others = (
            (request.from_ns, id)
            for id, request in enumerate(self.requests)
            if id != query and id not in self.taken and now_ns < request.until_ns
        )
        return [query, *(id for _, id in sorted(others))]

    def rooms(self, queries: Sequence[int], now_ns: int) -> list[Room]:
        """Nodes are fullest when a query has just come, so those instants are all that matter."""
        spans = [(max(now_ns, self.requests[id].from_ns), self.requests[id].until_ns) for id in queries]
        return [
            Room(
                [at for at, (since, until) in enumerate(spans) if since <= ns < until], self.left(ns, queries)
            )
            for ns in sorted({since for since, _ in spans})
        ]
