"""A node's producers: it announces their proximities, and sends their events into them."""

from collections import deque
from dataclasses import dataclass
from math import isnan

from dcep.apps.proximity.consumer import Consumer
from dcep.apps.proximity.deployment import Deployment
from dcep.apps.proximity.events import Content, EventType, Publication, group_of
from dcep.apps.proximity.flooding import Flooder
from dcep.apps.proximity.messages import HEADER_BYTES, PROXIMITY_BYTES, Announcement, Copy, Flood, Offer
from dcep.core.records import COPY, NO_QUERY, Kind, tag
from dcep.core.shapes import Proximity
from dcep.core.units import NEVER, nanoseconds
from dcep.errors import InputError
from dcep.net.location import Locator
from dcep.net.network import MAX_PAYLOAD_BYTES
from dcep.net.node import Node

MAX_PERSISTENCE = 256
ID_BYTES = 4


@dataclass(slots=True)
class _Offered:
    offer: Offer
    cache: deque[Publication]
    round: int = 0
    replayed_in: int = -1  # the last round in which it sent its cache
    withdrawn: bool = False


def event_bytes(type: EventType, content: Content) -> int:
    return HEADER_BYTES + type.bytes_of(content)


def announcement_bytes(type: EventType, cached: int) -> int:
    names = sum(len(name.encode()) + 1 for name in (type.subject, *type.parameters))
    return HEADER_BYTES + PROXIMITY_BYTES + names + ID_BYTES * cached


class Producer:
    def __init__(
        self, node: Node, deployment: Deployment, locator: Locator, flooder: Flooder, own: Consumer
    ) -> None:
        self._node = node
        self._deployment = deployment
        self._clock = node.clock
        self._locator = locator
        self._flooder = flooder
        self._own = own  # subscribers on this node need no radio
        self._offered: dict[str, dict[Proximity, _Offered]] = {}  # by event type
        self._last_in_fifo: int | None = None

    def announce(self, type: EventType, proximity: Proximity) -> None:
        offered = self._offered.setdefault(type.name, {})
        if proximity not in offered:
            group = group_of(type, proximity, self._node.id, self._deployment.settings.group_bits)
            offer = Offer(next(self._deployment.offer_ids), self._node.id, type, proximity, group)
            offered[proximity] = _Offered(offer, deque(maxlen=type.persistence))
            self._schedule(offered[proximity], self._clock.now)

    def unannounce(self, type: EventType, proximity: Proximity | None) -> None:
        offered = self._offered.get(type.name, {})
        for each in [each for each in offered if proximity in (None, each)]:
            offered.pop(each).withdrawn = True

    def _schedule(self, offered: _Offered, due_ns: int) -> None:
        delay_ns = max(0, due_ns - self._clock.now) + self._flooder.delay_ns()
        self._clock.daemon(delay_ns, self._announce, offered, due_ns)

    def _announce(self, offered: _Offered, due_ns: int) -> None:
        if offered.withdrawn:
            return
        settings, now = self._deployment.settings, self._clock.now
        offered.round += 1
        settled_ns = now - nanoseconds(settings.hold_s)  # a younger event may still be on its way
        cached = tuple(
            each.id for each in offered.cache if each.time_ns <= settled_ns and now <= each.expires_ns
        )
        size = announcement_bytes(offered.offer.type, len(cached))
        self._send(offered.offer, Announcement(offered.round, cached), size, tag(Kind.ANNOUNCEMENT, NO_QUERY))
        self._schedule(offered, due_ns + nanoseconds(settings.announce_s))

    def raise_event(self, type: EventType, content: Content, expiry_s: float | None) -> Publication:
        offered = self._offered.get(type.name)
        if not offered:
            raise InputError(f"{type.subject}: an event type must be announced before it is raised")
        type.check(content)
        if (size := event_bytes(type, content)) > MAX_PAYLOAD_BYTES:
            raise InputError(f"{type.subject}: an event may have {MAX_PAYLOAD_BYTES} bytes, not {size}")
        now, id = self._clock.now, next(self._deployment.publication_ids)
        expires_ns = NEVER if expiry_s is None else now + nanoseconds(expiry_s)
        event = Publication(
            id, type, content, self._node.id, now, self._locator.at(now), expires_ns, self._last_in_fifo
        )
        if type.order == "fifo":
            self._last_in_fifo = id
        copy = Copy(event, False, len(offered) > 1 or type.persistence > 0)
        for each in list(offered.values()):
            flood = self._send(each.offer, copy, size, tag(Kind.EVENT, NO_QUERY))
            if flood and not self._node.down:
                each.cache.append(event)
                self._own.take_own(flood, copy)
        return event

    def replay(self, offer: Offer) -> None:
        """Once a round, however many ask."""
        offered = self._offered.get(offer.type.name, {}).get(offer.proximity)
        if not offered or offered.replayed_in == offered.round:
            return
        offered.replayed_in = offered.round
        for event in offered.cache:
            if self._clock.now <= event.expires_ns:
                size = event_bytes(offer.type, event.content)
                self._send(offer, Copy(event, True, True), size, tag(Kind.EVENT, NO_QUERY) + COPY)

    def _send(self, offer: Offer, body: Announcement | Copy, size: int, label: int) -> Flood | None:
        """Nothing leaves a producer that is outside its own proximity."""
        here, routing = self._locator.at(self._clock.now), offer.type.routing
        anchor = offer.proximity.at or here
        if isnan(here[0]) or not offer.proximity.contains(anchor, here):
            return None
        farthest_m = offer.proximity.shape.farthest_m(here[0] - anchor[0], here[1] - anchor[1])
        multi_hop = (
            farthest_m > self._deployment.range_m if routing == "automatic" else routing == "multi_hop"
        )
        flood = Flood(
            next(self._deployment.flood_keys),
            body,
            offer,
            anchor,
            self._node.id,
            here,
            multi_hop,
            size,
            label,
        )
        self._flooder.send(flood)
        return flood
