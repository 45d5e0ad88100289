"""The log of mobile queries. Once their ranges are known, it sets each against its ground truth."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence

import numpy as np

from dcep.cep.events import Event, Reading
from dcep.cep.needs import X, Y
from dcep.cep.reference import Reference
from dcep.mobile.records import Computation, Range
from dcep.simulation.facts import record_expected, record_operators
from dcep.simulation.mobile.config import MobileConfig
from dcep.simulation.recorder import Identifier, Recorder

_NO_PARTS = (None,) * 4  # of a delay, as a result may be older than its range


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
        expected, inputs = Counter[int](), Counter[int]()  # by query
        for each in self._answers:
            first, last = bisect_left(times_ns, each.from_ns), bisect_left(times_ns, each.end_ns)
            inside = circle.contains(x[first:last] - each.centre[0], y[first:last] - each.centre[1])
            reference = Reference(tree, [readings[first + at] for at in np.flatnonzero(inside).tolist()])
            self._record(each, circle.radius_m, reference, expected[each.query_id])
            expected[each.query_id] += len(reference.events)
            inputs[each.query_id] += reference.size
        for query, node in enumerate(consumers):
            row = query, node, config.query.text, start_ns, start_ns, None, inputs[query], None
            recorder.row("queries", row)
            record_operators(recorder, query, tree)

    def _record(self, range: Range, radius_m: float, reference: Reference, first_id: int) -> None:
        """A query's expected events are numbered on from one range to the next."""
        recorder, identifier, query, id = (
            self._recorder,
            Identifier(reference),
            range.query_id,
            range.range_id,
        )
        for time_ns, event in self._answers[range]:
            readings = event.readings()
            expected = None if (index := identifier.of(event, readings)) is None else first_id + index
            recorder.row("notifications", (time_ns, query, event.id, expected, readings, *_NO_PARTS, id))
        record_expected(recorder, query, reference, first_id, id)
        times_ns = range.from_ns, range.time_ns, range.end_ns, range.caught_up_ns, range.closed_ns
        recorder.row(
            "ranges", (query, id, *range.centre, radius_m, *times_ns, range.generation, range.prepared)
        )
