"""Packets are taken from a pool, and return to it through the log: each hop leaves exactly one record.

Python is told of a datagram's arrival by its id, and of anything else by a notice, which is a larger number.
"""

from dcep.net.network import NOBODY, Outcome
from dcep.net.wifi import routing
from dcep.net.wifi.compiler import compiled
from dcep.net.wifi.state import NONE, PAST, State

# Of a frame, by its sender and receiver; then of a HELLO that one node has heard from another.
RECEIVED, ACKNOWLEDGED, FAILED, MET, HEARD_AGAIN = range(5)

NOTICE = 1 << 62
NODE_BITS = 20

# Plain integers, so that Numba need not convert from the enumeration.
DELIVERED = int(Outcome.DELIVERED)
NO_ROUTE = int(Outcome.NO_ROUTE)
OUT_OF_RANGE = int(Outcome.OUT_OF_RANGE)
RETRY_LIMIT = int(Outcome.RETRY_LIMIT)
QUEUE_FULL = int(Outcome.QUEUE_FULL)
QUEUE_EXPIRED = int(Outcome.QUEUE_EXPIRED)
LOOP = int(Outcome.LOOP)
TTL_EXPIRED = int(Outcome.TTL_EXPIRED)
IN_FLIGHT = int(Outcome.IN_FLIGHT)
UNHEARD = int(Outcome.UNHEARD)
SENDER_DOWN = int(Outcome.SENDER_DOWN)
RECEIVER_DOWN = int(Outcome.RECEIVER_DOWN)


@compiled
def new_packet(k: State, message_id: int, origin: int, destination: int, size: int, tag: int) -> int:
    """A packet at its origin, with no next hop yet."""
    index = k.run.free_packet
    packet = k.packets[index]
    k.run.free_packet = packet.next
    k.run.packets += 1
    packet.time_ns = k.run.now_ns
    packet.received_ns = PAST
    packet.message_id = message_id
    packet.tag = tag
    packet.origin = packet.sender = origin
    packet.destination = destination
    packet.receiver = NOBODY
    packet.size = size
    packet.hop = packet.attempts = 0
    packet.payload = packet.next = NONE
    packet.handed = False
    return index


@compiled
def control_id(k: State) -> int:
    k.run.control_packets += 1
    return -k.run.control_packets


@compiled
def new_beacon(k: State, node: int, size: int, payload: int) -> int:
    """A packet of the routing protocol. It is a broadcast, unless it is then given a receiver."""
    index = new_packet(k, control_id(k), node, NOBODY, size, 0)
    k.packets[index].payload = payload
    return index


@compiled
def is_beacon(k: State, index: int) -> bool:
    return k.packets[index].destination == NOBODY and k.packets[index].message_id < 0


@compiled
def retire(k: State, index: int, loss: int) -> None:
    """Logs and frees a packet. `loss` is its outcome unless it was received; NONE if its ACK came."""
    packet = k.packets[index]
    if packet.handed and loss != IN_FLIGHT:
        notify(k, ACKNOWLEDGED if loss == NONE else FAILED, packet.sender, packet.receiver)
    if k.options.log_beacons or not is_beacon(k, index):
        _log(k, index, loss)
    if packet.payload != NONE:
        routing.release_beacon(k, packet.payload)
    packet.next = k.run.free_packet
    k.run.free_packet = index
    k.run.packets -= 1


@compiled
def _log(k: State, index: int, loss: int) -> None:
    packet, row = k.packets[index], k.log[k.run.logged]
    k.run.logged += 1
    received = packet.received_ns != PAST
    row.time_ns = packet.time_ns
    row.end_ns = packet.received_ns if received else k.run.now_ns
    row.message_id = packet.message_id
    row.tag = packet.tag
    row.origin = packet.origin
    row.destination = packet.destination
    row.sender = packet.sender
    row.receiver = packet.receiver
    row.bytes = packet.size
    row.hop = packet.hop
    row.attempts = packet.attempts
    row.outcome = DELIVERED if received else loss


@compiled
def log_reception(k: State, message_id: int, receiver: int) -> None:
    row = k.receptions[k.run.logged_receptions]
    k.run.logged_receptions += 1
    row.time_ns = k.run.now_ns
    row.message_id = message_id
    row.receiver = receiver


@compiled
def announce(k: State, number: int) -> None:
    k.arrivals[k.run.arrived] = number
    k.run.arrived += 1


@compiled
def notify(k: State, what: int, node: int, other: int) -> None:
    announce(k, NOTICE | (what << NODE_BITS | node) << NODE_BITS | other)


def read_notice(number: int) -> tuple[int, int, int]:
    """What happened, and to which two nodes."""
    mask = (1 << NODE_BITS) - 1
    return number >> 2 * NODE_BITS & mask, number >> NODE_BITS & mask, number & mask
