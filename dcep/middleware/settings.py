"""The middleware's timers and message sizes, and what processing costs a node."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field, field_validator

from dcep.cep import policies
from dcep.cep.operators import KINDS
from dcep.randomness import Stream
from dcep.settings import Capacity, Integer, Number, Period, Seconds, Settings, Text, choices

Size = Annotated[Integer, Field(ge=1, le=2000)]
Speed = Annotated[Number, Field(ge=1e-6, le=1e6)]


class MiddlewareSettings(Settings):
    resend_s: Period
    resend_jitter: Annotated[Number, Field(ge=0, le=0.9)]
    marker_interval_s: Period
    event_bytes: Size
    marker_bytes: Size
    ack_bytes: Size
    subscription_bytes: Size
    placement_patience_s: Seconds | None = 50.0
    without_route: Literal["stay", "give_up"] = "stay"
    planning_s: Period = 30.0
    answer_s: Period = 3.0


Joules = Annotated[Number, Field(ge=1e-6, le=1e9)] | None
Watts = Annotated[Number, Field(ge=0, le=100)]
Memory = Annotated[Integer, Field(ge=1, le=10**15)] | None


class ResourceSettings(Settings):
    battery_j: Joules = None
    batteries: dict[Text, Joules] = {}
    sending_w: Watts = 1.14
    receiving_w: Watts = 0.939
    processing_w: Watts = 1.0
    idle_w: Watts = 0.0
    memory_bytes: Memory = None
    memories: dict[Text, Memory] = {}
    retry_s: Period = 1.0

    def battery_of(self, label: str) -> float | None:
        return self.batteries.get(label, self.battery_j)

    def memory_of(self, label: str) -> int | None:
        return self.memories.get(label, self.memory_bytes)

    @property
    def has_batteries(self) -> bool:
        return any([self.battery_j, *self.batteries.values()])

    @property
    def most_w(self) -> float:
        return self.sending_w + self.receiving_w + self.processing_w + self.idle_w


class ProcessingSettings(Settings):
    event_s: Seconds = 0
    event_s_by_kind: dict[str, Seconds] = {}
    speed_spread: Annotated[Number, Field(ge=1, le=1000)] = 1
    speeds: dict[Text, Speed] = {}
    queue_events: Capacity = None
    buffer_events: Capacity = None
    partial_events: Capacity = None
    shedding: str = "oldest"

    @field_validator("event_s_by_kind")
    @classmethod
    def _known_kinds(cls, costs: dict[str, float]) -> dict[str, float]:
        for kind in costs.keys() - KINDS:
            raise ValueError(f"there is no kind of operator {kind!r}; {choices(kind, KINDS)}")
        return costs

    @field_validator("shedding")
    @classmethod
    def _known_policy(cls, name: str) -> str:
        policies.find("shedding", name)
        return name

    def cost_s(self, kind: str) -> float:
        """Of one input event, on a node of speed 1."""
        return self.event_s_by_kind.get(kind, self.event_s)

    def speed(self, labels: Sequence[str], seed: int, node: int) -> float:
        if labels[node] in self.speeds:
            return self.speeds[labels[node]]
        if self.speed_spread == 1:
            return 1.0
        return float(self.speed_spread ** Stream(seed, "speed", node).uniform(-1, 1))
