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
    spread_hello,
    write_hello,
    write_tc,
)
from dcep.net.olsr.state import (
    Copy,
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
from dcep.net.wifi.packets import announce, new_beacon, notify
from dcep.net.wifi.state import NONE, PAST

TC, HELLO, FLUSH = range(ROUTING, ROUTING + 3)
PACKET_HEADER_BYTES = 4
MAX_BUNDLE = 64
TC_TTL = 255

# A route to a neighbour costs nothing. One of two hops costs _TWO_HOPS, less the time at which its tuple was
# made. A longer one costs _HOP more for each hop, and its last tuple's rank breaks ties.
_HOP = 1 << 48
_TWO_HOPS = 1 << 61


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


@routing.spread_beacon.register
def spread_beacon(k: OlsrState, sender: int, index: int) -> None:
    """A message at a time, to the whole audience."""
    audience, trusting = k.stations[sender].audience, NONE
    for i in range(audience):
        expire_links(k, k.audience[sender, i])
        k.routers[k.audience[sender, i]].updated_ns = k.run.now_ns
    while index != NONE:
        copy = k.copies[index]
        index = copy.next
        k.counts.messages_received += audience
        if message_at(k, copy.message).is_hello:
            spread_hello(k, sender, copy.message)
            trusting = NONE
        else:
            trusting = _list_trusting(k, sender) if trusting == NONE else trusting
            _spread_tc(k, sender, copy, trusting)
    for i in range(audience if k.usage.watched else 0):
        _tell_python(k, k.audience[sender, i], sender)


@compiled
def _tell_python(k: OlsrState, node: int, sender: int) -> None:
    router = k.routers[node]
    if router.notice:
        notify(k, router.notice, node, sender)
        router.notice = 0
    if router.watching and router.routes_until_ns < router.updated_ns:
        router.watching = False
        announce(k, REROUTED + node)


# Below, lists are filled and routes chosen without branches, as the processor could not foresee them.


@compiled
def _list_trusting(k: OlsrState, sender: int) -> int:
    trusting = 0
    for i in range(k.stations[sender].audience):
        node = k.trusting[trusting] = k.audience[sender, i]
        place = find_link(k, node, sender)
        trusting += (place != NONE) & (k.links[node, max(place, 0)].symmetric_until_ns >= k.run.now_ns)
    return trusting


@compiled
def _spread_tc(k: OlsrState, sender: int, copy: Copy, trusting: int) -> None:
    """Only the first copy that a node gets is ever considered for relaying."""
    serial, informed = copy.message, 0
    keep_message(k, message_at(k, serial))
    for i in range(trusting):
        node = k.informed[informed] = k.trusting[i]
        informed += add_to_set(k, serial, node)
    for i in range(informed):
        node = k.informed[i]
        _receive_tc(k, node, serial)
        if copy.ttl > 1 and k.links[node, k.link_places[sender, node]].selector_check_ns != NEVER:
            _post(k, node, serial, copy.ttl - 1)


@compiled
def _receive_tc(k: OlsrState, node: int, serial: int) -> None:
    tc, now_ns = message_at(k, serial), k.run.now_ns
    known = k.topology[tc.originator, node]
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
def _offer(k: OlsrState, previous: int, target: int, cost: int, found: int) -> int:
    """Takes a route to `target` if it costs less than any before. Gives the new `found`."""
    best = k.candidates[target]
    least, before = best.cost, best.previous
    best.cost, best.previous = min(cost, least), previous if cost < least else before
    k.frontier[found] = target
    return found + ((least == NEVER) & (cost < least))


@compiled
def _search(k: OlsrState, node: int, destination: int) -> None:
    """Breadth first, up to the destination's distance. `frontier` lists the nodes found, nearest first."""
    router = k.routers[node]
    router.routes_until_ns = NEVER
    found = _offer(k, node, node, 0, 0)
    for i in range(router.links):
        link = k.links[node, i]
        found = _offer(k, node, link.neighbour, NEVER * (not link.symmetric), found)
    expanded, hops = found, 2
    found = _add_two_hops(k, node, found)
    while expanded < found and k.candidates[destination].cost == NEVER:
        hops += 1
        first, expanded = expanded, found
        for i in range(first, expanded):
            found = _add_advertised(k, node, k.frontier[i], hops, found)
    router.routes_complete = expanded == found
    _keep_routes(k, node, found)


@compiled
def _keep_routes(k: OlsrState, node: int, found: int) -> None:
    for target in range(k.options.nodes):
        k.routes[node, target].next_hop = k.routes[node, target].previous = NOBODY
    for i in range(found):
        target = k.frontier[i]
        route, best = k.routes[node, target], k.candidates[target]
        onward = k.routes[node, best.previous].next_hop
        route.previous, route.next_hop = best.previous, target if best.previous == node else onward
        best.cost = NEVER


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
                cost = max(
                    _TWO_HOPS - max(entry.listed_ns, link.hello_since_ns), NEVER * (not entry.symmetric)
                )
                found = _offer(k, link.neighbour, entry.node, cost, found)
    return found


@compiled
def _add_advertised(k: OlsrState, node: int, last: int, hops: int, found: int) -> int:
    router, known = k.routers[node], k.topology[last, node]
    cost = _TWO_HOPS + hops * _HOP + known.rank
    for serial, until_ns in (known.message, known.until_ns), (known.longer_message, known.longer_until_ns):
        if until_ns >= router.updated_ns:
            router.routes_until_ns = min(router.routes_until_ns, until_ns)
            tc = message_at(k, serial)
            for j in range(tc.entries):
                found = _offer(k, last, entry_at(k, tc, j).node, cost, found)
    return found
