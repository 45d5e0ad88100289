"""Readings, and the events derived from them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple, TypeVar

from dcep.core.ids import Ids, Slice, Span, ids_of
from dcep.core.readings import Reading, Value

Named = Mapping[str, Sequence[Reading]]
GroupKey = tuple[Value, ...]
Known = dict[object, dict[tuple[int, int], Any]]  # by kind of summary, and by a stretch's start and size
T = TypeVar("T")

_STRETCH = 8  # a stretch of readings has a power of so many


class Spent(NamedTuple):
    """Time on nodes since an event's last reading. The rest of its delay is the network's."""

    buffering_ns: int = 0
    queueing_ns: int = 0
    processing_ns: int = 0


@dataclass(slots=True, eq=False)
class Event:
    """A reading, or a match. Its event time is `end_ns`. Readings and matches share one series of ids."""

    id: int
    start_ns: int
    end_ns: int
    reading: Reading | None = None
    inputs: Sequence["Event"] = ()  # in order of event time
    signature: str = ""  # of the operator that made it
    named: Named | None = None  # the readings that a `where` may ask about
    spent: Spent = Spent()  # noqa: RUF009
    group: GroupKey = ()  # of a match: its values of the attributes that its operator is grouped by
    order: tuple[object, ...] = ()  # among simultaneous matches, where its operator has several instances

    @classmethod
    def of_reading(cls, reading: Reading) -> "Event":
        return cls(reading.id, reading.time_ns, reading.time_ns, reading)

    def __deepcopy__(self, memo: object) -> "Event":
        """A copy of an operator's state holds the same events."""
        return self

    def parts(self) -> tuple[list[Reading], list["Window"]]:
        """Its readings outside long windows, and those windows. One that two leaves took comes twice."""
        open_events, readings, windows = [self], [], []
        for event in open_events:
            if event.reading:
                readings.append(event.reading)
            elif type(event.inputs) is Window:
                windows.append(event.inputs)
            else:
                open_events += event.inputs
        return readings, windows

    def behind(self) -> list[Reading]:
        """Its readings, in no order."""
        readings, windows = self.parts()
        for window in windows:
            readings += window.readings
        return readings

    def readings(self) -> Ids:
        readings, windows = self.parts()
        return ids_of([window.ids for window in windows] if windows else (), {each.id for each in readings})

    def streams(self) -> set[str]:
        readings, windows = self.parts()
        return {each.stream for each in (*readings, *(window.readings[0] for window in windows))}

    def input_ids(self) -> Sequence[int]:
        return self.inputs.ids if type(self.inputs) is Window else [each.id for each in self.inputs]


class Taped(Slice[Reading]):
    """A long window's readings. It shares them with its neighbours, and what was found out about them."""

    __slots__ = ("_known",)

    def __init__(self, readings: list[Reading], known: Known, ids: Span) -> None:
        super().__init__(readings, ids.start, ids.stop)
        self._known = known

    def summaries(self, summary: Callable[[Sequence[Reading]], T]) -> Iterator[T]:
        """Of a few stretches that make it up. Those are aligned, so that each is looked through only once."""
        known, at = self._known.setdefault(summary, {}), self.start
        while at < self.stop:
            size = 1
            while at % (_STRETCH * size) == 0 and at + _STRETCH * size <= self.stop:
                size *= _STRETCH
            if size == 1:
                size = min(_STRETCH - at % _STRETCH, self.stop - at)
                yield summary(self.items[at : at + size])
            else:
                if (at, size) not in known:
                    known[at, size] = summary(self.items[at : at + size])
                yield known[at, size]
            at += size


class Window(Slice[Event]):
    """The inputs of a sliding aggregate's match, if they are many. It shares them with its neighbours."""

    __slots__ = ("ids", "readings", "start_ns")

    def __init__(self, events: list[Event], readings: Taped, ids: Span, start_ns: int) -> None:
        super().__init__(events, ids.start, ids.stop)
        self.ids, self.readings, self.start_ns = ids, readings, start_ns


def named_in(*events: Event) -> Named:
    found: dict[str, Sequence[Reading]] = {}
    entries = 0
    for event in events:
        if event.named:
            found |= event.named
            entries += len(event.named)
    if len(found) == entries:
        return found
    # Repetitions share their names.
    return {name: tuple(r for event in events for r in (event.named or {}).get(name, ())) for name in found}


class DiscardCause(StrEnum):
    """Why an event went no further."""

    FILTERED = "filtered"
    BLOCK_BROKEN = "block_broken"  # the next reading failed the filter, or never came in its turn
    EXPIRED = "expired"  # its window passed
    UNMATCHED = "unmatched"  # nothing that fits came before it in a sequence
    NEGATED = "negated"  # what must not follow it did
    MERGED = "merged"  # a simultaneous alternative of | stands for it
    NOT_PULLED = "not_pulled"  # it waited at its source, and no event asked for it
    LATE = "late"
    SHED_QUEUE = "shed_queue"
    SHED_BUFFER = "shed_buffer"
    SHED_PARTIAL = "shed_partial"
    NOT_SUBSCRIBED = "not_subscribed"  # read while no operator asked for its stream
    UNSUBSCRIBED = "unsubscribed"  # its query has left
    DUPLICATE = "duplicate"  # a further copy of a message
    REPLICATED = "replicated"  # another replica's copy came first
    SUPERSEDED = "superseded"  # another generation of its query reports it
    SOURCE_DOWN = "source_down"
    UNDELIVERED = "undelivered"  # a proximity event that never came to its stream's source
    CRASHED = "crashed"
    OUT_OF_MEMORY = "out_of_memory"
    STORE_FULL = "store_full"
    STATE_LOST = "state_lost"  # its operator moved without it
    HANDED_OVER = "handed_over"  # the new instance of its operator has it too
    DOUBLED = "doubled"  # the old and the new instance of an operator both sent it
    STILL_BUFFERED = "still_buffered"  # the remaining ones: where it was when the run ended
    STILL_QUEUED = "still_queued"
    STILL_PARTIAL = "still_partial"
    STILL_STORED = "still_stored"
    STILL_UNCLAIMED = "still_unclaimed"
    STILL_MIGRATING = "still_migrating"
    STILL_UNASKED = "still_unasked"
    STILL_UNSENT = "still_unsent"
