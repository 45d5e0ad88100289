"""Messages, and each node's agenda of them.

Even one that is due at once goes through the agenda. So an event makes at most one packet, and none while
the MAC is at work.
"""

from dcep.core.units import SECOND
from dcep.net.aodv.state import AGENDA, ERROR, REPLY_ACK, REQUEST, AodvState, Message, Router
from dcep.net.network import NOBODY
from dcep.net.wifi import routing
from dcep.net.wifi.compiler import compiled
from dcep.net.wifi.events import JITTER, set_timer, uniform
from dcep.net.wifi.state import NONE

MAX_JITTER_MS = 10
MAX_ENTRIES = 255  # of an error


@compiled
def size_of(message: Message) -> int:
    """RFC 3561, section 5. A HELLO is a reply."""
    if message.kind == ERROR:
        return 4 + 8 * message.entries
    if message.kind == REPLY_ACK:
        return 2
    return 24 if message.kind == REQUEST else 20


@compiled
def new_message(k: AodvState, kind: int, destination: int) -> int:
    index = k.usage.free_message
    message = k.messages[index]
    k.usage.free_message = message.next
    k.usage.messages += 1
    message.kind, message.destination, message.receiver = kind, destination, NOBODY
    message.flood = message.first_entry = message.next = NONE
    message.hops = message.entries = 0
    message.wants_ack = False
    return index


@compiled
def add_entry(k: AodvState, error: Message, destination: int) -> None:
    index = k.usage.free_entry
    entry = k.entries[index]
    k.usage.free_entry = entry.next
    k.usage.entries += 1
    entry.destination, entry.next = destination, error.first_entry
    error.first_entry = index
    error.entries += 1


@compiled
def new_flood(k: AodvState) -> int:
    flood = k.usage.free_flood
    k.usage.free_flood = k.floods[flood].next
    k.floods[flood].copies = 1
    for word in range(k.seen.shape[1]):
        k.seen[flood, word] = 0
    return flood


@compiled
def first_sight(k: AodvState, node: int, flood: int) -> bool:
    """Notes that the node has seen the request, and gives whether that is new."""
    before, bit = k.seen[flood, node >> 6], 1 << (node & 63)
    k.seen[flood, node >> 6] = before | bit
    return before & bit == 0


@compiled
def free_message(k: AodvState, index: int) -> None:
    message, usage = k.messages[index], k.usage
    while message.first_entry != NONE:
        entry = message.first_entry
        message.first_entry = k.entries[entry].next
        k.entries[entry].next, usage.free_entry = usage.free_entry, entry
    usage.entries -= message.entries
    if message.flood != NONE:
        flood = k.floods[message.flood]
        flood.copies -= 1
        if flood.copies == 0:
            flood.next, usage.free_flood = usage.free_flood, message.flood
    message.next, usage.free_message = usage.free_message, index
    usage.messages -= 1


@routing.release_beacon.register
def _release_beacon(k: AodvState, payload: int) -> None:
    free_message(k, payload)


@compiled
def jitter_ns(k: AodvState, node: int, most_ms: int) -> int:
    """Whole milliseconds, as in ns-3. So two neighbours that relay one request often collide."""
    return int(uniform(k, node, JITTER) * (most_ms + 1)) * (SECOND // 1000)


@compiled
def schedule(k: AodvState, node: int, index: int, delay_ns: int) -> None:
    router, message = k.routers[node], k.messages[index]
    message.due_ns = k.run.now_ns + delay_ns
    before, after = NONE, router.agenda
    while after != NONE and k.messages[after].due_ns <= message.due_ns:
        before, after = after, k.messages[after].next
    message.next = after
    if before == NONE:
        router.agenda = index
        set_timer(k, AGENDA, node, message.due_ns)
    else:
        k.messages[before].next = index


@compiled
def take_due(k: AodvState, node: int) -> int:
    """The first message of the agenda. NONE if the one that the timer was set for has been cancelled."""
    router = k.routers[node]
    index = router.agenda
    if index != NONE and k.messages[index].due_ns <= k.run.now_ns:
        router.agenda = k.messages[index].next
    else:
        index = NONE
    if router.agenda != NONE:
        set_timer(k, AGENDA, node, k.messages[router.agenda].due_ns)
    return index


@compiled
def counting(k: AodvState, node: int) -> Router:
    """The node's router, with its counts for the rate limits. They begin anew at each whole second."""
    router = k.routers[node]
    if router.second != k.run.now_ns // SECOND:
        router.second = k.run.now_ns // SECOND
        router.requests = router.errors = 0
    return router
