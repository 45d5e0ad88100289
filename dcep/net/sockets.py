"""Datagrams and broadcasts by port, and the loop that runs the network beside the scheduler."""

from collections.abc import Mapping
from itertools import count
from typing import Any, NamedTuple, Protocol

import numpy as np

from dcep.core.garbage import without_cycle_collection
from dcep.core.records import COPY, Log
from dcep.net.network import NOBODY, REROUTED, Layer, Network, Outcome, Records
from dcep.net.scheduler import Action, Scheduler


class Label(NamedTuple):
    """How a datagram appears in the log."""

    id: int
    tag: int
    copies: int  # that were sent before it
    origin: int
    destination: int
    hop: int | None = None  # only where relays send it anew


class Receiver(Protocol):
    def receive(self, content: Any) -> None: ...


Port = Mapping[int, Receiver]  # who listens on it, by node


class Socket:
    """What a node sends on it reaches the same port on other nodes."""

    __slots__ = "new_id", "node", "port", "sockets"

    def __init__(self, node: int, port: Port, sockets: "Sockets") -> None:
        self.node, self.port, self.sockets = node, port, sockets
        self.new_id = sockets.new_id

    def send(self, content: Any, destination: int, size: int, label: Label, carried: bool) -> bool:
        """False if it needs a route, and this node knows none."""
        node, sockets = self.node, self.sockets
        id, tag, copies, _, _, hop = label
        if copies:
            tag += copies * COPY
        if hop is not None:
            id = self.new_id()
            sockets.relayed[id] = label
        sockets.under_way[id] = self.port, content, destination, False
        if not carried:
            return sockets.network.send(id, node, destination, size, tag)
        assert sockets.network.dtn
        sockets.network.dtn.carry(id, node, destination, size, tag)
        return True

    def broadcast(self, content: Any, origin: int, size: int, tag: int, hop: int) -> int:
        """Gives the message's id."""
        id = self.new_id()
        self.sockets.under_way[id] = self.port, content, self.node, True
        self.sockets.network.broadcast(id, origin, self.node, size, tag, hop)
        return id


class Sockets:
    """Those of all nodes. At one instant, the network's events come before the scheduler's."""

    def __init__(self, network: Network, clock: Scheduler, log: Log) -> None:
        self.network = network
        self.top: Layer = network.dtn or network
        self.new_id = count().__next__
        # By id: a port, the content, a datagram's destination or a broadcast's sender, and which it is.
        self.under_way: dict[int, tuple[Port, Any, int, bool]] = {}
        self.relayed: dict[int, Label] = {}  # datagrams that are logged as a hop of another
        self.watchers: dict[int, dict[Action, None]] = {}  # of routes, by node
        self.unfinished = 0  # tasks for whose sake the run goes on while a node waits for a route
        self.scouts: dict[int, Receiver] = {}  # the port on which nodes find out about routes
        self.clock, self.log = clock, log

    def watch(self, node: int, action: Action) -> None:
        self.watchers.setdefault(node, {})[action] = None
        self.network.routing.watch_routes(node)

    def wake(self, node: int) -> None:
        for action in self.watchers.pop(node, ()):
            action()

    def run(self) -> None:
        """Until no node has anything left to do, or to the horizon."""
        try:
            self._run()
        finally:
            for action in list(self.clock.when_over):
                action()

    def _run(self) -> None:
        clock, network, advance = self.clock, self.network, self.top.advance
        with without_cycle_collection():
            while clock.awaited > 0 or (self.watchers and self.unfinished):
                due_ns, horizon_ns = clock.next_ns(), clock.horizon_ns
                clock.now, id = advance(due_ns if due_ns < horizon_ns else horizon_ns)
                if id >= REROUTED:
                    self.wake(id - REROUTED)
                elif id != NOBODY:
                    port, content, address, broadcast = self.under_way.pop(id)
                    if broadcast:
                        for node in network.audience(id, address):
                            port[node].receive(content)
                    else:
                        port[address].receive(content)
                elif network.log_due:
                    self._flush()
                elif due_ns > horizon_ns:
                    break
                else:
                    clock.step()
        self.top.finish()
        self._flush()

    def _flush(self) -> None:
        hops, dtn = self.network.take_hops(), self.network.dtn
        failed = hops["message_id"][hops["outcome"] != Outcome.DELIVERED].tolist()
        for id in dtn.take_lost(failed) if dtn else failed:
            self.under_way.pop(id, None)
        if self.relayed:
            self._relabel(hops)
        self.log.hops(hops, self.network.take_receptions())
        if dtn:
            self.log.stays(dtn.take_stays())

    def _relabel(self, hops: Records) -> None:
        """What a relay sends anew is logged as the next hop of the same message."""
        rows = np.flatnonzero(np.isin(hops["message_id"], list(self.relayed)))
        ids = hops["message_id"][rows]
        over = (hops["outcome"][rows] != Outcome.DELIVERED) | (hops["receiver"] == hops["destination"])[rows]
        labels = np.array([self.relayed[id] for id in ids.tolist()], np.int64).reshape(-1, len(Label._fields))
        for column, field in ("message_id", "id"), ("origin",) * 2, ("destination",) * 2:
            hops[column][rows] = labels[:, Label._fields.index(field)]
        hops["hop"][rows] += labels[:, Label._fields.index("hop")]
        # On its way to a roadside unit, a datagram may pass through its own destination.
        for id in set(ids[over].tolist()).difference(self.under_way):
            del self.relayed[id]
