"""A query at its sink: hands the root's events to its user."""

from collections import defaultdict
from collections.abc import Callable

from dcep.apps.continuous.merging import Replicas
from dcep.apps.runtime.messages import QuerySpec, Replica
from dcep.apps.runtime.messenger import Agent, Messenger
from dcep.cep.buffer import Identity, StreamElement
from dcep.cep.events import DiscardCause, Event
from dcep.cep.operators import Operator
from dcep.core.units import NEVER, nanoseconds
from dcep.placement.automatic import Automatic

Notify = Callable[[int, int, Event], object]  # is given the time and the query

ALONE = Replica(0, 1)


class Results(Agent):
    """Each replica of the root notifies, but of several generations only the first to find an event."""

    def __init__(self, messenger: Messenger, spec: QuerySpec, notify: Notify) -> None:
        super().__init__(messenger)
        self.closed = False  # once it has unsubscribed
        self._floors_ns = [spec.from_ns - 1]  # by generation: what ends by then is an earlier one's to report
        self.complete_ns = spec.from_ns - 1  # the root's progress, as far as all its events have come
        self.when_complete: list[Callable[[], None]] = []
        self._spec = spec
        self._notify = notify
        self._reconfigured = (
            isinstance(spec.policy, Automatic) or spec.adapts or self._deployment.failure_ns < NEVER
        )
        self._roots: defaultdict[int, Replicas] = defaultdict(Replicas)  # by generation
        self._finders: dict[Identity, int] = {}
        self._first_trusted = 0  # generation

    @property
    def generation(self) -> int:
        return len(self._floors_ns) - 1

    def next_generation(self, spec: QuerySpec, root: Operator, replay_s: float) -> QuerySpec:
        """With an endless buffer it takes over where the sink's events are complete, and else from now."""
        exact = self._deployment.buffer_ns == NEVER
        floor_ns = self.complete_ns if exact else self._node.clock.now - 1
        if root.stateless:
            replay_ns = 0
        else:  # what was consumed, and where blocks begin, can depend on every reading since the start
            replay_ns = min(nanoseconds(replay_s), NEVER if exact else root.rules.window_ns)
        self._floors_ns.append(floor_ns)
        from_ns = max(self._spec.from_ns, floor_ns + 1 - replay_ns)
        return spec._replace(generation=spec.generation + 1, from_ns=from_ns)

    def distrust(self) -> None:
        """All generations so far: a failed host may come back without its state, and match wrongly."""
        if self._deployment.failure_ns < NEVER:
            self._first_trusted = self.generation + 1

    def receive(
        self, generation: int, replica: Replica | None, element: StreamElement
    ) -> DiscardCause | None:
        """Why its event is dropped, if it is."""
        if self.closed or generation < self._first_trusted:
            return DiscardCause.UNSUBSCRIBED if self.closed else DiscardCause.SUPERSEDED
        if self._reconfigured:
            root = self._roots[generation]
            root.note(replica or ALONE, element)
            self.complete_ns = max(self.complete_ns, root.progress_ns)
            while self.complete_ns == NEVER and self.when_complete:
                self.when_complete.pop()()
        event = element.event
        if not event or event.start_ns < self._spec.from_ns:  # it is for a query that shares
            return None
        if event.group:  # no instance can rank its events among those of the other groups
            element = element._replace(rank=event.group)
        # Where any alternative may fire, generations need not agree on its readings.
        identity = (event.end_ns, 0, ()) if self._spec.regime and self._spec.regime.unordered else None
        if self._reconfigured and (
            event.end_ns <= self._floors_ns[generation]
            or self._finders.setdefault(identity or element.identity(), generation) != generation
        ):
            return DiscardCause.SUPERSEDED
        self._notify(self._node.clock.now, self._spec.query, event)
        return None
