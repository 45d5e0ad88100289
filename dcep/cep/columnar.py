"""`->` and `&` of single readings, evaluated on whole columns, which is far quicker than event by event.

It takes filters, windows, equalities and groups under `select first consume`, and finds what matchers do.
"""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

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
    attributes_in,
)
from dcep.cep.events import GroupKey
from dcep.cep.operators import Operator, Role, Tree, has_plug_ins
from dcep.cep.patterns import Atom, Connective
from dcep.core.readings import Value, value_of

Integers = NDArray[np.int64]


class Found(NamedTuple):
    """Matches, in order."""

    start_ns: Integers
    end_ns: Integers
    ids: list[Integers]  # of their readings, by leaf
    groups: list[GroupKey]
    group: Integers  # an index into those


class _Events(NamedTuple):
    start_ns: Integers
    end_ns: Integers
    rows: dict[int, Integers]  # by leaf: in its stream's columns


def is_columnar(tree: Tree) -> bool:
    return not has_plug_ins(tree) and all(each.group == tree[-1].group and _is_simple(each) for each in tree)


def _is_simple(operator: Operator) -> bool:
    if isinstance(atom := operator.action, Atom):
        return atom.count == 1 and not atom.aggregate and not operator.conditions
    return (
        operator.action in (Connective.THEN, Connective.AND)
        and [input.role for input in operator.inputs] == [Role.PLAIN] * 2
        and (operator.rules.selection, operator.rules.consumption) == ("first", "consume")
        and all(_equated(each, operator) for each in operator.conditions)
    )


def _equated(condition: Condition, operator: Operator) -> list[Attribute] | None:
    """The left input's attribute and the right one's, if it says that they are equal."""
    if not isinstance(condition, Comparison) or condition.comparator != "==":
        return None
    left, right = (
        [part for part in condition.parts if isinstance(part, Attribute) and part.owner in input.names]
        for input in operator.inputs
    )
    return left + right if len(left) == len(right) == 1 else None


# Of a stream, in order of time: its readings' ids and times, and their attributes as numbers or as text.
Stream = tuple[Integers, Integers, Mapping[str, pl.Series]]


class ColumnEvaluator:
    def __init__(self, tree: Tree, stream: Callable[[str], Stream]) -> None:
        read = {name: stream(name) for name in {each.stream for each in tree if each.stream}}
        self._tree = tree
        self._streams = {each.id: read[each.stream] for each in tree if each.stream}
        self._leaves = {name: each.id for each in tree for name in each.names}
        self._values: dict[Value | None, int] = {None: 0}  # numbers them, as == tells them apart
        self._coded: dict[tuple[int, str], Integers] = {}

    def matches(self) -> Found:
        events, keys = self._events(self._tree[-1]), self._tree[-1].group
        ids = [self._streams[leaf][0][rows] for leaf, rows in events.rows.items()]
        groups, group = [GroupKey()], np.zeros(len(events.end_ns), np.int64)
        if keys:
            leaf = max(events.rows)
            cells = self._streams[leaf][2]
            groups, group = _distinct([cells[key].gather(events.rows[leaf]) for key in keys])
        return Found(events.start_ns, events.end_ns, ids, groups, group)

    def _events(self, operator: Operator) -> _Events:
        if isinstance(operator.action, Atom):
            _, time_ns, cells = self._streams[operator.id]
            passes = np.ones(len(time_ns), np.bool_)
            if operator.action.condition:
                passes &= _holds(operator.action.condition, cells)
            for key in operator.group:
                passes &= self._codes(operator.id, key) > 0
            rows = np.flatnonzero(passes)
            return _Events(times_ns := time_ns[rows], times_ns, {operator.id: rows})
        left, right = (self._events(self._tree[child]) for child in operator.children)
        pairs = _in_sequence if operator.action is Connective.THEN else _in_any_order
        lefts, rights = pairs(left, right, self._keys(operator, left, right), operator.rules.window_ns)
        return _Events(
            np.minimum(left.start_ns[lefts], right.start_ns[rights]),
            np.maximum(left.end_ns[lefts], right.end_ns[rights]),
            {
                leaf: own[at]
                for side, at in ((left, lefts), (right, rights))
                for leaf, own in side.rows.items()
            },
        )

    def _keys(self, operator: Operator, *sides: _Events) -> list[Integers]:
        """For each side. Only events with the same key may match."""
        equal = [[(max(side.rows), key) for side in sides] for key in operator.group]
        for each in operator.conditions:
            equal.append(
                [(self._leaves[str(part.owner)], part.key) for part in _equated(each, operator) or ()]
            )
        count = len(sides[0].end_ns)
        keys = np.zeros(count + len(sides[1].end_ns), np.int64)
        for index, pair in enumerate(equal):
            left, right = (
                self._codes(*own)[side.rows[own[0]]] for own, side in zip(pair, sides, strict=True)
            )
            codes = np.concatenate([left, np.where(right, right, -1)])  # what is missing equals nothing
            keys = keys * (len(self._values) + 1) + codes + 1
            if index:
                keys = np.unique(keys, return_inverse=True)[1]
        return [keys[:count], keys[count:]]

    def _codes(self, leaf: int, key: str) -> Integers:
        """Of each reading's value; 0 if it has none."""
        if (leaf, key) not in self._coded:
            values, index = _distinct([self._streams[leaf][2][key]])
            numbers = [self._values.setdefault(value, len(self._values)) for (value,) in values]
            self._coded[leaf, key] = np.array(numbers, np.int64)[index]
        return self._coded[leaf, key]


