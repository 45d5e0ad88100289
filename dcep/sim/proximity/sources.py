"""Proximity events as the readings of queries: each stream's source subscribes, and reads what it gets."""

import heapq
from collections.abc import Callable
from functools import partial

import numpy as np

from dcep.apps.continuous.node import ContinuousQueries
from dcep.apps.proximity.events import EventType, Publication
from dcep.apps.proximity.filters import ContentFilter
from dcep.apps.proximity.topics import ProximityEvents
from dcep.apps.runtime.sources import Source
from dcep.cep.events import DiscardCause, Event
from dcep.cep.needs import needs
from dcep.cep.operators import Tree, streams
from dcep.core.readings import LOCATION, RADIUS, Reading, Value, X, Y
from dcep.core.settings import choices
from dcep.core.units import NEVER, nanoseconds
from dcep.errors import InputError
from dcep.net.scheduler import Scheduler
from dcep.scenario.workloads.base import check_readings
from dcep.scenario.workloads.proximity import FromProximity
from dcep.sim.proximity.driver import ProximityDriver
from dcep.sim.proximity.schedule import Raising, Subscribing
from dcep.sim.world import World


def _type_of(stream: str, settings: ProximityEvents, workload: FromProximity) -> EventType:
    types = {each.subject: each.type for each in settings.topics().values()}
    subject = workload.subject(stream)
    if subject not in types:
        raise InputError(
            f"workload.subjects.{stream}: there is no subject {subject!r}; {choices(subject, types)}"
        )
    return types[subject]


def _location_key(type: EventType) -> str | None:
    """The parameter that gives a reading its x and y."""
    return next((key for key, kind in sorted(type.parameters.items()) if kind == "location"), None)


def check_sources(settings: ProximityEvents, workload: FromProximity, trees: list[Tree]) -> None:
    for stream in streams(*trees):
        type = _type_of(stream, settings, workload)
        try:
            ContentFilter.parse(workload.filters.get(stream, "")).check(type)
        except InputError as error:
            raise InputError(f"workload.filters.{stream}: {error}") from None
    for need in needs(*trees):
        type = _type_of(need.stream, settings, workload)
        kinds = dict.fromkeys(LOCATION if _location_key(type) else (), "number")
        kinds |= {key: kind for key, kind in type.parameters.items() if kind != "location"}
        if need.key not in kinds:
            raise InputError(
                f"query: {type.subject} has no attribute {need.key!r}; {choices(need.key, kinds)}"
            )
        if need.numeric and kinds[need.key] == "text":
            raise InputError(f"query: {type.subject}'s {need.key} holds text, where the query needs numbers")


class SourceAdapter:
    def __init__(self, world: World, workload: FromProximity) -> None:
        settings, trees = world.config.proximity, world.config.trees
        assert settings
        self._workload, self._world = workload, world
        self._streams, sources = streams(*trees), world.roles.sources
        types = {stream: _type_of(stream, settings, workload) for stream in self._streams}
        span = world.phases.subscription_ns, NEVER
        gateways = [
            Subscribing(*span, sources[stream], type, workload.filters.get(stream, ""), stream)
            for stream, type in types.items()
        ]
        self.driver = ProximityDriver(world, gateways)
        self._possible = self._possible_readings(types)
        self.ids = len(self._possible)
        self.due = self._due_readings()
        self._arrived: dict[int, Reading] = {}

    def _possible_readings(self, types: dict[str, EventType]) -> dict[tuple[str, int], Reading]:
        """By stream and event. Any event of its subject could come to a stream, due or not."""
        events = self.driver.schedule.events
        keys = sorted(
            (event.time_ns, stream, id)
            for id, event in enumerate(events)
            for stream, type in types.items()
            if type.subject == event.type.subject
        )
        check_readings(len(keys))
        return {
            (stream, event): Reading(id, time_ns, stream, 0, self._attributes(events[event]))
            for id, (time_ns, stream, event) in enumerate(keys)
        }

    def _due_readings(self) -> list[Reading]:
        subscriptions, readings = self.driver.schedule.subscriptions, []
        events, owners = np.divmod(self.driver.due, len(subscriptions))
        for id, subscription in enumerate(subscriptions):
            if stream := subscription.stream:
                own = enumerate(events[owners == id].tolist())
                readings += [self._possible[stream, event]._replace(sequence=count) for count, event in own]
        return sorted(readings)

    def _attributes(self, event: Raising) -> dict[str, Value]:
        located: dict[str, Value] = {}
        if key := _location_key(event.type):
            located = dict(zip((X, Y, RADIUS), (*event.content[key], self._workload.radius_m), strict=True))
        return located | {key: value for key, value in event.content.items() if not isinstance(value, tuple)}

    def start(self, queries: ContinuousQueries) -> None:
        self._clock, phases = self._world.stack.clock, self._world.phases
        self._gateways = {
            stream: Gateway(
                self._clock, queries.source(stream), nanoseconds(self._workload.wait_s), self._note
            )
            for stream in self._streams
        }
        for gateway in self._gateways.values():
            gateway.open(phases.readings_ns, phases.drain_ns)
        self.driver.start(lambda stream: partial(self._take, stream))

    def _note(self, reading: Reading) -> None:
        self._arrived[reading.id] = reading

    def _take(self, stream: str, event: Publication) -> None:
        reading = self._possible[stream, event.id]
        if not self._gateways[stream].take(reading):
            self._note(reading._replace(sequence=-1))
            self._discard(reading, self._clock.now, DiscardCause.LATE)

    def _discard(self, reading: Reading, time_ns: int, cause: DiscardCause) -> None:
        node = self._world.roles.sources[reading.stream]
        self._world.recorder.row("discards", time_ns, node, None, None, reading.id, cause)

    def close(self) -> list[Reading]:
        """The readings that were due or came. One that its source never numbered has the sequence -1."""
        missed = [reading._replace(sequence=-1) for reading in self.due if reading.id not in self._arrived]
        for reading in missed:
            self._discard(reading, reading.time_ns, DiscardCause.UNDELIVERED)
        return sorted([*missed, *self._arrived.values()])


class Gateway:
    """A reading's time is when its event was raised. It is held until `wait_ns` later, to be put in order."""

    def __init__(
        self, clock: Scheduler, source: Source, wait_ns: int, note: Callable[[Reading], None]
    ) -> None:
        self._clock = clock
        self._source = source
        self._wait_ns = wait_ns
        self._note = note  # is shown each reading, as it is numbered
        self._held: list[Reading] = []  # a heap
        self._sequence = 0

    def open(self, start_ns: int, end_ns: int) -> None:
        self._clock.after(start_ns + self._wait_ns, self._tick, end_ns + self._wait_ns)

    def take(self, reading: Reading) -> bool:
        """False if it comes too late."""
        left_ns = reading.time_ns + self._wait_ns - self._clock.now
        if left_ns > 0:
            heapq.heappush(self._held, reading)
            self._clock.after(left_ns, self._release)
        return left_ns > 0

    def _tick(self, end_ns: int) -> None:
        self._release()
        if self._clock.now < end_ns:
            self._clock.after(min(self._source.tick_ns, end_ns - self._clock.now), self._tick, end_ns)
        else:
            self._source.end()

    def _release(self) -> None:
        progress_ns, events = self._clock.now - self._wait_ns, []
        while self._held and self._held[0].time_ns <= progress_ns:
            reading = heapq.heappop(self._held)._replace(sequence=self._sequence)
            self._sequence += 1
            self._note(reading)
            events.append(Event.of_reading(reading))
        self._source.publish(events, progress_ns)
