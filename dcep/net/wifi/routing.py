"""All that the MAC and the forwarding know of a routing protocol.

A protocol has three parts:

- a subclass of `State` that names its tables;
- compiled functions of that class, which it registers with the hooks below, as `@routing.next_hop.register`;
- a subclass of `WifiRouting`, for Python's side.

It acts through `packets.new_beacon`, `mac.enqueue`, `engine.forward` and `events.set_timer`. The kernel is
compiled for each protocol on its first use, so a hook costs no more than a plain call.
"""

from abc import abstractmethod
from collections.abc import Mapping
from typing import ClassVar

from dcep.net.network import NOBODY, Routing
from dcep.net.wifi.compiler import Shapes, Tables, entry_point, hook
from dcep.net.wifi.state import State

HELD = -2  # in place of a next hop


@hook
def next_hop(k: State, node: int, destination: int) -> int:
    """By what the node knows now. NOBODY if it has no route."""
    return NOBODY


@hook
def route_packet(k: State, index: int) -> int:
    """A datagram's next hop. After HELD, the protocol has to forward or retire the packet itself."""
    return next_hop(k, k.packets[index].sender, k.packets[index].destination)


@hook
def datagram_arrived(k: State, node: int, origin: int) -> None:
    """At its destination."""


@hook
def receive_beacon(k: State, node: int, sender: int, payload: int) -> None:
    """The node has decoded one of the protocol's packets."""


@hook
def spread_beacon(k: State, sender: int, payload: int) -> None:
    """The sender's audience has decoded one that was broadcast."""
    for i in range(k.stations[sender].audience):
        receive_beacon(k, k.audience[sender, i], sender, payload)


@hook
def release_beacon(k: State, payload: int) -> None:
    """One has been sent or dropped, so its payload is free."""


@hook
def link_failed(k: State, node: int, neighbour: int) -> None:
    """A frame to the neighbour has run out of attempts."""


@hook
def frame_expired(k: State, node: int, receiver: int) -> None:
    """One has waited too long in the node's queue. The MAC is at work on that, so nothing may be queued."""


@hook
def timer_expired(k: State, kind: int, node: int) -> None:
    """One of the protocol's own."""


@hook
def shortage(k: State) -> int:
    """A positive number for `WifiRouting.grow` if a table might overflow in the next event, or else 0.

    The kernel keeps room for one new packet in each call of a hook.
    """
    return 0


@hook
def finish(k: State) -> None:
    """The run ends, so packets that are held have to be retired."""


def _ask_next_hop(k: State, node: int, destination: int) -> int:
    return next_hop(k, node, destination)


class WifiRouting(Routing):
    """Python's side of a protocol. Its constructor sets whatever does not start at zero."""

    STATE: ClassVar[type]  # the subclass of `State`

    def __init__(self, tables: Tables, options: Mapping[str, float]) -> None:
        self.tables = tables
        self._nodes = len(tables["stations"])
        self._next_hop = entry_point(_ask_next_hop, self.STATE)

    @staticmethod
    @abstractmethod
    def shapes(nodes: int, degree: int) -> Shapes:
        """Of its tables at the start. No node ever has more than `degree` others in range."""

    @abstractmethod
    def switch(self, node: int, on: bool) -> None:
        """A node that is switched off forgets its routes."""

    def first_timers(self) -> list[tuple[int, int, int]]:
        """Each is a time, a kind and a node."""
        return []

    def grow(self, shortage: int) -> None:
        """Enlarges the table that the hook `shortage` has named."""

    def totals(self) -> dict[str, int]:
        return {}

    def next_hop(self, node: int, destination: int) -> int:
        if not (0 <= node < self._nodes and 0 <= destination < self._nodes):
            raise ValueError(f"no such nodes: {node} and {destination}")
        hop: int = self._next_hop(self.tables.address, node, destination)
        return hop
