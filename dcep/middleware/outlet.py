"""The sending end of a channel: numbers a producer's events, and tells of its progress."""

from collections.abc import Callable, Sequence

from dcep.cep.buffer import NO_PROGRESS, Parcel
from dcep.cep.events import Event
from dcep.middleware.context import Context
from dcep.units import NEVER


class Outlet:
    """Progress rides on events. What is left over goes in a marker, at most one per `interval_ns`.

    With `interval_ns` None the consumer does not wait, and no marker is sent.
    """

    def __init__(self, context: Context, send: Callable[[Parcel], None], interval_ns: int | None) -> None:
        self._medium = context.medium
        self._send = send
        self._interval_ns = interval_ns
        self._sequence = 0
        self._progress_ns = NO_PROGRESS
        self._told_ns = NO_PROGRESS
        self._quiet_until_ns = 0
        self._timer_set = False

    def publish(self, events: Sequence[Event], progress_ns: int) -> None:
        """`events` are in order of event time; no later one will be of `progress_ns` or earlier."""
        self._progress_ns = progress_ns
        for index, event in enumerate(events, start=1):
            last = index == len(events)
            self._post(event, progress_ns if last else min(progress_ns, events[index].end_ns - 1))
        if self._interval_ns is not None:
            self._mark()

    def _post(self, event: Event | None, progress_ns: int) -> None:
        parcel = Parcel(self._sequence, event, progress_ns)
        self._sequence += 1
        self._told_ns = progress_ns
        if self._interval_ns:
            self._quiet_until_ns = self._medium.now + self._interval_ns
        self._send(parcel)

    def _mark(self) -> None:
        if self._progress_ns <= self._told_ns:
            return
        wait_ns = self._quiet_until_ns - self._medium.now
        if wait_ns <= 0 or self._progress_ns == NEVER:
            self._post(None, self._progress_ns)
        elif not self._timer_set:
            self._timer_set = True
            self._medium.after(wait_ns, self._wake)

    def _wake(self) -> None:
        self._timer_set = False
        self._mark()
