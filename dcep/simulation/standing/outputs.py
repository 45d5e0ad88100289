"""What each source and operator of a query would send if nothing were lost or late. An oracle."""

from array import array
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from dcep.cep.events import Event, Reading
from dcep.cep.operators import Operator, Tree, streams
from dcep.middleware.context import Flow, Flows
from dcep.middleware.wire import event_size


class Outputs:
    def __init__(
        self, tree: Tree, readings: Sequence[Reading], event_bytes: int, payloads: Mapping[str, int]
    ) -> None:
        keys: list[int | str] = [*range(len(tree)), *streams(tree)]
        self._times_ns = {key: array("q") for key in keys}
        self._sizes = {key: array("h") for key in keys}
        self._event_bytes, self._payloads = event_bytes, payloads
        for reading in readings:
            self._times_ns[reading.stream].append(reading.time_ns)
            self._sizes[reading.stream].append(event_bytes + payloads.get(reading.stream, 0))

    def note(self, operator: Operator, events: list[Event]) -> None:
        self._times_ns[operator.id].extend([event.end_ns for event in events])
        self._sizes[operator.id].extend([event_size(e, self._event_bytes, self._payloads) for e in events])

    def flows(self, length_s: float) -> Flows:
        return {key: Flow(len(sizes) / length_s, sum(sizes) / length_s) for key, sizes in self._sizes.items()}

    def bytes_by_step(
        self, start_ns: int, step_ns: int, counted: NDArray[np.bool_], key: int | str
    ) -> NDArray[np.int64]:
        indices = (np.frombuffer(self._times_ns[key], np.int64) - start_ns) // step_ns
        return (
            np.bincount(indices, np.frombuffer(self._sizes[key], np.int16), len(counted)).astype(np.int64)
            * counted
        )
