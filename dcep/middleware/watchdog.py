"""The sink's watch on a query that waits for progress: one that stands still for too long is placed anew.

It needs to know nothing of where the operators run, or of why they are silent.
"""

from collections.abc import Callable

from dcep.cep.operators import Tree, streams
from dcep.middleware.context import LOOKS_PER_FAILURE, Context
from dcep.middleware.hosting.application import Application
from dcep.middleware.medium import Timer
from dcep.units import NEVER, nanoseconds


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
        self._timer: Timer | None = None

    def start(self, from_ns: int) -> None:
        medium = self._context.medium
        self._application.when_complete = self.stop
        self._timer = medium.after(max(0, from_ns - medium.now) + self._look_ns, self._look)

    def stop(self) -> None:
        if self._timer:
            self._context.medium.stop_awaiting(self._timer)
            self._timer = None

    def _look(self) -> None:
        if not self._timer or self._application.complete_ns == NEVER:
            return
        self._timer = self._context.medium.after(self._look_ns, self._look)
        seen = self._application.complete_ns, self._application.generation
        if seen != self._seen or self._node in self._context.power.down:
            self._seen, self._still_ns, self._connected_ns = seen, 0, 0
        elif self._is_overdue():
            self._patience_ns *= 2  # lest a query that is only slow never get to its end
            self._recover()

    def _is_overdue(self) -> bool:
        """No placement helps while a source is out of reach, unless messages are carried and these expire."""
        network = self._context.medium.network
        connected = all(network.route(self._node, source) is not None for source in self._sources)
        self._still_ns += self._look_ns
        self._connected_ns = self._connected_ns + self._look_ns if connected else 0
        expired = network.carries_ns and self._still_ns >= self._patience_ns + network.carries_ns
        return bool(expired) or self._connected_ns >= self._patience_ns
