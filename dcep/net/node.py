"""A node, as its applications see it: a clock, its routes, position, random streams, battery and log."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from pydantic import Field

from dcep.core.movement import Point
from dcep.core.randomness import Stream
from dcep.core.records import Log
from dcep.core.settings import Integer, Number, Period, Settings, Text
from dcep.net.discovery.routes import routes_of
from dcep.net.location import Locator
from dcep.net.scheduler import Scheduler
from dcep.net.sockets import Sockets

T = TypeVar("T")
Joules = Annotated[Number, Field(ge=1e-6, le=1e9)] | None
Watts = Annotated[Number, Field(ge=0, le=100)]
Memory = Annotated[Integer, Field(ge=1, le=10**15)] | None


class ResourceSettings(Settings):
    battery_j: Joules = None  # of each node; null never runs flat
    batteries: dict[Text, Joules] = {}  # in its place, by label, as {0:null,7:20}
    sending_w: Watts = 1.14  # while the node sends a frame
    receiving_w: Watts = 0.939  # while one reaches it, whomever it is for
    processing_w: Watts = 1.0  # while its processor works, which needs processing.event_s
    idle_w: Watts = 0.0  # all the time that it is up, beside those
    memory_bytes: Memory = None  # for the events in a node's active operators; null is no bound
    memories: dict[Text, Memory] = {}  # in its place, by label
    retry_s: Period = 1.0  # between tries to resume a deactivated operator

    @property
    def has_batteries(self) -> bool:
        return any([self.battery_j, *self.batteries.values()])

    @property
    def most_w(self) -> float:
        return self.sending_w + self.receiving_w + self.processing_w + self.idle_w


class Node:
    def __init__(
        self,
        id: int,
        label: str,
        seed: int,
        clock: Scheduler,
        sockets: Sockets,
        log: Log,
        resources: ResourceSettings,
        locator: Callable[[int], Locator] | None,
    ) -> None:
        self.id, self.label, self.clock, self.log = id, label, clock, log
        self.routes = routes_of(id, sockets, self.when_up, lambda: self.random("scouts"))
        self.battery_j = resources.batteries.get(label, resources.battery_j)
        self.memory_bytes = resources.memories.get(label, resources.memory_bytes)
        self.processing_ns = 0
        self.down = False
        self._seed = seed
        self._locator = locator
        self._sockets = sockets
        self._resources = resources
        self._shared: dict[object, Any] = {}
        self._failures = 0  # crashes may overlap
        self._down_ns = 0  # less the time now, while it is down
        self._deferred: list[tuple[Any, ...]] = []

    @property
    def position(self) -> Point | None:
        """By its latest fix, in metres. None where it has none, as on a contact trace."""
        return self._locator(self.id).position(self.clock.now) if self._locator else None

    @property
    def velocity(self) -> Point | None:
        """In m/s, by its latest two fixes. None until it has two."""
        return self._locator(self.id).velocity(self.clock.now) if self._locator else None

    def shared(self, key: object, make: Callable[[], T]) -> T:
        """What the node has one of, for all its applications."""
        if key not in self._shared:
            self._shared[key] = make()
        return self._shared[key]  # type: ignore[no-any-return]

    def random(self, purpose: str) -> Stream:
        return self.shared(purpose, lambda: Stream(self._seed, purpose, self.id))

    def when_up(self, action: Callable[..., object], *arguments: Any) -> None:
        if self.down:
            self._deferred.append((action, *arguments))
        else:
            action(*arguments)

    def after(self, delay_ns: int, action: Callable[..., object], *arguments: Any) -> None:
        """A timer that a crash holds up."""
        self.clock.after(delay_ns, self.when_up, action, *arguments)

    def fail(self) -> bool:
        """Whether it was up."""
        self._failures += 1
        if self.down:
            return False
        self.down = True
        self._down_ns -= self.clock.now
        self._sockets.top.switch(self.id, on=False)
        self.routes.switch(on=False)
        return True

    def recover(self) -> bool:
        """Whether it is up again."""
        self._failures -= 1
        if self._failures:
            return False
        self.down = False
        self._down_ns += self.clock.now
        self._sockets.top.switch(self.id, on=True)
        self.routes.switch(on=True)
        for call in self._deferred:
            self.after(0, *call)
        self._deferred = []
        return True

    def energy_nj(self, now_ns: int | None = None) -> list[int]:
        """So far, as the table `energy` has it. A watt for a nanosecond is a nanojoule.

        A routing protocol gives its own time, as the network runs ahead of the node's clock.
        """
        power, airtime = self._resources, self._sockets.network.airtime(self.id)
        up_ns = (0 if self.down else now_ns or self.clock.now) - self._down_ns
        return [
            round(airtime.sent_ns * power.sending_w),
            round(airtime.heard_ns * power.receiving_w),
            round(airtime.beacons_sent_ns * power.sending_w + airtime.beacons_heard_ns * power.receiving_w),
            round(self.processing_ns * power.processing_w),
            round(up_ns * power.idle_w),
        ]

    def battery_share(self, now_ns: int | None = None) -> float:
        """That is left."""
        return 1.0 if self.battery_j is None else 1 - sum(self.energy_nj(now_ns)) / (self.battery_j * 1e9)
