"""The radios under AODV. The defaults are ns-3's."""

from typing import TYPE_CHECKING, Annotated, ClassVar

from pydantic import Field

from dcep.core.settings import Integer, Number, Period
from dcep.core.units import nanoseconds
from dcep.net.network import Topology
from dcep.net.networks.radio import Interval, RoutingPart, UnicastPart, WifiPart

if TYPE_CHECKING:  # the kernel is imported late, because Numba is slow to load
    from dcep.net.aodv import AodvRouting
    from dcep.net.wifi.network import WifiNetwork

DELETE_FACTOR = 5  # the RFC's K: an invalid route is kept for so many of its timeouts

Hops = Annotated[Integer, Field(ge=1, le=255)]
Count = Annotated[Integer, Field(ge=1, le=1_000_000)]


class Aodv(RoutingPart, UnicastPart, WifiPart, kind="aodv"):
    MAX_NODES: ClassVar[int] = 20_000

    hello_interval_s: Interval = 1.0  # a request that the node sends or relays stands for a HELLO
    # A link is broken after so many intervals of silence.
    allowed_hello_loss: Annotated[Integer, Field(ge=1, le=100)] = 2
    link_feedback: bool = True  # breaks a link as soon as the MAC drops a frame on it
    active_route_timeout_s: Interval = 3.0  # a route stays valid for this long after it was last used
    # The time that a hop is taken to need, from which a search's timeouts follow.
    node_traversal_s: Annotated[Number, Field(ge=0.001, le=10)] = 0.04
    ttl_start: Hops = 1  # the radius of a search's first ring, in hops
    ttl_increment: Hops = 2  # by which each further ring is wider
    ttl_threshold: Hops = 7  # past this radius, a search goes as far as net_diameter
    net_diameter: Hops = 35  # the most hops that a request travels
    # Requests at net_diameter before a search fails, the first included. Each waits twice as long.
    request_retries: Annotated[Integer, Field(ge=1, le=10)] = 2
    requests_per_s: Count = 10  # that a node may originate; further ones wait
    errors_per_s: Count = 10  # route errors that a node may send; further ones are dropped
    gratuitous_replies: bool = True  # a node that replies for a destination also tells it of the origin
    destination_only: bool = False  # no node replies for another
    buffer_packets: Count = 64  # per node, that wait for routes; a further one pushes out the oldest
    buffer_lifetime_s: Period = 30.0  # a packet that has waited this long for a route is dropped

    def _options(self) -> dict[str, float]:
        """The other times follow from the keys, as in section 10 of RFC 3561."""
        from dcep.net.aodv.state import Options

        hello_ns, active_ns = nanoseconds(self.hello_interval_s), nanoseconds(self.active_route_timeout_s)
        net_traversal_ns = 2 * nanoseconds(self.node_traversal_s) * self.net_diameter
        return self.model_dump(include=set(Options.__annotations__)) | {
            "hello_interval_ns": hello_ns,
            "active_route_ns": active_ns,
            "my_route_ns": 2 * max(2 * net_traversal_ns, active_ns),
            "delete_ns": DELETE_FACTOR * max(active_ns, hello_ns),
            "node_traversal_ns": nanoseconds(self.node_traversal_s),
            "net_traversal_ns": net_traversal_ns,
            "buffer_lifetime_ns": nanoseconds(self.buffer_lifetime_s),
        }

    def build(self, topology: Topology, seed: int, log_beacons: bool = False) -> "WifiNetwork[AodvRouting]":
        from dcep.net.aodv import AodvRouting

        network = self.radios(topology, seed, log_beacons, self.unicast(), AodvRouting, self._options())
        network.routing.start()
        return network
