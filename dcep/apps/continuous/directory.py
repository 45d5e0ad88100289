"""Who produces a stream of many. Each producer joins the scenario's sink, which passes subscriptions on."""

from collections import defaultdict
from collections.abc import Callable

from dcep.apps.continuous.host import Host
from dcep.apps.continuous.messages import ExchangeRequest, Join, Rest, TrackRequest
from dcep.apps.runtime.messages import SINK, Assignment, Exchange
from dcep.apps.runtime.messenger import Agent, Messenger
from dcep.cep.operators import streams


class Directory(Agent):
    def __init__(self, messenger: Messenger, host: Host) -> None:
        super().__init__(messenger)
        self._host = host
        self._members: defaultdict[str, list[int]] = defaultdict(list)  # by stream
        self._requests: defaultdict[str, list[ExchangeRequest]] = defaultdict(list)
        self._came_ns: dict[str, int] = {}  # by this node's streams: it has read nothing earlier
        messenger.on(Join, self._admit)
        messenger.on(ExchangeRequest, self._hear)
        messenger.on(TrackRequest, self._track)
        messenger.on(Rest, lambda rest, origin: None)

    def join(self, stream: str) -> None:
        """This node has come, and produces it."""
        self._came_ns[stream] = self._node.clock.now
        self._messenger.post(self._deployment.roles.sink, Join(stream))

    def open(self, request: ExchangeRequest) -> None:
        """On the node that has placed its consumers."""
        deployment, stream = self._deployment, request.opening.stream
        awaited = deployment.awaits_progress(request.ports[0].operator != SINK)
        for exchange in request.opening.exchanges:
            # Its progress must go on even if no producer ever turns up.
            if stream in deployment.roles.producers and awaited:
                self._messenger.post(exchange.tracker, TrackRequest(request.query, exchange))
        self._ask(deployment.roles.contact(stream), request, self._hear)

    def _track(self, request: TrackRequest, origin: int) -> None:
        self._host.exchanges.tracker(request.exchange)

    def _ask(self, node: int, request: ExchangeRequest, here: Callable[[ExchangeRequest, int], None]) -> None:
        if node == self._node.id:
            here(request, node)
            return
        self._messenger.send(node, request)
        for rest in request.rest(self._deployment):
            self._messenger.send(node, rest)
        for port in request.ports:
            self._host.subscriptions.went(port, node)

    def _hear(self, request: ExchangeRequest, origin: int) -> None:
        stream = request.opening.stream
        self._messenger.adopt(request.query, request.spec.mode)
        if self._node.id != self._deployment.roles.sink or stream in self._deployment.roles.sources:
            self._serve(request, origin)
            return
        self._requests[stream].append(request)
        for member in self._members[stream]:
            self._pass_on(request, member)

    def _admit(self, join: Join, member: int) -> None:
        self._members[join.stream].append(member)
        for request in self._requests[join.stream]:
            self._pass_on(request, member)

    def _pass_on(self, request: ExchangeRequest, member: int) -> None:
        if self._host.is_live(request.opening.exchanges[0]):
            self._ask(member, request, self._serve)

    def _serve(self, request: ExchangeRequest, origin: int) -> None:
        (stream, exchanges, operators, copies), here = request.opening, (self._node.id,)
        if self._host.is_retired(request.spec):
            return
        if not operators:
            for exchange in exchanges:
                self._host.feed_exchange(stream, exchange)
            return
        spec, assignments = request.spec, []
        for operator in operators:
            top = spec.output(operator) in request.ports
            ends = Assignment(operator, (), outlets=exchanges) if top else Assignment(operator, here)
            assignments.append(
                ends._replace(gathers=bool(operator.stream), spread=True, copy=dict(copies).get(operator.id))
            )
        needless = self._host.install(assignments, spec)
        for each in (each for each in assignments if each.operator.id not in needless):
            self._host.ask_fans(each, spec, self._came_ns[stream] - each.operator.rules.window_ns)
        operators = tuple(each for each in operators if each.id not in needless)
        for stream in streams(operators):  # filtered on the way, as for any other host
            leaves = tuple(operator for operator in operators if operator.stream == stream)
            ports = tuple(spec.port(leaf.id) for leaf in leaves)
            self._host.feed_exchange(stream, Exchange(spec, ports, here, self._node.id, 1, leaves=leaves))
