"""What consumers, brokers and sensors tell each other, and what all know from their deployment."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol

from dcep.cep.buffer import Parcel
from dcep.cep.operators import Tree
from dcep.middleware.context import Context
from dcep.middleware.hosting.outlet import Outlet
from dcep.middleware.messages import Key, Port, Terms
from dcep.mobile.settings import MobileQuery
from dcep.placement.centralized import Centralized
from dcep.traces.movement import Point

# In place of an operator, for ports: a consumer's, a root's store of results, and a store of readings.
CONSUMER, RESULTS, READINGS = -2, -3, -4

_GIVEN = Centralized.option()  # terms name a policy, but hosts are given here


def terms_of(query: int, generation: int = 0, from_ns: int = 0) -> Terms:
    return Terms(query, _GIVEN, from_ns, generation=generation)


class Deployment(NamedTuple):
    settings: MobileQuery
    tree: Tree
    hosts: tuple[int, ...]  # by operator; the root's also takes the consumers' requests
    sensors: Mapping[int, Point | None]  # by node: where it stands, or None if it moves

    def home(self, sensor: int, stream: str) -> int:
        """Where a sensor's readings are kept."""
        if self.settings.history != "brokers":
            return sensor
        return next(self.hosts[operator.id] for operator in self.tree if operator.stream == stream)


class Ask(NamedTuple):
    """For the results of a range. The generation counts a consumer's requests."""

    terms: Terms
    consumer: int
    centre: Point
    switch_ns: int  # now, or as predicted


class Leave(NamedTuple):
    port: Port
    end_ns: int  # results that end before this are still wanted; 0 if none is


class Install(NamedTuple):
    ask: Ask
    operator: int


class Remove(NamedTuple):
    """Once an operator has had its inputs up to `end_ns`."""

    terms: Terms
    operator: int
    end_ns: int


class Start(NamedTuple):
    """Asks for a sensor's readings."""

    ask: Ask
    sensor: int
    port: Port


class Stop(NamedTuple):
    sensor: int
    port: Port
    end_ns: int


Body = Ask | Leave | Install | Remove | Start | Stop


class Station(Protocol):
    """A node, as its parts see it."""

    id: int
    context: Context
    deployment: Deployment
    ports: dict[Key, Callable[[int, Parcel], None]]  # each is given a side and a parcel

    def post(self, node: int, query: int, body: Body) -> None: ...

    def outlet(
        self, node: int, urgent_ns: int = ..., ended: Callable[[], object] | None = None
    ) -> Outlet: ...
