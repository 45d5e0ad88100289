"""Ground truth: what each query should yield, and its rows."""

from collections.abc import Mapping, Sequence

from dcep.cep.events import Reading
from dcep.cep.operators import streams
from dcep.cep.reference import Reference
from dcep.simulation.facts import record_expected, record_operators
from dcep.simulation.recorder import Recorder
from dcep.simulation.standing.outputs import Outputs
from dcep.simulation.standing.queries import Standing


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


def record_queries(recorder: Recorder, standing: Sequence[Standing], references: Sequence[Reference]) -> None:
    for each, reference in zip(standing, references, strict=True):
        query, span = each.query, (each.subscribed_ns, each.start_ns, each.end_ns)
        recorder.row(
            "queries", (each.id, each.sink, query.text, *span, reference.size, query.selectivity_asked)
        )
        record_operators(recorder, each.id, query.tree)
        record_expected(recorder, each.id, reference)
