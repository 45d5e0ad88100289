"""How nodes find roadside units, and how the wired nodes learn where they are: in messages, as in Mobile IP.

A unit broadcasts adverts. A node that hears one registers, and is attached once the unit has accepted.
The registration goes on to the gateway, and leaves a binding on each wired node on its way.
"""

import math
from collections.abc import Callable
from functools import cache
from itertools import compress
from typing import Any, NamedTuple, Protocol

from dcep.core.movement import Point
from dcep.core.randomness import Stream
from dcep.core.records import CELLULAR, RADIO, WIRED
from dcep.core.units import NEVER
from dcep.net.backhaul.routes import BackhaulRouting, Binding, Refusal, Visit
from dcep.net.network import NOBODY

# In intervals between adverts.
ADVERT_JITTER, ANSWER_JITTER = 0.1, 0.02  # so that neighbours do not send at once
OVERDUE, LAPSED = 1.5, 2.5  # after one missed advert any other unit will do, and after two it is given up
RENEWED, EXPIRED = 5, 15  # of a registration
NEARER = 0.9  # the share of the distance at which a unit is better, so that a noisy fix does not flap

Handler = Callable[..., None]  # of the node that a signal has reached, and of its content


class Carrier(Protocol):
    """The network below."""

    now: int

    def after(self, delay_ns: int, action: Callable[..., None], *arguments: Any) -> None: ...

    def signal(self, link: int, node: int, to: int, handler: Handler, *content: Any) -> None:
        """To NOBODY is a broadcast; over NOBODY, it takes the node's route."""


class Advert(NamedTuple):
    unit: int
    sent_ns: int
    hops: int
    position: Point | None


