"""An aggregate depends on its window alone, however it is computed, and its queries keep the invariant."""

import math
from collections.abc import Sequence
from copy import deepcopy
from decimal import Decimal
from typing import Any

from dcep.cep.functions import Aggregate, as_number, decimal
from dcep.core.parts import fault, guarded
from dcep.errors import InputError
from dcep.study.conformance._queries import check_queries, loaded, median, repeatable, sample_values

SIZES = (1, 2, 3, 5, 8, 20, 4, 1)  # between which a window grows and shrinks
STEPS = 40  # at each size
IN_QUERIES = 5
TOLERANCE = 1e-5  # for running sums of floats, whose rounding a square root magnifies

Window = list[Any]


def check(name: str, overrides: Sequence[str]) -> str:
    aggregate = loaded(Aggregate, name)  # type: ignore[type-abstract]
    values: list[Any] = [1 if aggregate.counts else value for value in sample_values(len(SIZES) * STEPS)]
    values = list(map(decimal, values)) if aggregate.exact else values
    windows, first = [], 0
    for end in range(1, len(values) + 1):
        first = max(first, end - SIZES[(end - 1) // STEPS])
        windows.append(values[first:end])

    def compute(window: Window) -> Decimal:
        return as_number(aggregate, "compute", aggregate.compute(list(window)))

    answers = repeatable(aggregate, compute, windows, _shown)
    with guarded(aggregate):
        runs = _check_running(aggregate, windows, answers)
    typical = (answer for window, answer in zip(windows, answers, strict=True) if len(window) == IN_QUERIES)
    bound = median(typical, overrides)
    queries = [
        f"{name}(F.value, {IN_QUERIES}) >= {bound} reuse",
        f"{name}(A.value, {IN_QUERIES}s) >= {bound} & ({name}(D.value, {IN_QUERIES}) <= {bound} | B)",
    ]
    said = "its answers depend on the window alone" + ", and the running ones equal them" * runs
    return f"{said}; {check_queries(aggregate, queries, overrides)}"


def _shown(window: Window) -> str:
    return f"the window [{', '.join(map(str, window))}]"


def _check_running(aggregate: Aggregate, windows: list[Window], answers: list[Decimal | InputError]) -> bool:
    """False if it has none. It moves at each step, as in a migration, and what is left behind runs on."""
    running, held = aggregate.running(), list[Any]()
    if running is None:
        return False
    for window, answer in zip(windows, answers, strict=True):
        left_behind, running = running, deepcopy(running)
        for other in left_behind, aggregate.running() or left_behind:
            other.add(windows[0][0])
        held.append(window[-1])
        running.add(window[-1])
        while len(held) > len(window):
            running.remove(held.pop(0))
        if isinstance(answer, InputError):
            raise answer
        result = as_number(aggregate, "running", running.result())
        if not (
            (result.is_nan() and answer.is_nan())
            or math.isclose(result, answer, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
        ):
            what = f"for {_shown(window)}, the running result is {result}, and compute gives {answer}"
            raise fault(aggregate, "running", what)
    return True
