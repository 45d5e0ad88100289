"""Finds the gaps in sampled tracks, across which nobody knows where a node was."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from dcep.core.movement import Floats

Indices = NDArray[np.intp]

FAR_LONGER = 10  # times the sampling interval
SHORTEST_S = 10.0
AROUND = 8  # the intervals on either side tell the rate, which a tracker may change on its way

# How far from its last sample a node may turn up, and have stayed put.
GPS_JITTER_M = 50.0
PLANE_JITTER_M = 10.0  # positions in metres are often indoors, or simulated
LONGEST_STEP_M = 200.0  # a tracker that logs only on the move wakes up a step or two away


def gaps(
    node: NDArray[np.integer],
    time_s: Floats,
    joined: NDArray[np.bool_],
    positions: Callable[[Indices], tuple[Floats, Floats]],
    geographic: bool,
) -> Indices:
    """The samples after which a node is unseen for far longer than usual, and turns up elsewhere.

    Samples are by node and time. `joined` says which lead to the next, and `positions` gives their metres.
    """
    seconds = np.diff(time_s)
    timed = joined & (seconds > 0)
    usable_s = seconds[timed]
    if usable_s.max(initial=0) <= max(SHORTEST_S, FAR_LONGER * usable_s.min(initial=np.inf)):
        return np.empty(0, np.intp)
    steps, owner = np.flatnonzero(timed), node[1:][timed]
    long = _far_longer(usable_s, owner)
    if geographic:  # a receiver with two fixes has no rate of its own, so it goes by the others'
        only = np.flatnonzero(np.bincount(owner)[owner] == 1)
        usual_s = np.median(usable_s) if len(only) else 0
        long = np.union1d(long, only[usable_s[only] > max(SHORTEST_S, FAR_LONGER * usual_s)])

    def metres(intervals: Indices) -> Floats:
        (x, y), (next_x, next_y) = (positions(steps[intervals.ravel()] + end) for end in (0, 1))
        return np.hypot(next_x - x, next_y - y).reshape(intervals.shape)

    moved_m = metres(long)
    moved = moved_m > (GPS_JITTER_M if geographic else PLANE_JITTER_M)
    near = moved & (moved_m <= LONGEST_STEP_M)
    own = long[near, None]
    around = own + np.arange(-AROUND, AROUND + 1)
    inside = around.clip(0, len(steps) - 1)
    others = (around == inside) & (around != own) & (owner[inside] == owner[own])
    steps_m = np.where(others, metres(inside), np.nan)
    steps_m[~others.any(axis=1)] = 0
    moved[near] = moved_m[near] > 2 * np.nanmedian(steps_m, axis=1)
    return np.asarray(steps[long[moved]])


def _far_longer(seconds: Floats, node: NDArray[np.integer]) -> Indices:
    """The intervals that are far longer than most of their node's around them."""
    votes = np.zeros(len(node), np.int8)
    rough_s = seconds.astype(np.float32)  # half the memory to go through
    bound_s = rough_s * FAR_LONGER
    for shift in range(1, AROUND + 1):
        earlier, later = slice(None, -shift), slice(shift, None)
        same_node = (node[earlier] == node[later]).view(np.int8)
        for own, other in (earlier, later), (later, earlier):
            votes[own] += same_node * (2 * (rough_s[own] > bound_s[other]).view(np.int8) - 1)
    return np.flatnonzero((votes > 0) & (rough_s > SHORTEST_S))
