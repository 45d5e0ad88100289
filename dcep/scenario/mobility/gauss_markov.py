"""Gauss-Markov: speed and direction drift around their means, each step keeping `memory` of the last."""

import math
from typing import Annotated

from pydantic import Field

from dcep.core.settings import Number, Period
from dcep.scenario.mobility._area import AreaScenario, Streams, Track


class GaussMarkov(AreaScenario, kind="gauss_markov"):
    step_s: Period
    memory: Annotated[Number, Field(ge=0, le=1)]
    speed_spread: Annotated[Number, Field(ge=0, le=0.5)]
    direction_spread: Annotated[Number, Field(ge=0, le=100)]

    def legs_per_s(self) -> float:
        return 1 / self.step_s + self.speed / self.width_m + self.speed / self.height_m

    def wander(self, node: int, streams: Streams, duration_s: float) -> Track:
        random = streams(node)
        track = [(0.0, *self.anywhere(random))]
        heading, mirror_x, mirror_y = random.uniform(0, math.tau), 1, 1
        # Both deviations are standard normal from the start, so the process is stationary.
        haste, veer, fresh = random.normal(), random.normal(), math.sqrt(1 - self.memory**2)
        while self.speed and track[-1][0] < duration_s:
            speed = self.speed * max(0.0, 1 + self.speed_spread * haste)
            angle = heading + self.direction_spread * veer
            vx, vy = mirror_x * speed * math.cos(angle), mirror_y * speed * math.sin(angle)
            # A wall mirrors the mean direction too, or the node would keep pressing against it.
            sign_x, sign_y = self.bounce(track, vx, vy, track[-1][0] + self.step_s)
            mirror_x, mirror_y = mirror_x * sign_x, mirror_y * sign_y
            haste = self.memory * haste + fresh * random.normal()
            veer = self.memory * veer + fresh * random.normal()
        return track
