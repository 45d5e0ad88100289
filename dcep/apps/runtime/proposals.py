"""One round of planning, on the sink: asks any policy for a whole placement, and measures it."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from dcep.apps.runtime.messages import Hosts
from dcep.apps.runtime.protocols import NodePeer
from dcep.cep.operators import Operator, Tree
from dcep.net.node import Node
from dcep.placement.base import NoRoute, Unplaceable
from dcep.placement.guard import blame, checked_decisions, checked_node
from dcep.placement.planning import Planner, measured
from dcep.placement.problem import Hops, Plan, Problem

Layout = list[Hosts]  # by part


class Rating(NamedTuple):
    cost: float
    breach: str | None


class Proposal(NamedTuple):
    layout: Layout
    new: Rating | None = None  # None if it is the present one
    old: Rating | None = None


Outcome = Proposal | NoRoute | Unplaceable


class PlanLog(NamedTuple):
    """Writes a round's row in the table `plans`, when it is over."""

    node: Node
    query: int
    trigger: str
    start_ns: int

    def note(self, outcome: str, reason: str | None = None, costs: tuple[float, float] | None = None) -> None:
        span = self.start_ns, self.node.clock.now
        self.node.log.row("plans", *span, self.query, self.trigger, outcome, *costs or (None, None), reason)

    def refused(self, refusal: NoRoute | Unplaceable) -> None:
        self.note("no_route" if isinstance(refusal, NoRoute) else "infeasible", str(refusal) or None)


def by_operator(problem: Problem, layout: Layout) -> dict[int, Hosts]:
    return {id: hosts for part, hosts in zip(problem.parts, layout, strict=True) for id in part.operators}


def plans_of(layout: Layout) -> list[Plan]:
    """One for each replica."""
    return [[hosts[index % len(hosts)] for hosts in layout] for index in range(max(map(len, layout)))]


def edges_of(problem: Problem, *layouts: Layout) -> list[tuple[int, int]]:
    return [edge for layout in layouts for plan in plans_of(layout) for edge in problem.edges(plan)]


def rating(problem: Problem, layout: Layout, hops: Hops) -> Rating:
    plans = plans_of(layout)
    breaches = filter(None, (problem.breach(plan, hops) for plan in plans))
    return Rating(fmean(problem.cost(plan, hops) for plan in plans), next(breaches, None))


async def propose(peer: NodePeer, tree: Tree, problem: Problem, present: Layout | None) -> Proposal:
    """Pins hold whatever the policy says."""
    layout = await _ask_policy(peer, tree, problem, present)
    layout = [
        hosts if part.pin is None else (part.pin,) for part, hosts in zip(problem.parts, layout, strict=True)
    ]
    return await assess(peer, problem, layout, present)


async def assess(peer: NodePeer, problem: Problem, layout: Layout, present: Layout | None) -> Proposal:
    if layout == present:
        return Proposal(layout)
    if present is None and problem.bound_s is None:
        return Proposal(layout, rating(problem, layout, lambda a, b: 0))
    peer.prolong()
    edges = edges_of(problem, layout, *filter(None, [present]))
    hops = await measured(peer, edges)
    if present is None and any(hops(*edge) >= peer.far for edge in edges):
        raise NoRoute
    old = rating(problem, present, hops) if present else None
    return Proposal(layout, rating(problem, layout, hops), old)


async def _ask_policy(peer: NodePeer, tree: Tree, problem: Problem, present: Layout | None) -> Layout:
    policy = peer.policy
    if not isinstance(policy, Planner):
        hosts = await _place(peer, tree)
        return [hosts[part.operators[0]] if part.operators else () for part in problem.parts]
    plan = await policy.plan(problem, plans_of(present)[0] if present else problem.start(), peer)
    if not isinstance(plan, list) or len(plan) != len(problem.parts):
        raise blame(policy, f"returned {plan!r:.60}; expected a list with a node for each part")
    return [(checked_node(policy, node, peer.nodes),) for node in plan]


async def _place(peer: NodePeer, operators: Sequence[Operator]) -> dict[int, Hosts]:
    """What is relayed travels as a call, and the hosts come back the same way."""
    answer = peer.policy.place(list(operators), peer)
    decisions = checked_decisions(peer.policy, answer, operators, peer.nodes, peer.node)
    hosts = {id: decision.nodes for id, decision in decisions.items() if decision.final}
    for relay in sorted({decision.node for decision in decisions.values() if not decision.final}):
        own = [each for each in operators if each.id not in hosts and decisions[each.id].node == relay]
        answers = await peer.ask([relay], _place, own)
        if not answers:
            raise NoRoute
        hosts |= answers[relay]
    return hosts
