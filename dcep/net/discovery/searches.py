"""One node's searches for routes. They flood the network, so those for a missing node get ever rarer."""

from typing import NamedTuple

from dcep.core.units import SECOND
from dcep.net.network import NOBODY
from dcep.net.scheduler import Action
from dcep.net.sockets import Sockets

SHORTEST_REST_NS, LONGEST_REST_NS = SECOND, 120 * SECOND  # between a failed search and the next


class _Absence(NamedTuple):
    since_ns: int
    again_ns: int  # when it may be searched for


class _Search(NamedTuple):
    since_ns: int
    waiting: list[Action]


class Searches:
    def __init__(self, node: int, sockets: Sockets) -> None:
        self.missing: dict[int, _Absence] = {}  # nodes that were last looked for in vain
        self._node = node
        self._sockets, self._clock, self._routing = sockets, sockets.clock, sockets.network.routing
        self._running: dict[int, _Search] = {}
        self._awaited: set[int] = set()

    def _has_route(self, destination: int) -> bool:
        return self._routing.next_hop(self._node, destination) != NOBODY

    def find(self, destination: int, then: Action | None = None) -> None:
        """`then` follows the search; at once if there is a route, or the last one failed too recently."""
        absence, now = self.missing.get(destination), self._clock.now
        rests = absence is not None and now < absence.again_ns
        if destination not in self._running and not rests and not self._has_route(destination):
            self._routing.discover(self._node, destination)
            if self._routing.is_searching(self._node, destination):
                self._running[destination] = _Search(now, [])
                self._sockets.watch(self._node, self._review)
            else:  # no search could help, as from a node that has only wires
                self.miss(destination)
        if then and destination in self._running:
            self._running[destination].waiting.append(then)
        elif then:
            then()

    def seek(self, destination: int) -> None:
        """For a message. The run waits for the search, unless the last one failed."""
        self.find(destination)
        if destination in self._running and destination not in self.missing:
            self._clock.awaited += destination not in self._awaited
            self._awaited.add(destination)
        elif self._has_route(destination):  # of no use to the sender, and no search will bring another
            self._clock.daemon(SHORTEST_REST_NS, self._sockets.wake, self._node)

    def miss(self, destination: int) -> None:
        """Other than by a search, so that none is put off."""
        self.missing.setdefault(destination, _Absence(self._clock.now, self._clock.now))

    def _review(self) -> None:
        for destination, search in list(self._running.items()):
            if self._has_route(destination):
                self.missing.pop(destination, None)
            elif self._routing.is_searching(self._node, destination):
                continue
            else:
                self._rest(destination, search.since_ns)
            self._end(destination)
        if self._running:
            self._sockets.watch(self._node, self._review)

    def _rest(self, destination: int, since_ns: int) -> None:
        """For half as long as it has been missing. A lone node's search proves nothing."""
        now = self._clock.now
        if not self._routing.neighbours(self._node):
            since_ns = now
        elif before := self.missing.get(destination):  # less the time in which nobody wanted it
            since_ns -= before.again_ns - before.since_ns
        rest_ns = min(max((now - since_ns) // 2, SHORTEST_REST_NS), LONGEST_REST_NS)
        self.missing[destination] = _Absence(since_ns, now + rest_ns)
        self._clock.daemon(rest_ns, self._sockets.wake, self._node)

    def _end(self, destination: int) -> None:
        self._clock.awaited -= destination in self._awaited
        self._awaited.discard(destination)
        for action in self._running.pop(destination).waiting:
            action()

    def forget(self) -> None:
        self.missing.clear()
        for destination in list(self._running):
            self._end(destination)
