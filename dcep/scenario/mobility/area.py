"""What the mobility models share: nodes roam a rectangle, around a sink and sources that stand still."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from dcep.core.movement import Movement, numbered
from dcep.core.parts import fault, source_behind
from dcep.core.randomness import Stream
from dcep.core.settings import Number
from dcep.core.units import nanoseconds
from dcep.errors import InputError
from dcep.scenario.links import links_in_range
from dcep.scenario.mobility.base import Metres, NodeCount, Scenario, flaw_of_track
from dcep.scenario.roles import Roles

MAX_DRAWS = 100
GREETING_S = 6  # three HELLOs, after which two nodes know each other as neighbours
CROSSINGS = 4  # of the area, in a subscription phase that is left open
STANDSTILL_S = 60  # that phase, if nothing moves
MAX_LEGS = 5_000_000
MAX_LINKS = 2_000_000  # at once, among nodes that are spread evenly

Point = tuple[Number, Number]
Track = list[tuple[float, float, float]]
Streams = Callable[[int | str], Stream]  # by node, or by any other name


def check_legs(legs: float) -> None:
    if legs > MAX_LEGS:
        raise InputError(f"scenario: so many nodes, so fast, so long pass the limit of {MAX_LEGS:,} turns")


class MobilityModel(Scenario):
    nodes: NodeCount = 30  # with the sink and the sources
    speed: Annotated[Number, Field(ge=0, le=1000)] = 0.25  # m/s; 0 gives a static random layout
    width_m: Metres = 100  # of the area
    height_m: Metres = 60  # of the area
    sink_at: Point = (12, 30)  # where the sink stands
    sources_at: dict[str, Point]  # where each stream's source stands
    connected_start: bool = True  # redraw the movement until the sink reaches every source when it subscribes
    neighbour_at_start: bool = False  # redraw it until a mobile node is beside the sink then

    FRAGMENT = "_area"

    @abstractmethod
    def wander(self, node: int, streams: Streams, duration_s: float) -> Track:
        """A mobile node's corners from time 0. A longer duration only adds to them. The speed may be 0."""

    def legs_per_s(self) -> float:
        """About how often a node turns, at most."""
        return 3 * self.speed / max(self.width_m, self.height_m)

    @property
    def pinned(self) -> list[Point]:
        return [self.sink_at, *(self.sources_at[stream] for stream in sorted(self.sources_at))]

    @model_validator(mode="before")
    @classmethod
    def _subscription_by_speed(cls, plain: Any) -> Any:
        """Slower nodes need longer to carry the subscriptions."""
        if not isinstance(plain, dict) or plain.get("subscription_s", 0) is not None:
            return plain
        width_m, speed = (plain.get(key, cls.model_fields[key].default) for key in ("width_m", "speed"))
        moving = all(isinstance(each, int | float) and each > 0 for each in (width_m, speed))
        return plain | {"subscription_s": CROSSINGS * width_m / speed if moving else STANDSTILL_S}

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.nodes < len(self.pinned):
            raise ValueError(f"scenario.nodes must be at least {len(self.pinned)}, for the sink and sources")
        self._check_inside("sink_at or sources_at", self.pinned)
        return self

    def _check_inside(self, key: str, points: list[Point]) -> None:
        for x, y in (point for point in points if self.inside(*point) != point):
            raise ValueError(f"{key} has ({x:g}, {y:g}), outside width_m x height_m")

    def check(self, duration_s: float) -> None:
        check_legs(self.nodes * duration_s * self.legs_per_s())
        # Counts only the pairs within the largest square that fits in the range.
        near = (min(self.range_m / math.sqrt(2) / side_m, 1) for side_m in (self.width_m, self.height_m))
        if math.comb(self.nodes, 2) * math.prod(share * (2 - share) for share in near) > MAX_LINKS:
            raise InputError(
                f"scenario.nodes: {self.nodes:,} on {self.width_m:g} x {self.height_m:g} m have more than "
                f"the limit of {MAX_LINKS:,} links at once; raise scenario.width_m and scenario.height_m too"
            )

    def roles(self, seed: int) -> Roles:
        sources = {stream: node for node, stream in enumerate(sorted(self.sources_at), start=1)}
        return Roles(numbered(self.nodes), 0, sources)

    def movement(self, seed: int, duration_s: float) -> Movement:
        draws = range(MAX_DRAWS if self.connected_start or self.neighbour_at_start else 0)
        return self._draw(
            seed, next((draw for draw in draws if self._starts_well(seed, draw)), 0), duration_s
        )

    def _starts_well(self, seed: int, draw: int) -> bool:
        """Whether the sink has the paths and the neighbour that are asked for when it subscribes."""
        until_s = self.warmup_s + 1
        links = links_in_range(self._draw(seed, draw, until_s), self.range_m, until_s)
        lasting = links.live(nanoseconds(self.warmup_s)) & links.live(nanoseconds(until_s))
        if self.connected_start and not links.reachable(0, lasting).issuperset(range(len(self.pinned))):
            return False
        known = lasting & links.live(nanoseconds(max(0, self.warmup_s - GREETING_S)))
        return not self.neighbour_at_start or bool(
            (known & (links.a == 0) & (links.b >= len(self.pinned))).any()
        )

    def _draw(self, seed: int, draw: int, duration_s: float) -> Movement:
        def streams(name: int | str) -> Stream:
            return Stream(seed, f"waypoints {draw}", name)

        pinned = [[(0.0, *point)] for point in self.pinned]
        # Cached, or a model that asks for a stream in a loop would draw the same number each time.
        mobile = (self.wander(node, cache(streams), duration_s) for node in range(len(pinned), self.nodes))
        return Movement.from_tracks([*pinned, *(self._checked(mobile) if source_behind(self) else mobile)])

    def _checked(self, tracks: Iterable[Track]) -> Iterator[Track]:
        legs = 0
        for node, track in enumerate(tracks, start=len(self.pinned)):
            if flaw := flaw_of_track(track):
                raise fault(self, "wander", f"node {node} {flaw}")
            check_legs(legs := legs + len(track))
            yield list(track)  # which the plug-in may use again

    def anywhere(self, random: Stream) -> Point:
        return random.uniform(0, self.width_m), random.uniform(0, self.height_m)

    def visit(self, track: Track, there: Point, pause_s: float = 0) -> None:
        """Goes straight there, and waits."""
        time, *here = track[-1]
        track.append((time + math.dist(here, there) / self.speed, *there))
        if pause_s:
            track.append((track[-1][0] + pause_s, *there))

    def to_wall(self, x: float, y: float, vx: float, vy: float) -> tuple[float, float]:
        """The seconds until a side wall, and until the top or bottom one."""
        return (
            ((self.width_m if vx > 0 else 0) - x) / vx if vx else math.inf,
            ((self.height_m if vy > 0 else 0) - y) / vy if vy else math.inf,
        )

    def inside(self, x: float, y: float) -> Point:
        """Undoes rounding past a wall."""
        return min(max(x, 0.0), self.width_m), min(max(y, 0.0), self.height_m)

    def bounce(self, track: Track, vx: float, vy: float, until_s: float) -> tuple[int, int]:
        """Moves on like a billiard ball. Gives the signs by which the walls have turned vx and vy."""
        if not math.isfinite(sum(track[-1]) + vx + vy + until_s):  # it would never end
            raise ValueError(f"expected finite numbers, found {track[-1]}, {vx}, {vy} and {until_s}")
        sign_x = sign_y = 1
        while True:
            time, x, y = track[-1]
            side, top = self.to_wall(x, y, vx * sign_x, vy * sign_y)
            step = min(side, top, until_s - time)
            point = self.inside(x + vx * sign_x * step, y + vy * sign_y * step)
            if step == until_s - time:
                track.append((until_s, *point))
                return sign_x, sign_y
            track.append((min(time + step, until_s), *point))
            sign_x, sign_y = -sign_x if step == side else sign_x, -sign_y if step == top else sign_y
