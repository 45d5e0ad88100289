"""Requests and replies (RFC 3561, sections 6.3 to 6.8)."""

from dcep.core.units import SECOND
from dcep.net.aodv.links import expect, hello_hold_ns
from dcep.net.aodv.messages import (
    MAX_JITTER_MS,
    counting,
    first_sight,
    free_message,
    jitter_ns,
    new_flood,
    new_message,
    schedule,
)
from dcep.net.aodv.state import (
    DEADLINE,
    DELETED,
    INVALID,
    REPLY,
    REPLY_ACK,
    REQUEST,
    SEARCHING,
    UNKNOWN,
    VALID,
    WANTED,
    AodvState,
    Message,
    Route,
)
from dcep.net.aodv.table import add_precursor, claim, look_up, validate
from dcep.net.network import NOBODY
from dcep.net.wifi.compiler import compiled
from dcep.net.wifi.events import set_timer
from dcep.net.wifi.state import NONE

MAX_HOPS = 255  # that a message can state
TIMEOUT_BUFFER = 2  # hops, for which a search waits beyond its ring
RATE_LIMIT_MARGIN_NS = 100_000  # into the next second, as in ns-3


@compiled
def _cancel_deadline(k: AodvState, node: int, destination: int) -> None:
    before, index = NONE, k.routers[node].agenda
    while index != NONE:
        message = k.messages[index]
        if message.kind == DEADLINE and message.destination == destination:
            if before == NONE:
                k.routers[node].agenda = message.next
            else:
                k.messages[before].next = message.next
            free_message(k, index)
            return
        before, index = index, message.next


@compiled
def _set_deadline(k: AodvState, node: int, destination: int, delay_ns: int) -> None:
    _cancel_deadline(k, node, destination)
    schedule(k, node, new_message(k, DEADLINE, destination), delay_ns)


@compiled
def want(k: AodvState, node: int, destination: int) -> None:
    """Puts a request in line for the rate limit, unless there is one."""
    last, index = NONE, k.routers[node].wanted
    while index != NONE:
        if k.messages[index].destination == destination:
            return
        last, index = index, k.messages[index].next
    _cancel_deadline(k, node, destination)
    index = new_message(k, REQUEST, destination)
    if last == NONE:
        k.routers[node].wanted = index
        set_timer(k, WANTED, node, k.run.now_ns)
    else:
        k.messages[last].next = index


@compiled
def _widen_ring(k: AodvState, route: Route) -> int:
    """Gives for how long to wait for a reply."""
    options = k.aodv
    ttl = options.ttl_start if route.state == DELETED else route.hops + options.ttl_increment
    if ttl > options.net_diameter or (route.state == SEARCHING and ttl > options.ttl_threshold):
        ttl = options.net_diameter
    route.state, route.hops = SEARCHING, ttl
    route.until_ns = k.run.now_ns + 2 * options.net_traversal_ns
    if ttl < options.net_diameter:
        return 2 * options.node_traversal_ns * (ttl + TIMEOUT_BUFFER)
    route.attempts += 1
    return options.net_traversal_ns << (route.attempts - 1)


@compiled
def _broadcast_request(k: AodvState, node: int, index: int) -> None:
    k.routers[node].requested_ns = k.run.now_ns
    schedule(k, node, index, jitter_ns(k, node, MAX_JITTER_MS))


@compiled
def send_wanted(k: AodvState, node: int) -> None:
    """The first request in line."""
    router = counting(k, node)
    index = router.wanted
    if index == NONE:
        return
    if router.requests >= k.aodv.requests_per_s:
        set_timer(k, WANTED, node, (router.second + 1) * SECOND + RATE_LIMIT_MARGIN_NS)
        return
    request = k.messages[index]
    router.wanted = request.next
    if router.wanted != NONE:
        set_timer(k, WANTED, node, k.run.now_ns)
    route, wait_ns = claim(k, node, request.destination), 0
    if route.state == VALID:  # found while it waited
        free_message(k, index)
    else:
        wait_ns = _widen_ring(k, route)
        router.requests += 1
        router.sequence += 1
        request.origin, request.origin_sequence, request.ttl = node, router.sequence, route.hops
        request.sequence = route.sequence if route.sequence_valid else UNKNOWN
        request.flood = new_flood(k)
        first_sight(k, node, request.flood)
        _broadcast_request(k, node, index)
    _set_deadline(k, node, route.destination, wait_ns)


