"""From timed positions, as a file lists them, to movement."""

from collections.abc import Callable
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
    labels = natural_order(samples.labels)
    ranks = {label: rank for rank, label in enumerate(labels)}
    node = np.array([ranks[label] for label in samples.labels], np.int32)[samples.node]
    order = np.lexsort((samples.time_s, node))
    node, time_s, x, y = node[order], samples.time_s[order], samples.x[order], samples.y[order]
    origin = centre(y, x) if samples.geographic else None
    if origin:
        x, y = project(y, x, origin)

    same_node, gaps = np.diff(node) == 0, np.diff(time_s)
    joined = same_node if samples.segment is None else same_node & (np.diff(samples.segment[order]) == 0)
    steps = great_circle_m(x, y) if origin else np.hypot(np.diff(x), np.diff(y))
    path_m = np.bincount(node[1:][joined], steps[joined], len(labels))
    counts = {
        "samples were out of time order, and were sorted": np.count_nonzero(same_node & (np.diff(order) < 0)),
        "samples repeat their node's time, and count in the order of the file": np.count_nonzero(
            same_node & (gaps == 0)
        ),
        f"samples lie over {TRUE_WITHIN_M // 1000:,} km from the middle, where distances are stretched": (
            np.count_nonzero(np.hypot(x, y) > TRUE_WITHIN_M) if origin else 0
        ),
    }
    if options.max_gap_s is not None:
        joined = joined & (gaps <= options.max_gap_s)
    elif not samples.always_present and joined.any():
        usual = max(60.0, 20 * float(np.median(gaps[joined][:100_000])))
        text = f"gaps of over {usual:,.0f} s are bridged straight; max_gap_s makes the node absent instead"
        counts[text] = np.count_nonzero(joined & (gaps > usual))

    resting = samples.always_present if options.always_present is None else options.always_present
    movement = _movement(labels, node, np.column_stack([time_s, x, y]), same_node, joined, resting)
    notes = (*samples.warnings, *(f"{count:,} {text}" for text, count in counts.items() if count))
    lengths = dict(zip(labels, path_m.tolist(), strict=True))
    return Recording(movement, float(time_s.min()), float(time_s.max()), notes, origin, lengths)


def _movement(
    labels: list[str],
    node: NDArray[np.int32],
    corners: Floats,
    same_node: NDArray[np.bool_],
    joined: NDArray[np.bool_],
    resting: bool,
) -> Movement:
    """Puts a corner that is nowhere before each sample where a node joins, and after each where it leaves."""
    cut = np.concatenate([[not resting], ~joined & (same_node | (not resting)), [not resting]])
    leaves, joins = np.flatnonzero(cut[1:]), np.flatnonzero(cut[:-1])
    beside = np.concatenate([leaves, joins])
    nowhere = corners[beside] * (1, np.nan, np.nan)
    corners = np.insert(corners, np.concatenate([leaves + 1, joins]), nowhere, axis=0)
    sizes = np.bincount(node, minlength=len(labels)) + np.bincount(node[beside], minlength=len(labels))
    return Movement(tuple(labels), np.concatenate([[0], np.cumsum(sizes)]), corners)
