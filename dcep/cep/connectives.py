"""The operators that combine patterns. docs/own_operators.md says how to write one."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain
from operator import attrgetter, itemgetter
from typing import Any, ClassVar

from dcep.cep.events import Event
from dcep.cep.limits import Budget
from dcep.core.parts import Component
from dcep.core.readings import LOCATION, RADIUS, Reading, Value, X, Y

ROUNDING_M = 1e-9  # so that discs which touch on paper do in floats
_AGE = attrgetter("time_ns", "id")


class Operand:
    """An event as an operator sees it: only what is the same on every node, and in the ground truth."""

    __slots__ = ("_budget", "_event", "_keys", "end_ns", "start_ns")

    def __init__(self, event: Event, keys: frozenset[str], budget: Budget) -> None:
        self.start_ns, self.end_ns = event.start_ns, event.end_ns
        self._event, self._keys, self._budget = event, keys, budget

    def values(self, *keys: str, **defaults: Value | None) -> tuple[Any, ...]:
        """An attribute of each of its readings, oldest first; or a tuple of several.

        A reading that lacks one is left out, unless that has a default.
        """
        return _values(self._event, self._keys, *keys, **defaults)

    def charge(self, comparisons: int) -> None:
        """Counts work beyond one test towards the limit at which a query is stopped."""
        self._budget.try_many(comparisons)


@lru_cache(maxsize=1024)  # an event is tested against partner after partner
def _values(event: Event, declared: frozenset[str], /, *keys: str, **defaults: Any) -> tuple[Any, ...]:
    keys += tuple(defaults)
    if not declared.issuperset(keys):  # it might not have been loaded, and would seem to be missing
        raise LookupError(f"list {min(set(keys) - declared)!r} in the operator's `reads`")
    readings, wanted, found = event.behind(), itemgetter(*keys), []
    if len(readings) > 1:
        readings = sorted({each.id: each for each in readings}.values(), key=_AGE)
    for reading in readings:
        try:
            found.append(wanted(reading.attributes))
        except KeyError:
            if (filled := {**defaults, **reading.attributes}).keys() >= set(keys):
                found.append(wanted(filled))
    return tuple(found)


class QueryOperator(Component, group="operator"):
    """As `near` in `A near B`. It has either `fits` or `step`."""

    reads: ClassVar[tuple[str, ...]] = ()  # the attributes that it asks its operands for, which are numbers
    reads_text: ClassVar[tuple[str, ...]] = ()  # and those that may be text
    SIGN: ClassVar[str] = ""  # that the grammar has in place of its name

    def fits(self, left: Operand, right: Operand) -> bool:
        """Whether two events make a match. All else is as for `&`."""
        return True

    def step(self, side: int, event: Operand, kept: tuple[list[Operand], list[Operand]]) -> Iterable[Any]:
        """Takes the next event of the left (0) or right (1) side, and gives the matches that it completes.

        `kept` are the events that it holds for each side, oldest first, and all its state. It may append
        the new one to its own side's list, and remove any. A match is the new event and any that were kept.
        """
        raise NotImplementedError

    def attributes(self) -> frozenset[str]:
        return frozenset((*self.reads, *self.reads_text))

    def has(self, method: str) -> bool:
        """Of its own."""
        return getattr(type(self), method) is not getattr(QueryOperator, method)

    def __str__(self) -> str:
        return self.SIGN or self.kind

    def __hash__(self) -> int:
        return hash(self.kind)


class And(QueryOperator, kind="and"):
    SIGN = "&"


class Overlap(QueryOperator, kind="overlap"):
    """A reading's location is a disc, and a match's is the union of its readings'."""

    SIGN = "<>"
    reads = LOCATION

    def fits(self, left: Operand, right: Operand) -> bool:
        (discs, count), (others, other_count) = _discs_of(left._event), _discs_of(right._event)
        for x, y, radius in chain.from_iterable(discs):
            for other_x, other_y, other_radius in chain.from_iterable(others):
                if math.hypot(x - other_x, y - other_y) <= radius + other_radius + ROUNDING_M:
                    return True
            if count + other_count > 2:
                left.charge(other_count)
        return False


@lru_cache(maxsize=1024)
def _discs_of(event: Event) -> tuple[list[set[Any]], int]:
    """In a few sets, which a long window shares with its neighbours. With their number."""
    readings, windows = event.parts()
    sets = [_discs(readings), *(each for window in windows for each in window.readings.summaries(_discs))]
    return sets, sum(map(len, sets))


def _discs(readings: Sequence[Reading]) -> set[Any]:
    cells = (each.attributes for each in readings)
    return {(each[X], each[Y], each.get(RADIUS, 0)) for each in cells if X in each and Y in each}


class Or(QueryOperator, kind="or"):
    """It takes late events too, and so has a matcher of its own."""

    SIGN = "|"


class Then(QueryOperator, kind="then"):
    """What is negated or repeated is a further input, so it has a matcher of its own."""

    SIGN = "->"
