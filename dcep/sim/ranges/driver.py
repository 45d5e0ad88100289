"""Deploys a run's range queries. Once their ranges are known, it sets each against its ground truth."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import product
from math import dist, isnan

import numpy as np

from dcep.apps.ranges.consumer import Range
from dcep.apps.ranges.messages import READINGS
from dcep.apps.ranges.node import RangeNode
from dcep.apps.ranges.station import Service
from dcep.apps.runtime.deployment import Parts
from dcep.apps.runtime.messages import Port
from dcep.archive.runfile import Timings
from dcep.cep.needs import QueryDemand
from dcep.cep.operators import streams
from dcep.cep.reference import Reference
from dcep.core.movement import Movement, Point
from dcep.core.randomness import stream_seed
from dcep.core.readings import PRODUCER, RADIUS, Reading, X, Y, values_of
from dcep.core.records import NO_QUERY
from dcep.core.units import SECOND, nanoseconds
from dcep.net.location import Locator
from dcep.sim.ranges import checks
from dcep.sim.recorder import Notifications, record_expected, record_operators, record_readings
from dcep.sim.world import Driver, World


class RangeDriver(Driver):
    check, warnings = staticmethod(checks.check), staticmethod(checks.warnings)

    def __init__(self, world: World) -> None:
        assert world.config.mobile_query
        self._world, self._settings, self._tree = world, world.config.mobile_query, world.config.range_tree
        self._movement = world.topology.movement
        self._sites = {id: _site(self._movement, id) for id in checks.sensors_of(self._settings, world.roles)}
        self._readings, self._readers = self._read()
        self._sinks = dict(enumerate(self._consumers(), len(world.sinks)))  # by query
        self._start_ns = world.phases.readings_ns + nanoseconds(self._settings.start_s)
        world.readings += len(self._readings)
        world.sinks += self._sinks.values()

    def start(self) -> None:
        world, config, settings, tree = self._world, self._world.config, self._settings, self._tree
        brokers, start_ns, end_ns = self._brokers(), world.phases.readings_ns, config.readings_end_ns
        in_turn = tuple(brokers[(len(tree) - 1 - operator.id) % len(brokers)] for operator in tree)
        service = Service(settings, tree, in_turn, config.placement, self._sites)
        # A range has its own history, and nothing places it anew.
        transport = config.transport.model_copy(update={"failure_s": None, "history_s": 0.0})
        own = {key: getattr(config, key) for key in ("middleware", "processing", "data_store", "resources")}
        objective = config.objective
        if settings.text:  # then operators' numbers are those of the continuous query
            rates_hz = {key: hz for key, hz in objective.declared_hz.items() if key in streams(tree)}
            objective = objective.model_copy(update={"declared_hz": rates_hz})
        parts = Parts(transport=transport, objective=objective, **own)
        # Whatever the buffer, a range ends with a watermark.
        deployment = world.deployment(parts, [tree], {}, sends_watermarks=True)
        self._nodes = nodes = world.stack.install(partial(RangeNode, deployment=deployment, service=service))
        world.stack.sockets.unfinished += 1

        by_source = defaultdict(list)
        for reading in self._readings:
            by_source[self._readers[reading.id], reading.stream].append(reading)
        for number, (sensor, stream) in enumerate(product(self._sites, streams(tree))):
            home, port = service.home(sensor, stream), Port(NO_QUERY, READINGS, number)
            nodes[home].keep(sensor, stream, port)
            nodes[sensor].read(by_source[sensor, stream], home, port, start_ns, end_ns)

        self._ranges: list[Range] = []  # of all consumers, in order of time
        self._following = []
        for query, sink in self._sinks.items():
            locator = Locator(settings.location, self._movement, sink, config.seed)
            self._following.append(consumer := nodes[sink].consume(query, locator, self._ranges.append))
            world.stack.clock.after(self._start_ns, consumer.follow, end_ns)

    def finish(self) -> Timings:
        for consumer in self._following:
            consumer.close()
        for id in sorted(self._nodes):
            self._nodes[id].close()
        record_readings(self._world.recorder, self._readings, lambda reading: self._readers[reading.id])
        self._judge(self._readings)
        return {}

    def _judge(self, readings: Sequence[Reading]) -> None:
        """A query's expected events are numbered on from one range to the next."""
        recorder, circle = self._world.recorder, self._settings.circle
        times_ns = [reading.time_ns for reading in readings]
        x, y = (np.array([reading.attributes[key] for reading in readings], float) for key in (X, Y))
        expected, inputs = Counter[int](), Counter[int]()  # by query
        for each in self._ranges:
            first, last = bisect_left(times_ns, each.from_ns), bisect_left(times_ns, each.end_ns)
            inside = circle.contains(x[first:last] - each.centre[0], y[first:last] - each.centre[1])
            reference = Reference(
                self._tree, [readings[first + at] for at in np.flatnonzero(inside).tolist()]
            )
            query, numbers = each.query_id, (expected[each.query_id], each.range_id)
            notifications = Notifications(recorder, query, reference, *numbers)
            for time_ns, event in each.answers:
                notifications.note(time_ns, event)
            record_expected(recorder, query, reference, *numbers)
            span = each.from_ns, each.time_ns, each.end_ns, each.caught_up_ns, each.closed_ns
            place = *each.centre, circle.radius_m
            recorder.row("ranges", query, each.range_id, *place, *span, each.generation, each.prepared)
            expected[query] += len(reference.events)
            inputs[query] += reference.size
        for query, node in self._sinks.items():
            text, start_ns = self._world.config.range_text, self._start_ns
            recorder.row("queries", query, node, text, start_ns, start_ns, None, inputs[query], None)
            record_operators(recorder, query, self._tree)

    def _brokers(self) -> list[int]:
        """Given a count, the sink and the fixed sensors that are nearest to it at the first reading."""
        roles, wanted = self._world.roles, self._settings.brokers
        if isinstance(wanted, list):
            return [node for name in wanted for node in roles.matching([name], "mobile_query.brokers")]
        sink_at = self._movement.trajectory(roles.sink).at(self._world.phases.readings_ns / SECOND)
        distances_m = {
            node: dist(at, sink_at) for node, at in self._sites.items() if at and node != roles.sink
        }
        return [roles.sink, *sorted(distances_m, key=distances_m.__getitem__)][:wanted]

    def _consumers(self) -> list[int]:
        """Given a count, those that are there for longest while the sensors read."""
        world, wanted = self._world, self._settings.consumers
        candidates = checks.candidates_of(self._settings, world.roles)
        if isinstance(wanted, list):
            return candidates
        seconds = self._movement.window(world.phases.readings_ns / SECOND, world.config.length_s).presence_s()
        return sorted(sorted(candidates, key=lambda node: -np.round(seconds[node], 3))[:wanted])

    def _read(self) -> tuple[list[Reading], dict[int, int]]:
        """With the sensor of each, by id. Every sensor reads every stream, while it is there."""
        config, start_ns, samples = self._world.config, self._world.phases.readings_ns, []
        demand, names = QueryDemand([self._tree]), values_of(self._movement.labels)
        asked = any(need.key == PRODUCER for need in demand.needs)
        for sensor in self._sites:
            trajectory = self._movement.trajectory(sensor)
            named = {PRODUCER: names[sensor]} if asked else {}
            seed = stream_seed(config.seed, "sensor", self._movement.labels[sensor])
            for offset_ns, stream, attributes in config.workload.checked_samples(demand, seed):
                x, y = trajectory.at((start_ns + offset_ns) / SECOND)
                if not isnan(x):
                    located = {X: x, Y: y, RADIUS: config.workload.radius_m, **named, **attributes}
                    samples.append((start_ns + offset_ns, stream, sensor, located))
        samples.sort(key=lambda sample: sample[:3])
        counts, readings, readers = Counter[tuple[int, str]](), [], {}
        for id, (time_ns, stream, sensor, values) in enumerate(samples, self._world.readings):
            readings.append(Reading(id, time_ns, stream, counts[sensor, stream], values))
            counts[sensor, stream] += 1
            readers[id] = sensor
        return readings, readers


def _site(movement: Movement, node: int) -> Point | None:
    """None if it moves."""
    points = movement.track(node)[:, 1:]
    return (float(points[0, 0]), float(points[0, 1])) if (points == points[0]).all() else None
