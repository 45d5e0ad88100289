"""Random waypoint in stages, each with its own speed and number of nodes."""

import math
from itertools import accumulate
from typing import Annotated

from pydantic import Field

from dcep.core.settings import Number, Period, Settings
from dcep.scenario.mobility._area import AreaScenario, Streams, Track


class Stage(Settings):
    for_s: Period
    pace: Annotated[Number, Field(ge=0, le=1000)]  # times the scenario's speed
    present: Annotated[Number, Field(ge=0, le=1)]  # the share of the mobile nodes; the others are absent


class Stages(AreaScenario, kind="stages"):
    """The first stage counts from the first reading, and begins with the run. The last never ends."""

    stages: Annotated[list[Stage], Field(min_length=1, max_length=1000)]

    def legs_per_s(self) -> float:
        return super().legs_per_s() * max(stage.pace for stage in self.stages)

    def wander(self, node: int, streams: Streams, duration_s: float) -> Track:
        random, first = streams(node), len(self.pinned)
        lengths_s = (stage.for_s for stage in self.stages[:-1])
        _, *ends_s = accumulate(lengths_s, initial=self.warmup_s + self.subscription_s)
        time_s, here, goal = 0.0, self.anywhere(random), self.anywhere(random)
        track: Track = []
        for stage, end_s in zip(self.stages, [*ends_s, math.inf], strict=True):
            speed = self.speed * stage.pace
            if node - first >= round(stage.present * (self.nodes - first)):
                track.append((time_s, math.nan, math.nan))  # it comes back where it left
                track += [(end_s, math.nan, math.nan)] if end_s < math.inf else []
            else:
                track.append((time_s, *here))
                while speed and time_s < min(end_s, duration_s):
                    needed_s = math.dist(here, goal) / speed
                    if time_s + needed_s <= end_s:
                        time_s, here, goal = time_s + needed_s, goal, self.anywhere(random)
                    else:
                        done = (end_s - time_s) / needed_s
                        here = here[0] + (goal[0] - here[0]) * done, here[1] + (goal[1] - here[1]) * done
                        time_s = end_s
                    track.append((time_s, *here))
                track += [(end_s, *here)] if not speed and end_s < math.inf else []
            if end_s > duration_s:
                break
            time_s = end_s
        return track
