"""Finds where SUMO took a vehicle off the road, and put it down elsewhere."""

import numpy as np

from dcep.core.movement import Floats
from dcep.traces.formats.base import ReadOptions, Samples, counted
from dcep.traces.gaps import FAR_LONGER
from dcep.traces.projection import centre, project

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
