"""What can be told about continuous queries without simulating them, beyond each key's own range."""

from collections import Counter
from collections.abc import Iterator
from math import inf

from dcep.cep.needs import needs, surprises
from dcep.cep.operators import streams
from dcep.core.readings import X, Y
from dcep.errors import InputError
from dcep.net.network import MAX_PAYLOAD_BYTES
from dcep.placement.automatic import Automatic, policies_in
from dcep.placement.goals import operator_id
from dcep.placement.guard import check_policy_settings
from dcep.placement.multi_sink import MultiSink
from dcep.placement.planning import Scheduler
from dcep.placement.tiers import ByClass
from dcep.placement.triggers import Adaptive, Thesis, Trigger, Violation
from dcep.scenario.roles import Roles
from dcep.scenario.workloads.proximity import FromProximity
from dcep.sim.config import RunConfig
from dcep.sim.continuous.readings import check_workload, workload_warnings
from dcep.sim.proximity.sources import check_sources
from dcep.sim.queries import ScheduledQuery


def scheduled(config: RunConfig, roles: Roles) -> list[ScheduledQuery]:
    first_ns, lead_s = config.phases.readings_ns, config.scenario.subscription_s
    return config.queries.scheduled(config.query, roles, config.seed, first_ns, lead_s)


def check(config: RunConfig, roles: Roles) -> None:
    _check_streams(config, roles)
    _check_workload(config, roles)
    _check_queries(config, roles)
    _check_goals(config, roles)
    check_policy_settings(config.placement, roles.labels, roles.streams)
    _check_spreading(config, roles)
    config.cep.check(config.buffer_s)


def warnings(config: RunConfig) -> Iterator[str]:
    if isinstance(config.workload, FromProximity):
        for stream in sorted(config.workload.nodes.keys() - streams(*config.trees)):
            yield f"workload.nodes: no query reads the stream {stream!r}"
    yield from workload_warnings(config)
    if isinstance(config.placement, Automatic) and not config.network.carries:
        yield f"network={config.network.kind} carries nothing, so placement=automatic only moves operators"
    if config.objective.rates == "measured" and not isinstance(config.adaptation, Trigger):
        yield f"objective.rates=measured changes no plan, as adaptation={config.adaptation.name} makes none"
    if isinstance(config.placement, Scheduler) and isinstance(config.adaptation, Thesis):
        yield f"placement={config.placement.name} plans no moves, as hosts decide under adaptation=thesis"
    if isinstance(config.placement, MultiSink) and (
        isinstance(config.adaptation, Adaptive) or config.constraints.any
    ):
        yield "under adaptation or constraints, placement=multi_sink makes no copies, and no survey"
    if isinstance(config.adaptation, Violation) and config.constraints.delay_s is None:
        yield "without constraints.delay_s, adaptation=violation only answers failed hosts"
    if config.scenario.drain_s <= (config.middleware.producer_patience_s or -1) < inf:
        yield "middleware.producer_patience_s outlasts scenario.drain_s, so the last results may never come"
    for tree in config.trees:
        yield from surprises(tree)


def _check_streams(config: RunConfig, roles: Roles) -> None:
    named = {
        "query": streams(config.query.tree),
        **{f"queries.others.{at}": streams(query.tree) for at, query in enumerate(config.queries.others)},
        **{f"workload.{key}": own for key, own in config.workload.named_streams().items()},
    }
    for key, stream in ((key, stream) for key, own in named.items() for stream in own):
        if stream not in roles.streams:
            known = ", ".join(sorted(roles.streams)) or "none"
            raise InputError(f"{key}: no source produces stream {stream!r}; the scenario has {known}")


def _check_workload(config: RunConfig, roles: Roles) -> None:
    workload, trees = config.workload, config.trees
    if isinstance(workload, FromProximity):
        if not config.proximity:
            raise InputError("proximity: workload=proximity needs some events, as in proximity=warning")
        check_sources(config.proximity, workload, trees)
    check_workload(config, roles)
    workload.check_payloads(config.demand, MAX_PAYLOAD_BYTES - config.middleware.event_bytes)
    if not config.scenario.has_positions and any(
        need.key in (X, Y) and need.key not in workload.attribute_names() for need in needs(*trees)
    ):
        raise InputError("query: locations need positions, which a contact trace does not have")


def _check_queries(config: RunConfig, roles: Roles) -> None:
    queries, length_s = config.queries, config.length_s
    keyed = {"query": config.query} | {f"queries.others.{at}": each for at, each in enumerate(queries.others)}
    for key, query in keyed.items():
        if query.sink is not None:
            roles.node(query.sink, f"{key}.sink")
        if query.start_s > length_s:
            raise InputError(f"{key}.start_s: the readings last only {length_s:g} s")
    if config.query.start_s + queries.copies * queries.gap_s > length_s:
        raise InputError(f"queries.gap_s: the last copy would start after the {length_s:g} s of readings")
    scheduled(config, roles)


def _check_spreading(config: RunConfig, roles: Roles) -> None:
    many = roles.producers.keys() & streams(*config.trees)
    if many and config.placement.sources_push:
        raise InputError(
            f"placement: the producers of {min(many)} come and go, so they must be subscribed to"
        )
    if config.middleware.producer_patience_s is not None and not roles.producers:
        raise InputError("middleware.producer_patience_s: no stream has many producers; see scenario.sources")
    for policy in policies_in(config.placement):
        several = True
        if isinstance(policy, ByClass):
            nodes = roles.members(policy.node_class, "placement.node_class") if policy.node_class else ()
            several = len(nodes) > 1 or policy.on_producers
        if policy.spreads and several and any(operator.group for tree in config.trees for operator in tree):
            adapts = isinstance(config.adaptation, Adaptive)
            if adapts or config.constraints.any:
                key = "adaptation" if adapts else "constraints"
                raise InputError(
                    f"{key}: needs each operator on one host, and placement={policy.name} spreads its groups"
                )


def _check_goals(config: RunConfig, roles: Roles) -> None:
    tree, constraints = config.query.tree, config.constraints
    config.objective.check(tree, roles.streams)
    for label in constraints.capacities:
        roles.node(label, "constraints.capacities")
    if constraints.has_totals:
        _check_totals(config, roles)
    for text, label in constraints.pinned.items():
        roles.node(label, "constraints.pinned")
        operator = tree[operator_id(text, tree, "constraints.pinned")]
        if operator.parent is not None and config.splitting.stays_with_parent(operator):
            raise InputError(
                f"constraints.pinned: splitting={config.splitting.name} keeps {text} with its parent"
            )
    for label, count in Counter(constraints.pinned.values()).items():
        if (capacity := constraints.capacity_of(label)) is not None and count > capacity:
            raise InputError(f"constraints.pinned: infeasible, as node {label} has a capacity of {capacity}")


def _check_totals(config: RunConfig, roles: Roles) -> None:
    """Room is booked when a continuous query is deployed, and by nothing else."""
    key = "constraints.total_" + ("capacities" if config.constraints.total_capacities else "capacity")
    for label in config.constraints.total_capacities:
        roles.node(label, key)
    several = config.queries.copies or config.queries.others
    if config.mobile_query:
        raise InputError(f"{key}: does not count the operators of range queries")
    if several and isinstance(config.placement, Automatic):
        raise InputError(f"{key}: with several queries, placement=automatic could break it as it switches")
    if isinstance(config.adaptation, Adaptive) and (several or config.placement.replicates):
        raise InputError(
            f"{key}: with several queries or replicas, a move could break it; use adaptation=none"
        )
