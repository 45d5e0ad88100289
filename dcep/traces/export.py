"""Writes movement as ns-2, in the forms that ns-2 and ns-3 both read right."""

import json
import math
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

from dcep.core.files import atomic
from dcep.core.movement import Movement

PARKING_M = 1e6  # absent nodes wait this far from everything, and from each other
MAX_SPEED = 1e9  # anything faster is a jump


def write_ns2(movement: Movement, path: Path) -> None:
    """Nodes are numbered from 0, as ns-3 needs; comments give their labels. No time may be negative."""
    with atomic(path) as partial, partial.open("w", encoding="ascii", newline="\n") as file:
        file.writelines(f"{line}\n" for line in _lines(movement))


def _lines(movement: Movement) -> Iterator[str]:
    far_x = float(np.nanmax(movement.corners[:, 1], initial=0))
    for node, label in enumerate(movement.labels):
        if label != str(node):
            yield f"# node {node} is {json.dumps(label)}"
        parked = (far_x + PARKING_M * (node + 1), 0.0)
        track = [
            (time, *(parked if math.isnan(x) else (x, y))) for time, x, y in movement.track(node).tolist()
        ]
        while len(track) > 1 and track[1][0] == 0:
            del track[0]
        yield from _node_lines(f"$node_({node})", track)


def _node_lines(node: str, track: list[tuple[float, ...]]) -> Iterator[str]:
    def at(time: float, command: str) -> str:
        return f'$ns_ at {time!r} "{node} {command}"'

    def jump(time: float, x: float, y: float) -> list[str]:
        # ns-3 would carry on with a leg that ends a rounding error later, so the node is also stopped.
        return [at(time, f"set X_ {x!r}"), at(time, f"set Y_ {y!r}"), at(time, f"setdest {x!r} {y!r} 0.0")]

    _, x, y = track[0]
    yield from (f"{node} set X_ {x!r}", f"{node} set Y_ {y!r}", f"{node} set Z_ 0.0")
    moves, jumps = [], False
    for (start, *here), (end, *there) in pairwise(track):
        distance = math.dist(here, there)
        if distance > MAX_SPEED * (end - start):
            moves += jump(end, *there)
            jumps = True
        elif distance:
            moves.append(at(start, f"setdest {there[0]!r} {there[1]!r} {distance / (end - start)!r}"))
    if jumps:  # ns-3 also makes each jump while it reads the file, so the start is set again
        yield from jump(0.0, x, y)
    yield from moves
