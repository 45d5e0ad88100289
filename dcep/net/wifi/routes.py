"""Each node's routing table (RFC 3626, section 10), computed only when and as far as it is asked for.

The RFC leaves open which of several shortest routes to take, and under mobility that decides much of the
loss. These are ns-3's choices: the newest two-hop tuple, and beyond that the oldest topology tuple.
"""

from dcep.core.units import NEVER
from dcep.net.networks.base import NOBODY
from dcep.net.wifi.compiler import compiled
from dcep.net.wifi.messages import entry_at, message_at
from dcep.net.wifi.neighbours import expire_links
from dcep.net.wifi.state import State


@compiled
def next_hop(k: State, node: int, destination: int) -> int:
    """NOBODY if there is no route. Otherwise the node's row of `routes` holds the whole path."""
    expire_links(k, node)
    router = k.routers[node]
    covered = router.routes_complete or k.routes[node, destination].next_hop != NOBODY
    if router.routes_until_ns < router.updated_ns or not covered:
        _search(k, node, destination)
    return k.routes[node, destination].next_hop


@compiled
def _offer(k: State, node: int, previous: int, target: int, hops: int, rank: int, found: int) -> int:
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
def _search(k: State, node: int, destination: int) -> None:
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
def _add_two_hops(k: State, node: int, found: int) -> int:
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
def _add_advertised(k: State, node: int, last: int, hops: int, found: int) -> int:
    router, known = k.routers[node], k.topology[node, last]
    for serial, until_ns in (known.message, known.until_ns), (known.longer_message, known.longer_until_ns):
        if until_ns >= router.updated_ns:
            router.routes_until_ns = min(router.routes_until_ns, until_ns)
            tc = message_at(k, serial)
            for j in range(tc.entries):
                found = _offer(k, node, last, entry_at(k, tc, j).node, hops, known.rank, found)
    return found
