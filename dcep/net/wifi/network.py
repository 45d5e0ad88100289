"""The kernel as a `Network`. Compiled code checks no index, so everything is checked here."""

from collections.abc import Mapping

from dcep.core.units import NEVER
from dcep.net.networks.base import MAX_PAYLOAD_BYTES, NOBODY, Airtime, Network, Records, Topology
from dcep.net.wifi.engine import LOG_DUE_ROWS, PAUSED, entry_points
from dcep.net.wifi.state import PAST
from dcep.net.wifi.tables import Tables


class KernelNetwork(Network):
    def __init__(self, options: Mapping[str, float], topology: Topology, seed: int) -> None:
        """`options` holds the fields of `state.Options`."""
        links, self._nodes = topology.links, topology.links.nodes
        if not (topology.movement.nodes == self._nodes > 0):
            raise ValueError("movement and links must be of the same nodes, and at least one")
        if not ((links.a >= 0) & (links.a < links.b) & (links.b < self._nodes)).all():
            raise ValueError("a link must join two different nodes of the network")
        self.tables = Tables(options, topology, seed)
        self._handle = self.tables.address
        self._advance, self._send, self._hand, self._route, self._finish = entry_points()
        self._hops = self.tables["run"]["logged"]
        self._receptions = self.tables["run"]["logged_receptions"]
        self._audiences, self._audience_sizes = self.tables["audience"], self.tables["stations"]["audience"]
        self._watching = self.tables["routers"]["watching"]
        self._finished = False

    def send(self, message_id: int, origin: int, destination: int, size: int, tag: int = 0) -> bool:
        if not (0 <= origin < self._nodes and 0 <= destination < self._nodes and origin != destination):
            raise ValueError(f"cannot send from node {origin} to node {destination}")
        if not 0 <= size <= MAX_PAYLOAD_BYTES or message_id < 0:
            raise ValueError(f"cannot send {size} bytes as message {message_id}")
        if self._finished:
            raise RuntimeError("the network has finished")
        while (routed := self._send(self._handle, message_id, origin, destination, size, tag)) < 0:
            self.tables.grow(routed)
        return routed == 1

    def hand(
        self,
        message_id: int,
        origin: int,
        destination: int,
        size: int,
        tag: int,
        sender: int,
        receiver: int,
        hop: int,
    ) -> None:
        """Sends one hop, whatever the routes say. `advance` gives notices of how it goes."""
        if not (0 <= sender < self._nodes and 0 <= receiver < self._nodes and size <= MAX_PAYLOAD_BYTES):
            raise ValueError(f"cannot hand {size} bytes from node {sender} to node {receiver}")
        while shortage := self._hand(
            self._handle, message_id, origin, destination, size, tag, sender, receiver, hop
        ):
            self.tables.grow(shortage)

    def broadcast(self, message_id: int, origin: int, sender: int, size: int, tag: int, hop: int) -> None:
        if not (0 <= sender < self._nodes and size <= MAX_PAYLOAD_BYTES and message_id >= 0):
            raise ValueError(f"cannot broadcast {size} bytes from node {sender} as message {message_id}")
        while shortage := self._hand(
            self._handle, message_id, origin, NOBODY, size, tag, sender, NOBODY, hop
        ):
            self.tables.grow(shortage)

    def audience(self, message_id: int, sender: int) -> list[int]:
        """It stands until the sender's next frame, which cannot begin in the same instant."""
        return list(self._audiences[sender, : self._audience_sizes.item(sender)].tolist())

    def advance(self, until_ns: int) -> tuple[int, int]:
        if self._finished:
            raise RuntimeError("the network has finished")
        while (result := self._advance(self._handle, until_ns))[1] < NOBODY:
            if result[1] != PAUSED:
                self.tables.grow(result[1])
        return result

    def route(self, node: int, destination: int) -> list[int] | None:
        if not (0 <= node < self._nodes and 0 <= destination < self._nodes):
            raise ValueError(f"no such nodes: {node} and {destination}")
        if self._route(self._handle, node, destination) == NOBODY:
            return None
        previous, path = self.tables["routes"]["previous"], []
        while destination != node:
            path.append(destination)
            destination = previous.item(node, destination)
        return path[::-1]

    def watch_routes(self, node: int) -> None:
        self._watching[node] = True

    def _links(self, node: int) -> Records:
        links: Records = self.tables["links"][node, : self.tables["routers"]["links"][node]]
        return links

    def neighbours(self, node: int) -> list[int]:
        links = self._links(node)
        return sorted(
            links["neighbour"][links["symmetric_until_ns"] >= self.tables["run"]["now_ns"]].tolist()
        )

    def heard_until_ns(self, node: int, other: int) -> int:
        """For how long the last HELLO that `node` heard from `other` holds."""
        links = self._links(node)
        return int(links["heard_until_ns"][links["neighbour"] == other].max(initial=PAST))

    def watch(self, node: int, other: int) -> None:
        """Asks for a notice of the next HELLO that `node` hears from `other`."""
        links = self._links(node)
        links["watched"][links["neighbour"] == other] = True

    def switch(self, node: int, on: bool) -> None:
        """A frame that the node has begun is finished. Its queue is emptied at its next turn to send."""
        station, router, topology = (self.tables[name][node] for name in ("stations", "routers", "topology"))
        station["off"] = not on
        if not on:
            station["locked_to"] = NOBODY
            router["links"], router["check_ns"], router["relays_current"] = 0, NEVER, False
            router["routes_until_ns"] = topology["until_ns"] = topology["longer_until_ns"] = PAST

    def airtime(self, node: int) -> Airtime:
        data, beacons = self.tables["airtimes"][node].tolist()
        return Airtime(*data, *beacons)

    def air_totals(self) -> Records:
        return self.tables["air_totals"].copy()

    @property
    def log_due(self) -> bool:
        return bool(self._hops.item() >= LOG_DUE_ROWS or self._receptions.item() >= LOG_DUE_ROWS)

    def take_hops(self) -> Records:
        return _take(self.tables["log"], self._hops)

    def take_receptions(self) -> Records:
        return _take(self.tables["receptions"], self._receptions)

    def finish(self) -> None:
        self._finished = True
        self._finish(self._handle)

    def beacon_totals(self) -> Records:
        return self.tables["beacon_totals"].copy()

    def totals(self) -> dict[str, int]:
        """The counters of `state.Totals`."""
        totals = self.tables["totals"]
        return dict(zip(totals.dtype.names or (), totals.item(), strict=True))


def _take(table: Records, count: Records) -> Records:
    rows = table[: count.item()].view("u1").copy().view(table.dtype)
    count[0] = 0
    return rows
