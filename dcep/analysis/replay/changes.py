"""What changes in a run, in words: placements, migrations, reconfigurations and faults."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import polars as pl

from dcep.analysis.explanation.steps import Narrator, capital, counted
from dcep.analysis.replay.thinning import Limits, spread
from dcep.analysis.replay.world import ferries
from dcep.archive.runlog import RunLog
from dcep.archive.schema import REPLICAS_PER_GENERATION

_FAULTS = {
    "crash": "{} crashes",
    "flat": "the battery of {} runs flat",
    "outage": "the links of {} are out",
    "scarcity": "memory is scarce on {}",
}
_MOST_HOSTS = 6  # that a sentence names


class Change(NamedTuple):
    time_ns: int
    end_ns: int | None  # None if it outlasts the run
    kind: Literal["placement", "migration", "reconfiguration", "fault"]
    query_id: int | None
    way: list[int]  # the nodes that it is about
    text: str


def changes(log: RunLog, limits: Limits, notes: list[str]) -> pl.DataFrame:
    narrator = Narrator(log, ferries(log))
    found = [
        each for of in (_reconfigurations, _placements, _migrations, _faults) for each in of(log, narrator)
    ]
    types = pl.Int64(), pl.Int64(), pl.String(), pl.Int64(), pl.List(pl.Int64), pl.String()
    rows = pl.DataFrame(found, dict(zip(Change._fields, types, strict=True)), orient="row")
    what = "placements, migrations, reconfigurations and faults"
    return spread(rows.sort("time_ns", maintain_order=True), limits.marks, what, notes, by="kind")


def _operator(log: RunLog, query: int, id: int) -> str:
    return f"Operator {id}" + f" of query {query}" * (log.table("queries").height > 1)


def _query(log: RunLog, id: int) -> str:
    return f"query {id}" if log.table("queries").height > 1 else "the query"


def _placements(log: RunLog, narrator: Narrator) -> Iterator[Change]:
    """A generation's, from its first host to its last. An operator that arrives by migration is none."""
    instance = ["query_id", "operator_id", "replica"]
    arrivals = log.table("migrations").select(*instance, node="destination", time_ns="end_ns")
    hosts = log.table("hosts").join(arrivals, arrivals.columns, "anti", maintain_order="left")
    generations = hosts.group_by(
        "query_id", pl.col("replica") // REPLICAS_PER_GENERATION, maintain_order=True
    )
    of_ranges, nodes = set(log.table("ranges")["query_id"]), pl.col("node").unique().sort()
    placed = generations.agg(pl.min("time_ns"), nodes, last_ns=pl.max("time_ns"))
    for query, generation, time_ns, way, last_ns in placed.iter_rows():
        how = " for a range" if query in of_ranges else " anew" * (generation > 0)
        where = ", ".join(map(narrator.name, way)) if len(way) <= _MOST_HOSTS else counted(len(way), "node")
        text = f"{capital(_query(log, query))} is placed{how}, on {where}."
        yield Change(time_ns, last_ns, "placement", query, way, text)
    for time_ns, query, id, node, reason in log.table("unplaced").iter_rows():
        text = f"{_operator(log, query, id)} cannot be placed: {reason}."
        yield Change(time_ns, time_ns, "placement", query, [node], text)


def _migrations(log: RunLog, narrator: Narrator) -> Iterator[Change]:
    for time_ns, end_ns, query, id, _, origin, to, events, *_ in log.table("migrations").iter_rows():
        text = f"{_operator(log, query, id)} migrates from {narrator.name(origin)} to {narrator.name(to)}"
        text += f", with {counted(events, 'event')}" if events else ""
        text += ", and never arrives" * (end_ns is None)
        yield Change(time_ns, end_ns, "migration", query, [origin, to], f"{text}.")


def _reconfigurations(log: RunLog, narrator: Narrator) -> Iterator[Change]:
    sinks = dict(log.table("queries").select("query_id", "sink").iter_rows())
    for time_ns, query, mobility, policy, carry, _ in log.table("reconfigurations").iter_rows():
        text = f"The sink of {_query(log, query)} reconfigures for the mobility class {mobility}: "
        text += f"placement {policy}, with {'carried' if carry else 'routed'} messages."
        yield Change(time_ns, time_ns, "reconfiguration", query, [sinks[query]], text)


def _faults(log: RunLog, narrator: Narrator) -> Iterator[Change]:
    for time_ns, end_ns, kind, node, other in log.table("faults").iter_rows():
        way = [node] if other is None else [node, other]
        words = _FAULTS.get(kind, "{} has a fault") if other is None else "the link between {} and {} is out"
        text = capital(words.format(*map(narrator.name, way))) + ", for good" * (end_ns is None)
        yield Change(time_ns, end_ns, "fault", None, way, f"{text}.")
