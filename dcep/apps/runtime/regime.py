"""When each operator of a query sends its events and its progress, as the sink decides from the tree."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from dcep.apps.runtime.deployment import Deployment
from dcep.cep.operators import Operator, Tree
from dcep.cep.patterns import Connective
from dcep.cep.pulls import Pull, is_pair
from dcep.core.units import NEVER
from dcep.placement.communication import PushPull, cheapest_steps, possible_pulls
from dcep.placement.copies import splits
from dcep.placement.rates import Rate
from dcep.placement.triggers import Adaptive


@dataclass(frozen=True, eq=False)
class Regime:
    """Operators go by their ids. In a subscription, it stands for what concerns that one operator."""

    rates: Mapping[int, Rate]
    pulls: tuple[Pull, ...]  # that may come to be used
    pulled: tuple[Pull, ...]  # of those, from the start
    quiet: frozenset[int]  # they tell of their progress only on request
    eager: bool  # whether joins match an event as soon as nothing that may yet come can change the outcome
    unordered: frozenset[int]  # each `|` that has only others above it, and so need not wait for order
    skips: bool  # whether those have their inputs leave out what they have had
    replans: bool  # whether leaves report rates that are far from these

    def pull_of(self, leaf: Operator) -> Pull | None:
        return next((pull for pull in self.pulls if any(each.id == leaf.id for each in pull.leaves)), None)

    def is_whole(self, operator: Operator) -> bool:
        """Whether it sends all of its events, in order, so that another query could use them."""
        cut = any(
            pull.leaves[0].id <= operator.id <= pull.operator.children[pull.side] for pull in self.pulls
        )
        return not cut and operator.id not in self.unordered and not self.is_skipped(operator)

    def is_skipped(self, operator: Operator) -> bool:
        return self.skips and operator.parent in self.unordered

    @property
    def shows_progress(self) -> bool:
        """Whether a sink can take a standstill for a failure."""
        return not self.quiet and not (self.skips and self.unordered)


def regime_of(
    tree: Tree,
    deployment: Deployment,
    pins: Mapping[int, int],
    adapts: bool,
    carries: bool,
    measured_hz: Mapping[int, float] | None = None,
) -> Regime | None:
    """None if all is pushed, in order and with watermarks."""
    parts, thrift, rates = deployment.parts, deployment.thrift, deployment.rates(tree, measured_hz)
    if deployment.buffer_ns < NEVER or not (
        thrift.asks or thrift.eager or thrift.replans or deployment.pulls
    ):
        return None
    many = {
        each.id for each in tree if any(tree[id].stream in deployment.roles.producers for id in each.subtree)
    }
    overlaps = adapts and parts.migration.overlaps
    # Exchanges and overlapping instances number their elements anew, so gaps no longer show what is missing.
    plain = not many and not overlaps
    eager, unordered = thrift.eager and plain, _unordered(tree, deployment)
    resources = parts.resources  # events that wait for a request would fill what is bounded
    bounded = resources.memory_bytes or resources.memories or parts.processing.buffer_events is not None
    # A tracker takes silence for absence, and where messages are carried a round trip may take minutes.
    telling = many - {tree[-1].id} | (_awaited(tree, deployment, eager, unordered) if carries else set())
    telling = {id for top in telling for id in tree[top].subtree}
    quiet = frozenset(range(len(tree)) if thrift.asks and not overlaps and not bounded else ()) - telling
    pulls, pulled = _pulls(tree, deployment, rates, pins) if deployment.pulls else ([], [])
    if carries and thrift.routes_first:  # it pulls only along a route, which it has yet to see
        pulls, pulled = [pull for pull in pulls if pull.is_direct], []
    skips = thrift.skips and deployment.pulls and plain and not adapts
    # Only where sinks keep watch do sources keep all their readings. A carried plan would come too late.
    free = plain and not (adapts or carries or parts.constraints.any) and deployment.failure_ns < NEVER
    return Regime(rates, tuple(pulls), tuple(pulled), quiet, eager, unordered, skips, thrift.replans and free)


def _unordered(tree: Tree, deployment: Deployment) -> frozenset[int]:
    found: set[int | None] = {None}
    for each in (
        reversed(tree) if deployment.thrift.eager and not deployment.parts.processing.cost_s("or") else ()
    ):
        if each.action is Connective.OR and each.parent in found and not each.conditions and not each.group:
            found.add(each.id)
    return frozenset(id for id in found if id is not None)


def _awaited(tree: Tree, deployment: Deployment, eager: bool, unordered: Collection[int]) -> set[int]:
    """The operators whose progress most of their parent's matches would wait for."""
    found: set[int] = set()
    for each in tree:
        rules, is_sequence = each.rules, each.action is Connective.THEN
        takes_first = is_pair(each) and (rules.selection, rules.consumption) == ("first", "consume")
        takes_any = (is_sequence or each.action is Connective.AND) and not each.conditions and not each.group
        settles = eager and takes_first and takes_any and not deployment.parts.processing.cost_s(each.kind)
        if not settles and each.id not in unordered:
            # A last step completes each match, and brings its own progress along.
            found.update(each.children[:-1] if is_sequence else each.children)
    return found


def _pulls(
    tree: Tree, deployment: Deployment, rates: Mapping[int, Rate], pins: Mapping[int, int]
) -> tuple[list[Pull], list[Pull]]:
    """One for each leaf at most: that of the declared plan, or else the one that may turn out to pay."""
    parts, roles = deployment.parts, deployment.roles
    spreads = not isinstance(parts.adaptation, Adaptive) and not parts.constraints.limits

    def may_wait(leaf: Operator, stream: str) -> bool:
        if stream in roles.sources:
            return pins.get(leaf.id, roles.sources[stream]) == roles.sources[stream]
        return spreads and splits(leaf) and leaf.id not in pins and stream not in roles.leaving

    waiting = {
        each.id: len(roles.producers_of(each.stream))
        for each in tree
        if each.stream and may_wait(each, each.stream) and not parts.splitting.stays_with_parent(each)
    }
    pulled = list(cheapest_steps(tree, rates, deployment.tariff, parts.objective, waiting).pulls)
    assert isinstance(parts.communication, PushPull)
    free = waiting.keys() - {leaf.id for pull in pulled for leaf in pull.leaves}
    others: dict[int, Pull] = {}
    for each in tree if parts.communication.learns else ():
        direct = [pull for pull in possible_pulls(each, tree, free) if pull.is_direct]
        for pull in sorted(direct, key=lambda pull: rates[pull.operator.children[pull.trigger]].events_hz):
            others.setdefault(pull.leaves[0].id, pull)
    return [*pulled, *others.values()], pulled
