"""Records what is known about a run without simulating it."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from dcep.cep.events import Reading
from dcep.cep.operators import Tree
from dcep.cep.reference import Reference
from dcep.network.base import Terrain
from dcep.simulation.recorder import Recorder, nullable
from dcep.traces.workloads.base import ATTRIBUTE
from dcep.units import NEVER, SECOND


def record_terrain(recorder: Recorder, terrain: Terrain, sinks: Sequence[int]) -> None:
    movement, links = terrain.movement, terrain.links
    nodes = np.arange(movement.nodes)
    recorder.columns("nodes", node=nodes, label=movement.labels, sink=np.isin(nodes, sinks))
    time_s, x_m, y_m = movement.corners.T
    recorder.columns(
        "trajectories",
        node=np.repeat(nodes, np.diff(movement.offsets)),
        time_ns=np.minimum(time_s * SECOND, NEVER).round().astype(np.int64),
        x_m=pl.Series(x_m).fill_nan(None),
        y_m=pl.Series(y_m).fill_nan(None),
    )
    recorder.columns("links", a=links.a, b=links.b, up_ns=links.up_ns, down_ns=nullable(links.down_ns, NEVER))


def record_readings(
    recorder: Recorder, readings: Sequence[Reading], node_of: Callable[[Reading], int]
) -> None:
    for reading in readings:
        id, time_ns, stream, sequence, attributes = reading
        value = attributes.get(ATTRIBUTE)
        plain = isinstance(value, float)
        recorder.row("readings", (id, time_ns, node_of(reading), stream, sequence, value if plain else None))
        for name, value in attributes.items():
            if name != ATTRIBUTE or not plain:
                recorder.row(
                    "attributes",
                    (id, name, *((value, None) if isinstance(value, float) else (None, str(value)))),
                )


def record_operators(recorder: Recorder, query: int, tree: Tree) -> None:
    for operator in tree:
        recorder.row(
            "operators", (query, operator.id, operator.parent, operator.kind, operator.stream, str(operator))
        )


def record_expected(
    recorder: Recorder, query: int, reference: Reference, first_id: int = 0, range_id: int | None = None
) -> None:
    for id, (event, readings) in enumerate(zip(reference.events, reference.readings, strict=True)):
        recorder.row(
            "expected",
            (query, first_id + id, event.start_ns, event.end_ns, readings, reference.stand_ins(id), range_id),
        )
