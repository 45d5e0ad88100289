"""The triggers of adaptation, what they may know, and how all of them are damped."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from itertools import takewhile
from typing import Annotated, ClassVar, NamedTuple

from pydantic import Field

from dcep.core.parts import Component
from dcep.core.settings import Integer, Number, Period, Seconds, SecondsOrInf
from dcep.core.units import nanoseconds
from dcep.placement.base import View


class Outlook(NamedTuple):
    """What the sink knows of its query, by its hosts' reports, and of itself."""

    since_plan_s: float
    cost: float | None = None  # None while a report is missing
    lowest_cost: float | None = None  # since the last plan
    breached: bool = False  # whether it breaks a constraint
    view: View | None = None  # of the sink itself, as its policy has it; a run always gives one


class Adaptation(Component, group="adaptation"):
    """When a query's operators are placed anew."""

    BASES = "dcep.Trigger"


class Adaptive(Adaptation):
    hold_s: Seconds = 20  # the least time between two plans, and between two moves of an operator
    # without a route to a host, until its operators are placed anew; null never
    failure_s: Period | None = 30
    replay_s: SecondsOrInf = math.inf  # the most that sources then replay
    report_s: Seconds = 10  # the least time between a host's reports on an operator

    FRAGMENT = "_damping"

    watches_routes: ClassVar[bool] = False  # whether hosts report each change of their distances
    hosts_decide: ClassVar[bool] = False  # whether they are asked to `move`

    def has_begun(self, now_ns: int, from_ns: int) -> bool:
        """Long before a query's readings, there is nothing to save."""
        return now_ns >= from_ns - nanoseconds(self.hold_s)

    def is_due(self, outlook: Outlook) -> bool:
        """Whether the sink should ask the policy again."""
        return False

    def is_worth(self, old_cost: float, new_cost: float) -> bool:
        return False

    def move(self, routes: Sequence[Sequence[int]], hops_before: Sequence[int]) -> int | None:
        """Where an operator's host sends it of its own accord, given its routes to the children."""
        return None


class Trigger(Adaptive):
    """It has the policy asked again."""

    # the share of the cost that a new plan must save, unless it mends a broken constraint
    min_gain: Annotated[Number, Field(ge=0, lt=1)] = 0.1

    @abstractmethod
    def is_due(self, outlook: Outlook) -> bool: ...

    def is_worth(self, old_cost: float, new_cost: float) -> bool:
        return new_cost * (1 + 1e-9) < old_cost * (1 - self.min_gain)


class NoAdaptation(Adaptation, kind="none"):
    """Operators stay where they were first placed."""


class Periodic(Trigger, kind="periodic"):
    """The policy is asked again at fixed intervals."""

    period_s: Period = 60  # between two plans

    def is_due(self, outlook: Outlook) -> bool:
        return outlook.since_plan_s >= self.period_s


class Threshold(Trigger, kind="threshold"):
    """The policy is asked again when the placement's cost has risen."""

    rise: Annotated[Number, Field(gt=0, le=1000)] = 0.2  # by this share, over its lowest since the last plan

    watches_routes = True

    def is_due(self, outlook: Outlook) -> bool:
        cost, lowest = outlook.cost, outlook.lowest_cost
        return cost is not None and lowest is not None and cost > lowest * (1 + self.rise)


class Violation(Trigger, kind="violation"):
    """The policy is asked again while a constraint is broken."""

    watches_routes = True

    def is_due(self, outlook: Outlook) -> bool:
        return outlook.breached


class Thesis(Adaptive, kind="thesis"):
    """Algorithm 3 of the distributed placement thesis: each host decides alone, whatever the policy.

    When a route to a child has grown, the operator goes to the last node that the routes to its children
    share, if that is far enough away.
    """

    threshold_hops: Annotated[Integer, Field(ge=1)] = 3  # that the routes to the children must share

    hosts_decide = True

    def move(self, routes: Sequence[Sequence[int]], hops_before: Sequence[int]) -> int | None:
        if all(len(route) <= before for route, before in zip(routes, hops_before, strict=True)):
            return None
        common = list(takewhile(lambda hops: len(set(hops)) == 1, zip(*routes, strict=False)))
        return common[-1][0] if len(common) >= self.threshold_hops else None
