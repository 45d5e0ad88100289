"""A node's part in floods: it takes each once, and sends each on at most once."""

from collections.abc import Hashable
from functools import cached_property
from itertools import islice

from dcep.apps.proximity.deployment import Deployment
from dcep.apps.proximity.messages import Flood
from dcep.core.randomness import Stream
from dcep.core.units import nanoseconds
from dcep.net.node import Node
from dcep.net.sockets import Socket

WINDOW = 4096
MAX_HOPS = 255


class Recent(dict[Hashable, None]):
    """A set that keeps at least its last WINDOW keys."""

    def add(self, key: Hashable) -> None:
        self[key] = None
        if len(self) > 2 * WINDOW:
            for old in list(islice(self, WINDOW)):
                del self[old]


class Flooder:
    def __init__(self, node: Node, socket: Socket, deployment: Deployment) -> None:
        self.seen = Recent()
        self._node = node
        self._socket = socket
        self._deployment = deployment
        self._jitter_ns = nanoseconds(deployment.settings.jitter_s)

    @cached_property
    def _delays(self) -> Stream:
        return self._node.random("jitter")

    def broadcast(self, flood: Flood) -> None:
        id = self._socket.broadcast(flood, flood.origin, flood.size, flood.tag, flood.hop)
        self._deployment.log.sent(id, flood)

    def send(self, flood: Flood) -> None:
        self.seen.add(flood.key)
        self.broadcast(flood)

    def delay_ns(self) -> int:
        """Those who heard the same frame would else all send at once, and collide."""
        return self._delays.below(self._jitter_ns)

    def send_soon(self, flood: Flood) -> None:
        self._node.clock.after(self.delay_ns(), self.broadcast, flood)

    def forward(self, flood: Flood) -> None:
        if flood.multi_hop and flood.hop < MAX_HOPS:
            self.send_soon(Flood(*flood[:-1], flood.hop + 1))

    def gossips(self, from_origin_m: float) -> bool:
        settings = self._deployment.settings
        certain = settings.gossip_probability == 1 or from_origin_m <= settings.gossip_distance_m
        return certain or self._node.random("gossip").uniform() < settings.gossip_probability
