"""`dcep trace`: a trace in numbers, with those that define its mobility class; and in another format."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dcep.core.movement import Floats, Movement, numbered
from dcep.core.units import SECOND
from dcep.errors import InputError
from dcep.scenario.links import links_in_range
from dcep.traces.base import CALENDAR_S, Measurements, Recording, file_time
from dcep.traces.contacts import Contacts
from dcep.traces.formats.native import write_native
from dcep.traces.formats.ns2 import write_ns2

DEFAULT_RANGE_M = 250.0
QUICK_CORNERS = 200_000  # beyond either, links take long enough that they are worked out only on request
QUICK_NODES = 1_000
INSTANTS = 200  # at which the network is sampled
MAX_LINK_SECONDS = 1e9  # nanoseconds must fit 64 bits


class Playback(NamedTuple):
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


def playback(recording: Recording, range_m: float | None) -> Playback:
    content = recording.radios or recording.content
    assert not isinstance(content, Measurements)
    duration_s = _length_s(recording) or 1.0  # a static layout is the same at any time
    if isinstance(content, Contacts):
        return Playback(None, content.window(recording.start_s, duration_s), duration_s, None)
    movement = content.window(recording.start_s, duration_s)
    quick = len(content.corners) <= QUICK_CORNERS and content.nodes <= QUICK_NODES
    range_m = range_m or (DEFAULT_RANGE_M if quick else None)
    if range_m is None or duration_s > MAX_LINK_SECONDS:
        return Playback(movement, None, duration_s, None)
    links = links_in_range(movement, range_m, duration_s)
    times = (np.minimum(column / SECOND, duration_s) for column in (links.up_ns, links.down_ns))
    contacts = Contacts.from_intervals(movement.labels, links.a, links.b, *times)
    return Playback(movement, contacts, duration_s, range_m)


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
        facts["mobility"] = {"over_s": _length_s(recording)} | _mobility(playback(recording, range_m))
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


def _mobility(play: Playback) -> dict[str, Any]:
    """The mean speed is over all the time that nodes are present, at rest too."""
    facts: dict[str, Any] = {}
    if play.movement:
        _, seconds, metres = play.movement.legs()
        facts["mean_speed_mps"] = float(metres.sum() / seconds.sum()) if len(seconds) else None
        facts["max_speed_mps"] = float((metres / seconds).max()) if len(seconds) else None
        facts["range_m"] = play.range_m
    return facts | (link_statistics(play.contacts, play.movement, play.duration_s) if play.contacts else {})


class Timeline(NamedTuple):
    """The network at evenly spaced instants."""

    time_s: Floats
    present: Floats
    links: Floats
    partitions: Floats  # among the nodes that are present


def timeline(contacts: Contacts, movement: Movement | None, duration_s: float) -> Timeline:
    """Without positions, every node counts as present."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    times, nodes = (np.arange(INSTANTS) + 0.5) * duration_s / INSTANTS, contacts.nodes
    present = np.full(INSTANTS, float(nodes))
    for track in map(movement.track, range(nodes)) if movement else ():
        present -= np.isnan(track[np.maximum(np.searchsorted(track[:, 0], times, side="right") - 1, 0), 1])
    links, parts = np.zeros(INSTANTS), np.zeros(INSTANTS)
    for index, time_s in enumerate(times):
        live = (contacts.start_s <= time_s) & (time_s < contacts.end_s)
        graph = coo_array((np.ones(live.sum()), (contacts.a[live], contacts.b[live])), shape=(nodes, nodes))
        links[index], parts[index] = live.sum(), connected_components(graph, directed=False)[0]
    return Timeline(times, present, links, parts - (nodes - present))


def durations(contacts: Contacts) -> tuple[Floats, Floats]:
    """Of contacts, and of the gaps between successive contacts of one pair."""
    order = np.lexsort((contacts.start_s, contacts.b, contacts.a))
    a, b = contacts.a[order], contacts.b[order]
    start_s, end_s = contacts.start_s[order], contacts.end_s[order]
    return end_s - start_s, (start_s[1:] - end_s[:-1])[(np.diff(a) == 0) & (np.diff(b) == 0)]


def link_statistics(contacts: Contacts, movement: Movement | None, duration_s: float) -> dict[str, Any]:
    """Of contacts that lie between 0 and `duration_s`."""
    lasting, gaps = durations(contacts)
    node_seconds = movement.presence_s().sum() if movement else contacts.nodes * duration_s
    changes = np.count_nonzero(contacts.start_s > 0) + np.count_nonzero(contacts.end_s < duration_s)
    sampled = timeline(contacts, movement, duration_s)
    parts = sampled.partitions[sampled.present > 0]
    found = {
        "mean_degree": float(2 * lasting.sum() / node_seconds) if node_seconds else None,
        "link_changes_per_s": changes / duration_s,
        "mean_partitions": float(parts.mean()) if len(parts) else None,
        "connected_fraction": float((parts == 1).mean()) if len(parts) else None,
    }
    for name, values in ("contact", lasting), ("inter_contact", gaps):
        found[f"mean_{name}_s"] = float(values.mean()) if len(values) else None
        found[f"median_{name}_s"] = float(np.median(values)) if len(values) else None
    return found


def convert(recording: Recording, path: Path) -> list[str]:
    """To the format that `path` ends in. Gives warnings about what had to change."""
    if path.is_dir():
        raise InputError(f"--out {path}: is a folder")
    if path.suffix.lower() == ".parquet":
        write_native(recording, path)
        return []
    if path.suffix.lower() not in (".ns2", ".ns_movements", ".tcl"):
        raise InputError(
            f"--out {path}: expected a name that ends in .parquet, or in .ns2, .ns_movements or .tcl"
        )
    movement, warnings = recording.content, []
    if not isinstance(movement, Movement):
        raise InputError(f"--out {path}: ns-2 needs positions, and this trace has none")
    if not 0 <= recording.start_s <= CALENDAR_S:
        movement = Movement(movement.labels, movement.offsets, movement.corners - (recording.start_s, 0, 0))
        warnings.append(f"time 0 in {path} is {recording.start_s:.15g} s in the trace")
    if movement.labels != numbered(movement.nodes):
        warnings.append(f"nodes are numbered from 0, as ns-3 needs; comments in {path} give their labels")
    if np.isnan(movement.corners).any():
        warnings.append("ns-2 has no absent nodes, so they wait a thousand kilometres from any other")
    write_ns2(movement, path)
    return warnings
