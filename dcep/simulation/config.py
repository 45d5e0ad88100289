"""A run's validated config, and its identity."""

import json
from collections.abc import Iterator
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, SerializeAsAny, model_validator

from dcep.cep.needs import surprises
from dcep.cep.operators import Tree, streams
from dcep.identity import identifier
from dcep.middleware.parts import Parts
from dcep.middleware.settings import MiddlewareSettings
from dcep.network.base import NetworkModel
from dcep.placement._kinds import AnyPolicy
from dcep.settings import Component, Integer, Seconds, SecondsOrInf, Settings, of_its_kind, validated
from dcep.simulation.checks import check, warnings
from dcep.simulation.faults import Faults
from dcep.simulation.generated import GeneratedQuery
from dcep.simulation.queries import Queries, Query, Standing, sink_of
from dcep.traces.mobility.base import Roles, Scenario
from dcep.traces.text import file_digest
from dcep.traces.workloads.base import Workload
from dcep.units import nanoseconds


def _query(value: Any) -> Any:
    return GeneratedQuery.model_validate(value) if isinstance(value, dict) and "fan_in" in value else value


class LogSettings(Settings):
    level: Literal["full", "metrics"] = "full"
    beacons: bool = False

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.beacons and self.level != "full":
            raise ValueError("beacons are rows of messages, which need level=full")
        return self

    @property
    def tag(self) -> str:
        """Tells apart the cached logs of one run."""
        return "-beacons" if self.beacons else "-metrics" if self.level == "metrics" else ""


class Phases(NamedTuple):
    """When each begins. Routing warms up from time 0."""

    subscription_ns: int
    readings_ns: int
    drain_ns: int
    horizon_ns: int


class InputFile(NamedTuple):
    group: str
    key: str
    path: str  # as it was given
    digest: str


class RunConfig(Parts):
    seed: Annotated[Integer, Field(ge=-(2**63), lt=2**63)]
    buffer_s: SecondsOrInf
    scenario: Annotated[SerializeAsAny[Scenario], of_its_kind(Scenario)]
    network: Annotated[SerializeAsAny[NetworkModel], of_its_kind(NetworkModel)]
    placement: AnyPolicy
    query: Annotated[SerializeAsAny[Query], BeforeValidator(_query)]
    queries: Queries = Queries()
    workload: Annotated[SerializeAsAny[Workload], of_its_kind(Workload)]
    middleware: MiddlewareSettings
    faults: Faults = Faults()
    linger_s: Seconds | None = None
    log: LogSettings

    @classmethod
    def checked(cls, plain: dict[str, Any]) -> "RunConfig":
        """From plain data, with every check that can be made without simulating."""
        config = validated(cls, plain)
        roles = config.scenario.roles(config.seed)
        if isinstance(config.query, GeneratedQuery) and config.query.text is None:
            query = config.query.written(config.workload, list(roles.sources))
            config = config.model_copy(update={"query": query})
        check(config, roles)
        return config

    def with_seed(self, seed: Any) -> "RunConfig | None":
        """A checked config under another seed; None if that would have to be checked anew."""
        if type(seed) is not int or abs(seed) >= 2**63:
            return None
        same_roles = self.scenario.roles(seed) == self.scenario.roles(self.seed)
        return self.model_copy(update={"seed": seed}) if same_roles else None

    def warnings(self) -> list[str]:
        """What was repaired in its input files, or may surprise."""
        trees, readings_end_s = self.trees, self.phases.drain_ns / 1e9
        return [
            *self.scenario.warnings(self.seed, streams(*trees), readings_end_s),
            *self.workload.warnings(trees),
            *warnings(self),
            *(warning for tree in trees for warning in surprises(tree)),
        ]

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

    @property
    def phases(self) -> Phases:
        """Set by the scenario and the workload, never by the policy, so that runs stay paired."""
        subscription = nanoseconds(self.scenario.warmup_s)
        readings = subscription + nanoseconds(self.scenario.subscription_s)
        drain = readings + nanoseconds(self.workload.length_s(self.trees))
        return Phases(subscription, readings, drain, drain + nanoseconds(self.scenario.drain_s))

    @property
    def duration_s(self) -> float:
        return self.phases.horizon_ns / 1e9

    def to_json(self) -> str:
        return json.dumps(self.model_dump(mode="json"), sort_keys=True, allow_nan=False)

    def components(self) -> dict[str, Component]:
        return {group: part for group, part in vars(self).items() if isinstance(part, Component)}

    def inputs(self) -> Iterator[InputFile]:
        for group, part in self.components().items():
            for key, path in part.input_files().items():
                yield InputFile(group, key, getattr(part, key), file_digest(path))

    def identity(self) -> dict[str, Any]:
        identity = self.model_dump(mode="json", exclude={"log"}, exclude_defaults=True)
        for file in self.inputs():
            identity[file.group][file.key] = file.digest
        return identity

    def run_id(self) -> str:
        return identifier(self.identity())
