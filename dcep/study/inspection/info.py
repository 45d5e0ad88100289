"""A trace in numbers."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from dcep.core.movement import Movement
from dcep.errors import InputError
from dcep.study.inspection import dynamics
from dcep.traces.base import Measurements, Recording
from dcep.traces.contacts import Contacts
from dcep.traces.replay import file_time

DEFAULT_RANGE_M = 250.0
QUICK_CORNERS = 200_000  # beyond either, links take long enough that they are worked out only on request
QUICK_NODES = 1_000
MAX_LINK_SECONDS = 1e9  # nanoseconds must fit 64 bits


class Played(NamedTuple):
    """A recording from time 0, and its contacts if they are known or were worked out."""

    movement: Movement | None
    contacts: Contacts | None
    duration_s: float
    range_m: float | None


def _length_s(recording: Recording) -> float:
    """To the trace's end. An ns-2 file's last legs go on after that, and count if they are most of it."""
    content, length_s = recording.content, recording.end_s - recording.start_s
    moving_s = content.last_s - recording.start_s if isinstance(content, Movement) else 0
    return moving_s if moving_s > 10 * length_s else length_s


def played(recording: Recording, range_m: float | None) -> Played:
    content = recording.content
    assert not isinstance(content, Measurements)
    duration_s = _length_s(recording) or 1.0  # a static layout is the same at any time
    if isinstance(content, Contacts):
        return Played(None, content.window(recording.start_s, duration_s), duration_s, None)
    movement = content.window(recording.start_s, duration_s)
    quick = len(content.corners) <= QUICK_CORNERS and content.nodes <= QUICK_NODES
    range_m = range_m or (DEFAULT_RANGE_M if quick else None)
    if range_m is None or duration_s > MAX_LINK_SECONDS:
        return Played(movement, None, duration_s, None)
    return Played(movement, dynamics.contacts_in_range(movement, range_m, duration_s), duration_s, range_m)


def describe(recording: Recording, at: Sequence[str] = (), range_m: float | None = None) -> dict[str, Any]:
    """`at` holds NODE@TIME words."""
    content = recording.content
    facts: dict[str, Any] = {"format": recording.format, "nodes": content.nodes}
    facts |= {"start_s": recording.start_s, "end_s": recording.end_s}
    if at and not isinstance(content, Movement):
        raise InputError("--at: this trace has no positions")
    if isinstance(content, Measurements):
        facts |= {"readings": len(content.time_s), "attributes": _ranges(content)}
    else:
        if isinstance(content, Contacts):
            facts |= {
                "contacts": len(content.a),
                "contact_seconds": math.fsum(content.end_s - content.start_s),
            }
        else:
            facts |= _geometry(recording, content, at)
        facts["mobility"] = {"over_s": _length_s(recording)} | _mobility(played(recording, range_m))
        if not facts["mobility"]["over_s"]:
            facts["mobility"] |= dict.fromkeys(["mean_contact_s", "median_contact_s"])
    return facts | {"labels": list(content.labels), "warnings": list(recording.warnings)}


def _ranges(table: Measurements) -> dict[str, Any]:
    known = {name: values[~np.isnan(values)] for name, values in table.attributes.items()}
    return {
        name: {"min": float(values.min()), "mean": float(values.mean()), "max": float(values.max())}
        for name, values in known.items()
        if len(values)
    }


def _geometry(recording: Recording, movement: Movement, at: Sequence[str]) -> dict[str, Any]:
    path_m = recording.path_m
    if path_m is None:
        node, _, metres = movement.legs()
        path_m = dict(zip(movement.labels, np.bincount(node, metres, movement.nodes).tolist(), strict=True))
    facts: dict[str, Any] = {"path_m": path_m}
    for name, column in ("x_m", movement.corners[:, 1]), ("y_m", movement.corners[:, 2]):
        facts[name] = {"min": float(np.nanmin(column)), "max": float(np.nanmax(column))}
    if recording.origin:
        facts["origin"] = dict(zip(("latitude", "longitude"), recording.origin, strict=True))
    return facts | ({"positions": [_position(movement, word) for word in at]} if at else {})


def _position(movement: Movement, word: str) -> dict[str, Any]:
    label, _, time = word.rpartition("@")
    try:
        time_s = file_time(time)
        if not label or not math.isfinite(time_s):
            raise ValueError
    except ValueError:
        raise InputError(
            f"--at {word[:60]}: expected NODE@TIME, in seconds or like 2026-01-26T16:00"
        ) from None
    if label not in movement.labels:
        raise InputError(
            f"--at: no node {label!r}; they run from {movement.labels[0]} to {movement.labels[-1]}"
        )
    x, y = (
        None if math.isnan(value) else value
        for value in movement.position(movement.labels.index(label), time_s)
    )
    return {"node": label, "t": time_s, "x": x, "y": y}


def _mobility(play: Played) -> dict[str, Any]:
    facts: dict[str, Any] = (
        {**dynamics.speeds(play.movement), "range_m": play.range_m} if play.movement else {}
    )
    return facts | (
        dynamics.link_statistics(play.contacts, play.movement, play.duration_s) if play.contacts else {}
    )
