"""The sink's judgement of which hosts have failed, and of where their operators go instead."""

from dcep.middleware.adapting.roster import Roster
from dcep.middleware.context import Context
from dcep.middleware.placing.proposals import Layout, plans_of
from dcep.placement._problem import Part, Problem
from dcep.units import nanoseconds


class Suspicion:
    def __init__(self, sink: int, context: Context, failure_s: float | None) -> None:
        self._sink = sink
        self._medium = context.medium
        self._failure_s = failure_s
        self._missed_ns: dict[int, int] = {}  # since when there has been no route to a node

    def clear(self, node: int) -> None:
        self._missed_ns.pop(node, None)

    def failed(self, roster: Roster) -> set[int]:
        """Where messages are carried, a host that is out of reach may serve for as long as they live."""
        network, now = self._medium.network, self._medium.now
        if self._failure_s is None or not network.neighbours(self._sink):  # then it is the one cut off
            self._missed_ns.clear()
            return set()
        missing = (node for node in roster.nodes() if network.route(self._sink, node) is None)
        self._missed_ns = {node: self._missed_ns.get(node, now) for node in missing}
        patience_ns = nanoseconds(self._failure_s) + network.carries_ns
        return {node for node, since_ns in self._missed_ns.items() if now - since_ns >= patience_ns}


def needs_recovery(problem: Problem, roster: Roster, failed: set[int]) -> bool:
    """A part that is pinned, or a leaf on its source, has nowhere else to go."""
    for part, home in zip(problem.parts, problem.start(), strict=True):
        for id in part.operators:
            hosts = set(roster.hosts(id))
            if (hosts and hosts <= failed and hosts != {home}) or failed.intersection(roster.awaited(id)):
                return True
    return False


def without(failed: set[int], problem: Problem, layout: Layout, neighbours: list[int]) -> Layout:
    """A leaf goes to its source, any other part to its parent's host or, if that is full, near the sink."""
    start, left = problem.start(), [tuple(node for node in hosts if node not in failed) for hosts in layout]

    def refuge(part: Part) -> int:
        if part.parent is None or part not in problem.inner:
            return start[part.id]
        taken = problem.operators_on(plans_of([hosts or (-1,) for hosts in left])[0])
        nodes = [node for node in (left[part.parent][0], problem.sink, *neighbours) if node not in failed]
        return next((node for node in nodes if problem.fits(part, node, taken[node])), nodes[0])

    for part in reversed(problem.parts):
        left[part.id] = left[part.id] or (refuge(part),)
    return left
