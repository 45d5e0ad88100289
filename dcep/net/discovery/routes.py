"""Routes over a protocol that cannot answer every question at once."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

from dcep.core.randomness import Stream
from dcep.core.units import NEVER, SECOND
from dcep.net.discovery.scouts import Path, Scout
from dcep.net.discovery.searches import Searches
from dcep.net.discovery.waiting import CURRENT_TASK, Task
from dcep.net.routes import Routes, Unanswered
from dcep.net.scheduler import Action
from dcep.net.sockets import Sockets

T = TypeVar("T")

FRESH_NS = 10 * SECOND  # for which a finding stands: about as long as AODV keeps a new route
SEARCH_NS = 3 * SECOND  # in which AODV widens its search to the whole network, and hears back
TURN_NS = 3 * SECOND // 10  # of each further search: it takes about three requests, of ten in a second
_ROLL = "roll"


class _Finding(NamedTuple):
    value: Any  # None if there is no route
    time_ns: int


class _Way(NamedTuple):
    next_hop: int
    hops: int | None


class TracedRoutes(Routes):
    """Over a protocol that knows only next hops."""

    fresh_ns = FRESH_NS

    def __init__(
        self, node: int, sockets: Sockets, when_up: Callable[[Action], None], random: Callable[[], Stream]
    ) -> None:
        super().__init__(node, sockets)
        self._clock = sockets.clock
        self._when_up = when_up
        self._scout = Scout(node, sockets, self, self._find, random)
        self._findings: dict[Hashable, _Finding] = {}  # by question
        self._inquiries: dict[Hashable, list[Action]] = {}  # under way, with whoever waits for them

    def _find(self, destination: int, then: Action) -> None:
        then()

    def patiently(
        self, work: Callable[[], T], then: Callable[[T], None], until_ns: int = NEVER, awaited: bool = True
    ) -> None:
        Task(work, then, self._clock, self._when_up, until_ns, awaited).resume()

    def _answer(self, question: Hashable, inquire: Callable[[Callable[[Any], None]], None]) -> Any:
        """If the last finding is old it inquires anew. A task waits for that, and others get the old one."""
        task = CURRENT_TASK.get()
        while not self._stands(question, task):
            if question not in self._inquiries and not self._scout.down:
                self._inquiries[question] = []
                inquire(partial(self._conclude, question))
            if not task or question not in self._inquiries or task.until_ns <= self._clock.now:
                break
            task.wait(self._inquiries[question])
        if question not in self._findings and not task:
            raise Unanswered
        return self._findings[question].value if question in self._findings else None

    def _stands(self, question: Hashable, task: Task | None) -> bool:
        """What was found for a task holds while it runs, or one with many questions would never end."""
        if (finding := self._findings.get(question)) is None:
            return False
        fresh = finding.value is not None and self._clock.now - finding.time_ns < FRESH_NS
        return fresh or (task is not None and finding.time_ns >= task.since_ns)

    def _note(self, question: Hashable, value: Any) -> None:
        if not self._scout.down:
            self._findings[question] = _Finding(value, self._clock.now)

    def _conclude(self, question: Hashable, value: Any) -> None:
        self._note(question, value)
        for wake in self._inquiries.pop(question):
            wake()

    def path(self, destination: int) -> list[int] | None:
        if destination == self._node:
            return []
        if (hop := self.first_hop(destination)) is None:
            return None
        if hop == destination:
            return [hop]
        path = self._answer(("path", destination), partial(self._scout.trace, destination))
        return None if path is None else list(path)

    def first_hop(self, destination: int) -> int | None:
        return destination if destination == self._node else self.next_hop(destination)

    def hops(self, destination: int) -> int | None:
        if self._routing.knows_hops:
            return super().hops(destination)
        return None if (path := self.path(destination)) is None else len(path)

    def switch(self, on: bool) -> None:
        self._scout.down = not on
        self._findings.clear()


class OnDemandRoutes(TracedRoutes):
    """Over a protocol that has only the routes that were lately asked for."""

    def __init__(
        self, node: int, sockets: Sockets, when_up: Callable[[Action], None], random: Callable[[], Stream]
    ) -> None:
        super().__init__(node, sockets, when_up, random)
        self._searches = Searches(node, sockets)

    def _find(self, destination: int, then: Action) -> None:
        if self._scout.down:
            then()
        else:
            self._searches.find(destination, then)

    def next_hop(self, destination: int) -> int | None:
        if (hop := super().next_hop(destination)) is not None:
            self._searches.missing.pop(destination, None)
        return hop

    def seek(self, destination: int) -> bool:
        if not self._scout.down:
            self._searches.seek(destination)
        return self._routing.is_searching(self._node, destination)

    def search_ns(self, destinations: set[int]) -> int:
        unrouted = sum(self.next_hop(node) is None for node in destinations - {self._node})
        return SEARCH_NS + TURN_NS * unrouted

    def _present_way(self, destination: int) -> _Way | None:
        hop = self.next_hop(destination)
        return None if hop is None else _Way(hop, self._routing.hops(self._node, destination))

    def _way(self, destination: int) -> _Way | None:
        def search(then: Callable[[_Way | None], None]) -> None:
            self._find(destination, lambda: then(self._present_way(destination)))

        if destination == self._node:
            return _Way(destination, 0)
        if way := self._present_way(destination):
            self._note(("way", destination), way)
        return way or self._answer(("way", destination), search)

    def first_hop(self, destination: int) -> int | None:
        return way.next_hop if (way := self._way(destination)) else None

    def hops(self, destination: int) -> int | None:
        return way.hops if (way := self._way(destination)) else None

    def finds(self, destination: int) -> bool:
        return self._way(destination) is not None

    def reaches(self, destination: int) -> bool:
        with suppress(Unanswered):
            self._way(destination)
        return destination not in self._searches.missing

    def reachable(self, nodes: int) -> list[int]:
        """A neighbour that was not there at the last roll call may have others behind it."""

        def note(then: Callable[[list[int]], None], paths: dict[int, Path]) -> None:
            for node in range(nodes):
                if path := paths.get(node):
                    self._note(("way", node), _Way(path[0], len(path)))
                    self._note(("path", node), path)
                if node in paths:
                    self._searches.missing.pop(node, None)
                elif node != self._node and not self._scout.down:
                    self._searches.miss(node)
            then(sorted([self._node, *paths]))

        if (last := self._findings.get(_ROLL)) and not set(last.value).issuperset(self.neighbours()):
            self._findings[_ROLL] = last._replace(time_ns=-NEVER)
        found = self._answer(_ROLL, lambda then: self._scout.call_roll(partial(note, then)))
        return list(found or sorted([self._node, *self.neighbours()]))

    def switch(self, on: bool) -> None:
        super().switch(on)
        self._searches.forget()


def routes_of(
    node: int, sockets: Sockets, when_up: Callable[[Action], None], random: Callable[[], Stream]
) -> Routes:
    routing = sockets.network.routing
    if routing.knows_paths:
        return Routes(node, sockets)
    return (OnDemandRoutes if routing.on_demand else TracedRoutes)(node, sockets, when_up, random)
