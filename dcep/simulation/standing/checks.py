"""What can be told about a run without simulating it, beyond each key's own range."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from dcep.adaptation.base import Adaptive, Replanning
from dcep.adaptation.violation import Violation
from dcep.cep.needs import X, Y, needs
from dcep.cep.operators import streams
from dcep.errors import InputError
from dcep.network.base import MAX_PAYLOAD_BYTES
from dcep.placement._goals import operator_id
from dcep.placement._guard import check_policy_settings
from dcep.placement._planning import Planner
from dcep.placement.automatic import Automatic
from dcep.simulation.proximity.config import check_proximity
from dcep.simulation.proximity.feeding import check_feeding
from dcep.traces.mobility.base import Roles
from dcep.traces.workloads.proximity import FromProximity

if TYPE_CHECKING:
    from dcep.simulation.standing.config import StandingConfig


def check(config: "StandingConfig", roles: Roles) -> None:
    """Raises an InputError."""
    config.check_routes()
    _check_streams(config, roles)
    _check_proximity(config, roles)
    _check_workload(config)
    config.check_setting(roles, "workload")
    _check_queries(config, roles)
    _check_nodes(config, roles)
    _check_components(config, roles)
    _check_goals(config, roles)


def warnings(config: "StandingConfig") -> Iterator[str]:
    if isinstance(config.placement, Automatic) and not config.network.carries:
        yield f"network={config.network.kind} carries nothing, so placement=automatic only moves operators"
    if config.objective.rates == "measured" and not isinstance(config.adaptation, Replanning):
        yield f"objective.rates=measured changes no plan, as adaptation={config.adaptation.name} makes none"
    limits = config.constraints.model_copy(update={"pinned": {}})
    if isinstance(config.adaptation, Adaptive) and config.adaptation.hosts_decide and limits.any:
        yield f"adaptation={config.adaptation.name} moves without regard to capacity or delay bounds"
    if isinstance(config.adaptation, Violation) and config.constraints.delay_s is None:
        yield "without constraints.delay_s, adaptation=violation only answers failed hosts"


def _check_nodes(config: "StandingConfig", roles: Roles) -> None:
    by_label: dict[str, Iterable[str]] = {
        "processing.speeds": config.processing.speeds,
        "resources.batteries": config.resources.batteries,
        "resources.memories": config.resources.memories,
        "constraints.capacities": config.constraints.capacities,
        "constraints.pinned": config.constraints.pinned.values(),
    }
    for key, labels in by_label.items():
        for label in labels:
            roles.node(label, key)
    phases = config.phases
    config.faults.check(roles, phases.readings_ns, phases.horizon_ns)


def _check_components(config: "StandingConfig", roles: Roles) -> None:
    check_policy_settings(config.placement, roles.labels, roles.sources)
    config.cep.check(config.buffer_s)
    if config.queries.share and config.placement.replicates:
        raise InputError(
            f"queries.share: placement={config.placement.kind} makes replicas, which cannot be shared"
        )


def _check_goals(config: "StandingConfig", roles: Roles) -> None:
    tree, constraints, adapts = config.query.tree, config.constraints, isinstance(config.adaptation, Adaptive)
    config.objective.check(tree, roles.sources)
    for text in constraints.pinned:
        operator = tree[operator_id(text, tree, "constraints.pinned")]
        if operator.parent is not None and config.splitting.stays_with_parent(operator):
            raise InputError(
                f"constraints.pinned: splitting={config.splitting.name} keeps {text} with its parent"
            )
    for label, count in Counter(constraints.pinned.values()).items():
        if (capacity := constraints.capacity_of(label)) is not None and count > capacity:
            raise InputError(f"constraints.pinned: infeasible, as node {label} has a capacity of {capacity}")
    if isinstance(config.placement, Automatic):
        if adapts or constraints.any:
            raise InputError(f"{'adaptation' if adapts else 'constraints'}: placement=automatic takes none")
        for name, setup in config.placement.classes.items():
            if isinstance(setup.placement, Planner):
                raise InputError(f"placement.classes.{name}: expected a policy that decides from routes")
    if adapts and config.queries.share:
        raise InputError(
            "queries.share: an operator that serves several queries cannot move; use adaptation=none"
        )


def _check_streams(config: "StandingConfig", roles: Roles) -> None:
    named = {
        "query": streams(config.query.tree),
        **{f"queries.others.{at}": streams(query.tree) for at, query in enumerate(config.queries.others)},
        **{f"workload.{key}": own for key, own in config.workload.named_streams().items()},
    }
    for key, stream in ((key, stream) for key, own in named.items() for stream in own):
        if stream not in roles.sources:
            known = ", ".join(sorted(roles.sources)) or "none"
            raise InputError(f"{key}: no source produces stream {stream!r}; the scenario has {known}")


def _check_proximity(config: "StandingConfig", roles: Roles) -> None:
    if isinstance(config.workload, FromProximity):
        if not config.proximity:
            raise InputError("proximity: workload=proximity needs some events, as in proximity=warning")
        check_proximity(config, config.proximity, roles)
        check_feeding(config.proximity, config.workload, config.trees)


def _check_workload(config: "StandingConfig") -> None:
    workload, trees = config.workload, config.trees
    workload.check(trees)
    workload.check_size(trees)
    workload.check_payloads(trees, MAX_PAYLOAD_BYTES - config.middleware.event_bytes)
    if not config.scenario.has_positions and any(
        need.key in (X, Y) and need.key not in workload.attribute_names() for need in needs(*trees)
    ):
        raise InputError("query: locations need positions, which a contact trace does not have")


def _check_queries(config: "StandingConfig", roles: Roles) -> None:
    queries, length_s = config.queries, config.length_s
    keyed = {"query": config.query} | {f"queries.others.{at}": each for at, each in enumerate(queries.others)}
    for key, query in keyed.items():
        if query.sink is not None:
            roles.node(query.sink, f"{key}.sink")
        if query.start_s > length_s:
            raise InputError(f"{key}.start_s: the readings last only {length_s:g} s")
    if config.query.start_s + queries.copies * queries.gap_s > length_s:
        raise InputError(f"queries.gap_s: the last copy would start after the {length_s:g} s of readings")
    config.standing(roles)
