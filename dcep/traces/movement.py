"""Piecewise-linear motion."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray


@lru_cache(maxsize=16)
def numbered(nodes: int) -> tuple[str, ...]:
    """The labels of nodes that have no names."""
    return tuple(map(str, range(nodes)))


@dataclass(frozen=True)
class Movement:
    """Each node's corners, in time order. It moves straight between them and rests before and after.

    Two corners at one time are a jump; at that instant the node is at the later one.
    """

    labels: tuple[str, ...]
    offsets: NDArray[np.int64]  # node i owns corners[offsets[i]:offsets[i + 1]]
    corners: NDArray[np.float64]  # rows of time (s), x (m), y (m)

    @classmethod
    def from_tracks(cls, tracks: Sequence[ArrayLike], labels: Sequence[str] | None = None) -> "Movement":
        arrays = [np.asarray(track, dtype=np.float64).reshape(-1, 3) for track in tracks]
        return cls(
            labels=tuple(labels or numbered(len(arrays))),
            offsets=np.cumsum([0, *map(len, arrays)], dtype=np.int64),
            corners=np.concatenate(arrays),
        )

    @property
    def nodes(self) -> int:
        return len(self.labels)

    def track(self, node: int) -> NDArray[np.float64]:
        return self.corners[self.offsets[node] : self.offsets[node + 1]]

    def position(self, node: int, time_s: float) -> tuple[float, float]:
        times, xs, ys = self.track(node).T
        return float(np.interp(time_s, times, xs)), float(np.interp(time_s, times, ys))

    def window(self, start_s: float, duration_s: float) -> "Movement":
        """The motion from `start_s` on, with that instant as time 0."""
        tracks = []
        for node in range(self.nodes):
            track = self.track(node)
            times = track[:, 0] - start_s
            inside = np.column_stack([times, track[:, 1:]])[(times > 0) & (times <= duration_s)]
            first = (0.0, *self.position(node, start_s))
            last = (duration_s, *self.position(node, start_s + duration_s))
            tracks.append(np.vstack([first, inside, last]))
        return Movement.from_tracks(tracks, self.labels)
