"""The event service, which is the same on every node: there is no broker."""

from collections.abc import Container

from dcep.middleware.medium import Medium
from dcep.proximity.consumer import Consumer, Handler, Subscription
from dcep.proximity.context import Context
from dcep.proximity.events import Content, EventType, Publication
from dcep.proximity.filters import ContentFilter
from dcep.proximity.flooder import Flooder
from dcep.proximity.location import Locator
from dcep.proximity.messages import Announcement, Copy, Flood, Log
from dcep.proximity.producer import Producer
from dcep.proximity.settings import ServiceSettings
from dcep.proximity.shapes import Proximity
from dcep.traces.movement import Movement

EVERYTHING = ContentFilter()


class Service:
    """What applications on one node see."""

    def __init__(self, node: int, context: Context, locator: Locator) -> None:
        self.flooder = Flooder(node, context)
        self._node = node
        self._consumer = Consumer(node, context, locator, self.flooder)
        self._producer = Producer(node, context, locator, self.flooder, self._consumer)

    def announce(self, type: EventType, proximity: Proximity) -> None:
        self._producer.announce(type, proximity)

    def unannounce(self, type: EventType, proximity: Proximity | None = None) -> None:
        """In that proximity, or in all. Others learn of it as their announcements expire."""
        self._producer.unannounce(type, proximity)

    def raise_event(self, type: EventType, content: Content, expiry_s: float | None = None) -> Publication:
        return self._producer.raise_event(type, content, expiry_s)

    def subscribe(
        self, type: EventType, handler: Handler | None, filter: ContentFilter = EVERYTHING
    ) -> Subscription:
        """It holds in every proximity of that type, and sends nothing."""
        return self._consumer.subscribe(type, handler, filter)

    def unsubscribe(self, subscription: Subscription) -> None:
        self._consumer.unsubscribe(subscription)

    def discover_within(self, range_m: float | None) -> None:
        """Of a proximity's anchor. None discovers a proximity on being in it."""
        self._consumer.discovery_range_m = range_m

    def hear(self, flood: Flood) -> None:
        """Its first copy."""
        self.flooder.seen.add(flood.key)
        body = flood.body
        if isinstance(body, Copy):
            self._consumer.take(flood, body)
        elif isinstance(body, Announcement):
            self._consumer.discover(flood, body)
        elif flood.offer.producer == self._node:
            self._producer.replay(flood.offer)
        else:
            self._consumer.pass_on(flood)

    def close(self) -> None:
        self._consumer.close()


class Services(list[Service]):
    """Those of all nodes, on one medium."""

    def __init__(
        self,
        medium: Medium,
        log: Log,
        settings: ServiceSettings,
        movement: Movement,
        range_m: float,
        seed: int,
        down: Container[int] = (),
    ) -> None:
        self._medium = medium
        self._log = log
        context = Context(medium, log, settings, range_m, seed, self.broadcast, down)
        for node in range(movement.nodes):
            self.append(Service(node, context, Locator(settings.location, movement, node, seed)))

    def broadcast(self, sender: int, flood: Flood) -> None:
        self._log.sent(self._medium.next_id, flood)
        self._medium.broadcast(flood, self.hear, flood.origin, sender, flood.size, flood.tag, flood.hop)

    def hear(self, nodes: list[int], flood: Flood) -> None:
        key = flood.key
        for node in nodes:
            if key not in self[node].flooder.seen:
                self[node].hear(flood)
