"""The kernel as a `Network`. Compiled code checks no index, so everything is checked here."""

from collections.abc import Mapping
from typing import Generic, TypeVar

import numpy as np

from dcep.core.randomness import stream_seeds
from dcep.core.units import NEVER
from dcep.errors import InputError
from dcep.net.network import HOP, MAX_PAYLOAD_BYTES, NOBODY, Airtime, Network, Records, Topology
from dcep.net.wifi import engine, events
from dcep.net.wifi.compiler import MAX_TABLE_BYTES, Array, Shapes, Tables, dtype_of, entry_point
from dcep.net.wifi.engine import BY_ROUTE, LOG_DUE_ROWS, PAUSED
from dcep.net.wifi.medium import medium_tables, signal_links
from dcep.net.wifi.routing import WifiRouting
from dcep.net.wifi.state import NONE, Datagram, LinkChange
from dcep.scenario.links import Links

R = TypeVar("R", bound=WifiRouting)

_DOUBLED = {engine.GROW_LOG: "log", engine.GROW_RECEPTIONS: "receptions", engine.GROW_ARRIVALS: "arrivals"}


class WifiNetwork(Network, Generic[R]):
    """`options` holds the fields of `state.Options`."""

    routing: R

    def __init__(
        self,
        topology: Topology,
        seed: int,
        options: Mapping[str, float],
        protocol: type[R],
        protocol_options: Mapping[str, float],
    ) -> None:
        links, self._nodes = topology.links, topology.links.nodes
        if not (topology.movement.nodes == self._nodes > 0):
            raise ValueError("movement and links must be of the same nodes, and at least one")
        if not ((links.a >= 0) & (links.a < links.b) & (links.b < self._nodes)).all():
            raise ValueError("a link must join two different nodes of the network")
        changes = _link_changes(signal_links(topology))
        medium = medium_tables(topology, options["data_kbps"] / 1000, options["broadcast_kbps"] / 1000)
        nodes, degree = self._nodes, max(_highest_degree(changes[:-1], self._nodes), 1)
        shapes: Shapes = {
            **dict.fromkeys(["stations", "legs", "arrivals", "beacon_totals", "air_totals"], nodes),
            **dict.fromkeys(["in_range", "audience"], (nodes, degree)),
            **dict.fromkeys(["packets", "receptions"], 1024),
            "log": 0,
            "airtimes": (nodes, 2),
            "heap": 2 * (events.SCRIPT * nodes + 1) + 1,
            "places": events.slot_of(events.timer_key(0, nodes)),
            "streams": (nodes, len(events.PURPOSES)),
            "changes": len(changes),
            "script": 0,
            "corners": len(topology.movement.corners),
            "signals": (degree if options["by_power"] else 0, nodes),
            **{name: medium[name].shape if name in medium else (0, 0) for name in ("error_rates", "curves")},
        }
        try:
            self.tables = tables = Tables(protocol.STATE, shapes | protocol.shapes(nodes, degree))
        except MemoryError:
            raise InputError(f"not enough memory for the routing tables of {nodes:,} nodes") from None
        tables.put("log", np.empty(LOG_DUE_ROWS, HOP))  # pages that stay untouched cost nothing
        tables.write("options", options)
        for name, table in (medium | {"changes": changes}).items():
            tables[name][:] = table
        self.routing = protocol(tables, protocol_options)
        self._start(topology, seed)

        self._handle = tables.address
        self._advance, self._send, self._finish = (
            entry_point(function, protocol.STATE) for function in (engine.advance, engine.send, engine.finish)
        )
        self._hops = self.tables["run"]["logged"]
        self._receptions = self.tables["run"]["logged_receptions"]
        self._audiences, self._audience_sizes = self.tables["audience"], self.tables["stations"]["audience"]
        self._finished = False

    def _start(self, topology: Topology, seed: int) -> None:
        """Sets whatever does not start at zero."""
        tables, stations, movement = self.tables, self.tables["stations"], topology.movement
        for purpose, name in enumerate(events.PURPOSES):
            tables["streams"][:, purpose] = stream_seeds(seed, name, self._nodes)
        tables["corners"].view(np.float64)[:] = movement.corners.ravel()
        stations["corner"], stations["last_corner"] = movement.offsets[:-1], movement.offsets[1:] - 1
        stations["locked_to"] = stations["ack_to"] = NOBODY
        stations["access_ns"] = NEVER
        stations["window"] = tables["phy"]["min_window"]
        tables["run"]["free_packet"] = tables["places"][:] = NONE
        tables["heap"]["time_ns"] = events.VACANT
        tables.free("packets", tables["run"]["free_packet"])
        timers = [*self.routing.first_timers(), (NEVER + 1, events.SCRIPT, 0)]
        self._set_timers([(time_ns, events.timer_key(kind, node)) for time_ns, kind, node in timers])

    def _set_timers(self, timers: list[tuple[int, int]]) -> None:
        """In place of all that there are. Each is a time and a key."""
        heap = self.tables["heap"][: len(timers)]
        heap[:] = sorted(timers)  # and so a heap
        self.tables["places"][[events.slot_of(key) for key in heap["key"].tolist()]] = range(len(timers))
        self.tables["run"]["timers"] = len(timers)

    def grow(self, shortage: int) -> None:
        try:
            if shortage == engine.GROW_PACKETS:
                self.tables.double_pool("packets", self.tables["run"]["free_packet"])
            elif shortage in _DOUBLED:
                self.tables.double(_DOUBLED[shortage])
            else:
                self.routing.grow(engine.GROW_ROUTING - shortage)
        except MemoryError:
            raise InputError(
                f"scenario.nodes: the routes or packets of {self._nodes:,} nodes outgrow the memory, or the "
                f"limit of {MAX_TABLE_BYTES / 1e9:g} GB; have fewer nodes, or fewer that send"
            ) from None

    def send(self, message_id: int, origin: int, destination: int, size: int, tag: int = 0) -> bool:
        if not (0 <= origin < self._nodes and 0 <= destination < self._nodes and origin != destination):
            raise ValueError(f"cannot send from node {origin} to node {destination}")
        if not 0 <= size <= MAX_PAYLOAD_BYTES or message_id < 0:
            raise ValueError(f"cannot send {size} bytes as message {message_id}")
        if self._finished:
            raise RuntimeError("the network has finished")
        arguments = self._handle, message_id, origin, destination, size, tag, origin, BY_ROUTE, 0, NONE
        while (routed := self._send(*arguments)) < 0:
            self.grow(routed)
        return bool(routed)

    def script(self, datagrams: Array) -> None:
        """Has it `send` each at its time, under the ids from 0. Only the log tells of their arrivals.

        The rows are in time order, and have the fields of `state.Datagram`. Call it before all else.
        """
        rows = np.concatenate([datagrams, [(NEVER + 1, 0, 0, 0)]], dtype=np.int64).ravel()
        time_ns, source, destination, size = rows.reshape(-1, 4)[:-1].T
        wrong = (np.maximum(source, destination) >= self._nodes) | (source == destination)
        if rows.min() < 0 or (wrong | (size > MAX_PAYLOAD_BYTES)).any() or (time_ns[1:] < time_ns[:-1]).any():
            raise ValueError("the script is out of order, or has a datagram that cannot be sent")
        self.tables.put("script", rows.view(dtype_of(Datagram)))
        *timers, (_, key) = sorted(self.tables["heap"][: self.tables["run"]["timers"].item()].tolist())
        self._set_timers([*timers, (rows[0], key)])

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
        loss: int = NONE,
    ) -> None:
        """Sends one hop, whatever the routes say. `advance` gives notices of how it goes.

        A receiver of NOBODY broadcasts it. With an Outcome as its `loss`, it is only logged.
        """
        if not (0 <= sender < self._nodes and NOBODY <= receiver < self._nodes):
            raise ValueError(f"cannot hand {size} bytes from node {sender} to node {receiver}")
        arguments = self._handle, message_id, origin, destination, size, tag, sender, receiver, hop, loss
        while (shortage := self._send(*arguments)) < 0:
            self.grow(shortage)

    def broadcast(self, message_id: int, origin: int, sender: int, size: int, tag: int, hop: int) -> None:
        if not (0 <= sender < self._nodes and size <= MAX_PAYLOAD_BYTES and message_id >= 0):
            raise ValueError(f"cannot broadcast {size} bytes from node {sender} as message {message_id}")
        arguments = self._handle, message_id, origin, NOBODY, size, tag, sender, NOBODY, hop, NONE
        while (shortage := self._send(*arguments)) < 0:
            self.grow(shortage)

    def audience(self, message_id: int, sender: int) -> list[int]:
        """It stands until the sender's next frame, which cannot begin in the same instant."""
        return list(self._audiences[sender, : self._audience_sizes.item(sender)].tolist())

    def advance(self, until_ns: int) -> tuple[int, int]:
        if self._finished:
            raise RuntimeError("the network has finished")
        result: tuple[int, int]
        while (result := self._advance(self._handle, until_ns))[1] < NOBODY:
            if result[1] != PAUSED:
                self.grow(result[1])
        return result

    def switch(self, node: int, on: bool) -> None:
        """A frame that the node has begun is finished. Its queue is emptied at its next turn to send."""
        station = self.tables["stations"][node]
        station["off"] = not on
        if not on:
            station["locked_to"] = NOBODY
        self.routing.switch(node, on)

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
        """The counters of `state.Totals`, and the routing protocol's."""
        return self.tables.read("totals") | self.routing.totals()


