"""The placement mechanism: asks the policy, and carries its decisions out in subscription messages."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from dcep.apps.continuous.directory import Directory
from dcep.apps.continuous.host import Host
from dcep.apps.continuous.messages import ExchangeRequest, Subscription
from dcep.apps.continuous.wiring import Wiring, settled, with_whole_pulls
from dcep.apps.runtime.messages import Assignment, Hosts, QuerySpec
from dcep.apps.runtime.messenger import Agent, Messenger
from dcep.apps.runtime.proposals import PlanLog
from dcep.apps.runtime.view import NodeView
from dcep.cep.operators import Operator, Tree
from dcep.core.units import NEVER, nanoseconds
from dcep.placement.base import (
    Decision,
    NoRoute,
    Unplaceable,
    at_source,
    by_group,
    host,
    on_producers,
    replicate,
)
from dcep.placement.guard import checked_decisions, guarded

NO_ROUTE = "a route that it needs did not appear in time"


class _Task(NamedTuple):
    """Subtrees for this node to decide on."""

    operators: list[Operator]
    spec: QuerySpec
    parent_hosts: dict[int, Hosts]  # by operator, as far as they are known
    since_ns: int
    at_sink: bool = False


class Placer(Agent):
    def __init__(self, messenger: Messenger, host: Host, directory: Directory) -> None:
        super().__init__(messenger)
        # By query and generation, then by operator: the hosts that it chose for its own queries.
        self.sent_to: defaultdict[tuple[int, int], dict[int, Hosts]] = defaultdict(dict)
        self.refused: set[int] = set()  # queries that it gave up, and has not placed since
        self.subscriptions = host.subscriptions
        self._host, self._directory = host, directory
        self._bundles: defaultdict[tuple[int, int], list[Subscription]] = defaultdict(list)
        self._bundles_sent = 0
        self._relayed: set[tuple[int, int, int]] = set()
        messenger.on(Subscription, self._receive)

    def subscribe(self, tree: Tree, spec: QuerySpec) -> None:
        """Of a query whose sink this node is."""
        self._decide(self._whole(tree, spec))

    def deploy(self, tree: Tree, spec: QuerySpec, decisions: dict[int, Decision]) -> None:
        """The same, with a plan for it."""
        self._carry_out(self._whole(tree, spec), decisions)

    def _whole(self, tree: Tree, spec: QuerySpec) -> _Task:
        return _Task(list(tree), spec, {tree[-1].id: (self._node.id,)}, self._node.clock.now, at_sink=True)

    def _receive(self, subscription: Subscription, origin: int) -> None:
        spec = subscription.spec
        self._messenger.adopt(spec.query, spec.mode)
        if subscription.final:
            self._host.install([subscription.assignment], spec)
            return
        bundle = self._bundles[subscription.bundle]
        bundle.append(subscription)
        if len(bundle) < subscription.bundle_size:
            return
        del self._bundles[subscription.bundle]
        operators = sorted((part.assignment.operator for part in bundle), key=lambda operator: operator.id)
        parent_hosts = {part.assignment.operator.id: part.assignment.parent_hosts for part in bundle}
        task = _Task(operators, spec, parent_hosts, self._node.clock.now)
        if self._relayed.isdisjoint(spec.key(operator.id) for operator in operators):
            self._decide(task)
        else:
            # It came back, so routes are in a loop: give them time, or it would circle at full speed.
            self._node.after(self._messenger.endpoint.retry_delay_ns(), self._decide, task)

    def _decide(self, task: _Task) -> None:
        if not self._host.is_retired(task.spec):
            self._node.routes.patiently(partial(self._ask_policy, task), partial(self._conclude, task))

    def _ask_policy(self, task: _Task) -> object:
        view = NodeView(self._node, task.spec.query, task.spec.policy, self._deployment)
        try:
            with guarded(task.spec.policy):
                return task.spec.policy.place(list(task.operators), view)
        except (NoRoute, Unplaceable) as refusal:
            return refusal

    def _conclude(self, task: _Task, answer: object) -> None:
        operators, spec, _, since_ns, _ = task
        if self._host.is_retired(spec):  # while the policy waited for a search
            return
        if isinstance(refusal := answer, NoRoute | Unplaceable):
            if self.retries(refusal, since_ns, partial(self._decide, task)):
                return
            if isinstance(refusal, NoRoute) and refusal.otherwise:
                answer = refusal.otherwise
            elif self.stays(refusal):
                self.log_stay(spec, since_ns)
                answer = {each.id: self._staying(each) for each in operators}
            else:
                self.give_up(refusal, operators, spec)
                return
        nodes = len(self._deployment.roles.labels)
        self._carry_out(task, checked_decisions(spec.policy, answer, operators, nodes, self._node.id))

    def _staying(self, operator: Operator) -> Decision:
        """To run on its producers, a leaf needs no route."""
        return at_source(operator, self._node.id) if operator.stream else host(self._node.id)

    def retries(self, refusal: NoRoute | Unplaceable, since_ns: int, retry: Callable[[], None]) -> bool:
        """Whether there is time left to wait for a route. If so, it retries when one may have appeared."""
        patience_s = self._deployment.settings.placement_patience_s
        until_ns = NEVER if patience_s is None else since_ns + nanoseconds(patience_s)
        waits = isinstance(refusal, NoRoute) and self._node.clock.now < until_ns
        if waits:
            self._messenger.transport.when_routes_change(partial(self._node.when_up, retry), until_ns)
        return waits

    def stays(self, refusal: NoRoute | Unplaceable) -> bool:
        return isinstance(refusal, NoRoute) and self._deployment.settings.without_route == "stay"

    def log_stay(self, spec: QuerySpec, since_ns: int) -> None:
        reason = f"{NO_ROUTE}, so operators stay on node {self._node.label}"
        PlanLog(self._node, spec.query, "subscription", since_ns).note("stayed", reason)

    def give_up(self, refusal: NoRoute | Unplaceable, operators: Sequence[Operator], spec: QuerySpec) -> None:
        now, reason = self._node.clock.now, NO_ROUTE if isinstance(refusal, NoRoute) else str(refusal)
        self.refused.add(spec.query)
        for operator in operators:
            self._node.log.row("unplaced", now, spec.query, operator.id, self._node.id, reason)

    def _within_reach(self, decision: Decision) -> Decision:
        if not decision.final:
            return decision
        nodes = list(filter(self._node.routes.reaches, decision.nodes)) or [self._node.id]
        if groups := decision.groups:
            return by_group(
                groups.attribute, nodes, {key: at for key, at in groups.hosts.items() if at in nodes}
            )
        return replicate(nodes)._replace(on_producers=decision.on_producers, side=decision.side)

    def _waits_at_source(self, operator: Operator, decision: Decision, spec: QuerySpec) -> bool:
        """A leaf that may be pulled runs there, unless that could break a capacity or a delay bound."""
        pulled = spec.regime and spec.regime.pull_of(operator)
        return bool(pulled) and decision.final and not self._deployment.parts.constraints.limits

    def _at_source(self, leaf: Operator, spec: QuerySpec) -> Decision:
        source = self._deployment.roles.contact(str(leaf.stream))
        if leaf.stream in self._deployment.roles.producers:
            return on_producers(source)
        shuns = spec.shuns and leaf.id not in dict(spec.pins)
        return self._within_reach(host(source)) if shuns else host(source)

    def _carry_out(self, task: _Task, decisions: dict[int, Decision]) -> None:
        operators, spec, parent_hosts, _, at_sink = task
        for operator in reversed(operators):
            if spec.shuns and operator.id not in dict(spec.pins):
                decisions[operator.id] = self._within_reach(decisions[operator.id])
            if operator.parent in decisions and self._deployment.parts.splitting.stays_with_parent(operator):
                if (parent := decisions[operator.parent]).side is not None:  # a copy is apart from its inputs
                    decisions[operator.parent] = host(parent.node)
                decisions[operator.id] = decisions[operator.parent]
        self.refused.discard(spec.query)
        decisions = settled(operators, decisions, spec, self._deployment.roles)
        spec = with_whole_pulls(spec, decisions)
        task = task._replace(spec=spec)
        for leaf in (each for each in operators if self._waits_at_source(each, decisions[each.id], spec)):
            decisions[leaf.id] = self._at_source(leaf, spec)
        for operator in operators:
            if operator.parent in decisions and decisions[operator.parent].final:
                parent_hosts[operator.id] = decisions[operator.parent].nodes
        if at_sink or spec.coordinator == self._node.id:
            self.sent_to[spec.query, spec.generation] |= {
                id: to.nodes for id, to in decisions.items() if to.final
            }
        wiring = Wiring(operators, decisions, parent_hosts, spec, self._deployment.roles, self._node.id)
        staying = [operator for operator in operators if decisions[operator.id] == host(self._node.id)]
        needless = self._host.install(
            [wiring.wired(Assignment(each, parent_hosts[each.id])) for each in staying], spec, at_sink
        )
        for operator in operators:
            if operator.id in needless:
                self._host.decline(operator, spec)
        if needless:
            needed = [each for each in operators if each.id not in needless]
            wiring = Wiring(needed, decisions, parent_hosts, spec, self._deployment.roles, self._node.id)
        done = needless.union(operator.id for operator in staying)
        leaving = [each for each in operators if each.id not in done and not decisions[each.id].on_producers]
        self._send(leaving, task, decisions, wiring)
        self._open(wiring, spec)
        for operator in (each for each in operators if each.id not in needless):
            if (decision := decisions[operator.id]).groups or decision.on_producers:
                how = (decision.groups.attribute, len(decision.nodes)) if decision.groups else (None, None)
                what = spec.query, operator.id, spec.generation, *how
                self._node.log.row("spreads", self._node.clock.now, *what)

    def _open(self, wiring: Wiring, spec: QuerySpec) -> None:
        for exchange in wiring.exchanges():
            for port in exchange.ports if exchange.tracker != self._node.id else ():
                self.subscriptions.went(port, exchange.tracker)
        for opening in wiring.openings:
            self._directory.open(request := ExchangeRequest(spec.query, opening, spec))
            for id, copy in opening.copies:
                for side, node in copy.inputs_at:
                    withdraw = partial(self.subscriptions.withdraw, spec.port(id, side), node)
                    self.subscriptions.ends(request.ports[0], withdraw)

    def _send(
        self, operators: Sequence[Operator], task: _Task, decisions: dict[int, Decision], wiring: Wiring
    ) -> None:
        """A message per operator and replica, as in the thesis; those for one relay form a bundle."""
        spec, sizes = task.spec, Counter(decisions[operator.id] for operator in operators)
        self._bundles_sent += 1
        bundle = (self._node.id, self._bundles_sent)
        joined = wiring.joined | {
            each.id
            for each in task.operators
            if self._deployment.parts.splitting.stays_with_parent(each) and not wiring.is_exchanged(each.id)
        }
        for operator in operators:
            decision = decisions[operator.id]
            if not decision.final:
                self._relayed.add(spec.key(operator.id))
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
                assignment = wiring.wired(assignment)
                if node == self._node.id:
                    self._host.install([assignment], spec)
                    continue
                self._messenger.send(
                    node, Subscription(spec.query, assignment, spec, decision.final, bundle, sizes[decision])
                )
                self.subscriptions.went(spec.output(operator), node)
