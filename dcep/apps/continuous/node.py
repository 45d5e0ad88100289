"""Continuous queries on one node: wires its parts, and dispatches the events that arrive."""

from collections.abc import Collection, Sequence
from functools import partial

from dcep.apps.continuous.coordinator import Coordinator
from dcep.apps.continuous.directory import Directory
from dcep.apps.continuous.host import Host
from dcep.apps.continuous.merging import Merger
from dcep.apps.continuous.messages import MoveRequest, Order, Refusal, Report, Status, feed_requests
from dcep.apps.continuous.migration import Migrator
from dcep.apps.continuous.monitor import Monitor
from dcep.apps.continuous.placer import Placer
from dcep.apps.continuous.reconfiguration import Follower
from dcep.apps.continuous.replanning import RateReport, RateReporter
from dcep.apps.continuous.results import Notify
from dcep.apps.continuous.sink import Query
from dcep.apps.runtime.channels import OutputChannel, Send
from dcep.apps.runtime.deployment import Deployment
from dcep.apps.runtime.messages import SINK, Assignment, Delivery, Port, QuerySpec, Replica
from dcep.apps.runtime.messenger import Messenger
from dcep.apps.runtime.protocols import Caller
from dcep.apps.runtime.regime import regime_of
from dcep.apps.runtime.sources import Source
from dcep.cep.buffer import StreamElement
from dcep.cep.events import DiscardCause
from dcep.cep.operators import Tree
from dcep.net.node import Node
from dcep.net.sockets import Socket
from dcep.net.stack import Application, Stack
from dcep.placement.triggers import Adaptive


class QueryNode(Application):
    def __init__(self, node: Node, socket: Socket, deployment: Deployment) -> None:
        self._node = node
        self._deployment = deployment
        self._messenger = messenger = Messenger(node, socket, deployment)
        self.receive = messenger.endpoint.receive  # type: ignore[assignment]
        self.host = Host(messenger, self._channel, self._deliver)
        self.directory = Directory(messenger, self.host)
        self._placer = Placer(messenger, self.host, self.directory)
        self._follower = Follower(messenger, self.host)
        self._caller = Caller(messenger, self.host.operators)
        self._queries: dict[int, Query] = {}  # whose sink it is
        self._operators, self._activator = self.host.operators, self.host.activator
        self._mergers: dict[Port, Merger] = {}
        self._migrator: Migrator | None = None
        if isinstance(adaptation := deployment.parts.adaptation, Adaptive):
            self._migrator = Migrator(messenger, adaptation, self.host)
            self._migrator.when_owned = Monitor(messenger, adaptation, self._migrator).watch
        messenger.on(Delivery, self._deliver)
        messenger.on(Status, self._hear)
        messenger.on(MoveRequest, self._hear)
        messenger.on(Refusal, self._hear)
        messenger.on(Report, self._hear)
        messenger.on(RateReport, self._hear)
        if deployment.thrift.replans and node.id in deployment.roles.sources.values():
            RateReporter(messenger, self._operators)

    def _hear(self, news: Status | Order | Report | RateReport, origin: int) -> None:
        self._queries[news.query].hear(news, origin)

    def prepare(self, tree: Tree, spec: QuerySpec, notify: Notify) -> Query:
        """A user on this node is going to issue a query."""
        coordinator = Coordinator(self._messenger, tree, spec, notify, self._caller, self._placer)
        self._queries[spec.query] = Query(self._messenger, coordinator, self._follower)
        return self._queries[spec.query]

    def _deliver(self, delivery: Delivery, origin: int | None = None) -> None:
        sent, replica = delivery.element, delivery.replica
        for port, first in delivery.taps:
            element, key = sent._replace(sequence=sent.sequence - first) if first else sent, port[:3]
            if self._migrator:
                if (admitted := self._migrator.admit(delivery, port, element)) is None:
                    continue
                element = admitted
            if replica is not None and port.operator != SINK:
                element = self._merged(port, replica, element)
            if hosted := self._operators.get(key):
                if self._activator.idle:
                    hosted.receive(port.side, element)
                else:
                    self._activator.deliver(hosted, port.side, element)
            elif port.operator == SINK:
                if cause := self._queries[port.query].results.receive(port.generation, replica, element):
                    self.host.pending.emptied(key, element, cause)
            elif key in self.host.gone:
                self.host.pending.emptied(key, element, DiscardCause.UNSUBSCRIBED)
            else:
                self.host.pending.put(key, port.side, element)

    def _merged(self, port: Port, replica: Replica, element: StreamElement) -> StreamElement:
        if port not in self._mergers:
            self._mergers[port] = Merger(self._deployment.parts.dispatcher.filter())
        merger = self._mergers[port]
        if element.event and not merger.passes(element):
            element = self.host.pending.emptied(port[:3], element, DiscardCause.REPLICATED)
        return merger.merged(replica, element)

    def _channel(self, destination: int) -> OutputChannel:
        local = destination == self._node.id
        send: Send = self._deliver if local else partial(self._messenger.send, destination)
        send = self._migrator.upstream.keeping(send) if self._migrator else send
        return OutputChannel(self._node, self._deployment, send, local)

    def generations(self) -> dict[int, int]:
        """The newest of each query that it has issued, and that has not left."""
        return {
            id: query.results.generation for id, query in self._queries.items() if not query.results.closed
        }

    @property
    def has_work(self) -> bool:
        busy = any(self._messenger.transport.unsettled())
        return bool(busy or self._operators or self.host.sources or self.generations())

    def crash(self) -> None:
        loses_events = not self._deployment.parts.data_store.survives_crash
        self._messenger.crash(loses_events)
        if loses_events:
            self.host.recovery.crash(self.host.pending.waiting_for())
        self._activator.crash(loses_events)
        for source in self.host.sources.values() if loses_events else ():
            source.forget()
        if self._migrator and loses_events:
            self._migrator.lose_events()

    def restart(self) -> None:
        self._messenger.transport.restart()
        self._activator.restart()
        self.host.recovery.begin()

    def abandon(self, peers: Collection[int]) -> None:
        self._messenger.transport.abandon(peers)

    def lose_memory(self) -> None:
        self._activator.lose_memory()

    def regain_memory(self) -> None:
        self._activator.regain_memory()

    def close(self, generations: dict[int, int]) -> None:
        """Logs what is left when the run ends, given the newest generations of all queries."""
        for (query, _, generation), hosted in sorted(self._operators.items()):
            if generations.get(query) == generation and not self._node.down:
                hosted.log_stalls()
        self._messenger.close()
        self.host.close()
        if self._migrator:
            self._migrator.close()


