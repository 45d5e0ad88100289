"""Finds the selection, consumption and shedding policies: each is a module in its family's package."""

import importlib
from collections.abc import Callable, Iterable, Reversible, Sequence
from typing import Any, Protocol

from dcep.cep.events import Event
from dcep.core.randomness import Stream
from dcep.core.settings import modules

Match = tuple[Event, ...]


class Selection(Protocol):
    def partners(self, waiting: Reversible[Event], fits: Callable[[Event], bool]) -> Iterable[Event]:
        """Those that a new event is matched with. `waiting` is in order of event time."""

    def runs(self, events: Match) -> Iterable[Match]:
        """What `+` takes of the one or more events that fit."""


class Consumption(Protocol):
    def spends(self, match: Match, index: int) -> bool:
        """Whether that event of a match is barred from later ones."""


class Sheddable(Protocol):
    @property
    def event(self) -> Event: ...

    def chance(self) -> float:
        """Its node's estimate that it will be part of a match."""


class Shedding(Protocol):
    def victim(self, candidates: Sequence[Sheddable], random: Stream) -> int:
        """The index of the one to drop. They are in the order in which they came."""


def names(family: str) -> list[str]:
    return list(modules(f"{__package__}.{family}"))


def find(family: str, name: str) -> Any:
    if name not in names(family):
        raise ValueError(f"expected one of {', '.join(names(family))}, found {name[:40]!r}")
    return importlib.import_module(f"{__package__}.{family}.{name}")
