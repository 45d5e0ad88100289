"""A node's routing table (RFC 3561, section 6.2): a hash table that grows and shrinks with what it holds.

Expiry needs no events: whatever looks a route up first ages it.
"""

from dcep.net.aodv.state import DELETED, FREE, INVALID, REBUILD, SEVERAL, VALID, AodvState, Route
from dcep.net.network import NOBODY, REROUTED
from dcep.net.wifi import routing
from dcep.net.wifi.compiler import compiled
from dcep.net.wifi.events import set_timer
from dcep.net.wifi.packets import announce
from dcep.net.wifi.state import NONE, PAST

LEAST_SLOTS = 16  # a quarter stays free, and an event adds at most two routes
_GOLDEN = 0x9E3779B1  # Fibonacci hashing, in 32 bits


@compiled
def slot_of(k: AodvState, node: int, destination: int) -> int:
    """Where the route is, or else where it would go."""
    router = k.routers[node]
    place = (destination * _GOLDEN & 0xFFFFFFFF) * router.slots >> 32
    while True:
        route = k.routes[router.first_slot + place]
        if route.destination == destination or route.state == FREE:
            return router.first_slot + place
        place = (place + 1) & (router.slots - 1)


@routing.next_hop.register
def _next_hop(k: AodvState, node: int, destination: int) -> int:
    route = k.routes[slot_of(k, node, destination)]
    return route.next_hop if route.state == VALID and route.until_ns >= k.run.now_ns else NOBODY


@compiled
def delete(route: Route) -> None:
    route.state = DELETED
    route.next_hop = route.precursor = NOBODY
    route.until_ns = PAST
    route.sequence = route.hops = route.attempts = 0
    route.sequence_valid = False


@compiled
def age(k: AodvState, route: Route) -> None:
    if route.state == VALID and route.until_ns < k.run.now_ns:
        route.state = INVALID
        route.until_ns += k.aodv.delete_ns
    if route.state == INVALID and route.until_ns < k.run.now_ns:
        delete(route)


@compiled
def look_up(k: AodvState, node: int, destination: int) -> Route:
    """If there is none, a blank one that must not be written to."""
    route = k.routes[slot_of(k, node, destination)]
    age(k, route)
    return route


@compiled
def claim(k: AodvState, node: int, destination: int) -> Route:
    """As `look_up`, to write to."""
    router, route = k.routers[node], look_up(k, node, destination)
    if route.state == FREE:
        route.state, route.destination = DELETED, destination
        router.taken += 1
        if 4 * router.taken >= 3 * router.slots:
            set_timer(k, REBUILD, node, k.run.now_ns)
    return route


@compiled
def tell_watchers(k: AodvState, node: int) -> None:
    if k.routers[node].watching:
        k.routers[node].watching = False
        announce(k, REROUTED + node)


@compiled
def validate(k: AodvState, node: int, route: Route, neighbour: int, hops: int, until_ns: int) -> None:
    if route.state != VALID or route.next_hop != neighbour:
        tell_watchers(k, node)
    route.state, route.next_hop, route.hops, route.until_ns = VALID, neighbour, hops, until_ns
    route.attempts = 0


@compiled
def keep_active(k: AodvState, node: int, destination: int) -> Route:
    """Prolongs the route if it is valid, and gives it anyhow."""
    route = look_up(k, node, destination)
    if route.state == VALID:
        route.until_ns = max(route.until_ns, k.run.now_ns + k.aodv.active_route_ns)
    return route


@compiled
def joined(precursor: int, other: int) -> int:
    if precursor == NOBODY or other == NOBODY:
        return other if precursor == NOBODY else precursor
    return precursor if precursor == other else SEVERAL


@compiled
def add_precursor(route: Route, neighbour: int) -> None:
    if route.state > DELETED:
        route.precursor = joined(route.precursor, neighbour)


@compiled
def empty_table(k: AodvState, node: int) -> None:
    router = k.routers[node]
    router.taken = 0
    for slot in range(router.first_slot, router.first_slot + router.slots):
        route = k.routes[slot]
        delete(route)
        route.state, route.heard_ns = FREE, PAST


@compiled
def _size_class(slots: int) -> int:
    """The logarithm of the least part that has so many."""
    power = 0
    while 1 << power < slots:
        power += 1
    return power


@compiled
def rebuild(k: AodvState, node: int) -> None:
    """Moves the routes that are not deleted to a part that they fill at most half of."""
    router, kept = k.routers[node], 0
    first, slots = router.first_slot, router.slots
    for slot in range(first, first + slots):
        age(k, k.routes[slot])
        kept += k.routes[slot].state > DELETED
    power = _size_class(max(2 * kept, LEAST_SLOTS))
    router.first_slot, router.slots = k.spare_parts[power], 1 << power
    if router.first_slot == NONE:
        router.first_slot = k.usage.slots
        k.usage.slots += router.slots
        k.usage.most_slots = max(k.usage.most_slots, router.slots)
    else:
        k.spare_parts[power] = k.routes[router.first_slot].next_hop
    empty_table(k, node)
    router.taken = kept
    for slot in range(first, first + slots):
        if k.routes[slot].state > DELETED:
            k.routes[slot_of(k, node, k.routes[slot].destination)] = k.routes[slot]
    power = _size_class(slots)
    k.routes[first].next_hop, k.spare_parts[power] = k.spare_parts[power], first
