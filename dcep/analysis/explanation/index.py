"""A run's log, indexed for following events. Each part is built when it is first asked for."""

from collections.abc import Iterable
from functools import cache, cached_property

import polars as pl

from dcep.analysis.explanation.causes import Loss
from dcep.analysis.explanation.delays import CriticalPaths
from dcep.analysis.explanation.graphs import OperatorGraphs
from dcep.analysis.explanation.lineage import Item, Key, Lineage
from dcep.analysis.explanation.producers import Producers, Wait
from dcep.analysis.explanation.proximity import ProximityExplanation
from dcep.analysis.explanation.topology import Topology
from dcep.analysis.explanation.traces import MessageTraces
from dcep.archive.runlog import RunLog
from dcep.archive.schema import REPLICAS_PER_GENERATION
from dcep.core.units import NEVER


class LogIndex:
    def __init__(self, log: RunLog, topology: Topology, proximity: ProximityExplanation) -> None:
        """`log` has the rows of one application."""
        self.log = log
        self.topology = topology
        self.traces = MessageTraces(log, self.topology)
        self.proximity = proximity
        self.producers = Producers(log, topology, self.traces)
        self._below = cache(self._find_below)

    @cached_property
    def lineage(self) -> Lineage:
        return Lineage(self.log)

    @cached_property
    def graphs(self) -> OperatorGraphs:
        return OperatorGraphs(self.log, self.lineage)

    @cached_property
    def paths(self) -> CriticalPaths:
        return CriticalPaths(
            self.lineage, self.traces, self.wait if self.log.table("holdups").height else None
        )

    def wait(self, event: Item) -> Wait | None:
        """For producers, while the input that completed it was in the buffer."""
        below = self._below(event.query_id, event.operator_id)
        return self.producers.wait(below, event.end_ns, event.arrived_ns, event.released_ns)

    def _find_below(self, query: int, operator: int) -> list[Key]:
        return self.graphs.of(query, None).keys_below(operator)

    @cached_property
    def _feeds_ns(self) -> dict[tuple[int, ...], int]:
        return {tuple(feed): time_ns for time_ns, *feed in self.log.table("feeds").reverse().iter_rows()}

    def fed_ns(self, keys: Iterable[Key], source: int) -> int:
        """When it began to send to any of these leaves."""
        return min(self._feeds_ns.get((*key, source), NEVER) for key in keys)

    @cached_property
    def _generations_ns(self) -> dict[int, list[int]]:
        hosts = self.log.table("hosts").filter(pl.col("replica") >= REPLICAS_PER_GENERATION)
        firsts = hosts.group_by("query_id", pl.col("replica") // REPLICAS_PER_GENERATION).agg(
            pl.col("time_ns").min()
        )
        return dict(firsts.group_by("query_id").agg(pl.col("time_ns").sort()).iter_rows())

    def placed_anew_ns(self, query: int) -> list[int]:
        """When each later generation of a continuous query got its first host."""
        return self._generations_ns.get(query, [])

    def undelivered(self, reading: Item) -> Loss | None:
        """Why the proximity event that was to be this reading never came."""
        if not self.log.has_messages:
            return None
        return self.proximity.of_reading(self.lineage.streams[reading.id], reading.time_ns)
