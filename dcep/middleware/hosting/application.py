"""A query at its sink: hands the root's events to the application."""

from collections import defaultdict
from collections.abc import Callable

from dcep.cep.buffer import Identity, Parcel
from dcep.cep.events import DiscardCause
from dcep.cep.operators import Operator
from dcep.middleware.context import Context
from dcep.middleware.hosting.merging import Replicas
from dcep.middleware.messages import Replica, Terms
from dcep.units import NEVER, nanoseconds

ALONE = Replica(0, 1)


class Application:
    """Each replica of the root notifies, but of several generations only the first to find an event."""

    def __init__(self, terms: Terms, context: Context, reconfigured: bool = False) -> None:
        self.floors_ns = [terms.from_ns - 1]  # by generation: what ends by then is an earlier one's to report
        self.complete_ns = terms.from_ns - 1  # the root's progress, as far as all its events have come
        self.when_complete: list[Callable[[], None]] = []
        self._terms = terms
        self._context = context
        self._reconfigured = reconfigured or context.failure_ns < NEVER
        self._roots: defaultdict[int, Replicas] = defaultdict(Replicas)  # by generation
        self._finders: dict[Identity, int] = {}
        self._first_trusted = 0  # generation

    @property
    def generation(self) -> int:
        return len(self.floors_ns) - 1

    def next_generation(self, terms: Terms, root: Operator, replay_s: float) -> Terms:
        """With an endless buffer it takes over where the sink's events are complete, and else from now."""
        exact = self._context.buffer_ns == NEVER
        floor_ns = self.complete_ns if exact else self._context.medium.now - 1
        if root.stateless:
            replay_ns = 0
        else:  # what was consumed, and where blocks begin, can depend on every reading since the start
            replay_ns = min(nanoseconds(replay_s), NEVER if exact else root.rules.window_ns)
        self.floors_ns.append(floor_ns)
        from_ns = max(self._terms.from_ns, floor_ns + 1 - replay_ns)
        return terms._replace(generation=terms.generation + 1, from_ns=from_ns)

    def distrust(self) -> None:
        """All generations so far: a failed host may come back without its state, and match wrongly."""
        if self._context.failure_ns < NEVER:
            self._first_trusted = self.generation + 1

    def receive(self, generation: int, replica: Replica | None, parcel: Parcel) -> DiscardCause | None:
        """Why its event is dropped, if it is."""
        if generation < self._first_trusted:
            return DiscardCause.SUPERSEDED if parcel.event else None
        if self._reconfigured:
            root = self._roots[generation]
            root.note(replica or ALONE, parcel)
            self.complete_ns = max(self.complete_ns, root.progress_ns)
            while self.complete_ns == NEVER and self.when_complete:
                self.when_complete.pop()()
        event = parcel.event
        if not event or event.start_ns < self._terms.from_ns:  # it is for a query that shares
            return None
        if self._reconfigured and (
            event.end_ns <= self.floors_ns[generation]
            or self._finders.setdefault(parcel.identity(), generation) != generation
        ):
            return DiscardCause.SUPERSEDED
        self._context.log.notify(self._context.medium.now, self._terms.query, event)
        return None
