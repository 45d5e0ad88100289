"""The readings of a run: the workload's, as the scenario's nodes take them."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import count
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dcep.core.movement import Movement, Point
from dcep.core.readings import LOCATION, PRODUCER, RADIUS, Reading, Row, Value, X, Y, values_of
from dcep.core.units import SECOND, nanoseconds
from dcep.errors import InputError
from dcep.scenario.producers import Producer, Producers, Series
from dcep.scenario.roles import Roles
from dcep.scenario.workloads.base import MAX_READINGS, Sample, check_readings
from dcep.scenario.workloads.telemetry import Telemetry
from dcep.scenario.workloads.trace import SensorTrace
from dcep.sim.config import RunConfig
from dcep.sim.generated import GeneratedQuery
from dcep.sim.round_search import check_groups
from dcep.sim.rounds import Rounds
from dcep.traces.contacts import Contacts

_Taken = tuple[int, str, Mapping[str, Value], int | None]  # a sample in the run's time, with its producer


def run_readings(config: RunConfig, roles: Roles, movement: Movement | Contacts) -> list[Reading]:
    """In order of time, stream and producer."""
    names, producers = values_of(roles.labels), _producers(config, roles, movement)
    taken: Iterable[_Taken] = ()
    if single := [stream for stream in config.demand.streams if stream not in producers]:
        samples = config.workload.samples_of(single, config.demand, config.seed)
        taken = sorted(_of_sources(config, roles, movement, samples, names), key=itemgetter(0, 1))
    if producers:
        many = _of_producers(config, roles, producers, names)
        taken = sorted([*taken, *many], key=itemgetter(0, 1)) if single else many
    sequences = defaultdict[tuple[str, int | None], Iterator[int]](count)
    return [
        Reading(id, time_ns, stream, next(sequences[stream, node]), attributes, node)
        for id, (time_ns, stream, attributes, node) in enumerate(taken)
    ]


def _producers(config: RunConfig, roles: Roles, movement: Movement | Contacts) -> Producers:
    """Of the queries' streams whose readings the workload makes node by node."""
    span_ns = config.phases.readings_ns, config.readings_end_ns
    return {
        stream: [
            Producer.of(config.scenario, movement, node, *span_ns) for node in roles.producers_of(stream)
        ]
        for stream in config.demand.streams
        if stream in roles.producers or config.workload.follows_motion
    }


def _asked(config: RunConfig, keys: Collection[str]) -> set[str]:
    """The streams of which a query needs any of those attributes."""
    return {need.stream for need in config.demand.needs if need.key in keys}


def _of_sources(
    config: RunConfig,
    roles: Roles,
    movement: Movement | Contacts,
    samples: Iterable[Sample],
    names: Sequence[Value],
) -> Iterator[_Taken]:
    """Where a query asks for a location or producer that they lack, it is their source's at the time."""
    start_ns, located, named = config.phases.readings_ns, _asked(config, LOCATION), _asked(config, [PRODUCER])
    lacking = set(LOCATION).difference(config.workload.attribute_names()) if located else ()
    for offset_ns, stream, attributes in samples:
        time_ns = start_ns + offset_ns
        if stream in located:
            x = y = math.nan
            if isinstance(movement, Movement):
                x, y = movement.position(roles.sources[stream], time_ns / SECOND)
            place = {X: x, Y: y, RADIUS: config.workload.radius_m}
            known = {key: value for key, value in place.items() if key in lacking and not math.isnan(value)}
            attributes = {**attributes, **known}
        if stream in named and PRODUCER not in attributes:
            attributes = {**attributes, PRODUCER: names[roles.sources[stream]]}
        yield time_ns, stream, attributes, None


