"""What a user's own application gets of its node: nothing that it could not know, and nothing for free."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from dcep.core.movement import Point
from dcep.core.randomness import Stream
from dcep.core.records import NO_QUERY, Kind, tag
from dcep.core.settings import choices
from dcep.core.units import SECOND
from dcep.net.network import MAX_PAYLOAD_BYTES
from dcep.net.networks.base import NetworkModel
from dcep.net.node import Node
from dcep.net.own import timer_delay_ns
from dcep.net.packing import packed
from dcep.net.routes import Unanswered
from dcep.net.sockets import Label, Socket
from dcep.scenario.roles import Roles

# Of all nodes together. They turn an endless loop or a broadcast storm into an error.
LIMITS = {"messages": 5_000_000, "timers": 20_000_000, "records": 20_000_000}
MAX_UNDER_WAY = 500_000  # messages
MAX_AT_ONE_INSTANT = 500_000  # timers
MAX_FIELD_CHARACTERS = 10_000

_TAG = tag(Kind.APPLICATION, NO_QUERY)


@dataclass
class Setting:
    """What is the same for all nodes."""

    roles: Roles
    network: NetworkModel
    end_ns: int

    def __post_init__(self) -> None:
        self._left = dict(LIMITS)
        self._instant_ns = self._at_this_instant = 0

    def spend(self, what: str) -> None:
        self._left[what] -= 1
        if self._left[what] < 0:
            raise ValueError(f"an application may have {LIMITS[what]:,} {what} in a run")

    def stand_still(self, now_ns: int) -> None:
        """For a timer without delay."""
        self._at_this_instant = self._at_this_instant + 1 if now_ns == self._instant_ns else 0
        self._instant_ns = now_ns
        if self._at_this_instant > MAX_AT_ONE_INSTANT:
            raise ValueError(f"time stands still, after {MAX_AT_ONE_INSTANT:,} timers without a delay")


class Datagram(NamedTuple):
    payload: Any
    sender: int


class Timer:
    def __init__(self, action: Callable[..., object], arguments: tuple[Any, ...]) -> None:
        self._call: tuple[Callable[..., object], tuple[Any, ...]] | None = action, arguments

    def cancel(self) -> None:
        """It does no harm once the timer has rung."""
        self._call = None

    def _ring(self) -> None:
        if self._call:
            (action, arguments), self._call = self._call, None
            action(*arguments)


class ApplicationNode:
    """One life of an application on a node, which a crash or the application's end closes."""

    def __init__(self, node: Node, socket: Socket, setting: Setting, storage: dict[Any, Any]) -> None:
        self._node, self._socket, self._setting, self._roles = node, socket, setting, setting.roles
        self._storage = storage
        self._closed = False

    @property
    def id(self) -> int:
        return self._node.id

    @property
    def label(self) -> str:
        return self._node.label

    @property
    def nodes(self) -> int:
        """How many there are. They are numbered from 0."""
        return len(self._roles.labels)

    @property
    def sink(self) -> int:
        return self._roles.sink

    @property
    def sources(self) -> Mapping[str, int]:
        """By stream, of those that have one."""
        return MappingProxyType(self._roles.sources)

    @property
    def producers(self) -> Mapping[str, tuple[int, ...]]:
        """By stream, of all: its one source, or its many."""
        return {stream: self._roles.producers_of(stream) for stream in self._roles.streams}

    @property
    def ferries(self) -> tuple[int, ...]:
        return self._roles.ferries

    def named(self, label: str) -> int:
        if (label := str(label)) not in self._roles.labels:
            raise ValueError(f"there is no node {label!r}; {choices(label, self._roles.labels[:20])}")
        return self._roles.labels.index(label)

    @property
    def now_s(self) -> float:
        return self._node.clock.now / SECOND

    @property
    def left_s(self) -> float:
        """Until the application ends."""
        return (self._setting.end_ns - self._node.clock.now) / SECOND

    @property
    def random(self) -> Stream:
        return self._node.random("application")

    @property
    def storage(self) -> dict[Any, Any]:
        """All that outlives a crash."""
        return self._storage

    @property
    def position(self) -> Point | None:
        """By its latest fix, in metres. None where it has none, as on a contact trace."""
        return self._node.position

    @property
    def velocity(self) -> Point | None:
        """In m/s, by its latest two fixes. None until it has two."""
        return self._node.velocity

    @property
    def battery(self) -> float:
        """The share that is left; 1 if it cannot run flat."""
        return max(0.0, self._node.battery_share())

    def neighbours(self) -> list[int]:
        """As its routing protocol believes."""
        self._need(
            self._setting.network.routes, "has no routing protocol to tell neighbours; broadcast instead"
        )
        return list(self._node.routes.neighbours())

    def hops(self, destination: int) -> int | None:
        """None if it knows no route. Where that must be found out, asking begins it: ask again later."""
        try:
            return self._node.routes.hops(self._address(destination))
        except Unanswered:
            return None

    def after(self, delay_s: float, action: Callable[..., object], *arguments: Any) -> Timer:
        """Calls `action(*arguments)`, unless the timer is cancelled or the node crashes first."""
        self._check_open()
        delay_ns = timer_delay_ns(delay_s, action)
        self._setting.spend("timers")
        timer, clock = Timer(action, arguments), self._node.clock
        if not delay_ns:
            self._setting.stand_still(clock.now)
        if clock.now + delay_ns < self._setting.end_ns:
            clock.after(delay_ns, self._ring, timer)
        return timer

    def _ring(self, timer: Timer) -> None:
        if not self._closed:
            timer._ring()

    def send(self, destination: int, payload: Any, size: int | None = None, carry: bool = True) -> bool:
        """A datagram, which may be lost. False if this node knows no route, and so it is lost at once.

        On a network that stores, carries and forwards, it needs no route, unless `carry` is false.
        """
        self._need(self._setting.network.routes, "only broadcasts, and a datagram needs routes; use olsr")
        destination, (datagram, size) = self._address(destination), self._packed(payload, size)
        if destination == self.id:  # it never leaves the node
            self.after(0, self._socket.port[destination].receive, datagram)
            return True
        label = Label(self._socket.new_id(), _TAG, 0, self.id, destination)
        return self._socket.send(
            datagram, destination, size, label, carry and self._node.routes.carries_ns > 0
        )

    def broadcast(self, payload: Any, size: int | None = None) -> None:
        """Once, to whoever hears it."""
        self._need(self._setting.network.broadcasts, "cannot broadcast; send to each of node.neighbours()")
        datagram, size = self._packed(payload, size)
        self._socket.broadcast(datagram, self.id, size, _TAG, 0)

    def log(self, name: str, value: float | None = None, /, **fields: Any) -> None:
        """A row of the table `records`. Only the experimenter reads it, so it is free."""
        if not isinstance(name, str) or not 0 < len(name) <= 100:
            raise TypeError(f"expected a record's name of up to 100 characters, found {name!r:.60}")
        value = fields.pop("value", None) if value is None else value
        if value is not None and not (isinstance(value, Real | np.bool_) and math.isfinite(value)):
            raise ValueError(f"expected a record's value to be a finite number, found {value!r:.60}")
        text = json.dumps(fields, allow_nan=False, sort_keys=True, default=_plain) if fields else None
        if text and len(text) > MAX_FIELD_CHARACTERS:
            raise ValueError(f"a record's fields may take {MAX_FIELD_CHARACTERS:,} characters as JSON")
        self._setting.spend("records")
        number = None if value is None else float(value)
        self._node.log.row("records", self._node.clock.now, self.id, name, number, text)

    def _packed(self, payload: Any, size: int | None) -> tuple[Datagram, int]:
        self._check_open()
        copy, least = packed(payload)
        if size is not None and (not isinstance(size, Integral) or size < least):
            raise ValueError(f"expected a size of at least the payload's {least:,} bytes, found {size!r:.60}")
        if (size := least if size is None else int(size)) > MAX_PAYLOAD_BYTES:
            raise ValueError(f"a message may have {MAX_PAYLOAD_BYTES:,} bytes, not {size:,}")
        if len(self._socket.sockets.under_way) > MAX_UNDER_WAY:
            raise ValueError(f"over {MAX_UNDER_WAY:,} messages are under way; is each copy passed on again?")
        self._setting.spend("messages")
        return Datagram(copy, self.id), size

    def _address(self, node: Any) -> int:
        if isinstance(node, bool) or not isinstance(node, Integral) or not 0 <= int(node) < self.nodes:
            raise ValueError(f"expected a node from 0 to {self.nodes - 1}, found {node!r:.60}")
        return int(node)

    def _need(self, offered: bool, otherwise: str) -> None:
        if not offered:
            raise ValueError(f"network={self._setting.network.name} {otherwise}")

    def _check_open(self) -> None:
        if self._closed:
            raise RuntimeError("once it has crashed or stopped, a node can only log")

    def _close(self) -> None:
        self._closed = True


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    raise TypeError(f"a record's fields may hold numbers, text, lists and dicts, not {type(value).__name__}")
