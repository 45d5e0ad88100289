"""Records what is known about a run without simulating it."""

import numpy as np
import polars as pl

from dcep.cep.events import Reading
from dcep.cep.patterns import Atom
from dcep.cep.reference import Reference
from dcep.cep.splitting import Tree
from dcep.network.base import Terrain
from dcep.simulation.recorder import Recorder, nullable
from dcep.traces.mobility.base import Roles
from dcep.traces.workloads.base import ATTRIBUTE
from dcep.units import NEVER, SECOND


def record_terrain(recorder: Recorder, terrain: Terrain, roles: Roles) -> None:
    movement, links = terrain.movement, terrain.links
    nodes = np.arange(movement.nodes)
    recorder.columns("nodes", node=nodes, label=movement.labels, sink=nodes == roles.sink)
    time_s, x_m, y_m = movement.corners.T
    recorder.columns(
        "trajectories",
        node=np.repeat(nodes, np.diff(movement.offsets)),
        time_ns=np.minimum(time_s * SECOND, NEVER).round().astype(np.int64),
        x_m=pl.Series(x_m).fill_nan(None),
        y_m=pl.Series(y_m).fill_nan(None),
    )
    recorder.columns("links", a=links.a, b=links.b, up_ns=links.up_ns, down_ns=nullable(links.down_ns, NEVER))


def record_query(
    recorder: Recorder, tree: Tree, roles: Roles, readings: list[Reading], reference: Reference
) -> None:
    for operator in tree:
        kind = "leaf" if isinstance(operator.action, Atom) else operator.action.name.lower()
        recorder.row("operators", (operator.id, operator.parent, kind, operator.stream, str(operator)))
    for id, time_ns, stream, sequence, attributes in readings:
        recorder.row(
            "readings", (id, time_ns, roles.sources[stream], stream, sequence, attributes.get(ATTRIBUTE))
        )
        for name, value in attributes.items():
            if name != ATTRIBUTE:
                recorder.row("attributes", (id, name, value))
    for id, event in enumerate(reference.events):
        recorder.row(
            "expected", (id, event.start_ns, event.end_ns, event.readings(), reference.stand_ins(event))
        )
