"""The middleware on all nodes of a network."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count

from dcep.cep.events import Reading
from dcep.cep.splitting import Tree
from dcep.middleware.context import Context
from dcep.middleware.medium import Medium
from dcep.middleware.messages import Envelope, feed_requests
from dcep.middleware.node import Node
from dcep.middleware.records import Log
from dcep.middleware.settings import MiddlewareSettings
from dcep.network.base import Network
from dcep.placement.base import Policy


class Overlay:
    """A node starts its middleware when it is first needed: most only ever relay."""

    def __init__(
        self,
        network: Network,
        log: Log,
        settings: MiddlewareSettings,
        sources: dict[str, int],
        buffer_ns: int,
        seed: int,
        first_event_id: int,
    ) -> None:
        self.medium = Medium(network, log, self._receive)
        self._context = Context(self.medium, log, settings, sources, buffer_ns, seed, count(first_event_id))
        self._nodes: dict[int, Node] = {}

    def _node(self, id: int) -> Node:
        if id not in self._nodes:
            self._nodes[id] = Node(id, self._context)
        return self._nodes[id]

    def _receive(self, message_id: int, envelope: Envelope) -> None:
        self._node(envelope.destination).receive(message_id, envelope)

    def subscribe(self, tree: Tree, policy: Policy, sink: int, time_ns: int) -> None:
        if policy.sources_push:
            for request in feed_requests(tree):
                self._node(self._context.sources[request.stream]).feed(request, sink)
        self.medium.after(time_ns, self._node(sink).placer.subscribe, tree, policy)

    def deploy(self, tree: Tree, hosts: Sequence[int], sink: int) -> None:
        """Installs operators as an administrator would: on given hosts, before the run, without messages."""
        assignments = defaultdict(list)
        for operator in tree:
            parent_host = sink if operator.parent is None else hosts[operator.parent]
            assignments[hosts[operator.id]].append((operator, parent_host))
        for node, own in assignments.items():
            self._node(node).install(own, request_readings=True)

    def read(self, stream: str, readings: Sequence[Reading], start_ns: int, end_ns: int) -> None:
        source = self._node(self._context.sources[stream]).sources[stream]
        self.medium.env.process(source.run(readings, start_ns, end_ns))

    def run(self, horizon_ns: int) -> int:
        """Gives the time at which the run ended."""
        end_ns = self.medium.run(horizon_ns)
        for id in sorted(self._nodes):
            self._nodes[id].close()
        return end_ns
