"""OLSR's tables, and its messages in them.

Messages are numbered serially, never change, and leave their ring when nobody needs them.
"""

from typing import Annotated

from dcep.net.wifi import routing
from dcep.net.wifi.compiler import Grid, Table, compiled
from dcep.net.wifi.state import NONE, State

MESSAGE_HEADER_BYTES = 16  # 12 for any message, and 4 more for either kind
HELLO_ENTRY_BYTES = 8  # ns-3 gives each address a link header of its own
TC_ENTRY_BYTES = 4
ROUNDS_KEPT = 16  # of a neighbour's HELLOs, as heard or missed

Small = Annotated[int, "i2"]  # a node, or a place among its links, in a table of all pairs


class Options:
    hello_interval_ns: int
    tc_interval_ns: int
    neighbour_hold_ns: int
    topology_hold_ns: int
    max_jitter_ns: int
    active: bool  # or else it sends nothing, and no node ever has a route
    link_feedback: bool
    discovery: bool  # whether Python is told of new neighbours


class Usage:
    """Of the tables."""

    copies: int
    free_copy: int
    oldest_message: int
    next_message: int
    next_entry: int
    most_links: int
    last_rank: int
    watched: bool  # whether Python has ever asked to be told of anything


class Counts:
    olsr_packets: int  # these five count what is handed to the MAC, as ns-3's trace does
    olsr_bytes: int
    hellos: int
    tcs_originated: int
    tcs_forwarded: int
    messages_received: int  # HELLOs and TCs, per receiver, duplicates included


class Router:
    """A node's OLSR."""

    links: int  # length of its row of `OlsrState.links`
    check_ns: int  # no link's timer finds anything expired before this
    ansn: int
    outbox_head: int
    outbox_tail: int
    flush_ns: int
    listed: int  # symmetric neighbours in its last HELLO
    hello_version: int
    attachment: int  # the number under which Python keeps what its HELLOs carry; 0 is nothing
    attachment_bytes: int
    updated_ns: int  # routes reflect what was valid then: the last beacon or loss of a neighbour
    routes_until_ns: int  # when something that its row of `OlsrState.routes` rests on may expire
    notice: int  # for Python, of the beacon that it is receiving; or 0
    routes_complete: bool
    relays_current: bool
    watching: bool  # Python is to be told of the next beacon that outdates its routes


class Link:
    """RFC 3626's link, neighbour and MPR selector tuples for one neighbour."""

    neighbour: int
    heard_until_ns: int
    symmetric_until_ns: int
    kept_until_ns: int
    check_ns: int
    selector_until_ns: int
    selector_check_ns: int  # NEVER unless the neighbour has chosen this node as a relay
    hello: int  # the neighbour's latest, which stands for the two-hop tuples through it
    hello_until_ns: int
    hello_version: int
    hello_since_ns: int  # the start of the unbroken series of such HELLOs
    listed_ns: int  # since when this node's HELLOs have called the neighbour symmetric, or PAST
    symmetric: bool
    relay: bool  # chosen as an MPR
    watched: bool  # Python is to be told of the next HELLO
    selector_first: bool  # whose timer was set earlier, and so goes first in a tie
    # Routing reads none of the rest.
    heard_since_ns: int  # without a break of a hold time
    first_round: int  # of the neighbour's HELLOs that were heard
    last_round: int
    rounds_heard: int  # a bit each, the lowest for `last_round`
    attachment: int  # of the latest HELLO that had one
    attachment_ns: int


class Message:
    """A HELLO or TC. There is one for all who send, receive or remember it."""

    originator: int
    version: int  # a TC's ANSN; HELLOs share one while they list the same symmetric neighbours
    first_entry: int
    entries: int
    size: int
    copies: int
    needed_until_ns: int
    round: int  # counts HELLO intervals; a receiver can tell it by the interval that a HELLO states
    attachment: int
    is_hello: bool


class Entry:
    """An address in a message. A TC uses only `node`."""

    node: int
    listed_ns: int
    heard: bool
    symmetric: bool
    relay: bool


class Copy:
    """A message in an outbox or a beacon."""

    message: int
    ttl: int
    next: int


class Topology:
    """What one node holds of another's TCs. All zeros means nothing."""

    message: int
    until_ns: int
    rank: int  # the order in which tuples were created, which breaks ties between routes
    longer_message: int  # an earlier TC of the same ANSN, whose further addresses have yet to expire
    longer_until_ns: int


class Route:
    next_hop: Small
    previous: Small  # the node before the destination


