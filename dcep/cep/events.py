"""Readings, and the events derived from them."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class Reading(NamedTuple):
    id: int
    time_ns: int
    stream: str
    sequence: int  # counts the stream's readings from 0
    attributes: Mapping[str, float]


@dataclass(slots=True, eq=False)
class Event:
    """A reading, or a match. Its event time is `end_ns`. Readings and matches share one series of ids."""

    id: int
    start_ns: int
    end_ns: int
    reading: Reading | None = None
    operator: int | None = None
    inputs: tuple["Event", ...] = ()

    @classmethod
    def of_reading(cls, reading: Reading) -> "Event":
        return cls(reading.id, reading.time_ns, reading.time_ns, reading)

    @classmethod
    def of_match(cls, id: int, operator: int, inputs: tuple["Event", ...]) -> "Event":
        """`inputs` are in order of event time."""
        start_ns = inputs[0].start_ns if len(inputs) == 1 else min(event.start_ns for event in inputs)
        return cls(id, start_ns, inputs[-1].end_ns, None, operator, inputs)

    def readings(self) -> tuple[int, ...]:
        """The ids of the readings behind this event, ascending."""
        found, open_events = set(), [self]
        while open_events:
            event = open_events.pop()
            open_events += event.inputs
            if event.reading:
                found.add(event.id)
        return tuple(sorted(found))


class Cause(StrEnum):
    """Why an event went no further."""

    FILTERED = "filtered"
    BLOCK_BROKEN = "block_broken"  # the next reading failed the filter, or never came in its turn
    EXPIRED = "expired"  # its window passed
    UNMATCHED = "unmatched"  # nothing came before it in a sequence
    MERGED = "merged"  # a simultaneous alternative of | stands for it
    LATE = "late"
    NOT_SUBSCRIBED = "not_subscribed"  # read before any operator asked for its stream
    DUPLICATE = "duplicate"  # a further copy of a message
    STILL_BUFFERED = "still_buffered"  # the remaining ones: where it was when the run ended
    STILL_PARTIAL = "still_partial"
    STILL_UNCLAIMED = "still_unclaimed"
