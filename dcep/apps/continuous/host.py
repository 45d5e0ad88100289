"""A node's operators and sources: installs them, wires their outputs, and removes them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial

from dcep.apps.continuous.activation import Activator
from dcep.apps.continuous.asking import AskingOperator
from dcep.apps.continuous.copies import AskingCopy, CopiedOperator, Fan
from dcep.apps.continuous.exchange import Exchanges
from dcep.apps.continuous.messages import (
    Ask,
    AskEach,
    CopyRequest,
    FeedRequest,
    Unsubscription,
    feed_requests,
)
from dcep.apps.continuous.pending import PendingStore
from dcep.apps.continuous.recovery import Recovery
from dcep.apps.runtime.channels import OutputChannel, Outputs, Position, Send
from dcep.apps.runtime.messages import Assignment, Exchange, Hosts, Key, Port, QuerySpec, Replica
from dcep.apps.runtime.messenger import Agent, Messenger
from dcep.apps.runtime.operators import HostedOperator, State
from dcep.apps.runtime.sources import Source
from dcep.cep.events import DiscardCause
from dcep.cep.operators import Operator

_Likeness = tuple[str, int | None, bool, tuple[int, ...]]


class Host(Agent):
    def __init__(self, messenger: Messenger, channel: Callable[[int], OutputChannel], deliver: Send) -> None:
        super().__init__(messenger)
        self.exchanges = Exchanges(messenger, deliver, self.is_live)
        self.subscriptions = Subscriptions(messenger)
        self._channel = channel
        self._shareable: dict[_Likeness, HostedOperator] = {}
        self._generations: dict[int, int] = {}  # by query: the oldest that sources still feed
        self.operators: dict[Key, HostedOperator] = {}
        self.gone: set[Key] = set()
        self.when_installed: Callable[[HostedOperator], None] = lambda hosted: None
        self.when_lent: Callable[[HostedOperator, Assignment, QuerySpec], None] = lambda *loan: None
        self.pending = PendingStore(messenger)
        self.activator = Activator(messenger, self.operators, self.pending)
        self.recovery = Recovery(messenger, self.operators)
        own = self._deployment.roles.streams_of(self._node.id)
        self.sources = {stream: Source(self._node, Outputs(channel), self._deployment) for stream in own}
        self._feeders: dict[Port, HostedOperator] = {}
        self._fans: defaultdict[Port, Fan] = defaultdict(partial(Fan, messenger, channel))
        messenger.on(FeedRequest, self.feed)
        messenger.on(CopyRequest, lambda request, origin: self._fans[request.port].hear(request, origin))
        messenger.on(Ask, self._hear)
        messenger.on(AskEach, self._hear)

    def install(self, assignments: list[Assignment], spec: QuerySpec, at_sink: bool = False) -> set[int]:
        """Gives the operators that are not needed, as an equal one runs here already.

        Leaves share a stream's journey only on the sink, as only there would they under every policy.
        """
        needless: set[int] = set()
        for assignment in reversed(assignments):  # parents first, ready for their children
            operator = assignment.operator
            if operator.id in needless:
                continue
            # A replica is its own query's alone, as is a part of the groups.
            whole = len(assignment.hosts) < 2 and not (assignment.spread or assignment.outlets)
            shares = spec.shares and (whole or assignment.copy)
            if hosted := self._equal_to(assignment, spec) if shares else None:
                needless.update(operator.subtree)
                self._share(hosted, assignment, spec)
            else:
                hosted = self._host(assignment, spec)
                if shares and (not spec.regime or spec.regime.is_whole(operator)):
                    self._shareable[_likeness(assignment, spec)] = hosted
                self.recovery.installed(hosted)
            port = spec.output(operator)
            replica = None if assignment.alone else Replica(assignment.replica, len(assignment.hosts))
            for parent_host in assignment.parent_hosts:
                hosted.outputs.attach(parent_host, [port], spec, replica)
            for exchange in assignment.outlets:
                hosted.outputs.attach(exchange.hosts[0], [port], spec, outlet=self.exchanges.outlet(exchange))
            if assignment.fans:
                hosted.outputs.attach(self._node.id, [port], spec, outlet=self._fans[port])
            for side, element in self.pending.take_all(spec.key(operator.id)):
                self.activator.deliver(hosted, side, element)
            self._feeds(hosted, port, self._fans[port] if assignment.fans and spec.shares else None)
            if spec.adapts and hosted.key in self.operators:
                own = hosted.key == spec.key(operator.id)
                self.when_installed(hosted) if own else self.when_lent(hosted, assignment, spec)
        leaves = (
            each.operator for each in assignments if each.operator.id not in needless and not each.gathers
        )
        for request in [] if spec.pushed else feed_requests(leaves, spec):
            if request.stream in self.sources:
                self.feed(request, self._node.id)
                continue
            for ports in [request.ports] if at_sink else zip(request.ports):
                self._messenger.send(
                    self._deployment.roles.sources[request.stream], request._replace(ports=ports)
                )
        return needless

    def take_in(
        self, assignment: Assignment, spec: QuerySpec, state: State, position: Position
    ) -> HostedOperator:
        """An operator that has moved here. It is paused, and may have been unsubscribed already."""
        hosted, port = self._host(assignment, spec), spec.output(assignment.operator)
        hosted.adopt(state)
        hosted.outputs.attach(assignment.parent_hosts[0], [port], spec, position=position)
        self._feeds(hosted, port)
        return hosted

    def _feeds(self, hosted: HostedOperator, port: Port, lingering: Fan | None = None) -> None:
        self._feeders[port], undo = hosted, partial(self._detach, hosted, port)
        self.subscriptions.ends(port, partial(lingering.when_unused, undo) if lingering else undo)
        self.subscriptions.release(port)

    def ask_fans(self, assignment: Assignment, spec: QuerySpec, since_ns: int | None) -> None:
        """If that is a copy: for the events of its other inputs since then, or for no more."""
        for side, node in assignment.copy.inputs_at if assignment.copy else ():
            port = spec.port(assignment.operator.id, side)
            self._messenger.post(node, CopyRequest(spec.query, port, spec, since_ns))

    def _hear(self, ask: Ask, origin: int) -> None:
        hosted = self._feeders.get(ask.port)
        if not isinstance(hosted, AskingOperator) or self.operators.get(hosted.key) is not hosted:
            self.subscriptions.pass_on(ask)
            return
        hosted.hear(ask.request)
        if source := self.sources.get(hosted.operator.stream or ""):
            source.tell()

    def let_go(self, hosted: HostedOperator) -> None:
        """An operator that lives on elsewhere."""
        hosted.pause()
        hosted.outputs.detach(hosted.spec.output(hosted.operator))
        del self.operators[hosted.key]
        self._node.log.row("removals", *hosted.whereabouts())

    def _host(self, assignment: Assignment, spec: QuerySpec) -> HostedOperator:
        parts = assignment, spec, self._node, Outputs(self._channel), self._chance_at, self._deployment
        if spec.regime:
            hosted: HostedOperator = (AskingCopy if assignment.copy else AskingOperator)(
                *parts, post=self._messenger.post
            )
        else:
            hosted = (CopiedOperator if assignment.copy else HostedOperator)(*parts)
        self.operators[hosted.key] = hosted
        self._node.log.row("hosts", *hosted.whereabouts())
        return hosted

    def _chance_at(self, port: Port) -> float:
        """What becomes of an event on another node is not known here."""
        hosted = self.operators.get(port[:3])
        return hosted.chance(port.side) if hosted else 1.0

    def _equal_to(self, assignment: Assignment, spec: QuerySpec) -> HostedOperator | None:
        hosted = self._shareable.get(_likeness(assignment, spec))
        if not hosted or hosted.spec.from_ns > spec.from_ns:
            return None
        # What it has sent already, a query that comes late can still have from the sources.
        return None if self._deployment.history_ns and hosted.outputs.latest_ns >= spec.from_ns else hosted

    def _share(self, hosted: HostedOperator, assignment: Assignment, spec: QuerySpec) -> None:
        now, operator = self._node.clock.now, assignment.operator
        for own, serving in zip(operator.subtree, hosted.operator.subtree, strict=True):
            if not assignment.copy or operator.id - own in assignment.copy.local:
                self._node.log.row("shares", now, spec.query, own, self._node.id, hosted.spec.query, serving)
        self._give_up(spec.key(operator.id))
        # They are on their way, for nothing.
        self._withdraw_inputs(operator, spec, assignment.children_at or ())

    def _withdraw_inputs(self, operator: Operator, spec: QuerySpec, inputs_at: Sequence[Hosts]) -> None:
        for side, nodes in enumerate(inputs_at):
            for node in nodes:
                self.subscriptions.withdraw(spec.port(operator.id, side), node)

    def stop_lending(self, hosted: HostedOperator) -> None:
        if self._shareable.get(likeness := _likeness(hosted.assignment, hosted.spec)) is hosted:
            del self._shareable[likeness]

    def decline(self, operator: Operator, spec: QuerySpec) -> None:
        """The operator will never be installed."""
        if operator.stream and spec.pushed:
            self._give_up(spec.key(operator.id))
            self.subscriptions.withdraw(
                spec.port(operator.id), self._deployment.roles.sources[operator.stream]
            )

    def feed(self, request: FeedRequest, consumer: int) -> None:
        """Starts sending a local source's readings to leaves on `consumer`."""
        self._messenger.adopt(request.query, request.spec.mode)
        if self.is_retired(request.spec):
            return
        self._feed(request.stream, consumer, request.ports, request.spec)

    def feed_exchange(self, stream: str, exchange: Exchange) -> None:
        self._feed(stream, exchange.hosts[0], exchange.ports, exchange.spec, self.exchanges.outlet(exchange))

    def _feed(
        self,
        stream: str,
        to: int,
        ports: Sequence[Port],
        spec: QuerySpec,
        outlet: OutputChannel | None = None,
    ) -> None:
        source = self.sources[stream]
        source.feed(to, ports, spec, outlet)
        for port in ports:
            self._node.log.row("feeds", self._node.clock.now, port.query, port.operator, self._node.id)
            self.subscriptions.ends(port, partial(source.outputs.detach, port))

    def retire(self, query: int, generation: int) -> None:
        """The query's earlier generations get no more readings. Their operators finish what is under way."""
        self._generations[query] = generation
        for source in self.sources.values():
            for port in source.outputs.ports():
                if port.query == query and self.is_retired(source.outputs.spec(port)):
                    source.outputs.detach(port)

    def is_retired(self, spec: QuerySpec) -> bool:
        """One that shares is fed until it is withdrawn, as other queries may depend on it."""
        return spec.generation < self._generations.get(spec.query, 0) and not spec.shares

    def is_live(self, exchange: Exchange) -> bool:
        """As far as this node knows."""
        withdrawn = self.subscriptions.withdrawn
        return not self.is_retired(exchange.spec) and not withdrawn.issuperset(exchange.ports)

    def _detach(self, hosted: HostedOperator, port: Port) -> None:
        """An operator that feeds nobody is removed, and unsubscribes from its own inputs."""
        hosted.outputs.detach(port)
        if hosted.outputs.ports() or self.operators.get(hosted.key) is not hosted:
            return
        operator, spec = hosted.operator, hosted.spec
        hosted.close(DiscardCause.UNSUBSCRIBED)
        del self.operators[hosted.key]
        self.stop_lending(hosted)
        self._give_up(hosted.key)
        self._node.log.row("removals", *hosted.whereabouts())
        inputs_at = hosted.assignment.children_at or ((self._node.id,),) * len(operator.inputs)
        if operator.stream and not hosted.assignment.gathers and operator.stream not in self.sources:
            inputs_at = ((self._deployment.roles.sources[operator.stream],),)
        if copy := hosted.assignment.copy:
            inputs_at = tuple(nodes * (side == copy.side) for side, nodes in enumerate(inputs_at))
            self.ask_fans(hosted.assignment, spec, None)
        self._withdraw_inputs(operator, spec, inputs_at)

    def _give_up(self, key: Key) -> None:
        self.gone.add(key)
        self.pending.discard_all(key, DiscardCause.UNSUBSCRIBED)

    def close(self) -> None:
        """Accounts for the events that are still here when the run ends."""
        for source in self.sources.values():
            source.close()
        self.exchanges.close()
        for key in sorted(self.operators):
            self.operators[key].close()
        for key in self.pending.waiting_for():
            self.pending.discard_all(
                key, DiscardCause.STILL_STORED if key in self.operators else DiscardCause.STILL_UNCLAIMED
            )


