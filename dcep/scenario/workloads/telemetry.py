"""Vehicles report their own motion."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dcep.core.movement import NO_ROAD, Floats, Movement, Odometry, Point
from dcep.core.randomness import Stream
from dcep.core.readings import ATTRIBUTE, LOCATION, PRODUCER, Demand, Value, values_of
from dcep.core.settings import Period, choices
from dcep.core.units import SECOND, nanoseconds
from dcep.errors import InputError
from dcep.scenario.mobility.base import Metres, Scenario
from dcep.scenario.mobility.trace import Trace
from dcep.scenario.motion import Motion, in_cells, motion, on_roads
from dcep.scenario.producers import Producer, Producers, Series
from dcep.scenario.workloads.base import Sample, Workload
from dcep.scenario.workloads.sensors import periodic_times_ns

SEGMENT, DWELL = "segment", "dwell_s"
CELL_M = 200.0
MAX_CELLS = 100_000  # of a map that has them all


class Telemetry(Workload, kind="telemetry"):
    """Each producer reports `speed` (also as `value`), `acceleration`, `heading`, `segment` and `dwell_s`."""

    duration_s: Period = 300  # for which the vehicles report
    period_s: Period = 1.0  # between a vehicle's readings
    staggered: bool = True  # each vehicle starts at a random point of the period; false has all read at once
    # makes segments square cells so wide; null takes the trace's roads, or cells of 200 m if it has none
    cell_m: Metres | None = None

    follows_motion = True

    def length_s(self, demand: Demand) -> float:
        return self.duration_s

    def size(self, demand: Demand) -> int:
        return len(demand.streams) * math.ceil(self.duration_s / self.period_s)

    def readings_hz(self, stream: str) -> float:
        return 1 / self.period_s

    def attribute_names(self) -> Collection[str]:
        return ATTRIBUTE, *Motion._fields, SEGMENT, DWELL

    def check(self, demand: Demand) -> None:
        keys = [*self.attribute_names(), PRODUCER, *LOCATION]
        for need in demand.needs:
            if need.key not in keys:
                raise InputError(f"query: telemetry has no attribute {need.key!r}; {choices(need.key, keys)}")
            if need.key == SEGMENT and need.ordered:
                raise InputError("query: a segment is a name; compare it by == or !=, or group by it")

    def samples(self, demand: Demand, seed: int) -> Iterable[Sample]:
        raise InputError(
            "workload: telemetry follows the movement; query=generated needs one such as poisson"
        )

    def series_by_producer(self, demand: Demand, seed: int, producers: Producers) -> Iterator[Series]:
        roads: NDArray[Any] | None = None
        for stream, own in producers.items():
            for producer in own:
                random = Stream(seed, "times", f"{stream}/{producer.label}") if self.staggered else None
                spans = producer.spans_before(nanoseconds(self.duration_s))
                times = (periodic_times_ns(span, self.period_s, random) for span in spans)
                if len(times_ns := np.fromiter(chain.from_iterable(times), np.int64)):
                    if roads is None:  # NO_ROAD indexes the last
                        roads = np.array([*self._roads(producer.scenario), math.nan], object)
                    yield Series(stream, producer, times_ns, self._columns(producer, times_ns, roads))

    def _columns(
        self, producer: Producer, times_ns: NDArray[np.int64], roads: NDArray[Any]
    ) -> dict[str, NDArray[Any]]:
        times_s, (corners, odometry) = (producer.start_ns + times_ns) / SECOND, _track(producer)
        # Rounded, so that a change from 4.1 to 0.1 m/s is one of 4.
        found = {key: each.round(6) for key, each in motion(corners, odometry, times_s)._asdict().items()}
        if len(roads) > 1:
            at, dwell_s = on_roads(corners, odometry or Odometry.unknown(len(corners)), times_s)
            segments = roads[at]
        else:
            cells, dwell_s = in_cells(corners, self.cell_m or CELL_M, times_s)
            cells, which = np.unique(cells, return_inverse=True)
            names = [math.nan if np.isnan(cell) else _cell(cell.real, cell.imag) for cell in cells]
            segments = np.array(names, object)[which]
        return {ATTRIBUTE: found["speed"], **found, SEGMENT: segments, DWELL: dwell_s.round(6)}

    def _roads(self, scenario: Scenario) -> list[Value]:
        """None, if segments are cells."""
        odometry = scenario.recording().odometry if isinstance(scenario, Trace) else None
        return values_of(odometry.roads) if odometry and self.cell_m is None else []

    def places(self, scenario: Scenario, movement: Movement) -> Mapping[str, dict[Value, Point]]:
        """The middle of each segment. A road's goes by the whole file, whoever takes part."""
        if roads := self._roads(scenario):
            assert isinstance(scenario, Trace)
            whole, odometry = scenario.recording().content, scenario.recording().odometry
            assert isinstance(whole, Movement) and odometry
            known = odometry.road != NO_ROAD
            low, high = np.full((len(roads), 2), np.inf), np.full((len(roads), 2), -np.inf)
            np.minimum.at(low, odometry.road[known], whole.corners[known, 1:])
            np.maximum.at(high, odometry.road[known], whole.corners[known, 1:])
            middles = ((low + high) / 2).tolist()
            return {SEGMENT: {road: (x, y) for road, (x, y) in zip(roads, middles, strict=True)}}
        cell_m, points = self.cell_m or CELL_M, movement.corners[~np.isnan(movement.corners[:, 1]), 1:]
        cells = np.unique(points // cell_m, axis=0).astype(int)
        if len(cells) and np.prod(np.ptp(cells, axis=0) + 1.0) <= MAX_CELLS:  # also those between corners
            cells = np.array([*product(*map(range, cells.min(axis=0), cells.max(axis=0) + 1))])
        return {SEGMENT: {_cell(x, y): ((x + 0.5) * cell_m, (y + 0.5) * cell_m) for x, y in cells.tolist()}}


def _cell(column: float, row: float) -> str:
    return f"{int(column)}_{int(row)}"


def _track(producer: Producer) -> tuple[Floats, Odometry | None]:
    """From the start of the run, or from earlier if a file has that."""
    assert isinstance(producer.movement, Movement)
    played = producer.scenario.played(producer.label) if isinstance(producer.scenario, Trace) else None
    corners, odometry = played or (producer.movement.track(producer.node), None)
    if corners[0, 0] <= 0 or np.isnan(corners[0, 1]):
        return corners, odometry
    at_rest = odometry.at(np.append(0, np.arange(len(corners)))) if odometry else None
    if at_rest:
        at_rest.speed[0] = 0
    return np.vstack([(0, *corners[0, 1:]), corners]), at_rest
