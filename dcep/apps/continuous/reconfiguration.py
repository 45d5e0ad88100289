"""`placement=automatic`: a query's sink estimates the mobility class, and every node follows its switches.

A new placement is a new generation of the query. Sources replay to it what it needs, while the old
generation finishes what is under way.
"""

from dcep.apps.continuous.coordinator import Coordinator
from dcep.apps.continuous.host import Host
from dcep.apps.continuous.messages import Report, Switch
from dcep.apps.runtime.messages import SINK, Mode
from dcep.apps.runtime.messenger import Agent, Messenger
from dcep.cep.operators import streams
from dcep.core.units import SECOND, nanoseconds
from dcep.net.routes import Unanswered
from dcep.placement.automatic import SAMPLE_NS, Automatic, Estimator, Neighbourhood, Patience

SETTLING_NS = 20 * SECOND  # before this, missing routes say only that OLSR has just started


class Follower(Agent):
    def __init__(self, messenger: Messenger, host: Host) -> None:
        super().__init__(messenger)
        self._host = host
        self._latest: dict[int, Switch] = {}  # by query
        messenger.on(Switch, lambda switch, origin: self.follow(switch))

    def follow(self, switch: Switch, also: frozenset[int] = frozenset()) -> None:
        """Passes it on to the nodes that have had the query's operators from this one, and to `also`."""
        query, known = switch.query, self._latest.get(switch.query)
        if known and known.mode.number >= switch.mode.number:
            return
        self._latest[query] = switch
        self._messenger.adopt(query, switch.mode)
        self._host.retire(query, switch.generation)
        for node in sorted((self._host.subscriptions.informed[query] | also) - {self._node.id}):
            self._messenger.send(node, switch)
        if not known and switch.report_ns and self._host.sources and switch.sink != self._node.id:
            neighbourhood = Neighbourhood(switch.window_ns, self._node.routes.on_demand)
            self._observe(query, neighbourhood, self._node.clock.now + switch.report_ns)

    def _observe(self, query: int, neighbourhood: Neighbourhood, report_ns: int) -> None:
        """A source reports on its neighbours."""
        now, switch = self._node.clock.now, self._latest[query]
        if switch.sink is None:
            return
        if not self._node.down:
            neighbourhood.sample(now, self._node.routes.neighbours())
            if now >= report_ns:
                report_ns, report = now + switch.report_ns, Report(query, neighbourhood.observation(now))
                self._messenger.send_once(switch.sink, report, carried=self._messenger.carried(query))
        self._node.clock.daemon(SAMPLE_NS, self._observe, query, neighbourhood, report_ns)


class Reconfigurer(Agent):
    def __init__(
        self, messenger: Messenger, coordinator: Coordinator, model: Automatic, follower: Follower
    ) -> None:
        super().__init__(messenger)
        self.estimator = Estimator(model, self._node.routes.on_demand)
        self._coordinator = coordinator
        self._model = model
        self._follower = follower
        planned = map(self._deployment.roles.planned_sources, streams(coordinator.tree))
        self._sources = frozenset(node for nodes in planned for node in nodes)
        # The other half of the drain is left for carrying what is still stranded.
        until_ns = self._deployment.readings_end_ns + self._deployment.drain_ns // 2
        self._patience = Patience(model.patience_s, self._sources, coordinator.spec.from_ns, until_ns)
        self._deadline_ns: int | None = None  # while the query waits for its first class
        self._node.clock.daemon(SETTLING_NS, self._tick)

    def start(self) -> None:
        self._node.routes.patiently(self._reaches_all, self._begin)

    def _begin(self, reaches_all: bool | None) -> None:
        if not self._coordinator.results.closed:
            self._sample(reaches_all)
            self._deadline_ns = self._patience.first_deadline_ns(self._node.clock.now)
            self._decide()

    def _decide(self) -> None:
        now = self._node.clock.now
        expects_routes = self._patience.expects_routes(now)
        if self._coordinator.spec.mode:
            if name := self.estimator.new_class(now, expects_routes):
                self._configure(name)
        elif self._deadline_ns is not None and (expects_routes or now >= self._deadline_ns):
            self._configure(self.estimator.first_class(now, expects_routes))

    def stop(self) -> None:
        if (mode := self._coordinator.spec.mode) and self._model.report_s:
            self._announce(mode.carry, sink=None)

    def _reaches_all(self) -> bool | None:
        """Of the sources. None while it has yet to find out about one, and none is known to be missing."""
        reaches: bool | None = True
        for source in sorted(self._sources):
            try:
                if not self._node.routes.finds(source):
                    return False
            except Unanswered:
                reaches = None
        return reaches

    def _sample(self, reaches_all: bool | None) -> None:
        node, routes = self._node, self._node.routes
        self.estimator.sample(node.clock.now, routes.neighbours(), reaches_all)
        self._patience.sample(
            node.clock.now,
            lambda source: reaches_all or source == node.id or routes.next_hop(source) is not None,
        )

    def _tick(self) -> None:
        if self._coordinator.results.closed:
            return
        if not self._node.down:
            self._sample(self._reaches_all())
            self._decide()
        self._node.clock.daemon(SAMPLE_NS, self._tick)

    def _configure(self, name: str) -> None:
        coordinator, node, setup = self._coordinator, self._node, self._model.classes[name]
        mode, carry = coordinator.spec.mode, setup.carry and node.routes.carries_ns > 0
        moves = setup.placement != coordinator.spec.policy
        if moves and mode:
            self._begin_generation()
        coordinator.spec = spec = coordinator.spec._replace(policy=setup.placement)
        if moves or not mode or carry != mode.carry:
            self._announce(carry, node.id)
        what = name, setup.placement.kind, carry, spec.generation
        node.log.row("reconfigurations", node.clock.now, spec.query, *what)
        if moves:
            coordinator.place()

    def recover(self) -> None:
        """From a standstill: the same policy places a new generation."""
        self._begin_generation(shuns=True)
        assert self._coordinator.spec.mode
        self._announce(self._coordinator.spec.mode.carry, self._node.id)
        self._coordinator.place()

    def _announce(self, carry: bool, sink: int | None) -> None:
        spec = self._coordinator.spec
        mode = Mode(spec.mode.number + 1 if spec.mode else 0, carry)
        self._coordinator.spec = spec._replace(mode=mode)
        times_ns = nanoseconds(self._model.window_s), nanoseconds(self._model.report_s or 0)
        # Subscriptions tell of the first mode, though not of reports.
        told = self._sources if spec.mode or self._model.report_s else frozenset()
        self._follower.follow(Switch(spec.query, sink, spec.generation, mode, *times_ns), told)

    def _begin_generation(self, shuns: bool = False) -> None:
        withdrawal = self._coordinator.withdraw, self._coordinator.spec.port(SINK)
        self._coordinator.next_generation(self._model.replay_s, shuns)
        self._node.clock.daemon(nanoseconds(self._model.drain_s), self._node.when_up, *withdrawal)
