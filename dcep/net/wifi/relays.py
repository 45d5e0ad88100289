"""The choice of multipoint relays (RFC 3626, section 8.3.1), on sets of nodes held as bits."""

from dcep.net.wifi.compiler import compiled
from dcep.net.wifi.messages import set_word
from dcep.net.wifi.state import NONE, Link, State


@compiled
def _count_bits(word: int) -> int:
    count = 0
    while word:
        word &= word - 1
        count += 1
    return count


@compiled
def _find_two_hops(k: State, node: int) -> None:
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
def _is_only_way(k: State, link: Link) -> bool:
    alone = 0
    for word in range(k.cover.size):
        alone |= set_word(k, link.hello, word) & k.cover[word].uncovered & ~k.cover[word].shared
    return alone != 0


@compiled
def _reach(k: State, link: Link) -> int:
    reach = 0
    for word in range(k.cover.size):
        reach += _count_bits(set_word(k, link.hello, word) & k.cover[word].uncovered)
    return reach


@compiled
def _make_relay(k: State, link: Link) -> None:
    link.relay = True
    for word in range(k.cover.size):
        k.cover[word].uncovered &= ~set_word(k, link.hello, word)


@compiled
def choose_relays(k: State, node: int) -> None:
    """First the only ways somewhere, then greedily by reach. As in ns-3, the older link wins a tie."""
    router = k.routers[node]
    router.relays_current = True
    _find_two_hops(k, node)
    for i in range(router.links):
        link = k.links[node, i]
        link.relay = False
        if link.symmetric and _is_only_way(k, link):
            _make_relay(k, link)
    while True:
        best, most = NONE, 0
        for i in range(router.links):
            link = k.links[node, i]
            reach = _reach(k, link) if link.symmetric else 0
            if reach > most:
                best, most = i, reach
        if best == NONE:
            return
        _make_relay(k, k.links[node, best])
