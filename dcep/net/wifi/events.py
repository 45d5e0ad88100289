"""The event heap, and a SplitMix64 random stream per node and purpose.

A node has at most one timer of each kind, so setting one again moves it.
Simultaneous events run in the order of their kinds below, then of their nodes.
"""

import numpy as np

from dcep.net.wifi.compiler import compiled
from dcep.net.wifi.state import NONE, State

# One timer of the kind LAST never rings, and keeps the heap from running empty.
# A routing protocol numbers its kinds from ROUTING.
FRAME_END, ACK_TIMEOUT, ACK_START, ACCESS, LAST, ROUTING = range(6)

PURPOSES = ("backoff", "jitter", "interference", "fading")
BACKOFF, JITTER, INTERFERENCE, FADING = range(len(PURPOSES))

_STEP = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIX = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MIX = np.uint64(0x94D049BB133111EB)
_NODE_BITS = 32
_NODE_MASK = (1 << _NODE_BITS) - 1


@compiled
def timer_key(kind: int, node: int) -> int:
    return kind << _NODE_BITS | node


@compiled
def _before(time_ns: int, key: int, other_ns: int, other_key: int) -> bool:
    return (time_ns < other_ns) | ((time_ns == other_ns) & (key < other_key))


@compiled
def _put(k: State, place: int, time_ns: int, key: int) -> None:
    k.heap[place].time_ns = time_ns
    k.heap[place].key = key
    k.places[key >> _NODE_BITS, key & _NODE_MASK] = place


@compiled
def _settle(k: State, place: int, time_ns: int, key: int) -> None:
    """Moves the hole at `place` up or down to where the timer belongs, and fills it."""
    while place > 0:
        parent = k.heap[(place - 1) >> 1]
        if not _before(time_ns, key, parent.time_ns, parent.key):
            break
        _put(k, place, parent.time_ns, parent.key)
        place = (place - 1) >> 1
    while 2 * place + 1 < k.run.timers:
        child = 2 * place + 1
        if child + 1 < k.run.timers:
            left, right = k.heap[child], k.heap[child + 1]
            child += _before(right.time_ns, right.key, left.time_ns, left.key)
        first = k.heap[child]
        if _before(time_ns, key, first.time_ns, first.key):
            break
        _put(k, place, first.time_ns, first.key)
        place = child
    _put(k, place, time_ns, key)


@compiled
def set_timer(k: State, kind: int, node: int, time_ns: int) -> None:
    place = k.places[kind, node]
    if place == NONE:
        place = k.run.timers
        k.run.timers += 1
    _settle(k, place, time_ns, timer_key(kind, node))


@compiled
def pop_timer(k: State) -> tuple[int, int]:
    """Moves the clock to the first timer, and gives its kind and node."""
    k.run.now_ns = k.heap[0].time_ns
    kind, node = k.heap[0].key >> _NODE_BITS, k.heap[0].key & _NODE_MASK
    k.run.timers -= 1
    last = k.heap[k.run.timers]
    _settle(k, 0, last.time_ns, last.key)
    k.places[kind, node] = NONE
    return kind, node


@compiled
def uniform(k: State, node: int, purpose: int) -> float:
    """In [0, 1)."""
    bits = k.streams[node, purpose] + _STEP
    k.streams[node, purpose] = bits
    bits = (bits ^ (bits >> 30)) * _FIRST_MIX
    bits = (bits ^ (bits >> 27)) * _SECOND_MIX
    return float((bits ^ (bits >> 31)) >> 11) * 2.0**-53
