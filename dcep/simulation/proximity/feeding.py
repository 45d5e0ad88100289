"""Proximity events as the readings of queries: each stream's source subscribes, and reads what it gets."""

from functools import partial

import numpy as np

from dcep.cep.events import DiscardCause, Reading, Value
from dcep.cep.needs import LOCATION, RADIUS, X, Y, needs
from dcep.cep.operators import streams
from dcep.errors import InputError
from dcep.middleware.overlay import Overlay
from dcep.middleware.records import Discard
from dcep.proximity.events import EventType, Publication
from dcep.proximity.filters import ContentFilter
from dcep.proximity.gateway import Gateway
from dcep.settings import choices
from dcep.simulation.base import Config
from dcep.simulation.proximity.cast import Cast
from dcep.simulation.proximity.script import Raising, Subscribing
from dcep.simulation.proximity.topics import Steam
from dcep.simulation.recorder import Recorder
from dcep.simulation.world import World
from dcep.traces.workloads.base import Trees, check_readings
from dcep.traces.workloads.proximity import FromProximity
from dcep.units import NEVER, nanoseconds


def _type_of(stream: str, steam: Steam, workload: FromProximity) -> EventType:
    types, subject = {each.subject: each.type for each in steam.topics().values()}, workload.subject(stream)
    if subject not in types:
        raise InputError(
            f"workload.subjects.{stream}: there is no subject {subject!r}; {choices(subject, types)}"
        )
    return types[subject]


def _location_key(type: EventType) -> str | None:
    """The parameter that gives a reading its x and y."""
    return next((key for key, kind in sorted(type.parameters.items()) if kind == "location"), None)


def check_feeding(steam: Steam, workload: FromProximity, trees: Trees) -> None:
    for stream in streams(*trees):
        type = _type_of(stream, steam, workload)
        try:
            ContentFilter.parse(workload.filters.get(stream, "")).check(type)
        except InputError as error:
            raise InputError(f"workload.filters.{stream}: {error}") from None
    for need in needs(*trees):
        type = _type_of(need.stream, steam, workload)
        kinds = dict.fromkeys(LOCATION if _location_key(type) else (), "number")
        kinds |= {key: kind for key, kind in type.parameters.items() if kind != "location"}
        if need.key not in kinds:
            raise InputError(
                f"query: {type.subject} has no attribute {need.key!r}; {choices(need.key, kinds)}"
            )
        if need.numeric and kinds[need.key] == "text":
            raise InputError(f"query: {type.subject}'s {need.key} holds text, where the query needs numbers")


class Feeding:
    def __init__(
        self, config: Config, steam: Steam, workload: FromProximity, trees: Trees, world: World
    ) -> None:
        self._workload, self._world = workload, world
        self._streams, sources = streams(*trees), world.roles.sources
        types = {stream: _type_of(stream, steam, workload) for stream in self._streams}
        span = world.phases.subscription_ns, NEVER
        gateways = [
            Subscribing(*span, sources[stream], type, workload.filters.get(stream, ""), stream)
            for stream, type in types.items()
        ]
        self.cast = Cast(config, steam, world, gateways)
        self._possible = self._possible_readings(types)
        self.ids = len(self._possible)
        self.due = self._due_readings()
        self._arrived: dict[int, Reading] = {}

    def _possible_readings(self, types: dict[str, EventType]) -> dict[tuple[str, int], Reading]:
        """By stream and event. Any event of its subject could come to a stream, due or not."""
        events = self.cast.script.events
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
        subscriptions, readings = self.cast.script.subscriptions, []
        events, owners = np.divmod(self.cast.due, len(subscriptions))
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

    def start(self, overlay: Overlay, recorder: Recorder) -> None:
        self._medium, self._recorder, phases = overlay.medium, recorder, self._world.phases
        self._gateways = {
            stream: Gateway(
                overlay.medium, overlay.source(stream), nanoseconds(self._workload.wait_s), self._note
            )
            for stream in self._streams
        }
        for gateway in self._gateways.values():
            gateway.open(phases.readings_ns, phases.drain_ns)
        self.cast.start(overlay, recorder, lambda stream: partial(self._take, stream))

    def _note(self, reading: Reading) -> None:
        self._arrived[reading.id] = reading

    def _take(self, stream: str, event: Publication) -> None:
        reading = self._possible[stream, event.id]
        if not self._gateways[stream].take(reading):
            self._note(reading._replace(sequence=-1))
            self._discard(reading, self._medium.now, DiscardCause.LATE)

    def _discard(self, reading: Reading, time_ns: int, cause: DiscardCause) -> None:
        node = self._world.roles.sources[reading.stream]
        self._recorder.record(Discard(time_ns, node, None, None, reading.id, cause))

    def close(self) -> list[Reading]:
        """The readings that were due or came. One that its source never numbered has the sequence -1."""
        missed = [reading._replace(sequence=-1) for reading in self.due if reading.id not in self._arrived]
        for reading in missed:
            self._discard(reading, reading.time_ns, DiscardCause.UNDELIVERED)
        return sorted([*missed, *self._arrived.values()])
