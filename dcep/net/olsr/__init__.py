"""OLSR (RFC 3626) as ns-3 has it, behind the interface of `dcep.net.wifi.routing`.

state        its tables and messages
neighbours   link sensing, expiry and the choice of relays
topology     sending, receiving and relaying beacons; each node's routing table
here         its timers, the growth of its tables, and what Python asks of it
"""

from collections.abc import Mapping
from itertools import count
from typing import Any

import numpy as np

from dcep.core.units import NEVER
from dcep.net.network import NOBODY, Attachment, LinkStateRouting, hello_loss
from dcep.net.olsr.state import OlsrState, message_at
from dcep.net.olsr.topology import (
    FLUSH,
    HELLO,
    MAX_BUNDLE,
    TC,
    flush_outbox,
    originate_hello,
    originate_tc,
)
from dcep.net.wifi import routing
from dcep.net.wifi.compiler import Array, Shapes, Tables, compiled
from dcep.net.wifi.events import set_timer
from dcep.net.wifi.state import NONE, PAST

GROW_COPIES, GROW_LINKS, GROW_MESSAGES, GROW_ENTRIES = range(1, 5)


@compiled
def _pass_on(k: OlsrState, kind: int, node: int, interval_ns: int) -> None:
    """All nodes' periods begin together, so one timer visits each in turn and the heap stays small."""
    if node + 1 < k.options.nodes:
        set_timer(k, kind, node + 1, k.run.now_ns)
    else:
        set_timer(k, kind, 0, k.run.now_ns + interval_ns)


@routing.timer_expired.register
def _timer_expired(k: OlsrState, kind: int, node: int) -> None:
    if kind == FLUSH:
        flush_outbox(k, node)
    elif kind == HELLO:
        if not k.stations[node].off:
            originate_hello(k, node)
        _pass_on(k, kind, node, k.olsr.hello_interval_ns)
    else:
        originate_tc(k, node)
        _pass_on(k, kind, node, k.olsr.tc_interval_ns)


@routing.shortage.register
def _shortage(k: OlsrState) -> int:
    used, audience = k.usage, k.audience.shape[1]
    if used.copies + audience * MAX_BUNDLE > k.copies.size:
        return GROW_COPIES
    if used.most_links == k.links.shape[1]:
        return GROW_LINKS
    if used.next_message - used.oldest_message == k.messages.size:
        return GROW_MESSAGES
    if used.next_entry - message_at(k, used.oldest_message).first_entry + used.most_links > k.entries.size:
        return GROW_ENTRIES
    return 0


