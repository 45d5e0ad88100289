"""A static line of nodes, with the sink at one end."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from dcep.core.movement import Movement, numbered
from dcep.core.settings import Number
from dcep.scenario.mobility.base import Metres, NodeCount, Roles, Scenario


class Chain(Scenario, kind="chain"):
    nodes: NodeCount
    spacing_m: Metres
    sources_along: dict[str, Annotated[Number, Field(gt=0, le=1)]]

    @model_validator(mode="after")
    def _linked(self) -> Self:
        if self.spacing_m > self.range_m:
            raise ValueError("spacing_m exceeds range_m, so no node would hear another")
        return self

    def roles(self, seed: int) -> Roles:
        last = self.nodes - 1
        return Roles(
            numbered(self.nodes),
            0,
            {stream: max(1, round(part * last)) for stream, part in self.sources_along.items()},
        )

    def movement(self, seed: int, duration_s: float) -> Movement:
        return Movement.from_tracks([[(0, node * self.spacing_m, 0)] for node in range(self.nodes)])
