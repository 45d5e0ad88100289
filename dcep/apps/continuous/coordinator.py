"""On a query's sink: plans and deploys its generations, each of which is one placement of its operators."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import Any

from dcep.apps.continuous.failures import without
from dcep.apps.continuous.placer import Placer
from dcep.apps.continuous.results import Notify, Results
from dcep.apps.runtime.messages import Hosts, Port, QuerySpec
from dcep.apps.runtime.messenger import Agent, Messenger
from dcep.apps.runtime.problems import ProblemBuilder
from dcep.apps.runtime.proposals import Layout, Outcome, PlanLog, Proposal, by_operator, propose, rating
from dcep.apps.runtime.protocols import Caller, Scope, bookings_at
from dcep.cep.operators import Operator, Tree
from dcep.core.units import nanoseconds
from dcep.placement.base import Unplaceable, replicate
from dcep.placement.multi_sink import MultiSink
from dcep.placement.planning import Planner, Step
from dcep.placement.problem import Problem
from dcep.placement.triggers import Trigger


class Coordinator(Agent):
    def __init__(
        self,
        messenger: Messenger,
        tree: Tree,
        spec: QuerySpec,
        notify: Notify,
        caller: Caller,
        placer: Placer,
    ) -> None:
        super().__init__(messenger)
        self.tree, self.placer = tree, placer
        self.results = Results(messenger, spec, notify)
        self.spec = spec  # of the newest generation
        self._deployed: set[int] = set()  # generations
        self._caller = caller

    @cached_property
    def _builder(self) -> ProblemBuilder:
        return ProblemBuilder(
            self.tree, self.spec, self._node.id, self._deployment.roles.sources, self._deployment
        )

    @cached_property
    def problem(self) -> Problem:
        return self._builder.problem({})

    def revise(self, measured_hz: Mapping[int | str, float]) -> None:
        self.problem = self._builder.problem(measured_hz)

    @property
    def sent_to(self) -> dict[int, Hosts]:
        """The hosts that the sink chose itself, by operator. It may still grow."""
        return self.placer.sent_to[self.spec.query, self.spec.generation]

    def next_generation(self, replay_s: float, shuns: bool = False) -> None:
        spec = self.results.next_generation(self.spec, self.tree[-1], replay_s)
        self.spec = spec._replace(pushed=False, shares=False, shuns=shuns)

    def place(self, since_ns: int | None = None) -> None:
        """The newest generation: by a plan if a protocol or a constraint needs one, or else hop by hop."""
        if isinstance(self.spec.policy, Planner) or self._deployment.parts.constraints.any:
            if not self.results.closed:
                log = self.log("subscription")
                then = partial(
                    self._place, self.spec.generation, log.start_ns if since_ns is None else since_ns, log
                )
                self.plan(then, propose, self.tree, self._as_known(), None)
        elif self.spec.generation not in self._deployed:
            self._deployed.add(self.spec.generation)
            spec = self.spec
            if isinstance(spec.policy, MultiSink) and not spec.adapts:
                then = partial(self._adopt, spec.generation, self.log("subscription"))
                start_ns = spec.from_ns if spec.shares else None
                self.plan(then, spec.policy.decide, self.tree, self._deployment.roles, start_ns)
            else:
                self.placer.subscribe(self.tree, spec)

    def _adopt(self, generation: int, log: PlanLog, decisions: Any) -> None:
        if not self.results.closed and generation == self.spec.generation:
            log.note("adopted")
            self.placer.deploy(self.tree, self.spec, decisions)

    def _as_known(self) -> Problem:
        """Only an oracle knows how much room other queries have left."""
        if not self.spec.policy.oracle:
            return self.problem
        return bookings_at(self._node).narrowed(self.problem, self.spec.query, self._node.clock.now)

    def plan(self, then: Callable[[Outcome], None], step: Step, *arguments: Any) -> None:
        self._caller.plan(Scope(self.spec.query, self.spec.policy), step, arguments, then)

    def _place(self, generation: int, since_ns: int, log: PlanLog, outcome: Outcome) -> None:
        if self.results.closed or generation != self.spec.generation or generation in self._deployed:
            return
        retry = partial(self.place, since_ns)
        if not isinstance(outcome, Proposal) and self.placer.retries(outcome, since_ns, retry):
            return
        stays = not isinstance(outcome, Proposal) and self.placer.stays(outcome)
        if stays:
            layout: Layout = [(node,) for node in self.problem.start()]
            outcome = Proposal(layout, rating(self.problem, layout, lambda a, b: 0))
        if isinstance(outcome, Proposal) and self.spec.shuns and self._deployment.parts.constraints.limits:
            outcome = self._within_reach(outcome)
        if isinstance(outcome, Proposal) and outcome.new and outcome.new.breach:
            outcome = Unplaceable(outcome.new.breach)
        outcome = self._booked(outcome)
        if isinstance(outcome, Proposal):
            if stays:
                self.placer.log_stay(self.spec, since_ns)
            else:
                log.note("adopted")
            self.deploy(outcome.layout)
        else:
            self.placer.give_up(outcome, self.tree, self.spec)
            log.refused(outcome)
            adaptation = self._deployment.parts.adaptation
            if isinstance(outcome, Unplaceable) and isinstance(adaptation, Trigger):
                # What is infeasible now need not stay so.
                self._node.clock.daemon(nanoseconds(max(1, adaptation.hold_s)), self._node.when_up, retry)

    def _booked(self, outcome: Outcome) -> Outcome:
        """A referee, which tells no policy anything, refuses a plan that does not fit beside others."""
        bookings, query = bookings_at(self._node), self.spec.query
        hosts = by_operator(self.problem, outcome.layout) if isinstance(outcome, Proposal) else {}
        counts = Counter(node for nodes in hosts.values() for node in nodes)
        fits = bookings.admits(query, counts, self._node.clock.now)
        bookings.book(query, counts if fits else Counter())
        return outcome if fits else Unplaceable("its plan exceeds a node's total capacity")

    def _within_reach(self, proposal: Proposal) -> Proposal:
        """Or else the sink would take all operators whose hosts are gone, whatever its capacity."""
        routes = self._node.routes
        gone = {node for hosts in proposal.layout for node in hosts if not routes.reaches(node)}
        if not gone or (proposal.new and proposal.new.breach):
            return proposal
        layout = without(gone, self._as_known(), proposal.layout, routes.neighbours())
        return Proposal(layout, rating(self.problem, layout, lambda a, b: 0))

    def deploy(self, layout: Layout) -> None:
        decisions = {id: replicate(hosts) for id, hosts in by_operator(self.problem, layout).items()}
        self._deployed.add(self.spec.generation)
        self.placer.deploy(self.tree, self.spec, decisions)

    def fail(self) -> None:
        self.log("failure").note("adopted")
        self.results.distrust()

    def withdraw(self, port: Port, at: int | None = None) -> None:
        self.placer.subscriptions.withdraw(port, self._node.id if at is None else at)

    def cut_off(self, operator: Operator, hosts: Hosts = ()) -> None:
        """Unsubscribes directly, past a failed host. What is shared may still serve another query."""
        if not self.spec.shares:
            for node in hosts:
                self.withdraw(self.spec.output(operator), node)
            if operator.stream:
                self.withdraw(self.spec.port(operator.id), self._deployment.roles.contact(operator.stream))

    def log(self, trigger: str) -> PlanLog:
        """For a round that begins now."""
        return PlanLog(self._node, self.spec.query, trigger, self._node.clock.now)
