"""One run: builds the parts from a config, lets them play, and records everything."""

import numpy as np

from dcep.archive.runfile import Write
from dcep.cep.events import Reading
from dcep.cep.patterns import Atom
from dcep.cep.reference import Reference
from dcep.cep.splitting import Tree, streams
from dcep.middleware.overlay import Overlay
from dcep.network.base import Terrain
from dcep.simulation.config import RunConfig
from dcep.simulation.recorder import Recorder, nullable
from dcep.traces.links import links_in_range
from dcep.traces.mobility.base import Roles
from dcep.traces.workloads.base import ATTRIBUTE
from dcep.units import NEVER, SECOND, nanoseconds


def simulate(config: RunConfig, write: Write) -> None:
    """Hands `write` the rows of each table, in chunks."""
    scenario, tree, phases, seed = config.scenario, config.query.tree, config.phases, config.seed
    roles = scenario.roles()
    movement = scenario.movement(seed, config.duration_s)
    terrain = Terrain(
        links_in_range(movement, scenario.range_m, config.duration_s), movement, scenario.range_m
    )
    readings = config.workload.readings(tree, seed, phases.readings_ns)
    reference = Reference(tree, readings)
    recorder = Recorder(write, reference)

    network = config.network.build(terrain, seed, config.log.beacons)
    overlay = Overlay(
        network,
        recorder,
        config.middleware,
        config.placement,
        roles.sources,
        nanoseconds(config.buffer_s),
        seed,
        first_event_id=len(readings),
    )
    overlay.subscribe(tree, roles.sink, phases.subscription_ns)
    for stream in streams(tree):
        own = [reading for reading in readings if reading.stream == stream]
        overlay.read(stream, own, phases.readings_ns, phases.drain_ns)
    end_ns = overlay.run(phases.horizon_ns)

    recorder.row("phases", (*phases, end_ns))
    beacons = network.beacon_totals()
    recorder.records("beacons", beacons, node=np.arange(len(beacons)))
    _record_terrain(recorder, terrain, roles)
    _record_query(recorder, tree, roles, readings, reference)
    recorder.close()


def _record_terrain(recorder: Recorder, terrain: Terrain, roles: Roles) -> None:
    movement, links = terrain.movement, terrain.links
    nodes = np.arange(movement.nodes)
    recorder.columns("nodes", node=nodes, label=movement.labels, sink=nodes == roles.sink)
    time_s, x_m, y_m = movement.corners.T
    recorder.columns(
        "trajectories",
        node=np.repeat(nodes, np.diff(movement.offsets)),
        time_ns=np.minimum(time_s * SECOND, NEVER).round().astype(np.int64),
        x_m=x_m,
        y_m=y_m,
    )
    recorder.columns("links", a=links.a, b=links.b, up_ns=links.up_ns, down_ns=nullable(links.down_ns, NEVER))


def _record_query(
    recorder: Recorder, tree: Tree, roles: Roles, readings: list[Reading], reference: Reference
) -> None:
    for operator in tree:
        kind = "leaf" if isinstance(operator.action, Atom) else operator.action.name.lower()
        recorder.row("operators", (operator.id, operator.parent, kind, operator.stream, str(operator)))
    for id, time_ns, stream, sequence, attributes in readings:
        recorder.row(
            "readings", (id, time_ns, roles.sources[stream], stream, sequence, attributes[ATTRIBUTE])
        )
    for id, event in enumerate(reference.events):
        recorder.row(
            "expected", (id, event.start_ns, event.end_ns, event.readings(), reference.stand_ins(event))
        )
