"""The rows of a table as the readings of one query. Only the columns that it names are looked into."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count, repeat
from operator import attrgetter
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dcep.core.readings import ATTRIBUTE, PRODUCER, RADIUS, Demand, Need, Reading, Value, X, Y, value_of
from dcep.core.units import SECOND
from dcep.errors import InputError
from dcep.traces.base import ReadOptions, offsets_s
from dcep.traces.formats.sensor import holds_long_integers, number_column, words
from dcep.traces.tables.evidence import check_is_a_clock
from dcep.traces.tables.labels import labelled, node_column
from dcep.traces.tables.loading import load
from dcep.traces.tables.missing import blank_placeholders, check_readings
from dcep.traces.tables.numbers import holds_numbers, numbers
from dcep.traces.tables.roles import named
from dcep.traces.tables.table import Table
from dcep.traces.tables.times import periodic_times, times_of

MAX_SPAN_S = 4e9  # 126 years, which nanoseconds can count
_BATCH_ROWS = 8_192


class QueryReadings:
    """In order of time. A reading's id is the number of its row among the data rows, from 0.

    In a long table a column names each row's stream. A wide one has a column of values for each stream.
    """

    def __init__(self, path: Path, options: ReadOptions, demand: Demand) -> None:
        self._table = table = load(path, options)
        wanted = demand.needs
        time_s = None if table.given.get("number") else times_of(table)
        if not table.header_line and not options.columns:
            raise _lacks(table, "the time or the stream", "time: 1, stream: 2, value: 3")
        column = _stream_column(table, demand.streams, wanted)

        def stream() -> NDArray[np.integer]:
            return np.zeros(table.cells.height, int) if column is None else labelled(table, column)[1][0]

        if time_s is None:
            time_s = periodic_times(table, number_column(table, timed=False), stream())
        else:
            check_is_a_clock(table, time_s, stream)
        start_s = float(np.floor(time_s.min()))
        self.start_ns = int(start_s) * SECOND  # the file's time from which a reading's counts
        offset_s = offsets_s(time_s, start_s)
        if offset_s.max() > MAX_SPAN_S:
            raise table.fault("the times span more than 126 years; give the option time_unit")
        self._time_ns = (offset_s * SECOND).round().astype(np.int64)

        self._rows: dict[str, NDArray[np.bool_]] = {}  # by stream
        self._cells: dict[str, dict[str, pl.Series]] = {}  # by stream and attribute
        if column is None:
            self._read_wide(demand.streams, wanted)
        else:
            self._read_long(column, demand.streams, wanted)
        self.size = sum(int(rows.sum()) for rows in self._rows.values())
        table.warn(
            pl.Series(np.diff(self._time_ns, prepend=0) < 0), "rows were out of time order, and were sorted"
        )
        self.warnings = [f"{path}: {warning}" for warning in table.warnings]

    def _read_long(self, column: int, own_streams: Sequence[str], wanted: Sequence[Need]) -> None:
        table = self._table
        labels, (codes,) = labelled(table, column)
        for stream in own_streams:
            self._rows[stream] = codes == (labels.index(stream) if stream in labels else -1)
            if alike := _look_alikes(stream, labels):
                table.warnings.append(f"the rows of stream {alike[0]!r} do not count as {stream!r}")
            elif stream not in labels:
                listed = ", ".join(labels[:10]) + (", ..." if len(labels) > 10 else "")
                table.warnings.append(f"no row is of stream {stream!r}; {table.title(column)} has {listed}")
            self._cells[stream] = {}
            for key in dict.fromkeys(need.key for need in wanted if need.stream == stream):
                own = [need for need in wanted if (need.stream, need.key) == (stream, key)]
                if (index := _attribute_column(table, own)) is not None:
                    self._cells[stream][key] = _values(table, index, self._rows[stream], own)
                    lacking = self._cells[stream][key].is_null() & pl.Series(self._rows[stream])
                    table.warn(lacking, f"readings of {stream} have no {key}")
                    _warn_of_look_alikes(table, self._cells[stream][key], own)
                    if key == PRODUCER:
                        _warn_of_equal_labels(table, index, self._rows[stream])

    def _read_wide(self, own_streams: Sequence[str], wanted: Sequence[Need]) -> None:
        table = self._table
        if other := next((need.key for need in wanted if need.key != ATTRIBUTE), None):
            raise table.fault(f"with a column for each stream, readings have only a value, and no {other!r}")
        for stream in own_streams:
            own = [need for need in wanted if need.stream == stream]
            everywhere = np.ones(table.cells.height, bool)
            values = _values(table, _only(table, stream), everywhere, own)
            self._rows[stream], self._cells[stream] = values.is_not_null().to_numpy(), {ATTRIBUTE: values}
            _warn_of_look_alikes(table, values, own)

    def __iter__(self) -> Iterator[Reading]:
        return chain.from_iterable(self._batches())

    def _batches(self) -> Iterator[list[Reading]]:
        order, counts = np.argsort(self._time_ns, kind="stable"), Counter[str]()
        for batch in np.split(order, range(_BATCH_ROWS, len(order), _BATCH_ROWS)):
            readings: list[Reading] = []
            for stream, rows in self._rows.items():
                own = batch[rows[batch]]
                fields = own.tolist(), self._time_ns[own].tolist(), repeat(stream), count(counts[stream])
                rest = self._attributes(stream, own), repeat(None)
                readings += map(Reading._make, zip(*fields, *rest, strict=False))
                counts[stream] += len(own)
            yield sorted(readings, key=attrgetter("time_ns"))

    def _attributes(self, stream: str, rows: NDArray[np.intp]) -> list[dict[str, Value]]:
        found: list[dict[str, Value]] = [{} for _ in range(len(rows))]
        for key, cells in self._cells[stream].items():
            for attributes, value in zip(found, _plain(cells.gather(rows)), strict=True):
                if value is not None:
                    attributes[key] = value
        return found

    def columns(self, stream: str) -> tuple[NDArray[np.int64], NDArray[np.int64], dict[str, pl.Series]]:
        """The ids, times and attributes of its readings. Text may spell a number."""
        rows = np.flatnonzero(self._rows[stream])
        rows = rows[np.argsort(self._time_ns[rows], kind="stable")]
        return (
            rows,
            self._time_ns[rows],
            {key: each.gather(rows) for key, each in self._cells[stream].items()},
        )


def _look_alikes(word: str, others: Iterable[str]) -> list[str]:
    """Those that differ from it only in case, width, or punctuation at their ends."""

    def folded(text: str) -> str:
        return unicodedata.normalize("NFKC", text).casefold().strip(" .,;:!?'\"")

    plain = folded(word)
    return [other for other in others if other != word and folded(other) == plain]


def _warn_of_equal_labels(table: Table, index: int, rows: NDArray[np.bool_]) -> None:
    """SUMO calls vehicles 1.1 and 1.10, which are one number."""
    first: dict[Value, str] = {}
    for label in words(table, index).filter(rows).drop_nulls().unique().sort():
        if (other := first.setdefault(value_of(label), label)) != label:
            table.warnings.append(f"the producers {other} and {label} are one number, and so count as one")
            return


def _warn_of_look_alikes(table: Table, cells: pl.Series, uses: list[Need]) -> None:
    named_words = {str(use.constant) for use in uses if use.quoted}
    for word in sorted(named_words) if cells.dtype == pl.String else ():
        if alike := sorted(set(_look_alikes(word, cells.drop_nulls().unique())) - named_words):
            table.warn(
                cells.is_in(alike).fill_null(False), f"cells such as {alike[0]!r} do not count as {word!r}"
            )


def _lacks(table: Table, what: str, example: str) -> InputError:
    return table.fault(
        f"no column for {what}; {table.listing()}. Name it with the option columns={{{example}}}"
    )


def _stream_column(table: Table, own_streams: Sequence[str], wanted: Sequence[Need]) -> int | None:
    """None in a wide table."""
    if "node" in table.given:
        return node_column(table, None)
    if named(table.columns, "stream"):
        return _only(table, "stream")
    if all(set(named(table.columns, stream)) - table.used for stream in own_streams):
        return None
    spare = [index for index in table.spare() if table.columns[index].name not in {n.key for n in wanted}]
    naming = [index for index in spare if words(table, index).is_in(own_streams).any()]
    if len(naming) != 1:
        raise _lacks(table, "the stream", "stream: type")
    return naming[0]


def _only(table: Table, title: str) -> int:
    if len(found := named(table.columns, title)) != 1:
        raise table.fault(f"{len(found) or 'no'} columns are named {title!r}; {table.listing()}")
    return found[0]


def _attribute_column(table: Table, uses: list[Need]) -> int | None:
    key = uses[0].key
    if key in (ATTRIBUTE, X, Y) and (table.given.get(key) or not named(table.columns, key)):
        for index in table.candidates(key)[:1]:
            return index
    if not named(table.columns, key) and all(use.located for use in uses):
        if key == RADIUS:
            return None
        raise _lacks(table, f"{key}, in metres, which <> needs", "x: east, y: north")
    return _only(table, key)


def _values(table: Table, index: int, rows: NDArray[np.bool_], uses: list[Need]) -> pl.Series:
    """Numbers where the query needs them or all cells are, and else text. Null in other rows."""
    blank_placeholders(table, [index])
    values = _typed(table, index, rows, uses)
    if values.dtype != pl.String:
        check_readings(table, {index: values.to_numpy()})
    return values


def _typed(table: Table, index: int, rows: NDArray[np.bool_], uses: list[Need]) -> pl.Series:
    cells = table[index].clone().scatter(np.flatnonzero(~rows), None)
    if any(use.numeric for use in uses):
        exact = (
            holds_long_integers(cells)
            and cells.cast(pl.String).str.strip_chars().str.contains(r"^[-+]?[0-9]+$").all()
        )
        values = numbers(table, index, cells)
        return words(table, index) if exact else values
    if holds_numbers(cells) and not holds_long_integers(cells):
        try:
            return numbers(table, index, cells)
        except InputError:
            if not words(table, index).filter(rows).str.contains(r"[^\W\d]").any():
                raise
    return words(table, index)


def _plain(cells: pl.Series) -> list[Value | None]:
    if cells.dtype != pl.String:
        return cells.to_list()
    values = {cell: value_of(cell) for cell in cells.drop_nulls().unique()}
    return list(map(values.get, cells))
