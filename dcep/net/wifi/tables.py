"""Allocates the kernel's tables, and grows them when it asks."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dcep.core.randomness import stream_seed
from dcep.core.units import NEVER
from dcep.errors import InputError
from dcep.net.networks.base import NOBODY, Topology
from dcep.net.wifi import engine, timers
from dcep.net.wifi.compiler import directory, dtype_of
from dcep.net.wifi.draws import PURPOSES
from dcep.net.wifi.mac import MIN_WINDOW
from dcep.net.wifi.modulation import MAX_INTERFERERS, error_rates
from dcep.net.wifi.state import NONE, PAST, LinkChange, State
from dcep.scenario.links import Links

Array = NDArray[Any]

_POOLS = {engine.GROW_PACKETS: ("packets", "free_packet"), engine.GROW_COPIES: ("copies", "free_copy")}
_DOUBLED = {
    engine.GROW_MESSAGES: ("messages", "node_sets"),
    engine.GROW_ENTRIES: ("entries",),
    engine.GROW_LOG: ("log",),
    engine.GROW_RECEPTIONS: ("receptions",),
    engine.GROW_ARRIVALS: ("arrivals",),
}


class Tables:
    """The arrays that `State` names. `address` is the handle, and stays the same as they grow."""

    def __init__(self, options: Mapping[str, float], topology: Topology, seed: int) -> None:
        nodes, changes = topology.links.nodes, _link_changes(topology.links)
        shapes = _shapes(
            nodes, max(_highest_degree(changes), 1), len(changes), len(topology.movement.corners)
        )
        try:
            self._arrays = {
                name: np.zeros(shapes[name], dtype_of(kind)) for name, kind in State.__annotations__.items()
            }
        except MemoryError:
            raise InputError(f"not enough memory for the routing tables of {nodes:,} nodes") from None
        for name, value in options.items():
            self["options"][name] = value
        self["changes"][:] = changes
        self["error_rates"][:] = [error_rates(options[f"{use}_kbps"] / 1000) for use in ("data", "broadcast")]
        self["streams"][:] = [[stream_seed(seed, use, node) for use in PURPOSES] for node in range(nodes)]
        self._place_nodes(topology)
        self._start()
        self._directory = directory(list(self._arrays.values()))
        self.address: int = self._directory.ctypes.data

    def __getitem__(self, name: str) -> Array:
        return self._arrays[name]

    def _place_nodes(self, topology: Topology) -> None:
        self["corners"].view(np.float64)[:] = topology.movement.corners.ravel()
        self["stations"]["corner"] = topology.movement.offsets[:-1]
        self["stations"]["last_corner"] = topology.movement.offsets[1:] - 1

    def _start(self) -> None:
        """Sets whatever does not start at zero."""
        stations, routers = self["stations"], self["routers"]
        stations["locked_to"] = stations["ack_to"] = NOBODY
        stations["access_ns"] = routers["check_ns"] = NEVER
        stations["window"] = MIN_WINDOW
        routers["outbox_head"] = NONE
        routers["routes_until_ns"] = PAST
        self["places"][:] = NONE
        for place, kind in enumerate((timers.TC, timers.HELLO)):
            self["heap"][place] = (0 if self["options"]["routing"] else NEVER, timers.timer_key(kind, 0))
            self["places"][kind, 0] = place
        self["run"]["timers"] = 2
        for pool, free in _POOLS.values():
            self["run"][free] = NONE
            self._free_from(pool, free, 0)

    def _free_from(self, pool: str, free: str, first: int) -> None:
        following = self[pool]["next"]
        following[first:] = np.arange(first, len(following)) + 1
        following[-1] = self["run"][free][0]
        self["run"][free] = first

    def grow(self, shortage: int) -> None:
        """Doubles a table by repeating it, which leaves every item of a ring where its index finds it."""
        if shortage == engine.GROW_LINKS:
            self._double("links", axis=1)
        elif shortage in _POOLS:
            pool, free = _POOLS[shortage]
            self._double(pool)
            self._free_from(pool, free, len(self[pool]) // 2)
        else:
            for name in _DOUBLED[shortage]:
                self._double(name)
        self._directory[:] = directory(list(self._arrays.values()))

    def _double(self, name: str, axis: int = 0) -> None:
        raw = self[name].view(np.uint8)  # NumPy copies records field by field, which is slow
        self._arrays[name] = np.concatenate([raw, raw], axis=axis).view(self[name].dtype)


def _shapes(nodes: int, degree: int, changes: int, corners: int) -> dict[str, int | tuple[int, int]]:
    ring = 1 << (16 * nodes).bit_length()  # a ring's size is a power of two
    words = (nodes + 63) // 64
    return {
        **dict.fromkeys(["options", "run", "totals"], 1),
        **dict.fromkeys(["stations", "routers", "candidates", "frontier", "arrivals"], nodes),
        **dict.fromkeys(["beacon_totals", "air_totals"], nodes),
        **dict.fromkeys(["in_range", "audience", "links"], (nodes, degree)),
        **dict.fromkeys(["topology", "routes"], (nodes, nodes)),  # pages that stay untouched cost nothing
        **dict.fromkeys(["packets", "copies", "log", "receptions"], 1024),
        "airtimes": (nodes, 2),
        "heap": timers.KINDS * nodes,
        "places": (timers.KINDS, nodes),
        "streams": (nodes, len(PURPOSES)),
        "changes": changes,
        "corners": corners,
        "error_rates": (2, MAX_INTERFERERS + 1),
        "messages": ring,
        "node_sets": (ring, words),
        "cover": words,
        "entries": 4 * ring,
    }


def _link_changes(links: Links) -> Array:
    """In time order, downs before ups, and closed by one that never comes."""
    ends = links.down_ns < NEVER
    times = np.concatenate([links.down_ns[ends], links.up_ns, [NEVER]])
    order = np.argsort(times, kind="stable")
    changes = np.zeros(len(times), dtype_of(LinkChange))
    changes["time_ns"] = times[order]
    changes["a"] = np.concatenate([links.a[ends], links.a, [0]])[order]
    changes["b"] = np.concatenate([links.b[ends], links.b, [0]])[order]
    changes["up"] = order >= np.count_nonzero(ends)
    return changes


def _highest_degree(changes: Array) -> int:
    nodes = np.column_stack([changes["a"], changes["b"]])[:-1].ravel()
    order = np.argsort(nodes, kind="stable")
    nodes, steps = nodes[order], np.repeat(np.where(changes["up"][:-1], 1, -1), 2)[order]
    running = np.cumsum(steps)
    earlier_nodes = (running - steps)[np.searchsorted(nodes, nodes)]
    return int((running - earlier_nodes).max(initial=0))
