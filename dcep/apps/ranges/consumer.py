"""A consumer: asks for the range that it is in, and perhaps the next, and hands on results range by range."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import count

from dcep.apps.ranges.messages import CONSUMER, Ask, Leave, spec_of
from dcep.apps.ranges.station import Station
from dcep.cep.buffer import OrderedChannel, StreamElement
from dcep.cep.events import DiscardCause, Event
from dcep.core.movement import Point
from dcep.core.shapes import Circle
from dcep.core.units import NEVER, nanoseconds
from dcep.net.location import Locator


@dataclass(eq=False)
class Range:
    """Its results are those of the readings inside it from `from_ns` to before `end_ns`."""

    query_id: int
    range_id: int
    centre: Point
    from_ns: int
    time_ns: int  # of the switch to it
    generation: int  # of the request that answers it
    prepared: bool
    end_ns: int = NEVER
    caught_up_ns: int | None = None  # when the user had all results from before the switch
    closed_ns: int | None = None  # and all the others; None if the consumer gave up
    answers: list[tuple[int, Event]] = field(default_factory=list)  # with the times that the user got them


@dataclass(eq=False)
class _Request:
    ask: Ask
    input: OrderedChannel
    held: list[Event] = field(default_factory=list)
    dropped: bool = False


class Consumer:
    def __init__(
        self, station: Station, query: int, locator: Locator, switched: Callable[[Range], None]
    ) -> None:
        self._station = station
        self._node, self._clock = station.node, station.node.clock
        self._settings = station.service.settings
        self._query = query
        self._locator = locator
        self._switched = switched
        self._generations, self._range_ids = count(), count()
        self._open: deque[tuple[Range, _Request]] = deque()  # only the first may reach the user
        self._current: tuple[Range, _Request] | None = None
        self._prepared: _Request | None = None
        self._missed_fix = False  # as its node was down; its range may since have been abandoned

    def follow(self, end_ns: int) -> None:
        """Now, and at each fix until `end_ns`. While its node is down, the user's ranges go unanswered."""
        now, locator, down = self._clock.now, self._locator, self._node.down
        here = locator.at(now)
        if now >= end_ns or math.isnan(here[0]):
            self._end_range()
            self._unprepare()
        else:
            moved = not self._current or math.dist(here, self._current[0].centre) >= self._settings.switch_m
            if moved or (self._missed_fix and not down):
                self._switch(here)
            if down:
                self._unprepare()
            elif self._settings.proactive:
                self._prepare(here)
        self._missed_fix = down
        self.deliver()
        if now < end_ns:
            self._clock.after(
                min(locator.fixed_ns(now) + locator.period_ns, end_ns) - now, self.follow, end_ns
            )

    def _switch(self, here: Point) -> None:
        now, prepared = self._clock.now, self._prepared
        if prepared and not self._node.down and self._is_prepared(here, now):
            request, self._prepared = prepared, None
        else:
            request = self._ask(here, now)
            self._unprepare()
        self._end_range()
        generation = request.ask.spec.generation
        range = Range(
            self._query, next(self._range_ids), here, self._from_ns(now), now, generation, request is prepared
        )
        self._switched(range)
        self._current = range, request
        if not request.dropped:
            self._open.append(self._current)

    def _is_prepared(self, centre: Point, switch_ns: int) -> bool:
        if not self._prepared:
            return False
        ask = self._prepared.ask
        return self._settings.stands_for(math.dist(centre, ask.centre), switch_ns == ask.switch_ns)

    def _from_ns(self, switch_ns: int) -> int:
        return max(0, switch_ns - nanoseconds(self._settings.lookback_s))

    def _ask(self, centre: Point, switch_ns: int) -> _Request:
        station = self._station
        spec = spec_of(self._query, next(self._generations), self._from_ns(switch_ns))
        request = _Request(
            Ask(self._query, spec, self._node.id, centre, switch_ns), OrderedChannel(spec.from_ns - 1)
        )
        if self._node.down:
            request.dropped = True
        else:
            station.ports[spec.key(CONSUMER)] = partial(self._receive, request)
            station.post(station.service.brokers[-1], request.ask)
        return request

    def _leave(self, request: _Request, end_ns: int) -> None:
        leave = Leave(self._query, request.ask.spec.port(CONSUMER), end_ns)
        if not request.dropped:
            self._node.when_up(self._station.post, self._station.service.brokers[-1], leave)

    def _end_range(self) -> None:
        if self._current:
            (range, request), self._current = self._current, None
            range.end_ns = self._clock.now
            self._leave(request, range.end_ns)
            if self._settings.patience_s is not None:
                patience_ns = nanoseconds(self._settings.patience_s)
                self._clock.daemon(patience_ns, self._node.when_up, self._give_up, request)

    def _prepare(self, here: Point) -> None:
        predicted = self._predicted(here)
        if predicted and not self._is_prepared(*predicted):
            request = self._ask(*predicted)
            self._unprepare()
            self._prepared = request

    def _predicted(self, here: Point) -> tuple[Point, int] | None:
        """Where and when it will switch if it keeps its velocity, if that is within the lead."""
        assert self._current
        now, locator, centre = self._clock.now, self._locator, self._current[0].centre
        (x, y), before = here, locator.before(now)
        dx, dy = x - before[0], y - before[1]  # in a period
        _, periods = Circle(self._settings.switch_m).crossed(x - centre[0], y - centre[1], dx, dy)
        if not math.isfinite(periods):
            return None
        fixes = max(1, math.ceil(periods - 1e-9))
        switch_ns = locator.fixed_ns(now) + fixes * locator.period_ns
        soon = switch_ns - now <= nanoseconds(self._settings.lead_s)
        return ((x + dx * fixes, y + dy * fixes), switch_ns) if soon else None

    def _unprepare(self) -> None:
        if self._prepared:
            request, self._prepared = self._prepared, None
            self._leave(request, 0)
            self._drop(request)

    def _give_up(self, request: _Request) -> None:
        """A closing watermark that does not come must not hold back the ranges after it for ever."""
        if self._open and self._open[0][1] is request:
            self._drop(self._open.popleft()[1])
            self.deliver()

    def _drop(self, request: _Request) -> None:
        request.dropped = True
        self._discard(request, DiscardCause.SUPERSEDED)

    def _receive(self, request: _Request, side: int, element: StreamElement) -> None:
        request.held += request.input.take(element)
        if request.dropped:
            self._discard(request, DiscardCause.SUPERSEDED)
        self.deliver()

    def deliver(self) -> None:
        now = self._clock.now
        while self._open and not self._node.down:
            range, request = self._open[0]
            held, request.held = request.held, []
            for event in held:
                if range.from_ns <= event.start_ns and event.end_ns < range.end_ns:
                    range.answers.append((now, event))
                else:
                    request.held.append(event)
            self._discard(request, DiscardCause.SUPERSEDED)
            if range.caught_up_ns is None and request.input.progress_ns >= range.time_ns - 1:
                range.caught_up_ns = now
            if self._open[0] is self._current or request.input.progress_ns < range.end_ns - 1:
                return
            range.closed_ns = now
            self._drop(self._open.popleft()[1])

    def _discard(self, request: _Request, cause: DiscardCause) -> None:
        for event in request.held:
            self._node.log.row("discards", self._clock.now, self._node.id, self._query, None, event.id, cause)
        request.held.clear()

    def lose_events(self) -> None:
        for request in filter(None, [*(request for _, request in self._open), self._prepared]):
            request.held += request.input.lose_events()
            self._discard(request, DiscardCause.CRASHED)

    def close(self) -> None:
        for _, request in self._open:
            self._discard(request, DiscardCause.STILL_BUFFERED)
