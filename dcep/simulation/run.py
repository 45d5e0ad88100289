"""One run: builds the parts from a config, lets them play, and records everything."""

from dcep.archive.runfile import Write
from dcep.cep.reference import Reference
from dcep.cep.splitting import streams
from dcep.middleware.overlay import Overlay
from dcep.simulation.config import RunConfig
from dcep.simulation.facts import record_query, record_terrain
from dcep.simulation.recorder import Recorder
from dcep.simulation.totals import totalling
from dcep.units import nanoseconds


def simulate(config: RunConfig, write: Write) -> None:
    """Hands `write` the rows of each table, in chunks."""
    if config.log.level == "full":
        _play(config, write)
    else:
        with totalling(write) as write_totals:
            _play(config, write_totals)


def _play(config: RunConfig, write: Write) -> None:
    scenario, tree, phases, seed = config.scenario, config.query.tree, config.phases, config.seed
    roles = scenario.roles(seed)
    movement = scenario.movement(seed, config.duration_s)
    terrain = config.network.terrain(movement, scenario.range_m, config.duration_s)
    readings = config.workload.readings(tree, seed, phases.readings_ns)
    reference = Reference(tree, readings)
    recorder = Recorder(write, reference)

    network = config.network.build(terrain, seed, config.log.beacons)
    buffer_ns = nanoseconds(config.buffer_s)
    overlay = Overlay(network, recorder, config.middleware, roles.sources, buffer_ns, seed, len(readings))
    overlay.subscribe(tree, config.placement, roles.sink, phases.subscription_ns)
    for stream in streams(tree):
        own = [reading for reading in readings if reading.stream == stream]
        overlay.read(stream, own, phases.readings_ns, phases.drain_ns)
    end_ns = overlay.run(phases.horizon_ns)

    recorder.row("phases", (*phases, end_ns))
    recorder.beacons(network.beacon_totals())
    record_terrain(recorder, terrain, roles)
    record_query(recorder, tree, roles, readings, reference)
    recorder.flush()
