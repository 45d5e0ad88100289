"""What the kernel tells Python of: a datagram's arrival by its id, and anything else by a larger number."""

from dcep.net.wifi.compiler import compiled
from dcep.net.wifi.state import State

# Of a frame to a neighbour, which its sender names; then of a HELLO that one node has heard from another.
RECEIVED, ACKNOWLEDGED, FAILED, MET, HEARD_AGAIN = range(5)

NOTICE = 1 << 62
NODE_BITS = 20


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
