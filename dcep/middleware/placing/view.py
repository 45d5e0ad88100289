"""All that a policy gets to see of a node."""

from dcep.middleware.context import Context
from dcep.placement._guard import node_number
from dcep.placement.base import NoRoute
from dcep.randomness import Stream


class Draws(dict[int, Stream]):
    """A node's streams for policies, by query."""

    def __init__(self, node: int, seed: int) -> None:
        self._node, self._seed = node, seed

    def __missing__(self, query: int) -> Stream:
        return self.setdefault(query, Stream(self._seed, f"placement {query}", self._node))


class NodeView:
    def __init__(self, node: int, query: int, context: Context, draws: Draws) -> None:
        self.node, self.nodes = node, len(context.roles.labels)
        self.ferries, self.remote_areas = context.roles.ferries, context.roles.remote_areas
        self._query = query
        self._draws = draws
        self._roles = context.roles
        self._network = context.medium.network

    @property
    def random(self) -> Stream:
        return self._draws[self._query]

    def source(self, stream: str) -> int:
        return self._roles.sources[stream]

    def named(self, label: str) -> int:
        return self._roles.node(label, "placement")

    def neighbours(self) -> list[int]:
        return self._network.neighbours(self.node)

    def route(self, destination: int) -> list[int]:
        route = self._network.route(self.node, node_number(destination, self.nodes))
        if route is None:
            raise NoRoute
        return route

    def hops(self, destination: int) -> int:
        return len(self.route(destination))

    def reachable(self) -> list[int]:
        return [node for node in range(self.nodes) if self._network.route(self.node, node) is not None]
