"""What a node's consumer, broker and stores share: what they were deployed with, and their way out."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from dcep.apps.ranges.messages import Ask
from dcep.apps.ranges.settings import MobileQuery
from dcep.apps.ranges.store import Store
from dcep.apps.runtime.channels import OutputChannel
from dcep.apps.runtime.deployment import Deployment
from dcep.apps.runtime.messages import Delivery, Hosts, Key
from dcep.apps.runtime.messenger import Messenger
from dcep.cep.buffer import StreamElement
from dcep.cep.operators import Tree
from dcep.core.movement import Point
from dcep.core.units import NEVER, nanoseconds
from dcep.net.node import Node
from dcep.net.sockets import Socket
from dcep.placement.base import Policy


class Service(NamedTuple):
    settings: MobileQuery
    tree: Tree
    brokers: Hosts  # by operator, in turn from the root, whose broker also coordinates
    policy: Policy | None  # that places each range's operators instead
    sensors: Mapping[int, Point | None]  # by node: where it stands, or None if it moves

    def hosts(self, ask: Ask) -> Hosts:
        return ask.hosts or self.brokers

    def sensors_for(self, centre: Point) -> list[int]:
        """Nobody knows where one that moves has been, so it is asked too."""
        inside, (x, y) = self.settings.circle.contains, centre
        return [node for node, at in self.sensors.items() if at is None or inside(at[0] - x, at[1] - y)]

    def home(self, sensor: int, stream: str) -> int:
        """Where a sensor's readings are kept."""
        if self.settings.history != "brokers":
            return sensor
        return next(self.brokers[operator.id] for operator in self.tree if operator.stream == stream)


class Station:
    def __init__(self, node: Node, socket: Socket, deployment: Deployment, service: Service) -> None:
        self.node, self.deployment, self.service = node, deployment, service
        self.messenger = Messenger(node, socket, deployment)
        self.post = self.messenger.post
        self.ports: dict[Key, Callable[[int, StreamElement], None]] = {}  # each is given a side
        self.stores: list[Store] = []
        self.messenger.on(Delivery, self._deliver)

    def store(self, key: Key, keep_s: float, at_source: bool = False) -> Store:
        """For what will come to that port."""
        self.stores.append(store := Store(self.node.clock, nanoseconds(keep_s), at_source))
        self.ports[key] = store.receive
        return store

    def channel(
        self, to: int, urgent_ns: int = NEVER, ended: Callable[[], object] | None = None
    ) -> OutputChannel:
        def send(delivery: Delivery) -> None:
            self._deliver(delivery, to) if to == self.node.id else self.messenger.send(to, delivery)
            if ended and delivery.element.progress_ns == NEVER:
                ended()

        return OutputChannel(self.node, self.deployment, send, to == self.node.id, urgent_ns)

    def _deliver(self, delivery: Delivery, origin: int) -> None:
        ((port, _),) = delivery.taps
        if delivery.element.numbered or port[:3] in self.ports:  # a watermark may come after the closing one
            self.ports[port[:3]](port.side, delivery.element)