class ContinuousQueries:
    """The application on all nodes, as their users see it."""

    def __init__(self, stack: Stack, deployment: Deployment, notify: Notify) -> None:
        self._stack, self._deployment = stack, deployment
        self._sources = deployment.roles.sources
        self._notify = notify
        self._nodes = stack.install(partial(QueryNode, deployment=deployment))

    def _prepare(self, tree: Tree, spec: QuerySpec, sink: int) -> Query:
        self._stack.sockets.unfinished += 1
        return self._nodes[sink].prepare(tree, spec, self._notify)

    def subscribe(self, tree: Tree, spec: QuerySpec, sink: int, time_ns: int, until_ns: int | None) -> None:
        carries = self._stack.nodes[sink].routes.carries_ns > 0
        if regime := regime_of(tree, self._deployment, dict(spec.pins), spec.adapts, carries):
            spec = spec._replace(regime=regime, pushed=spec.pushed and not regime.pulls)
        for request in feed_requests(tree, spec) if spec.pushed else ():
            self._nodes[self._sources[request.stream]].host.feed(request, sink)
        query, node = self._prepare(tree, spec, sink), self._stack.nodes[sink]
        node.after(time_ns, query.subscribe)
        if until_ns is not None:
            node.after(until_ns, query.unsubscribe)
        else:
            query.results.when_complete.append(self._finish)

    def _finish(self) -> None:
        """What then still waits for a route, as to a dead host, would only add beacons to the run's cost."""
        self._stack.sockets.unfinished -= 1

    def deploy(self, tree: Tree, spec: QuerySpec, hosts: Sequence[int], sink: int) -> None:
        """Installs operators as an administrator would: on given hosts, before the run, without messages."""
        assignments: dict[int, list[Assignment]] = {}
        for each in tree:
            parent_host = sink if each.parent is None else hosts[each.parent]
            children_at = tuple((hosts[child],) for child in each.children)
            assignments.setdefault(hosts[each.id], []).append(Assignment(each, (parent_host,), children_at))
        self._prepare(tree, spec, sink)
        for node, own in assignments.items():
            self._nodes[node].host.install(own, spec, node == sink)

    def source(self, stream: str, producer: int | None = None) -> Source:
        return self._nodes[self._sources[stream] if producer is None else producer].host.sources[stream]

    def join(self, producer: int, stream: str, time_ns: int) -> None:
        self._stack.nodes[producer].after(time_ns, self._nodes[producer].directory.join, stream)

    def abandon(self, gone: Collection[int]) -> None:
        """Nothing more can pass between those nodes and any other."""
        for id, node in self._nodes.items():
            node.abandon(self._nodes.keys() if id in gone else gone)

    def close(self) -> None:
        generations = {
            id: newest for node in self._nodes.values() for id, newest in node.generations().items()
        }
        for id in sorted(self._nodes):
            self._nodes[id].close(generations)
