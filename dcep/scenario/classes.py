"""Node classes: which nodes are of each, what they are equipped with, and the nodes that a class adds."""

import difflib
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from dcep.core.movement import Movement, Point
from dcep.core.settings import Integer, Number, Settings, choices
from dcep.core.units import MAX_NODES
from dcep.errors import InputError
from dcep.scenario.roles import LISTED, Names, Roles
from dcep.traces.contacts import Contacts

Interface = Literal["radio", "wired", "cellular"]
Coordinate = Annotated[Number, Field(ge=-1e12, le=1e12)]
Speed = Annotated[Number, Field(ge=1e-6, le=1e6)]
Joules = Annotated[Number, Field(ge=1e-6, le=1e9)] | None
Memory = Annotated[Integer, Field(ge=1, le=10**15)] | None

UNIT, CLOUD = "roadside_unit", "cloud"
INTERFACES: dict[str, list[Interface]] = {
    "sensor": ["radio"],
    "vehicle": ["radio", "cellular"],
    UNIT: ["radio", "wired"],
    "edge_server": ["wired"],
    CLOUD: ["wired"],
}
_LABELS = {UNIT: "rsu", "edge_server": "edge"}


class Place(Settings):
    latitude: Annotated[Number, Field(ge=-90, le=90)]  # in degrees
    longitude: Annotated[Number, Field(ge=-180, le=180)]  # in degrees


Spot = tuple[Coordinate, Coordinate] | Place
Locate = Callable[[Spot, str], Point]  # in metres; an error names the key


def _listed_spots(value: Any) -> Any:
    """One may stand alone."""
    alone = isinstance(value, dict) or (value and isinstance(value, list) and type(value[0]) in (int, float))
    return [value] if alone else value


Spots = Annotated[list[Spot], BeforeValidator(_listed_spots)]


class NodeClass(Settings):
    nodes: Names = []  # of the scenario: labels, or patterns such as car*
    at: Spots = []  # adds a node that stands at each [x,y], or on a GPS trace {latitude:..,longitude:..}
    count: Annotated[Integer, Field(ge=0, le=MAX_NODES)] = 0  # or adds so many that have no position
    # of radio, wired and cellular; null goes by the class's name
    interfaces: Annotated[list[Interface], Field(min_length=1), LISTED] | None = None
    speed: Speed | None = None  # of the processor; null leaves it to `processing`
    memory_bytes: Memory = None  # null leaves it to `resources`
    battery_j: Joules = None  # null leaves it to `resources`, or with a wired interface never runs flat

    @model_validator(mode="after")
    def _one_way_to_add(self) -> Self:
        if self.at and self.count:
            raise ValueError("give at or count, not both")
        return self

    def added(self, name: str) -> dict[str, Spot | None]:
        """By label: rsu0 and rsu1, or rsu if it is the only one."""
        spots, stem = [*self.at, *[None] * self.count], _LABELS.get(name, name)
        return {f"{stem}{number if len(spots) > 1 else ''}": spot for number, spot in enumerate(spots)}


def _usual_interfaces(name: str, own: NodeClass) -> list[Interface]:
    return INTERFACES.get(name, ["wired" if own.count else "radio"])


def near_misses(classes: Mapping[str, NodeClass]) -> Iterator[str]:
    """Any name makes a class, so a slip would silently lose a wire, a cellular link or the cloud's delay."""
    for name, each in sorted(classes.items()):
        if name in INTERFACES or each.interfaces != _usual_interfaces(name, each):
            continue
        known = {label: full for full, label in _LABELS.items()} | {full: full for full in INTERFACES}
        for close in difflib.get_close_matches(name.lower(), known, n=1, cutoff=0.8):
            if (meant := known[close]) == CLOUD or INTERFACES[meant] != each.interfaces:
                yield f"scenario.classes.{name}: is a class of your own, with none of {meant}'s defaults"


def _with_interfaces(classes: dict[str, NodeClass]) -> dict[str, NodeClass]:
    """Filled in, so that a stored run keeps its meaning."""
    filled = {}
    with_nodes = [name for name, each in classes.items() if each.model_fields_set & {"nodes", "at", "count"}]
    for name, each in classes.items():
        if name not in with_nodes:  # but count=0 may take a class out of a sweep's run
            hint = f", or name another: {choices(name, with_nodes)}" if with_nodes else ""
            raise ValueError(f"no node is of the class {name}; give it nodes, at or count{hint}")
        given = each.interfaces or _usual_interfaces(name, each)
        if each.count and "radio" in given:
            raise ValueError(f"{name} has a radio, which needs a position; give at or nodes, and no count")
        filled[name] = each.model_copy(update={"interfaces": [k for k in get_args(Interface) if k in given]})
    return filled


Classes = Annotated[dict[str, NodeClass], AfterValidator(_with_interfaces)]


def with_classes(roles: Roles, classes: Mapping[str, NodeClass]) -> Roles:
    """Added nodes follow the scenario's own. Classes go by name, as a stored config keeps no order."""
    labels, of = dict.fromkeys(roles.labels), dict[int, str]()
    for name, each in sorted(classes.items()):
        key = f"scenario.classes.{name}"
        for node in roles.matching(each.nodes, f"{key}.nodes"):
            if of.setdefault(node, name) != name:
                raise InputError(f"{key}.nodes: node {roles.labels[node]} is of the class {of[node]} already")
        for label in each.added(name):
            if label in labels:
                raise InputError(f"{key}: would add the node {label}, which there is already")
            of[len(labels)], labels[label] = name, None
        if len(labels) > MAX_NODES:
            raise InputError(f"{key}: a run may have at most {MAX_NODES:,} nodes")
    members = {name: tuple(sorted(node for node in of if of[node] == name)) for name in sorted(classes)}
    return replace(
        roles,
        labels=tuple(labels),
        classes={name: own for name, own in members.items() if own},
        interfaces={node: tuple(classes[name].interfaces or ()) for node, name in sorted(of.items())},
    )


def added_points(classes: Mapping[str, NodeClass], locate: Locate) -> dict[str, Point]:
    return {
        label: (math.nan, math.nan) if spot is None else locate(spot, f"scenario.classes.{name}.at")
        for name in sorted(classes)
        for label, spot in classes[name].added(name).items()
    }


def with_added_nodes(movement: Movement | Contacts, added: Mapping[str, Point]) -> Movement | Contacts:
    if not added:
        return movement
    labels = (*movement.labels, *added)
    if isinstance(movement, Contacts):
        return replace(movement, labels=labels)
    own = map(movement.track, range(movement.nodes))
    return Movement.from_tracks([*own, *([(0, *point)] for point in added.values())], labels)
