"""The config of a run: its keys, its phases and its id."""

import json
from collections.abc import Iterator
from dataclasses import replace
from math import inf
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, SerializeAsAny, model_serializer, model_validator

import dcep.sim.rounds  # noqa: F401 (registers workload=rounds)
from dcep.apps.base import Application
from dcep.apps.proximity.topics import ProximityEvents
from dcep.apps.ranges.settings import MobileQuery
from dcep.apps.runtime.deployment import Parts
from dcep.cep.needs import QueryDemand
from dcep.cep.operators import Tree, streams
from dcep.cep.splitting import compile_query
from dcep.core.files import identifier
from dcep.core.parts import AnyKind, Component, blocks_in, sources_behind
from dcep.core.settings import Integer, Seconds, SecondsOrInf, Settings
from dcep.core.sources import Source
from dcep.core.units import nanoseconds
from dcep.net.backhaul.settings import Backhaul
from dcep.net.location import GpsSettings
from dcep.net.networks.base import NetworkModel
from dcep.net.phy import Phy
from dcep.placement.base import Policy
from dcep.scenario.faults import Faults
from dcep.scenario.mobility.base import Scenario
from dcep.scenario.roles import Roles
from dcep.scenario.workloads.base import Workload
from dcep.scenario.workloads.proximity import FromProximity
from dcep.sim.applications import APPLICATIONS, applications_of, keys_of
from dcep.sim.generated import GeneratedQuery
from dcep.sim.queries import Queries, Query
from dcep.traces.text import file_digest

_UNUSED: Any = None  # the default of a key that every run of its application has


class LogSettings(Settings):
    level: Literal["full", "metrics"] = "full"  # metrics keeps totals in place of a row for each hop
    # a row for each routing packet and each of its receptions; they are always totalled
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


def _query(value: Any) -> Any:
    return GeneratedQuery.model_validate(value) if isinstance(value, dict) and "fan_in" in value else value


