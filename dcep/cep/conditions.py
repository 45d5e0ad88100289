"""Conditions on attributes, in filters and in `where`. They are trees of data, and never Python code."""

import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

from dcep.cep.functions import DECIMALS, NO_VALUE, Function, decimal
from dcep.core.readings import Value

# A filter's scope is a reading's attributes. That of a `where` holds such attributes by name.
Scope = Mapping[str, Any]

COMPARATORS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
EQUALITIES = ("==", "!=")

_ARITHMETIC: dict[str, Callable[..., Decimal]] = {
    "+": DECIMALS.add,
    "-": DECIMALS.subtract,
    "*": DECIMALS.multiply,
    "/": DECIMALS.divide,
}


def spelled(value: Value) -> str:
    if not isinstance(value, str):
        return repr(value).removesuffix(".0")
    return f"'{value}'" if '"' in value else f'"{value}"'


@dataclass(frozen=True)
class Constant:
    value: Value
    quoted: bool = field(default=False, compare=False)

    def of(self, scope: Scope) -> Value:
        return self.value

    def __str__(self) -> str:
        return spelled(self.value)


@dataclass(frozen=True)
class Attribute:
    key: str
    owner: str | None = None  # the name before the dot
    at: int = field(default=0, compare=False)  # where in the query

    def of(self, scope: Scope) -> Value | None:
        if self.owner is None:
            return scope.get(self.key)
        return scope[self.owner].get(self.key) if self.owner in scope else None

    def __str__(self) -> str:
        return self.key if self.owner is None else f"{self.owner}.{self.key}"


@dataclass(frozen=True)
class Arithmetic:
    sign: str  # or the name of its function
    parts: tuple["Term", ...]
    function: Function | None = None

    def of(self, scope: Scope) -> float | None:
        """None if a number is missing, it divides by zero, or a function has no value."""
        result = self._exactly(scope)
        return float(result) if result.is_finite() else None

    def _exactly(self, scope: Scope) -> Decimal:
        operands = []
        for part in self.parts:
            if isinstance(part, Arithmetic):
                operand = part._exactly(scope)
            else:
                value = part.of(scope)
                operand = NO_VALUE if value is None or isinstance(value, str) else decimal(value)
            if not operand.is_finite():
                return operand
            operands.append(operand)
        return self.function.applied(operands) if self.function else _ARITHMETIC[self.sign](*operands)

    def __str__(self) -> str:
        if self.function:
            return f"{self.sign}({', '.join(map(str, self.parts))})"
        return f" {self.sign} ".join(f"({p})" if isinstance(p, Arithmetic) else str(p) for p in self.parts)


Term = Constant | Attribute | Arithmetic


@dataclass(frozen=True)
class Comparison:
    comparator: str
    parts: tuple[Term, Term]

    def holds(self, scope: Scope) -> bool:
        """False if an attribute is missing. Text has no order."""
        left, right = self.parts[0].of(scope), self.parts[1].of(scope)
        if left is None or right is None:
            return False
        if (type(left) is str or type(right) is str) and self.comparator not in EQUALITIES:
            return False
        return COMPARATORS[self.comparator](left, right)

    def __str__(self) -> str:
        return f"{self.parts[0]} {self.comparator} {self.parts[1]}"


@dataclass(frozen=True)
class Junction:
    word: str  # "and" or "or"
    parts: tuple["Condition", ...]

    def holds(self, scope: Scope) -> bool:
        decisive = self.word == "or"
        for part in self.parts:  # twice as quick as all() or any()
            if part.holds(scope) == decisive:
                return decisive
        return not decisive

    def __str__(self) -> str:
        return f" {self.word} ".join(f"({p})" if isinstance(p, Junction) else str(p) for p in self.parts)


Condition = Comparison | Junction


def walk(node: Condition | Term) -> Iterator[Condition | Term]:
    yield node
    for part in getattr(node, "parts", ()):
        yield from walk(part)


def attributes_in(node: Condition | Term) -> list[Attribute]:
    return [each for each in walk(node) if isinstance(each, Attribute)]


def owners(node: Condition | Term) -> frozenset[str]:
    return frozenset(attribute.owner for attribute in attributes_in(node) if attribute.owner)


def conjuncts(condition: Condition) -> list[Condition]:
    if isinstance(condition, Junction) and condition.word == "and":
        return [each for part in condition.parts for each in conjuncts(part)]
    return [condition]


def all_of(*conditions: Condition | None) -> Condition | None:
    parts = tuple(part for condition in conditions if condition for part in conjuncts(condition))
    return Junction("and", parts) if len(parts) > 1 else next(iter(parts), None)


def as_filter(node: Any) -> Any:
    """A condition on one name, without that name."""
    if isinstance(node, Attribute):
        return replace(node, owner=None)
    return node if isinstance(node, Constant) else replace(node, parts=tuple(map(as_filter, node.parts)))
