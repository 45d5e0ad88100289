"""Plays a script on the services of all nodes."""

from collections.abc import Callable

from dcep.middleware.devices import Devices
from dcep.proximity.consumer import Handler
from dcep.proximity.filters import ContentFilter
from dcep.proximity.service import Service
from dcep.simulation.base import Config
from dcep.simulation.proximity.log import ProximityLog
from dcep.simulation.proximity.script import Subscribing, script_of
from dcep.simulation.proximity.stopwatch import Plain, Timed
from dcep.simulation.proximity.topics import Steam
from dcep.simulation.proximity.truth import due
from dcep.simulation.recorder import Recorder
from dcep.simulation.world import World
from dcep.units import NEVER


class Cast:
    def __init__(self, config: Config, steam: Steam, world: World, gateways: list[Subscribing]) -> None:
        self._config, self._steam, self._world = config, steam, world
        self._movement = world.terrain.movement
        self.script = script_of(steam, world.roles, self._movement, world.phases, config.seed, gateways)
        self.due = due(self.script, self._movement)

    def start(
        self, devices: Devices, recorder: Recorder, handler: Callable[[str], Handler] | None = None
    ) -> None:
        """`handler` gives that of a stream. At one instant, subscriptions change before raising."""
        config, steam = self._config, self._steam
        self._medium = medium = devices.medium
        self._log = ProximityLog(
            recorder, self.script, self.due, devices.power.down, config.log.level == "full"
        )
        self._services = services = (Timed if steam.timed else Plain)(
            medium, self._log, steam, self._movement, config.scenario.range_m, config.seed, devices.power.down
        )
        for service, label in zip(services, self._world.roles.labels, strict=True):
            service.discover_within(steam.discovery_ranges.get(label, steam.discovery_range_m))
        self._subscribed: dict[int, Callable[[], None]] = {}
        for id, each in enumerate(self.script.subscriptions):
            own = handler(each.stream) if handler and each.stream else None
            medium.after(each.time_ns, self._subscribe, id, services[each.node], each, own)
            if each.end_ns < NEVER:
                medium.meanwhile(each.end_ns, lambda id=id: self._subscribed.pop(id)())
        for offer in self.script.offers:
            medium.after(offer.time_ns, services[offer.node].announce, offer.type, offer.proximity)
            medium.after(offer.end_ns, services[offer.node].unannounce, offer.type, offer.proximity)
        if self.script.events:
            medium.after(self.script.events[0].time_ns, self._raise, 0)
        medium.after(self._world.phases.horizon_ns, lambda: None)  # nobody waits for a broadcast

    def _subscribe(self, id: int, service: Service, entry: Subscribing, handler: Handler | None) -> None:
        subscription = service.subscribe(entry.type, handler, ContentFilter.parse(entry.filter))
        self._subscribed[id] = lambda: service.unsubscribe(subscription)

    def _raise(self, id: int) -> None:
        events = self.script.events
        self._services.raise_event(events[id])
        if id + 1 < len(events):
            self._medium.after(events[id + 1].time_ns - self._medium.now, self._raise, id + 1)

    def close(self) -> dict[str, float]:
        """Gives its timings."""
        for service in self._services:
            service.close()
        self._log.close(self._movement, self._steam.group_bits)
        return self._services.timings()
