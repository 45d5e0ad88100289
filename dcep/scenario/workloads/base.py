"""What every workload provides."""

import math
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import count
from numbers import Integral, Real
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from dcep.core.parts import Component, fault, source_behind
from dcep.core.randomness import stream_seed
from dcep.core.readings import ATTRIBUTE, LOCATION, PRODUCER, Demand, Reading, Value
from dcep.core.settings import Integer, Number, Text
from dcep.core.units import nanoseconds
from dcep.errors import InputError
from dcep.scenario.producers import Producer, Producers, Series

MAX_READINGS = 2_000_000

Sample = tuple[int, str, Mapping[str, Value]]  # nanoseconds into the workload, stream, attributes

Bytes = Annotated[Integer, Field(ge=0)]


def check_readings(count: int) -> None:
    if count > MAX_READINGS:
        raise InputError(f"workload: a run may have at most {MAX_READINGS:,} readings")


def numbered_readings(samples: Iterable[Sample], start_ns: int = 0) -> list[Reading]:
    """In order of time, then of stream."""
    sequences = defaultdict[str, Iterator[int]](count)
    return [
        Reading(id, start_ns + offset_ns, stream, next(sequences[stream]), attributes)
        for id, (offset_ns, stream, attributes) in enumerate(sorted(samples, key=lambda sample: sample[:2]))
    ]


def series_of(stream: str, producer: Producer, samples: Sequence[Sample]) -> Series:
    keys = dict.fromkeys(key for _, _, attributes in samples for key in attributes)
    columns = {key: np.array([each.get(key, math.nan) for _, _, each in samples], object) for key in keys}
    return Series(stream, producer, np.array([sample[0] for sample in samples], np.int64), columns)


class Workload(Component, group="workload"):
    # that a reading adds to middleware.event_bytes; or by stream, as {A:1000}
    payload_bytes: Bytes | dict[Text, Bytes] = 0
    # of the disc around its source that a reading is about, for <>
    radius_m: Annotated[Number, Field(ge=0, le=1e9)] = 20

    FRAGMENT = "_readings"

    follows_query: ClassVar[bool] = False  # whether a query's filters and operators shape its readings
    follows_motion: ClassVar[bool] = False  # whether they tell how their producer moves, even a single source

    @abstractmethod
    def length_s(self, demand: Demand) -> float:
        """How long the sources read for."""

    @abstractmethod
    def size(self, demand: Demand) -> int:
        """About how many readings there are."""

    @abstractmethod
    def samples(self, demand: Demand, seed: int) -> Iterable[Sample]:
        """Those of `demand.streams`, in any order."""

    def readings_hz(self, stream: str) -> float:
        """What a deployment would declare of a source or of each producer, before any reading."""
        return 1.0

    def attribute_names(self) -> Collection[str]:
        """The attributes of its readings. A run adds their location, if that is not among them."""
        return [ATTRIBUTE]

    def named_streams(self) -> dict[str, Collection[str]]:
        """Those that its settings name, by key."""
        return {"payload_bytes": self.payload_bytes if isinstance(self.payload_bytes, dict) else ()}

    def check(self, demand: Demand) -> None:
        """Raises InputError if it cannot give the queries what they read."""
        keys = self.attribute_names()
        if source_behind(self):
            self._check_declared(demand)
        for need in demand.needs:
            if need.key not in (*keys, *LOCATION, PRODUCER):
                raise InputError(
                    f"query: readings have no attribute {need.key!r}, only {', '.join(keys)}; add it as in "
                    f"workload=poisson 'workload.attributes={{{need.key}:{{among:[1,2,3]}}}}'"
                )

    def _check_declared(self, demand: Demand) -> None:
        """A plug-in's, on which the run's phases and the policies' costs rest."""
        rates = (("readings_hz", self.readings_hz(stream)) for stream in demand.streams)
        for method, found in ("length_s", self.length_s(demand)), ("size", self.size(demand)), *rates:
            if not (isinstance(found, Real) and 0 <= found < math.inf):
                raise fault(self, method, f"expected 0 or more from {method}, found {found!r:.60}")

    def check_producers(self, stream: str, labels: Sequence[str]) -> None:
        """Raises InputError if it cannot have those nodes take the stream's readings."""
        if PRODUCER in self.attribute_names():
            raise InputError(
                f"workload: {stream} has many producers, so `producer` is their label; rename yours"
            )

    def size_with(self, demand: Demand, present: Mapping[str, float]) -> int:
        """Its size if some streams have many producers, of which so many are `present` on average."""
        sources = sum(present.get(stream, 1) for stream in demand.streams)
        return math.ceil(self.size(demand) * (sources / len(demand.streams)))

    def check_payloads(self, demand: Demand, room_bytes: int) -> None:
        if max(self.payloads(demand.streams).values(), default=0) > room_bytes:
            raise InputError(
                f"workload.payload_bytes: at most {room_bytes} fit into one frame beside an event"
            )

    def warnings(self, demand: Demand) -> list[str]:
        return []

    def payloads(self, names: Iterable[str]) -> dict[str, int]:
        """Of those streams that have one."""
        given = self.payload_bytes
        sizes = {stream: given.get(stream, 0) if isinstance(given, dict) else given for stream in names}
        return {stream: size for stream, size in sizes.items() if size}

    def readings(self, demand: Demand, seed: int, start_ns: int) -> list[Reading]:
        return numbered_readings(self.checked_samples(demand, seed), start_ns)

    def samples_of(self, streams: Collection[str], demand: Demand, seed: int) -> Iterable[Sample]:
        """Of those streams that have one source."""
        return (sample for sample in self.checked_samples(demand, seed) if sample[1] in streams)

    def series_by_producer(self, demand: Demand, seed: int, producers: Producers) -> Iterator[Series]:
        """Of those that have many. Each producer reads as a source would, by a seed of its own."""
        for stream, own in producers.items():
            for producer in (each for each in own if each.spans):
                samples = self.samples_of([stream], demand, stream_seed(seed, "producer", producer.label))
                yield series_of(stream, producer, list(samples))

    def checked_samples(self, demand: Demand, seed: int) -> Iterable[Sample]:
        samples = self.samples(demand, seed)
        return self._checked(samples, demand) if source_behind(self) else samples

    def _checked(self, samples: Iterable[Any], demand: Demand) -> Iterator[Sample]:
        """Copies of a plug-in's, in plain types. Streams that no query reads are left out."""
        end_ns, read = nanoseconds(self.length_s(demand)), set(demand.streams)
        for number, sample in enumerate(samples, start=1):
            check_readings(number)
            match sample:
                case (Integral() as time_ns, str(stream), Mapping() as attributes):
                    values = {key: _value(each) for key, each in attributes.items()}
                case _:
                    expected = "(time_ns, stream, attributes), as an integer, text and a dict"
                    raise fault(self, "samples", f"gave {sample!r:.80}; expected {expected}")
            if not 0 <= int(time_ns) <= end_ns:
                raise fault(self, "samples", f"gave a reading at {time_ns} ns, and lasts from 0 to {end_ns}")
            if None in values.values() or not values.keys() <= set(self.attribute_names()):
                expected = f"finite numbers or text, under its attribute_names: {[*self.attribute_names()]}"
                raise fault(self, "samples", f"gave the attributes {attributes!r:.80}; expected {expected}")
            if stream in read:
                yield int(time_ns), stream, values


def _value(given: object) -> Any:
    """None if it is none."""
    if isinstance(given, str) or (isinstance(given, int) and abs(given) > 2**53):  # such as a tag's id
        return given
    return float(given) if isinstance(given, Real) and math.isfinite(given) else None
