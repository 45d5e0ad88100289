"""All nodes of a protocol in Python. The radios queue, send and log each hop; what it means is kept here."""

from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from dcep.core.randomness import Stream
from dcep.core.records import Kind
from dcep.core.units import SECOND
from dcep.net.network import (
    MAX_PAYLOAD_BYTES,
    NOBODY,
    REROUTED,
    Airtime,
    Attachment,
    Network,
    Outcome,
    Records,
)
from dcep.net.own import Site
from dcep.net.packing import NUMBER_BYTES
from dcep.net.routed.contents import NOTHING, Sealed, sealed
from dcep.net.routed.links import Link
from dcep.net.routed.node import CONTROL_HEADER_BYTES, MAX_CONTENT_BYTES, Packet, RoutingNode
from dcep.net.routed.protocol import Hooks
from dcep.net.routed.routes import Fault, PythonRouting
from dcep.net.wifi.network import WifiNetwork
from dcep.net.wifi.packets import FAILED
from dcep.net.wifi.upper import UpperLayer

MAX_HEADER_BYTES = 1024  # on top of any datagram, even of one that fills a frame

Paths = dict[int, tuple[int, ...]]
Handler = Callable[[RoutingNode, int, Any], None]  # of a receiver, the sender, and what was sent


class _Datagram(NamedTuple):
    id: int
    origin: int
    destination: int
    size: int
    tag: int


class _Hello(NamedTuple):
    round: int  # which its header numbers
    content: Sealed
    attached: tuple[Any, int]  # with its size


