"""Link sensing, two-hop neighbours and the choice of multipoint relays (RFC 3626, sections 7 and 8).

Expiry needs no events: whatever reads a node's links first runs its timers, if one of them may find a tuple
expired. One that would only be set again waits until then, or until its link is next written to.
"""

from dcep.core.units import NEVER
from dcep.net.olsr.state import (
    ROUNDS_KEPT,
    Link,
    Message,
    OlsrState,
    Router,
    add_entry,
    add_to_set,
    entry_at,
    keep_message,
    message_at,
    set_word,
)
from dcep.net.wifi import routing
from dcep.net.wifi.compiler import compiled
from dcep.net.wifi.packets import HEARD_AGAIN, MET
from dcep.net.wifi.state import NONE, PAST


@compiled
def find_link(k: OlsrState, node: int, neighbour: int) -> int:
    i = k.link_places[neighbour, node]
    return i if (i < k.routers[node].links) & (k.links[node, i].neighbour == neighbour) else NONE


@compiled
def _neighbourhood_changed(router: Router) -> None:
    router.relays_current = False
    router.routes_until_ns = PAST


@compiled
def _lose_neighbour(router: Router, link: Link, time_ns: int) -> None:
    link.symmetric = False
    link.hello_until_ns = PAST
    # The RFC would advance the ANSN here. ns-3 does not, so others keep the lost link until it expires.
    link.selector_check_ns = NEVER
    router.updated_ns = max(router.updated_ns, time_ns)
    _neighbourhood_changed(router)


@compiled
def _run_link_timers(router: Router, link: Link, now_ns: int) -> None:
    """Each timer finds its tuple expired, or is set again for the deadline that the tuple has by then."""
    while min(link.check_ns, link.selector_check_ns) <= now_ns:
        time_ns = min(link.check_ns, link.selector_check_ns)
        if time_ns < link.check_ns or (time_ns == link.selector_check_ns and link.selector_first):
            link.selector_first = False
            link.selector_check_ns = link.selector_until_ns + 1
            if link.selector_until_ns < time_ns:
                link.selector_check_ns = NEVER
                router.ansn += 1
        else:
            link.selector_first = True
            link.check_ns = link.symmetric_until_ns + 1
            if link.symmetric_until_ns < time_ns:
                _lose_neighbour(router, link, time_ns)
                link.check_ns = link.kept_until_ns + 1 if link.kept_until_ns >= time_ns else NEVER


@compiled
def _note_expiry(router: Router, link: Link) -> None:
    lost_ns = max(link.check_ns, link.symmetric_until_ns + 1)
    router.check_ns = min(router.check_ns, lost_ns, max(link.selector_check_ns, link.selector_until_ns + 1))


@compiled
def expire_links(k: OlsrState, node: int) -> None:
    if k.routers[node].check_ns <= k.run.now_ns:
        _run_timers(k, node)


@compiled
def _run_timers(k: OlsrState, node: int) -> None:
    router = k.routers[node]
    router.check_ns = NEVER
    kept = 0
    for i in range(router.links):
        link = k.links[node, i]
        _run_link_timers(router, link, k.run.now_ns)
        if link.check_ns != NEVER:
            _note_expiry(router, link)
            if kept < i:
                k.links[node, kept] = link
                k.link_places[link.neighbour, node] = kept
            kept += 1
    router.links = kept


@routing.link_failed.register
def break_link(k: OlsrState, node: int, neighbour: int) -> None:
    """Link-layer feedback (section 13): the link is lost at once, and advertised as such."""
    if not k.olsr.link_feedback:
        return
    expire_links(k, node)
    i = find_link(k, node, neighbour)
    if i != NONE:
        router, link = k.routers[node], k.links[node, i]
        _run_link_timers(router, link, k.run.now_ns)
        link.heard_until_ns = link.symmetric_until_ns = PAST
        link.kept_until_ns = k.run.now_ns + k.olsr.neighbour_hold_ns
        router.ansn += link.selector_check_ns != NEVER
        _lose_neighbour(router, link, k.run.now_ns)
        _note_expiry(router, link)


