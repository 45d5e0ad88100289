"""The ways that datagrams would take if every node's knowledge had settled. An oracle.

It follows the rules of `routes` and `roaming` for all pairs at once, and takes the fewest hops over wires.
"""

import numpy as np
from numpy.typing import NDArray

from dcep.core.movement import Floats
from dcep.core.records import CELLULAR, LINKS, RADIO, WIRED
from dcep.net.backhaul.settings import Layout

Hops = NDArray[np.int16]  # by two nodes; -1 where there is no way
Flags = NDArray[np.bool_]


def settled_ways(layout: Layout, by_radio: Hops, by_wire: Hops, covered: Flags, positions: Floats) -> Hops:
    """By kind of link, and two nodes. Where there is no way, the radio has -1 and the others 0."""
    nodes, wired, reach = len(covered), np.array(layout.wired), np.array(layout.reach)
    ways = np.zeros((len(LINKS), nodes, nodes), np.int16)
    ways[RADIO] = -1

    def take(usable: Flags, *counts: Hops | int) -> None:
        usable = usable & (ways[RADIO] < 0)
        for link in WIRED, CELLULAR, RADIO:
            np.copyto(ways[link], counts[link], where=usable)

    by_cell = np.array(layout.by_cell, np.int16)
    cells = np.add.outer(by_cell, by_cell) * (by_wire > 0)  # of those hops
    take(np.outer(wired, wired) & (by_wire >= 0), 0, by_wire - cells, cells)
    take((by_radio >= 0) & (by_radio <= np.minimum.outer(reach, reach)), by_radio, 0, 0)
    zero, gateway = np.zeros(nodes, np.int16), np.full(nodes, layout.gateway)
    # Each node's two ways in: whether it has it, the wired node at its end, and its radio and cellular hops.
    entries = (
        (*_attached(layout, by_radio, by_wire, covered, positions), zero),
        (covered, gateway, zero, zero + 1),
    )
    for has, end, radio, cellular in entries:
        for other_has, other_end, other_radio, other_cellular in entries:
            between, cell = (each[np.ix_(end, other_end)] for each in (by_wire, cells))
            usable, at_ends = (
                np.outer(has, other_has) & (between >= 0),
                np.add.outer(cellular, other_cellular),
            )
            take(usable, np.add.outer(radio, other_radio), between - cell, at_ends + cell)
    take(by_radio >= 0, by_radio, 0, 0)
    return ways


def _attached(
    layout: Layout, by_radio: Hops, by_wire: Hops, covered: Flags, positions: Floats
) -> tuple[Flags, NDArray[np.int64], Hops]:
    """A wired node is its own unit."""
    has, ends, hops = np.array(layout.wired), np.arange(len(covered)), np.zeros(len(covered), np.int16)
    units = np.array([u for u in layout.units if u == layout.gateway or (by_wire[u] == 1).any()], np.int64)
    if len(units):
        away = by_radio[:, units]
        within = (away > 0) & (away <= np.array(layout.reach)[:, None])
        metres = np.nan_to_num(np.linalg.norm(positions[:, None] - positions[units], axis=2))
        best = np.lexsort((metres, away, ~within))[:, 0]
        attaches = within.any(axis=1) & ~has & ~(covered & layout.prefers_cellular)
        ends[attaches], hops[attaches] = units[best][attaches], away[attaches, best[attaches]]
        has |= attaches
    return has, ends, hops
