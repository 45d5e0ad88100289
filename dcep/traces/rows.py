"""From what a plug-in reads to what a built-in reader would give. Nothing of it is taken on trust."""

import re
from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, datetime
from numbers import Integral
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dcep.core.parts import fault, guarded
from dcep.core.units import MAX_NODES
from dcep.errors import InputError
from dcep.traces.base import (
    MAX_MAGNITUDE,
    Measurements,
    Recording,
    Row,
    Samples,
    TraceFile,
    TraceFormat,
    counted,
    file_time,
    natural_order,
)
from dcep.traces.contacts import Contacts
from dcep.traces.coordinates import is_geographic

MAX_ROWS = 50_000_000
MAX_ATTRIBUTES = 1000

_FIELDS = {
    "positions": ("node", "time_s", "x", "y"),
    "contacts": ("a", "b", "start_s", "end_s"),
    "readings": ("sensor", "time_s", "value"),
}
_DEGREES = {"x, a longitude,": 360, "y, a latitude,": 90}  # the bounds, by what an error calls them
_METRES = {"x": MAX_MAGNITUDE, "y": MAX_MAGNITUDE}


class _Wrong(Exception):
    """An answer, whose place is still to be added."""


def checked_content(format: TraceFormat, file: TraceFile) -> Samples | Recording:
    rows = _Rows(format, file)
    try:
        with guarded(format, _Wrong):
            return rows.content()
    except _Wrong as wrong:
        where = f" in row {rows.number:,}" if rows.number and not (rows.lazy and file.line) else ""
        error = fault(format, "read", f"{wrong}{where}")
    except InputError as raised:
        if str(raised).startswith(f"{file.path}:"):
            raise
        error = raised
    line = f":{file.line}" if file.line and rows.lazy else ""
    raise type(error)(f"{file.path}{line}: {error}") from None


class _Rows:
    def __init__(self, format: TraceFormat, file: TraceFile) -> None:
        self._format, self._file = format, file
        self._nodes: dict[str, int] = {}  # by label, as they appear
        self.number = 0  # of the row in hand, from 1
        self.lazy = True  # whether the reader is still at the line of that row

    def content(self) -> Samples | Recording:
        holds, coordinates = self._format.holds, self._format.coordinates
        if holds not in _FIELDS:
            raise _Wrong(f"expected holds to be {' or '.join(_FIELDS)}, found {holds!r:.60}")
        if coordinates not in (None, "metres", "degrees"):
            raise _Wrong(f"expected coordinates to be metres or degrees, found {coordinates!r:.60}")
        given: Any = self._format.read(self._file)
        self.lazy = isinstance(given, Iterator)
        if isinstance(given, Samples) and holds == "positions":
            return self._placed(_checked_samples(given))
        if isinstance(given, str | bytes | Mapping | Samples) or not isinstance(given, Iterable):
            raise _Wrong(f"expected rows of {holds}, found {given!r:.60}")
        gather: Callable[[Iterator[Row]], Samples | Recording] = getattr(self, f"_{holds}")
        return gather(self._each(given.iter_rows() if isinstance(given, pl.DataFrame) else given))

    def _each(self, rows: Iterable[Any]) -> Iterator[Row]:
        fields = _FIELDS[self._format.holds]
        for self.number, row in enumerate(rows, start=1):
            if not isinstance(row, tuple | list | np.ndarray) or len(row) != len(fields):
                raise _Wrong(f"expected ({', '.join(fields)}), found {row!r:.60}")
            if self.number > MAX_ROWS:
                raise _Wrong(f"more than the limit of {MAX_ROWS:,} rows")
            yield row  # type: ignore[misc]
        empty, self.number, self.lazy = not self.number, 0, False
        if empty:
            raise _Wrong(f"it found no {self._format.holds}")

    def _node(self, value: Any) -> int:
        if type(value) is str and (known := self._nodes.get(value)) is not None:
            return known
        node = self._nodes.setdefault(_label(value), len(self._nodes))
        if node >= MAX_NODES:
            raise _Wrong(f"more than the limit of {MAX_NODES:,} nodes")
        return node

    def _in_natural_order(self, *columns: Any) -> tuple[list[str], list[NDArray[np.int64]]]:
        labels = natural_order(self._nodes)
        ranks = np.argsort([self._nodes[label] for label in labels])
        return labels, [ranks[np.asarray(column)] for column in columns]

    @property
    def _coordinates(self) -> str | None:
        return self._file.options.coordinates or self._format.coordinates

    def _positions(self, rows: Iterator[Row]) -> Samples:
        (east, east_bound), (north, north_bound) = (
            _DEGREES if self._coordinates == "degrees" else _METRES
        ).items()
        nodes, times, xs, ys = array("q"), array("d"), array("d"), array("d")
        for node, time, x, y in rows:
            nodes.append(self._node(node))
            times.append(_time(time, "time_s"))
            xs.append(_number(x, east, east_bound))
            ys.append(_number(y, north, north_bound))
        node, time_s, x, y = map(np.asarray, (nodes, times, xs, ys))
        return self._placed(Samples(list(self._nodes), node, time_s, x, y, lone_nodes_stay=True))

    def _placed(self, samples: Samples) -> Samples:
        stated = self._file.options.coordinates or ("degrees" if samples.geographic else self._coordinates)
        return samples._replace(
            geographic=is_geographic(self._file.path, samples.x, samples.y, stated),
            warnings=(*samples.warnings, *counted(self._file.counts)),
        )

    def _contacts(self, rows: Iterator[Row]) -> Recording:
        ones, others, starts, ends = array("q"), array("q"), array("d"), array("d")
        for a, b, start, end in rows:
            ones.append(self._node(a))
            others.append(self._node(b))
            starts.append(_time(start, "start_s"))
            ends.append(_time(end, "end_s"))
            if ones[-1] == others[-1]:
                raise _Wrong(f"expected two different nodes, found {a!r:.60} twice")
            if ends[-1] < starts[-1]:
                raise _Wrong(f"expected an end that is not before the start, found {start} to {end}")
        labels, (a, b) = self._in_natural_order(ones, others)
        contacts = Contacts.from_intervals(labels, a, b, starts, ends)
        merged = {
            "contacts overlap or touch another of their pair, and were merged": len(a) - len(contacts.a)
        }
        return Recording(contacts, min(starts), max(ends), counted({**self._file.counts, **merged}))

    def _readings(self, rows: Iterator[Row]) -> Recording:
        sensors, times = array("q"), array("d")
        cells: dict[str, tuple[array[int], list[float | str]]] = {}  # the rows and values of each attribute
        for index, (sensor, time, value) in enumerate(rows):
            sensors.append(self._node(sensor))
            times.append(_time(time, "time_s"))
            attributes = value if isinstance(value, Mapping) else {"value": _reading(value, "value")}
            for name, cell in attributes.items():
                if cell is not None:
                    where, values = cells.get(name) or cells.setdefault(_name(name, cells), (array("q"), []))
                    where.append(index)
                    values.append(cell if isinstance(cell, str) else _reading(cell, name))
                    if isinstance(cell, str) != isinstance(values[0], str):
                        raise _Wrong(f"{name} has both numbers and text, {values[0]!r:.30} and {cell!r:.30}")
        labels, (sensor,) = self._in_natural_order(sensors)
        order, time_s = np.argsort(times, kind="stable"), np.sort(times)
        content = Measurements(tuple(labels), sensor[order], time_s, {})
        for name, (where, values) in cells.items():
            text = isinstance(values[0], str)
            column = np.full(len(order), None if text else np.nan)
            column[np.asarray(where)] = values
            (content.texts if text else content.attributes)[name] = column[order]
        return Recording(content, float(time_s[0]), float(time_s[-1]), counted(self._file.counts))


