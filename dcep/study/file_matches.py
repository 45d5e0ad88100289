"""A query's matches in a file of readings, as text."""

import json
import math
from array import array
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from dcep.cep.columnar import matches
from dcep.cep.columnar.readings import Columns, Integers, Unsuited
from dcep.cep.events import GroupKey
from dcep.cep.limits import Limits
from dcep.cep.operators import Tree, streams
from dcep.core.garbage import without_cycle_collection
from dcep.core.units import SECOND
from dcep.traces.query_readings import QueryReadings
from dcep.traces.recorded_readings import RecordedReadings

_BATCH_ROWS = 100_000
_PRINTED = "with their readings"


class Matches(NamedTuple):
    rows: pl.DataFrame  # start_s, end_s, an index into `groups`, and its readings as text
    keys: tuple[str, ...]
    groups: list[GroupKey]


_Found = tuple[
    Integers, Integers, list[GroupKey], Integers, pl.Series
]  # starts, ends, groups, group, readings


def matches_in(readings: QueryReadings | RecordedReadings, tree: Tree, as_json: bool) -> Matches:
    """All are found before any is printed, so that a stopped query leaves nothing that looks whole."""
    separator = ", " if as_json else " "
    found = _on_columns(readings, tree, separator) if isinstance(readings, QueryReadings) else None
    start_ns, end_ns, groups, group, listed = found or _one_by_one(readings, tree, separator)
    times = {"start_s": _seconds(readings.start_ns, start_ns), "end_s": _seconds(readings.start_ns, end_ns)}
    return Matches(pl.DataFrame(times | {"group": pl.Series(group), "ids": listed}), tree[-1].group, groups)


def _on_columns(readings: QueryReadings, tree: Tree, separator: str) -> _Found | None:
    columns = Columns({name: readings.columns(name) for name in streams(tree)})
    try:
        found = matches(tree, columns, Limits.of_file(readings.size))
    except Unsuited:
        return None
    Limits.of_file(readings.size).charge(0, found.fewest_ids, _PRINTED)
    printed, lists = Limits.of_file(readings.size), []
    for owners, ids in found.ids:
        printed.charge(0, len(ids), _PRINTED)
        words = pl.DataFrame({"match": owners, "id": pl.Series(ids).cast(pl.String)}).set_sorted("match")
        lists.append(words.group_by("match", maintain_order=True).agg("id")["id"].list.join(separator))
    return found.start_ns, found.end_ns, found.groups, found.group, pl.concat(lists)


def _one_by_one(readings: QueryReadings | RecordedReadings, tree: Tree, separator: str) -> _Found:
    from dcep.cep.reference import Evaluator

    limits, printed = Limits.of_file(readings.size), Limits.of_file(readings.size)
    numbers, lists, groups = array("q"), [], dict[GroupKey, int]()
    with without_cycle_collection():
        for event in Evaluator(tree, limits).matches(readings):
            printed.charge(0, len(ids := event.readings()), _PRINTED)
            numbers.extend((event.start_ns, event.end_ns, groups.setdefault(event.group, len(groups))))
            lists.append(separator.join(map(str, ids)))
    start_ns, end_ns, group = np.frombuffer(numbers, np.int64).reshape(-1, 3).T
    return start_ns, end_ns, list(groups), group, pl.Series(lists, dtype=pl.String)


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
        *(pl.lit('"readings": ['), "ids", pl.lit("]}")),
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
        *("ids", pl.lit("\n")),
    )
    yield from _joined(rows, line)


def _of_group(texts: list[str]) -> pl.Expr:
    return pl.lit(pl.Series(texts, dtype=pl.String)).gather("group")


def _joined(rows: pl.DataFrame, line: pl.Expr) -> Iterator[str]:
    long = rows.estimated_size() > 200 * rows.height
    for batch in rows.iter_slices(_BATCH_ROWS // 100 if long else _BATCH_ROWS):
        yield batch.select(line.str.join("")).item()


def _cell(value: float | str) -> str:
    return value if isinstance(value, str) else repr(value + 0).removesuffix(".0")
