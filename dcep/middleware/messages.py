"""What nodes send each other."""

from collections import defaultdict
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

from dcep.cep.buffer import Parcel
from dcep.cep.operators import Operator
from dcep.placement.base import Policy


class Kind(IntEnum):
    BEACON = 0  # the network's own
    SUBSCRIPTION = 1
    EVENT = 2
    MARKER = 3
    ACK = 4
    UNSUBSCRIPTION = 5


# A datagram's tag is the sum of its kind, so many QUERY, and a COPY for each that was sent before.
QUERY, COPY = 2**8, 2**28


def tag(kind: Kind, query: int) -> int:
    return kind + query * QUERY


APPLICATION = -1  # in place of an operator: what the root feeds


class Port(NamedTuple):
    """One input of an operator."""

    query: int
    operator: int
    side: int = 0


class Terms(NamedTuple):
    """What holds for all operators of a query."""

    query: int
    policy: Policy
    from_ns: int = 0  # earlier readings are not its concern
    shares: bool = False  # whether an equal operator that is running may serve in place of one of its own
    pushed: bool = False  # whether its sources were deployed sending to the sink


def output_port(operator: Operator, terms: Terms) -> Port:
    return Port(terms.query, APPLICATION if operator.parent is None else operator.parent, operator.side)


class Assignment(NamedTuple):
    operator: Operator
    parent_host: int
    children_at: tuple[int, ...] | None = None  # where another node sent its children


class Subscription(NamedTuple):
    """One operator on its way to a host."""

    operator: Operator
    terms: Terms
    parent_host: int | None  # None while its parent travels with it
    children_at: tuple[int, ...]
    final: bool  # whether the receiver hosts it, or decides anew
    bundle: tuple[int, int]  # the sender and its count: operators that are to be decided on together
    bundle_size: int

    @property
    def query(self) -> int:
        return self.terms.query


class FeedRequest(NamedTuple):
    """Asks a source for its readings, for leaves that run elsewhere."""

    stream: str
    ports: tuple[Port, ...]
    terms: Terms

    @property
    def query(self) -> int:
        return self.terms.query


def feed_requests(operators: Iterable[Operator], terms: Terms) -> list[FeedRequest]:
    """One per stream that `operators` read, so that leaves on one node share each reading's journey."""
    ports = defaultdict(list)
    for operator in operators:
        if operator.stream:
            ports[operator.stream].append(Port(terms.query, operator.id))
    return [FeedRequest(stream, tuple(ports[stream]), terms) for stream in sorted(ports)]


class Unsubscription(NamedTuple):
    """Whatever feeds this port may stop."""

    port: Port

    @property
    def query(self) -> int:
        return self.port.query


class Tap(NamedTuple):
    """A port on a channel."""

    port: Port
    first: int  # the sequence number at which it joined


class Delivery(NamedTuple):
    """An event or a marker."""

    taps: tuple[Tap, ...]
    parcel: Parcel
    awaited: bool  # whether anyone waits for its progress

    @property
    def query(self) -> int:
        """That is charged for it."""
        return self.taps[0].port.query


class Ack(NamedTuple):
    message_id: int  # of the copy that arrived


Payload = Subscription | FeedRequest | Unsubscription | Delivery


class Envelope(NamedTuple):
    origin: int
    destination: int
    sequence: int  # counts the payloads from origin to destination; an Ack repeats it
    content: Payload | Ack
