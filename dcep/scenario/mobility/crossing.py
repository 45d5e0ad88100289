"""A traffic light, node 0, and vehicles that are timed to pass it on green.

A node makes one trip after another in its lane, and is absent between them, so that a day needs few.
"""

import math
from typing import Annotated, NamedTuple, Self

from pydantic import Field, model_validator

from dcep.core.movement import Movement
from dcep.core.randomness import Stream
from dcep.core.settings import Integer, Number, Period
from dcep.core.units import MAX_NODES
from dcep.errors import InputError
from dcep.scenario.mobility._area import MAX_LEGS, Track
from dcep.scenario.mobility.base import Metres, Roles, Scenario
from dcep.scenario.mobility.layout import LANE_M

DAY_S = 86_400
REST_S = 10  # between a node's trips, at least: its last fix and its announcements are then gone

Lanes = Annotated[list[Annotated[Integer, Field(ge=0, le=1_000_000)]], Field(max_length=16)]


class _Lane(NamedTuple):
    approach: int
    number: int
    vehicles: int  # a day
    per_cycle: int  # at most


class Crossing(Scenario, kind="crossing"):
    vehicles: tuple[Lanes, Lanes]
    cycle_s: Annotated[Period, Field(ge=1, le=DAY_S)]
    split: Annotated[Number, Field(gt=0, lt=1)]
    speed: Annotated[Number, Field(ge=0.1, le=1000)]
    approach_m: Metres

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        if not 0 < self._shifts * sum(lane.per_cycle for lane in self._lanes) < MAX_NODES:
            raise ValueError(f"expected some vehicles, and fewer than {MAX_NODES:,} under way at once")
        return self

    @property
    def _lanes(self) -> list[_Lane]:
        return [
            _Lane(approach, number, count, math.ceil(count * self.cycle_s / DAY_S))
            for approach, counts in enumerate(self.vehicles)
            for number, count in enumerate(counts)
        ]

    @property
    def _shifts(self) -> int:
        """The cycles that pass before a node is free again."""
        green_s = self.cycle_s * max(self.split, 1 - self.split)
        return math.ceil((green_s + 2 * self.approach_m / self.speed + REST_S) / self.cycle_s)

    def check(self, duration_s: float) -> None:
        if 4 * sum(map(sum, self.vehicles)) * duration_s / DAY_S > MAX_LEGS:
            raise InputError(f"scenario.vehicles: a run may have {MAX_LEGS // 4:,} trips")

    def roles(self, seed: int) -> Roles:
        labels = (
            f"approach{lane.approach + 1}-lane{lane.number + 1}-{place}"
            for lane in self._lanes
            for place in range(self._shifts * lane.per_cycle)
        )
        return Roles(("light", *labels), 0, {})

    def movement(self, seed: int, duration_s: float) -> Movement:
        tracks: list[Track] = [[(0, 0, 0)]]
        for lane in self._lanes:
            tracks += self._trips(lane, seed, duration_s)
        return Movement.from_tracks(tracks, self.roles(seed).labels)

    def _trips(self, lane: _Lane, seed: int, duration_s: float) -> list[Track]:
        """A day's vehicles are spread evenly over its cycles, which begin with the first event."""
        tracks: list[Track] = [[(0, math.nan, math.nan)] for _ in range(self._shifts * lane.per_cycle)]
        random, first_s = (
            Stream(seed, "arrivals", f"{lane.approach} {lane.number}"),
            self.warmup_s + self.subscription_s,
        )
        green = (self.split, 1) if lane.approach else (0, self.split)
        # Lanes take turns in heading one way and the other.
        heading, aside = (-1) ** lane.number, (-1) ** lane.number * (lane.number // 2 + 0.5) * LANE_M
        start, end = (
            (aside, x) if lane.approach else (x, aside)
            for x in (-heading * self.approach_m, heading * self.approach_m)
        )
        half_s, shifts = self.approach_m / self.speed, self._shifts
        for cycle in range(math.ceil((duration_s - self.drain_s - first_s) / self.cycle_s - 1e-9)):
            before, after = (int(lane.vehicles * self.cycle_s * each // DAY_S) for each in (cycle, cycle + 1))
            for place in range(after - before):
                passes_s = first_s + (cycle + random.uniform(*green)) * self.cycle_s
                enters_s, leaves_s = passes_s - half_s, passes_s + half_s
                if enters_s > 0:
                    nowhere = math.nan, math.nan
                    trip = [(enters_s, *nowhere), (enters_s, *start), (leaves_s, *end), (leaves_s, *nowhere)]
                    tracks[cycle % shifts * lane.per_cycle + place] += trip
        return tracks
