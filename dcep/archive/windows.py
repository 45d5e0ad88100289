"""The lists of ids that hold a long sliding window. Their cells are null, and two tables stand for them.

Spelled out, they would grow with the square of the readings.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import lru_cache, partial
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from dcep.core.ids import Ids, IdSet, Series, Span, as_set, ids_of
from dcep.errors import InputError

WINDOWS, WINDOW_READINGS = "windows", "window_readings"
# By table: the column that names a row beside query_id, and the columns of lists.
LISTS = {
    "events": ("event_id", ("inputs",)),
    "expected": ("expected_id", ("readings", "stand_ins")),
    "notifications": ("event_id", ("readings",)),
}
MAX_SPELLED_IDS = 200_000_000  # at one time
# In a query's windows. No version that spelled them out let an operator have more, so their digests hold.
MAX_DIGESTED_IDS = 50_000_000

Key = tuple[str, int, int]  # a table and column, a query, and a row's id


class WindowWriter:
    def __init__(self) -> None:
        self._lists: dict[Key, Span | IdSet] = {}

    def take(self, table: str, columns: Mapping[str, list[Any]]) -> None:
        """Puts None in place of each list that has a window."""
        id, names = LISTS[table]
        for name in names:
            cells = columns[name]
            for row, cell in enumerate(cells) if {Span, IdSet}.intersection(map(type, cells)) else ():
                if type(cell) is IdSet and not cell.spans:
                    cells[row] = cell.loose
                elif type(cell) in (Span, IdSet):
                    self._lists[f"{table}.{name}", columns["query_id"][row], columns[id][row]] = cell
                    cells[row] = None

    def rows(self) -> Iterator[tuple[Any, ...]]:
        """Of all that it took, each after its table. Their order does not depend on when it took them."""
        series: defaultdict[tuple[str, int], dict[Series, list[int]]] = defaultdict(dict)
        for key in sorted(self._lists):
            cell, own = self._lists.pop(key), series[key[:2]]
            for span in cell.spans if isinstance(cell, IdSet) else [cell]:
                known = own.setdefault(span.series, [len(own), 0])  # its number and length
                known[1] = max(known[1], span.stop)
                yield WINDOWS, *key, known[0], span.start, span.stop - 1, None
            for id in cell.loose if isinstance(cell, IdSet) else ():
                yield WINDOWS, *key, None, None, None, id
        for owner, own in series.items():
            for each, (number, length) in own.items():
                yield from ((WINDOW_READINGS, *owner, number, *row) for row in enumerate(each.ids[:length]))


class Windows:
    """Of one run. Rows that do not fit together raise LookupError or TypeError."""

    def __init__(self, table: Callable[[str], pl.DataFrame]) -> None:
        self._spans: defaultdict[Key, list[Span]] = defaultdict(list)
        self._loose: defaultdict[Key, set[int]] = defaultdict(set)
        self.sizes = Counter[tuple[str, int]]()  # by table and column, and query: the ids in all windows
        if table(WINDOWS).is_empty():
            return
        members = table(WINDOW_READINGS).group_by("list_name", "query_id", "series_id")
        listed = members.agg(pl.col("reading_id").sort_by("position")).iter_rows()
        series = {tuple(key): Series(ids) for *key, ids in listed}
        for name, query, id, number, first, last, reading in table(WINDOWS).iter_rows():
            if number is None:
                self._loose[name, query, id].add(reading)
            elif 0 <= first <= last < len((own := series[name, query, number]).ids):
                self._spans[name, query, id].append(Span(own, first, last + 1))
                self.sizes[name, query] += last + 1 - first
            else:
                raise LookupError(last)

    def inputs(self, query: int, event: int) -> Span:
        """Of an event whose cell is null."""
        return self._spans["events.inputs", query, event][0]

    def ids(self, name: str, query: int, id: int) -> Ids:
        """Of another null cell. Those of `stand_ins` include the expected event's own readings."""
        if (name, query, id) not in self._spans:
            raise LookupError(id)
        return ids_of(self._spans[name, query, id], self._loose.get((name, query, id), set()))


def spelled_out(tables: Callable[[str], pl.LazyFrame], name: str) -> pl.LazyFrame:
    """A stored table with all its lists. Only the rows and columns that a query uses are filled in."""
    return tables(name).with_columns(fillings(tables, name)) if name in LISTS else tables(name)


def fillings(tables: Callable[[str], pl.LazyFrame], name: str, to_digest: bool = False) -> list[pl.Expr]:
    """Its columns of lists. To digest a query with too many ids, a window gives its count and ends."""

    @lru_cache(maxsize=2)
    def windows(run_id: str) -> Windows:
        return Windows(lambda table: tables(table).filter(run_id=run_id).drop("run_id").collect())

    id, names = LISTS[name]
    fill = partial(_filled, windows, to_digest)
    return [
        pl.struct("run_id", "query_id", id, *names[: index + 1])
        .map_batches(partial(fill, f"{name}.{column}"), pl.List(pl.Int64), is_elementwise=True)
        .alias(column)
        for index, column in enumerate(names)
    ]


def _filled(windows: Callable[[str], Windows], to_digest: bool, name: str, rows: pl.Series) -> pl.Series:
    """Its last field is the list. One before that, if it is a list too, has the ids to leave out."""
    cells = rows.struct.field(rows.struct.fields[-1])
    nulls = cells.is_null().arg_true()
    if nulls.is_empty():
        return cells
    lists = []
    try:
        for run_id, query, *row in rows[nulls].struct.unnest().iter_rows():
            own = _list(windows(run_id), name, query, *row[:2])
            if to_digest and windows(run_id).sizes[name, query] > MAX_DIGESTED_IDS and isinstance(own, IdSet):
                own = len(own), own.first, own.last
            lists.append(own)
    except (LookupError, TypeError):
        raise InputError(f"{name}: does not fit the table {WINDOWS}; try `dcep verify`") from None
    ends = np.cumsum([0, *map(len, lists)])
    if ends[-1] > MAX_SPELLED_IDS:
        raise InputError(
            f"{name}: its sliding windows have more than {MAX_SPELLED_IDS:,} ids. "
            f"Select other columns or fewer rows, or read the table {WINDOWS}"
        )
    ids = np.empty(ends[-1], np.int64)
    for start, stop, own in zip(ends, ends[1:], lists, strict=False):
        ids[start:stop] = own.bits().array() if isinstance(own, IdSet) else list(own)
    places = np.arange(len(cells))
    places[nulls] = len(cells) + np.arange(len(nulls))
    made = pl.Series(
        cells.name, pa.LargeListArray.from_arrays(*(pl.Series(each).to_arrow() for each in (ends, ids)))
    )
    return made if len(made) == len(cells) else pl.concat([cells, made]).gather(places)


def _list(windows: Windows, name: str, query: int, id: int, own: Iterable[int] | None) -> Collection[int]:
    if name == "events.inputs":
        return windows.inputs(query, id)
    ids = windows.ids(name, query, id)
    if name != "expected.stand_ins":
        return ids
    rest = as_set(ids) - (as_set(windows.ids("expected.readings", query, id)) if own is None else set(own))
    return rest if isinstance(rest, IdSet) else sorted(rest)
