"""What the host of an adapting query's operators does: it watches their routes and rates, and reports."""

from collections.abc import Callable
from dataclasses import dataclass

from dcep.adaptation.base import Adaptive
from dcep.middleware.adapting.mover import Mover
from dcep.middleware.context import Context
from dcep.middleware.hosting.hosted_operator import HostedOperator
from dcep.middleware.messages import PARENT, Key, Status
from dcep.units import NEVER, SECOND, nanoseconds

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


class Watcher:
    def __init__(
        self, node: int, context: Context, model: Adaptive, mover: Mover, post: Callable[..., None]
    ) -> None:
        self._node = node
        self._context = context
        self._model = model
        self._mover = mover
        self._post = post
        self._measures = context.parts.objective.rates == "measured"
        self._watches: dict[Key, _Watch] = {}
        self._idle = True

    def watch(self, hosted: HostedOperator) -> None:
        from_ns = max(self._context.medium.now, hosted.terms.from_ns)
        self._watches[hosted.key] = watch = _Watch(hosted, from_ns, hosted.counts())
        self._report(watch)
        if self._idle and (self._measures or self._model.watches_routes or self._model.hosts_decide):
            self._idle = False
            self._context.medium.meanwhile(LOOK_NS, self._look)

    def _look(self) -> None:
        for key, watch in list(self._watches.items()):
            if not self._mover.owns(watch.hosted):
                del self._watches[key]
            elif self._node not in self._context.power.down:
                if self._measures:
                    self._measure(watch)
                if self._model.has_begun(self._context.medium.now, watch.hosted.terms.from_ns):
                    self._report(watch)
                if self._model.hosts_decide:
                    self._decide(watch)
        self._idle = not self._watches
        if not self._idle:
            self._context.medium.meanwhile(LOOK_NS, self._look)

    def _measure(self, watch: _Watch) -> None:
        """Each window halves the weight of those before it."""
        now = self._context.medium.now
        if now - watch.counted_ns >= nanoseconds(self._context.parts.objective.window_s):
            counts, span_s = watch.hosted.counts(), (now - watch.counted_ns) / SECOND
            latest = [(count - before) / span_s for count, before in zip(counts, watch.counts, strict=True)]
            watch.rates_hz = tuple((a + b) / 2 for a, b in zip(latest, watch.rates_hz or latest, strict=True))
            watch.counted_ns, watch.counts = now, counts

    def _report(self, watch: _Watch) -> None:
        """One report at a time, and only of what has changed."""
        now = self._context.medium.now
        if now < watch.quiet_until_ns:
            return
        hosted, last = watch.hosted, watch.reported
        hops = self._hops(hosted) if self._model.watches_routes else ()
        if last and last.hops == hops and not _differ(last.rates_hz, watch.rates_hz):
            return

        def acknowledged() -> None:
            watch.quiet_until_ns = now + nanoseconds(self._model.report_s)

        watch.reported = self._mover.status(hosted)._replace(hops=hops, rates_hz=watch.rates_hz)
        watch.quiet_until_ns = NEVER
        self._post(hosted.terms.coordinator, watch.reported, acknowledged)

    def _hops(self, hosted: HostedOperator) -> tuple[tuple[int, int | None], ...]:
        parents, stream = hosted.assignment.parent_hosts, hosted.operator.stream
        nodes = parents if len(parents) > 1 else (self._mover.ties(hosted).addresses[PARENT].node,)
        if stream:
            nodes += (self._context.roles.sources[stream],)
        routes = ((node, self._context.medium.network.route(self._node, node)) for node in nodes)
        return tuple((node, None if route is None else len(route)) for node, route in routes)

    def _decide(self, watch: _Watch) -> None:
        hosted, context = watch.hosted, self._context
        ties, sides = self._mover.ties(hosted), range(len(hosted.operator.children))
        if not sides or not self._mover.may_move(hosted) or hosted.operator.id in dict(hosted.terms.pins):
            return
        if hosted.operator.parent is not None and context.parts.splitting.stays_with_parent(hosted.operator):
            return
        found = [context.medium.network.route(self._node, ties.addresses[side].node) for side in sides]
        routes = [route for route in found if route is not None]
        if len(routes) < len(found):
            return
        before = watch.hops_to_children
        if before and ties.epoch and context.medium.now - ties.arrived_ns < nanoseconds(self._model.hold_s):
            return
        watch.hops_to_children = [len(route) for route in routes]
        if before and (node := self._model.move(routes, before)) is not None:
            self._mover.move(hosted, node)


def _differ(reported: tuple[float, ...], rates: tuple[float, ...]) -> bool:
    changes = (abs(new - old) > NOTABLE_CHANGE * old for old, new in zip(reported, rates, strict=False))
    return len(reported) < len(rates) or any(changes)
