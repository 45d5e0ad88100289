"""Random waypoint at a constant speed, around a sink and sources that stand still."""

import math
from typing import Annotated, Self

from pydantic import Field, model_validator

from dcep.errors import InputError
from dcep.randomness import Stream
from dcep.settings import Number, Seconds
from dcep.traces.links import links_in_range
from dcep.traces.mobility.base import Metres, NodeCount, Roles, Scenario
from dcep.traces.movement import Movement, numbered
from dcep.units import nanoseconds

MAX_DRAWS = 100
MAX_LEGS = 5_000_000

Point = tuple[Number, Number]


class RandomWaypoint(Scenario):
    nodes: NodeCount
    speed: Annotated[Number, Field(ge=0, le=1000)]
    pause_s: Seconds
    width_m: Metres
    height_m: Metres
    sink_at: Point
    sources_at: dict[str, Point]
    connected_start: bool

    @property
    def _pinned(self) -> list[tuple[float, float]]:
        return [self.sink_at, *(self.sources_at[stream] for stream in sorted(self.sources_at))]

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.nodes < len(self._pinned):
            raise ValueError(f"scenario.nodes must be at least {len(self._pinned)}, for the sink and sources")
        for x, y in self._pinned:
            if not (0 <= x <= self.width_m and 0 <= y <= self.height_m):
                raise ValueError(f"sink_at or sources_at has ({x:g}, {y:g}), outside width_m x height_m")
        return self

    def check(self, duration_s: float) -> None:
        mean_leg_m = max(self.width_m, self.height_m) / 3  # at least
        if self.nodes * self.speed * duration_s / mean_leg_m > MAX_LEGS:
            raise InputError(f"scenario.speed: so many nodes, so fast, so long pass {MAX_LEGS:,} waypoints")

    def roles(self) -> Roles:
        return Roles(
            numbered(self.nodes),
            0,
            {stream: node for node, stream in enumerate(sorted(self.sources_at), start=1)},
        )

    def movement(self, seed: int, duration_s: float) -> Movement:
        draws = range(MAX_DRAWS if self.connected_start else 0)
        return self._draw(seed, next((draw for draw in draws if self._connects(seed, draw)), 0), duration_s)

    def _connects(self, seed: int, draw: int) -> bool:
        """Whether the sink has a path to every source throughout the first second of the subscription."""
        until_s = self.warmup_s + 1
        links = links_in_range(self._draw(seed, draw, until_s), self.range_m, until_s)
        lasting = links.live(nanoseconds(self.warmup_s)) & links.live(nanoseconds(until_s))
        return links.reachable(0, lasting).issuperset(range(len(self._pinned)))

    def _draw(self, seed: int, draw: int, duration_s: float) -> Movement:
        pinned = [[(0.0, *point)] for point in self._pinned]
        streams = (Stream(seed, f"waypoints {draw}", node) for node in range(len(pinned), self.nodes))
        return Movement.from_tracks([*pinned, *(self._wander(stream, duration_s) for stream in streams)])

    def _wander(self, stream: Stream, duration_s: float) -> list[tuple[float, float, float]]:
        def point() -> tuple[float, float]:
            return stream.uniform(0, self.width_m), stream.uniform(0, self.height_m)

        time, here = 0.0, point()
        track = [(time, *here)]
        while self.speed and time < duration_s:
            there = point()
            time, here = time + math.dist(here, there) / self.speed, there
            track.append((time, *here))
            if self.pause_s:
                time += self.pause_s
                track.append((time, *here))
        return track
