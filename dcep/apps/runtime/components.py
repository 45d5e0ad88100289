"""The choices that a config makes for every node that hosts operators."""

import math
from abc import abstractmethod
from collections.abc import Callable
from enum import Enum, auto
from typing import Annotated, ClassVar, NamedTuple

from pydantic import Field

from dcep.cep.buffer import Held, Sightings, StreamElement, TupleBuffer
from dcep.cep.operators import Operator
from dcep.core.parts import Component
from dcep.core.settings import Capacity, Integer, Number, Period
from dcep.core.units import NEVER, SECOND
from dcep.errors import InputError


class Engine(Component, group="cep"):
    """How an operator orders its inputs."""

    @abstractmethod
    def buffer(self, operator: Operator, buffer_ns: int) -> TupleBuffer: ...

    @abstractmethod
    def needs_watermarks(self, buffer_ns: int) -> bool: ...

    def check(self, buffer_s: float) -> None:
        """Raises InputError."""


class Progress(Engine, kind="progress"):
    """An event waits until every input has told of progress past it, or for `buffer_s`."""

    def buffer(self, operator: Operator, buffer_ns: int) -> TupleBuffer:
        return TupleBuffer(len(operator.inputs), buffer_ns, operator.takes_late)

    def needs_watermarks(self, buffer_ns: int) -> bool:
        return buffer_ns > 0


class Slack(Engine, kind="slack"):
    """No watermarks: each level of the tree assumes that nothing takes longer than `buffer_s` to reach it."""

    def buffer(self, operator: Operator, buffer_ns: int) -> TupleBuffer:
        return _SlackBuffer(operator, buffer_ns * operator.level)

    def needs_watermarks(self, buffer_ns: int) -> bool:
        return False

    def check(self, buffer_s: float) -> None:
        if math.isinf(buffer_s):
            raise InputError("buffer_s: cep=slack sends no watermarks, so an event could wait for ever")


class _SlackBuffer(TupleBuffer):
    def __init__(self, operator: Operator, slack_ns: int) -> None:
        super().__init__(len(operator.inputs), NEVER, operator.takes_late)
        self._slack_ns = slack_ns

    def release(self, now_ns: int) -> list[Held]:
        self.progress_ns = max(self.progress_ns, now_ns - self._slack_ns)
        return super().release(now_ns)

    @property
    def deadline_ns(self) -> int:
        return self.held[0].end_ns + self._slack_ns if self.held else NEVER


class Splitter(Component, group="splitting"):
    """Which operators of a query are placed as one. None changes its meaning."""

    @abstractmethod
    def stays_with_parent(self, operator: Operator) -> bool:
        """If so, it runs wherever the policy puts its parent."""


class Operators(Splitter, kind="operators"):
    """Each operator is placed on its own."""

    def stays_with_parent(self, operator: Operator) -> bool:
        return False


class Leaves(Splitter, kind="leaves"):
    """Each leaf is placed on its own, and all other operators go with the root."""

    def stays_with_parent(self, operator: Operator) -> bool:
        return not operator.stream


class Whole(Splitter, kind="whole"):
    """The whole query goes where its root does."""

    def stays_with_parent(self, operator: Operator) -> bool:
        return True


class Dispatcher(Component, group="dispatcher"):
    """Which copies an operator gets, when replicas of its input each send one."""

    @abstractmethod
    def filter(self) -> Callable[[StreamElement], bool]:
        """For one input: whether the operator is to have an element's event."""


class FirstCopy(Dispatcher, kind="first_copy"):
    """An operator gets each event once, from whichever replica is first."""

    def filter(self) -> Callable[[StreamElement], bool]:
        return Sightings().is_new


class EveryCopy(Dispatcher, kind="every_copy"):
    """An operator takes each replica's copy for an event of its own, so duplicates multiply up the tree."""

    def filter(self) -> Callable[[StreamElement], bool]:
        return lambda element: True


class DataStore(Component, group="data_store"):
    capacity_events: Capacity = None  # the most that wait for inactive or missing operators; null is no bound

    survives_crash: ClassVar[bool]  # whether events do, stored, unsent or inside operators


class Volatile(DataStore, kind="volatile"):
    """Only subscriptions, and the numbering of messages, outlast a crash."""

    survives_crash = False


class Persistent(DataStore, kind="persistent"):
    """Everything is written through, so a node restarts as it was."""

    survives_crash = True


class Candidate(NamedTuple):
    """An active operator."""

    events: int  # that it holds
    query: int


class Activation(Component, group="activation"):
    """Which operator gives way when resources are scarce."""

    deactivates: ClassVar[bool] = True

    @abstractmethod
    def rank(self, candidate: Candidate) -> tuple[int, ...]:
        """The operator of the highest rank is deactivated first."""


class LargestFirst(Activation, kind="largest_first"):
    """The operator that holds the most events gives way."""

    def rank(self, candidate: Candidate) -> tuple[int, ...]:
        return candidate.events, candidate.query


class LastQueryFirst(Activation, kind="last_query_first"):
    """Queries are in order of priority: the operators of the last one give way."""

    def rank(self, candidate: Candidate) -> tuple[int, ...]:
        return candidate.query, candidate.events


class AlwaysOn(Activation, kind="always_on"):
    """Nothing is deactivated: an event that finds the memory full is lost."""

    deactivates = False

    def rank(self, candidate: Candidate) -> tuple[int, ...]:
        return ()


Share = Annotated[Number, Field(ge=0, le=1)]


class ResourceManager(Component, group="resource_manager"):
    memory_above: Share = 0.9  # the share of its memory past which that is scarce

    def memory_is_scarce(self, used_share: float) -> bool:
        return used_share > self.memory_above

    @abstractmethod
    def energy_is_scarce(self, left_share: float, time_ns: int) -> bool: ...


class Thresholds(ResourceManager, kind="thresholds"):
    """The last of a battery is kept for relaying."""

    battery_below: Share = 0.1  # the share of its battery below which that is scarce

    def energy_is_scarce(self, left_share: float, time_ns: int) -> bool:
        return left_share < self.battery_below


class Rationing(ResourceManager, kind="rationing"):
    """A battery is to last a mission: energy is scarce while the node has used more than is due."""

    mission_s: Period = 3600.0  # from the start of the run
    advance: Share = 0.05  # the share of its battery that it may be ahead

    def energy_is_scarce(self, left_share: float, time_ns: int) -> bool:
        return 1 - left_share > self.advance + time_ns / (self.mission_s * SECOND)


class Events(Enum):
    """What becomes of those that a moving operator holds."""

    DROPPED = auto()
    SENT = auto()
    FETCHED = auto()  # by the new host, from the nodes that made them


class Migration(Component, group="migration"):
    state_bytes: Annotated[Integer, Field(ge=0, le=100_000_000)] = 0  # of an operator, beside its events

    events: ClassVar[Events] = Events.SENT
    overlaps: ClassVar[bool] = False  # whether the old instance runs on until the new one does


class Freeze(Migration, kind="freeze"):
    """The operator stops, its state travels, and it resumes."""


class Drop(Migration, kind="drop"):
    """The operator starts empty on its new host."""

    events = Events.DROPPED


class SideBySide(Migration, kind="side_by_side"):
    """A copy of the state travels while the operator runs on. Both run until the old one hears of the new."""

    overlaps = True


class Rebuild(Migration, kind="rebuild"):
    """Only a list of the events that it holds travels. The new host fetches them from upstream buffers."""

    # So many are taken before their makers are told which are done with; null never tells.
    release_events: Annotated[Integer, Field(ge=1)] | None = 32

    events = Events.FETCHED
