"""802.11b ad hoc radios with no routing, simulated frame by frame. The defaults are ns-3's."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from pydantic import AfterValidator, Field

from dcep.core.settings import Integer, Number, Period
from dcep.core.units import nanoseconds
from dcep.errors import InputError
from dcep.net.networks.base import Network, NetworkModel, Topology

if TYPE_CHECKING:
    from dcep.net.wifi.network import KernelNetwork

MAX_RADIO_NODES = 5_000  # the kernel's tables grow with the square, and take over a gigabyte here


def _dsss_rate(mbps: float) -> float:
    if mbps not in (1, 2, 5.5, 11):
        raise ValueError("expected one of 802.11b's rates: 1, 2, 5.5 or 11")
    return mbps


Rate = Annotated[Number, AfterValidator(_dsss_rate)]


class Radio(NetworkModel, kind="radio"):
    broadcast_rate_mbps: Rate = 1.0
    queue_packets: Annotated[Integer, Field(ge=1, le=1_000_000)] = 500
    queue_lifetime_s: Period = 0.5
    edge_loss: Annotated[Number, Field(ge=0, lt=1)] = 0.0
    path_loss_exponent: Annotated[Number, Field(ge=1, le=10)] = 3.0

    @property
    def needs_positions(self) -> bool:
        return self.edge_loss > 0

    @property
    def routes(self) -> bool:
        return False

    def check(self, labels: Sequence[str], duration_s: float) -> None:
        if len(labels) > MAX_RADIO_NODES:
            raise InputError(
                f"scenario.nodes: network={self.kind} takes at most {MAX_RADIO_NODES:,}, not {len(labels):,}"
            )

    def build(self, topology: Topology, seed: int, log_beacons: bool = False) -> Network:
        return self.radio(topology, seed, log_beacons)

    def unicast_options(self) -> dict[str, float]:
        """The kernel's, for routing and for frames to one receiver."""
        return {"data_kbps": round(1000 * self.broadcast_rate_mbps), "routing": False}

    def radio(self, topology: Topology, seed: int, log_beacons: bool = False) -> "KernelNetwork":
        from dcep.net.wifi.network import KernelNetwork  # imported late: Numba is slow to load

        options = {
            "nodes": topology.links.nodes,
            "broadcast_kbps": round(1000 * self.broadcast_rate_mbps),
            "queue_packets": self.queue_packets,
            "queue_lifetime_ns": nanoseconds(self.queue_lifetime_s),
            "range_m": topology.range_m,
            "edge_fading": -math.log1p(-self.edge_loss),
            "path_loss_exponent": self.path_loss_exponent,
            "log_beacons": log_beacons,
        }
        return KernelNetwork(options | self.unicast_options(), topology, seed)
