"""Adaptation, at a query's sink: asks the policy again when the trigger says so, and outlives failed hosts.

Operators migrate. Where that cannot be, as one has replicas or its host has failed, the query gets a new
generation, to which sources replay what it needs.
"""

from collections.abc import Callable
from functools import partial

from dcep.adaptation.base import Adaptive, Outlook
from dcep.middleware.adapting.failures import Suspicion, needs_recovery, without
from dcep.middleware.adapting.roster import Roster
from dcep.middleware.adapting.watcher import LOOK_NS
from dcep.middleware.context import Context
from dcep.middleware.hosting.application import Application
from dcep.middleware.hosting.trail import Trail
from dcep.middleware.messages import APPLICATION, Order, Status, Terms, output_port
from dcep.middleware.placing.office import Office, Outcome
from dcep.middleware.placing.placer import Placer
from dcep.middleware.placing.proposals import Layout, Proposal, Rating, edges_of, rating
from dcep.units import SECOND


class Adapter:
    def __init__(
        self,
        office: Office,
        model: Adaptive,
        context: Context,
        application: Application,
        placer: Placer,
        trail: Trail,
        post: Callable[[int, Order], None],
    ) -> None:
        self._office = office
        self._model = model
        self._context = context
        self._medium = context.medium
        self._application = application
        self._placer = placer
        self._trail = trail
        self._post = post
        self._sink = office.problem.sink
        self._roster = self._new_roster()
        self._retiring: list[Terms] = []  # generations that run on until the newest does
        self._measured_hz: dict[int | str, float] = {}
        self._suspicion = Suspicion(self._sink, context, model.failure_s)
        self._planned_ns: int | None = None  # None until the first placement stands
        self._planning = False
        self._rating: Rating | None = None
        self._lowest_cost: float | None = None
        self._has_news = False

    def _new_roster(self) -> Roster:
        terms = self._office.terms
        return Roster(self._office.tree, self._placer.sent_to[terms.query, terms.generation])

    def hear(self, status: Status) -> None:
        if status.key[2] != self._office.terms.generation:
            return
        self._roster.hear(status)
        self._suspicion.clear(status.address.node)
        self._has_news = True
        if status.rates_hz:
            operator = self._office.tree[status.key[1]]
            taken_hz, self._measured_hz[operator.id] = status.rates_hz
            if operator.stream:
                self._measured_hz[operator.stream] = taken_hz

    def look(self) -> None:
        if self._office.closed:
            return
        if self._sink not in self._context.power.down and not self._recovers() and self._roster.is_settled:
            while self._retiring:
                self._trail.withdraw(self._retiring.pop().port(APPLICATION), self._sink)
            if not self._planning:
                self._consider()
        self._medium.meanwhile(LOOK_NS, self.look)

    def _consider(self) -> None:
        now, office = self._medium.now, self._office
        if self._has_news:
            self._has_news = False
            if self._measured_hz:
                office.revise(self._measured_hz)
            self._rating = self._reported_rating()
        if self._planned_ns is None:
            self._planned_ns = now
        outlook = Outlook((now - self._planned_ns) / SECOND)
        if self._rating:
            cost, breach = self._rating
            self._lowest_cost = cost if self._lowest_cost is None else min(cost, self._lowest_cost)
            outlook = Outlook(outlook.since_plan_s, cost, self._lowest_cost, breach is not None)
        held = outlook.since_plan_s < self._model.hold_s
        if not held and self._model.has_begun(now, office.terms.from_ns) and self._model.is_due(outlook):
            self._planning, self._planned_ns = True, now
            office.plan(self._roster.layout(office.problem), partial(self._conclude, now, self._roster))

    def _reported_rating(self) -> Rating | None:
        """A route that is missing counts as very long."""
        problem, far = self._office.problem, len(self._context.roles.labels)
        layout, known = self._roster.layout(problem), dict(self._roster.distances())
        if any(a != b and frozenset((a, b)) not in known for a, b in edges_of(problem, layout)):
            return None
        return rating(problem, layout, lambda a, b: 0 if a == b else known[frozenset((a, b))] or far)

    def _conclude(self, start_ns: int, roster: Roster, outcome: Outcome) -> None:
        office, trigger = self._office, self._model.kind
        self._planning = False
        if office.closed or roster is not self._roster:
            return
        if not isinstance(outcome, Proposal):
            office.log_refusal(start_ns, trigger, outcome)
            return
        layout, new, old = outcome
        self._lowest_cost = None
        if not (new and old):
            office.log(start_ns, trigger, "kept")
            return
        alike = bool(old.breach) == bool(new.breach)
        adopts = self._model.is_worth(old.cost, new.cost) if alike else not new.breach
        office.log(start_ns, trigger, "adopted" if adopts else "kept", old.cost, new.cost, new.breach)
        if adopts:
            self._rating = None
            self._adopt(layout)

    def _adopt(self, layout: Layout) -> None:
        office = self._office
        if any(len(hosts) > 1 for hosts in (*layout, *self._roster.layout(office.problem))):
            self._begin_generation(layout)
            return
        for part, (node,) in zip(office.problem.parts, layout, strict=True):
            for status in (self._roster.statuses[id][0] for id in part.operators):
                if status.address.node != node:
                    self._post(status.address.node, Order(status.query, status.key, status.address, node))

    def _begin_generation(self, layout: Layout) -> None:
        office = self._office
        self._retiring.append(office.terms)
        office.terms = self._application.next_generation(office.terms, office.tree[-1], self._model.replay_s)
        office.terms = office.terms._replace(pushed=False)
        self._roster, self._rating, self._lowest_cost = self._new_roster(), None, None
        self._planned_ns = self._medium.now
        office.deploy(layout)

    def _recovers(self) -> bool:
        failed = self._suspicion.failed(self._roster)
        if not failed or not needs_recovery(self._office.problem, self._roster, failed):
            return False
        self._replace(failed)
        return True

    def recover(self) -> None:
        """From a standstill, whatever its cause."""
        route = self._medium.network.route
        self._replace({node for node in self._roster.nodes() if route(self._sink, node) is None})

    def _replace(self, failed: set[int]) -> None:
        office, roster, sources = self._office, self._roster, self._context.roles.sources
        office.log(self._medium.now, "failure", "adopted")
        self._application.distrust()
        for operator in office.tree:  # the way along which unsubscriptions travel is broken
            for node in (*roster.hosts(operator.id), *roster.awaited(operator.id)[:1]):
                self._trail.withdraw(output_port(operator, office.terms), node)
            if operator.stream:
                self._trail.withdraw(office.terms.port(operator.id), sources[operator.stream])
        neighbours = self._medium.network.neighbours(self._sink)
        self._begin_generation(without(failed, office.problem, roster.layout(office.problem), neighbours))
