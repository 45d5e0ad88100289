"""What the middleware logs. Field names are the archive's column names."""

from typing import NamedTuple, Protocol

from dcep.cep.events import Event
from dcep.network.base import Records


class Content(NamedTuple):
    message_id: int
    original_id: int
    event_id: int | None = None
    progress_ns: int | None = None
    operator_id: int | None = None
    acknowledged_id: int | None = None


class Wait(NamedTuple):
    message_id: int
    node: int
    destination: int
    kind: str
    query_id: int | None
    time_ns: int
    end_ns: int | None
    cause: str


class Stall(NamedTuple):
    query_id: int
    operator_id: int
    replica: int
    node: int
    events: int
    input_id: int | None
    progress_ns: int | None


class Hosting(NamedTuple):
    time_ns: int
    query_id: int
    operator_id: int
    replica: int
    node: int


class Removal(Hosting):
    pass


class Activity(NamedTuple):
    time_ns: int
    query_id: int
    operator_id: int
    replica: int
    node: int
    active: bool


class Feed(NamedTuple):
    time_ns: int
    query_id: int
    operator_id: int
    node: int


class Unplaced(NamedTuple):
    time_ns: int
    query_id: int
    operator_id: int
    node: int
    reason: str


class Reconfiguration(NamedTuple):
    time_ns: int
    query_id: int
    mobility_class: str
    placement: str
    carry: bool
    generation: int


class Planning(NamedTuple):
    time_ns: int
    end_ns: int
    query_id: int
    trigger: str
    outcome: str
    old_cost: float | None = None
    new_cost: float | None = None
    reason: str | None = None


class Move(NamedTuple):
    time_ns: int
    end_ns: int | None
    query_id: int
    operator_id: int
    replica: int
    origin: int
    destination: int
    state_events: int
    state_bytes: int
    downtime_ns: int


class Fault(NamedTuple):
    time_ns: int
    end_ns: int | None
    kind: str
    node: int
    other: int | None


class Energy(NamedTuple):
    node: int
    sending_nj: int
    receiving_nj: int
    beacon_nj: int
    processing_nj: int
    idle_nj: int


class Sharing(NamedTuple):
    time_ns: int
    query_id: int
    operator_id: int
    node: int
    serving_query_id: int
    serving_operator_id: int


class Derivation(NamedTuple):
    event_id: int
    time_ns: int
    node: int
    query_id: int
    operator_id: int
    replica: int
    start_ns: int
    end_ns: int
    inputs: list[int]
    arrived_ns: int
    released_ns: int
    started_ns: int


class Discard(NamedTuple):
    time_ns: int
    node: int
    query_id: int | None
    operator_id: int | None
    event_id: int
    cause: str


Record = (
    Content
    | Wait
    | Stall
    | Derivation
    | Discard
    | Hosting
    | Activity
    | Feed
    | Sharing
    | Unplaced
    | Reconfiguration
    | Planning
    | Move
    | Fault
    | Energy
)


class Log(Protocol):
    def record(self, record: Record) -> None: ...

    def notify(self, time_ns: int, query: int, event: Event) -> None:
        """The application at a sink receives a complex event."""

    def hops(self, hops: Records, receptions: Records) -> None: ...

    def stays(self, stays: Records) -> None: ...
