"""The classic synthetic mobility models, in which nodes roam a rectangle at random."""

import math
from itertools import accumulate
from typing import Annotated, Self

from pydantic import Field, model_validator

from dcep.core.randomness import Stream
from dcep.core.settings import Integer, Number, Period, Seconds, Settings
from dcep.scenario.mobility.area import MobilityModel, Point, Streams, Track
from dcep.scenario.mobility.base import Metres


class RandomWaypoint(MobilityModel, kind="random_waypoint"):
    """Random waypoint: straight to a uniformly random point, a pause, and again."""

    pause_s: Seconds = 0  # at each waypoint
    steady_state: bool = False  # true starts nodes as they are spread in the long run, not uniformly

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


class Stage(Settings):
    for_s: Period  # its length
    pace: Annotated[Number, Field(ge=0, le=1000)]  # times the scenario's speed
    present: Annotated[Number, Field(ge=0, le=1)]  # the share of the mobile nodes; the others are absent


class Stages(MobilityModel, kind="stages"):
    """Random waypoint in stages, each with its own speed and number of nodes.

    The first stage counts from the first reading, and begins with the run. The last never ends.
    """

    # as [{for_s:600,pace:8,present:0.5}]
    stages: Annotated[list[Stage], Field(min_length=1, max_length=1000)]

    def legs_per_s(self) -> float:
        return super().legs_per_s() * max(stage.pace for stage in self.stages)

    def wander(self, node: int, streams: Streams, duration_s: float) -> Track:
        random, first = streams(node), len(self.pinned)
        lengths_s = (stage.for_s for stage in self.stages[:-1])
        _, *ends_s = accumulate(lengths_s, initial=self.warmup_s + self.subscription_s)
        time_s, here, goal = 0.0, self.anywhere(random), self.anywhere(random)
        track: Track = []
        for stage, end_s in zip(self.stages, [*ends_s, math.inf], strict=True):
            speed = self.speed * stage.pace
            if node - first >= round(stage.present * (self.nodes - first)):
                track.append((time_s, math.nan, math.nan))  # it comes back where it left
                track += [(end_s, math.nan, math.nan)] if end_s < math.inf else []
            else:
                track.append((time_s, *here))
                while speed and time_s < min(end_s, duration_s):
                    needed_s = math.dist(here, goal) / speed
                    if time_s + needed_s <= end_s:
                        time_s, here, goal = time_s + needed_s, goal, self.anywhere(random)
                    else:
                        done = (end_s - time_s) / needed_s
                        here = here[0] + (goal[0] - here[0]) * done, here[1] + (goal[1] - here[1]) * done
                        time_s = end_s
                    track.append((time_s, *here))
                track += [(end_s, *here)] if not speed and end_s < math.inf else []
            if end_s > duration_s:
                break
            time_s = end_s
        return track


class RandomWalk(MobilityModel, kind="random_walk"):
    """Random walk: a uniformly random direction every step, reflected at the walls."""

    step_s: Period = 20  # between changes of direction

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


class RandomDirection(MobilityModel, kind="random_direction"):
    """Random direction: straight on to a wall, a pause, and off in a uniformly random inward direction."""

    pause_s: Seconds = 0  # at each wall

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


class GaussMarkov(MobilityModel, kind="gauss_markov"):
    """Gauss-Markov: speed and direction drift around their means, each step keeping `memory` of the last."""

    step_s: Period = 5  # between changes of speed and direction
    # the correlation of successive steps: 0 is memoryless, 1 a straight line
    memory: Annotated[Number, Field(ge=0, le=1)] = 0.75
    speed_spread: Annotated[Number, Field(ge=0, le=0.5)] = 0.2  # standard deviation, as a share of speed
    direction_spread: Annotated[Number, Field(ge=0, le=100)] = 0.8  # standard deviation, in radians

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


Blocks = Annotated[Integer, Field(ge=1, le=10_000)]


class Manhattan(MobilityModel, kind="manhattan"):
    """Manhattan grid: along streets, going straight on at a crossing or turning to either side."""

    blocks_x: Blocks = 5  # across the width
    blocks_y: Blocks = 3  # across the height
    turn_probability: Annotated[Number, Field(ge=0, le=1)] = 0.5  # at a crossing, to either side

    def legs_per_s(self) -> float:
        return self.speed * max(self.blocks_x / self.width_m, self.blocks_y / self.height_m)

    def _point(self, column: float, row: float) -> Point:
        return self.width_m * column / self.blocks_x, self.height_m * row / self.blocks_y

    def wander(self, node: int, streams: Streams, duration_s: float) -> Track:
        random = streams(node)
        # It starts anywhere on the streets, heading for the crossing (column, row).
        across_m, up_m = self.width_m * (self.blocks_y + 1), self.height_m * (self.blocks_x + 1)
        dx, dy = (1, 0) if random.uniform(0, across_m + up_m) < across_m else (0, 1)
        column, row = random.below(self.blocks_x + dy), random.below(self.blocks_y + dx)
        along = random.uniform()
        track = [(0.0, *self._point(column + dx * along, row + dy * along))]
        if random.below(2):
            column, row = column + dx, row + dy
        else:
            dx, dy = -dx, -dy
        while self.speed and track[-1][0] < duration_s:
            self.visit(track, self._point(column, row))
            ahead, *sides = [
                (x, y) if 0 <= column + x <= self.blocks_x and 0 <= row + y <= self.blocks_y else None
                for x, y in [(dx, dy), (-dy, dx), (dy, -dx)]
            ]
            turns = [side for side in sides if side]
            if random.uniform() < self.turn_probability or not ahead:
                dx, dy = turns[random.below(len(turns))]
            column, row = column + dx, row + dy
        return track


class ReferencePointGroup(MobilityModel, kind="reference_point_group"):
    """Reference point group: a group's centre moves by random waypoint, and its members stray around it."""

    group_size: Annotated[Integer, Field(ge=1)] = 3  # nodes in a group
    group_radius_m: Metres = 10  # how far members stray from their group's centre
    pause_s: Seconds = 0  # at each waypoint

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
