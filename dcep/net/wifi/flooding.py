"""Beacons: originating, bundling, receiving and relaying OLSR's messages (RFC 3626, sections 3 and 9)."""

from dcep.core.units import NEVER
from dcep.net.networks.base import MAX_PAYLOAD_BYTES, NOBODY, REROUTED
from dcep.net.wifi.compiler import compiled
from dcep.net.wifi.draws import JITTER, uniform
from dcep.net.wifi.mac import enqueue
from dcep.net.wifi.messages import add_to_set, keep_message, message_at, new_message
from dcep.net.wifi.neighbours import (
    expire_links,
    find_link,
    has_selectors,
    receive_hello,
    write_hello,
    write_tc,
)
from dcep.net.wifi.notices import announce
from dcep.net.wifi.packets import control_id, new_copy, new_packet
from dcep.net.wifi.state import NONE, PAST, State
from dcep.net.wifi.timers import FLUSH, set_timer

PACKET_HEADER_BYTES = 4
MAX_BUNDLE = 64
TC_TTL = 255


@compiled
def _post(k: State, node: int, serial: int, ttl: int) -> None:
    """The first message in an outbox draws the jitter; later ones leave with it."""
    router, copy = k.routers[node], new_copy(k, serial, ttl)
    if router.outbox_head == NONE:
        router.outbox_head = copy
        router.flush_ns = k.run.now_ns + int(uniform(k, node, JITTER) * k.options.max_jitter_ns)
        set_timer(k, FLUSH, node, router.flush_ns)
    else:
        k.copies[router.outbox_tail].next = copy
    router.outbox_tail = copy


@compiled
def originate_hello(k: State, node: int) -> None:
    expire_links(k, node)
    serial = new_message(k, node, True)
    _post(k, node, serial, 1)
    write_hello(k, node, serial)


@compiled
def originate_tc(k: State, node: int) -> None:
    expire_links(k, node)
    if has_selectors(k, node):
        serial = new_message(k, node, False)
        add_to_set(k, serial, node)
        _post(k, node, serial, TC_TTL)
        write_tc(k, node, message_at(k, serial))


@compiled
def flush_outbox(k: State, node: int) -> None:
    """Hands one beacon to the MAC, and comes back at once for whatever did not fit."""
    router, totals = k.routers[node], k.totals
    totals.olsr_packets += 1
    index = new_packet(k, control_id(k), node, NOBODY, PACKET_HEADER_BYTES, 0)
    beacon = k.packets[index]
    beacon.first_copy = last = router.outbox_head
    for bundled in range(MAX_BUNDLE):
        copy = k.copies[router.outbox_head]
        message = message_at(k, copy.message)
        if bundled > 0 and beacon.size + message.size > MAX_PAYLOAD_BYTES:
            break
        beacon.size += message.size
        totals.hellos += message.is_hello
        totals.tcs_originated += copy.ttl == TC_TTL
        totals.tcs_forwarded += message.originator != node
        last, router.outbox_head = router.outbox_head, copy.next
        if copy.next == NONE:
            break
    k.copies[last].next = NONE
    totals.olsr_bytes += beacon.size
    enqueue(k, node, index)
    if router.outbox_head != NONE:
        set_timer(k, FLUSH, node, k.run.now_ns)


@compiled
def receive_beacon(k: State, node: int, sender: int, first_copy: int) -> None:
    expire_links(k, node)
    k.routers[node].updated_ns = k.run.now_ns
    i, index = NONE, first_copy
    while index != NONE:
        copy = k.copies[index]
        index = copy.next
        k.totals.messages_received += 1
        if message_at(k, copy.message).is_hello:
            receive_hello(k, node, copy.message)
            continue
        if i == NONE:
            i = find_link(k, node, sender)
        if i == NONE or k.links[node, i].symmetric_until_ns < k.run.now_ns:
            continue
        if add_to_set(k, copy.message, node):  # only the first copy is ever considered for relaying
            _receive_tc(k, node, copy.message)
            if copy.ttl > 1 and k.links[node, i].selector_check_ns != NEVER:
                _post(k, node, copy.message, copy.ttl - 1)
    router = k.routers[node]
    if router.watching and router.routes_until_ns < router.updated_ns:
        router.watching = False
        announce(k, REROUTED + node)


@compiled
def _receive_tc(k: State, node: int, serial: int) -> None:
    tc, now_ns = message_at(k, serial), k.run.now_ns
    known = k.topology[node, tc.originator]
    held = message_at(k, known.message)  # meaningful only while it has not expired
    if known.until_ns < now_ns or held.version < tc.version:
        k.run.last_rank += 1
        known.rank = k.run.last_rank
        known.longer_until_ns = PAST
        k.routers[node].routes_until_ns = PAST
    elif held.version > tc.version:
        return
    elif held.entries != tc.entries:
        # Within one ANSN a list can only shrink. The addresses that it drops expire in their own time.
        known.longer_message = known.message
        known.longer_until_ns = known.until_ns
        k.routers[node].routes_until_ns = PAST
    known.message = serial
    known.until_ns = now_ns + k.options.topology_hold_ns
    keep_message(k, tc)
