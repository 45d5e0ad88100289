"""ns-2 movement files, as written by setdest, BonnMotion and SUMO. They are Tcl, but are never run."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dcep.core.files import atomic
from dcep.core.movement import Movement, Point
from dcep.core.units import MAX_NODES
from dcep.errors import InputError
from dcep.traces.base import (
    MAX_MAGNITUDE,
    Head,
    ReadOptions,
    Recording,
    TraceFile,
    TraceFormat,
    counted,
    natural_order,
)
from dcep.traces.coordinates import (
    EARTH_RADIUS_M,
    centre,
    fit_on_earth,
    look_like_degrees,
    project,
    units_in_doubt,
)
from dcep.traces.text import MAX_TITLE_LINES, numbered_lines

_TIMED = re.compile(r"""\$ns_?\s+at\s+(\S+)\s+(?:"([^"]*)"|\{([^}]*)\})""", re.IGNORECASE)
_INDEX = r"[^\s()$\[]{1,200}"  # of a Tcl array: any word, but none that would have to be worked out
_NODE = (
    rf"\$(?:node_?\(({_INDEX})\)|(\w{{1,200}}(?:\({_INDEX}\))?))"  # the index is the label, or else all of it
)
_COMMAND = re.compile(rf"\\?{_NODE}\s+(setdest|set\s+[XYZ]_)\s+(.*)", re.IGNORECASE)
_IGNORED = re.compile(rf"\\?\$god_|set\s+god_|{_NODE}\s+random-motion\s+0$", re.IGNORECASE)
_MARK = re.compile(rf"{_NODE}\s+(?:setdest|set\s+[XYZ]_)|\$god_\s+set-dist", re.IGNORECASE)
_COMMENT = re.compile(r"#(?![^\s(]{0,200}\)\s+set).*", re.IGNORECASE)  # SUMO's ids may have a # in them
_TCL = re.compile(r"[$\[]|_\(|^set\s", re.IGNORECASE)
_NUMBER = re.compile(r"[+-]?(?:[0-9]++\.?[0-9]*+|\.[0-9]+)(?:e[+-]?[0-9]+)?", re.IGNORECASE)
_EXPECTED = "expected '$node_(N) set X_ VALUE' or '$ns_ at TIME \"$node_(N) setdest X Y SPEED\"'"
_METRES_PER_DEGREE = (2e4, 2e5)  # in any direction, short of the poles
_LEAST_TOP_SPEED = 0.01  # a file whose speeds are all lower has them in degrees a second


class _Command(NamedTuple):
    time: float
    verb: str  # "x", "y" or "setdest"
    values: list[float]


@dataclass
class _Script:
    """What the file says about one node."""

    first_line: int = 0
    last_s: float = 0
    start: dict[str, float] = field(default_factory=dict)
    commands: list[_Command] = field(default_factory=list)

    def moves(self) -> list[_Command]:
        return sorted(command for command in self.commands if command.verb == "setdest")


def read_ns2(path: Path) -> Movement:
    """Of a file that is known to be in metres."""
    movement = _read(path, ReadOptions(coordinates="metres")).content
    assert isinstance(movement, Movement)
    return movement


def _read(path: Path, options: ReadOptions) -> Recording:
    counts: Counter[str] = Counter()
    scripts = _scripts(path, counts)
    labels = natural_order(scripts)
    geographic = options.coordinates == "degrees"
    tracks = [_track(path, label, scripts[label], geographic, counts) for label in labels]
    movement, origin = Movement.from_tracks(tracks, labels), None
    time_s, x, y = movement.corners.T
    if geographic:
        if np.abs(y).max() > 90 or np.abs(x).max() > 360:
            raise InputError(f"{path}:1: with coordinates=degrees, X_ must be a longitude and Y_ a latitude")
        speeds = (move.values[2] for script in scripts.values() for move in script.moves())
        if 0 < max(speeds, default=0) < _LEAST_TOP_SPEED:
            raise InputError(f"{path}:1: speeds must be in metres a second, also with coordinates=degrees")
        origin = centre(y, x)
        x[:], y[:] = project(y, x, origin)
    elif not options.coordinates and (
        look_like_degrees(x, y) or (fit_on_earth(x, y) and _paced_as_degrees(scripts.values()))
    ):
        raise units_in_doubt(path)
    end_s = max(script.last_s for script in scripts.values())
    return Recording(movement, float(time_s.min()), end_s, counted(counts), origin)


def _paced_as_degrees(scripts: Iterable[_Script]) -> bool:
    """Whether a node is mostly given its next leg just when it would arrive, if a unit were a degree."""
    metres_per_unit = [
        (following.time - move.time) * move.values[2] / units
        for script in scripts
        for (before, move), (_, following) in pairwise(pairwise(script.moves()))
        if move.values[2] and (units := math.dist(before.values[:2], move.values[:2]))
    ]
    return _METRES_PER_DEGREE[0] < float(np.median(metres_per_unit or [1])) < _METRES_PER_DEGREE[1]


def _scripts(path: Path, counts: Counter[str]) -> dict[str, _Script]:
    scripts: defaultdict[str, _Script] = defaultdict(_Script)
    for number, line in numbered_lines(path):
        code = (_COMMENT.sub("", line) if "#" in line else line).strip(",; \t")
        if code and not scripts and number <= MAX_TITLE_LINES and not _TCL.search(code):
            counts["lines above the data were skipped"] += 1
            continue
        for statement in filter(None, map(str.strip, code.split(";"))):
            try:
                _parse(statement, number, scripts, counts)
            except ValueError as error:
                raise InputError(f"{path}:{number}: {error}") from None
    if not scripts:
        raise InputError(f"{path}:1: no nodes; {_EXPECTED}")
    return scripts


