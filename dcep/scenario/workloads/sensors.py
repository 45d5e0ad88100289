"""The random workloads, whose values are drawn whatever the queries' filters."""

import math
from abc import abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from dcep.core.movement import Floats
from dcep.core.parts import source_behind
from dcep.core.randomness import Stream
from dcep.core.readings import ATTRIBUTE, LOCATION, Demand, Value, value_of
from dcep.core.settings import Number, Period, Settings, Text
from dcep.core.units import SECOND, nanoseconds
from dcep.errors import InputError
from dcep.scenario.producers import Producers, Series, Span
from dcep.scenario.workloads.base import MAX_READINGS, Sample, Workload


class Distribution(Settings):
    """Uniform: from `low` to `high`, or `among` some numbers or words."""

    low: Number | None = None  # of a uniform value
    high: Number | None = None  # of a uniform value
    among: Annotated[list[Text | Number], Field(min_length=1)] | None = None  # or the values to draw from

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if [self.low, self.high].count(None) != (2 if self.among else 0):
            raise ValueError("expected {low:0,high:100} or {among:[1,2,3]}")
        if self.low is not None and self.high is not None and self.low > self.high:
            raise ValueError("low exceeds high")
        return self

    def at(self, quantile: float) -> Value:
        if self.among:
            return value_of(str(self.among[min(int(quantile * len(self.among)), len(self.among) - 1)]))
        assert self.low is not None and self.high is not None
        return self.low + (self.high - self.low) * quantile

    def column(self, quantiles: Floats) -> NDArray[Any]:
        return np.fromiter(map(self.at, quantiles.tolist()), object if self.among else float)


class Sensors(Workload):
    duration_s: Period = 600  # for which the sources read
    period_s: Period = 1.0  # between a source's readings, on average
    period_s_by_stream: dict[Text, Period] = {}  # in its place, as {A:0.1}
    low: Number = 0  # of the attribute `value`, which is uniform
    high: Number = 100  # of the attribute `value`
    # a source's values cover their range evenly, in random order; false draws each anew
    stratified: bool = True
    # further ones, as {id:{among:[1,2,3]},humidity:{low:20,high:80}}
    attributes: dict[str, Distribution] = {}

    FRAGMENT = "_sensors"

    @abstractmethod
    def times_ns(self, period_s: float, random: Stream) -> Iterable[int]:
        """Of one source's readings, before `duration_s`. On average they are `period_s` apart."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low > self.high:
            raise ValueError("low exceeds high")
        return self

    def readings_hz(self, stream: str) -> float:
        return 1 / self._period_s(stream)

    def attribute_names(self) -> Collection[str]:
        return self._distributions()

    def named_streams(self) -> dict[str, Collection[str]]:
        return super().named_streams() | {"period_s_by_stream": self.period_s_by_stream}

    def check(self, demand: Demand) -> None:
        super().check(demand)
        numeric = {*LOCATION, *(need.key for need in demand.needs if need.numeric)}
        for key, distribution in self.attributes.items():
            if key in numeric and any(
                isinstance(value_of(str(each)), str) for each in distribution.among or ()
            ):
                raise InputError(f"workload.attributes.{key}: holds text, where the query needs numbers")

    def length_s(self, demand: Demand) -> float:
        return self.duration_s

    def size(self, demand: Demand) -> int:
        return sum(math.ceil(self.duration_s / self._period_s(stream)) for stream in demand.streams)

    def size_with(self, demand: Demand, present: Mapping[str, float]) -> int:
        more_hz = sum((producers - 1) / self._period_s(stream) for stream, producers in present.items())
        return self.size(demand) + round(more_hz * self.duration_s)

    def samples(self, demand: Demand, seed: int) -> Iterator[Sample]:
        for stream in demand.streams:
            times_ns = self.times_ns(self._period_s(stream), Stream(seed, "times", stream))
            times_ns = list(islice(times_ns, MAX_READINGS + 1))  # a plug-in's may never end
            columns = self._columns(len(times_ns), seed, stream)
            for time_ns, *values in zip(times_ns, *(each.tolist() for each in columns.values()), strict=True):
                yield time_ns, stream, dict(zip(columns, values, strict=True))

    def _columns(self, count: int, seed: int, source: str) -> dict[str, NDArray[Any]]:
        return {
            key: distribution.column(self._quantiles(count, Stream(seed, f"attribute {key}", source)))
            for key, distribution in self._distributions().items()
        }

    def _period_s(self, stream: str) -> float:
        return self.period_s_by_stream.get(stream, self.period_s)

    def _distributions(self) -> dict[str, Distribution]:
        return {ATTRIBUTE: Distribution(low=self.low, high=self.high)} | self.attributes

    def _quantiles(self, count: int, random: Stream) -> Floats:
        """Stratified, there is one in each of `count` equal parts of the range, in random order."""
        draws = random.uniforms(count)
        if not self.stratified:
            return draws
        parts = np.argsort(random.uniforms(count), kind="stable")
        return (parts + draws[parts]) / count


class Stationary(Sensors):
    """Its readings are alike at all times, so none need be drawn for a producer that is away."""

    @abstractmethod
    def _times_in(self, span: Span, period_s: float, random: Stream) -> Iterable[int]: ...

    def times_ns(self, period_s: float, random: Stream) -> Iterable[int]:
        return self._times_in((0, nanoseconds(self.duration_s)), period_s, random)

    def series_by_producer(self, demand: Demand, seed: int, producers: Producers) -> Iterator[Series]:
        """A producer's values are stratified over the readings that it does take."""
        if source_behind(self):
            yield from super().series_by_producer(demand, seed, producers)
            return
        for stream, own in producers.items():
            for producer in own:
                source = f"{stream}/{producer.label}"
                period_s, random = self._period_s(stream), Stream(seed, "times", source)
                spans = producer.spans_before(nanoseconds(self.duration_s))
                times = (time for span in spans for time in self._times_in(span, period_s, random))
                times_ns = np.fromiter(times, np.int64)
                yield Series(stream, producer, times_ns, self._columns(len(times_ns), seed, source))


