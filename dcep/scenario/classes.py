"""Node classes: which nodes are of each, what they are equipped with, and the nodes that a class adds."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from dcep.core.movement import Movement
from dcep.core.settings import Integer, Number, Settings
from dcep.core.units import MAX_NODES
from dcep.errors import InputError
from dcep.scenario.roles import Names, Roles
from dcep.traces.contacts import Contacts

Interface = Literal["radio", "wired", "cellular"]
Coordinate = Annotated[Number, Field(ge=-1e12, le=1e12)]

INTERFACES: dict[str, tuple[Interface, ...]] = {
    "sensor": ("radio",),
    "vehicle": ("radio", "cellular"),
    "roadside_unit": ("radio", "wired"),
    "edge_server": ("wired",),
    "cloud": ("wired",),
}
_LABELS = {"roadside_unit": "rsu", "edge_server": "edge"}


class NodeClass(Settings):
    nodes: Names = []  # of the scenario: labels, or patterns such as car*
    at: list[tuple[Coordinate, Coordinate]] = []  # adds a node that stands at each [x,y]
    count: Annotated[Integer, Field(ge=0, le=MAX_NODES)] = 0  # or adds so many that have no position

    @model_validator(mode="after")
    def _one_way_to_add(self) -> Self:
        if self.at and self.count:
            raise ValueError("give at or count, not both")
        return self

    def added(self, name: str) -> dict[str, tuple[float, float]]:
        """By label: rsu0 and rsu1, or rsu if it is the only one."""
        points, stem = self.at or [(math.nan, math.nan)] * self.count, _LABELS.get(name, name)
        return {f"{stem}{number if len(points) > 1 else ''}": point for number, point in enumerate(points)}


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
    return replace(roles, labels=tuple(labels), classes={name: own for name, own in members.items() if own})


def with_added_nodes(movement: Movement | Contacts, classes: Mapping[str, NodeClass]) -> Movement | Contacts:
    added = {label: point for name in sorted(classes) for label, point in classes[name].added(name).items()}
    if not added:
        return movement
    labels = (*movement.labels, *added)
    if isinstance(movement, Contacts):
        return replace(movement, labels=labels)
    own = map(movement.track, range(movement.nodes))
    return Movement.from_tracks([*own, *([(0, *point)] for point in added.values())], labels)
