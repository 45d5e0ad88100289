"""What every network offers, and the records that it leaves."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dcep.core.movement import Movement
from dcep.net.location import LocationSettings, Locator
from dcep.net.phy import DEFAULT_PHY, Phy
from dcep.scenario.faults import Fault
from dcep.scenario.links import Links

MAX_PAYLOAD_BYTES = 2268  # the most that fits one 802.11 frame; nothing is fragmented
LOSS_ROUNDS = 10  # of HELLOs, over which a link's loss is taken
NOBODY = -1
REROUTED = 1 << 61  # plus a node: what `advance` gives in place of an id, for `watch_routes`


class Outcome(IntEnum):
    """How a hop ended."""

    DELIVERED = 0  # the receiver got it, whether or not its link-layer ACK came back
    NO_ROUTE = 1
    OUT_OF_RANGE = 2  # every attempt failed, and the next hop had moved away
    RETRY_LIMIT = 3  # every attempt failed although the next hop was in range
    QUEUE_FULL = 4
    QUEUE_EXPIRED = 5
    LOOP = 6  # came back to its origin
    TTL_EXPIRED = 7
    IN_FLIGHT = 8  # still queued or on the air when the run ended
    UNHEARD = 9  # a broadcast that nobody received
    SENDER_DOWN = 10
    RECEIVER_DOWN = 11


class Release(IntEnum):
    """Why a node no longer carries a message."""

    DELIVERED = 0  # the destination said that it has it
    EXPIRED = 1
    EVICTED = 2
    CRASHED = 3
    STILL_HELD = 4  # when the run ended
    HANDED_OVER = 5  # with all its tokens


class Airtime(NamedTuple):
    """For how long a node's interface has been busy."""

    sent_ns: int
    heard_ns: int
    beacons_sent_ns: int = 0
    beacons_heard_ns: int = 0


# One per hop of a datagram, and per beacon if those are logged.
HOP = np.dtype(
    [
        ("time_ns", "i8"),  # when the sender got the datagram
        ("end_ns", "i8"),  # when the receiver got it, or it was lost
        ("message_id", "i8"),  # beacons and summaries count down from -1
        ("tag", "i8"),  # as given to `send`; 0 for beacons
        ("origin", "i4"),
        ("destination", "i4"),  # NOBODY for a broadcast
        ("sender", "i4"),
        ("receiver", "i4"),  # NOBODY for a broadcast, or where no next hop was chosen
        ("bytes", "i4"),  # UDP payload
        ("hop", "i4"),  # 0 at the origin
        ("attempts", "i1"),  # times on the air
        ("outcome", "i1"),
    ]
)
RECEPTION = np.dtype([("time_ns", "i8"), ("message_id", "i8"), ("receiver", "i4")], align=True)
# One per copy of a message that a node has carried.
STAY = np.dtype([(name, "i8") for name in ("message_id", "node", "time_ns", "end_ns", "cause")])
BEACON_TOTAL = np.dtype([("messages", "i8"), ("bytes", "i8")])
AIR_TOTAL = np.dtype([("frames", "i8"), ("bytes", "i8")])

Records = NDArray[Any]


@dataclass(frozen=True)
class Topology:
    """The physical facts that a network runs on."""

    links: Links
    movement: Movement
    range_m: float
    # A channel by received power needs these two for the signals that pass beyond `links`.
    duration_s: float = math.inf
    faults: Sequence[Fault] = ()
    phy: Phy = DEFAULT_PHY
    gps: LocationSettings | None = None  # None is exact, and always up to date
    seed: int = 0  # of the fixes' times and errors
    idle_greetings: bool = True  # whether a carrier that has nothing to offer greets its neighbours
    # That is left on a node, at the time of the layer that asks.
    battery_share: Callable[[int, int], float] = field(default=lambda node, now_ns: 1.0, compare=False)
    _locators: dict[int, Locator] = field(default_factory=dict, init=False, repr=False, compare=False)

    def locator(self, node: int) -> Locator:
        """What the node knows of its own motion. Its routing protocol and its applications share it."""
        if node not in self._locators:
            self._locators[node] = Locator(self.gps or LocationSettings(), self.movement, node, self.seed)
        return self._locators[node]


class Attachment(NamedTuple):
    """What a neighbour's beacon carried for the layers above."""

    content: Any
    heard_ns: int


