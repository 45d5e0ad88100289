"""Explains continuous and range queries, by following an event's readings up the operator tree."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import cache, cached_property, lru_cache
from itertools import zip_longest
from math import inf
from operator import attrgetter
from typing import NamedTuple

import polars as pl

from dcep.analysis.explanation.attribution import Attribution
from dcep.analysis.explanation.causes import Cause, Loss, loss_table
from dcep.analysis.explanation.delays import PARTS, WAITS, Step, longest_wait
from dcep.analysis.explanation.divergence import InputDivergence, equal_events
from dcep.analysis.explanation.drops import DropPoint, DropPoints, Reach
from dcep.analysis.explanation.exchanges import ExchangeAttribution, ExchangeDrops
from dcep.analysis.explanation.expected import Expected, Holders, Scope, expected_events
from dcep.analysis.explanation.graphs import APPLICATION, Operator, OperatorGraph
from dcep.analysis.explanation.index import LogIndex
from dcep.analysis.explanation.lineage import Item
from dcep.analysis.explanation.producers import Wait
from dcep.analysis.explanation.ranges import RangeAttribution
from dcep.core.ids import IdSet, as_set, descending, ends, union
from dcep.core.units import NEVER

_BLOCK_BITS = 3  # a stretch of ids is split into 2 to the power of so many


class _DeadEnd(NamedTuple):
    """Equal events, from replicas or generations, that went into nothing right at an operator."""

    readings: Set[int]
    points: list[DropPoint]


def _tracing(
    index: LogIndex, graph: OperatorGraph, notified_ns: dict[int, int]
) -> tuple[DropPoints, Attribution]:
    if graph.spreads or index.producers.streams:
        exchanged = ExchangeDrops(index, graph, notified_ns)
        return exchanged, ExchangeAttribution(index, graph, exchanged)
    points = DropPoints(graph, index.lineage, index.traces, notified_ns)
    return points, (Attribution if graph.range_id is None else RangeAttribution)(index, graph)


class MissTracer:
    def __init__(
        self, index: LogIndex, graph: OperatorGraph, expected: Sequence[Expected], notified_ns: dict[int, int]
    ) -> None:
        self._lineage = index.lineage
        self._graph = graph
        self._expected = expected
        self._notified_ns = notified_ns
        self._points, self._attribution = _tracing(index, graph, notified_ns)
        self.divergence = InputDivergence(index, graph, self._points, self._attribution)
        self._leaves = Counter(graph.tree[APPLICATION].streams)
        self._operators_over = cache(self._find_operators_over)
        # A reading is in as many windows as a window has readings.
        self._at_leaf = lru_cache(50_000)(lambda id, leaf: self._dead_end([self._lineage.items[id]], leaf))
        self._of_block = lru_cache(4096)(self._of_blocks)
        self._wrong: dict[int, bool] = {}

    def loss_of(self, expected: Expected) -> Loss:
        points = [dead_end.points for dead_end in self._dead_ends(expected)]
        furthest = [each[-1] for each in points]
        mismatched = [point for point in furthest if point.match and self._divergence(point)]
        lost = _decisive(furthest, expected.end_ns, mismatched)
        waiting = [point for point in furthest if point.reach is Reach.WAITING]
        # Each replica may have had a part of it.
        partly = (point for each in points for point in each[:-1] if point.reach <= Reach.WAITING)
        first = min([*(lost or waiting), *mismatched] or partly, key=attrgetter("order"), default=None)
        if first and first.match:
            match = first.match
            text = (
                f"{{item}} went into event {match.id} at {{place}}, which is no part of any expected event."
            )
            if first.operator == APPLICATION:
                text = "{item} reached {place}, and is no expected event."
            return self._attribution.at(first, Cause.WRONG_MATCH, text, self._divergence(first))
        return self._attribution.of(first) if first else self._knock_on(expected, furthest)

    def _divergence(self, point: DropPoint) -> Loss | None:
        """What made its match a wrong one, if it is."""
        assert point.match
        wrong = self.is_wrong(point.match)
        return self.divergence.last(point.operator, point.match.end_ns, point.item) if wrong else None

    def _knock_on(self, expected: Expected, points: list[DropPoint]) -> Loss:
        """Nothing of its own was lost, yet its operators did not find it."""
        for point in sorted(points, key=lambda point: (point.discard == "filtered", point.order)):
            if behind := self.divergence.last(point.operator, expected.end_ns, point.item):
                text = (
                    f"{{item}} came to {{place}}, and found no match ({point.discard or 'used otherwise'})."
                )
                if point.discard == "not_pulled":
                    text = "{item} stayed on {node}, as {operator} did not ask for it."
                return self._attribution.at(point, Cause.KNOCK_ON, text, behind)
        reading = self._lineage.items[ends(expected.readings)[1]]
        if behind := self.divergence.last(APPLICATION, expected.end_ns, reading):
            return Loss(
                Cause.KNOCK_ON, expected.end_ns, self._graph.sink, "Its match was not made.", behind=behind
            )
        return Loss(Cause.UNKNOWN, expected.end_ns, None, "The log shows no loss that it could follow from.")

    @cached_property
    def _holders(self) -> Holders:
        return Holders(self._expected)

    def is_wrong(self, event: Item) -> bool:
        """Whether no expected event has all its readings."""
        if event.id not in self._wrong:
            self._wrong[event.id] = not any(self._holders.of(self._lineage.readings(event), NEVER))
        return self._wrong[event.id]

    def _find_operators_over(self, streams: frozenset[str]) -> list[tuple[Operator, bool]]:
        """Children first, each with whether one event of its own must hold all readings of its streams."""
        return [
            (
                each,
                not each.repeated
                and all(self._leaves[stream] == count for stream, count in Counter(each.streams).items()),
            )
            for each in self._graph.tree.values()
            if each.id != APPLICATION and not streams.isdisjoint(each.streams)
        ]

    def _dead_ends(self, expected: Expected) -> list[_DeadEnd]:
        lineage, by_stream = self._lineage, self._lineage.by_stream(expected.either)
        inputs: defaultdict[int, list[Item]] = defaultdict(list)  # by the operator that they were made for
        dead_ends: defaultdict[int, list[_DeadEnd]] = defaultdict(list)  # below each operator
        unused: defaultdict[int, list[tuple[int, Set[int]]]] = defaultdict(list)  # so too, a leaf's readings
        if not self._graph.tree[APPLICATION].children:  # readings are merely forwarded to it
            inputs[APPLICATION] = [lineage.items[id] for id in sorted(expected.either)]
        for operator, alone in self._operators_over(frozenset(by_stream)):
            own, stream = inputs[operator.id], operator.stream
            if stream and isinstance(expected.either, IdSet) and expected.either.spans:
                found = lineage.made_of_parts(expected.either, stream)
            else:
                found = lineage.made_of(by_stream[stream] if stream else {item.id for item in own})
            made = [each for each in found if self._graph.made(each, operator.id)]
            if made and alone and not expected.has_stand_ins:
                count = sum(len(by_stream.get(stream, ())) for stream in set(operator.streams))
                made = [each for each in made if len(lineage.readings(each)) == count]
            covered = as_set(union(map(lineage.readings, made)))
            left = [each for each in own if not lineage.readings(each) <= covered] if made else own
            still = [dead_end for dead_end in dead_ends[operator.id] if not dead_end.readings <= covered]
            still += self._as_dead_ends(left, operator.id, expected)
            below = [(operator.id, by_stream[stream])] if stream else unused[operator.id]
            below = [(leaf, ids - covered if made else ids) for leaf, ids in below]
            if operator.kind == "or" and made and expected.has_stand_ins:  # one alternative is enough
                times_ns = {each.end_ns for each in made}
                still += (self._at_leaf(id, leaf) for leaf, ids in below if operator.repeated for id in ids)
                still = [
                    dead_end
                    for dead_end in still
                    if operator.repeated and dead_end.points[0].item.end_ns not in times_ns
                ]
                below = []
            dead_ends[operator.parent] += still
            unused[operator.parent] += below
            inputs[operator.parent] += made
        # An event that was notified stands for another expected one with the same readings, or is a part.
        unheard = [each for each in inputs[APPLICATION] if each.id not in self._notified_ns]
        return [
            *(each for leaf, ids in unused[APPLICATION] for each in self._of_readings(leaf, ids)),
            *dead_ends[APPLICATION],
            *self._as_dead_ends(unheard or inputs[APPLICATION], APPLICATION, expected),
        ]

    def _of_readings(self, leaf: int, ids: Set[int]) -> list[_DeadEnd]:
        """Of many, only those that can decide. Neighbouring windows share most blocks of ids."""
        if not isinstance(ids, IdSet):
            return [self._at_leaf(id, leaf) for id in sorted(ids)]
        level = -(-(ids.last - ids.first).bit_length() // _BLOCK_BITS) * _BLOCK_BITS - _BLOCK_BITS
        start = ids.first >> level << level
        return self._of_blocks(leaf, start, ids.bits().at(start), level)

    def _of_blocks(self, leaf: int, start: int, mask: int, level: int) -> list[_DeadEnd]:
        """Of the ids that the mask counts from `start`, in blocks of 2 to the power of `level`."""
        size, found = 1 << level, []
        for offset in range(0, mask.bit_length(), size):
            if not (own := (mask >> offset) & ((1 << size) - 1)):
                continue
            if level:
                found += self._of_block(leaf, start + offset, own, level - _BLOCK_BITS)
            else:
                found.append(self._at_leaf(start + offset, leaf))
        return self._deciding(found)

    def _deciding(self, dead_ends: list[_DeadEnd]) -> list[_DeadEnd]:
        """`loss_of` takes the first point of some sort, or the first of those until some time."""
        ranked: list[tuple[tuple[int, ...], int, tuple[int, ...], int]] = []
        for index, (_, (*others, point)) in enumerate(dead_ends):
            mismatched = bool(point.match and self._divergence(point))
            sort = point.reach, point.held, mismatched, point.discard == "filtered"
            ranked.append((point.order, index, sort, point.time_ns))
            ranked += ((each.order, index, (each.reach,), 0) for each in others)
        kept, earliest_ns = set(), dict[object, int]()
        for _, index, of_sort, time_ns in sorted(ranked):
            if time_ns < earliest_ns.get(of_sort, inf):
                earliest_ns[of_sort] = time_ns
                kept.add(index)
        return [dead_ends[index] for index in sorted(kept)]

    def _as_dead_ends(self, items: Iterable[Item], operator: int, expected: Expected) -> list[_DeadEnd]:
        equals = equal_events(self._lineage, items).values()
        return [self._dead_end(copies, operator, expected.readings) for copies in equals]

    def _dead_end(self, copies: list[Item], operator: int, readings: Iterable[int] = ()) -> _DeadEnd:
        return _DeadEnd(self._lineage.readings(copies[0]), self._points.for_match(copies, operator, readings))


def _decisive(points: list[DropPoint], due_ns: int, mismatched: list[DropPoint]) -> list[DropPoint]:
    """Those that were lost. An operator may drop a part only after the rest was lost, or wrongly matched."""
    lost = [point for point in points if point.reach < Reach.WAITING]
    mismatch_ns = min((point.time_ns for point in mismatched), default=NEVER)
    timely = [point for point in lost if not point.held or point.time_ns <= due_ns]
    return timely or [point for point in lost if point.time_ns <= mismatch_ns]


class Notification(NamedTuple):
    time_ns: int
    query_id: int
    range_id: int | None
    event_id: int
    expected_id: int | None


class QueryExplanation:
    def __init__(self, index: LogIndex) -> None:
        self._index = index
        self._log = index.log
        self._tracer = cache(self._new_tracer)
        self._loss = cache(lambda scope, expected: self._tracer(scope).loss_of(expected))
        self._missed_holders = cache(
            lambda scope: Holders(
                each for each in self._expected.get(scope, ()) if self._is_missed(scope[0], each)
            )
        )
        self._notifications = list(
            map(Notification._make, self._log.table("notifications").select(Notification._fields).iter_rows())
        )
        self._firsts: dict[tuple[int, int], Notification] = {}
        for each in sorted(self._notifications, key=attrgetter("time_ns", "event_id")):  # as in metrics
            if each.expected_id is not None:
                self._firsts.setdefault((each.query_id, each.expected_id), each)

    @cached_property
    def _expected(self) -> dict[Scope, list[Expected]]:
        return expected_events(self._log)

    @cached_property
    def _notified_ns(self) -> dict[Scope, dict[int, int]]:
        found: defaultdict[Scope, dict[int, int]] = defaultdict(dict)
        for each in self._notifications:
            found[each.query_id, each.range_id][each.event_id] = each.time_ns
        return found

    def _new_tracer(self, scope: Scope) -> MissTracer:
        graph = self._index.graphs.of(*scope)
        return MissTracer(self._index, graph, self._expected.get(scope, []), self._notified_ns[scope])

    def _is_missed(self, query: int, expected: Expected) -> bool:
        return (query, expected.id) not in self._firsts

    def losses(self) -> Iterator[tuple[int, int, int, Loss]]:
        """Each after its query, its expected event, and the time when that was due."""
        for scope, own in self._expected.items():
            for each in own:
                if self._is_missed(scope[0], each):
                    yield scope[0], each.id, each.end_ns, self._loss(scope, each)

    def missed(self) -> pl.DataFrame:
        rows = [(*keys, *loss.columns()) for *keys, loss in self.losses()]
        return loss_table(rows, "query_id", "expected_id", "due_ns")

    def false_positives(self) -> pl.DataFrame:
        false = (each for each in self._notifications if each.expected_id is None)
        rows = [
            (each.query_id, each.event_id, each.time_ns, *self._why_false(each).columns()) for each in false
        ]
        return loss_table(rows, "query_id", "notified_id", "notified_ns")

    def _why_false(self, notification: Notification) -> Loss:
        """It took the readings of an event that was missed, or else something before it was."""
        scope, lineage = (notification.query_id, notification.range_id), self._index.lineage
        tracer, event = self._tracer(scope), lineage.items[notification.event_id]
        for reading in descending(lineage.readings(event)):
            for expected in self._missed_holders(scope).of({reading}, event.end_ns):
                loss = self._loss(scope, expected)
                return (
                    loss.behind if loss.behind and loss.cause in (Cause.WRONG_MATCH, Cause.KNOCK_ON) else loss
                )
        divergence = tracer.divergence.before_false(event)
        return divergence or Loss(
            Cause.UNKNOWN, event.time_ns, event.node, "The log shows no loss before it."
        )

    def duplicates(self) -> pl.DataFrame:
        rows = []
        for each in self._notifications:
            if (
                each.expected_id is not None
                and (first := self._firsts[each.query_id, each.expected_id]) is not each
            ):
                loss = self._why_twice(first, each)
                rows.append((each.query_id, each.expected_id, each.event_id, each.time_ns, *loss.columns()))
        return loss_table(rows, "query_id", "expected_id", "notified_id", "notified_ns")

    def _why_twice(self, first: Notification, again: Notification) -> Loss:
        """Goes down both events' inputs to the operator where they part."""
        lineage, name = self._index.lineage, self._index.topology.name
        divergences = self._tracer((again.query_id, again.range_id)).divergence
        one, other = lineage.items[first.event_id], lineage.items[again.event_id]
        while one.inputs and one.id != other.id:
            if one.replica != other.replica:
                cause = Cause.REPLICAS if one.generation == other.generation else Cause.PLACED_ANEW
                detail = (
                    f"Operator {other.operator_id} made it on {name(one.node)} and on {name(other.node)}."
                )
                return Loss(
                    cause, other.time_ns, other.node, detail, one.node, None, other.operator_id, other.id
                )
            pairs = zip_longest(lineage.inputs(one), lineage.inputs(other))
            below = next(((a, b) for a, b in pairs if a and b and a.id != b.id), None)
            if not below:
                break
            if below[0].operator_id != below[1].operator_id:
                return divergences.second_alternative(*sorted((one, other), key=attrgetter("time_ns", "id")))
            one, other = below
        event = lineage.items[again.event_id]
        divergence = divergences.last(APPLICATION, event.end_ns, event)
        return divergence or Loss(Cause.UNKNOWN, other.time_ns, other.node, "The log shows no reason for it.")

    def delays(self) -> pl.DataFrame:
        index, rows, waits = self._index, [], []
        sinks = dict(self._log.table("queries").select("query_id", "sink").iter_rows())

        @cache  # queries that share notify the same events
        def steps_to(event_id: int, sink: int, time_ns: int) -> tuple[list[Step], Wait | None]:
            legs = index.paths.to(index.lineage.items[event_id], sink, time_ns)
            return [leg.step for leg in legs], longest_wait(legs)

        for key, each in sorted(self._firsts.items()):
            path, wait = steps_to(each.event_id, sinks[each.query_id], each.time_ns)
            rows += [key + step for step in path]
            waits.append(wait)
        steps = pl.DataFrame(
            rows, dict.fromkeys(("query_id", "expected_id", *Step._fields), pl.Int64), orient="row"
        )
        delays = steps.group_by("query_id", "expected_id", maintain_order=True).agg(
            pl.sum_horizontal(*PARTS).sum().alias("delay_ns"),
            pl.col("hops", *PARTS).sum(),
            path=pl.struct(Step._fields),
        )
        if not index.producers.streams:
            return delays
        return delays.hstack(pl.DataFrame(list(map(self._awaiting, waits)), WAITS, orient="row"))

    def _awaiting(self, wait: Wait | None) -> tuple[int | str | None, ...]:
        """The columns of WAITS."""
        if not wait:
            return 0, None, None, None, None
        cause, root, *_, detail = self._index.producers.cause_of(wait.last).columns()
        return wait.duration_ns, wait.last.producer, cause, root, detail
