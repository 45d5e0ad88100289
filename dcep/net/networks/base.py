"""What every kind of `network=` has."""

from abc import abstractmethod
from collections.abc import Sequence

from dcep.core.movement import Movement
from dcep.core.parts import Component
from dcep.errors import InputError
from dcep.net.network import Network, Topology
from dcep.net.phy import Phy
from dcep.scenario.links import links_in_range, links_of
from dcep.traces.contacts import Contacts


class NetworkModel(Component, group="network"):
    """The settings of a kind of network."""

    BASES = "dcep.RoutingProtocol or dcep.CarryingProtocol"

    def check(self, labels: Sequence[str], duration_s: float) -> None:
        """Raises InputError if it cannot join these nodes for this long."""

    def check_phy(self, phy: Phy | None) -> None:
        """Raises InputError if it cannot run on that; None if the run has chosen none."""
        if phy:
            raise InputError(f"phy: network={self.name or self.kind} has no radio; choose one such as olsr")

    @property
    def needs_positions(self) -> bool:
        return False

    @property
    def routes(self) -> bool:
        """Whether it takes datagrams to a destination."""
        return True

    @property
    def broadcasts(self) -> bool:
        return True

    @property
    def carries(self) -> bool:
        """Whether it can store, carry and forward."""
        return False

    def connect(self, movement: Movement | Contacts, range_m: float, duration_s: float) -> Topology:
        if isinstance(movement, Contacts):
            return Topology(links_of(movement, duration_s), Movement.nowhere(movement.labels), range_m)
        return Topology(links_in_range(movement, range_m, duration_s), movement, range_m, duration_s)

    @abstractmethod
    def build(self, topology: Topology, seed: int, log_beacons: bool = False) -> Network: ...
