"""One node and one packet, as a routing protocol sees them."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Protocol

from dcep.core.units import SECOND
from dcep.net.network import MAX_PAYLOAD_BYTES, NOBODY
from dcep.net.own import Clock, OwnNode, Site, timer_delay_ns
from dcep.net.routed.contents import Sealed, sealed

CONTROL_HEADER_BYTES = 4  # a control packet's type and length
MAX_CONTENT_BYTES = MAX_PAYLOAD_BYTES - CONTROL_HEADER_BYTES
MAX_ACTIONS_HZ = 10_000  # a node's timers and packets: several times what its radio can send


@dataclass(slots=True)
class Packet:
    """A datagram on its way. Only a change to `header` travels on."""

    origin: int
    destination: int
    size: int  # in bytes, without the header
    hops: int  # that it has made
    previous: int | None  # the node that it came from
    header: Any  # the protocol's own, and None at first


class Beneath(Clock, Protocol):
    def set_timer(
        self, node: "RoutingNode", delay_ns: int, action: Callable[..., object], arguments: tuple[Any, ...]
    ) -> None: ...

    def send_control(self, node: "RoutingNode", receiver: int, content: Sealed) -> None: ...

    def heard(self, node: int) -> dict[int, Any]: ...


def is_other_node(value: Any, node: OwnNode) -> bool:
    whole = type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool))
    return bool(whole and 0 <= value < node.nodes and value != node.id)


class RoutingNode(OwnNode):
    """All that a routing protocol knows of the world, and can do in it. A crash ends it, with its timers."""

    def __init__(self, id: int, site: Site, beneath: Beneath) -> None:
        super().__init__(id, site, beneath)
        self._beneath = beneath
        self._second = self._actions = 0

    @property
    def neighbours(self) -> dict[int, Any]:
        """Those whose HELLOs it hears, ascending, each with what its latest one held."""
        return self._beneath.heard(self.id)

    def after(self, delay_s: float, action: Callable[..., object], *arguments: Any) -> None:
        """Calls `action(*arguments)` then."""
        delay_ns = timer_delay_ns(delay_s, action)
        self._count()
        self._beneath.set_timer(self, delay_ns, action, arguments)

    def broadcast(self, content: Any, size: int | None = None) -> None:
        """A control packet, once, to whoever hears it. `size` in bytes stands in for that of the content."""
        self._count()
        self._beneath.send_control(self, NOBODY, sealed(content, MAX_CONTENT_BYTES, size))

    def send(self, neighbour: int, content: Any, size: int | None = None) -> None:
        """The same to one node, with the MAC's acknowledgement and retries."""
        if not is_other_node(neighbour, self):
            raise ValueError(f"node {self.id} of {self.nodes} cannot send to {neighbour!r:.60}")
        self._count()
        self._beneath.send_control(self, int(neighbour), sealed(content, MAX_CONTENT_BYTES, size))

    def _count(self) -> None:
        if (second := self._beneath.now // SECOND) != self._second:
            self._second, self._actions = second, 0
        self._actions += 1
        if self._actions > MAX_ACTIONS_HZ:
            raise RuntimeError(
                f"time hardly advances: a node may have {MAX_ACTIONS_HZ:,} timers and packets in a second"
            )
