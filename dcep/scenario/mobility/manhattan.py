"""Manhattan grid: along streets, going straight on at a crossing or turning to either side."""

from typing import Annotated

from pydantic import Field

from dcep.core.settings import Integer, Number
from dcep.scenario.mobility._area import AreaScenario, Point, Streams, Track

Blocks = Annotated[Integer, Field(ge=1, le=10_000)]


class Manhattan(AreaScenario, kind="manhattan"):
    blocks_x: Blocks
    blocks_y: Blocks
    turn_probability: Annotated[Number, Field(ge=0, le=1)]

    def legs_per_s(self) -> float:
        return self.speed * max(self.blocks_x / self.width_m, self.blocks_y / self.height_m)

    def _point(self, column: float, row: float) -> Point:
        return self.width_m * column / self.blocks_x, self.height_m * row / self.blocks_y

    def wander(self, node: int, streams: Streams, duration_s: float) -> Track:
        random = streams(node)
        # It starts anywhere on the streets, heading for the crossing (column, row).
        across_m, up_m = self.width_m * (self.blocks_y + 1), self.height_m * (self.blocks_x + 1)
        dx, dy = (1, 0) if random.uniform(0, across_m + up_m) < across_m else (0, 1)
        column, row = random.below(self.blocks_x + dy), random.below(self.blocks_y + dx)
        along = random.uniform()
        track = [(0.0, *self._point(column + dx * along, row + dy * along))]
        if random.below(2):
            column, row = column + dx, row + dy
        else:
            dx, dy = -dx, -dy
        while self.speed and track[-1][0] < duration_s:
            self.visit(track, self._point(column, row))
            ahead, *sides = [
                (x, y) if 0 <= column + x <= self.blocks_x and 0 <= row + y <= self.blocks_y else None
                for x, y in [(dx, dy), (-dy, dx), (dy, -dx)]
            ]
            turns = [side for side in sides if side]
            if random.uniform() < self.turn_probability or not ahead:
                dx, dy = turns[random.below(len(turns))]
            column, row = column + dx, row + dy
        return track
