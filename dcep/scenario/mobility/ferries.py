"""Partitions that stand still, and ferries that shuttle along them from the first to the last and back."""

import math
from itertools import accumulate, combinations, cycle, islice, pairwise
from typing import Annotated, Self

from pydantic import Field, model_validator

from dcep.scenario.mobility._area import AreaScenario, Point, Streams, Track
from dcep.scenario.mobility.base import Roles

MAX_STOPS = 1000


class Ferries(AreaScenario, kind="ferries"):
    """Every node but the sink and the sources is a ferry."""

    stops: Annotated[list[Point], Field(min_length=2, max_length=MAX_STOPS)]

    @model_validator(mode="after")
    def _possible(self) -> Self:
        for x, y in self.stops:
            if not (0 <= x <= self.width_m and 0 <= y <= self.height_m):
                raise ValueError(f"stops has ({x:g}, {y:g}), outside width_m x height_m")
        if any(here == there for here, there in pairwise(self.stops)):
            raise ValueError("stops has the same point twice in a row")
        for x, y in self.pinned:
            if math.dist((x, y), self.stops[self._stop((x, y))]) > self.range_m:
                raise ValueError(
                    f"no stop is within range_m of ({x:g}, {y:g}), where a source or the sink is"
                )
        for here, there in combinations(self.pinned, 2):
            if self._stop(here) != self._stop(there) and math.dist(here, there) <= self.range_m:
                raise ValueError("range_m reaches from one partition to another, so they are none")
        return self

    def _stop(self, point: Point) -> int:
        return min(range(len(self.stops)), key=lambda stop: math.dist(point, self.stops[stop]))

    def legs_per_s(self) -> float:
        return self.speed * (len(self.stops) - 1) / sum(map(math.dist, self.stops, self.stops[1:]))

    def roles(self, seed: int) -> Roles:
        roles, areas = super().roles(seed), dict[int, list[str]]()
        for stream in sorted(self.sources_at):
            areas.setdefault(self._stop(self.sources_at[stream]), []).append(stream)
        areas.pop(self._stop(self.sink_at), None)
        ferries = tuple(range(len(self.pinned), self.nodes))
        return Roles(roles.labels, roles.sink, roles.sources, ferries, tuple(map(tuple, areas.values())))

    def wander(self, node: int, streams: Streams, duration_s: float) -> Track:
        """From a uniformly random point of the round trip."""
        trip = [*self.stops, *self.stops[-2::-1]]
        marks_m = [0.0, *accumulate(map(math.dist, trip, trip[1:]))]
        gone_m = streams(node).uniform(0, marks_m[-1])
        leg = max(leg for leg in range(len(trip) - 1) if marks_m[leg] <= gone_m)
        done = (gone_m - marks_m[leg]) / (marks_m[leg + 1] - marks_m[leg])
        (x, y), (next_x, next_y) = trip[leg], trip[leg + 1]
        track = [(0.0, x + (next_x - x) * done, y + (next_y - y) * done)]
        ahead = islice(cycle(trip[1:]), leg, None)
        while self.speed and track[-1][0] < duration_s:
            self.visit(track, next(ahead))
        return track