class Roaming:
    def __init__(
        self,
        network: Carrier,
        routing: BackhaulRouting,
        interval_ns: int,
        position: Callable[[int], Point | None],
        seed: int,
    ) -> None:
        self.log: list[list[int]] = []  # the table `attachments`
        self._network, self._routing, self._layout = network, routing, routing.layout
        self._interval_ns, self._position = interval_ns, position
        self._random = cache(lambda node: Stream(seed, "roaming", node))
        self._furthest = max(compress(self._layout.reach, self._layout.radio), default=1)
        self._relayed: dict[int, Advert] = {}  # by node: the latest of its nearest unit
        self._places: dict[int, Point | None] = {}  # of the unit to which a node is attached
        self._asked_ns: dict[tuple[int, int], int] = {}  # by node and unit
        self._settled_ns: dict[int, int] = {}  # by node: registrations up to then are answered or void
        self._bound: set[int] = set()  # the nodes that may have left a binding
        self._refused_ns: dict[tuple[int, int, int], int] = {}  # by wired node, origin and destination
        for unit in self._layout.units:
            self._plan_advert(unit, 0)

    def _jitter_ns(self, node: int, intervals: float) -> int:
        return self._random(node).below(round(intervals * self._interval_ns))

    # Adverts.

    def _plan_advert(self, unit: int, round: int) -> None:
        time_ns = round * self._interval_ns + self._jitter_ns(unit, ADVERT_JITTER)
        self._network.after(time_ns - self._network.now, self._advertise, unit, round)

    def _advertise(self, unit: int, round: int) -> None:
        """A unit whose wires are all cut has nothing to offer."""
        if unit == self._layout.gateway or self._routing.wires.neighbours(unit):
            self._broadcast(unit, Advert(unit, self._network.now, 1, self._position(unit)))
        self._plan_advert(unit, round + 1)

    def _broadcast(self, node: int, advert: Advert) -> None:
        self._network.signal(RADIO, node, NOBODY, self._hear, advert)

    def _hear(self, node: int, advert: Advert) -> None:
        layout = self._layout
        if layout.wired[node]:
            return
        if advert.hops < self._furthest:
            self._relay(node, advert)
        if advert.hops <= layout.reach[node] and self._is_wanted(node, advert):
            now, key = self._network.now, (node, advert.unit)
            fresh = now - self._asked_ns.get(key, -NEVER) > self._interval_ns // 2
            if fresh and self._routing.may_send(*key, searches=advert.hops > 1):
                self._asked_ns[key] = now
                self._network.after(self._jitter_ns(node, ANSWER_JITTER), self._register, node, advert)

    def _relay(self, node: int, advert: Advert) -> None:
        """Only its nearest unit's, so that a round takes about one frame from each node."""
        last = self._relayed.get(node)
        if last is None or (
            (advert.sent_ns, -advert.hops) > (last.sent_ns, -last.hops)
            and (advert.unit == last.unit or advert.hops < last.hops or self._is_overdue(last.sent_ns))
        ):
            self._relayed[node] = advert
            onward = advert._replace(hops=advert.hops + 1)
            self._network.after(self._jitter_ns(node, ANSWER_JITTER), self._broadcast, node, onward)

    def _is_overdue(self, advert_ns: int) -> bool:
        return self._network.now - advert_ns > OVERDUE * self._interval_ns

    def _is_wanted(self, node: int, advert: Advert) -> bool:
        """Whether to register with that unit: anew, or in place of the present one."""
        routing, visit = self._routing, self._routing.visits.get(node)
        if visit is None:
            return not self._keeps_to_cellular(node)
        if advert.unit == visit.unit:
            if (advert.sent_ns, -advert.hops) > (visit.advert_ns, -visit.hops):
                visit.advert_ns, visit.hops = advert.sent_ns, advert.hops
            due = self._network.now - visit.accepted_ns >= RENEWED * self._interval_ns
            return due or (routing.on_demand and routing.radio.next_hop(node, visit.unit) == NOBODY)
        if advert.hops < visit.hops or self._is_overdue(visit.advert_ns):
            return True
        if advert.hops > visit.hops or not (here := self._position(node)):
            return False
        old, new = self._places[node], advert.position
        return bool(old and new and math.dist(here, new) < NEARER * math.dist(here, old))

    def _keeps_to_cellular(self, node: int) -> bool:
        return self._layout.prefers_cellular and self._routing.covered[node]

    # A node's attachment.

    def _register(self, node: int, advert: Advert) -> None:
        routed = self._routing.may_send(node, advert.unit, searches=advert.hops > 1)  # still
        if routed and not self._keeps_to_cellular(node):
            self._bound.add(node)
            self._network.signal(RADIO, node, advert.unit, self._admit, node, advert, self._network.now)
            if node not in self._routing.visits:  # the unit may take it, and its answer be lost
                self._network.after(self._interval_ns // 2, self._release, node)

    def _admit(self, unit: int, node: int, advert: Advert, stamp_ns: int) -> None:
        if self._routing.may_send(unit, node, searches=advert.hops > 1):
            self._network.signal(RADIO, unit, node, self._attach, advert, stamp_ns)
            self._bind(unit, node, Binding(unit, advert.hops, stamp_ns, 0), NOBODY)

    def _attach(self, node: int, advert: Advert, stamp_ns: int) -> None:
        now, visits = self._network.now, self._routing.visits
        if stamp_ns <= self._settled_ns.get(node, -1):
            return
        self._settled_ns[node] = stamp_ns
        if (visit := visits.get(node)) and visit.unit == advert.unit:
            visit.accepted_ns = now
            return
        self._leave(node)
        self.log.append([node, advert.unit, advert.hops, now, NEVER])
        visits[node] = visit = Visit(advert.unit, advert.hops, advert.sent_ns, now, self.log[-1])
        self._places[node] = advert.position
        self._routing.wake(node)
        self._watch(node, visit)

    def _watch(self, node: int, visit: Visit) -> None:
        if self._routing.visits.get(node) is visit:
            unheard_ns = visit.advert_ns + round(LAPSED * self._interval_ns)
            left_ns = min(unheard_ns, visit.accepted_ns + EXPIRED * self._interval_ns) - self._network.now
            if left_ns > 0:
                self._network.after(left_ns, self._watch, node, visit)
            else:
                self._leave(node)
                self._release(node)

    def _leave(self, node: int) -> None:
        if visit := self._routing.visits.pop(node, None):
            visit.row[-1] = self._network.now

    def _release(self, node: int) -> None:
        """A node without a unit tells the gateway so, which would else send to a stale binding."""
        if node in self._bound and node not in self._routing.visits and self._routing.covered[node]:
            self._bound.remove(node)
            self._settled_ns[node] = now = self._network.now
            self._network.signal(CELLULAR, node, self._layout.gateway, self._unbind, node, now)

    def cover(self, node: int) -> None:
        """Its cellular link has come up."""
        if self._layout.prefers_cellular:
            self._leave(node)
        self._release(node)

    def forget(self, node: int) -> None:
        """It has been switched off."""
        self._leave(node)
        self._relayed.pop(node, None)
        self._routing.bindings[node].clear()
        self._routing.refusals[node].clear()

    # What the wired nodes know.

    def _bind(self, node: int, roamer: int, binding: Binding, revoked: int) -> None:
        """The first that knows of another unit revokes the binding on the way to that."""
        routing, gateway, old = self._routing, self._layout.gateway, self._routing.binding(node, roamer)
        if old and old.stamp_ns > binding.stamp_ns:
            return
        until_ns = self._network.now + EXPIRED * self._interval_ns
        routing.bindings[node][roamer] = binding._replace(until_ns=until_ns)
        if not old or old.unit != binding.unit:
            self._routing.wake(node)
        if old and old.unit not in (binding.unit, revoked):
            self._revoke(node, roamer, binding.stamp_ns, revoked := old.unit)
        if node != gateway:
            hop = routing.wires.next_hop(node, gateway)
            hop = routing.map.next_hop(node, gateway) if hop == NOBODY else hop  # as far as the wires go
            if hop in routing.wires.neighbours(node):
                self._network.signal(WIRED, node, hop, self._bind, roamer, binding, revoked)

    def _unbind(self, node: int, roamer: int, stamp_ns: int) -> None:
        if binding := self._routing.binding(node, roamer):
            self._revoke(node, roamer, stamp_ns, binding.unit)

    def _revoke(self, node: int, roamer: int, stamp_ns: int, unit: int) -> None:
        if (binding := self._routing.binding(node, roamer)) and binding.stamp_ns < stamp_ns:
            del self._routing.bindings[node][roamer]
            self._routing.wake(node)
        if (hop := self._routing.wires.next_hop(node, unit)) not in (node, NOBODY):
            self._network.signal(WIRED, node, hop, self._revoke, roamer, stamp_ns, unit)

    def refuse(self, node: int, origin: int, destination: int) -> None:
        """Tells a datagram's origin that there is no way on, as ICMP does."""
        key, now = (node, origin, destination), self._network.now
        if now - self._refused_ns.get(key, -NEVER) >= self._interval_ns:
            self._refused_ns[key] = now
            self._network.signal(NOBODY, node, origin, self._refused, node, destination)

    def _refused(self, node: int, by: int, destination: int) -> None:
        hold_ns = RENEWED * self._interval_ns
        self._routing.refusals[node][destination] = Refusal(by, self._network.now + hold_ns)
        self._network.after(hold_ns, self._routing.wake, node)
