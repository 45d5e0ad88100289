"""A datagram that is carried, and a node's copy of it."""

from dataclasses import dataclass
from typing import Protocol


class Forgetful(Protocol):
    def expire(self, id: int) -> None: ...


@dataclass(slots=True, eq=False)
class Bundle:
    id: int  # rises with the time of creation
    origin: int
    destination: int
    size: int
    tag: int
    seen_by: list[Forgetful]
    delivered: bool = False
    expired: bool = False


@dataclass(slots=True, eq=False)
class Copy:
    bundle: Bundle
    stored_ns: int
    hops: int
    tokens: int  # the router's: how many copies this one stands for
    forwards: int = 0