def hello_loss(first: int, last: int, heard: int, now_ns: int, interval_ns: int) -> float | None:
    """The share missed of a neighbour's latest rounds. `heard` has a bit for each, the lowest for the `last`.

    Each counts half an interval after it began. To count one sooner because it has come, or the `first`,
    which cannot have been missed, would flatter.
    """
    due = (now_ns - interval_ns // 2) // interval_ns
    rounds = range(max(first, due - LOSS_ROUNDS) + 1, due + 1)
    missed = sum(each > last or not heard >> (last - each) & 1 for each in rounds)
    return missed / len(rounds) if rounds else None


class Routing(ABC):
    """What each node's routing protocol believes now."""

    # Between a node's beacons, if they take attachments. If not, those are sent in messages of their own.
    beacon_interval_ns: int | None = None
    # Whether it learns a route only when a node needs it. A datagram then waits in it for the search.
    on_demand = False
    knows_hops, knows_paths = True, False  # what it does not know, the node traces

    @abstractmethod
    def next_hop(self, node: int, destination: int) -> int:
        """NOBODY if the node has no route."""

    @abstractmethod
    def hops(self, node: int, destination: int) -> int | None:
        """None if the node has no route; 0 to itself."""

    @abstractmethod
    def neighbours(self, node: int) -> list[int]:
        """Those that are one hop away, ascending."""

    @abstractmethod
    def watch_routes(self, node: int) -> None:
        """Asks `advance` to say once when the node may have gained a route or a neighbour."""

    def discover(self, node: int, destination: int) -> None:  # noqa: B027
        """On demand: starts a search, unless the node has one or a route. Watchers hear of a find."""

    def use(self, node: int, destination: int) -> None:  # noqa: B027
        """On demand: keeps the route alive, as forwarding a datagram on it would."""

    def distrust(self, node: int, destination: int) -> None:  # noqa: B027
        """On demand: gives up a route that leads in a loop, which its use would keep alive for ever."""

    # Asking for what follows must change nothing in a run.

    def is_searching(self, node: int, destination: int) -> bool:
        """On demand: watchers hear when that ends."""
        return False

    def line_hops(self, node: int, destination: int) -> tuple[int, int]:
        """How many of its `hops` are over a backhaul's wires, and over cellular links."""
        return 0, 0

    def is_guess(self, node: int, destination: int) -> bool:
        """Whether it has only a default route, and so no sign that the destination is there."""
        return False

    def line_neighbours(self, node: int) -> list[int]:
        """Those of its neighbours that a backhaul joins it to, and so no broadcast reaches."""
        return []

    def link_age_ns(self, node: int, neighbour: int) -> int | None:
        """For how long the node has heard it without a break. None if it is no neighbour, or unknown."""
        return None

    def link_loss(self, node: int, neighbour: int) -> float | None:
        """The share of recent frames that the node knows to be lost on that link. None as above."""
        return None

    def attachments(self, node: int) -> dict[int, Attachment]:
        """The latest that it has decoded from each of its neighbours. They go with those, and in a crash."""
        return {}

    def attach(self, node: int, content: Any, size: int) -> None:
        """The node's beacons carry it and are so many bytes longer, until the next call or a crash.

        A size of 0 attaches nothing. It is called just before each multiple of `beacon_interval_ns`.
        """
        raise NotImplementedError("a protocol with a beacon_interval_ns takes attachments")


class LinkStateRouting(Routing):
    """A protocol whose nodes know whole paths."""

    knows_paths = True
    routes_by_paths = True  # or else they are only for policies, and it may have a next hop without one

    @abstractmethod
    def path(self, node: int, destination: int) -> list[int] | None:
        """From the next hop to `destination`; [] to the node itself."""

    def hops(self, node: int, destination: int) -> int | None:
        path = self.path(node, destination)
        return None if path is None else len(path)


class Layer(ABC):
    """A layer of all nodes, with a clock of its own. The caller drives the top one, which drives the rest."""

    @abstractmethod
    def advance(self, until_ns: int) -> tuple[int, int]:
        """Runs every event up to and including `until_ns`, but returns early at a delivery.

        Gives the network's time, and the id of the datagram that reached its destination then.
        The id is NOBODY if there is none: the time is then `until_ns`, unless the log is due.
        """

    @abstractmethod
    def switch(self, node: int, on: bool) -> None:
        """A node that is switched off neither sends nor hears, and forgets its packets and routes."""

    @abstractmethod
    def finish(self) -> None:
        """Completes the record of every hop that is still under way."""


class Dtn(Layer):
    """Delay-tolerant networking, on top of a network."""

    lifetime_ns: int  # of a datagram

    @abstractmethod
    def carry(self, message_id: int, origin: int, destination: int, size: int, tag: int = 0) -> None:
        """Sends now, with no need of a route: nodes store the datagram, and pass it on to those they meet."""

    @abstractmethod
    def take_lost(self, failed: list[int]) -> list[int]:
        """The ids of datagrams that can no longer arrive, given those of the latest hops that failed."""

    @abstractmethod
    def take_stays(self) -> Records:
        """The STAY records completed since the last call."""


class Network(Layer):
    """An unreliable service for datagrams and broadcasts."""

    routing: Routing
    dtn: Dtn | None = None

    @abstractmethod
    def send(self, message_id: int, origin: int, destination: int, size: int, tag: int = 0) -> bool:
        """Sends now. False if the origin has no route, which it knows at once (and which is logged)."""

    @abstractmethod
    def broadcast(self, message_id: int, origin: int, sender: int, size: int, tag: int, hop: int) -> None:
        """Sends once, to whoever hears it. If anyone does, `advance` gives its id."""

    @abstractmethod
    def audience(self, message_id: int, sender: int) -> list[int]:
        """Who received the broadcast that `advance` has just given."""

    @abstractmethod
    def airtime(self, node: int) -> Airtime: ...

    @property
    @abstractmethod
    def log_due(self) -> bool:
        """Whether so many records wait that the caller should take them."""

    @abstractmethod
    def take_hops(self) -> Records:
        """The HOP records completed since the last call, in order of completion."""

    def take_receptions(self) -> Records:
        """The RECEPTION records of logged broadcasts since the last call."""
        return np.empty(0, RECEPTION)

    def beacon_totals(self) -> Records:
        """A BEACON_TOTAL per node, of what it put on the air; empty if there is no routing traffic."""
        return np.empty(0, BEACON_TOTAL)

    def air_totals(self) -> Records:
        """An AIR_TOTAL per node, of every frame that it sent, with headers. Complete after `finish`."""
        return np.empty(0, AIR_TOTAL)
