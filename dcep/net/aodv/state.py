"""AODV's tables."""

from typing import Annotated

from dcep.net.wifi.compiler import Grid, Table
from dcep.net.wifi.events import ROUTING
from dcep.net.wifi.state import State

# Timers, in their order at one instant. A table is rebuilt before anything more can be added to it.
REBUILD, LINKS, BUFFER, AGENDA, WANTED, HELLO_DUE = range(ROUTING, ROUTING + 6)

# A route's state. The first two are no route at all, but a deleted one still takes its slot.
FREE, DELETED, INVALID, SEARCHING, VALID = range(5)

# A message's kind. A DEADLINE is never sent: it is a node's note to see what has come of a search.
HELLO, REQUEST, REPLY, REPLY_ACK, ERROR, DEADLINE = range(6)

SEVERAL = -2  # in place of a precursor
UNKNOWN = -1  # in place of a sequence number; they have 64 bits here, and so never wrap around

Small = Annotated[int, "u1"]  # so that a route fills one cache line


class Options:
    """RFC 3561, section 10."""

    hello_interval_ns: int
    allowed_hello_loss: int
    active_route_ns: int
    my_route_ns: int
    delete_ns: int
    node_traversal_ns: int
    net_traversal_ns: int
    net_diameter: int
    ttl_start: int
    ttl_increment: int
    ttl_threshold: int
    request_retries: int
    requests_per_s: int
    errors_per_s: int
    buffer_packets: int
    buffer_lifetime_ns: int
    gratuitous_replies: bool
    destination_only: bool
    link_feedback: bool


class Usage:
    """Of the tables."""

    slots: int  # of `routes`, that have ever been handed out
    most_slots: int  # of one node
    most_links: int
    messages: int
    free_message: int
    entries: int
    free_entry: int
    free_flood: int


class Router:
    """A node's AODV."""

    first_slot: int  # of its part of `AodvState.routes`
    slots: int  # a power of two
    taken: int
    links: int  # length of its row of `AodvState.links`
    sequence: int
    agenda: int  # its first message that waits to be due
    wanted: int  # its first request that waits for the rate limit
    first_held: int  # of the packets in its buffer
    last_held: int
    held: int
    requested_ns: int  # when it last sent or relayed a request, which stands for a HELLO; or PAST
    second: int  # in which the next two were counted
    requests: int
    errors: int
    watching: bool  # Python is to be told of the next new route, or failed search


class Route:
    destination: int
    next_hop: int
    sequence: int
    precursor: int  # NOBODY, a node or SEVERAL: all that the choice between unicast and broadcast needs
    until_ns: int  # when it turns invalid, or is deleted if it is so
    state: Small
    hops: Small  # during a search, the radius of the last ring
    attempts: Small  # of that search, at the net's diameter
    sequence_valid: bool
    # What was heard from the destination itself. Routing reads none of it.
    rounds: Small  # of HELLOs since the first, counted up to ROUNDS_KEPT
    rounds_heard: Annotated[int, "u2"]  # a bit each, the lowest for the last
    heard_ns: int
    heard_since_ns: int  # without a break


class Link:
    """A neighbour whose silence would break the routes through it."""

    neighbour: int
    until_ns: int


class Message:
    """One hop of it, from the sender's agenda until the MAC is done with it."""

    kind: int
    due_ns: int
    receiver: int  # NOBODY for a broadcast
    ttl: int
    hops: int
    origin: int  # of the search
    origin_sequence: int
    destination: int
    sequence: int  # the destination's
    lifetime_ns: int
    flood: int  # of a request
    first_entry: int  # of an error
    entries: int
    next: int
    wants_ack: bool


class Entry:
    """A destination that an error calls unreachable."""

    destination: int
    next: int


class Flood:
    """A request, for as long as a copy of it is under way."""

    copies: int
    next: int


class Count:
    packets: int
    bytes: int


class AodvState(State):
    aodv: Options
    usage: Usage
    sent: Table[Count]  # by kind: what is handed to the MAC, as ns-3's trace counts it
    routers: Table[Router]
    routes: Table[Route]  # each node has a part, as a hash table
    spare_parts: Table[int]  # by the logarithm of their size: a list, which `Route.next_hop` links
    links: Grid[Link]
    messages: Table[Message]
    entries: Table[Entry]
    floods: Table[Flood]
    seen: Grid[int]  # beside `floods`, a bit per node
