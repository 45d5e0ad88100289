"""The middleware on all nodes of a network."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import count

from dcep.cep.events import Reading
from dcep.cep.operators import Tree
from dcep.middleware.components.parts import Parts
from dcep.middleware.context import Context, Truth
from dcep.middleware.devices import Devices
from dcep.middleware.hosting.source import Source
from dcep.middleware.messages import Assignment, Terms, feed_requests
from dcep.middleware.node import Node
from dcep.middleware.records import Log
from dcep.middleware.settings import MiddlewareSettings
from dcep.network.base import Network
from dcep.traces.mobility.base import Roles


class Overlay(Devices):
    """A node starts its middleware when it is first needed: most only ever relay."""

    def __init__(
        self,
        network: Network,
        log: Log,
        settings: MiddlewareSettings,
        *,
        roles: Roles,
        readings: int,
        seed: int,
        buffer_ns: int = 0,
        payload_bytes: dict[str, int] | None = None,
        parts: Parts,
        keeps_readings: bool = False,
        readings_hz: Callable[[str], float] = lambda stream: 1.0,
        truth: Truth | None = None,
    ) -> None:
        super().__init__(network, log, parts.resources, roles.labels, self._node)
        self._context = Context(
            self.medium,
            self.power,
            log,
            settings,
            parts,
            roles,
            payload_bytes or {},
            buffer_ns,
            parts.cep.needs_markers(buffer_ns),
            keeps_readings,
            seed,
            readings,
            event_ids=count(readings),
            readings_hz=readings_hz,
            truth=truth,
        )
        self._nodes: dict[int, Node] = {}
        self._open_queries = 0

    def _node(self, id: int) -> Node:
        if id not in self._nodes:
            self._nodes[id] = Node(id, self._context)
        return self._nodes[id]

    def subscribe(
        self, tree: Tree, terms: Terms, sink: int, time_ns: int, until_ns: int | None = None
    ) -> None:
        for request in feed_requests(tree, terms) if terms.pushed else ():
            self._node(self._context.roles.sources[request.stream]).host.feed(request, sink)
        queries = self._node(sink).sink
        queries.prepare(tree, terms)
        self._open_queries += 1
        self.medium.after(time_ns, self.power.when_up, sink, queries.subscribe, tree, terms)
        if until_ns is not None:
            self.medium.after(until_ns, self.power.when_up, sink, queries.unsubscribe, terms.query)
        else:
            queries.applications[terms.query].when_complete.append(self._close_query)

    def _close_query(self) -> None:
        """What then still waits for a route, as to a dead host, would only add beacons to the run's cost."""
        self._open_queries -= 1
        self.medium.lasts_for_routes = self._open_queries > 0

    def deploy(self, tree: Tree, terms: Terms, hosts: Sequence[int], sink: int) -> None:
        """Installs operators as an administrator would: on given hosts, before the run, without messages."""
        assignments = defaultdict(list)
        for operator in tree:
            parent_host = sink if operator.parent is None else hosts[operator.parent]
            children_at = tuple((hosts[child],) for child in operator.children)
            assignments[hosts[operator.id]].append(Assignment(operator, (parent_host,), children_at))
        self._node(sink).sink.prepare(tree, terms)
        for node, own in assignments.items():
            self._node(node).host.install(own, terms, node == sink)

    def source(self, stream: str) -> Source:
        return self._node(self._context.roles.sources[stream]).host.sources[stream]

    def read(self, stream: str, readings: Sequence[Reading], start_ns: int, end_ns: int) -> None:
        self.medium.env.process(self.source(stream).run(readings, start_ns, end_ns))

    def run(self, horizon_ns: int) -> int:
        end_ns = super().run(horizon_ns)
        applications = (each for node in self._nodes.values() for each in node.sink.applications.items())
        newest = {(query, application.generation) for query, application in applications}
        for id in sorted(self._nodes):
            for (query, _, generation), hosted in sorted(self._nodes[id].host.operators.items()):
                if (query, generation) in newest and id not in self.power.down:
                    hosted.log_stalls()
            self._nodes[id].close()
        return end_ns
