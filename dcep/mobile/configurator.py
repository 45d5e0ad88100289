"""On the root's broker: starts a computation for each consumer's request, or lets one be reused."""

import math
from dataclasses import dataclass, field

from dcep.middleware.messages import Port
from dcep.mobile.messages import CONSUMER, RESULTS, Ask, Install, Leave, Remove, Station
from dcep.mobile.records import Computation, Log
from dcep.mobile.store import Store
from dcep.units import nanoseconds

LOOKS = 10  # for a route to a consumer, in the time after which it is abandoned


@dataclass(eq=False)
class _Running:
    ask: Ask  # that started it
    results: Store
    users: set[Port] = field(default_factory=set)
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
        if port in self._overtaken and not self._overtaken[port].end_ns:
            del self._overtaken[port]  # it was prepared, and given up before it got here
            return
        running = self._reusable(ask) or self._start(ask)
        running.users.add(port)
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
        running.results.start(
            port, terms, station.outlet(ask.consumer, ask.switch_ns - 1), lambda event: True
        )
        if port in self._overtaken:
            self.leave(self._overtaken.pop(port))
        elif self._settings.abandon_s and not station.context.medium.network.carries_ns:
            self._watch(port, ask.consumer, station.context.medium.now)

    def _watch(self, port: Port, consumer: int, routed_ns: int) -> None:
        """A consumer that has vanished cannot say so."""
        medium, patience_ns = self._station.context.medium, nanoseconds(self._settings.abandon_s or 0)
        if port not in self._serving:
            return
        if medium.network.route(self._station.id, consumer) is not None:
            routed_ns = medium.now
        if medium.now - routed_ns >= patience_ns:
            self.leave(Leave(port, medium.now))
        else:
            medium.meanwhile(-(-patience_ns // LOOKS), self._watch, port, consumer, routed_ns)

    def _reusable(self, ask: Ask) -> _Running | None:
        """The nearest of those that serve another consumer, overlap enough and go far enough back."""
        fitting = {}
        for each in self._running if self._settings.reuse else ():
            apart_m, earlier_ns = (
                math.dist(each.ask.centre, ask.centre),
                ask.terms.from_ns - each.ask.terms.from_ns,
            )
            others = any(user.query != ask.terms.query for user in each.users)
            if others and earlier_ns >= 0 and self._settings.stands_for(apart_m, not earlier_ns):
                fitting[each] = apart_m
        return min(fitting, key=fitting.__getitem__, default=None)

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
        running.users.remove(leave.port)
        running.end_ns = max(running.end_ns, leave.end_ns)
        if not running.users:
            self._running.remove(running)
            terms = running.ask.terms
            self._station.post(self._station.id, terms.query, Remove(terms, self._root, running.end_ns))
