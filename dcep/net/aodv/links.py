"""HELLOs, broken links and route errors (RFC 3561, sections 6.9 to 6.11)."""

from dcep.net.aodv.messages import (
    MAX_ENTRIES,
    MAX_JITTER_MS,
    add_entry,
    counting,
    free_message,
    jitter_ns,
    new_message,
    schedule,
)
from dcep.net.aodv.state import (
    DELETED,
    ERROR,
    HELLO,
    HELLO_DUE,
    INVALID,
    LINKS,
    SEVERAL,
    VALID,
    AodvState,
    Message,
    Route,
)
from dcep.net.aodv.table import age, claim, joined, keep_active, look_up, validate
from dcep.net.network import NOBODY
from dcep.net.wifi import routing
from dcep.net.wifi.compiler import compiled
from dcep.net.wifi.events import set_timer
from dcep.net.wifi.state import NONE, PAST

FIRST_HELLO_MS = 100  # at most, after a node is switched on
ROUNDS_KEPT = 16  # of a neighbour's HELLOs, as heard or missed


@compiled
def hello_hold_ns(k: AodvState) -> int:
    return k.aodv.allowed_hello_loss * k.aodv.hello_interval_ns


@compiled
def expect(k: AodvState, node: int, neighbour: int, hold_ns: int) -> None:
    """The link stands for at least so long. A new one has all of them checked, as in ns-3."""
    router, until_ns = k.routers[node], k.run.now_ns + hold_ns
    for i in range(router.links):
        link = k.links[node, i]
        if link.neighbour == neighbour:
            link.until_ns = max(link.until_ns, until_ns)
            return
    link = k.links[node, router.links]
    link.neighbour, link.until_ns = neighbour, until_ns
    router.links += 1
    k.usage.most_links = max(k.usage.most_links, router.links)
    set_timer(k, LINKS, node, k.run.now_ns)


@compiled
def use_link(k: AodvState, node: int, neighbour: int) -> None:
    """Traffic keeps a link, and the route to its other end."""
    if neighbour != NOBODY:
        keep_active(k, node, neighbour)
        expect(k, node, neighbour, k.aodv.active_route_ns)


@compiled
def use_way_back(k: AodvState, node: int, origin: int) -> None:
    route = keep_active(k, node, origin)
    if route.state == VALID:
        use_link(k, node, route.next_hop)


