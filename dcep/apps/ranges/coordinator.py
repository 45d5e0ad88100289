"""On the first broker: places a computation for each consumer's request, or lets one be reused."""

import math
from dataclasses import dataclass, field
from functools import partial

from dcep.apps.ranges.messages import CONSUMER, RESULTS, Ask, Install, Leave, Remove
from dcep.apps.ranges.station import Station
from dcep.apps.ranges.store import Store
from dcep.apps.runtime.messages import Port
from dcep.apps.runtime.problems import ProblemBuilder
from dcep.apps.runtime.proposals import Outcome, PlanLog, Proposal, by_operator, propose
from dcep.apps.runtime.protocols import Caller, Scope
from dcep.cep.operators import streams
from dcep.core.units import nanoseconds
from dcep.placement.base import Policy
from dcep.placement.problem import Problem

LOOKS = 10  # for a route to a consumer, in the time after which it is abandoned


@dataclass(eq=False)
class _Computation:
    ask: Ask  # that started it
    results: Store
    users: set[Port] = field(default_factory=set)
    end_ns: int = 0
    installed: bool = False


class Coordinator:
    def __init__(self, station: Station, caller: Caller) -> None:
        self._station = station
        self._node, self._service, self._settings = station.node, station.service, station.service.settings
        self._caller = caller
        self._running: list[_Computation] = []
        self._serving: dict[Port, _Computation] = {}
        self._overtaken: dict[Port, Leave] = {}
        station.messenger.on(Ask, self._open)
        station.messenger.on(Leave, self._leave)

    def _open(self, ask: Ask, origin: int) -> None:
        node, spec, port = self._node, ask.spec, ask.spec.port(CONSUMER)
        if port in self._overtaken and not self._overtaken[port].end_ns:
            del self._overtaken[port]  # it was prepared, and given up before it got here
            return
        running = self._reusable(ask) or self._start(ask)
        running.users.add(port)
        self._serving[port], serving = running, (running.ask.query, running.ask.spec.generation)
        node.log.row(
            "computations", node.clock.now, ask.query, spec.generation, *ask.centre, spec.from_ns, *serving
        )
        running.results.start(
            port, spec, self._station.channel(ask.consumer, ask.switch_ns - 1), lambda event: True
        )
        if port in self._overtaken:
            self._leave(self._overtaken.pop(port), origin)
        elif self._settings.abandon_s and not node.routes.carries_ns:
            self._watch(port, ask.consumer, node.clock.now)

    def _watch(self, port: Port, consumer: int, routed_ns: int) -> None:
        """A consumer that has vanished cannot say so."""
        node, patience_ns = self._node, nanoseconds(self._settings.abandon_s or 0)
        if port not in self._serving:
            return
        if node.down or node.routes.reaches(consumer):
            routed_ns = node.clock.now
        if node.clock.now - routed_ns >= patience_ns:
            self._leave(Leave(port.query, port, node.clock.now), consumer)
        else:
            node.clock.daemon(-(-patience_ns // LOOKS), self._watch, port, consumer, routed_ns)

    def _reusable(self, ask: Ask) -> _Computation | None:
        """The nearest of those that serve another consumer, overlap enough and go far enough back."""
        fitting = {}
        for each in self._running if self._settings.reuse else ():
            apart_m = math.dist(each.ask.centre, ask.centre)
            earlier_ns = ask.spec.from_ns - each.ask.spec.from_ns
            others = any(user.query != ask.query for user in each.users)
            if others and earlier_ns >= 0 and self._settings.stands_for(apart_m, not earlier_ns):
                fitting[each] = apart_m
        return min(fitting, key=fitting.__getitem__, default=None)

    def _start(self, ask: Ask) -> _Computation:
        computation = _Computation(ask, self._station.store(ask.spec.key(RESULTS), self._settings.history_s))
        self._running.append(computation)
        if self._service.policy:
            self._plan(computation, self._service.policy)
        else:
            self._install(computation)
        return computation

    def _plan(self, computation: _Computation, policy: Policy) -> None:
        """A policy knows one source for each stream: the sensor that stands nearest to the range's centre."""
        ask, tree, sites = computation.ask, self._service.tree, self._service.sensors
        asked = self._service.sensors_for(ask.centre)
        nearest = min(
            asked, key=lambda id: math.dist(sites[id] or (math.inf, 0), ask.centre), default=self._node.id
        )
        sources = {stream: self._service.home(nearest, stream) for stream in streams(tree)}
        problem = ProblemBuilder(tree, ask.spec, self._node.id, sources, self._station.deployment).problem({})
        log = PlanLog(self._node, ask.query, "subscription", self._node.clock.now)
        scope = Scope(ask.query, policy, ask.spec.generation, sources)
        self._caller.plan(
            scope, propose, (tree, problem, None), partial(self._place, computation, problem, log)
        )

    def _place(self, computation: _Computation, problem: Problem, log: PlanLog, outcome: Outcome) -> None:
        """A range cannot wait for a route, so without a plan the brokers take it in turn."""
        if isinstance(outcome, Proposal):
            hosts = by_operator(problem, outcome.layout)
            computation.ask = computation.ask._replace(hosts=tuple(hosts[id][0] for id in sorted(hosts)))
            log.note("adopted")
        else:
            log.refused(outcome)
        self._install(computation)
        if computation not in self._running:
            self._remove(computation)

    def _install(self, computation: _Computation) -> None:
        ask, computation.installed = computation.ask, True
        self._station.post(self._service.hosts(ask)[-1], Install(ask.query, ask, self._service.tree[-1].id))

    def _remove(self, computation: _Computation) -> None:
        ask, root = computation.ask, self._service.tree[-1].id
        self._station.post(
            self._service.hosts(ask)[-1], Remove(ask.query, ask.spec.port(root), computation.end_ns)
        )

    def _leave(self, leave: Leave, origin: int) -> None:
        running = self._serving.pop(leave.port, None)
        if running is None:
            self._overtaken[leave.port] = leave
            return
        running.results.stop(leave.port, leave.end_ns)
        running.users.remove(leave.port)
        running.end_ns = max(running.end_ns, leave.end_ns)
        if not running.users:
            self._running.remove(running)
            if running.installed:
                self._remove(running)
