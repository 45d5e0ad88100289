"""802.11b: its timing, and how fast noise and interference destroy a frame.

The formulas are the textbook ones for differential phase keying, and for CCK taken as biorthogonal
signalling with 16 code words (twice over at 11 Mb/s).
"""

import math

import numpy as np

from dcep.core.movement import Floats
from dcep.net.wifi.state import Timing

TIMING = Timing(
    slot_ns=20_000,
    sifs_ns=10_000,
    difs_ns=50_000,
    eifs_extra_ns=314_000,
    preamble_ns=192_000,  # the long one
    header_ns=48_000,
    detection_ns=4_000,
    symbol_ns=1_000,
    extra_bits=0,
    min_window=31,
    max_window=1023,
)
CHANNEL_MHZ = 22
CCK_SYMBOLS_PER_US = 1.375


def _biorthogonal_error(energy: Floats) -> Floats:
    """The chance to mistake one of 16 code words, at these ratios of symbol energy to noise density."""
    outputs, step = np.linspace(-8, 12, 501, retstep=True)  # of the right word's correlator
    another_larger = 1 - np.array([math.erf(max(output, 0) / math.sqrt(2)) for output in outputs]) ** 7
    density = np.exp(-((outputs - np.sqrt(2 * energy)[:, None]) ** 2) / 2) / math.sqrt(2 * math.pi)
    chance: Floats = (density * another_larger).sum(axis=1) * step
    return chance


def damage_per_us(mbps: float, sinr: Floats) -> Floats:
    """The r for which t microseconds at that rate survive with chance exp(-r t)."""
    if mbps > 2:
        words = mbps / 5.5  # per symbol; each carries four bits
        energy = sinr * CHANNEL_MHZ / CCK_SYMBOLS_PER_US / words / 2  # ns-3's convention has the half
        return -np.log1p(-_biorthogonal_error(energy)) * words * CCK_SYMBOLS_PER_US
    energy = sinr * CHANNEL_MHZ / mbps
    if mbps == 1:
        bit_error = np.exp(-energy) / 2
    else:
        root = math.sqrt(2)
        bit_error = (root + 1) / np.sqrt(8 * math.pi * root * energy) * np.exp((root - 2) * energy)
    damage: Floats = -np.log1p(-np.minimum(bit_error, 0.5)) * mbps
    return damage
