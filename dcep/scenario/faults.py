"""A run's faults: those that its config scripts, and those that its seed draws."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from dcep.core.randomness import Stream
from dcep.core.settings import Number, Period, Settings, Text
from dcep.core.units import MAX_SECONDS, NEVER, SECOND, nanoseconds
from dcep.errors import InputError
from dcep.scenario.links import Links
from dcep.scenario.roles import Roles

MAX_FAULTS = 1_000_000


class Fault(NamedTuple):
    time_ns: int
    end_ns: int | None
    kind: str
    node: int
    other: int | None


class Scripted(Settings):
    kind: Literal["crash", "outage", "scarcity"]  # a scarcity takes all of the node's memory
    node: Text  # its label; or a class or a pattern, for each such node
    other: Text | None = None  # an outage's other end; null cuts all of the node's links
    at_s: Annotated[Number, Field(ge=-MAX_SECONDS, le=MAX_SECONDS)]  # from the first reading; may be negative
    for_s: Period | None = None  # null is for ever

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.other is not None and self.kind != "outage":
            raise ValueError(f"only an outage has an other end, not a {self.kind}")
        if self.other == self.node:
            raise ValueError("a link's other end must be another node")
        return self


class Faults(Settings):
    """Times count from the first reading, and drawn faults begin there."""

    # as [{kind:crash,node:7,at_s:30,for_s:60}]
    scripted: Annotated[list[Scripted], Field(max_length=10_000)] = []
    crash_every_s: Period | None = None  # the mean time that a node is up between drawn crashes
    crash_for_s: Period | None = 60.0  # the length of a drawn crash; null never restarts
    # or a list of labels, classes and patterns; relays have a radio, and are neither the sink nor a source
    crashing: Literal["relays", "all_but_sink", "all"] | list[Text] = "relays"
    outage_every_s: Period | None = None  # the mean time that a pair's link works between drawn outages
    outage_for_s: Period | None = 10.0  # the length of a drawn outage; null never ends

    def check(self, roles: Roles, readings_ns: int, horizon_ns: int) -> None:
        count = 0
        for at, fault in enumerate(self.scripted):
            key = f"faults.scripted.{at}"
            count += len(_subjects(fault, roles, key))
            if count > MAX_FAULTS:
                raise InputError(f"{key}: a run may have about {MAX_FAULTS:,} faults of a kind")
            if not 0 <= readings_ns + nanoseconds(fault.at_s) < horizon_ns:
                first_s, last_s = -readings_ns / SECOND, (horizon_ns - readings_ns) / SECOND
                raise InputError(
                    f"{key}.at_s: counted from its first reading, the run is from {first_s:g} to {last_s:g} s"
                )
        length_s = (horizon_ns - readings_ns) / SECOND
        if self.crash_every_s and roles.producers and not self._crashing(roles):
            raise InputError(
                "faults.crashing: producers are no relays, so none would crash; try all_but_sink or a class"
            )
        _check_count("crash", len(self._crashing(roles)), length_s, self.crash_every_s, self.crash_for_s)

    def _crashing(self, roles: Roles) -> list[int]:
        if isinstance(self.crashing, list):
            return roles.matching(self.crashing, "faults.crashing")
        if self.crashing == "relays":
            sources = (node for stream in roles.streams for node in roles.producers_of(stream))
            return sorted(set(roles.having("radio")) - {roles.sink, *sources})
        return [node for node in range(len(roles.labels)) if self.crashing == "all" or node != roles.sink]

    def schedule(
        self, roles: Roles, links: Links, seed: int, readings_ns: int, horizon_ns: int
    ) -> list[Fault]:
        """In order of time. They depend on neither the policy nor the network."""
        faults = []
        for fault in self.scripted:
            time_ns = readings_ns + nanoseconds(fault.at_s)
            end_ns = None if fault.for_s is None else time_ns + nanoseconds(fault.for_s)
            faults += [
                Fault(time_ns, end_ns, fault.kind, *ends) for ends in _subjects(fault, roles, "faults")
            ]
        if self.crash_every_s:
            for node in self._crashing(roles):
                random = Stream(seed, "crashes", node)
                spans = _drawn(random, self.crash_every_s, self.crash_for_s, readings_ns, horizon_ns)
                faults += [Fault(*span, "crash", node, None) for span in spans]
        if self.outage_every_s:
            pairs = sorted(set(zip(links.a.tolist(), links.b.tolist(), strict=True)))
            length_s = (horizon_ns - readings_ns) / SECOND
            _check_count("outage", len(pairs), length_s, self.outage_every_s, self.outage_for_s)
            for a, b in pairs:
                random = Stream(seed, "outages", f"{a} {b}")
                spans = _drawn(random, self.outage_every_s, self.outage_for_s, readings_ns, horizon_ns)
                faults += [Fault(*span, "outage", a, b) for span in spans]
        return sorted(faults, key=lambda fault: fault.time_ns)


def _subjects(fault: Scripted, roles: Roles, key: str) -> list[tuple[int, int | None]]:
    """Each node that it befalls, with an outage's other end."""
    nodes = roles.matching([fault.node], f"{key}.node")
    others = [None] if fault.other is None else roles.matching([fault.other], f"{key}.other")
    if len(nodes) * len(others) > MAX_FAULTS:
        raise InputError(f"{key}: a run may have about {MAX_FAULTS:,} faults of a kind")
    return [(node, other) for node in nodes for other in others if node != other]


def _check_count(
    kind: str, subjects: int, length_s: float, every_s: float | None, for_s: float | None
) -> None:
    if every_s and subjects * length_s / (every_s + (for_s or math.inf)) > MAX_FAULTS:
        raise InputError(f"faults.{kind}_every_s: a run may have about {MAX_FAULTS:,} faults of a kind")


def _drawn(
    random: Stream, every_s: float, for_s: float | None, time_ns: int, horizon_ns: int
) -> Iterator[tuple[int, int | None]]:
    """Exponential spells of health, each followed by a fault of a fixed length."""
    while (time_ns := time_ns + nanoseconds(random.exponential(every_s))) < horizon_ns:
        if for_s is None:
            yield time_ns, None
            return
        yield time_ns, (time_ns := time_ns + nanoseconds(for_s))


def without_outages(links: Links, faults: Sequence[Fault]) -> Links:
    outages = defaultdict(list)  # by a node and the other end, or None for all its links
    for time_ns, end_ns, kind, node, other in faults:
        if kind == "outage":
            key = (node, None) if other is None else (min(node, other), max(node, other))
            outages[key].append((time_ns, NEVER if end_ns is None else end_ns))
    if not outages:
        return links
    contacts = defaultdict(list)
    for a, b, *span in links.rows():
        contacts[a, b].append(span)
    rows = []
    for (a, b), spans in contacts.items():
        cuts = sorted([*outages[a, b], *outages[a, None], *outages[b, None]], reverse=True)
        cut_until_ns = 0
        for up_ns, down_ns in spans:
            while cuts and cuts[-1][0] < down_ns:
                time_ns, end_ns = cuts.pop()
                rows.append((a, b, max(up_ns, cut_until_ns), time_ns))  # empty ones are dropped
                cut_until_ns = max(cut_until_ns, end_ns)
            rows.append((a, b, max(up_ns, cut_until_ns), down_ns))
    return Links.from_contacts(links.nodes, rows)
