"""What every scenario provides."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Annotated

from pydantic import Field

from dcep.core.movement import Movement
from dcep.core.parts import Component
from dcep.core.settings import Integer, Number, Seconds
from dcep.core.units import MAX_NODES
from dcep.errors import InputError
from dcep.traces.contacts import Contacts

Metres = Annotated[Number, Field(ge=0.001, le=1e9)]
NodeCount = Annotated[Integer, Field(ge=2, le=MAX_NODES)]


@dataclass(frozen=True)
class Roles:
    labels: tuple[str, ...]  # of all nodes
    sink: int
    sources: dict[str, int]  # by stream
    ferries: tuple[int, ...] = ()
    remote_areas: tuple[tuple[str, ...], ...] = ()  # the streams of each partition but the sink's

    def node(self, label: str, key: str) -> int:
        if label not in self.labels:
            first, last = self.labels[0], self.labels[-1]
            raise InputError(f"{key}: there is no node {label!r}; the nodes run from {first} to {last}")
        return self.labels.index(label)

    def matching(self, patterns: Sequence[str], key: str) -> list[int]:
        """Ascending. Each is a label, or else a pattern such as bus*."""
        nodes, found = {label: node for node, label in enumerate(self.labels)}, set()
        for pattern in patterns:
            labels = [pattern] if pattern in nodes else [each for each in nodes if fnmatchcase(each, pattern)]
            found |= {nodes[label] for label in labels} or {self.node(pattern, key)}
        return sorted(found)


class Scenario(Component, group="scenario"):
    range_m: Metres = 20  # within which two nodes hear each other
    warmup_s: Seconds = 30  # of routing alone, before the subscription
    subscription_s: Seconds = 60  # from the subscription to the first reading
    drain_s: Seconds = 600  # the longest that a run goes on after its readings

    FRAGMENT = "_phases"

    @abstractmethod
    def roles(self, seed: int) -> Roles: ...

    @abstractmethod
    def movement(self, seed: int, duration_s: float) -> Movement | Contacts: ...

    @property
    def has_positions(self) -> bool:
        return True

    def check(self, duration_s: float) -> None:
        """Raises InputError if a run of this length would pass a limit."""

    def warnings(self, seed: int, streams: Sequence[str], readings_end_s: float) -> list[str]:
        return []
