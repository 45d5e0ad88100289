"""What the host of an adapting query's operators does: it watches their routes and rates, and reports."""

from contextlib import suppress
from dataclasses import dataclass

from dcep.apps.continuous.messages import PARENT, MoveRequest, Status
from dcep.apps.continuous.migration import Migrator
from dcep.apps.runtime.messages import Key
from dcep.apps.runtime.messenger import Agent, Messenger
from dcep.apps.runtime.operators import HostedOperator
from dcep.core.parts import fault
from dcep.core.units import NEVER, SECOND, nanoseconds
from dcep.net.routes import Unanswered
from dcep.placement.triggers import Adaptive

LOOK_NS = 2 * SECOND
NOTABLE_CHANGE = 0.2  # of a rate


@dataclass
class _Watch:
    hosted: HostedOperator
    counted_ns: int
    counts: tuple[int, int]
    rates_hz: tuple[float, ...] = ()
    hops_to_children: list[int] | None = None
    reported: Status | None = None
    quiet_until_ns: int = 0


class Monitor(Agent):
    def __init__(self, messenger: Messenger, model: Adaptive, migrator: Migrator) -> None:
        super().__init__(messenger)
        self._model = model
        self._migrator = migrator
        self._measures = self._deployment.parts.objective.rates == "measured"
        self._watches: dict[Key, _Watch] = {}
        self._idle = True

    def watch(self, hosted: HostedOperator) -> None:
        from_ns = max(self._node.clock.now, hosted.spec.from_ns)
        self._watches[hosted.key] = watch = _Watch(hosted, from_ns, hosted.counts())
        self._report(watch)
        looks = self._measures or self._model.watches_routes or self._model.hosts_decide or hosted.spec.shares
        if self._idle and looks:
            self._idle = False
            self._node.clock.daemon(LOOK_NS, self._look)

    def _look(self) -> None:
        for key, watch in list(self._watches.items()):
            if not self._migrator.owns(watch.hosted):
                del self._watches[key]
            elif not self._node.down:
                if self._measures:
                    self._measure(watch)
                if self._model.has_begun(self._node.clock.now, watch.hosted.spec.from_ns):
                    self._report(watch)
                if self._model.hosts_decide:
                    self._decide(watch)
        self._idle = not self._watches
        if not self._idle:
            self._node.clock.daemon(LOOK_NS, self._look)

    def _measure(self, watch: _Watch) -> None:
        """Each window halves the weight of those before it."""
        now = self._node.clock.now
        if now - watch.counted_ns >= nanoseconds(self._deployment.parts.objective.window_s):
            counts, span_s = watch.hosted.counts(), (now - watch.counted_ns) / SECOND
            latest = [(count - before) / span_s for count, before in zip(counts, watch.counts, strict=True)]
            watch.rates_hz = tuple((a + b) / 2 for a, b in zip(latest, watch.rates_hz or latest, strict=True))
            watch.counted_ns, watch.counts = now, counts

    def _report(self, watch: _Watch) -> None:
        """One report at a time, and only of what has changed."""
        now = self._node.clock.now
        if now < watch.quiet_until_ns:
            return
        hosted, last = watch.hosted, watch.reported
        hops = self._hops(hosted) if self._model.watches_routes else ()
        status = self._migrator.status(hosted)._replace(hops=hops, rates_hz=watch.rates_hz)
        if (
            last
            and (last.hops, last.lent) == (hops, status.lent)
            and not _differ(last.rates_hz, watch.rates_hz)
        ):
            return

        def acknowledged() -> None:
            watch.quiet_until_ns = now + nanoseconds(self._model.report_s)

        watch.reported, watch.quiet_until_ns = status, NEVER
        self._migrator.tell_coordinator(hosted.spec, status, acknowledged)

    def _hops(self, hosted: HostedOperator) -> tuple[tuple[int, float | None], ...]:
        parents, stream = hosted.assignment.parent_hosts, hosted.operator.stream
        addresses = self._migrator.ties(hosted).addresses
        nodes = parents if len(parents) > 1 else (addresses[PARENT].node,)
        if hosted.spec.shares:  # a child that is borrowed does not report
            nodes += tuple(address.node for side, address in addresses.items() if side != PARENT)
        if stream:
            nodes += self._deployment.roles.planned_sources(stream)
        known = []
        for node in nodes:
            with suppress(Unanswered):  # which is no missing route
                hops = self._node.routes.hops_by_link(node)
                known.append((node, hops and self._deployment.parts.objective.distance(hops)))
        return tuple(known)

    def _decide(self, watch: _Watch) -> None:
        hosted, deployment = watch.hosted, self._deployment
        ties, sides = self._migrator.ties(hosted), range(len(hosted.operator.children))
        if not sides or not self._migrator.may_move(hosted) or hosted.operator.id in dict(hosted.spec.pins):
            return
        if hosted.operator.parent is not None and deployment.parts.splitting.stays_with_parent(
            hosted.operator
        ):
            return
        routes = []
        for side in sides:
            with suppress(Unanswered):
                if (route := self._node.routes.path(ties.addresses[side].node)) is not None:
                    routes.append(route)
        if len(routes) < len(sides):
            return
        before = watch.hops_to_children
        if before and ties.epoch and self._node.clock.now - ties.arrived_ns < nanoseconds(self._model.hold_s):
            return
        watch.hops_to_children = [len(route) for route in routes]
        if before and (node := self._model.move(routes, before)) is not None:
            if type(node) is not int or not 0 <= node < len(deployment.roles.labels):
                raise fault(self._model, "move", f"chose {node!r:.60}, which is no node")
            if deployment.parts.constraints.limits:
                query, key, address = self._migrator.status(hosted)[:3]
                self._migrator.tell_coordinator(hosted.spec, MoveRequest(query, key, address, node))
            else:
                self._migrator.move(hosted, node)


def _differ(reported: tuple[float, ...], rates: tuple[float, ...]) -> bool:
    changes = (abs(new - old) > NOTABLE_CHANGE * old for old, new in zip(reported, rates, strict=False))
    return len(reported) < len(rates) or any(changes)
