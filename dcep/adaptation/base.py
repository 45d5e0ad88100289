"""What a trigger may know, and how all of them are damped."""

from collections.abc import Sequence
from typing import Annotated, ClassVar, NamedTuple

from pydantic import Field

from dcep.settings import Component, Number, Period, Seconds, SecondsOrInf
from dcep.units import nanoseconds


class Outlook(NamedTuple):
    """What the sink knows of its query, by its hosts' reports."""

    since_plan_s: float
    cost: float | None = None  # None while a report is missing
    lowest_cost: float | None = None  # since the last plan
    breached: bool = False  # whether it breaks a constraint


class Adaptation(Component):
    pass


class Adaptive(Adaptation):
    hold_s: Seconds
    failure_s: Period | None
    replay_s: SecondsOrInf
    report_s: Seconds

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


class Replanning(Adaptive):
    min_gain: Annotated[Number, Field(ge=0, lt=1)]

    def is_worth(self, old_cost: float, new_cost: float) -> bool:
        return new_cost * (1 + 1e-9) < old_cost * (1 - self.min_gain)
