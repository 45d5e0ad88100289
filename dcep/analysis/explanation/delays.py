"""Splits a delay along its critical path, which leads through the input that completed each event."""

from collections.abc import Callable
from typing import NamedTuple

import polars as pl

from dcep.analysis.explanation.lineage import Item, Lineage
from dcep.analysis.explanation.producers import Wait
from dcep.analysis.explanation.traces import MessageTrace, MessageTraces

PARTS = {
    "resending_ns": "waiting to be sent or resent",
    "transit_ns": "in transit",
    "stored_ns": "stored or held back",
    "buffering_ns": "in buffers",
    "queueing_ns": "queueing for processors",
    "processing_ns": "being processed",
}
# Where a stream has many producers: how much of `buffering_ns` was spent waiting for them, and for whom.
WAITS: dict[str, type[pl.DataType]] = {
    **dict.fromkeys(("awaiting_ns", "producer"), pl.Int64),
    **dict.fromkeys(("cause", "root_cause", "detail"), pl.String),
}


class Step(NamedTuple):
    """From where an event was made to where the next one was, or to the application."""

    operator_id: int | None
    origin: int
    node: int
    hops: int
    resending_ns: int  # until the copy that arrived was sent
    transit_ns: int  # of that copy
    stored_ns: int  # on a node, outside any operator: also at a gate, and in an outbox
    buffering_ns: int = 0
    queueing_ns: int = 0
    processing_ns: int = 0


class Leg(NamedTuple):
    step: Step
    traces: list[MessageTrace]
    wait: Wait | None = None  # in the buffer at its end


def longest_wait(legs: list[Leg]) -> Wait | None:
    """With the time of all."""
    waits = [leg.wait for leg in legs if leg.wait]
    return Wait(sum(each.duration_ns for each in waits), max(waits).last) if waits else None


class CriticalPaths:
    def __init__(
        self, lineage: Lineage, traces: MessageTraces, wait: Callable[[Item], Wait | None] | None
    ) -> None:
        """`wait` is None if no stream ever waited for a producer."""
        self._wait = wait
        self._lineage = lineage
        self._traces = traces

    def to(self, item: Item, node: int, time_ns: int, operator_id: int | None = None) -> list[Leg]:
        """Of an event that came to that node at that time. The first leg starts at a reading."""
        legs = [self._leg(item, node, time_ns, operator_id)]
        while item.inputs:
            input = self._lineage.last_input(item)
            inside_ns = (
                item.released_ns - item.arrived_ns,
                item.started_ns - item.released_ns,
                item.time_ns - item.started_ns,
            )
            leg = self._leg(input, item.node, item.arrived_ns, item.operator_id, inside_ns)
            legs.append(leg._replace(wait=self._wait(item)) if self._wait else leg)
            item = input
        return legs[::-1]

    def _leg(
        self,
        item: Item,
        node: int,
        time_ns: int,
        operator_id: int | None,
        inside_ns: tuple[int, int, int] = (0, 0, 0),
    ) -> Leg:
        """It takes several traces if it follows an operator that has moved, or passes through a history."""
        taken, at, by_ns, hops, resending_ns, transit_ns = [], node, time_ns, 0, 0, 0
        traces = self._traces.of(item.id)
        while at != item.node:
            arrivals = [
                (each.arrived_ns, each)
                for each in traces
                if each.destination == at
                and each.arrived_ns is not None
                and each.arrived_ns <= by_ns
                and each not in taken
            ]
            if not arrivals:
                break
            arrived_ns, trace = max(arrivals)
            resent_ns = trace.resent_ns or 0
            taken.append(trace)
            hops += trace.hops or 0
            resending_ns += resent_ns - trace.sent_ns
            transit_ns += arrived_ns - resent_ns
            at, by_ns = trace.origin, trace.sent_ns
        stored_ns = time_ns - item.time_ns - resending_ns - transit_ns
        return Leg(
            Step(operator_id, item.node, node, hops, resending_ns, transit_ns, stored_ns, *inside_ns), taken
        )
