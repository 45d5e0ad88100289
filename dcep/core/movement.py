"""Piecewise-linear motion."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Point = tuple[float, float]

NO_ROAD = -1


@lru_cache(maxsize=16)
def numbered(nodes: int) -> tuple[str, ...]:
    """The labels of nodes that have no names."""
    return tuple(map(str, range(nodes)))


class Trajectory:
    """One node's corners, quick to ask for one time after another. At the instant of leaving, it is gone."""

    def __init__(self, corners: Floats) -> None:
        self.times_s, self._xs, self._ys = corners.T.tolist()

    def at(self, time_s: float) -> Point:
        times_s, xs, ys = self.times_s, self._xs, self._ys
        after = bisect_right(times_s, time_s)
        if after == 0:
            return xs[0], ys[0]
        before = after - 1
        if after == len(times_s):
            return xs[before], ys[before]
        done = (time_s - times_s[before]) / (times_s[after] - times_s[before])
        return xs[before] + (xs[after] - xs[before]) * done, ys[before] + (ys[after] - ys[before]) * done

    def velocity(self, time_s: float) -> Point:
        """In m/s, on the stretch that led up to that time. So it shows neither a jump nor the next turn."""
        times_s, xs, ys = self.times_s, self._xs, self._ys
        reached = bisect_left(times_s, time_s)
        before, after = max(reached - 1, 0), min(reached, len(times_s) - 1)
        seconds = times_s[after] - times_s[before] or 1.0  # at rest, before its corners and after them
        return (xs[after] - xs[before]) / seconds, (ys[after] - ys[before]) / seconds


class Odometry(NamedTuple):
    """What a file says beside each position. NaN where it says nothing."""

    speed: Floats  # m/s
    heading: Floats  # degrees clockwise from north
    road: NDArray[np.int32]  # indexes `roads`; NO_ROAD also in a junction
    roads: tuple[str, ...] = ()

    @classmethod
    def unknown(cls, count: int, roads: tuple[str, ...] = ()) -> "Odometry":
        return cls(np.full(count, np.nan), np.full(count, np.nan), np.full(count, NO_ROAD, np.int32), roads)

    def at(self, rows: NDArray[np.intp]) -> "Odometry":
        return Odometry(self.speed[rows], self.heading[rows], self.road[rows], self.roads)


@dataclass(frozen=True, eq=False)
class Movement:
    """Each node's corners, in time order. It moves straight between them and rests before and after.

    Two corners at one time are a jump; at that instant the node is at the later one. A corner whose
    x and y are NaN is nowhere: the node leaves by jumping there, and joins by jumping from there.
    """

    labels: tuple[str, ...]
    offsets: NDArray[np.int64]  # node i owns corners[offsets[i]:offsets[i + 1]]
    corners: Floats  # rows of time (s), x (m), y (m)

    @classmethod
    def from_tracks(cls, tracks: Sequence[ArrayLike], labels: Sequence[str] | None = None) -> "Movement":
        arrays = [np.asarray(track, dtype=np.float64).reshape(-1, 3) for track in tracks]
        return cls(
            labels=tuple(labels or numbered(len(arrays))),
            offsets=np.cumsum([0, *map(len, arrays)], dtype=np.int64),
            corners=np.concatenate(arrays),
        )

    @classmethod
    def nowhere(cls, labels: Sequence[str]) -> "Movement":
        """For nodes whose positions are not known."""
        return cls.from_tracks([[(0, np.nan, np.nan)]] * len(labels), labels)

    @property
    def nodes(self) -> int:
        return len(self.labels)

    @property
    def last_s(self) -> float:
        """When the last node comes to rest."""
        return float(self.corners[self.offsets[1:] - 1, 0].max())

    def track(self, node: int) -> Floats:
        return self.corners[self.offsets[node] : self.offsets[node + 1]]

    def trajectory(self, node: int) -> Trajectory:
        return Trajectory(self.track(node))

    def position(self, node: int, time_s: float) -> Point:
        """NaN while the node is absent. At the instant of leaving, it is still there."""
        track = self.track(node)
        last = max(int(np.searchsorted(track[:, 0], time_s, side="right")) - 1, 0)
        while last and np.isnan(track[last, 1]) and track[last - 1, 0] == time_s:
            last -= 1
        return Trajectory(track[last : last + (2 if track[last, 0] < time_s else 1)]).at(time_s)

    def positions(self, node: int, times_s: Floats) -> tuple[Floats, Floats]:
        """Its trajectory's x and y at many times. At the instant of leaving it is gone, as its links are."""
        track = self.track(node)
        after = np.searchsorted(track[:, 0], times_s, side="right")
        start, end = track[np.maximum(after - 1, 0)].T, track[np.minimum(after, len(track) - 1)].T
        done = np.divide(times_s - start[0], end[0] - start[0], np.zeros(len(after)), where=end[0] > start[0])
        return start[1] + (end[1] - start[1]) * done, start[2] + (end[2] - start[2]) * done

    def legs(self) -> tuple[NDArray[np.int64], Floats, Floats]:
        """The node, seconds and metres of each stretch between corners on which it is present; no jumps."""
        node = np.repeat(np.arange(self.nodes), np.diff(self.offsets))
        seconds, dx, dy = (np.diff(column) for column in self.corners.T)
        metres = np.hypot(dx, dy)
        real = (node[1:] == node[:-1]) & (seconds > 0) & ~np.isnan(metres)
        return node[1:][real], seconds[real], metres[real]

    def presence_s(self) -> Floats:
        """For how long each node is there, between its first corner and its last."""
        node, seconds, _ = self.legs()
        return np.bincount(node, seconds, self.nodes).astype(np.float64)

    def subset(self, nodes: Sequence[int]) -> "Movement":
        return Movement.from_tracks(
            [self.track(node) for node in nodes], [self.labels[node] for node in nodes]
        )

    def window(self, start_s: float, length_s: float, speed_factor: float = 1) -> "Movement":
        """That stretch of the motion, from time 0 and `speed_factor` times as fast. Then nodes rest."""
        tracks = []
        for node in range(self.nodes):
            track, end_s = self.track(node), start_s + length_s
            first = np.searchsorted(track[:, 0], start_s)
            last = np.searchsorted(track[:, 0], end_s, side="right")
            inside = track[first:last]
            head = (
                [] if len(inside) and inside[0, 0] == start_s else [(start_s, *self.position(node, start_s))]
            )
            tail = [] if len(inside) and inside[-1, 0] == end_s else [(end_s, *self.position(node, end_s))]
            tracks.append((np.vstack([*head, inside, *tail]) - (start_s, 0, 0)) / (speed_factor, 1, 1))
        return Movement.from_tracks(tracks, self.labels)
