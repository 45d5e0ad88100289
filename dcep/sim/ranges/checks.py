"""Who takes part in range queries, and what can be told about them without simulating."""

from collections.abc import Iterator
from math import inf

from dcep.apps.ranges.settings import MAX_CONSUMERS, MobileQuery
from dcep.cep.needs import QueryDemand, surprises
from dcep.cep.operators import atoms, streams
from dcep.errors import InputError
from dcep.net.network import MAX_PAYLOAD_BYTES
from dcep.placement.guard import check_policy_settings
from dcep.scenario.producers import present
from dcep.scenario.roles import Roles
from dcep.scenario.workloads.base import check_readings
from dcep.scenario.workloads.sensors import Sensors
from dcep.sim.applications import CONTINUOUS
from dcep.sim.config import RunConfig
from dcep.sim.generated import GeneratedQuery

MAX_FIXES = 2_000_000  # of all consumers, each of which may be a switch


def sensors_of(settings: MobileQuery, roles: Roles) -> list[int]:
    if settings.sensors is None:
        return sorted({node for stream in roles.streams for node in roles.producers_of(stream)})
    return roles.matching(settings.sensors, "mobile_query.sensors")


def candidates_of(settings: MobileQuery, roles: Roles) -> list[int]:
    """For consumers: those that are named, or else all that have no role in the scenario and no wire."""
    if isinstance(settings.consumers, list):
        return roles.matching(settings.consumers, "mobile_query.consumers")
    return sorted(
        set(range(len(roles.labels))) - {roles.sink, *roles.sources.values(), *roles.having("wired")}
    )


def check(config: RunConfig, roles: Roles) -> None:
    settings = config.mobile_query
    assert settings
    if not config.scenario.has_positions:
        raise InputError("mobile_query: ranges need positions, which a contact trace does not have")
    _check_query(config, settings)
    sensors, candidates = sensors_of(settings, roles), candidates_of(settings, roles)
    consumers = len(candidates) if isinstance(settings.consumers, list) else settings.consumers
    roles.matching(settings.brokers if isinstance(settings.brokers, list) else (), "mobile_query.brokers")
    if not sensors:
        raise InputError("mobile_query.sensors: the scenario has no sources; name some nodes")
    if consumers > (most := min(len(candidates), MAX_CONSUMERS)):
        raise InputError(f"mobile_query.consumers: expected at most {most:,}")
    if settings.start_s >= config.length_s:
        raise InputError(f"mobile_query.start_s: the readings last only {config.length_s:g} s")
    check_readings(len(sensors) * config.workload.size(QueryDemand([config.range_tree])))
    if consumers * config.length_s / settings.location.period_s > MAX_FIXES:
        raise InputError(f"mobile_query.location.period_s: all consumers may have {MAX_FIXES:,} fixes")
    if config.linger_s is not None:
        raise InputError("linger_s: what a range should yield is known only once the run is over")
    if policy := config.placement:
        if policy.replicates or policy.spreads:
            what = "makes replicas" if policy.replicates else "spreads groups"
            raise InputError(f"placement: {policy.name} {what}, which range queries do not have")
        check_policy_settings(policy, roles.labels, streams(config.range_tree))
        if CONTINUOUS not in config.applications:
            config.objective.check(config.range_tree, streams(config.range_tree))


def _check_query(config: RunConfig, settings: MobileQuery) -> None:
    query, workload, alone = config.query, config.workload, CONTINUOUS not in config.applications
    if isinstance(query, GeneratedQuery) and (alone or not settings.text):
        raise InputError("query: a generated query is made for one source a stream; give a query.text")
    if settings.text and alone:
        raise InputError("mobile_query.text: needs continuous=true; or else give a query.text")
    if not isinstance(workload, Sensors):
        raise InputError(
            "workload: mobile queries need periodic, poisson or bursty, or your own that derives from Sensors"
        )
    if {"x", "y"} & set(workload.attributes):
        raise InputError("workload.attributes: a reading's x and y are its sensor's")
    for key in (key for key in ("sink", "start_s", "end_s", "lead_s") if alone and getattr(query, key)):
        raise InputError(f"query.{key}: does not apply to range queries")
    tree = config.range_tree
    for atom in (atom for atom in atoms(tree) if atom.count > 1 and not atom.aggregate):
        raise InputError(f"query: `{atom}` counts along one source, and a range has many; use count(...)")
    workload.check(QueryDemand([tree]))
    for key, named in workload.named_streams().items() if alone else ():
        for stream in sorted(set(named).difference(streams(tree))):
            raise InputError(f"workload.{key}: the query reads no stream {stream!r}")
    workload.check_payloads(QueryDemand([tree]), MAX_PAYLOAD_BYTES - config.middleware.event_bytes)


def warnings(config: RunConfig) -> Iterator[str]:
    settings = config.mobile_query
    assert settings
    yield from surprises(config.range_tree)
    if config.objective.rates == "measured":
        yield "objective.rates=measured changes no range's plan, as each is made before its operators run"
    if (settings.history != "none" or settings.reuse) and settings.history_s <= settings.lookback_s:
        yield "mobile_query.history_s does not cover lookback_s, so results will be missed"
    if config.buffer_s == inf and (roles := config.roles()).producers:
        movement = config.scenario.checked_movement(config.seed, config.duration_s)
        start_ns, end_ns = config.phases.readings_ns, config.phases.drain_ns
        spans = (present(movement, node) for node in sensors_of(settings, roles))
        if not all(any(came <= start_ns and end_ns < left for came, left in own) for own in spans):
            yield "mobile_query: a range waits for ever for a sensor that has left; set a finite buffer_s"
