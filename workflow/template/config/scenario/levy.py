"""scenario=levy: a Lévy walk, with many short flights and a few long ones. Check it: dcep conform levy"""

import math

from pydantic import Field

from dcep import MobilityModel


class LevyWalk(MobilityModel):
    """Flights in random directions, whose lengths follow a Pareto distribution. Walls reflect them."""

    alpha: float = Field(1.5, ge=0.1, le=2)  # the smaller, the more flights are long
    shortest_m: float = Field(2, gt=0)
    pause_s: float = Field(0, ge=0)  # after each flight

    def wander(self, node, streams, duration_s):
        random = streams(node)
        track = [(0.0, *self.anywhere(random))]
        while self.speed and track[-1][0] < duration_s:
            length_m = self.shortest_m * (1 - random.uniform()) ** (-1 / self.alpha)
            heading = random.uniform(0, math.tau)
            vx, vy = self.speed * math.cos(heading), self.speed * math.sin(heading)
            self.bounce(track, vx, vy, until_s=min(track[-1][0] + length_m / self.speed, duration_s))
            time_s, x, y = track[-1]
            track.append((time_s + self.pause_s, x, y))
        return track
