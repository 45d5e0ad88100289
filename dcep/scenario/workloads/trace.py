"""Replays the readings of a sensor file."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from string import ascii_uppercase
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dcep.core.readings import ATTRIBUTE, LOCATION, PRODUCER, Demand, Value, X, Y, value_of, values_of
from dcep.core.settings import Text, choices
from dcep.core.units import nanoseconds
from dcep.errors import InputError
from dcep.scenario.producers import Producers, Series
from dcep.scenario.workloads.base import Sample, Workload, series_of
from dcep.traces.base import Measurements, offsets_s
from dcep.traces.replay import Replay


class SensorTrace(Workload, Replay, kind="trace"):
    # sensors' labels by stream, as {A:1,B:3}; null matches them by name, or else in order
    streams: dict[str, Text] | None = None
    value: Text | None = None  # the column that queries call `value`; the others keep their names

    def _table(self) -> Measurements:
        content = self.recording().content
        if not isinstance(content, Measurements):
            raise InputError(
                f"workload.trace: {self.trace} holds no sensor readings; is it a scenario.trace? "
                "If its x and y are readings, give workload.format=sensor"
                + "".join(f"\n{rival}" for rival in self.rivals())
            )
        return content

    def _span(self) -> tuple[float, float]:
        return self.span_s("workload", self.recording().end_s)

    def _sensor(self, stream: str) -> int:
        """As configured; else by name, if the sensors are named like streams; else A is the first."""
        labels = self._table().labels
        mapping = self.streams
        if mapping is None:
            by_name = stream in labels or not set(labels).isdisjoint(ascii_uppercase)
            mapping = dict(zip(labels if by_name else ascii_uppercase, labels, strict=False))
        if mapping.get(stream) not in labels:
            known = f"the {len(labels)} sensors of {self.trace} run from {labels[0]} to {labels[-1]}"
            raise InputError(f"workload.streams: no sensor for stream {stream!r}; {known}")
        return labels.index(mapping[stream])

    def _all_columns(self) -> dict[str, NDArray[Any]]:
        """With `value`, if it is clear which that is."""
        table = self._table()
        columns: dict[str, NDArray[Any]] = {**table.attributes, **table.texts}
        if self.value is not None:
            if self.value not in columns:
                raise InputError(f"workload.value: no column {self.value!r}; {choices(self.value, columns)}")
            columns[ATTRIBUTE] = columns[self.value]
        elif len(table.attributes) == 1:
            columns.setdefault(ATTRIBUTE, next(iter(table.attributes.values())))
        return columns

    def _columns(self, demand: Demand, *others: str) -> dict[str, NDArray[Any]]:
        """The attributes that the queries test, `value`, and those of the `others` that it has."""
        columns, wanted = self._all_columns(), demand.needs
        for key, numeric in ((need.key, need.numeric) for need in wanted):
            if key == ATTRIBUTE and columns and key not in columns:
                raise InputError(
                    f"workload.value: say which column is the query's `value`: {', '.join(columns)}"
                )
            if key not in (*columns, *LOCATION, PRODUCER):
                raise InputError(f"query: {self.trace} has no attribute {key!r}; {choices(key, columns)}")
            if key in columns and (numeric or key in LOCATION) and columns[key].dtype == object:
                raise InputError(
                    f"query: in {self.trace}, {key!r} holds text; compare it by == or != with quoted text"
                )
        keys = {ATTRIBUTE, *others, *(need.key for need in wanted)}
        return {key: column for key, column in columns.items() if key in keys}

    def attribute_names(self) -> Collection[str]:
        return self._all_columns()

    def _rows(self, stream: str) -> NDArray[np.int64]:
        return np.flatnonzero((self._table().sensor == self._sensor(stream)) & self._played())

    def _played(self) -> NDArray[np.bool_]:
        time_s, (start_s, end_s) = self._table().time_s, self._span()
        return (start_s <= time_s) & (time_s <= end_s)

    def _rows_by_producer(self, stream: str, labels: Sequence[str]) -> list[list[int]]:
        """The stream's rows go by their column `producer`. Without one, each sensor is a producer."""
        table, found = self._table(), dict[Value, list[int]]()
        if (column := self._all_columns().get(PRODUCER)) is not None:
            rows = self._rows(stream)
            cells = column[rows].tolist()
        else:
            rows = np.flatnonzero(self._played())
            cells = np.array(table.labels, object)[table.sensor[rows]].tolist()
        distinct = dict.fromkeys(cells)
        names = dict(zip(labels, values_of(labels), strict=True))
        named = {
            each: names.get(each, value_of(each)) if isinstance(each, str) else each for each in distinct
        }
        for row, cell in zip(rows.tolist(), cells, strict=True):
            found.setdefault(named[cell], []).append(row)
        return [found.get(name, []) for name in names.values()]

    def check_producers(self, stream: str, labels: Sequence[str]) -> None:
        if not any(self._rows_by_producer(stream, labels)):
            raise InputError(
                f"workload.trace: {stream} has many producers, and {self.trace} has readings of none; "
                f"name its sensors, or fill a column `producer`, with labels such as {labels[0]}"
            )

    def check(self, demand: Demand) -> None:
        self._columns(demand)

    def warnings(self, demand: Demand) -> list[str]:
        return self.reader_warnings()

    def silences(self, stream: str, labels: Sequence[str] | None) -> Iterator[str]:
        """Warnings about a stream with one source, or with producers of those labels."""
        if labels is None:
            if not len(self._rows(stream)):
                yield f"{self.trace}: stream {stream} has no readings in the window"
        elif silent := self._rows_by_producer(stream, labels).count([]):
            yield f"{self.trace}: {silent:,} of the producers of {stream} have no readings in the window"

    def length_s(self, demand: Demand) -> float:
        start_s, end_s = self._span()
        return (end_s - start_s) / self.speed_factor

    def size(self, demand: Demand) -> int:
        return sum(len(self._rows(stream)) for stream in demand.streams)

    def size_with(self, demand: Demand, present: Mapping[str, float]) -> int:
        """Of the rows of many producers, those that are taken are counted when they are."""
        return sum(len(self._rows(stream)) for stream in demand.streams if stream not in present)

    def samples(self, demand: Demand, seed: int) -> Iterator[Sample]:
        return self.samples_of(demand.streams, demand, seed)

    def samples_of(self, streams: Collection[str], demand: Demand, seed: int) -> Iterator[Sample]:
        columns = self._columns(demand)
        for stream in streams:
            yield from self._replayed(demand, stream, self._rows(stream), columns)

    def series_by_producer(self, demand: Demand, seed: int, producers: Producers) -> Iterator[Series]:
        columns = self._columns(demand, X, Y)
        for stream, own in producers.items():
            rows = self._rows_by_producer(stream, [producer.label for producer in own])
            for producer, taken in zip(own, rows, strict=True):
                samples = self._replayed(demand, stream, np.array(taken, np.int64), columns)
                yield series_of(stream, producer, list(samples))

    def _replayed(
        self, demand: Demand, stream: str, rows: NDArray[np.int64], columns: dict[str, NDArray[Any]]
    ) -> Iterator[Sample]:
        start_s, last_ns = self._span()[0], nanoseconds(self.length_s(demand))
        offsets = offsets_s(self._table().time_s[rows], start_s) / self.speed_factor
        for offset_s, *values in zip(
            offsets.tolist(), *(column[rows].tolist() for column in columns.values()), strict=True
        ):
            known = {
                name: value_of(value) if isinstance(value, str) else value
                for name, value in zip(columns, values, strict=True)
                if isinstance(value, str) or not (value is None or math.isnan(value))
            }
            yield min(nanoseconds(offset_s), last_ns), stream, known
