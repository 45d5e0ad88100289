"""AODV (RFC 3561) as ns-3 has it, behind the interface of `dcep.net.wifi.routing`. See docs/aodv.md.

state        its tables
table        each node's routing table
messages     their storage, and each node's agenda
links        HELLOs, broken links and route errors
discovery    requests and replies
forwarding   the way to the MAC, and the buffer
here         what the kernel calls, the growth of the tables, and what Python asks
"""

from collections.abc import Mapping
from typing import Any

from dcep.net.aodv import discovery, forwarding, links, state, table
from dcep.net.aodv.messages import MAX_ENTRIES, free_message, jitter_ns
from dcep.net.aodv.state import VALID, AodvState
from dcep.net.network import NOBODY, hello_loss
from dcep.net.wifi import routing
from dcep.net.wifi.compiler import Shapes, Tables, compiled, entry_point
from dcep.net.wifi.events import set_timer
from dcep.net.wifi.packets import IN_FLIGHT, SENDER_DOWN
from dcep.net.wifi.state import NONE, PAST

GROW_ROUTES, GROW_LINKS, GROW_MESSAGES, GROW_ENTRIES, GROW_FLOODS = range(1, 6)

_POOLS = {"messages": "free_message", "entries": "free_entry", "floods": "free_flood"}
_TOTALS = "aodv_hellos", "requests", "replies", "reply_acks", "errors"  # by kind


@routing.receive_beacon.register
def _receive_beacon(k: AodvState, node: int, sender: int, payload: int) -> None:
    message = k.messages[payload]
    if message.receiver != NOBODY:
        links.use_way_back(k, node, sender)
    direct = links.hear(k, node, sender)
    if message.kind == state.REQUEST:
        discovery.receive_request(k, node, direct, message)
    elif message.kind == state.HELLO:
        links.receive_hello(k, node, direct, message)
    elif message.kind == state.REPLY:
        discovery.receive_reply(k, node, sender, message)
    elif message.kind == state.ERROR:
        links.receive_error(k, node, sender, message)
    else:
        table.validate(k, node, direct, sender, 1, direct.until_ns)


@routing.timer_expired.register
def _timer_expired(k: AodvState, kind: int, node: int) -> None:
    if k.stations[node].off:
        return
    if kind == state.AGENDA:
        forwarding.work_agenda(k, node)
    elif kind == state.LINKS:
        links.check_links(k, node)
    elif kind == state.HELLO_DUE:
        links.hello_due(k, node)
    elif kind == state.WANTED:
        discovery.send_wanted(k, node)
    elif kind == state.BUFFER:
        forwarding.expire_held(k, node)
    else:
        table.rebuild(k, node)


@routing.shortage.register
def _shortage(k: AodvState) -> int:
    """At worst, a whole audience answers a message, or one node loses all its links and routes."""
    used, audience = k.usage, k.audience.shape[1]
    lost = used.most_links + used.most_slots
    if used.slots + 2 * used.most_slots > k.routes.size:
        return GROW_ROUTES
    if used.most_links + 2 > k.links.shape[1]:
        return GROW_LINKS
    if used.messages + 3 * audience + lost > k.messages.size:
        return GROW_MESSAGES
    if used.entries + MAX_ENTRIES * audience + lost > k.entries.size:
        return GROW_ENTRIES
    return GROW_FLOODS if used.free_flood == NONE else 0


@routing.finish.register
def _finish(k: AodvState) -> None:
    for node in range(k.options.nodes):
        while k.routers[node].held > 0:
            forwarding.drop_oldest(k, node, IN_FLIGHT)


@compiled
def _free_list(k: AodvState, index: int) -> int:
    while index != NONE:
        freed, index = index, k.messages[index].next
        free_message(k, freed)
    return NONE


def _restart(k: AodvState, node: int) -> int:
    """The node forgets all but its sequence number. Its first HELLO comes soon, unless it is off."""
    router = k.routers[node]
    while router.held > 0:
        forwarding.drop_oldest(k, node, SENDER_DOWN)
    router.agenda, router.wanted = _free_list(k, router.agenda), _free_list(k, router.wanted)
    router.links, router.requested_ns = 0, PAST
    table.empty_table(k, node)
    set_timer(k, state.HELLO_DUE, node, k.run.now_ns + jitter_ns(k, node, links.FIRST_HELLO_MS))
    return 0


def _discover(k: AodvState, node: int, destination: int) -> int:
    """Gives a shortage, or 0."""
    shortage = routing.shortage(k)
    if (
        not shortage
        and not k.stations[node].off
        and table.look_up(k, node, destination).state < state.SEARCHING
    ):
        discovery.want(k, node, destination)
    return shortage


def _ask_slot(k: AodvState, node: int, destination: int) -> int:
    return table.slot_of(k, node, destination)


def _use(k: AodvState, node: int, destination: int) -> int:
    table.keep_active(k, node, destination)
    return 0


