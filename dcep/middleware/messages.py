"""What nodes send each other."""

from collections import defaultdict
from collections.abc import Iterable
from enum import IntEnum
from typing import TYPE_CHECKING, Any, NamedTuple

from dcep.cep.buffer import NO_PROGRESS, Parcel
from dcep.cep.operators import Operator
from dcep.network.base import SUMMARY_TAG
from dcep.placement._mobility_classes import Observation
from dcep.placement._planning import Step
from dcep.placement.base import Policy

if TYPE_CHECKING:
    from dcep.middleware.adapting.shipping import Transfer
    from dcep.middleware.hosting.recovery import Donation


class Kind(IntEnum):
    BEACON = 0  # these two are the network's own
    SUMMARY = SUMMARY_TAG
    SUBSCRIPTION = 2
    EVENT = 3
    MARKER = 4
    ACK = 5
    UNSUBSCRIPTION = 6
    RECONFIGURATION = 7
    PLACEMENT = 8  # a policy's protocol
    ADAPTATION = 9
    MIGRATION = 10
    ANNOUNCEMENT = 11  # of a proximity


# A datagram's tag is the sum of its kind, so many QUERY, and a COPY for each that was sent before.
QUERY, COPY = 2**8, 2**28
NO_QUERY = COPY // QUERY - 1


def tag(kind: Kind, query: int) -> int:
    return kind + query * QUERY


APPLICATION = -1  # in place of an operator: what the root feeds

Key = tuple[int, int, int]  # a query, one of its operators, and a generation; so `port[:3]` is one


class Port(NamedTuple):
    """One input of an operator."""

    query: int
    operator: int
    generation: int = 0
    side: int = 0


class Mode(NamedTuple):
    """How a query's messages travel, as its sink has decided."""

    number: int  # a higher one is newer
    carry: bool


class Terms(NamedTuple):
    """What holds for all operators of a query."""

    query: int
    policy: Policy
    from_ns: int = 0  # earlier readings are not its concern
    shares: bool = False  # whether an equal operator that is running may serve in place of one of its own
    pushed: bool = False  # whether its sources were deployed sending to the sink
    generation: int = 0  # counts the times that it was placed anew
    mode: Mode | None = None  # only of a query that is reconfigured
    coordinator: int | None = None  # to which hosts report; only of a query that adapts
    shuns: bool = False  # whether hosts that are out of reach are passed over, as after a failure
    pins: tuple[tuple[int, int], ...] = ()  # operators and their nodes

    @property
    def adapts(self) -> bool:
        return self.coordinator is not None

    def key(self, operator: int) -> Key:
        return self.query, operator, self.generation

    def port(self, operator: int, side: int = 0) -> Port:
        return Port(self.query, operator, self.generation, side)


def output_port(operator: Operator, terms: Terms) -> Port:
    return terms.port(APPLICATION if operator.parent is None else operator.parent, operator.side)


Hosts = tuple[int, ...]  # of an operator's replicas


class Assignment(NamedTuple):
    operator: Operator
    parent_hosts: Hosts  # empty while its parent travels with it
    children_at: tuple[Hosts, ...] | None = None  # where another node sent its children
    replica: int = 0
    alone: bool = True  # whether no other replica feeds the same parents
    hosts: Hosts = ()  # of all its replicas


class Subscription(NamedTuple):
    """One operator on its way to a host."""

    assignment: Assignment
    terms: Terms
    final: bool  # whether the receiver hosts it, or decides anew
    bundle: tuple[int, int]  # the sender and its count: operators that are to be decided on together
    bundle_size: int

    @property
    def operator(self) -> Operator:
        return self.assignment.operator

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
    """One per stream that `operators` read."""
    ports = defaultdict(list)
    for operator in operators:
        if operator.stream:
            ports[operator.stream].append(terms.port(operator.id))
    return [FeedRequest(stream, tuple(ports[stream]), terms) for stream in sorted(ports)]


class Unsubscription(NamedTuple):
    """Whatever feeds this port may stop."""

    port: Port

    @property
    def query(self) -> int:
        return self.port.query


class Switch(NamedTuple):
    """A query's new configuration. Sources stop feeding its earlier generations."""

    query: int
    sink: int | None  # to which sources report; None once the query has left
    generation: int
    mode: Mode
    window_ns: int  # that a report covers
    report_ns: int  # between reports


