"""Finds the gaps in sampled tracks, across which nobody knows where a node was."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from dcep.core.movement import Floats
from dcep.traces.base import ReadOptions, Samples, counted
from dcep.traces.coordinates import centre, project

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


# What a vehicle may cover beyond its speed at either end of a step.
_STRETCH = 1.5  # a lane may be drawn longer than it is
_SPURT_MPS2 = 2.0  # times the step squared: at full throttle, and then full brake
_TOP_SPEED_MPS = 70.0  # where the file gives none
_HOP_M = 30.0  # to another lane, across a junction without lanes, or into a bus


def cut_at_teleports(samples: Samples, timesteps_s: Floats, speeds: Floats, options: ReadOptions) -> Samples:
    """A node is absent where it misses timesteps and turns up elsewhere, or outruns its speed."""
    timesteps_s = np.unique(timesteps_s)
    order = np.argsort(samples.time_s, kind="stable")
    order = order[np.argsort(samples.node[order], kind="stable")]
    x, y = samples.x, samples.y
    if samples.geographic:
        x, y = project(y, x, centre(y, x))
    time_s, same_node = samples.time_s[order], np.diff(samples.node[order]) == 0
    metres, seconds = np.hypot(np.diff(x[order]), np.diff(y[order])), np.diff(time_s)

    steps = np.diff(np.searchsorted(timesteps_s, samples.time_s)[order])
    # Vehicles may report only at every so many timesteps.
    missed = steps > (steps[same_node].min() if same_node.sum() > 3 and steps[same_node].all() else 1)
    if len(timesteps_s) > 1:  # a file may leave out the empty ones
        missed |= seconds > FAR_LONGER * np.median(np.diff(timesteps_s))
    speed = np.maximum(speeds[order[1:]], speeds[order[:-1]])
    # The mesoscopic model holds a moving vehicle at the start of its edge, and then lets it catch up.
    held = np.append(False, same_node & (2 * metres < speed * seconds))
    speed = np.nan_to_num(speed, nan=_TOP_SPEED_MPS)
    since_s = time_s[np.maximum.accumulate(np.where(held, 0, np.arange(len(held))))]
    reach_m = _STRETCH * speed * (time_s[1:] - since_s[:-1]) + _SPURT_MPS2 * seconds**2 + _HOP_M
    teleports = same_node & (metres > np.where(missed, 0, reach_m))
    cut = teleports if options.max_gap_s is None else teleports & (seconds > options.max_gap_s)

    segment = np.zeros(len(order), np.int32)
    segment[order[1:]] = np.cumsum(cut, dtype=np.int32)
    counts = {
        "teleports or missed timesteps leave their node absent; max_gap_s=inf bridges them": int(cut.sum()),
        "teleports or missed timesteps are within max_gap_s, and are bridged": int((teleports & ~cut).sum()),
    }
    return samples._replace(segment=segment, warnings=(*samples.warnings, *counted(counts)))
