"""Routing protocols in plain Python, as kinds of network."""

from functools import partial

from dcep.core.parts import fault
from dcep.net.network import Network, Topology
from dcep.net.networks.radio import UnicastPart, WifiPart
from dcep.net.own import Site
from dcep.net.routed.node import RoutingNode
from dcep.net.routed.protocol import Hooks

__all__ = ["RoutingNode", "RoutingProtocol"]


class RoutingProtocol(Hooks, UnicastPart, WifiPart):
    """Routes over the radios of `network=olsr`, and has their keys. It must define `next_hop`."""

    def build(self, topology: Topology, seed: int, log_beacons: bool = False) -> Network:
        from dcep.net.routed.layer import RoutedNetwork  # imported late: Numba is slow to load

        radio = self.bare_radios(topology, seed, log_beacons, self.unicast() | {"delegated": True})
        return RoutedNetwork(radio, self, partial(fault, self), Site(self, topology, seed), seed)
