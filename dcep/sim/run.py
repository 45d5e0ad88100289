"""One run: checks its config, and lets its applications play on one stack."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from math import inf
from pathlib import Path
from pkgutil import resolve_name
from traceback import walk_tb
from typing import Any, cast

from dcep.apps.runtime.deployment import PRODUCER_PATIENCE_S
from dcep.archive.runfile import Timings, Write
from dcep.cep.operators import streams
from dcep.core.blame import among
from dcep.core.garbage import without_cycle_collection
from dcep.core.parts import check_unchanged, sources_behind, suspects
from dcep.core.settings import Settings, validated
from dcep.core.sources import Source, source_of
from dcep.core.units import MAX_SECONDS, SECOND
from dcep.errors import InputError
from dcep.placement.communication import PushPull
from dcep.scenario.roles import Roles
from dcep.scenario.workloads.proximity import FromProximity
from dcep.sim.applications import APPLICATIONS, CONTINUOUS, played
from dcep.sim.config import RunConfig
from dcep.sim.generated import GeneratedQuery
from dcep.sim.hooks import check_hooks
from dcep.sim.infrastructure import class_warnings, equipped, with_backhaul
from dcep.sim.shared import Shared
from dcep.sim.world import Driver, World


@cache
def _driver(application: str) -> type[Driver]:
    return cast(type[Driver], resolve_name(APPLICATIONS[application].driver))


@contextmanager
def _past_the_policy(sources: list[Source]) -> Iterator[None]:
    """A policy's guard takes the blame for the plug-ins it calls, such as routing. This gives it back."""
    try:
        yield
    except InputError as error:
        others = {file for source in sources if source.group != "placement" for file in source.files[:1]}
        if (cause := error.__cause__) and any(
            Path(frame.f_code.co_filename) in others for frame, _ in walk_tb(cause.__traceback__)
        ):
            raise cause from None
        raise


@without_cycle_collection()  # so all its objects are still young when it ends, and go in one search
def simulate(config: RunConfig, write: Write, shared: Shared | None = None) -> Timings:
    """Hands `write` the rows of each table, in chunks."""
    sources = config.sources()
    # Any plug-in but a policy is handed what is shared, or makes it.
    if shared is None or any(source.group != "placement" for source in sources):
        shared = Shared()
    with among(suspects(sources)), _past_the_policy(sources):
        world = World(config, write, shared)
        drivers = [_driver(name)(world) for name in played(vars(config))]
        for driver in drivers:
            driver.start()
        world.stack.run(world.phases.horizon_ns)
        timings = {name: value for driver in drivers for name, value in driver.finish().items()}
        world.record()
        world.recorder.close()
        return timings


def checked(plain: dict[str, Any]) -> RunConfig:
    """From plain data, with every check that can be made without simulating."""
    return completed(parsed(plain))


def parsed(plain: dict[str, Any]) -> RunConfig:
    """With only the checks of each block by itself."""
    for group, digests in validated(_Planned, {"plug_ins": plain.get("plug_ins", {})}).plug_ins.items():
        for source in filter(None, (source_of(group, kind) for kind in digests)):
            check_unchanged(source, digests[source.kind])
    return validated(RunConfig, plain)


def completed(config: RunConfig, roles: Roles | None = None) -> RunConfig:
    """With the other checks, and what dcep fills in. It need not draw the `roles` of the scenario again."""
    named = config.named_sources()
    with among(suspects([*config.sources(), *named])):
        filled = _checked(config, roles)
        named = named if filled.query is config.query else filled.named_sources()
    plug_ins: dict[str, dict[str, str]] = {}
    for source in named:
        plug_ins.setdefault(source.group, {})[source.kind] = source.digest
    return filled.model_copy(update={"plug_ins": plug_ins})


class _Planned(Settings):
    plug_ins: dict[str, dict[str, str]]


