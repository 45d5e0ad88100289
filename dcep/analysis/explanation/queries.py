"""The explanation of a run of standing or mobile queries."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import zip_longest
from typing import NamedTuple

import polars as pl

from dcep.analysis.explanation.causes import Cause, Loss, loss_table
from dcep.analysis.explanation.circuits import APPLICATION
from dcep.analysis.explanation.delays import PARTS, Step
from dcep.analysis.explanation.evidence import Evidence
from dcep.analysis.explanation.following import Expected, Follower
from dcep.analysis.explanation.lineage import Item

Scope = tuple[int, int | None]  # a query, and a mobile one's range


class Notification(NamedTuple):
    time_ns: int
    query_id: int
    range_id: int | None
    event_id: int
    expected_id: int | None


class QueryExplanation:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._log = evidence.log
        self._follower = cache(self._new_follower)
        self._loss = cache(lambda scope, expected: self._follower(scope).loss_of(expected))
        self._notifications = list(
            map(Notification._make, self._log.table("notifications").select(Notification._fields).iter_rows())
        )
        self._firsts: dict[tuple[int, int], Notification] = {}
        for each in sorted(
            self._notifications, key=lambda each: (each.time_ns, each.event_id)
        ):  # as in metrics
            if each.expected_id is not None:
                self._firsts.setdefault((each.query_id, each.expected_id), each)

    @cached_property
    def _expected(self) -> dict[Scope, list[Expected]]:
        found = defaultdict(list)
        for query, id, _, end_ns, readings, stand_ins, range_id in self._log.table("expected").iter_rows():
            found[query, range_id].append(Expected(id, end_ns, frozenset(readings), frozenset(stand_ins)))
        return found

    @cached_property
    def _notified_ns(self) -> dict[Scope, dict[int, int]]:
        found: defaultdict[Scope, dict[int, int]] = defaultdict(dict)
        for each in self._notifications:
            found[each.query_id, each.range_id][each.event_id] = each.time_ns
        return found

    def _new_follower(self, scope: Scope) -> Follower:
        circuit = self._evidence.circuits.of(*scope)
        return Follower(self._evidence, circuit, self._expected.get(scope, []), self._notified_ns[scope])

    def _is_missed(self, query: int, expected: Expected) -> bool:
        return (query, expected.id) not in self._firsts

    def losses(self) -> Iterator[tuple[int, Expected, Loss]]:
        """Of the missed events, with their queries."""
        for scope, own in self._expected.items():
            for expected in own:
                if self._is_missed(scope[0], expected):
                    yield scope[0], expected, self._loss(scope, expected)

    def missed(self) -> pl.DataFrame:
        rows = [(query, each.id, each.end_ns, *loss.columns()) for query, each, loss in self.losses()]
        return loss_table(rows, "query_id", "expected_id", "due_ns")

    def false_positives(self) -> pl.DataFrame:
        false = (each for each in self._notifications if each.expected_id is None)
        rows = [
            (each.query_id, each.event_id, each.time_ns, *self._why_false(each).columns()) for each in false
        ]
        return loss_table(rows, "query_id", "notified_id", "notified_ns")

    def _why_false(self, notification: Notification) -> Loss:
        """It took the readings of an event that was missed, or else something before it was."""
        scope, lineage = (notification.query_id, notification.range_id), self._evidence.lineage
        follower, event = self._follower(scope), lineage.items[notification.event_id]
        for reading in sorted(lineage.readings(event), reverse=True):
            for expected in follower.with_reading(reading):
                if expected.end_ns <= event.end_ns and self._is_missed(scope[0], expected):
                    loss = self._loss(scope, expected)
                    return (
                        loss.behind
                        if loss.behind and loss.cause in (Cause.WRONG_MATCH, Cause.KNOCK_ON)
                        else loss
                    )
        upset = follower.upsets.before_false(event)
        return upset or Loss(Cause.UNKNOWN, event.time_ns, event.node, "The log shows no loss before it.")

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
        lineage, name = self._evidence.lineage, self._evidence.topology.name
        upsets = self._follower((again.query_id, again.range_id)).upsets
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
                return upsets.late_alternative(max(one, other, key=_made_ns))
            one, other = below
        upset = upsets.last(APPLICATION, lineage.items[again.event_id].end_ns)
        return upset or Loss(Cause.UNKNOWN, other.time_ns, other.node, "The log shows no reason for it.")

    def delays(self) -> pl.DataFrame:
        evidence, rows = self._evidence, []
        sinks = dict(self._log.table("queries").select("query_id", "sink").iter_rows())

        @cache  # queries that share notify the same events
        def steps_to(event_id: int, sink: int, time_ns: int) -> list[Step]:
            return [leg.step for leg in evidence.paths.to(evidence.lineage.items[event_id], sink, time_ns)]

        for key, each in sorted(self._firsts.items()):
            rows += [key + step for step in steps_to(each.event_id, sinks[each.query_id], each.time_ns)]
        steps = pl.DataFrame(
            rows, dict.fromkeys(("query_id", "expected_id", *Step._fields), pl.Int64), orient="row"
        )
        return steps.group_by("query_id", "expected_id", maintain_order=True).agg(
            pl.sum_horizontal(*PARTS).sum().alias("delay_ns"),
            pl.col("hops", *PARTS).sum(),
            path=pl.struct(Step._fields),
        )


def _made_ns(event: Item) -> tuple[int, int]:
    return event.time_ns, event.id
