"""Named random streams: a draw for one purpose or node never shifts another's."""

import hashlib
import math
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

_STANDARD_NORMAL = NormalDist()


def stream_seed(seed: int, purpose: str, node: int | str = "") -> int:
    """A 64-bit seed that depends on nothing but its arguments."""
    digest = hashlib.blake2b(f"{seed}/{purpose}/{node}".encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little")


class Stream:
    """Draws built on PCG64's raw integers, which, unlike `Generator`'s methods, NumPy never changes."""

    def __init__(self, seed: int, purpose: str, node: int | str = "") -> None:
        self._bits = np.random.PCG64(stream_seed(seed, purpose, node))

    def uniform(self, low: float = 0.0, high: float = 1.0) -> float:
        return low + (high - low) * (int(self._bits.random_raw()) >> 11) * 2.0**-53

    def uniforms(self, count: int) -> NDArray[np.float64]:
        """What so many calls of `uniform` give."""
        return np.asarray((self._bits.random_raw(count) >> 11) * 2.0**-53)

    def normal(self) -> float:
        return _STANDARD_NORMAL.inv_cdf(self.uniform() or 0.5)

    def exponential(self, mean: float) -> float:
        return -mean * math.log1p(-self.uniform())

    def below(self, count: int) -> int:
        return int(self._bits.random_raw()) * count >> 64
