"""A query at its sink: hands the root's events to the application."""

from collections import defaultdict

from dcep.cep.buffer import Channel, Identity, Parcel
from dcep.cep.events import Cause
from dcep.middleware.context import Context
from dcep.middleware.messages import Terms


class Application:
    """Each replica of the root notifies, but of several generations only the first to find an event."""

    def __init__(self, terms: Terms, context: Context, reconfigured: bool = False) -> None:
        self.floors_ns = [terms.from_ns - 1]  # by generation: what ends by then is an earlier one's to report
        self.complete_ns = terms.from_ns - 1  # the root's progress, as far as all its events have come
        self._terms = terms
        self._context = context
        self._reconfigured = reconfigured
        self._channels: defaultdict[tuple[int, int | None], Channel] = defaultdict(Channel)
        self._finders: dict[Identity, int] = {}

    def receive(self, generation: int, replica: int | None, parcel: Parcel) -> Cause | None:
        """Why its event is dropped, if it is."""
        if self._reconfigured:
            channel = self._channels[generation, replica]
            channel.note(parcel.sequence, parcel.progress_ns)
            self.complete_ns = max(self.complete_ns, channel.progress_ns)
        event = parcel.event
        if not event or event.start_ns < self._terms.from_ns:  # it is for a query that shares
            return None
        if self._reconfigured and (
            event.end_ns <= self.floors_ns[generation]
            or self._finders.setdefault(parcel.identity(), generation) != generation
        ):
            return Cause.SUPERSEDED
        self._context.log.notify(self._context.medium.now, self._terms.query, event)
        return None
