"""From timed positions, as a file lists them, to movement."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dcep.errors import InputError
from dcep.traces.formats.base import Format, Head, ReadOptions, Recording, Samples, natural_order
from dcep.traces.movement import Floats, Movement
from dcep.traces.projection import TRUE_WITHIN_M, centre, great_circle_m, project
from dcep.units import MAX_NODES


def sampled_format(
    name: str, recognises: Callable[[Head], int], samples: Callable[[Path, ReadOptions], Samples]
) -> Format:
    """A format whose files are lists of timed positions."""
    return Format(
        name, recognises, lambda path, options: recording_of(path, samples(path, options), options), samples
    )


def recording_of(path: Path, samples: Samples, options: ReadOptions) -> Recording:
    if not len(samples.node):
        raise InputError(f"{path}: no positions")
    if len(samples.labels) > MAX_NODES:
        raise InputError(f"{path}: more than the limit of {MAX_NODES:,} nodes")
    samples, unsorted = _by_node_and_time(samples)
    labels, node, time_s, x, y = samples[:5]
    origin = centre(y, x) if samples.geographic else None
    if origin:
        x, y = project(y, x, origin)

    firsts = np.searchsorted(node, np.arange(len(labels), dtype=node.dtype))
    same_node, gaps = node[1:] == node[:-1], np.diff(time_s)
    joined = same_node if samples.segment is None else same_node & (np.diff(samples.segment) == 0)
    steps = great_circle_m(x, y) if origin else np.sqrt(np.diff(x) ** 2 + np.diff(y) ** 2)
    steps[~joined] = 0
    path_m = [float(part.sum()) for part in np.split(steps, firsts[1:])]
    counts = {
        "samples were out of time order, and were sorted": unsorted,
        "samples repeat their node's time, and count in the order of the file": np.count_nonzero(
            same_node & (gaps == 0)
        ),
        f"samples lie over {TRUE_WITHIN_M // 1000:,} km from the middle, where distances are stretched": (
            _count_far(x, y) if origin else 0
        ),
    }
    if options.max_gap_s is not None:
        joined = joined & (gaps <= options.max_gap_s)
    elif not samples.always_present and joined.any():
        stride = 1 + len(gaps) // 100_000
        some = gaps[::stride][joined[::stride]]
        usual = max(60.0, 20 * float(np.median(some if len(some) else gaps[joined])))
        text = f"gaps of over {usual:,.0f} s are bridged straight; max_gap_s makes the node absent instead"
        counts[text] = np.count_nonzero(joined & (gaps > usual))

    start_s, end_s = float(time_s.min()), float(time_s.max())
    resting = np.full(len(labels), samples.always_present or bool(options.always_present))
    if options.always_present is False:
        resting[:] = False
    elif samples.lone_nodes_stay and not resting.all():
        resting = np.diff(firsts, append=len(node)) == 1
        text = "nodes have one sample, and stay there throughout; always_present=false makes it an instant"
        counts[text] = np.count_nonzero(resting) if start_s < end_s else 0
    movement = _movement(labels, firsts, (time_s, x, y), joined, resting)
    notes = (*samples.warnings, *(f"{count:,} {text}" for text, count in counts.items() if count))
    return Recording(movement, start_s, end_s, notes, origin, dict(zip(labels, path_m, strict=True)))


def _by_node_and_time(samples: Samples) -> tuple[Samples, int]:
    """Also counts those that were out of time order. Most files need only a radix sort by node, or none."""
    labels = natural_order(samples.labels)
    ranks = {label: rank for rank, label in enumerate(labels)}
    node = np.array([ranks[label] for label in samples.labels], np.min_scalar_type(len(labels)))[samples.node]
    order: slice | NDArray[np.intp] = slice(None)
    if (node[1:] < node[:-1]).any():
        order = np.argsort(node, kind="stable")
    in_order, time_s, unsorted = node[order], samples.time_s[order], 0
    same_node = in_order[1:] == in_order[:-1]
    if (same_node & (time_s[1:] < time_s[:-1])).any():
        order = np.lexsort((samples.time_s, node))
        time_s, unsorted = samples.time_s[order], int(np.count_nonzero(same_node & (np.diff(order) < 0)))
    segment = None if samples.segment is None else samples.segment[order]
    x, y = samples.x[order], samples.y[order]
    return samples._replace(labels=labels, node=in_order, time_s=time_s, x=x, y=y, segment=segment), unsorted


def _count_far(x: Floats, y: Floats) -> int:
    if np.hypot(max(x.max(), -x.min()), max(y.max(), -y.min())) <= TRUE_WITHIN_M:
        return 0
    return int(np.count_nonzero(x * x + y * y > TRUE_WITHIN_M**2))


def _movement(
    labels: Sequence[str],
    firsts: NDArray[np.intp],
    columns: tuple[Floats, Floats, Floats],
    joined: NDArray[np.bool_],
    resting: NDArray[np.bool_],
) -> Movement:
    """Puts a corner that is nowhere before each sample where a node joins, and after each where it leaves."""
    time_s, cuts = columns[0], np.flatnonzero(~joined)
    ends = np.append(firsts[1:], len(time_s))
    joins = np.setdiff1d(np.append(0, cuts + 1), firsts[resting], assume_unique=True)
    leaves = np.setdiff1d(np.append(cuts, len(time_s) - 1), ends[resting] - 1, assume_unique=True)

    def place(sample: NDArray[np.intp]) -> NDArray[np.intp]:
        return sample + np.searchsorted(joins, sample, "right") + np.searchsorted(leaves, sample)

    corners = np.empty((len(time_s) + len(joins) + len(leaves), 3))
    somewhere = np.ones(len(corners), bool)
    for beside, side in (joins, -1), (leaves, 1):
        places = place(beside) + side
        somewhere[places] = False
        corners[places, 0], corners[places, 1:] = time_s[beside], np.nan
    for target, column in zip(corners.T, columns, strict=True):
        target[somewhere] = column
    offsets = np.append(0, ends + np.searchsorted(joins, ends) + np.searchsorted(leaves, ends))
    return Movement(tuple(labels), offsets.astype(np.int64), corners)
