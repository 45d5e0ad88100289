"""Whether events are pushed to an operator or wait until it pulls them, and the choice of which wait."""

import math
from collections.abc import Collection, Mapping
from typing import NamedTuple

from dcep.cep.operators import Operator, Tree
from dcep.cep.pulls import Pull, pulls_of
from dcep.core.parts import Component
from dcep.core.units import SECOND
from dcep.placement.goals import Objective
from dcep.placement.rates import Rate, pair_passing


class Communication(Component, group="communication"):
    """How events get to the operators that take them."""


class Push(Communication, kind="push"):
    """Every event is sent as soon as it is made."""


class PushPull(Communication, kind="push_pull"):
    """Push-pull, after Akdere et al. and Purtzel et al.

    A frequent stream waits at its source until a rare event asks for its window, with the predicate's values.
    """

    learns: bool = True  # whether operators choose again by the rates that they see, or keep to the declared


class Tariff(NamedTuple):
    """What a choice between push and pull reckons with, in bytes on each hop."""

    ack: int
    trip: int  # a request and the watermark that answers it, both acknowledged
    interval_s: float  # between watermarks

    def among(self, producers: int) -> "Tariff":
        """Each of a stream's producers gets every request, and answers it."""
        return self._replace(trip=self.trip * producers)

    def pushing(self, pulled: Rate) -> float:
        """A second."""
        return pulled.events_hz * (pulled.event_bytes + self.ack)

    def pulling(self, pull: Pull, trigger_hz: float, pulled: Rate, passing: float) -> float:
        """The same. A trigger that is no rarer never pays."""
        if trigger_hz >= pulled.events_hz:
            return math.inf
        share, trips_hz = share_pulled(pull, trigger_hz, passing), trigger_hz
        if pull.is_tested and pull.ahead_ns:  # progress in an open window must be asked for
            open_share = -math.expm1(-trigger_hz * pull.ahead_ns / SECOND)
            trips_hz += share * pulled.events_hz + open_share / self.interval_s
        return trips_hz * self.trip + share * self.pushing(pulled)


def share_pulled(pull: Pull, trigger_hz: float, passing: float) -> float:
    """Of the events: those that lie in some trigger's window, and pass its test."""
    span_s = (pull.before_ns + pull.ahead_ns) / SECOND
    return -math.expm1(-trigger_hz * span_s * (passing if pull.is_tested else 1))


class Steps(NamedTuple):
    """Of a subtree: what is pulled, and what its leaves then send in a second."""

    cost: float
    pulls: tuple[Pull, ...] = ()


def cheapest_steps(
    tree: Tree, rates: Mapping[int, Rate], tariff: Tariff, objective: Objective, waiting: Mapping[int, int]
) -> Steps:
    """By dynamic programming from the leaves up. Only the leaves `waiting` may be pulled, from so many."""
    best: dict[int, Steps] = {}
    for operator in tree:
        if operator.stream:
            best[operator.id] = Steps(tariff.pushing(rates[operator.id]))
            continue
        pushed = [best[child] for child in operator.children]
        options = {-1: pushed}  # by trigger
        for pull in possible_pulls(operator, tree, waiting):
            sides = options.setdefault(pull.trigger, list(pushed))
            pulled = pulled_steps(pull, rates, tariff, objective, waiting)
            sides[pull.side] = min(sides[pull.side], pulled, key=_cost)
        joined = (
            Steps(sum(map(_cost, sides)), tuple(pull for side in sides for pull in side.pulls))
            for sides in options.values()
        )
        best[operator.id] = min(joined, key=_cost)
    return best[tree[-1].id]


def possible_pulls(operator: Operator, tree: Tree, waiting: Collection[int]) -> list[Pull]:
    return [pull for pull in pulls_of(operator, tree) if all(leaf.id in waiting for leaf in pull.leaves)]


def pulled_steps(
    pull: Pull, rates: Mapping[int, Rate], tariff: Tariff, objective: Objective, waiting: Mapping[int, int]
) -> Steps:
    operator = pull.operator
    trigger_hz, passing = rates[operator.children[pull.trigger]].events_hz, pair_passing(operator, objective)
    costs = (
        tariff.among(waiting[leaf.id]).pulling(pull, trigger_hz, rates[leaf.id], passing)
        for leaf in pull.leaves
    )
    return Steps(sum(costs), (pull,))


def _cost(steps: Steps) -> float:
    return steps.cost
