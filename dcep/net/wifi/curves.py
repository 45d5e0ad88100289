"""Functions of a positive number as tables, which are several times quicker than their formulas.

A curve has 32 points in each octave, so a float's own bits say where to look. Between them it is straight,
which is right to about 0.01 dB.
"""

import numpy as np

from dcep.net.wifi.compiler import compiled
from dcep.net.wifi.state import State

# The rows of `State.curves`. The first four give the damage per nanosecond by SINR.
DATA, BROADCAST, ACK, HEADER, MEAN_POWER, FADE_DOWN, FADE_UP = range(7)

_OCTAVES, _STEP_BITS = 32, 47  # on each side of 1; and the bits of a mantissa that lie between two points
_LEAST, _MOST = (1023 - _OCTAVES) << 52, (1023 + _OCTAVES) << 52
_UNSIGNED, _PER_STEP = (1 << 63) - 1, 2.0**-_STEP_BITS

POINTS = (np.arange(_LEAST >> _STEP_BITS, (_MOST >> _STEP_BITS) + 1) << _STEP_BITS).view(np.float64)


@compiled
def curve(k: State, row: int, x: float) -> float:
    """Level beyond its ends. NaN counts as infinite."""
    bits = min(max(int(np.float64(x).view(np.int64)) & _UNSIGNED, _LEAST), _MOST - 1) - _LEAST
    place = bits >> _STEP_BITS
    low, high = k.curves[row, place], k.curves[row, place + 1]
    return low + (high - low) * ((bits - (place << _STEP_BITS)) * _PER_STEP)
