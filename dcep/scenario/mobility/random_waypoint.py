"""Random waypoint: straight to a uniformly random point, a pause, and again."""

import math

from dcep.core.randomness import Stream
from dcep.core.settings import Seconds
from dcep.scenario.mobility._area import AreaScenario, Streams, Track


class RandomWaypoint(AreaScenario, kind="random_waypoint"):
    pause_s: Seconds
    steady_state: bool = False

    def wander(self, node: int, streams: Streams, duration_s: float) -> Track:
        random = streams(node)
        track = (
            self._under_way(random) if self.steady_state and self.speed else [(0.0, *self.anywhere(random))]
        )
        while self.speed and track[-1][0] < duration_s:
            self.visit(track, self.anywhere(random), self.pause_s)
        return track

    def _under_way(self, random: Stream) -> Track:
        """The rest of a trip seen at a random instant: one is chosen in proportion to how long it takes."""
        longest_s = math.hypot(self.width_m, self.height_m) / self.speed + self.pause_s
        while True:
            start, end = self.anywhere(random), self.anywhere(random)
            travel_s, gone_s = math.dist(start, end) / self.speed, random.uniform(0, longest_s)
            if gone_s >= travel_s + self.pause_s:
                continue
            if gone_s >= travel_s:
                return [(0.0, *end), (travel_s + self.pause_s - gone_s, *end)]
            done = gone_s / travel_s
            track = [(0.0, start[0] + (end[0] - start[0]) * done, start[1] + (end[1] - start[1]) * done)]
            self.visit(track, end, self.pause_s)
            return track