@compiled
def _add_link(k: OlsrState, node: int, neighbour: int) -> int:
    router = k.routers[node]
    link = k.links[node, router.links]
    link.neighbour = neighbour
    link.symmetric_until_ns = link.kept_until_ns = link.hello_until_ns = link.listed_ns = PAST
    link.check_ns = k.run.now_ns + k.olsr.neighbour_hold_ns + 1
    link.selector_check_ns = NEVER
    link.symmetric = link.relay = False
    k.link_places[neighbour, node] = router.links
    router.ansn += 1
    router.links += 1
    k.usage.most_links = max(k.usage.most_links, router.links)
    return router.links - 1


@compiled
def spread_hello(k: OlsrState, sender: int, serial: int) -> None:
    hello = message_at(k, serial)
    keep_message(k, hello)
    for j in range(hello.entries):
        k.mentions[entry_at(k, hello, j).node] = j
    for i in range(k.stations[sender].audience):
        _receive_hello(k, k.audience[sender, i], serial)


@compiled
def _receive_hello(k: OlsrState, node: int, serial: int) -> None:
    router, hello, now_ns = k.routers[node], message_at(k, serial), k.run.now_ns
    i = find_link(k, node, hello.originator)
    link = k.links[node, _add_link(k, node, hello.originator) if i == NONE else i]
    _run_link_timers(router, link, now_ns)
    new = i == NONE or link.heard_until_ns < now_ns
    if i == NONE:
        link.first_round = link.last_round = hello.round
    if new:
        link.heard_since_ns, link.attachment = now_ns, 0
    _note_heard(link, hello, now_ns)
    if k.olsr.discovery:
        if new or link.watched:
            router.notice = MET if new else HEARD_AGAIN
        link.watched = False
    link.heard_until_ns = until_ns = now_ns + k.olsr.neighbour_hold_ns
    entry = entry_at(k, hello, k.mentions[node])
    if (k.mentions[node] < hello.entries) & (entry.node == node):
        link.symmetric_until_ns = until_ns if entry.heard else PAST
        if entry.heard:
            link.kept_until_ns = until_ns + k.olsr.neighbour_hold_ns
        _note_selector(router, link, entry.relay, until_ns)
    _note_expiry(router, link)
    link.kept_until_ns = max(link.kept_until_ns, until_ns)
    if link.symmetric != (link.symmetric_until_ns >= now_ns):
        link.symmetric = not link.symmetric
        _neighbourhood_changed(router)
    if link.symmetric:
        _note_two_hops(k, router, link, serial)


@compiled
def _note_heard(link: Link, hello: Message, now_ns: int) -> None:
    passed = min(hello.round - link.last_round, ROUNDS_KEPT)
    link.rounds_heard = (link.rounds_heard << passed | 1) & ((1 << ROUNDS_KEPT) - 1)
    link.last_round = hello.round
    if hello.attachment:
        link.attachment, link.attachment_ns = hello.attachment, now_ns


@compiled
def _note_selector(router: Router, link: Link, chosen: bool, until_ns: int) -> None:
    link.selector_until_ns = max(link.selector_until_ns, until_ns * chosen)
    if chosen & (link.selector_check_ns == NEVER):
        link.selector_check_ns = until_ns + 1
        link.selector_first = False
        router.ansn += 1


@compiled
def _note_two_hops(k: OlsrState, router: Router, link: Link, serial: int) -> None:
    hello, now_ns = message_at(k, serial), k.run.now_ns
    if link.hello_until_ns < now_ns:
        link.hello_since_ns = now_ns
    if link.hello_until_ns < now_ns or link.hello_version != hello.version:
        _neighbourhood_changed(router)
    link.hello = serial
    link.hello_version = hello.version
    link.hello_until_ns = now_ns + k.olsr.neighbour_hold_ns