def periodic_times_ns(span: Span, period_s: float, random: Stream | None) -> range:
    """From a random point of the period, or else at its multiples."""
    (start_ns, end_ns), period_ns = span, nanoseconds(period_s)
    return range(start_ns + (random.below(period_ns) if random else -start_ns % period_ns), end_ns, period_ns)


def poisson_times_ns(span: Span, gap_s: float, random: Stream) -> Iterator[int]:
    time_ns, end_ns = span
    while (time_ns := time_ns + nanoseconds(random.exponential(gap_s))) < end_ns:
        yield time_ns


class Periodic(Stationary, kind="periodic"):
    """Every source reads once a period."""

    staggered: bool = True  # each source starts at a random point of the period; false has all read at once

    def _times_in(self, span: Span, period_s: float, random: Stream) -> Iterable[int]:
        return periodic_times_ns(span, period_s, random if self.staggered else None)


class Poisson(Stationary, kind="poisson"):
    """Every source reads as a Poisson process."""

    def _times_in(self, span: Span, period_s: float, random: Stream) -> Iterable[int]:
        return poisson_times_ns(span, period_s, random)


class Bursty(Stationary, kind="bursty"):
    """Every source switches between Poisson bursts and pauses, both of exponential length."""

    burst_s: Period = 2  # the mean length of a burst
    pause_s: Period = 18  # the mean length of a pause

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        if self.duration_s / (self.burst_s + self.pause_s) > MAX_READINGS:
            raise ValueError(f"a source may have at most {MAX_READINGS:,} bursts")
        return self

    def _times_in(self, span: Span, period_s: float, random: Stream) -> Iterator[int]:
        share = self.burst_s / (self.burst_s + self.pause_s)
        start_s = 0.0 if random.uniform() < share else random.exponential(self.pause_s)  # as in the long run
        start_s += span[0] / SECOND
        while nanoseconds(start_s) < span[1]:
            end_s = start_s + random.exponential(self.burst_s)
            burst = nanoseconds(start_s), min(nanoseconds(end_s), span[1])
            yield from poisson_times_ns(burst, period_s * share, random)
            start_s = end_s + random.exponential(self.pause_s)
