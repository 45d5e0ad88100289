"""Named random streams: a draw for one purpose or node never shifts another's."""

import hashlib
import math
from functools import cached_property
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

_STANDARD_NORMAL = NormalDist()
_BLOCK = 32  # raw integers, which cost NumPy little more than one


def stream_seed(seed: int, purpose: str, node: int | str = "") -> int:
    """A 64-bit seed that depends on nothing but its arguments."""
    digest = hashlib.blake2b(f"{seed}/{purpose}/{node}".encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little")


def stream_seeds(seed: int, purpose: str, nodes: int) -> NDArray[np.uint64]:
    """The `stream_seed` of each node from 0."""
    shared = hashlib.blake2b(f"{seed}/{purpose}/".encode(), digest_size=8)
    hashes = [shared.copy() for _ in range(nodes)]
    for node, each in enumerate(hashes):
        each.update(b"%d" % node)
    return np.frombuffer(b"".join([each.digest() for each in hashes]), "<u8")


class Stream:
    """Draws built on PCG64's raw integers, which, unlike `Generator`'s methods, NumPy never changes."""

    def __init__(self, seed: int, purpose: str, node: int | str = "") -> None:
        self._name = seed, purpose, node
        self._drawn: list[int] = []  # and not yet used; the next is last

    @cached_property
    def _bits(self) -> np.random.PCG64:
        """Seeding takes as long as a hundred draws, and many streams are never drawn from."""
        return np.random.PCG64(stream_seed(*self._name))

    def _draw(self) -> list[int]:
        self._drawn += self._bits.random_raw(_BLOCK)[::-1].tolist()
        return self._drawn

    def uniform(self, low: float = 0.0, high: float = 1.0) -> float:
        return low + (high - low) * ((self._drawn or self._draw()).pop() >> 11) * 2.0**-53

    def uniforms(self, count: int) -> NDArray[np.float64]:
        """What so many calls of `uniform` give."""
        drawn = np.array([self._drawn.pop() for _ in self._drawn[:count]], np.uint64)
        raw = np.concatenate([drawn, self._bits.random_raw(count - len(drawn))])
        return np.asarray((raw >> 11) * 2.0**-53)

    def normal(self) -> float:
        return _STANDARD_NORMAL.inv_cdf(self.uniform() or 0.5)

    def exponential(self, mean: float) -> float:
        return -mean * math.log1p(-self.uniform())

    def below(self, count: int) -> int:
        return (self._drawn or self._draw()).pop() * count >> 64
