"""Keeps a stream's latest events, and feeds ranges from it."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from dcep.apps.runtime.channels import OutputChannel, Position
from dcep.apps.runtime.messages import Port, QuerySpec
from dcep.cep.buffer import NO_PROGRESS, OrderedChannel, StreamElement
from dcep.cep.events import Event
from dcep.core.units import NEVER
from dcep.net.scheduler import Scheduler


@dataclass(slots=True)
class _Feed:
    channel: OutputChannel
    wants: Callable[[Event], bool]


class Store:
    def __init__(self, clock: Scheduler, keep_ns: int, at_source: bool = False) -> None:
        self._clock = clock
        self._keep_ns = keep_ns
        self._at_source = at_source  # where the clock tells how far the stream has come
        self._input = OrderedChannel()
        self._kept: deque[Event] = deque()
        self._feeds: dict[Port, _Feed] = {}
        self._ends_ns: dict[Port, int] = {}  # a feed's end may overtake its start

    @property
    def _progress_ns(self) -> int:
        return max(self._input.progress_ns, self._clock.now - 1 if self._at_source else NO_PROGRESS)

    def receive(self, side: int, element: StreamElement) -> None:
        events = self._input.take(element)
        self._kept += events
        self._forget()
        for port in list(self._feeds):
            self._publish(port, events)

    def lose_events(self) -> None:
        self._kept.clear()
        self._input.lose_events()

    def _forget(self) -> None:
        while self._kept and self._kept[0].end_ns <= self._clock.now - self._keep_ns:
            self._kept.popleft()

    def start(
        self, port: Port, spec: QuerySpec, channel: OutputChannel, wants: Callable[[Event], bool]
    ) -> None:
        channel.attach([port], spec, None, Position())
        self._feeds[port] = _Feed(channel, wants)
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
        """A feed ends with a closing watermark, once it has had all that it was to get."""
        feed, end_ns, progress_ns = self._feeds[port], self._ends_ns.get(port, NEVER), self._progress_ns
        feed.channel.publish(
            [each for each in events if each.end_ns < end_ns and feed.wants(each)],
            NEVER if progress_ns >= end_ns - 1 else progress_ns,
        )
        if progress_ns >= end_ns - 1:
            del self._feeds[port]
            self._ends_ns.pop(port, None)
