"""Which node does what, and how a config names nodes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Annotated, TypeVar

from pydantic import BeforeValidator

from dcep.core.movement import Point
from dcep.core.readings import Value
from dcep.core.settings import Text, choices
from dcep.errors import InputError

MAX_PLANNED_PRODUCERS = 16  # a plan reckons with each; more are all over the network

T = TypeVar("T")
LISTED = BeforeValidator(lambda value: value if isinstance(value, list) else [value])  # one may stand alone
Names = Annotated[list[Text], LISTED]


@dataclass(frozen=True)
class Roles:
    labels: tuple[str, ...]  # of all nodes
    sink: int
    sources: dict[str, int]  # by stream, of those that have one producer
    ferries: tuple[int, ...] = ()
    remote_areas: tuple[tuple[str, ...], ...] = ()  # the streams of each partition but the sink's
    producers: dict[str, tuple[int, ...]] = field(default_factory=dict)  # of the other streams, ascending
    classes: dict[str, tuple[int, ...]] = field(default_factory=dict)  # the nodes of each that has any
    # The deployment's map: of the classes' nodes that stand still, and of attributes' values.
    sites: Mapping[int, Point] = field(default_factory=dict)
    places: Mapping[str, Mapping[Value, Point]] = field(default_factory=dict)
    interfaces: dict[int, tuple[str, ...]] = field(default_factory=dict)  # any other node has only a radio
    range_m: float = 0  # that the radios have nominally
    leaving: frozenset[str] = (
        frozenset()
    )  # the streams whose producers may leave, with whatever waits on them

    @property
    def streams(self) -> list[str]:
        return [*self.sources, *self.producers]

    def producers_of(self, stream: str) -> tuple[int, ...]:
        return self.producers.get(stream) or (self.sources[stream],)

    def streams_of(self, node: int) -> list[str]:
        return [stream for stream in self.streams if node in self.producers_of(stream)]

    def contact(self, stream: str) -> int:
        """Where a subscription to it goes: to its source, or to the directory of its producers."""
        return self.sink if stream in self.producers else self.sources[stream]

    def planned_sources(self, stream: str) -> tuple[int, ...]:
        producers = self.producers_of(stream)
        return producers if len(producers) <= MAX_PLANNED_PRODUCERS else (self.sink,)

    def has(self, node: int, interface: str) -> bool:
        return interface in self.interfaces.get(node, ("radio",))

    def having(self, interface: str) -> list[int]:
        return [node for node in range(len(self.labels)) if self.has(node, interface)]

    def node(self, name: str, key: str) -> int:
        """By its label, or by a class or a pattern that has no other."""
        if name in self.labels:
            return self.labels.index(name)
        first, *others = self.matching([name], key)
        if others:
            ends = f"{self.labels[first]} to {self.labels[others[-1]]}"
            raise InputError(f"{key}: {name!r} names {len(others) + 1} nodes, {ends}; choose one of them")
        return first

    def by_label(self, values: Mapping[str, T], key: str) -> dict[str, T]:
        """From values by name. A label wins over a pattern, and that over a class."""
        labels = set(self.labels)
        names = sorted(values.keys() - labels, key=lambda name: (name not in self.classes, name))
        spread = {self.labels[node]: values[name] for name in names for node in self.matching([name], key)}
        return spread | {name: value for name, value in values.items() if name in labels}

    def members(self, name: str, key: str) -> tuple[int, ...]:
        if name not in self.classes:
            hint = choices(name, self.classes) if self.classes else "scenario.classes gives none a class"
            raise InputError(f"{key}: no node is of the class {name!r}; {hint}")
        return self.classes[name]

    def matching(self, names: Sequence[str], key: str) -> list[int]:
        """Ascending. Each is a label, or else a class, or else a pattern such as bus*."""
        nodes, found = {label: node for node, label in enumerate(self.labels)}, set[int]()
        for name in names:
            own = [nodes[name]] if name in nodes else self.classes.get(name)
            own = own or [node for label, node in nodes.items() if fnmatchcase(label, name)]
            if not own:
                known = f"the nodes run from {self.labels[0]} to {self.labels[-1]}"
                classes = f", and their classes are {', '.join(self.classes)}" if self.classes else ""
                classes = classes or ", and none has a class" * name.replace("_", "").isalpha()
                raise InputError(f"{key}: there is no node {name!r}; {known}{classes}")
            found.update(own)
        return sorted(found)

    def recast(self, sink: str | None, sources: Mapping[str, str | list[str]] | None) -> "Roles":
        """With the sink and the sources that a scenario's keys name. Only a label is a single source."""
        if sink is None and not sources:
            return self
        single, many = dict(self.sources), dict(self.producers)
        for stream, names in (sources or {}).items():
            key = f"scenario.sources.{stream}"
            nodes = self.matching([names] if isinstance(names, str) else names, key)
            if not nodes:
                raise InputError(f"{key}: expected at least one node")
            if names == self.labels[nodes[0]]:
                single[stream] = nodes[0]
            else:
                single.pop(stream, None)
                many[stream] = tuple(nodes)
        first = self.sink if sink is None else self.node(sink, "scenario.sink")
        # The scenario's partitions say nothing of a source that is elsewhere.
        kept = [[s for s in area if single.get(s) == self.sources.get(s)] for area in self.remote_areas]
        areas = tuple(tuple(area) for area in kept if area)
        return replace(self, sink=first, sources=single, remote_areas=areas, producers=many)
