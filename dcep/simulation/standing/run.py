"""A run of standing queries: builds the parts from a config, lets them play, and records everything."""

import math
from collections import defaultdict
from collections.abc import Sequence

from dcep.adaptation.base import Adaptive
from dcep.archive.runfile import Timings, Write
from dcep.cep.events import Reading
from dcep.cep.needs import LOCATION, RADIUS, X, Y, needs
from dcep.cep.operators import streams
from dcep.middleware.context import Truth
from dcep.middleware.messages import Terms
from dcep.middleware.overlay import Overlay
from dcep.network.base import Terrain
from dcep.placement.automatic import Automatic
from dcep.simulation.base import Phases
from dcep.simulation.facts import record_readings
from dcep.simulation.proximity.feeding import Feeding
from dcep.simulation.recorder import Recorder
from dcep.simulation.standing.config import StandingConfig
from dcep.simulation.standing.outputs import Outputs
from dcep.simulation.standing.queries import Standing
from dcep.simulation.standing.truth import record_queries, truths
from dcep.simulation.standing.usage import record_usage
from dcep.simulation.world import World
from dcep.traces.contacts import Contacts
from dcep.traces.mobility.base import Roles
from dcep.traces.movement import Movement
from dcep.traces.workloads.proximity import FromProximity
from dcep.units import SECOND, nanoseconds


def play(config: StandingConfig, write: Write) -> Timings:
    world, seed, feeding = World(config, config.faults), config.seed, None
    roles, terrain, phases = world.roles, world.terrain, world.phases
    if config.proximity and isinstance(config.workload, FromProximity):
        feeding = Feeding(config, config.proximity, config.workload, config.trees, world)
    readings = feeding.due if feeding else run_readings(config, roles, world.movement)
    standing, all_streams = config.standing(roles), streams(*config.trees)
    payloads, adapts = config.workload.payloads(all_streams), isinstance(config.adaptation, Adaptive)
    references, outputs = truths(standing, readings, config.middleware.event_bytes, payloads)
    recorder = Recorder(write, references)

    overlay = Overlay(
        world.network,
        recorder,
        config.middleware,
        roles=roles,
        readings=feeding.ids if feeding else len(readings),
        seed=seed,
        buffer_ns=nanoseconds(config.buffer_s),
        payload_bytes=payloads,
        parts=config,
        keeps_readings=adapts or isinstance(config.placement, Automatic),
        readings_hz=config.workload.readings_hz,
        truth=_truth(config, terrain, outputs) if config.placement.oracle else None,
    )
    for fault in world.faults:
        overlay.suffer(fault)
    if config.linger_s is not None:  # the experimenter's view: no node learns of it
        medium, linger_ns = overlay.medium, nanoseconds(config.linger_s)
        recorder.when_all_are_notified(lambda: medium.end_by(max(medium.now, phases.drain_ns) + linger_ns))
    for each in standing:
        terms = _terms(config, each, roles)
        overlay.subscribe(each.query.tree, terms, each.sink, each.subscribed_ns, each.end_ns)
    if feeding:
        feeding.start(overlay, recorder)
    else:
        _read(overlay, all_streams, readings, phases)
    end_ns = overlay.run(phases.horizon_ns)

    timings = feeding.cast.close() if feeding else {}
    world.record(recorder, overlay.power, [each.sink for each in standing], end_ns)
    record_readings(
        recorder, feeding.close() if feeding else readings, lambda each: roles.sources[each.stream]
    )
    record_queries(recorder, standing, references)
    record_usage(recorder, config, roles, terrain.links, standing, outputs)
    recorder.flush()
    return timings


def _read(overlay: Overlay, all_streams: Sequence[str], readings: Sequence[Reading], phases: Phases) -> None:
    by_stream = defaultdict(list)
    for reading in readings:
        by_stream[reading.stream].append(reading)
    for stream in all_streams:
        overlay.read(stream, by_stream[stream], phases.readings_ns, phases.drain_ns)


def _terms(config: StandingConfig, standing: Standing, roles: Roles) -> Terms:
    pinned = config.constraints.pinned if standing.id <= config.queries.copies else {}
    return Terms(
        standing.id,
        config.placement,
        standing.start_ns,
        config.queries.share,
        # Sources cannot have been deployed for a query that comes later, or whose leaves may be elsewhere.
        pushed=config.placement.sources_push and not standing.query.start_s and not pinned,
        coordinator=standing.sink if isinstance(config.adaptation, Adaptive) else None,
        pins=tuple((int(id), roles.node(label, "constraints.pinned")) for id, label in pinned.items()),
    )


def _truth(config: StandingConfig, terrain: Terrain, outputs: Sequence[Outputs]) -> Truth:
    length_s = config.length_s or 1
    return Truth(terrain.links.neighbours, [each.flows(length_s) for each in outputs])


def run_readings(config: StandingConfig, roles: Roles, movement: Movement | Contacts) -> list[Reading]:
    """The workload's. Where a query asks for a location that they lack, it is their source's at the time."""
    readings = config.workload.readings(config.trees, config.seed, config.phases.readings_ns)
    located = {need.stream for need in needs(*config.trees) if need.key in LOCATION}
    if not located:
        return readings
    lacking = set(LOCATION).difference(config.workload.attribute_names())

    def locate(reading: Reading) -> Reading:
        x = y = math.nan
        if isinstance(movement, Movement):
            x, y = movement.position(roles.sources[reading.stream], reading.time_ns / SECOND)
        location = {X: x, Y: y, RADIUS: config.workload.radius_m}
        known = {key: value for key, value in location.items() if key in lacking and not math.isnan(value)}
        return reading._replace(attributes={**reading.attributes, **known})

    return [locate(reading) if reading.stream in located else reading for reading in readings]
