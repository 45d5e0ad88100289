"""Full-duplex point-to-point links with a rate, a delay and a drop-tail queue, and static routes."""

import math
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from dcep.core.movement import Movement
from dcep.core.settings import Integer, Number, Text
from dcep.core.units import NEVER, nanoseconds
from dcep.net.network import Network, Topology
from dcep.net.networks.base import NetworkModel
from dcep.net.networks.ideal import ForwardingNetwork
from dcep.scenario.links import Links
from dcep.traces.contacts import Contacts
from dcep.traces.edges import DELAY_S, RATE_MBPS, Edge, read_edges

HEADER_BYTES = 30  # UDP, IPv4 and PPP


class Wired(NetworkModel, kind="wired"):
    # A star is around the first node, and a grid is filled row by row.
    topology: Literal["chain", "star", "grid", "edges"] = "chain"
    edges: Text | None = None  # a file with a link on each line; naming one chooses topology=edges
    columns: Annotated[Integer, Field(ge=1)] | None = None  # of a grid; null makes it as square as can be
    rate_mbps: Annotated[Number, Field(ge=RATE_MBPS[0], le=RATE_MBPS[1])] = 100.0  # in each direction
    delay_s: Annotated[Number, Field(ge=DELAY_S[0], le=DELAY_S[1])] = 0.001  # of propagation, on each link
    # That may wait at each end, beside the one being sent.
    queue_packets: Annotated[Integer, Field(ge=0, le=1_000_000)] = 100

    @model_validator(mode="before")
    @classmethod
    def _a_file_names_its_topology(cls, plain: Any) -> Any:
        if (
            isinstance(plain, dict)
            and plain.get("edges") is not None
            and plain.get("topology", "chain") == "chain"
        ):
            return plain | {"topology": "edges"}
        return plain

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.topology == "edges") != (self.edges is not None):
            raise ValueError("network.edges names the file of topology=edges, and of no other")
        if self.columns is not None and self.topology != "grid":
            raise ValueError("network.columns needs network.topology=grid")
        return self

    @property
    def broadcasts(self) -> bool:
        return False

    def input_files(self) -> dict[str, Path]:
        return {} if self.edges is None else {"edges": Path(self.edges).expanduser()}

    def check(self, labels: Sequence[str], duration_s: float) -> None:
        if self.edges is not None:
            self._edges(labels)

    def _edges(self, labels: Sequence[str]) -> Sequence[Edge]:
        nodes = len(labels)
        if self.topology == "edges":
            return read_edges(self.input_files()["edges"], tuple(labels))
        if self.topology == "star":
            return [Edge(0, node) for node in range(1, nodes)]
        width = nodes if self.topology == "chain" else self.columns or math.ceil(math.sqrt(nodes))
        across = [Edge(node - 1, node) for node in range(1, nodes) if node % width]
        return across + [Edge(node - width, node) for node in range(width, nodes)]

    def connect(self, movement: Movement | Contacts, range_m: float, duration_s: float) -> Topology:
        """Cables, whatever the nodes' positions."""
        contacts = [(edge.a, edge.b, 0, NEVER) for edge in self._edges(movement.labels)]
        placed = movement if isinstance(movement, Movement) else Movement.nowhere(movement.labels)
        return Topology(Links.from_contacts(movement.nodes, contacts), placed, range_m)

    def build(self, topology: Topology, seed: int, log_beacons: bool = False) -> Network:
        lines = {}
        for a, b, rate_mbps, delay_s in self._edges(topology.movement.labels):
            own = rate_mbps or self.rate_mbps, self.delay_s if delay_s is None else delay_s
            for direction in (a, b), (b, a):
                lines[direction] = Line(*own, self.queue_packets, HEADER_BYTES)
        return WiredNetwork(topology.links, lines)


class Line:
    """One direction of a link, with its drop-tail queue."""

    __slots__ = "_byte_ns", "_free_ns", "_header_bytes", "_queue_packets", "_starts", "delay_ns"

    def __init__(self, rate_mbps: float, delay_s: float, queue_packets: int, header_bytes: int) -> None:
        self.delay_ns = nanoseconds(delay_s)
        self._byte_ns, self._queue_packets, self._header_bytes = 8000 / rate_mbps, queue_packets, header_bytes
        self.clear()

    def clear(self) -> None:
        self._free_ns = 0  # when all that it has taken is sent
        self._starts: deque[int] = deque()  # of the packets that had to wait

    def take(self, now_ns: int, size: int) -> tuple[int, int] | None:
        """When it will begin and end to send a datagram; None if the queue is full."""
        start_ns = now_ns
        if self._free_ns > now_ns:
            starts, start_ns = self._starts, self._free_ns
            while starts and starts[0] <= now_ns:
                starts.popleft()
            if len(starts) >= self._queue_packets:
                return None
            starts.append(start_ns)
        self._free_ns = start_ns + math.ceil((size + self._header_bytes) * self._byte_ns)
        return start_ns, self._free_ns


class WiredNetwork(ForwardingNetwork):
    def __init__(self, links: Links, lines: dict[tuple[int, int], Line]) -> None:
        super().__init__(links, HEADER_BYTES)
        self._lines = lines

    def _transmit(self, sender: int, receiver: int, size: int) -> tuple[int, int, int] | None:
        line = self._lines[sender, receiver]
        times = line.take(self._now, size)
        return times and (times[0], times[1] + line.delay_ns, times[1] - times[0])

    def switch(self, node: int, on: bool) -> None:
        for neighbour in self.routing.neighbours(node):
            self._lines[node, neighbour].clear()
        super().switch(node, on)
