"""The block `backhaul`, and the wires and cellular links that it gives a scenario's nodes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from operator import or_
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from dcep.core.movement import Movement, Point
from dcep.core.records import FAR_HOPS
from dcep.core.settings import Integer, Number, Settings, Text
from dcep.core.units import NEVER
from dcep.errors import InputError
from dcep.scenario.classes import CLOUD, UNIT, Locate, Spot
from dcep.scenario.links import Links, links_in_range
from dcep.scenario.producers import present
from dcep.scenario.roles import Roles
from dcep.traces.edges import DELAY_S, RATE_MBPS, Edge, read_edges

Rate = Annotated[Number, Field(ge=RATE_MBPS[0], le=RATE_MBPS[1])]
Delay = Annotated[Number, Field(ge=DELAY_S[0], le=DELAY_S[1])]
Queue = Annotated[Integer, Field(ge=0, le=1_000_000)]


class Wires(Settings):
    rate_mbps: Rate = 1000.0  # in each direction
    delay_s: Delay = 0.002  # one way
    cloud_delay_s: Delay = 0.02  # in its place, where an end is of the class cloud
    queue_packets: Queue = 1000  # that may wait at each end, beside the one being sent


class Cell(Settings):
    at: Spot  # its centre, as in `scenario.classes`
    radius_m: Annotated[Number, Field(ge=0.001, le=1e9)]


class Cellular(Settings):
    """An abstraction: each node has a link of its own to the gateway, and no cell is shared."""

    up_mbps: Rate = 10.0  # from each node
    down_mbps: Rate = 50.0  # to each node
    delay_s: Delay = 0.04  # one way, between the node and the gateway
    loss: Annotated[Number, Field(ge=0, lt=1)] = 0.0  # the chance that a datagram is lost, each on its own
    queue_packets: Queue = 1000  # that may wait at each end, beside the one being sent
    # the discs in which there is a link, as [{at:[0,0],radius_m:500}]; null is everywhere
    coverage: Annotated[list[Cell], Field(max_length=100)] | None = None


@dataclass(frozen=True)
class Layout:
    """The facts of a backhaul. Lists are by node."""

    radio: list[bool]
    wired: list[bool]
    cellular: list[bool]
    by_cell: list[bool]  # units whose cellular link stands in for a wire. Routing takes it for one
    gateway: int
    reach: list[int]  # the most radio hops to a roadside unit; 1 for a wired node
    prefers_cellular: bool
    edges: list[Edge]  # each with its rate and delay
    wires: Links
    coverage: Links  # between nodes and the gateway

    @property
    def units(self) -> list[int]:
        """Any node with a radio and a wire serves as a roadside unit."""
        return [node for node, wired in enumerate(self.wired) if wired and self.radio[node]]

    @property
    def trunks(self) -> Links:
        """What joins the nodes that are `wired`."""
        cells = [row for row in self.coverage.rows() if self.by_cell[row[0]] or self.by_cell[row[1]]]
        return Links.from_contacts(self.wires.nodes, [*self.wires.rows(), *cells])

    @property
    def map(self) -> Links:
        """The same, as nodes are deployed with it."""
        cells = [Edge(node, self.gateway) for node, by_cell in enumerate(self.by_cell) if by_cell]
        return _always([*self.edges, *cells], self.wires.nodes)

    def cut(self, outages: Callable[[Links], Links]) -> "Layout":
        return replace(self, wires=outages(self.wires), coverage=outages(self.coverage))


class Backhaul(Settings):
    wired: Wires = Wires()
    cellular: Cellular = Cellular()
    edges: Text | None = None  # a file with a wire on each line, by label; null wires nodes by their classes
    # the wired node at which cellular links and registrations end; null is the cloud, or else a server
    gateway: Text | None = None
    prefer: Literal["radio", "cellular"] = "radio"  # the way in, for a node that has both
    advertise_s: Annotated[Number, Field(ge=0.1, le=1000)] = 1.0  # between a roadside unit's adverts
    # the most radio hops to a roadside unit; null is 1 for a node with a cellular interface, and else 16
    attach_hops: Annotated[Integer, Field(ge=1, le=64)] | None = None

    def input_files(self) -> dict[str, Path]:
        return {} if self.edges is None else {"edges": Path(self.edges).expanduser()}

    def check(self, roles: Roles, locate: Locate) -> None:
        self._cells(locate)
        gateway, edges = self._gateway(roles), self._edges(roles, Movement.nowhere(roles.labels))
        wires = _always(edges, len(roles.labels))
        for node in sorted(set(roles.having("wired")) - wires.reachable(gateway, wires.live(0))):
            ends = f"{roles.labels[node]} to the gateway, {roles.labels[gateway]}"
            raise InputError(f"backhaul.edges: no wires of {self.edges} lead from {ends}")

    def layout(self, roles: Roles, movement: Movement, locate: Locate, duration_s: float) -> Layout:
        nodes, gateway, edges = range(movement.nodes), self._gateway(roles), self._edges(roles, movement)
        radio, wired, cellular = (
            [roles.has(n, kind) for n in nodes] for kind in ("radio", "wired", "cellular")
        )
        cellular[gateway] = False
        units = set(roles.classes.get(UNIT, ()))
        by_cell = [n in units and radio[n] and cellular[n] and not wired[n] for n in nodes]
        wired = list(map(or_, wired, by_cell))
        cells = self._cells(locate)
        spans = [
            (node, gateway, *span)
            for node in nodes
            if cellular[node]
            for span in _covered(movement, node, cells, duration_s)
        ]
        reach = [1 if wired[n] else self.attach_hops or (1 if cellular[n] else FAR_HOPS) for n in nodes]
        links = _always(edges, len(nodes)), Links.from_contacts(len(nodes), spans)
        return Layout(
            radio, wired, cellular, by_cell, gateway, reach, self.prefer == "cellular", edges, *links
        )

    def _cells(self, locate: Locate) -> list[tuple[Point, float]] | None:
        if (cells := self.cellular.coverage) is None:
            return None
        return [(locate(cell.at, "backhaul.cellular.coverage"), cell.radius_m) for cell in cells]

    def _gateway(self, roles: Roles) -> int:
        if self.gateway is None:
            return next(tier[0] for tier in _tiers(roles) if tier)
        if not roles.has(node := roles.node(self.gateway, "backhaul.gateway"), "wired"):
            raise InputError(f"backhaul.gateway: {_unwired(roles, node)}")
        return node

    def _edges(self, roles: Roles, movement: Movement) -> list[Edge]:
        if self.edges is None:
            edges = _by_classes(roles, movement)
        else:
            edges = read_edges(self.input_files()["edges"], roles.labels)
        for node in (end for edge in edges for end in edge[:2] if not roles.has(end, "wired")):
            raise InputError(f"backhaul.edges: in {self.edges}, {_unwired(roles, node)}")
        wires, clouds = self.wired, set(roles.classes.get(CLOUD, ()))

        def filled(edge: Edge) -> Edge:
            usual_s = wires.cloud_delay_s if clouds & {edge.a, edge.b} else wires.delay_s
            delay_s = usual_s if edge.delay_s is None else edge.delay_s
            return Edge(min(edge[:2]), max(edge[:2]), edge.rate_mbps or wires.rate_mbps, delay_s)

        return list(map(filled, edges))


def _unwired(roles: Roles, node: int) -> str:
    wired = [roles.labels[each] for each in roles.having("wired")]
    listed = ", ".join(wired[:12]) + ", ..." * (len(wired) > 12)
    return f"node {roles.labels[node]} has no wired interface; expected one of {listed}"


def _tiers(roles: Roles) -> tuple[list[int], list[int], list[int]]:
    """The wired nodes: clouds, servers, and roadside units."""
    clouds = [node for node in roles.having("wired") if node in roles.classes.get(CLOUD, ())]
    others = [node for node in roles.having("wired") if node not in clouds]
    units = [node for node in others if roles.has(node, "radio")]
    return clouds, [node for node in others if node not in units], units


def _by_classes(roles: Roles, movement: Movement) -> list[Edge]:
    """A tree: units to their servers, and those to the cloud. Units that have neither form a chain."""
    clouds, servers, units = _tiers(roles)
    if not clouds + servers:
        return list(map(Edge, units, units[1:]))
    top, *others = clouds + servers
    edges = [Edge(top, node) for node in others]
    for number, unit in enumerate(units):
        metres = [math.dist(movement.position(unit, 0), movement.position(each, 0)) for each in servers]
        # Without positions, servers take equal runs of the units.
        index = number * len(servers) // len(units) if np.isnan(metres).any() else np.argmin(metres or [0])
        edges.append(Edge(servers[index] if servers else top, unit))
    return edges


def _always(edges: Sequence[Edge], nodes: int) -> Links:
    return Links.from_contacts(nodes, [(edge.a, edge.b, 0, NEVER) for edge in edges])


def _covered(
    movement: Movement, node: int, cells: Sequence[tuple[Point, float]] | None, duration_s: float
) -> list[tuple[int, int]]:
    track = movement.track(node)
    if cells is None or np.isnan(track[:, 1]).all():
        return present(movement, node)
    within = (links_in_range(Movement.from_tracks([track, [(0, *at)]]), m, duration_s) for at, m in cells)
    return [span for each in within for span in zip(each.up_ns.tolist(), each.down_ns.tolist(), strict=True)]