class Report(NamedTuple):
    """It is sent once, as the next one will be better."""

    query: int
    observation: Observation


class Call(NamedTuple):
    """Asks a node to run a step of a policy's protocol. It is repeated until it is answered, or too late."""

    query: int
    number: int  # counts its sender's calls
    size: int
    policy: Policy
    step: Step
    arguments: tuple[Any, ...]
    until_ns: int
    awaited: bool  # or else it is answered at once


class Answer(NamedTuple):
    query: int
    number: int
    size: int
    value: Any


class Address(NamedTuple):
    epoch: int  # counts an operator's moves
    node: int


PARENT = -1  # in place of a side

# A message for an operator follows it as it moves. Its `epoch` is that of the address that it goes to.


class Notice(NamedTuple):
    """Tells an operator where its parent or a child runs."""

    query: int
    key: Key
    side: int
    address: Address
    epoch: int = 0


class Redirect(NamedTuple):
    """Tells a source where a leaf runs."""

    query: int
    stream: str
    port: Port
    address: Address


class Order(NamedTuple):
    """The sink's, to move. It is void if the operator has left `origin` since."""

    query: int
    key: Key
    origin: Address
    destination: int


class Status(NamedTuple):
    """What an operator's host tells the sink."""

    query: int
    key: Key
    address: Address
    replica: int
    hops: tuple[tuple[int, int | None], ...] = ()  # by node: to its parent, and to a leaf's source
    rates_hz: tuple[float, ...] = ()  # of the events that it takes, and that it makes
    awaits: Hosts = ()  # as it leaves: its destination, and the nodes from which that fetches


class Piece(NamedTuple):
    """A datagram's worth of an operator's state."""

    query: int
    transfer: "Transfer | Donation"
    size: int
    intact: bool = True  # or else its sender has lost the state


class Fetch(NamedTuple):
    """Asks a node for events that it made, to rebuild an operator."""

    query: int
    transfer: "Transfer"
    events: tuple[tuple[int, int], ...]  # ids and sizes


class Release(NamedTuple):
    """Tells a node of events that it made, and that it need keep no longer."""

    query: int
    key: Key  # of the operator that is done with them
    events: tuple[int, ...]


class StateRequest(NamedTuple):
    """Asks a replica for its state, once that covers all events until `after_ns`."""

    query: int
    key: Key
    after_ns: int


class StateRefusal(NamedTuple):
    """It has lost the state too, and will answer once it has one."""

    query: int
    key: Key


class Relief(NamedTuple):
    """Tells the old instance of an operator that the new one runs."""

    query: int
    key: Key
    epoch: int


Lane = tuple[int, ...]  # of an instance: how many parcels each earlier one had sent when it was copied


class Tap(NamedTuple):
    """A port on a channel."""

    port: Port
    first: int  # the sequence number at which it joined


class Replica(NamedTuple):
    """As the sender of a channel. After each crash that cost it events, it begins a new one."""

    number: int
    of: int
    life: int = 0
    since_ns: int = NO_PROGRESS  # this channel lacks the events until then


class Delivery(NamedTuple):
    """An event or a marker."""

    taps: tuple[Tap, ...]
    parcel: Parcel
    awaited: bool  # whether anyone waits for its progress
    replica: Replica | None = None  # that sent it, if others feed the same ports
    lane: Lane | None = None  # if instances of its sender can overlap
    epoch: int = 0
    maker: int | None = None  # whose upstream buffer has it, if there are any

    @property
    def query(self) -> int:
        """That is charged for it."""
        return self.taps[0].port.query


class Instruction(NamedTuple):
    """Of a protocol that another package defines."""

    query: int
    kind: Kind
    size: int
    body: Any


Unacknowledged = Report | Call | Answer
Adapting = Notice | Redirect | Order | Status
Migrating = Piece | Fetch | Release | Relief
Recovering = StateRequest | StateRefusal
Payload = (
    Subscription
    | FeedRequest
    | Unsubscription
    | Switch
    | Delivery
    | Unacknowledged
    | Adapting
    | Migrating
    | Recovering
    | Instruction
)
