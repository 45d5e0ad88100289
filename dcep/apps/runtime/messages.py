"""What all queries have: a spec, ports, and the messages that feed those. A payload gives its own header."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

from dcep.apps.runtime.components import Events
from dcep.apps.runtime.deployment import Deployment
from dcep.apps.runtime.regime import Regime
from dcep.cep.buffer import NO_PROGRESS, StreamElement
from dcep.cep.events import Event
from dcep.cep.operators import Operator
from dcep.cep.pulls import Pull
from dcep.core.records import QUERY, Kind, tag
from dcep.core.units import NEVER
from dcep.net.network import MAX_PAYLOAD_BYTES
from dcep.net.packing import NUMBER_BYTES as NUMBER_BYTES
from dcep.net.transport.base import Header
from dcep.placement.base import Groups, Policy

PIECE_BYTES = 1400
SINK = -1  # in place of an operator: what the root feeds
_EVENT, _MARKER = int(Kind.EVENT), int(Kind.MARKER)  # sums of an enum's members are slow

Key = tuple[int, int, int]  # a query, one of its operators, and a generation; so `port[:3]` is one
Hosts = tuple[int, ...]  # of an operator's replicas
Counts = tuple[tuple[int, int], ...]  # nodes, each with a number of events
Lane = tuple[int, ...]  # of an instance: how many elements each earlier one had sent when it was copied


class Payload(Protocol):
    @property
    def query(self) -> int:
        """That is charged for it."""

    def header(self, deployment: Deployment) -> Header: ...


def control(kind: Kind, query: int, size: int, operator: int | None = None) -> Header:
    return Header(tag(kind, query), min(size, MAX_PAYLOAD_BYTES), (None, None, operator))


def bare_size(operator: Operator, deployment: Deployment) -> int:
    """What a move of it sends, beside the events that it holds."""
    strategy = deployment.parts.migration
    state_bytes = strategy.state_bytes if strategy.events is Events.SENT else 0
    return deployment.settings.subscription_bytes + operator_size(operator) + state_bytes


def operator_size(operator: Operator) -> int:
    """It travels as its text."""
    return len(str(operator).encode())


def piece_sizes(size: int) -> list[int]:
    full, rest = divmod(size - 1, PIECE_BYTES)
    return [PIECE_BYTES] * full + [rest + 1]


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


class QuerySpec(NamedTuple):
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
    regime: Regime | None = None

    @property
    def adapts(self) -> bool:
        return self.coordinator is not None

    def key(self, operator: int) -> Key:
        return self.query, operator, self.generation

    def port(self, operator: int, side: int = 0) -> Port:
        return Port(self.query, operator, self.generation, side)

    def output(self, operator: Operator) -> Port:
        return self.port(SINK if operator.parent is None else operator.parent, operator.side)


@dataclass(frozen=True, eq=False)
class Exchange:
    """Feeds ports from many senders, or on many hosts. In a message it stands for its number."""

    spec: QuerySpec
    ports: tuple[Port, ...]
    hosts: Hosts
    tracker: int
    senders: int  # how many there may be
    stream: str | None = None  # if they are its producers
    leaves: tuple[Operator, ...] = ()  # that have those ports, if it carries readings
    groups: Groups | None = None  # unless it has one host
    depth: int = 0  # of their attribute in an event's group
    idles: bool = False  # whether its senders wait for other nodes, and so give signs of life meanwhile
    pull: Pull | None = None  # if its senders are leaves whose events wait for that

    def to(self, hosts: Hosts, tracker: int, groups: Groups | None = None, depth: int = 0) -> "Exchange":
        return replace(self, hosts=hosts, tracker=tracker, groups=groups, depth=depth)

    def host_of(self, event: Event) -> int:
        if not (groups := self.groups):
            return self.hosts[0]
        reading = event.reading
        return groups.host_of(reading.attributes[groups.attribute] if reading else event.group[self.depth])

    def size(self, deployment: Deployment) -> int:
        """Of its hosts, and of which has each group. Every node has the map, so its values need no naming."""
        size = NUMBER_BYTES * len(self.hosts)
        if not self.groups:
            return size
        listed, on_map = self.groups.hosts, deployment.roles.places.get(self.groups.attribute, {})
        in_order = len(on_map) * (1 if len(self.hosts) < 256 else 2)
        pair = 2 * NUMBER_BYTES
        return size + min(pair * len(listed), in_order + pair * len(listed.keys() - on_map))


class Copy(NamedTuple):
    """Of an operator, on each producer of one input."""

    side: int  # of that input
    inputs_at: tuple[tuple[int, int], ...]  # the other sides, each with its host
    local: tuple[int, ...]  # the operators below it on the producer, by how much lower their ids are


class Assignment(NamedTuple):
    operator: Operator
    parent_hosts: Hosts  # empty while its parent travels with it
    children_at: tuple[Hosts, ...] | None = None  # where another node sent its children
    replica: int = 0
    alone: bool = True  # whether no other replica feeds the same parents
    hosts: Hosts = ()  # of all its replicas
    outlets: tuple[Exchange, ...] = ()  # in place of `parent_hosts`
    gathers: bool = False  # whether an exchange feeds this leaf
    spread: bool = False  # whether other hosts have other groups of it
    copy: Copy | None = None
    fans: bool = False  # whether its parent's copies subscribe to it, in place of `parent_hosts`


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
    """An event or a watermark."""

    taps: tuple[Tap, ...]
    element: StreamElement
    awaited: bool  # whether anyone waits for its progress
    replica: Replica | None = None  # that sent it, if others feed the same ports
    lane: Lane | None = None  # if instances of its sender can overlap
    epoch: int = 0  # above 0 once it is forwarded
    maker: int | None = None  # whose upstream buffer has it, if there are any

    @property
    def query(self) -> int:
        return self.taps[0].port.query

    def header(self, deployment: Deployment) -> Header:
        taps, (_, event, progress_ns, _, numbered), awaited, replica, lane, epoch, _ = self
        query, operator, _, _ = taps[0].port
        if event:
            kind, id, size = _EVENT, event.id, deployment.size_of(event)
        else:
            kind, id, size = _MARKER, None, deployment.settings.marker_bytes
        tag, about = kind + query * QUERY, (id, progress_ns if awaited and progress_ns >= 0 else None, None)
        if epoch:  # what is forwarded comes in any order
            return Header(tag, size, about)
        next_ns = deployment.watermark_ns if awaited and operator != SINK and progress_ns < NEVER else None
        return Header(tag, size, about, (taps, replica, lane), not numbered, next_ns)

    def emptied(self) -> "Delivery":
        """A lost event leaves a watermark, lest its channel stall. A replica's leaves its siblings a gap."""
        if self.replica:
            return self._replace(
                element=StreamElement(self.element.sequence, None, NO_PROGRESS, numbered=False)
            )
        return self._replace(element=self.element._replace(event=None))


