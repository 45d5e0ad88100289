"""The producers of streams with many: when they were away, and when a stream waited for one of them."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property
from itertools import accumulate
from operator import attrgetter, itemgetter
from typing import NamedTuple

import polars as pl

from dcep.analysis.explanation.causes import Cause, Loss, seconds
from dcep.analysis.explanation.lineage import Item, Key, grouped, streams_of_many
from dcep.analysis.explanation.topology import Topology
from dcep.analysis.explanation.traces import MessageTrace, MessageTraces
from dcep.archive.runlog import RunLog
from dcep.core.units import NEVER

Absence = tuple[int, int]  # it begins at -NEVER if the node had not come yet


class Holdup(NamedTuple):
    time_ns: int
    end_ns: int
    query_id: int
    operator_id: int
    node: int
    producer: int
    progress_ns: int


class Wait(NamedTuple):
    """The part of an event's time in a buffer in which a producer held it back."""

    duration_ns: int
    last: Holdup


class _Tracker:
    """Its holdups follow each other, and their progress never falls."""

    def __init__(self, holdups: list[Holdup]) -> None:
        self._holdups = holdups
        self._before_ns = [0, *accumulate(each.end_ns - each.time_ns for each in holdups)]

    def wait(self, event_ns: int, from_ns: int, until_ns: int) -> Wait | None:
        own = self._holdups
        first = bisect_right(own, from_ns, key=attrgetter("end_ns"))
        after = min(
            bisect_left(own, event_ns, key=attrgetter("progress_ns")),
            bisect_left(own, until_ns, key=attrgetter("time_ns")),
        )
        if first >= after or from_ns == until_ns:
            return None
        outside_ns = max(0, from_ns - own[first].time_ns) + max(0, own[after - 1].end_ns - until_ns)
        return Wait(self._before_ns[after] - self._before_ns[first] - outside_ns, own[after - 1])


