"""From timed positions, as a file lists them, to movement."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dcep.core.movement import Floats, Movement, Odometry
from dcep.core.units import MAX_NODES
from dcep.errors import InputError
from dcep.traces.base import ReadOptions, Recording, Samples, counted, natural_order
from dcep.traces.coordinates import TRUE_WITHIN_M, centre, great_circle_m, project
from dcep.traces.gaps import Indices, gaps

_BLOCK = 2**13  # samples at a time: the processor's cache holds them, and fresh memory costs more than sums
_FAR = f"samples lie over {TRUE_WITHIN_M // 1000:,} km from the middle, where distances are stretched"
_GAPS = "gaps between samples leave their node absent; max_gap_s=inf bridges them"


class _Sorted(NamedTuple):
    labels: list[str]
    node: NDArray[np.integer]
    time_s: Floats
    order: Indices | None  # None if the file's will do
    unsorted: int  # how many samples were out of time order


def recording_of(path: Path, samples: Samples, options: ReadOptions) -> Recording:
    if not len(samples.node):
        raise InputError(f"{path}: no positions")
    if len(samples.labels) > MAX_NODES:
        raise InputError(f"{path}: more than the limit of {MAX_NODES:,} nodes")
    labels, node, time_s, order, unsorted = _by_node_and_time(samples)

    def in_order(values: NDArray[Any], part: slice | Indices) -> NDArray[Any]:
        return values[part if order is None else order[part]]

    some = slice(None, None, max(1, len(node) // 1000))
    origin = centre(in_order(samples.y, some), in_order(samples.x, some)) if samples.geographic else None

    def metres(part: slice | Indices) -> tuple[Floats, Floats]:
        x, y = in_order(samples.x, part), in_order(samples.y, part)
        return project(y, x, origin) if origin else (x, y)

    same_node = node[1:] == node[:-1]
    travelled = same_node
    if samples.segment is not None:
        travelled = same_node & (np.diff(in_order(samples.segment, slice(None))) == 0)
    counts: dict[str, Any] = {
        "samples were out of time order, and were sorted": unsorted,
        "samples repeat their node's time, and count in the order of the file": np.count_nonzero(
            same_node & (time_s[1:] == time_s[:-1])
        ),
        _FAR: 0,
    }
    joined = travelled.copy()
    if options.max_gap_s is not None:
        joined &= np.diff(time_s) <= options.max_gap_s
    elif not samples.waypoints:
        joined[gaps(node, time_s, travelled, metres, samples.geographic)] = False
    counts[_GAPS] = np.count_nonzero(travelled) - np.count_nonzero(joined)

    start_s, end_s = float(time_s.min()), float(time_s.max())
    firsts = np.append(0, np.flatnonzero(~same_node) + 1)
    resting = np.full(
        len(labels), samples.always_present if options.always_present is None else options.always_present
    )
    if samples.lone_nodes_stay and options.always_present is None:
        resting |= (lone := np.diff(firsts, append=len(node)) == 1)
        text = "nodes have one sample, and stay there throughout; always_present=false makes it an instant"
        counts[text] = np.count_nonzero(lone) if start_s < end_s else 0
    movement, place = _layout(labels, firsts, time_s, joined, resting)

    path_m = np.zeros(len(labels))  # also across gaps, where a node went at least that far
    for start in range(0, len(node), _BLOCK):
        part = slice(start, start + _BLOCK + 1)  # with the next block's first, for the step to it
        x, y = metres(part)
        if origin:
            counts[_FAR] += int(np.count_nonzero((x * x + y * y)[:_BLOCK] > TRUE_WITHIN_M**2))
        steps = great_circle_m(x, y) if origin else np.sqrt(np.diff(x) ** 2 + np.diff(y) ** 2)
        np.add.at(path_m, node[part][1:], steps * travelled[start : start + _BLOCK])
        places = place(np.arange(start, start + len(x)))
        for target, values in zip(movement.corners.T, (time_s[part], x, y), strict=True):
            target[places] = values

    odometry = None
    if given := samples.odometry:
        own, places = given if order is None else given.at(order), place(np.arange(len(node)))
        odometry = Odometry.unknown(len(movement.corners), given.roads)
        odometry.speed[places], odometry.heading[places], odometry.road[places] = own[:3]

    notes, paths_m = (*samples.warnings, *counted(counts)), dict(zip(labels, path_m.tolist(), strict=True))
    return Recording(movement, start_s, end_s, notes, origin, paths_m, odometry=odometry)


def _by_node_and_time(samples: Samples) -> _Sorted:
    """Most files need only a radix sort by node, or none."""
    labels = natural_order(samples.labels)
    ranks, narrow = {label: rank for rank, label in enumerate(labels)}, np.min_scalar_type(len(labels))
    node = as_listed = samples.node.astype(narrow, copy=False)
    if labels != samples.labels:
        node = as_listed = np.array([ranks[label] for label in samples.labels], narrow)[samples.node]
    order, time_s, unsorted = None, samples.time_s, 0
    if (node[1:] < node[:-1]).any():
        order = np.argsort(node, kind="stable")
        node, time_s = node[order], time_s[order]
    same_node = node[1:] == node[:-1]
    if (same_node & (time_s[1:] < time_s[:-1])).any():
        order = np.lexsort((samples.time_s, as_listed))
        time_s, unsorted = samples.time_s[order], int(np.count_nonzero(same_node & (np.diff(order) < 0)))
    return _Sorted(labels, node, time_s, order, unsorted)


def _layout(
    labels: list[str], firsts: Indices, time_s: Floats, joined: NDArray[np.bool_], resting: NDArray[np.bool_]
) -> tuple[Movement, Callable[[Indices], Indices]]:
    """A movement whose samples are still to be filled in, and the corner that each sample becomes.

    It has a corner that is nowhere before each sample where a node joins, and after each where it leaves.
    """
    cuts, ends = np.flatnonzero(~joined), np.append(firsts[1:], len(time_s))
    joins = np.setdiff1d(np.append(0, cuts + 1), firsts[resting], assume_unique=True)
    leaves = np.setdiff1d(np.append(cuts, len(time_s) - 1), ends[resting] - 1, assume_unique=True)
    shifts = np.sort(np.concatenate([joins, leaves + 1]))

    def place(samples: Indices) -> Indices:
        return samples + np.searchsorted(shifts, samples, "right")

    corners = np.empty((len(time_s) + len(shifts), 3))
    for beside, side in (joins, -1), (leaves, 1):
        places = place(beside) + side
        corners[places, 0], corners[places, 1:] = time_s[beside], np.nan
    offsets = np.append(0, ends + np.searchsorted(joins, ends) + np.searchsorted(leaves, ends))
    return Movement(tuple(labels), offsets.astype(np.int64), corners), place
