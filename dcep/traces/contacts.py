"""Who could hear whom and when, with no positions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray


def merged(pairs: NDArray[np.int64], starts: NDArray[Any], ends: NDArray[Any]) -> tuple[NDArray[Any], ...]:
    """The same three, with a pair's intervals that overlap or touch made one; sorted by start, then pair."""
    # Sweep each pair's starts and ends in time order, starts first: an interval spans a positive count.
    pairs, times, steps = np.tile(pairs, 2), np.concatenate([starts, ends]), np.repeat([1, -1], len(starts))
    order = np.lexsort((-steps, times, pairs))
    pairs, times, steps = pairs[order], times[order], steps[order]
    live = np.cumsum(steps)
    opens, closes = (steps == 1) & (live == 1), live == 0
    order = np.lexsort((pairs[opens], times[opens]))
    return pairs[opens][order], times[opens][order], times[closes][order]


@dataclass(frozen=True, eq=False)
class Contacts:
    """A row per contact, with a < b. Those of one pair neither overlap nor touch, but may last no time."""

    labels: tuple[str, ...]
    a: NDArray[np.int64]
    b: NDArray[np.int64]
    start_s: NDArray[np.float64]
    end_s: NDArray[np.float64]

    @classmethod
    def from_intervals(cls, labels: Sequence[str], a: Any, b: Any, start_s: Any, end_s: Any) -> "Contacts":
        """In any order. `a` and `b` index `labels` and differ, and no interval ends before it starts."""
        a, b = np.asarray(a, np.int64), np.asarray(b, np.int64)
        pairs = np.minimum(a, b) * len(labels) + np.maximum(a, b)
        pairs, start_s, end_s = merged(pairs, np.asarray(start_s, np.float64), np.asarray(end_s, np.float64))
        return cls(tuple(labels), pairs // len(labels), pairs % len(labels), start_s, end_s)

    @property
    def nodes(self) -> int:
        return len(self.labels)

    def presence_s(self) -> NDArray[np.float64]:
        """The summed length of each node's contacts."""
        seconds = np.tile(self.end_s - self.start_s, 2)
        return np.bincount(np.concatenate([self.a, self.b]), seconds, self.nodes).astype(np.float64)

    def subset(self, nodes: Sequence[int]) -> "Contacts":
        renumbered = np.full(self.nodes, -1)
        renumbered[list(nodes)] = np.arange(len(nodes))
        a, b = renumbered[self.a], renumbered[self.b]
        kept = (a >= 0) & (b >= 0)
        labels = [self.labels[node] for node in nodes]
        return Contacts.from_intervals(labels, a[kept], b[kept], self.start_s[kept], self.end_s[kept])

    def window(self, start_s: float, length_s: float, speed_factor: float = 1) -> "Contacts":
        """That stretch of the contacts, from time 0 and played `speed_factor` times as fast."""
        kept = (self.end_s >= start_s) & (self.start_s <= start_s + length_s)
        starts, ends = (
            np.clip(times[kept] - start_s, 0, length_s) / speed_factor for times in (self.start_s, self.end_s)
        )
        return replace(self, a=self.a[kept], b=self.b[kept], start_s=starts, end_s=ends)
