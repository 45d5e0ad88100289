"""Reference point group: a group's centre moves by random waypoint, and its members stray around it."""

import math
from typing import Annotated, Self

from pydantic import Field, model_validator

from dcep.core.settings import Integer, Seconds
from dcep.scenario.mobility._area import AreaScenario, Point, Streams, Track
from dcep.scenario.mobility.base import Metres


class ReferencePointGroup(AreaScenario, kind="reference_point_group"):
    group_size: Annotated[Integer, Field(ge=1)]
    group_radius_m: Metres
    pause_s: Seconds

    @model_validator(mode="after")
    def _room(self) -> Self:
        if 3 * self.group_radius_m > min(self.width_m, self.height_m):
            raise ValueError("group_radius_m may be at most a third of width_m and height_m")
        return self

    def legs_per_s(self) -> float:
        return 3 * super().legs_per_s()

    def wander(self, node: int, streams: Streams, duration_s: float) -> Track:
        # Every member draws the same path for the centre, a radius clear of the walls.
        shared, own = streams(f"group {(node - len(self.pinned)) // self.group_size}"), streams(node)
        radius = self.group_radius_m

        def waypoint() -> Point:
            return shared.uniform(radius, self.width_m - radius), shared.uniform(
                radius, self.height_m - radius
            )

        centre = [(0.0, *waypoint())]
        while self.speed and centre[-1][0] < duration_s:
            self.visit(centre, waypoint(), self.pause_s)
        track: Track = []
        for index, (time, x, y) in enumerate(centre):
            if index and (x, y) == centre[index - 1][1:]:  # the end of a pause
                track.append((time, *track[-1][1:]))
            else:
                distance, angle = radius * math.sqrt(own.uniform()), own.uniform(0, math.tau)
                track.append((time, x + distance * math.cos(angle), y + distance * math.sin(angle)))
        return track
