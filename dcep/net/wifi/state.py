"""Everything that the kernel remembers. Times are nanoseconds, and a deadline `until_ns` is inclusive."""

from typing import Annotated, Any, NamedTuple

from dcep.net.network import AIR_TOTAL, BEACON_TOTAL, HOP, RECEPTION
from dcep.net.wifi.compiler import Grid, Table

NONE = -1  # no row of a table
PAST = -1  # a deadline that has always passed

Bits = Annotated[Any, "u8"]


class Timing(NamedTuple):
    """Of one of 802.11's physical layers."""

    slot_ns: int
    sifs_ns: int
    difs_ns: int
    eifs_extra_ns: int  # beyond DIFS: room for an ACK at the lowest rate
    preamble_ns: int  # with the PLCP header
    header_ns: int
    detection_ns: int  # until a node notices that a frame has begun
    symbol_ns: int  # a payload lasts a whole number of these
    extra_bits: int  # that the physical layer adds to a payload
    min_window: int
    max_window: int


class Derived:
    """From that, so that the MAC need not divide."""

    ack_ns: int  # on the air
    per_slot: int  # one over `slot_ns`, in fixed point


class Options:
    nodes: int
    data_kbps: int
    broadcast_kbps: int
    queue_packets: int
    queue_lifetime_ns: int
    max_attempts: int
    hop_limit: int
    range_m: float
    edge_fading: float  # minus the logarithm of the chance to be heard at the edge of range
    path_loss_exponent: float
    by_power: bool  # or else on the unit disk
    log_beacons: bool
    delegated: bool  # Python routes: it is told of each frame that arrives, and of each link that fails


class Levels:
    """Of the channel by received power, as in `phy.Power`."""

    noise: float
    carrier: float
    floor: float
    per_square_metre: float  # one over the square of the range
    fading: bool


class Run:
    """The clock, and how much of each table is in use."""

    now_ns: int
    timers: int
    next_change: int
    scripted: int  # datagrams of the script that have been sent
    arrived: int
    announced: int  # of the arrivals, to the caller
    logged: int
    logged_receptions: int
    packets: int
    free_packet: int
    control_packets: int  # their ids count down from -1


class Totals:
    events: int
    data_received: int
    mac_final_drops: int
    queue_drops: int


class Timer:
    time_ns: int
    key: int  # kind and node


class LinkChange:
    time_ns: int
    a: Annotated[int, "i4"]
    b: Annotated[int, "i4"]
    up: bool


class Datagram:
    time_ns: int
    source: int
    destination: int
    size: int


class Corner:
    time_s: float
    x: float
    y: float


class Leg:
    """A node's motion from `time_ns` on, which is quicker to ask than its corners."""

    time_ns: int
    end_ns: int
    x: float
    y: float
    x_per_ns: float
    y_per_ns: float
    power: float  # of the frame that is beginning


class Signal:
    end_ns: int
    power: float


class Packet:
    """One hop of a datagram or beacon, from entering a queue until the sender is done with it."""

    time_ns: int
    queued_ns: int  # later, if routing has held it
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
    payload: int  # of a beacon, as the routing protocol's packets are called; NONE in others
    next: int
    handed: bool  # Python chose its receiver, and decides what becomes of it there


class Station:
    """A node's radio and MAC."""

    in_range: int  # length of its row of `State.in_range`
    audience: int  # and of `State.audience`
    corner: int  # the last one that it has passed
    last_corner: int
    signals: int  # frames of others that reach it now
    power: float  # of them all
    locked_to: int  # the sender whose frame it is decoding
    locked_ns: int
    locked_power: float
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
    rate: int  # of the frame that it sends: `curves.DATA`, BROADCAST or ACK
    sent_id: int  # of its last frame that ended
    heard_until_ns: int  # when the last frame that reaches it ends
    off: bool
    transmitting: bool
    broadcasting: bool
    beaconing: bool  # and what it sends is the routing protocol's
    exchanging: bool  # the head of its queue is on the air or awaits an ACK


class Airtime:
    sent_ns: int
    heard_ns: int  # of frames for anyone, decoded or not


class State:
    """The handle that every kernel function takes. A routing protocol adds its own tables in a subclass."""

    options: Options
    phy: Timing
    derived: Derived
    levels: Levels
    run: Run
    totals: Totals
    heap: Table[Timer]  # every row in use has two children, which may be vacant
    places: Table[int]  # where each timer is in the heap
    streams: Grid[Bits]  # [node, purpose]

    changes: Table[LinkChange]
    script: Table[Datagram]  # the last is never sent
    corners: Table[Corner]
    error_rates: Grid[float]  # [rate, interferers]: damage per nanosecond, on the disk
    curves: Grid[float]
    signals: Grid[Signal]  # [place, node], on the channel by received power
    legs: Table[Leg]
    stations: Table[Station]
    airtimes: Grid[Airtime]  # [node, is it of beacons]
    in_range: Grid[int]  # whom its signals reach; brought up to date lazily: ask `channel.within_range`
    audience: Grid[int]  # whom a node's frame reaches; once it has ended, who decoded it
    packets: Table[Packet]

    arrivals: Table[int]  # the notices of this instant
    log: Table[Annotated[Any, HOP]]
    receptions: Table[Annotated[Any, RECEPTION]]
    beacon_totals: Table[Annotated[Any, BEACON_TOTAL]]
    air_totals: Table[Annotated[Any, AIR_TOTAL]]