@compiled
def write_hello(k: OlsrState, node: int, serial: int) -> None:
    router, hello, now_ns = k.routers[node], message_at(k, serial), k.run.now_ns
    if not router.relays_current:
        choose_relays(k, node)
    symmetric, fresh = 0, False
    for i in range(router.links):
        link = k.links[node, i]
        if link.kept_until_ns < now_ns:
            link.listed_ns = PAST
            continue
        if not link.symmetric:
            link.listed_ns = PAST
        elif link.listed_ns == PAST:
            link.listed_ns = router.flush_ns
            fresh = True
        entry = add_entry(k, hello, link.neighbour)
        entry.listed_ns = link.listed_ns
        entry.heard = max(link.heard_until_ns, link.symmetric_until_ns) >= now_ns
        entry.symmetric = link.symmetric
        entry.relay = link.relay
        if link.symmetric:
            add_to_set(k, serial, link.neighbour)
            symmetric += 1
    if fresh or symmetric != router.listed:
        router.hello_version += 1
    router.listed = symmetric
    hello.version = router.hello_version
    hello.round = now_ns // k.olsr.hello_interval_ns
    hello.attachment = router.attachment
    hello.size += router.attachment_bytes


@compiled
def write_tc(k: OlsrState, node: int, tc: Message) -> None:
    tc.version = k.routers[node].ansn
    for i in range(k.routers[node].links):
        if k.links[node, i].selector_check_ns != NEVER:
            add_entry(k, tc, k.links[node, i].neighbour)


@compiled
def has_selectors(k: OlsrState, node: int) -> bool:
    found = False
    for i in range(k.routers[node].links):
        found |= k.links[node, i].selector_check_ns != NEVER
    return found


# The choice of relays (section 8.3.1) works on sets of nodes that are held as bits.


@compiled
def _count_bits(word: int) -> int:
    count = 0
    while word:
        word &= word - 1
        count += 1
    return count


@compiled
def _find_two_hops(k: OlsrState, node: int) -> None:
    """Fills `cover` with the strict two-hop neighbours."""
    links = k.routers[node].links
    for word in range(k.cover.size):
        once = twice = 0
        for i in range(links):
            if k.links[node, i].symmetric:
                behind = set_word(k, k.links[node, i].hello, word)
                twice |= once & behind
                once |= behind
        k.cover[word].uncovered = once
        k.cover[word].shared = twice
    k.cover[node >> 6].uncovered &= ~(1 << (node & 63))
    for i in range(links):
        link = k.links[node, i]
        k.cover[link.neighbour >> 6].uncovered &= ~(link.symmetric << (link.neighbour & 63))


@compiled
def _is_only_way(k: OlsrState, link: Link) -> bool:
    alone = 0
    for word in range(k.cover.size):
        alone |= set_word(k, link.hello, word) & k.cover[word].uncovered & ~k.cover[word].shared
    return alone != 0


@compiled
def _reach(k: OlsrState, link: Link) -> int:
    reach = 0
    for word in range(k.cover.size):
        reach += _count_bits(set_word(k, link.hello, word) & k.cover[word].uncovered)
    return reach


@compiled
def _any_uncovered(k: OlsrState) -> bool:
    uncovered = 0
    for word in range(k.cover.size):
        uncovered |= k.cover[word].uncovered
    return uncovered != 0


@compiled
def _make_relay(k: OlsrState, link: Link) -> None:
    link.relay = True
    for word in range(k.cover.size):
        k.cover[word].uncovered &= ~set_word(k, link.hello, word)


@compiled
def choose_relays(k: OlsrState, node: int) -> None:
    """First the only ways somewhere, then greedily by reach. As in ns-3, the older link wins a tie."""
    router = k.routers[node]
    router.relays_current = True
    _find_two_hops(k, node)
    for i in range(router.links):
        link = k.links[node, i]
        link.relay = False
        if link.symmetric and _is_only_way(k, link):
            _make_relay(k, link)
    while _any_uncovered(k):
        best, most = NONE, 0
        for i in range(router.links):
            link = k.links[node, i]
            reach = _reach(k, link) if link.symmetric else 0
            if reach > most:
                best, most = i, reach
        _make_relay(k, k.links[node, best])
