"""Ad hoc radios, simulated frame by frame. The defaults are ns-3's.

A kind is put together from parts, each with its own keys: the radio, unicast, and a routing protocol.
"""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, ClassVar

from pydantic import Field

from dcep.core.settings import Integer, Number, Period
from dcep.core.units import nanoseconds
from dcep.errors import InputError
from dcep.net.network import Network, Topology
from dcep.net.networks.base import NetworkModel
from dcep.net.phy import DEFAULT_PHY, Phy

if TYPE_CHECKING:  # the kernel is imported late, because Numba is slow to load
    from dcep.net.olsr import OlsrRouting
    from dcep.net.wifi.network import R, WifiNetwork

MAX_RADIO_NODES = 5_000  # the kernel's tables grow with the square, and take over a gigabyte here
MAX_NODE_SECONDS = 100_000_000
HOLD_INTERVALS = 3  # what a message says is believed for this many of its intervals


Interval = Annotated[Number, Field(ge=0.05, le=1000)]  # a hold time must fit OLSR's one-byte field


class WifiPart(NetworkModel):
    """802.11's MAC, on the standard and channel of `phy`. The range is `scenario.range_m`."""

    MAX_NODES: ClassVar[int] = MAX_RADIO_NODES

    # Of routing's beacons, and of proximity events: 1, 2, 5.5 or 11. A `phy` has its own rates and default.
    broadcast_rate_mbps: Number = 1.0
    # Per node; a packet that finds the queue full is dropped.
    queue_packets: Annotated[Integer, Field(ge=1, le=1_000_000)] = 500
    queue_lifetime_s: Period = 0.5  # a packet that has waited this long is dropped
    # The chance that a frame fades out at the edge of range; 0 is the unit disk.
    edge_loss: Annotated[Number, Field(ge=0, lt=1)] = 0.0
    # How steeply the chance to fade out falls towards the sender.
    path_loss_exponent: Annotated[Number, Field(ge=1, le=10)] = 3.0

    @property
    def needs_positions(self) -> bool:
        return self.edge_loss > 0

    def check(self, labels: Sequence[str], duration_s: float) -> None:
        if len(labels) > self.MAX_NODES:
            raise InputError(
                f"scenario.nodes: network={self.kind} takes at most {self.MAX_NODES:,}, not {len(labels):,}"
            )
        super().check(labels, duration_s)

    def check_phy(self, phy: Phy | None) -> None:
        phy = phy or DEFAULT_PHY
        for key in phy.default_rates():
            if key in vars(self):
                phy.check_rate(f"network.{key}", vars(self)[key])
        for key, own in ("edge_loss", "nakagami_m"), ("path_loss_exponent", "path_loss_exponent"):
            if phy.power and vars(self)[key] != WifiPart.model_fields[key].default:
                raise InputError(f"network.{key}: is for the disk; the channel by power has phy.{own}")

    def radios(
        self,
        topology: Topology,
        seed: int,
        log_beacons: bool,
        unicast: Mapping[str, float],
        protocol: "type[R]",
        protocol_options: Mapping[str, float],
    ) -> "WifiNetwork[R]":
        from dcep.net.wifi.network import WifiNetwork

        self.check_phy(topology.phy)
        options = {
            "nodes": topology.links.nodes,
            "broadcast_kbps": round(1000 * self.broadcast_rate_mbps),
            "queue_packets": self.queue_packets,
            "queue_lifetime_ns": nanoseconds(self.queue_lifetime_s),
            "range_m": topology.range_m,
            "edge_fading": -math.log1p(-self.edge_loss),
            "path_loss_exponent": self.path_loss_exponent,
            "by_power": topology.phy.power is not None,
            "log_beacons": log_beacons,
            **unicast,
        }
        return WifiNetwork(topology, seed, options, protocol, protocol_options)

    def bare_radios(
        self, topology: Topology, seed: int, log_beacons: bool, unicast: Mapping[str, float]
    ) -> "WifiNetwork[OlsrRouting]":
        """OLSR's kernel with OLSR never started, which saves compiling a second one."""
        from dcep.net.olsr import OlsrRouting

        return self.radios(topology, seed, log_beacons, unicast, OlsrRouting, {"active": False})


class UnicastPart(NetworkModel):
    """Frames to one receiver, and their forwarding."""

    # Of data frames: 1, 2, 5.5 or 11. A `phy` has its own rates and default.
    data_rate_mbps: Number = 11.0
    max_attempts: Annotated[Integer, Field(ge=1, le=100)] = 7  # at a data frame, the first included
    hop_limit: Annotated[Integer, Field(ge=1, le=255)] = 64  # IP's time to live

    def unicast(self) -> dict[str, float]:
        kbps = round(1000 * self.data_rate_mbps)
        return {"data_kbps": kbps, "max_attempts": self.max_attempts, "hop_limit": self.hop_limit}


class RoutingPart(NetworkModel):
    """A protocol that beacons, and so works for every second of every node."""

    def check(self, labels: Sequence[str], duration_s: float) -> None:
        super().check(labels, duration_s)
        if len(labels) * duration_s > MAX_NODE_SECONDS:
            raise InputError(
                f"scenario.nodes: on network={self.kind}, nodes times seconds may be {MAX_NODE_SECONDS:,}"
            )


class OlsrPart(RoutingPart):
    hello_interval_s: Interval = 2.0  # a neighbour is held for three of these; jitter is up to a quarter
    tc_interval_s: Interval = 5.0  # topology is held for three of these
    link_feedback: bool = False  # drops a neighbour as soon as a frame to it runs out of attempts

    def olsr(self) -> "tuple[type[OlsrRouting], dict[str, float]]":
        from dcep.net.olsr import OlsrRouting

        hello_ns, tc_ns = nanoseconds(self.hello_interval_s), nanoseconds(self.tc_interval_s)
        return OlsrRouting, {
            "active": True,
            "hello_interval_ns": hello_ns,
            "tc_interval_ns": tc_ns,
            "neighbour_hold_ns": HOLD_INTERVALS * hello_ns,
            "topology_hold_ns": HOLD_INTERVALS * tc_ns,
            "max_jitter_ns": hello_ns // 4,
            "link_feedback": self.link_feedback,
            "discovery": self.carries,
        }


class Radio(WifiPart, kind="radio"):
    """With no routing: it only broadcasts."""

    @property
    def routes(self) -> bool:
        return False

    def build(self, topology: Topology, seed: int, log_beacons: bool = False) -> Network:
        unicast = {"data_kbps": round(1000 * self.broadcast_rate_mbps)}
        return self.bare_radios(topology, seed, log_beacons, unicast)


class Olsr(OlsrPart, UnicastPart, WifiPart, kind="olsr"):
    def build(self, topology: Topology, seed: int, log_beacons: bool = False) -> "WifiNetwork[OlsrRouting]":
        return self.radios(topology, seed, log_beacons, self.unicast(), *self.olsr())
