"""Lossless links and shortest paths on the true topology: an oracle, for tests and bounds."""

from typing import Annotated

from pydantic import Field

from dcep.core.settings import Number
from dcep.core.units import nanoseconds
from dcep.net.networks._forwarding import ForwardingNetwork
from dcep.net.networks.base import Network, NetworkModel, Topology
from dcep.scenario.links import Links

HEADER_BYTES = 28  # UDP and IPv4: there is no link layer


class Ideal(NetworkModel, kind="ideal"):
    hop_delay_s: Annotated[Number, Field(ge=1e-9, le=60)] = 0.001

    def build(self, topology: Topology, seed: int, log_beacons: bool = False) -> Network:
        return IdealNetwork(topology.links, nanoseconds(self.hop_delay_s))


class IdealNetwork(ForwardingNetwork):
    def __init__(self, links: Links, hop_delay_ns: int) -> None:
        super().__init__(links, HEADER_BYTES)
        self._hop_delay_ns = hop_delay_ns

    def _transmit(self, sender: int, receiver: int, size: int) -> tuple[int, int]:
        return self._now, self._now + self._hop_delay_ns

    def _busy_ns(self, sender: int, receiver: int, size: int) -> int:
        return self._hop_delay_ns