class Candidate:
    """The best route so far to a node, during one search."""

    cost: int  # NEVER if there is none
    previous: int


class Cover:
    """64 nodes' bits, during one choice of relays."""

    uncovered: int  # two-hop neighbours that no relay reaches yet
    shared: int  # those behind more than one neighbour


class OlsrState(State):
    olsr: Options
    usage: Usage
    counts: Counts
    routers: Table[Router]
    links: Grid[Link]  # in order of creation
    link_places: Grid[Small]  # [neighbour, node]: where among the node's links it was last put
    messages: Table[Message]  # a ring, indexed by serial number
    node_sets: Grid[int]  # beside `messages`, a bit per node; those of TCs are OLSR's duplicate sets
    entries: Table[Entry]  # a ring
    copies: Table[Copy]
    topology: Grid[Topology]  # [originator, node]
    routes: Grid[Route]  # [node, destination]
    # These serve one event.
    mentions: Table[int]  # by node: its entry in the HELLO that is being received, if it has one there
    trusting: Table[int]  # those of a beacon's audience whose link to its sender is symmetric
    informed: Table[int]  # those of them to whom a TC is new
    candidates: Table[Candidate]
    frontier: Table[int]
    cover: Table[Cover]


@compiled
def message_at(k: OlsrState, serial: int) -> Message:
    return k.messages[serial & (k.messages.size - 1)]


@compiled
def entry_at(k: OlsrState, message: Message, i: int) -> Entry:
    return k.entries[(message.first_entry + i) & (k.entries.size - 1)]


@compiled
def new_message(k: OlsrState, originator: int, is_hello: bool) -> int:
    _forget_messages(k)
    serial = k.usage.next_message
    k.usage.next_message += 1
    message = message_at(k, serial)
    message.originator = originator
    message.is_hello = is_hello
    message.first_entry = k.usage.next_entry
    message.entries = message.copies = 0
    message.size = MESSAGE_HEADER_BYTES
    keep_message(k, message)
    for word in range(k.node_sets.shape[1]):
        k.node_sets[serial & (k.messages.size - 1), word] = 0
    return serial


@compiled
def add_entry(k: OlsrState, message: Message, node: int) -> Entry:
    """Only the newest message can be added to."""
    entry = entry_at(k, message, message.entries)
    entry.node = node
    k.usage.next_entry += 1
    message.entries += 1
    message.size += HELLO_ENTRY_BYTES if message.is_hello else TC_ENTRY_BYTES
    return entry


@compiled
def keep_message(k: OlsrState, message: Message) -> None:
    """For as long as a node that receives it now may route by it.

    That outlasts its hold time, because routes stand until the node's next beacon or loss of a
    neighbour, and a silent neighbour is gone after little more than two hold times.
    """
    hold_ns = k.olsr.neighbour_hold_ns if message.is_hello else k.olsr.topology_hold_ns
    message.needed_until_ns = k.run.now_ns + hold_ns + 3 * k.olsr.neighbour_hold_ns


@compiled
def _forget_messages(k: OlsrState) -> None:
    while k.usage.oldest_message < k.usage.next_message:
        oldest = message_at(k, k.usage.oldest_message)
        if oldest.copies > 0 or oldest.needed_until_ns >= k.run.now_ns:
            break
        k.usage.oldest_message += 1


@compiled
def set_word(k: OlsrState, serial: int, word: int) -> int:
    """64 nodes' worth of a message's set: a HELLO's symmetric neighbours, or those who have seen a TC."""
    return k.node_sets[serial & (k.messages.size - 1), word]


@compiled
def add_to_set(k: OlsrState, serial: int, node: int) -> bool:
    """Gives whether the node is new to the message's set."""
    before, bit = set_word(k, serial, node >> 6), 1 << (node & 63)
    k.node_sets[serial & (k.messages.size - 1), node >> 6] = before | bit
    return before & bit == 0


@compiled
def new_copy(k: OlsrState, message: int, ttl: int) -> int:
    index = k.usage.free_copy
    copy = k.copies[index]
    k.usage.free_copy = copy.next
    k.usage.copies += 1
    copy.message = message
    copy.ttl = ttl
    copy.next = NONE
    message_at(k, message).copies += 1
    return index


@routing.release_beacon.register
def free_copies(k: OlsrState, index: int) -> None:
    while index != NONE:
        copy = k.copies[index]
        message_at(k, copy.message).copies -= 1
        following = copy.next
        copy.next = k.usage.free_copy
        k.usage.free_copy = index
        k.usage.copies -= 1
        index = following
