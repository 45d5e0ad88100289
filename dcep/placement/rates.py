"""The rates that a query's operators are expected to have, from those that are declared for its streams."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from dcep.cep.operators import Operator, Role
from dcep.cep.patterns import Atom, Connective
from dcep.cep.pulls import is_join
from dcep.core.units import SECOND
from dcep.placement.goals import Objective

LONGEST_WINDOW_S = 3600  # that is reckoned with, where a query has none


class Rate(NamedTuple):
    """Of an operator's results."""

    events_hz: float
    event_bytes: int

    @property
    def bytes_hz(self) -> float:
        return self.events_hz * self.event_bytes


def expected_rates(
    operators: Iterable[Operator],
    of_stream: Callable[[str], Rate],
    objective: Objective,
    measured_hz: Mapping[int, float],
) -> dict[int, Rate]:
    """By id, of whole subtrees, children first. It takes streams for independent Poisson processes."""
    rates: dict[int, Rate] = {}
    for operator in operators:
        inputs = [of_stream(operator.stream)] if operator.stream else [rates[id] for id in operator.children]
        own_hz = _events_hz(operator, [each.events_hz for each in inputs], objective)
        size = max(each.event_bytes for each in inputs)
        own_hz = objective.declared_hz.get(str(operator.id), own_hz)
        rates[operator.id] = Rate(measured_hz.get(operator.id, own_hz), size)
    return rates


def leaf_passing(atom: Atom, objective: Objective) -> float:
    """A leaf's events for each of its readings."""
    return (min(1, objective.passing) if atom.condition or atom.aggregate else 1) / atom.count


def pair_passing(operator: Operator, objective: Objective) -> float:
    """The share of the pairs in a window that meet its conditions, and are of one group."""
    return min(1, objective.passing) if operator.conditions or operator.group else 1


def _events_hz(operator: Operator, inputs_hz: Sequence[float], objective: Objective) -> float:
    if isinstance(operator.action, Atom):
        return inputs_hz[0] * leaf_passing(operator.action, objective)
    needed = [
        hz for hz, input in zip(inputs_hz, operator.inputs, strict=True) if input.role is not Role.ABSENT
    ]
    if not is_join(operator) or len(needed) == 1:
        return sum(needed)
    rules, first, last = operator.rules, needed[0], needed[-1]
    reach_s = min(rules.window_ns / SECOND, LONGEST_WINDOW_S) * pair_passing(operator, objective)
    # The inputs whose events can complete a match, each with the rate of its partners.
    closers = [(last, first)] + [(first, last)] * (operator.action is not Connective.THEN)
    if rules.selection == "each":
        found = sum(own * other * reach_s for own, other in closers)
    else:
        found = sum(own * -math.expm1(-other * reach_s) for own, other in closers)
    if rules.consumption == "reuse":
        return found
    return min(found, max(first, last) if rules.selection == "each" else min(first, last))