class Producers:
    def __init__(self, log: RunLog, topology: Topology, traces: MessageTraces) -> None:
        self._log = log
        self._topology = topology
        self._traces = traces
        self.streams = streams_of_many(log)
        self.cause_of = cache(self._find_cause)
        self._subscriptions = cache(self._find_subscriptions)

    @cached_property
    def nodes(self) -> set[int]:
        """Those that had a part in the run."""
        if not self.streams:
            return set()
        reading = self._log.table("readings").filter(pl.col("stream").is_in(self.streams))["node"]
        return {*reading.unique(), *self._log.table("holdups")["producer"].unique(), *self._joins}

    def _absence(self, node: int, from_ns: int, until_ns: int) -> Absence | None:
        """One that takes up most of that time, or in which both it and the run end."""
        for left_ns, back_ns in self._topology.absences(node) if node in self.nodes else ():
            most = 2 * (min(back_ns, until_ns) - max(left_ns, from_ns)) > until_ns - from_ns
            if most or left_ns <= self._topology.end_ns <= min(back_ns - 1, until_ns):
                return left_ns, back_ns
        return None

    def away(self, node: int, from_ns: int, until_ns: int) -> Loss | None:
        if not (absence := self._absence(node, from_ns, min(until_ns, self._topology.end_ns))):
            return None
        name = self._topology.name(node, capital=True)
        if absence[0] == -NEVER:
            return Loss(Cause.PRODUCER_TO_COME, from_ns, node, f"{name} had not come yet.")
        return Loss(Cause.PRODUCER_LEFT, absence[0], node, f"{name} left.")

    def held_up(self, trace: MessageTrace, destination: int) -> Loss | None:
        """What cost a message the most time. If an end of it left, what it had met by then lies behind."""
        ends = [destination] if self.streams else []
        if ends and self._traces.stayed_with_origin(trace):
            ends.append(trace.origin)
        gone = (self.away(node, trace.sent_ns, trace.until_ns) for node in ends)
        loss = min(filter(None, gone), key=attrgetter("time_ns"), default=None)
        if not loss:
            return self._traces.main_cause(trace, destination)
        if loss.time_ns - 1 <= trace.sent_ns:
            return loss._replace(message_id=trace.id)
        behind = self._traces.main_cause(trace, destination, loss.time_ns - 1)
        return loss._replace(message_id=trace.id, behind=behind)

    @cached_property
    def _joins(self) -> dict[int, list[MessageTrace]]:
        """By producer. They are the only subscriptions without a query."""
        joins = (each for each in self._traces.sent(None) if each.kind in ("subscription", None))
        return grouped((each for each in joins if each.event_id is None), attrgetter("origin"))

    def _find_subscriptions(self, query: int) -> dict[int | None, list[MessageTrace]]:
        asking = (each for each in self._traces.sent(query) if each.kind == "subscription")
        return grouped(asking, attrgetter("destination"))

    @cached_property
    def _directory(self) -> int:
        """Where joins go, or else the first query's sink."""
        joins = (each.destination for own in self._joins.values() for each in own)
        return next((node for node in joins if node is not None), int(self._log.table("queries")["sink"][0]))

    def unsubscribed(self, producer: int, queries: Iterable[int], time_ns: int) -> Loss | None:
        """Why a producer that was not sending at that time began so late, or never."""
        name, directory = self._topology.name(producer), self._directory
        steps = [(f"The join of {name}", each) for each in self._joins.get(producer, ())[:1]]
        for query in queries:
            asking = self._subscriptions(query)
            steps += [(f"The subscription to {name}", each) for each in asking.get(producer, ())]
            steps += [("The subscription to its directory", each) for each in asking.get(directory, ())]
        for what, trace in sorted(steps, key=lambda step: max(step[1].sent_ns, time_ns) - step[1].until_ns):
            to = directory if trace.destination is None else trace.destination
            loss = self.held_up(trace, to) if trace.until_ns > time_ns else None
            if loss and loss.time_ns >= trace.sent_ns:  # or else it was sent only after the producer had left
                fate = "never arrived" if trace.arrived_ns is None else "was held up"
                return loss._replace(detail=f"{what} {fate}. {loss.detail}")
        return self._topology.obstacle(directory, producer, time_ns)

    @cached_property
    def _feeds_ns(self) -> dict[tuple[int, int], int]:
        feeds = self._log.table("feeds").group_by("query_id", "node").agg(pl.col("time_ns").min())
        return {(query, node): time_ns for query, node, time_ns in feeds.iter_rows()}

    def fed_ns(self, producer: int, queries: Iterable[int]) -> int:
        return min(self._feeds_ns.get((query, producer), NEVER) for query in queries)

    @cached_property
    def _silences(self) -> dict[tuple[int, int], list[tuple[int, int, int]]]:
        rows = self._log.table("silences").select("query_id", "producer", "time_ns").iter_rows()
        return grouped(rows, itemgetter(0, 1))

    def given_up_ns(self, reading: Item, queries: Iterable[int], until_ns: int) -> int | None:
        """When its producer last was. None if it had never been heard, or only its events were awaited."""
        own = (at_ns for query in queries for *_, at_ns in self._silences.get((query, reading.node), ()))
        return max((at_ns for at_ns in own if at_ns <= until_ns), default=None)

    @cached_property
    def _trackers(self) -> dict[Key, list[_Tracker]]:
        """By the operator that they feed."""
        rows = self._log.table("holdups").with_columns(pl.col("end_ns").fill_null(self._topology.end_ns))
        found = defaultdict[Key, list[_Tracker]](list)
        holdups = map(Holdup._make, rows.iter_rows())
        for key, own in grouped(holdups, attrgetter("query_id", "operator_id", "node")).items():
            lanes: list[list[Holdup]] = []  # an operator has several inputs, and a query several generations
            for each in own:
                fitting = (
                    lane
                    for lane in lanes
                    if lane[-1].end_ns <= each.time_ns and lane[-1].progress_ns <= each.progress_ns
                )
                if lane := next(fitting, None):
                    lane.append(each)
                else:
                    lanes.append([each])
            found[key[:2]] += map(_Tracker, lanes)
        return found

    def wait(self, operators: Iterable[Key], event_ns: int, from_ns: int, until_ns: int) -> Wait | None:
        """Of an event that was in a buffer for that time, at or above those operators."""
        trackers = (each for key in operators for each in self._trackers.get(key, ()))
        return max(filter(None, (each.wait(event_ns, from_ns, until_ns) for each in trackers)), default=None)

    def _find_cause(self, holdup: Holdup) -> Loss:
        """As things stood halfway through the time for which the producer had not reported."""
        _, end_ns, query, _, tracker, producer, progress_ns = holdup
        time_ns, name = (progress_ns + end_ns) // 2, self._topology.name(producer)
        waited = f"The stream waited for {name}"
        if loss := self.away(producer, progress_ns, end_ns):
            why = "had not come yet" if loss.cause is Cause.PRODUCER_TO_COME else "had left"
            return loss._replace(detail=f"{waited}, which {why}.")
        if self.fed_ns(producer, [query]) > time_ns:
            behind = self.unsubscribed(producer, [query], time_ns)
            detail = f"{waited}, which had no subscription."
            return Loss(Cause.NOT_SUBSCRIBED, time_ns, producer, detail, behind=behind)
        pending = (
            each
            for each in self._traces.sent(query, progress_ns, time_ns)
            if each.until_ns > time_ns
            and (
                (each.origin == producer and each.destination in (tracker, None))
                # A copy of an operator waits for its other inputs, and a gate for requests.
                or (each.destination == producer and each.kind in ("event", "marker", "request"))
            )
        )
        ways = ((each, tracker if each.origin == producer else producer) for each in pending)
        causes = filter(None, (self._traces.main_cause(*way, end_ns) for way in ways))
        behind = self._topology.obstacle(producer, tracker, time_ns) or next(causes, None)
        detail = f"{waited}, which was there but silent from {seconds(progress_ns)} on."
        return Loss(Cause.PRODUCER_SILENT, progress_ns, producer, detail, tracker, behind=behind)
