"""Content filters, such as `status == "red" and light decreases`."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

from dcep.apps.proximity.events import Content, EventType
from dcep.cep.conditions import COMPARATORS, EQUALITIES
from dcep.cep.parser import marked, parse
from dcep.cep.patterns import ContentTerm, Mistake
from dcep.core.movement import Point
from dcep.core.settings import choices
from dcep.errors import InputError

TRENDS = ("increases", "decreases")  # of the distance from the consumer to a location
RANGES = ("within", "beyond")
STILL_M = 1e-9  # a smaller change of distance is none


@dataclass(frozen=True)
class ContentFilter:
    terms: tuple[ContentTerm, ...] = ()
    disjunctive: bool = False

    @staticmethod
    @lru_cache(maxsize=256)  # many subscriptions have the same
    def parse(text: str) -> "ContentFilter":
        try:
            return ContentFilter(*parse(text, "content_filter")) if text.strip() else ContentFilter()
        except Mistake as mistake:
            raise InputError(f"cannot read {marked(text, mistake)}") from None

    def check(self, type: EventType) -> None:
        for key, operator, value in self.terms:
            if key not in type.parameters:
                raise InputError(f"{type.subject} has no attribute {key!r}; {choices(key, type.parameters)}")
            kind = type.parameters[key]
            allowed = {"location": TRENDS + RANGES, "text": EQUALITIES}.get(kind, tuple(COMPARATORS))
            if operator not in allowed:
                raise InputError(f"{key} is of the type {kind}, which takes {', '.join(allowed)}")
            if operator not in TRENDS and isinstance(value, str) != (kind == "text"):
                expected = "text, in quotes if it spells a number" if kind == "text" else "a number"
                raise InputError(f"{key} {operator}: expected {expected}; found {value!r}")
            if operator in RANGES and not isinstance(value, str | None) and value < 0:
                raise InputError(f"{key} {operator}: expected a distance of 0 or more")

    @cached_property
    def has_trends(self) -> bool:
        return any(term.operator in TRENDS for term in self.terms)

    def passes(self, content: Content, here: Point, before: Point) -> bool:
        """A trend says nothing while the distance stays the same, and is then left out."""
        decided = False
        for key, operator, value in self.terms:
            if operator in COMPARATORS:
                holds = COMPARATORS[operator](content[key], value)
            elif operator in RANGES:
                holds = (math.dist(here, content[key]) <= value) == (operator == "within")  # type: ignore[operator]
            else:
                change_m = math.dist(here, content[key]) - math.dist(before, content[key])
                if not abs(change_m) > STILL_M:
                    continue
                holds = (change_m > 0) == (operator == "increases")
            if holds == self.disjunctive:
                return holds
            decided = True
        return not (decided and self.disjunctive)
