"""A file's readings as columns. Here a reading is its index in them, and its id is its row in the file."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dcep.cep.conditions import (
    COMPARATORS,
    Attribute,
    Comparison,
    Condition,
    Constant,
    Junction,
    Term,
    attributes_in,
)
from dcep.core.readings import Value, value_of

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
# In order of time: its readings' ids and times, and their attributes as numbers or as text.
Stream = tuple[Integers, Integers, Mapping[str, pl.Series]]
Named = Mapping[Any, Integers]  # by name, or by None in a filter: each event's reading, or any of them
NONE = -1  # in place of that


class Unsuited(Exception):
    """Only the matchers can evaluate this query on these readings."""


class Columns:
    """The streams follow one another. An attribute's column has one more cell, which is empty, for NONE."""

    def __init__(self, streams: Mapping[str, Stream]) -> None:
        ids, times_ns, self._cells = zip(*streams.values(), strict=True)
        self.ids, self.time_ns = np.concatenate(ids), np.concatenate(times_ns)
        ends = np.cumsum([0, *map(len, ids)])
        self.streams = dict(zip(streams, map(slice, ends, ends[1:]), strict=True))
        self._values: list[Value | None] = [None]  # by code
        self._codes: dict[Value | None, int] = {None: 0}  # the same for those that == calls equal
        self._coded: dict[str, Integers] = {}
        self._numbers: dict[str, Floats] = {}

    def _cells_of(self, key: str) -> list[tuple[slice, pl.Series]]:
        return [
            (at, own[key]) for at, own in zip(self.streams.values(), self._cells, strict=True) if key in own
        ]

    def _encoded(self, values: Iterable[Value | None]) -> Integers:
        codes = np.array([self._codes.setdefault(value, len(self._codes)) for value in values], np.int64)
        self._values[:] = self._codes
        return codes

    def codes(self, key: str) -> Integers:
        """Of each reading's value; 0 if it has none."""
        if key not in self._coded:
            self._coded[key] = np.zeros(len(self.ids) + 1, np.int64)
            for at, cells in self._cells_of(key):
                rows = cells.to_frame("cell")
                different = rows.unique(maintain_order=True).with_row_index()
                index = rows.join(different, "cell", nulls_equal=True, maintain_order="left")["index"]
                values = (value_of(c) if isinstance(c, str) else c for c in different["cell"].to_list())
                self._coded[key][at] = self._encoded(values)[index.to_numpy()]
        return self._coded[key]

    def value(self, key: str, reading: int) -> Any:
        return self._values[self.codes(key)[reading]]

    def numbers(self, key: str) -> Floats:
        """NaN if a reading has none."""
        if key not in self._numbers:
            numbers = np.full(len(self.ids) + 1, np.nan)
            for at, cells in self._cells_of(key):
                if cells.dtype != pl.Float64:  # it has integers that floats would round
                    raise Unsuited
                numbers[at] = cells.to_numpy()
            self._numbers[key] = numbers
        return self._numbers[key]

    def keys(self, group: Sequence[str], readings: Integers) -> Integers:
        """Equal for the readings of one group."""
        return key_of([self.codes(key)[readings] for key in group], len(readings))

    def holds(self, condition: Condition, named: Named) -> Flags:
        if isinstance(condition, Junction):
            join = np.logical_and if condition.word == "and" else np.logical_or
            return reduce(join, (self.holds(part, named) for part in condition.parts))
        if all(map(self._is_float, condition.parts)) and attributes_in(condition):
            left, right = (self.sizes(part, named) for part in condition.parts)
            return COMPARATORS[condition.comparator](left, right) & ~np.isnan(left) & ~np.isnan(right)
        answers, index = self._answers(condition, named)
        return np.array(answers, np.bool_)[index]

    def _is_float(self, term: Term) -> bool:
        if isinstance(term, Attribute):
            return all(cells.dtype == pl.Float64 for _, cells in self._cells_of(term.key))
        return isinstance(term, Constant) and type(term.value) is float

    def sizes(self, term: Term, named: Named) -> Floats:
        """Its values, to be put in order."""
        if isinstance(term, Constant):
            return np.array(term.value)
        if isinstance(term, Attribute):
            return self.numbers(term.key)[named[term.owner]]
        answers, index = self._answers(term, named)
        return np.array(answers, np.float64)[index]

    def identities(self, term: Term, named: Named) -> Integers:
        """The codes of its values."""
        if isinstance(term, Attribute):
            return self.codes(term.key)[named[term.owner]]
        answers, index = self._answers(term, named)
        return self._encoded(answers)[index]

    def _answers(self, node: Comparison | Term, named: Named) -> tuple[list[Any], Integers]:
        """One for each different input, and each event's index in them."""
        attributes, evaluate = self.exactly(node)
        codes = [self.identities(each, named) for each in attributes]
        firsts, index = distinct(key_of(codes, len(next(iter(named.values())))))
        inputs = zip(*(each[firsts].tolist() for each in codes), strict=True) if codes else [()]
        return list(map(evaluate, inputs)), index

    def exactly(self, node: Comparison | Term) -> tuple[list[Attribute], Callable[[Sequence[int]], Any]]:
        """Its attributes, and what evaluates it as the matchers do, given the code of each."""
        attributes = list(dict.fromkeys(attributes_in(node)))
        of_scope = node.holds if isinstance(node, Comparison) else node.of
        scope: dict[Any, Any] = {each.owner: {} for each in attributes}
        places = [(scope[each.owner] if each.owner else scope, each.key) for each in attributes]

        def evaluate(codes: Sequence[int]) -> Any:
            for (place, key), code in zip(places, codes, strict=True):
                place[key] = self._values[code]
            return of_scope(scope)

        return attributes, evaluate


def key_of(codes: Sequence[Integers], length: int) -> Integers:
    """One number under 2**30 for each combination."""
    keys = codes[0] if codes else np.zeros(length, np.int64)
    for each in codes[1:]:
        keys = keys * (each.max(initial=0) + 1) + each
        if keys.max(initial=0) >= 2**30:
            keys = distinct(keys)[1]
    return keys


def by_key(keys: Integers) -> Integers:
    """Their order, which keeps that of equal ones. NumPy sorts 16 bits by radix."""
    if not (most := keys.max(initial=0)):
        return np.arange(len(keys))
    return np.argsort(keys.astype(np.uint16) if most < 2**16 else keys, kind="stable")


def distinct(keys: Integers) -> tuple[Integers, Integers]:
    """Where each different key first comes, and which of those each one is."""
    order, index = by_key(keys), np.empty(len(keys), np.int64)
    is_new = np.diff(keys[order], prepend=-1) > 0
    index[order] = np.cumsum(is_new) - 1
    return order[is_new], index


def inverse(order: Integers) -> Integers:
    """Where each index stands in it."""
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return places
