"""Records what is known about a run without simulating it."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import polars as pl

from dcep.cep.events import Reading
from dcep.cep.operators import Tree, streams
from dcep.cep.reference import Reference
from dcep.network.base import Terrain
from dcep.simulation.outputs import Outputs
from dcep.simulation.queries import Standing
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


def truths(
    standing: Sequence[Standing], readings: Sequence[Reading], event_bytes: int, payloads: Mapping[str, int]
) -> tuple[list[Reference], list[Outputs]]:
    """By query. Equal queries over equal spans are evaluated once."""
    known: dict[tuple[str, int, int | None], tuple[Reference, Outputs]] = {}
    found = []
    for each in standing:
        tree = each.query.tree
        key = tree[-1].signature, each.start_ns, each.end_ns
        if key not in known:
            read = set(streams(tree))
            own = [reading for reading in readings if reading.stream in read and each.covers(reading.time_ns)]
            outputs = Outputs(tree, own, event_bytes, payloads)
            known[key] = Reference(tree, own, outputs.note), outputs
        found.append(known[key])
    return [reference for reference, _ in found], [outputs for _, outputs in found]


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


def record_queries(recorder: Recorder, standing: Sequence[Standing], references: Sequence[Reference]) -> None:
    for each, reference in zip(standing, references, strict=True):
        query, span = each.query, (each.subscribed_ns, each.start_ns, each.end_ns)
        recorder.row(
            "queries", (each.id, each.sink, query.text, *span, reference.size, query.selectivity_asked)
        )
        record_operators(recorder, each.id, query.tree)
        record_expected(recorder, each.id, reference)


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
