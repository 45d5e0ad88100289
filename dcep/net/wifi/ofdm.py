"""802.11a, and 802.11p, which is the same at half the clock: their timing, and the NIST error model.

That takes the error rate of the uncoded modulation in white noise, and bounds the Viterbi decoder's from
it, by the first terms of the convolutional code's distance spectrum.
"""

import math

import numpy as np

from dcep.core.movement import Floats
from dcep.net.wifi.state import Timing

# By rate in 20 MHz: the bits on a subcarrier, and the k of a code of rate k / (k + 1).
_MODES = {6: (1, 1), 9: (1, 3), 12: (2, 1), 18: (2, 3), 24: (4, 1), 36: (4, 3), 48: (6, 2), 54: (6, 3)}
# By k: the wrong bits on all paths at each distance from the right one.
_SPECTRA = {
    1: dict(
        zip(
            range(10, 27, 2), (36, 211, 1404, 11633, 77433, 502690, 3322763, 21292910, 134365911), strict=True
        )
    ),
    2: dict(enumerate((3, 70, 285, 1276, 6160, 27128, 117019, 498860, 2103891, 8784123), 6)),
    3: dict(enumerate((42, 201, 1492, 10469, 62935, 379644, 2253373, 13073811, 75152755, 428005675), 5)),
}


def timing(width_mhz: int) -> Timing:
    symbol_ns, slot_ns = 80_000 // width_mhz, {20: 9_000, 10: 13_000}[width_mhz]
    sifs_ns = 4 * symbol_ns
    return Timing(
        slot_ns=slot_ns,
        sifs_ns=sifs_ns,
        difs_ns=sifs_ns + 2 * slot_ns,
        eifs_extra_ns=sifs_ns + 11 * symbol_ns,
        preamble_ns=5 * symbol_ns,
        header_ns=symbol_ns,
        detection_ns=4_000,
        symbol_ns=symbol_ns,
        extra_bits=22,  # the service field and the tail
        min_window=15,
        max_window=1023,
    )


def _uncoded_error(bits: int, sinr: Floats) -> Floats:
    levels = 2 ** (bits // 2)  # on each axis of a square constellation
    scale, spacing = (0.5, 1) if bits == 1 else ((1 - 1 / levels) * 2 / bits, 2 * (levels**2 - 1) / 3)
    return np.array([scale * math.erfc(z) for z in np.sqrt(sinr / spacing).tolist()])


def damage_per_us(width_mhz: int, mbps: float, sinr: Floats) -> Floats:
    """As in `dsss`."""
    bits, k = _MODES[round(mbps * 20 / width_mhz)]
    uncoded = _uncoded_error(bits, sinr)
    bhattacharyya = np.sqrt(4 * uncoded * (1 - uncoded))
    coded = sum(wrong * bhattacharyya**distance for distance, wrong in _SPECTRA[k].items()) / (2 * k)
    damage: Floats = -np.log1p(-np.minimum(coded, 0.5)) * mbps
    return damage
