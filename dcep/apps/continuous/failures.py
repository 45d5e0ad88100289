"""The sink's watch on a query that waits for progress: one that stands still for too long is placed anew.

It does not know where the operators run. But a dead host loses its route, which a bad path seldom does.
"""

from collections.abc import Callable
from contextlib import suppress
from itertools import filterfalse

from dcep.apps.continuous.results import Results
from dcep.apps.continuous.table import PlacementTable
from dcep.apps.runtime.deployment import LOOKS_PER_FAILURE
from dcep.apps.runtime.messenger import Agent, Messenger
from dcep.apps.runtime.proposals import Layout, plans_of
from dcep.cep.operators import Tree, streams
from dcep.core.units import NEVER, nanoseconds
from dcep.net.node import Node
from dcep.net.routes import Unanswered
from dcep.net.scheduler import Timer
from dcep.placement.problem import Part, Problem

UNEXPLAINED = 4  # times its patience, while it suspects no node


class Watchdog(Agent):
    def __init__(
        self, messenger: Messenger, tree: Tree, results: Results, recover: Callable[[], None]
    ) -> None:
        super().__init__(messenger)
        self._results = results
        self._recover = recover
        self._sources = sorted(set(map(self._deployment.roles.contact, streams(tree))))
        self._look_ns = self._deployment.failure_ns // LOOKS_PER_FAILURE
        watermarks_ns = (tree[-1].level + 1) * self._deployment.watermark_ns
        self._patience_ns = self._deployment.failure_ns + watermarks_ns
        if not self._deployment.roles.producers.keys().isdisjoint(streams(tree)):  # for which it may wait
            self._patience_ns += self._deployment.patience_ns + self._deployment.heartbeat_ns
        self._seen = results.complete_ns, results.generation
        self._still_ns = self._connected_ns = 0  # since that; in all, and with routes to all sources
        self._gone_ns: dict[int, int] = {}  # by node: for how long there has been no route to it
        self._timer: Timer | None = None

    def start(self, from_ns: int) -> None:
        clock = self._node.clock
        self._results.when_complete.append(self.stop)
        self._timer = clock.after(max(0, from_ns - clock.now) + self._look_ns, self._look)

    def stop(self) -> None:
        if self._timer:
            self._node.clock.stop_awaiting(self._timer)
            self._timer = None

    def _look(self) -> None:
        if not self._timer or self._results.complete_ns == NEVER:
            return
        self._timer = self._node.clock.after(self._look_ns, self._look)
        self._gone_ns = {node: self._gone_ns.get(node, 0) + self._look_ns for node in self._gone()}
        seen = self._results.complete_ns, self._results.generation
        if seen != self._seen or self._node.down:
            self._seen, self._still_ns, self._connected_ns = seen, 0, 0
        elif self._is_overdue():
            self._patience_ns *= 2  # lest a query that is only slow never get to its end
            self._recover()

    def _gone(self) -> set[int]:
        """On demand it takes a roll call to know, which is worth its cost only once something is amiss."""
        routes, nodes = self._node.routes, len(self._deployment.roles.labels)
        if not routes.on_demand or self._still_ns >= self._patience_ns // 2:
            with suppress(Unanswered):
                return set(range(nodes)).difference(routes.reachable(nodes))
        return set()

    def _is_overdue(self) -> bool:
        """No placement helps while a source is out of reach, unless messages are carried and these expire."""
        carries_ns, patience_ns = self._node.routes.carries_ns, self._patience_ns
        self._still_ns += self._look_ns
        connected = self._gone_ns.keys().isdisjoint(self._sources)
        self._connected_ns = self._connected_ns + self._look_ns if connected else 0
        if carries_ns and self._still_ns >= patience_ns + carries_ns:
            return True
        return self._connected_ns >= patience_ns * (1 if self._has_suspect() else UNEXPLAINED)

    def _has_suspect(self) -> bool:
        """One that had long been gone while the query still progressed is no host."""
        failure_ns = self._deployment.failure_ns
        return any(0 <= gone_ns - failure_ns <= self._still_ns for gone_ns in self._gone_ns.values())


class Suspicion:
    """The sink's judgement of which hosts have failed, and of where their operators go instead."""

    def __init__(self, sink: Node, failure_s: float | None) -> None:
        self._sink = sink
        self._failure_s = failure_s
        self._missed_ns: dict[int, int] = {}  # since when there has been no route to a node

    def clear(self, node: int) -> None:
        self._missed_ns.pop(node, None)

    def failed(self, table: PlacementTable) -> set[int]:
        """Where messages are carried, a host that is out of reach may serve for as long as they live."""
        routes, now = self._sink.routes, self._sink.clock.now
        if self._failure_s is None or not routes.neighbours():  # then it is the one cut off
            self._missed_ns.clear()
            return set()
        missing = filterfalse(routes.reaches, table.nodes())
        self._missed_ns = {node: self._missed_ns.get(node, now) for node in missing}
        patience_ns = nanoseconds(self._failure_s) + routes.carries_ns
        return {node for node, since_ns in self._missed_ns.items() if now - since_ns >= patience_ns}


def needs_recovery(problem: Problem, table: PlacementTable, failed: set[int]) -> bool:
    """A part that is pinned, or a leaf on its source, has nowhere else to go."""
    for part, home in zip(problem.parts, problem.start(), strict=True):
        for id in part.operators:
            hosts = set(table.hosts(id))
            if (hosts and hosts <= failed and hosts != {home}) or failed.intersection(table.awaited(id)):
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
