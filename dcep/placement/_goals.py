"""What a placement should minimise, and what it must respect. docs/placement.md defines the terms."""

from collections.abc import Collection
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from dcep.cep.operators import Tree
from dcep.errors import InputError
from dcep.settings import Capacity, Number, Period, Settings, Text

Weight = Annotated[Number, Field(ge=0, le=1e6)]
Rate = Annotated[Number, Field(ge=0, le=1e9)]
Delay = Annotated[Number, Field(gt=0, le=1e6)]


class Objective(Settings):
    usage: Weight = 1.0
    delay: Weight = 0.0
    energy: Weight = 0.0
    load: Weight = 0.0
    hop_s: Delay = 0.001
    rates: Literal["declared", "measured"] = "declared"
    passing: Annotated[Number, Field(gt=0, le=1000)] = 0.5
    declared_hz: dict[Text, Rate] = {}
    window_s: Annotated[Period, Field(ge=1)] = 30.0

    @model_validator(mode="after")
    def _aims_at_something(self) -> Self:
        if not self.usage + self.delay + self.energy + self.load:
            raise ValueError("one of usage, delay, energy and load needs a weight above 0")
        return self

    def check(self, tree: Tree, streams: Collection[str]) -> None:
        for key in self.declared_hz:
            if key not in streams:
                operator_id(key, tree, "objective.declared_hz", "a stream or ")


class Constraints(Settings):
    pinned: dict[Text, Text] = {}
    capacity: Capacity = None
    capacities: dict[Text, Capacity] = {}
    delay_s: Delay | None = None

    @property
    def any(self) -> bool:
        return self != Constraints()

    def capacity_of(self, label: str) -> int | None:
        return self.capacities.get(label, self.capacity)


def operator_id(text: str, tree: Tree, key: str, alternative: str = "") -> int:
    if text not in map(str, range(len(tree))):
        raise InputError(
            f"{key}: expected {alternative}an operator's number from 0 to {len(tree) - 1}, "
            f"as `dcep query` shows them; found {text!r}"
        )
    return int(text)
