"""All that a policy gets to see of a node."""

from collections.abc import Mapping

from dcep.core.randomness import Stream
from dcep.net.node import Node
from dcep.placement.base import NoRoute
from dcep.placement.guard import node_number
from dcep.scenario.mobility.base import Roles


class NodeView:
    def __init__(self, node: Node, query: int, roles: Roles, sources: Mapping[str, int]) -> None:
        self.node, self.nodes = node.id, len(roles.labels)
        self.ferries, self.remote_areas = roles.ferries, roles.remote_areas
        self._sources = sources
        self._node = node
        self._query = query
        self._roles = roles

    @property
    def random(self) -> Stream:
        return self._node.random(f"placement {self._query}")

    def source(self, stream: str) -> int:
        return self._sources[stream]

    def neighbours(self) -> list[int]:
        return self._node.routes.neighbours()

    def named(self, label: str) -> int:
        return self._roles.node(label, "placement")

    def route(self, destination: int) -> list[int]:
        if (path := self._node.routes.path(node_number(destination, self.nodes))) is None:
            raise NoRoute
        return path

    def hops(self, destination: int) -> int:
        if (hops := self._node.routes.hops(node_number(destination, self.nodes))) is None:
            raise NoRoute
        return hops

    def reachable(self) -> list[int]:
        return list(filter(self._node.routes.reaches, range(self.nodes)))
