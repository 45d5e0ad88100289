"""A run's readings and events: what each was made of, what it went into, and where it was discarded."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Container, Iterable, Iterator, Sequence, Set
from functools import cache, cached_property, lru_cache
from operator import attrgetter
from typing import NamedTuple, TypeVar

import polars as pl

from dcep.analysis.explanation.records import Filed, Records, rows_of
from dcep.archive.runlog import RunLog
from dcep.archive.schema import REPLICAS_PER_GENERATION
from dcep.core.ids import LONG, IdSet, Series, Span, as_set, bits_of, union
from dcep.core.readings import ATTRIBUTE

Key = tuple[int, int]  # a query and one of its operators
Group = tuple[float | str | None, ...]  # the values of some attributes
T = TypeVar("T")
K = TypeVar("K")

REMEMBERED_SETS = 8192  # of readings; one takes up to 12 kB


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def streams_of_many(log: RunLog) -> list[str]:
    """Only a node's label names a single source. To range queries, each producer is just a sensor."""
    sources = log.config.get("scenario", {}).get("sources")
    if not isinstance(sources, dict) or log.table("ranges").height:
        return []
    labels = log.table("nodes")["label"].to_list()
    return [stream for stream, names in sources.items() if names not in labels]


def _idle_readings(log: RunLog) -> pl.Series:
    """Those that their producer kept from every leaf. Most are, and they have a part in nothing."""
    if not (streams := streams_of_many(log)):
        return pl.Series(dtype=pl.Int64)
    readings = log.table("readings").lazy().filter(pl.col("stream").is_in(streams))
    blocks = pl.col("text").str.contains(r"\{\d+\}").any().over("stream")  # which are sent what fails
    leaves = log.table("operators").lazy().filter(~blocks).group_by("stream").len()
    kept = log.table("discards").lazy().filter(cause="filtered")
    kept = kept.unique(["event_id", "query_id", "operator_id"]).group_by("node", reading_id="event_id").len()
    idle = readings.join(leaves, "stream").join(kept, ["reading_id", "node", "len"], "semi")
    return idle.select("reading_id").collect().to_series()


class Item(NamedTuple):
    """An event, as in its table, or a reading."""

    id: int
    time_ns: int
    node: int
    query_id: int | None
    operator_id: int | None
    replica: int
    start_ns: int
    end_ns: int
    inputs: Sequence[int]  # the last one completed it
    arrived_ns: int
    released_ns: int
    started_ns: int

    @property
    def generation(self) -> int:
        return self.replica // REPLICAS_PER_GENERATION

    def __str__(self) -> str:
        return f"{'event' if self.inputs else 'reading'} {self.id}"


class Discard(NamedTuple):
    time_ns: int
    node: int
    query_id: int | None
    operator_id: int | None
    event_id: int
    cause: str


def _last_input(event: Item) -> int:
    return event.inputs[-1]


def _readings_by(key: str, readings: pl.DataFrame) -> Records[Item]:
    def item(row: Iterable[int]) -> Item:
        id, at_ns, node = row
        return Item(id, at_ns, node, None, None, 0, at_ns, at_ns, (), at_ns, at_ns, at_ns)

    readings = readings.select("reading_id", "time_ns", "node").sort(key, maintain_order=True)
    return Records(readings[key], readings, item)


class _Items(dict[int, Item]):
    """By id. It holds the events, and looks the readings up."""

    def __init__(self, readings: Records[Item]) -> None:
        self._readings = readings

    def __missing__(self, id: int) -> Item:
        return self._readings.of(id)[0]


