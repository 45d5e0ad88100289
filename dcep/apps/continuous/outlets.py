"""The sending ends of exchanges."""

from collections.abc import Callable, Sequence

from dcep.apps.runtime.channels import OutputChannel, Position, Send
from dcep.apps.runtime.deployment import Deployment
from dcep.apps.runtime.messages import Delivery, Exchange, Port, Tally, Watermark
from dcep.apps.runtime.messenger import Messenger
from dcep.cep.buffer import NO_PROGRESS, StreamElement
from dcep.cep.events import DiscardCause, Event
from dcep.cep.operators import by_filter
from dcep.core.units import NEVER, nanoseconds

Post = Callable[[int, Tally | Watermark], None]

_FILTERED = DiscardCause.FILTERED
LOCAL_MARKS = 4  # to its own node in an interval; a watermark for each reading would be most of the work


def idle_ns(deployment: Deployment, exchange: Exchange) -> int:
    """Between the signs of life of a sender that has nothing to tell; 0 if it gives none."""
    return deployment.patience_ns // 2 if exchange.idles and deployment.patience_ns < NEVER else 0


class Outlet(OutputChannel):
    """Where it sends readings, it applies the leaves' filters first."""

    def __init__(self, messenger: Messenger, exchange: Exchange, post: Post) -> None:
        node, deployment = messenger.node, messenger.deployment
        super().__init__(node, deployment, lambda delivery: None, local=False)
        if exchange.tracker == node.id:
            self._watermark_ns //= LOCAL_MARKS
        self._node, self._exchange, self._post_to = node, exchange, post
        self._counts: dict[int, int] = {}  # by host
        self._leaves = {leaf.id: alike[0] for alike in by_filter(exchange.leaves) for leaf in alike}
        self._branches: dict[Port, int] = {}  # their progress
        self._ports = exchange.ports  # for which the matches are that it is publishing
        speed = deployment.parts.processing.speed(deployment.roles.labels, deployment.seed, node.id)
        self._filter_ns = nanoseconds(deployment.parts.processing.cost_s("leaf") / speed)
        self._idle_ns, self._alive_ns = idle_ns(deployment, exchange), 0  # until when it has shown that it is
        if self._idle_ns:
            self._clock.daemon(max(0, exchange.spec.from_ns - self._clock.now), self._show_life)

    def _show_life(self) -> None:
        """Or else the tracker would give it up, and go on without what it still holds."""
        if not self._awaited or self._told_ns == NEVER or self._wanted_ns[1] < NEVER:
            return
        if self._alive_ns <= self._clock.now and not self._node.down:
            self._post(None, self._told_ns)
        wait_ns = self._alive_ns - self._clock.now
        self._clock.daemon(wait_ns if wait_ns > 0 else self._watermark_ns, self._show_life)

    def add_branches(self) -> None:
        self._branches = dict.fromkeys(self._exchange.ports, NO_PROGRESS)
        self.attach(self._exchange.ports, self._exchange.spec, None, Position())

    def publish_branch(self, port: Port, events: Sequence[Event], progress_ns: int) -> None:
        self._branches[port], self._ports = progress_ns, (port,)
        self.publish(events, min(self._branches.values()))

    def drop_branch(self, port: Port) -> None:
        del self._branches[port]
        self.detach(port)

    def _post(self, event: Event | None, progress_ns: int) -> None:
        exchange, counts, host = self._exchange, self._counts, self._exchange.tracker
        ports: tuple[Port, ...] = ()
        if event:
            if not (ports := self._takers(event) if self._leaves else self._ports):
                return
            host = exchange.host_of(event)
            counts[host] = counts.get(host, 0) + 1
        tells = self._awaited and host == exchange.tracker
        if tells:
            self._alive_ns = self._clock.now + self._idle_ns
            self._told_ns, self._quiet_until_ns = progress_ns, self._clock.now + self._interval_ns
        element = StreamElement(counts.get(host, 0) - 1, event, progress_ns if tells else NO_PROGRESS)
        self._post_to(host, Tally(exchange, ports, element, tuple(counts.items()) if tells else None))

    def _takers(self, event: Event) -> tuple[Port, ...]:
        assert event.reading
        node, takers, tested, ignored = self._node, [], None, False
        for port, _ in self.taps:
            node.processing_ns += self._filter_ns
            if (leaf := self._leaves[port.operator]) is not tested:
                tested, ignored = leaf, leaf.ignores(event.reading)
            if ignored:
                node.log.row(
                    "discards", self._clock.now, node.id, port.query, port.operator, event.id, _FILTERED
                )
            else:
                takers.append(port)
        return tuple(takers)


class OwnOutlet(Outlet):
    """From a producer's sensor to its own leaves. With one sender and no loss, it needs no tracker."""

    def __init__(self, messenger: Messenger, exchange: Exchange, deliver: Send) -> None:
        super().__init__(messenger, exchange, lambda to, message: None)
        self._send = deliver
        self._sequences = dict.fromkeys(exchange.ports, 0)

    def _post(self, event: Event | None, progress_ns: int) -> None:
        takers = self._takers(event) if event else ()
        if event and not takers:
            return
        self._told_ns, self._quiet_until_ns = progress_ns, self._clock.now + self._interval_ns
        progress_ns = progress_ns if self._awaited else NO_PROGRESS
        for tap in self.taps:
            if (takes := tap.port in takers) or self._awaited:
                element = StreamElement(
                    self._sequences[tap.port], event if takes else None, progress_ns, 0, takes
                )
                self._sequences[tap.port] += takes
                self._send(Delivery((tap,), element, self._awaited))


class Branch(OutputChannel):
    """One of several operators' way into an outlet, so that one watermark serves them all."""

    def __init__(self, messenger: Messenger, outlet: Outlet) -> None:
        super().__init__(messenger.node, messenger.deployment, lambda delivery: None, local=True)
        self._outlet = outlet

    def publish(self, events: Sequence[Event], progress_ns: int) -> None:
        self._outlet.publish_branch(self.taps[0].port, events, progress_ns)

    def detach(self, port: Port) -> None:
        super().detach(port)
        self._outlet.drop_branch(port)
