"""Areas around an anchor. Coordinates are offsets from it, and a boundary is inside."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from dcep.core.movement import Point
from dcep.errors import InputError

Span = tuple[float, float]  # of time; reversed if empty

_ALWAYS, _NEVER = (-math.inf, math.inf), (math.inf, -math.inf)


@dataclass(frozen=True, slots=True)
class Circle:
    radius_m: float

    def __post_init__(self) -> None:
        if not self.radius_m > 0:
            raise InputError("the shape is empty: a circle needs a radius above 0")

    def contains(self, x: Any, y: Any) -> Any:
        """Of numbers or arrays. NaN is outside."""
        return x * x + y * y <= self.radius_m * self.radius_m

    def farthest_m(self, x: float, y: float) -> float:
        return math.hypot(x, y) + self.radius_m

    def crossed(self, x: float, y: float, vx: float, vy: float) -> Span:
        """When a point is inside that is there at time 0, with that velocity."""
        speed2 = vx * vx + vy * vy
        if speed2 < 1e-24:
            return _ALWAYS if self.contains(x, y) else _NEVER
        closest = -(x * vx + y * vy) / speed2
        spare = self.radius_m**2 - (x + vx * closest) ** 2 - (y + vy * closest) ** 2
        if not spare >= 0:
            return _NEVER
        half = math.sqrt(spare / speed2)
        return closest - half, closest + half

    def overlap(self, apart_m: float) -> float:
        """The share of its area that it has in common with an equal circle."""
        half = min(1.0, apart_m / (2 * self.radius_m))
        return 2 / math.pi * (math.acos(half) - half * math.sqrt(1 - half * half))


@dataclass(frozen=True, slots=True)
class Rectangle:
    """Along the axes. `reference` is the anchor's place, from the lower left corner."""

    width_m: float
    height_m: float
    reference: Point

    def __post_init__(self) -> None:
        if not (self.width_m > 0 and self.height_m > 0):
            raise InputError("the shape is empty: a rectangle needs a width and a height above 0")
        if not self.contains(0, 0):
            raise InputError("the reference point must lie in the rectangle")

    def contains(self, x: Any, y: Any) -> Any:
        x, y = x + self.reference[0], y + self.reference[1]
        return (x >= 0) & (x <= self.width_m) & (y >= 0) & (y <= self.height_m)

    def farthest_m(self, x: float, y: float) -> float:
        x, y = x + self.reference[0], y + self.reference[1]
        return math.hypot(max(x, self.width_m - x), max(y, self.height_m - y))

    def crossed(self, x: float, y: float, vx: float, vy: float) -> Span:
        across = _between(x + self.reference[0], vx, self.width_m)
        up = _between(y + self.reference[1], vy, self.height_m)
        return max(across[0], up[0]), min(across[1], up[1])


def _between(start: float, speed: float, length: float) -> Span:
    if not abs(speed) > 1e-12:
        return _ALWAYS if 0 <= start <= length else _NEVER
    first, second = -start / speed, (length - start) / speed
    return min(first, second), max(first, second)


Shape = Circle | Rectangle


class Proximity(NamedTuple):
    shape: Shape
    at: Point | None = None  # its anchor; None moves with its producer

    def contains(self, anchor: Point, point: Point) -> bool:
        return bool(self.shape.contains(point[0] - anchor[0], point[1] - anchor[1]))
