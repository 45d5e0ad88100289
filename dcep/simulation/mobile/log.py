"""The log of mobile queries. Once their ranges are known, it sets each against its ground truth."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from dcep.cep.events import Event, Reading
from dcep.cep.needs import X, Y
from dcep.cep.reference import Reference
from dcep.mobile.records import Computation, Range
from dcep.simulation.facts import record_expected, record_operators
from dcep.simulation.mobile.config import MobileConfig
from dcep.simulation.recorder import Identifier, Recorder


class RangeLog:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._answers: dict[Range, list[tuple[int, Event]]] = {}

    def switched(self, range: Range) -> None:
        self._answers[range] = []

    def computed(self, computation: Computation) -> None:
        self._recorder.row("computations", computation)

    def answered(self, time_ns: int, range: Range, event: Event) -> None:
        self._answers[range].append((time_ns, event))

    def close(
        self, config: MobileConfig, consumers: Sequence[int], readings: Sequence[Reading], start_ns: int
    ) -> None:
        recorder, tree, circle = self._recorder, config.query.tree, config.mobile_query.circle
        times_ns = [reading.time_ns for reading in readings]
        x, y = (np.array([reading.attributes[key] for reading in readings], float) for key in (X, Y))
        expected: Counter[int] = Counter()
        inputs: defaultdict[int, int] = defaultdict(int)
        for each, answers in self._answers.items():
            query, (first, last) = (
                each.query_id,
                (bisect_left(times_ns, t) for t in (each.from_ns, each.end_ns)),
            )
            inside = circle.contains(x[first:last] - each.centre[0], y[first:last] - each.centre[1])
            reference = Reference(tree, [readings[first + at] for at in np.flatnonzero(inside).tolist()])
            identifier, offset = Identifier(reference), expected[query]
            for time_ns, event in answers:
                ids = event.readings()
                found = None if (index := identifier.of(event, ids)) is None else offset + index
                recorder.row(
                    "notifications", (time_ns, query, event.id, found, ids, *[None] * 4, each.range_id)
                )
            record_expected(recorder, query, reference, offset, each.range_id)
            expected[query] += len(reference.events)
            inputs[query] += reference.size
            span = each.from_ns, each.time_ns, each.end_ns, each.caught_up_ns, each.closed_ns
            recorder.row(
                "ranges",
                (query, each.range_id, *each.centre, circle.radius_m, *span, each.generation, each.prepared),
            )
        for query, node in enumerate(consumers):
            recorder.row(
                "queries", (query, node, config.query.text, start_ns, start_ns, None, inputs[query], None)
            )
            record_operators(recorder, query, tree)
