"""Solves for the instants at which moving nodes cross each other's range.

Time is cut into slices in which a typical node covers about one range. A grid over the boxes that
nodes sweep in a slice names the pairs that can meet; only those have their quadratics solved.
"""

import heapq
import math

import numpy as np
from numpy.typing import NDArray

from dcep.core.compiling import entry, inner

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Track = tuple[int, int]  # a node's first corner, and the end of them. Numba would count references to a slice
Contacts = list[tuple[int, int, int, int]]

# Lets nodes that stand exactly one range apart hear each other despite rounding; a picometre per metre.
RANGE_SLACK = 1 + 1e-12


@inner
def _leg(corners: Floats, track: Track, corner: int, time: float) -> tuple[float, float, float, float, float]:
    """Position, velocity and end of the leg at `time`; `corner` is the first one after it."""
    if corner == track[0]:
        return corners[corner, 1], corners[corner, 2], 0.0, 0.0, corners[corner, 0]
    t0, x0, y0 = corners[corner - 1, 0], corners[corner - 1, 1], corners[corner - 1, 2]
    if corner == track[1]:
        return x0, y0, 0.0, 0.0, math.inf
    t1, x1, y1 = corners[corner, 0], corners[corner, 1], corners[corner, 2]
    vx, vy = (x1 - x0) / (t1 - t0), (y1 - y0) / (t1 - t0)
    return x0 + vx * (time - t0), y0 + vy * (time - t0), vx, vy, t1


@inner
def _next_corner(corners: Floats, track: Track, corner: int, time: float) -> int:
    while corner < track[1] and corners[corner, 0] <= time:
        corner += 1
    return corner


@inner
def _in_range(dx: float, dy: float, vx: float, vy: float, range_m: float) -> tuple[float, float]:
    """The interval of t in which |d + v t| <= range; reversed if there is none."""
    speed2 = vx * vx + vy * vy
    if speed2 < 1e-24:  # moving as one, up to rounding
        return (-math.inf, math.inf) if math.hypot(dx, dy) <= range_m * RANGE_SLACK else (1.0, 0.0)
    closest = -(dx * vx + dy * vy) / speed2
    spare = range_m * range_m - (dx + vx * closest) ** 2 - (dy + vy * closest) ** 2
    if not spare >= 0:  # or NaN: one of the two is absent
        return 1.0, 0.0
    half = math.sqrt(spare / speed2)
    return closest - half, closest + half


@inner
def _swept_box(
    corners: Floats, track: Track, corner: int, start: float, end: float
) -> tuple[float, float, float, float]:
    """Left, bottom, right and top; inside out if the node is absent throughout."""
    left = bottom = math.inf
    right = top = -math.inf
    last = _next_corner(corners, track, corner, end)
    for index in range(corner - 1, last + 1):
        if corner <= index < last:
            x, y = corners[index, 1], corners[index, 2]
        else:
            following, time = (corner, start) if index < corner else (last, end)
            x, y = _leg(corners, track, following, time)[:2]
        if not math.isnan(x):
            left, right, bottom, top = min(left, x), max(right, x), min(bottom, y), max(top, y)
    return left, bottom, right, top


@inner
def _nearby_pairs(boxes: Floats, range_m: float, most: int) -> list[tuple[int, int]]:
    """Pairs whose boxes are at most a range apart: a sweep along x inside horizontal bands.

    It stops soon after it has more than `most`.
    """
    reach = range_m * RANGE_SLACK
    present = [node for node in range(len(boxes)) if boxes[node, 0] < math.inf]
    floor, height = math.inf, reach
    for node in present:
        floor = min(floor, boxes[node, 1])
        height += (boxes[node, 3] - boxes[node, 1]) / len(present)
    heap = []
    for node in present:
        left, bottom, top = boxes[node, 0], boxes[node, 1], boxes[node, 3]
        for band in range(int((bottom - floor) / height), int((top + reach - floor) / height) + 1):
            heap.append((band, left, node))
    heapq.heapify(heap)  # Numba takes a second to compile `sort`
    entries = [heapq.heappop(heap) for _ in range(len(heap))]
    pairs: list[tuple[int, int]] = []
    for index, (band, _, a) in enumerate(entries):
        if len(pairs) > most:
            break
        for other in range(index + 1, len(entries)):
            other_band, left, b = entries[other]
            if other_band != band or left > boxes[a, 2] + reach:
                break
            bottom = max(boxes[a, 1], boxes[b, 1])
            # Of the bands that both boxes touch, only the lowest reports them.
            if bottom <= min(boxes[a, 3], boxes[b, 3]) + reach and int((bottom - floor) / height) == band:
                pairs.append((min(a, b), max(a, b)))
    return pairs