def _distinct(columns: Sequence[pl.Series]) -> tuple[list[Any], Integers]:
    """Their different rows, as values, and which of those each row is."""
    rows = pl.DataFrame({str(index): cells for index, cells in enumerate(columns)})
    different = rows.unique(maintain_order=True)
    numbered = rows.join(different.with_row_index(), rows.columns, nulls_equal=True, maintain_order="left")
    values = [
        [value_of(cell) if isinstance(cell, str) else cell for cell in cells.to_list()] for cells in different
    ]
    return list(zip(*values, strict=True)), numbered["index"].to_numpy().astype(np.int64)


def _holds(condition: Condition, cells: Mapping[str, pl.Series]) -> NDArray[np.bool_] | bool:
    if isinstance(condition, Junction):
        join = np.logical_and if condition.word == "and" else np.logical_or
        return reduce(join, (_holds(part, cells) for part in condition.parts))
    match condition.parts:
        case Attribute(key), Constant(float(bound)) if cells[key].dtype == pl.Float64:
            numbers = cells[key].to_numpy()
            return np.where(np.isnan(numbers), False, COMPARATORS[condition.comparator](numbers, bound))
    if not (keys := sorted({each.key for each in attributes_in(condition)})):
        return condition.holds({})
    values, index = _distinct([cells[key] for key in keys])
    return np.array([condition.holds(dict(zip(keys, own, strict=True))) for own in values], np.bool_)[index]


def _in_sequence(
    openers: _Events, closers: _Events, keys_by_side: list[Integers], window_ns: int
) -> tuple[Integers, Integers]:
    """Each closer takes the first opener of its key that is left, before it and within its window."""
    opener_keys, closer_keys = keys_by_side
    by_opener, by_closer = _by_key(opener_keys), _by_key(closer_keys)
    count = len(by_opener) + 1
    places = opener_keys[by_opener] * count + by_opener  # which ascend
    keys = closer_keys[by_closer] * count
    before = np.searchsorted(openers.end_ns, closers.start_ns)[by_closer]
    earliest_ns = closers.end_ns - window_ns
    # No opener before `lows` fits. Only if later ones may have started earlier must the loop look at times.
    expired = np.searchsorted(np.maximum.accumulate(openers.start_ns), earliest_ns)[by_closer]
    lows, highs = np.searchsorted(places, keys + expired), np.searchsorted(places, keys + before)
    hopeful = np.flatnonzero(lows < highs)
    starts_ns, limits_ns = openers.start_ns[by_opener].data, earliest_ns[by_closer[hopeful]]
    taken, at = [], 0
    for low, high, limit_ns in zip(lows[hopeful].data, highs[hopeful].data, limits_ns.data, strict=True):
        if at < low:
            at = low
        while at < high and starts_ns[at] < limit_ns:
            at += 1
        if at < high:
            taken.append(at)
            at += 1
        else:
            taken.append(-1)
    partners = np.full(len(by_closer), -1)
    partners[by_closer[hopeful]] = np.fromiter(taken, np.int64, len(taken))
    matched = np.flatnonzero(partners >= 0)
    return by_opener[partners[matched]], matched


def _in_any_order(
    left: _Events, right: _Events, keys_by_side: list[Integers], window_ns: int
) -> tuple[Integers, Integers]:
    """Each event takes the first of its key that waits on the other side and in its window, or else waits."""
    end_ns, keys = np.concatenate([left.end_ns, right.end_ns]), np.concatenate(keys_by_side)
    in_time = np.argsort(end_ns, kind="stable")
    order, count = in_time[_by_key(keys[in_time])], len(left.end_ns)
    starts_ns = np.concatenate([left.start_ns, right.start_ns]).data
    queues = 2 * keys[order] + (order < count)  # by key and side. All that wait are of one
    waiting, queue, taken = deque[int](), -1, []
    for event, own, limit_ns in zip(order.data, queues.data, (end_ns[order] - window_ns).data, strict=True):
        if own ^ 1 == queue:
            while waiting and starts_ns[waiting[0]] < limit_ns:
                waiting.popleft()
            if waiting:
                taken.append(waiting.popleft())
                continue
        elif own != queue:
            waiting.clear()
        queue = own
        waiting.append(event)
        taken.append(-1)
    partners = np.empty(len(order), np.int64)
    partners[order] = np.fromiter(taken, np.int64, len(taken))
    events = in_time[partners[in_time] >= 0]
    return np.minimum(events, partners[events]), np.maximum(events, partners[events]) - count


def _by_key(keys: Integers) -> Integers:
    """NumPy sorts 16 bits by radix."""
    return np.argsort(keys.astype(np.uint16) if keys.max(initial=0) < 2**16 else keys, kind="stable")
