"""The placement mechanism: asks the policy, and carries its decisions out in subscription messages."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from dcep.cep.operators import Operator, Tree
from dcep.middleware.context import Context
from dcep.middleware.endpoint import Endpoint
from dcep.middleware.hosting.host import Host
from dcep.middleware.hosting.trail import Trail
from dcep.middleware.messages import Assignment, Hosts, Subscription, Terms, output_port
from dcep.middleware.placing.view import Draws, NodeView
from dcep.middleware.records import Planning, Unplaced
from dcep.placement._guard import checked_decisions, guarded
from dcep.placement.base import Decision, NoRoute, Unplaceable, host, replicate
from dcep.units import NEVER, nanoseconds

NO_ROUTE = "a route that it needs did not appear in time"


class _Task(NamedTuple):
    """Subtrees for this node to decide on."""

    operators: list[Operator]
    terms: Terms
    parent_hosts: dict[int, Hosts]  # by operator, as far as they are known
    since_ns: int
    at_sink: bool = False


class Placer:
    def __init__(
        self, node: int, context: Context, endpoint: Endpoint, trail: Trail, host: Host, draws: Draws
    ) -> None:
        self.informed: defaultdict[int, set[int]] = defaultdict(set)  # by query: whom it sent subscriptions
        # By query and generation, then by operator: the hosts that it chose for its own queries.
        self.sent_to: defaultdict[tuple[int, int], dict[int, Hosts]] = defaultdict(dict)
        self.refused: set[int] = set()  # queries that it gave up, and has not placed since
        self._node = node
        self._draws = draws
        self._context = context
        self._endpoint = endpoint
        self._trail = trail
        self._host = host
        self._bundles: defaultdict[tuple[int, int], list[Subscription]] = defaultdict(list)
        self._bundles_sent = 0
        self._relayed: set[tuple[int, int, int]] = set()

    def subscribe(self, tree: Tree, terms: Terms) -> None:
        """The application on this node issues a query."""
        self._decide(self._whole(tree, terms))

    def deploy(self, tree: Tree, terms: Terms, decisions: dict[int, Decision]) -> None:
        """The same, with a plan for it."""
        self._carry_out(self._whole(tree, terms), decisions)

    def _whole(self, tree: Tree, terms: Terms) -> _Task:
        return _Task(list(tree), terms, {tree[-1].id: (self._node,)}, self._context.medium.now, at_sink=True)

    def receive(self, subscription: Subscription) -> None:
        terms = subscription.terms
        if subscription.final:
            self._host.install([subscription.assignment], terms)
            return
        bundle = self._bundles[subscription.bundle]
        bundle.append(subscription)
        if len(bundle) < subscription.bundle_size:
            return
        del self._bundles[subscription.bundle]
        operators = sorted((part.operator for part in bundle), key=lambda operator: operator.id)
        parent_hosts = {part.operator.id: part.assignment.parent_hosts for part in bundle}
        task = _Task(operators, terms, parent_hosts, self._context.medium.now)
        if self._relayed.isdisjoint(terms.key(operator.id) for operator in operators):
            self._decide(task)
        else:
            # It came back, so routes are in a loop: give them time, or it would circle at full speed.
            later = self._context.power.when_up, self._node, self._decide, task
            self._context.medium.after(self._endpoint.retry_delay_ns(), *later)

    def _decide(self, task: _Task) -> None:
        operators, terms, _, since_ns, _ = task
        if self._host.is_retired(terms):
            return
        view = NodeView(self._node, terms.query, self._context, self._draws)
        try:
            with guarded(terms.policy):
                answer = terms.policy.place(list(operators), view)
        except (NoRoute, Unplaceable) as refusal:
            if self.retries(refusal, since_ns, partial(self._decide, task)):
                return
            if isinstance(refusal, NoRoute) and refusal.otherwise:
                answer = refusal.otherwise
            elif self.stays(refusal):
                self.log_stay(terms, since_ns)
                answer = {operator.id: host(self._node) for operator in operators}
            else:
                self.give_up(refusal, operators, terms)
                return
        self._carry_out(task, checked_decisions(terms.policy, answer, operators, view.nodes, self._node))

    def retries(self, refusal: NoRoute | Unplaceable, since_ns: int, retry: Callable[[], None]) -> bool:
        """Whether there is time left to wait for a route. If so, it retries when one may have appeared."""
        patience_s = self._context.settings.placement_patience_s
        until_ns = NEVER if patience_s is None else since_ns + nanoseconds(patience_s)
        waits = isinstance(refusal, NoRoute) and self._context.medium.now < until_ns
        if waits:
            self._endpoint.when_routes_change(
                partial(self._context.power.when_up, self._node, retry), until_ns
            )
        return waits

    def stays(self, refusal: NoRoute | Unplaceable) -> bool:
        return isinstance(refusal, NoRoute) and self._context.settings.without_route == "stay"

    def log_stay(self, terms: Terms, since_ns: int) -> None:
        reason = f"{NO_ROUTE}, so operators stay on node {self._context.roles.labels[self._node]}"
        span = since_ns, self._context.medium.now
        self._context.log.record(Planning(*span, terms.query, "subscription", "stayed", reason=reason))

    def give_up(self, refusal: NoRoute | Unplaceable, operators: Sequence[Operator], terms: Terms) -> None:
        now, reason = self._context.medium.now, NO_ROUTE if isinstance(refusal, NoRoute) else str(refusal)
        self.refused.add(terms.query)
        for operator in operators:
            self._context.log.record(Unplaced(now, terms.query, operator.id, self._node, reason))

    def _within_reach(self, decision: Decision) -> Decision:
        nodes = [node for node in decision.nodes if self._endpoint.route(node) is not None]
        return replicate(nodes or [self._node]) if decision.final else decision

    def _carry_out(self, task: _Task, decisions: dict[int, Decision]) -> None:
        operators, terms, parent_hosts, _, at_sink = task
        self.refused.discard(terms.query)
        for operator in reversed(operators):
            if terms.shuns and operator.id not in dict(terms.pins):
                decisions[operator.id] = self._within_reach(decisions[operator.id])
            parent = None if operator.parent is None else decisions.get(operator.parent)
            if parent and self._context.parts.splitting.stays_with_parent(operator):
                decisions[operator.id] = parent
            if parent and parent.final:
                parent_hosts[operator.id] = parent.nodes
        if at_sink or terms.coordinator == self._node:
            self.sent_to[terms.query, terms.generation] |= {
                id: to.nodes for id, to in decisions.items() if to.final
            }
        staying = [operator for operator in operators if decisions[operator.id] == host(self._node)]
        needless = self._host.install(
            [Assignment(each, parent_hosts[each.id]) for each in staying], terms, at_sink
        )
        for operator in operators:
            if operator.id in needless:
                self._host.decline(operator, terms)
        settled = needless.union(operator.id for operator in staying)
        self._send([each for each in operators if each.id not in settled], task, decisions)

    def _send(self, operators: Sequence[Operator], task: _Task, decisions: dict[int, Decision]) -> None:
        """A message per operator and replica, as in the thesis; those for one relay form a bundle."""
        terms, sizes = task.terms, Counter(decisions[operator.id] for operator in operators)
        self._bundles_sent += 1
        bundle = (self._node, self._bundles_sent)
        joined = {each.id for each in task.operators if self._context.parts.splitting.stays_with_parent(each)}
        for operator in operators:
            decision = decisions[operator.id]
            if not decision.final:
                self._relayed.add(terms.key(operator.id))
            private = operator.id in joined and operator.parent in decisions and decision.final
            for replica, node in enumerate(decision.nodes):
                assignment = Assignment(
                    operator,
                    (node,) if private else task.parent_hosts.get(operator.id, ()),
                    tuple((node,) if id in joined else decisions[id].nodes for id in operator.children),
                    replica,
                    alone=private or not decision.replicas,
                    hosts=decision.nodes,
                )
                if node == self._node:
                    self._host.install([assignment], terms)
                    continue
                self._endpoint.send(
                    node, Subscription(assignment, terms, decision.final, bundle, sizes[decision])
                )
                self._trail.went(output_port(operator, terms), node)
                self.informed[terms.query].add(node)
