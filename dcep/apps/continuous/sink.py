"""A query at its sink, with whatever adapts it, reconfigures it or watches it for failures."""

from math import inf

from dcep.apps.continuous.adaptation import Adapter
from dcep.apps.continuous.coordinator import Coordinator
from dcep.apps.continuous.failures import Watchdog
from dcep.apps.continuous.messages import Order, Report, Status
from dcep.apps.continuous.reconfiguration import Follower, Reconfigurer
from dcep.apps.continuous.replanning import RateReport, Replanner
from dcep.apps.runtime.messages import SINK, Port
from dcep.apps.runtime.messenger import Agent, Messenger
from dcep.core.units import NEVER
from dcep.placement.automatic import Automatic
from dcep.placement.mobility_aware import MobilityAware
from dcep.placement.triggers import Adaptive


class Query(Agent):
    def __init__(self, messenger: Messenger, coordinator: Coordinator, follower: Follower) -> None:
        super().__init__(messenger)
        self.results = coordinator.results
        self._coordinator = coordinator
        self._adapter = self._reconfigurer = None
        self._watchdog = Watchdog(messenger, coordinator.tree, self.results, self._recover)
        if isinstance(adaptation := self._deployment.parts.adaptation, Adaptive) and coordinator.spec.adapts:
            self._adapter = Adapter(messenger, coordinator, adaptation)
        if isinstance(policy := coordinator.spec.policy, Automatic):
            self._reconfigurer = Reconfigurer(messenger, coordinator, policy, follower)
        self._replanner = (
            Replanner(messenger, coordinator, policy) if isinstance(policy, MobilityAware) else None
        )

    def subscribe(self) -> None:
        if self._reconfigurer:
            self._reconfigurer.start()
        else:
            self._coordinator.place()
        if self._adapter:
            self._adapter.look()
        regime = self._coordinator.spec.regime
        if self._deployment.failure_ns < NEVER and (not regime or regime.shows_progress):
            self._watchdog.start(self._coordinator.spec.from_ns)

    def unsubscribe(self) -> None:
        if self._reconfigurer:
            self._reconfigurer.stop()
        self._watchdog.stop()
        self.results.closed = True
        for generation in range(self.results.generation + 1):
            self._coordinator.withdraw(Port(self._coordinator.spec.query, SINK, generation))

    def hear(self, news: Status | Order | Report | RateReport, origin: int) -> None:
        if isinstance(news, RateReport):
            assert self._replanner
            self._replanner.hear(news)
        elif isinstance(news, Report):
            assert self._reconfigurer
            self._reconfigurer.estimator.hear(origin, news.observation)
        elif self._adapter:
            self._adapter.hear(news)

    def _recover(self) -> None:
        """Places it anew. Sources replay what it needs, and its results drop what they have had."""
        coordinator, old = self._coordinator, self._coordinator.spec
        if old.query in coordinator.placer.refused and not old.generation:  # it never ran, so nothing failed
            if not self._adapter and not self._reconfigurer:  # which may yet place it
                self._watchdog.stop()
        elif self._adapter:
            self._adapter.recover()
        elif not self._has_nowhere_else():
            coordinator.fail()
            if self._reconfigurer:
                self._reconfigurer.recover()
                return
            coordinator.withdraw(old.port(SINK))
            for leaf in coordinator.tree:
                coordinator.cut_off(leaf)
            coordinator.next_generation(inf, shuns=True)
            coordinator.place()

    def _has_nowhere_else(self) -> bool:
        """Whether it depends on no node but the sink and its sources, as far as the sink knows."""
        hosts, roles, sink = self._coordinator.sent_to, self._deployment.roles, self._node.id
        return all(
            hosts.get(each.id) in ((sink,), (roles.contact(each.stream) if each.stream else sink,))
            for each in self._coordinator.tree
        )
