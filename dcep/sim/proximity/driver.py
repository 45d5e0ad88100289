"""Plays a schedule on the services of all nodes."""

from collections.abc import Callable, Sequence
from functools import partial
from statistics import median
from time import perf_counter_ns
from typing import Any

from dcep.apps.proximity.consumer import Handler
from dcep.apps.proximity.deployment import Deployment
from dcep.apps.proximity.events import Content, EventType, Publication
from dcep.apps.proximity.filters import ContentFilter
from dcep.apps.proximity.messages import Copy, Flood
from dcep.apps.proximity.service import Service
from dcep.archive.runfile import Timings
from dcep.core.units import NEVER
from dcep.net.location import Locator
from dcep.net.node import Node
from dcep.net.sockets import Socket
from dcep.sim.proximity import checks
from dcep.sim.proximity.log import ProximityLog
from dcep.sim.proximity.schedule import Subscribing, schedule_of
from dcep.sim.proximity.truth import due
from dcep.sim.world import Driver, World


class ProximityDriver(Driver):
    check, warnings = staticmethod(checks.check), staticmethod(checks.warnings)

    def __init__(self, world: World, gateways: Sequence[Subscribing] = ()) -> None:
        config, self._movement = world.config, world.topology.movement
        assert config.proximity
        self._world, self._settings, self._clock = world, config.proximity, world.stack.clock
        self.schedule = schedule_of(
            self._settings, world.roles, self._movement, world.phases, config.seed, gateways
        )
        self.due = due(self.schedule, self._movement)
        self._log = ProximityLog(
            world.recorder, self.schedule, self.due, world.stack.nodes, config.log.level == "full"
        )
        self._subscribed: dict[int, Callable[[], None]] = {}
        self._taken_ns: dict[str, list[int]] = {"raise_us": [], "deliver_us": []}

    def start(self, handler: Callable[[str], Handler] | None = None) -> None:
        """`handler` gives that of a stream. At one instant, subscriptions change before raising."""
        world, settings, clock = self._world, self._settings, self._clock
        deployment = Deployment(settings, world.config.scenario.range_m, self._log)
        make = partial(_Timed, self._taken_ns) if settings.timed else Service

        def service(node: Node, socket: Socket) -> Service:
            return make(
                node,
                socket,
                deployment,
                Locator(settings.location, self._movement, node.id, world.config.seed),
            )

        self._services = services = world.stack.install(service)
        ranges_m = world.roles.by_label(settings.discovery_ranges, "proximity.discovery_ranges")
        for id, label in enumerate(world.roles.labels):
            services[id].discover_within(ranges_m.get(label, settings.discovery_range_m))
        for id, each in enumerate(self.schedule.subscriptions):
            own = handler(each.stream) if handler and each.stream else None
            clock.after(each.time_ns, self._subscribe, id, services[each.node], each, own)
            if each.end_ns < NEVER:
                clock.daemon(each.end_ns, lambda id=id: self._subscribed.pop(id)())
        for offer in self.schedule.offers:
            clock.after(offer.time_ns, services[offer.node].announce, offer.type, offer.proximity)
            clock.after(offer.end_ns, services[offer.node].unannounce, offer.type, offer.proximity)
        if self.schedule.events:
            clock.after(self.schedule.events[0].time_ns, self._raise, 0)
        clock.after(world.phases.horizon_ns, lambda: None)  # nobody waits for a broadcast

    def _subscribe(self, id: int, service: Service, entry: Subscribing, handler: Handler | None) -> None:
        subscription = service.subscribe(entry.type, handler, ContentFilter.parse(entry.filter))
        self._subscribed[id] = lambda: service.unsubscribe(subscription)

    def _raise(self, id: int) -> None:
        events = self.schedule.events
        self._services[events[id].node].raise_event(events[id].type, events[id].content, events[id].expiry_s)
        if id + 1 < len(events):
            self._clock.after(events[id + 1].time_ns - self._clock.now, self._raise, id + 1)

    def finish(self) -> Timings:
        for service in self._services.values():
            service.close()
        self._log.close(self._movement, self._settings.group_bits)
        return {name: median(times_ns) / 1000 for name, times_ns in self._taken_ns.items() if times_ns}


class _Timed(Service):
    """Times its own work on this machine. The radio is left out, as its cost grows with those who hear."""

    def __init__(self, taken_ns: dict[str, list[int]], *arguments: Any) -> None:
        super().__init__(*arguments)
        self._taken_ns, self._radio_ns = taken_ns, 0
        self.flooder.broadcast = partial(self._broadcast, self.flooder.broadcast)  # type: ignore[method-assign]

    def _broadcast(self, broadcast: Callable[[Flood], None], flood: Flood) -> None:
        started_ns = perf_counter_ns()
        broadcast(flood)
        self._radio_ns += perf_counter_ns() - started_ns

    def raise_event(self, type: EventType, content: Content, expiry_s: float | None = None) -> Publication:
        self._radio_ns, started_ns = 0, perf_counter_ns()
        event = super().raise_event(type, content, expiry_s)
        self._taken_ns["raise_us"].append(perf_counter_ns() - started_ns - self._radio_ns)
        return event

    def receive(self, content: Flood) -> None:
        new, started_ns = content.key not in self.flooder.seen, perf_counter_ns()
        super().receive(content)
        if new and isinstance(content.body, Copy):
            self._taken_ns["deliver_us"].append(perf_counter_ns() - started_ns)
