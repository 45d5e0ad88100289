"""Replays the readings of a sensor file."""

import math
from collections.abc import Collection, Iterator
from string import ascii_uppercase
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dcep.core.readings import ATTRIBUTE, LOCATION, Demand, value_of
from dcep.core.settings import Text, choices
from dcep.core.units import nanoseconds
from dcep.errors import InputError
from dcep.scenario.workloads.base import Sample, Workload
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

    def _columns(self, demand: Demand) -> dict[str, NDArray[Any]]:
        """The attributes that the queries test, and `value`."""
        columns, wanted = self._all_columns(), demand.needs
        for key, numeric in ((need.key, need.numeric) for need in wanted):
            if key == ATTRIBUTE and columns and key not in columns:
                raise InputError(
                    f"workload.value: say which column is the query's `value`: {', '.join(columns)}"
                )
            if key not in (*columns, *LOCATION):
                raise InputError(f"query: {self.trace} has no attribute {key!r}; {choices(key, columns)}")
            if key in columns and (numeric or key in LOCATION) and columns[key].dtype == object:
                raise InputError(
                    f"query: in {self.trace}, {key!r} holds text; compare it by == or != with quoted text"
                )
        keys = {ATTRIBUTE, *(need.key for need in wanted)}
        return {key: column for key, column in columns.items() if key in keys}

    def attribute_names(self) -> Collection[str]:
        return self._all_columns()

    def _rows(self, stream: str) -> NDArray[np.int64]:
        table, (start_s, end_s) = self._table(), self._span()
        return np.flatnonzero(
            (table.sensor == self._sensor(stream)) & (start_s <= table.time_s) & (table.time_s <= end_s)
        )

    def check(self, demand: Demand) -> None:
        self._columns(demand)

    def warnings(self, demand: Demand) -> list[str]:
        silent = [
            f"{self.trace}: stream {s} has no readings in the window"
            for s in demand.streams
            if not len(self._rows(s))
        ]
        return self.reader_warnings() + silent

    def length_s(self, demand: Demand) -> float:
        start_s, end_s = self._span()
        return (end_s - start_s) / self.speed_factor

    def size(self, demand: Demand) -> int:
        return sum(len(self._rows(stream)) for stream in demand.streams)

    def samples(self, demand: Demand, seed: int) -> Iterator[Sample]:
        columns, start_s, last_ns = self._columns(demand), self._span()[0], nanoseconds(self.length_s(demand))
        for stream in demand.streams:
            rows = self._rows(stream)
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
