"""Consumers around one producer, node 0: on a road or a crossing, or spread over a disc."""

import math
from itertools import product
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from dcep.core.movement import Movement, numbered
from dcep.core.randomness import Stream
from dcep.core.settings import Number
from dcep.scenario.mobility._area import Track, check_legs
from dcep.scenario.mobility.base import Metres, NodeCount, Roles, Scenario

LANE_M = 3.5


class Layout(Scenario, kind="layout"):
    form: Literal["road", "crossing", "uniform", "grid"]
    nodes: NodeCount
    radius_m: Metres
    speed: Annotated[Number, Field(ge=0, le=1000)]
    movers: Literal["consumers", "producer"]
    route_m: Metres

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.speed and self.form != "road":
            raise ValueError("only on a road do nodes move, so speed must be 0")
        return self

    def check(self, duration_s: float) -> None:
        legs_per_m = self.nodes / self.radius_m if self.movers == "consumers" else 1 / self.route_m
        check_legs(duration_s * self.speed * legs_per_m)

    def roles(self, seed: int) -> Roles:
        return Roles(numbered(self.nodes), 0, {})

    def movement(self, seed: int, duration_s: float) -> Movement:
        producer: Track = [(0, 0, 0)]
        if self.movers == "producer":
            producer = self._driven(0, 0, 1, self.route_m / 2, duration_s)
        if self.form == "grid":
            return Movement.from_tracks([producer, *([(0, *point)] for point in self._grid())])
        randoms = (Stream(seed, "layout", node) for node in range(1, self.nodes))
        return Movement.from_tracks([producer, *(self._consumer(random, duration_s) for random in randoms)])

    def _consumer(self, random: Stream, duration_s: float) -> Track:
        if self.form == "uniform":
            distance, angle = self.radius_m * math.sqrt(random.uniform()), random.uniform(0, math.tau)
            return [(0, distance * math.cos(angle), distance * math.sin(angle))]
        lanes = 2 if self.form == "road" else 4
        aside = (random.below(lanes) - (lanes - 1) / 2) * LANE_M
        half_m = math.sqrt(max(self.radius_m**2 - aside**2, self.radius_m**2 / 4))  # of a lane in the disc
        along = random.uniform(-half_m, half_m)
        if self.form == "crossing":
            return [(0, along, aside) if random.below(2) else (0, aside, along)]
        if self.movers == "producer":
            return [(0, along, aside)]
        return self._driven(along, aside, 1 if aside > 0 else -1, half_m, duration_s)

    def _driven(self, x: float, y: float, heading: int, half_m: float, duration_s: float) -> Track:
        """It turns at either end."""
        track: Track = [(0, x, y)]
        while self.speed and track[-1][0] < duration_s:
            time_s, x, _ = track[-1]
            track.append((time_s + abs(heading * half_m - x) / self.speed, heading * half_m, y))
            heading = -heading
        return track

    def _grid(self) -> list[tuple[float, float]]:
        """The centres of the squares nearest to the producer, which together are as large as the disc."""
        count = self.nodes - 1
        side = math.ceil(math.sqrt(count / math.pi)) + 1
        steps = [step + 0.5 for step in range(-side, side)]
        cells = sorted(product(steps, steps), key=lambda cell: (math.hypot(*cell), cell))[:count]
        spacing_m = self.radius_m * min(math.sqrt(math.pi / count), (1 - 1e-9) / math.hypot(*cells[-1]))
        return [(x * spacing_m, y * spacing_m) for x, y in cells]
