"""A consumer: asks for the range that it is in, and perhaps the next, and hands on results range by range."""

import math
from collections import deque
from dataclasses import dataclass, field
from functools import partial
from itertools import count

from dcep.cep.buffer import OrderedChannel, Parcel
from dcep.cep.events import DiscardCause, Event
from dcep.middleware.records import Discard
from dcep.mobile.messages import CONSUMER, Ask, Leave, Station, terms_of
from dcep.mobile.records import Log, Range
from dcep.proximity.location import Locator
from dcep.proximity.shapes import Circle
from dcep.traces.movement import Point
from dcep.units import nanoseconds


@dataclass(eq=False)
class _Request:
    ask: Ask
    input: OrderedChannel
    held: list[Event] = field(default_factory=list)
    dropped: bool = False


class Consumer:
    def __init__(self, station: Station, query: int, locator: Locator, log: Log) -> None:
        self._station = station
        self._medium = station.context.medium
        self._settings = station.deployment.settings
        self._query = query
        self._locator = locator
        self._log = log
        self._generations, self._range_ids = count(), count()
        self._open: deque[tuple[Range, _Request]] = deque()  # only the first may reach the application
        self._current: tuple[Range, _Request] | None = None
        self._prepared: _Request | None = None

    def follow(self, end_ns: int) -> None:
        """Now, and at each fix until `end_ns`."""
        now, locator = self._medium.now, self._locator
        here = locator.at(now)
        if now >= end_ns or math.isnan(here[0]):
            self._end_range()
            self._unprepare()
        else:
            if not self._current or math.dist(here, self._current[0].centre) >= self._settings.switch_m:
                self._switch(here)
            if self._settings.proactive:
                self._prepare(here)
        self._deliver()
        if now < end_ns:
            self._medium.after(
                min(locator.fixed_ns(now) + locator.period_ns, end_ns) - now, self.follow, end_ns
            )

    def _switch(self, here: Point) -> None:
        now, prepared = self._medium.now, self._prepared
        if prepared and self._is_prepared(here, now):
            request, self._prepared = prepared, None
        else:
            request = self._ask(here, now)
            self._unprepare()
        self._end_range()
        generation = request.ask.terms.generation
        range = Range(
            self._query, next(self._range_ids), here, self._from_ns(now), now, generation, request is prepared
        )
        self._log.switched(range)
        self._current = range, request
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
        terms = terms_of(self._query, next(self._generations), self._from_ns(switch_ns))
        request = _Request(Ask(terms, station.id, centre, switch_ns), OrderedChannel(terms.from_ns - 1))
        station.ports[terms.key(CONSUMER)] = partial(self._receive, request)
        station.post(station.deployment.hosts[-1], self._query, request.ask)
        return request

    def _leave(self, request: _Request, end_ns: int) -> None:
        leave = Leave(request.ask.terms.port(CONSUMER), end_ns)
        self._station.post(self._station.deployment.hosts[-1], self._query, leave)

    def _end_range(self) -> None:
        if self._current:
            (range, request), self._current = self._current, None
            range.end_ns = self._medium.now
            self._leave(request, range.end_ns)
            if self._settings.patience_s is not None:
                self._medium.meanwhile(nanoseconds(self._settings.patience_s), self._give_up, request)

    def _prepare(self, here: Point) -> None:
        predicted = self._predicted(here)
        if predicted and not self._is_prepared(*predicted):
            request = self._ask(*predicted)
            self._unprepare()
            self._prepared = request

    def _predicted(self, here: Point) -> tuple[Point, int] | None:
        """Where and when it will switch if it keeps its velocity, if that is within the lead."""
        assert self._current
        now, locator, centre = self._medium.now, self._locator, self._current[0].centre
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
        """A closing marker that does not come must not hold back the ranges after it for ever."""
        if self._open and self._open[0][1] is request:
            self._drop(self._open.popleft()[1])
            self._deliver()

    def _drop(self, request: _Request) -> None:
        request.dropped = True
        self._discard(request, DiscardCause.SUPERSEDED)

    def _receive(self, request: _Request, side: int, parcel: Parcel) -> None:
        request.held += request.input.take(parcel)
        if request.dropped:
            self._discard(request, DiscardCause.SUPERSEDED)
        self._deliver()

    def _deliver(self) -> None:
        now = self._medium.now
        while self._open:
            range, request = self._open[0]
            held, request.held = request.held, []
            for event in held:
                if range.from_ns <= event.start_ns and event.end_ns < range.end_ns:
                    self._log.answered(now, range, event)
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
            self._station.context.log.record(
                Discard(self._medium.now, self._station.id, self._query, None, event.id, cause)
            )
        request.held.clear()

    def close(self) -> None:
        for _, request in self._open:
            self._discard(request, DiscardCause.STILL_BUFFERED)
