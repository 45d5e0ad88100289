"""The placement mechanism: asks the policy, and carries its decisions out in subscription messages."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from dcep.cep.operators import Operator, Tree
from dcep.middleware.context import Context
from dcep.middleware.messages import Assignment, Hosts, Subscription, Terms, output_port
from dcep.middleware.records import Unplaced
from dcep.middleware.trail import Trail
from dcep.middleware.transport import Transport
from dcep.placement._guard import checked_decisions, guarded, node_number
from dcep.placement.base import Decision, NoRoute, Unplaceable, host
from dcep.units import NEVER, nanoseconds


class Host(Protocol):
    def install(self, assignments: list[Assignment], terms: Terms) -> set[int]:
        """Gives the operators that are not needed, as an equal one runs here already."""

    def decline(self, operator: Operator, terms: Terms) -> None:
        """The operator will never be installed."""

    def is_retired(self, terms: Terms) -> bool: ...


class NodeView:
    """All that a policy gets to see."""

    def __init__(self, node: int, context: Context) -> None:
        self.node = node
        self.ferries, self.remote_areas = context.roles.ferries, context.roles.remote_areas
        self._roles = context.roles
        self._network = context.medium.network

    def source(self, stream: str) -> int:
        return self._roles.sources[stream]

    def named(self, label: str) -> int:
        return self._roles.node(label, "placement")

    def neighbours(self) -> list[int]:
        return self._network.neighbours(self.node)

    def route(self, destination: int) -> list[int]:
        route = self._network.route(self.node, node_number(destination, len(self._roles.labels)))
        if route is None:
            raise NoRoute
        return route


class _Task(NamedTuple):
    """Subtrees for this node to decide on."""

    operators: list[Operator]
    terms: Terms
    parent_hosts: dict[int, Hosts]  # by operator, as far as they are known
    since_ns: int


class Placer:
    def __init__(self, node: int, context: Context, transport: Transport, trail: Trail, host: Host) -> None:
        self.informed: defaultdict[int, set[int]] = defaultdict(set)  # by query: whom it sent subscriptions
        self._node = node
        self._context = context
        self._transport = transport
        self._trail = trail
        self._host = host
        self._bundles: defaultdict[tuple[int, int], list[Subscription]] = defaultdict(list)
        self._bundles_sent = 0
        self._relayed: set[tuple[int, int, int]] = set()

    def subscribe(self, tree: Tree, terms: Terms) -> None:
        """The application on this node issues a query."""
        self._decide(_Task(list(tree), terms, {tree[-1].id: (self._node,)}, self._context.medium.now))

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
            self._decide_later(task)

    def _decide_later(self, task: _Task) -> None:
        delay_ns = self._transport.retry_delay_ns()
        self._context.medium.after(delay_ns, self._context.power.when_up, self._node, self._decide, task)

    def _decide(self, task: _Task) -> None:
        operators, terms, parent_hosts, _ = task
        if self._host.is_retired(terms) or not (decisions := self._ask_policy(task)):
            return
        for operator in reversed(operators):
            parent = None if operator.parent is None else decisions.get(operator.parent)
            if parent and self._context.parts.splitting.stays_with_parent(operator):
                decisions[operator.id] = parent
            if decisions[operator.id].replicas and not terms.policy.replicates:
                raise ValueError(f"{terms.policy.kind} made replicas without saying that it `replicates`")
            if parent and parent.final:
                parent_hosts[operator.id] = parent.nodes
            elif parent and parent != decisions[operator.id]:
                raise ValueError(f"{terms.policy.kind} relayed an operator without its subtree")
        staying = [operator for operator in operators if decisions[operator.id] == host(self._node)]
        needless = self._host.install([Assignment(each, parent_hosts[each.id]) for each in staying], terms)
        for operator in operators:
            if operator.id in needless:
                self._host.decline(operator, terms)
        settled = needless.union(operator.id for operator in staying)
        self._send([each for each in operators if each.id not in settled], task, decisions)

    def _ask_policy(self, task: _Task) -> dict[int, Decision] | None:
        context, patience_s = self._context, self._context.settings.placement_patience_s
        try:
            with guarded(policy := task.terms.policy):
                answer = policy.place(list(task.operators), NodeView(self._node, context))
            return checked_decisions(policy, answer, task.operators, len(context.roles.labels), self._node)
        except NoRoute:
            if context.medium.now - task.since_ns < (
                NEVER if patience_s is None else nanoseconds(patience_s)
            ):
                self._decide_later(task)
                return None
            reason = "a route that it needs did not appear in time"
        except Unplaceable as error:
            reason = str(error)
        for operator in task.operators:
            context.log.record(
                Unplaced(context.medium.now, task.terms.query, operator.id, self._node, reason)
            )
        return None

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
                )
                if node == self._node:
                    self._host.install([assignment], terms)
                    continue
                self._transport.send(
                    node, Subscription(assignment, terms, decision.final, bundle, sizes[decision])
                )
                self._trail.went(output_port(operator, terms), node)
                self.informed[terms.query].add(node)
