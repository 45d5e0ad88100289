"""What the nodes of a continuous query tell each other, beside its events."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from dcep.apps.continuous.wiring import Opening
from dcep.apps.runtime.deployment import Deployment
from dcep.apps.runtime.messages import (
    NUMBER_BYTES,
    SINK,
    Assignment,
    Exchange,
    Hosts,
    Key,
    Mode,
    Piece,
    Port,
    QuerySpec,
    control,
    operator_size,
    piece_sizes,
)
from dcep.cep.operators import Operator
from dcep.cep.pulls import Pull, Request
from dcep.core.records import NO_QUERY, Kind
from dcep.net.transport.base import Header
from dcep.placement.automatic import Observation

PARENT = -1  # in place of a side


def _long(
    deployment: Deployment, kind: Kind, query: int, operator: int | None = None, more: int = 0
) -> Header:
    return control(kind, query, deployment.settings.subscription_bytes + more, operator)


def _short(deployment: Deployment, kind: Kind, query: int, operator: int | None, numbers: int = 0) -> Header:
    return control(kind, query, deployment.settings.marker_bytes + NUMBER_BYTES * numbers, operator)


def _gate_size(pull: Pull | None) -> int:
    """What a leaf must know to answer requests: the test, or else only the window."""
    return 0 if not pull else operator_size(pull.operator) if pull.is_tested else 2 * NUMBER_BYTES


class Subscription(NamedTuple):
    """One operator on its way to a host."""

    query: int
    assignment: Assignment
    spec: QuerySpec
    final: bool  # whether the receiver hosts it, or decides anew
    bundle: tuple[int, int]  # the sender and its count: operators that are to be decided on together
    bundle_size: int

    def header(self, deployment: Deployment) -> Header:
        operator, replicas = self.assignment.operator, max(0, len(self.assignment.parent_hosts) - 1)
        outlets = sum(exchange.size(deployment) for exchange in self.assignment.outlets)
        size = operator_size(operator) + NUMBER_BYTES * replicas + outlets
        size += _gate_size(self.spec.regime.pull_of(operator) if self.spec.regime else None)
        return _long(deployment, Kind.SUBSCRIPTION, self.query, operator.id, size)


class FeedRequest(NamedTuple):
    """Asks a source for its readings, for leaves that run elsewhere."""

    query: int
    stream: str
    ports: tuple[Port, ...]
    spec: QuerySpec

    def header(self, deployment: Deployment) -> Header:
        size = len(self.stream.encode())
        return _long(deployment, Kind.SUBSCRIPTION, self.query, self.ports[0].operator, size)


def feed_requests(operators: Iterable[Operator], spec: QuerySpec) -> list[FeedRequest]:
    """One per stream that `operators` read."""
    ports = defaultdict(list)
    for operator in operators:
        if operator.stream:
            ports[operator.stream].append(spec.port(operator.id))
    return [FeedRequest(spec.query, stream, tuple(ports[stream]), spec) for stream in sorted(ports)]


class Join(NamedTuple):
    """Tells the directory of a producer that has come."""

    stream: str
    came_ns: int  # it has read nothing earlier
    query: int = NO_QUERY

    def header(self, deployment: Deployment) -> Header:
        return _long(deployment, Kind.SUBSCRIPTION, self.query, None, len(self.stream.encode()))


class Rest(NamedTuple):
    """What did not fit into the datagram before it."""

    query: int
    size: int

    def header(self, deployment: Deployment) -> Header:
        return control(Kind.SUBSCRIPTION, self.query, self.size)


class ExchangeRequest(NamedTuple):
    """Asks a source, or a directory and then its producers, to send into exchanges."""

    query: int
    opening: Opening
    spec: QuerySpec

    @property
    def ports(self) -> tuple[Port, ...]:
        return self.opening.exchanges[0].ports

    def _sizes(self, deployment: Deployment) -> list[int]:
        _, exchanges, operators, copies = self.opening
        texts = sum(map(operator_size, operators or exchanges[0].leaves)) + _gate_size(exchanges[0].pull)
        ways = sum(exchange.size(deployment) for exchange in exchanges)
        ways += sum(NUMBER_BYTES * (1 + len(copy.inputs_at)) for _, copy in copies)
        return piece_sizes(deployment.settings.subscription_bytes + texts + ways)

    def header(self, deployment: Deployment) -> Header:
        _, exchanges, operators, _ = self.opening
        operator = operators[-1] if operators else exchanges[0].leaves[0]
        return control(Kind.SUBSCRIPTION, self.query, self._sizes(deployment)[0], operator.id)

    def rest(self, deployment: Deployment) -> list[Rest]:
        return [Rest(self.query, size) for size in self._sizes(deployment)[1:]]


class CopyRequest(NamedTuple):
    """From a copy of an operator to the host of an input that all copies get."""

    query: int
    port: Port
    spec: QuerySpec
    since_ns: int | None  # from when it needs the events; None if it needs no more

    def header(self, deployment: Deployment) -> Header:
        kind = Kind.UNSUBSCRIPTION if self.since_ns is None else Kind.SUBSCRIPTION
        return _short(deployment, kind, self.query, self.port.operator)


class TrackRequest(NamedTuple):
    query: int
    exchange: Exchange

    def header(self, deployment: Deployment) -> Header:
        return _short(deployment, Kind.SUBSCRIPTION, self.query, None)


class Ask(NamedTuple):
    """Takes a request to whatever feeds this port. It follows the way of that one's subscription."""

    query: int
    port: Port
    request: Request
    size: int  # of the times and values that it lists

    def header(self, deployment: Deployment) -> Header:
        return control(
            Kind.REQUEST, self.query, deployment.settings.marker_bytes + self.size, self.port.operator
        )


