"""Everything that the kernel remembers. Times are nanoseconds, and a deadline `until_ns` is inclusive."""

from typing import Annotated, Any

from dcep.net.networks.base import AIR_TOTAL, BEACON_TOTAL, HOP, RECEPTION
from dcep.net.wifi.compiler import Grid, Table

NONE = -1  # no packet, copy, link or place in the heap
PAST = -1  # a deadline that has always passed

Bits = Annotated[Any, "u8"]


class Options:
    nodes: int
    data_kbps: int
    broadcast_kbps: int
    queue_packets: int
    queue_lifetime_ns: int
    max_attempts: int
    hop_limit: int
    hello_interval_ns: int
    tc_interval_ns: int
    neighbour_hold_ns: int
    topology_hold_ns: int
    max_jitter_ns: int
    range_m: float
    edge_fading: float  # minus the logarithm of the chance to be heard at the edge of range
    path_loss_exponent: float
    routing: bool  # whether OLSR runs
    link_feedback: bool
    log_beacons: bool
    discovery: bool  # whether Python is told of new neighbours


class Run:
    """The clock, and how much of each table is in use."""

    now_ns: int
    timers: int
    next_change: int
    arrived: int
    announced: int  # of the arrivals, to the caller
    logged: int
    logged_receptions: int
    packets: int
    free_packet: int
    copies: int
    free_copy: int
    oldest_message: int
    next_message: int
    next_entry: int
    most_links: int
    last_rank: int
    control_packets: int  # their ids count down from -1


class Totals:
    events: int
    olsr_packets: int  # these five count what is handed to the MAC, as ns-3's trace does
    olsr_bytes: int
    hellos: int
    tcs_originated: int
    tcs_forwarded: int
    messages_received: int  # HELLOs and TCs, per receiver, duplicates included
    data_received: int
    mac_final_drops: int
    queue_drops: int


class Timer:
    time_ns: int
    key: int  # kind and node


class LinkChange:
    time_ns: int
    a: int
    b: int
    up: bool


class Corner:
    time_s: float
    x: float
    y: float


class Packet:
    """One hop of a datagram or beacon, from entering a queue until the sender is done with it."""

    time_ns: int
    received_ns: int  # PAST until then
    message_id: int
    tag: int
    origin: int
    destination: int
    sender: int
    receiver: int
    size: int
    hop: int
    attempts: int
    first_copy: int  # a beacon's messages
    next: int
    handed: bool  # Python chose its receiver, and decides what becomes of it there


class Station:
    """A node's radio and MAC."""

    in_range: int  # length of its row of `State.in_range`
    audience: int  # and of `State.audience`
    corner: int  # the last one that it has passed
    last_corner: int
    signals: int  # frames of others that reach it now
    locked_to: int  # the sender whose frame it is decoding
    locked_ns: int
    damage: float  # minus the logarithm of that frame's chance to survive
    damage_ns: int  # how far that is accounted for
    busy_ns: int  # when carrier and NAV end
    eifs_ns: int  # when the extra wait after a damaged frame ends
    slots: int  # of backoff, left at `slots_ns`
    slots_ns: int
    access_ns: int  # when it will send if the medium stays idle; NEVER unless it contends
    window: int
    failures: int  # in a row; like 802.11's retry count, it outlives a packet that expires
    head: int
    tail: int
    queued: int
    ack_to: int  # whom it is about to acknowledge, or is acknowledging
    heard_until_ns: int  # when the last frame that reaches it ends
    off: bool
    transmitting: bool
    broadcasting: bool
    beaconing: bool  # and what it broadcasts is OLSR's
    exchanging: bool  # the head of its queue is on the air or awaits an ACK


class Airtime:
    sent_ns: int
    heard_ns: int  # of frames for anyone, decoded or not


class Router:
    """A node's OLSR."""

    links: int  # length of its row of `State.links`
    check_ns: int  # no link's timer is due before this
    ansn: int
    outbox_head: int
    outbox_tail: int
    flush_ns: int
    listed: int  # symmetric neighbours in its last HELLO
    hello_version: int
    updated_ns: int  # routes reflect what was valid then: the last beacon or loss of a neighbour
    routes_until_ns: int  # when something that its row of `State.routes` rests on may expire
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


class Message:
    """A HELLO or TC. There is one for all who send, receive or remember it."""

    originator: int
    version: int  # a TC's ANSN; HELLOs share one while they list the same symmetric neighbours
    first_entry: int
    entries: int
    size: int
    copies: int
    needed_until_ns: int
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
    next_hop: int
    previous: int  # the node before the destination


class Candidate:
    """The best route so far to a node, during one search."""

    hops: int
    rank: int


class Cover:
    """64 nodes' bits, during one choice of relays."""

    uncovered: int  # two-hop neighbours that no relay reaches yet
    shared: int  # those behind more than one neighbour


class State:
    """The handle that every kernel function takes."""

    options: Options
    run: Run
    totals: Totals
    heap: Table[Timer]
    places: Grid[int]  # [kind, node]: where that timer is in the heap
    streams: Grid[Bits]  # [node, purpose]

    changes: Table[LinkChange]
    corners: Table[Corner]
    error_rates: Grid[float]  # [is it a broadcast, interferers]: damage per nanosecond
    stations: Table[Station]
    airtimes: Grid[Airtime]  # [node, is it of beacons]
    in_range: Grid[int]
    audience: Grid[int]  # whom a node's frame reaches; once it has ended, who decoded it
    packets: Table[Packet]

    routers: Table[Router]
    links: Grid[Link]  # in order of creation
    messages: Table[Message]  # a ring, indexed by serial number
    node_sets: Grid[int]  # beside `messages`, a bit per node; those of TCs are OLSR's duplicate sets
    entries: Table[Entry]  # a ring
    copies: Table[Copy]
    topology: Grid[Topology]  # [node, originator]
    routes: Grid[Route]  # [node, destination]
    candidates: Table[Candidate]
    frontier: Table[int]
    cover: Table[Cover]

    arrivals: Table[int]  # the notices of this instant
    log: Table[Annotated[Any, HOP]]
    receptions: Table[Annotated[Any, RECEPTION]]
    beacon_totals: Table[Annotated[Any, BEACON_TOTAL]]
    air_totals: Table[Annotated[Any, AIR_TOTAL]]
