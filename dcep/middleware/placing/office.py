"""A query's sink plans its first placement, where a protocol or a constraint calls for that."""

from collections.abc import Callable, Mapping
from functools import partial

from dcep.adaptation.base import Replanning
from dcep.cep.operators import Tree
from dcep.middleware.context import Context
from dcep.middleware.messages import Terms
from dcep.middleware.placing.calls import Caller, NodePeer
from dcep.middleware.placing.placer import Placer
from dcep.middleware.placing.poser import Poser
from dcep.middleware.placing.proposals import Layout, Proposal, propose, rating
from dcep.middleware.records import Planning
from dcep.placement._planning import Planner
from dcep.placement._problem import Problem
from dcep.placement.base import NoRoute, Unplaceable, replicate
from dcep.units import nanoseconds

Outcome = Proposal | NoRoute | Unplaceable


def needs_a_plan(terms: Terms, context: Context) -> bool:
    """Any other query is placed as its subscriptions travel."""
    return isinstance(terms.policy, Planner) or context.parts.constraints.any


class Office:
    """Runs one query's rounds of planning, and deploys their results."""

    def __init__(self, tree: Tree, terms: Terms, context: Context, caller: Caller, placer: Placer) -> None:
        self.tree, self.terms = tree, terms
        self.closed = False
        self._deployed: set[int] = set()  # generations
        self._context = context
        self._caller = caller
        self._placer = placer
        self._poser = Poser(tree, terms, caller.node, context)
        self.problem: Problem = self._poser.problem({})

    def revise(self, measured_hz: Mapping[int | str, float]) -> None:
        self.problem = self._poser.problem(measured_hz)

    def open(self, since_ns: int) -> None:
        if not needs_a_plan(self.terms, self._context):
            self._placer.subscribe(self.tree, self.terms)
        elif not self.closed:
            self.plan(None, partial(self._place, self.terms.generation, since_ns, self._context.medium.now))

    def plan(self, present: Layout | None, then: Callable[[Outcome], None]) -> None:
        until_ns = self._context.medium.now + nanoseconds(self._context.settings.planning_s)
        peer = NodePeer(self._caller, self.terms.query, self.terms.policy, until_ns)
        self._caller.run(peer, propose, (self.tree, self.problem, present), then)

    def _place(self, generation: int, since_ns: int, start_ns: int, outcome: Outcome) -> None:
        if self.closed or generation != self.terms.generation or generation in self._deployed:
            return
        retry = partial(self.open, since_ns)
        if not isinstance(outcome, Proposal) and self._placer.retries(outcome, since_ns, retry):
            return
        stays = not isinstance(outcome, Proposal) and self._placer.stays(outcome)
        if stays:
            layout: Layout = [(node,) for node in self.problem.start()]
            outcome = Proposal(layout, rating(self.problem, layout, lambda a, b: 0))
        if isinstance(outcome, Proposal) and outcome.new and outcome.new.breach:
            outcome = Unplaceable(outcome.new.breach)
        if isinstance(outcome, Proposal):
            if stays:
                self._placer.log_stay(self.terms, since_ns)
            else:
                self.log(start_ns, "subscription", "adopted")
            self.deploy(outcome.layout)
        else:
            self._placer.give_up(outcome, self.tree, self.terms)
            self.log_refusal(start_ns, "subscription", outcome)
            adaptation = self._context.parts.adaptation
            if isinstance(outcome, Unplaceable) and isinstance(adaptation, Replanning):
                # What is infeasible now need not stay so.
                later = self._context.power.when_up, self._caller.node, self.open, since_ns
                self._context.medium.meanwhile(nanoseconds(max(1, adaptation.hold_s)), *later)

    def deploy(self, layout: Layout) -> None:
        parts = zip(self.problem.parts, layout, strict=True)
        decisions = {id: replicate(hosts) for part, hosts in parts for id in part.operators}
        self._deployed.add(self.terms.generation)
        self._placer.deploy(self.tree, self.terms, decisions)

    def log(self, start_ns: int, trigger: str, outcome: str, *details: float | str | None) -> None:
        row = start_ns, self._context.medium.now, self.terms.query, trigger, outcome, *details
        self._context.log.record(Planning(*row))  # type: ignore[arg-type]

    def log_refusal(self, start_ns: int, trigger: str, refusal: NoRoute | Unplaceable) -> None:
        outcome = "no_route" if isinstance(refusal, NoRoute) else "infeasible"
        self.log(start_ns, trigger, outcome, None, None, str(refusal) or None)
