"""The keys and methods of a routing protocol in Python."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from dcep.core.settings import Number, Settings
from dcep.net.routed.node import Packet, RoutingNode


class Hooks(Settings):
    """One object serves all nodes, so whatever a node knows belongs in its `node.state`."""

    # A neighbour is held for three of these, and jitter is up to a quarter; null sends no HELLOs.
    hello_interval_s: Annotated[Number, Field(ge=0.05, le=1000)] | None = 2.0
    link_feedback: bool = False  # drops a neighbour as soon as a frame to it runs out of attempts
    drop_returned: bool = True  # a datagram that comes back to its origin is dropped, as in a loop
    share_routes: bool = False  # neighbours tell each other their paths, for policies that need whole ones

    @model_validator(mode="after")
    def _has_hellos(self) -> Self:
        if self.hello_interval_s is None and self.share_routes:
            raise ValueError("share_routes needs HELLOs, and so a hello_interval_s")
        if self.hello_interval_s is None and not self.defines("neighbours"):
            raise ValueError("with hello_interval_s=null, the protocol must define neighbours(node)")
        return self

    @classmethod
    def defines(cls, method: str) -> bool:
        return getattr(cls, method) is not getattr(Hooks, method)

    def start(self, node: RoutingNode) -> None:
        """At time 0, and with an empty state after each crash."""

    def hello(self, node: RoutingNode) -> Any:
        """What its next HELLO holds, for its neighbours' `node.neighbours`."""

    def receive_hello(self, node: RoutingNode, sender: int, content: Any) -> None:
        """One has come."""

    def receive(self, node: RoutingNode, sender: int, content: Any) -> None:
        """A packet of the sender's `broadcast` or `send` has come."""

    def link_failed(self, node: RoutingNode, neighbour: int) -> None:
        """A frame to it has run out of attempts, and is given up."""

    @abstractmethod
    def next_hop(self, node: RoutingNode, destination: int) -> int | None:
        """For a new datagram to another node; None if there is no route, for which transports then wait.

        Layers above ask at any time, and again after each of the node's control packets and timers.
        """

    def forward(self, node: RoutingNode, packet: Packet) -> int | None:
        """The next hop of a datagram, at its origin and at each relay. None drops it."""
        return self.next_hop(node, packet.destination)

    def arrive(self, node: RoutingNode, packet: Packet) -> None:
        """A datagram has reached this node, its destination."""

    def neighbours(self, node: RoutingNode) -> Iterable[int]:
        """As the layers above are to see them."""
        return node.neighbours

    def route(self, node: RoutingNode, destination: int) -> Sequence[int] | None:
        """Optional: the believed path from the next hop to the destination, or None if it knows none now."""

    def hops(self, node: RoutingNode, destination: int) -> int | None:
        """Optional: the length of that path, if the protocol knows no more of it."""