class RoutedNetwork(UpperLayer, Network):
    routing: PythonRouting

    def __init__(self, radio: WifiNetwork[Any], protocol: Hooks, fault: Fault, site: Site, seed: int) -> None:
        super().__init__(radio)
        self.routing = PythonRouting(protocol, fault, self)
        self._protocol, self._fault, self._site = protocol, fault, site
        self._nodes, self._links = self.routing.nodes, self.routing.links
        self._hello_ns = self.routing.beacon_interval_ns or 0
        self._forwards, self._arrives = protocol.defines("forward"), protocol.defines("arrive")
        options = radio.tables.read("options")
        self._hop_limit, self._stale_ns = options["hop_limit"], options["queue_lifetime_ns"] + SECOND
        self._sent_ids = radio.tables["stations"]["sent_id"]
        self._controls = radio.tables["run"]["control_packets"]
        nodes = range(options["nodes"])
        # By sender, in the order of its queue: the frame's id, when it was queued, and what it holds.
        self._frames: list[deque[tuple[int, int, Any, Any]]] = [deque() for _ in nodes]
        self._jitters = [Stream(seed, "hello", node) for node in nodes]
        for node in nodes:
            self._start(node)

    def _start(self, id: int) -> None:
        self._nodes[id] = node = RoutingNode(id, self._site, self)
        self._links[id] = {}
        self._protocol.start(node)
        if self._hello_ns:
            self._plan_hello(node, -(-self.now // self._hello_ns))
        self._touch(id)

    def switch(self, node: int, on: bool) -> None:
        self._radio.switch(node, on)
        for table in self._nodes, self._links, self.routing.attached:
            table.pop(node, None)
        if on:
            self._start(node)

    def _touch(self, node: int) -> None:
        """The protocol's code has run, so the node may have gained a route."""
        if node in self.routing.watching:
            self.routing.watching.remove(node)
            self.after(0, lambda: REROUTED + node)

    # What a node does.

    def heard(self, node: int) -> dict[int, Any]:
        return {other: link.content for other, link in self.routing.live_links(node)}

    def set_timer(
        self, node: RoutingNode, delay_ns: int, action: Callable[..., object], arguments: tuple[Any, ...]
    ) -> None:
        self.after(delay_ns, self._ring, node, action, arguments)

    def _ring(self, node: RoutingNode, action: Callable[..., object], arguments: tuple[Any, ...]) -> None:
        if self._nodes.get(node.id) is node:
            action(*arguments)
            self._touch(node.id)

    def send_control(self, node: RoutingNode, receiver: int, content: Sealed) -> None:
        self._control(node.id, receiver, content.size, self._receive, content)

    def _control(self, sender: int, receiver: int, size: int, handler: Handler, payload: Any) -> None:
        size += CONTROL_HEADER_BYTES
        self._radio.hand(NOBODY, sender, NOBODY, size, Kind.BEACON, sender, receiver, 0)
        self._keep(sender, -self._controls.item(), handler, payload)

    def _keep(self, sender: int, id: int, what: Handler | _Datagram, payload: Any) -> None:
        frames = self._frames[sender]
        while frames and frames[0][1] < self.now - self._stale_ns:  # the MAC has long dropped it
            frames.popleft()
        frames.append((id, self.now, what, payload))

    def _on_notice(self, what: int, node: int, other: int) -> int:
        if what == FAILED:
            self._link_failed(node, other)
            return NOBODY
        id, frames = self._sent_ids.item(node), self._frames[node]
        while frames[0][0] != id:
            frames.popleft()
        _, _, held, payload = frames.popleft()
        if id >= 0:
            return self._relay(self._nodes[other], node, held, *payload)
        for receiver in self._radio.audience(id, node) if other == node else (other,):
            held(self._nodes[receiver], node, payload)
            self._touch(receiver)
        return NOBODY

    def _receive(self, node: RoutingNode, sender: int, content: Sealed) -> None:
        self._protocol.receive(node, sender, content.opened())

    def _link_failed(self, id: int, neighbour: int) -> None:
        if node := self._nodes.get(id):
            if self._protocol.link_feedback and (link := self._links[id].get(neighbour)):
                link.until_ns = -1
            self._protocol.link_failed(node, neighbour)
            self._touch(id)

    # HELLOs, and the paths that follow them.

    def _plan_hello(self, node: RoutingNode, round: int) -> None:
        time_ns = round * self._hello_ns + self._jitters[node.id].below(self._hello_ns // 4)
        self.set_timer(node, time_ns - self.now, self._say_hello, (node, round))

    def _say_hello(self, node: RoutingNode, round: int) -> None:
        attached = self.routing.attached.get(node.id, (None, 0))
        content = self._sealed(self._protocol.hello(node), MAX_CONTENT_BYTES - attached[1], "hello")
        hello = _Hello(round, content, attached)
        self._control(node.id, NOBODY, content.size + attached[1], self._hear_hello, hello)
        if self._protocol.share_routes:
            self._share_paths(node)
        self._plan_hello(node, round + 1)

    def _sealed(self, content: Any, most_bytes: int, method: str) -> Sealed:
        try:
            return sealed(content, most_bytes)
        except (TypeError, ValueError) as error:
            what = "its HELLO" if method == "hello" else "a packet's header"
            raise self._fault(method, f"{what}: {error}") from None

    def _hear_hello(self, node: RoutingNode, sender: int, hello: _Hello) -> None:
        round, content, (attached, size) = hello
        links = self._links[node.id]
        link = links.get(sender) or links.setdefault(sender, Link(round, round))
        link.hear(round, self.now, self._hello_ns)
        link.content = content.opened()
        if size:
            link.attachment = Attachment(attached, self.now)
        self._protocol.receive_hello(node, sender, link.content)

    def _share_paths(self, node: RoutingNode) -> None:
        """Each destination takes a byte for the length of its path, and an address for each hop."""
        paths: Paths = {}
        size = 0
        for destination in range(node.nodes):
            path = tuple(self.routing.path(node.id, destination) or ())
            path = path if len(path) < self._hop_limit else ()
            if size + 1 + NUMBER_BYTES * len(path) > MAX_CONTENT_BYTES:
                self._control(node.id, NOBODY, size, self._hear_paths, paths)
                paths, size = {}, 0
            paths[destination], size = path, size + 1 + NUMBER_BYTES * len(path)
        self._control(node.id, NOBODY, size, self._hear_paths, paths)

    def _hear_paths(self, node: RoutingNode, sender: int, paths: Paths) -> None:
        if link := self.routing.link(node.id, sender):
            link.paths.update(paths)

    # Datagrams.

    def send(self, message_id: int, origin: int, destination: int, size: int, tag: int = 0) -> bool:
        nodes = range(len(self._frames))
        if not (origin in nodes and destination in nodes and origin != destination):
            raise ValueError(f"cannot send from node {origin} to node {destination}")
        if not 0 <= size <= MAX_PAYLOAD_BYTES or message_id < 0:
            raise ValueError(f"cannot send {size} bytes as message {message_id}")
        datagram = _Datagram(message_id, origin, destination, size, tag)
        if node := self._nodes.get(origin):
            return self._forward(node, None, datagram, 0, NOTHING)
        return self._drop(datagram, origin, 0, NOTHING, Outcome.NO_ROUTE)

    def _relay(self, node: RoutingNode, sender: int, datagram: _Datagram, hop: int, header: Sealed) -> int:
        if node.id == datagram.destination:
            if self._arrives:
                self._protocol.arrive(node, Packet(*datagram[1:4], hop, sender, header.opened()))
                self._touch(node.id)
            return datagram.id
        if node.id == datagram.origin and self._protocol.drop_returned:
            self._drop(datagram, node.id, hop, header, Outcome.LOOP)
        else:
            self._forward(node, sender, datagram, hop, header)
            if self._forwards:
                self._touch(node.id)
        return NOBODY

    def _forward(
        self, node: RoutingNode, sender: int | None, datagram: _Datagram, hop: int, header: Sealed
    ) -> bool:
        id, origin, destination, size, tag = datagram
        if self._forwards:
            packet = Packet(origin, destination, size, hop, sender, header.opened())
            receiver = self.routing.checked_hop(self._protocol.forward(node, packet), node, "forward")
            header = self._sealed(packet.header, MAX_HEADER_BYTES, "forward")
        else:
            receiver = self.routing.next_hop(node.id, destination)
        if receiver == NOBODY or hop >= self._hop_limit:
            loss = Outcome.NO_ROUTE if receiver == NOBODY else Outcome.TTL_EXPIRED
            return self._drop(datagram, node.id, hop, header, loss)
        self._radio.hand(id, origin, destination, size + header.size, tag, node.id, receiver, hop)
        self._keep(node.id, id, datagram, (hop + 1, header))
        return True

    def _drop(self, datagram: _Datagram, node: int, hop: int, header: Sealed, loss: Outcome) -> bool:
        id, origin, destination, size, tag = datagram
        self._radio.hand(id, origin, destination, size + header.size, tag, node, NOBODY, hop, loss)
        return False

    def finish(self) -> None:
        self._radio.finish()
        self._site.check_unshared()

    # The rest is the radios'.

    def broadcast(self, message_id: int, origin: int, sender: int, size: int, tag: int, hop: int) -> None:
        self._radio.broadcast(message_id, origin, sender, size, tag, hop)

    def audience(self, message_id: int, sender: int) -> list[int]:
        return self._radio.audience(message_id, sender)

    def airtime(self, node: int) -> Airtime:
        return self._radio.airtime(node)

    @property
    def log_due(self) -> bool:
        return self._radio.log_due

    def take_hops(self) -> Records:
        return self._radio.take_hops()

    def take_receptions(self) -> Records:
        return self._radio.take_receptions()

    def beacon_totals(self) -> Records:
        return self._radio.beacon_totals()

    def air_totals(self) -> Records:
        return self._radio.air_totals()
