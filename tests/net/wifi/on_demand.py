"""A tiny on-demand routing protocol: a request is flooded, and the reply returns along its way."""

from dcep.core.units import SECOND
from dcep.net.network import NOBODY
from dcep.net.networks.radio import UnicastPart, WifiPart
from dcep.net.wifi import routing
from dcep.net.wifi.compiler import Grid, Table, compiled
from dcep.net.wifi.engine import forward
from dcep.net.wifi.events import ROUTING, set_timer
from dcep.net.wifi.mac import enqueue
from dcep.net.wifi.packets import IN_FLIGHT, NO_ROUTE, new_beacon, retire
from dcep.net.wifi.state import NONE, State


class OnDemandState(State):
    next_hops: Grid[int]  # [node, destination]
    held: Table[int]  # the one datagram for which a node seeks a route


@routing.next_hop.register
def next_hop(k: OnDemandState, node, destination):
    return k.next_hops[node, destination]


@compiled
def send_on(k, node, source, target, receiver):
    """A request to all, or a reply to one."""
    index = new_beacon(k, node, 24, (source << 16 | target) << 1 | (receiver != NOBODY))
    k.packets[index].receiver = receiver
    enqueue(k, node, index)


@routing.route_packet.register
def route_packet(k: OnDemandState, index):
    node, destination = k.packets[index].sender, k.packets[index].destination
    if k.next_hops[node, destination] != NOBODY or k.held[node] != NONE:
        return k.next_hops[node, destination]
    k.held[node] = index
    send_on(k, node, node, destination, NOBODY)
    set_timer(k, ROUTING, node, k.run.now_ns + SECOND)
    return routing.HELD


@routing.receive_beacon.register
def receive_beacon(k: OnDemandState, node, sender, payload):
    source, target, reply = payload >> 17, payload >> 1 & 0xFFFF, payload & 1
    if node == source or k.next_hops[node, source] != NOBODY:
        return
    k.next_hops[node, source] = sender
    if node != target:
        send_on(k, node, source, target, k.next_hops[node, target] if reply else NOBODY)
    elif not reply:
        send_on(k, node, node, source, sender)
    elif k.held[node] != NONE:
        index, k.held[node] = k.held[node], NONE
        forward(k, index)


@routing.link_failed.register
def link_failed(k: OnDemandState, node, neighbour):
    for destination in range(k.options.nodes):
        if k.next_hops[node, destination] == neighbour:
            k.next_hops[node, destination] = NOBODY


@compiled
def give_up(k, node, outcome):
    if k.held[node] != NONE:
        retire(k, k.held[node], outcome)
        k.held[node] = NONE


@routing.timer_expired.register
def timer_expired(k: OnDemandState, kind, node):
    give_up(k, node, NO_ROUTE)


@routing.finish.register
def finish(k: OnDemandState):
    for node in range(k.options.nodes):
        give_up(k, node, IN_FLIGHT)


class OnDemandRouting(routing.WifiRouting):
    STATE = OnDemandState
    TIMER_KINDS = 1

    def __init__(self, tables, options):
        super().__init__(tables, options)
        tables["next_hops"][:], tables["held"][:] = NOBODY, NONE

    @staticmethod
    def shapes(nodes, degree):
        return {"next_hops": (nodes, nodes), "held": nodes}

    def switch(self, node, on):
        self.tables["next_hops"][node] = NOBODY

    def neighbours(self, node):
        return [other for other, hop in enumerate(self.tables["next_hops"][node]) if hop == other]

    hops = watch_routes = None  # a real protocol has to answer these too


class OnDemand(UnicastPart, WifiPart):
    """With `kind="on_demand"` after its bases, a config could name it."""

    def build(self, topology, seed, log_beacons=False):
        return self.radios(topology, seed, log_beacons, self.unicast(), OnDemandRouting, {})
