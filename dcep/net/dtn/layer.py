"""The bundle layer: all nodes' carriers, which hand the radios one frame at a time and hear how it went."""

from array import array
from collections import defaultdict, deque
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np

from dcep.core.randomness import Stream
from dcep.core.records import Kind
from dcep.errors import InputError
from dcep.net.dtn.carrier import Carrier, Frame, Transfer, size_of
from dcep.net.dtn.store import Bundle, Copy, Router, Store
from dcep.net.network import NOBODY, STAY, Dtn, Records, Release
from dcep.net.own import Clock
from dcep.net.wifi.network import WifiNetwork
from dcep.net.wifi.packets import ACKNOWLEDGED, FAILED, MET, RECEIVED
from dcep.net.wifi.upper import UpperLayer

_SUMMARY = int(Kind.SUMMARY)
_ENDS = ACKNOWLEDGED, FAILED
MAX_COPIES = 10_000_000  # that nodes hold or remember at once: about 2 GB


class Discovery(Protocol):
    """Of neighbours, by HELLOs. The kernel gives the notice MET for the first in some time."""

    hold_ns: int  # for which a HELLO counts

    def heard_until_ns(self, node: int, other: int) -> int:
        """Until when the last HELLO that `node` heard from `other` counts."""

    def watch_neighbour(self, node: int, other: int) -> None:
        """Asks for a notice of the next."""


class Rules(NamedTuple):
    buffer_bytes: int
    drop: str
    lifetime_ns: int
    offer_delay_ns: int
    router: Callable[[int, Clock], Router]  # makes a node's
    at_end: Callable[[], None]


class BundleLayer(UpperLayer, Dtn):
    def __init__(
        self, radio: WifiNetwork[Any], discovery: Discovery, rules: Rules, nodes: int, seed: int
    ) -> None:
        super().__init__(radio)
        self.lifetime_ns, self.hold_ns = rules.lifetime_ns, discovery.hold_ns
        self.heard_until_ns, self.watch = discovery.heard_until_ns, discovery.watch_neighbour
        self.addressed: defaultdict[int, set[int]] = defaultdict(set)
        self._rules = rules
        self._randoms = [Stream(seed, "offers", node) for node in range(nodes)]
        self._carriers: list[Carrier | None] = [self._new_carrier(node) for node in range(nodes)]
        self._on_air: dict[int, Frame] = {}  # by sender
        self.is_sending: Callable[[int], bool] = self._on_air.__contains__
        self._bundles: dict[int, Bundle] = {}
        self._deadlines: deque[tuple[int, Bundle]] = deque()
        self._expired: list[int] = []
        self._stays = array("q")
        self._copies = 0

    def _new_carrier(self, node: int) -> Carrier:
        store = Store(self._rules.buffer_bytes, self._rules.drop, partial(self._log_stay, node))
        return Carrier(node, self, store, self._rules.router(node, self))

    def _log_stay(self, node: int, copy: Copy, cause: Release) -> None:
        self._stays.fromlist([copy.bundle.id, node, copy.stored_ns, self.now, cause])

    def carry(self, message_id: int, origin: int, destination: int, size: int, tag: int = 0) -> None:
        carrier = self._carriers[origin]
        assert origin != destination
        if not carrier:  # the node is absent, and keeps nothing
            self._stays.fromlist([message_id, origin, self.now, self.now, Release.CRASHED])
            self._expired.append(message_id)
            return
        self._bundles[message_id] = bundle = Bundle(message_id, origin, destination, size, tag, [])
        self.addressed[destination].add(message_id)
        if not self._deadlines:
            self.after(self.lifetime_ns, self._expire)
        self._deadlines.append((self.now + self.lifetime_ns, bundle))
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

    def offer_delay_ns(self, node: int) -> int:
        return self._rules.offer_delay_ns // 2 + self._randoms[node].below(self._rules.offer_delay_ns)

    def transmit(self, node: int, neighbour: int, frame: Frame) -> None:
        self._on_air[node] = frame
        if isinstance(frame, Transfer):
            bundle, hop = frame.copy.bundle, frame.copy.hops
            self._radio.hand(
                bundle.id, bundle.origin, bundle.destination, bundle.size, bundle.tag, node, neighbour, hop
            )
        else:
            self._radio.hand(NOBODY, node, neighbour, size_of(frame), _SUMMARY, node, neighbour, 0)

    def _on_notice(self, what: int, node: int, other: int) -> int:
        if what == RECEIVED:
            frame, receiver = self._on_air[node], self._carriers[other]
            assert receiver
            if type(frame) is Transfer:
                return self._transfer(node, other, receiver, frame)
            receiver.receive(node, frame)
        elif what in _ENDS:
            frame = self._on_air.pop(node)
            if carrier := self._carriers[node]:
                carrier.sent(other, frame, what == ACKNOWLEDGED)
        elif carrier := self._carriers[node]:
            carrier.hear(other, new=what == MET)
        return NOBODY

    def _transfer(self, sender: int, receiver: int, carrier: Carrier, frame: Transfer) -> int:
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
        self._rules.at_end()

    def take_lost(self, failed: list[int]) -> list[int]:
        """A hop that fails leaves a bundle with its sender."""
        expired, self._expired = self._expired, []
        return expired + [id for id in failed if id not in self._bundles]

    def take_stays(self) -> Records:
        stays, self._stays = self._stays, array("q")
        return np.frombuffer(stays, dtype=STAY)