class RunConfig(Parts):
    seed: Annotated[Integer, Field(ge=-(2**63), lt=2**63)] = 1  # of all random streams
    scenario: AnyKind[Scenario]
    network: AnyKind[NetworkModel]
    phy: AnyKind[Phy] | None = None
    faults: Faults = Faults()
    log: LogSettings = LogSettings()
    gps: GpsSettings | None = None  # what nodes know of their own positions; null is exactly and at once
    backhaul: Backhaul | None = None  # wires and cellular links; filled in if a class has a wired interface
    # filled in by dcep: the source digest of each plug-in that a query or a file names, by group and kind
    plug_ins: dict[str, dict[str, str]] = {}

    query: Annotated[SerializeAsAny[Query], BeforeValidator(_query)] = Field(_UNUSED, validate_default=False)
    workload: AnyKind[Workload] = Field(_UNUSED, validate_default=False)
    placement: AnyKind[Policy] = Field(_UNUSED, validate_default=False)
    queries: Queries = Queries()
    buffer_s: SecondsOrInf = inf  # how long an operator may hold an event back; less than inf is inexact
    linger_s: Seconds | None = None  # ends a run so long after its readings and all its expected events
    mobile_query: MobileQuery | None = None
    proximity: ProximityEvents | None = None
    application: AnyKind[Application] | None = None
    continuous: bool = False  # whether `query` runs as a continuous query too, beside those three

    @model_validator(mode="after")
    def _complete(self) -> Self:
        for key in sorted(keys_of(vars(self)) & {"query", "workload", "placement"}):
            if getattr(self, key) is None:
                raise ValueError(f"{key}: is missing")
        return self

    @model_serializer(mode="wrap")
    def _own_keys(self, dump: Any) -> dict[str, Any]:
        keys = keys_of(vars(self))
        return {key: value for key, value in dump(self).items() if key in keys}

    @property
    def applications(self) -> list[str]:
        return applications_of(vars(self))

    @property
    def trees(self) -> list[Tree]:
        """Of its different continuous queries."""
        return list(
            {each.tree[-1].signature: each.tree for each in (self.query, *self.queries.others)}.values()
        )

    @property
    def demand(self) -> QueryDemand:
        return QueryDemand(self.trees)

    @property
    def range_text(self) -> str:
        return (self.mobile_query and self.mobile_query.text) or self.query.text

    @property
    def range_tree(self) -> Tree:
        return compile_query(self.range_text)

    def roles(self, of_scenario: Roles | None = None) -> Roles:
        """Proximity events become readings on the node that is named, or else on the source, or the sink."""
        roles = of_scenario or self.scenario.checked_roles(self.seed)
        if not isinstance(self.workload, FromProximity) or self.query.text is None:
            return roles
        named = {
            stream: roles.node(at, f"workload.nodes.{stream}") for stream, at in self.workload.nodes.items()
        }
        return replace(roles, sources=dict.fromkeys(streams(*self.trees), roles.sink) | roles.sources | named)

    @property
    def length_s(self) -> float:
        """Of its readings. An application beside them may have a length of its own."""
        if self.proximity and isinstance(self.workload, FromProximity):
            return self.proximity.duration_s
        return self.workload.length_s(self.demand) if self.workload else max(self.own_lengths_s.values())

    @property
    def own_lengths_s(self) -> dict[str, float]:
        """By key."""
        groups = (entry.chosen_by for entry in APPLICATIONS.values())
        lengths_s = {
            f"{group}.duration_s": getattr(vars(self).get(group), "duration_s", 0) for group in groups
        }
        return {key: length_s for key, length_s in lengths_s.items() if length_s}

    @property
    def readings_end_ns(self) -> int:
        return self.phases.readings_ns + nanoseconds(self.length_s)

    @property
    def phases(self) -> Phases:
        """Set by the scenario and the workload, never by the policy, so that runs stay paired."""
        subscription = nanoseconds(self.scenario.warmup_s)
        readings = subscription + nanoseconds(self.scenario.subscription_s)
        drain = readings + nanoseconds(max([self.length_s, *self.own_lengths_s.values()]))
        return Phases(subscription, readings, drain, drain + nanoseconds(self.scenario.drain_s))

    @property
    def duration_s(self) -> float:
        return self.phases.horizon_ns / 1e9

    def to_json(self) -> str:
        return json.dumps(self.model_dump(mode="json"), sort_keys=True, allow_nan=False)

    def components(self) -> dict[str, Component]:
        keys = keys_of(vars(self))
        return {key: part for key, part in vars(self).items() if key in keys and isinstance(part, Component)}

    def named_sources(self) -> list[Source]:
        """Of the plug-ins that have no block of their own."""
        keys = keys_of(vars(self))
        blocks = blocks_in([block for key, block in vars(self).items() if key in keys])
        return sources_behind([part for block in blocks for part in block.named_parts()])  # which loads them

    def sources(self) -> list[Source]:
        """Of all its plug-ins."""
        return [*sources_behind(blocks_in(self)), *(self.named_sources() if self.plug_ins else ())]

    def readers(self) -> dict[str, Component | Backhaul]:
        """The blocks that may name input files."""
        return {**self.components(), **({"backhaul": self.backhaul} if self.backhaul else {})}

    def inputs(self) -> Iterator[InputFile]:
        for group, part in self.readers().items():
            for key, path in part.input_files().items():
                yield InputFile(group, key, getattr(part, key), file_digest(path))

    def identity(self, stored: dict[str, Any] | None = None) -> dict[str, Any]:
        """Keys at their defaults count too: one id must not name two behaviours when a default changes."""
        identity = dict(stored or self.model_dump(mode="json"))
        del identity["log"]
        for file in self.inputs():
            identity[file.group] = identity[file.group] | {file.key: file.digest}
        return identity

    def run_id(self) -> str:
        return identifier(self.identity())
