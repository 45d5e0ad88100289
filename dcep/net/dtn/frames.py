"""What one node sends a neighbour. All but a transfer are logged as summaries."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dcep.net.dtn.bundles import Copy
from dcep.net.dtn.router import Note
from dcep.net.networks.base import MAX_PAYLOAD_BYTES

HEADER_BYTES = 8
ENTRY_BYTES = 8  # a message's origin, destination and number; or a node and a router's number for it
MAX_ENTRIES = (MAX_PAYLOAD_BYTES - HEADER_BYTES) // ENTRY_BYTES


class Greeting(NamedTuple):
    note: Note
    answer: bool


class Offer(NamedTuple):
    """A summary vector, or what has been added to it since."""

    ids: Sequence[int]


class Request(NamedTuple):
    ids: Sequence[int]


class Refusal(NamedTuple):
    """What was requested is gone, or may no longer be copied."""

    ids: Sequence[int]


class Receipt(NamedTuple):
    """What was offered has reached the sender of this, its destination, before."""

    ids: Sequence[int]


class Transfer(NamedTuple):
    copy: Copy
    kept: int  # tokens
    given: int


Summary = Greeting | Offer | Request | Refusal | Receipt
Frame = Summary | Transfer


def size_of(summary: Summary) -> int:
    return HEADER_BYTES + ENTRY_BYTES * len(summary[0])


def framed(kind: type[Offer | Request | Refusal | Receipt], ids: list[int]) -> Iterator[Summary]:
    for start in range(0, len(ids), MAX_ENTRIES):
        yield kind(ids[start : start + MAX_ENTRIES])
