"""Sensor readings in a table: long, with a column that names the sensor, or wide, with one for each."""

from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dcep.core.movement import Floats
from dcep.core.readings import PRODUCER
from dcep.traces import text
from dcep.traces.base import (
    READING_OPTIONS,
    Head,
    Measurements,
    ReadOptions,
    Recording,
    TraceFile,
    TraceFormat,
    natural_order,
)
from dcep.traces.tables.evidence import check_is_a_clock, kind_of
from dcep.traces.tables.labels import check_one_row_a_time, labelled, node_column
from dcep.traces.tables.loading import load, preview
from dcep.traces.tables.missing import blank_placeholders, check_readings
from dcep.traces.tables.numbers import holds_numbers, numbers
from dcep.traces.tables.roles import BRACKETS, column
from dcep.traces.tables.table import Table
from dcep.traces.tables.times import periodic_times, times_of


def read(path: Path, options: ReadOptions) -> Recording:
    table = load(path, options)
    if not table.header_line and not options.columns:
        raise table.fault(
            "no header names the columns; give the option columns, as in {time: 1, node: 2, value: 3}"
        )
    time_s = None if table.given.get("number") else times_of(table)
    number = number_column(table, timed=time_s is not None)
    # Without times, an id that counts the rows is no sensor's all the same.
    counts_rows = time_s is None and all(holds_numbers(table[i]) for i in table.candidates("node"))
    node = node_column(table, np.arange(float(table.cells.height)) if counts_rows else time_s)
    quantity = table.take(
        "quantity", [i for i in table.candidates("quantity") if _names_quantities(table, i)]
    )
    if node is None:
        node, quantity = quantity, None
    if node is None and "node" not in table.given:
        node = table.take("node", _producer_column(table))
    blank_placeholders(table, [*table.spare(), *table.given.get("value", ())])
    texts = {} if node is None else _texts(table)
    values = {} if quantity is None and _has_bare_events(table, node) else _values(table, texts)
    labels: list[str] = []
    sensor: NDArray[np.integer] = np.zeros(table.cells.height, np.int64)
    if node is not None:
        labels, (sensor,) = labelled(table, node)
    if time_s is None:
        time_s = periodic_times(table, number, sensor)
    else:
        check_is_a_clock(table, time_s, lambda: sensor)
    kinds = 0 if quantity is None else labelled(table, quantity)[1][0].astype(np.int64)
    check_readings(table, values, None if node is None else kinds * len(labels) + sensor)
    _check_order(table, sensor, time_s)
    if node is None:
        filled = max((~np.isnan(each) for each in values.values()), key=np.count_nonzero)
        check_one_row_a_time(table, time_s[filled], *(each[filled] for each in values.values()))
        labels, sensor, time_s, attributes = _from_wide(table, time_s, values)
    elif quantity is None:
        attributes = _attributes(
            table, [table.columns[index].title for index in values], list(values.values())
        )
    else:
        attributes = _by_quantity(table, quantity, *values.values())

    filled_in = [~np.isnan(each) for each in attributes.values()]
    kept = np.flatnonzero(np.logical_or.reduce(filled_in)) if filled_in else np.arange(len(time_s))
    if not len(kept):
        raise table.fault("no readings", 0)
    kept = kept[np.argsort(time_s[kept], kind="stable")]
    heard = np.bincount(sensor[kept]) > 0
    sensor = (np.cumsum(heard) - 1)[sensor[kept]]
    measurements = Measurements(
        tuple(labels[index] for index in np.flatnonzero(heard)),
        sensor,
        time_s[kept],
        {name: each[kept] for name, each in attributes.items()},
        {name: words(table, index).to_numpy()[kept] for index, name in texts.items()},
    )
    order = np.argsort(sensor.astype(np.min_scalar_type(len(labels))), kind="stable")
    repeats = np.count_nonzero((np.diff(sensor[order]) == 0) & (np.diff(measurements.time_s[order]) == 0))
    if repeats and quantity is None:
        table.warnings.append(f"{repeats:,} readings repeat their sensor's time, and are all kept")
    return Recording(measurements, float(time_s[kept[0]]), float(time_s[kept[-1]]), tuple(table.warnings))


def number_column(table: Table, timed: bool) -> int | None:
    """`reading` may be a reading's number or its value. It is a number if it counts, beside a value."""
    others = [i for i in table.spare() if "node" not in table.columns[i].ranks and holds_numbers(table[i])]

    def counts(index: int) -> bool:
        if table.given.get("number") or "value" not in table.columns[index].ranks:
            return True
        if index not in others or len(others) == 1:
            return False
        values = numbers(table, index)
        return (values % 1 == 0).all() and (not timed or 2 * (values.diff() == 1).sum() >= len(values))

    return table.take("number", list(filter(counts, table.candidates("number"))))


def _producer_column(table: Table) -> list[int]:
    """It names the sensors if no other column does. But among a wide table's, it is one more sensor."""
    named = [index for index in table.spare() if table.columns[index].name == PRODUCER]
    return [index for index in named[:1] if table.candidates("value") or not holds_numbers(table[index])]


