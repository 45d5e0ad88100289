"""What a plug-in's code may know of the node that it runs on: above all, a routing protocol's."""

from collections.abc import Callable
from functools import cached_property
from inspect import CO_ASYNC_GENERATOR, CO_COROUTINE, CO_GENERATOR
from numbers import Real
from types import SimpleNamespace
from typing import Protocol

import numpy as np

from dcep.core.movement import Point
from dcep.core.parts import Component, fault
from dcep.core.randomness import Stream
from dcep.core.units import MAX_SECONDS, SECOND, nanoseconds
from dcep.net.location import Locator
from dcep.net.network import Topology

_SUSPENDS = CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR


class Clock(Protocol):
    now: int


def timer_delay_ns(delay_s: float, action: object) -> int:
    """Checks a plug-in's timer as it is set, so that an error has that line."""
    if not isinstance(delay_s, float | Real) or not 0 <= delay_s <= MAX_SECONDS:
        raise ValueError(f"expected a delay from 0 to {MAX_SECONDS:,} s, found {delay_s!r:.60}")
    if not callable(action):
        raise TypeError(f"expected a function for the timer to call, found {action!r:.60}")
    if (code := getattr(action, "__code__", None)) and code.co_flags & _SUSPENDS:  # its body would never run
        raise TypeError(f"expected {code.co_name} to be a plain function, without async or yield")
    return nanoseconds(float(delay_s))


def watch_unshared(part: Component, instead: str) -> Callable[[], None]:
    """All nodes run this one object, so what it remembers would travel free. Gives the check for the end."""
    kind = type(part)
    names = [*kind.model_fields, *sorted(kind.__class_vars__ - Component.__class_vars__)]

    def held() -> str:
        """As text, since not everything can be copied or compared."""
        return repr([part.__pydantic_private__, *(getattr(part, name, None) for name in names)])

    def check() -> None:
        if held() != at_first:
            raise fault(part, "", f"changed itself, which all nodes share; keep state in {instead}")

    at_first = held()
    return check


class Site:
    """What the nodes of one run draw on. None of them gets to see it."""

    def __init__(self, protocol: Component, topology: Topology, seed: int) -> None:
        self.topology = topology
        self._seed = seed
        self._streams: dict[int, Stream] = {}  # which outlast a crash, lest a restart repeat the draws
        self.check_unshared = watch_unshared(protocol, "node.state")

    def stream(self, node: int) -> Stream:
        return self._streams.setdefault(node, Stream(self._seed, "routing", node))

    @cached_property
    def has_positions(self) -> bool:
        return not np.isnan(self.topology.movement.corners[:, 1]).all()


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

    @property
    def battery(self) -> float:
        """The share that is left; 1 if it cannot run flat."""
        return max(0.0, self._site.topology.battery_share(self.id, self._clock.now))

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
