"""What the config of every sort of run has: a seed, a scenario and a network, and an identity."""

import json
from abc import abstractmethod
from collections.abc import Iterator
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, SerializeAsAny, model_validator

from dcep.errors import InputError
from dcep.identity import identifier
from dcep.network.base import NetworkModel
from dcep.settings import Component, Integer, Settings, of_its_kind, validated
from dcep.traces.mobility.base import Roles, Scenario
from dcep.traces.text import file_digest
from dcep.units import MAX_SECONDS, nanoseconds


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


class Config(Settings):
    seed: Annotated[Integer, Field(ge=-(2**63), lt=2**63)]
    scenario: Annotated[SerializeAsAny[Scenario], of_its_kind(Scenario)]
    network: Annotated[SerializeAsAny[NetworkModel], of_its_kind(NetworkModel)]
    log: LogSettings

    @property
    @abstractmethod
    def length_s(self) -> float:
        """Of its readings or events."""

    @abstractmethod
    def check(self, roles: Roles) -> None:
        """Raises an InputError."""

    @abstractmethod
    def warnings(self) -> list[str]:
        """What was repaired in its input files, or may surprise."""

    @classmethod
    def checked(cls, plain: dict[str, Any]) -> Self:
        """From plain data, with every check that can be made without simulating."""
        config = validated(cls, plain)
        config.check(config.roles())
        return config

    def check_setting(self, roles: Roles, length_key: str) -> None:
        if self.duration_s > MAX_SECONDS:
            raise InputError(
                f"{length_key}: with the scenario's phases, a run may last at most {MAX_SECONDS:,} s"
            )
        self.scenario.check(self.duration_s)
        self.network.check(roles.labels, self.duration_s)
        if self.network.needs_positions and not self.scenario.has_positions:
            raise InputError("network: loss by distance needs positions, which a contact trace does not have")

    def check_routes(self) -> None:
        if not self.network.routes:
            raise InputError(
                f"network: {self.network.name} only broadcasts, and queries need routes; use olsr"
            )

    def roles(self) -> Roles:
        return self.scenario.roles(self.seed)

    def with_seed(self, seed: Any) -> Self | None:
        """A checked config under another seed; None if that would have to be checked anew."""
        if type(seed) is not int or abs(seed) >= 2**63:
            return None
        same_roles = self.scenario.roles(seed) == self.scenario.roles(self.seed)
        return self.model_copy(update={"seed": seed}) if same_roles else None

    @property
    def phases(self) -> Phases:
        """Set by the scenario and the workload, never by the policy, so that runs stay paired."""
        subscription = nanoseconds(self.scenario.warmup_s)
        readings = subscription + nanoseconds(self.scenario.subscription_s)
        drain = readings + nanoseconds(self.length_s)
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
        """Keys at their defaults count too: one id must not name two behaviours when a default changes."""
        identity = self.model_dump(mode="json", exclude={"log"})
        for file in self.inputs():
            identity[file.group][file.key] = file.digest
        return identity

    def run_id(self) -> str:
        return identifier(self.identity())
