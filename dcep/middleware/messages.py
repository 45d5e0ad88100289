"""What nodes send each other."""

from collections import defaultdict
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

from dcep.cep.buffer import Parcel
from dcep.cep.splitting import Operator
from dcep.placement.base import Policy


class Kind(IntEnum):
    BEACON = 0  # the network's own
    SUBSCRIPTION = 1
    EVENT = 2
    MARKER = 3
    ACK = 4


# A datagram's tag holds its kind, and above that how many copies of it were sent before.
KIND_BITS = 8


class Port(NamedTuple):
    """One input of an operator."""

    operator: int
    side: int


class Subscription(NamedTuple):
    """One operator on its way to a host."""

    operator: Operator
    policy: Policy
    parent_host: int | None  # None while its parent travels with it
    final: bool  # whether the receiver hosts it, or decides anew
    bundle: tuple[int, int]  # the sender and its count: operators that are to be decided on together
    bundle_size: int


class FeedRequest(NamedTuple):
    """Asks a source for its readings, for leaves that run elsewhere."""

    stream: str
    ports: tuple[Port, ...]


def feed_requests(operators: Iterable[Operator]) -> list[FeedRequest]:
    """One per stream that `operators` read, so that leaves on one node share each reading's journey."""
    ports = defaultdict(list)
    for operator in operators:
        if operator.stream:
            ports[operator.stream].append(Port(operator.id, 0))
    return [FeedRequest(stream, tuple(ports[stream])) for stream in sorted(ports)]


class Delivery(NamedTuple):
    """An event or a marker. Without ports, it is a notification for the application."""

    ports: tuple[Port, ...]
    parcel: Parcel


class Ack(NamedTuple):
    message_id: int  # of the copy that arrived


Payload = Subscription | FeedRequest | Delivery


class Envelope(NamedTuple):
    origin: int
    destination: int
    sequence: int  # counts the payloads from origin to destination; an Ack repeats it
    content: Payload | Ack
