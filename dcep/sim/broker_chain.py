"""DCEP-Sim's experiment: events cross a chain of brokers, or are merely forwarded along it."""

import gc
import time
from itertools import count
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from dcep.apps.continuous.node import ContinuousQueries
from dcep.apps.runtime.deployment import Deployment, MiddlewareSettings, Parts
from dcep.apps.runtime.messages import QuerySpec
from dcep.archive.runfile import Write
from dcep.cep.events import Event
from dcep.cep.limits import Limits
from dcep.cep.operators import Operator, Tree
from dcep.cep.patterns import Atom, Connective
from dcep.cep.reference import Reference
from dcep.core.garbage import without_cycle_collection
from dcep.core.movement import Movement, numbered
from dcep.core.readings import ATTRIBUTE, Reading
from dcep.core.records import Kind
from dcep.core.settings import Integer, Settings
from dcep.core.units import MAX_NODES, SECOND
from dcep.net.network import NOBODY, Network
from dcep.net.networks.radio import Olsr
from dcep.net.networks.wired import Wired
from dcep.net.stack import Stack
from dcep.net.transport.fixed_timer import FixedTimer
from dcep.placement.baselines import Centralized
from dcep.scenario.roles import Roles
from dcep.scenario.workloads.base import MAX_READINGS
from dcep.sim.config import Phases
from dcep.sim.recorder import (
    Notifications,
    Recorder,
    record_expected,
    record_operators,
    record_readings,
    record_topology,
)

WARMUP_S = DRAIN_S = 60
STREAM = "A"


class BrokerChain(Settings):
    """Node 0 reads once a second, the brokers follow, and the sink is last."""

    network: Literal["wired", "olsr"]
    brokers: Annotated[Integer, Field(ge=1, le=MAX_NODES - 2)]
    events: Annotated[Integer, Field(ge=1, le=MAX_READINGS)]
    operators: Annotated[Integer, Field(ge=1, le=100)]  # on each broker, one after another
    cep: bool  # false forwards bare datagrams, with no middleware on any node
    middleware: MiddlewareSettings
    seed: int = 1

    @model_validator(mode="after")
    def _within_reach(self) -> Self:
        if self.network == "olsr" and self.brokers >= (hops := Olsr(kind="olsr").hop_limit):
            raise ValueError(f"brokers: by radio, IP's hop limit allows at most {hops - 1}")
        return self

    def roles(self) -> Roles:
        return Roles(numbered(self.brokers + 2), sink=self.brokers + 1, sources={STREAM: 0})

    def tree(self) -> Tree:
        """A leaf and then `|` operators, each with one input, so that every event crosses every link."""
        last = self.brokers * self.operators if self.cep else 0
        return tuple(
            Operator(
                id,
                Connective.OR if id else Atom(STREAM),
                children=(id - 1,) if id else (),
                parent=id + 1 if id < last else None,
            )
            for id in range(last + 1)
        )


def simulate_chain(chain: BrokerChain, write: Write) -> float:
    """Gives the CPU seconds from the first reading to the end of the log: set-up is left out."""
    start_ns, drain_ns = WARMUP_S * SECOND, (WARMUP_S + chain.events) * SECOND
    phases = Phases(0, start_ns, drain_ns, drain_ns + DRAIN_S * SECOND)
    movement = Movement.from_tracks([[(0, 15 * node, 0)] for node in range(chain.brokers + 2)])
    roles = chain.roles()
    model = Wired(kind="wired") if chain.network == "wired" else Olsr(kind="olsr")
    topology = model.connect(movement, range_m=20, duration_s=phases.horizon_ns / SECOND)
    network, tree = model.build(topology, chain.seed), chain.tree()
    readings = [
        Reading(id, start_ns + id * SECOND, STREAM, id, {ATTRIBUTE: 0.0}) for id in range(chain.events)
    ]
    reference = Reference((Operator(0, Atom(STREAM)),), readings)  # every reading should arrive
    recorder = Recorder(write)
    notifications = Notifications(recorder, 0, reference)

    play = _process if chain.cep else _forward
    gc.collect()  # or one run would be timed clearing up after another
    with without_cycle_collection():
        started, end_ns = play(chain, network, recorder, notifications, readings, phases)
        recorder.flush()
        cpu_s = time.process_time() - started

    recorder.row("phases", *phases, end_ns)
    recorder.network_totals(network)
    recorder.row("queries", 0, roles.sink, STREAM, 0, start_ns, None, len(readings), None)
    record_topology(recorder, topology, [roles.sink])
    record_readings(recorder, readings, lambda reading: roles.sources[STREAM])
    record_operators(recorder, 0, tree if chain.cep else ())
    record_expected(recorder, 0, reference)
    recorder.flush()
    return cpu_s


def _process(
    chain: BrokerChain,
    network: Network,
    recorder: Recorder,
    notifications: Notifications,
    readings: list[Reading],
    phases: Phases,
) -> tuple[float, int]:
    parts = Parts(transport=FixedTimer.option(), middleware=chain.middleware)  # the paper's model
    roles, tree, started = chain.roles(), chain.tree(), []
    stack = Stack(network, recorder, roles.labels, chain.seed, parts.resources)
    deployment = Deployment(parts, roles, chain.seed, 0, False, Limits(len(readings)), count(len(readings)))
    queries = ContinuousQueries(
        stack, deployment, lambda time_ns, query, event: notifications.note(time_ns, event)
    )
    hosts = [-(-operator.id // chain.operators) for operator in tree]
    queries.deploy(tree, QuerySpec(0, Centralized(kind="centralized")), hosts, sink=chain.brokers + 1)
    stack.clock.after(phases.readings_ns, lambda: started.append(time.process_time()))
    stack.clock.process(queries.source(STREAM).run(readings, phases.readings_ns, phases.drain_ns))
    stack.run(phases.horizon_ns)
    queries.close()
    return started[0], stack.clock.now


def _forward(
    chain: BrokerChain,
    network: Network,
    recorder: Recorder,
    notifications: Notifications,
    readings: list[Reading],
    phases: Phases,
) -> tuple[float, int]:
    def advance(until_ns: int) -> None:
        while True:
            time_ns, id = network.advance(until_ns)
            if id != NOBODY:
                notifications.note(time_ns, Event.of_reading(readings[id]))
            elif network.log_due:
                recorder.hops(network.take_hops(), network.take_receptions())
            else:
                return

    advance(phases.readings_ns)
    started = time.process_time()
    for reading in readings:
        advance(reading.time_ns)
        recorder.row("contents", reading.id, reading.id, reading.id, None, None, None)
        network.send(reading.id, 0, chain.brokers + 1, chain.middleware.event_bytes, Kind.EVENT)
    # On the air, idle seconds cost time too, so only cables, on which they are free, are drained in full.
    end_ns = phases.horizon_ns if chain.network == "wired" else phases.drain_ns
    advance(end_ns)
    network.finish()
    recorder.hops(network.take_hops(), network.take_receptions())
    return started, end_ns
