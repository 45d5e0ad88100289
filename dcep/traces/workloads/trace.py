"""Replays the readings of a sensor file."""

import math
from collections.abc import Iterator
from string import ascii_uppercase

import numpy as np
from numpy.typing import NDArray

from dcep.cep.splitting import Tree, attributes_of, streams
from dcep.errors import InputError
from dcep.settings import Text, choices
from dcep.traces.measurements import Measurements
from dcep.traces.replay import Replay
from dcep.traces.workloads.base import ATTRIBUTE, Sample, Workload
from dcep.units import nanoseconds


class SensorTrace(Workload, Replay):
    streams: dict[str, Text] | None
    value: Text | None

    def _table(self) -> Measurements:
        content = self.recording().content
        if not isinstance(content, Measurements):
            raise InputError(
                f"workload.trace: {self.trace} holds no sensor readings; is it a scenario.trace?"
            )
        return content

    def _span(self) -> tuple[float, float]:
        last_s = self.recording().end_s
        return self.begins_s("workload", last_s), last_s if self.end_s is None else min(last_s, self.end_s)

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

    def _columns(self, tree: Tree) -> dict[str, NDArray[np.float64]]:
        """The attributes that the query tests, and `value` if it is clear which that is."""
        columns = dict(self._table().attributes)
        if self.value is not None:
            if self.value not in columns:
                raise InputError(f"workload.value: no column {self.value!r}; {choices(self.value, columns)}")
            columns[ATTRIBUTE] = columns[self.value]
        elif len(columns) == 1:
            columns[ATTRIBUTE] = next(iter(columns.values()))
        for name in attributes_of(tree):
            if name == ATTRIBUTE and name not in columns:
                raise InputError(
                    f"workload.value: say which column is the query's `value`: {', '.join(columns)}"
                )
            if name not in columns:
                raise InputError(f"query: {self.trace} has no attribute {name!r}; {choices(name, columns)}")
        return {name: column for name, column in columns.items() if name in (ATTRIBUTE, *attributes_of(tree))}

    def _rows(self, stream: str) -> NDArray[np.int64]:
        table, (start_s, end_s) = self._table(), self._span()
        return np.flatnonzero(
            (table.sensor == self._sensor(stream)) & (start_s <= table.time_s) & (table.time_s <= end_s)
        )

    def check(self, tree: Tree) -> None:
        self._columns(tree)

    def warnings(self, tree: Tree) -> list[str]:
        silent = [
            f"{self.trace}: stream {s} has no readings in the window"
            for s in streams(tree)
            if not len(self._rows(s))
        ]
        return self.reader_warnings() + silent

    def length_s(self, tree: Tree) -> float:
        start_s, end_s = self._span()
        return (end_s - start_s) / self.speed_factor

    def size(self, tree: Tree) -> int:
        return sum(len(self._rows(stream)) for stream in streams(tree))

    def samples(self, tree: Tree, seed: int) -> Iterator[Sample]:
        columns, start_s, last_ns = self._columns(tree), self._span()[0], nanoseconds(self.length_s(tree))
        # Unix seconds in a float are off by up to a quarter microsecond, which a window's edge would see.
        digits = 6 if abs(start_s) > 1e6 else 9
        for stream in streams(tree):
            rows = self._rows(stream)
            offsets = (self._table().time_s[rows] - start_s).round(digits) / self.speed_factor
            for offset_s, *values in zip(
                offsets.tolist(), *(column[rows].tolist() for column in columns.values()), strict=True
            ):
                known = {
                    name: value for name, value in zip(columns, values, strict=True) if not math.isnan(value)
                }
                yield min(nanoseconds(offset_s), last_ns), stream, known