def _take(table: Records, count: Records) -> Records:
    rows = table[: count.item()].view("u1").copy().view(table.dtype)
    count[0] = 0
    return rows


def _link_changes(links: Links) -> Array:
    """In time order, downs before ups, and closed by one that never comes."""
    ends = links.down_ns < NEVER
    times = np.concatenate([links.down_ns[ends], links.up_ns, [NEVER]])
    order = np.argsort(times, kind="stable")
    changes = np.zeros(len(times), dtype_of(LinkChange))
    changes["time_ns"] = times[order]
    changes["a"] = np.concatenate([links.a[ends], links.a, [0]])[order]
    changes["b"] = np.concatenate([links.b[ends], links.b, [0]])[order]
    changes["up"] = order >= np.count_nonzero(ends)
    return changes


def _highest_degree(changes: Array, nodes: int) -> int:
    """In the smallest types, which NumPy sorts fastest."""
    ends = np.empty((len(changes), 2), np.min_scalar_type(nodes))
    ends[:, 0], ends[:, 1] = changes["a"], changes["b"]
    order = np.argsort(ends, axis=None, kind="stable")
    steps = np.repeat(2 * changes["up"].astype(np.int8) - 1, 2)[order]
    running = np.cumsum(steps, dtype=np.int32)
    counts = np.bincount(ends.ravel())
    firsts = (np.cumsum(counts) - counts)[counts > 0]  # of each node's changes, which begin with an up
    return int((np.maximum.reduceat(running, firsts) - running[firsts] + 1).max(initial=0))
