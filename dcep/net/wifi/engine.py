"""Forwarding, the event loop, and the functions that Python calls."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from dcep.net.networks.base import NOBODY
from dcep.net.wifi import mac, timers
from dcep.net.wifi.compiler import compiled, entry_point
from dcep.net.wifi.flooding import MAX_BUNDLE, flush_outbox, originate_hello, originate_tc, receive_beacon
from dcep.net.wifi.messages import message_at
from dcep.net.wifi.neighbours import break_link
from dcep.net.wifi.notices import RECEIVED, announce, notify
from dcep.net.wifi.packets import (
    IN_FLIGHT,
    LOOP,
    NO_ROUTE,
    TTL_EXPIRED,
    UNHEARD,
    control_id,
    log_reception,
    new_packet,
    retire,
)
from dcep.net.wifi.routes import next_hop
from dcep.net.wifi.state import PAST, State

LOG_DUE_ROWS = 1 << 16
EVENTS_PER_CALL = 1024  # Python handles Ctrl-C only between calls

# What an entry point gives in place of a result, when it has to be called again.
PAUSED = -2
GROW_PACKETS, GROW_COPIES, GROW_LINKS, GROW_MESSAGES, GROW_ENTRIES = range(-10, -5)
GROW_LOG, GROW_RECEPTIONS, GROW_ARRIVALS = range(-5, -2)


@compiled
def _shortage(k: State) -> int:
    """Which table might overflow in the next event, or 0. No table moves while an event runs."""
    run, audience = k.run, k.audience.shape[1]
    if run.packets == k.packets.size:
        return GROW_PACKETS
    if run.copies + audience * MAX_BUNDLE > k.copies.size:
        return GROW_COPIES
    if run.most_links == k.links.shape[1]:
        return GROW_LINKS
    if run.next_message - run.oldest_message == k.messages.size:
        return GROW_MESSAGES
    if run.next_entry - message_at(k, run.oldest_message).first_entry + run.most_links > k.entries.size:
        return GROW_ENTRIES
    if run.logged + run.packets >= k.log.size:
        return GROW_LOG
    if run.logged_receptions + audience > k.receptions.size:
        return GROW_RECEPTIONS
    if run.arrived + 2 * audience + 2 > k.arrivals.size:
        return GROW_ARRIVALS
    return 0


@compiled
def _forward(k: State, index: int) -> bool:
    """Queues a datagram for its next hop, and gives whether there is one."""
    packet = k.packets[index]
    receiver = next_hop(k, packet.sender, packet.destination)
    if receiver == NOBODY or packet.hop >= k.options.hop_limit:
        retire(k, index, NO_ROUTE if receiver == NOBODY else TTL_EXPIRED)
        return False
    packet.receiver = receiver
    mac.enqueue(k, packet.sender, index)
    return True


@compiled
def _end_data(k: State, node: int) -> None:
    packet = k.packets[k.stations[node].head]
    if not mac.end_data(k, node):
        return
    k.totals.data_received += 1
    if packet.received_ns != PAST:  # a retry after a lost ACK, which the receiver knows by its number
        return
    packet.received_ns = k.run.now_ns
    if packet.handed:
        notify(k, RECEIVED, node, packet.receiver)
        return
    if packet.receiver == packet.destination:
        announce(k, packet.message_id)
        return
    index = new_packet(k, packet.message_id, packet.origin, packet.destination, packet.size, packet.tag)
    k.packets[index].sender = packet.receiver
    k.packets[index].hop = packet.hop + 1
    if packet.receiver == packet.origin:
        retire(k, index, LOOP)
    else:
        _forward(k, index)


@compiled
def _end_broadcast(k: State, node: int) -> None:
    station = k.stations[node]
    packet = k.packets[station.head]
    mac.end_frame(k, node, NOBODY, 0)
    for i in range(station.audience):
        packet.received_ns = k.run.now_ns
        if station.beaconing:
            receive_beacon(k, k.audience[node, i], node, packet.first_copy)
        if k.options.log_beacons or not station.beaconing:
            log_reception(k, packet.message_id, k.audience[node, i])
    if station.audience > 0 and not station.beaconing:
        announce(k, packet.message_id)
    mac.dequeue(k, node, UNHEARD)
    mac.end_exchange(k, node)


@compiled
def _pass_on(k: State, kind: int, node: int, interval_ns: int) -> None:
    """All nodes' periods begin together, so one timer visits each in turn and the heap stays small."""
    if node + 1 < k.options.nodes:
        timers.set_timer(k, kind, node + 1, k.run.now_ns)
    else:
        timers.set_timer(k, kind, 0, k.run.now_ns + interval_ns)


