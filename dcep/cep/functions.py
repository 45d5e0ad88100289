"""The functions and aggregates that a query may name. docs/own_operators.md says how to write one."""

import inspect
import operator
from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Sequence
from decimal import ROUND_05UP, Context, Decimal
from functools import reduce
from numbers import Integral, Real
from typing import Any, ClassVar, Protocol, runtime_checkable

import numpy as np

from dcep.core.parts import Component, fault

# Decimal, so that 0.4 - 0.3 is 0.1 as it is on paper. The precision holds any sum of floats exactly.
DECIMALS = Context(prec=700, traps=[])
# An inexact quotient never ends in 0, so it compares with any float as the exact one would.
_QUOTIENTS = Context(prec=38, rounding=ROUND_05UP, traps=[])
NO_VALUE = Decimal("NaN")


def decimal(number: float) -> Decimal:
    return Decimal(repr(number))


def as_number(part: Component, method: str, answer: object) -> Decimal:
    """A part's answer; NaN if it has none. Anything but a number would make comparisons fail unseen."""
    if isinstance(answer, Decimal):
        number = answer
    elif answer is None:
        return NO_VALUE
    elif isinstance(answer, float):
        number = decimal(float(answer))
    elif isinstance(answer, Real | np.bool_):
        number = Decimal(int(answer)) if isinstance(answer, Integral) else decimal(float(answer))
    else:
        number = None
    if number is None or number.is_infinite():
        raise fault(part, method, f"expected a finite number or None, found {answer!r:.60}")
    return number


class Function(Component, group="function"):
    """As `abs` in `A[abs(value) > 3]`."""

    exact: ClassVar[bool] = False  # whether it is given Decimals in place of floats

    @abstractmethod
    def compute(self, *numbers: Any, **none: Any) -> object:
        """Its parameters are the function's. None or NaN is no value, with which no comparison holds."""

    def parameters(self) -> list[str]:
        """Raises InputError unless their number is fixed."""
        found = inspect.signature(self.compute).parameters.values()
        if any(each.kind > each.POSITIONAL_OR_KEYWORD or each.default is not each.empty for each in found):
            raise fault(self, "compute", "expected a fixed number of arguments, without defaults")
        return [each.name for each in found]

    def applied(self, numbers: Sequence[Decimal]) -> Decimal:
        answer = self.compute(*numbers) if self.exact else self.compute(*map(_plain, numbers))
        finite = type(answer) is Decimal and answer.is_finite()
        return answer if finite else as_number(self, "compute", answer)  # type: ignore[return-value]

    def __hash__(self) -> int:
        return hash(self.kind)


def _plain(number: Decimal) -> float:
    """A long integer, such as a tag's id, keeps every digit."""
    return int(number) if number.adjusted() >= 15 and number.as_tuple().exponent == 0 else float(number)


class Abs(Function, kind="abs"):
    exact = True

    def compute(self, number: Decimal) -> Decimal:
        return number.copy_abs()


@runtime_checkable
class Running(Protocol):
    """An aggregate of the values in a window, kept up to date. It holds nothing that they do not give."""

    def add(self, value: Any) -> None: ...

    def remove(self, value: Any) -> None:
        """The oldest one leaves."""

    def result(self) -> object:
        """What `compute` would say of them."""


class Aggregate(Component, group="aggregate"):
    """As `avg` in `avg(A.value, 60s) > 30`."""

    exact: ClassVar[bool] = False  # whether it is given Decimals in place of floats
    counts: ClassVar[bool] = False  # whether every value is 1, so that any attribute will do, or none

    @abstractmethod
    def compute(self, values: Sequence[Any]) -> object:
        """Of a window's one or more values, oldest first. None or NaN is no value, and so no match."""

    def running(self) -> Running | None:
        """For an empty window, if there is a faster way than to `compute` it anew at each reading."""
        return None

    def __hash__(self) -> int:
        return hash(self.kind)


class _Total:
    """It is exact, so it neither drifts nor depends on the values that have left."""

    def __init__(self) -> None:
        self.total, self.count = Decimal(0), 0

    def add(self, value: Decimal) -> None:
        self.total = DECIMALS.add(self.total, value)
        self.count += 1

    def remove(self, value: Decimal) -> None:
        self.total = DECIMALS.subtract(self.total, value)
        self.count -= 1

    def result(self) -> Decimal:
        return self.total


class _Mean(_Total):
    def result(self) -> Decimal:
        return _QUOTIENTS.divide(self.total, self.count)


class _Extreme:
    def __init__(self, outdoes: Callable[[float, float], bool]) -> None:
        self._outdoes = outdoes
        self._leaders: deque[float] = deque()  # no later value in the window outdoes them

    def add(self, value: float) -> None:
        leaders = self._leaders
        while leaders and self._outdoes(value, leaders[-1]):
            leaders.pop()
        leaders.append(value)

    def remove(self, value: float) -> None:
        if self._leaders[0] == value:
            self._leaders.popleft()

    def result(self) -> float:
        return self._leaders[0]


class Sum(Aggregate, kind="sum"):
    exact = True

    def compute(self, values: Sequence[Decimal]) -> Decimal:
        return reduce(DECIMALS.add, values)

    def running(self) -> Running:
        return _Total()


class Count(Sum, kind="count"):
    counts = True


class Avg(Sum, kind="avg"):
    def compute(self, values: Sequence[Decimal]) -> Decimal:
        return _QUOTIENTS.divide(super().compute(values), len(values))

    def running(self) -> Running:
        return _Mean()


class Min(Aggregate, kind="min"):
    def compute(self, values: Sequence[float]) -> float:
        return min(values)

    def running(self) -> Running:
        return _Extreme(operator.lt)


class Max(Aggregate, kind="max"):
    def compute(self, values: Sequence[float]) -> float:
        return max(values)

    def running(self) -> Running:
        return _Extreme(operator.gt)