@inner
def _slice_count(offsets: Integers, corners: Floats, range_m: float, duration: float) -> int:
    path = 0.0
    for node in range(len(offsets) - 1):
        for index in range(offsets[node] + 1, offsets[node + 1]):
            t, x, y = corners[index, 0], corners[index, 1], corners[index, 2]
            if corners[index - 1, 0] < min(t, duration) and not math.isnan(x):
                path += math.hypot(x - corners[index - 1, 1], y - corners[index - 1, 2])
    nodes = len(offsets) - 1
    # More slices than a few per leg would not prune enough to pay for themselves.
    return 1 + int(min(path / range_m, 16.0 * len(corners)) / nodes)


@entry("link times")
def contacts(
    offsets: Integers, corners: Floats, range_m: float, duration: float, most: int
) -> Integers | None:
    """Rows of (a, b, up_ns, down_ns) within [0, duration].

    None if there are more than `most`, or twice as many pairs are near each other at once.
    """
    nodes = len(offsets) - 1
    slices = _slice_count(offsets, corners, range_m, duration)
    cursor = np.zeros(nodes, np.int64)  # each node's first corner after the slice's start
    boxes = np.empty((nodes, 4))
    found = [(0, 0, 0, 0)]  # the first row only gives the list its type
    latest = {0: 0}  # each pair's newest row, which a touching contact extends
    for step in range(slices):
        start, end = (
            duration * step / slices,
            duration if step + 1 == slices else duration * (step + 1) / slices,
        )
        for node in range(nodes):
            track = offsets[node], offsets[node + 1]
            cursor[node] = _next_corner(corners, track, max(cursor[node], track[0]), start)
            for side, place in enumerate(_swept_box(corners, track, cursor[node], start, end)):
                boxes[node, side] = place  # to assign a whole row takes a second to compile
        pairs = _nearby_pairs(boxes, range_m, 2 * most)
        for a, b in pairs:
            if len(pairs) > 2 * most or len(found) > most + 1:
                return None
            first, second = (offsets[a], offsets[a + 1]), (offsets[b], offsets[b + 1])
            i, j, time = cursor[a], cursor[b], start
            while time < end:
                i, j = _next_corner(corners, first, i, time), _next_corner(corners, second, j, time)
                ax, ay, avx, avy, a_end = _leg(corners, first, i, time)
                bx, by, bvx, bvy, b_end = _leg(corners, second, j, time)
                until = min(end, a_end, b_end)
                enter, leave = _in_range(ax - bx, ay - by, avx - bvx, avy - bvy, range_m)
                up, down = max(time, time + enter), min(until, time + leave)
                if up < down:
                    _add_contact(found, latest, a, b, round(up * 1e9), round(down * 1e9))
                time = until
    if len(found) > most + 1:
        return None
    rows = np.empty((len(found) - 1, 4), np.int64)
    for index in range(len(rows)):
        for column in range(4):
            rows[index, column] = found[index + 1][column]
    return rows


@inner
def _add_contact(found: Contacts, latest: dict[int, int], a: int, b: int, up: int, down: int) -> None:
    pair = a << 32 | b
    row = latest.setdefault(pair, 0)
    if row and found[row][3] >= up:
        found[row] = (a, b, found[row][2], down)
    else:
        latest[pair] = len(found)
        found.append((a, b, up, down))
