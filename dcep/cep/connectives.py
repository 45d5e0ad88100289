"""The operators that combine patterns. docs/own_operators.md says how to write one."""

import math
from collections.abc import Iterable
from typing import Any, ClassVar

from dcep.cep.events import Event
from dcep.cep.limits import Budget
from dcep.core.parts import Component
from dcep.core.readings import LOCATION, X, Y

_ROUNDING_M = 1e-9  # so that discs which touch on paper do in floats


class Operand:
    """An event as an operator sees it: only what is the same on every node, and in the ground truth."""

    __slots__ = ("_budget", "_event", "_keys", "end_ns", "start_ns")

    def __init__(self, event: Event, keys: frozenset[str], budget: Budget) -> None:
        self.start_ns, self.end_ns = event.start_ns, event.end_ns
        self._event, self._keys, self._budget = event, keys, budget

    def values(self, *keys: str, **defaults: Any) -> list[Any]:
        """An attribute of each of its readings, oldest first; or a tuple of several.

        A reading that lacks one is left out, unless that has a default.
        """
        keys += tuple(defaults)
        if not self._keys.issuperset(keys):  # it might not have been loaded, and would seem to be missing
            raise LookupError(f"list {min(set(keys) - self._keys)!r} in the operator's `reads`")
        readings = self._event.behind()
        if len(readings) > 1:
            by_age = {(each.time_ns, each.id): each for each in readings}
            readings = [by_age[age] for age in sorted(by_age)]
        found = []
        for reading in readings:
            attributes = {**defaults, **reading.attributes} if defaults else reading.attributes
            try:
                found.append(tuple([attributes[key] for key in keys]) if keys[1:] else attributes[keys[0]])
            except KeyError:
                continue
        return found

    def charge(self, comparisons: int) -> None:
        """Counts work beyond one test towards the limit at which a query is stopped."""
        self._budget.try_many(comparisons)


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
        discs, others = set(left.values(X, Y, radius=0)), set(right.values(X, Y, radius=0))
        for x, y, radius in discs:
            for other_x, other_y, other_radius in others:
                if math.hypot(x - other_x, y - other_y) <= radius + other_radius + _ROUNDING_M:
                    return True
            if len(discs) + len(others) > 2:
                left.charge(len(others))
        return False


class Or(QueryOperator, kind="or"):
    """It takes late events too, and so has a matcher of its own."""

    SIGN = "|"


class Then(QueryOperator, kind="then"):
    """What is negated or repeated is a further input, so it has a matcher of its own."""

    SIGN = "->"
