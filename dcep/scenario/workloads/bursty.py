"""Every source switches between Poisson bursts and pauses, both of exponential length."""

from collections.abc import Iterator
from typing import Self

from pydantic import model_validator

from dcep.core.randomness import Stream
from dcep.core.settings import Period
from dcep.scenario.workloads._sensors import Sensors, poisson_times_ns
from dcep.scenario.workloads.base import MAX_READINGS


class Bursty(Sensors, kind="bursty"):
    burst_s: Period
    pause_s: Period

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        if self.duration_s / (self.burst_s + self.pause_s) > MAX_READINGS:
            raise ValueError(f"a source may have at most {MAX_READINGS:,} bursts")
        return self

    def times_ns(self, period_s: float, random: Stream) -> Iterator[int]:
        share = self.burst_s / (self.burst_s + self.pause_s)
        start_s = 0.0 if random.uniform() < share else random.exponential(self.pause_s)  # as in the long run
        while start_s < self.duration_s:
            end_s = start_s + random.exponential(self.burst_s)
            yield from poisson_times_ns(start_s, min(end_s, self.duration_s), period_s * share, random)
            start_s = end_s + random.exponential(self.pause_s)
