"""802.11b ad hoc radios under OLSR, simulated frame by frame. The defaults are ns-3's."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from pydantic import AfterValidator, Field

from dcep.errors import InputError
from dcep.network.base import Network, NetworkModel, Terrain
from dcep.settings import Integer, Number, Period
from dcep.units import nanoseconds

if TYPE_CHECKING:
    from dcep.kernel.network import KernelNetwork

MAX_OLSR_NODES = 5_000  # its tables grow with the square, and take over a gigabyte here
MAX_NODE_SECONDS = 100_000_000
HOLD_INTERVALS = 3  # what a message says is believed for this many of its intervals


def _dsss_rate(mbps: float) -> float:
    if mbps not in (1, 2, 5.5, 11):
        raise ValueError("expected one of 802.11b's rates: 1, 2, 5.5 or 11")
    return mbps


Rate = Annotated[Number, AfterValidator(_dsss_rate)]
Interval = Annotated[Number, Field(ge=0.05, le=1000)]  # a hold time must fit OLSR's one-byte field


class Olsr(NetworkModel):
    data_rate_mbps: Rate = 11.0
    broadcast_rate_mbps: Rate = 1.0
    queue_packets: Annotated[Integer, Field(ge=1, le=1_000_000)] = 500
    queue_lifetime_s: Period = 0.5
    max_attempts: Annotated[Integer, Field(ge=1, le=100)] = 7
    hop_limit: Annotated[Integer, Field(ge=1, le=255)] = 64
    hello_interval_s: Interval = 2.0
    tc_interval_s: Interval = 5.0
    link_feedback: bool = False
    edge_loss: Annotated[Number, Field(ge=0, lt=1)] = 0.0
    path_loss_exponent: Annotated[Number, Field(ge=1, le=10)] = 3.0

    @property
    def needs_positions(self) -> bool:
        return self.edge_loss > 0

    def check(self, labels: Sequence[str], duration_s: float) -> None:
        if len(labels) > MAX_OLSR_NODES:
            raise InputError(
                f"scenario.nodes: network={self.kind} takes at most {MAX_OLSR_NODES:,}, not {len(labels):,}"
            )
        if len(labels) * duration_s > MAX_NODE_SECONDS:
            raise InputError(
                f"scenario.nodes: on network={self.kind}, nodes times seconds may be {MAX_NODE_SECONDS:,}"
            )

    def build(self, terrain: Terrain, seed: int, log_beacons: bool = False) -> Network:
        return self.radio(terrain, seed, log_beacons)

    def radio(self, terrain: Terrain, seed: int, log_beacons: bool = False) -> "KernelNetwork":
        from dcep.kernel.network import KernelNetwork  # imported late: Numba is slow to load

        hello_ns, tc_ns = nanoseconds(self.hello_interval_s), nanoseconds(self.tc_interval_s)
        options = {
            "nodes": terrain.links.nodes,
            "data_kbps": round(1000 * self.data_rate_mbps),
            "broadcast_kbps": round(1000 * self.broadcast_rate_mbps),
            "queue_packets": self.queue_packets,
            "queue_lifetime_ns": nanoseconds(self.queue_lifetime_s),
            "max_attempts": self.max_attempts,
            "hop_limit": self.hop_limit,
            "hello_interval_ns": hello_ns,
            "tc_interval_ns": tc_ns,
            "neighbour_hold_ns": HOLD_INTERVALS * hello_ns,
            "topology_hold_ns": HOLD_INTERVALS * tc_ns,
            "max_jitter_ns": hello_ns // 4,
            "range_m": terrain.range_m,
            "edge_fading": -math.log1p(-self.edge_loss),
            "path_loss_exponent": self.path_loss_exponent,
            "link_feedback": self.link_feedback,
            "log_beacons": log_beacons,
            "discovery": self.carries,
        }
        return KernelNetwork(options, terrain, seed)