def _label(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | Integral) or not str(value).strip():
        raise _Wrong(f"expected a node's label to be text or a whole number, found {value!r:.60}")
    return str(value).strip()


def _name(name: Any, others: Mapping[str, Any]) -> str:
    if not (isinstance(name, str) and re.fullmatch(r"[^\W\d]\w*", name)):
        raise _Wrong(f"expected an attribute's name like air_temp, found {name!r:.60}")
    if len(others) == MAX_ATTRIBUTES:
        raise _Wrong(f"more than the limit of {MAX_ATTRIBUTES:,} attributes")
    return name


def _number(value: Any, name: str, bound: float) -> float:
    """Text that spells a number will do, so that the fields of a line can be passed on as they are."""
    try:
        if abs(number := float(value)) <= bound and not isinstance(value, bool):
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    within = f"a number from {-bound:g} to {bound:g}" if bound < 1e300 else "a finite number"
    raise _Wrong(f"expected {name} to be {within}, found {value!r:.60}")


def _reading(value: Any, name: str) -> float:
    number = _number(int(value) if isinstance(value, bool) else value, name, 1e300)
    if isinstance(value, Integral) and number != int(value):
        raise _Wrong(f"{name} has more digits than a float keeps, so give it as text: {value}")
    return number


def _time(value: Any, name: str) -> float:
    if isinstance(value, datetime):
        return value.replace(tzinfo=value.tzinfo or UTC).timestamp()
    try:
        seconds = file_time(value.strip() if isinstance(value, str) else value)
    except ValueError as error:
        raise _Wrong(f"{name}: {error}") from None
    return _number(seconds, name, MAX_MAGNITUDE)


def _checked_samples(given: Samples) -> Samples:
    labels = list(map(_label, given.labels))
    try:
        node, segment = (None if each is None else np.asarray(each) for each in (given.node, given.segment))
        time_s, x, y = (np.array(each, np.float64) for each in (given.time_s, given.x, given.y))
    except (TypeError, ValueError) as error:
        raise _Wrong(f"expected Samples of numbers: {error}") from None
    arrays = [each for each in (node, time_s, x, y, segment) if each is not None]
    if node is None or not node.size or any(each.shape != (node.size,) for each in arrays):
        raise _Wrong("expected Samples whose arrays have one length, which is not 0")
    if len(set(labels)) < len(labels):
        raise _Wrong("expected Samples whose labels differ")
    if node.dtype.kind not in "iu" or not np.array_equal(np.unique(node), np.arange(len(labels))):
        raise _Wrong(f"expected the Samples' node to index its {len(labels):,} labels, each at least once")
    if segment is not None and segment.dtype.kind not in "iu":
        raise _Wrong("expected the Samples' segment to hold whole numbers")
    bounds = {"time_s": MAX_MAGNITUDE} | (_DEGREES if given.geographic else _METRES)
    for (name, bound), values in zip(bounds.items(), (time_s, x, y), strict=True):
        for index in np.flatnonzero(~(abs(values) <= bound))[:1]:
            _number(float(values[index]), f"{name} at index {index}", bound)
    warnings = [given.warnings] if isinstance(given.warnings, str) else list(map(str, given.warnings))
    return given._replace(
        labels=labels, node=node, time_s=time_s, x=x, y=y, segment=segment, warnings=warnings, odometry=None
    )
