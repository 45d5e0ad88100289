"""A run of mobile queries."""

from collections import Counter, defaultdict
from itertools import count, product
from math import dist, isnan

import numpy as np

from dcep.archive.runfile import Timings, Write
from dcep.cep.events import Reading
from dcep.cep.needs import RADIUS, X, Y
from dcep.cep.operators import streams
from dcep.middleware.components.parts import Parts
from dcep.middleware.context import Context
from dcep.middleware.devices import Devices
from dcep.middleware.messages import NO_QUERY, Port
from dcep.mobile.consumer import Consumer
from dcep.mobile.messages import READINGS, Deployment
from dcep.mobile.node import Node
from dcep.proximity.location import Locator
from dcep.randomness import stream_seed
from dcep.simulation.facts import record_readings
from dcep.simulation.faults import Faults
from dcep.simulation.mobile.config import MobileConfig
from dcep.simulation.mobile.log import RangeLog
from dcep.simulation.recorder import Recorder
from dcep.simulation.world import World
from dcep.traces.mobility.base import Roles
from dcep.traces.movement import Movement, Point
from dcep.units import SECOND, nanoseconds


def play(config: MobileConfig, write: Write) -> Timings:
    world, recorder = World(config, Faults()), Recorder(write, [])
    settings, tree = config.mobile_query, config.query.tree
    roles, phases, movement, log = world.roles, world.phases, world.terrain.movement, RangeLog(recorder)
    sensors = config.sensors(roles)
    sites = {node: _site(movement, node) for node in sensors}
    brokers = _brokers(config, world, sites)
    hosts = tuple(brokers[(len(tree) - 1 - operator.id) % len(brokers)] for operator in tree)
    deployment = Deployment(settings, tree, hosts, sites)
    readings, readers = _readings(config, sensors, movement)

    nodes: dict[int, Node] = {}

    def node(id: int) -> Node:
        if id not in nodes:
            nodes[id] = Node(id, context, deployment, log)
        return nodes[id]

    # A range has its own history, and nothing places it anew.
    transport = config.transport.model_copy(update={"failure_s": None, "history_s": 0.0})
    parts = Parts(transport=transport, processing=config.processing)
    devices = Devices(world.network, recorder, parts.resources, roles.labels, node)
    context = _context(config, parts, roles, devices, recorder, len(readings))
    by_source = defaultdict(list)
    for reading, sensor in zip(readings, readers, strict=True):
        by_source[sensor, reading.stream].append(reading)
    for number, (sensor, stream) in enumerate(product(sensors, streams(tree))):
        home, port = deployment.home(sensor, stream), Port(NO_QUERY, READINGS, number)
        node(home).keep(sensor, stream, port)
        node(sensor).read(by_source[sensor, stream], home, port, phases.readings_ns, phases.drain_ns)
    start_ns, sinks = phases.readings_ns + nanoseconds(settings.start_s), _consumers(config, world)
    consumers = [
        Consumer(node(sink), query, Locator(settings.location, movement, sink, config.seed), log)
        for query, sink in enumerate(sinks)
    ]
    for consumer in consumers:
        devices.medium.after(start_ns, consumer.follow, phases.drain_ns)
    end_ns = devices.run(phases.horizon_ns)

    for consumer in consumers:
        consumer.close()
    for id in sorted(nodes):
        nodes[id].close()
    world.record(recorder, devices.power, sinks, end_ns)
    record_readings(recorder, readings, lambda reading: readers[reading.id])
    log.close(config, sinks, readings, start_ns)
    recorder.flush()
    return {}


def _context(
    config: MobileConfig, parts: Parts, roles: Roles, devices: Devices, recorder: Recorder, readings: int
) -> Context:
    return Context(
        devices.medium,
        devices.power,
        recorder,
        config.middleware,
        parts,
        roles,
        config.workload.payloads(streams(config.query.tree)),
        nanoseconds(config.buffer_s),
        marks=True,  # whatever the buffer, as a range ends with a marker
        keeps_readings=False,
        seed=config.seed,
        readings=readings,
        event_ids=count(readings),
        readings_hz=config.workload.readings_hz,
        truth=None,
    )


def _site(movement: Movement, node: int) -> Point | None:
    """None if it moves."""
    points = movement.track(node)[:, 1:]
    return (float(points[0, 0]), float(points[0, 1])) if (points == points[0]).all() else None


def _brokers(config: MobileConfig, world: World, sensors: dict[int, Point | None]) -> list[int]:
    """Given a count, the sink and the fixed sensors that are nearest to it at the first reading."""
    roles, wanted = world.roles, config.mobile_query.brokers
    if isinstance(wanted, list):
        return [roles.labels.index(label) for label in wanted]
    sink_at = world.terrain.movement.trajectory(roles.sink).at(world.phases.readings_ns / SECOND)
    distances_m = {node: dist(at, sink_at) for node, at in sensors.items() if at and node != roles.sink}
    return [roles.sink, *sorted(distances_m, key=distances_m.__getitem__)][:wanted]


def _consumers(config: MobileConfig, world: World) -> list[int]:
    """Given a count, those that are there for longest while the sensors read."""
    candidates, wanted = config.candidates(world.roles), config.mobile_query.consumers
    if isinstance(wanted, list):
        return candidates
    seconds = world.terrain.movement.window(world.phases.readings_ns / SECOND, config.length_s).presence_s()
    return sorted(sorted(candidates, key=lambda node: -np.round(seconds[node], 3))[:wanted])


def _readings(
    config: MobileConfig, sensors: list[int], movement: Movement
) -> tuple[list[Reading], list[int]]:
    """With the sensor of each. Every sensor reads every stream, while it is there."""
    workload, start_ns, samples = config.workload, config.phases.readings_ns, []
    for sensor in sensors:
        trajectory = movement.trajectory(sensor)
        seed = stream_seed(config.seed, "sensor", movement.labels[sensor])
        for offset_ns, stream, attributes in workload.samples([config.query.tree], seed):
            x, y = trajectory.at((start_ns + offset_ns) / SECOND)
            if not isnan(x):
                located = {X: x, Y: y, RADIUS: workload.radius_m, **attributes}
                samples.append((start_ns + offset_ns, stream, sensor, located))
    samples.sort(key=lambda sample: sample[:3])
    counts, readings = Counter[tuple[int, str]](), []
    for id, (time_ns, stream, sensor, values) in enumerate(samples):
        readings.append(Reading(id, time_ns, stream, counts[sensor, stream], values))
        counts[sensor, stream] += 1
    return readings, [sample[2] for sample in samples]
