"""Adaptation, at a query's sink: asks the policy again when the trigger says so, and outlives failed hosts.

Operators migrate. Where that cannot be, as one has replicas or its host has failed, the query gets a new
generation, to which sources replay what it needs.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

from dcep.apps.continuous.coordinator import Coordinator
from dcep.apps.continuous.failures import Suspicion, needs_recovery, without
from dcep.apps.continuous.messages import MoveRequest, Order, Status
from dcep.apps.continuous.monitor import LOOK_NS
from dcep.apps.continuous.table import PlacementTable
from dcep.apps.runtime.messages import SINK, QuerySpec
from dcep.apps.runtime.messenger import Agent, Messenger
from dcep.apps.runtime.proposals import Layout, PlanLog, Proposal, Rating, assess, plans_of, propose, rating
from dcep.apps.runtime.protocols import NodePeer
from dcep.apps.runtime.view import NodeView
from dcep.core.units import SECOND
from dcep.net.routes import Unanswered
from dcep.placement.base import NoRoute, Unplaceable
from dcep.placement.planning import Schedule, Scheduler, Step
from dcep.placement.problem import Plan, Problem
from dcep.placement.triggers import Adaptive, Outlook


class Adapter(Agent):
    def __init__(self, messenger: Messenger, coordinator: Coordinator, model: Adaptive) -> None:
        super().__init__(messenger)
        self._coordinator = coordinator
        self._model = model.model_copy(deep=True)  # what it remembers is of this query alone
        self._far = self._deployment.parts.objective.far(len(self._deployment.roles.labels))
        self._retiring: list[QuerySpec] = []  # generations that run on until the newest does
        self._measured_hz: dict[int | str, float] = {}
        self._suspicion = Suspicion(self._node, model.failure_s)
        self._planning = self._has_news = False
        self._start_over(None)

    def _start_over(self, planned_ns: int | None) -> None:
        """With the newest generation. The time is None until its first placement stands."""
        self._generation, self._planned_ns = self._coordinator.spec.generation, planned_ns
        self._table = PlacementTable(self._coordinator.tree, self._coordinator.sent_to)
        self._rating: Rating | None = None
        self._lowest_cost: float | None = None
        self._requests: dict[int, MoveRequest] = {}  # by operator
        self._orders: list[Order] = []  # that answer a request, and have yet to be carried out
        self._agenda: list[tuple[float, Plan]] | None = None  # of a scheduler, once it has been asked

    def _keep_up(self) -> None:
        if self._generation != self._coordinator.spec.generation:  # it was reconfigured
            self._start_over(None)

    def hear(self, news: Status | Order) -> None:
        self._keep_up()
        if news.key[2] != self._generation:
            return
        if isinstance(news, MoveRequest):
            self._requests[news.key[1]] = news
            return
        if isinstance(news, Order):  # refused
            self._orders = [order for order in self._orders if order != news]
            return
        self._table.hear(news)
        self._suspicion.clear(news.address.node)
        self._has_news = True
        if news.rates_hz:
            operator = self._coordinator.tree[news.key[1]]
            taken_hz, self._measured_hz[operator.id] = news.rates_hz
            if operator.stream:
                self._measured_hz[operator.stream] = taken_hz

    def look(self) -> None:
        if self._coordinator.results.closed:
            return
        self._keep_up()
        if not self._node.down and not self._recovers() and self._table.is_settled:
            while self._retiring:
                self._coordinator.withdraw(self._retiring.pop().port(SINK))
            if not self._planning:
                self._answer_request() if self._model.hosts_decide else self._consider()
        self._node.clock.daemon(LOOK_NS, self.look)

    def _consider(self) -> None:
        now, coordinator, table = self._node.clock.now, self._coordinator, self._table
        if self._has_news:
            self._has_news = False
            if self._measured_hz:
                coordinator.revise(self._measured_hz)
            self._rating = table.rating(coordinator.problem, self._far)
        if self._planned_ns is None:
            self._planned_ns = now
        since_plan_s, cost, breach = (now - self._planned_ns) / SECOND, None, None
        if self._rating:
            cost, breach = self._rating
            self._lowest_cost = cost if self._lowest_cost is None else min(cost, self._lowest_cost)
        spec = coordinator.spec
        if self._agenda and self._agenda[0][0] <= now / SECOND:
            self._follow_agenda(self._agenda)
            return
        if since_plan_s < self._model.hold_s or not self._model.has_begun(now, spec.from_ns):
            return
        view = NodeView(self._node, spec.query, spec.policy, self._deployment)
        lowest = None if cost is None else self._lowest_cost
        schedules = isinstance(spec.policy, Scheduler)
        is_due = self._is_due(Outlook(since_plan_s, cost, lowest, breach is not None, view))
        if is_due or (schedules and self._agenda is None):
            self._planned_ns, problem = now, table.with_shared_pinned(coordinator.problem)
            if schedules:
                self._plan(self._note_schedule, _schedule, problem, table.layout(problem))
            else:
                self._plan(self._conclude, propose, coordinator.tree, problem, table.layout(problem))

    def _note_schedule(self, log: PlanLog, schedule: Schedule) -> None:
        """It replaces the last one, even if it is not worth following."""
        adopts = self._model.is_worth(schedule.staying_cost, schedule.cost)
        log.note("adopted" if adopts else "kept", None, (schedule.staying_cost, schedule.cost))
        changes = (later for (_, before), later in pairwise(schedule.plans) if later[1] != before)
        self._agenda, self._lowest_cost = [schedule.plans[0], *changes] if adopts else [], None

    def _follow_agenda(self, agenda: list[tuple[float, Plan]]) -> None:
        """To the latest plan that is due, as earlier moves may have held it up."""
        while agenda and agenda[0][0] <= self._node.clock.now / SECOND:
            _, plan = agenda.pop(0)
        problem = self._table.with_shared_pinned(self._coordinator.problem)
        parts = zip(problem.parts, plan, strict=True)
        layout: Layout = [(node if part.pin is None else part.pin,) for part, node in parts]
        if layout != (present := self._table.layout(problem)):
            self._plan(self._conclude_move, _check, problem, layout, present)

    def _conclude_move(self, log: PlanLog, proposal: Proposal) -> None:
        if proposal.new and proposal.new.breach:
            log.note("kept", proposal.new.breach)
        else:
            self._adopt(proposal.layout)

    def _is_due(self, outlook: Outlook) -> bool:
        try:
            return self._model.is_due(outlook)
        except (NoRoute, Unanswered):  # from its view
            return False

    def _answer_request(self) -> None:
        """One at a time, or two operators could each take the last place on a node."""
        table = self._table
        self._orders = [each for each in self._orders if table.status(each.key[1]).address == each.origin]
        self._requests = {id: each for id, each in self._requests.items() if table.may_follow(each)}
        if self._requests and not self._orders:
            id, problem = next(iter(self._requests)), table.with_shared_pinned(self._coordinator.problem)
            destination, present = self._requests.pop(id).destination, table.layout(problem)
            parts = zip(problem.parts, present, strict=True)
            layout = [
                (destination,) if id in part.operators and part.pin is None else at for part, at in parts
            ]
            self._plan(self._conclude, assess, problem, layout, present)

    def _plan(self, conclude: Callable[[PlanLog, Any], None], step: Step, *arguments: object) -> None:
        log, table = self._coordinator.log(self._model.kind), self._table

        def then(outcome: object) -> None:
            self._planning = False
            self._keep_up()
            if self._coordinator.results.closed or table is not self._table:
                return
            log.refused(outcome) if isinstance(outcome, NoRoute | Unplaceable) else conclude(log, outcome)

        self._planning = True
        self._coordinator.plan(then, step, *arguments)

    def _conclude(self, log: PlanLog, outcome: Proposal) -> None:
        model = self._model
        layout, new, old = outcome
        self._lowest_cost = None
        if not (new and old):
            log.note("kept")
            return
        by_cost = bool(old.breach) == bool(new.breach) and not model.hosts_decide
        adopts = model.is_worth(old.cost, new.cost) if by_cost else not new.breach
        log.note("adopted" if adopts else "kept", new.breach, (old.cost, new.cost))
        if adopts:
            self._adopt(layout)

    def _adopt(self, layout: Layout) -> None:
        self._rating, problem = None, self._coordinator.problem
        if any(len(hosts) > 1 for hosts in (*layout, *self._table.layout(problem))):
            self._begin_generation(layout)
            return
        self._orders = []
        for part, (node,) in zip(problem.parts, layout, strict=True):
            for status in map(self._table.status, part.operators):
                if status.address.node != node and not status.borrowed:
                    self._orders.append(order := Order(status.query, status.key, status.address, node))
                    self._messenger.post(status.address.node, order)

    def _begin_generation(self, layout: Layout) -> None:
        self._retiring.append(self._coordinator.spec)
        self._coordinator.next_generation(self._model.replay_s)
        self._start_over(self._node.clock.now)
        self._coordinator.deploy(layout)

    def _recovers(self) -> bool:
        failed = self._suspicion.failed(self._table)
        if not failed or not needs_recovery(self._coordinator.problem, self._table, failed):
            return False
        self._replace(failed)
        return True

    def recover(self) -> None:
        """From a standstill, whatever its cause."""
        self._keep_up()
        self._replace({node for node in self._table.nodes() if not self._node.routes.reaches(node)})

    def _replace(self, failed: set[int]) -> None:
        coordinator, table, problem = self._coordinator, self._table, self._coordinator.problem
        coordinator.fail()
        for operator in coordinator.tree:
            coordinator.cut_off(operator, (*table.hosts(operator.id), *table.awaited(operator.id)[:1]))
        self._begin_generation(
            without(failed, problem, table.layout(problem), self._node.routes.neighbours())
        )


async def _schedule(peer: NodePeer, problem: Problem, present: Layout) -> Schedule:
    assert isinstance(peer.policy, Scheduler)
    return await peer.policy.schedule(problem, plans_of(present)[0], peer)


async def _check(peer: NodePeer, problem: Problem, layout: Layout, present: Layout) -> Proposal:
    """A planned move may pay only later, so it is measured only against a delay bound.

    But the prediction may have been wrong: this raises NoRoute if a host that it concerns is out of reach.
    """
    for old, new in zip(present, layout, strict=True):
        for node in (*old, *new) if old != new else ():
            peer.hops(node)
    if problem.bound_s is None:
        return Proposal(layout, rating(problem, layout, lambda a, b: 0))
    return await assess(peer, problem, layout, present)
