"""On the root's broker: starts a computation for each consumer's request, or lets one be reused."""

import math
from dataclasses import dataclass

from dcep.middleware.messages import Port
from dcep.mobile.messages import CONSUMER, RESULTS, Ask, Install, Leave, Remove, Station
from dcep.mobile.records import Computation, Log
from dcep.mobile.store import Store
from dcep.units import nanoseconds


@dataclass(eq=False)
class _Running:
    ask: Ask  # that started it
    results: Store
    users: int = 0
    end_ns: int = 0


class Configurator:
    def __init__(self, station: Station, log: Log) -> None:
        self._station = station
        self._log = log
        self._settings = station.deployment.settings
        self._root = len(station.deployment.tree) - 1
        self._running: list[_Running] = []
        self._serving: dict[Port, _Running] = {}
        self._overtaken: dict[Port, Leave] = {}

    def open(self, ask: Ask) -> None:
        station, terms, port = self._station, ask.terms, ask.terms.port(CONSUMER)
        if self._overtaken.get(port, None) and self._overtaken[port].end_ns <= terms.from_ns:
            del self._overtaken[port]  # it was prepared, and given up before it got here
            return
        running = self._reusable(ask) or self._start(ask)
        running.users += 1
        self._serving[port], serving = running, running.ask.terms
        self._log.computed(
            Computation(
                station.context.medium.now,
                terms.query,
                terms.generation,
                *ask.centre,
                terms.from_ns,
                serving.query,
                serving.generation,
            )
        )
        running.results.start(port, terms, station.outlet(ask.consumer, ask.asked_ns - 1), lambda event: True)
        if port in self._overtaken:
            self.leave(self._overtaken.pop(port))

    def _reusable(self, ask: Ask) -> _Running | None:
        """The nearest, if it overlaps enough and goes far enough back."""
        if not self._settings.reuse:
            return None
        early = (each for each in self._running if each.ask.terms.from_ns <= ask.terms.from_ns)
        nearest = min(early, key=lambda each: math.dist(each.ask.centre, ask.centre), default=None)
        return (
            nearest
            if nearest and self._settings.stands_for(math.dist(nearest.ask.centre, ask.centre))
            else None
        )

    def _start(self, ask: Ask) -> _Running:
        station = self._station
        running = _Running(ask, Store(station.context.medium, nanoseconds(self._settings.history_s)))
        station.ports[ask.terms.key(RESULTS)] = running.results.receive
        station.post(station.id, ask.terms.query, Install(ask, self._root))
        self._running.append(running)
        return running

    def leave(self, leave: Leave) -> None:
        running = self._serving.pop(leave.port, None)
        if running is None:
            self._overtaken[leave.port] = leave
            return
        running.results.stop(*leave)
        running.users -= 1
        running.end_ns = max(running.end_ns, leave.end_ns)
        if not running.users:
            self._running.remove(running)
            terms = running.ask.terms
            self._station.post(self._station.id, terms.query, Remove(terms, self._root, running.end_ns))
