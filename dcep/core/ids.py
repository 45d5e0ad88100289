"""The ids of many readings, where one set differs little from the next, as those of a sliding window do.

A window is named by its ends in a series that its neighbours share. Sets of windows are compared and combined
as bitmaps, which are made when they are needed and never kept.
"""

from collections.abc import Iterable, Iterator, Sequence, Set
from threading import Lock
from typing import Any, NamedTuple, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

LONG = 128  # more ids than these are an IdSet, and fewer never are
_MAX_RANGE = 2**31
_MAPPING = Lock()  # polars spells a table's windows out on several threads

T = TypeVar("T")


class Bits(NamedTuple):
    first: int
    mask: int  # bit k stands for first + k

    def at(self, first: int) -> int:
        """The mask as counted from another id, without those before it."""
        shift = self.first - first
        return self.mask << shift if shift > 0 else self.mask >> -shift

    def array(self) -> NDArray[np.int64]:
        octets = np.frombuffer(self.mask.to_bytes(self.mask.bit_length() // 8 + 1, "little"), np.uint8)
        return np.flatnonzero(np.unpackbits(octets, bitorder="little")) + self.first

    def ids(self) -> list[int]:
        ids: list[int] = self.array().tolist()
        return ids


def bits_of(ids: Iterable[int]) -> Bits:
    if isinstance(ids, IdSet | Span):
        return ids.bits()
    if not (listed := list(ids)):
        return Bits(0, 0)
    first, last = min(listed), max(listed)
    if last - first > _MAX_RANGE:
        raise LookupError(last)
    if len(listed) < 8:
        return Bits(first, sum(1 << (id - first) for id in set(listed)))
    flags = np.zeros(last + 1 - first, np.bool_)
    flags[np.array(listed) - first] = True
    return Bits(first, int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little"))


class Series:
    """Ids in the order in which an operator took them. It only grows."""

    def __init__(self, ids: list[int]) -> None:
        self.ids = ids
        self._bitmap = bytearray()
        self._mapped = 0  # so many ascend, and are in the bitmap

    def bits(self, start: int, stop: int) -> Bits:
        ids, bitmap = self.ids, self._bitmap
        with _MAPPING:
            at = self._mapped
            while at < stop and (not at or 0 < ids[at] - ids[at - 1] < _MAX_RANGE):
                octet, bit = divmod(ids[at] - ids[0], 8)
                bitmap += bytes(octet + 1 - len(bitmap))
                bitmap[octet] |= 1 << bit
                self._mapped = at = at + 1
        if at < stop:  # simultaneous readings came out of turn
            return bits_of(ids[start:stop])
        low, high = ids[start] - ids[0], ids[stop - 1] - ids[0]
        mask = int.from_bytes(bitmap[low // 8 : high // 8 + 1], "little") >> low % 8
        return Bits(ids[start], mask & ((2 << (high - low)) - 1))


class Slice(Sequence[T]):
    """Of a list, without a copy."""

    __slots__ = ("items", "start", "stop")

    def __init__(self, items: list[T], start: int, stop: int) -> None:
        self.items, self.start, self.stop = items, start, stop

    def __len__(self) -> int:
        return self.stop - self.start

    @overload
    def __getitem__(self, index: int) -> T: ...

    @overload
    def __getitem__(self, index: slice) -> list[T]: ...

    def __getitem__(self, index: int | slice) -> T | list[T]:
        at = range(self.start, self.stop)[index]
        return self.items[at] if isinstance(at, int) else [self.items[each] for each in at]

    def __iter__(self) -> Iterator[T]:
        return iter(self.items[self.start : self.stop])


class Span(Slice[int]):
    """A window's ids."""

    __slots__ = ("series",)

    def __init__(self, series: Series, start: int, stop: int) -> None:
        super().__init__(series.ids, start, stop)
        self.series = series

    def bits(self) -> Bits:
        return self.series.bits(self.start, self.stop)


class IdSet(Set[int]):
    """The union of some spans and of `loose` ids. It iterates in ascending order."""

    __slots__ = ("_bits", "_count", "_hashed", "first", "last", "loose", "spans")

    def __init__(self, spans: Sequence[Span], loose: Sequence[int] = (), bits: Bits | None = None) -> None:
        """The result of an operation on sets has only its `bits`."""
        self.spans, self.loose, self._bits = spans, loose, bits
        self.first, mask = self.bits()
        self.last = self.first + mask.bit_length() - 1
        self._count = mask.bit_count()
        self._hashed = hash((self.first, self.last, self._count, mask))

    def bits(self) -> Bits:
        if self._bits:
            return self._bits
        parts = [span.bits() for span in self.spans]
        return _united([*parts, bits_of(self.loose)] if self.loose else parts)

    def __len__(self) -> int:
        return self._count

    def __hash__(self) -> int:
        return self._hashed

    def __iter__(self) -> Iterator[int]:
        return iter(self.bits().ids())

    def __contains__(self, id: Any) -> bool:
        return self.first <= id <= self.last and bool(self.bits().at(id) & 1)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, IdSet) and self._hashed == other._hashed and self.bits() == other.bits()

    def __le__(self, other: Set[Any]) -> bool:
        return len(self) <= len(other) and not _without(self, other).mask

    def __ge__(self, other: Set[Any]) -> bool:
        return len(self) >= len(other) and not _without(other, self).mask

    def __and__(self, other: Set[Any]) -> Set[int]:
        return _set_of(Bits(self.first, self.bits().mask & bits_of(other).at(self.first)))

    def __sub__(self, other: Set[Any]) -> Set[int]:
        return _set_of(_without(self, other))

    def __rsub__(self, other: Set[Any]) -> Set[int]:
        return _set_of(_without(other, self))

    def __deepcopy__(self, memo: object) -> "IdSet":
        return self


def _united(parts: Sequence[Bits]) -> Bits:
    if len(parts) == 1:
        return parts[0]
    first, mask = min(part.first for part in parts), 0
    for part in parts:
        mask |= part.at(first)
    return Bits(first, mask)


def _without(ids: Iterable[int], others: Iterable[int]) -> Bits:
    first, mask = bits_of(ids)
    return Bits(first, mask ^ (mask & bits_of(others).at(first))) if mask else Bits(0, 0)


def _set_of(bits: Bits) -> Set[int]:
    if bits.mask.bit_count() <= LONG:
        return frozenset(bits.ids() if bits.mask else ())
    first = bits.first + (bits.mask & -bits.mask).bit_length() - 1
    return IdSet((), (), Bits(first, bits.at(first)))


Ids = tuple[int, ...] | IdSet  # ascending, and equal if their members are


def ids_of(spans: Sequence[Span], loose: Set[int]) -> Ids:
    ids = tuple(sorted(loose))
    if not spans and len(ids) <= LONG:
        return ids
    many = IdSet(tuple(spans), ids)
    return many if len(many) > LONG else tuple(many)


def union(sets: Iterable[Iterable[int]]) -> Ids:
    """Of Ids, spans and any other ids."""
    spans, loose = list[Span](), set[int]()
    for each in sets:
        if type(each) is Span:
            spans.append(each)
        elif type(each) is IdSet and each.spans:
            spans += each.spans
            loose.update(each.loose)
        else:
            loose.update(each)
    return ids_of(spans, loose)


def as_set(ids: Iterable[int]) -> Set[int]:
    return ids if type(ids) is IdSet else frozenset(ids)


def ends(ids: Set[int]) -> tuple[int, int]:
    """The least and the greatest."""
    return (ids.first, ids.last) if isinstance(ids, IdSet) else (min(ids), max(ids))


def descending(ids: Set[int]) -> Iterator[int]:
    """Most searches end at the first."""
    yield ends(ids)[1]
    yield from sorted(ids)[-2::-1]
