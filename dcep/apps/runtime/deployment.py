"""The settings and facts that every node is deployed with. Nothing in them changes during a run."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Literal, NamedTuple

from pydantic import Field, field_validator

from dcep.apps.runtime.components import (
    Activation,
    DataStore,
    Dispatcher,
    Engine,
    FirstCopy,
    Freeze,
    LargestFirst,
    Migration,
    Operators,
    Progress,
    ResourceManager,
    Splitter,
    Thresholds,
    Volatile,
)
from dcep.cep.connectives import QueryOperator
from dcep.cep.events import Event
from dcep.cep.functions import Aggregate
from dcep.cep.limits import Limits
from dcep.cep.names import LEAF_KINDS
from dcep.cep.operators import Operator
from dcep.cep.policies import SHEDDINGS
from dcep.core.parts import AnyKind, kinds, named
from dcep.core.randomness import Stream
from dcep.core.settings import (
    IF_GIVEN,
    Capacity,
    Number,
    Period,
    Seconds,
    SecondsOrInf,
    Settings,
    Text,
    choices,
)
from dcep.core.units import NEVER, nanoseconds
from dcep.net.node import ResourceSettings
from dcep.net.phy import DEFAULT_PHY, Phy
from dcep.net.transport import adaptive
from dcep.net.transport.base import ResendSettings, Size, TransportModel
from dcep.placement.base import Thrift
from dcep.placement.communication import Communication, PushPull, Tariff
from dcep.placement.goals import Constraints, Objective
from dcep.placement.problem import Ways
from dcep.placement.rates import Rate, expected_rates
from dcep.placement.triggers import Adaptation, Adaptive, NoAdaptation
from dcep.scenario.classes import Speed
from dcep.scenario.roles import Roles

PRODUCER_PATIENCE_S = 30.0


class MiddlewareSettings(ResendSettings):
    marker_interval_s: Period = 1.0  # the least time from a channel's last message to a watermark
    event_bytes: Size = 64  # of UDP payload, as are the other sizes
    marker_bytes: Size = 40  # of a watermark that travels alone
    subscription_bytes: Size = 80  # plus the operator's text
    placement_patience_s: Seconds | None = 50.0  # for a route that a policy needs; null is for ever
    without_route: Literal["stay", "give_up"] = "stay"  # after that, operators stay on the node they reached
    planning_s: Period = 30.0  # the longest that a policy's protocol runs
    answer_s: Period = 3.0  # the longest that it waits for another node
    # The longest that a stream of many waits for a producer that is silent, or has not come yet. Null is half
    # of scenario.drain_s, but at most 30 unless messages are carried.
    producer_patience_s: Annotated[SecondsOrInf | None, Field(gt=0), IF_GIVEN] = None


class ProcessingSettings(Settings):
    event_s: Seconds = 0  # of a node's one processor, for each event that an operator takes
    # as {leaf:0.001,then:0.02}; also aggregate, and, or, overlap, and the name of your own operator
    event_s_by_kind: dict[str, Seconds] = {}
    speed_spread: Annotated[Number, Field(ge=1, le=1000)] = 1  # speeds are log-uniform, 1/spread to spread
    speeds: dict[Text, Speed] = {}  # or given by label, class or pattern, as {0:10}
    queue_events: Capacity = None  # the most that wait for a node's processor; null is no bound
    buffer_events: Capacity = None  # the most in an operator's tuple buffer
    partial_events: Capacity = None  # the most that wait in an operator for a partner
    shedding: str = "oldest"  # which to drop past a bound; or newest, random, least_likely

    @field_validator("event_s_by_kind")
    @classmethod
    def _known_kinds(cls, costs: dict[str, float]) -> dict[str, float]:
        known = [*LEAF_KINDS, *(kinds(QueryOperator) if costs else ())]
        for kind in sorted(costs.keys() - known):
            hint = "any aggregate is of the kind aggregate" * (kind in kinds(Aggregate))
            raise ValueError(f"there is no kind of operator {kind!r}; {hint or choices(kind, known)}")
        return costs

    @field_validator("shedding")
    @classmethod
    def _known_policy(cls, name: str) -> str:
        if name not in SHEDDINGS:
            raise ValueError(f"expected one of {', '.join(SHEDDINGS)}, found {name[:40]!r}")
        return name

    def named_parts(self) -> Iterable[Settings]:
        """Even if no query has them, as the stored config is valid only with them."""
        own = self.event_s_by_kind.keys() - {*LEAF_KINDS, *QueryOperator.MEMBERS}
        return [named(QueryOperator, kind) for kind in sorted(own)]

    def cost_s(self, kind: str) -> float:
        """Of one input event, on a node of speed 1."""
        return self.event_s_by_kind.get(kind, self.event_s)

    def speed(self, labels: Sequence[str], seed: int, node: int) -> float:
        if labels[node] in self.speeds:
            return self.speeds[labels[node]]
        if self.speed_spread == 1:
            return 1.0
        return float(self.speed_spread ** Stream(seed, "speed", node).uniform(-1, 1))


class Parts(Settings):
    """The components that a config chooses for every node, beside its network and placement."""

    transport: AnyKind[TransportModel] = adaptive.Adaptive.option()
    cep: AnyKind[Engine] = Progress.option()
    splitting: AnyKind[Splitter] = Operators.option()
    activation: AnyKind[Activation] = LargestFirst.option()
    resource_manager: AnyKind[ResourceManager] = Thresholds.option()
    data_store: AnyKind[DataStore] = Volatile.option()
    dispatcher: AnyKind[Dispatcher] = FirstCopy.option()
    adaptation: AnyKind[Adaptation] = NoAdaptation.option()
    migration: AnyKind[Migration] = Freeze.option()
    communication: AnyKind[Communication] | None = None
    middleware: MiddlewareSettings = MiddlewareSettings()
    objective: Objective = Objective()
    constraints: Constraints = Constraints()
    processing: ProcessingSettings = ProcessingSettings()
    resources: ResourceSettings = ResourceSettings()


LOOKS_PER_FAILURE = 6  # that a sink takes in the time after which it takes silence for a failure


class Flow(NamedTuple):
    events_hz: float
    bytes_hz: float


FlowKey = int | str | tuple[int, int]  # an operator, a stream, or a leaf and one of its many producers
Flows = Mapping[FlowKey, Flow]


class Truth(NamedTuple):
    """What an oracle is shown."""

    neighbours: Callable[[], list[list[int]]]  # of every node, now
    flows: Mapping[int, Flows]  # by query
    ways: Callable[[], Ways | None] = lambda: None  # now, if there is a backhaul


def event_size(event: Event, event_bytes: int, payloads: Mapping[str, int]) -> int:
    if not payloads:
        return event_bytes
    return event_bytes + max(payloads.get(stream, 0) for stream in event.streams())


@dataclass(frozen=True)
class Deployment:
    parts: Parts
    roles: Roles
    seed: int
    buffer_ns: int
    sends_watermarks: bool  # whether producers tell of their progress in watermarks
    limits: Limits  # of the whole run, and hidden from policies
    event_ids: Iterator[int]  # each stands for a node's address and a count of its own
    payload_bytes: Mapping[str, int] = field(default_factory=dict)  # by stream, where there are any
    keeps_readings: bool = False  # whether sources do, to replay them to a new placement
    readings_hz: Callable[[str], float] = lambda stream: 1.0  # of a stream, as it is declared
    truth: Truth | None = None  # only if the policy is an oracle
    broadcasts: bool = True  # whether the network can
    phy: Phy = DEFAULT_PHY
    readings_end_ns: int = NEVER  # when its sensors stop
    sinks: Sequence[int] = ()  # by query
    drain_ns: int = NEVER  # after that, by when its users need the last results
    thrift: Thrift = Thrift()  # noqa: RUF009

    @cached_property
    def settings(self) -> MiddlewareSettings:
        return self.parts.middleware

    def size_of(self, event: Event) -> int:
        return event_size(event, self.settings.event_bytes, self.payload_bytes)

    def rates(
        self, operators: Iterable[Operator], measured_hz: Mapping[int, float] | None = None
    ) -> dict[int, Rate]:
        return expected_rates(operators, self._declared, self.parts.objective, measured_hz or {})

    def _declared(self, stream: str) -> Rate:
        usual_hz = len(self.roles.producers.get(stream, [stream])) * self.readings_hz(stream)
        size = self.settings.event_bytes + self.payload_bytes.get(stream, 0)
        return Rate(self.parts.objective.declared_hz.get(stream, usual_hz), size)

    @property
    def pulls(self) -> bool:
        return isinstance(self.parts.communication, PushPull)

    @cached_property
    def tariff(self) -> Tariff:
        settings = self.settings
        trip = 2 * (settings.marker_bytes + settings.ack_bytes)
        return Tariff(settings.ack_bytes, trip, settings.marker_interval_s)

    @cached_property
    def watermark_ns(self) -> int:
        return nanoseconds(self.settings.marker_interval_s)

    @cached_property
    def failure_ns(self) -> int:
        """For how long a query may stand still until it is placed anew; NEVER if sinks keep no watch."""
        failure_s, adaptation = self.parts.transport.failure_s, self.parts.adaptation
        trusts = isinstance(adaptation, Adaptive) and adaptation.failure_s is None
        return NEVER if failure_s is None or trusts or self.buffer_ns < NEVER else nanoseconds(failure_s)

    @cached_property
    def heartbeat_ns(self) -> int:
        """Between watermarks to a sink, which needs only a sign of life."""
        return max(self.watermark_ns, 2 * self.failure_ns // LOOKS_PER_FAILURE)

    def awaits_progress(self, to_operator: bool) -> bool:
        """A buffer of 0 does not wait for it, and a sink only watches it."""
        return self.sends_watermarks and (to_operator or self.failure_ns < NEVER)

    @cached_property
    def patience_ns(self) -> int:
        """With a producer that is silent."""
        return nanoseconds(self.settings.producer_patience_s or PRODUCER_PATIENCE_S)

    @cached_property
    def history_ns(self) -> int:
        return nanoseconds(self.parts.transport.history_s)
