"""A query as written, before it is split into operators."""

import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum

COMPARATORS: dict[str, Callable[[float, float], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


@dataclass(frozen=True)
class Comparison:
    attribute: str
    comparator: str
    bound: float

    def holds(self, attributes: Mapping[str, float]) -> bool:
        """False if the reading lacks the attribute."""
        value = attributes.get(self.attribute)
        return value is not None and COMPARATORS[self.comparator](value, self.bound)

    def comparisons(self) -> Iterator["Comparison"]:
        yield self

    def __str__(self) -> str:
        return f"{self.attribute} {self.comparator} {repr(self.bound).removesuffix('.0')}"


@dataclass(frozen=True)
class Junction:
    word: str  # "and" or "or"
    parts: tuple["Condition", ...]

    def holds(self, attributes: Mapping[str, float]) -> bool:
        return (all if self.word == "and" else any)(part.holds(attributes) for part in self.parts)

    def comparisons(self) -> Iterator[Comparison]:
        for part in self.parts:
            yield from part.comparisons()

    def __str__(self) -> str:
        return f" {self.word} ".join(f"({p})" if isinstance(p, Junction) else str(p) for p in self.parts)


Condition = Comparison | Junction


@dataclass(frozen=True)
class Atom:
    """`count` consecutive readings of a stream that pass a filter."""

    stream: str
    condition: Condition | None = None
    count: int = 1

    def passes(self, attributes: Mapping[str, float]) -> bool:
        return self.condition is None or self.condition.holds(attributes)

    def comparisons(self) -> list[Comparison]:
        return list(self.condition.comparisons()) if self.condition else []

    def __str__(self) -> str:
        condition = f"[{self.condition}]" if self.condition else ""
        return self.stream + condition + (f"{{{self.count}}}" if self.count > 1 else "")


class Connective(StrEnum):
    AND = "&"
    OR = "|"
    THEN = "->"


@dataclass(frozen=True)
class Chain:
    connective: Connective
    parts: tuple["Pattern", ...]


@dataclass(frozen=True)
class Within:
    pattern: "Pattern"
    window_ns: int


Pattern = Atom | Chain | Within
