"""What a node's routing protocol believes. `discovery` finds out what some protocols do not know."""

from collections.abc import Callable
from typing import Any, TypeVar

from dcep.core.units import NEVER
from dcep.net.network import NOBODY, Attachment, LinkStateRouting
from dcep.net.scheduler import Action
from dcep.net.sockets import Sockets

T = TypeVar("T")


class Unanswered(BaseException):
    """The node has only begun to find out, and the asker cannot wait.

    It is no Exception, lest a plug-in catch it and conclude that there is no route.
    """


class Routes:
    fresh_ns = NEVER  # after which an answer may have changed, though no watcher was told

    def __init__(self, node: int, sockets: Sockets) -> None:
        dtn = sockets.network.dtn
        self.carries_ns = dtn.lifetime_ns if dtn else 0  # for how long a carried datagram lives
        self._node = node
        self._sockets = sockets
        self._routing = routing = sockets.network.routing
        self._link_state = routing if isinstance(routing, LinkStateRouting) else None
        self._watchers = sockets.watchers
        self.beacon_interval_ns, self.on_demand = routing.beacon_interval_ns, routing.on_demand

    # What it knows now, at no cost.

    def next_hop(self, destination: int) -> int | None:
        """None to the node itself, too."""
        hop = self._routing.next_hop(self._node, destination)
        return None if hop in (NOBODY, self._node) else hop

    def known_path(self, destination: int) -> list[int] | None:
        """As much of the path as the protocol knows, which may be only the next hop."""
        if self._link_state and self._link_state.routes_by_paths:
            return self._link_state.path(self._node, destination)
        return None if (hop := self.next_hop(destination)) is None else [hop]

    def neighbours(self) -> list[int]:
        return self._routing.neighbours(self._node)

    def is_guess(self, destination: int) -> bool:
        return self._routing.is_guess(self._node, destination)

    def line_neighbours(self) -> list[int]:
        return self._routing.line_neighbours(self._node)

    def link_age_ns(self, neighbour: int) -> int | None:
        return self._routing.link_age_ns(self._node, neighbour)

    def link_loss(self, neighbour: int) -> float | None:
        return self._routing.link_loss(self._node, neighbour)

    def attach(self, content: Any, size: int) -> None:
        self._routing.attach(self._node, content, size)

    def attachments(self) -> dict[int, Attachment]:
        return self._routing.attachments(self._node)

    # Questions that the node may have to find the answer to. Unless asked `patiently`, they then give the
    # last one, or raise Unanswered.

    def patiently(
        self, work: Callable[[], T], then: Callable[[T], None], until_ns: int = NEVER, awaited: bool = True
    ) -> None:
        """Time may pass in the questions of `work`, until then. The run waits for it if it is `awaited`."""
        then(work())

    def reaches(self, destination: int) -> bool:
        """Never unanswered: a node counts as in reach until it has been looked for."""
        return self.next_hop(destination) is not None or destination == self._node

    def finds(self, destination: int) -> bool:
        return self.reaches(destination)

    def reachable(self, nodes: int) -> list[int]:
        return list(filter(self.reaches, range(nodes)))

    def first_hop(self, destination: int) -> int | None:
        """Of `path`; to the node itself, that node."""
        return None if (path := self.path(destination)) is None else path[0] if path else destination

    def hops(self, destination: int) -> int | None:
        return self._routing.hops(self._node, destination)

    def hops_by_link(self, destination: int) -> tuple[int, int, int] | None:
        """By radio, by wire and by cellular link."""
        if (hops := self.hops(destination)) is None:
            return None
        wired, cellular = self._routing.line_hops(self._node, destination)
        return max(hops - wired - cellular, 0), wired, cellular

    def path(self, destination: int) -> list[int] | None:
        """From the next hop to the destination; [] to the node itself."""
        assert self._link_state
        return self._link_state.path(self._node, destination)

    # For senders.

    def seek(self, destination: int) -> bool:
        """A message lacks a route. Gives whether a search is under way; watchers hear when to seek again."""
        return False

    def search_ns(self, destinations: set[int]) -> int:
        """How much longer their answers to a question may take, as both ends must find routes."""
        return 0

    def use(self, destination: int) -> None:
        """A message for it goes to the next hop under that one's address, where routing cannot see it."""
        self._routing.use(self._node, destination)

    def distrust(self, destination: int) -> None:
        """Such a message has come back."""
        self._routing.distrust(self._node, destination)

    def watch(self, action: Action) -> None:
        """Calls it once, when the node may have gained a route."""
        self._sockets.watch(self._node, action)

    def unwatch(self, action: Action) -> None:
        if self._node in self._watchers:
            self._watchers[self._node].pop(action, None)
            if not self._watchers[self._node]:
                del self._watchers[self._node]

    def switch(self, on: bool) -> None:
        """A crash takes what the node has found out."""
