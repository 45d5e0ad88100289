"""What every transport offers, and the endpoint that joins it to an application and a socket."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass
from math import inf
from typing import Annotated, Any, ClassVar, NamedTuple, Protocol

from pydantic import Field

from dcep.core.parts import Component
from dcep.core.records import COPY, NO_QUERY, QUERY, Kind
from dcep.core.settings import Integer, Number, Period, SecondsOrInf, Settings
from dcep.core.units import nanoseconds
from dcep.net.node import Node
from dcep.net.scheduler import Action
from dcep.net.sockets import Label, Socket

Size = Annotated[Integer, Field(ge=1, le=2000)]


class ResendSettings(Settings):
    resend_s: Period = 1.0  # the least wait for an acknowledgement; with transport=fixed_timer, each wait
    resend_jitter: Annotated[Number, Field(ge=0, le=0.9)] = 0.25  # each wait is drawn within this fraction
    ack_bytes: Size = 28  # of an acknowledgement that travels alone


class Header(NamedTuple):
    """All that is known of a payload."""

    tag: int
    size: int
    about: tuple[int | None, ...] = (None, None, None)  # for the log: an event, a watermark and an operator
    series: Hashable = None  # these three as in `Message`
    fleeting: bool = False
    followed_ns: int | None = None
    bundled: tuple[int, ...] = ()  # for the log: its events, if it has several


_NO_HEADER = Header(0, 0)
_ACK = int(Kind.ACK)


@dataclass(slots=True, eq=False)
class Message:
    """A payload, until it is acknowledged."""

    destination: int
    payload: Any
    size: int
    queued_ns: int
    carried: bool = False  # or else routed
    then: Action | None = None  # follows its acknowledgement
    series: Hashable = None
    fleeting: bool = False  # whether the next message of its series replaces it
    followed_ns: int | None = None  # how soon that next one is due, whose arrival would betray a loss
    header: Header = _NO_HEADER  # as in what a relay holds
    original_id: int | None = None  # of its first copy
    sequence: int | None = None  # counts the messages to its destination
    copies: int = 0  # that have left this node


class Ack(NamedTuple):
    below: int  # every earlier sequence number has come
    ranges: tuple[range, ...] = ()  # and so have these
    whole: bool = True  # or else there was no room for later ranges
    echo_ns: int = 0  # when the newest segment that has come was sent
    held_ns: int = 0  # since that one came


@dataclass(slots=True)
class Segment:
    """A datagram, which nobody changes. Without a payload, it only acknowledges."""

    origin: int
    destination: int
    label: Label
    carried: bool
    payload: Any = None
    sequence: int = 0
    ack: Ack | None = None
    floor: int = 0  # no earlier sequence number will be sent again
    sent_ns: int = 0
    ack_within_ns: int = 0
    probe: bool = False  # whether a timeout sent it
    reliable: bool = True  # or else no transport has a part in it


class Seen:
    """Which sequence numbers have come from one node. It stays small while they come roughly in order."""

    def __init__(self) -> None:
        self.below = 0  # the first that is missing
        self.end = 0  # after the highest
        self._above: set[int] = set()

    def add(self, number: int) -> bool:
        """False if it was there already."""
        if number == self.below == self.end:
            self.below = self.end = number + 1
            return True
        if number < self.below or number in self._above:
            return False
        self.end = max(self.end, number + 1)
        self._above.add(number)
        self._close_up()
        return True

    def skip_to(self, floor: int) -> None:
        """Earlier ones will never come."""
        if floor > self.below:
            self._above.difference_update(range(self.below, floor))
            self.below, self.end = floor, max(self.end, floor)
            self._close_up()

    def _close_up(self) -> None:
        while self.below in self._above:
            self._above.remove(self.below)
            self.below += 1

    def ranges(self) -> list[range]:
        """Those above the first gap, ascending."""
        if not self._above:
            return []
        starts = sorted(number for number in self._above if number - 1 not in self._above)
        stops = sorted(number + 1 for number in self._above if number + 1 not in self._above)
        return list(map(range, starts, stops))


class LowerLayer(Protocol):
    """What a connection sends through: its endpoint, or a layer on that which relays segments."""

    def known_path(self, destination: int) -> list[int] | None: ...

    def label(self, message: Message) -> Label:
        """For its next copy."""

    def transmit(self, segment: Segment, size: int, message: Message | None = None) -> bool:
        """False if there is no route."""


class Transport(ABC):
    """One node's. It hands every message over once, in any order; a fleeting one, unless it is replaced."""

    @abstractmethod
    def send(self, message: Message) -> None: ...

    @abstractmethod
    def receive(self, segment: Segment) -> None: ...

    @abstractmethod
    def unsettled(self) -> Iterable[Message]:
        """Its own messages that it may still have to send. Their owner may change their payloads."""

    @abstractmethod
    def reroute(self, message: Message, carried: bool) -> None:
        """Sends an unsettled message again, in the other way."""

    @abstractmethod
    def crash(self) -> None:
        """Its own messages and their numbering survive."""

    @abstractmethod
    def restart(self) -> None: ...

    @abstractmethod
    def when_routes_change(self, action: Action, until_ns: int) -> None:
        """Calls it once, when it is worth asking for a route again, and by about that time in any case."""

    def abandon(self, peers: Collection[int]) -> None:  # noqa: B027
        """Stops trying to reach them, so that the run can end. The experimenter knows that it never would."""

    def close(self) -> None:  # noqa: B027
        """Logs what has never left."""


