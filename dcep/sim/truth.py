"""How far apart nodes truly are, for oracles and bounds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dcep.core.units import SECOND
from dcep.net.backhaul.settings import Layout
from dcep.net.backhaul.truth import Hops, settled_ways
from dcep.net.network import Topology
from dcep.scenario.links import Links


class TrueTopology(NamedTuple):
    radios: Topology
    backhaul: Layout | None

    def hops(self, times_ns: Sequence[int]) -> Hops:
        """By time and two nodes, with all of them up; -1 where there is no way."""
        if self.backhaul is None:
            return _distances(self.radios.links, times_ns)
        return np.array([self.ways(time_ns).sum(axis=0, dtype=np.int16) for time_ns in times_ns])

    def ways(self, time_ns: int, down: Sequence[int] = ()) -> Hops:
        """Across a backhaul, as from `settled_ways`."""
        layout, movement = self.backhaul, self.radios.movement
        assert layout
        by_radio, by_wire = (
            _distances(links, [time_ns], down)[0] for links in (self.radios.links, layout.trunks)
        )
        cells, covered = layout.coverage, np.zeros(movement.nodes, np.bool_)
        covered[(cells.a + cells.b - layout.gateway)[_live(cells, time_ns, down)]] = True
        positions = np.array([movement.position(node, time_ns / SECOND) for node in range(movement.nodes)])
        return settled_ways(layout, by_radio, by_wire, covered, positions)

    def neighbours(self, time_ns: int, down: Sequence[int]) -> list[list[int]]:
        if self.backhaul:
            return [np.flatnonzero(row == 1).tolist() for row in self.ways(time_ns, down).sum(axis=0)]
        off, around = set(down), self.radios.links.neighbours(time_ns)
        return [
            [] if node in off else [o for o in others if o not in off] for node, others in enumerate(around)
        ]


def _live(links: Links, time_ns: int, down: Sequence[int]) -> np.ndarray:
    live = links.live(time_ns)
    return live & ~np.isin(links.a, down) & ~np.isin(links.b, down) if down else live


def _distances(links: Links, times_ns: Sequence[int], down: Sequence[int] = ()) -> Hops:
    from dcep.placement.solvers.bounds import distances  # imported late: Numba is slow to load

    live = np.array([_live(links, time_ns, down) for time_ns in times_ns])
    hops: Hops = distances(links.nodes, links.a.astype(np.int64), links.b.astype(np.int64), live)
    return hops
