"""Packets are taken from a pool, and return to it through the log: each hop leaves exactly one record."""

from dcep.net.networks.base import NOBODY, Outcome
from dcep.net.wifi.compiler import compiled
from dcep.net.wifi.notices import ACKNOWLEDGED, FAILED, notify
from dcep.net.wifi.state import NONE, PAST, State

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
    packet.first_copy = packet.next = NONE
    packet.handed = False
    return index


@compiled
def control_id(k: State) -> int:
    k.run.control_packets += 1
    return -k.run.control_packets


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
    _free_copies(k, packet.first_copy)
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
def new_copy(k: State, message: int, ttl: int) -> int:
    index = k.run.free_copy
    copy = k.copies[index]
    k.run.free_copy = copy.next
    k.run.copies += 1
    copy.message = message
    copy.ttl = ttl
    copy.next = NONE
    k.messages[message & (k.messages.size - 1)].copies += 1
    return index


@compiled
def _free_copies(k: State, index: int) -> None:
    while index != NONE:
        copy = k.copies[index]
        k.messages[copy.message & (k.messages.size - 1)].copies -= 1
        following = copy.next
        copy.next = k.run.free_copy
        k.run.free_copy = index
        k.run.copies -= 1
        index = following
