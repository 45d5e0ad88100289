"""What a run takes place in, whatever runs on its nodes."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, count
from typing import Any

from dcep.apps.runtime.deployment import Deployment, Flows, Parts, Truth
from dcep.apps.runtime.resident import settle
from dcep.archive.runfile import Timings, Write
from dcep.cep.limits import Limits
from dcep.cep.operators import Tree, streams
from dcep.core.units import nanoseconds
from dcep.net.backhaul.layer import BackhaulNetwork
from dcep.net.backhaul.truth import Hops
from dcep.net.own import watch_unshared
from dcep.net.stack import Stack
from dcep.placement.automatic import Automatic, policies_in
from dcep.scenario.faults import without_outages
from dcep.scenario.producers import present
from dcep.scenario.roles import Roles
from dcep.sim.config import RunConfig
from dcep.sim.infrastructure import equipped, of_radios, with_all_positions
from dcep.sim.recorder import Recorder, record_backhaul, record_classes, record_topology
from dcep.sim.shared import Shared
from dcep.sim.truth import TrueTopology


class World:
    def __init__(self, config: RunConfig, write: Write, shared: Shared) -> None:
        scenario, seed, roles = config.scenario, config.seed, config.roles()
        roles = replace(roles, range_m=scenario.range_m)
        self.config, self.roles, self.shared = equipped(config, roles), roles, shared
        self.recorder = Recorder(write, totals=config.log.level == "metrics")
        self.phases = phases = config.phases
        self.movement = shared.once("movement", lambda: scenario.checked_movement(seed, config.duration_s))
        topology = shared.once(
            "topology",
            lambda: config.network.connect(
                of_radios(self.movement, roles), scenario.range_m, config.duration_s
            ),
        )
        faults = config.faults.schedule(
            self.roles, topology.links, seed, phases.readings_ns, phases.horizon_ns
        )
        links = without_outages(topology.links, faults)
        topology = replace(topology, phy=config.phy or topology.phy, faults=faults)
        radios = replace(topology, links=links, gps=config.gps, seed=seed, battery_share=self._battery)
        if isinstance(config.placement, Automatic):
            radios = replace(radios, idle_greetings=config.placement.idle_greetings)
        self.topology = with_all_positions(radios, self.movement)
        self._network = config.network.build(radios, seed, config.log.beacons)
        layout = None
        if backhaul := config.backhaul:
            layout = backhaul.layout(roles, self.topology.movement, scenario.in_metres, config.duration_s)
            layout = layout.cut(partial(without_outages, faults=faults))
            self._network = BackhaulNetwork(
                self._network, backhaul, layout, self.topology, config.log.beacons
            )
        self.truth = TrueTopology(self.topology, layout)
        self.stack = Stack(
            self._network, self.recorder, roles.labels, seed, self.config.resources, self.topology.locator
        )
        if roles.classes or roles.producers:
            self._silence_the_absent()
        # Only those with hooks, as any other may well keep a cache.
        policies = policies_in(config.placement) if config.placement else []
        self._checks = [watch_unshared(policy, "view.notes") for policy in policies if policy.__hooks__]
        for fault in faults:
            self.stack.suffer(fault)
        # Applications number their queries and readings on from one another's. Other events come after all.
        self.sinks: list[int] = []  # by query
        self.readings = 0
        self._event_ids: Iterator[int] | None = None
        self._limits: Limits | None = None  # of the operators on nodes

    def _silence_the_absent(self) -> None:
        for node in self.stack.nodes:
            # Presence begins at the even ones, and ends at the odd ones.
            changes_ns = list(chain.from_iterable(present(self.movement, node.id)))
            if changes_ns[:1] != [0]:
                node.silence(True)
            for number, time_ns in enumerate(changes_ns):
                if 0 < time_ns <= self.phases.horizon_ns:
                    self.stack.clock.daemon(time_ns, node.silence, number % 2 == 1)

    def _battery(self, node: int, now_ns: int) -> float:
        """Routing starts at time 0, before there is a stack."""
        return self.stack.nodes[node].battery_share(now_ns) if now_ns else 1.0

    def deployment(
        self, parts: Parts, trees: Sequence[Tree], flows: Mapping[int, Flows], **others: Any
    ) -> Deployment:
        """For an application of queries, once all readings are numbered.

        All such share one policy, which the first settles on the nodes.
        """
        config, first = self.config, self._event_ids is None
        self._event_ids = self._event_ids or count(self.readings)
        self._limits = self._limits or Limits(self.readings)
        deployment = Deployment(
            parts,
            self.roles,
            config.seed,
            nanoseconds(config.buffer_s),
            limits=self._limits,
            event_ids=self._event_ids,
            payload_bytes=config.workload.payloads(streams(*trees)),
            readings_hz=config.workload.readings_hz,
            truth=Truth(self._true_neighbours, flows, self._true_ways)
            if config.placement and config.placement.oracle
            else None,
            broadcasts=config.network.broadcasts,
            phy=self.topology.phy,
            sinks=self.sinks,
            **others,
        )
        if first and config.placement:
            settle(config.placement, self.stack, deployment)
        return deployment

    def _true_neighbours(self) -> list[list[int]]:
        return self.truth.neighbours(self.stack.clock.now, self._down())

    def _true_ways(self) -> Hops | None:
        return self.truth.ways(self.stack.clock.now, self._down()) if self.truth.backhaul else None

    def _down(self) -> list[int]:
        return [node.id for node in self.stack.nodes if node.down]

    def record(self) -> None:
        for check in self._checks:
            check()
        self.recorder.row("phases", *self.phases, self.stack.clock.now)
        self.recorder.network_totals(self._network)
        for node in self.stack.nodes:
            self.recorder.row("energy", node.id, *node.energy_nj())
        self.recorder.once(self.shared, "network", lambda to: record_topology(to, self.topology, self.sinks))
        record_classes(self.recorder, self.roles)
        if isinstance(self._network, BackhaulNetwork):
            record_backhaul(self.recorder, self._network)


class Driver(ABC):
    """Plays the users of one application, and sets what they get against the ground truth."""

    @abstractmethod
    def __init__(self, world: World) -> None:
        """Takes the numbers of its queries and readings."""

    @staticmethod
    @abstractmethod
    def check(config: RunConfig, roles: Roles) -> None:
        """Raises an InputError, without simulating."""

    @staticmethod
    @abstractmethod
    def warnings(config: RunConfig) -> Iterator[str]:
        """What was repaired in the input files, or may surprise."""

    @abstractmethod
    def start(self) -> None:
        """Installs the application on the stack."""

    @abstractmethod
    def finish(self) -> Timings:
        """Records the rest of its tables."""
