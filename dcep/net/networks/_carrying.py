"""What the networks that store, carry and forward share. Each adds a router."""

from abc import abstractmethod
from typing import Annotated

from pydantic import Field, field_validator

from dcep.core.settings import Integer, Period, choices
from dcep.net.dtn.router import Router
from dcep.net.dtn.store import DROP_RANKS
from dcep.net.networks.base import Network, Topology
from dcep.net.networks.olsr import Olsr


class Carrying(Olsr):
    buffer_bytes: Annotated[Integer, Field(ge=1)] = 5_000_000
    lifetime_s: Period = 3600.0
    drop: str = "oldest"
    offer_delay_s: Period = 0.05

    @field_validator("drop")
    @classmethod
    def _known_policy(cls, name: str) -> str:
        if name not in DROP_RANKS:
            raise ValueError(f"there is no drop policy {name!r}; {choices(name, DROP_RANKS)}")
        return name

    @abstractmethod
    def router(self, node: int) -> Router: ...

    @property
    def carries(self) -> bool:
        return True

    def build(self, topology: Topology, seed: int, log_beacons: bool = False) -> Network:
        from dcep.net.dtn.network import CarryingNetwork  # imported late: Numba is slow to load

        return CarryingNetwork(self, self.radio(topology, seed, log_beacons), topology.links.nodes, seed)
