"""A query as written, before it is split into operators. `at` is a position in its text."""

from dataclasses import dataclass
from typing import NamedTuple

from dcep.cep.conditions import Condition, Scope, spelled
from dcep.cep.connectives import And, Or, Overlap, QueryOperator, Then
from dcep.cep.functions import Aggregate
from dcep.core.readings import Value
from dcep.core.units import SECOND


class Mistake(Exception):
    """A message, and the position in the query that it is about."""


def seconds_text(time_ns: int) -> str:
    return f"{time_ns / SECOND:.15g}s"


@dataclass(frozen=True)
class Aggregation:
    """Over the last `span_ns`, or else the last `count` readings."""

    function: Aggregate
    key: str | None  # None counts readings
    span_ns: int | None
    comparator: str
    bound: float

    def value_in(self, attributes: Scope) -> float | None:
        """What a reading adds to the window, if anything."""
        value = attributes.get(self.key) if self.key else 1
        if value is not None and self.function.counts:
            return 1
        return None if isinstance(value, str) else value


@dataclass(frozen=True)
class Atom:
    """Readings of a stream that pass a filter: `count` in a row, or those that an aggregate is over."""

    stream: str
    condition: Condition | None = None
    count: int = 1
    aggregate: Aggregation | None = None

    def passes(self, attributes: Scope) -> bool:
        return self.condition is None or self.condition.holds(attributes)

    def ignores(self, attributes: Scope) -> bool:
        """Whether such a reading has no effect. One that fails the filter of a block has: it breaks it."""
        if (over := self.aggregate) is None:
            return self.count == 1 and not self.passes(attributes)
        return not self.passes(attributes) or over.value_in(attributes) is None

    def __str__(self) -> str:
        text = self.stream if self.stream.isidentifier() else spelled(self.stream)
        text += f"[{self.condition}]" if self.condition else ""
        if not (over := self.aggregate):
            return text + (f"{{{self.count}}}" if self.count > 1 else "")
        window = self.count if over.span_ns is None else seconds_text(over.span_ns)
        key = f".{over.key}" if over.key else ""
        return f"{over.function.kind}({text}{key}, {window}) {over.comparator} {spelled(over.bound)}"


class ContentTerm(NamedTuple):
    """One test of a content filter, such as `status == red` or `place decreases`."""

    key: str
    operator: str
    value: Value | None = None


class Connective:
    """The operators that have a sign."""

    AND, OR, THEN, OVERLAP = And.option(), Or.option(), Then.option(), Overlap.option()


@dataclass(frozen=True)
class Chain:
    """Of `&`, `|` or `->`."""

    connective: QueryOperator
    parts: tuple["Pattern", ...]


@dataclass(frozen=True)
class Fold:
    """Of `<>` and the operators that are written by name, which associate to the left."""

    first: "Pattern"
    rest: tuple[tuple[QueryOperator, "Pattern"], ...]


@dataclass(frozen=True)
class Absent:
    pattern: "Pattern"
    at: int


@dataclass(frozen=True)
class Repeated:
    pattern: "Pattern"
    at: int


@dataclass(frozen=True)
class Labelled:
    pattern: "Pattern"
    name: str
    at: int


@dataclass(frozen=True)
class Qualified:
    """A pattern with clauses. What is None holds as it does around the pattern."""

    pattern: "Pattern"
    at: int
    condition: Condition | None = None
    window_ns: int | None = None
    selection: str | None = None
    consumption: str | None = None
    group: tuple[str, ...] = ()  # the attributes that it adds to those around it


Pattern = Atom | Chain | Fold | Absent | Repeated | Labelled | Qualified
