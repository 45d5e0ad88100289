"""What a placement should minimise, and what it must respect. docs/placement.md defines the terms."""

from collections.abc import Collection, Sequence
from operator import mul
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from dcep.cep.operators import Tree
from dcep.core.settings import IF_GIVEN, Capacity, Number, Period, Settings, Text
from dcep.errors import InputError

Weight = Annotated[Number, Field(ge=0, le=1e6)]
Rate = Annotated[Number, Field(ge=0, le=1e9)]
Delay = Annotated[Number, Field(gt=0, le=1e6)]


class Prices(Settings):
    """For how many hops a plan counts one over each kind of link."""

    radio: Weight = 1.0
    wired: Weight = 1.0
    cellular: Weight = 1.0

    @property
    def by_link(self) -> tuple[float, float, float]:
        return self.radio, self.wired, self.cellular


class Objective(Settings):
    usage: Weight = 1.0  # the weight of network usage
    delay: Weight = 0.0  # the weight of delay
    energy: Weight = 0.0  # the weight of energy
    load: Weight = 0.0  # the weight of the busiest node's load
    hop_s: Delay = 0.001  # the delay that a plan reckons with for a hop
    rates: Literal["declared", "measured"] = "declared"  # or measured, by the hosts of a query that adapts
    # the share of its input that an operator passes on
    passing: Annotated[Number, Field(gt=0, le=1000)] = 0.5
    declared_hz: dict[Text, Rate] = {}  # events a second instead, by stream or operator, as {A:10,2:0.1}
    window_s: Annotated[Period, Field(ge=1)] = 30.0  # over which rates are measured
    prices: Annotated[Prices | None, IF_GIVEN] = None  # across a backhaul, as {wired:0.1,cellular:10}

    @model_validator(mode="after")
    def _aims_at_something(self) -> Self:
        if not self.usage + self.delay + self.energy + self.load:
            raise ValueError("one of usage, delay, energy and load needs a weight above 0")
        return self

    def distance(self, hops_by_link: Sequence[int]) -> float:
        """A route's hops, each at its price."""
        return sum(map(mul, hops_by_link, self.prices.by_link) if self.prices else hops_by_link)

    def far(self, nodes: int) -> float:
        """The distance of a route that is missing: more than any other's."""
        return nodes * max(1, *self.prices.by_link) if self.prices else nodes

    def check(self, tree: Tree, streams: Collection[str]) -> None:
        for key in self.declared_hz:
            if key not in streams:
                operator_id(key, tree, "objective.declared_hz", "a stream or ")


class Constraints(Settings):
    pinned: dict[Text, Text] = {}  # nodes' labels by the number of an operator of `query`, as {2:7}
    capacity: Capacity = None  # the most operators of one query on a node
    capacities: dict[Text, Capacity] = {}  # in its place, by label, class or pattern, as {0:0,7:null}
    total_capacity: Annotated[Capacity, IF_GIVEN] = (
        None  # the most operators of all queries together on a node
    )
    total_capacities: Annotated[dict[Text, Capacity], IF_GIVEN] = {}  # in its place, as `capacities` are
    # the longest way from a source to the sink, by objective.hop_s and processing
    delay_s: Delay | None = None

    @property
    def any(self) -> bool:
        return bool(self.pinned) or self.limits

    @property
    def limits(self) -> bool:
        """Whether there are any but pins."""
        return (self.capacity, self.capacities, self.delay_s) != (None, {}, None) or self.has_totals

    @property
    def has_totals(self) -> bool:
        return self.total_capacity is not None or bool(self.total_capacities)

    def capacity_of(self, label: str) -> int | None:
        """For one query."""
        return tighter(self.capacities.get(label, self.capacity), self.total_capacity_of(label))

    def total_capacity_of(self, label: str) -> int | None:
        return self.total_capacities.get(label, self.total_capacity)


def tighter(one: int | None, other: int | None) -> int | None:
    return one if other is None else other if one is None else min(one, other)


def operator_id(text: str, tree: Tree, key: str, alternative: str = "") -> int:
    if text not in map(str, range(len(tree))):
        raise InputError(
            f"{key}: expected {alternative}an operator's number from 0 to {len(tree) - 1}, "
            f"as `dcep query` shows them; found {text!r}"
        )
    return int(text)