class AskAll(Ask):
    """For the events of a leaf that runs on many producers. It goes to their directory."""


class AskEach(Ask):
    """The same, from there to one of them."""


class Unsubscription(NamedTuple):
    """Whatever feeds this port may stop."""

    query: int
    port: Port

    def header(self, deployment: Deployment) -> Header:
        operator = None if self.port.operator == SINK else self.port.operator
        return _long(deployment, Kind.UNSUBSCRIPTION, self.query, operator)


class Switch(NamedTuple):
    """A query's new configuration. Sources stop feeding its earlier generations."""

    query: int
    sink: int | None  # to which sources report; None once the query has left
    generation: int
    mode: Mode
    window_ns: int  # that a report covers
    report_ns: int  # between reports; 0 for none

    def header(self, deployment: Deployment) -> Header:
        return _long(deployment, Kind.RECONFIGURATION, self.query)


class Report(NamedTuple):
    """It is sent once, as the next one will be better."""

    query: int
    observation: Observation

    def header(self, deployment: Deployment) -> Header:
        return _long(deployment, Kind.RECONFIGURATION, self.query)


class Address(NamedTuple):
    epoch: int  # counts an operator's moves
    node: int


class Notice(NamedTuple):
    """Tells an operator where its parent or a child runs. It follows the operator as that moves."""

    query: int
    key: Key
    side: int
    address: Address
    epoch: int = 0  # of the address that it goes to

    def header(self, deployment: Deployment) -> Header:
        return _short(deployment, Kind.ADAPTATION, self.query, self.key[1])


class Redirect(NamedTuple):
    """Tells a source where a leaf runs."""

    query: int
    stream: str
    port: Port
    address: Address

    def header(self, deployment: Deployment) -> Header:
        return _short(deployment, Kind.ADAPTATION, self.query, None)


class Order(NamedTuple):
    """The coordinator's, to move. It is void if the operator has left `origin` since."""

    query: int
    key: Key
    origin: Address
    destination: int

    def header(self, deployment: Deployment) -> Header:
        return _short(deployment, Kind.ADAPTATION, self.query, self.key[1])


class MoveRequest(Order):
    """A host's, for that order: only the coordinator can tell whether constraints allow it."""


class Refusal(Order):
    """A host's, of such an order: the coordinator hears no other request until it knows the outcome."""


class Status(NamedTuple):
    """What an operator's host tells the coordinator."""

    query: int
    key: Key
    address: Address
    replica: int
    hops: tuple[tuple[int, float | None], ...] = ()  # by node: to its parent, and to a leaf's source
    rates_hz: tuple[float, ...] = ()  # of the events that it takes, and that it makes
    awaits: Hosts = ()  # as it leaves: its destination, and the nodes from which that fetches
    lent: bool = False  # whether it stays, as it serves another query too, or many producers feed it
    borrowed: bool = False  # whether another query's operator serves for it and all below it

    def header(self, deployment: Deployment) -> Header:
        numbers = 2 * len(self.hops) + len(self.rates_hz) + len(self.awaits)
        return _short(deployment, Kind.ADAPTATION, self.query, self.key[1], numbers)


class Fetch(NamedTuple):
    """Asks a node for events that it made, to rebuild an operator."""

    query: int
    transfer: Any
    events: tuple[tuple[int, int], ...]  # ids and sizes

    def header(self, deployment: Deployment) -> Header:
        return _short(deployment, Kind.MIGRATION, self.query, self.transfer.key[1], len(self.events))


class Release(NamedTuple):
    """Tells a node of events that it made, and that an operator is done with."""

    query: int
    key: Key
    events: tuple[int, ...]

    def header(self, deployment: Deployment) -> Header:
        return _short(deployment, Kind.MIGRATION, self.query, self.key[1], len(self.events))


class _Signal(NamedTuple):
    query: int
    key: Key
    value: int = 0

    def header(self, deployment: Deployment) -> Header:
        return _short(deployment, Kind.MIGRATION, self.query, self.key[1])


class Relief(_Signal):
    """Tells the old instance of an operator that the one of this epoch runs."""


class StateRequest(_Signal):
    """Asks a replica for its state, once that covers all events until this time."""


class StateRefusal(_Signal):
    """The replica has lost the state too, and will answer once it has one."""


class StatePiece(Piece):
    """Of its answer."""
