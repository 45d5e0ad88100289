"""Who produces a stream of many. Each producer joins the scenario's sink, which passes requests on."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from dcep.apps.continuous.host import Host
from dcep.apps.continuous.messages import AskAll, AskEach, ExchangeRequest, Join, Rest, TrackRequest
from dcep.apps.continuous.pulling import listed_bytes
from dcep.apps.runtime.messages import PIECE_BYTES, SINK, Assignment, Exchange, Port
from dcep.apps.runtime.messenger import Agent, Messenger
from dcep.cep.buffer import NO_PROGRESS
from dcep.cep.operators import streams
from dcep.cep.pulls import Chain, Pull, Request
from dcep.core.units import NEVER


class Directory(Agent):
    def __init__(self, messenger: Messenger, host: Host) -> None:
        super().__init__(messenger)
        self._host = host
        self._members: defaultdict[str, dict[int, int]] = defaultdict(dict)  # by stream: when each came
        self._asks: defaultdict[Port, list[AskAll]] = defaultdict(list)  # kept for those that join later
        self._gated: defaultdict[Port, list[int]] = defaultdict(list)  # the members that get those
        self._requests: defaultdict[str, list[ExchangeRequest]] = defaultdict(list)
        self._came_ns: dict[str, int] = {}  # by this node's streams: it has read nothing earlier
        messenger.on(Join, self._admit)
        messenger.on(ExchangeRequest, self._hear)
        messenger.on(AskAll, self._ask_all)
        messenger.on(TrackRequest, self._track)
        messenger.on(Rest, lambda rest, origin: None)

    def join(self, stream: str) -> None:
        """This node has come, and produces it."""
        self._came_ns[stream] = self._node.clock.now
        self._messenger.post(self._deployment.roles.sink, Join(stream, self._node.clock.now))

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
        self._members[join.stream][member] = join.came_ns
        for request in self._requests[join.stream]:
            self._pass_on(request, member)

    def _pass_on(self, request: ExchangeRequest, member: int) -> None:
        exchange, port, regime = request.opening.exchanges[0], request.ports[0], request.spec.regime
        if not self._host.is_live(exchange):
            return
        self._ask(member, request, self._serve)
        if regime and (pull := exchange.pull):
            self._gated[port].append(member)
            came_ns = self._members[request.opening.stream][member]
            asked = [ask.request for ask in self._asks[port]]
            for each in _summed_up(asked, pull, pull not in regime.pulled, came_ns):
                self._messenger.post(member, AskEach(port.query, port, each, listed_bytes(each, pull)))

    def _ask_all(self, ask: AskAll, origin: int) -> None:
        if ask.port not in self._host.subscriptions.withdrawn:
            self._asks[ask.port].append(ask)
            for member in self._gated[ask.port]:
                self._messenger.post(member, AskEach(*ask))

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


def _summed_up(asked: Sequence[Request], pull: Pull, was_open: bool, came_ns: int) -> list[Request]:
    """For a producer that came then: one request for a whole chain, and those that are ahead of a gap."""
    chain, open_ns = Chain(), NEVER if was_open else NO_PROGRESS
    if not (taken := [each for request in asked for each in chain.take(request)]):
        return list(asked)
    for each in taken:
        open_ns = each.open_ns if each.closes else max(open_ns, each.open_ns)
    triggers = {t.id: t for each in taken for t in each.triggers if pull.window(t)[1] >= came_ns}
    due_ns = max(each.due_ns for each in taken)
    whole = Request(due_ns, due_ns, NO_PROGRESS, chain.horizon_ns, (*triggers.values(),), (), open_ns, True)
    if listed_bytes(whole, pull) > PIECE_BYTES:
        reach_ns = max(pull.window(each)[1] for each in whole.triggers)
        whole = whole._replace(triggers=(), open_ns=max(open_ns, reach_ns))
    return [whole, *(each for each in asked if each.after_ns > chain.horizon_ns)]
