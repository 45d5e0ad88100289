"""The queries of a run, as its config gives them: who asks each, and when."""

from collections.abc import Iterable
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field, model_validator

from dcep.cep.operators import Tree, parts
from dcep.cep.splitting import QueryText, compile_query
from dcep.core.randomness import Stream
from dcep.core.settings import Integer, Period, Seconds, Settings, Text
from dcep.core.units import nanoseconds
from dcep.errors import InputError
from dcep.scenario.roles import Roles


class Query(Settings):
    name: str = ""
    text: QueryText  # in the language of docs/queries.md
    sink: Text | None = None  # a node's label; null is the scenario's sink
    start_s: Seconds = 0  # it is about the readings from this long after the first
    end_s: Seconds | None = None  # when it unsubscribes, on the same clock; null never does
    lead_s: Seconds | None = None  # how long before its start it subscribes; null is scenario.subscription_s

    @model_validator(mode="before")
    @classmethod
    def _not_generated(cls, plain: Any) -> Any:
        foreign = {"complexity", "selectivity"}.difference(cls.model_fields)
        if isinstance(plain, dict) and not foreign.isdisjoint(plain):
            raise ValueError("complexity and selectivity are keys of query=generated")
        return plain

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.end_s is not None and self.end_s <= self.start_s:
            raise ValueError("end_s must come after start_s")
        return self

    @property
    def tree(self) -> Tree:
        return compile_query(self.text)

    def named_parts(self) -> Iterable[Settings]:
        return parts(self.tree) if self.text else ()

    @property
    def selectivity_asked(self) -> float | None:
        return None


MAX_QUERIES = 1_000


class Queries(Settings):
    """Those beside the run's own."""

    # as [{text:"A -> B",sink:7,start_s:30}]
    others: Annotated[list[Query], Field(max_length=MAX_QUERIES)] = []
    copies: Annotated[Integer, Field(ge=0, le=MAX_QUERIES)] = 0  # of `query`
    # at which the copies take turns; the seed draws all but the first
    sinks: Annotated[Integer, Field(ge=1)] = 1
    gap_s: Seconds = 0  # between the starts of copies
    lifetime_s: Period | None = None  # of each copy
    share: bool = False  # whether equal sub-queries that meet on a node run once

    def scheduled(
        self, own: Query, roles: Roles, seed: int, first_ns: int, lead_s: float
    ) -> "list[ScheduledQuery]":
        """All of a run's queries, by id: its own, its copies, and the others."""
        sinks = [own.sink, *_drawn_sinks(sink_of(own, roles), roles, self.sinks - 1, seed)]
        copies = []
        for number in range(1, self.copies + 1):
            start_s = own.start_s + number * self.gap_s
            end_s = None if self.lifetime_s is None else start_s + self.lifetime_s
            changes = {"sink": sinks[number % len(sinks)], "start_s": start_s, "end_s": end_s}
            copies.append(own.model_copy(update=changes))
        found = []
        for id, query in enumerate([own, *copies, *self.others]):
            start_ns = first_ns + nanoseconds(query.start_s)
            end_ns = None if query.end_s is None else first_ns + nanoseconds(query.end_s)
            subscribed_ns = max(0, start_ns - nanoseconds(lead_s if query.lead_s is None else query.lead_s))
            found.append(ScheduledQuery(id, query, sink_of(query, roles), subscribed_ns, start_ns, end_ns))
        return found


def _drawn_sinks(taken: int, roles: Roles, count: int, seed: int) -> list[str]:
    """Among the nodes that are not wired. Asking for more only adds to them."""
    if not count:
        return []
    free = [
        label for node, label in enumerate(roles.labels) if node != taken and not roles.has(node, "wired")
    ]
    if count > len(free):
        others = " that may be a sink" * bool(roles.having("wired"))
        raise InputError(f"queries.sinks: the scenario has only {len(free) + 1} nodes{others}")
    random = Stream(seed, "sinks")
    return [free.pop(random.below(len(free))) for _ in range(count)]


def sink_of(query: Query, roles: Roles) -> int:
    return roles.sink if query.sink is None else roles.node(query.sink, "sink")


class ScheduledQuery(NamedTuple):
    """A query's place in a run. It is about the readings from `start_ns` to before `end_ns`."""

    id: int
    query: Query
    sink: int
    subscribed_ns: int
    start_ns: int
    end_ns: int | None  # when it unsubscribes

    def covers(self, time_ns: int) -> bool:
        return self.start_ns <= time_ns and (self.end_ns is None or time_ns < self.end_ns)
