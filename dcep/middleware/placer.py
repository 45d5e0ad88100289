"""The placement mechanism: asks the policy, and carries its decisions out in subscription messages."""

from collections import Counter, defaultdict
from typing import NamedTuple, Protocol

from dcep.cep.operators import Operator, Tree
from dcep.middleware.context import Context
from dcep.middleware.messages import Assignment, Subscription, Terms, output_port
from dcep.middleware.trail import Trail
from dcep.middleware.transport import Transport
from dcep.placement.base import Decision, NoRoute, host


class Host(Protocol):
    def install(self, assignments: list[Assignment], terms: Terms) -> set[int]:
        """Gives the operators that are not needed, as an equal one runs here already."""

    def decline(self, operator: Operator, terms: Terms) -> None:
        """The operator will never be installed."""


class NodeView:
    """All that a policy gets to see."""

    def __init__(self, node: int, context: Context) -> None:
        self.node = node
        self._sources = context.sources
        self._route = context.medium.route

    def source(self, stream: str) -> int:
        return self._sources[stream]

    def route(self, destination: int) -> list[int]:
        route = self._route(self.node, destination)
        if route is None:
            raise NoRoute
        return route


class _Task(NamedTuple):
    """Subtrees for this node to decide on."""

    operators: list[Operator]
    terms: Terms
    parent_hosts: dict[int, int]  # by operator, as far as they are known


class Placer:
    def __init__(self, node: int, context: Context, transport: Transport, trail: Trail, host: Host) -> None:
        self._node = node
        self._context = context
        self._transport = transport
        self._trail = trail
        self._host = host
        self._bundles: defaultdict[tuple[int, int], list[Subscription]] = defaultdict(list)
        self._bundles_sent = 0
        self._relayed: set[tuple[int, int]] = set()  # by query and operator

    def subscribe(self, tree: Tree, terms: Terms) -> None:
        """The application on this node issues a query."""
        self._decide(_Task(list(tree), terms, {tree[-1].id: self._node}))

    def receive(self, subscription: Subscription) -> None:
        if subscription.final:
            assert subscription.parent_host is not None
            assignment = Assignment(subscription.operator, subscription.parent_host, subscription.children_at)
            self._host.install([assignment], subscription.terms)
            return
        bundle = self._bundles[subscription.bundle]
        bundle.append(subscription)
        if len(bundle) < subscription.bundle_size:
            return
        del self._bundles[subscription.bundle]
        operators = sorted((part.operator for part in bundle), key=lambda operator: operator.id)
        parent_hosts = {part.operator.id: part.parent_host for part in bundle if part.parent_host is not None}
        task = _Task(operators, subscription.terms, parent_hosts)
        if self._relayed.isdisjoint((subscription.query, operator.id) for operator in operators):
            self._decide(task)
        else:
            # It came back, so routes are in a loop: give them time, or it would circle at full speed.
            self._decide_later(task)

    def _decide_later(self, task: _Task) -> None:
        self._context.medium.after(self._transport.retry_delay_ns(), self._decide, task)

    def _decide(self, task: _Task) -> None:
        operators, terms, parent_hosts = task
        try:
            decisions = terms.policy.place(operators, NodeView(self._node, self._context))
        except NoRoute:
            self._decide_later(task)
            return
        for operator in operators:
            parent = None if operator.parent is None else decisions.get(operator.parent)
            if parent and parent.final:
                parent_hosts[operator.id] = parent.node
            elif parent and parent != decisions[operator.id]:
                raise ValueError(f"{terms.policy.kind} relayed an operator without its subtree")
        staying = [operator for operator in operators if decisions[operator.id] == host(self._node)]
        needless = self._host.install([Assignment(each, parent_hosts[each.id]) for each in staying], terms)
        for operator in operators:
            if operator.id in needless:
                self._host.decline(operator, terms)
        settled = needless.union(operator.id for operator in staying)
        self._send(task._replace(operators=[each for each in operators if each.id not in settled]), decisions)

    def _send(self, task: _Task, decisions: dict[int, Decision]) -> None:
        """A message per operator, as in the thesis; those for one relay form a bundle."""
        sizes = Counter(decisions[operator.id] for operator in task.operators)
        self._bundles_sent += 1
        bundle = (self._node, self._bundles_sent)
        for operator in task.operators:
            decision, parent_host = decisions[operator.id], task.parent_hosts.get(operator.id)
            if not decision.final:
                self._relayed.add((task.terms.query, operator.id))
            children_at = tuple(decisions[child].node for child in operator.children)
            subscription = Subscription(
                operator, task.terms, parent_host, children_at, decision.final, bundle, sizes[decision]
            )
            self._transport.send(decision.node, subscription)
            self._trail.went(output_port(operator, task.terms), decision.node)