@compiled
def _note_heard(k: AodvState, route: Route) -> None:
    """A node broadcasts at least once in each interval, so a longer gap tells of losses."""
    now_ns, interval_ns = k.run.now_ns, k.aodv.hello_interval_ns
    gap_ns, passed = now_ns - route.heard_ns, 1
    if 2 * gap_ns > 3 * interval_ns:
        passed = (gap_ns + interval_ns // 2) // interval_ns
    if route.heard_ns == PAST or passed > k.aodv.allowed_hello_loss:
        route.heard_since_ns = now_ns
    if route.heard_ns == PAST or passed >= ROUNDS_KEPT:
        route.rounds, route.rounds_heard = 0, 1
    else:
        route.rounds = min(route.rounds + passed, ROUNDS_KEPT)
        route.rounds_heard = (route.rounds_heard << passed | 1) & ((1 << ROUNDS_KEPT) - 1)
    route.heard_ns = now_ns


@compiled
def hear(k: AodvState, node: int, sender: int) -> Route:
    """Any message makes a route to its sender, without a sequence number, unless a HELLO has made one."""
    route = claim(k, node, sender)
    until_ns = max(route.until_ns, k.run.now_ns + k.aodv.active_route_ns)
    if not (route.sequence_valid and route.hops == 1):
        validate(k, node, route, sender, 1, until_ns)
        route.sequence_valid, route.precursor = False, NOBODY
    elif route.state == VALID:
        route.until_ns = until_ns
    _note_heard(k, route)
    return route


@compiled
def hello_due(k: AodvState, node: int) -> None:
    router, last_ns = k.routers[node], k.run.now_ns
    if router.requested_ns == PAST:
        index = new_message(k, HELLO, node)
        k.messages[index].sequence = router.sequence
        schedule(k, node, index, jitter_ns(k, node, MAX_JITTER_MS))
    else:
        last_ns, router.requested_ns = router.requested_ns, PAST
    set_timer(k, HELLO_DUE, node, last_ns + k.aodv.hello_interval_ns)


@compiled
def receive_hello(k: AodvState, node: int, route: Route, hello: Message) -> None:
    until_ns = max(route.until_ns, k.run.now_ns + hello_hold_ns(k))
    validate(k, node, route, hello.destination, 1, until_ns)
    route.sequence, route.sequence_valid = hello.sequence, True
    expect(k, node, hello.destination, hello_hold_ns(k))


@compiled
def _send_error(k: AodvState, node: int, index: int, precursor: int) -> None:
    """To those who route through this node, if any; and then the routes that it lists are invalid."""
    router, error = counting(k, node), k.messages[index]
    reachable = precursor == SEVERAL or routing.next_hop(k, node, precursor) != NOBODY
    entry = error.first_entry
    while entry != NONE:
        route = look_up(k, node, k.entries[entry].destination)
        if route.state == VALID:
            route.state, route.until_ns = INVALID, k.run.now_ns + k.aodv.delete_ns
        entry = k.entries[entry].next
    if not reachable or router.errors >= k.aodv.errors_per_s:
        free_message(k, index)
        return
    if precursor != SEVERAL:  # ns-3 counts only these towards the limit
        error.receiver = precursor
        router.errors += 1
    schedule(k, node, index, jitter_ns(k, node, MAX_JITTER_MS))


@compiled
def _break_link(k: AodvState, node: int, neighbour: int) -> None:
    """As in ns-3, the error also lists routes that were invalid already, and no sequence number changes."""
    router, direct = k.routers[node], look_up(k, node, neighbour)
    if direct.state <= DELETED:
        return
    index, precursor = new_message(k, ERROR, NOBODY), direct.precursor
    add_entry(k, k.messages[index], neighbour)
    for slot in range(router.first_slot, router.first_slot + router.slots):
        route = k.routes[slot]
        if route.next_hop != neighbour or route.destination == neighbour:
            continue
        age(k, route)
        if route.state > DELETED:
            if k.messages[index].entries == MAX_ENTRIES:
                _send_error(k, node, index, precursor)
                index = new_message(k, ERROR, NOBODY)
            add_entry(k, k.messages[index], route.destination)
            precursor = joined(precursor, route.precursor)
    _send_error(k, node, index, precursor)


@compiled
def check_links(k: AodvState, node: int) -> None:
    router, kept = k.routers[node], 0
    for i in range(router.links):
        link = k.links[node, i]
        if link.until_ns < k.run.now_ns:
            _break_link(k, node, link.neighbour)
        else:
            k.links[node, kept] = link
            kept += 1
    router.links = kept
    if kept > 0:
        set_timer(k, LINKS, node, k.run.now_ns + k.aodv.hello_interval_ns)


@routing.link_failed.register
@routing.frame_expired.register
def _frame_dropped(k: AodvState, node: int, receiver: int) -> None:
    """ns-3 takes any frame that the MAC drops for a broken link, even one that only waited too long."""
    if k.aodv.link_feedback:
        for i in range(k.routers[node].links):
            if k.links[node, i].neighbour == receiver:
                k.links[node, i].until_ns = PAST
        set_timer(k, LINKS, node, k.run.now_ns)


@compiled
def receive_error(k: AodvState, node: int, sender: int, error: Message) -> None:
    index, precursor, entry = new_message(k, ERROR, NOBODY), NOBODY, error.first_entry
    while entry != NONE:
        route = look_up(k, node, k.entries[entry].destination)
        if route.next_hop == sender:
            add_entry(k, k.messages[index], route.destination)
            precursor = joined(precursor, route.precursor)
        entry = k.entries[entry].next
    _send_error(k, node, index, precursor)


@compiled
def refuse(k: AodvState, node: int, origin: int, destination: int) -> None:
    """A relay has no route for a datagram. It says so towards the origin, or else to all."""
    if counting(k, node).errors < k.aodv.errors_per_s:
        index = new_message(k, ERROR, NOBODY)
        add_entry(k, k.messages[index], destination)
        k.messages[index].receiver = routing.next_hop(k, node, origin)
        schedule(k, node, index, 0)
