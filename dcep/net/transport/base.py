"""What every transport offers, and all that it gets from its node."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from math import inf
from typing import Any, ClassVar, NamedTuple, Protocol

from dcep.core.settings import Component, Period, SecondsOrInf

Action = Callable[[], None]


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
    sequence: int | None = None  # counts the messages to its destination
    copies: int = 0  # that have left this node


class Label(NamedTuple):
    """How a datagram appears in the log."""

    id: int
    tag: int
    copies: int  # that were sent before it
    origin: int
    destination: int
    hop: int | None = None  # only where relays send it anew


class Ack(NamedTuple):
    below: int  # every earlier sequence number has come
    ranges: tuple[range, ...] = ()  # and so have these
    whole: bool = True  # or else there was no room for later ranges
    echo_ns: int = 0  # when the newest segment that has come was sent
    held_ns: int = 0  # since that one came


class Segment(NamedTuple):
    """A datagram. Without a payload, it only acknowledges."""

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


class Wire(Protocol):
    """The way out."""

    def route(self, destination: int) -> list[int] | None: ...

    def label(self, message: Message) -> Label:
        """For its next copy."""

    def transmit(self, segment: Segment, size: int, message: Message | None = None) -> bool:
        """False if there is no route."""


class Socket(Wire, Protocol):
    node: int
    resend_ns: int
    ack_bytes: int
    carries_ns: int  # for how long a carried datagram lives

    @property
    def now(self) -> int: ...

    @property
    def down(self) -> bool: ...

    def retry_delay_ns(self) -> int:
        """A draw around `resend_ns`."""

    def after(self, delay_ns: int, action: Callable[..., None], *arguments: Any) -> Any:
        """Gives a timer."""

    def stop_awaiting(self, timer: Any) -> None:
        """It may still ring, but the run need not last for it."""

    def await_routes(self, action: Action) -> None:
        """Calls it once, when the node's routes may have changed."""

    def stop_awaiting_routes(self, action: Action) -> None: ...

    def ack_label(self, answered: Label, destination: int) -> Label: ...

    def waited(self, label: Label, since_ns: int, ended: bool, stranded: bool) -> None:
        """Logs that a message was kept back on this node: for want of a route, or else of its turn."""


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

    def close(self) -> None:  # noqa: B027
        """Logs what has never left."""


Deliver = Callable[[Segment, bool], None]  # is told whether the segment's payload is new


class TransportModel(Component):
    failure_s: Period | None = 30.0
    history_s: SecondsOrInf = inf

    replaces: ClassVar[bool] = True  # whether it drops fleeting messages

    @abstractmethod
    def build(self, socket: Socket, deliver: Deliver) -> Transport: ...
