"""A node's producers: it announces their proximities, and sends their events into them."""

from collections import deque
from dataclasses import dataclass
from math import isnan

from dcep.errors import InputError
from dcep.middleware.messages import COPY, NO_QUERY, Kind, tag
from dcep.middleware.wire import NUMBER_BYTES
from dcep.network.base import MAX_PAYLOAD_BYTES
from dcep.proximity.consumer import Consumer
from dcep.proximity.context import Context
from dcep.proximity.events import Content, EventType, Publication
from dcep.proximity.flooder import Flooder
from dcep.proximity.groups import group_of
from dcep.proximity.location import Locator
from dcep.proximity.messages import HEADER_BYTES, PROXIMITY_BYTES, Announcement, Copy, Flood, Offer
from dcep.proximity.shapes import Proximity
from dcep.units import NEVER, nanoseconds

MAX_PERSISTENCE = 256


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
    return HEADER_BYTES + PROXIMITY_BYTES + names + NUMBER_BYTES * cached


class Producer:
    def __init__(
        self, node: int, context: Context, locator: Locator, flooder: Flooder, own: Consumer
    ) -> None:
        self._node = node
        self._context = context
        self._medium = context.medium
        self._locator = locator
        self._flooder = flooder
        self._own = own  # subscribers on this node need no radio
        self._offered: dict[str, dict[Proximity, _Offered]] = {}  # by event type
        self._last_in_fifo: int | None = None

    def announce(self, type: EventType, proximity: Proximity) -> None:
        offered = self._offered.setdefault(type.name, {})
        if proximity not in offered:
            group = group_of(type, proximity, self._node, self._context.settings.group_bits)
            offer = Offer(next(self._context.offer_ids), self._node, type, proximity, group)
            offered[proximity] = _Offered(offer, deque(maxlen=type.persistence))
            self._schedule(offered[proximity], self._medium.now)

    def unannounce(self, type: EventType, proximity: Proximity | None) -> None:
        offered = self._offered.get(type.name, {})
        for each in [each for each in offered if proximity in (None, each)]:
            offered.pop(each).withdrawn = True

    def _schedule(self, offered: _Offered, due_ns: int) -> None:
        delay_ns = max(0, due_ns - self._medium.now) + self._flooder.delay_ns()
        self._medium.meanwhile(delay_ns, self._announce, offered, due_ns)

    def _announce(self, offered: _Offered, due_ns: int) -> None:
        if offered.withdrawn:
            return
        settings, now = self._context.settings, self._medium.now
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
        now, id = self._medium.now, next(self._context.publication_ids)
        expires_ns = NEVER if expiry_s is None else now + nanoseconds(expiry_s)
        event = Publication(
            id, type, content, self._node, now, self._locator.at(now), expires_ns, self._last_in_fifo
        )
        if type.order == "fifo":
            self._last_in_fifo = id
        copy = Copy(event, False, len(offered) > 1 or type.persistence > 0)
        for each in list(offered.values()):
            flood = self._send(each.offer, copy, size, tag(Kind.EVENT, NO_QUERY))
            if flood and self._node not in self._context.down:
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
            if self._medium.now <= event.expires_ns:
                size = event_bytes(offer.type, event.content)
                self._send(offer, Copy(event, True, True), size, tag(Kind.EVENT, NO_QUERY) + COPY)

    def _send(self, offer: Offer, body: Announcement | Copy, size: int, label: int) -> Flood | None:
        """Nothing leaves a producer that is outside its own proximity."""
        here, routing = self._locator.at(self._medium.now), offer.type.routing
        anchor = offer.proximity.at or here
        if isnan(here[0]) or not offer.proximity.contains(anchor, here):
            return None
        farthest_m = offer.proximity.shape.farthest_m(here[0] - anchor[0], here[1] - anchor[1])
        multi_hop = farthest_m > self._context.range_m if routing == "automatic" else routing == "multi_hop"
        flood = Flood(
            next(self._context.flood_keys), body, offer, anchor, self._node, here, multi_hop, size, label
        )
        self._flooder.send(flood)
        return flood
