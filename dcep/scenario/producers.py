"""The nodes that take a stream's readings, and when they are there to take them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dcep.core.movement import Floats, Movement
from dcep.core.units import NEVER, SECOND, nanoseconds
from dcep.scenario.mobility.base import Scenario
from dcep.traces.contacts import Contacts

Times = NDArray[np.int64]
Span = tuple[int, int]  # in nanoseconds, without its end


def present(movement: Movement | Contacts, node: int) -> list[Span]:
    """The spans in which a node is there, in order. One that has no positions, such as a cloud, always is."""
    if isinstance(movement, Contacts) or len(track := movement.track(node)) == 1:
        return [(0, NEVER)]
    settled = track[np.append(track[1:, 0] > track[:-1, 0], True)]  # the last corner of each instant
    there = ~np.isnan(np.append(track[0, 1], settled[:, 1]))
    changes = [_first_ns(time_s) for time_s in settled[there[1:] != there[:-1], 0].tolist()]
    edges = [*([0] if there[0] else []), *changes, *([NEVER] if there[-1] else [])]
    return [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end]


def _first_ns(time_s: float) -> int:
    """Never rounded down, so that a node has a position whenever it is present."""
    time_ns = nanoseconds(max(time_s, 0))
    return min(time_ns + (time_ns / SECOND < time_s), NEVER)


@dataclass(frozen=True, eq=False)
class Producer:
    """As a workload sees it, whose times count from the first reading."""

    node: int
    label: str
    spans: list[Span]  # in which it is there
    scenario: Scenario
    movement: Movement | Contacts
    start_ns: int  # of the readings, in the run

    @classmethod
    def of(
        cls, scenario: Scenario, movement: Movement | Contacts, node: int, start_ns: int, end_ns: int
    ) -> "Producer":
        """For readings up to and at `end_ns`."""
        spans = [(max(start, start_ns), min(end, end_ns + 1)) for start, end in present(movement, node)]
        own = [(start - start_ns, end - start_ns) for start, end in spans if start < end]
        return cls(node, movement.labels[node], own, scenario, movement, start_ns)

    def spans_before(self, end_ns: int) -> list[Span]:
        return [(start, min(end, end_ns)) for start, end in self.spans if start < end_ns]

    def is_there(self, times_ns: Times) -> NDArray[np.bool_]:
        return (np.searchsorted(np.ravel(self.spans), times_ns, side="right") % 2).astype(bool)

    def positions(self, times_ns: Times) -> tuple[Floats, Floats]:
        """NaN where it has none."""
        if isinstance(self.movement, Contacts):
            return np.full(len(times_ns), np.nan), np.full(len(times_ns), np.nan)
        return self.movement.positions(self.node, (self.start_ns + times_ns) / SECOND)


Producers = Mapping[str, Sequence[Producer]]  # by stream


class Series(NamedTuple):
    """Readings that one producer takes of one stream, if it is there at their times."""

    stream: str
    producer: Producer
    times_ns: Times
    columns: Mapping[str, NDArray[Any]]  # by attribute: floats or any values, with NaN where one is lacking
