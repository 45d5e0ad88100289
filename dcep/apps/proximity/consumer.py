"""A node's consumers: it discovers proximities for them, joins their groups, and filters what comes."""

import math
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from dcep.apps.proximity.deployment import Deployment
from dcep.apps.proximity.discovery import Known, Repository
from dcep.apps.proximity.events import EventType, Publication
from dcep.apps.proximity.filters import ContentFilter
from dcep.apps.proximity.flooding import Flooder, Recent
from dcep.apps.proximity.messages import HEADER_BYTES, Announcement, Copy, Fate, Flood, Request
from dcep.apps.proximity.ordering import Orderer
from dcep.core.movement import Point
from dcep.core.records import NO_QUERY, Kind, tag
from dcep.core.units import nanoseconds
from dcep.net.location import Locator
from dcep.net.node import Node

Handler = Callable[[Publication], None]


class Subscription(NamedTuple):
    id: int
    type: EventType
    handler: Handler | None
    filter: ContentFilter
    since_ns: int


class Consumer:
    def __init__(self, node: Node, deployment: Deployment, locator: Locator, flooder: Flooder) -> None:
        self.discovery_range_m: float | None = None  # None is each proximity itself
        self._node = node
        self._deployment = deployment
        self._clock = node.clock
        self._log = deployment.log
        self._locator = locator
        self._flooder = flooder
        self._repository = Repository(node, deployment)
        self._subscriptions: dict[str, dict[int, Subscription]] = {}  # by event type
        # Events that may come again, by producer and type.
        self._taken: defaultdict[tuple[int, str], Recent] = defaultdict(Recent)
        self._orderers: dict[int | None, Orderer] = {}  # by producer for FIFO; None has the stronger orders

    def subscribe(self, type: EventType, handler: Handler | None, filter: ContentFilter) -> Subscription:
        filter.check(type)
        subscription = Subscription(
            next(self._deployment.subscription_ids), type, handler, filter, self._clock.now
        )
        self._subscriptions.setdefault(type.name, {})[subscription.id] = subscription
        return subscription

    def unsubscribe(self, subscription: Subscription) -> None:
        own = self._subscriptions[subscription.type.name]
        own.pop(subscription.id, None)
        for known in self._repository.all() if not own else ():
            if known.offer.type.name == subscription.type.name:
                self._repository.set_member(known, False, min(self._clock.now, known.until_ns))

    def close(self) -> None:
        for known in self._repository.all():
            self._repository.forget(known.offer, self._clock.now)

    def discover(self, flood: Flood, announcement: Announcement) -> None:
        """Every node that an announcement concerns forwards it, whether it subscribes or not."""
        now, offer = self._clock.now, flood.offer
        here, range_m = self._locator.at(now), self.discovery_range_m
        inside = offer.proximity.contains(flood.anchor, here)
        if not (inside if range_m is None else math.dist(here, flood.anchor) <= range_m):
            if not inside:
                self._repository.forget(offer, now)
            return
        member = inside and bool(self._subscriptions.get(offer.type.name))
        self._repository.set_member(self._repository.learn(offer, now), member, now)
        self._flooder.forward(flood)
        if member and announcement.cached:
            self._ask_for_missing(flood, announcement, here)

    def _ask_for_missing(self, flood: Flood, announcement: Announcement, here: Point) -> None:
        """All who ask in one round are one flood."""
        offer = flood.offer
        taken, key = self._taken[offer.producer, offer.type.name], (offer.id, announcement.round)
        if key not in self._flooder.seen and any(id not in taken for id in announcement.cached):
            label = tag(Kind.SUBSCRIPTION, NO_QUERY)
            request = Flood(
                key, Request(), offer, flood.anchor, self._node.id, here, flood.multi_hop, HEADER_BYTES, label
            )
            self._flooder.seen.add(key)
            self._flooder.send_soon(request)

    def pass_on(self, request: Flood) -> None:
        if self._refusal(request, self._locator.at(self._clock.now)) is None:
            self._flooder.forward(request)

    def take(self, flood: Flood, copy: Copy) -> None:
        """It is judged by where this node was when it was sent, however long it took to come."""
        event, now = copy.publication, self._clock.now
        sent_ns = now if copy.replayed else event.time_ns
        here = self._locator.at(sent_ns)
        if (fate := self._refusal(flood, here)) is None and now > event.expires_ns:
            fate = Fate.EXPIRED
        if fate is not None:
            self._log.heard(now, self._node.id, event.id, fate)
            return
        if flood.multi_hop and self._flooder.gossips(math.dist(here, flood.origin_at)):
            self._flooder.forward(flood)
        self._accept(copy, here, sent_ns)

    def take_own(self, flood: Flood, copy: Copy) -> None:
        if self._subscriptions.get(flood.offer.type.name):
            self._accept(copy, flood.origin_at, self._clock.now)

    def _refusal(self, flood: Flood, here: Point) -> Fate | None:
        """None if this node is in the message's group."""
        now = self._clock.now
        known = self._repository.find(flood.offer, now)
        if not isinstance(known, Known):
            return known
        if not self._subscriptions.get(known.offer.type.name):
            return Fate.NOT_SUBSCRIBED
        inside = known.offer.proximity.contains(flood.anchor, here)
        self._repository.set_member(known, inside, now)
        return None if inside else Fate.OUTSIDE

    def _accept(self, copy: Copy, here: Point, sent_ns: int) -> None:
        event = copy.publication
        if copy.repeats:
            taken = self._taken[event.producer, event.type.name]
            if event.id in taken:
                self._log.heard(self._clock.now, self._node.id, event.id, Fate.REPEATED)
                return
            taken.add(event.id)
        passing = []
        for each in self._subscriptions[event.type.name].values():
            before = self._locator.before(sent_ns) if each.filter.has_trends else here
            if each.since_ns <= sent_ns and each.filter.passes(event.content, here, before):
                passing.append(each)
        if event.type.order == "unordered":
            self._deliver(copy, passing)
        elif not self._orderer(event).admit(event, partial(self._deliver, copy, passing)):
            self._log.heard(self._clock.now, self._node.id, event.id, Fate.OUT_OF_ORDER)

    def _orderer(self, event: Publication) -> Orderer:
        key = event.producer if event.type.order == "fifo" else None
        if key not in self._orderers:
            hold_ns = nanoseconds(self._deployment.settings.hold_s)
            self._orderers[key] = Orderer(self._clock, hold_ns, one_producer=key is not None)
        return self._orderers[key]

    def _deliver(self, copy: Copy, passing: list[Subscription]) -> None:
        event, now = copy.publication, self._clock.now
        if (down := self._node.down) or now > event.expires_ns:
            self._log.heard(now, self._node.id, event.id, Fate.DOWN if down else Fate.EXPIRED)
            return
        fate = Fate.NOT_SUBSCRIBED if passing else Fate.FILTERED
        for each in passing:
            if each.id in self._subscriptions[event.type.name]:  # it may have ended while the event was held
                fate = Fate.DELIVERED
                self._log.delivered(now, event.id, each.id, copy.replayed)
                if each.handler:
                    each.handler(event)
        self._log.heard(now, self._node.id, event.id, fate)
