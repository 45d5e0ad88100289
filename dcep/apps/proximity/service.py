"""The event service, which is the same on every node: there is no broker."""

from dcep.apps.proximity.consumer import Consumer, Handler, Subscription
from dcep.apps.proximity.deployment import Deployment
from dcep.apps.proximity.events import Content, EventType, Publication
from dcep.apps.proximity.filters import ContentFilter
from dcep.apps.proximity.flooding import Flooder
from dcep.apps.proximity.messages import Announcement, Copy, Flood
from dcep.apps.proximity.producer import Producer
from dcep.core.shapes import Proximity
from dcep.net.location import Locator
from dcep.net.node import Node
from dcep.net.sockets import Socket
from dcep.net.stack import Application

EVERYTHING = ContentFilter()


class Service(Application):
    """What users on one node see."""

    def __init__(self, node: Node, socket: Socket, deployment: Deployment, locator: Locator) -> None:
        self.flooder = Flooder(node, socket, deployment)
        self._seen = self.flooder.seen
        self._node = node
        self._consumer = Consumer(node, deployment, locator, self.flooder)
        self._producer = Producer(node, deployment, locator, self.flooder, self._consumer)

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

    def receive(self, content: Flood) -> None:
        if content.key in self._seen:
            return
        self._seen.add(content.key)
        flood, body = content, content.body
        if isinstance(body, Copy):
            self._consumer.take(flood, body)
        elif isinstance(body, Announcement):
            self._consumer.discover(flood, body)
        elif flood.offer.producer == self._node.id:
            self._producer.replay(flood.offer)
        else:
            self._consumer.pass_on(flood)

    def close(self) -> None:
        self._consumer.close()
