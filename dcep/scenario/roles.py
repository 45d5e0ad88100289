"""Which node does what, and how a config names nodes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Annotated

from pydantic import BeforeValidator

from dcep.core.movement import Point
from dcep.core.readings import Value
from dcep.core.settings import Text, choices
from dcep.errors import InputError

MAX_PLANNED_PRODUCERS = 16  # a plan reckons with each; more are all over the network

Names = Annotated[list[Text], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]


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

    def node(self, label: str, key: str) -> int:
        if label not in self.labels:
            first, last = self.labels[0], self.labels[-1]
            raise InputError(f"{key}: there is no node {label!r}; the nodes run from {first} to {last}")
        return self.labels.index(label)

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
            try:
                found.update(own or [self.node(name, key)])
            except InputError as error:
                classes = f", and their classes are {', '.join(self.classes)}" if self.classes else ""
                raise InputError(f"{error}{classes}") from None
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
        first, *others = [self.sink] if sink is None else self.matching([sink], "scenario.sink")
        if others:
            raise InputError(f"scenario.sink: {sink!r} names {len(others) + 1} nodes; choose one of them")
        # The scenario's partitions say nothing of a source that is elsewhere.
        kept = [[s for s in area if single.get(s) == self.sources.get(s)] for area in self.remote_areas]
        areas = tuple(tuple(area) for area in kept if area)
        return replace(self, sink=first, sources=single, remote_areas=areas, producers=many)
