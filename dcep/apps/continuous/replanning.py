"""Under `mobility_aware`, a leaf tells the sink when its rate is far from the plan's, which then changes.

The new placement is a new generation, to which sources replay their readings.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from math import inf
from typing import NamedTuple

from dcep.apps.continuous.coordinator import Coordinator
from dcep.apps.continuous.pulling import Count
from dcep.apps.runtime.deployment import Deployment
from dcep.apps.runtime.messages import NUMBER_BYTES, SINK, Key, control
from dcep.apps.runtime.messenger import Agent, Messenger
from dcep.apps.runtime.operators import HostedOperator
from dcep.apps.runtime.regime import regime_of
from dcep.apps.runtime.view import NodeView
from dcep.core.records import Kind
from dcep.core.units import NEVER, SECOND
from dcep.net.transport.base import Header
from dcep.placement.mobility_aware import Change, MobilityAware

LOOK_NS = 5 * SECOND
FAR_OFF = 3  # the factor by which a rate must differ, beyond doubt, to be reported


class RateReport(NamedTuple):
    query: int
    leaf: int
    events_hz: float

    def header(self, deployment: Deployment) -> Header:
        return control(
            Kind.ADAPTATION, self.query, deployment.settings.marker_bytes + NUMBER_BYTES, self.leaf
        )


@dataclass
class _Watch:
    count: Count
    believed_hz: float
    made: int = 0


class RateReporter(Agent):
    """On a source."""

    def __init__(self, messenger: Messenger, operators: Mapping[Key, HostedOperator]) -> None:
        super().__init__(messenger)
        self._operators = operators
        self._watches: dict[Key, _Watch] = {}
        self._node.clock.daemon(LOOK_NS, self._look)

    def _look(self) -> None:
        now = self._node.clock.now
        if now >= self._deployment.readings_end_ns:
            return
        self._node.clock.daemon(LOOK_NS, self._look)
        for key, hosted in self._operators.items() if not self._node.down else ():
            spec, leaf = hosted.spec, hosted.operator
            if not (leaf.stream and spec.regime and spec.regime.replans and now > spec.from_ns):
                continue
            watch = self._watches.setdefault(
                key, _Watch(Count(0, 0, spec.from_ns), spec.regime.rates[leaf.id].events_hz)
            )
            count, made = watch.count, hosted.counts()[1]
            count.events, watch.made = count.events + made - watch.made, made
            count.advance(now)
            if count.hz(-2) > FAR_OFF * watch.believed_hz or FAR_OFF * count.hz(2) < watch.believed_hz:
                watch.believed_hz = (count.events + 0.5) / count.seen_s
                report = RateReport(spec.query, leaf.id, watch.believed_hz)
                self._messenger.post(self._deployment.sinks[spec.query], report)


class Replanner(Agent):
    """On a query's sink. After each change, it waits until the query is twice as old."""

    def __init__(self, messenger: Messenger, coordinator: Coordinator, policy: MobilityAware) -> None:
        super().__init__(messenger)
        self._coordinator, self._policy = coordinator, policy
        self._from_ns = self._changed_ns = coordinator.spec.from_ns
        self._measured_hz: dict[int, float] = {}
        self._waits = False

    def hear(self, report: RateReport) -> None:
        self._measured_hz[report.leaf] = report.events_hz
        if not self._waits:  # for the other leaves' reports
            self._waits = True
            delay_ns = max(LOOK_NS + SECOND, 2 * self._changed_ns - self._from_ns - self._node.clock.now)
            self._node.clock.daemon(delay_ns, self._node.when_up, self._consider)

    def _consider(self) -> None:
        coordinator, measured_hz, self._waits = self._coordinator, dict(self._measured_hz), False
        spec, tree, age_s = (
            coordinator.spec,
            coordinator.tree,
            (self._node.clock.now - self._from_ns) / SECOND,
        )
        if len(coordinator.sent_to) < len(tree):
            return
        view = NodeView(self._node, spec.query, self._policy, self._deployment)
        present = {id: hosts[0] for id, hosts in coordinator.sent_to.items()}
        rates, subscription_bytes = (
            self._deployment.rates(tree, measured_hz),
            self._deployment.settings.subscription_bytes,
        )
        self._node.routes.patiently(
            partial(self._policy.change, tree, view, rates, present, age_s, subscription_bytes),
            partial(self._conclude, spec.generation, measured_hz),
        )

    def _conclude(self, generation: int, measured_hz: Mapping[int, float], change: Change) -> None:
        coordinator, results = self._coordinator, self._coordinator.results
        if results.closed or results.complete_ns == NEVER or generation != coordinator.spec.generation:
            return
        coordinator.log("rates").note("adopted" if change.repays else "kept", None, change.costs)
        if change.repays:
            self._changed_ns = self._node.clock.now
            coordinator.withdraw(coordinator.spec.port(SINK))
            coordinator.next_generation(inf)
            regime = regime_of(coordinator.tree, self._deployment, {}, False, False, measured_hz)
            coordinator.spec = coordinator.spec._replace(regime=regime)
            coordinator.placer.deploy(coordinator.tree, coordinator.spec, change.decisions)
