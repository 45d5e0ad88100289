"""Mobility models of rescue operations: teams in zones, and message ferries between partitions."""

import math
from itertools import accumulate, combinations, count, cycle, islice, pairwise
from typing import Annotated, Self

from pydantic import Field, model_validator

from dcep.core.settings import Integer, Seconds, Settings
from dcep.scenario.mobility.area import MobilityModel, Point, Streams, Track
from dcep.scenario.mobility.base import Metres
from dcep.scenario.roles import Roles


class Zone(Settings):
    at: Point  # its lower left corner
    size: tuple[Metres, Metres]  # its width and height


class Team(Settings):
    zones: list[str] = Field(min_length=1)  # visited in turn
    share: Annotated[Integer, Field(ge=0, le=1000)]  # the mobile nodes are divided among the teams by it
    pause_s: Seconds  # at each point


class DisasterArea(MobilityModel, kind="disaster_area"):
    """A disaster area: teams work within a zone, or shuttle between zones, as stretcher bearers do."""

    zones: dict[str, Zone]  # by name
    teams: dict[str, Team]  # by name; each visits a random point of its zones in turn

    @model_validator(mode="after")
    def _laid_out(self) -> Self:
        for name, zone in self.zones.items():
            far = zone.at[0] + zone.size[0], zone.at[1] + zone.size[1]
            if self.inside(*zone.at) != zone.at or self.inside(*far) != far:
                raise ValueError(f"zones.{name} reaches outside width_m x height_m")
        for name, team in self.teams.items():
            for unknown in sorted(set(team.zones) - set(self.zones)):
                raise ValueError(f"teams.{name}: there is no zone {unknown!r}")
        if not any(team.share for team in self.teams.values()):
            raise ValueError("teams: at least one needs a share above 0")
        return self

    def legs_per_s(self) -> float:
        return 3 * self.speed / min(max(zone.size) for zone in self.zones.values())

    def team_of(self, node: int) -> Team:
        """Nodes are dealt out in turn by the shares, so that adding nodes moves none to another team."""
        seats = sorted(
            ((seat + 0.5) / team.share, name)
            for name, team in self.teams.items()
            for seat in range(team.share)
        )
        return self.teams[seats[(node - len(self.pinned)) % len(seats)][1]]

    def wander(self, node: int, streams: Streams, duration_s: float) -> Track:
        random, team = streams(node), self.team_of(node)
        stops = count(random.below(len(team.zones)))

        def next_point() -> Point:
            zone = self.zones[team.zones[next(stops) % len(team.zones)]]
            return zone.at[0] + random.uniform(0, zone.size[0]), zone.at[1] + random.uniform(0, zone.size[1])

        track = [(0.0, *next_point())]
        while self.speed and track[-1][0] < duration_s:
            self.visit(track, next_point(), team.pause_s)
        return track


MAX_STOPS = 1000


class Ferries(MobilityModel, kind="ferries"):
    """Partitions that stand still, and ferries that shuttle along them from the first to the last and back.

    Every node but the sink and the sources is a ferry.
    """

    # in turn; a source is in the partition of its nearest stop
    stops: Annotated[list[Point], Field(min_length=2, max_length=MAX_STOPS)]

    @model_validator(mode="after")
    def _possible(self) -> Self:
        self._check_inside("stops", self.stops)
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
