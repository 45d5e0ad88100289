"""Random walk: a uniformly random direction every step, reflected at the walls."""

import math

from dcep.core.settings import Period
from dcep.scenario.mobility._area import AreaScenario, Streams, Track


class RandomWalk(AreaScenario, kind="random_walk"):
    step_s: Period

    def legs_per_s(self) -> float:
        return 1 / self.step_s + self.speed / self.width_m + self.speed / self.height_m

    def wander(self, node: int, streams: Streams, duration_s: float) -> Track:
        random = streams(node)
        track = [(0.0, *self.anywhere(random))]
        while self.speed and track[-1][0] < duration_s:
            angle = random.uniform(0, math.tau)
            self.bounce(
                track, self.speed * math.cos(angle), self.speed * math.sin(angle), track[-1][0] + self.step_s
            )
        return track