def _of_producers(
    config: RunConfig, roles: Roles, producers: Producers, names: Sequence[Value]
) -> Iterator[_Taken]:
    """In order. Their attributes are rows of one table."""
    found, size = [], 0
    located, named = _asked(config, LOCATION), _asked(config, [PRODUCER]).union(roles.producers)
    for each in config.workload.series_by_producer(config.demand, config.seed, producers):
        there = each.producer.is_there(each.times_ns)
        times_ns = each.times_ns[there]
        check_readings(size := size + len(times_ns))
        columns = {key: column[there] for key, column in each.columns.items()}
        if each.stream in named:
            columns[PRODUCER] = np.array([names[each.producer.node]], object).repeat(len(times_ns))
        for key, column in zip((X, Y), each.producer.positions(times_ns), strict=True):
            columns.setdefault(key, column)
        if each.stream in located:
            columns.setdefault(RADIUS, np.full(len(times_ns), float(config.workload.radius_m)))
        found.append(each._replace(times_ns=times_ns, columns=columns))
    if not size:
        return
    found.sort(key=lambda each: (each.stream, each.producer.node))
    times_ns = np.concatenate([each.times_ns for each in found]) + config.phases.readings_ns
    order = np.argsort(times_ns, kind="stable")
    keys = dict.fromkeys(key for each in found for key in each.columns)
    table = {key: _column(found, key)[order] for key in keys}
    owners = np.repeat(np.arange(len(found)), [len(each.times_ns) for each in found])[order]
    streams = [each.stream for each in found]
    nodes = [each.producer.node if each.stream in roles.producers else None for each in found]
    found.clear()
    for at, (time_ns, owner) in enumerate(zip(times_ns[order].data, owners.data, strict=True)):
        yield time_ns, streams[owner], Row(table, at), nodes[owner]


def _column(found: Sequence[Series], key: str) -> NDArray[Any]:
    return np.concatenate(
        [each.columns[key] if key in each.columns else np.full(len(each.times_ns), np.nan) for each in found]
    )


def places(config: RunConfig, movement: Movement | Contacts) -> Mapping[str, dict[Value, Point]]:
    """By attribute, where each of its values lies: the road map that a deployment would have."""
    if isinstance(config.workload, Telemetry) and isinstance(movement, Movement):
        return config.workload.places(config.scenario, movement)
    return {}


def expected_size(config: RunConfig, roles: Roles, movement: Movement | Contacts) -> int:
    """About how many readings a run has."""
    length_ns = nanoseconds(config.length_s) + 1
    present = {
        stream: sum(end - start for each in own for start, end in each.spans) / length_ns
        for stream, own in _producers(config, roles, movement).items()
    }
    return config.workload.size_with(config.demand, present)


def check_workload(config: RunConfig, roles: Roles) -> None:
    """Whether it can give the queries what they read, from those nodes and within the limit."""
    workload, demand = config.workload, config.demand
    many = {stream: roles.producers[stream] for stream in demand.streams if stream in roles.producers}
    workload.check(demand)
    for tree in config.trees if isinstance(workload, Rounds) else ():
        check_groups(tree, roles.producers_of)
    if workload.follows_motion and not config.scenario.has_positions:
        raise InputError(f"workload: {workload.name} needs positions, which a contact trace does not have")
    for stream, nodes in many.items():
        if isinstance(config.query, GeneratedQuery):
            raise InputError(f"query: a generated query is made for one source a stream; {stream} has many")
        workload.check_producers(stream, [roles.labels[node] for node in nodes])
    for need in demand.needs:
        if need.key == PRODUCER and need.numeric and PRODUCER not in workload.attribute_names():
            labels = values_of([roles.labels[node] for node in roles.producers_of(need.stream)])
            if all(isinstance(label, str) for label in labels):
                raise InputError(f'query: a producer is a label; compare it as in producer == "{labels[0]}"')
    size = workload.size_with(demand, {stream: len(nodes) for stream, nodes in many.items()})
    if many and size > MAX_READINGS:  # only then is it worth finding out who is there
        size = expected_size(config, roles, config.scenario.checked_movement(config.seed, config.duration_s))
    check_readings(size)


def workload_warnings(config: RunConfig) -> Iterator[str]:
    yield from config.workload.warnings(config.demand)
    if isinstance(config.workload, SensorTrace):
        roles = config.roles()
        for stream in config.demand.streams:
            labels = [roles.labels[node] for node in roles.producers.get(stream, ())]
            yield from config.workload.silences(stream, labels or None)
