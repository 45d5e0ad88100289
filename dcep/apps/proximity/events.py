"""Typed events."""

import hashlib
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from dcep.core.movement import Point
from dcep.core.shapes import Proximity
from dcep.errors import InputError

ValueType = Literal["text", "integer", "number", "location", "time"]
Order = Literal["unordered", "fifo", "causal", "total"]
Routing = Literal["automatic", "single_hop", "multi_hop"]
Content = Mapping[str, Any]


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value)


FITS: dict[str, Callable[[Any], bool]] = {
    "text": lambda value: isinstance(value, str),
    "integer": lambda value: type(value) is int,
    "number": _is_number,
    "time": _is_number,  # in seconds
    "location": lambda value: isinstance(value, tuple) and len(value) == 2 and all(map(_is_number, value)),
}
_BYTES = {"integer": 8, "number": 8, "time": 8, "location": 16}


@dataclass(frozen=True)
class EventType:
    subject: str
    parameters: Mapping[str, ValueType]
    order: Order = "unordered"
    persistence: int = 0  # how many events its producer keeps for those who missed them
    routing: Routing = "automatic"

    @cached_property
    def name(self) -> str:
        """Two types of one subject are the same only if their parameters are."""
        return repr((self.subject, sorted(self.parameters.items())))

    def check(self, content: Content) -> None:
        parameters = self.parameters
        if content.keys() != parameters.keys():
            found = ", ".join(content) or "nothing"
            raise InputError(f"{self.subject}: expected {', '.join(parameters) or 'nothing'}; found {found}")
        for key, value in content.items():
            if not FITS[parameters[key]](value):
                raise InputError(f"{self.subject}: {key} is of the type {parameters[key]}; found {value!r}")

    def bytes_of(self, content: Content) -> int:
        sizes = (
            _BYTES.get(self.parameters[key]) or len(value.encode()) + 1 for key, value in content.items()
        )
        return len(self.subject.encode()) + sum(sizes)


class Publication(NamedTuple):
    """An event, with the attributes that the service adds."""

    id: int
    type: EventType
    content: Content
    producer: int
    time_ns: int
    location: Point  # of its producer
    expires_ns: int  # the last time at which it is delivered
    previous: int | None  # the id of its producer's last event in FIFO order


class Group(NamedTuple):
    """Addresses that every node can work out for itself, from an event type and a proximity."""

    id: int  # which another group may have too
    description: str


def group_of(type: EventType, proximity: Proximity, producer: int, bits: int) -> Group:
    """Producers share the group of a fixed proximity. A moving one is its producer's own."""
    description = f"{type.name} {proximity.shape} {proximity.at or producer}"
    digest = hashlib.blake2b(description.encode(), digest_size=8).digest()
    return Group(int.from_bytes(digest) >> 64 - bits, description)
