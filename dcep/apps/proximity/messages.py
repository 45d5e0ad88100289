"""What nodes broadcast, and what they log."""

from collections.abc import Hashable
from enum import IntEnum
from typing import NamedTuple, Protocol

from dcep.apps.proximity.events import EventType, Group, Publication
from dcep.core.movement import Point
from dcep.core.shapes import Proximity

HEADER_BYTES = 48  # group, sequence number, time, expiry, and the producer's location
PROXIMITY_BYTES = 48  # a shape and its anchor


class Offer(NamedTuple):
    """An event type, and where one producer raises it."""

    id: int
    producer: int
    type: EventType
    proximity: Proximity
    group: Group


class Announcement(NamedTuple):
    round: int
    cached: tuple[int, ...]  # the ids of the events that can be asked for


class Copy(NamedTuple):
    """Of an event."""

    publication: Publication
    replayed: bool
    repeats: bool  # whether it may also come in another proximity, or from the cache


class Request(NamedTuple):
    """For the producer's cache."""


class Flood(NamedTuple):
    key: Hashable  # the same in all its copies
    body: Announcement | Copy | Request
    offer: Offer
    anchor: Point
    origin: int
    origin_at: Point
    multi_hop: bool
    size: int
    tag: int
    hop: int = 0


class Fate(IntEnum):
    """Of an event that has reached a node."""

    DELIVERED = 0
    UNDISCOVERED = 1
    COLLISION = 2  # it is of another group with the same id as one that the node knows
    NOT_SUBSCRIBED = 3
    OUTSIDE = 4
    FILTERED = 5
    EXPIRED = 6
    OUT_OF_ORDER = 7
    REPEATED = 8
    DOWN = 9  # the node was, when the event was due to be delivered


class Log(Protocol):
    def sent(self, message_id: int, flood: Flood) -> None: ...

    def heard(self, time_ns: int, node: int, publication: int, fate: Fate) -> None: ...

    def delivered(self, time_ns: int, publication: int, subscription: int, replayed: bool) -> None: ...

    def stretch(self, table: str, proximity: int, node: int, time_ns: int, end_ns: int) -> None:
        """In which a node knew of a proximity, or was in its group."""
