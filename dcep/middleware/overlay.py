"""The middleware on all nodes of a network."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import count

from dcep.cep.events import Reading
from dcep.cep.operators import Tree
from dcep.middleware.context import Context
from dcep.middleware.medium import Medium
from dcep.middleware.messages import Assignment, Envelope, Terms, feed_requests
from dcep.middleware.node import Node
from dcep.middleware.records import Log
from dcep.middleware.settings import MiddlewareSettings, ProcessingSettings
from dcep.network.base import Network


class Overlay:
    """A node starts its middleware when it is first needed: most only ever relay."""

    def __init__(
        self,
        network: Network,
        log: Log,
        settings: MiddlewareSettings,
        *,
        sources: dict[str, int],
        readings: int,
        seed: int,
        buffer_ns: int = 0,
        payload_bytes: dict[str, int] | None = None,
        processing: ProcessingSettings | None = None,
        speed: Callable[[int], float] = lambda node: 1.0,
    ) -> None:
        self.medium = Medium(network, log, self._receive)
        self._context = Context(
            self.medium,
            log,
            settings,
            processing or ProcessingSettings(),
            speed,
            sources,
            payload_bytes or {},
            buffer_ns,
            seed,
            readings,
            event_ids=count(readings),
        )
        self._nodes: dict[int, Node] = {}

    def _node(self, id: int) -> Node:
        if id not in self._nodes:
            self._nodes[id] = Node(id, self._context)
        return self._nodes[id]

    def _receive(self, message_id: int, envelope: Envelope) -> None:
        self._node(envelope.destination).receive(message_id, envelope)

    def subscribe(
        self, tree: Tree, terms: Terms, sink: int, time_ns: int, until_ns: int | None = None
    ) -> None:
        for request in feed_requests(tree, terms) if terms.pushed else ():
            self._node(self._context.sources[request.stream]).feed(request, sink)
        self.medium.after(time_ns, self._node(sink).subscribe, tree, terms)
        if until_ns is not None:
            self.medium.after(until_ns, self._node(sink).unsubscribe, terms.query)

    def deploy(self, tree: Tree, terms: Terms, hosts: Sequence[int], sink: int) -> None:
        """Installs operators as an administrator would: on given hosts, before the run, without messages."""
        assignments = defaultdict(list)
        for operator in tree:
            parent_host = sink if operator.parent is None else hosts[operator.parent]
            children_at = tuple(hosts[child] for child in operator.children)
            assignments[hosts[operator.id]].append(Assignment(operator, parent_host, children_at))
        self._node(sink).listen(terms)
        for node, own in assignments.items():
            self._node(node).install(own, terms)

    def read(self, stream: str, readings: Sequence[Reading], start_ns: int, end_ns: int) -> None:
        source = self._node(self._context.sources[stream]).sources[stream]
        self.medium.env.process(source.run(readings, start_ns, end_ns))

    def run(self, horizon_ns: int) -> int:
        """Gives the time at which the run ended."""
        end_ns = self.medium.run(horizon_ns)
        for id in sorted(self._nodes):
            self._nodes[id].close()
        return end_ns
