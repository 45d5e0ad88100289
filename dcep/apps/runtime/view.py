"""All that a policy gets to see of a node."""

import math
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any

from dcep.apps.runtime.deployment import Deployment
from dcep.apps.runtime.messages import Key
from dcep.apps.runtime.packing import packed
from dcep.core.movement import Point
from dcep.core.randomness import Stream
from dcep.core.readings import Value
from dcep.core.units import SECOND
from dcep.net.network import Attachment
from dcep.net.node import Node
from dcep.placement.base import Heard, NoRoute, Policy
from dcep.placement.guard import node_number


def operators_on(node: Node) -> list[Mapping[Key, object]]:
    """Those of each application."""
    return node.shared(operators_on, list)


def overheard(node: Node) -> dict[int, Attachment]:
    """By sender, the attachments that were broadcast alone, as routing has no beacons to carry them."""
    return node.shared(overheard, dict)


def attachments(node: Node) -> dict[int, Attachment]:
    """Of its neighbours. What it heard before a link broke does not count."""
    routes, alone = node.routes, overheard(node)
    if routes.beacon_interval_ns:
        return routes.attachments()
    ages_ns = {other: routes.link_age_ns(other) for other in routes.neighbours() if other in alone}
    return {
        other: alone[other]
        for other, age_ns in ages_ns.items()
        if age_ns is None or node.clock.now - alone[other].heard_ns <= age_ns
    }


def key_of(policy: Policy) -> str:
    """Tells apart the policies of `automatic`."""
    return policy.model_dump_json()


class NodeView:
    def __init__(
        self,
        node: Node,
        query: int,
        policy: Policy,
        deployment: Deployment,
        sources: Mapping[str, int] | None = None,
    ) -> None:
        roles, self.rates = deployment.roles, deployment.rates
        self.node, self.nodes, self.policy = node.id, len(roles.labels), policy
        self.ferries, self.remote_areas = roles.ferries, roles.remote_areas
        self.on_demand, self.carries = node.routes.on_demand, node.routes.carries_ns > 0
        self.sink = deployment.sinks[query] if query < len(deployment.sinks) else roles.sink
        self._sources = sources or roles.sources
        self._node = node
        self._query = query
        self._roles = roles

    @property
    def random(self) -> Stream:
        return self._node.random(f"placement {self._query}")

    @property
    def now_s(self) -> float:
        return self._node.clock.now / SECOND

    @property
    def position(self) -> Point | None:
        return self._node.position

    @property
    def velocity(self) -> Point | None:
        return self._node.velocity

    @property
    def speed(self) -> float | None:
        return None if (velocity := self.velocity) is None else math.hypot(*velocity)

    @property
    def battery(self) -> float:
        return max(0.0, self._node.battery_share())

    @property
    def battery_j(self) -> float | None:
        return None if self._node.battery_j is None else self._node.battery_j * self.battery

    @property
    def load(self) -> int:
        return sum(key[0] != self._query for hosted in operators_on(self._node) for key in hosted)

    @property
    def notes(self) -> dict[Any, Any]:
        return self._node.shared(("notes", key_of(self.policy)), dict)

    def source(self, stream: str) -> int:
        return self._sources[stream] if stream in self._sources else self._roles.contact(stream)

    def sources(self, stream: str) -> Sequence[int]:
        return (self._sources[stream],) if stream in self._sources else self._roles.planned_sources(stream)

    def producers(self, stream: str) -> int:
        return 1 if stream in self._sources else len(self._roles.producers_of(stream))

    def members(self, node_class: str) -> Sequence[int]:
        return self._roles.members(node_class, "placement")

    def site(self, node: int) -> Point | None:
        return self._roles.sites.get(node_number(node, self.nodes))

    def places(self, attribute: str) -> Mapping[Value, Point]:
        return MappingProxyType(self._roles.places.get(attribute, {}))

    def neighbours(self) -> list[int]:
        return self._node.routes.neighbours()

    def link_age_s(self, neighbour: int) -> float | None:
        age_ns = self._node.routes.link_age_ns(node_number(neighbour, self.nodes))
        return None if age_ns is None else age_ns / SECOND

    def link_loss(self, neighbour: int) -> float | None:
        return self._node.routes.link_loss(node_number(neighbour, self.nodes))

    def beacons(self) -> dict[int, Heard]:
        if "beacon" not in self.policy.__hooks__:
            name = type(self.policy).__name__
            raise TypeError(f"no node sends beacons for it, unless it says `class {name}(..., beacons=True)`")
        key = key_of(self.policy)
        return {
            neighbour: Heard(packed(values[key])[0], heard_ns / SECOND)
            for neighbour, (values, heard_ns) in attachments(self._node).items()
            if key in values
        }

    def named(self, label: str) -> int:
        return self._roles.node(label, "placement")

    def next_hop(self, destination: int) -> int:
        if (hop := self._node.routes.first_hop(node_number(destination, self.nodes))) is None:
            raise NoRoute
        return hop

    def route(self, destination: int) -> list[int]:
        if (path := self._node.routes.path(node_number(destination, self.nodes))) is None:
            raise NoRoute
        return path

    def hops(self, destination: int) -> int:
        if (hops := self._node.routes.hops(node_number(destination, self.nodes))) is None:
            raise NoRoute
        return hops

    def hops_by_link(self, destination: int) -> tuple[int, int, int]:
        if (hops := self._node.routes.hops_by_link(node_number(destination, self.nodes))) is None:
            raise NoRoute
        return hops

    def reachable(self) -> list[int]:
        routes, sources = self._node.routes, self._sources.values()
        nodes = routes.reachable(self.nodes)
        # A default route leads to any address, also that of a vehicle which has left. A roll call does not.
        return nodes if self.on_demand else [n for n in nodes if n in sources or not routes.is_guess(n)]
