"""An application's end of a transport. Payloads are opaque: a header says all that is known of one."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from dcep.core.records import COPY, NO_QUERY, QUERY, Kind, tag
from dcep.core.settings import Integer, Number, Period, Settings
from dcep.core.units import nanoseconds
from dcep.net.node import Node
from dcep.net.sockets import Socket
from dcep.net.transport.base import Action, Deliver, Label, Message, Segment, TransportModel

Size = Annotated[Integer, Field(ge=1, le=2000)]


class ResendSettings(Settings):
    resend_s: Period = 1.0  # the least wait for an acknowledgement; with transport=fixed_timer, each wait
    resend_jitter: Annotated[Number, Field(ge=0, le=0.9)] = 0.25  # each wait is drawn within this fraction
    ack_bytes: Size = 28


class Header(NamedTuple):
    tag: int
    size: int
    about: tuple[int | None, ...] = (None, None, None)  # for the log: an event, a watermark and an operator
    series: Hashable = None  # these three as in `Message`
    fleeting: bool = False
    followed_ns: int | None = None


@dataclass(slots=True, eq=False)
class _Outgoing(Message):
    header: Header = field(kw_only=True)
    original_id: int | None = None  # of its first copy


class Endpoint:
    def __init__(
        self, node: Node, socket: Socket, model: TransportModel, settings: ResendSettings, deliver: Deliver
    ) -> None:
        self.node = node.id
        self.resend_ns, self.ack_bytes = nanoseconds(settings.resend_s), settings.ack_bytes
        self.carries_ns, self.route = node.routes.carries_ns, node.routes.path
        self.await_routes, self.stop_awaiting_routes = node.routes.watch, node.routes.unwatch
        self.after, self.stop_awaiting = node.clock.after, node.clock.stop_awaiting
        self._node, self._clock, self._row = node, node.clock, node.log.row
        self._socket = socket
        self._deliver = deliver
        self._random = node.random("resend")
        self._shortest_wait_ns = nanoseconds(settings.resend_s * (1 - settings.resend_jitter))
        self._jitter_ns = nanoseconds(2 * settings.resend_s * settings.resend_jitter)
        self.transport = model.build(self, deliver)

    def send(self, to: int, payload: Any, header: Header, carried: bool, then: Action | None = None) -> None:
        """Until it is acknowledged, which `then` follows."""
        self.transport.send(
            _Outgoing(to, payload, header.size, self._clock.now, carried, then, *header[3:], header=header)
        )

    def send_once(self, to: int, payload: Any, header: Header, carried: bool, copies: int = 0) -> bool:
        """False if there is no route."""
        label = Label(self._socket.new_id(), header.tag, copies, self.node, to)
        self._row("contents", label.id, label.id, *header.about, None)
        return self._socket.send(Segment(self.node, to, label, carried, payload, reliable=False), header.size)

    def receive(self, segment: Segment) -> None:
        if segment.reliable:
            self.transport.receive(segment)
        else:
            self._deliver(segment, True)

    def replace(self, message: Message, payload: Any, header: Header) -> None:
        """Of an unsettled message, which counts as a new one from here on."""
        assert isinstance(message, _Outgoing)
        message.payload, message.header, message.size = payload, header, header.size
        message.original_id, message.copies = None, 0

    # The rest is what a transport asks of its node.

    @property
    def now(self) -> int:
        return self._clock.now

    @property
    def down(self) -> bool:
        return self._node.down

    def retry_delay_ns(self) -> int:
        """Jittered, so that resends do not keep in step with periodic readings or with each other."""
        return self._shortest_wait_ns + self._random.below(self._jitter_ns)

    def label(self, message: Message) -> Label:
        assert isinstance(message, _Outgoing)
        id = self._socket.new_id()
        if message.original_id is None:
            message.original_id = id
        self._row("contents", id, message.original_id, *message.header.about, None)
        return Label(id, message.header.tag, message.copies, self.node, message.destination)

    def ack_label(self, answered: Label, destination: int) -> Label:
        id = self._socket.new_id()
        self._row("contents", id, id, None, None, None, answered.id)
        return Label(id, tag(Kind.ACK, answered.tag // QUERY), 0, self.node, destination)

    def transmit(self, segment: Segment, size: int, message: Message | None = None) -> bool:
        return self._socket.send(segment, size)

    def waited(self, label: Label, since_ns: int, ended: bool, stranded: bool) -> None:
        query, kind = divmod(label.tag % COPY, QUERY)
        what = label.id, self.node, label.destination, Kind(kind).name.lower()
        span, cause = (since_ns, self.now if ended else None), "no_route" if stranded else "window"
        self._row("waits", *what, None if query == NO_QUERY else query, *span, cause)
