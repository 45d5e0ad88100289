"""The event heap, and a SplitMix64 random stream per node and purpose.

A node has at most one timer of each kind, so setting one again moves it.
Simultaneous events run in the order of their kinds below, then of their nodes.
"""

import numpy as np

from dcep.core.units import NEVER
from dcep.net.wifi.compiler import compiled
from dcep.net.wifi.state import NONE, PAST, State

# A routing protocol numbers its kinds from ROUTING, and below SCRIPT. The timer for the next scripted
# datagram is always set, if only for never, and keeps the heap from running empty.
FRAME_END, ACK_TIMEOUT, ACK_START, ACCESS, ROUTING = range(5)
SCRIPT = 10

PURPOSES = ("backoff", "jitter", "interference", "fading")
BACKOFF, JITTER, INTERFERENCE, FADING = range(len(PURPOSES))

_STEP = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIX = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MIX = np.uint64(0x94D049BB133111EB)
_SLOT_BITS, _KIND_BITS = 32, 4
VACANT = NEVER + 2  # the time of the heap's rows past its end


@compiled
def timer_key(kind: int, node: int) -> int:
    return kind << _SLOT_BITS | node << _KIND_BITS | kind


@compiled
def slot_of(key: int) -> int:
    """A timer's index in `State.places`."""
    return key & ((1 << _SLOT_BITS) - 1)


@compiled
def _before(time_ns: int, key: int, other_ns: int, other_key: int) -> bool:
    return time_ns < other_ns + (key < other_key)


@compiled
def _put(k: State, place: int, time_ns: int, key: int) -> None:
    k.heap[place].time_ns = time_ns
    k.heap[place].key = key
    k.places[slot_of(key)] = place


@compiled
def _rise(k: State, place: int, time_ns: int, key: int) -> None:
    """Moves the hole at `place` up to where the timer belongs, and fills it."""
    while place > 0:
        parent = k.heap[(place - 1) >> 1]
        if not _before(time_ns, key, parent.time_ns, parent.key):
            break
        _put(k, place, parent.time_ns, parent.key)
        place = (place - 1) >> 1
    _put(k, place, time_ns, key)


@compiled
def _sink(k: State, place: int, time_ns: int, key: int) -> None:
    """Likewise down."""
    while True:
        left, right = k.heap[2 * place + 1], k.heap[2 * place + 2]
        child = 2 * place + 1 + _before(right.time_ns, right.key, left.time_ns, left.key)
        first = k.heap[child]
        if _before(time_ns, key, first.time_ns, first.key):
            break
        _put(k, place, first.time_ns, first.key)
        place = child
    _put(k, place, time_ns, key)


@compiled
def set_timer(k: State, kind: int, node: int, time_ns: int) -> None:
    key = timer_key(kind, node)
    place = k.places[slot_of(key)]
    if place == NONE and k.heap[0].time_ns == PAST:
        place = 0
    elif place == NONE:
        place = k.run.timers
        k.run.timers += 1
    if time_ns < k.heap[place].time_ns:
        _rise(k, place, time_ns, key)
    else:
        _sink(k, place, time_ns, key)


@compiled
def pop_timer(k: State) -> tuple[int, int]:
    """Moves the clock to the first timer, and gives its kind and node. Call `mend_heap` after the event.

    It leaves a hole at the top. Most events set a timer that is due soon, and so belongs there.
    """
    first = k.heap[0]
    k.run.now_ns, first.time_ns = first.time_ns, PAST
    k.places[slot_of(first.key)] = NONE
    return first.key >> _SLOT_BITS, slot_of(first.key) >> _KIND_BITS


@compiled
def mend_heap(k: State) -> None:
    if k.heap[0].time_ns == PAST:
        k.run.timers -= 1
        last = k.heap[k.run.timers]
        time_ns, last.time_ns = last.time_ns, VACANT
        _sink(k, 0, time_ns, last.key)


@compiled
def uniform(k: State, node: int, purpose: int) -> float:
    """In [0, 1)."""
    bits = k.streams[node, purpose] + _STEP
    k.streams[node, purpose] = bits
    bits = (bits ^ (bits >> 30)) * _FIRST_MIX
    bits = (bits ^ (bits >> 27)) * _SECOND_MIX
    return float((bits ^ (bits >> 31)) >> 11) * 2.0**-53
