"""The way that a datagram takes from each node, by what that node knows.

Wired nodes know which wires are live, as under `network=wired`. Every node is deployed with the map of the
wires, and with each address's interfaces. All else is in the tables here, which `roaming` fills.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from dcep.core.records import CELLULAR, RADIO, WIRED
from dcep.net.backhaul.settings import Layout
from dcep.net.network import NOBODY, Attachment, LinkStateRouting, Routing
from dcep.net.networks.ideal import ShortestPaths

# A kind of link, the node to which that takes a datagram, and the unit to which it is then bound.
Way = tuple[int, int, int]
NO_WAY = NOBODY, NOBODY, NOBODY


class Binding(NamedTuple):
    """Where a wired node believes a roaming one to be."""

    unit: int
    hops: int  # by radio, from there
    stamp_ns: int  # when the node asked for it
    until_ns: int


class Refusal(NamedTuple):
    """A wired node has said that it has no way to a destination."""

    by: int
    until_ns: int


@dataclass(slots=True)
class Visit:
    """A node's attachment to a roadside unit."""

    unit: int
    hops: int
    advert_ns: int  # when the unit sent the latest that was heard
    accepted_ns: int
    row: list[int]  # of the log


class BackhaulRouting(Routing):
    def __init__(self, radio: Routing, layout: Layout, now: Callable[[], int]) -> None:
        nodes = range(len(layout.radio))
        self.radio, self.layout, self._now = radio, layout, now
        self.beacon_interval_ns, self.on_demand = radio.beacon_interval_ns, radio.on_demand
        self.knows_hops, self.knows_paths = radio.knows_hops, radio.knows_paths
        self.wires = ShortestPaths(layout.trunks, now)
        self.map = ShortestPaths(layout.map, now)
        self.off = self.wires.off
        self.covered = [False] * len(nodes)  # whether the cellular link is up, which both its ends know
        self.visits: dict[int, Visit] = {}
        self.bindings: list[dict[int, Binding]] = [{} for _ in nodes]
        self.refusals: list[dict[int, Refusal]] = [{} for _ in nodes]
        self.watching: set[int] = set()
        self.rerouted: deque[int] = deque()  # the watchers that are still to be told

    def way(self, node: int, destination: int) -> Way:
        layout = self.layout
        if node in self.off or node == destination:
            return NO_WAY
        if layout.wired[node]:
            if layout.wired[destination]:
                if (hop := self.wires.next_hop(node, destination)) != NOBODY:
                    return WIRED, hop, NOBODY
            elif binding := self.binding(node, destination):
                if binding.unit == node:
                    if self.may_send(node, destination, searches=binding.hops > 1):
                        return RADIO, destination, NOBODY
                elif (hop := self.wires.next_hop(node, binding.unit)) != NOBODY:
                    return WIRED, hop, binding.unit
        radios = layout.radio[node] and layout.radio[destination]
        hop = self.radio.next_hop(node, destination) if radios else NOBODY
        if hop == destination or (hop != NOBODY and self._is_near(node, destination)):
            return RADIO, destination, NOBODY
        if way := self._way_in(node, destination):
            return way
        if hop != NOBODY or (radios and self.on_demand and not layout.wired[destination]):
            return RADIO, destination, NOBODY
        return NO_WAY

    def _is_near(self, node: int, destination: int) -> bool:
        """Of one to which the radio has a route. If that does not know its length, any will do."""
        reach = min(self.layout.reach[node], self.layout.reach[destination])
        return reach > 1 and (self.radio.hops(node, destination) or 0) <= reach

    def _way_in(self, node: int, destination: int) -> Way | None:
        """Towards the gateway, which is told where everyone is."""
        layout, gateway = self.layout, self.layout.gateway
        if node == gateway:
            return (CELLULAR, destination, NOBODY) if self.covered[destination] else None
        refusal = self.refusals[node].get(destination)
        if refusal and self._now() < refusal.until_ns:
            return (CELLULAR, gateway, NOBODY) if self.covered[node] and refusal.by != gateway else None
        if layout.wired[node]:
            if (hop := self.wires.next_hop(node, gateway)) != NOBODY:
                roams = layout.cellular[destination] or not layout.wired[destination]
                return (WIRED, hop, NOBODY) if roams else None
        elif (visit := self.visits.get(node)) and self.may_send(
            node, visit.unit, visit.hops > 1 and not self.covered[node]
        ):
            return RADIO, visit.unit, NOBODY
        return (CELLULAR, gateway, NOBODY) if self.covered[node] else None

    def binding(self, node: int, roamer: int) -> Binding | None:
        binding = self.bindings[node].get(roamer)
        return binding if binding and self._now() < binding.until_ns else None

    def may_send(self, node: int, other: int, searches: bool) -> bool:
        """Whether the radio would take a datagram. No neighbour is worth a search: HELLOs bring its route."""
        return (searches and self.on_demand) or self.radio.next_hop(node, other) != NOBODY

    def next_hop(self, node: int, destination: int) -> int:
        if node == destination:
            return node
        link, hop, _ = self.way(node, destination)
        if link == RADIO:
            hop = self.radio.next_hop(node, hop)
            if hop != NOBODY and self.layout.wired[node] and self.layout.wired[hop]:
                return self.way(node, hop)[1]  # a next hop is reached directly, and a unit by its wires
        return hop

    def _beyond(self, node: int, destination: int, way: Way) -> tuple[list[int], int, int]:
        """The wired nodes that it expects after the way's end; then the last leg's link, and its hops."""
        layout, (link, end, unit) = self.layout, way
        if end in (destination, NOBODY):
            return [], RADIO, 0
        if unit != NOBODY:
            return self.wires.path(end, unit) or [], RADIO, self.bindings[node][destination].hops
        wires = self.wires if link == WIRED else self.map
        if layout.wired[destination] and (path := wires.path(end, destination)) is not None:
            return path, RADIO, 0
        # Only the gateway is sure to know where it is, so the node reckons with one hop from there.
        return wires.path(end, layout.gateway) or [], CELLULAR if layout.cellular[destination] else RADIO, 1

    def hops(self, node: int, destination: int) -> int | None:
        if node == destination:
            return 0
        link, end, _ = way = self.way(node, destination)
        first = self.radio.hops(node, end) if link == RADIO else 1
        if link == NOBODY or first is None:
            return None
        wired, _, last_hops = self._beyond(node, destination, way)
        return first + len(wired) + last_hops

    def line_hops(self, node: int, destination: int) -> tuple[int, int]:
        link, end, _ = way = self.way(node, destination)
        wired, last, _ = self._beyond(node, destination, way)
        trunks = list(pairwise([node, end, *wired] if link == WIRED else [end, *wired]))
        cells = sum(self.layout.by_cell[a] or self.layout.by_cell[b] for a, b in trunks)
        return len(trunks) - cells, (link == CELLULAR) + cells + (last == CELLULAR)

    def is_guess(self, node: int, destination: int) -> bool:
        layout, (_, end, unit) = self.layout, self.way(node, destination)
        if layout.wired[destination] or destination in (node, end) or unit != NOBODY:
            return False
        return not layout.radio[node] or self.radio.next_hop(node, destination) == NOBODY

    def neighbours(self, node: int) -> list[int]:
        heard = self.radio.neighbours(node) if self.layout.radio[node] else []
        if self.layout.wired[node]:
            heard = [other for other in heard if self.way(node, other)[:2] == (RADIO, other)]
        return sorted({*heard, *self.line_neighbours(node)})

    def line_neighbours(self, node: int) -> list[int]:
        gateway = self.layout.gateway
        others = range(len(self.covered)) if node == gateway else [gateway] * self.covered[node]
        by_cell = [o for o in others if o != node and self.way(node, o)[:2] == (CELLULAR, o)]
        return sorted([*self.wires.neighbours(node), *by_cell])

    def watch_routes(self, node: int) -> None:
        self.watching.add(node)
        if self.layout.radio[node]:
            self.radio.watch_routes(node)

    def wake(self, node: int) -> None:
        """It may have gained a route."""
        if node in self.watching:
            self.watching.remove(node)
            self.rerouted.append(node)

    def _by_radio(self, node: int, destination: int) -> int | None:
        """The only node that the radios are ever asked about, on the way to that destination."""
        link, end, _ = self.way(node, destination)
        return end if link == RADIO else None

    def discover(self, node: int, destination: int) -> None:
        if (end := self._by_radio(node, destination)) is not None:
            self.radio.discover(node, end)

    def use(self, node: int, destination: int) -> None:
        if self.on_demand and (end := self._by_radio(node, destination)) is not None:
            self.radio.use(node, end)

    def distrust(self, node: int, destination: int) -> None:
        if self.on_demand and (end := self._by_radio(node, destination)) is not None:
            self.radio.distrust(node, end)

    def is_searching(self, node: int, destination: int) -> bool:
        return (end := self._by_radio(node, destination)) is not None and self.radio.is_searching(node, end)

    def link_age_ns(self, node: int, neighbour: int) -> int | None:
        return self._watcher_of(node, neighbour).link_age_ns(node, neighbour)

    def link_loss(self, node: int, neighbour: int) -> float | None:
        by_cell = self.layout.by_cell[node] or self.layout.by_cell[neighbour]
        routing = self._watcher_of(node, neighbour)
        return None if by_cell and routing is self.wires else routing.link_loss(node, neighbour)

    def _watcher_of(self, node: int, neighbour: int) -> Routing:
        """Neither knows of a vehicle's cellular link."""
        by_radio = self.layout.radio[node] and neighbour not in self.wires.neighbours(node)
        return self.radio if by_radio else self.wires

    def attachments(self, node: int) -> dict[int, Attachment]:
        return self.radio.attachments(node) if self.layout.radio[node] else {}

    def attach(self, node: int, content: Any, size: int) -> None:
        if self.layout.radio[node]:
            self.radio.attach(node, content, size)


class BackhaulPaths(BackhaulRouting, LinkStateRouting):
    """Over radios that know paths. A path leaves out the relays beyond the far roadside unit."""

    radio: LinkStateRouting

    def __init__(self, radio: LinkStateRouting, layout: Layout, now: Callable[[], int]) -> None:
        super().__init__(radio, layout, now)
        self.routes_by_paths = radio.routes_by_paths

    def path(self, node: int, destination: int) -> list[int] | None:
        if node == destination:
            return []
        link, end, _ = way = self.way(node, destination)
        first = self.radio.path(node, end) if link == RADIO else [end]
        if link == NOBODY or first is None:
            return None
        wired, _, hops = self._beyond(node, destination, way)
        path = [*first, *wired, *[destination] * bool(hops)]
        return path[: path.index(destination) + 1]
