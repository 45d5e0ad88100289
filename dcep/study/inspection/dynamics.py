"""The numbers that define a mobility class."""

from typing import Any, NamedTuple

import numpy as np

from dcep.core.movement import Floats, Movement
from dcep.core.units import SECOND
from dcep.scenario.links import links_in_range
from dcep.traces.contacts import Contacts

INSTANTS = 200


class Timeline(NamedTuple):
    """The network at evenly spaced instants."""

    time_s: Floats
    present: Floats
    links: Floats
    partitions: Floats  # among the nodes that are present


def contacts_in_range(movement: Movement, range_m: float, duration_s: float) -> Contacts:
    links = links_in_range(movement, range_m, duration_s)
    times = (np.minimum(column / SECOND, duration_s) for column in (links.up_ns, links.down_ns))
    return Contacts.from_intervals(movement.labels, links.a, links.b, *times)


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


def speeds(movement: Movement) -> dict[str, float | None]:
    """The mean is over all the time that nodes are present, at rest too."""
    _, seconds, metres = movement.legs()
    if not len(seconds):
        return {"mean_speed_mps": None, "max_speed_mps": None}
    return {
        "mean_speed_mps": float(metres.sum() / seconds.sum()),
        "max_speed_mps": float((metres / seconds).max()),
    }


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
