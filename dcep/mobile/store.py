"""Keeps a stream's latest events, and feeds ranges from it."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from dcep.cep.buffer import NO_PROGRESS, OrderedChannel, Parcel
from dcep.cep.events import Event
from dcep.middleware.hosting.outlet import Outlet, Position
from dcep.middleware.medium import Medium
from dcep.middleware.messages import Port, Terms
from dcep.units import NEVER


@dataclass(slots=True)
class _Feed:
    outlet: Outlet
    wants: Callable[[Event], bool]


class Store:
    def __init__(self, medium: Medium, keep_ns: int, at_source: bool = False) -> None:
        self._medium = medium
        self._keep_ns = keep_ns
        self._at_source = at_source  # where the clock tells how far the stream has come
        self._input = OrderedChannel()
        self._kept: deque[Event] = deque()
        self._feeds: dict[Port, _Feed] = {}
        self._ends_ns: dict[Port, int] = {}  # a feed's end may overtake its start

    @property
    def _progress_ns(self) -> int:
        return max(self._input.progress_ns, self._medium.now - 1 if self._at_source else NO_PROGRESS)

    def receive(self, side: int, parcel: Parcel) -> None:
        events = self._input.take(parcel)
        self._kept += events
        self._forget()
        for port in list(self._feeds):
            self._publish(port, events)

    def _forget(self) -> None:
        while self._kept and self._kept[0].end_ns <= self._medium.now - self._keep_ns:
            self._kept.popleft()

    def start(self, port: Port, terms: Terms, outlet: Outlet, wants: Callable[[Event], bool]) -> None:
        outlet.attach([port], terms, None, Position())
        self._feeds[port] = _Feed(outlet, wants)
        self._forget()
        self._publish(port, list(self._kept))

    def report(self, port: Port) -> None:
        """Tells of its progress now, and not at its source's next tick."""
        if port in self._feeds:
            self._publish(port, [])

    def stop(self, port: Port, end_ns: int) -> None:
        self._ends_ns[port] = end_ns
        self.report(port)

    def _publish(self, port: Port, events: list[Event]) -> None:
        """A feed ends with a closing marker, once it has had all that it was to get."""
        feed, end_ns, progress_ns = self._feeds[port], self._ends_ns.get(port, NEVER), self._progress_ns
        feed.outlet.publish(
            [each for each in events if each.end_ns < end_ns and feed.wants(each)],
            NEVER if progress_ns >= end_ns - 1 else progress_ns,
        )
        if progress_ns >= end_ns - 1:
            del self._feeds[port]
            self._ends_ns.pop(port, None)