class Tally(NamedTuple):
    """From a sender of an exchange: an event for some ports, or its progress for the tracker, or both."""

    exchange: Exchange
    ports: tuple[Port, ...]
    element: StreamElement  # its sequence number counts the events to this host
    counts: Counts | None  # with its progress: all that it has sent, by host

    @property
    def query(self) -> int:
        return self.exchange.spec.query

    def header(self, deployment: Deployment) -> Header:
        exchange, ports, (_, event, progress_ns, _, _), counts = self
        size = deployment.size_of(event) if event else deployment.settings.marker_bytes
        size += 2 * NUMBER_BYTES * len(counts) if counts and exchange.groups else 0
        about = event.id if event else None, None if counts is None else progress_ns, None
        own = tag(Kind.EVENT if event else Kind.MARKER, self.query), min(size, MAX_PAYLOAD_BYTES), about
        if counts is None:
            return Header(*own)
        ticks = exchange.ports[0].operator != SINK and progress_ns < NEVER
        return Header(*own, (exchange, Tally), not ports, deployment.watermark_ns if ticks else None)

    def emptied(self) -> "Tally":
        return self._replace(element=self.element._replace(event=None))


class Watermark(NamedTuple):
    """From an exchange's tracker to a host. It holds once so many events have come there from each sender."""

    exchange: Exchange
    element: StreamElement
    counts: Counts  # those that have changed

    @property
    def query(self) -> int:
        return self.exchange.spec.query

    def header(self, deployment: Deployment) -> Header:
        size, progress_ns = deployment.settings.marker_bytes, self.element.progress_ns
        size = min(size + 2 * NUMBER_BYTES * len(self.counts), MAX_PAYLOAD_BYTES)
        own = tag(Kind.MARKER, self.query), size, (None, progress_ns, None)
        next_ns = deployment.watermark_ns if progress_ns < NEVER else None
        return Header(*own, (self.exchange, Watermark), not self.counts, next_ns)


class Piece(NamedTuple):
    """A datagram's worth of an operator's state."""

    query: int
    of: Any  # the whole, which has the operator's `key`
    size: int
    intact: bool = True  # or else its sender has lost the state

    def header(self, deployment: Deployment) -> Header:
        return control(Kind.MIGRATION, self.query, self.size, self.of.key[1])
