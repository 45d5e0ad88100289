"""What the layers above ask of a protocol in Python. Each answer is checked, and is the node's own."""

from collections.abc import Callable, Iterable, Sequence
from numbers import Integral
from typing import Any

from dcep.core.units import nanoseconds
from dcep.errors import InputError
from dcep.net.network import NOBODY, Attachment, LinkStateRouting
from dcep.net.own import Clock
from dcep.net.routed.links import Link
from dcep.net.routed.node import RoutingNode, is_other_node
from dcep.net.routed.protocol import Hooks

Fault = Callable[[str, str], InputError]  # of a method, and what is wrong with its answer


class PythonRouting(LinkStateRouting):
    routes_by_paths = False

    def __init__(self, protocol: Hooks, fault: Fault, clock: Clock) -> None:
        self.nodes: dict[int, RoutingNode] = {}  # those that are up
        self.links: dict[int, dict[int, Link]] = {}  # of those, by neighbour
        self.attached: dict[int, tuple[Any, int]] = {}
        self.watching: set[int] = set()
        self.beacon_interval_ns = nanoseconds(protocol.hello_interval_s or 0) or None
        self._protocol, self._fault, self._clock = protocol, fault, clock
        self.knows_paths = protocol.share_routes or protocol.defines("route")
        self.knows_hops = self.knows_paths or protocol.defines("hops")

    def checked_hop(self, hop: Any, node: RoutingNode, method: str) -> int:
        if hop is None:
            return NOBODY
        if not is_other_node(hop, node):
            wanted = f"None, or another of the nodes 0 to {node.nodes - 1}"
            raise self._fault(method, f"on node {node.id}, expected {wanted}, as next hop; found {hop!r:.60}")
        return int(hop)

    def next_hop(self, node: int, destination: int) -> int:
        if node == destination:
            return node
        if (own := self.nodes.get(node)) is None:
            return NOBODY
        return self.checked_hop(self._protocol.next_hop(own, destination), own, "next_hop")

    def path(self, node: int, destination: int) -> list[int] | None:
        if node == destination:
            return []
        if (hop := self.next_hop(node, destination)) == NOBODY:
            return None
        if hop == destination:
            return [hop]
        if self._protocol.share_routes:
            link = self.link(node, hop)
            rest = link.paths.get(destination) if link else None
            return [hop, *rest] if rest and node not in rest else None
        return self._own_path(self.nodes[node], hop, destination)

    def _own_path(self, node: RoutingNode, hop: int, destination: int) -> list[int] | None:
        if (path := self._protocol.route(node, destination)) is None:
            return None
        of_nodes = isinstance(path, Sequence) and all(is_other_node(each, node) for each in path)
        if not (of_nodes and path and (path[0], path[-1]) == (hop, destination)):
            wanted = f"None, or a list of other nodes from its next hop {hop} to {destination}"
            raise self._fault("route", f"on node {node.id}, expected {wanted}; found {path!r:.60}")
        return list(map(int, path))

    def hops(self, node: int, destination: int) -> int | None:
        if self.knows_paths or node == destination:
            return super().hops(node, destination)
        routed = self.next_hop(node, destination) != NOBODY
        return self._own_hops(self.nodes[node], destination) if routed else None

    def _own_hops(self, node: RoutingNode, destination: int) -> int | None:
        hops = self._protocol.hops(node, destination)
        if hops is not None and not (isinstance(hops, Integral) and hops >= 1):
            raise self._fault("hops", f"on node {node.id}, expected None, or 1 or more; found {hops!r:.60}")
        return None if hops is None else int(hops)

    def neighbours(self, node: int) -> list[int]:
        if (own := self.nodes.get(node)) is None:
            return []
        answer = self._protocol.neighbours(own)
        found = list(answer) if isinstance(answer, Iterable) else [None]
        if not all(is_other_node(each, own) for each in found):
            raise self._fault("neighbours", f"on node {node}, expected other nodes; found {answer!r:.60}")
        return sorted(set(map(int, found)))

    def watch_routes(self, node: int) -> None:
        self.watching.add(node)

    def link(self, node: int, neighbour: int) -> Link | None:
        link = self.links.get(node, {}).get(neighbour)
        return link if link and link.until_ns >= self._clock.now else None

    def live_links(self, node: int) -> list[tuple[int, Link]]:
        now = self._clock.now
        return sorted([each for each in self.links.get(node, {}).items() if each[1].until_ns >= now])

    def link_age_ns(self, node: int, neighbour: int) -> int | None:
        link = self.link(node, neighbour)
        return self._clock.now - link.since_ns if link else None

    def link_loss(self, node: int, neighbour: int) -> float | None:
        link, interval_ns = self.link(node, neighbour), self.beacon_interval_ns
        return link.loss(self._clock.now, interval_ns) if link and interval_ns else None

    def attachments(self, node: int) -> dict[int, Attachment]:
        return {other: link.attachment for other, link in self.live_links(node) if link.attachment}

    def attach(self, node: int, content: Any, size: int) -> None:
        self.attached[node] = content, size
