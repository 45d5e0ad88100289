"""Any condition on two events, such as `abs(a.value - b.value) > 5`. Floats decide, unless it is close."""

from collections.abc import Callable

import numpy as np

from dcep.cep.columnar.readings import Columns, Named, Unsuited
from dcep.cep.conditions import COMPARATORS, Arithmetic, Condition, Constant, Junction, Term, owners

_CLOSE = 1e-12  # of the terms' sizes. A float is off by 1e-16, and a term has at most 64 operations

Estimate = Callable[[int, int], float]  # given the two events' indices
_COMBINED: dict[str, Callable[..., Estimate]] = {
    "+": lambda one, other: lambda a, b: one(a, b) + other(a, b),
    "-": lambda one, other: lambda a, b: one(a, b) - other(a, b),
    "*": lambda one, other: lambda a, b: one(a, b) * other(a, b),
    "abs": lambda one: lambda a, b: abs(one(a, b)),
}


def estimating(condition: Condition, columns: Columns, old: Named, new: Named) -> Callable[[int, int], bool]:
    if isinstance(condition, Junction):
        tests = [estimating(part, columns, old, new) for part in condition.parts]
        join = any if condition.word == "or" else all
        return lambda a, b: join(test(a, b) for test in tests)
    (left, size), (right, other_size) = (_estimate(part, columns, old, new) for part in condition.parts)
    compare, margin = COMPARATORS[condition.comparator], _CLOSE * (size + other_size)
    attributes, evaluate = columns.exactly(condition)

    def holds(a: int, b: int) -> bool:
        if abs(excess := left(a, b) - right(a, b)) > margin:
            return compare(excess, 0)
        codes = [
            columns.codes(each.key)[old[each.owner][a] if each.owner in old else new[each.owner][b]]
            for each in attributes
        ]
        return bool(evaluate(codes))

    return holds


def _estimate(term: Term, columns: Columns, old: Named, new: Named) -> tuple[Estimate, float]:
    """With a bound on its size, and on those of its parts, which is at least 1. It is NaN without a value."""
    if isinstance(term, Constant):
        if not isinstance(constant := term.value, float):
            raise Unsuited
        return (lambda a, b: constant), max(abs(constant), 1)
    if (is_old := owners(term) <= old.keys()) or owners(term) <= new.keys():
        values = columns.sizes(term, old if is_old else new)
        own, size = values.data, float(np.nanmax(np.abs(values), initial=1))
        return (lambda a, b: own[a]) if is_old else (lambda a, b: own[b]), size
    if not isinstance(term, Arithmetic) or term.sign not in _COMBINED:
        raise Unsuited
    parts, sizes = zip(*(_estimate(part, columns, old, new) for part in term.parts), strict=True)
    return _COMBINED[term.sign](*parts), sizes[0] * sizes[1] if term.sign == "*" else sum(sizes)
