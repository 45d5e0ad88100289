"""A disaster area: teams work within a zone, or shuttle between zones, as stretcher bearers do."""

from itertools import count
from typing import Annotated, Self

from pydantic import Field, model_validator

from dcep.core.settings import Integer, Seconds, Settings
from dcep.scenario.mobility._area import AreaScenario, Point, Streams, Track
from dcep.scenario.mobility.base import Metres


class Zone(Settings):
    at: Point  # its lower left corner
    size: tuple[Metres, Metres]


class Team(Settings):
    zones: list[str] = Field(min_length=1)  # visited in turn
    share: Annotated[Integer, Field(ge=0, le=1000)]
    pause_s: Seconds


class DisasterArea(AreaScenario, kind="disaster_area"):
    zones: dict[str, Zone]
    teams: dict[str, Team]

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
