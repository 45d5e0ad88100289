"""A node's part in floods: it takes each once, and sends each on at most once."""

from collections.abc import Hashable
from functools import cached_property
from itertools import islice

from dcep.proximity.context import Context
from dcep.proximity.messages import Flood
from dcep.randomness import Stream
from dcep.units import nanoseconds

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
    def __init__(self, node: int, context: Context) -> None:
        self.seen = Recent()
        self._node = node
        self._context = context
        self._jitter_ns = nanoseconds(context.settings.jitter_s)

    @cached_property
    def _delays(self) -> Stream:
        return Stream(self._context.seed, "jitter", self._node)

    @cached_property
    def _gossip(self) -> Stream:
        return Stream(self._context.seed, "gossip", self._node)

    def send(self, flood: Flood) -> None:
        self.seen.add(flood.key)
        self._context.broadcast(self._node, flood)

    def delay_ns(self) -> int:
        """Those who heard the same frame would else all send at once, and collide."""
        return self._delays.below(self._jitter_ns)

    def send_soon(self, flood: Flood) -> None:
        self._context.medium.after(self.delay_ns(), self._context.broadcast, self._node, flood)

    def forward(self, flood: Flood) -> None:
        if flood.multi_hop and flood.hop < MAX_HOPS:
            self.send_soon(Flood(*flood[:-1], flood.hop + 1))

    def gossips(self, from_origin_m: float) -> bool:
        settings = self._context.settings
        certain = settings.gossip_probability == 1 or from_origin_m <= settings.gossip_distance_m
        return certain or self._gossip.uniform() < settings.gossip_probability
