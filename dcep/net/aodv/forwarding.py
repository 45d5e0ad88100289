"""Packets on their way to the MAC, and the buffer in which they wait for a route."""

from dcep.net.aodv.discovery import want
from dcep.net.aodv.links import refuse, use_link, use_way_back
from dcep.net.aodv.messages import free_message, size_of, take_due
from dcep.net.aodv.state import BUFFER, DEADLINE, DELETED, SEARCHING, VALID, AodvState
from dcep.net.aodv.table import delete, keep_active, look_up, tell_watchers
from dcep.net.network import NOBODY
from dcep.net.wifi import routing
from dcep.net.wifi.compiler import compiled
from dcep.net.wifi.events import set_timer
from dcep.net.wifi.mac import enqueue
from dcep.net.wifi.packets import NO_ROUTE, QUEUE_EXPIRED, QUEUE_FULL, new_beacon, retire
from dcep.net.wifi.state import NONE, Packet


@compiled
def _addressee(packet: Packet) -> int:
    return packet.destination if packet.payload == NONE else packet.receiver


@compiled
def drop_oldest(k: AodvState, node: int, loss: int) -> None:
    router = k.routers[node]
    index = router.first_held
    router.first_held = k.packets[index].next
    router.held -= 1
    retire(k, index, loss)


@compiled
def _append(k: AodvState, node: int, index: int) -> None:
    router = k.routers[node]
    if router.held == 0:
        router.first_held = index
        set_timer(k, BUFFER, node, k.packets[index].time_ns + k.aodv.buffer_lifetime_ns)
    else:
        k.packets[router.last_held].next = index
    router.last_held = index
    router.held += 1


@compiled
def expire_held(k: AodvState, node: int) -> None:
    router = k.routers[node]
    while router.held > 0:
        due_ns = k.packets[router.first_held].time_ns + k.aodv.buffer_lifetime_ns
        if due_ns > k.run.now_ns:
            set_timer(k, BUFFER, node, due_ns)
            return
        drop_oldest(k, node, QUEUE_EXPIRED)


@compiled
def _route_own(k: AodvState, node: int, index: int) -> int:
    """The next hop of a packet that starts here, or HELD."""
    addressee = _addressee(k.packets[index])
    route = keep_active(k, node, addressee)
    if route.state == VALID:
        keep_active(k, node, route.next_hop)
        return route.next_hop
    if k.routers[node].held == k.aodv.buffer_packets:
        drop_oldest(k, node, QUEUE_FULL)
    _append(k, node, index)
    if route.state != SEARCHING:
        want(k, node, addressee)
    return routing.HELD


@routing.route_packet.register
def _route_packet(k: AodvState, index: int) -> int:
    packet = k.packets[index]
    node = packet.sender
    if node == packet.origin:
        return NOBODY if k.stations[node].off else _route_own(k, node, index)
    route = keep_active(k, node, packet.destination)
    if route.state != VALID:
        refuse(k, node, packet.origin, packet.destination)
        return NOBODY
    use_link(k, node, route.next_hop)
    use_link(k, node, keep_active(k, node, packet.origin).next_hop)
    return route.next_hop


@routing.datagram_arrived.register
def _datagram_arrived(k: AodvState, node: int, origin: int) -> None:
    use_way_back(k, node, origin)


@compiled
def _hand_over(k: AodvState, node: int, index: int, receiver: int) -> None:
    """To the MAC."""
    packet = k.packets[index]
    if packet.payload != NONE:
        count = k.sent[k.messages[packet.payload].kind]
        count.packets += 1
        count.bytes += packet.size
    packet.receiver = receiver
    enqueue(k, node, index)


@compiled
def _end_search(k: AodvState, node: int, destination: int, receiver: int) -> None:
    """Sends what waited for it by way of the receiver, or drops that if there is NOBODY."""
    router = k.routers[node]
    following, held, router.held = router.first_held, router.held, 0
    for _ in range(held):
        index, packet = following, k.packets[following]
        following = packet.next
        if _addressee(packet) != destination:
            _append(k, node, index)
        elif receiver == NOBODY or (packet.payload != NONE and receiver != destination):
            retire(k, index, NO_ROUTE)
        else:
            _hand_over(k, node, index, receiver)


@compiled
def _meet_deadline(k: AodvState, node: int, destination: int) -> None:
    route = look_up(k, node, destination)
    if route.state == SEARCHING and route.attempts < k.aodv.request_retries:
        want(k, node, destination)
        return
    if route.state != VALID:
        tell_watchers(k, node)
        if route.state > DELETED:
            delete(route)
    _end_search(k, node, destination, route.next_hop)


@compiled
def work_agenda(k: AodvState, node: int) -> None:
    """As in ns-3, a message to a neighbour needs a valid route to it, like any other datagram."""
    due = take_due(k, node)
    if due == NONE:
        return
    message = k.messages[due]
    if message.kind == DEADLINE:
        destination = message.destination
        free_message(k, due)
        _meet_deadline(k, node, destination)
        return
    index = new_beacon(k, node, size_of(message), due)
    k.packets[index].receiver = message.receiver
    if message.receiver == NOBODY or _route_own(k, node, index) != routing.HELD:
        _hand_over(k, node, index, message.receiver)
