"""Scenarios with a fixed geometry: a chain, consumers around a producer, and a road crossing."""

import math
from itertools import product
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from dcep.core.movement import Movement, numbered
from dcep.core.randomness import Stream
from dcep.core.settings import Integer, Number, Period
from dcep.core.units import MAX_NODES
from dcep.errors import InputError
from dcep.scenario.mobility.area import MAX_LEGS, Track, check_legs
from dcep.scenario.mobility.base import Metres, NodeCount, Scenario
from dcep.scenario.roles import Roles


class Chain(Scenario, kind="chain"):
    """A static line of nodes, with the sink at one end."""

    nodes: NodeCount = 20  # with the sink and the sources
    spacing_m: Metres = 15  # between neighbours
    sources_along: dict[str, Annotated[Number, Field(gt=0, le=1)]]  # how far along each stream's source is

    @model_validator(mode="after")
    def _linked(self) -> Self:
        if self.spacing_m > self.range_m:
            raise ValueError("spacing_m exceeds range_m, so no node would hear another")
        return self

    def roles(self, seed: int) -> Roles:
        last = self.nodes - 1
        return Roles(
            numbered(self.nodes),
            0,
            {stream: max(1, round(part * last)) for stream, part in self.sources_along.items()},
        )

    def movement(self, seed: int, duration_s: float) -> Movement:
        return Movement.from_tracks([[(0, node * self.spacing_m, 0)] for node in range(self.nodes)])


LANE_M = 3.5


class Layout(Scenario, kind="layout"):
    """Consumers around one producer, node 0: on a road or a crossing, or spread over a disc."""

    form: Literal["road", "crossing", "uniform", "grid"]  # where in the disc the consumers are
    nodes: NodeCount = 121  # with the producer
    radius_m: Metres = 700  # of the disc
    speed: Annotated[Number, Field(ge=0, le=1000)] = 0  # m/s, on a road
    movers: Literal["consumers", "producer"] = "consumers"  # who moves at that speed
    route_m: Metres = 400  # in the middle of the road, along which a producer that moves goes to and fro

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.speed and self.form != "road":
            raise ValueError("only on a road do nodes move, so speed must be 0")
        return self

    def check(self, duration_s: float) -> None:
        legs_per_m = self.nodes / self.radius_m if self.movers == "consumers" else 1 / self.route_m
        check_legs(duration_s * self.speed * legs_per_m)

    def roles(self, seed: int) -> Roles:
        return Roles(numbered(self.nodes), 0, {})

    def movement(self, seed: int, duration_s: float) -> Movement:
        producer: Track = [(0, 0, 0)]
        if self.movers == "producer":
            producer = self._driven(0, 0, 1, self.route_m / 2, duration_s)
        if self.form == "grid":
            return Movement.from_tracks([producer, *([(0, *point)] for point in self._grid())])
        randoms = (Stream(seed, "layout", node) for node in range(1, self.nodes))
        return Movement.from_tracks([producer, *(self._consumer(random, duration_s) for random in randoms)])

    def _consumer(self, random: Stream, duration_s: float) -> Track:
        if self.form == "uniform":
            distance, angle = self.radius_m * math.sqrt(random.uniform()), random.uniform(0, math.tau)
            return [(0, distance * math.cos(angle), distance * math.sin(angle))]
        lanes = 2 if self.form == "road" else 4
        aside = (random.below(lanes) - (lanes - 1) / 2) * LANE_M
        half_m = math.sqrt(max(self.radius_m**2 - aside**2, self.radius_m**2 / 4))  # of a lane in the disc
        along = random.uniform(-half_m, half_m)
        if self.form == "crossing":
            return [(0, along, aside) if random.below(2) else (0, aside, along)]
        if self.movers == "producer":
            return [(0, along, aside)]
        return self._driven(along, aside, 1 if aside > 0 else -1, half_m, duration_s)

    def _driven(self, x: float, y: float, heading: int, half_m: float, duration_s: float) -> Track:
        """It turns at either end."""
        track: Track = [(0, x, y)]
        while self.speed and track[-1][0] < duration_s:
            time_s, x, _ = track[-1]
            track.append((time_s + abs(heading * half_m - x) / self.speed, heading * half_m, y))
            heading = -heading
        return track

    def _grid(self) -> list[tuple[float, float]]:
        """The centres of the squares nearest to the producer, which together are as large as the disc."""
        count = self.nodes - 1
        side = math.ceil(math.sqrt(count / math.pi)) + 1
        steps = [step + 0.5 for step in range(-side, side)]
        cells = sorted(product(steps, steps), key=lambda cell: (math.hypot(*cell), cell))[:count]
        spacing_m = self.radius_m * min(math.sqrt(math.pi / count), (1 - 1e-9) / math.hypot(*cells[-1]))
        return [(x * spacing_m, y * spacing_m) for x, y in cells]


DAY_S = 86_400
REST_S = 10  # between a node's trips, at least: its last fix and its announcements are then gone

Lanes = Annotated[list[Annotated[Integer, Field(ge=0, le=1_000_000)]], Field(max_length=16)]


class _Lane(NamedTuple):
    approach: int
    number: int
    vehicles: int  # a day
    per_cycle: int  # at most


class Crossing(Scenario, kind="crossing"):
    """A traffic light, node 0, and vehicles that are timed to pass it on green.

    A node makes one trip after another in its lane, and is absent between them, so that a day needs few.
    """

    vehicles: tuple[Lanes, Lanes]  # a day, by approach and lane
    cycle_s: Annotated[Period, Field(ge=1, le=DAY_S)] = 120  # of the traffic light
    split: Annotated[Number, Field(gt=0, lt=1)] = 0.45  # the green share of a cycle, for the first approach
    speed: Annotated[Number, Field(ge=0.1, le=1000)] = 11.176  # m/s, which is 25 mph
    approach_m: Metres = 220  # that a vehicle is there for, before and after the light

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
        random = Stream(seed, "arrivals", f"{lane.approach} {lane.number}")
        first_s = self.warmup_s + self.subscription_s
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
