"""Rows as named tuples, made only when they are asked for: millions of them would take gigabytes."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, Generic, TypeVar

import numpy as np
import polars as pl

T = TypeVar("T")

_PAGE_ROWS, _PAGES = 256, 64
_FEW = 4  # ids take less memory as a list than as a view


class Records(Generic[T]):
    """Found by `keys`, which are whole numbers in ascending order, one for each row."""

    def __init__(self, keys: pl.Series, rows: pl.DataFrame, make: Callable[[Iterable[Any]], T]) -> None:
        self._keys = keys.cast(pl.Int64).to_numpy().data  # which bisect reads as ints
        rows = rows.rechunk()
        self._page = lru_cache(_PAGES)(
            lambda at: list(map(make, rows.slice(at * _PAGE_ROWS, _PAGE_ROWS).rows()))
        )

    @classmethod
    def by(cls, key: str, rows: pl.DataFrame, record: Any) -> "Records[Any]":
        """Of the rows that have that key. Those with the same keep their order."""
        rows = rows.drop_nulls(key).sort(key, maintain_order=True)
        return cls(rows[key], rows.select(record._fields), record._make)

    def of(self, key: int) -> list[T]:
        start = bisect_left(self._keys, key)
        page, at = divmod(start, _PAGE_ROWS)
        if not (count := bisect_right(self._keys, key, start) - start):
            return []
        return self._page(page)[at : at + count] if at + count <= _PAGE_ROWS else list(self.between(key, key))

    def between(self, first: int, last: int) -> Iterator[T]:
        start, stop = bisect_left(self._keys, first), bisect_right(self._keys, last)
        for page in range(start // _PAGE_ROWS, -(-stop // _PAGE_ROWS)):
            yield from self._page(page)[max(start - page * _PAGE_ROWS, 0) : stop - page * _PAGE_ROWS]

    def last(self, until: int) -> T | None:
        page, at = divmod(bisect_right(self._keys, until) - 1, _PAGE_ROWS)
        return self._page(page)[at] if page >= 0 else None

    def __iter__(self) -> Iterator[T]:
        return self.between(-(2**63), 2**63)


class Filed(Generic[T]):
    """Things that are found by any of their ids, at 12 bytes an id."""

    def __init__(self, things: Sequence[T], ids: Sequence[Collection[int]]) -> None:
        counts = np.fromiter(map(len, ids), np.int64, len(ids))
        keys = np.fromiter(chain.from_iterable(ids), np.int64, counts.sum())
        order = np.argsort(keys, kind="stable")
        keys.sort()
        self._things, self._keys = things, keys.data
        self._owners = np.repeat(np.arange(len(ids), dtype=np.int32), counts)[order].data

    def of(self, id: int) -> list[T]:
        """In their order."""
        start = bisect_left(self._keys, id)
        return [self._things[at] for at in self._owners[start : bisect_right(self._keys, id, start)]]


def rows_of(table: pl.DataFrame) -> Iterator[tuple[Any, ...]]:
    """Its lists of ids are views. As Python's numbers, they would take five times the memory."""
    return zip(*(_lists(each) if each.dtype == pl.List else each for each in table), strict=True)


def _lists(cells: pl.Series) -> Iterator[Sequence[int] | None]:
    for piece in cells.get_chunks():
        ids, stop = piece.explode(empty_as_null=False, keep_nulls=False).to_numpy().data, 0
        for count in piece.list.len():
            own = ids[stop : (stop := stop + (count or 0))]
            yield None if count is None else own if count > _FEW else own.tolist()
