"""When each pair of nodes can hear each other."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dcep.core.movement import Movement
from dcep.core.units import NEVER, SECOND, nanoseconds
from dcep.errors import InputError
from dcep.traces.contacts import Contacts, merged

MAX_CONTACTS = 10_000_000  # that movement may lead to; they take some 1.5 GB


@dataclass(frozen=True)
class Links:
    """A row per contact, sorted by (up_ns, a, b), with a < b. The link is live in [up_ns, down_ns).

    Contacts of one pair neither overlap nor touch. One that outlasts the timeline ends at NEVER.
    """

    nodes: int
    a: NDArray[np.int32]
    b: NDArray[np.int32]
    up_ns: NDArray[np.int64]
    down_ns: NDArray[np.int64]

    @classmethod
    def from_contacts(cls, nodes: int, contacts: object) -> "Links":
        """From rows of (a, b, up_ns, down_ns) in any order; those that overlap or touch are merged."""
        rows = np.array(contacts, dtype=np.int64).reshape(-1, 4)
        rows = rows[rows[:, 2] < rows[:, 3]]
        pair = rows[:, :2].min(axis=1) * nodes + rows[:, :2].max(axis=1)
        pair, up_ns, down_ns = merged(pair, rows[:, 2], rows[:, 3])
        return cls(nodes, (pair // nodes).astype(np.int32), (pair % nodes).astype(np.int32), up_ns, down_ns)

    def rows(self) -> Iterator[tuple[int, int, int, int]]:
        return zip(self.a.tolist(), self.b.tolist(), self.up_ns.tolist(), self.down_ns.tolist(), strict=True)

    def live(self, time_ns: int) -> NDArray[np.bool_]:
        return (self.up_ns <= time_ns) & (time_ns < self.down_ns)

    def neighbours(self, time_ns: int) -> list[list[int]]:
        """Of every node, ascending."""
        live, found = self.live(time_ns), [list[int]() for _ in range(self.nodes)]
        for a, b in sorted(zip(self.a[live].tolist(), self.b[live].tolist(), strict=True)):
            found[a].append(b)
            found[b].append(a)
        return found

    def reachable(self, start: int, usable: NDArray[np.bool_]) -> set[int]:
        """The nodes that the `usable` rows connect with `start`."""
        neighbours = defaultdict(list)
        for a, b in zip(self.a[usable].tolist(), self.b[usable].tolist(), strict=True):
            neighbours[a].append(b)
            neighbours[b].append(a)
        found, frontier = {start}, {start}
        while frontier:
            frontier = {neighbour for node in frontier for neighbour in neighbours[node]} - found
            found |= frontier
        return found


def links_in_range(movement: Movement, range_m: float, duration_s: float) -> Links:
    """The exact times at which nodes come within `range_m` (inclusive) of each other, and part."""
    from dcep.scenario.crossings import contacts  # imported late: Numba is slow to load

    # Another layout in memory would be compiled for anew.
    offsets = np.require(movement.offsets, np.int64, ["C", "W"])
    corners = np.require(movement.corners, np.float64, ["C", "W"])
    rows = contacts(offsets, corners, float(range_m), float(duration_s), MAX_CONTACTS)
    if rows is None:
        raise InputError(
            f"scenario: {movement.nodes:,} nodes come within {range_m:g} m of each other more than the limit "
            f"of {MAX_CONTACTS:,} times; take fewer or slower nodes, a shorter range or a shorter time"
        )
    rows[rows[:, 3] >= nanoseconds(duration_s), 3] = NEVER
    a, b, up_ns, down_ns = rows.T
    order = np.lexsort((a * movement.nodes + b, up_ns))
    order = order[(up_ns < down_ns)[order]]
    return Links(
        movement.nodes, a[order].astype(np.int32), b[order].astype(np.int32), up_ns[order], down_ns[order]
    )


def links_of(contacts: Contacts, duration_s: float) -> Links:
    """A contact that lasts no time carries nothing."""
    up_ns, down_ns = (
        (times * SECOND).round().astype(np.int64) for times in (contacts.start_s, contacts.end_s)
    )
    down_ns[(down_ns >= nanoseconds(duration_s)) & (up_ns < down_ns)] = NEVER
    return Links.from_contacts(contacts.nodes, np.column_stack([contacts.a, contacts.b, up_ns, down_ns]))
