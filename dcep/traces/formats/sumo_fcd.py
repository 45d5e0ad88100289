"""SUMO's floating car data: the vehicles and persons of every timestep."""

import math
import re
from array import array
from pathlib import Path

import numpy as np

from dcep.core.units import MAX_NODES
from dcep.errors import InputError
from dcep.traces.base import Head, ReadOptions, Samples, TraceFile, TraceFormat, counted
from dcep.traces.formats._xml import Attributes, XmlReader, attribute, check_degrees, number, root_of
from dcep.traces.gaps import cut_at_teleports
from dcep.traces.tables.sumo import odometry_of

_TRUE = "(?:true|t|yes|on|1|x)"  # as SUMO reads its options
_GEO_FLAG = re.compile(rf"""fcd-output\.geo\s+value\s*=\s*["']{_TRUE}["']""", re.IGNORECASE)
_CLOCK = re.compile(r"(?:([0-9]{1,6}):)?([0-9]{1,6}):([0-9]{2}):([0-9]{2}(?:\.[0-9]+)?)")


class _Reader(XmlReader):
    root = "fcd-export"

    def __init__(self, options: ReadOptions) -> None:
        super().__init__()
        self.geographic = options.coordinates == "degrees"
        self.coordinates = options.coordinates
        self.nodes: dict[tuple[str, str], int] = {}  # a vehicle and a person may share an id
        self.time_s = 0.0
        self.timesteps_s, self.speeds, self.angles, self.lane = array("d"), array("d"), array("d"), array("i")
        self.lanes: dict[str, int] = {}
        self.others = 0
        self.parser.CommentHandler = self._comment

    def opened(self, name: str, attributes: Attributes) -> None:
        if name in ("vehicle", "person"):
            if "timestep" not in self.parents:
                raise ValueError(f"<{name}> stands outside any <timestep>")
            key = name, attributes.get("id") or attribute(attributes, "id")
            node = self.nodes.setdefault(key, len(self.nodes))
            if node == MAX_NODES:
                raise ValueError(f"more than the limit of {MAX_NODES:,} nodes")
            x, y = number(attributes, "x"), number(attributes, "y")
            try:
                if self.geographic:
                    check_degrees(y, x)
            except ValueError as error:  # SUMO writes metres despite the flag if its network is no map
                raise ValueError(f"{error}; if they are metres, set the option coordinates=metres") from None
            self.points.fromlist([node, self.time_s, x, y])
            try:
                self.speeds.append(float(attributes["speed"]))
            except (KeyError, ValueError):
                self.speeds.append(_speed(attributes))
            try:
                self.angles.append(float(attributes.get("angle", math.nan)))
            except ValueError:
                self.angles.append(math.nan)
            lane = attributes.get("lane") or attributes.get("edge", "") + "_"  # as a person has it
            self.lane.append(self.lanes.setdefault(lane, len(self.lanes)))
        elif name == "timestep":
            self.time_s = _seconds(attributes)
            self.timesteps_s.append(self.time_s)
        elif name == "fcd-output.geo":  # the configuration may be elements instead of a comment
            self._comment(f'{name} value="{attribute(attributes, "value")}"')
        elif self.parents[-1] == "timestep":
            self.others += 1

    def _comment(self, text: str) -> None:
        if not self.coordinates and not self.points and _GEO_FLAG.search(text):
            self.geographic = True


def _seconds(attributes: Attributes) -> float:
    clock = _CLOCK.fullmatch(attribute(attributes, "time"))  # from --human-readable-time
    if not clock:
        return number(attributes, "time")
    return sum(
        float(part or 0) * unit for part, unit in zip(clock.groups(), (86400, 3600, 60, 1), strict=True)
    )


def _speed(attributes: Attributes) -> float:
    """NaN if it is not given, as --fcd-output.attributes may leave it out."""
    return number(attributes, "speed") if "speed" in map(str.lower, attributes) else math.nan


def _doubt_about_units(samples: Samples) -> str | None:
    """The flag is lost with the comment that holds it, and does nothing in a network that is no map."""
    x, y = samples.x, samples.y
    spread = max(np.ptp(x), np.ptp(y))
    if samples.geographic:
        return "fcd-output.geo is set, but x and y look like metres" if spread > 20 else None
    on_earth = spread < 5 and np.abs(x).max() <= 180 and np.abs(y).max() <= 90
    if on_earth and np.any((x != x.round(2)) | (y != y.round(2))):  # SUMO gives metres two decimals
        return "x and y look like longitude and latitude, but fcd-output.geo is not set"
    return None


def _samples(path: Path, options: ReadOptions) -> Samples:
    reader = _Reader(options)
    points = reader.parse(path)
    if not reader.points:
        raise InputError(f"{path}:1: no vehicle or person in any timestep")
    namesakes = {id for kind, id in reader.nodes if kind == "person" and ("vehicle", id) in reader.nodes}
    # SUMO allows no space in an id, so these labels are free.
    labels = [f"person {id}" if kind == "person" and id in namesakes else id for kind, id in reader.nodes]
    if len(set(labels)) < len(labels):
        raise InputError(f"{path}:1: an id has a space in it, which SUMO does not allow")
    samples = Samples(labels, *points, reader.geographic)
    if not options.coordinates and (doubt := _doubt_about_units(samples)):
        raise InputError(f"{path}:1: {doubt}; set the option coordinates to degrees or metres")
    counts = {
        "records of containers, or of other things than vehicles and persons, were skipped": reader.others,
        "persons have a vehicle's id, and are labelled 'person ID'": len(namesakes),
    }
    odometry = odometry_of(np.asarray(reader.speeds), np.asarray(reader.angles), reader.lane, [*reader.lanes])
    samples = samples._replace(warnings=counted(counts), odometry=odometry)
    return cut_at_teleports(samples, np.asarray(reader.timesteps_s), odometry.speed, options)


class SumoFcd(TraceFormat, kind="sumo-fcd"):
    honours = ("coordinates",)

    def recognises(self, head: Head) -> float:
        return 2 * (root_of(head) == _Reader.root)

    def read(self, file: TraceFile) -> Samples:
        return _samples(file.path, file.options)
