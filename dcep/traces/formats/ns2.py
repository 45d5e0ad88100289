"""ns-2 movement files, as written by setdest, BonnMotion and SUMO. They are Tcl, but are never run."""

import math
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from dcep.errors import InputError
from dcep.traces.formats.base import MAX_MAGNITUDE, Format, Head, ReadOptions, Recording, counted
from dcep.traces.formats.delimited import MAX_TITLE_LINES
from dcep.traces.movement import Movement
from dcep.traces.text import numbered_lines
from dcep.units import MAX_NODES

_TIMED = re.compile(r"""\$ns_?\s+at\s+(\S+)\s+(?:"([^"]*)"|\{([^}]*)\})""", re.IGNORECASE)
_COMMAND = re.compile(r"\\?\$node_?\((\d{1,12})\)\s+(setdest|set\s+[XYZ]_)\s+(.*)", re.IGNORECASE)
_IGNORED = re.compile(r"\\?\$god_|set\s+god_|\$node_\(\d+\)\s+random-motion\s+0$", re.IGNORECASE)
_MARK = re.compile(r"\$node_?\(\d+\)\s+set|\$god_\s+set-dist", re.IGNORECASE)
_TCL = re.compile(r"[$\[]|_\(|^set\s", re.IGNORECASE)
_NUMBER = re.compile(r"[+-]?(?:[0-9]++\.?[0-9]*+|\.[0-9]+)(?:e[+-]?[0-9]+)?", re.IGNORECASE)
_EXPECTED = "expected '$node_(N) set X_ VALUE' or '$ns_ at TIME \"$node_(N) setdest X Y SPEED\"'"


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


def read_ns2(path: Path) -> Movement:
    return _read(path)[0]


def _read(path: Path) -> tuple[Movement, float, tuple[str, ...]]:
    """The movement, the time of the last command, and the warnings."""
    scripts: defaultdict[int, _Script] = defaultdict(_Script)
    counts: Counter[str] = Counter()
    for number, line in numbered_lines(path):
        code = line.partition("#")[0].strip(",; \t")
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
    nodes = sorted(scripts)
    tracks = [_track(path, node, scripts[node], counts) for node in nodes]
    end_s = max(script.last_s for script in scripts.values())
    return Movement.from_tracks(tracks, list(map(str, nodes))), end_s, counted(counts)


def _parse(statement: str, line: int, scripts: defaultdict[int, _Script], counts: Counter[str]) -> None:
    timed = _TIMED.fullmatch(statement)
    body = (timed[2] or timed[3] or "").strip() if timed else statement
    if _IGNORED.match(body):
        counts["statements that move no node, such as $god_'s, were skipped"] += 1
        return
    command = _COMMAND.fullmatch(body)
    if not command:
        raise ValueError(f"{_EXPECTED}, found {statement[:60]!r}")
    verb = "setdest" if command[2].lower() == "setdest" else command[2][-2].lower()
    values = [_number(word) for word in command[3].split()]
    if verb == "setdest" and len(values) == 4:  # BonnMotion adds a height before the speed, or a status after
        raise ValueError(
            "a setdest of 4 values is not ns-2's; if BonnMotion wrote it, read its .movements.gz"
        )
    if len(values) != (3 if verb == "setdest" else 1):
        raise ValueError(f"wrong number of values; {_EXPECTED}")
    time = _number(timed[1]) if timed else 0.0
    if time < 0 or (verb == "setdest" and values[2] < 0):
        raise ValueError("a time or speed is negative")
    script = scripts[int(command[1])]
    script.first_line = script.first_line or line
    script.last_s = max(script.last_s, time)
    counts["heights were ignored"] += verb == "z" and values[0] != 0
    if len(scripts) > MAX_NODES:
        raise ValueError(f"more than the limit of {MAX_NODES:,} nodes")
    if verb == "setdest" or (time > 0 and verb != "z"):
        script.commands.append(_Command(time, verb, values))
    elif verb != "z":
        # A timed position at 0 s overrides an untimed one, wherever each stands.
        script.start[f"timed {verb}" if timed else verb] = values[0]


def _number(word: str) -> float:
    if not _NUMBER.fullmatch(word) or abs(float(word)) > MAX_MAGNITUDE:
        hint = " with a decimal point, not a comma" if "," in word else f" of at most {MAX_MAGNITUDE:g}"
        raise ValueError(f"expected a number{hint}, found {word[:30]!r}")
    return float(word)


def _track(path: Path, node: int, script: _Script, counts: Counter[str]) -> list[tuple[float, float, float]]:
    x, y = (script.start.get(f"timed {axis}", script.start.get(axis)) for axis in "xy")
    if x is None or y is None:
        missing = "X_" if x is None else "Y_"
        raise InputError(f"{path}:{script.first_line}: node {node} has no initial 'set {missing}'")
    track = [(0.0, x, y)]
    for time, verb, values in sorted(script.commands, key=lambda command: command.time):
        counts["jumps stop a node that was under way"] += verb != "setdest" and track[-1][0] > time
        _stop_at(track, time)
        _, x, y = track[-1]
        if verb != "setdest":
            if len(track) > 1 and track[-2][0] == time:  # X_ and Y_ together make one jump
                track.pop()
            track.append((time, values[0], y) if verb == "x" else (time, x, values[0]))
        elif values[2] > 0:
            travel_s = math.dist((x, y), values[:2]) / values[2]
            if travel_s < math.inf:
                track.append((time + travel_s, values[0], values[1]))
    return track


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


def _recognises(head: Head) -> int:
    return 2 * any(_MARK.search(line.partition("#")[0]) for line in head.lines)


def _recording(path: Path, options: ReadOptions) -> Recording:
    movement, end_s, warnings = _read(path)
    return Recording(movement, 0.0, end_s, warnings)


FORMAT = Format("ns2", _recognises, _recording)