class AodvRouting(routing.WifiRouting):
    """`options` holds the fields of `state.Options`.

    Its HELLOs take no attachments: a node that relays requests may send none for a long time.
    """

    STATE = AodvState
    on_demand = True

    def __init__(self, tables: Tables, options: Mapping[str, float]) -> None:
        super().__init__(tables, options)
        tables.write("aodv", options)
        tables.write("routers", {"slots": table.LEAST_SLOTS, "agenda": NONE, "wanted": NONE})
        tables["routers"]["first_slot"] = range(0, self._nodes * table.LEAST_SLOTS, table.LEAST_SLOTS)
        tables.write("usage", {"slots": self._nodes * table.LEAST_SLOTS, "most_slots": table.LEAST_SLOTS})
        tables["spare_parts"][:] = NONE
        for pool, head in _POOLS.items():
            tables["usage"][head] = NONE
            tables.free(pool, tables["usage"][head])
        self._restart, self._discover, self._slot, self._use = (
            entry_point(function, AodvState) for function in (_restart, _discover, _ask_slot, _use)
        )
        self._watching, self._now_ns = tables["routers"]["watching"], tables["run"]["now_ns"]
        self._hello_ns = int(options["hello_interval_ns"])

    @staticmethod
    def shapes(nodes: int, degree: int) -> Shapes:
        return {
            **dict.fromkeys(["messages", "entries"], 256),
            "sent": len(_TOTALS),
            "routers": nodes,
            "routes": 2 * nodes * table.LEAST_SLOTS,
            "spare_parts": 32,
            "links": (nodes, 8),
            "floods": 4,
            "seen": (4, (nodes + 63) // 64),
        }

    def start(self) -> None:
        """Once the kernel's heap and random streams are there."""
        for node in range(self._nodes):
            self._restart(self.tables.address, node)

    def switch(self, node: int, on: bool) -> None:
        self._restart(self.tables.address, node)

    def grow(self, shortage: int) -> None:
        if shortage == GROW_ROUTES:
            self.tables.double("routes")
        elif shortage == GROW_LINKS:
            self.tables.double("links", axis=1)
        else:
            pool = list(_POOLS)[shortage - GROW_MESSAGES]
            self.tables.double_pool(pool, self.tables["usage"][_POOLS[pool]])
            if shortage == GROW_FLOODS:
                self.tables.double("seen")

    def totals(self) -> dict[str, int]:
        sent = self.tables["sent"]
        packets = sent["packets"].tolist()
        totals = {"aodv_packets": sum(packets), "aodv_bytes": int(sent["bytes"].sum())}
        return totals | dict(zip(_TOTALS, packets, strict=True))

    def discover(self, node: int, destination: int) -> None:
        if self.next_hop(node, destination) == NOBODY and node != destination:
            while shortage := self._discover(self.tables.address, node, destination):
                self.grow(shortage)

    def is_searching(self, node: int, destination: int) -> bool:
        """Also while its first request waits for the rate limit."""
        messages, index = self.tables["messages"], self.tables["routers"]["wanted"][node]
        while index != NONE and messages["destination"][index] != destination:
            index = messages["next"][index]
        return bool(index != NONE or self._route(node, destination)["state"] == state.SEARCHING)

    def use(self, node: int, destination: int) -> None:
        self._use(self.tables.address, node, destination)

    def distrust(self, node: int, destination: int) -> None:
        """With a higher sequence number (section 6.11), so that the rest of the loop cannot answer for it."""
        if self.next_hop(node, destination) != NOBODY:
            route, delete_ns = self._route(node, destination), self.tables["aodv"]["delete_ns"].item()
            route["state"], route["until_ns"] = state.INVALID, self._now_ns.item() + delete_ns
            route["sequence"] += 1

    def watch_routes(self, node: int) -> None:
        self._watching[node] = True

    def _route(self, node: int, destination: int) -> Any:
        return self.tables["routes"][self._slot(self.tables.address, node, destination)]

    def hops(self, node: int, destination: int) -> int | None:
        if self.next_hop(node, destination) == NOBODY:
            return 0 if node == destination else None
        return int(self._route(node, destination)["hops"])

    def neighbours(self, node: int) -> list[int]:
        router = self.tables["routers"][node]
        routes = self.tables["routes"][router["first_slot"] :][: router["slots"]]
        valid = (routes["state"] == VALID) & (routes["until_ns"] >= self._now_ns)
        return sorted(routes["destination"][valid & (routes["next_hop"] == routes["destination"])].tolist())

    def link_age_ns(self, node: int, neighbour: int) -> int | None:
        if self.next_hop(node, neighbour) != neighbour:
            return None
        return int(self._now_ns.item() - self._route(node, neighbour)["heard_since_ns"])

    def link_loss(self, node: int, neighbour: int) -> float | None:
        if self.next_hop(node, neighbour) != neighbour:
            return None
        last, heard, heard_ns = self._route(node, neighbour)[["rounds", "rounds_heard", "heard_ns"]].item()
        since_first_ns = last * self._hello_ns + self._now_ns.item() - heard_ns
        return hello_loss(0, last, heard, since_first_ns, self._hello_ns)