def _likeness(assignment: Assignment, spec: QuerySpec) -> _Likeness:
    """An operator with state matches otherwise if it has seen earlier readings, or another part of them."""
    operator, part = assignment.operator, assignment.copy.local if assignment.copy else ()
    quiet = bool(spec.regime and operator.id in spec.regime.quiet)
    return operator.signature, None if operator.stateless else spec.from_ns, quiet, part


class Subscriptions(Agent):
    """What one node did to have each port fed. An unsubscription that overtakes its subscription waits."""

    def __init__(self, messenger: Messenger) -> None:
        super().__init__(messenger)
        self.informed: defaultdict[int, set[int]] = defaultdict(set)  # by query: whom it sent operators
        self._undo: defaultdict[Port, list[Callable[[], None]]] = defaultdict(list)
        self.withdrawn: set[Port] = set()
        self._went_to: dict[Port, int] = {}
        self._early: defaultdict[Port, list[Ask]] = defaultdict(list)  # before what they are for
        messenger.on(Unsubscription, lambda message, origin: self.withdraw(message.port, self._node.id))

    def ends(self, port: Port, undo: Callable[[], None]) -> None:
        """The port is fed from here, until `undo`."""
        if port in self.withdrawn:
            undo()
        else:
            self._undo[port].append(undo)

    def went(self, port: Port, node: int) -> None:
        """What is to feed the port was sent on to `node`."""
        self.ends(port, lambda: self.withdraw(port, node))
        self.informed[port.query].add(node)
        self._went_to[port] = node
        self.release(port)

    def pass_on(self, ask: Ask) -> None:
        """What feeds its port is not here."""
        if ask.port in self.withdrawn:
            return
        if ask.port in self._went_to and not isinstance(ask, AskEach):
            self._messenger.send(self._went_to[ask.port], ask)
        else:
            self._early[ask.port].append(ask)

    def release(self, port: Port) -> None:
        for ask in self._early.pop(port, ()):
            self._messenger.post(self._node.id, ask)

    def withdraw(self, port: Port, at: int) -> None:
        if at != self._node.id:
            self._messenger.send(at, Unsubscription(port.query, port))
            return
        self.withdrawn.add(port)
        for undo in self._undo.pop(port, ()):
            undo()
