"""The readings of one query, from a file of any format."""

import math
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from dcep.core.readings import ATTRIBUTE, RADIUS, Demand, Reading, value_of
from dcep.core.settings import choices
from dcep.core.units import SECOND
from dcep.errors import InputError
from dcep.traces.base import Measurements, ReadOptions, offsets_s
from dcep.traces.query_readings import MAX_SPAN_S, QueryReadings
from dcep.traces.reading import detect, formats, read_trace, rivals


class RecordedReadings:
    """A sensor's label is its stream, and a reading's id is its place in the order of time, from 0."""

    def __init__(self, path: Path, options: ReadOptions, demand: Demand) -> None:
        recording = read_trace(path, options)
        if not isinstance(table := recording.content, Measurements):
            raise InputError(f"{path}: as format={recording.format}, it holds no sensor readings")
        if recording.end_s - recording.start_s > MAX_SPAN_S:
            raise InputError(f"{path}: the times span more than 126 years")
        columns = {**table.attributes, **table.texts}
        if len(table.attributes) == 1:
            columns.setdefault(ATTRIBUTE, *table.attributes.values())
        for need in demand.needs:
            if need.key not in columns and not (need.located and need.key == RADIUS):
                raise InputError(f"{path}: has no attribute {need.key!r}; {choices(need.key, columns)}")
            if need.key in table.texts and (need.numeric or need.located):
                raise InputError(f"{path}: {need.key!r} holds text; compare it by == or != with quoted text")
        self._table, self._start_s = table, math.floor(recording.start_s)
        self.start_ns = self._start_s * SECOND
        self._columns = {need.key: columns[need.key] for need in demand.needs if need.key in columns}
        self._rows = np.flatnonzero(np.isin(table.labels, demand.streams)[table.sensor])
        self.size = len(self._rows)
        lacking = (stream for stream in demand.streams if stream not in table.labels)
        notes = (
            f"no sensor is called {stream!r}; {choices(stream, table.labels[:10])}" for stream in lacking
        )
        self.warnings = [f"{path}: {warning}" for warning in (*recording.warnings, *notes)]

    def __iter__(self) -> Iterator[Reading]:
        table, rows, counts = self._table, self._rows, Counter[str]()
        time_ns = (offsets_s(table.time_s[rows], self._start_s) * SECOND).round().astype(np.int64)
        columns = rows, time_ns, table.sensor[rows], *(each[rows] for each in self._columns.values())
        for row, at_ns, sensor, *cells in zip(*(each.tolist() for each in columns), strict=True):
            stream = table.labels[sensor]
            known = {
                key: value_of(cell) if isinstance(cell, str) else cell
                for key, cell in zip(self._columns, cells, strict=True)
                if isinstance(cell, str) or not (cell is None or math.isnan(cell))
            }
            yield Reading(row, at_ns, stream, counts[stream], known)
            counts[stream] += 1


def readings_in(path: Path, options: ReadOptions, demand: Demand) -> QueryReadings | RecordedReadings:
    """A table is looked into only as far as the query needs, which may make sense of any table."""
    if options.format not in (None, "sensor"):
        return RecordedReadings(path, options, demand)
    try:
        readings = QueryReadings(path, options, demand)
    except InputError as error:
        if not (notes := rivals(path, options, "a table")):
            raise
        if detect(path, None, options).kind in formats():
            raise InputError("\n".join([str(error), *notes])) from None
        return RecordedReadings(path, options, demand)
    readings.warnings += [f"{path}: {note}" for note in rivals(path, options, "a table")]
    return readings
