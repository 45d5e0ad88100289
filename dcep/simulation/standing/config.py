"""The config of a run of standing queries."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, SerializeAsAny

from dcep.cep.needs import surprises
from dcep.cep.operators import Tree, streams
from dcep.middleware.components.parts import Parts
from dcep.middleware.settings import MiddlewareSettings
from dcep.placement._plug_ins.field import AnyPolicy
from dcep.settings import Seconds, SecondsOrInf, of_its_kind, validated
from dcep.simulation.base import Config
from dcep.simulation.faults import Faults
from dcep.simulation.proximity.config import proximity_warnings
from dcep.simulation.proximity.topics import Steam
from dcep.simulation.query import Query
from dcep.simulation.standing.checks import check, warnings
from dcep.simulation.standing.generated import GeneratedQuery
from dcep.simulation.standing.queries import Queries, Standing, sink_of
from dcep.traces.mobility.base import Roles
from dcep.traces.workloads.base import Workload
from dcep.traces.workloads.proximity import FromProximity
from dcep.units import nanoseconds


def _query(value: Any) -> Any:
    return GeneratedQuery.model_validate(value) if isinstance(value, dict) and "fan_in" in value else value


class StandingConfig(Config, Parts):
    buffer_s: SecondsOrInf
    placement: AnyPolicy
    query: Annotated[SerializeAsAny[Query], BeforeValidator(_query)]
    queries: Queries = Queries()
    workload: Annotated[SerializeAsAny[Workload], of_its_kind(Workload)]
    middleware: MiddlewareSettings
    faults: Faults = Faults()
    linger_s: Seconds | None = None
    proximity: Steam | None = None  # that `workload=proximity` reads

    @classmethod
    def checked(cls, plain: dict[str, Any]) -> Self:
        config = validated(cls, plain)
        roles = config.roles()
        if isinstance(config.query, GeneratedQuery) and config.query.text is None:
            query = config.query.written(config.workload, list(roles.sources))
            config = config.model_copy(update={"query": query})
        config.check(roles)
        return config

    def check(self, roles: Roles) -> None:
        check(self, roles)

    def roles(self) -> Roles:
        """Proximity events become readings on the node that is named, or else on the source, or the sink."""
        roles = super().roles()
        if not isinstance(self.workload, FromProximity) or self.query.text is None:
            return roles
        named = {
            stream: roles.node(at, f"workload.nodes.{stream}") for stream, at in self.workload.nodes.items()
        }
        return replace(roles, sources=dict.fromkeys(streams(*self.trees), roles.sink) | roles.sources | named)

    @property
    def length_s(self) -> float:
        return self.proximity.duration_s if self.proximity else self.workload.length_s(self.trees)

    def warnings(self) -> list[str]:
        trees, readings_end_s = self.trees, self.phases.drain_ns / 1e9
        return [
            *self.scenario.warnings(self.seed, [] if self.proximity else streams(*trees), readings_end_s),
            *self._proximity_warnings(),
            *self.workload.warnings(trees),
            *warnings(self),
            *(warning for tree in trees for warning in surprises(tree)),
        ]

    def _proximity_warnings(self) -> Iterator[str]:
        if self.proximity and isinstance(self.workload, FromProximity):
            yield from proximity_warnings(self, self.proximity, self.workload.wait_s)
            for stream in sorted(self.workload.nodes.keys() - streams(*self.trees)):
                yield f"workload.nodes: no query reads the stream {stream!r}"

    @property
    def trees(self) -> list[Tree]:
        """Of its different queries."""
        return list(
            {query.tree[-1].signature: query.tree for query in (self.query, *self.queries.others)}.values()
        )

    def standing(self, roles: Roles) -> list[Standing]:
        readings_ns, standing = self.phases.readings_ns, []
        for id, query in enumerate(self.queries.with_own(self.query, roles, self.seed)):
            start_ns = readings_ns + nanoseconds(query.start_s)
            end_ns = None if query.end_s is None else readings_ns + nanoseconds(query.end_s)
            lead_ns = nanoseconds(self.scenario.subscription_s if query.lead_s is None else query.lead_s)
            standing.append(
                Standing(id, query, sink_of(query, roles), max(0, start_ns - lead_ns), start_ns, end_ns)
            )
        return standing
