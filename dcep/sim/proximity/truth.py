"""Ground truth, from true positions. An oracle, which shares nothing with the service but its shapes."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dcep.apps.proximity.filters import RANGES, STILL_M, ContentFilter
from dcep.cep.conditions import COMPARATORS
from dcep.core.movement import Floats, Movement, Point, Trajectory
from dcep.core.shapes import Shape
from dcep.core.units import SECOND, nanoseconds
from dcep.errors import InputError
from dcep.net.location import INSTANT_NS
from dcep.sim.proximity.schedule import Announcing, Raising, Schedule, Subscribing

MAX_DUE = 10_000_000

Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]


def due(schedule: Schedule, movement: Movement) -> Integers:
    """Each event and subscription that should meet, as `event * subscriptions + subscription`, ascending."""
    ids, offers = defaultdict(list), defaultdict(list)
    for id, event in enumerate(schedule.events):
        ids[event.type.name].append(id)
    for offer in schedule.offers:
        offers[offer.type.name].append(offer)
    raised = {
        name: _Raised([schedule.events[id] for id in own], offers[name], movement)
        for name, own in ids.items()
    }
    arrays = {name: np.array(own) for name, own in ids.items()}
    pairs, count = [np.empty(0, np.int64)], 0
    for id, subscription in enumerate(schedule.subscriptions):
        if (name := subscription.type.name) in raised:
            pairs.append(arrays[name][raised[name].due_to(subscription)] * len(schedule.subscriptions) + id)
            if (count := count + len(pairs[-1])) > MAX_DUE:
                raise InputError(f"proximity: a run may have {MAX_DUE:,} deliveries; shorten it, or filter")
    return np.sort(np.concatenate(pairs))


class _Raised:
    """The events of one type."""

    def __init__(self, events: Sequence[Raising], offers: Sequence[Announcing], movement: Movement) -> None:
        self._movement = movement
        self._times_ns = np.array([event.time_ns for event in events])
        self._content = {key: np.array([event.content[key] for event in events]) for key in events[0].content}
        producers, by_shape = np.array([event.node for event in events]), defaultdict(list)
        for offer in offers:
            rows = np.flatnonzero((producers == offer.node) & self._between(offer.time_ns, offer.end_ns))
            x, y = movement.positions(offer.node, self._times_ns[rows] / SECOND)
            shape, at = offer.proximity
            anchors = np.array([x, y] if at is None else [np.full(len(rows), each) for each in at])
            sent = shape.contains(x - anchors[0], y - anchors[1])
            by_shape[shape].append((rows[sent], *anchors[:, sent]))
        # Events and their anchors, once for each proximity that they were raised in.
        self._areas: dict[Shape, list[NDArray[Any]]] = {
            shape: [np.concatenate(column) for column in zip(*parts, strict=True)]
            for shape, parts in by_shape.items()
        }

    def _between(self, time_ns: int, end_ns: int) -> Mask:
        return (time_ns <= self._times_ns) & (self._times_ns < end_ns)

    def due_to(self, subscription: Subscribing) -> Integers:
        x, y = self._movement.positions(subscription.node, self._times_ns / SECOND)
        inside = np.zeros(len(x), bool)
        for shape, (rows, anchor_x, anchor_y) in self._areas.items():
            inside[rows[shape.contains(x[rows] - anchor_x, y[rows] - anchor_y)]] = True
        rows = np.flatnonzero(inside & self._between(subscription.time_ns, subscription.end_ns))
        filter = ContentFilter.parse(subscription.filter)
        return rows[self._passing(filter, subscription.node, rows)] if filter.terms else rows

    def _passing(self, filter: ContentFilter, node: int, rows: Integers) -> Mask:
        def distances_m(key: str, ago_ns: int) -> Floats:
            x, y = self._movement.positions(node, (self._times_ns[rows] - ago_ns) / SECOND)
            return np.hypot(x - self._content[key][rows, 0], y - self._content[key][rows, 1])  # type: ignore[no-any-return]

        true, false = np.zeros((2, len(rows)), bool)  # whether any term is
        for key, operator, value in filter.terms:
            decided: Any = True
            holds: Any
            if operator in COMPARATORS:
                holds = COMPARATORS[operator](self._content[key][rows], value)
            elif operator in RANGES:
                holds = COMPARATORS["<=" if operator == "within" else ">"](distances_m(key, 0), value)
            else:
                change_m = distances_m(key, 0) - distances_m(key, INSTANT_NS)
                decided, holds = (
                    abs(change_m) > STILL_M,
                    change_m > 0 if operator == "increases" else change_m < 0,
                )
            true |= decided & holds
            false |= decided & ~holds
        return true | ~false if filter.disjunctive else ~false


def visits(offer: Announcing, trajectories: Sequence[Trajectory]) -> Iterator[tuple[int, int, int]]:
    """Each stay of another node in an announced proximity: the node, and from when to when."""
    anchor = trajectories[offer.node] if offer.proximity.at is None else offer.proximity.at
    for node, trajectory in enumerate(trajectories):
        stays: list[list[int]] = []
        for start_s, end_s in _inside(offer, anchor, trajectory) if node != offer.node else ():
            start_ns, end_ns = nanoseconds(start_s), nanoseconds(end_s)
            if stays and start_ns <= stays[-1][1]:
                stays[-1][1] = end_ns
            elif start_ns < end_ns:
                stays.append([start_ns, end_ns])
        yield from ((node, start_ns, end_ns) for start_ns, end_ns in stays)


def _inside(
    offer: Announcing, anchor: Trajectory | Point, trajectory: Trajectory
) -> Iterator[tuple[float, float]]:
    def offset(time_s: float) -> Point:
        here, there = trajectory.at(time_s), anchor.at(time_s) if isinstance(anchor, Trajectory) else anchor
        return here[0] - there[0], here[1] - there[1]

    first_s, last_s = offer.time_ns / SECOND, offer.end_ns / SECOND
    corners_s = {*trajectory.times_s, *(anchor.times_s if isinstance(anchor, Trajectory) else ())}
    for start_s, end_s in pairwise([first_s, *sorted(t for t in corners_s if first_s < t < last_s), last_s]):
        half_s = (end_s - start_s) / 2  # at its end, either may have jumped
        (x, y), (later_x, later_y) = offset(start_s), offset(start_s + half_s)
        if not math.isnan(x + later_x):
            enter_s, leave_s = offer.proximity.shape.crossed(
                x, y, (later_x - x) / half_s, (later_y - y) / half_s
            )
            if enter_s <= leave_s:
                yield max(start_s, start_s + enter_s), min(end_s, start_s + leave_s)
