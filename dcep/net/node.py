"""A node, as its applications see it: a clock, its routes, position, random streams, battery and log."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from pydantic import Field

from dcep.core.movement import Point
from dcep.core.randomness import Stream
from dcep.core.records import Log
from dcep.core.settings import Number, Period, Settings, Text
from dcep.net.discovery.routes import routes_of
from dcep.net.location import Locator
from dcep.net.scheduler import Scheduler
from dcep.net.sockets import Sockets
from dcep.scenario.classes import Joules, Memory

T = TypeVar("T")
Watts = Annotated[Number, Field(ge=0, le=100)]


class ResourceSettings(Settings):
    battery_j: Joules = None  # of each node; null never runs flat
    batteries: dict[Text, Joules] = {}  # in its place, by label, class or pattern, as {0:null,7:20}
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
        self._silences = 0  # and so may a crash and an absence
        self._down_ns = 0  # less the time now, while it is silent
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

    def silence(self, begins: bool) -> None:
        """While it is down or absent, its interfaces are off and it uses no idle power."""
        self._silences += 1 if begins else -1
        if self._silences == begins:
            self._down_ns += -self.clock.now if begins else self.clock.now
            self._sockets.top.switch(self.id, on=not begins)
            self.routes.switch(on=not begins)

    def fail(self) -> bool:
        """Whether it was up."""
        self._failures += 1
        if self.down:
            return False
        self.down = True
        self.silence(True)
        return True

    def recover(self) -> bool:
        """Whether it is up again."""
        self._failures -= 1
        if self._failures:
            return False
        self.down = False
        self.silence(False)
        for call in self._deferred:
            self.after(0, *call)
        self._deferred = []
        return True

    def energy_nj(self, now_ns: int | None = None) -> list[int]:
        """So far, as the table `energy` has it. A watt for a nanosecond is a nanojoule.

        A routing protocol gives its own time, as the network runs ahead of the node's clock.
        """
        power, airtime = self._resources, self._sockets.network.airtime(self.id)
        up_ns = (0 if self._silences else now_ns or self.clock.now) - self._down_ns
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
