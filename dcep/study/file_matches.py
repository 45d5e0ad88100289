"""A query's matches in a file of readings, as text."""

import json
import math
from array import array
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from dcep.cep.columnar import ColumnEvaluator, Integers, is_columnar
from dcep.cep.events import GroupKey
from dcep.cep.limits import Limits
from dcep.cep.operators import Tree
from dcep.core.garbage import without_cycle_collection
from dcep.core.units import SECOND
from dcep.traces.query_readings import QueryReadings
from dcep.traces.recorded_readings import RecordedReadings

_BATCH_ROWS = 100_000


class Matches(NamedTuple):
    rows: pl.DataFrame  # start_s, end_s, an index into `groups`, and columns that list its readings
    keys: tuple[str, ...]
    groups: list[GroupKey]


def matches_in(readings: QueryReadings | RecordedReadings, tree: Tree, as_json: bool) -> Matches:
    """All are found before any is printed, so that a stopped query leaves nothing that looks whole."""
    if isinstance(readings, QueryReadings) and is_columnar(tree):
        start_ns, end_ns, ids, groups, group = ColumnEvaluator(tree, readings.columns).matches()
        if any((one >= other).any() for one, other in pairwise(ids)):
            ids = list(np.sort(ids, axis=0))
        listed = list(map(pl.Series, ids))
        for each, (one, other) in zip(listed[1:], pairwise(ids), strict=True):
            each.scatter(np.flatnonzero(one == other), None)  # a row that two leaves took is listed once
    else:
        start_ns, end_ns, listed, groups, group = _one_by_one(readings, tree, ", " if as_json else " ")
    times = {"start_s": _seconds(readings.start_ns, start_ns), "end_s": _seconds(readings.start_ns, end_ns)}
    columns = times | {"group": pl.Series(group)} | {str(index): each for index, each in enumerate(listed)}
    return Matches(pl.DataFrame(columns), tree[-1].group, groups)


def _one_by_one(
    readings: QueryReadings | RecordedReadings, tree: Tree, separator: str
) -> tuple[Integers, Integers, list[pl.Series], list[GroupKey], Integers]:
    from dcep.cep.reference import Evaluator

    limits, printed = Limits.of_file(readings.size), Limits.of_file(readings.size)
    numbers, lists, groups = array("q"), [], dict[GroupKey, int]()
    with without_cycle_collection():
        for event in Evaluator(tree, limits).matches(readings):
            printed.charge(0, len(ids := event.readings()), "with their readings")
            numbers.extend((event.start_ns, event.end_ns, groups.setdefault(event.group, len(groups))))
            lists.append(separator.join(map(str, ids)))
    start_ns, end_ns, group = np.frombuffer(numbers, np.int64).reshape(-1, 3).T
    return start_ns, end_ns, [pl.Series(lists, dtype=pl.String)], list(groups), group


def _seconds(start_ns: int, offsets_ns: Integers) -> pl.Series:
    """Rounded once, so as the file has them. Floats hold whole numbers only up to 2**53."""
    unit = 1
    if (most := abs(start_ns) + int(offsets_ns.max(initial=0))) >= 2**53:
        unit = math.gcd(int(np.gcd.reduce(offsets_ns)), start_ns, SECOND)
    if most // unit < 2**53:
        return pl.Series((start_ns // unit + offsets_ns // unit) / (SECOND // unit))
    return pl.Series([(start_ns + each) / SECOND for each in offsets_ns.tolist()], dtype=pl.Float64)


def json_text(matches: Matches) -> Iterator[str]:
    rows, keys, groups = matches
    named = [f'"group": {json.dumps(dict(zip(keys, values, strict=True)))}, ' for values in groups]
    line = pl.concat_str(
        *(pl.lit(',\n {"start_s": '), "start_s", pl.lit(', "end_s": '), "end_s", pl.lit(", ")),
        *([_of_group(named)] if keys else []),
        *(
            pl.lit('"readings": ['),
            pl.concat_str(rows.columns[3:], separator=", ", ignore_nulls=True),
            pl.lit("]}"),
        ),
    )
    for index, text in enumerate(_joined(rows, line)):
        yield text if index else "[" + text[1:]
    yield "\n]\n" if rows.height else "[]\n"


def table_text(matches: Matches) -> Iterator[str]:
    rows, keys, groups = matches
    times = pl.col("start_s", "end_s")
    rows = rows.with_columns(times.cast(pl.String).str.strip_suffix(".0"))
    width = max(len("start_s"), *(each or 0 for each in rows.select(times.str.len_bytes().max()).row(0)))
    cells = [tuple(map(_cell, values)) for values in (keys, *groups)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    title, *named = (
        "".join(f"{cell:<{room}}  " for cell, room in zip(own, widths, strict=True)) for own in cells
    )
    yield f"{'start_s':>{width}}  {'end_s':>{width}}  {title}readings\n"
    line = pl.concat_str(
        *(
            part
            for name in ("start_s", "end_s")
            for part in (pl.col(name).str.pad_start(width), pl.lit("  "))
        ),
        *([_of_group(named)] if keys else []),
        *(pl.concat_str(rows.columns[3:], separator=" ", ignore_nulls=True), pl.lit("\n")),
    )
    yield from _joined(rows, line)


def _of_group(texts: list[str]) -> pl.Expr:
    return pl.lit(pl.Series(texts, dtype=pl.String)).gather("group")


def _joined(rows: pl.DataFrame, line: pl.Expr) -> Iterator[str]:
    long = rows.dtypes[-1] == pl.String and rows.estimated_size() > 200 * rows.height
    for batch in rows.iter_slices(_BATCH_ROWS // 100 if long else _BATCH_ROWS):
        yield batch.select(line.str.join("")).item()


def _cell(value: float | str) -> str:
    return value if isinstance(value, str) else repr(value + 0).removesuffix(".0")
