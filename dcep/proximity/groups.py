"""Addresses that every node can work out for itself, from an event type and a proximity."""

import hashlib
from typing import NamedTuple

from dcep.proximity.events import EventType
from dcep.proximity.shapes import Proximity


class Group(NamedTuple):
    id: int  # which another group may have too
    description: str


def group_of(type: EventType, proximity: Proximity, producer: int, bits: int) -> Group:
    """Producers share the group of a fixed proximity. A moving one is its producer's own."""
    description = f"{type.name} {proximity.shape} {proximity.at or producer}"
    digest = hashlib.blake2b(description.encode(), digest_size=8).digest()
    return Group(int.from_bytes(digest) >> 64 - bits, description)