class Lineage:
    def __init__(self, log: RunLog) -> None:
        self._log = log
        self._idle = _idle_readings(log)
        self._attributes: dict[str, dict[int, float | str]] = {}
        readings = self._busy("readings", "reading_id")
        self.streams: dict[int, str] = {}  # by reading
        self.sources: dict[str, set[int]] = {}  # by stream
        self._taken = readings.partition_by("stream", as_dict=True)
        for (stream,), own in self._taken.items():
            self.streams |= dict.fromkeys(own["reading_id"].to_list(), stream)
            self.sources[stream] = set(own["node"].unique())
        self.items = _Items(_readings_by("reading_id", readings))
        self._by_first = lru_cache(4096)(self._find_by_first)
        self.of_stream = cache(self._find_of_stream)
        self._events = [
            each._replace(inputs=log.windows.inputs(each.query_id, each.id)) if each.inputs is None else each
            for each in map(Item._make, rows_of(log.table("events")))
        ]
        self.items.update((event.id, event) for event in self._events)
        self._readings = lru_cache(REMEMBERED_SETS)(self._find_readings)

    def _find_of_stream(self, stream: str) -> Records[Item]:
        """Its readings, by time."""
        return _readings_by("time_ns", self._taken.get((stream,), self._log.table("readings").clear()))

    def _busy(self, table: str, id: str) -> pl.DataFrame:
        rows = self._log.table(table)
        return rows.filter(~pl.col(id).is_in(self._idle.implode())) if len(self._idle) else rows

    def attribute(self, name: str) -> dict[int, float | str]:
        """By reading, of those that have it."""
        if name not in self._attributes:
            found = self._attributes[name] = {}
            if name == ATTRIBUTE:
                found |= self._busy("readings", "reading_id").select("reading_id", name).drop_nulls().rows()
            rows = self._log.table("attributes").filter(
                ~pl.col("reading_id").is_in(self._idle.implode()), name=name
            )
            found |= ((id, text if value is None else value) for id, _, value, text in rows.iter_rows())
        return self._attributes[name]

    def last_reading(self, item: Item) -> Item:
        """The one that completed it."""
        while item.inputs:
            item = self.last_input(item)
        return item

    def group(self, item: Item, attributes: tuple[str, ...]) -> Group:
        """At an operator that is grouped by these, and that it is made by or for."""
        reading = self.last_reading(item) if attributes else item
        return tuple(self.attribute(name).get(reading.id) for name in attributes)

    @cached_property
    def made(self) -> dict[tuple[int | None, int | None], list[Item]]:
        """By operator, in the order of making."""
        return grouped(self._events, attrgetter("query_id", "operator_id"))

    @cached_property
    def uses(self) -> Filed[Item]:
        """In the order of making. Of an operator's long windows, only the last with that reading."""
        ids, starts = [], dict[Series, int]()
        for event in reversed(self._events):
            if isinstance(inputs := event.inputs, Span):
                later, starts[inputs.series] = starts.get(inputs.series, inputs.stop), inputs.start
                inputs = inputs[: later - inputs.start]
            ids.append(inputs)
        return Filed(self._events, ids[::-1])

    @cached_property
    def discards(self) -> Records[Discard]:
        return Records.by("event_id", self._busy("discards", "event_id"), Discard)

    def lost_by_sender_ns(
        self, item: Item, node: int, since_ns: int, queries: Container[int | None] | None = None
    ) -> int | None:
        """When a crash of that node took it, unacknowledged."""
        for time_ns, at, query, operator, _, cause in self.discards.of(item.id):
            own = queries is None or query in queries
            if own and (cause, operator, at) == ("crashed", None, node) and time_ns >= since_ns:
                return time_ns
        return None

    def readings(self, item: Item) -> Set[int]:
        return self._readings(item.id) if item.inputs else frozenset((item.id,))

    def _find_readings(self, event_id: int) -> Set[int]:
        found, unopened = list[Iterable[int]](), [self.items[event_id]]
        for each in unopened:
            if isinstance(each.inputs, Span):
                found.append(each.inputs)
            elif each.inputs:
                unopened += self.inputs(each)
            else:
                found.append((each.id,))
        return as_set(union(found))

    def by_stream(self, readings: Set[int]) -> dict[str, Set[int]]:
        if isinstance(readings, IdSet):
            return {stream: own for stream, every in self._of_streams.items() if (own := readings & every)}
        return {stream: set(own) for stream, own in grouped(readings, self.streams.__getitem__).items()}

    @cached_property
    def _of_streams(self) -> dict[str, Set[int]]:
        own = grouped(self.streams, self.streams.__getitem__)
        return {stream: IdSet((), (), bits_of(ids)) for stream, ids in own.items()}

    def inputs(self, event: Item) -> list[Item]:
        return [self._input(event, id) for id in event.inputs]

    def last_input(self, event: Item) -> Item:
        return self._input(event, event.inputs[-1])

    def _input(self, event: Item, id: int) -> Item:
        if id >= event.id:  # a forged log could lead in a circle
            raise LookupError(event.id)
        return self.items[id]

    @cached_property
    def _completed(self) -> list[Item]:
        return sorted(self._events, key=_last_input)

    def _find_by_first(self, last: int) -> dict[int, list[Item]]:
        """The events that this input completed, by their first."""
        start, stop = (find(self._completed, last, key=_last_input) for find in (bisect_left, bisect_right))
        return grouped(self._completed[start:stop], lambda event: event.inputs[0])

    @cached_property
    def _lasts(self) -> set[int]:
        return set(map(_last_input, self._events))

    def made_of(self, ids: Set[int]) -> Iterator[Item]:
        """The events that have no other inputs. With `reuse`, an input may be in thousands of others."""
        members, whole = set(ids), None
        for last in sorted(members & self._lasts):
            by_first = self._by_first(last)
            for event in (each for first in sorted(by_first.keys() & members) for each in by_first[first]):
                if isinstance(event.inputs, Span):
                    whole = whole or IdSet((), (), bits_of(members))
                    if self.readings(event) <= whole:
                        yield event
                elif members.issuperset(event.inputs):
                    yield event

    @cached_property
    def _windows(self) -> dict[Set[int], list[Item]]:
        return grouped((each for each in self._events if len(each.inputs) > LONG), self.readings)

    def made_of_parts(self, ids: IdSet, stream: str) -> Iterator[Item]:
        """The events that are one of its long windows, or have only others of its readings of that stream."""
        yield from self.made_of({id for id in ids.loose if self.streams[id] == stream})
        for window in dict.fromkeys(as_set(union([span])) for span in ids.spans):
            yield from self._windows.get(window, ())