def _has_bare_events(table: Table, node: int | None) -> bool:
    """Whether rows say only when and which. In time,sensor, numbers may be what the sensor read."""
    if node is None or table.given.get("value") or len(table.columns) > len(table.used):
        return False
    return "node" in table.given or not holds_numbers(table[node])


def _names_quantities(table: Table, index: int) -> bool:
    """As `variable` does in time,sensor,variable,value."""
    values = table.candidates("value")
    return bool(table.given.get("quantity")) or (len(values) == 1 and not holds_numbers(table[index]))


def holds_long_integers(cells: pl.Series) -> bool:
    """Such as the ids of tags, of which a float would keep only the first digits."""
    text = cells.cast(pl.String)
    return bool(text.filter(text.str.len_bytes() >= 16).str.contains(r"^\s*[-+]?[0-9]{16,}\s*$").any())


def words(table: Table, index: int) -> pl.Series:
    """The cells as text, with null for an empty one."""
    return table.text(index).str.strip_chars().replace("", None)


def _texts(table: Table) -> dict[int, str]:
    """The names of the columns that a query can only compare for equality."""
    names = {index: table.columns[index].name for index in table.spare() if table.columns[index].name}
    return {
        index: name
        for index, name in names.items()
        if table[index].dtype == pl.String or table[index].dtype.is_integer()
        if table[index].null_count() < table.cells.height and list(names.values()).count(name) == 1
        if not holds_numbers(table[index]) or holds_long_integers(table[index])
    }


def _values(table: Table, texts: dict[int, str]) -> dict[int, Floats]:
    """By column, with NaN for an empty cell."""
    chosen = table.given.get("value")
    if chosen is not None and not table.header_line:  # and those that the option has given names
        chosen = chosen + [
            i for i in table.spare() if not table.columns[i].title.isdecimal() and i not in texts
        ]
    if chosen is None:
        chosen = [index for index in table.spare() if holds_numbers(table[index])]
        if others := [table.title(index) for index in table.spare() if index not in (*chosen, *texts)]:
            table.warnings.append(
                f"{len(others):,} columns hold no numbers, and were skipped: {', '.join(others[:10])}"
            )
    if not chosen:
        raise table.lacks("a value that is a number")
    values = {index: numbers(table, index) for index in chosen}
    if empty := sum(each.null_count() for each in values.values()):
        table.warnings.append(f"{empty:,} values are empty, and were left out")
    return {index: each.to_numpy() for index, each in values.items()}


def _check_order(table: Table, sensor: NDArray[np.integer], time_s: Floats) -> None:
    if (np.diff(time_s) >= 0).all():
        return
    rows = pl.DataFrame({"sensor": sensor, "time": time_s})
    goes_back = rows.select(pl.col("time").diff().over("sensor") < 0).to_series()
    table.warn(goes_back, "rows were out of time order, and were sorted")


def _from_wide(
    table: Table, time_s: Floats, values: dict[int, Floats]
) -> tuple[list[str], NDArray[np.integer], Floats, dict[str, Floats]]:
    titles = [table.columns[index].title for index in values]
    bare = [BRACKETS.sub("", title).strip() or title for title in titles]
    titles = bare if len(set(bare)) == len(bare) else titles  # a unit is no part of a label, if it can go
    if len(set(titles)) < len(titles):
        raise table.fault("two sensors have one name; rename one, or choose with the option columns")
    labels = natural_order(titles)
    ranks = {label: rank for rank, label in enumerate(labels)}
    sensor = np.tile([ranks[title] for title in titles], len(time_s))
    return labels, sensor, time_s.repeat(len(titles)), {"value": np.column_stack([*values.values()]).ravel()}


def _by_quantity(table: Table, quantity: int, values: Floats, *more: Floats) -> dict[str, Floats]:
    titles, (which,) = labelled(table, quantity)
    if more or 8 * len(titles) * len(values) > text.MAX_UNPACKED_BYTES:
        raise table.fault(
            f"expected one value and a few quantities in {table.title(quantity)}; "
            "give the option columns, with one value or with {quantity: []}"
        )
    return _attributes(
        table, titles, [np.where(which == each, values, np.nan) for each in range(len(titles))]
    )


def _attributes(table: Table, titles: list[str], values: list[Floats]) -> dict[str, Floats]:
    """By names that a query can use: `Air Temp. (°C)` is `air_temp`, or `air_temp_c` beside one in °F."""
    names = [column(title).name for title in titles]
    if len(set(names)) < len(names) or not all(names):
        names = [column(title.replace("(", " ").replace("[", " ")).name for title in titles]
    names = [name if name[:1].isalpha() else f"_{name}" for name in names]
    if len(set(names)) < len(names):
        raise table.fault("two values have one name; rename one, or choose with the option columns")
    return dict(zip(names, values, strict=True))


class SensorTable(TraceFormat, kind="sensor"):
    honours = READING_OPTIONS

    def recognises(self, head: Head) -> float:
        return 2 * (kind_of(preview(head)) == "sensor")

    def read(self, file: TraceFile) -> Recording:
        return read(file.path, file.options)
