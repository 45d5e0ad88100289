"""Flooding of OLSR's messages in beacons (RFC 3626, sections 3 and 9), and the routes that follow (10).

A routing table is computed only when and as far as it is asked for.
The RFC leaves open which of several shortest routes to take, and under mobility that decides much of the
loss. These are ns-3's choices: the newest two-hop tuple, and beyond that the oldest topology tuple.
"""

from dcep.core.units import NEVER
from dcep.net.network import MAX_PAYLOAD_BYTES, NOBODY, REROUTED
from dcep.net.olsr.neighbours import (
    expire_links,
    find_link,
    has_selectors,
    receive_hello,
    write_hello,
    write_tc,
)
from dcep.net.olsr.state import (
    OlsrState,
    add_to_set,
    entry_at,
    keep_message,
    message_at,
    new_copy,
    new_message,
)
from dcep.net.wifi import routing
from dcep.net.wifi.compiler import compiled
from dcep.net.wifi.events import JITTER, ROUTING, set_timer, uniform
from dcep.net.wifi.mac import enqueue
from dcep.net.wifi.packets import announce, new_beacon
from dcep.net.wifi.state import NONE, PAST

TIMERS = TC, HELLO, FLUSH = range(ROUTING, ROUTING + 3)
PACKET_HEADER_BYTES = 4
MAX_BUNDLE = 64
TC_TTL = 255


@compiled
def _post(k: OlsrState, node: int, serial: int, ttl: int) -> None:
    """The first message in an outbox draws the jitter; later ones leave with it."""
    router, copy = k.routers[node], new_copy(k, serial, ttl)
    if router.outbox_head == NONE:
        router.outbox_head = copy
        router.flush_ns = k.run.now_ns + int(uniform(k, node, JITTER) * k.olsr.max_jitter_ns)
        set_timer(k, FLUSH, node, router.flush_ns)
    else:
        k.copies[router.outbox_tail].next = copy
    router.outbox_tail = copy


@compiled
def originate_hello(k: OlsrState, node: int) -> None:
    expire_links(k, node)
    serial = new_message(k, node, True)
    _post(k, node, serial, 1)
    write_hello(k, node, serial)


@compiled
def originate_tc(k: OlsrState, node: int) -> None:
    expire_links(k, node)
    if has_selectors(k, node):
        serial = new_message(k, node, False)
        add_to_set(k, serial, node)
        _post(k, node, serial, TC_TTL)
        write_tc(k, node, message_at(k, serial))


@compiled
def flush_outbox(k: OlsrState, node: int) -> None:
    """Hands one beacon to the MAC, and comes back at once for whatever did not fit."""
    router, counts = k.routers[node], k.counts
    counts.olsr_packets += 1
    index = new_beacon(k, node, PACKET_HEADER_BYTES, router.outbox_head)
    beacon = k.packets[index]
    last = router.outbox_head
    for bundled in range(MAX_BUNDLE):
        copy = k.copies[router.outbox_head]
        message = message_at(k, copy.message)
        if bundled > 0 and beacon.size + message.size > MAX_PAYLOAD_BYTES:
            break
        beacon.size += message.size
        counts.hellos += message.is_hello
        counts.tcs_originated += copy.ttl == TC_TTL
        counts.tcs_forwarded += message.originator != node
        last, router.outbox_head = router.outbox_head, copy.next
        if copy.next == NONE:
            break
    k.copies[last].next = NONE
    counts.olsr_bytes += beacon.size
    enqueue(k, node, index)
    if router.outbox_head != NONE:
        set_timer(k, FLUSH, node, k.run.now_ns)


@routing.receive_beacon.register
def receive_beacon(k: OlsrState, node: int, sender: int, first_copy: int) -> None:
    expire_links(k, node)
    k.routers[node].updated_ns = k.run.now_ns
    i, index = NONE, first_copy
    while index != NONE:
        copy = k.copies[index]
        index = copy.next
        k.counts.messages_received += 1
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
def _receive_tc(k: OlsrState, node: int, serial: int) -> None:
    tc, now_ns = message_at(k, serial), k.run.now_ns
    known = k.topology[node, tc.originator]
    held = message_at(k, known.message)  # meaningful only while it has not expired
    if known.until_ns < now_ns or held.version < tc.version:
        k.usage.last_rank += 1
        known.rank = k.usage.last_rank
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
    known.until_ns = now_ns + k.olsr.topology_hold_ns
    keep_message(k, tc)


@routing.next_hop.register
def next_hop(k: OlsrState, node: int, destination: int) -> int:
    """NOBODY if there is no route. Otherwise the node's row of `routes` holds the whole path."""
    expire_links(k, node)
    router = k.routers[node]
    covered = router.routes_complete or k.routes[node, destination].next_hop != NOBODY
    if router.routes_until_ns < router.updated_ns or not covered:
        _search(k, node, destination)
    return k.routes[node, destination].next_hop


@compiled
def _offer(k: OlsrState, node: int, previous: int, target: int, hops: int, rank: int, found: int) -> int:
    """Takes a route to `target` if it is the first, or as short and of lower rank. Gives the new `found`."""
    route, best = k.routes[node, target], k.candidates[target]
    if route.next_hop == NOBODY:
        k.frontier[found] = target
        found += 1
    elif best.hops < hops or best.rank <= rank:
        return found
    route.previous = previous
    route.next_hop = target if previous == node else k.routes[node, previous].next_hop
    best.hops = hops
    best.rank = rank
    return found


@compiled
def _search(k: OlsrState, node: int, destination: int) -> None:
    """Breadth first, up to the destination's distance. `frontier` lists the nodes found, nearest first."""
    router = k.routers[node]
    router.routes_until_ns = NEVER
    for target in range(k.options.nodes):
        k.routes[node, target].next_hop = NOBODY
    found = _offer(k, node, node, node, 0, 0, 0)
    for i in range(router.links):
        if k.links[node, i].symmetric:
            found = _offer(k, node, node, k.links[node, i].neighbour, 1, 0, found)
    expanded, hops = found, 2
    found = _add_two_hops(k, node, found)
    while expanded < found and k.routes[node, destination].next_hop == NOBODY:
        hops += 1
        first, expanded = expanded, found
        for i in range(first, expanded):
            found = _add_advertised(k, node, k.frontier[i], hops, found)
    router.routes_complete = expanded == found


@compiled
def _add_two_hops(k: OlsrState, node: int, found: int) -> int:
    router = k.routers[node]
    for i in range(router.links):
        link = k.links[node, i]
        if link.symmetric and link.hello_until_ns >= router.updated_ns:
            router.routes_until_ns = min(router.routes_until_ns, link.hello_until_ns)
            hello = message_at(k, link.hello)
            for j in range(hello.entries):
                entry = entry_at(k, hello, j)
                if entry.symmetric:
                    created_ns = max(entry.listed_ns, link.hello_since_ns)
                    found = _offer(k, node, link.neighbour, entry.node, 2, -created_ns, found)
    return found


@compiled
def _add_advertised(k: OlsrState, node: int, last: int, hops: int, found: int) -> int:
    router, known = k.routers[node], k.topology[node, last]
    for serial, until_ns in (known.message, known.until_ns), (known.longer_message, known.longer_until_ns):
        if until_ns >= router.updated_ns:
            router.routes_until_ns = min(router.routes_until_ns, until_ns)
            tc = message_at(k, serial)
            for j in range(tc.entries):
                found = _offer(k, node, last, entry_at(k, tc, j).node, hops, known.rank, found)
    return found