@compiled
def _reply(k: AodvState, node: int, back: Route, destination: int, sequence: int) -> Message:
    """Along a route back. Its hops and lifetime are the caller's to fill in."""
    index = new_message(k, REPLY, destination)
    reply = k.messages[index]
    reply.origin, reply.receiver = back.destination, back.next_hop
    reply.ttl, reply.sequence = back.hops, sequence
    schedule(k, node, index, 0)
    return reply


@compiled
def _reply_for(k: AodvState, node: int, route: Route, back: Route) -> Message:
    """In the name of the route's destination."""
    reply = _reply(k, node, back, route.destination, route.sequence)
    reply.hops, reply.lifetime_ns = route.hops, route.until_ns - k.run.now_ns
    return reply


@compiled
def _note_way_back(k: AodvState, node: int, sender: int, request: Message) -> Route:
    """As in ns-3, a route that is there but not valid stays so. It still guides the reply."""
    back, hops = claim(k, node, request.origin), request.hops + 1
    lifetime_ns = 2 * (k.aodv.net_traversal_ns - hops * k.aodv.node_traversal_ns)
    until_ns = max(back.until_ns, k.run.now_ns + lifetime_ns)
    if back.state == INVALID or back.state == SEARCHING:
        back.next_hop, back.hops, back.until_ns = sender, hops, until_ns
    else:
        validate(k, node, back, sender, hops, until_ns)
    if not back.sequence_valid or request.origin_sequence > back.sequence:
        back.sequence, back.sequence_valid = request.origin_sequence, True
    return back


@compiled
def receive_request(k: AodvState, node: int, direct: Route, request: Message) -> None:
    """`direct` is the route to its sender."""
    if not first_sight(k, node, request.flood):
        return
    router, sender, sequence = k.routers[node], direct.destination, request.sequence
    back = _note_way_back(k, node, sender, request)
    validate(k, node, direct, sender, 1, k.run.now_ns + k.aodv.active_route_ns)
    direct.sequence_valid = False
    expect(k, node, sender, hello_hold_ns(k))
    if request.destination == node:
        router.sequence += sequence == router.sequence + 1
        _reply(k, node, back, node, router.sequence).lifetime_ns = k.aodv.my_route_ns
        return
    route = look_up(k, node, request.destination)
    if route.next_hop == sender:  # to reply would make a loop, and ns-3 does not relay it either
        return
    if route.sequence_valid and route.sequence >= sequence:
        sequence = route.sequence
        if route.state == VALID and not k.aodv.destination_only:
            add_precursor(route, back.next_hop)
            add_precursor(back, route.next_hop)
            _reply_for(k, node, route, back).wants_ack = route.hops == 1
            if k.aodv.gratuitous_replies:
                _reply_for(k, node, back, route)
            return
    if request.ttl > 1:
        index = new_message(k, REQUEST, request.destination)
        k.messages[index] = request
        copy = k.messages[index]
        copy.ttl, copy.hops, copy.sequence = request.ttl - 1, request.hops + 1, sequence
        k.floods[request.flood].copies += 1
        _broadcast_request(k, node, index)


@compiled
def _is_better(reply: Message, route: Route) -> bool:
    if not route.sequence_valid or reply.sequence > route.sequence:
        return True
    return reply.sequence == route.sequence and (route.state != VALID or reply.hops + 1 < route.hops)


@compiled
def receive_reply(k: AodvState, node: int, sender: int, reply: Message) -> None:
    if reply.wants_ack:
        index = new_message(k, REPLY_ACK, NOBODY)
        k.messages[index].receiver = sender
        schedule(k, node, index, 0)
    if reply.destination == node or reply.hops == MAX_HOPS:
        return
    route = claim(k, node, reply.destination)
    if _is_better(reply, route) or (reply.origin == node and route.state == SEARCHING):
        validate(k, node, route, sender, reply.hops + 1, k.run.now_ns + reply.lifetime_ns)
        route.sequence, route.sequence_valid, route.precursor = reply.sequence, True, NOBODY
    if reply.origin == node:
        if route.state == VALID:
            _set_deadline(k, node, reply.destination, 0)
        return
    back = look_up(k, node, reply.origin)
    if back.state != VALID and back.state != INVALID:
        return
    back.until_ns = max(back.until_ns, k.run.now_ns + k.aodv.active_route_ns)
    if route.state == VALID:
        add_precursor(route, back.next_hop)
        add_precursor(look_up(k, node, route.next_hop), back.next_hop)
        add_precursor(back, route.next_hop)
        add_precursor(look_up(k, node, back.next_hop), route.next_hop)
    if reply.ttl > 1:
        copy = _reply(k, node, back, reply.destination, reply.sequence)
        copy.ttl, copy.hops, copy.lifetime_ns = reply.ttl - 1, reply.hops + 1, reply.lifetime_ns
