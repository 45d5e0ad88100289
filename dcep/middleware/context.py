"""What all nodes of a run share: the medium, the log, and the facts that they are deployed with."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from dcep.adaptation.base import Adaptive
from dcep.middleware.components.parts import Parts
from dcep.middleware.medium import Medium
from dcep.middleware.power import Power
from dcep.middleware.records import Log
from dcep.middleware.settings import MiddlewareSettings
from dcep.traces.mobility.base import Roles
from dcep.units import NEVER, nanoseconds

LOOKS_PER_FAILURE = 6  # that a sink takes in the time after which it takes silence for a failure


class Flow(NamedTuple):
    events_hz: float
    bytes_hz: float


Flows = Mapping[int | str, Flow]  # by operator, and by stream


class Truth(NamedTuple):
    """What an oracle is shown."""

    neighbours: Callable[[int], list[list[int]]]  # of every node, at a time
    flows: Sequence[Flows]  # by query


@dataclass(frozen=True)
class Context:
    medium: Medium
    power: Power
    log: Log
    settings: MiddlewareSettings
    parts: Parts
    roles: Roles
    payload_bytes: dict[str, int]  # by stream, where there are any
    buffer_ns: int
    marks: bool  # whether producers tell of their progress in markers
    keeps_readings: bool  # whether sources do, to replay them to a new placement
    seed: int
    readings: int  # in the whole run: sets the limits of queries, and is hidden from policies
    event_ids: Iterator[int]
    readings_hz: Callable[[str], float]  # of a stream, as the deployment declares it
    truth: Truth | None  # only if the policy is an oracle

    @cached_property
    def failure_ns(self) -> int:
        """For how long a query may stand still until it is placed anew; NEVER if sinks keep no watch."""
        failure_s, adaptation = self.parts.transport.failure_s, self.parts.adaptation
        trusts = isinstance(adaptation, Adaptive) and adaptation.failure_s is None
        return NEVER if failure_s is None or trusts or self.buffer_ns < NEVER else nanoseconds(failure_s)

    @cached_property
    def history_ns(self) -> int:
        return nanoseconds(self.parts.transport.history_s)
