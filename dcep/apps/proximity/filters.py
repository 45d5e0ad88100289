"""Content filters, such as `status == "red" and light decreases`."""

import math
import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from dcep.apps.proximity.events import Content, EventType
from dcep.cep.conditions import COMPARATORS, EQUALITIES
from dcep.core.movement import Point
from dcep.core.readings import value_of
from dcep.core.settings import choices
from dcep.errors import InputError

MAX_CHARACTERS = 10_000
TRENDS = ("increases", "decreases")  # of the distance from the consumer to a location
RANGES = ("within", "beyond")
STILL_M = 1e-9  # a smaller change of distance is none

_TERM = re.compile(
    r"""\s*(?P<key>[^\W\d]\w*)(?:\s+(?P<trend>increases|decreases)\b
    |(?:\s*(?P<sign>[<>=!]=|[<>])|\s+(?P<range>within|beyond)\b)\s*(?P<value>"[^"]*"|'[^']*'|[^\s"'<>=!()]+))
    \s*(?:\b(?P<joint>and|or)\b(?=\s*\S)|$)""",
    re.VERBOSE | re.IGNORECASE,
)


class Term(NamedTuple):
    key: str
    operator: str
    value: float | str | None = None


@dataclass(frozen=True)
class ContentFilter:
    terms: tuple[Term, ...] = ()
    disjunctive: bool = False

    @classmethod
    def parse(cls, text: str) -> "ContentFilter":
        if len(text) > MAX_CHARACTERS:
            raise InputError(f"a filter may have {MAX_CHARACTERS:,} characters")
        terms, joints, at, text = [], set(), 0, text.strip()
        while at < len(text):
            if not (match := _TERM.match(text, at)):
                raise InputError(
                    f"cannot read {text[at:].strip()[:40]!r}; expected terms such as `value > 3`, "
                    "`place decreases` or `place within 50`, joined by `and` or by `or`"
                )
            terms.append(_term(match))
            joints.add((match["joint"] or "").lower())
            at = match.end()
        if joints >= {"and", "or"}:
            raise InputError("a filter joins all its terms by `and`, or all by `or`")
        return cls(tuple(terms), "or" in joints)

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


def _term(match: re.Match[str]) -> Term:
    operator, text = (match["trend"] or match["sign"] or match["range"]).lower(), match["value"]
    return Term(match["key"], operator, text and (text[1:-1] if text[0] in "\"'" else value_of(text)))