@compiled
def _step(k: State) -> None:
    kind, node = timers.pop_timer(k)
    k.totals.events += 1
    if kind == timers.FRAME_END:
        if k.stations[node].ack_to != NOBODY:
            mac.end_ack(k, node)
        elif k.stations[node].broadcasting:
            _end_broadcast(k, node)
        else:
            _end_data(k, node)
    elif kind == timers.ACCESS:
        mac.access_medium(k, node)
    elif kind == timers.ACK_START:
        mac.send_ack(k, node)
    elif kind == timers.ACK_TIMEOUT:
        unreachable = mac.miss_ack(k, node)
        if unreachable != NOBODY and k.options.link_feedback:
            break_link(k, node, unreachable)
    elif kind == timers.FLUSH:
        flush_outbox(k, node)
    elif kind == timers.HELLO:
        if not k.stations[node].off:
            originate_hello(k, node)
        _pass_on(k, kind, node, k.options.hello_interval_ns)
    else:
        originate_tc(k, node)
        _pass_on(k, kind, node, k.options.tc_interval_ns)


def advance(k: State, until_ns: int) -> tuple[int, int]:
    """Hands back only between instants, so the caller's sends always follow the kernel's events."""
    run = k.run
    for events in range(EVENTS_PER_CALL):
        if k.heap[0].time_ns > run.now_ns:
            if run.announced < run.arrived:
                run.announced += 1
                return run.now_ns, k.arrivals[run.announced - 1]
            run.announced = run.arrived = 0
            if k.heap[0].time_ns > until_ns:
                run.now_ns = max(run.now_ns, until_ns)
                return run.now_ns, NOBODY
            if events > 0 and max(run.logged, run.logged_receptions) >= LOG_DUE_ROWS:
                return run.now_ns, NOBODY
        shortage = _shortage(k)
        if shortage:
            return run.now_ns, shortage
        _step(k)
    return run.now_ns, PAUSED


def send(k: State, message_id: int, origin: int, destination: int, size: int, tag: int) -> int:
    """1 if the origin has a route, else 0."""
    shortage = _shortage(k)
    if shortage:
        return shortage
    return int(_forward(k, new_packet(k, message_id, origin, destination, size, tag)))


def hand(
    k: State,
    message_id: int,
    origin: int,
    destination: int,
    size: int,
    tag: int,
    sender: int,
    receiver: int,
    hop: int,
) -> int:
    """Queues one hop, or a broadcast. A message id of NOBODY takes that of the next control packet."""
    shortage = _shortage(k)
    if shortage:
        return shortage
    index = new_packet(
        k, control_id(k) if message_id == NOBODY else message_id, origin, destination, size, tag
    )
    packet = k.packets[index]
    packet.sender, packet.receiver, packet.hop, packet.handed = sender, receiver, hop, receiver != NOBODY
    mac.enqueue(k, sender, index)
    return 0


def route(k: State, node: int, destination: int) -> int:
    return next_hop(k, node, destination)


def finish(k: State) -> None:
    for node in range(k.options.nodes):
        while k.stations[node].queued > 0:
            mac.dequeue(k, node, IN_FLIGHT)


class EntryPoints(NamedTuple):
    advance: Callable[..., tuple[int, int]]
    send: Callable[..., int]
    hand: Callable[..., int]
    route: Callable[..., int]
    finish: Callable[..., None]


@cache
def entry_points() -> EntryPoints:
    return EntryPoints(
        entry_point(advance), entry_point(send), entry_point(hand), entry_point(route), entry_point(finish)
    )
