"""What a vehicle knows of its own motion at a time: only how it has moved up to then."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from dcep.core.movement import NO_ROAD, Floats, Odometry

STEP_S = 1.0  # the shortest time over which a change is measured, so that rounded positions make no jolts
STILL_M = 0.5  # a shorter step shows no direction
_EXACT_S = 1e-9  # a sample counts from its own time on, however that was rounded


class Motion(NamedTuple):
    """At some times. NaN is what cannot be told yet."""

    speed: Floats  # m/s
    acceleration: Floats  # m/s², along its way
    heading: Floats  # degrees clockwise from north


def motion(corners: Floats, odometry: Odometry | None, times_s: Floats) -> Motion:
    """From the speeds and headings that were recorded at its corners, and else from its positions."""
    found = np.full((3, len(times_s)), np.nan)
    for part, asked in _stretches(corners, times_s):
        own, at_s = corners[part], times_s[asked]
        speeds, headings = (odometry.speed[part], odometry.heading[part]) if odometry else (np.nan, np.nan)
        if np.isnan(speeds).any() or np.isnan(headings).any():
            found[:, asked] = _derived(own, at_s)
        if odometry and not np.isnan(speeds).any():
            found[:2, asked] = _recorded(own[:, 0], odometry.speed[part], at_s)
        if odometry and not np.isnan(headings).any():
            found[2, asked] = odometry.heading[part][_latest(own[:, 0], at_s)]
    return Motion(*found)


def _stretches(corners: Floats, times_s: Floats) -> Iterator[tuple[slice, slice]]:
    """The corners between two jumps or absences, and the ascending times that they cover.

    Nothing is measured across a jump, or a teleport would pass for a sprint and a crash.
    """
    time_s, x, y = corners.T
    stays = (np.diff(x) == 0) & (np.diff(y) == 0)
    joined = ~np.isnan(np.diff(x)) & ((np.diff(time_s) > 0) | stays)
    firsts = np.append(0, np.flatnonzero(~joined) + 1)
    begins = np.searchsorted(times_s, time_s[firsts] - _EXACT_S)
    for first, end, begin, stop in zip(
        firsts, [*firsts[1:], len(corners)], begins, [*begins[1:], len(times_s)], strict=True
    ):
        if begin < stop and not np.isnan(x[first]):
            yield slice(first, end), slice(begin, stop)


def _latest(known_s: Floats, times_s: Floats) -> NDArray[np.intp]:
    """Of each time, the last of those known that is no later; -1 if none is."""
    return np.searchsorted(known_s, times_s + _EXACT_S, side="right") - 1


def _recorded(known_s: Floats, speeds: Floats, times_s: Floats) -> tuple[Floats, Floats]:
    """A sample holds until the next. So the values are the same however often they are read."""
    now = _latest(known_s, times_s)
    before = _latest(known_s, known_s[now] - STEP_S)
    seconds = np.where(before < 0, np.nan, known_s[now] - known_s[before])
    return speeds[now], (speeds[now] - speeds[before]) / seconds


def _steps_s(corners: Floats, times_s: Floats) -> Floats:
    return np.arange(int((times_s[-1] - corners[0, 0]) / STEP_S) + 2) * STEP_S + float(corners[0, 0])


def _derived(corners: Floats, times_s: Floats) -> Motion:
    """Once a step. The middle one of the last three steps counts, as a change of lane lengthens only one."""
    known_s, x, y = corners.T
    steps_s = _steps_s(corners, times_s)
    path_m = np.append(0, np.hypot(np.diff(x), np.diff(y)).cumsum())
    metres, east, north = (
        np.diff(np.interp(steps_s, known_s, each), prepend=np.nan) for each in (path_m, x, y)
    )
    middle = np.arange(len(steps_s))
    if len(middle) > 3:
        middle[3:] += np.argsort(sliding_window_view(metres[1:].round(6), 3), kind="stable")[:, 1] - 2
    speeds = metres[middle] / STEP_S
    moved = np.maximum.accumulate(np.where(np.hypot(east, north)[middle] >= STILL_M, middle, 0))
    headings = np.degrees(np.arctan2(east, north))[moved] % 360
    # Between sparse corners, the speed may have changed at any time: so it is taken to have done so evenly.
    legs_s = np.diff(known_s, prepend=known_s[0])[_latest(known_s, steps_s)]
    back = np.maximum(1, (legs_s / STEP_S).round()).astype(int)
    settled = np.where(np.arange(len(speeds)) < 3, np.nan, speeds)
    earlier = np.arange(len(speeds)) - back
    earlier = np.where(np.arange(len(speeds)) > 3, earlier.clip(3), 0)
    accelerations = (speeds - settled[earlier]) / (back * STEP_S)
    now = _latest(steps_s, times_s)
    return Motion(speeds[now], accelerations[now], headings[now])


def on_roads(corners: Floats, odometry: Odometry, times_s: Floats) -> tuple[NDArray[np.int32], Floats]:
    """Its road at each time, and for how long it has been on it. A junction counts as the road before it."""
    roads, dwell_s = np.full(len(times_s), NO_ROAD, np.int32), np.full(len(times_s), np.nan)
    for part, asked in _stretches(corners, times_s):
        known_s, own = corners[part, 0], odometry.road[part]
        own = own[np.maximum.accumulate(np.where(own == NO_ROAD, 0, np.arange(len(own))))]
        now = _latest(known_s, times_s[asked])
        roads[asked], dwell_s[asked] = own[now], times_s[asked] - _since_s(known_s, own)[now]
    return roads, np.where(roads == NO_ROAD, np.nan, dwell_s)


def in_cells(corners: Floats, cell_m: float, times_s: Floats) -> tuple[NDArray[np.complex128], Floats]:
    """Likewise for square cells, whose column and row are the parts of a complex number."""
    cells, dwell_s = np.full(len(times_s), np.nan, complex), np.full(len(times_s), np.nan)
    for part, asked in _stretches(corners, times_s):
        (known_s, x, y), steps_s = corners[part].T, _steps_s(corners[part], times_s[asked])
        cells[asked], stepped = (
            np.interp(each, known_s, x) // cell_m + 1j * (np.interp(each, known_s, y) // cell_m)
            for each in (times_s[asked], steps_s)
        )
        now = _latest(steps_s, times_s[asked])
        stayed_s = times_s[asked] - _since_s(steps_s, stepped)[now]
        dwell_s[asked] = np.where(cells[asked] == stepped[now], stayed_s, 0)
    return cells, dwell_s


def _since_s(known_s: Floats, places: NDArray[np.number]) -> Floats:
    """When each run of equal places began."""
    return np.maximum.accumulate(np.where(np.append(True, places[1:] != places[:-1]), known_s, -np.inf))
