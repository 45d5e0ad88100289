"""All queries of a run: who asks each, and when."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

from pydantic import Field

from dcep.errors import InputError
from dcep.randomness import Stream
from dcep.settings import Integer, Period, Seconds, Settings
from dcep.simulation.query import Query
from dcep.traces.mobility.base import Roles

MAX_QUERIES = 1_000


class Queries(Settings):
    """Those beside the run's own."""

    others: Annotated[list[Query], Field(max_length=MAX_QUERIES)] = []
    copies: Annotated[Integer, Field(ge=0, le=MAX_QUERIES)] = 0
    sinks: Annotated[Integer, Field(ge=1)] = 1
    gap_s: Seconds = 0
    lifetime_s: Period | None = None
    share: bool = False

    def with_own(self, own: Query, roles: Roles, seed: int) -> list[Query]:
        """All of a run's queries, by id: its own, its copies, and the others."""
        sinks = [own.sink, *_drawn_sinks(sink_of(own, roles), roles.labels, self.sinks - 1, seed)]
        copies = []
        for number in range(1, self.copies + 1):
            start_s = own.start_s + number * self.gap_s
            end_s = None if self.lifetime_s is None else start_s + self.lifetime_s
            changes = {"sink": sinks[number % len(sinks)], "start_s": start_s, "end_s": end_s}
            copies.append(own.model_copy(update=changes))
        return [own, *copies, *self.others]


def _drawn_sinks(taken: int, labels: Sequence[str], count: int, seed: int) -> list[str]:
    """Asking for more only adds to them."""
    if count >= len(labels):
        raise InputError(f"queries.sinks: the scenario has only {len(labels)} nodes")
    if not count:
        return []
    random = Stream(seed, "sinks")
    free = [label for node, label in enumerate(labels) if node != taken]
    return [free.pop(random.below(len(free))) for _ in range(count)]


def sink_of(query: Query, roles: Roles) -> int:
    return roles.sink if query.sink is None else roles.node(query.sink, "sink")


class Standing(NamedTuple):
    """A query's place in a run. It is about the readings from `start_ns` to before `end_ns`."""

    id: int
    query: Query
    sink: int
    subscribed_ns: int
    start_ns: int
    end_ns: int | None  # when it unsubscribes

    def covers(self, time_ns: int) -> bool:
        return self.start_ns <= time_ns and (self.end_ns is None or time_ns < self.end_ns)
