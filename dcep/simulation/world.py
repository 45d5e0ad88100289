"""What a run takes place in, whatever runs on its nodes."""

from collections.abc import Sequence
from dataclasses import replace

from dcep.middleware.power import Power
from dcep.simulation.base import Config
from dcep.simulation.facts import record_terrain
from dcep.simulation.faults import Faults, without_outages
from dcep.simulation.recorder import Recorder


class World:
    def __init__(self, config: Config, faults: Faults) -> None:
        scenario, seed = config.scenario, config.seed
        self.phases = phases = config.phases
        self.roles = config.roles()
        self.movement = scenario.movement(seed, config.duration_s)
        terrain = config.network.terrain(self.movement, scenario.range_m, config.duration_s)
        self.faults = faults.schedule(self.roles, terrain.links, seed, phases.readings_ns, phases.horizon_ns)
        self.terrain = replace(terrain, links=without_outages(terrain.links, self.faults))
        self.network = config.network.build(self.terrain, seed, config.log.beacons)

    def record(self, recorder: Recorder, power: Power, sinks: Sequence[int], end_ns: int) -> None:
        recorder.row("phases", (*self.phases, end_ns))
        recorder.network_totals(self.network)
        for node in range(len(self.roles.labels)):
            recorder.record(power.energy(node))
        record_terrain(recorder, self.terrain, sinks)
