"""Stands between a policy and the simulator: what a policy does wrong becomes an error that names it."""

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from numbers import Integral, Real

from dcep.cep.operators import Operator
from dcep.core import parts
from dcep.core.units import MAX_SECONDS, nanoseconds
from dcep.errors import InputError
from dcep.placement.base import Decision, NoRoute, Policy, Unplaceable

MIN_TICK_S = 0.05


def blame(policy: Policy, what: str) -> InputError:
    return parts.fault(policy, "place", what)


def guarded(policy: Policy) -> AbstractContextManager[None]:
    return parts.guarded(policy, NoRoute, Unplaceable)


def check_policy_settings(policy: Policy, labels: Collection[str], streams: Collection[str]) -> None:
    with parts.guarded(policy):  # NoRoute and Unplaceable mean nothing before a run
        policy.check(labels, streams)
        _ = policy.sources_push, policy.input_files()  # which are read unguarded later
        if "tick" in policy.__hooks__:
            tick_ns(policy)


def tick_ns(policy: Policy) -> int:
    tick_s = getattr(policy, "tick_s", None)
    if not isinstance(tick_s, Real) or not MIN_TICK_S <= float(tick_s) <= MAX_SECONDS:
        expected = f"a setting tick_s from {MIN_TICK_S} to {MAX_SECONDS:,}"
        raise parts.fault(policy, "tick", f"says ticks=True, and so needs {expected}, not {tick_s!r:.60}")
    return nanoseconds(float(tick_s))


def node_number(node: object, nodes: int) -> int:
    """For a node that a policy asks about. It raises ValueError, to which `guarded` adds the asking line."""
    if isinstance(node, bool) or not isinstance(node, Integral) or not 0 <= int(node) < nodes:
        raise ValueError(f"there is no node {node!r:.60}; expected an integer from 0 to {nodes - 1}")
    return int(node)


def checked_node(policy: Policy, node: object, nodes: int) -> int:
    try:
        return node_number(node, nodes)
    except ValueError as error:
        raise blame(policy, f"chose an impossible host: {error}") from None


def checked_decisions(
    policy: Policy, decisions: object, operators: Sequence[Operator], nodes: int, decider: int | None = None
) -> dict[int, Decision]:
    """A copy of the answer of `place`, which the node `decider` asked for."""
    if not isinstance(decisions, dict):
        raise blame(policy, f"returned {decisions!r:.60}; expected a dict with a decision per operator id")
    checked = {}
    for operator in operators:
        if operator.id not in decisions:
            raise blame(policy, f"returned no decision for operator {operator.id}")
        checked[operator.id] = _checked_decision(policy, decisions[operator.id], operator.id, nodes)
    for id in (id for id in decisions if id not in checked):
        raise blame(policy, f"returned a decision for {id!r:.60}, which is no operator that it was given")
    for operator in (operator for operator in operators if not checked[operator.id].final):
        if checked[operator.id].node == decider:  # which would be asked the same again, for ever
            raise blame(policy, f"relayed operator {operator.id} from node {decider} to itself; use host")
        if any(checked[child] != checked[operator.id] for child in operator.children):
            raise blame(policy, f"relayed operator {operator.id} without its subtree")
    for operator in operators:
        side = checked[operator.id].side
        if side is not None and (type(side) is not int or side not in range(len(operator.children))):
            inputs = f"0 to {len(operator.children) - 1}" if operator.children else "none, as it is a leaf"
            raise blame(policy, f"copied operator {operator.id} by input {side!r:.40}, but it has {inputs}")
        if not (groups := checked[operator.id].groups):
            continue
        if groups.attribute not in operator.group:
            own = f"is grouped by {', '.join(operator.group)}" if operator.group else "has no groups"
            raise blame(policy, f"spread operator {operator.id} by {groups.attribute!r:.40}, but it {own}")
        if any(checked[id].replicas and not checked[id].groups for id in operator.children):
            raise blame(policy, f"spread operator {operator.id}, whose input has replicas")
    return checked


def _checked_decision(policy: Policy, decision: object, id: int, nodes: int) -> Decision:
    if not isinstance(decision, Decision) or not isinstance(decision.replicas, tuple):
        expected = "host(node), relay(node) or replicate(nodes)"
        raise blame(policy, f"returned {decision!r:.60} for operator {id}; expected {expected}")
    first, *others = dict.fromkeys(checked_node(policy, node, nodes) for node in decision.nodes)
    if decision.groups and not policy.spreads:
        raise blame(policy, f"spread operator {id}, but its class does not say `spreads = True`")
    if others and not policy.replicates and not decision.groups:
        raise blame(policy, f"made replicas of operator {id}, but its class does not say `replicates = True`")
    if others and not decision.final:
        raise blame(policy, f"relayed operator {id} to several nodes")
    _, final, _, groups, on_producers, side = decision
    return Decision(first, bool(final), tuple(others), groups, bool(on_producers), side)
