"""Forwarding, the event loop, and the functions that Python calls."""

from dcep.net.network import NOBODY
from dcep.net.wifi import events, mac, packets, routing
from dcep.net.wifi.compiler import compiled
from dcep.net.wifi.packets import announce, control_id, log_reception, new_packet, notify, retire
from dcep.net.wifi.state import NONE, PAST, State

LOG_DUE_ROWS = 1 << 16
EVENTS_PER_CALL = 1024  # Python handles Ctrl-C only between calls
BY_ROUTE = -2  # in place of a receiver

# What an entry point gives in place of a result, when it has to be called again.
PAUSED = -2
GROW_PACKETS, GROW_LOG, GROW_RECEPTIONS, GROW_ARRIVALS = range(-6, -2)
GROW_ROUTING = -6  # less the protocol's own number


@compiled
def _shortage(k: State) -> int:
    """Which table might overflow in the next event, or 0. No table moves while an event runs."""
    run, audience = k.run, k.audience.shape[1]
    if run.packets + audience >= k.packets.size:
        return GROW_PACKETS
    if run.logged + run.packets + audience >= k.log.size:
        return GROW_LOG
    if run.logged_receptions + audience > k.receptions.size:
        return GROW_RECEPTIONS
    if run.arrived + 2 * audience + 2 > k.arrivals.size:
        return GROW_ARRIVALS
    own = routing.shortage(k)
    return GROW_ROUTING - own if own else 0


@compiled
def forward(k: State, index: int) -> bool:
    """Queues a datagram for its next hop, and gives False if it is dropped instead."""
    packet = k.packets[index]
    receiver = routing.route_packet(k, index)
    if receiver == routing.HELD:
        return True
    if receiver == NOBODY or packet.hop >= k.options.hop_limit:
        retire(k, index, packets.NO_ROUTE if receiver == NOBODY else packets.TTL_EXPIRED)
        return False
    packet.receiver = receiver
    mac.enqueue(k, packet.sender, index)
    return True


@compiled
def _end_data(k: State, node: int) -> None:
    packet = k.packets[k.stations[node].head]
    beacon = k.stations[node].beaconing
    if not mac.end_data(k, node):
        return
    k.totals.data_received += not beacon
    if packet.received_ns != PAST:  # a retry after a lost ACK, which the receiver knows by its number
        return
    packet.received_ns = k.run.now_ns
    if packet.handed or k.options.delegated:
        k.stations[node].sent_id = packet.message_id
        notify(k, packets.RECEIVED, node, packet.receiver)
        return
    if beacon:
        routing.receive_beacon(k, packet.receiver, node, packet.payload)
        return
    if packet.receiver == packet.destination:
        routing.datagram_arrived(k, packet.receiver, packet.origin)
        if packet.message_id >= k.run.scripted:
            announce(k, packet.message_id)
        return
    index = new_packet(k, packet.message_id, packet.origin, packet.destination, packet.size, packet.tag)
    k.packets[index].sender = packet.receiver
    k.packets[index].hop = packet.hop + 1
    if packet.receiver == packet.origin:
        retire(k, index, packets.LOOP)
    else:
        forward(k, index)


@compiled
def _end_broadcast(k: State, node: int) -> None:
    station = k.stations[node]
    packet = k.packets[station.head]
    mac.end_frame(k, node, NOBODY, 0)
    if station.audience > 0:
        packet.received_ns = k.run.now_ns
        if k.options.log_beacons or not station.beaconing:
            for i in range(station.audience):
                log_reception(k, packet.message_id, k.audience[node, i])
        if not station.beaconing:
            announce(k, packet.message_id)
        elif k.options.delegated:
            station.sent_id = packet.message_id
            notify(k, packets.RECEIVED, node, node)  # by its audience
        else:
            routing.spread_beacon(k, node, packet.payload)
    mac.dequeue(k, node, packets.UNHEARD)
    mac.end_exchange(k, node)


@compiled
def _send_scripted(k: State) -> None:
    number = k.run.scripted
    datagram = k.script[number]
    k.run.scripted += 1
    forward(k, new_packet(k, number, datagram.source, datagram.destination, datagram.size, 0))
    events.set_timer(k, events.SCRIPT, 0, k.script[number + 1].time_ns)


@compiled
def _step(k: State) -> None:
    kind, node = events.pop_timer(k)
    k.totals.events += kind != events.SCRIPT
    if kind == events.FRAME_END:
        if k.stations[node].ack_to != NOBODY:
            mac.end_ack(k, node)
        elif k.stations[node].broadcasting:
            _end_broadcast(k, node)
        else:
            _end_data(k, node)
    elif kind == events.ACCESS:
        mac.access_medium(k, node)
    elif kind == events.ACK_START:
        mac.send_ack(k, node)
    elif kind == events.ACK_TIMEOUT:
        unreachable = mac.miss_ack(k, node)
        if unreachable != NOBODY and k.options.delegated:
            notify(k, packets.FAILED, node, unreachable)
        elif unreachable != NOBODY:
            routing.link_failed(k, node, unreachable)
    elif kind == events.SCRIPT:
        _send_scripted(k)
    else:
        routing.timer_expired(k, kind, node)
    events.mend_heap(k)


def advance(k: State, until_ns: int) -> tuple[int, int]:
    """Hands back only between instants, so the caller's sends always follow the kernel's events."""
    run = k.run
    for done in range(EVENTS_PER_CALL):
        if k.heap[0].time_ns > run.now_ns:
            if run.announced < run.arrived:
                run.announced += 1
                return run.now_ns, k.arrivals[run.announced - 1]
            run.announced = run.arrived = 0
            if k.heap[0].time_ns > until_ns:
                run.now_ns = max(run.now_ns, until_ns)
                return run.now_ns, NOBODY
            if done > 0 and max(run.logged, run.logged_receptions) >= LOG_DUE_ROWS:
                return run.now_ns, NOBODY
        shortage = _shortage(k)
        if shortage:
            return run.now_ns, shortage
        _step(k)
    return run.now_ns, PAUSED


def send(
    k: State,
    message_id: int,
    origin: int,
    destination: int,
    size: int,
    tag: int,
    sender: int,
    receiver: int,
    hop: int,
    loss: int,
) -> int:
    """Queues a packet, and gives 0 if it lacks a route. A message id of NOBODY takes a control packet's.

    With a `loss` other than NONE, it is only logged.
    """
    shortage = _shortage(k)
    if shortage:
        return shortage
    index = new_packet(
        k, control_id(k) if message_id == NOBODY else message_id, origin, destination, size, tag
    )
    if receiver == BY_ROUTE:
        return int(forward(k, index))
    packet = k.packets[index]
    packet.sender, packet.receiver, packet.hop = sender, receiver, hop
    packet.handed = receiver != NOBODY and not k.options.delegated
    if loss == NONE:
        mac.enqueue(k, sender, index)
    else:
        retire(k, index, loss)
    return 1


def finish(k: State) -> None:
    routing.finish(k)
    for node in range(k.options.nodes):
        while k.stations[node].queued > 0:
            mac.dequeue(k, node, packets.IN_FLIGHT)