def _parse(statement: str, line: int, scripts: defaultdict[str, _Script], counts: Counter[str]) -> None:
    timed = _TIMED.fullmatch(statement)
    body = (timed[2] or timed[3] or "").strip() if timed else statement
    if _IGNORED.match(body):
        counts["statements that move no node, such as $god_'s, were skipped"] += 1
        return
    command = _COMMAND.fullmatch(body)
    if not command:
        raise ValueError(f"{_EXPECTED}, found {statement[:60]!r}")
    verb = "setdest" if command[3].lower() == "setdest" else command[3][-2].lower()
    values = [_number(word) for word in command[4].split()]
    if verb == "setdest" and len(values) == 4:  # BonnMotion adds a height before the speed, or a status after
        raise ValueError(
            "a setdest of 4 values is not ns-2's; if BonnMotion wrote it, read its .movements.gz"
        )
    if len(values) != (3 if verb == "setdest" else 1):
        raise ValueError(f"wrong number of values; {_EXPECTED}")
    time = _number(timed[1]) if timed else 0.0
    if verb == "setdest" and values[2] < 0:
        raise ValueError("the speed is negative")
    script = scripts[command[1] or command[2]]
    script.first_line = script.first_line or line
    script.last_s = max(script.last_s, time)
    counts["heights were ignored"] += verb == "z" and values[0] != 0
    if len(scripts) > MAX_NODES:
        raise ValueError(f"more than the limit of {MAX_NODES:,} nodes")
    if verb == "setdest" or (timed and verb != "z"):
        script.commands.append(_Command(time, verb, values))
    elif verb != "z":
        script.start[verb] = values[0]


def _number(word: str) -> float:
    if not _NUMBER.fullmatch(word) or abs(float(word)) > MAX_MAGNITUDE:
        hint = " with a decimal point, not a comma" if "," in word else f" of at most {MAX_MAGNITUDE:g}"
        raise ValueError(f"expected a number{hint}, found {word[:30]!r}")
    return float(word)


def _track(
    path: Path, label: str, script: _Script, geographic: bool, counts: Counter[str]
) -> list[tuple[float, float, float]]:
    """In the file's own coordinates. It begins at 0 s, or with a command that comes earlier."""
    commands = sorted(script.commands, key=lambda command: command.time)
    start_s = min(0.0, commands[0].time) if commands else 0.0
    # A timed position at the start overrides an untimed one, wherever each stands.
    start = script.start | {verb: values[0] for time, verb, values in commands if time == start_s}
    for axis in (axis for axis in "xy" if axis not in start):
        raise InputError(f"{path}:{script.first_line}: node {label} has no initial 'set {axis.upper()}_'")
    track = [(start_s, start["x"], start["y"])]
    for time, verb, values in commands:
        if verb != "setdest" and time == start_s:
            continue
        counts["jumps stop a node that was under way"] += verb != "setdest" and track[-1][0] > time
        _stop_at(track, time)
        _, x, y = track[-1]
        if verb != "setdest":
            if len(track) > 1 and track[-2][0] == time:  # X_ and Y_ together make one jump
                track.pop()
            track.append((time, values[0], y) if verb == "x" else (time, x, values[0]))
        elif values[2] > 0:
            to_x, to_y, speed = values
            if geographic:  # the short way across the date line
                to_x = x + math.remainder(to_x - x, 360)
            travel_s = (_haversine_m if geographic else math.dist)((x, y), (to_x, to_y)) / speed
            if travel_s < math.inf:
                track.append((time + travel_s, to_x, to_y))
    return track


def _haversine_m(here: Point, there: Point) -> float:
    lon0, lat0, lon1, lat1 = map(math.radians, (*here, *there))
    east, north = math.sin((lon1 - lon0) / 2), math.sin((lat1 - lat0) / 2)
    return (
        2
        * EARTH_RADIUS_M
        * math.asin(min(1, abs(north**2 + math.cos(lat0) * math.cos(lat1) * east**2) ** 0.5))
    )


def _stop_at(track: list[tuple[float, float, float]], time: float) -> None:
    """Ends the track at `time`, cutting short a leg that is under way."""
    end, x, y = track[-1]
    if end > time:
        track.pop()
        start, x0, y0 = track[-1]
        done = (time - start) / (end - start)
        x, y = x0 + (x - x0) * done, y0 + (y - y0) * done
    if track[-1][0] < time:
        track.append((time, x, y))


class Ns2(TraceFormat, kind="ns2"):
    honours = ("coordinates",)

    def recognises(self, head: Head) -> float:
        return 2 * any(_MARK.search(_COMMENT.sub("", line)) for line in head.lines if "$" in line)

    def read(self, file: TraceFile) -> Recording:
        return _read(file.path, file.options)


PARKING_M = 1e6  # absent nodes wait this far from everything, and from each other
MAX_SPEED = 1e9  # anything faster is a jump


def write_ns2(movement: Movement, path: Path) -> None:
    """In the forms that ns-2 and ns-3 both read right. No time may be negative.

    Nodes are numbered from 0, as ns-3 needs; comments give their labels.
    """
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
