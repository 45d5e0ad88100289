"""The sink's watch on a query that waits for progress: one that stands still for too long is placed anew.

It does not know where the operators run. But a dead host loses its route, which a bad path seldom does.
"""

from collections.abc import Callable

from dcep.cep.operators import Tree, streams
from dcep.middleware.context import LOOKS_PER_FAILURE, Context
from dcep.middleware.hosting.application import Application
from dcep.middleware.medium import Timer
from dcep.units import NEVER, nanoseconds

UNEXPLAINED = 4  # times its patience, while it suspects no node


class Watchdog:
    def __init__(
        self, node: int, context: Context, tree: Tree, application: Application, recover: Callable[[], None]
    ) -> None:
        self._node = node
        self._context = context
        self._application = application
        self._recover = recover
        self._sources = sorted({context.roles.sources[stream] for stream in streams(tree)})
        self._look_ns = context.failure_ns // LOOKS_PER_FAILURE
        markers_ns = (tree[-1].level + 1) * nanoseconds(context.settings.marker_interval_s)
        self._patience_ns = context.failure_ns + markers_ns
        self._seen = application.complete_ns, application.generation
        self._still_ns = self._connected_ns = 0  # since that; in all, and with routes to all sources
        self._gone_ns: dict[int, int] = {}  # by node: for how long there has been no route to it
        self._timer: Timer | None = None

    def start(self, from_ns: int) -> None:
        medium = self._context.medium
        self._application.when_complete.append(self.stop)
        self._timer = medium.after(max(0, from_ns - medium.now) + self._look_ns, self._look)

    def stop(self) -> None:
        if self._timer:
            self._context.medium.stop_awaiting(self._timer)
            self._timer = None

    def _look(self) -> None:
        if not self._timer or self._application.complete_ns == NEVER:
            return
        self._timer = self._context.medium.after(self._look_ns, self._look)
        route, nodes = self._context.medium.network.route, range(len(self._context.roles.labels))
        gone = (node for node in nodes if route(self._node, node) is None)
        self._gone_ns = {node: self._gone_ns.get(node, 0) + self._look_ns for node in gone}
        seen = self._application.complete_ns, self._application.generation
        if seen != self._seen or self._node in self._context.power.down:
            self._seen, self._still_ns, self._connected_ns = seen, 0, 0
        elif self._is_overdue():
            self._patience_ns *= 2  # lest a query that is only slow never get to its end
            self._recover()

    def _is_overdue(self) -> bool:
        """No placement helps while a source is out of reach, unless messages are carried and these expire."""
        carries_ns, patience_ns = self._context.medium.network.carries_ns, self._patience_ns
        self._still_ns += self._look_ns
        connected = self._gone_ns.keys().isdisjoint(self._sources)
        self._connected_ns = self._connected_ns + self._look_ns if connected else 0
        if carries_ns and self._still_ns >= patience_ns + carries_ns:
            return True
        return self._connected_ns >= patience_ns * (1 if self._has_suspect() else UNEXPLAINED)

    def _has_suspect(self) -> bool:
        """One that had long been gone while the query still progressed is no host."""
        failure_ns = self._context.failure_ns
        return any(0 <= gone_ns - failure_ns <= self._still_ns for gone_ns in self._gone_ns.values())