class OlsrRouting(routing.WifiRouting, LinkStateRouting):
    """`options` holds the fields of `state.Options`."""

    STATE = OlsrState

    def __init__(self, tables: Tables, options: Mapping[str, float]) -> None:
        super().__init__(tables, options)
        tables.write("olsr", options)
        self.hold_ns: int = tables["olsr"]["neighbour_hold_ns"].item()
        tables.write("routers", {"check_ns": NEVER, "outbox_head": NONE, "routes_until_ns": PAST})
        tables["candidates"]["cost"] = NEVER
        tables["usage"]["free_copy"] = NONE
        tables.free("copies", tables["usage"]["free_copy"])
        self._watching, self._previous = tables["routers"]["watching"], tables["routes"]["previous"]
        self._watched = tables["usage"]["watched"]
        self._watched[0] = options.get("discovery", False)
        self._hello_ns: int = tables["olsr"]["hello_interval_ns"].item()
        self.beacon_interval_ns = self._hello_ns or None
        self._attached: dict[int, Any] = {}  # by number
        self._numbers = count(1)
        self._most_attached = 0

    @staticmethod
    def shapes(nodes: int, degree: int) -> Shapes:
        ring = 1 << (16 * nodes).bit_length()  # a ring's size is a power of two
        words = (nodes + 63) // 64
        return {
            **dict.fromkeys(["routers", "mentions", "candidates"], nodes),
            **dict.fromkeys(["trusting", "informed"], degree),
            "frontier": nodes + 1,
            # Pages that stay untouched cost nothing.
            **dict.fromkeys(["topology", "routes", "link_places"], (nodes, nodes)),
            "links": (nodes, degree),
            "copies": 1024,
            "messages": ring,
            "node_sets": (ring, words),
            "cover": words,
            "entries": 4 * ring,
        }

    def first_timers(self) -> list[tuple[int, int, int]]:
        return [(0, TC, 0), (0, HELLO, 0)] if self.tables["olsr"]["active"].item() else []

    def grow(self, shortage: int) -> None:
        if shortage == GROW_COPIES:
            self.tables.double_pool("copies", self.tables["usage"]["free_copy"])
        elif shortage == GROW_LINKS:
            self.tables.double("links", axis=1)
        elif shortage == GROW_MESSAGES:
            self.tables.double("messages")
            self.tables.double("node_sets")
        else:
            self.tables.double("entries")

    def switch(self, node: int, on: bool) -> None:
        if not on:
            router, topology = self.tables["routers"][node], self.tables["topology"][:, node]
            router["links"], router["check_ns"], router["relays_current"] = 0, NEVER, False
            router["routes_until_ns"], known = PAST, topology["until_ns"] > 0
            topology["until_ns"][known] = topology["longer_until_ns"][known] = PAST
            self.attach(node, None, 0)

    def totals(self) -> dict[str, int]:
        return self.tables.read("counts")

    def path(self, node: int, destination: int) -> list[int] | None:
        if self.next_hop(node, destination) == NOBODY:
            return None
        path = []
        while destination != node:
            path.append(destination)
            destination = self._previous.item(node, destination)
        return path[::-1]

    def watch_routes(self, node: int) -> None:
        self._watching[node] = self._watched[0] = True

    def _links(self, node: int) -> Array:
        links: Array = self.tables["links"][node, : self.tables["routers"]["links"][node]]
        return links

    @property
    def _now_ns(self) -> int:
        return int(self.tables["run"]["now_ns"].item())

    def _of_neighbours(self, node: int, *fields: str) -> dict[int, tuple[int, ...]]:
        links = self._links(node)
        symmetric = links["symmetric_until_ns"] >= self._now_ns
        neighbours, *columns = (links[field][symmetric].tolist() for field in ("neighbour", *fields))
        return dict(zip(neighbours, zip(*columns, strict=True), strict=True))

    def neighbours(self, node: int) -> list[int]:
        links = self._links(node)
        return sorted(
            links["neighbour"][links["symmetric_until_ns"] >= self.tables["run"]["now_ns"]].tolist()
        )

    def link_age_ns(self, node: int, neighbour: int) -> int | None:
        link = self._of_neighbours(node, "heard_since_ns").get(neighbour)
        return self._now_ns - link[0] if link else None

    def link_loss(self, node: int, neighbour: int) -> float | None:
        link = self._of_neighbours(node, "first_round", "last_round", "rounds_heard").get(neighbour)
        if not link:
            return None
        first, last, heard = link
        return hello_loss(first, last, heard, self._now_ns, self._hello_ns)

    def attachments(self, node: int) -> dict[int, Attachment]:
        links = sorted(self._of_neighbours(node, "attachment", "attachment_ns").items())
        return {other: Attachment(self._attached[number], ns) for other, (number, ns) in links if number}

    def attach(self, node: int, content: Any, size: int) -> None:
        router, number = self.tables["routers"][node], next(self._numbers) if size else 0
        router["attachment"], router["attachment_bytes"] = number, size
        self._attached[number] = content
        if len(self._attached) > self._most_attached:  # drops those that no table refers to
            tables = (self.tables[name]["attachment"].ravel() for name in ("routers", "messages", "links"))
            used = np.unique(np.concatenate([*tables, [0]]))[1:].tolist()
            self._attached = {number: self._attached[number] for number in used}
            self._most_attached = 2 * len(used) + self._nodes

    def heard_until_ns(self, node: int, other: int) -> int:
        links = self._links(node)
        return int(links["heard_until_ns"][links["neighbour"] == other].max(initial=PAST))

    def watch_neighbour(self, node: int, other: int) -> None:
        links = self._links(node)
        links["watched"][links["neighbour"] == other] = True
