"""Predicts the topology from what nodes have said of their movement and their neighbours."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dcep.core.movement import Point

Floats = NDArray[np.float64]
Motion = tuple[float, float, float, float]  # a position and a velocity

STEADY = 0.05  # of a velocity: the most by which one that holds may change


class Fix(NamedTuple):
    time_s: float
    position: Point
    velocity: Point | None


class Sighting(NamedTuple):
    """What a node says of itself."""

    motion: Motion | None
    neighbours: list[int]  # by radio
    lines: dict[int, float]  # a backhaul's links, with their prices


def motion_of(track: Sequence[Fix]) -> Motion:
    """At the last fix. A receiver's velocity is as noisy as its fixes, so it counts only if it has held.

    Otherwise a line is fitted to the track, and its slope shrunk by its standard error.
    """
    *earlier, (now_s, position, velocity) = track
    before = earlier[-1].velocity if earlier else None
    if velocity and before and math.dist(velocity, before) <= STEADY * math.hypot(*velocity):
        return *position, *velocity
    if len(track) < 3:
        return *position, 0.0, 0.0
    times_s, points = np.array([fix.time_s - now_s for fix in track]), np.array([f.position for f in track])
    centred_s, centred = times_s - times_s.mean(), points - points.mean(axis=0)
    slope = centred_s @ centred / (centred_s @ centred_s)
    variance = (
        ((centred - np.outer(centred_s, slope)) ** 2).sum() / (len(track) - 2) / (centred_s @ centred_s)
    )
    slope *= max(0, 1 - variance / (slope @ slope or 1))
    (x, y), (east, north) = (points.mean(axis=0) - slope * times_s.mean()).tolist(), slope.tolist()
    return x, y, east, north


def forecast(
    sightings: Mapping[int, Sighting], nodes: int, times_s: Floats, range_m: float, radio_price: float = 1
) -> Floats:
    """Distances by time since the sightings and two nodes; infinite where there is no way.

    Nodes go on in straight lines. A link breaks when its ends are out of range and further apart than they
    were, and one forms the other way round. So whatever positions do not explain stays as it was reported.
    """
    from scipy.sparse.csgraph import csgraph_from_dense, shortest_path  # imported late: it is slow to load

    motions, heard = np.full((nodes, 4), np.nan), np.zeros((nodes, nodes), np.bool_)
    lines = np.full((nodes, nodes), np.inf)
    for node, sighting in sightings.items():
        motions[node], heard[node, sighting.neighbours] = sighting.motion or np.nan, True
        lines[node, list(sighting.lines)] = list(sighting.lines.values())
    linked = heard | heard.T
    motions[~linked.any(axis=0)] = np.nan  # it may have no radio

    def apart_m(time_s: float) -> Floats:
        x, y = (motions[:, :2] + time_s * motions[:, 2:]).T
        return np.asarray(np.hypot(x - x[:, None], y - y[:, None]))

    def distances(time_s: float) -> Floats:
        then_m = apart_m(time_s)
        links = np.where(linked, ~(then_m > np.fmax(now_m, range_m)), then_m < np.fmin(now_m, range_m))
        if (key := links.tobytes()) not in found:
            graph = csgraph_from_dense(np.minimum(lines, np.where(links, radio_price, np.inf)), np.inf)
            found[key] = shortest_path(graph, directed=False)
        return found[key]

    found: dict[bytes, Floats] = {}  # by the links, which seldom change from one time to the next
    now_m = apart_m(0)
    near, placed = np.triu(now_m <= range_m, 1), np.triu(~np.isnan(now_m), 1)
    if (near != linked)[placed].sum() > linked[placed].sum():  # as among cables, positions explain nothing
        return np.array([distances(0)] * len(times_s))
    return np.array([distances(time_s) for time_s in times_s])
