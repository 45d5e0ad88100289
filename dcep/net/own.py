"""What the code of a routing protocol, connected or carried, may know of the node that it runs on."""

from functools import cached_property
from types import SimpleNamespace
from typing import Protocol

import numpy as np

from dcep.core.movement import Point
from dcep.core.parts import Component, fault
from dcep.core.randomness import Stream
from dcep.core.units import SECOND
from dcep.net.location import Locator
from dcep.net.network import Topology


class Clock(Protocol):
    now: int


class Site:
    """What the nodes of one run draw on. None of them gets to see it."""

    def __init__(self, protocol: Component, topology: Topology, seed: int) -> None:
        self.topology = topology
        self._protocol, self._seed = protocol, seed
        self._streams: dict[int, Stream] = {}  # which outlast a crash, lest a restart repeat the draws
        self._settings = self._held()

    def stream(self, node: int) -> Stream:
        return self._streams.setdefault(node, Stream(self._seed, "routing", node))

    @cached_property
    def has_positions(self) -> bool:
        return not np.isnan(self.topology.movement.corners[:, 1]).all()

    def _held(self) -> str:
        """As text, since not everything can be copied or compared."""
        protocol, kind = self._protocol, type(self._protocol)
        names = [*kind.model_fields, *sorted(kind.__class_vars__ - Component.__class_vars__)]
        return repr([protocol.__pydantic_private__, *(getattr(protocol, name, None) for name in names)])

    def check_unshared(self) -> None:
        """All nodes run the one protocol object, so what it remembers would travel free."""
        if self._held() != self._settings:
            raise fault(self._protocol, "", "changed itself, which all nodes share; keep state in node.state")


class OwnNode:
    """One node, from its start to its next crash."""

    def __init__(self, id: int, site: Site, clock: Clock) -> None:
        self.id = id
        self.nodes = site.topology.links.nodes  # how many the deployment has, numbered from 0
        self.range_m = site.topology.range_m  # its radio's nominal range
        self.state = SimpleNamespace()  # the protocol's own
        self._site, self._clock = site, clock

    @property
    def now_ns(self) -> int:
        return self._clock.now

    @property
    def now_s(self) -> float:
        return self._clock.now / SECOND

    @cached_property
    def random(self) -> Stream:
        return self._site.stream(self.id)

    @cached_property
    def _locator(self) -> Locator:
        if not self._site.has_positions:
            raise ValueError("it needs positions, which a contact trace does not have")
        return self._site.topology.locator(self.id)

    @property
    def position(self) -> Point | None:
        """By its latest fix, in metres. None while the node is absent from a trace."""
        return self._locator.position(self._clock.now)

    @property
    def velocity(self) -> Point | None:
        """In m/s. None until it has two fixes."""
        return self._locator.velocity(self._clock.now)
