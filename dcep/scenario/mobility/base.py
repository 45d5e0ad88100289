"""What every scenario provides."""

from abc import abstractmethod
from collections.abc import Sequence
from string import ascii_uppercase
from typing import Annotated, Any

import numpy as np
from pydantic import Field, field_validator

from dcep.core.movement import Movement, Point
from dcep.core.parts import Component, fault, guarded, source_behind
from dcep.core.settings import IF_GIVEN, Integer, Number, Seconds, Text
from dcep.core.units import MAX_NODES
from dcep.errors import InputError
from dcep.scenario.classes import Classes, Place, Spot, added_points, with_added_nodes, with_classes
from dcep.scenario.roles import Roles
from dcep.traces.base import MAX_MAGNITUDE
from dcep.traces.contacts import Contacts
from dcep.traces.coordinates import project

Metres = Annotated[Number, Field(ge=0.001, le=1e9)]
NodeCount = Annotated[Integer, Field(ge=2, le=MAX_NODES)]


class Scenario(Component, group="scenario"):
    range_m: Metres = 20  # within which two nodes hear each other
    warmup_s: Seconds = 30  # of routing alone, before the subscription
    subscription_s: Seconds = 60  # from the subscription to the first reading
    drain_s: Seconds = 600  # the longest that a run goes on after its readings
    sink: Annotated[Text | None, IF_GIVEN] = None  # a node's label, in place of the scenario's own sink
    # likewise by stream, as {A:7}; a list of labels, a pattern such as car* or a class gives many producers
    sources: Annotated[dict[str, Text | list[Text]] | None, IF_GIVEN] = None
    classes: Annotated[Classes, IF_GIVEN] = {}  # by name, as {vehicle:{nodes:"car*"}}

    BASES = "dcep.MobilityModel or dcep.Scenario"
    FRAGMENT = "_phases"

    @field_validator("sources", mode="before")
    @classmethod
    def _letter_a_list(cls, value: Any) -> Any:
        if not isinstance(value, list):
            return value
        if len(value) > len(ascii_uppercase):
            raise ValueError("a list names the streams A to Z; for more, use {STREAM: node}")
        return dict(zip(ascii_uppercase, value, strict=False))

    @abstractmethod
    def roles(self, seed: int) -> Roles: ...

    @abstractmethod
    def movement(self, seed: int, duration_s: float) -> Movement | Contacts: ...

    def checked_roles(self, seed: int) -> Roles:
        """With its classes, and the sink and sources that its keys name."""
        roles = self._own_roles(seed)
        return (with_classes(roles, self.classes) if self.classes else roles).recast(self.sink, self.sources)

    def _own_roles(self, seed: int) -> Roles:
        if not source_behind(self):
            return self.roles(seed)
        with guarded(self):
            flaw = _flaw_of_roles(roles := self.roles(seed))
        if flaw:
            raise fault(self, "roles", flaw)
        return roles

    def checked_movement(self, seed: int, duration_s: float) -> Movement | Contacts:
        movement = self.movement(seed, duration_s)
        if source_behind(self):
            if not isinstance(movement, Movement | Contacts):
                raise fault(self, "movement", f"returned {movement!r:.60}; expected a Movement")
            if tuple(movement.labels) != tuple(self.roles(seed).labels):
                raise fault(self, "movement", "its nodes are not those of its roles")
            tracks = map(movement.track, range(movement.nodes)) if isinstance(movement, Movement) else ()
            for node, flaw in enumerate(map(flaw_of_track, tracks)):
                if flaw:
                    raise fault(self, "movement", f"node {node} {flaw}")
        return with_added_nodes(movement, added_points(self.classes, self.in_metres))

    @property
    def _origin_degrees(self) -> tuple[float, float] | None:
        """The latitude and longitude of [0,0], if its positions were given in degrees."""
        return None

    def in_metres(self, spot: Spot, key: str) -> Point:
        origin = self._origin_degrees
        if not self.has_positions:
            raise InputError(f"{key}: a contact trace has no positions, so no point can be given")
        if isinstance(spot, Place) != (origin is not None):
            form = "{latitude:..,longitude:..}" if origin else "[x,y]"
            raise InputError(f"{key}: this scenario takes points as {form}")
        if not isinstance(spot, Place) or origin is None:
            return tuple(spot)  # type: ignore[return-value]
        x, y = project(np.array([spot.latitude]), np.array([spot.longitude]), origin)
        return float(x[0]), float(y[0])

    @property
    def has_positions(self) -> bool:
        return True

    def check(self, duration_s: float) -> None:
        """Raises InputError if a run of this length would pass a limit."""

    def warnings(self, seed: int, streams: Sequence[str], readings_end_s: float) -> list[str]:
        return []


def _flaw_of_roles(roles: object) -> str | None:
    if not isinstance(roles, Roles):
        return f"returned {roles!r:.60}; expected Roles"
    labels = roles.labels
    if not (2 <= len({each for each in labels if isinstance(each, str)}) == len(labels) <= MAX_NODES):
        return f"expected 2 to {MAX_NODES:,} different labels, as text"
    for node in (roles.sink, *roles.sources.values(), *roles.ferries):
        if type(node) is not int or not 0 <= node < len(labels):
            return f"there is no node {node!r:.60}; expected an integer from 0 to {len(labels) - 1}"
    return None


def flaw_of_track(track: Any) -> str | None:
    """Of a plug-in's. The compiled search for link times would take any of these for movement."""
    try:
        corners = np.asarray(track, dtype=np.float64)
    except (TypeError, ValueError):
        corners = np.empty(0)
    if corners.shape[1:] != (3,) or not len(corners):
        return f"has the track {track!r:.60}; expected a list of (time_s, x_m, y_m)"
    absent = np.isnan(corners[:, 1:]).all(axis=1)
    real = np.abs(corners) <= MAX_MAGNITUDE
    later = np.diff(corners[:, 0], prepend=corners[0, 0])
    for wrong, why in (
        (~real[:, 0] | ~(real[:, 1:].all(axis=1) | absent), "is no time and place"),
        (later < 0, "is earlier than the one before it"),
        (
            (later > 0) & (absent != np.roll(absent, 1)),
            "is no jump, but a node leaves and joins in an instant",
        ),
    ):
        if wrong.any():
            return f"has the corner {tuple(corners[wrong.argmax()].tolist())}, which {why}"
    return None
