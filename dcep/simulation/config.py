"""A run's validated config, and its identity."""

import json
from collections.abc import Iterator
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, SerializeAsAny, field_validator, model_validator

from dcep.cep.splitting import Tree, compile_query, streams
from dcep.errors import InputError
from dcep.identity import identifier
from dcep.middleware.settings import MiddlewareSettings
from dcep.network.base import NetworkModel
from dcep.placement.base import Policy
from dcep.settings import Component, Integer, SecondsOrInf, Settings, component_class, validated
from dcep.traces.mobility.base import Scenario
from dcep.traces.text import file_digest
from dcep.traces.workloads.base import MAX_READINGS, Workload
from dcep.units import MAX_SECONDS, nanoseconds


def _of_its_kind(family: type[Component]) -> BeforeValidator:
    def build(value: Any) -> Any:
        return (
            component_class(family, value.get("kind")).model_validate(value)
            if isinstance(value, dict)
            else value
        )

    return BeforeValidator(build)


class Query(Settings):
    name: str = ""
    text: str

    @field_validator("text")
    @classmethod
    def _well_formed(cls, text: str) -> str:
        try:
            compile_query(text)
        except InputError as error:
            raise ValueError(str(error)) from None
        return text

    @property
    def tree(self) -> Tree:
        return compile_query(self.text)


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


class RunConfig(Settings):
    seed: Annotated[Integer, Field(ge=-(2**63), lt=2**63)]
    buffer_s: SecondsOrInf
    scenario: Annotated[SerializeAsAny[Scenario], _of_its_kind(Scenario)]
    network: Annotated[SerializeAsAny[NetworkModel], _of_its_kind(NetworkModel)]
    placement: Annotated[SerializeAsAny[Policy], _of_its_kind(Policy)]
    query: Query
    workload: Annotated[SerializeAsAny[Workload], _of_its_kind(Workload)]
    middleware: MiddlewareSettings
    log: LogSettings

    @classmethod
    def checked(cls, plain: dict[str, Any]) -> "RunConfig":
        """From plain data, with every check that can be made without simulating."""
        config = validated(cls, plain)
        tree, roles = config.query.tree, config.scenario.roles(config.seed)
        for stream in streams(tree):
            if stream not in roles.sources:
                known = ", ".join(sorted(roles.sources)) or "none"
                raise InputError(f"query: no source produces stream {stream!r}; the scenario has {known}")
        config.workload.check(tree)
        if config.workload.size(tree) > MAX_READINGS:
            raise InputError(f"workload: a run may have at most {MAX_READINGS:,} readings")
        if config.duration_s > MAX_SECONDS:
            raise InputError(
                f"workload: with the scenario's phases, a run may last at most {MAX_SECONDS:,} s"
            )
        config.scenario.check(config.duration_s)
        config.network.check(roles.labels, config.duration_s)
        if config.network.needs_positions and not config.scenario.has_positions:
            raise InputError("network: loss by distance needs positions, which a contact trace does not have")
        return config

    def warnings(self) -> list[str]:
        """What was repaired in its input files, or may surprise."""
        tree, readings_end_s = self.query.tree, self.phases.drain_ns / 1e9
        return self.scenario.warnings(self.seed, streams(tree), readings_end_s) + self.workload.warnings(tree)

    @property
    def phases(self) -> Phases:
        """Set by the scenario and the workload, never by the policy, so that runs stay paired."""
        subscription = nanoseconds(self.scenario.warmup_s)
        readings = subscription + nanoseconds(self.scenario.subscription_s)
        drain = readings + nanoseconds(self.workload.length_s(self.query.tree))
        return Phases(subscription, readings, drain, drain + nanoseconds(self.scenario.drain_s))

    @property
    def duration_s(self) -> float:
        return self.phases.horizon_ns / 1e9

    def to_json(self) -> str:
        return json.dumps(self.model_dump(mode="json"), sort_keys=True, allow_nan=False)

    def inputs(self) -> Iterator[InputFile]:
        for group, part in self:
            if isinstance(part, Component):
                for key, path in part.input_files().items():
                    yield InputFile(group, key, getattr(part, key), file_digest(path))

    def run_id(self) -> str:
        identity = self.model_dump(mode="json", exclude={"log"}, exclude_defaults=True)
        for file in self.inputs():
            identity[file.group][file.key] = file.digest
        return identifier(identity)
