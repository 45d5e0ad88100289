"""A SplitMix64 stream per node and purpose."""

import numpy as np

from dcep.net.wifi.compiler import compiled
from dcep.net.wifi.state import State

PURPOSES = ("backoff", "jitter", "interference", "fading")
BACKOFF, JITTER, INTERFERENCE, FADING = range(len(PURPOSES))

_STEP = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIX = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MIX = np.uint64(0x94D049BB133111EB)


@compiled
def uniform(k: State, node: int, purpose: int) -> float:
    """In [0, 1)."""
    bits = k.streams[node, purpose] + _STEP
    k.streams[node, purpose] = bits
    bits = (bits ^ (bits >> 30)) * _FIRST_MIX
    bits = (bits ^ (bits >> 27)) * _SECOND_MIX
    return float((bits ^ (bits >> 31)) >> 11) * 2.0**-53