Deliver = Callable[[Segment, bool], None]  # is told whether the segment's payload is new


class Endpoint:
    """An application's end of a transport, and all that the transport gets from its node."""

    def __init__(
        self, node: Node, socket: Socket, model: "TransportModel", settings: ResendSettings, deliver: Deliver
    ) -> None:
        self.node, self.clock, self.routes = node.id, node.clock, node.routes
        self.resend_ns, self.ack_bytes = nanoseconds(settings.resend_s), settings.ack_bytes
        self.carries_ns, self.known_path = node.routes.carries_ns, node.routes.known_path
        self._node, self._row = node, node.log.row
        self._socket, self._new_id = socket, socket.new_id
        self._deliver = deliver
        self._random = node.random("resend")
        self._shortest_wait_ns = nanoseconds(settings.resend_s * (1 - settings.resend_jitter))
        self._jitter_ns = nanoseconds(2 * settings.resend_s * settings.resend_jitter)
        self.transport = model.model_copy(deep=True).build(self, deliver)  # so nodes share no state

    def send(self, to: int, payload: Any, header: Header, carried: bool, then: Action | None = None) -> None:
        """Until it is acknowledged, which `then` follows."""
        _, size, _, series, fleeting, followed_ns, _ = header
        self.transport.send(
            Message(to, payload, size, self.clock.now, carried, then, series, fleeting, followed_ns, header)
        )

    def send_once(self, to: int, payload: Any, header: Header, carried: bool, copies: int = 0) -> bool:
        """False if there is no route. Only a first copy waits in routing for a search."""
        routes = self.routes
        if routes.on_demand and routes.next_hop(to) is None and (not routes.seek(to) or copies):
            return False
        label = Label(self._new_id(), header.tag, copies, self.node, to)
        self._row("contents", label.id, label.id, *header.about, None)
        return self.transmit(Segment(self.node, to, label, carried, payload, reliable=False), header.size)

    def receive(self, segment: Segment) -> None:
        if segment.reliable:
            self.transport.receive(segment)
        else:
            self._deliver(segment, True)

    def replace(self, message: Message, payload: Any, header: Header) -> None:
        """Of an unsettled message, which counts as a new one from here on."""
        message.payload, message.header, message.size = payload, header, header.size
        message.original_id, message.copies = None, 0

    # The rest is what a transport asks of its node.

    @property
    def down(self) -> bool:
        return self._node.down

    def retry_delay_ns(self) -> int:
        """Jittered, so that resends do not keep in step with periodic readings or with each other."""
        return self._shortest_wait_ns + self._random.below(self._jitter_ns)

    def label(self, message: Message) -> Label:
        id, header = self._new_id(), message.header
        if message.original_id is None:
            message.original_id = id
            for bundled in header.bundled:
                self._row("bundles", id, bundled)
        event, progress_ns, operator = header.about
        self._row("contents", id, message.original_id, event, progress_ns, operator, None)
        return Label(id, header.tag, message.copies, self.node, message.destination)

    def ack_label(self, answered: Label, destination: int) -> Label:
        id = self._new_id()
        self._row("contents", id, id, None, None, None, answered.id)
        return Label(id, answered.tag // QUERY * QUERY + _ACK, 0, self.node, destination)

    def transmit(self, segment: Segment, size: int, message: Message | None = None) -> bool:
        return self._socket.send(segment, segment.destination, size, segment.label, segment.carried)

    def waited(self, label: Label, since_ns: int, ended: bool, stranded: bool) -> None:
        """Logs that a message was kept back on this node: for want of a route, or else of its turn."""
        query, kind = divmod(label.tag % COPY, QUERY)
        what = label.id, self.node, label.destination, Kind(kind).name.lower()
        span, cause = (since_ns, self.clock.now if ended else None), "no_route" if stranded else "window"
        self._row("waits", *what, None if query == NO_QUERY else query, *span, cause)


class TransportModel(Component, group="transport"):
    # For how long a query with buffer_s=inf may stand still until it is placed anew; null waits for ever.
    failure_s: Period | None = 30.0
    history_s: SecondsOrInf = inf  # for how long a source keeps its readings, for a late subscription

    replaces: ClassVar[bool] = True  # whether it drops fleeting messages
    relays_keep: ClassVar[bool] = False  # whether a message waits on its way where the route is broken

    @abstractmethod
    def build(self, endpoint: Endpoint, deliver: Deliver) -> Transport: ...
