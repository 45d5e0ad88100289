"""802.11b: its timing, and how fast interference destroys a frame when all signals are equally strong.

The formulas are the textbook ones for differential phase keying, and for CCK taken as biorthogonal
signalling with 16 code words (twice over at 11 Mb/s). Thermal noise is left out.
"""

import math
from functools import cache

import numpy as np

from dcep.net.wifi.state import Phy

PHY = Phy(
    slot_ns=20_000,
    sifs_ns=10_000,
    difs_ns=50_000,
    eifs_extra_ns=314_000,
    preamble_ns=192_000,  # the long one
    detection_ns=4_000,
    symbol_ns=1_000,
    extra_bits=0,
    min_window=31,
    max_window=1023,
)
CHANNEL_MHZ = 22
CCK_SYMBOLS_PER_US = 1.375
MAX_INTERFERERS = 15  # more are counted as this many; nothing survives them


def _biorthogonal_error(energy: float) -> float:
    """The chance to mistake one of 16 code words, at this ratio of symbol energy to noise density."""
    outputs, step = np.linspace(0, 16, 401, retstep=True)  # of the right word's correlator
    density = np.exp(-((outputs - math.sqrt(2 * energy)) ** 2) / 2) / math.sqrt(2 * math.pi)
    others_smaller = np.array([math.erf(output / math.sqrt(2)) for output in outputs]) ** 7
    return 1 - math.fsum(density * others_smaller) * float(step)


def _damage_per_us(mbps: float, sinr: float) -> float:
    if mbps > 2:
        words = mbps / 5.5  # per symbol; each carries four bits
        energy = sinr * CHANNEL_MHZ / CCK_SYMBOLS_PER_US / words / 2  # ns-3's convention has the half
        return -math.log1p(-_biorthogonal_error(energy)) * words * CCK_SYMBOLS_PER_US
    energy = sinr * CHANNEL_MHZ / mbps
    if mbps == 1:
        bit_error = math.exp(-energy) / 2
    else:
        root = math.sqrt(2)
        bit_error = (root + 1) / math.sqrt(8 * math.pi * root * energy) * math.exp((root - 2) * energy)
    return -math.log1p(-min(bit_error, 0.5)) * mbps


@cache
def error_rates(mbps: float) -> tuple[float, ...]:
    """By number of interferers: the r for which t nanoseconds of payload survive with chance exp(-r t)."""
    rates = (_damage_per_us(mbps, 1 / count) / 1000 for count in range(1, MAX_INTERFERERS + 1))
    return (0.0, *(float(f"{rate:.6g}") for rate in rates))  # rounded, so that no libm's last digit shows
