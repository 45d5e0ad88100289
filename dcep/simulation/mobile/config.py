"""The config of a run of mobile queries."""

from typing import Annotated, Any

from pydantic import SerializeAsAny, field_validator

from dcep.cep.needs import surprises
from dcep.cep.operators import atoms, streams
from dcep.errors import InputError
from dcep.middleware.settings import MiddlewareSettings, ProcessingSettings
from dcep.mobile.settings import MAX_CONSUMERS, MobileQuery
from dcep.network.base import MAX_PAYLOAD_BYTES
from dcep.settings import SecondsOrInf, of_its_kind
from dcep.simulation.base import Config
from dcep.simulation.query import Query
from dcep.traces.mobility.base import Roles
from dcep.traces.workloads._sensors import Sensors
from dcep.traces.workloads.base import Workload, check_readings
from dcep.transport.adaptive import Adaptive
from dcep.transport.base import TransportModel

MAX_FIXES = 2_000_000  # of all consumers, each of which may be a switch


class MobileConfig(Config):
    mobile_query: MobileQuery
    query: Query
    workload: Annotated[SerializeAsAny[Workload], of_its_kind(Workload)]
    buffer_s: SecondsOrInf
    middleware: MiddlewareSettings
    transport: Annotated[SerializeAsAny[TransportModel], of_its_kind(TransportModel)] = Adaptive.option()
    processing: ProcessingSettings = ProcessingSettings()

    @field_validator("query", mode="before")
    @classmethod
    def _not_generated(cls, query: Any) -> Any:
        if isinstance(query, dict) and "fan_in" in query:
            raise ValueError("a generated query is made for one source a stream; give a query.text")
        return query

    @property
    def length_s(self) -> float:
        return self.workload.length_s([self.query.tree])

    def sensors(self, roles: Roles) -> list[int]:
        labels = self.mobile_query.sensors
        return (
            sorted(set(roles.sources.values()))
            if labels is None
            else roles.matching(labels, "mobile_query.sensors")
        )

    def candidates(self, roles: Roles) -> list[int]:
        """For consumers: those that are named, or else all nodes that have no role in the scenario."""
        wanted = self.mobile_query.consumers
        if isinstance(wanted, list):
            return roles.matching(wanted, "mobile_query.consumers")
        return sorted(set(range(len(roles.labels))) - {roles.sink, *roles.sources.values()})

    def check(self, roles: Roles) -> None:
        if not self.scenario.has_positions:
            raise InputError("mobile_query: ranges need positions, which a contact trace does not have")
        self._check_query()
        self.check_routes()
        self.check_setting(roles, "workload")
        settings, sensors, candidates = self.mobile_query, self.sensors(roles), self.candidates(roles)
        consumers = len(candidates) if isinstance(settings.consumers, list) else settings.consumers
        for label in settings.brokers if isinstance(settings.brokers, list) else ():
            roles.node(label, "mobile_query.brokers")
        for label in self.processing.speeds:
            roles.node(label, "processing.speeds")
        if not sensors:
            raise InputError("mobile_query.sensors: the scenario has no sources; name some nodes")
        if consumers > min(len(candidates), MAX_CONSUMERS):
            raise InputError(
                f"mobile_query.consumers: expected at most {min(len(candidates), MAX_CONSUMERS):,}"
            )
        if settings.start_s >= self.length_s:
            raise InputError(f"mobile_query.start_s: the readings last only {self.length_s:g} s")
        check_readings(len(sensors) * self.workload.size([self.query.tree]))
        if consumers * self.length_s / settings.location.period_s > MAX_FIXES:
            raise InputError(f"mobile_query.location.period_s: all consumers may have {MAX_FIXES:,} fixes")

    def _check_query(self) -> None:
        query, workload, tree = self.query, self.workload, self.query.tree
        if not isinstance(workload, Sensors):
            raise InputError(
                "workload: mobile queries need periodic, poisson or bursty, which any sensor can read"
            )
        if {"x", "y"} & set(workload.attributes):
            raise InputError("workload.attributes: a reading's x and y are its sensor's")
        for key in (key for key in ("sink", "start_s", "end_s", "lead_s") if getattr(query, key)):
            raise InputError(f"query.{key}: does not apply to mobile queries")
        for atom in (atom for atom in atoms(tree) if atom.count > 1 and not atom.aggregate):
            raise InputError(f"query: `{atom}` counts along one source, and a range has many; use count(...)")
        workload.check([tree])
        for key, named in workload.named_streams().items():
            for stream in sorted(set(named).difference(streams(tree))):
                raise InputError(f"workload.{key}: the query reads no stream {stream!r}")
        workload.check_payloads([tree], MAX_PAYLOAD_BYTES - self.middleware.event_bytes)

    def warnings(self) -> list[str]:
        found = [
            *self.scenario.warnings(self.seed, [], self.phases.drain_ns / 1e9),
            *surprises(self.query.tree),
        ]
        settings = self.mobile_query
        if (settings.history != "none" or settings.reuse) and settings.history_s <= settings.lookback_s:
            found.append("mobile_query.history_s does not cover lookback_s, so results will be missed")
        return found
