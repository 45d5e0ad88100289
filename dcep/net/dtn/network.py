"""All carriers on one radio, as a `Network` that can also route by OLSR."""

import heapq
from array import array
from collections import defaultdict, deque
from collections.abc import Callable
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np

from dcep.core.randomness import Stream
from dcep.core.units import NEVER, nanoseconds
from dcep.errors import InputError
from dcep.net.dtn.bundles import Bundle, Copy
from dcep.net.dtn.carrier import Carrier
from dcep.net.dtn.frames import Frame, Transfer, size_of
from dcep.net.dtn.store import Store
from dcep.net.networks.base import NOBODY, STAY, SUMMARY_TAG, Airtime, Network, Records, Release
from dcep.net.networks.olsr import HOLD_INTERVALS
from dcep.net.wifi.network import KernelNetwork
from dcep.net.wifi.notices import ACKNOWLEDGED, FAILED, MET, NOTICE, RECEIVED, read_notice

if TYPE_CHECKING:
    from dcep.net.networks._carrying import Carrying

MAX_COPIES = 10_000_000  # that nodes hold or remember at once: about 2 GB


class CarryingNetwork(Network):
    """At one instant, the radio's events come before the carriers' timers."""

    def __init__(self, model: "Carrying", radio: KernelNetwork, nodes: int, seed: int) -> None:
        self.now = 0
        self.hold_ns = HOLD_INTERVALS * nanoseconds(model.hello_interval_s)
        self.carries_ns = nanoseconds(model.lifetime_s)
        self.heard_until_ns, self.watch = radio.heard_until_ns, radio.watch
        self.addressed: defaultdict[int, set[int]] = defaultdict(set)
        self._model = model
        self._radio = radio
        self._offer_delay_ns = nanoseconds(model.offer_delay_s)
        self._randoms = [Stream(seed, "offers", node) for node in range(nodes)]
        self._carriers: list[Carrier | None] = [self._new_carrier(node) for node in range(nodes)]
        self._on_air: dict[int, Frame] = {}  # by sender
        self.is_sending: Callable[[int], bool] = self._on_air.__contains__
        self._timers: list[tuple[int, int, Callable[..., None], tuple[Any, ...]]] = []
        self._order = count()
        self._bundles: dict[int, Bundle] = {}
        self._deadlines: deque[tuple[int, Bundle]] = deque()
        self._expired: list[int] = []
        self._stays = array("q")
        self._copies = 0

    def _new_carrier(self, node: int) -> Carrier:
        store = Store(self._model.buffer_bytes, self._model.drop, partial(self._log_stay, node))
        return Carrier(node, self, store, self._model.router(node))

    def _log_stay(self, node: int, copy: Copy, cause: Release) -> None:
        self._stays.extend((copy.bundle.id, node, copy.stored_ns, self.now, cause))

    def carry(self, message_id: int, origin: int, destination: int, size: int, tag: int = 0) -> None:
        carrier = self._carriers[origin]
        assert carrier and origin != destination
        self._bundles[message_id] = bundle = Bundle(message_id, origin, destination, size, tag, [])
        self.addressed[destination].add(message_id)
        if not self._deadlines:
            self.after(self.carries_ns, self._expire)
        self._deadlines.append((self.now + self.carries_ns, bundle))
        carrier.originate(bundle)

    def _expire(self) -> None:
        while self._deadlines and self._deadlines[0][0] <= self.now:
            _, bundle = self._deadlines.popleft()
            bundle.expired = True
            self.addressed[bundle.destination].remove(bundle.id)
            for carrier in bundle.seen_by:
                carrier.expire(bundle.id)
            self._copies -= len(bundle.seen_by) - 1
            self._expired.append(self._bundles.pop(bundle.id).id)
        if self._deadlines:
            self.after(self._deadlines[0][0] - self.now, self._expire)

    def after(self, delay_ns: int, action: Callable[..., None], *arguments: Any) -> None:
        heapq.heappush(self._timers, (self.now + delay_ns, next(self._order), action, arguments))

    def offer_delay_ns(self, node: int) -> int:
        return self._offer_delay_ns // 2 + self._randoms[node].below(self._offer_delay_ns)

    def transmit(self, node: int, neighbour: int, frame: Frame) -> None:
        self._on_air[node] = frame
        if isinstance(frame, Transfer):
            bundle, hop = frame.copy.bundle, frame.copy.hops
            self._radio.hand(
                bundle.id, bundle.origin, bundle.destination, bundle.size, bundle.tag, node, neighbour, hop
            )
        else:
            self._radio.hand(NOBODY, node, neighbour, size_of(frame), SUMMARY_TAG, node, neighbour, 0)

    def advance(self, until_ns: int) -> tuple[int, int]:
        timers, advance = self._timers, self._radio.advance
        while True:
            due_ns = timers[0][0] if timers else NEVER
            self.now, id = advance(due_ns if due_ns < until_ns else until_ns)
            if id >= NOTICE:
                if (id := self._on_notice(*read_notice(id))) != NOBODY:
                    return self.now, id
            elif id != NOBODY or self.now < due_ns or self._radio.log_due:
                return self.now, id
            else:
                _, _, action, arguments = heapq.heappop(timers)
                action(*arguments)

    def _on_notice(self, what: int, node: int, other: int) -> int:
        """The id of the datagram that has reached its destination, or NOBODY."""
        if what == RECEIVED:
            return self._receive(node, other, self._on_air[node])
        carrier = self._carriers[node]
        if what in (ACKNOWLEDGED, FAILED):
            frame = self._on_air.pop(node)
            if carrier:
                carrier.sent(other, frame, what == ACKNOWLEDGED)
        elif carrier:
            carrier.hear(other, new=what == MET)
        return NOBODY

    def _receive(self, sender: int, receiver: int, frame: Frame) -> int:
        carrier = self._carriers[receiver]
        assert carrier
        if not isinstance(frame, Transfer):
            carrier.receive(sender, frame)
            return NOBODY
        bundle = frame.copy.bundle
        known = len(bundle.seen_by)
        carrier.receive(sender, frame)
        self._copies += len(bundle.seen_by) - known
        if self._copies > MAX_COPIES:
            raise InputError(
                f"network: nodes may know of {MAX_COPIES:,} copies of messages at once; "
                "lower network.lifetime_s, or raise middleware.marker_interval_s"
            )
        if receiver != bundle.destination or bundle.delivered or bundle.expired:
            return NOBODY
        bundle.delivered = True
        return bundle.id

    def switch(self, node: int, on: bool) -> None:
        self._radio.switch(node, on)
        if carrier := self._carriers[node]:
            carrier.stop(Release.CRASHED)
        self._carriers[node] = self._new_carrier(node) if on else None

    def finish(self) -> None:
        self._radio.finish()
        for carrier in filter(None, self._carriers):
            carrier.stop(Release.STILL_HELD)

    def take_lost(self, hops: Records) -> list[int]:
        """A hop that fails leaves a bundle with its sender."""
        expired, self._expired = self._expired, []
        return expired + [id for id in super().take_lost(hops) if id not in self._bundles]

    def take_stays(self) -> Records:
        stays, self._stays = self._stays, array("q")
        return np.frombuffer(stays, dtype=STAY)

    def send(self, message_id: int, origin: int, destination: int, size: int, tag: int = 0) -> bool:
        return self._radio.send(message_id, origin, destination, size, tag)

    def broadcast(self, message_id: int, origin: int, sender: int, size: int, tag: int, hop: int) -> None:
        self._radio.broadcast(message_id, origin, sender, size, tag, hop)

    def audience(self, message_id: int, sender: int) -> list[int]:
        return self._radio.audience(message_id, sender)

    def route(self, node: int, destination: int) -> list[int] | None:
        return self._radio.route(node, destination)

    def watch_routes(self, node: int) -> None:
        self._radio.watch_routes(node)

    def neighbours(self, node: int) -> list[int]:
        return self._radio.neighbours(node)

    def airtime(self, node: int) -> Airtime:
        return self._radio.airtime(node)

    def air_totals(self) -> Records:
        return self._radio.air_totals()

    @property
    def log_due(self) -> bool:
        return self._radio.log_due

    def take_hops(self) -> Records:
        return self._radio.take_hops()

    def take_receptions(self) -> Records:
        return self._radio.take_receptions()

    def beacon_totals(self) -> Records:
        return self._radio.beacon_totals()