def _checked(config: RunConfig, of_scenario: Roles | None) -> RunConfig:
    check_hooks(config)
    roles = config.roles(of_scenario)
    if (
        isinstance(config.query, GeneratedQuery)
        and config.query.text is None
        and CONTINUOUS in config.applications
    ):
        config = config.model_copy(update={"query": config.query.written(config.workload, roles.streams)})
    if config.query and not config.network.routes:
        raise InputError(f"network: {config.network.name} only broadcasts, and queries need routes; use olsr")
    config = _with_communication(with_backhaul(config, roles), roles)
    by_label = equipped(config, roles)
    for name in reversed(config.applications):
        _driver(name).check(by_label, roles)
    _check_setting(by_label, roles)
    if roles.producers and CONTINUOUS in config.applications and not config.middleware.producer_patience_s:
        patience_s = min(config.scenario.drain_s / 2, inf if config.network.carries else PRODUCER_PATIENCE_S)
        patience_s = max(patience_s, 2 * config.middleware.marker_interval_s)  # or it would give all up
        middleware = config.middleware.model_copy(update={"producer_patience_s": patience_s})
        config = config.model_copy(update={"middleware": middleware})  # so that the run stores it
    return config


def _with_communication(config: RunConfig, roles: Roles) -> RunConfig:
    """A policy that pulls does so wherever it can, and the run stores that."""
    continuous, exact = CONTINUOUS in config.applications, config.buffer_s == inf
    if config.communication and not continuous:
        raise InputError("communication: applies only to continuous queries; add one with continuous=true")
    if isinstance(config.communication, PushPull) and not exact:
        raise InputError("communication: push_pull needs buffer_s=inf, as an event must wait for its answer")
    if continuous and exact and not config.communication:
        thrift = config.placement.thrift
        if thrift.pulls and thrift.goes_twice(config.network.carries, roles.ferries):
            return config.model_copy(update={"communication": PushPull.option()})
    return config


def _check_setting(config: RunConfig, roles: Roles) -> None:
    phases, resources = config.phases, config.resources
    if config.duration_s > MAX_SECONDS:
        lengths_s = config.own_lengths_s | ({"workload": config.length_s} if config.workload else {})
        key = max(reversed(lengths_s), key=lengths_s.__getitem__)
        raise InputError(f"{key}: with the scenario's phases, a run may last at most {MAX_SECONDS:,} s")
    config.scenario.check(config.duration_s)
    config.network.check(roles.labels, config.duration_s)
    _check_phy(config)
    if config.network.needs_positions and not config.scenario.has_positions:
        raise InputError("network: loss by distance needs positions, which a contact trace does not have")
    config.faults.check(roles, phases.readings_ns, phases.horizon_ns)
    if CONTINUOUS not in config.applications:
        if resources.memory_bytes or resources.memories:
            raise InputError("resources: memory bounds only the operators of continuous queries")
        if any(fault.kind == "scarcity" for fault in config.faults.scripted):
            raise InputError("faults.scripted: scarcity befalls only the operators of continuous queries")


def _check_phy(config: RunConfig) -> None:
    phy, scenario = config.phy, config.scenario
    config.network.check_phy(phy)
    if phy and phy.power and not scenario.has_positions:
        raise InputError("phy.channel: power needs positions, which a contact trace does not have; use disk")
    if phy and phy.range_m not in (None, scenario.range_m):
        raise InputError(
            f"scenario.range_m: phy.tx_power_dbm sets it, to {phy.range_m} m; give one of the two"
        )


def warnings(*configs: RunConfig) -> list[str]:
    """Some may come twice."""
    found: list[str] = []
    asked = set()  # of scenarios, which configs often share, and which may have to go through a trace
    for config in configs:
        reads = CONTINUOUS in config.applications and not isinstance(config.workload, FromProximity)
        read = streams(*config.trees) if reads else []
        with among(suspects(sources_behind([config.scenario, config.workload]))):
            end_s = config.phases.drain_ns / SECOND
            if (question := (id(config.scenario), config.seed, end_s, *read)) not in asked:
                asked.add(question)
                found += config.scenario.warnings(config.seed, read, end_s)
            found += class_warnings(config)
            found += (warning for name in config.applications for warning in _driver(name).warnings(config))
    return found
