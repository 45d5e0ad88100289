"""Random direction: straight on to a wall, a pause, and off in a uniformly random inward direction."""

import math

from dcep.core.settings import Seconds
from dcep.scenario.mobility._area import AreaScenario, Streams, Track


class RandomDirection(AreaScenario, kind="random_direction"):
    pause_s: Seconds

    def legs_per_s(self) -> float:
        return self.speed / self.width_m + self.speed / self.height_m

    def wander(self, node: int, streams: Streams, duration_s: float) -> Track:
        random = streams(node)
        track = [(0.0, *self.anywhere(random))]
        while self.speed and track[-1][0] < duration_s:
            _, x, y = track[-1]
            angle = random.uniform(0, math.tau)
            dx, dy = math.cos(angle), math.sin(angle)
            side, top = self.to_wall(x, y, dx, dy)
            if side <= top and side > 0:
                self.visit(track, self.inside(math.copysign(math.inf, dx), y + dy * side), self.pause_s)
            elif top < side and top > 0:
                self.visit(track, self.inside(x + dx * top, math.copysign(math.inf, dy)), self.pause_s)
            # Otherwise it points out of the wall that it stands at, and is drawn again.
        return track
